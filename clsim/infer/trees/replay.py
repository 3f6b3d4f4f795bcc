"""Simulating a forest's trees one after another, to see what their work comes to on a device."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from clsim.infer.replay import replay_bodies
from clsim.infer.trees.kernels import TreeKernels
from clsim.infer.trees.tables import GroupRuns
from clsim.model.device import Device
from clsim.timeline.summary import rows_by_name
from clsim.trace.forest import HOST, Forest, Ints

#: With more work-groups than this, a replay is coarsened, to this many groups of a launch for each slot of the device.
_MOST_GROUPS = 50_000
_GROUPS_PER_SLOT = 3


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


def coarsened(forest: Forest, work: GroupRuns, device: Device, group_ns: float) -> tuple[Forest, GroupRuns]:
    """Trees that take about as long on the device, in far fewer work-groups. `group_ns` is what it adds to each group.

    In a launch that makes no calls, one group does the work of many neighbours, and spends their overheads too.
    """
    chosen = np.array([(*size, 1, 1)[:3] for size in device.default_local_size])[forest.dimensions - 1]
    groups = np.where(forest.is_open, np.ceil(forest.global_size / chosen).prod(1), forest.groups) * (forest.groups > 0)
    if groups.sum() <= _MOST_GROUPS:
        return forest, work
    is_merged = (groups > 0) & ~np.isin(np.arange(len(groups)), forest.parent)
    is_merged &= (forest.parent != HOST) | (forest.is_open == 0)
    most = _GROUPS_PER_SLOT * device.compute_units * device.per_compute_unit.work_groups
    counts = np.where(is_merged, np.minimum(groups, most), forest.groups).astype(np.int64)
    items = np.where(forest.is_open, chosen.prod(1), forest.local_size.prod(1))
    local_size = np.stack((items, *np.ones((2, len(items)), np.int64)), 1)
    global_size = local_size.copy()
    global_size[:, 0] *= counts
    coarse = replace(
        forest,
        has_clock=False,
        groups=counts,
        is_open=forest.is_open * ~is_merged,
        local_size=np.where(is_merged[:, None], local_size, forest.local_size),
        global_size=np.where(is_merged[:, None], global_size, forest.global_size),
    )
    # Each new group takes its share of its launch's running total.
    edges = np.append(work.first, forest.groups.sum())
    done = np.append(0, np.cumsum(work.amount * np.diff(edges)))
    launch = coarse.launch_of_group
    position = np.arange(len(launch)) - coarse.first_group[launch]
    since = forest.first_group[launch] + position * forest.groups[launch] / counts[launch]
    amount = np.diff(np.interp(np.append(since, edges[-1]), edges, done))
    amount += (is_merged * (groups / np.maximum(counts, 1) - 1) * group_ns)[launch]
    return coarse, GroupRuns(np.arange(len(launch)), amount, work.before)
