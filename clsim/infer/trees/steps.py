"""Finding, for each kernel of a forest, one list of steps that all its work-groups can follow."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from clsim.trace.forest import HOST, NEVER, UNKNOWN, Call, Forest

Group = tuple[int, int]  # a launch and one of its work-groups
#: A group with more markers than this has them replaced by what they wait for, since each is a step of its own.
MOST_MARKERS = 64
_EVENT_CALLS = (Call.MARKER, Call.USER_EVENT, Call.SET_STATUS)


class Kind(NamedTuple):
    """What the calls of one step have in common."""

    call: int
    kernel: str
    flags: int
    queue: int
    is_open: int
    is_captured: int


class Given(NamedTuple):
    """An event that a launch gets from its parent, as its argument of this number."""

    number: int


@dataclass(eq=False)
class Step:
    """A step that makes calls. `calls` holds the rows that each work-group made with it."""

    kind: Kind
    chain: bool
    own_events: bool  # whether each work-item makes one call, and waits only for its own
    waits: frozenset[Step | Given]
    passes: tuple[Step | Given, ...]  # the events that the children are given
    calls: dict[Group, list[int]] = field(default_factory=dict)
    leaks: bool = False  # whether the program never releases these events


@dataclass
class _Run:
    """Calls of one work-group that one step can make. Numbers in `waits` and `passes` are the group's other runs."""

    rows: list[int]
    waits: frozenset[int | Given]
    passes: tuple[int | Given, ...]
    chain: bool = False
    own_events: bool = False


@dataclass
class KernelSteps:
    """The steps of each kernel, and how much of the forest they could not express."""

    steps: dict[str, list[Step]]  # by enqueuing kernel
    lost_waits: int  # wait-list entries that no step expresses
    folded_markers: int


def find_steps(forest: Forest) -> KernelSteps:
    """The steps by which each kernel makes its calls. Calls that failed or launched nothing are left out."""
    events = _Events(forest)
    columns = forest.kind, forest.flags, forest.queue, forest.is_open, forest.is_captured
    calls, *others = (column.tolist() for column in columns)
    kinds = list(map(Kind, calls, forest.kernel, *others))
    items = forest.item.tolist()
    runs = {group: _group_runs(rows, kinds, items, events) for group, rows in events.calls.items()}

    ran = zip(forest.kernel, forest.groups.tolist(), strict=True)
    steps: dict[str, list[Step]] = {name: [] for name, count in ran if count}
    # The longest patterns go first, so that the shorter ones find their steps in place.
    for group in sorted(runs, key=lambda group: -len(runs[group])):
        _fit(steps[forest.kernel[group[0]]], group, runs[group], kinds)
    is_leaked = (forest.released == NEVER).tolist()
    for step in (step for own in steps.values() for step in own):
        step.leaks = all(is_leaked[row] for rows in step.calls.values() for row in rows)
    return KernelSteps(steps, events.lost_waits, events.folded_markers)


class _Events:
    """Which calls each work-group makes, and how each call comes by the events that it needs.

    A group has the events that it made, and those that its launch was given by the group that enqueued it.
    """

    def __init__(self, forest: Forest) -> None:
        self._group = list(zip(forest.parent.tolist(), forest.group.tolist(), strict=True))
        self._given: dict[int, dict[int, Given]] = defaultdict(dict)
        self.waits: dict[int, frozenset[int | Given]] = {}
        self.calls: dict[Group, list[int]] = defaultdict(list)
        self.lost_waits = self.folded_markers = 0

        kind = forest.kind.tolist()
        is_made = (forest.groups > 0) | (np.isin(forest.kind, _EVENT_CALLS) & (forest.result == 0))
        made = dict.fromkeys((is_made & (forest.parent != HOST)).nonzero()[0].tolist())
        # A user event that no step could set would never complete.
        targets = {row: forest.wait_lists[row][0] for row in made if kind[row] == Call.SET_STATUS}
        setters = {event: row for row, event in targets.items() if event in made and self._reaches(event, row)}
        markers: dict[Group, int] = defaultdict(int)
        for row in made:
            markers[self._group[row]] += kind[row] == Call.MARKER
        folded: dict[int, set[int]] = {}
        for row in made:
            if kind[row] == Call.USER_EVENT and row not in setters:
                continue
            if kind[row] == Call.SET_STATUS and setters.get(targets[row]) != row:
                continue
            needed = {each for event in forest.wait_lists[row] for each in folded.get(event, (event,))}
            if kind[row] == Call.MARKER and markers[self._group[row]] > MOST_MARKERS:
                folded[row] = needed
                self.folded_markers += 1
                continue
            known = [event for event in sorted(needed) if event in self.waits and self._reaches(event, row)]
            self.lost_waits += len(needed) - len(known)
            if known or kind[row] != Call.MARKER:
                self.waits[row] = frozenset(self._hand_down(event, row) for event in known)
                self.calls[self._group[row]].append(row)

    def passes(self, launch: int) -> tuple[int | Given, ...]:
        """The events that a launch is given, as its caller knows them."""
        return tuple(self._hand_down(event, launch) for event in self._given.get(launch, ()))

    def _reaches(self, event: int, row: int) -> bool:
        """Whether the event was made by this call's own work-group or by that of an ancestor, in time to pass it."""
        while row != HOST and event != UNKNOWN and event < row:
            if self._group[row] == self._group[event]:
                return True
            row = self._group[row][0]
        return False

    def _hand_down(self, event: int, row: int) -> int | Given:
        """How a call's work-group knows an event that reaches it. The launches in between are given it."""
        if self._group[row] == self._group[event]:
            return event
        owner = launch = self._group[row][0]
        while event not in self._given[launch]:
            self._given[launch][event] = Given(len(self._given[launch]))
            if self._group[launch] == self._group[event]:
                break
            launch = self._group[launch][0]
        return self._given[owner][event]


def _group_runs(rows: list[int], kinds: list[Kind], items: list[int], events: _Events) -> list[_Run]:
    by_item: dict[int, list[int]] = defaultdict(list)
    for row in rows:
        by_item[items[row]].append(row)
    if len(by_item) == 1:
        return _runs(rows, kinds, events)
    needs = [(row, other) for row in rows for other in _own((*events.waits[row], *events.passes(row)))]
    if not needs:  # The calls of different work-items have no order.
        return _runs(sorted(rows, key=kinds.__getitem__), kinds, events)
    if any(items[row] != items[other] for row, other in needs):
        return _runs(rows, kinds, events)
    # Work-items that each make the same calls, with events of their own, make them side by side.
    alike: dict[object, list[_Run]] = {}
    merged: list[_Run] = []
    for own in by_item.values():
        runs = _runs(own, kinds, events)
        pattern = tuple((kinds[run.rows[0]], run.waits, run.passes) for run in runs)
        can_share = len(runs) == len(own)
        if can_share and pattern in alike:
            for first, run in zip(alike[pattern], runs, strict=True):
                first.rows += run.rows
                first.own_events = True
            continue
        shifted = [_shifted(run, len(merged)) for run in runs]
        merged += shifted
        if can_share:
            alike[pattern] = shifted
    return merged


def _shifted(run: _Run, by: int) -> _Run:
    def moved(others: Iterable[int | Given]) -> list[int | Given]:
        return [other if isinstance(other, Given) else other + by for other in others]

    return _Run(run.rows, frozenset(moved(run.waits)), tuple(moved(run.passes)), run.chain)


def _own(events: Iterable[int | Given]) -> list[int]:
    return [event for event in events if not isinstance(event, Given)]


def _runs(rows: list[int], kinds: list[Kind], events: _Events) -> list[_Run]:
    waits = events.waits
    passes = {row: events.passes(row) for row in rows}
    users: dict[int, set[int]] = {row: set() for row in rows}
    for row in rows:
        for other in _own((*waits[row], *passes[row])):
            users[other].add(row)
    runs: list[_Run] = []
    position: dict[int, int] = {}

    def as_runs(others: Iterable[int | Given]) -> list[int | Given]:
        return [other if isinstance(other, Given) else position[other] for other in others]

    for row in rows:
        last = runs[-1].rows[-1] if runs else row
        is_alike = runs and kinds[row].call == Call.KERNEL and (kinds[last], passes[last]) == (kinds[row], passes[row])
        run = runs[-1] if is_alike else None
        follows = waits[row] == {last} and users[last] == {row}
        if run and follows and (run.chain or len(run.rows) == 1):
            run.chain = True
        elif not run or run.chain or (waits[row], users[row]) != (waits[last], users[last]):
            runs.append(_Run([], frozenset(as_runs(waits[row])), tuple(as_runs(passes[row]))))
        runs[-1].rows.append(row)
        position[row] = len(runs) - 1
    return runs


def _fit(steps: list[Step], group: Group, runs: list[_Run], kinds: list[Kind]) -> None:
    """Give each run the next step that matches it, and insert one where there is none."""
    chosen: list[Step] = []

    def as_steps(others: Iterable[int | Given]) -> list[Step | Given]:
        return [other if isinstance(other, Given) else chosen[other] for other in others]

    first = 0
    for run in runs:
        wanted = kinds[run.rows[0]], run.chain, run.own_events, frozenset(as_steps(run.waits)), (*as_steps(run.passes),)
        for at in range(first, len(steps)):
            step = steps[at]
            if (step.kind, step.chain, step.own_events, step.waits, step.passes) == wanted:
                break
        else:
            at = first
            steps.insert(at, Step(*wanted))
        steps[at].calls[group] = run.rows
        chosen.append(steps[at])
        first = at + 1
