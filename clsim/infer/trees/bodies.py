"""Recorded launch trees as the bodies of a scenario's kernels."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from clsim.errors import InputError
from clsim.infer.bodies import Bodies, HostLaunches
from clsim.infer.trees.kernels import TreeKernels
from clsim.infer.trees.needs import needs_note
from clsim.infer.trees.plain import plain_work
from clsim.model.device import Device
from clsim.trace.groups import TimedTrees


def timed_bodies(launches: HostLaunches, runs: Sequence[TimedTrees], devices: Sequence[Device], path: Path) -> Bodies:
    """Bodies for the trees of the first run, which made `launches`, with the median times of all runs."""
    forest = runs[0].forest
    device = devices[launches.device[launches.id == forest.command[forest.roots[0]]][0]]
    if not device.enqueues:
        raise InputError(f"'{device.name}' has no device-side enqueue, so it did not make this recording")
    plain = plain_work(runs, device)
    notes = [*plain.notes, *plain.warnings, *needs_note(forest, device)]
    about = Bodies(notes=notes, warnings=plain.warnings, device=plain.device)
    return about.merged(TreeKernels(forest, plain.work, path).bodies(runs[0].queue_size))
