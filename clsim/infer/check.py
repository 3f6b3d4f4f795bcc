"""Replaying an imported scenario, to see that it gives the trace again."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from clsim.errors import InputError
from clsim.infer.bodies import Bodies
from clsim.infer.engines import KERNEL
from clsim.infer.host_calls import ENQUEUE
from clsim.infer.host_steps import queue_names
from clsim.infer.plan import Plan
from clsim.infer.replay import replay_files
from clsim.infer.scenario_text import scenario_files
from clsim.trace.trace import UNKNOWN

#: Of a longer trace only the first commands are replayed, since that takes longer than the rest of an import.
MOST_REPLAYED = 5_000
_TOLERANCE = 0.02


def checked(plan: Plan, output: Path) -> Plan:
    """The plan with a note of how closely it replays, or with a warning if that is not within 2%."""
    by_time = np.argsort(plan.calls.time, kind="stable")
    is_early = np.empty(len(by_time), dtype=bool)
    is_early[by_time] = np.cumsum(plan.calls.action[by_time] == ENQUEUE) <= MOST_REPLAYED
    tried = replace(plan, calls=plan.calls.chosen(is_early), repeats=None)
    try:
        commands = replay_files(scenario_files(tried, Bodies(), output, is_draft=True))
    except InputError as error:
        return replace(plan, warnings=[*plan.warnings, f"The import could not check its replay: {error.message}."])
    trace = plan.trace
    rows = tried.calls.enqueued
    # Threads enqueue in any order, but each queue has its commands in the order of the trace.
    queues = np.array(list(queue_names(tried).values()))[np.unique(plan.queues.queue[rows], return_inverse=True)[1]]
    rows = rows[np.lexsort((plan.queues.start[rows], queues))]
    from_host = np.flatnonzero(commands["parent"] == UNKNOWN)
    from_host = from_host[np.argsort(commands["queue"][from_host], kind="stable")]
    traced = int(plan.queues.end[rows].max() - trace.start[rows].min())
    whole = int(commands["end_ns"].max() - commands["start_ns"][from_host].min()) / traced - 1
    is_kernel = plan.kind[rows] == KERNEL
    durations = (trace.end - trace.start)[rows][is_kernel]
    kernels = np.abs(commands["end_minus_start_ns"][from_host][is_kernel] - durations).sum() / max(durations.sum(), 1)

    what = "A replay" if is_early.all() else f"A replay of the first {MOST_REPLAYED:,} commands"
    figures = f"the whole differs by {whole:+.1%}, and the kernels' END-START by {kernels:.1%}"
    if backlog := _backlog(tried):
        return replace(
            plan,
            notes=[
                *plan.notes,
                f"{backlog:,} command(s) that are left out ran beside this part, and may have held it back. {what} "
                f"without them was checked: {figures}.",
            ],
        )
    if max(abs(whole), kernels) <= _TOLERANCE:
        return replace(plan, notes=[*plan.notes, f"{what} gives the trace again: {figures}."])
    warning = (
        f"{what} does not give the trace again: {figures}. Either the stamps are suspect, or the device did what the "
        "scenario's cannot, so answers may be off by as much."
    )
    return replace(plan, warnings=[*plan.warnings, warning])


def _backlog(plan: Plan) -> int:
    """How many commands that the plan leaves out were enqueued before its last, and ended after its first."""
    if len(plan.calls.enqueued) == min(len(plan.queues.rows), MOST_REPLAYED) and plan.calls.enqueued.min() == 0:
        return 0
    rows = np.setdiff1d(plan.queues.rows, plan.calls.enqueued)
    last = plan.trace.start[plan.calls.enqueued].max()
    return int(((plan.queues.end[rows] > plan.calls.time.min()) & (plan.trace.start[rows] < last)).sum())
