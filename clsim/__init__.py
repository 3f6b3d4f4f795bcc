"""A discrete-event simulator of OpenCL device queues.

The names exported here are the whole public interface. Each is imported when it is first used, so that a
small run does not wait for SciPy or the plotting libraries.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from clsim.engine.python_bodies import WorkGroup as WorkGroup
    from clsim.errors import InputError as InputError
    from clsim.hardware.measuring.measure import Measured as Measured
    from clsim.hardware.measuring.measure import measure as measure
    from clsim.hardware.measuring.new_device import MeasuredDevice as MeasuredDevice
    from clsim.hardware.measuring.new_device import measure_device as measure_device
    from clsim.hardware.recorder import Recorder as Recorder
    from clsim.hardware.runtime import opencl as opencl
    from clsim.model.catalog import load_device as load_device
    from clsim.model.device import Device as Device
    from clsim.model.loading import load as load
    from clsim.model.loading import load_all as load_all
    from clsim.model.scenario import Scenario as Scenario
    from clsim.report.html import write_html as write_html
    from clsim.report.perfetto import write_trace as write_trace
    from clsim.studies.calibration.calibrate import Calibration as Calibration
    from clsim.studies.calibration.calibrate import calibrate as calibrate
    from clsim.studies.capacity import Capacity as Capacity
    from clsim.studies.capacity import capacity as capacity
    from clsim.studies.devices import import_clinfo as import_clinfo
    from clsim.studies.explain import Explanation as Explanation
    from clsim.studies.explain import explain as explain
    from clsim.studies.sensitivity import Sensitivity as Sensitivity
    from clsim.studies.sensitivity import sensitivity as sensitivity
    from clsim.studies.simulate import simulate as simulate
    from clsim.studies.sweep import Sweep as Sweep
    from clsim.studies.sweep import sweep as sweep
    from clsim.studies.validate import Validation as Validation
    from clsim.studies.validate import validate as validate
    from clsim.timeline.commands import Commands as Commands
    from clsim.timeline.result import Result as Result
    from clsim.traces.importing.importer import import_trace as import_trace

__version__ = "0.1.0"

_MODULES = {
    "Calibration": "studies.calibration.calibrate",
    "Capacity": "studies.capacity",
    "Commands": "timeline.commands",
    "Device": "model.device",
    "Explanation": "studies.explain",
    "InputError": "errors",
    "Measured": "hardware.measuring.measure",
    "MeasuredDevice": "hardware.measuring.new_device",
    "Recorder": "hardware.recorder",
    "Result": "timeline.result",
    "Scenario": "model.scenario",
    "Sensitivity": "studies.sensitivity",
    "Sweep": "studies.sweep",
    "Validation": "studies.validate",
    "WorkGroup": "engine.python_bodies",
    "calibrate": "studies.calibration.calibrate",
    "capacity": "studies.capacity",
    "explain": "studies.explain",
    "import_clinfo": "studies.devices",
    "import_trace": "traces.importing.importer",
    "load": "model.loading",
    "load_all": "model.loading",
    "load_device": "model.catalog",
    "measure": "hardware.measuring.measure",
    "measure_device": "hardware.measuring.new_device",
    "opencl": "hardware.runtime",
    "sensitivity": "studies.sensitivity",
    "simulate": "studies.simulate",
    "sweep": "studies.sweep",
    "validate": "studies.validate",
    "write_html": "report.html",
    "write_trace": "report.perfetto",
}

if not TYPE_CHECKING:
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'clsim' has no attribute '{name}'")
        return getattr(importlib.import_module(f"clsim.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
