"""What every reader of a timeline fills, in any order, and how that becomes a Trace."""

from __future__ import annotations

import contextlib
import re
from array import array
from collections import Counter
from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from clsim.errors import InputError, Place
from clsim.readers import stamps
from clsim.readers.reported import Blocked, Call, Track
from clsim.trace.calls import NONE, Flag, Ints, Kind, Scope, Table, blank_calls, by_first_appearance, set_wait_lists
from clsim.trace.commands import COMMAND
from clsim.trace.trace import DeviceFacts, Mark, Queue, Trace, Work

T = TypeVar("T")

_ABSENT = -stamps.WRAP  # until times are counted from the first, they may be negative
_LONGEST_SPAN = 2**53  # 104 days
_FIELDS = 6
_TO_DEVICE = re.compile(r"HtoD|H2D|Host.?to.?Device|write|unmap|upload", re.IGNORECASE)
_TO_HOST = re.compile(r"DtoH|D2H|Device.?to.?Host|read|map|download", re.IGNORECASE)


class _Tables(NamedTuple):
    """All that was collected, on the profiler's clock. A command's id is its row, counted from 1."""

    commands: Table  # by START, markers and children included
    parent: Ints  # a row, or NONE
    waits: list[tuple[int, int]]  # a row, and a row that waited for it
    blocked: list[tuple[Blocked, int, list[int] | None]]  # each with its thread, and the rows that it waited for


class Collector:
    """Gathers commands in any order, sets aside those with unusable stamps, and makes the tables.

    A `key` is whatever the format calls a command by. `calls`, `queued`, `parents`, `waits` and `blocked` use
    keys.
    """

    def __init__(self, file: str, scenario: str | None = None) -> None:
        self.file = file
        self.scenario = scenario  # which to read, of a file that holds several
        self.format = ""
        self.has_clock = True
        self.shares_clock = True  # whether the stamps of its devices can be compared
        self.is_table = False
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self.lacks: list[str] = []
        self.set_aside: Counter[str] = Counter()
        self.devices: dict[str, DeviceFacts] = {}
        self.calls: dict[Hashable, Call] = {}
        self.queued: dict[Hashable, int] = {}  # where it is recorded apart from its command
        self.parents: dict[Hashable, Hashable] = {}
        self.waits: list[tuple[Hashable, Hashable]] | None = None  # a command, and one that waited for it
        self.blocked: list[Blocked] | None = None
        self.marks: list[Mark] = []
        self._later_runs: list[Collector] = []
        self._works: dict[Work, int] = {}
        self._tracks: dict[Track, int] = {}
        self._keys: list[Hashable] = []
        self._rows = array("q")

    def add(
        self,
        work: Work,
        track: Track,
        start: int,
        end: int,
        queued: int | None = None,
        key: Hashable = None,
        order: int | None = None,
    ) -> None:
        """Note one command. `order` is a number that grows from one enqueue to the next, such as a correlation id."""
        cause = stamps.fault(start, end) or (work.is_kernel and start == end and stamps.ZERO_LENGTH)
        if cause:
            self.set_aside[cause] += 1
            return
        work_index = self._works.setdefault(work, len(self._works))
        track_index = self._tracks.setdefault(track, len(self._tracks))
        order = order if order is not None and 0 <= order < stamps.WRAP else NONE
        self._rows.extend((work_index, track_index, _usable(queued, start), start, end, order))
        self._keys.append(key)

    def add_run(self) -> Collector:
        """A collector for a further run of the same program, whose tables follow this one's."""
        later = Collector(self.file)
        later.format = self.format
        later.is_table = self.is_table
        self._later_runs.append(later)
        return later

    def traces(self, together: bool = False) -> list[Trace]:
        """A table for each run and each device that ran a kernel. With `together`, one for all devices of a run."""
        found = self._of_one_run(together)
        for run, collector in enumerate(self._later_runs, 1):
            with contextlib.suppress(InputError):  # a run with no usable kernel adds nothing
                found += [replace(trace, run=run) for trace in collector._of_one_run(together)]
        return found

    def _of_one_run(self, together: bool) -> list[Trace]:
        if not any(work.is_kernel for work in self._works):
            raise self._nothing()
        tables = self._tables()
        commands = tables.commands
        is_work = commands["kind"] != Kind.MARKER
        if not is_work.all():
            tables = _past_markers(tables)
        labels = sorted({track.device for track in self._tracks}, key=lambda label: (len(label), label))
        device = np.array([labels.index(track.device) for track in self._tracks])[commands["queue"]]
        busy = np.unique(device[commands["kind"] == Kind.KERNEL]).tolist()
        if idle := int((is_work & ~np.isin(device, busy)).sum()):
            self.lacks.append(f"Transfers on devices that ran no kernel were left out: {idle:,}.")
        if together and len(busy) > 1 and not self.shares_clock:
            hint = "Import them as a scenario each."
            raise InputError("its processes count time from different moments", Place(self.file), hint)
        traces = [
            self._trace(tables, np.flatnonzero(is_work & np.isin(device, part)), [labels[each] for each in part])
            for part in ([busy] if together else [[each] for each in busy])
        ]
        return traces if len(traces) == 1 else [replace(each, scenario=f"device{n}") for n, each in enumerate(traces)]

    def _tables(self) -> _Tables:
        rows = np.array(self._rows, dtype=np.int64).reshape(-1, _FIELDS)
        by_start = np.argsort(rows[:, 3], kind="stable")
        work, track, queued, start, end, order = rows[by_start].T
        keys = [self._keys[row] for row in by_start.tolist()]
        threads: dict[str, int] = {}
        called, returned, thread, buffer = self._calls(keys, start, threads)
        if self.queued:
            apart = np.array(list(map(_usable, map(self.queued.get, keys), start.tolist())))
            queued = np.where(queued == _ABSENT, apart, queued)
        kind, flags, size = np.array(list(map(_described, self._works)))[work].T
        times = {"called": called, "returned": returned, "start": start, "end": end}
        commands = blank_calls(
            len(keys), kind=kind, flags=flags, bytes=size, work=work, queue=track, buffer=buffer, thread=thread, **times
        )
        commands["id"] = np.arange(1, len(keys) + 1)
        commands["detail"] = np.where(order == NONE, NONE, np.unique(order, return_inverse=True)[1])
        commands["queued"] = np.where(queued == _ABSENT, called, queued)

        refers_to_keys = self.waits or self.parents or any(call.keys for call in self.blocked or ())
        row_of = {key: row for row, key in enumerate(keys) if key is not None} if refers_to_keys else {}
        parent = np.full(len(keys), NONE)
        if self.parents:
            parent[:] = [row_of.get(self.parents.get(key), NONE) for key in keys]
            parent[parent >= np.arange(len(parent))] = NONE  # no child starts before its parent
        waits = [(row_of[a], row_of[b]) for a, b in self.waits or () if a in row_of and b in row_of]
        blocked = [
            (
                call,
                threads.setdefault(call.thread, len(threads)),
                None if call.keys is None else [row_of[key] for key in call.keys if key in row_of],
            )
            for call in sorted(self.blocked or (), key=lambda call: call.since)
            if _is_interval(call.since, call.until)
        ]
        # A large trace should be in memory only once.
        for collected in (self._keys, self.calls, self.queued):
            collected.clear()
        del self._rows[:]
        return _Tables(commands, parent, waits, blocked)

    def _calls(self, keys: list[Hashable], start: Ints, threads: dict[str, int]) -> Ints:
        """Four columns: when each command's call began and ended, its thread, and the number of its graph's launch."""
        unknown = (_ABSENT, _ABSENT, 0, 0)
        if not self.calls:
            return np.tile(np.array(unknown), (len(keys), 1)).T
        columns = array("q")
        graphs: dict[Call, int] = {}
        for call, began in zip(map(self.calls.get, keys), start.tolist(), strict=True):
            since = _usable(call and call.since, began)
            if call is None or since == _ABSENT:
                columns.extend(unknown)
            else:
                until = call.until if _is_interval(call.since, call.until) else since
                graph = graphs.setdefault(call, len(graphs) + 1) if call.is_graph else 0
                columns.extend((since, until, threads.setdefault(call.thread, len(threads)), graph))
        return np.array(columns, dtype=np.int64).reshape(-1, len(unknown)).T

    def _trace(self, tables: _Tables, rows: Ints, labels: list[str]) -> Trace:
        """These commands, which ran on the devices with these labels. Times count from the first of their stamps."""
        commands = tables.commands if len(rows) == len(tables.commands) else tables.commands[rows]
        origin = int(np.where(commands["queued"] == _ABSENT, commands["start"], commands["queued"]).min())
        if (span := int(commands["end"].max()) - origin) >= _LONGEST_SPAN:
            message = f"the timestamps are ruined: they span {span // (86_400 * 10**9):,} days"
            raise InputError(message, Place(self.file), "Were they taken from different clocks?")
        for name in ("called", "returned", "queued", "start", "end"):
            commands[name] = np.where(commands[name] == _ABSENT, NONE, np.maximum(commands[name] - origin, 0))
        commands["complete"] = commands["end"]
        works, commands["work"] = _used(list(self._works), commands["work"])
        tracks, commands["queue"] = _used(list(self._tracks), commands["queue"])
        commands, children = _families(
            commands, np.where(np.isin(tables.parent[rows], rows), tables.parent[rows] + 1, 0)
        )

        blocked, lists = _waiting_calls(tables, tracks, origin)
        calls = np.concatenate((commands, blocked)) if len(blocked) else commands
        row = np.full(len(tables.commands), NONE)
        row[commands["id"] - 1] = np.arange(len(commands))
        pairs = [(row[waiter], other) for other, waiter in tables.waits if row[waiter] != NONE]
        pairs += [(len(commands) + waiter, other) for waiter, others in enumerate(lists) for other in others]
        waiter, awaited = np.array(pairs, np.int64).reshape(-1, 2).T
        return Trace(
            file=self.file,
            format=self.format,
            devices=[self.devices.get(label, DeviceFacts()) for label in labels],
            queues=[Queue(labels.index(each.device), each.queue, each.out_of_order, each.priority) for each in tracks],
            works=works,
            calls=calls,
            waited=set_wait_lists(calls, waiter, awaited + 1),
            children=children,
            marks=[
                Mark(name, since - origin, until - origin)
                for name, since, until in sorted(self.marks, key=lambda mark: mark.since)
                if _is_interval(since, until)
            ],
            has_waiting_calls=self.blocked is not None,
            has_wait_lists=self.waits is not None,
            has_clock=self.has_clock,
            is_table=self.is_table,
            set_aside=dict(self.set_aside),
            notes=self.notes,
            warnings=self.warnings,
            lacks=self.lacks,
        )

    def _nothing(self) -> InputError:
        place = Place(self.file)
        if self.set_aside:
            return InputError(
                f"the timestamps are ruined: no kernel has usable ones ({stamps.describe(self.set_aside)})",
                place,
                "Use the file as the profiler wrote it, and check that the queues have profiling enabled.",
            )
        hint = " ".join(self.notes) or "Record again with the timing of device commands switched on."
        return InputError(f"this {self.format} holds no kernel that ran on a device", place, hint)


def _is_interval(since: int, until: int) -> bool:
    return since == until == 0 or not stamps.fault(since, until)


def _usable(queued: int | None, start: int) -> int:
    # A host's clock may run a little ahead of the device's. A zero beside an old clock was never written.
    if queued is None or stamps.fault(queued, max(queued, start, 1)):
        return _ABSENT
    return min(queued, start)


def _described(work: Work) -> tuple[int, int, int]:
    """The kind, the flags and the bytes of a command. A transfer's name tells its direction."""
    if work.is_kernel or work.is_marker:
        return Kind.KERNEL if work.is_kernel else Kind.MARKER, 0, 0
    pinned = Flag.PINNED if work.pinned else 0
    if _TO_DEVICE.search(work.name):
        return Kind.WRITE, Flag.TO_DEVICE | pinned, work.bytes
    if _TO_HOST.search(work.name):
        return Kind.READ, Flag.TO_HOST | pinned, work.bytes
    return Kind.COPY, 0, work.bytes


def _used(values: list[T], index: Ints) -> tuple[list[T], Ints]:
    """The values that `index` refers to, in the order in which it does, and the index into those."""
    used, renumbered = by_first_appearance(index)
    return [values[each] for each in used], renumbered


def _families(commands: Table, parent: Ints) -> tuple[Table, Table]:
    """The host's commands and the children. `parent` is an id, or 0. A parent is complete when its children are."""
    is_child = parent > 0
    children = np.zeros(int(is_child.sum()), COMMAND)
    if not len(children):
        return commands, children
    above = np.searchsorted(commands["id"], parent)
    complete = commands["complete"]
    for row in np.flatnonzero(is_child)[::-1].tolist():
        complete[above[row]] = max(complete[above[row]], complete[row])
    for row in np.flatnonzero(is_child).tolist():
        commands["queue"][row] = commands["queue"][above[row]]
    commands["flags"][above[is_child]] |= np.uint16(Flag.HAS_CHILDREN)
    children["parent"] = parent[is_child]
    for name in ("id", "work", "queue", "queued", "start", "end", "complete"):
        children[name] = commands[name][is_child]
    return commands[~is_child], children


def _waiting_calls(tables: _Tables, tracks: list[Track], origin: int) -> tuple[Table, list[list[int]]]:
    """The calls that may have waited for commands on these tracks, and the rows that each is known to wait for."""
    queues = {track[:2]: number for number, track in enumerate(tracks)}
    devices = {track.device: number for number, track in enumerate(tracks)}
    columns = []
    lists = []
    for call, thread, rows in tables.blocked:
        queue: int | None = NONE
        if call.queue and rows is None:
            queue = queues.get(call.queue[:2]) if call.scope == Scope.QUEUE else devices.get(call.queue.device)
        if queue is not None and call.since >= origin:
            scope = call.scope if rows is None else Scope.LISTED
            columns.append((call.since - origin, call.until - origin, thread, queue, scope))
            lists.append(rows or [])
    values = np.array(columns, np.int64).reshape(-1, 5).T
    named = dict(zip(("called", "returned", "thread", "queue", "detail"), values, strict=True))
    return blank_calls(len(columns), kind=Kind.BLOCKED, **named), lists


def _past_markers(tables: _Tables) -> _Tables:
    """Whatever waits for a marker, or follows it in its queue, then waits for what the marker did."""
    listed: dict[int, list[int]] = {}
    for other, waiter in tables.waits:
        listed.setdefault(waiter, []).append(other)
    stands_for: dict[int, set[int]] = {}
    last: dict[int, int] = {}
    waits = []

    def commands(rows: list[int]) -> list[int]:
        return sorted({command for row in rows for command in stands_for.get(row, (row,))})

    table = tables.commands
    is_marker = (table["kind"] == Kind.MARKER).tolist()
    track = table["queue"].tolist()
    for row in np.argsort(
        np.where(table["queued"] == _ABSENT, table["start"], table["queued"]), kind="stable"
    ).tolist():
        awaited = listed.get(row, [])
        previous = last.get(track[row])
        if previous is not None and (is_marker[row] or previous in stands_for):
            awaited = [*awaited, previous]
        if is_marker[row]:
            stands_for[row] = set(commands(awaited))
        else:
            waits += [(command, row) for command in commands(awaited)]
        last[track[row]] = row
    blocked = [(call, thread, rows and commands(rows)) for call, thread, rows in tables.blocked]
    return tables._replace(waits=waits if tables.waits else [], blocked=blocked)
