"""The SimPy process of a device, which wakes once for all that its parts have to do at an instant.

At one instant, ordinary SimPy processes go first: the host, its queues and the kernel launches. Then the earliest of
the phases below that has anything to do takes a turn, and so on again until nothing is left.
"""

from __future__ import annotations

from collections.abc import Callable
from heapq import heappop, heappush
from typing import Any, Generic, TypeVar

import simpy

from clsim.engine.clock import END_OF_TIME, NEVER, Clock, Process

T = TypeVar("T")

#: Shared work that is done leaves the table.
FINISH_SHARED = 0
#: Work-groups take their next steps, by command and then by group.
RUN = 1
#: A scheduler picks its next batch of kernels.
ROUND = 2
#: Work-groups take free slots.
DISPATCH = 3
#: The shared rates are worked out again.
REBALANCE = 4

# An entry of the timetable is one number, which sorts by time, then by phase, then by agenda.
_PHASE_SHIFT = 12
_TIME_SHIFT = 15
_AGENDA_MASK = (1 << _TIME_SHIFT) - 1
_AWAKE = -1


class Timetable:
    """Gives each `Agenda` of a board its turns, in order of time and then of phase. Making it starts its process."""

    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        #: The instant of the latest turn. The parts of the device read it while they take theirs.
        self.now = 0
        self._agendas: dict[int, Agenda[Any]] = {}
        self._entries: list[int] = []
        self._sleeps_until = _AWAKE
        self._alarm = clock.env.event()
        self._process = clock.start(self._run())

    def register(self, agenda: Agenda[Any], phase: int) -> int:
        """Take on an agenda. Returns the number under which it calls `wake`."""
        number = phase << _PHASE_SHIFT | len(self._agendas)
        self._agendas[number] = agenda
        return number

    def wake(self, time: int, agenda: int) -> None:
        """Give an agenda a turn at `time`."""
        heappush(self._entries, time << _TIME_SHIFT | agenda)
        if time < self._sleeps_until:
            if self._sleeps_until == NEVER:
                self._alarm.succeed()
            else:
                self._process.interrupt()
            self._sleeps_until = _AWAKE

    def next_besides(self, *known: Agenda[Any]) -> int:
        """When anything next happens in the whole environment, other than a turn of these agendas."""
        turns = [min(agenda.due) for agenda in self._agendas.values() if agenda.due and agenda not in known]
        return int(min([NEVER, self.clock.next_event(), *turns]))

    def _run(self) -> Process:
        clock = self.clock
        entries = self._entries
        now = clock.now
        while True:
            if not entries:
                self._sleeps_until = NEVER
                self._alarm = clock.env.event()
                yield self._alarm
                now = clock.now
            entry = entries[0]
            time = entry >> _TIME_SHIFT
            agenda = self._agendas[entry & _AGENDA_MASK]
            if time not in agenda.due:  # it was withdrawn
                heappop(entries)
                continue
            if time > now:
                if time > END_OF_TIME:
                    raise clock.too_long()
                self._sleeps_until = time
                try:
                    yield clock.timeout(time - now)
                except simpy.Interrupt:
                    now = clock.now
                    continue
                self._sleeps_until = _AWAKE
                now = time
            if clock.next_event() <= now:
                yield clock.settled()
            if entries[0] == entry:  # otherwise an earlier phase has been given something to do meanwhile
                heappop(entries)
                self.now = now
                agenda.handle(agenda.due.pop(time), now)


class Agenda(Generic[T]):
    """What one part of a device has to do, by instant. `handle` is called with all that is due, and the time."""

    def __init__(self, timetable: Timetable, phase: int, handle: Callable[[list[T], int], None]) -> None:
        self.handle = handle
        self.due: dict[int, list[T]] = {}
        self._timetable = timetable
        self._number = timetable.register(self, phase)

    def at(self, time: int) -> list[T]:
        """The list of what is due then. Asking for it is enough to get a turn."""
        due = self.due.get(time)
        if due is None:
            due = self.due[time] = []
            self._timetable.wake(time, self._number)
        return due

    def withdraw(self, time: int, gone: Callable[[T], bool]) -> None:
        """Take back those of the things due then that are `gone`."""
        self.due[time] = [each for each in self.due[time] if not gone(each)]
        if not self.due[time]:
            del self.due[time]
