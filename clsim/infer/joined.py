"""Handing a plan's launches to what gives them bodies: their own groups, and those of other runs of the program."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from clsim.infer.bodies import Bodies, HostLaunches, Shape
from clsim.infer.children import children_bodies
from clsim.infer.counts.joining import join
from clsim.infer.groups import find_bodies
from clsim.infer.plan import Plan
from clsim.trace.calls import Kind, moments
from clsim.trace.groups import Counts, Groups
from clsim.trace.trace import Trace, Work


def with_counted_sizes(trace: Trace, counted: Sequence[Trace]) -> Trace:
    """The trace, with the sizes that were counted for the launches whose sizes it does not record."""
    is_unknown = np.array([work.is_kernel and not work.global_size for work in trace.works] + [False])
    rows = np.flatnonzero(is_unknown[trace.calls["work"]])
    flat = [launch for each in counted if isinstance(each.groups, Counts) for launch in each.groups.flat.values()]
    if not len(rows) or not flat:
        return trace
    shapes = _shapes(trace, counted)
    numbers = {work: number for number, work in enumerate(trace.works)}
    calls = trace.calls.copy()
    for row, launch in zip(rows, join([shapes[work] for work in calls["work"][rows]], flat).launches, strict=True):
        if launch:
            work: Work = trace.works[calls["work"][row]]
            sized = work._replace(global_size=launch.global_size, local_size=launch.local_size)
            calls["work"][row] = numbers.setdefault(sized, len(numbers))
    return replace(trace, calls=calls, works=list(numbers))


def bodies_of(plan: Plan, again: Sequence[Plan], counted: Sequence[Trace], path: Path) -> Bodies:
    """The bodies for a scenario at `path`. `again` are further timed runs, and `counted` are joined to the times."""
    trace = plan.trace
    children = children_bodies(plan, path)
    others: list[Groups | None] = [*(each.trace.groups for each in again), *(each.groups for each in counted)]
    if not trace.groups and not counted:
        return children
    calls = trace.calls
    rows = np.flatnonzero(trace.of_kind(Kind.KERNEL) & ~np.isin(calls["id"], list(children.launches)))
    rows = rows[np.argsort(moments(calls)[rows], kind="stable")]
    columns = (calls["id"], calls["work"], trace.on_device, plan.steps["alone"])
    launches = HostLaunches(_shapes(trace, counted), *(column[rows].astype(np.int64) for column in columns))
    devices = [device.as_run(plan.includes) for device in plan.devices]
    return children.merged(find_bodies(launches, trace.groups, others, devices, path))


def _shapes(trace: Trace, counted: Sequence[Trace]) -> list[Shape]:
    """One for each work. A profiler may give a kernel's name with its namespace and arguments, and the counts never."""
    known = {name for each in (trace, *counted) if each.has_all_calls for name in each.kernels}
    return [
        Shape(name, work.name if work.name in known else name, work.global_size, work.local_size)
        for work, name in zip(trace.works, trace.names, strict=True)
    ]
