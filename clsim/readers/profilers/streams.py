"""The host calls of CUDA and HIP, which several profilers record: launches, waits, and events between streams."""

from __future__ import annotations

import functools
import re
from collections.abc import Hashable, Mapping
from operator import itemgetter
from typing import NamedTuple

from clsim.readers.collector import Collector
from clsim.readers.reported import Blocked, Call, Track
from clsim.trace.calls import Scope
from clsim.trace.trace import Work

RECORD = "EventRecord"
STREAM_WAIT = "StreamWaitEvent"
STREAM_SYNC = "StreamSynchronize"
EVENT_SYNC = "EventSynchronize"
_ACTION = re.compile("|".join((RECORD, STREAM_WAIT, STREAM_SYNC, EVENT_SYNC)))
_SCOPES = (
    (re.compile(r"(Device|Ctx|Thread)Synchronize"), Scope.DEVICE),
    (re.compile(STREAM_SYNC), Scope.QUEUE),
    (re.compile(EVENT_SYNC), Scope.EVENTS),
    (re.compile(r"Free(Host)?(_v\d+)?$|Memcpy"), Scope.PERHAPS),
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


def copy_work(name: str, size: int | None, memory: str) -> Work:
    """A copy. `memory` names its kinds of memory. Without those its size could not tell its time, and is left out."""
    is_known = "Pageable" in memory or "Pinned" in memory or memory.count("Device") > 1
    return Work(name, is_kernel=False, bytes=max(size or 0, 0) if is_known else 0, pinned="Pinned" in memory)


@functools.cache
def action_of(name: str) -> str:
    """Which of the four calls on events and streams this is, or nothing."""
    match = _ACTION.search(name)
    return match[0] if match else ""


@functools.cache
def _scope(name: str) -> Scope | None:
    """What a call of this name waits for. LISTED if it only enqueues, and None if it does neither."""
    otherwise = Scope.LISTED if _ENQUEUING.search(name) else None
    return next((scope for pattern, scope in _SCOPES if pattern.search(name)), otherwise)


class Streams:
    """Joins commands to host calls by their correlation numbers, which grow from one call to the next.

    A stream is given as its Track, or as the handle that the program passed to a launch on it.
    """

    def __init__(self) -> None:
        self.commands: list[Command] = []
        self.handles: dict[int, Hashable] = {}  # the stream that a launch names, by the launch's correlation
        #: For each legacy default stream, the blocking streams that it synchronises with. None if that is not known.
        self.blocking: dict[Track, list[Track]] | None = None
        self._calls: dict[int, Call] = {}
        self._waiting: dict[int, Scope] = {}
        self._syncs: list[_Sync] = []
        self._stream_waits = 0

    def __bool__(self) -> bool:
        return bool(self.commands or self._calls)

    def add_call(self, correlation: int, name: str, since: int, until: int, thread: str) -> None:
        """Note a call of the runtime or the driver. Of two with one number, the first given counts."""
        scope = _scope(name)
        self._stream_waits += action_of(name) == STREAM_WAIT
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
        shows_all_waits = self._calls and not self._stream_waits
        if not self._syncs and not (shows_all_waits and any((self.blocking or {}).values())):
            return {}
        collector.waits = []
        tracks = {self.handles.get(command.correlation): command.track for command in self.commands}
        order = _StreamOrder(self.blocking or {})
        events: dict[Hashable, tuple[int, ...]] = {}
        elsewhere: dict[Hashable, list[int]] = {}  # each stream's latest command when an event was recorded
        targets = {}
        by_start = sorted(range(len(self.commands)), key=lambda key: self.commands[key].start)
        calls: list[tuple[int, int | _Sync]] = [(self.commands[key].correlation, key) for key in by_start]
        calls += [(sync.correlation, sync) for sync in self._syncs]
        for correlation, entry in sorted(calls, key=itemgetter(0)):
            if isinstance(entry, int):
                collector.waits += [(awaited, entry) for awaited in order.enqueue(self.commands[entry].track, entry)]
                continue
            stream = entry.stream if isinstance(entry.stream, Track) else tracks.get(entry.stream, entry.stream)
            if entry.action == RECORD:
                events[entry.event] = order.follow(stream, ())
                elsewhere[entry.event] = list(order.last.values())
            elif entry.action == STREAM_WAIT:
                order.follow(stream, events.get(entry.event, ()))
            elif entry.action == STREAM_SYNC:
                targets[correlation] = self._awaited(correlation, order.held(stream), list(order.last.values()))
            elif entry.event in events:
                targets[correlation] = self._awaited(correlation, events[entry.event], elsewhere[entry.event])
        # A wait for an event whose recording is not in the trace tells nothing, so the lists are not complete.
        if any(sync.action == STREAM_WAIT and sync.event not in events for sync in self._syncs):
            collector.waits = collector.waits or None
        return targets

    def _awaited(self, correlation: int, known: tuple[int, ...], elsewhere: list[int]) -> tuple[int, ...]:
        """What a wait of the host was for, where the trace does not say which stream is the default one.

        A wait that its own stream did not hold up, and within which other streams ended, was for those.
        """
        call = self._calls.get(correlation)
        if self.blocking is not None or not call or any(self.commands[key].end > call.since for key in known):
            return known
        return (*known, *(key for key in elsewhere if call.since < self.commands[key].end <= call.until))


class _StreamOrder:
    """What each stream's next command must follow, as the calls go by.

    Whatever enters the legacy default stream follows all blocking streams, and they then follow it.
    """

    def __init__(self, blocking: Mapping[Track, list[Track]]) -> None:
        self._blocking: dict[Hashable, list[Track]] = dict(blocking.items())
        self.last: dict[Hashable, int] = {}
        self._pending: dict[Hashable, tuple[int, ...]] = {}

    def held(self, stream: Hashable) -> tuple[int, ...]:
        """The commands after which the stream is empty."""
        streams = [stream, *self._blocking.get(stream, ())]
        latest = [self.last[each] for each in streams if each in self.last]
        return tuple(dict.fromkeys([*latest, *(key for each in streams for key in self._pending.get(each, ()))]))

    def follow(self, stream: Hashable, commands: tuple[int, ...]) -> tuple[int, ...]:
        """Make the stream wait for these too. Gives all that it then waits for."""
        held = tuple(dict.fromkeys((*self.held(stream), *commands)))
        for each in (stream, *self._blocking.get(stream, ())):
            self._pending[each] = tuple(key for key in held if key != self.last.get(each))
        return held

    def enqueue(self, stream: Hashable, command: int) -> list[int]:
        """Add a command. Gives those of other streams that it waits for."""
        awaited = [key for key in self.held(stream) if key != self.last.get(stream)]
        self._pending.pop(stream, None)
        self.last[stream] = command
        for each in self._blocking.get(stream, ()):
            self.last.pop(each, None)
            self._pending[each] = (command,)
        return awaited
