"""What every reader of a timeline fills, in any order, and how that becomes a Trace."""

from __future__ import annotations

import contextlib
from array import array
from collections import Counter
from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from clsim.errors import InputError, Place
from clsim.readers import stamps
from clsim.trace.trace import UNKNOWN, Blocked, Call, Column, DeviceFacts, Mark, Trace, Track, Work

_ABSENT = -stamps.WRAP  # until times are counted from the first, they may be negative
_LONGEST_SPAN = 2**53  # 104 days
_FIELDS = 6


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
        self.notes: list[str] = []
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
        order = order if order is not None and 0 <= order < stamps.WRAP else UNKNOWN
        self._rows.extend((work_index, track_index, _usable(queued, start), start, end, order))
        self._keys.append(key)

    def add_run(self) -> Collector:
        """A collector for a further run of the same program, whose tables follow this one's."""
        later = Collector(self.file)
        later.format = self.format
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
        whole = self._table()
        is_work = ~np.array([work.is_marker for work in whole.works])[whole.work]
        if not is_work.all():
            whole = _past_markers(whole)
        device = whole.on_device
        busy = np.unique(device[whole.is_kernel]).tolist()
        if idle := int((is_work & ~np.isin(device, busy)).sum()):
            self.notes.append(f"Transfers on devices that ran no kernel were left out: {idle:,}.")
        if together and len(busy) > 1 and not self.shares_clock:
            hint = "Import them as a scenario each."
            raise InputError("its processes count time from different moments", Place(self.file), hint)
        parts = [busy] if together else [[each] for each in busy]
        traces = [whole.subset(np.flatnonzero(is_work & np.isin(device, part))) for part in parts]
        if (span := max(int(trace.end.max()) for trace in traces)) >= _LONGEST_SPAN:
            message = f"the timestamps are ruined: they span {span // (86_400 * 10**9):,} days"
            raise InputError(message, Place(self.file), "Were they taken from different clocks?")
        return traces if len(traces) == 1 else [replace(each, scenario=f"device{n}") for n, each in enumerate(traces)]

    def _table(self) -> Trace:
        """All that was collected, markers included."""
        rows = np.array(self._rows, dtype=np.int64).reshape(-1, _FIELDS)
        by_start = np.argsort(rows[:, 3], kind="stable")
        work, track, queued, start, end, order = rows[by_start].T
        keys = [self._keys[row] for row in by_start.tolist()]
        threads: dict[str, int] = {}
        called, returned, thread, in_graph = self._calls(keys, start, threads)
        if self.queued:
            apart = np.array(list(map(_usable, map(self.queued.get, keys), start.tolist())))
            queued = np.where(queued == _ABSENT, apart, queued)
        queued = np.where(queued == _ABSENT, called, queued)
        origin = int(
            min(start.min(), *(column[column != _ABSENT].min(initial=start[0]) for column in (queued, called)))
        )

        def times(column: Column) -> Column:
            return np.where(column == _ABSENT, UNKNOWN, column - origin)

        refers_to_keys = self.waits or self.parents or any(call.keys for call in self.blocked or ())
        row_of = {key: row for row, key in enumerate(keys) if key is not None} if refers_to_keys else {}
        parent = np.full(len(keys), UNKNOWN)
        if self.parents:
            parent[:] = [row_of.get(self.parents.get(key), UNKNOWN) for key in keys]
            parent[parent >= np.arange(len(parent))] = UNKNOWN  # no child starts before its parent
        waits = [(row_of[a], row_of[b]) for a, b in self.waits or () if a in row_of and b in row_of]
        blocked = [
            call._replace(
                since=call.since - origin,
                until=call.until - origin,
                keys=call.keys and tuple(row_of[key] for key in call.keys if key in row_of),
            )
            for call in sorted(self.blocked or (), key=lambda call: call.since)
            if _is_interval(call.since, call.until)
        ]
        labels = sorted({track.device for track in self._tracks}, key=lambda label: (len(label), label))
        return Trace(
            file=self.file,
            format=self.format,
            scenario="",
            run=0,
            devices={label: self.devices.get(label, DeviceFacts()) for label in labels},
            works=list(self._works),
            tracks=list(self._tracks),
            threads=list(threads) or [""],
            kernels={},
            work=work,
            track=track,
            thread=thread,
            parent=parent,
            order=order,
            called=times(called),
            returned=times(returned),
            in_graph=in_graph > 0,
            queued=times(queued),
            start=start - origin,
            end=end - origin,
            waits=None if self.waits is None else waits,
            blocked=None if self.blocked is None else blocked,
            marks=[
                Mark(name, since - origin, until - origin)
                for name, since, until in sorted(self.marks, key=lambda mark: mark.since)
                if _is_interval(since, until)
            ],
            has_clock=self.has_clock,
            set_aside=dict(self.set_aside),
            notes=self.notes,
        )

    def _calls(self, keys: list[Hashable], start: Column, threads: dict[str, int]) -> Column:
        """Four columns: when each command's call began and ended, its thread, and whether it launched a graph."""
        unknown = (_ABSENT, _ABSENT, 0, 0)
        if not self.calls:
            return np.tile(np.array(unknown), (len(keys), 1)).T
        columns = array("q")
        for call, began in zip(map(self.calls.get, keys), start.tolist(), strict=True):
            since = _usable(call and call.since, began)
            if call is None or since == _ABSENT:
                columns.extend(unknown)
            else:
                until = call.until if _is_interval(call.since, call.until) else since
                columns.extend((since, until, threads.setdefault(call.thread, len(threads)), call.is_graph))
        return np.array(columns, dtype=np.int64).reshape(-1, len(unknown)).T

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


def _past_markers(trace: Trace) -> Trace:
    """The trace in which whatever waits for a marker, or follows it in its queue, waits for what the marker did."""
    listed: dict[int, list[int]] = {}
    for other, waiter in trace.waits or ():
        listed.setdefault(waiter, []).append(other)
    stands_for: dict[int, set[int]] = {}
    last: dict[int, int] = {}
    waits = []

    def commands(rows: list[int]) -> set[int]:
        return {command for row in rows for command in stands_for.get(row, (row,))}

    work = trace.work.tolist()
    track = trace.track.tolist()
    for row in np.argsort(np.where(trace.queued == UNKNOWN, trace.start, trace.queued), kind="stable").tolist():
        is_marker = trace.works[work[row]].is_marker
        awaited = listed.get(row, [])
        previous = last.get(track[row])
        if previous is not None and (is_marker or previous in stands_for):
            awaited = [*awaited, previous]
        if is_marker:
            stands_for[row] = commands(awaited)
        else:
            waits += [(command, row) for command in sorted(commands(awaited))]
        last[track[row]] = row
    blocked = trace.blocked and [
        call._replace(keys=call.keys and tuple(sorted(commands(np.array(call.keys).tolist()))))
        for call in trace.blocked
    ]
    return replace(trace, waits=trace.waits and waits, blocked=blocked)
