"""A discrete-event simulator of OpenCL device queues.

The names exported here are the whole public interface. Each is imported when it is first used, so that a
small run does not wait for SciPy or the plotting libraries.
"""

import importlib
from typing import TYPE_CHECKING, Any

from clsim.version import __version__ as __version__

if TYPE_CHECKING:
    from clsim.engine.programs.python_bodies import WorkGroup as WorkGroup
    from clsim.errors import InputError as InputError
    from clsim.infer.importer import import_trace as import_trace
    from clsim.measuring.measure import Measured as Measured
    from clsim.measuring.measure import measure as measure
    from clsim.measuring.new_device import MeasuredDevice as MeasuredDevice
    from clsim.measuring.new_device import measure_device as measure_device
    from clsim.model.catalog import load_device as load_device
    from clsim.model.device import Device as Device
    from clsim.model.scenario import Scenario as Scenario
    from clsim.recording.header.recorder import Recorder as Recorder
    from clsim.recording.record import Recorded as Recorded
    from clsim.recording.record import record as record
    from clsim.report.perfetto import write_trace as write_trace
    from clsim.report.results import write_html as write_html
    from clsim.runtimes import opencl as opencl
    from clsim.sources.loading import load as load
    from clsim.sources.loading import load_all as load_all
    from clsim.sources.source import Source as Source
    from clsim.studies.comparing.calibration.calibrate import Calibration as Calibration
    from clsim.studies.comparing.calibration.calibrate import calibrate as calibrate
    from clsim.studies.comparing.compare import Comparison as Comparison
    from clsim.studies.comparing.compare import compare as compare
    from clsim.studies.comparing.validate import Validation as Validation
    from clsim.studies.comparing.validate import validate as validate
    from clsim.studies.devices import import_clinfo as import_clinfo
    from clsim.studies.explaining.explain import Explanation as Explanation
    from clsim.studies.explaining.explain import explain as explain
    from clsim.studies.simulate import simulate as simulate
    from clsim.studies.what_if.capacity import Capacity as Capacity
    from clsim.studies.what_if.capacity import capacity as capacity
    from clsim.studies.what_if.sensitivity import Sensitivity as Sensitivity
    from clsim.studies.what_if.sensitivity import sensitivity as sensitivity
    from clsim.studies.what_if.sweep import Sweep as Sweep
    from clsim.studies.what_if.sweep import sweep as sweep
    from clsim.system.system import System as System
    from clsim.timeline.commands import Commands as Commands
    from clsim.timeline.result import Result as Result

_MODULES = {
    "Calibration": "studies.comparing.calibration.calibrate",
    "Capacity": "studies.what_if.capacity",
    "Commands": "timeline.commands",
    "Comparison": "studies.comparing.compare",
    "Device": "model.device",
    "Explanation": "studies.explaining.explain",
    "InputError": "errors",
    "Measured": "measuring.measure",
    "MeasuredDevice": "measuring.new_device",
    "Recorded": "recording.record",
    "Recorder": "recording.header.recorder",
    "Result": "timeline.result",
    "Scenario": "model.scenario",
    "Sensitivity": "studies.what_if.sensitivity",
    "Source": "sources.source",
    "Sweep": "studies.what_if.sweep",
    "System": "system.system",
    "Validation": "studies.comparing.validate",
    "WorkGroup": "engine.programs.python_bodies",
    "calibrate": "studies.comparing.calibration.calibrate",
    "capacity": "studies.what_if.capacity",
    "compare": "studies.comparing.compare",
    "explain": "studies.explaining.explain",
    "import_clinfo": "studies.devices",
    "import_trace": "infer.importer",
    "load": "sources.loading",
    "load_all": "sources.loading",
    "load_device": "model.catalog",
    "measure": "measuring.measure",
    "measure_device": "measuring.new_device",
    "opencl": "runtimes",
    "record": "recording.record",
    "sensitivity": "studies.what_if.sensitivity",
    "simulate": "studies.simulate",
    "sweep": "studies.what_if.sweep",
    "validate": "studies.comparing.validate",
    "write_html": "report.results",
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
