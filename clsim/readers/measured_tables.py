"""Measurements that users and clsim itself write: CSV files of means, stamps or pairs, and raw dumps."""

from __future__ import annotations

import itertools
import re
import struct
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from clsim.errors import InputError, Place
from clsim.files import numerals
from clsim.files.tables import Header, Table, candidate_headers, fold
from clsim.readers import stamps
from clsim.readers.profilers import columns

Run = tuple[str, int]

_END = ("endminusstart", "endstart", "p0")
_COMPLETE = ("completeminusstart", "completestart", "p1")
_KERNEL = ("kernel", "kernel_name", "name")
_OTHER_UNIT = re.compile(r"([uµμm_ (\[]s|secs?|seconds|cycles|ticks|clocks)\W*$", re.IGNORECASE)
_PRECISION = 4  # decimals of a nanosecond that a mean keeps


class Launch(NamedTuple):
    """Launches with their mean END−START and COMPLETE−START, and why they are unusable, if so."""

    key: tuple[str, int, str]  # scenario, run and kernel
    launches: int
    end: float
    complete: float | None
    fault: str | None


@dataclass
class Launches:
    format: str
    rows: Iterable[Launch]
    counts_launches: bool = True
    spans: dict[Run, float] = field(default_factory=dict)  # from the first QUEUED to the last END
    roots: dict[Run, str] = field(default_factory=dict)  # the only kernel that the host launched
    trees: dict[Run, tuple[float, str]] = field(default_factory=dict)  # its COMPLETE−START and name, if a file says so


def is_dump(content: bytes) -> bool:
    """Whether most 64-bit words could be durations, wrapped or not. Text never has such words."""
    words = [content[at : at + 8] for at in range(0, min(len(content), 2**16) - 7, 8)]
    if content.startswith(b"\xff\xfe\0\0") and content[4:8] != bytes(4):  # UTF-32
        return False
    return sum(word[6:] in (b"\0\0", b"\xff\xff") for word in words) >= max(len(words) / 4, 1)


def read_dump(content: bytes, file: str) -> Launches:
    if len(content) % 16:
        raise InputError(
            f"this looks like a capture buffer, but its {len(content):,} bytes are not whole pairs",
            Place(file),
            "Each capture takes 16 bytes: two little-endian unsigned 64-bit values.",
        )
    halves = [half for half in struct.iter_unpack("<II", content[:4096]) if any(half)]
    if halves and all(0 < low <= high < 2**32 - 1 for low, high in halves):
        hint = "Capture into a buffer of ulong, and dump it as it is."
        raise InputError("this looks like pairs of 32-bit values, but a capture has 64-bit ones", Place(file), hint)
    pairs = struct.iter_unpack("<QQ", content)
    rows = (Launch(("", 0, ""), 1, end, complete, _capture_fault(end, complete)) for end, complete in pairs)
    return Launches("dump of the capture buffer", rows, counts_launches=False)


def read_csv(text: str, file: str) -> Launches | None:
    """A table with a header that names durations or stamps, or None if there is no such header."""
    for header in candidate_headers(text):
        if stamps.time_column(header.names, "start") and stamps.time_column(header.names, "end"):
            return _stamps(Table(text, header, file))
        if stamps.time_column(header.names, *_END):
            return _durations(Table(text, header, file))
    return None


def read_bare_pairs(text: str, file: str) -> Launches | None:
    """Rows of two captured values, perhaps after a kernel's name, with no header that says so."""
    rows = list(itertools.islice(candidate_headers(text), 40))
    rows += [row._replace(names=row.names[0].split(), delimiter=" ") for row in rows if len(row.names) == 1]
    for row in sorted(rows, key=lambda row: row.line):
        shape = [_is_number(cell) for cell in row.names if cell]
        if shape not in ([True, True], [False, True, True]) or row.names[0].startswith("#"):
            continue
        names, first = ["kernel", "end_minus_start", "complete_minus_start"][-len(shape) :], row.line
        for above in reversed(rows):
            if above.line >= first or above.delimiter != row.delimiter or len(above.names) != len(row.names):
                continue
            if any(map(_is_number, above.names)):
                first = above.line  # a row with a fault, not a title
            elif all(above.names) and above.names[0][0] != "#" and not all(map(_says_pair, above.names, names)):
                return None
        return _durations(Table(text, Header(names, row.delimiter, first - 1), file))
    return None


def _is_number(cell: str) -> bool:
    return not isinstance(numerals.parse(numerals.respell(cell, ",", ";")), str)


def _says_pair(heading: str, name: str) -> bool:
    """Whether a heading of the user's own, such as `exec_ns` or `complete`, can mean this column in ns."""
    words = {
        "kernel": ("kernel", "name"),
        "end": ("end", "exec", "0"),
        "complete": ("complete", "total", "1"),
    }
    has_word = any(word in fold(heading) for word in words[name.partition("_")[0]])
    return has_word and not _OTHER_UNIT.search(heading)


def _capture_fault(end: int, complete: int | None) -> str | None:
    if complete == 0 or (complete is None and end == 0):
        return stamps.NEVER_WRITTEN
    return stamps.pair_fault(end, end if complete is None else complete)


def _keys(table: Table) -> Iterator[tuple[str, int, str]]:
    runs = _counts(table, "run", default=0)
    return zip(columns.texts(table, "scenario"), runs, columns.texts(table, *_KERNEL), strict=True)


def _counts(table: Table, name: str, default: int) -> list[int]:
    column = table.find(name)
    if column is None:
        return [default] * len(table)
    cells = table.values(column)
    for row, cell in enumerate(cells):
        if isinstance(cell, str) or not 0 <= cell < 2**63 or cell % 1:
            raise InputError(f"'{cell}' is not a whole number of 0 or more", table.place(row, column))
    return list(map(int, cells))


def _durations(table: Table) -> Launches:
    has_means = table.find("launches") is not None
    launches = Launches("CSV of means" if has_means else "CSV of captured pairs", [], has_means)
    unit, rows = 10**_PRECISION, []
    cells = zip(
        _keys(table),
        _counts(table, "launches", default=1),
        *(columns.times(table, *stems, decimals=_PRECISION) for stems in (_END, _COMPLETE, ("whole",), ("root",))),
        strict=True,
    )
    for key, count, end, complete, whole, root in cells:
        if end is None:
            rows.append(Launch(key, count, 0, None, stamps.NEVER_WRITTEN))
            continue
        if has_means:
            fault = stamps.pair_fault(end // unit, (end if complete is None else complete) // unit)
        else:
            fault = _capture_fault(end // unit, None if complete is None else complete // unit)
        rows.append(Launch(key, count, end / unit, None if complete is None else complete / unit, fault))
        if whole is not None and whole > 0:
            launches.spans[key[:2]] = whole / unit
        if root is not None and root > 0:
            launches.trees[key[:2]] = root / unit, key[2]
    launches.rows = rows
    return launches


def _stamps(table: Table) -> Launches:
    launches, rows = Launches("CSV of stamps", []), []
    first: dict[Run, int] = {}
    last: dict[Run, int] = {}
    from_host: Counter[Run] = Counter()
    has_parents = table.find("parent") is not None
    cells = zip(
        _keys(table),
        columns.labels(table, "parent"),
        columns.labels(table, "status"),
        columns.texts(table, "kind"),
        *(columns.times(table, stem) for stem in ("queued", "start", "end", "complete")),
        strict=True,
    )
    for key, parent, status, kind, queued, start, end, complete in cells:
        run, is_kernel = key[:2], kind.lower() not in columns.NOT_KERNELS
        fault = _stamp_fault(status, start, end, complete)
        if has_parents and parent in ("", "-1"):
            from_host[run] += 1
            launches.roots[run] = key[2]
        if fault or start is None or end is None:
            rows += [Launch(key, 1, 0, None, fault)] * is_kernel
            continue
        if is_kernel:
            rows.append(Launch(key, 1, end - start, None if complete is None else complete - start, None))
        began = start if queued is None or queued < 0 or stamps.fault(queued, start + 1) else queued
        first[run] = min(first.get(run, began), began)
        last[run] = max(last.get(run, end), end if complete is None else complete)
    launches.rows = rows
    launches.spans = {run: last[run] - first[run] for run in first}
    launches.roots = {run: kernel for run, kernel in launches.roots.items() if from_host[run] == 1}
    return launches


def _stamp_fault(status: str, start: int | None, end: int | None, complete: int | None) -> str | None:
    if not columns.has_succeeded(status):
        return stamps.NOT_COMPLETE
    if start is None or end is None:
        return stamps.NEVER_WRITTEN
    if status and start == end == 0:  # simulated on a device without latencies
        return None
    last = end if complete is None else complete
    if not status and start == end == last != 0:
        return stamps.ZERO_LENGTH
    return stamps.fault(start, end) or stamps.fault(end, last) or stamps.pair_fault(end - start, last - start)
