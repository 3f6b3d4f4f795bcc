"""The walk back along a critical path. It mirrors the engine: a method for each moment in a command's life."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from functools import partial
from operator import itemgetter
from typing import NamedTuple

from clsim.engine.commands import UNSET
from clsim.engine.observer import Cause, Round, Span
from clsim.timeline.causes import Piece
from clsim.timeline.commands import STAMPS
from clsim.timeline.run import Run

HOST = -1
#: Where the walk goes on. Returning it, and not calling it, lets a path be longer than Python's stack is deep.
Next = Callable[[], "Next"] | None

_FIRST = itemgetter(0)
_LIMITS = {"dispatch.running_kernels": "running_kernels", "dispatch.launch_interval": "launch_rate"}
_WAITS = {"complete": "event", "user_event": "event", "in_line": "queue_order", "in_channel": "channel"}


class Wait(NamedTuple):
    """A command of the path was held up by the part of the path that comes before it."""

    start: int
    end: int
    cause: str


class History:
    """A run with detail, arranged for looking things up by command."""

    def __init__(self, run: Run) -> None:
        assert run.detail
        commands = run.commands
        columns = run.detail.columns
        self.seen = run.detail.observer
        self.device = commands["device"].item
        self.queued, self.submit, self.start, self.end, self.complete = (commands[f"true_{s}_ns"].item for s in STAMPS)
        self.ready, self.retired, self.by_group = (columns[name].item for name in ("ready", "retired", "by_group"))
        self.parent = commands["parent"].item
        self.dispatchable = columns["dispatchable"].item
        self.last_span = {span.command: span for span in self.seen.spans}
        # Only a group that ran alone can have enqueued a command or set an event.
        self.lone_span = {span[:2]: span for span in self.seen.spans if span.groups == 1}
        order = commands["true_complete_ns"].argsort(kind="stable")
        self.last_child: dict[int, int] = dict(zip(commands["parent"][order].tolist(), order.tolist(), strict=True))


class Walk:
    """One walk back in time, from `now` to `floor`. Each move back adds a piece, so the pieces leave no gap.

    A method that is named for a moment walks back from that moment, and returns where the walk goes on.
    """

    def __init__(self, history: History, now: int, floor: int) -> None:
        self.history = history
        self.seen = history.seen
        self.now = now
        self.floor = floor
        self.pieces: list[Piece] = []
        self.waits: list[Wait] = []

    def follow(self, stamp: str, command: int) -> None:
        """Walk back from this stamp of a command, until the walk reaches its floor or the host's start."""
        step: Next = partial(getattr(self, stamp), command)
        while step and self.now > self.floor:
            step = step()

    def back(self, time: int, activity: str, command: int, limit: str = "") -> None:
        """Move `now` back to `time`, and book the time between to this activity of the command."""
        if (time := max(time, self.floor)) < self.now:
            self.pieces.append(Piece(time, self.now, activity, activity, command, limit))
            self.now = time

    def wait(self, start: int, end: int, cause: str) -> None:
        """Note that a later command of the path was held up from `start` to `end`."""
        if start < end:
            self.waits.append(Wait(start, end, cause))

    def complete(self, command: int) -> Next:
        """From a command's COMPLETE to that of its last child, or else to its own end."""
        history = self.history
        if history.start(command) == UNSET:  # an event of its wait list failed
            return self.ready(command)
        child = history.last_child.get(command)
        if child is not None and history.complete(child) > history.retired(command):
            self.back(history.complete(child), "completion", command)
            return partial(self.complete, child)
        self.back(history.retired(command), "completion", command)
        return self.retired(command)

    def retired(self, command: int) -> Next:
        """From when the runtime saw a command's END to that END."""
        if found := self.seen.retired_in.get(command):
            self.back(found.end, "backlog", command, "dispatch.backlog")
            return self.round(found, command, self.history.end(command))
        self.back(self.history.end(command), "backlog", command, "dispatch.backlog")
        return self.end(command)

    def end(self, command: int) -> Next:
        """From a command's END into its last work-group, or for a transfer to its START."""
        if span := self.history.last_span.get(command):
            self.back(span.ended, "overhead", command)
            return self.group(span)
        self.back(self.history.start(command), "transfer", command)  # nothing else takes time without groups
        return self.start(command)

    def group(self, span: Span) -> Next:
        """Through the body of a work-group and its wait for a slot, to its kernel's START."""
        command = span.command
        for what, start, end, alone in reversed(span.segments):
            own, excess = ("enqueue", "enqueue_contention") if what == "enqueue" else ("compute", "sharing")
            self.back(end, "compute", command)
            self.back(start + alone, excess, command)
            self.back(start, own, command)
        self.back(span.began, "compute", command)
        if span.dispatched == self.seen.first_dispatch[command]:
            self.back(self.history.start(command), "overhead", command)
        else:
            self.back(span.dispatched, "overhead", command)
            self.in_line(self.seen.first_dispatch[command], command, started=True)
        return self.start(command)

    def start(self, command: int) -> Next:
        """From a command's START to when it waited for nothing but the device."""
        history = self.history
        if command not in self.seen.first_dispatch:
            self.back(history.ready(command), "transfer_engine", command)
            return self.ready(command)
        self.back(self.seen.first_dispatch[command], "launch", command)
        self.in_line(history.dispatchable(command), command, started=False)
        if found := self.seen.launched_in.get(command):
            self.back(found.end, "launch", command)
            if history.ready(command) < found.end:
                return self.round(found, command, history.ready(command))
        self.back(history.ready(command), "launch", command)
        return self.ready(command)

    def in_line(self, since: int, command: int, started: bool) -> None:
        """Through a work-group's wait for a slot, back to `since`. A kernel that has `started` waits only for room."""
        blocked = self.seen.blocked[self.history.device(command)]
        k = bisect_left(blocked, self.now, key=_FIRST)
        while self.now > max(since, self.floor):
            k -= 1
            time, key = blocked[k]
            if started and key in _LIMITS:
                key = ""
            self.back(max(time, since), _LIMITS.get(key, "compute_unit"), command, key)

    def round(self, found: Round, command: int, since: int) -> Next:
        """Through a round of the device's scheduler, to what set it going."""
        self.wait(since, found.cause.time, "round")
        self.back(found.cause.time, "round", command)
        return self.source(found.cause)

    def ready(self, command: int) -> Next:
        """From when a command was ready to what it waited for last, or else to its SUBMIT."""
        history = self.history
        self.back(self.now - self.seen.delays.get(command, 0), "delay", command)
        if cause := self.seen.causes.get(command):
            self.back(cause.time, "dependency", command)
            # What lies between a parent's END and the runtime's seeing it has a cause of its own.
            until = history.end(cause.command) if cause.what == "parent_end" else cause.time
            self.wait(history.submit(command), until, _WAITS.get(cause.what, cause.what))
            return self.source(cause)
        self.back(history.submit(command), "launch", command)
        return self.submit(command)

    def submit(self, command: int) -> Next:
        """From a command's SUBMIT, through its wait for a flush, to its QUEUED."""
        if command in self.seen.flushes:
            self.back(self.seen.flushes[command], "launch", command)
            self.back(self.history.queued(command), "flush", command)
        return self.queued(command)

    def queued(self, command: int) -> Next:
        """From a command's QUEUED into whoever enqueued it."""
        return self.caller(self.history.parent(command), self.history.by_group(command))

    def caller(self, command: int, group: int) -> Next:
        """Into a work-group of a kernel, or a thread of the host if `command` is `HOST`."""
        if command == HOST:
            return partial(self.thread, group)
        return partial(self.group, self.history.lone_span[command, group])

    def source(self, cause: Cause) -> Next:
        """Into the moment of the command or thread that `cause` names."""
        if cause.what in ("user_event", "group_end", "thread_end"):
            return self.caller(cause.command, cause.group)
        moments = {
            "parent_end": self.retired,
            "end": self.end,
            **dict.fromkeys(("ready", "in_line", "in_channel"), self.ready),
        }
        return partial(moments.get(cause.what, self.complete), cause.command)

    def thread(self, number: int) -> Next:
        """Through a host thread's calls, to what last woke it or to the thread that started it."""
        spans = self.seen.host.get(number, [])
        for k in reversed(range(bisect_left(spans, self.now, key=_FIRST))):
            start, end, cause = spans[k]
            self.back(end, "host_wait", HOST)
            if cause:
                self.back(cause.time, "host_wake", HOST)
                if cause.what == "vacancy":
                    self.wait(start, cause.time, "host_queue")
                return self.source(cause)
            self.back(start, "host_call", HOST)
        self.back(self.seen.thread_starts[number], "host_wait", HOST)
        if not number:
            return None
        outer, origin = self.seen.origins[number]
        self.back(origin, "arrival", HOST)
        return partial(self.thread, outer)
