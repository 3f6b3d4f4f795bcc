"""Simulating a forest's trees one after another, to see what their work comes to on a device."""

from __future__ import annotations

import tempfile
from pathlib import Path

import numpy as np

from clsim.engine.simulation import Simulation
from clsim.infer.scenario_files import ScenarioFiles
from clsim.infer.trees.kernels import TreeKernels
from clsim.infer.trees.tables import Work
from clsim.model.device import Device
from clsim.model.loading import load
from clsim.timeline.run import record
from clsim.timeline.summary import rows_by_name
from clsim.trace.forest import Forest, Ints


class Replay:
    """A run of every tree with the device to itself."""

    def __init__(self, forest: Forest, work: Work, device: Device) -> None:
        with tempfile.TemporaryDirectory(prefix="clsim-") as folder:
            path = Path(folder, "replay.yaml")
            trees = TreeKernels(forest, work, path)
            host = trees.launches_in_a_row(np.arange(len(forest.roots)))
            sections, tables = trees.sections(host)
            ScenarioFiles("\n".join(sections), tables, []).write([path, *tables])
            simulation = Simulation(load(path, device=device))
        simulation.run()
        self._commands = record(simulation).commands

    def mean_durations(self) -> dict[str, float]:
        """Each kernel's mean END−START."""
        durations = self._commands["end_minus_start_ns"]
        return {kernel: float(durations[rows].mean()) for kernel, rows in rows_by_name(self._commands).items()}

    def wholes(self) -> Ints:
        """The COMPLETE−START of each of the forest's roots."""
        return np.asarray(self._commands["complete_minus_start_ns"][self._commands["depth"] == 0], np.int64)
