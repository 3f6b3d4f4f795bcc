"""Detail about a run that only explanations and traces need. Without an observer none of it is kept."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from clsim.engine.cohorts import Cohort
from clsim.engine.commands import Command, Signal


class Segment(NamedTuple):
    """Part of a group's time that was not fixed `compute`: `what` is `enqueue` or `shared`.

    `alone` is what it would have taken with nothing else on the device.
    """

    what: str
    start: int
    end: int
    alone: int


class Span(NamedTuple):
    """Groups of a command that held `units` together. Their bodies ran from `began` to `ended`.

    `groups` is more than `len(units)` where the short cut ran many short groups back to back in those places.
    """

    command: int
    first_group: int
    groups: int
    units: Sequence[int]
    placed: int
    began: int
    ended: int
    segments: Sequence[Segment] = ()


class Cause(NamedTuple):
    """What let something go on, and when.

    `what` is a signal's own, or `queue_order` (the COMPLETE of `command`), `in_line` (it left the head of a host
    queue), `ready` or `end`. `command` is -1 for the host, and `group` then numbers the thread.
    """

    what: str
    time: int
    command: int
    group: int = 0


class HostSpan(NamedTuple):
    """A thread of the host was blocked until shortly after `cause`, or without one was in an enqueue call."""

    start: int
    end: int
    cause: Cause | None = None


class Round(NamedTuple):
    """One pass of a scheduler, which `cause` set going."""

    cause: Cause
    end: int


class Observer:
    def __init__(self) -> None:
        self.spans: list[Span] = []
        #: By command: when its first group was placed.
        self.placed: dict[int, int] = {}
        #: By command: what it had to wait for longest, if anything held it up.
        self.causes: dict[int, Cause] = {}
        #: By host command: when it was flushed, and its `delay`.
        self.flushed: dict[int, int] = {}
        self.delays: dict[int, int] = {}
        #: By kernel: the rounds that launched and retired it.
        self.launched_in: dict[int, Round] = {}
        self.retired_in: dict[int, Round] = {}
        #: From each time on, why the kernel at the head of the line cannot place: the device key that binds, or "".
        self.blocked: list[tuple[int, str]] = []
        #: From each time on: busy compute units, and the groups, work-items and local memory that they hold.
        self.levels: list[tuple[int, ...]] = []
        #: Time, device queue, events alive.
        self.events: list[tuple[int, str, int]] = []
        #: By thread of the host: what it did, in order.
        self.host: defaultdict[int, list[HostSpan]] = defaultdict(list)
        #: By request: the thread that ran its `arrivals` step, and when.
        self.origins: dict[int, tuple[int, int]] = {}

    def cohort_ended(self, cohort: Cohort, time: int) -> None:
        command, units, placed = cohort.launch.id, cohort.units, cohort.placed
        self.spans.append(Span(command, cohort.group, len(units), units, placed, cohort.began, time, cohort.log or ()))
        self.placed[command] = min(placed, self.placed.get(command, placed))

    def dispatched(self, now: int, blocked: str, levels: tuple[int, ...]) -> None:
        if not self.blocked or self.blocked[-1][1] != blocked:
            self.blocked.append((now, blocked))
        if not self.levels or self.levels[-1][1:] != levels:
            self.levels.append((now, *levels))

    def released(self, command: Command, signal: Signal) -> None:
        self.causes[command.id] = _cause(signal)

    def host_released(
        self, command: Command, earlier: Sequence[Signal], events: Sequence[Signal], after: list[int], otherwise: int
    ) -> None:
        """Each of the signals lets the command go at its time in `after`. Without them it could go at `otherwise`."""
        if after and max(after) > otherwise:
            k = after.index(max(after))
            found = _cause(earlier[k], "queue_order") if k < len(earlier) else _cause(events[k - len(earlier)])
            self.causes[command.id] = found

    def in_line(self, command: Command, ahead: Command, now: int) -> None:
        self.causes[command.id] = Cause("in_line", now, ahead.id)

    def fetched_late(self, command: Command) -> None:
        """Whatever it waited for was over before the runtime had fetched it."""
        self.causes.pop(command.id, None)
        self.delays.pop(command.id, None)

    def host_woke(self, thread: int, since: int, now: int, signals: Sequence[Signal]) -> None:
        self.host[thread].append(HostSpan(since, now, _cause(max(signals, key=lambda signal: signal.time))))

    def round_ended(self, cause: Cause, now: int, retired: list[Command], launched: list[Command]) -> None:
        for rounds, commands in ((self.retired_in, retired), (self.launched_in, launched)):
            rounds.update(dict.fromkeys((command.id for command in commands), Round(cause, now)))


def _cause(signal: Signal, what: str = "") -> Cause:
    return Cause(what or signal.what, signal.time, signal.command.id if signal.command else -1, signal.group)
