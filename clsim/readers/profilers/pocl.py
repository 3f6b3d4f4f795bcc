"""PoCL's text trace: a line for each state of each command, and a line for each dependency."""

from __future__ import annotations

import re

from clsim.readers.collector import Collector
from clsim.readers.profilers.logs import STAMP, UNREADABLE, records
from clsim.readers.reported import Track
from clsim.trace.trace import Work

_LINE = (
    r"DEP \| EV ID (\d+) -> EV ID (\d+)"
    rf"|^\s*{STAMP} \| EV ID (\d+) \| DEV (\d+) \| CQ (\d+)"
    r" \| (\w+) \| (queued|submitted|running|complete)\b(.*)"
)


def read(text: str, collector: Collector) -> None:
    collector.format = "PoCL trace"
    collector.waits = []
    states: dict[str, dict[str, int]] = {}
    commands: dict[str, tuple[str, str, str, str]] = {}
    for record in records(text, r"\| EV ID ", _LINE, collector):
        before, after, time, key, device, queue, kind, state, details = record.groups()
        if before:
            collector.waits.append((before, after))
            continue
        seen = states.setdefault(key, {})
        seen[state] = int(time)
        commands.setdefault(key, (device, queue, kind, details))
        if len(seen) == 4:
            _add(collector, key, states.pop(key), *commands.pop(key))
    for key, seen in states.items():
        _add(collector, key, seen, *commands[key])


def _add(
    collector: Collector, key: str, seen: dict[str, int], device: str, queue: str, kind: str, details: str
) -> None:
    if "running" not in seen or "complete" not in seen:
        collector.set_aside[UNREADABLE] += 1
        return
    name = re.search(r"\bname=([^|]*)", details) if kind == "ndrange_kernel" else None
    work = Work(name[1].strip() if name else kind, kind == "ndrange_kernel", is_marker=kind in ("marker", "barrier"))
    # What PoCL calls complete is END: it has no children to wait for.
    collector.add(work, Track(device, queue), seen["running"], seen["complete"], seen.get("queued"), key)
