"""Merging several runs of one program: the causes of a typical run, with the median of each time."""

from __future__ import annotations

import statistics
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from clsim.errors import InputError, Place
from clsim.infer.plan import Plan
from clsim.trace.trace import UNKNOWN, Column


def typical(plans: Sequence[Plan]) -> Plan:
    """The run of median length, among those that enqueued the commonest number of commands."""
    counts = [len(plan.calls.enqueued) for plan in plans]
    usual = [plan for plan, count in zip(plans, counts, strict=True) if count == statistics.mode(counts)]
    return sorted(usual, key=_length)[(len(usual) - 1) // 2]


def merged(chosen: Plan, plans: Sequence[Plan]) -> Plan:
    """The chosen run, in which each group time, delay and stretch of host work is the median over the runs."""
    if len(plans) == 1:
        return chosen
    commands = [_commands(plan) for plan in plans]
    own = _commands(chosen)
    shared = [len(own.keys() & each.keys()) for each in commands]
    for plan, count in zip(plans, shared, strict=True):
        if count < len(own) / 2 and plan.trace.file != chosen.trace.file:
            raise InputError(
                f"this is no further run of the program in {chosen.trace.file}: of its {len(own):,} commands, only "
                f"{count:,} are here with the same sizes",
                Place(plan.trace.file),
                "Import each by itself. `clsim compare` sets two different runs side by side.",
            )
    # A run whose groups were merged or split has other groups, so their times are compared as whole kernels.
    waves = chosen.times.waves
    in_waves = _medians(own, chosen.times.in_waves, commands, [plan.times.in_waves for plan in plans])
    time = np.where(chosen.times.tail > 0, chosen.times.time, (in_waves + waves // 2) // waves)
    calls = [_calls(plan, each) for plan, each in zip(plans, commands, strict=True)]
    note = f"Each time is the median of {len(plans):,} runs, and the order of commands is that of a typical one."
    if differing := sum(count != len(own) or count != len(each) for count, each in zip(shared, commands, strict=True)):
        note += f" {differing:,} of the runs enqueued other commands, and count only for those that they share with it."
    return replace(
        chosen,
        times=replace(chosen.times, time=time),
        alone_ns=_medians(own, chosen.alone_ns, commands, [plan.alone_ns for plan in plans]),
        delay=_medians(own, chosen.delay, commands, [plan.delay for plan in plans]),
        calls=replace(
            chosen.calls,
            gap=_medians(_calls(chosen, own), chosen.calls.gap, calls, [plan.calls.gap for plan in plans]),
        ),
        notes=[note, *chosen.notes],
    )


def _length(plan: Plan) -> int:
    return int(plan.queues.end[plan.calls.enqueued].max() - plan.calls.time.min())


def _commands(plan: Plan) -> dict[Hashable, int]:
    """Each row, by what is the same in another run: its name, its sizes, and how many such came before it."""
    seen: Counter[int] = Counter()
    rows = plan.rows
    found: dict[Hashable, int] = {}
    for row, work in zip(rows.tolist(), plan.trace.work[rows].tolist(), strict=True):
        found[plan.trace.works[work], seen[work]] = row
        seen[work] += 1
    return found


def _calls(plan: Plan, commands: dict[Hashable, int]) -> dict[Hashable, int]:
    """Each call, by what it and the call before it do. Only between the same two calls is the host's work the same."""
    command = {row: key for key, row in commands.items()}
    calls = list(zip(plan.calls.action.tolist(), map(command.get, plan.calls.row.tolist()), strict=True))
    return {pair: index for index, pair in enumerate(zip([None, *calls], calls, strict=False))}


def _medians(
    own: dict[Hashable, int], column: Column, others: list[dict[Hashable, int]], columns: list[Column]
) -> Column:
    """A copy of the column, with the median of the runs that have each of its entries."""
    values = np.empty((len(others), len(own)))
    for run, (other, source) in enumerate(zip(others, columns, strict=True)):
        index = np.array([other.get(key, UNKNOWN) for key in own])
        values[run] = np.where(index == UNKNOWN, np.nan, source[index])
    result = column.copy()
    result[list(own.values())] = np.rint(np.nanmedian(values, axis=0))
    return result
