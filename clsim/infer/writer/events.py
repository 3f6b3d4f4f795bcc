"""Naming the events that a recording's calls wait for."""

from __future__ import annotations

import re
from typing import Protocol

import numpy as np

from clsim.infer.plan import Plan
from clsim.infer.writer.columns import Rounds, formula
from clsim.trace.calls import NONE, Ints, WaitLists
from clsim.trace.trace import Trace

_LONGEST_KEPT = 16
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class NamedEvents(Protocol):
    """What a step needs to know of events, as `Events` gives it."""

    def made(self, row: int) -> str | None: ...

    def wait_list(self, rounds: Rounds) -> list[str]: ...


def name_events(plan: Plan, names: list[str], label: Ints, is_repeated: bool, padded: bool = False) -> Events:
    """Name the calls' events. `label` says which of `names` each has. Each thread gets names of its own."""
    # Two makers may have one name, as a kernel that is called `read` and a transfer do.
    distinct, index = np.unique([re.sub(r"[^A-Za-z0-9_]", "_", name) for name in names], return_inverse=True)
    names = distinct.tolist()
    label = np.append(index, NONE)[label]
    branches = [stretch for phase in plan.phases if len(phase) > 1 for stretch in phase]
    for number, stretch in enumerate(branches):
        own = label[stretch.start : stretch.stop]
        own[own != NONE] += len(names)
        names += [f"{name}_{number}" for name in distinct.tolist()]
    return Events(plan.trace, names, label, padded, is_repeated)


def _shortened(trace: Trace) -> WaitLists:
    """The wait lists, where a long one keeps only the last command of each in-order queue, which implies the others."""
    waiter, awaited = trace.wait_lists
    queue = trace.calls["queue"][awaited]
    is_in_order = np.array([not each.out_of_order for each in trace.queues] + [False])[queue]
    candidates = np.flatnonzero(is_in_order & (np.bincount(waiter)[waiter] > _LONGEST_KEPT))
    order = candidates[np.lexsort((trace.calls["queued"][awaited[candidates]], queue[candidates], waiter[candidates]))]
    implied = order[:-1][(np.diff(waiter[order]) == 0) & (np.diff(queue[order]) == 0)]
    return WaitLists(np.delete(waiter, implied), np.delete(awaited, implied))


class Events:
    """Each event is `name[number]`, where the number counts the events of that name.

    `label` gives each call one of `names`, or NONE. A name is used only if some call waits for one of its events.
    With `padded`, wait lists are filled up to a power of two with "no event", so that fewer steps serve them all.
    With `is_repeated`, all the calls are made again and again, and `repeats_done` says how often so far.
    """

    def __init__(self, trace: Trace, names: list[str], label: Ints, padded: bool, is_repeated: bool) -> None:
        waiter, awaited = _shortened(trace)
        self.names = names
        self._is_repeated = is_repeated
        self.label = np.where(np.isin(label, label[awaited]), label, NONE)
        order = np.argsort(self.label, kind="stable")
        number = np.empty(len(label), np.int64)
        number[order] = np.arange(len(label)) - np.searchsorted(self.label[order], self.label[order])
        self._totals = np.bincount(self.label[self.label != NONE], minlength=len(names))

        counts = np.bincount(waiter, minlength=len(label))
        place = np.arange(len(waiter)) - (np.cumsum(counts) - counts)[waiter]
        self.counts = np.where(counts > 0, 2 ** np.ceil(np.log2(counts.clip(1))), 0).astype(int) if padded else counts
        self.first = np.cumsum(self.counts) - self.counts
        self.numbers = np.full(self.counts.sum(), NONE)
        self.numbers[self.first[waiter] + place] = number[awaited]
        self._labels = np.repeat(self.label[awaited][(np.cumsum(counts) - counts)[counts > 0]], self.counts[counts > 0])
        self._labels[self.first[waiter] + place] = self.label[awaited]
        #: Whether any wait list is looked up, in `numbers` from `first` on.
        self.needs_table = False

    def signatures(self) -> Ints:
        """For each call a number that stands for the names in its wait list."""
        waiter = np.repeat(np.arange(len(self.counts)), self.counts)
        place = np.arange(len(waiter)) - self.first[waiter]
        mixed = ((place << 32) + self._labels + 1).astype(np.uint64) * _MIXER
        sums = np.zeros(len(self.counts), np.uint64)
        np.add.at(sums, waiter, (mixed ^ (mixed >> np.uint64(29))) * _MIXER)
        return sums.astype(np.int64)

    def made(self, row: int) -> str | None:
        """The name of the event that a call makes, or None if no call waits for an event of that name."""
        return None if self.label[row] == NONE else self.names[self.label[row]]

    def wait_list(self, rounds: Rounds) -> list[str]:
        """The references that these calls wait for. They must have one signature."""
        references = []
        for place in range(self.counts[rounds.rows[0]]):
            entries = self.first[rounds.rows] + place
            label = self._labels[entries[0]]
            number = str(found := formula(self.numbers[entries], rounds))
            if found is None:
                self.needs_table = True
                number = f"awaited[first_wait[{rounds.row}]{f' + {place}' if place else ''}]"
            is_only = self._totals[label] == 1 and number == "0" and len(rounds.rows) == 1 and rounds.is_regular
            if number == str(NONE):
                continue
            if self._is_repeated and not is_only:
                earlier = f"{self._totals[label]} * repeats_done"
                number += f" + {earlier}" + (f" * ({number} >= 0)" if (self.numbers[entries] == NONE).any() else "")
            references.append(self.names[label] if is_only else f"{self.names[label]}[{number}]")
        return list(dict.fromkeys(references))
