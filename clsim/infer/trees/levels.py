"""Launch trees as the host would launch them: a level at a time, waiting for each."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from clsim.trace.forest import HOST, UNKNOWN, Call, Forest, Ints


class Levels(NamedTuple):
    """The children of all trees. Launches are known by their places in the `order` that `host_levels` was given."""

    first_level: Ints  # for each launch that is a root: its first level, counted over all trees
    depth: Ints  # and how many it has
    batches: list[tuple[str, Ints]]  # the kernels that a level may hold, each with its rows of the forest
    by_level: Ints  # the launches, by level and batch
    start: Ints  # for each batch of each level, where its launches begin in `by_level`
    size: Ints  # and how many they are


def host_levels(forest: Forest, order: Ints) -> Levels:
    """Sort the children into the levels in which the host would launch them.

    A child's level follows that of its parent, and those of everything that must complete before it starts.
    """
    level = _levels(forest)[order]
    tree = np.searchsorted(forest.roots, forest.root[order])
    count = np.zeros(len(order), np.int64)
    np.maximum.at(count, tree, level)
    first_level = np.cumsum(count) - count
    children = np.arange(len(forest.roots), len(order))
    rows = order[children]
    kinds = list(zip([forest.kernel[row] for row in rows.tolist()], forest.is_open[rows].tolist(), strict=True))
    numbers = {kind: number for number, kind in enumerate(dict.fromkeys(kinds))}
    batch = np.array([numbers[kind] for kind in kinds], np.int64)
    cell = (first_level[tree[children]] + level[children] - 1) * len(numbers) + batch
    size = np.bincount(cell, minlength=count.sum() * len(numbers))
    by_level = np.append(children[np.argsort(cell, kind="stable")], np.arange(len(forest.roots)))
    batches = [(kernel, rows[batch == number]) for (kernel, _), number in numbers.items()]
    return Levels(first_level, count, batches, by_level, np.cumsum(size) - size, size)


def _levels(forest: Forest) -> Ints:
    """Each call's level. A walk in depth, in the order of the calls, meets a subtree before what waits for it."""
    children: dict[int, list[int]] = {}
    for row, parent in enumerate(forest.parent.tolist()):
        children.setdefault(parent, []).append(row)
    parents = forest.parent.tolist()
    kinds = forest.kind.tolist()
    level = [0] * len(parents)
    deepest = [0] * len(parents)  # the last level that must be over before the call's event is complete
    waiting = [(row, False) for row in reversed(children.get(HOST, []))]
    while waiting:
        row, is_left = waiting.pop()
        parent = parents[row]
        if is_left:
            if parent != HOST:
                deepest[parent] = max(deepest[parent], deepest[row])
            continue
        if parent != HOST:
            awaited = [other for other in forest.wait_lists[row] if other != UNKNOWN]
            before = max([level[parent], *(deepest[other] for other in awaited)])
            level[row] = deepest[row] = before + (kinds[row] == Call.KERNEL)
            for event in awaited if kinds[row] == Call.SET_STATUS else ():
                deepest[event] = before
        waiting += [(row, True), *((child, False) for child in reversed(children.get(row, [])))]
    return np.array(level, np.int64)
