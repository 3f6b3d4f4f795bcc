"""Telling noise from work: pre-empted work-groups, and the same group in repeated runs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from clsim.infer.trees.work import GroupTimes
from clsim.trace.forest import HOST, Floats, Forest, Ints

#: A group that was pre-empted lost at least this long, which is a small part of an operating system's time slice.
_SHORTEST_LOSS_NS = 300_000
#: How many times longer it took than nine tenths of its kernel's groups: where threads are known to have lost that
#: much time, and where nothing is known.
_STANDS_OUT = 3
_STANDS_OUT_ALONE = 20
_FEWEST_PEERS = 8


def launch_keys(forest: Forest, numbers_roots: bool) -> Ints:
    """A hash of each call's place in its tree, which is the same in another run of the same tree.

    With `numbers_roots`, the second launch of one kernel with the same sizes differs from the first.
    """
    keys: list[int] = []
    seen: Counter[object] = Counter()
    columns = forest.parent, forest.group, forest.item, forest.kind, forest.global_size, forest.groups
    for kernel, parent, group, item, kind, size, groups in zip(
        forest.kernel, *map(np.ndarray.tolist, columns), strict=True
    ):
        place = (parent, group, item, kind, kernel, groups, *size)
        seen[place] += 1
        number = seen[place] if numbers_roots or parent != HOST else 0
        keys.append(hash((0 if parent == HOST else keys[parent], number, *place[1:])))
    return np.array(keys, np.int64)


def without_preemption(forest: Forest, work: GroupTimes, lost_ns: Floats | None = None) -> GroupTimes:
    """The work with each pre-empted group's time replaced by that of its peers.

    `lost_ns` says for each tree how long its threads were kept from running. It is NaN where that is not known.
    """
    times = work.amounts
    if times.max(initial=0) <= _SHORTEST_LOSS_NS:
        return work
    launch = forest.launch_of_group
    tree = np.searchsorted(forest.roots, forest.root[launch])
    lost = np.full(len(forest.roots), np.nan) if lost_ns is None else lost_ns.copy()
    kernel = np.unique(forest.kernel, return_inverse=True)[1][launch]
    is_suspect = np.zeros(len(times), bool)
    usual = np.zeros(len(times))
    for number in np.unique(kernel[times > _SHORTEST_LOSS_NS]).tolist():
        if len(own := np.flatnonzero(kernel == number)) >= _FEWEST_PEERS:
            median, high = np.percentile(times[own], [50, 90], method="lower")
            usual[own] = median
            is_suspect[own] = times[own] > high * np.where(np.isnan(lost[tree[own]]), _STANDS_OUT_ALONE, _STANDS_OUT)
    is_suspect &= times - usual > _SHORTEST_LOSS_NS
    if not is_suspect.any():
        return work

    # A group that is as slow in most other runs of its tree has more to do.
    keys = _group_keys(forest, numbers_roots=False)
    repeated = np.flatnonzero(np.isin(keys, keys[is_suspect]))
    others: dict[int, list[int]] = {}
    for group in repeated.tolist():
        others.setdefault(int(keys[group]), []).append(group)
    preempted = np.zeros_like(times)
    for group in sorted(np.flatnonzero(is_suspect).tolist(), key=lambda group: -times[group]):
        again = [times[other] for other in others[int(keys[group])] if other != group]
        peers = times[forest.first_group[launch[group]] :][: forest.groups[launch[group]]]
        expected = np.median(again) if again else np.median(peers) if len(peers) >= _FEWEST_PEERS else usual[group]
        loss = times[group] - expected
        if loss > max(_SHORTEST_LOSS_NS, expected) and not loss > 1.25 * lost[tree[group]]:
            preempted[group] = loss
            lost[tree[group]] -= loss
    kept = (times - preempted) / np.maximum(times, 1)
    callers = forest.first_group[forest.parent] + forest.group
    before = np.where(forest.parent == HOST, 0, work.before * kept[np.minimum(callers, len(kept) - 1)])
    return GroupTimes(times - preempted, before.astype(np.int64), preempted)


def preemption_note(work: GroupTimes) -> list[str]:
    """A note on the work-groups that were marked as pre-empted, if there are any."""
    if work.preempted is None or not (count := int(np.count_nonzero(work.preempted))):
        return []
    return [
        f"{count:,} work-group(s) took far longer than their peers, {work.preempted.sum() / 1e6:,.2f} ms in all, and "
        "are marked as pre-empted. They take the usual time instead. If they really had that much more to do, set "
        "params.keep_preempted=1."
    ]


def medians(values: Floats, keys: Ints, others: Sequence[tuple[Floats, Ints]]) -> tuple[Floats, float]:
    """Each value's median with those that have its key in other runs, and the share that was found in any of them."""
    table = np.full((len(others) + 1, len(values)), np.nan)
    table[0] = values
    for row, (theirs, their_keys) in zip(table[1:], others, strict=True):
        order = np.argsort(their_keys)
        found = order[np.searchsorted(their_keys[order], keys).clip(max=len(order) - 1)]
        row[:] = np.where(their_keys[found] == keys, theirs[found], np.nan)
    known = (~np.isnan(table)).sum(0)
    table.sort(0)
    middle = np.take_along_axis(table, np.stack(((known - 1) // 2, known // 2)).clip(0), 0).mean(0)
    return middle, float((known > 1).mean())


def merged(runs: Sequence[tuple[Forest, GroupTimes]]) -> tuple[GroupTimes, float]:
    """The first run's work, with each group's median over the runs, and the share of groups that another run had."""
    forest, work = runs[0]
    keyed = [(own.amounts.astype(float), _group_keys(each, numbers_roots=True)) for each, own in runs]
    amounts, share = medians(*keyed[0], keyed[1:])
    callers = np.minimum(forest.first_group[forest.parent] + forest.group, len(amounts) - 1)
    before = work.before * (amounts / np.maximum(work.amounts, 1))[callers]
    return GroupTimes(np.rint(amounts).astype(np.int64), before.astype(np.int64), work.preempted), share


def _group_keys(forest: Forest, numbers_roots: bool) -> Ints:
    launch = forest.launch_of_group
    return launch_keys(forest, numbers_roots)[launch] + np.arange(len(launch)) - forest.first_group[launch]
