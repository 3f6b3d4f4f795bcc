"""The host's steps.

A short program gets a step for each call. A longer one gets its loops back, with the numbers that change from round
to round in a table. One with no such order becomes a single loop over that table.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from clsim.infer.bodies import Keys
from clsim.infer.host_time import never_negative
from clsim.infer.plan import Plan
from clsim.infer.writer.call_steps import CallSteps
from clsim.infer.writer.columns import Rounds, linear
from clsim.infer.writer.events import name_events
from clsim.infer.writer.loops import Loop, find_loops
from clsim.trace.calls import NONE, Flag, Ints, Mask, groups_of

MOST_WRITTEN_OUT = 100  # calls
MOST_STEPS = 600
_BUFFER = "graph"


class HostSteps:
    """`steps` go under `host`. `calls.columns` and `events` then say what these look up in tables."""

    def __init__(self, plan: Plan, calls: CallSteps, is_repeated: bool) -> None:
        self.calls = calls
        self._stretches = [stretch for phase in plan.phases for stretch in phase]
        parts = (plan.steps[stretch.start : stretch.stop] for stretch in self._stretches)
        self._own_time = np.concatenate([never_negative(part["host"], part["is_blocked"]) for part in parts])
        self._lengths, self._in_buffer = _buffers(plan)

        names, label = calls.event_names()
        label[:-1][self._lengths[1:] == 0] = NONE  # a buffer's event is that of its last command
        self.events = name_events(plan, names, label, is_repeated)
        self._loops = self._find_loops()
        if not self._loops:
            # A step's events cannot take their name from a table, so all get the same.
            self.events = name_events(plan, ["done"], np.minimum(label, 0), is_repeated, padded=True)
            self._kinds = self._kinds_of_calls(by_name=False)
        self.steps = [step for phase in plan.phases for step in self._phase(phase)]

    def _kinds_of_calls(self, by_name: bool) -> Ints:
        """A number for each row, which it shares with those that the same step can make."""
        lengths = self._lengths if by_name else self._lengths > 0
        event = self.events.label[np.arange(len(lengths)) + np.maximum(self._lengths - 1, 0)]
        parts = [*self.calls.kinds(by_name), self.events.signatures(), event, self._in_buffer, lengths]
        kinds = np.zeros(len(lengths), np.int64)
        for part in parts:
            if part.min() != part.max():
                kinds = np.unique(kinds * len(kinds) + np.unique(part, return_inverse=True)[1], return_inverse=True)[1]
        return kinds

    def _find_loops(self) -> dict[range, list[Loop]]:
        """The loops and single calls of each stretch. It is empty if they would take too many steps."""
        lengths = self._lengths
        if len(lengths) <= MOST_WRITTEN_OUT:
            return {each: [Loop(row, int(lengths[row]), 1) for row in each if lengths[row]] for each in self._stretches}
        kinds = self._kinds_of_calls(by_name=True)
        found = {}
        for stretch in self._stretches:
            if (loops := find_loops(kinds, lengths, stretch, MOST_STEPS)) is None:
                return {}
            found[stretch] = loops
        return found

    def _phase(self, phase: list[range]) -> list[Any]:
        if len(phase) == 1:
            return self._stretch(phase[0])
        branches = [_nested({"repeat": 1, "if": f"i == {n}"}, self._stretch(each)) for n, each in enumerate(phase)]
        return _nested({"threads": len(phase)}, [step for branch in branches for step in branch])

    def _stretch(self, stretch: range) -> list[Any]:
        if not self._loops:
            return _nested({"repeat": len(stretch)}, list(self._over_table(stretch)))
        steps: list[Any] = []
        for loop in self._loops[stretch]:
            body = ["finish" if step == {"finish": None} else step for step in self._round(loop) if step]
            steps += _nested({"repeat": loop.rounds}, body) if loop.rounds > 1 else body
        return steps

    def _round(self, loop: Loop) -> Iterator[Keys]:
        def rounds(row: int) -> Rounds:
            return Rounds(row + loop.period * np.arange(loop.rounds), linear(row, loop.period))

        for row in range(loop.start, loop.start + loop.period):
            if not (length := self._lengths[row]):
                continue
            yield from self._wait(rounds(row))
            if self._in_buffer[row]:
                members = list(map(rounds, range(row, row + length)))
                yield {"command_buffer": _BUFFER, "do": list(map(self.calls.command, members))}
                yield {"enqueue_command_buffer": _BUFFER} | self.calls.enqueuing(members[0], members[-1], self.events)
            else:
                yield self.calls.step(rounds(row), self.events)
                yield from self.calls.after_launch(rounds(row))

    def _over_table(self, stretch: range) -> Iterator[Keys]:
        """A round for each row, in which a column says which step makes it."""
        rounds = Rounds(np.arange(stretch.start, stretch.stop), linear(stretch.start, 1), is_regular=False)
        yield from self._wait(rounds)
        is_call = self._lengths[rounds.rows] > 0
        if (members := rounds.rows[self._in_buffer[rounds.rows]]).size:
            length = self.calls.columns.look_up("buffer_length", self._lengths * self._in_buffer, rounds)
            commands = [
                self.calls.command(own) | {"if": it} for own, it in self._by_kind(Rounds(members, "first + i", False))
            ]
            body = [{"let": {"first": rounds.row}}, {"repeat": "buffer_length[first]", "do": commands}]
            yield {"command_buffer": _BUFFER, "if": f"{length} > 0", "do": body}
        for own, condition in self._by_kind(rounds._replace(rows=rounds.rows[is_call])):
            if self._in_buffer[own.rows[0]]:
                last = own._replace(rows=own.rows + self._lengths[own.rows] - 1)
                yield {
                    "enqueue_command_buffer": _BUFFER,
                    **self.calls.enqueuing(own, last, self.events),
                    "if": condition,
                }
            elif step := self.calls.step(own, self.events):
                yield step | {"if": condition}
                yield from self.calls.after_launch(own, condition)

    def _by_kind(self, rounds: Rounds) -> Iterator[tuple[Rounds, str]]:
        """The rows of each kind, and the condition under which the current row is one of them."""
        for kind, own in groups_of(self._kinds[rounds.rows]).items():
            yield (
                rounds._replace(rows=rounds.rows[own]),
                f"{self.calls.columns.look_up('step', self._kinds, rounds)} == {kind}",
            )

    def _wait(self, rounds: Rounds) -> Iterator[Keys]:
        if self._own_time[rounds.rows].any():
            yield {"wait": f"{self.calls.columns.time('host_ns', self._own_time, rounds)} * host_scale"}


def _buffers(plan: Plan) -> tuple[Ints, Mask]:
    """For each row how many its call has, or 0 if an earlier row's call has it, and whether that enqueues a buffer.

    A command buffer has one queue, one wait list and one event, so a graph is cut where it meets another queue.
    """
    calls = plan.trace.calls
    is_held = (calls["buffer"] != 0) & (calls["waits"] == 0)
    for column in (calls["buffer"], calls["queue"], plan.steps["branch"], plan.steps["phase"]):
        is_held &= column == np.roll(column, 1)
    is_held[(plan.trace.wait_lists.awaited + 1) % len(calls)] = is_held[0] = False
    first = np.flatnonzero(~is_held)
    lengths = np.zeros(len(calls), np.int64)
    lengths[first] = np.diff(first, append=len(calls))
    return lengths, (lengths != 1) | (calls["flags"] & Flag.ESTIMATED > 0)


def _nested(head: Keys, body: list[Any]) -> list[Any]:
    """A step that has these under `do`, or nothing if there are none."""
    return [head | {"do": body}] if body else []
