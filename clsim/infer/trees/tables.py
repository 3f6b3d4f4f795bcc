"""The two tables that an imported tree's kernels read: one of launches, one of their work-groups."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from clsim.errors import Place
from clsim.files.limits import RECORDED_GROUPS
from clsim.infer.trees.steps import KernelSteps
from clsim.trace.forest import Call, Forest, Ints

#: Beyond this many rows, neighbouring work-groups of large launches share a row, which holds their mean.
_ROWS_BEFORE_SHARING = 200_000
_FEWEST_SHARED_ROWS = 128


class Work(NamedTuple):
    """What the work-groups of a forest do by themselves. Unless said otherwise, it is in nanoseconds."""

    amounts: Ints  # for each work-group
    before: Ints  # for each call, how much of its group's amount came before it
    preempted: Ints | None = None  # for each work-group, what was taken out of its amount


class Tables(NamedTuple):
    """`order` lists the forest's launches that ran, so that the children of one launch's step lie together.

    Each of those has a run of rows for each step of its kernel, and one more, with a row for each work-group. A
    row has the work that the group does before the step, or before it ends, and how many calls it makes, for
    which launches.
    """

    order: Ints
    first_row: Ints  # these three are for each entry of `order`
    rows: Ints  # in each of its runs
    stride: Ints  # how many work-groups share a row
    launch: Ints
    group: Ints
    amount: Ints
    calls: Ints
    child: Ints
    preempted: Ints


def tabulate(forest: Forest, found: KernelSteps, work: Work) -> Tables:
    """The tables for a forest's steps and work. A step's calls are put at their mean moment."""
    made = sorted(
        (group[0], position, group[1], rows)
        for steps in found.steps.values()
        for position, step in enumerate(steps)
        for group, rows in step.calls.items()
    )
    is_launch = (forest.kind == Call.KERNEL).tolist()
    order = np.array([*forest.roots.tolist(), *(row for *_, rows in made for row in rows if is_launch[row])], np.int64)
    number = np.zeros(len(forest.kernel), np.int64)
    number[order] = np.arange(len(order))

    counts = forest.groups[order]
    runs = np.array([len(found.steps.get(forest.kernel[launch], ())) + 1 for launch in order.tolist()])
    stride = np.ones(len(order), np.int64)
    if counts @ runs > _ROWS_BEFORE_SHARING:
        stride = _strides(forest, work)[order]
    rows = -(-counts // stride)
    RECORDED_GROUPS.check(rows @ runs, Place(forest.path))
    first_row = np.cumsum(rows * runs) - rows * runs
    launch = np.repeat(np.arange(len(order)), rows * runs)
    group_id = (np.arange(len(launch)) - first_row[launch]) % rows[launch] * stride[launch]

    last_run = first_row + (runs - 1) * rows
    owner = number[forest.launch_of_group]
    own_id = np.arange(len(owner)) - forest.first_group[forest.launch_of_group]
    last_row = last_run[owner] + own_id // stride[owner]
    sharing = np.maximum(np.bincount(last_row, minlength=len(launch)), 1)

    def means(values: Ints) -> Ints:
        return np.rint(np.bincount(last_row, values, len(launch)) / sharing).astype(np.int64)

    amount = means(work.amounts)
    preempted = np.zeros_like(amount) if work.preempted is None else means(work.preempted)
    calls = np.zeros(len(launch), np.int64)
    child = np.full(len(launch), len(order))
    moments = work.before.tolist()
    done: dict[int, int] = {}
    for caller, position, group, own in made:
        parent = number[caller]
        row = first_row[parent] + position * rows[parent] + group // stride[parent]
        last = last_run[parent] + group // stride[parent]
        moment = sum(moments[each] for each in own) // len(own)
        amount[row] = min(max(moment - done.get(last, 0), 0), amount[last])
        amount[last] -= amount[row]
        done[last] = done.get(last, 0) + amount[row]
        calls[row] = len(own)
        child[row] = number[own[0]] if is_launch[own[0]] else len(order)
    # A row with no calls names the next launch that its step makes, so that rows can be taken together.
    following = np.minimum.accumulate(np.where(child < len(order), np.arange(len(child)), len(child))[::-1])[::-1]
    child = np.append(child, 0)[following]
    return Tables(order, first_row, rows, stride, launch, group_id, amount, calls, child, preempted)


def _strides(forest: Forest, work: Work) -> Ints:
    """How many work-groups of each launch can share a row: none that stands out, and no two that make calls."""
    strides = np.ones(len(forest.groups), np.int64)
    callers: dict[int, set[int]] = {}
    for parent, group in zip(forest.parent.tolist(), forest.group.tolist(), strict=True):
        callers.setdefault(parent, set()).add(group)
    names = np.array(forest.kernel)
    is_resampled = np.isin(names, names[forest.is_open > 0])
    for launch in np.flatnonzero((forest.groups >= 2 * _FEWEST_SHARED_ROWS) & ~is_resampled).tolist():
        amounts = work.amounts[forest.first_group[launch] :][: forest.groups[launch]]
        if amounts.max() > max(4 * amounts.sum() / _FEWEST_SHARED_ROWS, 2 * amounts.mean()):
            continue
        stride = len(amounts) // _FEWEST_SHARED_ROWS
        own = callers.get(launch, set())
        while len({group // stride for group in own}) < len(own):
            stride //= 2
        strides[launch] = stride
    return strides
