"""AMD's CSV files (rocprof's results, rocprofiler-compute's, rocprofv3's kernels or counters), and rocprof's JSON."""

from __future__ import annotations

import functools
import re

from clsim.errors import InputError, Place
from clsim.files.tables import Header, Table
from clsim.readers import stamps
from clsim.readers.collector import Collector
from clsim.readers.profilers import columns, streams
from clsim.readers.profilers.json_events import Event, label
from clsim.readers.reported import Track, kernel_work
from clsim.trace.calls import NONE
from clsim.trace.trace import Mark, Work

COUNTERS_NOTE = (
    "Counters were collected, for which the profiler runs kernels one at a time and adds time between them. "
    "For the program's own timeline, record again with --kernel-trace alone."
)
_SUFFIX = re.compile(r"( \[clone \.kd\]| \(\.kd\)|\.kd)$")
#: The names that rocprof's JSON gives to a GPU's commands that are no kernels.
_TRANSFER = re.compile(r"Copy(Host|Device|Buffer|Image)\w*|FillBuffer|async-copy.*")
_MARKERS = ("Marker", "Barrier", "<barrier packet>")


def is_header(keys: set[str]) -> bool:
    return "kernelname" in keys and not keys.isdisjoint(("beginns", "starttimestamp", "grd", "gridsize"))


def read(text: str, header: Header, collector: Collector) -> None:
    table = Table(text, header, collector.file)
    collector.format = "rocprofv3 trace" if table.find("Agent_Id") else "rocprof trace"
    start = table.find("BeginNs", "Start_Timestamp")
    end = table.find("EndNs", "End_Timestamp")
    if start is None or end is None:
        hint = "Record again with --kernel-trace." if table.find("Agent_Id") else "Record again with --timestamp on."
        raise InputError("this rocprof file lacks its timestamps", Place(collector.file, header.line), hint)
    # CompleteNs is when the host noticed the end, which is not OpenCL's COMPLETE, so it is not read.
    rows = zip(
        map(
            functools.cache(amd_work),
            columns.names(table, "Kernel_Name"),
            columns.sizes(table, "Grid_Size", "grd"),
            columns.sizes(table, "Workgroup_Size", "wgr"),
            columns.integers(table, "lds", "LDS_Per_Workgroup", "LDS_Block_Size", "Group_Segment_Size"),
        ),
        map(
            functools.cache(_track),
            columns.labels(table, "Agent_Id", "GPU_ID"),
            columns.labels(table, "pid", "Process_Id"),
            columns.labels(table, "Queue_Id"),
            columns.labels(table, "Stream_Id"),
        ),
        stamps.times(table, start, 0),
        stamps.times(table, end, 0),
        columns.integers(table, "DispatchNs"),
        columns.integers(table, "Dispatch_Id", "Correlation_Id"),
        strict=True,
    )
    has_counters = table.find("Counter_Name") is not None
    if has_counters:
        collector.warnings.append(COUNTERS_NOTE)
    # A file of counters repeats a launch for each of them.
    for work, track, began, ended, dispatched, order in dict.fromkeys(rows) if has_counters else rows:
        collector.add(work, track, began, ended, dispatched or None, order=order)


def amd_work(name: str, items: tuple[int | None, ...], group: tuple[int | None, ...], memory: int | None) -> Work:
    """AMD's profilers count a grid in work-items."""
    name = _SUFFIX.sub("", name)
    if name.startswith("__amd_rocclr_"):  # the runtime's own copies and fills
        return Work(name, is_kernel=False)
    return kernel_work(name, items, group, memory or 0)


def queue_name(process: str, queue: str, stream: str) -> str:
    """HIP's streams share a few hardware queues, so a stream says more. Stream 0 is the default one, or none."""
    if stream not in ("", "0"):
        return f"{process}:stream {stream}"
    return f"{process}:{queue}" if queue else ""


def _track(agent: str, process: str, queue: str, stream: str) -> Track:
    return Track(agent.removeprefix("Agent "), queue_name(process, queue, stream))


def is_event(event: Event) -> bool:
    """Whether rocprof wrote this event of a JSON trace: it repeats its times, in nanoseconds, as arguments."""
    arguments = event.get("args")
    return isinstance(arguments, dict) and "BeginNs" in arguments and "EndNs" in arguments


class RocprofEvents:
    """Sorts the events of rocprof's results.json by the names of their processes."""

    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self._processes: dict[str, str] = {}
        self._events: list[Event] = []

    def add_metadata(self, event: Event) -> None:
        if event.get("name") == "process_name" and isinstance(event.get("args"), dict):
            self._processes[label(event.get("pid"))] = str(event["args"].get("name"))

    def add(self, event: Event) -> None:
        arguments = event["args"]
        times = {key: stamps.whole(arguments[key]) for key in ("BeginNs", "EndNs")}
        sizes = {key: stamps.whole(arguments[key]) for key in ("grd", "wgr", "lds", "DispatchNs") if key in arguments}
        self._events.append(arguments | times | sizes | {"name": event["name"], "process": label(event.get("pid"))})

    def finish(self) -> None:
        if not self._events:
            return
        self._collector.format = "rocprof JSON trace"
        calls = []
        commands = []
        for event in sorted(self._events, key=lambda event: event["BeginNs"]):
            process = self._processes.get(event["process"], "")
            if process.startswith(("GPU", "COPY")) or "dev-id" in event or "gpu-id" in event:
                commands.append(event)
            elif process.startswith("Markers"):
                self._collector.marks.append(Mark(event["name"], event["BeginNs"], event["EndNs"]))
            elif event["name"].startswith("hip"):
                calls.append(event)
        self._join(calls, commands)

    def _join(self, calls: list[Event], commands: list[Event]) -> None:
        """The file has no correlation ids. On one queue, the n-th launch enqueued the n-th kernel."""
        found = streams.Streams()
        works = list(map(_event_work, commands))
        tracks = self._tracks(commands, works)
        launches = [number for number, call in enumerate(calls) if "Launch" in call["name"]]
        kernel_tracks = [track for track, work in zip(tracks, works, strict=True) if work.is_kernel]
        is_joined = len(set(kernel_tracks)) == 1 and len(launches) == len(kernel_tracks)
        numbers = iter(launches)
        for number, call in enumerate(calls):
            found.add_call(number, call["name"], call["BeginNs"], call["EndNs"], label(call.get("tid")))
        for key, (event, work, track) in enumerate(zip(commands, works, tracks, strict=True)):
            number = next(numbers) if is_joined and work.is_kernel else NONE
            found.commands.append(streams.Command(number, work, track, event["BeginNs"], event["EndNs"]))
            if event.get("DispatchNs"):
                self._collector.queued[key] = event["DispatchNs"]
        found.finish(self._collector)

    def _tracks(self, commands: list[Event], works: list[Work]) -> list[Track]:
        """Copies stand in a process of their own. They belong to the GPU that they name, or else to the first."""
        kernels = [event for event, work in zip(commands, works, strict=True) if work.is_kernel]
        gpus = {name.removeprefix("GPU"): pid for pid, name in self._processes.items() if name.startswith("GPU")}
        gpus |= {_device_id(event): event["process"] for event in kernels if _device_id(event)}
        first = kernels[0]["process"] if kernels else ""
        tracks = []
        for event in commands:
            is_copy = self._processes.get(event["process"], "").startswith("COPY")
            device = gpus.get(_device_id(event), first) if is_copy else event["process"]
            tracks.append(Track(device, label(event.get("queue-id", "copies" if is_copy else ""))))
        return tracks


def _device_id(event: Event) -> str:
    return label(event.get("dev-id", event.get("gpu-id", "")))


def _event_work(event: Event) -> Work:
    name = str(event["name"]).strip()
    if name in _MARKERS or _TRANSFER.fullmatch(name):
        return Work(name, is_kernel=False, is_marker=name in _MARKERS)
    return amd_work(name, (event.get("grd"),), (event.get("wgr"),), event.get("lds"))
