"""Simulating bodies by themselves, to see what their work comes to on a device."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path

from clsim.engine.simulation import Simulation
from clsim.files.output import write_csv
from clsim.infer.bodies import Bodies, Keys
from clsim.model.device import Device
from clsim.model.loading import load
from clsim.timeline.commands import Commands
from clsim.timeline.run import record


def run_bodies(bodies: Bodies, host: Sequence[Keys], device: Device) -> Commands:
    """The commands of a run in which the host takes these steps."""
    with tempfile.TemporaryDirectory(prefix="clsim-") as folder:
        paths = {path.name: Path(folder, path.name) for path in bodies.tables}
        for path, table in bodies.tables.items():
            write_csv(paths[path.name], list(table), zip(*table.values(), strict=True))
        params = {name: paths.get(value, value) for name, value in bodies.params.items()}
        queues = bodies.device_queues or ["default"]
        scenario = {"params": params, "kernels": bodies.kernels, "device_queues": queues, "host": host}
        simulation = Simulation(load(scenario, device=device))
    simulation.run()
    return record(simulation).commands
