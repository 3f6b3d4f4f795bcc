"""The table of work-groups that an imported tree's kernels read. Consecutive groups that are alike share rows."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clsim.infer.trees.steps import KernelSteps
from clsim.trace.forest import HOST, Call, Floats, Forest, Ints


class GroupRuns(NamedTuple):
    """The work of a forest's groups, as runs of consecutive groups of one launch that each do the same."""

    first: Ints  # each run's first group, as the forest numbers them
    amount: Floats  # what each of its groups does by itself
    before: Floats  # for each call, how much of its group's amount came before it
    more: Mapping[str, Floats] = {}  # further columns with a value for each run


class GroupTable(NamedTuple):
    """Each run of groups has a row for each step of its kernel, and then one more.

    A row has the work that each of the groups does before the step, or before it ends, and how many calls it makes.
    A group that makes calls is a run by itself.
    """

    launch: Ints
    first_group: Ints  # of the run, counted over all launches in the order of the table
    amount: Floats
    calls: Ints
    child: Ints  # the launch that the step's next call makes
    more: dict[str, Floats]  # the same in each row of a run
    groups: Ints  # of the run
    step: Ints  # a number for each step of each kernel

    def totals_before(self, column: Floats) -> Floats:
        """For each row, the sum of a column over all groups above it, for the same step."""
        return _sums_above(column * self.groups, self.step)


def launch_order(forest: Forest, found: KernelSteps) -> Ints:
    """The forest's row for each value of `launch`: the roots, and then the children of each launch's step in a row."""
    is_launch = (forest.kind == Call.KERNEL).tolist()
    children = [row for *_, rows in _calls(found) for row in rows if is_launch[row]]
    return np.array([*forest.roots.tolist(), *children], np.int64)


def tabulate(forest: Forest, found: KernelSteps, work: GroupRuns, order: Ints, first_group: Ints) -> GroupTable:
    """`first_group` gives the table's number for the first group of each launch of `order`.

    A step's calls are put at their mean moment.
    """
    number = np.full(len(forest.kernel), -1)
    number[order] = np.arange(len(order))
    starts = _run_starts(forest, work)
    source = np.searchsorted(work.first, starts, "right") - 1
    forest_row = np.searchsorted(forest.first_group, starts, "right") - 1
    first = first_group[number[forest_row]] + starts - forest.first_group[forest_row]
    runs = np.flatnonzero(number[forest_row] >= 0)
    runs = runs[np.argsort(first[runs])]
    source, first, launch = source[runs], first[runs], number[forest_row[runs]]
    groups = np.diff(first, append=forest.groups[order].sum())

    kernels = {name: index for index, name in enumerate(found.steps)}
    kernel = np.array([kernels[forest.kernel[row]] for row in order.tolist()])[launch]
    rows = np.array([len(steps) + 1 for steps in found.steps.values()])[kernel]
    last_row = np.cumsum(rows) - 1
    run = np.repeat(np.arange(len(rows)), rows)
    step = np.arange(len(run)) - (last_row - rows + 1)[run]
    amount = np.zeros(len(run))
    amount[last_row] = work.amount[source]
    calls = np.zeros(len(run), np.int64)
    first_child = np.zeros((len(order), rows.max()), np.int64)
    made = _calls(found)
    callers = np.searchsorted(first, [first_group[number[caller]] + group for caller, _, group, _ in made])
    moments = work.before.tolist()
    for (caller, position, _, own), at in zip(made, callers.tolist(), strict=True):
        last = last_row[at]
        row = last - rows[at] + 1 + position
        done = work.amount[source[at]] - amount[last]
        amount[row] = min(max(sum(moments[each] for each in own) // len(own) - done, 0), amount[last])
        amount[last] -= amount[row]
        calls[row] = len(own)
        if not first_child[number[caller], position]:
            first_child[number[caller], position] = max(number[own[0]], 0)
    child = first_child[launch[run], step] + _sums_above(calls, launch[run] * rows.max() + step)
    more = {name: values[source][run] for name, values in work.more.items()}
    return GroupTable(launch[run], first[run], amount, calls, child, more, groups[run], kernel[run] * rows.max() + step)


def callers_apart(forest: Forest) -> Ints:
    """The groups at which a run must start: the first of each launch, each that makes calls, and the one after it."""
    calls = forest.parent != HOST
    callers = forest.first_group[forest.parent[calls]] + forest.group[calls]
    starts: Ints = np.unique(np.concatenate((forest.first_group, callers, callers + 1)))
    return starts[: np.searchsorted(starts, forest.groups.sum())]


def _run_starts(forest: Forest, work: GroupRuns) -> Ints:
    values = np.stack([work.amount, *work.more.values()])
    differs = np.append(True, np.diff(values).any(0))
    return np.union1d(work.first[differs], callers_apart(forest))


def _calls(found: KernelSteps) -> list[tuple[int, int, int, list[int]]]:
    """The launch, the step's position, the work-group and the calls, for each time that a step makes any."""
    return sorted(
        (launch, position, group, rows)
        for steps in found.steps.values()
        for position, step in enumerate(steps)
        for (launch, group), rows in step.calls.items()
    )


def _sums_above(values: Ints | Floats, keys: Ints) -> NDArray[Any]:
    """For each row, the sum of the values in the rows above it that have its key."""
    order = np.argsort(keys, kind="stable")
    sums = np.cumsum(values[order]) - values[order]
    found = np.empty_like(values)
    found[order] = sums - sums[np.searchsorted(keys[order], keys[order])]
    return found
