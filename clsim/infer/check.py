"""Replaying an imported scenario, to see that it gives the trace again."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from clsim.errors import InputError
from clsim.infer.bodies import Bodies
from clsim.infer.parts import only
from clsim.infer.plan import Plan
from clsim.infer.replay import replay_with_tables
from clsim.infer.writer.scenario import queue_names, write_scenario
from clsim.timeline.commands import Commands
from clsim.trace.calls import Kind, has_run, moments

#: Of a longer trace only the first commands are replayed, since that takes longer than the rest of an import.
_MOST_REPLAYED = 5_000
_MOST_WAVES = 2_000_000  # of work-groups, in all
_TOLERANCE = 0.02
#: What a driver adds to a launch varies by this much, and a described device charges its mean.
_JITTER_NS = 1_000


def checked(plan: Plan) -> Plan:
    """The plan with a note of how closely it replays, or with a warning if that is not within 2%.

    The replay has the recorder's own time put back, and a launch tree as one kernel.
    """
    if plan.trace.is_counted or not has_run(plan.trace.calls).any():
        return plan
    tried = _beginning(plan)
    steps = tried.steps.copy()
    steps["host"][1:] += tried.trace.calls["recording"][1:]
    tried = replace(tried, steps=steps)
    try:
        commands = replay_with_tables(*write_scenario(tried, Bodies(), Path("draft.yaml"), is_draft=True))
        whole, kernels = _differences(tried, commands)
    except InputError as error:
        return replace(plan, warnings=(*plan.warnings, f"The import could not check its replay: {error.message}."))

    count = has_run(tried.trace.calls).sum()
    what = "A replay" if len(steps) == len(plan.steps) else f"A replay of the first {count:,} commands"
    figures = f"the whole differs by {whole:+.1%}, and the kernels' END-START by {kernels:.1%}"
    if backlog := _backlog(tried):
        return plan.noting(
            f"{backlog:,} command(s) that are left out ran beside this part, and may have held it back. {what} "
            f"without them was checked: {figures}."
        )
    if max(abs(whole), kernels) <= _TOLERANCE:
        return plan.noting(f"{what} gives the trace again: {figures}.")
    warning = (
        f"{what} does not give the trace again: {figures}. Either the stamps are suspect, or the device did what the "
        "scenario's cannot, so answers may be off by as much."
    )
    return replace(plan, warnings=(*plan.warnings, warning))


def _beginning(plan: Plan) -> Plan:
    by_time = np.argsort(moments(plan.trace.calls), kind="stable")
    waves = np.cumsum(plan.steps["waves"][by_time]) - plan.steps["waves"][by_time]
    is_early = np.empty(len(by_time), dtype=bool)
    is_early[by_time] = np.cumsum(has_run(plan.trace.calls)[by_time]) <= _MOST_REPLAYED
    is_early[by_time] &= waves <= _MOST_WAVES
    return plan if is_early.all() else only(plan, is_early)


def _differences(plan: Plan, commands: Commands) -> tuple[float, float]:
    """Of the time from the first START to the last END, and of each kernel's END−START, as shares of the trace's."""
    trace = plan.trace
    rows = np.flatnonzero(trace.calls["work"] >= 0)
    replayed = np.flatnonzero(np.isin(commands["kind"], ("kernel", "transfer")))
    if len(replayed) != len(rows) or (commands["end_ns"][replayed] < 0).any():
        raise InputError("it did not run to its end")
    # Threads enqueue in any order, but each queue has the launches of a kernel in the order of their calls.
    names = queue_names(plan)
    queue = np.array([names.get(index, "") for index in range(len(trace.queues))])[trace.calls["queue"][rows]]
    name = np.array(trace.names)[trace.calls["work"][rows]]
    calls = trace.calls[rows[np.lexsort((moments(trace.calls)[rows], name, queue))]]
    replayed = replayed[np.lexsort([commands[column][replayed].astype(str) for column in ("kernel", "queue")])]
    replayed = replayed[has_run(calls)]
    calls = calls[has_run(calls)]

    whole = commands["end_ns"][replayed].max() - commands["start_ns"][replayed].min()
    durations = (calls["end"] - calls["start"])[calls["kind"] == Kind.KERNEL]
    errors = commands["end_minus_start_ns"][replayed[calls["kind"] == Kind.KERNEL]] - durations
    traced = max(calls["end"].max() - calls["start"].min(), 1)
    return float(whole / traced - 1), float((np.abs(errors) - _JITTER_NS).clip(0).sum() / max(durations.sum(), 1))


def _backlog(plan: Plan) -> int:
    """How many commands that the plan leaves out started before its last, and ended after its first was enqueued."""
    own = plan.trace.calls[has_run(plan.trace.calls)]
    calls = plan.source.calls
    is_beside = has_run(calls) & (calls["complete"] > moments(own).min()) & (calls["start"] < own["start"].max())
    return int((~np.isin(calls["id"][is_beside], own["id"])).sum())
