"""NVIDIA's CSV files: nvprof's GPU trace, and Nsight Systems' cuda_gpu_trace report."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable

from clsim.errors import InputError, Place
from clsim.files.tables import Header, Table
from clsim.readers import stamps
from clsim.readers.collector import Collector
from clsim.readers.profilers import columns
from clsim.readers.profilers.page_faults import Migration, split_migrations
from clsim.readers.profilers.streams import Command, copy_work
from clsim.readers.reported import Track, grid_work
from clsim.trace.calls import NONE
from clsim.trace.trace import DeviceFacts, Work

NSYS_EXPORT = (
    "Export the timeline with: nsys export --type sqlite REPORT. The CSV of nsys stats --report cuda_gpu_trace "
    "is read too, but lacks the host's calls."
)

_NVPROF_BYTES = {"b": 1, "kb": 2**10, "mb": 2**20, "gb": 2**30}
_NSYS_BYTES = {"": 1, "b": 1, "kb": 10**3, "mb": 10**6, "kib": 2**10, "mib": 2**20}
_UNIFIED = re.compile(r"\bUnified\b")
_WARNING = re.compile(r"^==[\d=]+ (.*(?:dropped|invalid timestamps).*)", re.MULTILINE | re.IGNORECASE)


def is_nvprof_header(keys: set[str]) -> bool:
    return {"start", "duration", "name"} <= keys and not keys.isdisjoint(("gridx", "stream"))


def is_nsys_header(keys: set[str]) -> bool:
    return {"name", "strm"} <= keys and any(key.startswith("start") for key in keys)


def read_nvprof(text: str, header: Header, collector: Collector) -> None:
    collector.format = "nvprof trace"
    collector.lacks += [f"The trace is partial. nvprof said: {line[:300]}" for line in _WARNING.findall(text)[:5]]
    table = Table(text, header, collector.file, noise=("==",))
    if len(table) and not {table.unit("Start"), table.unit("Duration")} <= stamps.UNITS.keys():
        raise InputError(
            "the row of units below the header is missing, so the times could be in any unit",
            Place(collector.file, header.line + 1),
            "Use the file as nvprof wrote it.",
        )
    memory = [
        (name, _NVPROF_BYTES.get(table.unit(name), 1))
        for name in ("Static SMem", "Dynamic SMem", "Size")
        if table.find(name)
    ]
    ids = list(columns.labels(table, "ID", "Kernel ID", "Grid ID"))
    parents = columns.labels(table, "Parent ID", "Parent", "Parent Kernel ID", "Parent Grid ID")
    rows = zip(columns.texts(table, "Device"), ids, parents, strict=True)  # each device counts its own kernels
    collector.parents = {(device, key): (device, parent) for device, key, parent in rows if key and parent}
    _collect(table, collector, [("Start", 0), ("Duration", 0)], _bytes(table, memory), ids)


def read_nsys(text: str, header: Header, collector: Collector) -> None:
    collector.format = "Nsight Systems trace"
    table = Table(text, header, collector.file, noise=("Processing ", "NOTICE", "Generating ", "SKIPPED"))
    times = [stamps.time_column(header.names, stem) for stem in ("start", "duration")]
    if None in times:
        place = Place(collector.file, header.line)
        raise InputError("the columns Start and Duration, with their units, are missing", place, NSYS_EXPORT)
    memory = [
        (name, factor)
        for stem in ("StcSMem", "DymSMem", "Bytes")
        for unit, factor in _NSYS_BYTES.items()
        if (name := table.find(stem + unit))
    ]
    _collect(table, collector, list(filter(None, times)), _bytes(table, memory), [""] * len(table))


def _bytes(table: Table, parts: list[tuple[str, int]]) -> list[int]:
    """The sum of these columns, each with its bytes per unit: a kernel's local memory, or a copy's size."""
    total = [0] * len(table)
    for name, factor in parts:
        millionths = columns.integers(table, name, power=6)
        total = [a + ((b or 0) * factor + 500_000) // 10**6 for a, b in zip(total, millionths, strict=True)]
    return total


def _collect(
    table: Table, collector: Collector, times: list[tuple[str, int]], memory: list[int], keys: Iterable[str]
) -> None:
    devices = list(columns.texts(table, "Device"))
    collector.devices = {label: DeviceFacts(re.sub(r" \(\d+\)$", "", label)) for label in set(devices)}
    numbered = [_split_name(name) for name in columns.names(table, "Name")]
    rows = zip(
        stamps.times(table, *times[0]),
        stamps.optional_times(table, *times[1]),
        map(
            functools.cache(_work),
            (name for name, _ in numbered),
            columns.sizes(table, "Grid", "Grd"),
            columns.sizes(table, "Block", "Blk"),
            memory,
            columns.texts(table, "SrcMemType", "SrcMemKd"),
            columns.texts(table, "DstMemType", "DstMemKd"),
        ),
        map(
            functools.cache(lambda device, context, stream: Track(device, stream and f"{context}:{stream}")),
            devices,
            columns.labels(table, "Context", "Ctx"),
            columns.labels(table, "Stream", "Strm"),
        ),
        keys,
        columns.integers(table, "Correlation_ID", "CorrId"),
        numbered,
        strict=True,
    )
    unified = {name for name in {name for name, _ in numbered} if name.startswith("[") and _UNIFIED.search(name)}
    commands = []
    ids = []
    migrations = []
    for start, duration, work, track, key, correlation, (name, appended) in rows:
        end = 0 if duration is None else start + duration
        if name in unified and not track.queue:
            migrations.append(Migration(track.device, start, end, 0))
        else:
            order = appended if correlation is None else correlation
            commands.append(Command(NONE if order is None else order, work, track, start, end))
            ids.append((track.device, key) if key else None)
    split_migrations(commands, migrations, collector)
    ids += [None] * (len(commands) - len(ids))
    for command, own in zip(commands, ids, strict=True):
        collector.add(*command[1:], key=own, order=command.correlation)


def _split_name(name: str) -> tuple[str, int | None]:
    """The name, and the correlation id that older versions append to it: `add(float*) [231]`."""
    head, bracket, tail = name.rpartition(" [")
    return (head, int(tail[:-1])) if bracket and re.fullmatch(r"-?[0-9]{1,18}\]", tail) else (name, None)


def _work(name: str, grid: tuple[int | None, ...], block: tuple[int | None, ...], memory: int, *kinds: str) -> Work:
    # A file without grid columns gives a size of one missing number; there the name has to tell.
    if name.startswith("[") or (len(grid) > 1 and grid[0] is None):
        return copy_work(name.strip("[]"), memory, " ".join(kinds))
    return grid_work(name, grid, block, memory)
