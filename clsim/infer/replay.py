"""Running a scenario while it is being imported."""

from __future__ import annotations

import tempfile
from pathlib import Path

from clsim.engine.simulation import Simulation
from clsim.infer.scenario_files import ScenarioFiles
from clsim.model.device import Device
from clsim.model.loading import ScenarioLike, load
from clsim.model.measured_on import AFTER_PAUSE
from clsim.timeline.commands import Commands
from clsim.timeline.run import record


def replay(scenario: ScenarioLike, device: Device | None = None) -> Commands:
    """The commands of one run as a profiler would see it. Measured times hold what a cold driver costs already."""
    loaded = load(scenario, device=device)
    warm = {f"{loaded.device_prefix(entry)}.{key}": 0 for entry in loaded.entries for key in AFTER_PAUSE}
    simulation = Simulation(load(loaded, set=warm).profiled())
    simulation.run()
    return record(simulation).commands


def replay_files(files: ScenarioFiles) -> Commands:
    """The commands of one run of a scenario that is not written yet. Its device must not be a relative path."""
    with tempfile.TemporaryDirectory(prefix="clsim-") as folder:
        paths = [Path(folder, "draft"), *(Path(folder, path.name) for path in files.tables)]
        files.write(paths)
        return replay(paths[0])
