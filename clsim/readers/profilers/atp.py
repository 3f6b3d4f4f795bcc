"""AMD CodeXL and RCP application traces (.atp). The header, which may hold personal paths, is not read."""

from __future__ import annotations

import re
from collections.abc import Iterator

from clsim.files.tables import lines
from clsim.readers.collector import Collector
from clsim.readers.profilers.logs import STAMP, UNREADABLE
from clsim.readers.reported import Blocked, Call, Track, kernel_work
from clsim.trace.calls import Scope
from clsim.trace.trace import DeviceFacts, Work

_CALL = re.compile(rf"\d+\s+(\w+)\s+{STAMP}\s+{STAMP}\s*(.*)", re.ASCII)
_COMMAND = re.compile(
    rf"\d+\s+CL_COMMAND_(\w+)\s+{STAMP}\s+\d+\s+{STAMP}\s+{STAMP}\s+(\d+)\s+\w+\s+\d+\s+\w+\s+(.*)", re.ASCII
)
# A long device name touches the field after it, so the rest of a line is read from the right.
_KERNEL = re.compile(r"(.*?)(?:0x[0-9a-f]+|[0-9a-f]{16}|[0-9a-f]{8})\s+(\S+)\s+\{([^{}]*)\}\s*\{([^{}]*)\}", re.I)
_HANDLE = re.compile(r"(?:0x)?[0-9a-f]{6,}", re.IGNORECASE)
_SCOPES = {"clFinish": Scope.QUEUE, "clWaitForEvents": Scope.EVENTS}
_DEVICE_COLUMNS = 30

Key = tuple[str, int]  # a host thread, and the number of the call within it


def read(text: str, collector: Collector) -> None:
    collector.format = "CodeXL trace"
    blocked: dict[Key, Blocked] = {}
    began: dict[Key, int] = {}
    commands: dict[Key, tuple[str, ...]] = {}
    for key, line in _calls(text, "Timestamp Output"):
        call = _CALL.fullmatch(line)
        command = call and _COMMAND.fullmatch(call[4])
        if not call or (not command and "CL_COMMAND_" in line):
            collector.set_aside[UNREADABLE] += 1
            continue
        began[key] = int(call[2])
        if call[1] in _SCOPES:
            blocked[key] = Blocked(int(call[2]), int(call[3]), _SCOPES[call[1]], key[0])
        if command:
            collector.calls[key] = Call(int(call[2]), int(call[3]), key[0])
            commands[key] = command.groups()

    # A transfer's byte count cannot be told from the end of a long name; its queue's kernels tell the device.
    kernels = {key: match for key, (*_, rest) in commands.items() if (match := _KERNEL.fullmatch(rest))}
    devices = {queue: kernels[key][1].strip() for key, (*_, queue, _) in commands.items() if key in kernels}
    collector.devices = {name: DeviceFacts(name) for name in devices.values()}
    by_prefix = {name[:_DEVICE_COLUMNS]: name for name in devices.values()}
    for key, (kind, queued, start, end, queue, rest) in commands.items():
        if kernel := kernels.get(key):
            sizes = ([int(each) for each in re.findall(r"[0-9]{1,20}", size)] for size in kernel.group(3, 4))
            work = kernel_work(kernel[2], next(sizes), next(sizes))
        elif kind == "NDRANGE_KERNEL":
            collector.set_aside[UNREADABLE] += 1
            continue
        else:
            work = Work(kind.lower(), is_kernel=False, is_marker=kind in ("MARKER", "BARRIER"))
        device = devices.get(queue) or by_prefix.get(rest[:_DEVICE_COLUMNS].strip(), "")
        collector.add(work, Track(device, queue), int(start), int(end), int(queued), key)
    _read_wait_lists(text, began, blocked, collector)
    collector.blocked = list(blocked.values())


def _read_wait_lists(text: str, began: dict[Key, int], blocked: dict[Key, Blocked], collector: Collector) -> None:
    """Line k of a thread's API trace is the same call as line k of its timestamps."""
    calls = [(began[key], key, line) for key, line in _calls(text, "Trace Output") if key in began]
    if not calls:
        return
    collector.waits = []
    makers: dict[str, Key] = {}  # a handle is used again once its event is released
    latest: dict[str, Key] = {}  # by the handle of its queue
    for _, key, line in sorted(calls):
        name, _, listed = line.partition("(")
        arguments = listed.rpartition(")")[0].split(";")
        if "clEnqueueMap" in name:
            arguments.pop()  # the error code
        if "clEnqueue" in name and len(arguments) >= 4:
            collector.waits += [(makers[each], key) for each in _HANDLE.findall(arguments[-2]) if each in makers]
            makers.update(dict.fromkeys(_HANDLE.findall(arguments[-1]), key))
            latest.update(dict.fromkeys(_HANDLE.findall(arguments[0]), key))
        elif key in blocked:
            known = latest if blocked[key].scope == Scope.QUEUE else makers
            if awaited := tuple(known[each] for each in _HANDLE.findall(arguments[-1]) if each in known):
                blocked[key] = blocked[key]._replace(keys=awaited)


def _calls(text: str, title: str) -> Iterator[tuple[Key, str]]:
    """The lines of the OpenCL parts with this title: for each thread, its id, a count and the calls."""
    inside = False
    thread = ""
    number = 0
    expects_count = False
    for line in map(str.strip, lines(text)):
        if line.startswith("====="):
            inside = title in line and not re.search(r"\b(hsa|GL|SYCL|DX\d+|Stack)\b", line)
        elif inside and line.isdigit():
            thread = thread if expects_count else line
            number = 0
            expects_count = not expects_count
        elif inside and line:
            yield (thread, number), line
            number += 1
