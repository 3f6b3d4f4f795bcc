"""The table that every reader of a timeline gives: one row for each command that a device ran."""

from __future__ import annotations

import re
from array import array
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clsim.errors import InputError, Place
from clsim.traces import stamps

Column = NDArray[np.int64]
Size = tuple[int, ...]

UNKNOWN = -1
_ABSENT = -stamps.WRAP  # until times are counted from the first, they may be negative
_LONGEST_NAME = 64
_LONGEST_SPAN = 2**53  # 104 days
_LARGEST_GROUP = 2**20


class Work(NamedTuple):
    """What a command did. Anything but a kernel counts as a transfer."""

    name: str
    is_kernel: bool = True
    global_size: Size = ()  # in work-items; empty where unknown
    local_size: Size = ()
    local_memory: int = 0


class Track(NamedTuple):
    """Where a command ran, in the trace's own words. An empty name is unknown."""

    device: str = ""
    queue: str = ""
    out_of_order: bool = False


class DeviceFacts(NamedTuple):
    """What a trace says of a device; 0 is unknown. The last two are per compute unit."""

    name: str = ""
    compute_units: int = 0
    work_items: int = 0
    local_memory: int = 0


class Blocked(NamedTuple):
    """A call in which the host may have waited. `is_sure` for one that always waits, such as clFinish."""

    since: int
    until: int
    is_sure: bool


@dataclass(frozen=True)
class Trace:
    """The usable commands of one device, by START. Times are ns from the first stamp, or UNKNOWN."""

    file: str
    format: str
    scenario: str  # empty, unless the file holds several devices
    device: DeviceFacts
    works: list[Work]
    tracks: list[Track]
    kernels: dict[str, str]  # each kernel's full name, to the short one that scenarios and measurements use
    work: Column  # an index into `works`
    track: Column  # an index into `tracks`
    parent: Column  # the row of the kernel that launched this one, or UNKNOWN for the host
    queued: Column
    start: Column
    end: Column
    waits: list[tuple[int, int]] | None  # a row and a row that waited for it; None if not recorded
    blocked: list[Blocked] | None  # by their end; None if not recorded
    has_clock: bool  # False where only durations were recorded, and START is made up
    set_aside: dict[str, int]
    notes: list[str]


class Collector:
    """Gathers commands in any order, sets aside those with unusable stamps, and makes the tables.

    A `key` is whatever the format calls a command by. `launches`, `parents` and `waits` refer to keys.
    """

    def __init__(self, file: str) -> None:
        self.file, self.format, self.has_clock = file, "", True
        self.notes: list[str] = []
        self.set_aside: Counter[str] = Counter()
        self.devices: dict[str, DeviceFacts] = {}
        self.launches: dict[Hashable, int] = {}  # when the host made its call, where QUEUED is not recorded
        self.parents: dict[Hashable, Hashable] = {}
        self.waits: list[tuple[Hashable, Hashable]] | None = None
        self.blocked: list[Blocked] | None = None
        self._works: dict[Work, int] = {}
        self._tracks: dict[Track, int] = {}
        self._keys: list[Hashable] = []
        self._rows = array("q")

    def add(
        self, work: Work, track: Track, start: int, end: int, queued: int | None = None, key: Hashable = None
    ) -> None:
        cause = stamps.fault(start, end) or (work.is_kernel and start == end and stamps.ZERO_LENGTH)
        if cause:
            self.set_aside[cause] += 1
            return
        works, tracks = self._works, self._tracks
        work_index, track_index = works.setdefault(work, len(works)), tracks.setdefault(track, len(tracks))
        self._rows.extend((work_index, track_index, _usable(queued, start), start, end))
        self._keys.append(key)

    def traces(self) -> list[Trace]:
        """One table for each device that ran a kernel."""
        rows = np.array(self._rows, dtype=np.int64).reshape(-1, 5)
        if self.launches:
            for row in np.flatnonzero(rows[:, 2] == _ABSENT).tolist():
                rows[row, 2] = _usable(self.launches.get(self._keys[row]), self._rows[5 * row + 3])
        is_kernel = np.array([work.is_kernel for work in self._works], dtype=bool)[rows[:, 0]]
        if not is_kernel.any():
            raise self._nothing()
        labels = sorted({track.device for track in self._tracks}, key=lambda label: (len(label), label))
        numbers = {label: number for number, label in enumerate(labels)}
        device = np.array([numbers[track.device] for track in self._tracks])[rows[:, 1]]
        busy = np.unique(device[is_kernel]).tolist()
        if idle := int((~np.isin(device, busy)).sum()):
            self.notes.append(f"Transfers on devices that ran no kernel were left out: {idle:,}.")
        return [
            self._trace(rows, np.flatnonzero(device == each), labels[each], f"device{n}" if len(busy) > 1 else "")
            for n, each in enumerate(busy)
        ]

    def _trace(self, rows: Column, chosen: Column, label: str, scenario: str) -> Trace:
        chosen = chosen[np.argsort(rows[chosen, 3], kind="stable")]
        work, track, queued, start, end = rows[chosen].T
        origin = int(np.where(queued == _ABSENT, start, queued).min())
        if (span := int(end.max()) - origin) >= _LONGEST_SPAN:
            message = f"the timestamps are ruined: they span {span // (86_400 * 10**9):,} days"
            raise InputError(message, Place(self.file), "Were they taken from different clocks?")
        works, tracks = list(self._works), list(self._tracks)
        used_works, work = _renumber(work)
        used_tracks, track = _renumber(track)
        keys = [self._keys[row] for row in chosen.tolist()] if self.waits or self.parents else []
        row_of = {key: row for row, key in enumerate(keys) if key is not None}
        parent = np.full(len(chosen), UNKNOWN)
        if self.parents:
            parent[:] = [row_of.get(self.parents.get(key), UNKNOWN) for key in keys]
            parent[parent >= np.arange(len(parent))] = UNKNOWN  # no child starts before its parent
        waits = [(row_of[a], row_of[b]) for a, b in self.waits or () if a in row_of and b in row_of]
        blocked = [
            Blocked(since - origin, until - origin, is_sure)
            for since, until, is_sure in sorted(self.blocked or (), key=lambda call: call.until)
            if not stamps.fault(since, until)
        ]
        return Trace(
            file=self.file,
            format=self.format,
            scenario=scenario,
            device=self.devices.get(label, DeviceFacts()),
            works=[works[index] for index in used_works],
            tracks=[tracks[index] for index in used_tracks],
            kernels=short_names(works[index].name for index in used_works if works[index].is_kernel),
            work=work,
            track=track,
            parent=parent,
            queued=np.where(queued == _ABSENT, UNKNOWN, queued - origin),
            start=start - origin,
            end=end - origin,
            waits=None if self.waits is None else waits,
            blocked=None if self.blocked is None else blocked,
            has_clock=self.has_clock,
            set_aside=dict(self.set_aside),
            notes=self.notes,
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


def _usable(queued: int | None, start: int) -> int:
    # A host's clock may run a little ahead of the device's. A zero beside an old clock was never written.
    if queued is None or stamps.fault(queued, max(queued, start, 1)):
        return _ABSENT
    return min(queued, start)


def _renumber(indices: Column) -> tuple[list[int], Column]:
    """The values in order of first appearance, and each element's position among them."""
    values, first, inverse = np.unique(indices, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return values[order].tolist(), np.argsort(order)[inverse]


def short_names(names: Iterable[str]) -> dict[str, str]:
    """A distinct identifier for each name: `void ns::add<float>(float*)` gives `add`, the next `add_2`."""
    stems = {name: _stem(name) for name in names}
    taken = {name for name, stem in stems.items() if name == stem}
    counts: Counter[str] = Counter()
    short = {}
    for name, stem in stems.items():
        candidate = stem
        while name != stem and candidate in taken:
            counts[stem] += 1
            candidate = f"{stem}_{counts[stem] + 1}"
        taken.add(candidate)
        short[name] = candidate
    return short


def _stem(name: str) -> str:
    text = name.replace("(anonymous namespace)", "").replace("<unnamed>", "")
    head = re.split(r"[<(]", text.removeprefix("void "), maxsplit=1)[0].rpartition("::")[2]
    stem = "_".join(re.findall(r"\w+", head or text))[:_LONGEST_NAME] or "kernel"
    return f"kernel_{stem}" if stem[0].isdigit() else stem  # a table would read it as a number


def kernel_work(name: str, items: Iterable[int | None], group: Iterable[int | None], local_memory: int = 0) -> Work:
    """A kernel of `items` work-items in groups of `group`. A size with a zero or a gap is unknown."""
    global_size, local_size = _size(items), _size(group)
    if not global_size or len(local_size) > len(global_size) or prod(local_size) > _LARGEST_GROUP:
        local_size = ()
    local_size += (1,) * (len(global_size) - len(local_size) if local_size else 0)
    while len(global_size) > 1 and global_size[-1] == 1:
        global_size, local_size = global_size[:-1], local_size[:-1]
    return Work(name, True, global_size, local_size, local_memory if 0 < local_memory < 2**32 else 0)


def grid_work(name: str, grid: Iterable[int | None], block: Iterable[int | None], local_memory: int = 0) -> Work:
    """A kernel whose size is given in work-groups, as CUDA and Level Zero give it."""
    local_size = _size(block)
    items = [groups * each for groups, each in zip(_size(grid), local_size, strict=False)]
    return kernel_work(name, items, local_size, local_memory)


def _size(values: Iterable[int | None]) -> Size:
    given = list(values)
    size = tuple(value for value in given if isinstance(value, int) and value > 0)
    return size if len(size) == len(given) <= 3 and prod(size) < 2**50 else ()
