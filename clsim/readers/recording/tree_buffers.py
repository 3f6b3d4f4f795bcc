"""From the tables of one buffer to a forest."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from clsim.errors import Place
from clsim.files.limits import RECORDED_GROUPS, WORK_GROUPS
from clsim.readers.recording import tree_streams as streams
from clsim.readers.recording.tree_streams import Buffer, Table
from clsim.trace.forest import HOST, NEVER, UNKNOWN, Forest, Ints

_LARGEST = 2**53


class Damaged(Exception):
    """The tables disagree with themselves. The text says how."""


class Root(NamedTuple):
    """What the host knows of one of its launches."""

    kernel: str
    local_bytes: int
    captured: tuple[int, int]


def read_buffer(buffer: Buffer, roots: Mapping[int, Root], path: str) -> Forest:
    """The trees of those commands that are in `roots` and ran to their end. Raises `Damaged` for impossible tables."""
    rows, parent = _rows(buffer)
    hosts = len(buffer.roots)
    commands = buffer.roots["command"].astype(np.int64)
    launch_of_note = _row_of(buffer.notes["launch"], commands)
    note_kind = buffer.notes["about"] & 3
    if (launch_of_note >= len(rows)).any():
        raise Damaged("a note belongs to no launch")

    is_launch = rows["kind"] == streams.KERNEL
    is_open = is_launch & (rows["local_size"][:, 0] == 0)
    local_size = rows["local_size"].astype(np.int64)
    is_sized = (note_kind == streams.GROUP_SIZE) & (launch_of_note >= 0)
    local_size[launch_of_note[is_sized]] = buffer.notes["value"][is_sized, None] >> np.array([0, 20, 40]) & 2**20 - 1
    ran = is_launch & (rows["result"] == 0) & (local_size > 0).all(1)
    if (ran & ((rows["global_size"] < 0).any(1) | (rows["dimensions"] < 1) | (rows["dimensions"] > 3))).any():
        raise Damaged("a launch has an impossible range")
    counts = np.ceil(rows["global_size"] / np.maximum(local_size, 1)).prod(1) * ran
    WORK_GROUPS.check(counts.sum(), Place(path))
    groups = counts.astype(np.int64)

    clock = buffer.about.get("clock")
    start = end = np.zeros(0, np.int64)
    if clock:
        RECORDED_GROUPS.check(counts.sum(), Place(path))
        start, end = _spans(buffer, rows, groups, launch_of_note)
        # A launch whose wait list failed never ran.
        untimed = np.searchsorted(np.cumsum(groups), np.flatnonzero((start <= 0) | (end <= 0)), "right")
        if len(untimed):
            kept = np.repeat(~np.isin(np.arange(len(rows)), untimed), groups)
            start, end = start[kept], end[kept]
            groups[untimed] = 0
        end = np.maximum(start, end)
    is_known = np.append(np.isin(commands, list(roots)) & (groups[:hosts] > 0), np.ones(len(rows) - hosts, bool))
    for row in np.flatnonzero(parent != HOST).tolist():
        is_known[row] = parent[row] >= 0 and is_known[parent[row]] and rows["group"][row] < groups[parent[row]]
    parent = np.where(parent < HOST, HOST, parent)

    waits = buffer.notes[(note_kind == streams.WAITS_FOR) & (launch_of_note >= 0)]
    events = _Events(rows, parent, waits, hosts)
    unknown = Root("", 0, (-1, -1))
    own = [roots.get(command, unknown) for command in commands.tolist()]
    names, lines, static_bytes = _sites(buffer, rows, parent, own)
    captured = np.concatenate((np.array([root.captured for root in own]).reshape(-1, 2), events.captured[hosts:]))
    is_sound = (captured[:, 0] >= 0) & (captured[:, 0] <= captured[:, 1]) & (captured[:, 1] > 0)
    is_sound &= captured[:, 1] < _LARGEST
    scale = 1e9 / clock["hz"] if clock else 0
    origin = start.min(initial=NEVER) - 1

    def in_ns(ticks: Ints) -> Ints:
        times = np.rint((ticks - origin) * scale).clip(0)
        if (times >= _LARGEST).any():
            raise Damaged("a clock reading is impossible")
        return times.astype(np.int64)  # type: ignore[no-any-return]

    released = np.where(events.released_by >= 0, in_ns(rows["returned"])[events.released_by].clip(1), NEVER)
    forest = Forest(
        path=path,
        has_clock=bool(clock),
        kernel=names,
        parent=parent,
        flags=rows["setting"].astype(np.int64),
        global_size=rows["global_size"].copy(),
        local_size=local_size,
        groups=groups,
        wait_lists=events.wait_lists,
        kind=rows["kind"].astype(np.int64) - streams.KERNEL,
        is_open=is_open.astype(np.int64),
        is_captured=events.is_captured * ran,
        line=lines,
        local_bytes=rows["local_bytes"] + static_bytes,
        command=np.append(commands, np.zeros(len(rows) - hosts, np.int64)),
        called=in_ns(rows["called"]),
        returned=in_ns(np.maximum(rows["called"], rows["returned"])),
        released=np.where((rows["event"] != 0) & (rows["kind"] <= streams.USER_EVENT), released, 0),
        captured=np.where(is_sound[:, None], captured, -1).astype(np.int64),
        start=in_ns(start),
        end=in_ns(end),
        **{name: rows[name].astype(np.int64) for name in ("group", "item", "dimensions", "result", "queue")},
    )
    return forest.subset(is_known)


def join(forests: Sequence[Forest], order: Sequence[int]) -> Forest:
    """One forest of several, with the roots first and in this order of their commands. Queues are numbered anew."""
    firsts = np.cumsum([0, *(len(each.kernel) for each in forests)]).tolist()
    arrays = [each.name for each in dataclasses.fields(Forest) if each.type == "Ints"]
    columns = {name: np.concatenate([getattr(each, name) for each in forests]) for name in arrays}
    shift = np.repeat(firsts[:-1], np.diff(firsts))
    columns["parent"] = np.where(columns["parent"] == HOST, HOST, columns["parent"] + shift)
    columns["queue"] = np.unique(np.append(0, columns["queue"]).view(np.uint64), return_inverse=True)[1][1:]
    wait_lists = [
        tuple(UNKNOWN if event == UNKNOWN else event + first for event in events) if events else ()
        for each, first in zip(forests, firsts, strict=False)
        for events in each.wait_lists
    ]
    kernel = [name for each in forests for name in each.kernel]
    has_clock = all(each.has_clock for each in forests)
    whole = Forest(forests[0].path, has_clock, kernel, wait_lists=wait_lists, **columns)
    place = {command: number for number, command in enumerate(order)}
    roots = sorted(whole.roots.tolist(), key=lambda row: place[int(whole.command[row])])
    return whole.reordered(np.concatenate((roots, np.flatnonzero(whole.parent != HOST))).astype(np.int64))


def _rows(buffer: Buffer) -> tuple[Table, Ints]:
    """The roots and then the calls as one table, and each row's parent. That is below HOST if it is not known."""
    roots = np.zeros(len(buffer.roots), streams.CALL)
    roots["kind"] = streams.KERNEL
    for name in ("spans", "dimensions", "global_size", "local_size"):
        roots[name] = buffer.roots[name]
    rows = np.concatenate((roots, buffer.calls))
    parent = _row_of(buffer.calls["parent"], buffer.roots["command"].astype(np.int64))
    parent = np.append(np.full(len(roots), HOST), np.where(parent < 0, HOST - 1, parent))
    if (parent >= np.arange(len(rows))).any():
        raise Damaged("a call has a parent that was launched after it")
    is_launch = rows["kind"] == streams.KERNEL
    is_wrong = (rows["kind"] < streams.KERNEL) | (rows["kind"] > streams.CAPTURE)
    if (is_wrong | (is_launch & ((rows["setting"] < 0) | (rows["setting"] > 2)))).any():
        raise Damaged("a call is of no known kind")
    return rows, parent


def _row_of(launches: Ints, commands: Ints) -> Ints:
    """The rows that the device's numbers of launches stand for, or -1. `commands` ascend."""
    launches = launches.astype(np.int64)
    command = launches - streams.HOST_LAUNCH
    at = np.searchsorted(commands, command)
    root = np.where(np.append(commands, -1)[at] == command, at, -1)
    return np.where(command >= 0, root, launches + len(commands))


def _spans(buffer: Buffer, rows: Table, groups: Ints, launch_of_note: Ints) -> tuple[Ints, Ints]:
    """The clock at each work-group's start and end, or 0."""
    first_group = np.cumsum(groups) - groups
    is_root = np.arange(len(rows)) < len(buffer.roots)
    first = rows["spans"] - np.where(is_root, buffer.first_span[1] - buffer.child_spans, buffer.first_span[0])
    has_spans = (rows["spans"] != 0) & (groups > 0)
    if (has_spans & ((first < 0) | (first + groups > len(buffer.spans)))).any():
        raise Damaged("a launch's work-groups lie outside their table")
    start, end = np.zeros((2, groups.sum()), np.int64)
    for at, to, count in np.stack((first, first_group, groups), 1)[has_spans].tolist():
        start[to : to + count] = buffer.spans["start"][at : at + count]
        end[to : to + count] = buffer.spans["end"][at : at + count]
    group = buffer.notes["about"] >> 2
    for edge, times in ((streams.STARTED, start), (streams.ENDED, end)):
        own = (buffer.notes["about"] & 3 == edge) & (launch_of_note >= 0) & (group < groups[launch_of_note])
        np.maximum.at(times, first_group[launch_of_note[own]] + group[own], buffer.notes["value"][own])
    return start, end


def _sites(buffer: Buffer, rows: Table, parent: Ints, roots: list[Root]) -> tuple[list[str], Ints, Ints]:
    """Each row's kernel, line and static local memory. A block that calls no function is named by parent and line."""
    names = [root.kernel for root in roots]
    sizes = [root.local_bytes for root in roots]
    lines = [0] * len(roots)
    parents = list(names)  # A block within a block is named after the first that has a name of its own.
    columns = (column[len(roots) :].tolist() for column in (rows["kind"], rows["site"], parent))
    try:
        for kind, number, caller in zip(*columns, strict=True):
            site = buffer.about["sites"][number] if kind == streams.KERNEL else None
            parents.append(str((site and site["function"]) or parents[caller]))
            names.append("" if not site else parents[-1] if site["function"] else f"{parents[-1]}_line{site['line']}")
            lines.append(int(site["line"]) if site else 0)
            sizes.append(int(site["local_bytes"]) if site else 0)
    except (LookupError, TypeError, ValueError):
        raise Damaged("a call comes from no known place in the source") from None
    return names, np.array(lines, np.int64), np.array(sizes, np.int64)


class _Events:
    """What the handles of events stand for.

    A runtime uses the handle of a destroyed event again. So a handle means the latest earlier call that returned
    it: one of the same work-group if there is one, or else of the nearest ancestor, or else any.
    """

    def __init__(self, rows: Table, parent: Ints, waits: Table, hosts: int) -> None:
        self.wait_lists: list[tuple[int, ...]] = [()] * len(rows)
        self.captured = rows["captured"].copy()
        self.is_captured = np.zeros(len(rows), np.int64)
        #: For each row that made an event, the call that dropped its last reference, or -1.
        self.released_by = np.full(len(rows), -1)
        handles: dict[int, list[int]] = {}
        for launch, handle in zip(waits["launch"].tolist(), waits["value"].tolist(), strict=True):
            handles.setdefault(launch + hosts, []).append(handle)
        self._parent = parent.tolist()
        self._group = rows["group"].tolist()
        self._in_group: dict[tuple[int, int, int], int] = {}
        self._anywhere: dict[int, int] = {}
        references: dict[int, int] = {}
        kinds = rows["kind"].tolist()
        events = rows["event"].tolist()
        for row in sorted({*handles, *np.flatnonzero(rows["event"]).tolist()}):
            self.wait_lists[row] = tuple(self._maker(row, handle) for handle in handles.get(row, ()))
            if kinds[row] <= streams.USER_EVENT:
                if events[row]:
                    self._in_group[self._parent[row], self._group[row], events[row]] = self._anywhere[events[row]] = row
                    references[row] = 1
                continue
            maker = self._maker(row, events[row])
            if kinds[row] == streams.SET_STATUS:
                self.wait_lists[row] = (maker,)
            elif maker != UNKNOWN and kinds[row] == streams.CAPTURE:
                self.captured[maker] = rows["captured"][row]
                self.is_captured[maker] = 1
            elif maker != UNKNOWN:
                references[maker] += 1 if kinds[row] == streams.RETAIN else -1
                self.released_by[maker] = -1 if references[maker] > 0 else row
        for row in np.flatnonzero((rows["kind"] == streams.SET_STATUS) & (rows["event"] == 0)).tolist():
            self.wait_lists[row] = (UNKNOWN,)

    def _maker(self, row: int, handle: int) -> int:
        while handle in self._anywhere and self._parent[row] != HOST:
            found = self._in_group.get((self._parent[row], self._group[row], handle))
            if found is not None and found < row:
                return found
            row = self._parent[row]
        return self._anywhere.get(handle, UNKNOWN)
