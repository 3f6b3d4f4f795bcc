"""Detail about a run that only explanations and traces need. Without an observer none of it is kept."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from clsim.engine.cohorts import Cohort
from clsim.engine.commands import Signal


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
    """A signal that was waited for. `what` is the signal's own, or `queue_order`. `command` is -1 for the host."""

    what: str
    time: int
    command: int
    group: int


class HostWait(NamedTuple):
    """A thread of the host that was blocked from `start` until `end`."""

    thread: int
    start: int
    end: int
    causes: list[Cause]


class Observer:
    def __init__(self) -> None:
        self.spans: list[Span] = []
        #: By command, everything that it waited for before it was ready.
        self.causes: dict[int, list[Cause]] = {}
        #: From each time on, why the kernel at the head of the line cannot place: the device key that binds, or "".
        self.blocked: list[tuple[int, str]] = []
        #: Time, device queue, events alive.
        self.events: list[tuple[int, str, int]] = []
        self.host_waits: list[HostWait] = []

    def cohort_ended(self, cohort: Cohort, time: int) -> None:
        units = cohort.units
        self.spans.append(
            Span(
                cohort.launch.id,
                cohort.group,
                len(units),
                units,
                cohort.placed,
                cohort.began,
                time,
                cohort.log or (),
            )
        )

    def block(self, now: int, key: str) -> None:
        if not self.blocked or self.blocked[-1][1] != key:
            self.blocked.append((now, key))


def causes(signals: Sequence[Signal], what: str = "") -> list[Cause]:
    """Of the signals that have fired."""
    return [Cause(what or s.what, s.time, s.command.id if s.command else -1, s.group) for s in signals if s.time >= 0]
