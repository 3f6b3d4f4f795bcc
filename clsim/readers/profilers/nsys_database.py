"""The SQLite export of Nsight Systems: CUDA's kernels, copies and host calls, and NVTX ranges."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from clsim.readers.collector import Collector
from clsim.readers.profilers import streams
from clsim.readers.profilers.database import Database
from clsim.readers.profilers.page_faults import Migration, split_migrations
from clsim.readers.reported import Track, grid_work
from clsim.trace.calls import NONE
from clsim.trace.trace import DeviceFacts, Mark, Work

_ACTIVITY = "CUPTI_ACTIVITY_KIND_"
_WHERE = ("globalPid", "correlationId", "deviceId", "streamId")
#: By the values of the tables ENUM_CUDA_MEMCPY_OPER and ENUM_CUPTI_SYNC_TYPE.
_COPIES = {1: "HtoD", 2: "DtoH", 3: "HtoD", 4: "DtoH", 9: "HtoH", 10: "PtoP", 11: "HtoD", 12: "DtoH"}
_MIGRATIONS = (11, 12, 13)
_MEMORY = {0: "Pageable", 1: "Pinned", 2: "Device"}  # ENUM_CUDA_MEM_KIND
#: A stream's `flag`.
_BLOCKING = 1
_NULL = 3
_SYNCS = {1: streams.EVENT_SYNC, 2: streams.STREAM_WAIT, 3: streams.STREAM_SYNC}

_Locate = Callable[[Any, Any, Any, Any], tuple[int, Track]]


def is_database(database: Database) -> bool:
    return "StringIds" in database.tables


def read_database(database: Database, collector: Collector) -> None:
    collector.format = "Nsight Systems database"
    strings = dict(database.rows("StringIds", "id", "value"))
    found = streams.Streams()
    listed = list(database.rows("TARGET_INFO_CUDA_STREAM", "processId", "streamId", "priority", "flag"))
    # 0 is CUDA's default priority, and its lowest. Higher ones are negative, but are exported without a sign.
    priorities = {row[:2]: "high" if (row[2] or 0) & 2**31 else "medium" for row in listed}
    flags = {row[:2]: row[3] for row in listed}
    kinds: dict[tuple[int, int, int | None], list[Track]] = {}  # the streams of each process, device and flag
    gpus = {row[:2]: row[2] for row in database.rows("TARGET_INFO_CUDA_DEVICE", "pid", "cudaId", "gpuId")}

    @functools.cache
    def track(process: int, device: int, stream: int) -> Track:
        gpu = gpus.get((process, device), device)
        own = Track(str(gpu or 0), f"{process}:{stream}", priority=priorities.get((process, stream), "medium"))
        kinds.setdefault((process, device, flags.get((process, stream))), []).append(own)
        return own

    def locate(global_id: int | None, correlation: int | None, device: int, stream: int) -> tuple[int, Track]:
        return _number(global_id, correlation), track(_process(global_id), device, stream)

    _read_commands(database, strings, locate, found, collector)
    calls = database.rows(_ACTIVITY + "RUNTIME", "globalTid", "correlationId", "nameId", "start", "end")
    for thread, correlation, name, since, until in calls:
        if correlation is not None:
            found.add_call(_number(thread, correlation), strings.get(name, ""), since, until, str(thread))
    for *where, event in database.rows(_ACTIVITY + "CUDA_EVENT", *_WHERE, "eventId"):
        number, stream = locate(*where)
        found.add_sync(number, streams.RECORD, stream, (where[0], event))
    for *where, event, kind in database.rows(_ACTIVITY + "SYNCHRONIZATION", *_WHERE, "eventId", "syncType"):
        number, stream = locate(*where)
        if kind in _SYNCS:
            found.add_sync(number, _SYNCS[kind], stream, (where[0], event))
    if _NULL in flags.values():
        nulls = [(key[:2], null) for key, tracks in kinds.items() if key[2] == _NULL for null in tracks]
        found.blocking = {null: kinds.get((*where, _BLOCKING), []) for where, null in nulls}
    found.finish(collector)

    for since, until, text, registered in database.rows("NVTX_EVENTS", "start", "end", "text", "textId"):
        if until is not None and (name := text or strings.get(registered)):
            collector.marks.append(Mark(str(name), since, until))
    limits = ("smCount", "maxWarpsPerSm", "threadsPerWarp", "maxShmemPerSm", "maxBlocksPerSm")
    for gpu, name, *numbers in database.rows("TARGET_INFO_GPU", "id", "name", *limits):
        units, warps, warp_size, memory, groups = (int(number or 0) for number in numbers)
        collector.devices[str(gpu)] = DeviceFacts(str(name or ""), units, warps * warp_size, memory, groups)


def _read_commands(
    database: Database, strings: dict[int, str], locate: _Locate, found: streams.Streams, collector: Collector
) -> None:
    def add(work: Work, start: int, end: int, *where: Any) -> None:
        number, track = locate(*where[: len(_WHERE)])
        found.commands.append(streams.Command(number, work, track, start, end))

    @functools.cache
    def kernel(name: int | None, short_name: int | None, static: int | None, dynamic: int | None, *sizes: int) -> Work:
        text = strings.get(name or 0) if name is not None else strings.get(short_name or 0)
        return grid_work(str(text or "kernel"), sizes[:3], sizes[3:], (static or 0) + (dynamic or 0))

    sizes = [f"{size}{axis}" for size in ("grid", "block") for axis in "XYZ"]
    about = ("demangledName", "shortName", "staticSharedMemory", "dynamicSharedMemory", *sizes)
    for row in database.rows(_ACTIVITY + "KERNEL", "start", "end", *_WHERE, *about):
        add(kernel(*row[-len(about) :]), *row)
    migrations = []
    prefetches = 0
    asked = {key for key, name in database.rows("ENUM_CUDA_UNIF_MEM_MIGRATION", "id", "name") if "USER" in str(name)}
    columns = ("start", "end", *_WHERE, "copyKind", "bytes", "migrationCause", "srcKind", "dstKind")
    for *copy, kind, size, cause, source, target in database.rows(_ACTIVITY + "MEMCPY", *columns):
        if kind in _MIGRATIONS and cause in asked:
            prefetches += 1
        elif kind in _MIGRATIONS:
            migrations.append(Migration(locate(*copy[2:])[1].device, copy[0], copy[1], size or 0))
        else:
            name = f"CUDA memcpy {_COPIES.get(kind, 'DtoD')}"
            add(streams.copy_work(name, size, f"{_MEMORY.get(source, '')} {_MEMORY.get(target, '')}"), *copy)
    for row in database.rows(_ACTIVITY + "MEMSET", "start", "end", *_WHERE):
        add(Work("CUDA memset", is_kernel=False), *row)
    graphs = list(database.rows(_ACTIVITY + "GRAPH_TRACE", "start", "end", *_WHERE, "graphId"))
    for row in graphs:
        add(Work(f"graph_{row[-1]}"), *row)
    if graphs:
        collector.notes.append(
            "Each CUDA graph is recorded as a whole, and stands here as one kernel of unknown size. For its kernels, "
            "record again with --cuda-graph-trace=node."
        )
    split_migrations(found.commands, migrations, collector)
    if prefetches:
        collector.notes.append(f"Prefetches of unified memory are in no stream, and were left out: {prefetches:,}.")


def _process(global_id: int | None) -> int:
    """Nsight Systems packs a thread's id into the lowest 24 bits of a global id, and its process's into the next."""
    return (global_id or 0) >> 24 & 0xFFFFFF


def _number(global_id: int | None, correlation: int | None) -> int:
    """Each process counts its calls by itself."""
    return NONE if correlation is None else _process(global_id) << 32 | correlation
