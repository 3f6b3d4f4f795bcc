"""Simulated time in whole nanoseconds, on any SimPy environment."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Generator
from typing import Any
from weakref import WeakKeyDictionary

import simpy

from clsim.errors import NOWHERE, InputError, Place
from clsim.model.expressions import LONGEST_TIME

#: The generator of a SimPy process, or a part of one.
Process = Generator[simpy.Event, Any, None]

NEVER = 2**62
#: No run may go on beyond this time, so that sums of times stay within 64 bits.
END_OF_TIME = 10 * LONGEST_TIME

# For each environment, the devices that wait for an instant to settle. Two clocks on one environment share the
# line, since each would otherwise wait for the other's events for ever.
_LINES: WeakKeyDictionary[simpy.Environment, deque[simpy.Event]] = WeakKeyDictionary()


class Clock:
    """The time of an environment that counts whole nanoseconds. `place` is the program, for error messages."""

    def __init__(self, env: simpy.Environment, place: Place = NOWHERE) -> None:
        self.env = env
        self.place = place
        #: An event that triggers after this many nanoseconds.
        self.timeout: Callable[[int], simpy.Event] = env.timeout
        #: The time of the environment's next event, or infinity.
        self.next_event: Callable[[], float] = env.peek
        self._line = _LINES.setdefault(env, deque())

    @property
    def now(self) -> int:
        """The simulated time, in whole nanoseconds."""
        return self.env.now  # type: ignore[return-value]

    def start(self, generator: Process) -> simpy.Process:
        """Start a process that runs users' code. What it raises leaves `env.run` as it is, and not as SimPy's copy."""
        process = self.env.process(generator)
        process.callbacks.append(_raise_failure)
        return process

    def until(self, time: int) -> Process:
        """Wait until `time`, unless it has come already."""
        if time > self.now:
            yield self.timeout(time - self.now)

    def settled(self) -> simpy.Event:
        """An event that triggers at this instant, once no other process has anything left to do at it."""
        event = self.env.event()
        self._line.append(event)
        if len(self._line) == 1:
            self._after_next_event().callbacks.append(self._check_settled)
        return event

    def too_long(self) -> InputError:
        """The error for a run that would pass `END_OF_TIME`, for the caller to raise."""
        hint = "Check the units of times and rates."
        return InputError("the run would last for years of simulated time", self.place, hint)

    def _check_settled(self, _: simpy.Event) -> None:
        if self.next_event() > self.now:
            self._line.popleft().succeed()
        if self._line:
            self._after_next_event().callbacks.append(self._check_settled)

    def _after_next_event(self) -> simpy.Event:
        """An event at this instant that comes after the next one that is due at it."""
        return self.env.timeout(0)


class ScaledClock(Clock):
    """The time of a user's environment, which counts in `unit` nanoseconds and may hold fractions."""

    def __init__(self, env: simpy.Environment, unit: float, place: Place = NOWHERE) -> None:
        super().__init__(env, place)
        self.unit = unit
        self.timeout = self._timeout
        self.next_event = self._next_event

    @property
    def now(self) -> int:
        """The environment's time, rounded to whole nanoseconds."""
        return round(self.env.now * self.unit)

    def _timeout(self, delay: int) -> simpy.Event:
        time = self.now + delay
        return self.env.timeout(max(0, (time if self.unit == 1 else time / self.unit) - self.env.now))

    def _next_event(self) -> float:
        time = self.env.peek()
        return time if time == math.inf else round(time * self.unit)

    def _after_next_event(self) -> simpy.Event:
        # Events of one nanosecond may lie at slightly different times of the environment.
        return self.env.timeout(self.env.peek() - self.env.now if self.next_event() <= self.now else 0)


def _raise_failure(process: simpy.Event) -> None:
    if not process.ok:
        raise process.value  # type: ignore[misc]
