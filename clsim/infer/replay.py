"""Running a scenario while it is being imported."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from clsim.engine.simulation import Simulation
from clsim.infer.bodies import Bodies, Keys
from clsim.infer.scenario_files import Table, write_table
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


def replay_with_tables(
    mapping: Mapping[str, Any], tables: Mapping[Path, Table], device: Device | None = None
) -> Commands:
    """The same of a scenario whose tables are not written yet. Its device must not be a relative path."""
    with tempfile.TemporaryDirectory(prefix="clsim-") as folder:
        paths = {path.name: Path(folder, path.name) for path in tables}
        for path, table in tables.items():
            write_table(paths[path.name], table)
        params = {name: paths.get(value, value) for name, value in mapping["params"].items()}
        return replay({**mapping, "params": params}, device)


def replay_bodies(bodies: Bodies, host: Sequence[Keys], device: Device) -> Commands:
    """The same of bodies by themselves, where the host takes these steps."""
    queues = bodies.device_queues or ["default"]
    scenario = {"params": bodies.params, "kernels": bodies.kernels, "device_queues": queues, "host": host}
    return replay_with_tables(scenario, bodies.tables, device)
