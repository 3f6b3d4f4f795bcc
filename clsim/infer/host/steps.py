"""The host's steps of a recording's scenario.

A short program gets a step for each call. A longer one gets its loops back, with the numbers that change from round
to round in a table. One with no such order becomes a single loop over that table.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from clsim.infer.host.call_steps import CallSteps, Step
from clsim.infer.host.columns import Rounds, linear
from clsim.infer.host.events import name_events
from clsim.infer.host.launches import Launches
from clsim.infer.host.loops import Loop, find_loops
from clsim.infer.host.threads import Arranged
from clsim.infer.host.timing import Timing, host_waits

_MOST_WRITTEN_OUT = 100  # calls
_MOST_STEPS = 600
_LONGEST_LINE = 106  # which leaves room for an indent


class HostSteps:
    """`lines` are the steps under `host`. `columns` and `events` then say what these look up in tables.

    Without a timing, the host takes no time of its own.
    """

    def __init__(self, arranged: Arranged, timing: Timing | None, launches: Launches, repeat: int = 1) -> None:
        self.run = arranged.run
        self._calls = CallSteps(self.run, timing, launches)
        self.columns = self._calls.columns
        self._own_time = host_waits(timing, arranged) if timing else np.zeros(len(self.run.calls), np.int64)

        names, label = self._calls.event_names()
        self.events = name_events(arranged, names, label, is_repeated=repeat > 1)
        self._loops = self._find_loops(arranged)
        if not self._loops:
            # A step's events cannot take their name from a table, so all get the same.
            self.events = name_events(arranged, ["done"], np.minimum(label, 0), repeat > 1, padded=True)
            self._kinds = self._calls.kinds(self.events, by_name=False)

        lines = [line for phase in arranged.phases for line in self._phase(phase)]
        if repeat > 1:
            lines = _nested(f"repeat: {repeat}", ["- let: {repeats_done: i}", *lines, "- finish"])
        self.lines = [*self._command_buffers(), *lines]

    def _find_loops(self, arranged: Arranged) -> dict[range, list[Loop]]:
        """The loops and single calls of each stretch. It is empty if they would take too many steps."""
        if len(self.run.calls) <= _MOST_WRITTEN_OUT:
            return {stretch: [Loop(row, 1, 1) for row in stretch] for stretch in arranged.stretches}
        kinds = self._calls.kinds(self.events, by_name=True)
        found = {}
        for stretch in arranged.stretches:
            if (loops := find_loops(kinds, stretch, _MOST_STEPS)) is None:
                return {}
            found[stretch] = loops
        return found

    def _phase(self, phase: list[range]) -> list[str]:
        if len(phase) == 1:
            return self._stretch(phase[0])
        branches = (
            _nested("repeat: 1", self._stretch(stretch), f"if: i == {number}") for number, stretch in enumerate(phase)
        )
        return _nested(f"threads: {len(phase)}", (line for branch in branches for line in branch))

    def _stretch(self, stretch: range) -> list[str]:
        if not self._loops:
            return _nested(f"repeat: {len(stretch)}", self._over_table(stretch))
        lines: list[str] = []
        for loop in self._loops[stretch]:
            lines += _nested(f"repeat: {loop.rounds}", self._round(loop)) if loop.rounds > 1 else self._round(loop)
        return lines

    def _round(self, loop: Loop) -> Iterator[str]:
        for first in range(loop.start, loop.start + loop.period):
            rounds = Rounds(first + loop.period * np.arange(loop.rounds), linear(first, loop.period))
            yield from self._wait(rounds)
            yield from _written(self._calls.step(rounds, self.events))
            yield from self._calls.after_launch(rounds)

    def _over_table(self, stretch: range) -> Iterator[str]:
        """A round for each call, in which a column says which step makes it."""
        rounds = Rounds(np.arange(stretch.start, stretch.stop), linear(stretch.start, 1), is_regular=False)
        yield from self._wait(rounds)
        for kind in np.unique(self._kinds[rounds.rows]).tolist():
            own = rounds._replace(rows=rounds.rows[self._kinds[rounds.rows] == kind])
            if step := self._calls.step(own, self.events):
                condition = f"{self.columns.look_up('step', self._kinds, rounds)} == {kind}"
                yield from _written(step | {"if": condition})
                yield from self._calls.after_launch(own, condition)

    def _wait(self, rounds: Rounds) -> Iterator[str]:
        if self._own_time[rounds.rows].any():
            yield f"- wait: {self.columns.time('host_ns', self._own_time, rounds)}"

    def _command_buffers(self) -> Iterator[str]:
        first = len(self.run.calls)
        for number, launches in enumerate(self.run.objects.command_buffers):
            steps = [self._calls.launch(Rounds(np.array([first + at]), "")) for at in range(len(launches))]
            yield from _nested(f"command_buffer: buffer{number}", (line for step in steps for line in _written(step)))
            first += len(launches)


def _nested(head: str, body: Iterable[str], *keys: str) -> list[str]:
    """A step that has these lines under `do`, or nothing if there are none."""
    lines = [f"    {line}" for line in body]
    return [f"- {head}", *(f"  {key}" for key in (*keys, "do:")), *lines] if lines else []


def _written(step: Step) -> list[str]:
    """On one line if it fits."""
    entries = [f"{key}: {value}" for key, value in step.items() if value is not None]
    if len(entries) > 1 and "if" not in step and len(line := f"- {{{', '.join(entries)}}}") <= _LONGEST_LINE:
        return [line]
    return [f"{'  ' if number else '- '}{entry}" for number, entry in enumerate(entries)]
