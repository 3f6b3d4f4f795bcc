"""What each kind of profiler would write of a run. Each leaves out what its real format lacks."""

from __future__ import annotations

import contextlib
import itertools
import json
import sqlite3
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from random_programs import Seen

from clsim.readers.recording import rows
from clsim.trace.calls import Flag, Kind

_CLOCK = 5_000_000_000  # no profiler's clock starts with the program
_PAGE = 4096


class _Call(NamedTuple):
    """A call of CUDA or HIP, without its prefix."""

    number: int
    name: str
    seen: Seen
    stream: int | None = None
    event: int | None = None  # the number of the call that recorded it


def _stream(queue: str) -> int:
    return int(queue[1:]) + 1


def _runtime_calls(run: list[Seen]) -> Iterator[_Call]:
    """The run as a CUDA program, which records an event after each command."""
    numbers = itertools.count(1)
    records: dict[str, int] = {}
    for seen in run:
        step = seen.step
        if "event" in step:
            stream = _stream(step["queue"])
            if "wait_for" in step:
                yield _Call(
                    next(numbers), "StreamWaitEvent", seen._replace(until=seen.since), stream, records[step["wait_for"]]
                )
            yield _Call(next(numbers), "LaunchKernel" if "enqueue_kernel" in step else "MemcpyAsync", seen, stream)
            records[step["event"]] = number = next(numbers)
            yield _Call(number, "EventRecord", seen._replace(since=seen.until), stream, number)
        elif "wait_for_events" in step:
            yield _Call(next(numbers), "EventSynchronize", seen, event=records[step["wait_for_events"]])
        elif step["finish"]:
            yield _Call(next(numbers), "StreamSynchronize", seen, _stream(step["finish"]))
        else:
            yield _Call(next(numbers), "DeviceSynchronize", seen)


def _span(since: int, until: int) -> dict[str, Any]:
    return {"ph": "X", "ts": (_CLOCK + since) / 1000, "dur": (until - since) / 1000}


def kineto(run: list[Seen], path: Path, has_syncs: bool = True) -> None:
    """PyTorch's profiler. It names what a wait is for only if it was asked to record CUDA's synchronisation."""
    events = []
    streams = {}
    kinds = {
        "StreamWaitEvent": "Stream Wait Event",
        "StreamSynchronize": "Stream Sync",
        "EventSynchronize": "Event Sync",
    }
    for number, name, seen, stream, event in _runtime_calls(run):
        step = seen.step
        about = {"device": 0, "stream": stream or -1, "correlation": number}
        host = _span(seen.since, seen.until)
        events.append(host | {"cat": "cuda_runtime", "name": f"cuda{name}", "tid": 1, "args": {"correlation": number}})
        streams[number] = stream
        if name == "LaunchKernel":
            about |= {"grid": [step["global_size"] // step["local_size"], 1, 1], "block": [step["local_size"], 1, 1]}
            events.append(
                _span(seen.start, seen.end) | {"cat": "kernel", "name": step["enqueue_kernel"], "args": about}
            )
        elif name == "MemcpyAsync":
            copy = "Memcpy HtoD" if step["direction"] == "write" else "Memcpy DtoH"
            events.append(_span(seen.start, seen.end) | {"cat": "gpu_memcpy", "name": copy, "args": about})
        elif name in kinds and has_syncs:
            about |= {"wait_on_stream": streams[event], "wait_on_cuda_event_record_corr_id": event} if event else {}
            events.append(host | {"cat": "cuda_sync", "name": kinds[name], "args": about})
    path.write_text(json.dumps({"traceEvents": events}))


def nsight_systems(run: list[Seen], path: Path) -> None:
    strings: dict[str, int] = {}
    tables: dict[str, list[dict[str, Any]]] = {}
    kinds = {"EventSynchronize": 1, "StreamWaitEvent": 2, "StreamSynchronize": 3, "DeviceSynchronize": 4}

    def add(table: str, since: int, until: int, **columns: Any) -> None:
        tables.setdefault(f"CUPTI_ACTIVITY_KIND_{table}", []).append({"start": since + 1, "end": until + 1, **columns})

    for number, name, seen, stream, event in _runtime_calls(run):
        step = seen.step
        where = {"deviceId": 0, "streamId": stream, "correlationId": number, "globalPid": 7 << 24}
        name_id = strings.setdefault(f"cuda{name}_v3020", len(strings))
        add("RUNTIME", seen.since, seen.until, globalTid=7 << 24 | 7, correlationId=number, nameId=name_id)
        if name == "LaunchKernel":
            sizes = {"gridX": step["global_size"] // step["local_size"], "blockX": step["local_size"]}
            sizes |= dict.fromkeys(("gridY", "gridZ", "blockY", "blockZ"), 1)
            name_id = strings.setdefault(step["enqueue_kernel"], len(strings))
            add("KERNEL", seen.start, seen.end, demangledName=name_id, **where, **sizes)
        elif name == "MemcpyAsync":
            add("MEMCPY", seen.start, seen.end, copyKind=1 if step["direction"] == "write" else 2, **where)
        elif name == "EventRecord":
            add("CUDA_EVENT", seen.since, seen.until, eventId=event, **where)
        else:
            add("SYNCHRONIZATION", seen.since, seen.until, syncType=kinds[name], eventId=event, **where)
    tables["StringIds"] = [{"id": number, "value": text} for text, number in strings.items()]
    path.unlink(missing_ok=True)
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.execute("BEGIN")
        for table, own in tables.items():
            database.execute(f"CREATE TABLE {table} ({', '.join(f'[{column}]' for column in own[0])})")
            database.executemany(f"INSERT INTO {table} VALUES (:{', :'.join(own[0])})", own)


def intercept_layer(run: list[Seen], path: Path) -> None:
    """With ChromeCallLogging. It records no wait list, and not what a clFinish or a clWaitForEvents was for."""
    events: list[dict[str, Any]] = []
    queues = {seen.step["queue"] for seen in run if "event" in seen.step}
    for number, seen in enumerate(run):
        step = seen.step
        call = _span(seen.since, seen.until) | {"pid": 1, "tid": 1}
        if "event" not in step:
            waits = [call]
            if step.get("finish", "") is None:
                waits = [call | _span(since, until) for _, since, until in _finishing(run[:number], seen, queues)]
            events += [wait | {"name": "clFinish" if "finish" in step else "clWaitForEvents"} for wait in waits]
            continue
        name = api = f"clEnqueue{step.get('direction', '').title()}Buffer"
        if "enqueue_kernel" in step:
            api = "clEnqueueNDRangeKernel"
            name = f"{step['enqueue_kernel']} GWS[ {step['global_size']} ] LWS[ {step['local_size']} ]"
        events.append(call | {"name": api, "args": {"id": number}})
        where = {"pid": 1, "tid": _stream(step["queue"]) + 0.1, "name": name, "args": {"id": number}}
        events.append(_span(seen.start, seen.end) | where)
    path.write_text("[\n" + ",\n".join(map(json.dumps, events)) + "\n]\n")


def _finishing(earlier: list[Seen], finish: Seen, queues: set[str]) -> Iterator[tuple[str, int, int]]:
    """OpenCL has no call that waits for all queues, so the program finishes one after the other."""
    now = finish.since
    last = max(seen.end for seen in earlier)
    for queue in sorted(queues):
        end = max((seen.end for seen in earlier if seen.step.get("queue") == queue), default=0)
        until = finish.until if end == last else max(now, end)
        yield queue, now, until
        now = until


def stamps_csv(run: list[Seen], path: Path) -> None:
    """A program's own table of clGetEventProfilingInfo: QUEUED, START and END."""
    lines = ["kernel,kind,queue,global_size,local_size,queued_ns,start_ns,end_ns"]
    for step, _, _, *stamps in run:
        if "event" in step:
            name = step.get("enqueue_kernel") or step["direction"]
            what = [name, "kernel" if "enqueue_kernel" in step else "transfer", step["queue"]]
            sizes = [step.get("global_size", ""), step.get("local_size", "")]
            lines.append(",".join(map(str, [*what, *sizes, *(_CLOCK + stamp for stamp in stamps)])))
    path.write_text("\n".join(lines) + "\n")


def nsight_csv(run: list[Seen], path: Path) -> None:
    """The report cuda_gpu_trace. Like nvprof's and rocprofv3's CSV, it has START, END and the order of the calls."""
    lines = ["Start (ns),Duration (ns),CorrId,GrdX,GrdY,GrdZ,BlkX,BlkY,BlkZ,Strm,Name"]
    for number, (step, _, _, _, start, end) in enumerate(run):
        if "enqueue_kernel" in step:
            what = f"{step['global_size'] // step['local_size']},1,1,{step['local_size']},1,1"
            name = step["enqueue_kernel"]
        elif "event" in step:
            what = ",,,,,"
            name = "[CUDA memcpy HtoD]" if step["direction"] == "write" else "[CUDA memcpy DtoH]"
        else:
            continue
        lines.append(f"{_CLOCK + start},{end - start},{number},{what},{_stream(step['queue'])},{name}")
    path.write_text("\n".join(lines) + "\n")


def recording(run: list[Seen], path: Path) -> None:
    """What `clsim record` writes, in layout 2. It does not say how large the device is, as its import is told that."""
    queues = sorted({seen.step["queue"] for seen in run if "event" in seen.step})
    ids = {name: number for number, name in enumerate(queues, 2)}
    device = {"parent": 0, "position": 0, "name": "GPU", "platform": "", "type": 4, "compute_units": 1}
    notes = [{"kind": "device", "id": 1, "largest_group": 1024, "local_memory": 0, **device}]
    notes += [
        {"kind": "queue", "id": ids[name], "device": 1, "properties": 0, "priority": 0, "size": 0} for name in queues
    ]
    streams: dict[str, list[Any]] = {"calls": [], "waits": [], "stamps": [], "shapes": []}
    numbers = itertools.count(len(queues) + 2)

    def call(kind: Kind, since: int, until: int, awaited: str | None = None, **row: int) -> None:
        row |= {"kind": kind, "called": _CLOCK + since, "returned": _CLOCK + until, "waits": bool(awaited)}
        streams["calls"].append(tuple(row.get(name, 0) for name in rows.CALL.names or ()))
        streams["waits"] += [ids[awaited]] if awaited else []

    for number, seen in enumerate(run):
        step = seen.step
        if "wait_for_events" in step:
            call(Kind.WAIT, seen.since, seen.until, step["wait_for_events"])
        elif step.get("finish"):
            call(Kind.FINISH, seen.since, seen.until, queue=ids[step["finish"]])
        elif "finish" in step:
            for name, since, until in _finishing(run[:number], seen, set(queues)):
                call(Kind.FINISH, since, until, queue=ids[name])
        else:
            command = ids[step["event"]] = next(numbers)
            if "enqueue_kernel" in step:
                kernel, shape = next(numbers), next(numbers)
                notes.append({"kind": "kernel", "id": kernel, "name": step["enqueue_kernel"], "required_size": []})
                sizes = (step["global_size"], 0, 0), (0, 0, 0), (step["local_size"], 0, 0)
                streams["shapes"].append((shape, kernel, *sizes, 1, 0))
                kind, more = Kind.KERNEL, {"detail": shape}
            else:
                kind, flag = (Kind.WRITE, Flag.TO_DEVICE) if step["direction"] == "write" else (Kind.READ, Flag.TO_HOST)
                more = {"flags": flag | Flag.BLOCKING * step["blocking"], "bytes": 4096}
            call(kind, seen.since, seen.until, step.get("wait_for"), id=command, queue=ids[step["queue"]], **more)
            stamps = (seen.queued, seen.queued, seen.start, seen.end, seen.end)
            streams["stamps"].append((command, 0, [_CLOCK + stamp for stamp in stamps]))

    types = {"calls": rows.CALL, "waits": rows.WAIT, "stamps": rows.STAMPS, "shapes": rows.SHAPE}
    contents = {name: np.array(table, types[name]).tobytes() for name, table in streams.items()}
    chunks = b""
    for name, data in (contents | {"notes": "".join(json.dumps(note) + "\n" for note in notes).encode()}).items():
        size = -(-(32 + len(data)) // _PAGE) * _PAGE
        chunks += (struct.pack("<16sIII4x", name.encode(), 1, size, len(data)) + data).ljust(size, b"\0")
    header = struct.pack("<8sIIQIII", b"CLSIMREC", 2, 1, _PAGE + len(chunks), next(numbers), 0, _PAGE)
    path.write_bytes(header.ljust(_PAGE, b"\0") + chunks)
