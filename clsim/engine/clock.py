"""Simulated time in whole nanoseconds, and the order of things that happen at one instant.

At one instant the earliest phase that has anything to do goes first, again and again until none has:

1. the host, host queues and kernel launches, as ordinary SimPy processes;
2. RETIRE: ENDs and COMPLETEs whose latency has passed;
3. SHARED: shared work that is done;
4. RUN: work-groups take their next steps, by command and then by group;
5. ROUND: a scheduler picks its next batch;
6. PLACE: kernels that became placeable line up by command, and groups are placed;
7. REBALANCE: the shared rates are worked out again.
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from typing import Any, Generic, TypeVar

import simpy
from simpy.events import EventPriority

T = TypeVar("T")
Process = Generator[simpy.Event, Any, None]

RETIRE, SHARED, RUN, ROUND, PLACE, REBALANCE = map(EventPriority, range(2, 8))
NEVER = 2**62
#: The dispatcher keeps its own time in these parts of a nanosecond, since a group may take it less than one.
PARTS = 1024


class Clock(simpy.Environment):
    #: A plain attribute in place of SimPy's property, since it is read several times for each command.
    now: int = 0

    def start(self, generator: Process) -> None:
        """Start a process. What it raises comes out of `run_out` as it is, where SimPy would raise a copy."""
        self.process(generator).callbacks.append(_reraise)

    def until(self, time: int) -> Process:
        if time > self.now:
            yield self.timeout(time - self.now)

    def run_out(self, now_and_then: Callable[[], None]) -> None:
        step = self.step
        queue: list[Any] = self._queue
        while queue:
            for _ in range(200):
                if queue:
                    self.now = queue[0][0]
                    step()
            now_and_then()

    def next_outside(self, *phases: int) -> int:
        """The time of the next event that belongs to none of these phases."""
        return min((int(entry[0]) for entry in self._queue if entry[1] not in phases), default=NEVER)


def _reraise(process: simpy.Event) -> None:
    if not process.ok:
        raise process.value  # type: ignore[misc]


class Alarm(simpy.Event):
    """An event that may be scheduled many times, for the one process that waits on it."""

    def __init__(self, clock: Clock) -> None:
        super().__init__(clock)
        self._ok, self._value = True, None


class Agenda(Generic[T]):
    """What one process has to do, by instant. It wakes once for all that is due together."""

    def __init__(self, clock: Clock, phase: EventPriority) -> None:
        self.clock, self.phase, self.alarm = clock, phase, Alarm(clock)
        self.due: dict[int, list[T]] = {}

    def at(self, time: int) -> list[T]:
        """The list of what is due then. Asking for it is enough to wake the process."""
        due = self.due.get(time)
        if due is None:
            due = self.due[time] = []
            self.clock.schedule(self.alarm, self.phase, time - self.clock.now)
        return due

    def serve(self, handle: Callable[[list[T], int], None]) -> Process:
        while True:
            self.alarm.callbacks = []  # SimPy has marked it as processed
            yield self.alarm
            now = self.clock.now
            if (due := self.due.pop(now, None)) is not None:
                handle(due, now)
