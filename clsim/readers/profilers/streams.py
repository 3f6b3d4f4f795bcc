"""The host calls of CUDA and HIP, which several profilers record: launches, waits, and events between streams."""

from __future__ import annotations

import functools
import re
from collections.abc import Hashable
from operator import itemgetter
from typing import NamedTuple

from clsim.readers.collector import Collector
from clsim.trace.trace import DEVICE, EVENTS, PERHAPS, QUEUE, Blocked, Call, Track, Work

RECORD = "EventRecord"
STREAM_WAIT = "StreamWaitEvent"
STREAM_SYNC = "StreamSynchronize"
EVENT_SYNC = "EventSynchronize"
_ACTION = re.compile("|".join((RECORD, STREAM_WAIT, STREAM_SYNC, EVENT_SYNC)))
_SCOPES = (
    (re.compile(r"(Device|Ctx|Thread)Synchronize"), DEVICE),
    (re.compile(STREAM_SYNC), QUEUE),
    (re.compile(EVENT_SYNC), EVENTS),
    (re.compile(r"Free(Host)?(_v\d+)?$|Memcpy"), PERHAPS),
)
_ENQUEUING = re.compile(r"Launch|Memcpy|Memset|Prefetch")


class Command(NamedTuple):
    """What ran on a device. Its `correlation` is the number of the call that enqueued it, or -1."""

    correlation: int
    work: Work
    track: Track
    start: int
    end: int


class _Sync(NamedTuple):
    correlation: int
    action: str
    stream: Hashable
    event: Hashable


@functools.cache
def action_of(name: str) -> str:
    """Which of the four calls on events and streams this is, or nothing."""
    match = _ACTION.search(name)
    return match[0] if match else ""


@functools.cache
def _scope(name: str) -> str | None:
    """What a call of this name waits for. Empty if it only enqueues, and None if it does neither."""
    return next((scope for pattern, scope in _SCOPES if pattern.search(name)), "" if _ENQUEUING.search(name) else None)


class Streams:
    """Joins commands to host calls by their correlation numbers, which grow from one call to the next.

    A stream is given as its Track, or as the handle that the program passed to a launch on it.
    """

    def __init__(self) -> None:
        self.commands: list[Command] = []
        self.handles: dict[int, Hashable] = {}  # the stream that a launch names, by the launch's correlation
        self._calls: dict[int, Call] = {}
        self._waiting: dict[int, str] = {}
        self._syncs: list[_Sync] = []

    def __bool__(self) -> bool:
        return bool(self.commands or self._calls)

    def add_call(self, correlation: int, name: str, since: int, until: int, thread: str) -> None:
        """Note a call of the runtime or the driver. Of two with one number, the first given counts."""
        scope = _scope(name)
        if scope is not None and correlation not in self._calls:
            self._calls[correlation] = Call(since, until, thread, "GraphLaunch" in name)
            if scope:
                self._waiting[correlation] = scope

    def add_sync(self, correlation: int, action: str, stream: Hashable, event: Hashable = None) -> None:
        """Note which stream and event the call with this number named. `action` is RECORD or one of its kin."""
        self._syncs.append(_Sync(correlation, action, stream, event))

    def finish(self, collector: Collector) -> None:
        """Hand everything over. A command's key is its position in `commands`."""
        targets = self._follow_events(collector)
        for key, (correlation, work, track, start, end) in enumerate(self.commands):
            collector.add(work, track, start, end, key=key, order=correlation)
            if call := self._calls.get(correlation):
                collector.calls[key] = call
                self._waiting.pop(correlation, None)  # the call of a copy is judged by its own command
        if collector.calls:
            collector.blocked = []
            for correlation, scope in self._waiting.items():
                since, until, thread, _ = self._calls[correlation]
                collector.blocked.append(Blocked(since, until, scope, thread, keys=targets.get(correlation)))
        self.commands.clear()

    def _follow_events(self, collector: Collector) -> dict[int, tuple[int, ...]]:
        """Find the waits between streams. Gives the commands that each of the host's waits is for."""
        if not self._syncs:
            return {}
        collector.waits = []
        tracks = {self.handles.get(command.correlation): command.track for command in self.commands}
        last: dict[Hashable, tuple[int, ...]] = {}  # each stream's latest command
        pending: dict[Hashable, tuple[int, ...]] = {}  # what its next command will wait for
        events: dict[Hashable, tuple[int, ...]] = {}
        targets = {}
        by_start = sorted(range(len(self.commands)), key=lambda key: self.commands[key].start)
        calls: list[tuple[int, int | _Sync]] = [(self.commands[key].correlation, key) for key in by_start]
        calls += [(sync.correlation, sync) for sync in self._syncs]
        for correlation, entry in sorted(calls, key=itemgetter(0)):
            if isinstance(entry, int):
                track = self.commands[entry].track
                collector.waits += [(awaited, entry) for awaited in pending.pop(track, ())]
                last[track] = (entry,)
                continue
            stream = entry.stream if isinstance(entry.stream, Track) else tracks.get(entry.stream, entry.stream)
            held = (*last.get(stream, ()), *pending.get(stream, ()))
            if entry.action == RECORD:
                events[entry.event] = held
            elif entry.action == STREAM_WAIT:
                pending[stream] = tuple({*pending.get(stream, ()), *events.get(entry.event, ())})
            elif entry.action == STREAM_SYNC:
                targets[correlation] = held
            elif entry.event in events:
                targets[correlation] = events[entry.event]
        # A wait for an event whose recording is not in the trace tells nothing, so the lists are not complete.
        if any(sync.action == STREAM_WAIT and sync.event not in events for sync in self._syncs):
            collector.waits = collector.waits or None
        return targets
