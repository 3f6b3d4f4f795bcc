"""JSON events of the OpenCL Intercept Layer, cl_tracer, onetrace and unitrace."""

from __future__ import annotations

import bisect
import re
import sys
from collections.abc import Hashable
from typing import NamedTuple

from clsim.errors import InputError, Place
from clsim.readers.collector import Collector
from clsim.readers.profilers import intel_names
from clsim.readers.profilers.intel_names import LEVEL_ZERO, OPENCL, intel_work, interface_of
from clsim.readers.profilers.json_events import Decimals, Event, interval, label, nanoseconds
from clsim.readers.reported import Blocked, Call, Track
from clsim.trace.calls import Scope
from clsim.trace.trace import DeviceFacts

_STAGES = (" (Queued)", " (Appended)", " (Submitted)", " (Execution)", " (Executed)")
_QUEUE = re.compile(r"(IOQ|OOQ) [^\s.]+(\S*) +(.*?)(?: \(CL_DEVICE_TYPE\w*[^()]*\))?")
_TILE = re.compile(r"Tile #\d+: ")
#: Any program may write Chrome's format. These tools' names of commands, or queues as addresses, show that one did.
_OWN_NAME = re.compile(r"^(cl|ze)[A-Z]|SIMD|[GL]WS\[|\((Execution|Executed)\)$")
_ADDRESS = re.compile(r"(\d+\.)?(0x[0-9a-f]+|\d{8,})", re.IGNORECASE)
_LAST_THREAD = 2**22  # Linux's PID_MAX_LIMIT
_LAUNCHING = ("clEnqueue", "zeCommandListAppend")
_SCOPES = (
    (re.compile(r"zeDeviceSynchronize"), Scope.DEVICE),
    (re.compile(r"clFinish|zeCommand(Queue|ListHost)Synchronize"), Scope.QUEUE),
    (re.compile(r"clWaitForEvents|ze\w+Synchronize"), Scope.EVENTS),
)
_MAY_BLOCK = re.compile(r"clEnqueue(Read|Write|Map|SVMMap|SVMMemcpy|Memcpy)")


class _Command(NamedTuple):
    name: str
    track: Track
    start: int
    end: int
    key: Hashable
    order: int | None


class IntelEvents:
    """Sorts events into host calls, stages and device commands."""

    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self._format = ""
        self._queues: dict[tuple[str, str], Track] = {}
        self._calls: dict[Hashable, Call] = {}
        self._blocked: list[Blocked] = []
        self._flows: dict[Hashable, tuple[str, int]] = {}  # unitrace's arrows from a thread to a command
        self._thread_calls: dict[str, list[tuple[Call, str]]] = {}
        #: Commands that can be added only at the end: a launch on several tiles, or a size that needs its interface.
        self._held: dict[Hashable, _Command] = {}
        self._interfaces: dict[Hashable, str] = {}  # of commands, by their keys
        self._launching: set[str] = set()  # the interfaces that enqueued anything
        self._called: set[str] = set()  # those that were called at all
        self._lost_devices = False
        self._is_recognised = False

    def add_metadata(self, event: Event) -> None:
        arguments = event.get("args")
        self._is_recognised |= str(event.get("name")).startswith("clintercept")
        if event.get("name") != "thread_name" or not isinstance(arguments, dict):
            return
        if described := _QUEUE.fullmatch(str(arguments.get("name"))[:500]):
            process = label(event.get("pid"))
            queue = str(event.get("tid")).lstrip("-").partition(".")[0]
            order, position, name = described.groups()
            device = f"{process} {position} {name}"
            self._queues[process, queue] = Track(device, queue, out_of_order=order == "OOQ")
            self._queues.setdefault((process, ""), Track(device))
            self._collector.devices[device] = DeviceFacts(name)

    def add_flow(self, event: Event) -> None:
        """unitrace ties a command to its call by an arrow that begins within the call."""
        self._flows[None, label(event["id"])] = label(event.get("tid")), nanoseconds(event["ts"])

    def add(self, event: Event) -> None:
        name = event["name"].strip()
        process = label(event.get("pid"))
        thread = event.get("tid")
        category = event.get("cat")
        number = (event.get("args") or {}).get("id", event.get("id"))
        # unitrace gives the host and each device a process of its own.
        key = None if number is None else (None if category else process, label(number))
        is_pti = type(event.get("pid")) is str
        if category == "cpu_op" or (not category and _is_host_thread(thread, name, is_pti)):
            self._add_host_call(Call(*interval(event), sys.intern(label(thread))), name, key, bool(category))
            return
        stage = next(filter(name.endswith, _STAGES), "") if name.endswith(")") else ""
        if stage in _STAGES[:2] and key:
            self._collector.queued[key] = nanoseconds(event["ts"])
            if is_pti:
                self._interfaces[key] = OPENCL if stage == _STAGES[0] else LEVEL_ZERO
        if stage in _STAGES[:3]:
            return
        name = name.removesuffix(stage)
        if category:
            self._format = "unitrace JSON trace"
            track = Track(process)  # its tracks are engines
        else:
            self._format = "cl_tracer JSON trace" if is_pti else "Intercept Layer JSON trace"
            track = self._track(process, _queue(thread, name, stage))
        if not self._is_recognised:
            is_queue = (
                _ADDRESS.fullmatch(str(thread)) if is_pti else type(thread) is Decimals or str(thread).startswith("-")
            )
            is_numbered = key and key[1].isdecimal() and str(thread) == name
            self._is_recognised = bool(
                category or _OWN_NAME.search(name) or (process.isdecimal() and (is_queue or is_numbered))
            )
        order = int(key[1]) if key and key[1].isdecimal() else None
        self._add_command(_Command(name, track, *interval(event), key, order))

    def _add_command(self, command: _Command) -> None:
        name, track, start, end, key, order = command
        tile = _TILE.match(name)
        if tile or (name.endswith("}]") and intel_names.needs_interface(name)):
            name = sys.intern(name[tile.end() :] if tile else name)
            launch = key if tile and key else len(self._held)
            earlier = self._held.get(launch, command)
            self._held[launch] = command._replace(name=name, start=min(start, earlier.start), end=max(end, earlier.end))
            return
        work = intel_work(name)
        if not work.is_kernel:
            self._launching.add(interface_of(name))
        self._collector.add(work, track, start, end, key=key, order=order)

    def finish(self) -> None:
        if not self._format:
            return
        collector = self._collector
        if not (self._is_recognised or self._called or collector.devices):
            hint = "Its events may be the host's. Record the device's commands with clsim record or a GPU profiler."
            raise InputError("no known profiler wrote this trace in Chrome's format", Place(collector.file), hint)
        collector.format = self._format
        self._follow_flows()
        self._add_held()
        collector.calls = self._calls
        if self._called and (self._calls or collector.queued):
            collector.blocked = self._blocked
        if self._format.startswith("cl_tracer"):
            collector.shares_clock = False
            collector.notes.append("cl_tracer cuts its JSON times to whole microseconds; its text log is exact.")
        if self._lost_devices:
            names = " and ".join(dict.fromkeys(facts.name for facts in collector.devices.values()))
            collector.notes.append(
                f"The program used several devices ({names}), but the file does not say which ran each command, so "
                "all are taken to have run on one. Record again without ChromePerformanceTimingPerKernel."
            )

    def _add_host_call(self, call: Call, name: str, key: Hashable, is_unitrace: bool) -> None:
        interface = interface_of(name)
        if not interface:
            return
        self._called.add(interface)
        if name.startswith(_LAUNCHING):
            self._launching.add(interface)
            if is_unitrace:
                self._thread_calls.setdefault(call.thread, []).append((call, interface))
            if key and not (is_unitrace and key == (None, "0")):  # unitrace writes 0 where it gives no id
                self._calls.setdefault(key, call)
                if self._format != "Intercept Layer JSON trace":
                    self._interfaces[key] = interface
            elif _MAY_BLOCK.match(name):  # its command is unknown, but it may have blocked all the same
                self._blocked.append(Blocked(call.since, call.until, Scope.PERHAPS, call.thread))
        elif scope := next((scope for pattern, scope in _SCOPES if pattern.match(name)), None):
            self._blocked.append(Blocked(call.since, call.until, scope, call.thread))

    def _follow_flows(self) -> None:
        for calls in self._thread_calls.values():
            calls.sort()
        for key, (thread, time) in self._flows.items():
            calls = self._thread_calls.get(thread, [])
            found = bisect.bisect(calls, time, key=lambda each: each[0].since) - 1
            # Its times passed through a double, which moves them by up to a quarter of a microsecond.
            if found >= 0 and time <= calls[found][0].until + 250:
                self._calls[key], self._interfaces[key] = calls[found]

    def _add_held(self) -> None:
        """Sizes count work-items or work-groups by the interface of their own call, or else of the whole file."""
        known = next((found for found in (self._launching, self._called) if len(found) == 1), set())
        unsure = [each.name for each in self._held.values() if not known and each.key not in self._interfaces]
        unsure = list(filter(intel_names.needs_interface, dict.fromkeys(unsure)))
        usual = next(iter(known), LEVEL_ZERO if any(map(intel_names.has_remainder, unsure)) else OPENCL)
        if unsure:
            self._collector.notes.append(
                "The file does not say whether sizes count work-items, as in OpenCL, or work-groups, as in Level "
                f"Zero. {usual} is assumed. Record the host's calls too (--chrome-call-logging) to settle it."
            )
        for name, track, start, end, key, order in self._held.values():
            work = intel_work(name, self._interfaces.get(key, usual))
            self._collector.add(work, track, start, end, key=key, order=order)

    def _track(self, process: str, queue: str) -> Track:
        if (process, queue) not in self._queues:
            device = self._queues.get((process, ""), Track(process)).device
            self._queues[process, queue] = Track(device, queue)
        if not queue and len(self._collector.devices) > 1:
            self._lost_devices |= len({each.device for (of, _), each in self._queues.items() if of == process}) > 1
        return self._queues[process, queue]


def _is_host_thread(thread: object, name: str, is_pti: bool) -> bool:
    if is_pti:  # a queue is an address, which lies above every thread's id
        is_thread = re.fullmatch("[0-9]{1,7}", str(thread)) and int(str(thread)) <= _LAST_THREAD
        return bool(is_thread and interface_of(name))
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
