"""Launch trees as a host programmer would write them: a level at a time, with one launch for each of its kernels."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from clsim.trace.forest import HOST, UNKNOWN, Call, Forest, Ints


class Levels(NamedTuple):
    """A *batch* is one launch by the host that has the work-groups of all of a kernel's children in one level.

    Launches are known by their places in the `order` that `host_levels` was given.
    """

    first_level: Ints  # for each root: its first level, counted over all trees
    depth: Ints  # and how many it has
    kinds: list[tuple[str, int]]  # the kernels that a level may hold, and whether their local size is open
    members: Ints  # the children, sorted by batch
    first_member: Ints  # for each batch, where its children begin among those
    cell: Ints  # for each batch: its level times the number of kinds, plus its kind


def host_levels(forest: Forest, order: Ints) -> Levels:
    """A child's level follows that of its parent, and those of everything that must complete before it starts."""
    roots = len(forest.roots)
    rows = order[roots:]
    level = _levels(forest)[rows]
    tree = np.searchsorted(forest.roots, forest.root[rows])
    depth = np.zeros(roots, np.int64)
    np.maximum.at(depth, tree, level)
    first_level = np.cumsum(depth) - depth
    own = list(zip([forest.kernel[row] for row in rows.tolist()], forest.is_open[rows].tolist(), strict=True))
    kinds = {kind: number for number, kind in enumerate(dict.fromkeys(own))}
    cell = (first_level[tree] + level - 1) * len(kinds) + np.array([kinds[kind] for kind in own], np.int64)
    by_batch = np.argsort(cell, kind="stable")
    cells, first_member = np.unique(cell[by_batch], return_index=True)
    return Levels(first_level, depth, list(kinds), by_batch + roots, first_member, cells)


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
