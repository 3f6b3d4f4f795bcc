"""JSON events of the OpenCL Intercept Layer, cl_tracer, onetrace and unitrace."""

from __future__ import annotations

import re
from collections.abc import Hashable

from clsim.traces.formats.intel_names import intel_work
from clsim.traces.formats.json_events import Decimals, Event, interval, label, nanoseconds
from clsim.traces.trace import Blocked, Collector, DeviceFacts, Track

_STAGES = (" (Queued)", " (Appended)", " (Submitted)", " (Execution)", " (Executed)")
_QUEUE = re.compile(r"(IOQ|OOQ) [^\s.]+(\S*) +(.*?)(?: \(CL_DEVICE_TYPE\w*[^()]*\))?")
_LAST_THREAD = 2**22  # Linux's PID_MAX_LIMIT
_HOST_CALL = re.compile(r"(cl|ze)[A-Z]")
_LAUNCHING = ("clEnqueue", "zeCommandListAppend")
_WAITING = re.compile(r"cl(Finish|WaitForEvents|Enqueue(Read|Write|Map|SVMMap|SVMMemcpy|Memcpy))|ze\w+Synchronize")


class IntelEvents:
    """Sorts events into host calls, stages and device commands."""

    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self._queues: dict[tuple[str, str], Track] = {}
        self._queued: dict[Hashable, int] = {}
        self._host_calls: dict[Hashable, int] = {}
        self._blocked: list[Blocked] = []
        self._format = ""

    def add_metadata(self, event: Event) -> None:
        arguments = event.get("args")
        if event.get("name") != "thread_name" or not isinstance(arguments, dict):
            return
        if described := _QUEUE.fullmatch(str(arguments.get("name"))[:500]):
            process, queue = label(event.get("pid")), str(event.get("tid")).lstrip("-").partition(".")[0]
            order, position, name = described.groups()
            device = f"{process} {position} {name}"
            self._queues[process, queue] = Track(device, queue, out_of_order=order == "OOQ")
            self._queues.setdefault((process, ""), Track(device))
            self._collector.devices[device] = DeviceFacts(name)

    def add(self, event: Event) -> None:
        name, process, thread = event["name"].strip(), label(event.get("pid")), event.get("tid")
        category = event.get("cat")
        number = (event.get("args") or {}).get("id", event.get("id"))
        is_pti = type(event.get("pid")) is str
        if category == "cpu_op" or (not category and _is_host_thread(thread, name, is_pti)):
            # unitrace gives the host and each device a process of its own.
            self._add_host_call(event, name, (None if category else process, label(number)))
            return
        key = None if number is None else (None if category else process, label(number))
        stage = next(filter(name.endswith, _STAGES), "") if name.endswith(")") else ""
        if stage in _STAGES[:2]:
            self._queued[key] = nanoseconds(event["ts"])
        if stage in _STAGES[:3]:
            return
        name = name.removesuffix(stage)
        if category:
            self._format, track = "unitrace JSON trace", Track(process)  # its tracks are engines
        else:
            self._format = "cl_tracer JSON trace" if is_pti else "Intercept Layer JSON trace"
            track = self._track(process, _queue(thread, name, stage))
        self._collector.add(intel_work(name, None), track, *interval(event), key=key)

    def finish(self) -> None:
        if not self._format:
            return
        collector = self._collector
        collector.format = self._format
        collector.launches = self._host_calls | self._queued
        collector.launches.pop(None, None)
        collector.blocked = self._blocked or None
        if self._format.startswith("cl_tracer"):
            collector.notes.append("cl_tracer cuts its JSON times to whole microseconds; its text log is exact.")

    def _add_host_call(self, event: Event, name: str, key: Hashable) -> None:
        if name.startswith(_LAUNCHING):
            self._host_calls.setdefault(key, nanoseconds(event["ts"]))
        if _WAITING.match(name):
            self._blocked.append(Blocked(*interval(event), "Enqueue" not in name))

    def _track(self, process: str, queue: str) -> Track:
        if (process, queue) not in self._queues:
            device = self._queues.get((process, ""), Track(process)).device
            self._queues[process, queue] = Track(device, queue)
        return self._queues[process, queue]


def _is_host_thread(thread: object, name: str, is_pti: bool) -> bool:
    if is_pti:  # a queue is an address, which lies above every thread's id
        is_thread = re.fullmatch("[0-9]{1,7}", str(thread)) and int(str(thread)) <= _LAST_THREAD
        return bool(is_thread and _HOST_CALL.match(name))
    is_number = type(thread) is int or (type(thread) is Decimals and not name.endswith(_STAGES))
    return is_number and label(thread).isdigit() and label(thread) != "0"


def _queue(thread: object, name: str, stage: str) -> str:
    """The queue in a `tid`: Q.1, -Q, N.Q with stages, an address, or none where it is the command's name."""
    text = str(thread)
    if thread is None or (type(thread) is str and name.startswith(text)):
        return ""
    if stage and "." in text:
        return text.rpartition(".")[2]
    return text.lstrip("-").partition(".")[0] if type(thread) in (int, Decimals) else text
