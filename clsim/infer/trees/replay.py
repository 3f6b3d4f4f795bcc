"""Simulating a forest's trees one after another, to see what their work comes to on a device."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from clsim.infer.replay import replay_bodies
from clsim.infer.trees.kernels import TreeKernels
from clsim.infer.trees.tables import GroupRuns
from clsim.model.device import Device
from clsim.timeline.summary import rows_by_name
from clsim.trace.forest import Forest, Ints


class Replay:
    """A run of every tree with the device to itself."""

    def __init__(self, forest: Forest, work: GroupRuns, device: Device) -> None:
        host = []
        for launch, row in enumerate(forest.roots.tolist()):
            whole, group = (sizes[row, : forest.dimensions[row]] for sizes in (forest.global_size, forest.local_size))
            step = {"enqueue_kernel": forest.kernel[row], "global_size": whole, "args": {"launch": launch}}
            host.append(step if forest.is_open[row] else step | {"local_size": group})
        self._commands = replay_bodies(TreeKernels(forest, work, Path("replay.yaml")).bodies(), host, device)

    def mean_durations(self) -> dict[str, float]:
        """Each kernel's mean END−START."""
        durations = self._commands["end_minus_start_ns"]
        return {kernel: float(durations[rows].mean()) for kernel, rows in rows_by_name(self._commands).items()}

    def wholes(self) -> Ints:
        """The COMPLETE−START of each of the forest's roots."""
        return np.asarray(self._commands["complete_minus_start_ns"][self._commands["depth"] == 0], np.int64)
