"""Joining counts from `clsim record --count` to a profiler's timeline."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from clsim.infer.bodies import Bodies, HostLaunches, Shape
from clsim.infer.counts.joining import join
from clsim.infer.groups import find_bodies
from clsim.infer.notes import EQUAL_GROUPS
from clsim.infer.plan import Plan
from clsim.readers.recording.calls import Run
from clsim.readers.recording.tree_counts import read_counts
from clsim.trace.trace import UNKNOWN, Trace, Work


def with_counted_sizes(trace: Trace, counted: Sequence[Run]) -> Trace:
    """The trace, with the sizes that were counted for the launches whose sizes it does not record."""
    rows = [row for row in np.flatnonzero(trace.is_kernel).tolist() if not trace.works[trace.work[row]].global_size]
    if not rows:
        return trace
    flat = [launch for run in counted for launch in read_counts(run).flat.values()]
    names = {launch.kernel.name for launch in flat}
    found = join([_timed(trace, row, names) for row in rows], flat).launches
    works = [trace.works[index] for index in trace.work.tolist()]
    for row, launch in zip(rows, found, strict=True):
        if launch:
            works[row] = works[row]._replace(global_size=launch.global_size, local_size=launch.local_size)
    numbers: dict[Work, int] = {}
    column = np.array([numbers.setdefault(work, len(numbers)) for work in works], np.int64)
    return replace(trace, works=list(numbers), work=column)


def with_counted_work(plan: Plan, counted: Sequence[Run], output: Path) -> tuple[Plan, Bodies]:
    """The kernels that take the place of the plan's measured times, and the plan with what they need."""
    trace = plan.trace
    names = {name for run in counted for name in run.kernels}
    devices = [device.as_run(plan.includes) for device in plan.devices]
    rows = plan.rows[(trace.is_kernel & (trace.parent == UNKNOWN))[plan.rows] & ~np.isin(plan.rows, trace.parent)]
    shapes = [_timed(trace, row, names) for row in rows.tolist()]
    timeline = HostLaunches(shapes, rows, np.arange(len(rows)), trace.on_device[rows], plan.alone_ns[rows])
    # Each scenario of a file has tables of its own.
    path = output.with_name(f"{output.stem}-{trace.scenario}{output.suffix}") if trace.scenario else output
    found = find_bodies(timeline, None, [read_counts(run) for run in counted], devices, path)
    changed = [device.changed(dict(found.device)) for device in plan.devices]
    notes = [note for note in plan.notes if note != EQUAL_GROUPS or len(found.launches) < len(rows)]
    plan = replace(plan, devices=changed, notes=notes, warnings=[*plan.warnings, *found.warnings])
    return plan, found


def _timed(trace: Trace, row: int, counted_names: set[str]) -> Shape:
    work = trace.works[trace.work[row]]
    name = work.name if work.name in counted_names else trace.kernels[work.name]
    return Shape(trace.names[trace.work[row]], name, work.global_size, work.local_size)
