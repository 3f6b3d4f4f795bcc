"""What rocprofv3 writes beside CSV: its SQLite database (rocpd), which is the default, and its JSON."""

from __future__ import annotations

import functools
import json
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from clsim.errors import InputError, Place
from clsim.readers.collector import Collector
from clsim.readers.profilers import json_events, streams
from clsim.readers.profilers.database import Database
from clsim.readers.profilers.rocprof import COUNTERS_NOTE, amd_work, queue_name
from clsim.readers.reported import Track
from clsim.readers.stamps import whole
from clsim.trace.calls import NONE
from clsim.trace.trace import DeviceFacts, Mark, Work

_JSON_KEY = '"rocprofiler-sdk-tool"'
_KERNELS = "rocpd_kernel_dispatch"
_PLACE = ("agent_id", "queue_id", "stream_id", "tid")
_GPU = 2  # ROCPROFILER_AGENT_TYPE_GPU


class _Copy(NamedTuple):
    correlation: int | None
    name: str
    agents: tuple[str, str]  # source and destination
    stream: int | None
    start: int
    end: int


class _Process:
    """Turns the records of one process into commands and calls. Each process numbers its own calls and queues."""

    def __init__(self, number: int, found: streams.Streams) -> None:
        self._number = number
        self._found = found
        self._work = functools.cache(amd_work)
        self._default_tracks: dict[str, set[Track]] = {}  # for each GPU, the queues that ran kernels of no stream

    def correlation(self, correlation: int | None) -> int:
        return self._number << 40 | correlation if correlation else NONE

    def add_kernel(self, correlation: int | None, name: str, where: tuple[str, int, int | None], *numbers: Any) -> None:
        """`where` is the agent, queue and stream. The numbers are START, END, local memory, the grid and the group."""
        agent, queue, stream = where
        start, end, memory, *sizes = numbers
        track = Track(agent, queue_name(str(self._number), str(queue), str(stream or "")))
        self._default_tracks.setdefault(agent, set()).update([] if stream else [track])
        work = self._work(name, tuple(sizes[:3]), tuple(sizes[3:]), memory)
        self._found.commands.append(streams.Command(self.correlation(correlation), work, track, start, end))

    def add_copies(self, copies: Iterable[_Copy]) -> None:
        """After the kernels, since a copy names no queue, and belongs to the one of its agents that ran kernels."""
        for correlation, name, agents, stream, start, end in copies:
            agent = next((agent for agent in agents if agent in self._default_tracks), agents[1])
            track = Track(agent, queue_name(str(self._number), "copies", str(stream or "")))
            if not stream and len(self._default_tracks.get(agent, ())) == 1:
                (track,) = self._default_tracks[agent]
            work = Work(name.removeprefix("MEMORY_COPY_").lower(), is_kernel=False)
            self._found.commands.append(streams.Command(self.correlation(correlation), work, track, start, end))

    def add_call(
        self, correlation: int, name: str, since: int, until: int, thread: object, args: Mapping[str, str]
    ) -> None:
        if not (correlation and name.startswith("hip")):
            return
        number = self.correlation(correlation)
        self._found.add_call(number, name, since, until, f"{self._number}:{thread}")
        handle = args.get("stream", args.get("hStream"))
        stream = None if handle is None else (self._number, handle)
        if stream:
            self._found.handles[number] = stream
        action = streams.action_of(name)
        if action and (stream or action == streams.EVENT_SYNC) and (action == streams.STREAM_SYNC or "event" in args):
            self._found.add_sync(number, action, stream, (self._number, args.get("event")))


def is_database(database: Database) -> bool:
    return any(table.startswith(_KERNELS) for table in database.tables)


def read_database(database: Database, collector: Collector) -> None:
    """Each process has its own tables, whose names end in its UUID."""
    collector.format = "rocprofv3 database"
    found = streams.Streams()
    suffixes = [table.removeprefix(_KERNELS) for table in database.tables if table.startswith(_KERNELS)]
    for number, suffix in enumerate(suffixes):
        _read_tables(database, suffix, _Process(number, found), collector)
    found.finish(collector)


def _rows(database: Database, suffix: str, table: str, *columns: str) -> Iterable[tuple[Any, ...]]:
    """Rows with the columns of schema 3. Since schema 4, stamps and places are rows of tables of their own."""
    if "start" not in columns or f"rocpd_timestamp{suffix}" not in database.tables:
        return database.rows(f"rocpd_{table}{suffix}", *columns)
    times = dict(_rows(database, suffix, "timestamp", "id", "value"))
    places = {key: dict(zip(_PLACE, row, strict=True)) for key, *row in _rows(database, suffix, "track", "id", *_PLACE)}
    stored = [column for column in columns if column not in ("start", "end")]
    rows = []
    for track, start, end, *own in database.rows(f"rocpd_{table}{suffix}", "track_id", "start_id", "end_id", *stored):
        joined = dict(zip(stored, own, strict=True)) | places.get(track, {})
        joined |= {"start": times.get(start, 0), "end": times.get(end, 0)}
        rows.append(tuple(map(joined.get, columns)))
    return rows


def _read_tables(database: Database, suffix: str, process: _Process, collector: Collector) -> None:
    rows = functools.partial(_rows, database, suffix)
    strings = dict(rows("string", "id", "string"))
    categories = dict(rows("info_category", "id", "name")) or strings
    # `stack_id` holds the number that the profiler gave the call. `correlation_id` is the program's own.
    numbers = dict(rows("event", "id", "stack_id"))
    names = {key: shown or own for key, shown, own in rows("info_kernel_symbol", "id", "display_name", "kernel_name")}
    for agent, product, details in rows("info_agent", "id", "product_name", "extdata"):
        collector.devices[str(agent)] = _facts({"product_name": product} | json.loads(details or "{}"))

    sizes = [f"{size}_size_{axis}" for size in ("grid", "workgroup") for axis in "xyz"]
    columns = ("event_id", "kernel_id", "agent_id", "queue_id", "stream_id", "start", "end", "group_segment_size")
    for event, kernel, agent, queue, stream, *rest in rows("kernel_dispatch", *columns, *sizes):
        process.add_kernel(numbers.get(event), names.get(kernel) or "kernel", (str(agent), queue, stream), *rest)
    columns = ("event_id", "name_id", "src_agent_id", "dst_agent_id", "stream_id", "start", "end", "size")
    process.add_copies(
        _Copy(numbers.get(event), strings.get(name, "copy"), (str(source), str(target)), stream, start, end)
        for event, name, source, target, stream, start, end, _ in rows("memory_copy", *columns)
    )
    if next(iter(rows("pmc_event", "id")), None):
        collector.warnings.append(COUNTERS_NOTE)

    arguments: dict[int, dict[str, str]] = {}
    for event, name, value in rows("arg", "event_id", "name", "value"):
        if name in ("stream", "hStream", "event"):
            arguments.setdefault(event, {})[name] = value
    messages = {
        event: json.loads(details or "{}").get("message")
        for event, category, details in rows("event", "id", "category_id", "extdata")
        if categories.get(category, "").startswith("MARKER_CORE")
    }
    for event, name, since, until, thread in rows("region", "event_id", "name_id", "start", "end", "tid"):
        if event in messages:
            collector.marks.append(Mark(str(messages[event] or strings.get(name)), since, until))
        else:
            process.add_call(
                numbers.get(event, 0), strings.get(name, ""), since, until, thread, arguments.get(event, {})
            )


def is_json(text: str) -> bool:
    return json_events.is_json(text) and _JSON_KEY in text[:2000]


def read_json(text: str, collector: Collector) -> None:
    collector.format = "rocprofv3 JSON trace"
    found = streams.Streams()
    place = Place(collector.file)
    try:
        document, _ = json.JSONDecoder(parse_float=_whole_or_float, strict=False).raw_decode(text, text.index("{"))
        processes = document[_JSON_KEY.strip('"')]
        for number, records in enumerate(processes if isinstance(processes, list) else [processes]):
            _read_records(records, _Process(number, found), collector)
        found.finish(collector)
    except json.JSONDecodeError as error:
        raise InputError(f"the JSON is damaged or cut short: {error.msg}", place._replace(line=error.lineno)) from None
    except KeyError as error:
        raise InputError(f"a record of this rocprofv3 file has no {error}", place) from None
    except (TypeError, ValueError, AttributeError, IndexError, RecursionError):
        raise InputError("a record of this rocprofv3 file has a value of the wrong kind", place) from None


def _whole_or_float(text: str) -> int | float:
    """A number that a tool wrote again as `12.0` is still the whole number, to the last digit."""
    try:
        return whole(text)
    except ValueError:
        return float(text)


def _read_records(records: dict[str, Any], process: _Process, collector: Collector) -> None:
    buffers = records.get("buffer_records") or {}
    strings = records.get("strings") or {}
    symbols = {symbol["kernel_id"]: symbol for symbol in records.get("kernel_symbols") or ()}
    agents = {}
    for agent in records.get("agents") or ():
        agents[_handle(agent["id"])] = label = str(agent.get("node_id", _handle(agent["id"])))
        if agent.get("type", _GPU) == _GPU:
            collector.devices[label] = _facts(agent)

    def agent_of(reference: object) -> str:
        return agents.get(_handle(reference)) or str(_handle(reference))

    def operation(record: dict[str, Any]) -> str:
        return str(strings["buffer_records"][record["kind"]]["operations"][record["operation"]])

    def number(record: dict[str, Any]) -> int:
        return whole((record.get("correlation_id") or {}).get("internal", 0))

    def interval(record: dict[str, Any]) -> tuple[int, int]:
        return whole(record["start_timestamp"]), whole(record["end_timestamp"])

    dispatches = buffers.get("kernel_dispatch") or []
    if counted := (records.get("callback_records") or {}).get("counter_collection"):
        collector.warnings.append(COUNTERS_NOTE)
        dispatches = dispatches or [record | record["dispatch_data"] for record in counted]
    for record in dispatches:
        about = record["dispatch_info"]
        symbol = symbols.get(about["kernel_id"], {})
        name = symbol.get("formatted_kernel_name") or symbol.get("kernel_name") or f"kernel_{about['kernel_id']}"
        where = agent_of(about.get("agent_id")), _handle(about.get("queue_id")), _handle(record.get("stream_id"))
        sizes = [(about.get(size) or {}).get(axis) for size in ("grid_size", "workgroup_size") for axis in "xyz"]
        process.add_kernel(number(record), name, where, *interval(record), about.get("group_segment_size"), *sizes)
    process.add_copies(
        _Copy(
            number(record),
            operation(record),
            (agent_of(record.get("src_agent_id")), agent_of(record.get("dst_agent_id"))),
            _handle(record.get("stream_id")),
            *interval(record),
        )
        for record in buffers.get("memory_copy") or ()
    )
    for record in buffers.get("hip_api") or ():
        arguments = {argument["name"]: argument["value"] for argument in record.get("args") or ()}
        process.add_call(number(record), operation(record), *interval(record), record.get("thread_id"), arguments)
    messages = {entry["key"]: entry["value"] for entry in strings.get("marker_api") or ()}
    for record in buffers.get("marker_api") or ():
        if number(record) in messages:
            collector.marks.append(Mark(str(messages[number(record)]), *interval(record)))


def _handle(reference: Any) -> int:
    return whole(reference["handle"] if isinstance(reference, dict) else reference or 0)


def _facts(agent: Mapping[str, Any]) -> DeviceFacts:
    """From the fields of rocprofiler_agent_v0_t."""
    units, waves, wave_size, kibibytes = (
        whole(agent.get(key) or 0) for key in ("cu_count", "max_waves_per_cu", "wave_front_size", "lds_size_in_kb")
    )
    name = agent.get("product_name") or agent.get("name") or ""
    return DeviceFacts(str(name), units, waves * wave_size, kibibytes * 1024)
