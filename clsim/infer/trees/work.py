"""The measured work of a forest's groups."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from clsim.infer.trees.tables import GroupRuns, callers_apart
from clsim.trace.forest import Floats, Forest, Ints

#: Beyond this many work-groups, neighbours in large launches share a row, which holds their mean.
_GROUPS_BEFORE_SHARING = 100_000
_FEWEST_SHARED_ROWS = 128


class GroupTimes(NamedTuple):
    """How long the work-groups of a forest work by themselves, in nanoseconds."""

    amounts: Ints  # for each work-group
    before: Ints  # for each call, how much of its group's amount came before it
    preempted: Ints | None = None  # for each work-group, what was taken out of its amount


def as_runs(forest: Forest, work: GroupTimes) -> GroupRuns:
    """In a large forest, neighbours get their mean, except for a group that makes calls or stands out."""
    count = len(work.amounts)
    first = np.arange(count) if count <= _GROUPS_BEFORE_SHARING else _shared_runs(forest, work.amounts)
    sizes = np.diff(first, append=count)

    def means(values: Ints) -> Floats:
        found: Floats = np.add.reduceat(values, first) / sizes
        return found

    more = {} if work.preempted is None or not work.preempted.any() else {"preempted_ns": means(work.preempted)}
    return GroupRuns(first, means(work.amounts), work.before.astype(float), more)


def scaled(forest: Forest, work: GroupRuns, factors: Floats | float) -> GroupRuns:
    """The work, multiplied by one factor, or by one for each row of the forest."""
    by_row = np.broadcast_to(factors, len(forest.kernel))
    by_run = by_row[launch_of_runs(forest, work)]
    more = {name: values * by_run for name, values in work.more.items()}
    return GroupRuns(work.first, work.amount * by_run, work.before * by_row[forest.parent], more)


def launch_of_runs(forest: Forest, work: GroupRuns) -> Ints:
    """The forest's row for each run."""
    return np.searchsorted(forest.first_group, work.first, "right") - 1


def launch_totals(forest: Forest, work: GroupRuns) -> Floats:
    """The work of all groups, for each row of the forest."""
    sizes = np.diff(work.first, append=forest.groups.sum())
    return np.bincount(launch_of_runs(forest, work), work.amount * sizes, len(forest.kernel)).astype(float)


def part_of(forest: Forest, work: GroupRuns, rows: Ints) -> GroupRuns:
    """The work of `forest.reordered(rows)`, where `rows` ascend."""
    launch = launch_of_runs(forest, work)
    kept = np.isin(launch, rows)
    sizes = np.diff(work.first, append=forest.groups.sum())[kept]
    return GroupRuns(np.cumsum(sizes) - sizes, work.amount[kept], work.before[rows])


def _shared_runs(forest: Forest, amounts: Ints) -> Ints:
    starts = [callers_apart(forest)]
    for first, count in zip(forest.first_group.tolist(), forest.groups.tolist(), strict=True):
        own = amounts[first : first + count]
        starts.append(np.arange(first, first + count, max(count // _FEWEST_SHARED_ROWS, 1)))
        if count >= 2 * _FEWEST_SHARED_ROWS:
            total = own.sum()
            long = first + np.flatnonzero(own > max(total / _FEWEST_SHARED_ROWS, 2 * total / count))
            starts += [long, np.minimum(long + 1, len(amounts) - 1)]
    return np.unique(np.concatenate(starts))
