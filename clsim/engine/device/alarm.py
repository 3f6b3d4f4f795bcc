"""How the process of a part of a device sleeps until it has something to do."""

from __future__ import annotations

from typing import Generic, TypeVar

from clsim.engine.clock import Clock

T = TypeVar("T")


class Alarm(Generic[T]):
    """A SimPy event that happens once for each time at which something is due, in one phase of that instant.

    Its process yields `event`, and then calls `take`. SimPy's own queue keeps the times in order.
    """

    def __init__(self, clock: Clock, phase: int) -> None:
        self.event = clock.event()
        self.due: dict[int, list[T]] = {}
        #: The time of what was taken last. That lies before the clock's while a device catches up after a skip.
        self.now = 0
        self._clock = clock
        self._phase = phase

    def at(self, time: int) -> list[T]:
        """The list of what is due then. Asking for it is enough to wake the process."""
        due = self.due.get(time)
        if due is None:
            due = self.due[time] = []
            self._clock.schedule(self.event, time, self._phase)
        return due

    def take(self) -> list[T]:
        """What has woken the process. This sets `now`."""
        self.event.callbacks = []
        clock = self._clock
        now = clock.now
        if clock.overdue or now not in self.due:
            now = min(self.due)
            clock.reach(now)
        self.now = now
        return self.due.pop(now)
