"""Work stealing, as CPU runtimes do it: a stack of ranges of groups for each compute unit.

A unit takes its newest range, keeps halving it, and runs the first group. With none of its own, it takes
the oldest range of the next unit that has one. A kernel goes to the unit that made it ready.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Collection
from typing import TYPE_CHECKING

from clsim.engine.commands import Command
from clsim.engine.occupancy import Shape
from clsim.engine.policies.base import Policy

if TYPE_CHECKING:
    from clsim.engine.dispatcher import Dispatcher
    from clsim.engine.simulation import Simulation


class WorkStealing(Policy):
    places_in_order = False

    def __init__(self, sim: Simulation, dispatcher: Dispatcher) -> None:
        super().__init__(sim, dispatcher)
        self.steal = sim.device.dispatch.steal
        #: Only the units that have work are here.
        self.stacks: dict[int, deque[tuple[Command, int, int]]] = {}
        self.stuck: Shape | str = ""

    def add(self, kernels: list[Command]) -> None:
        for command in kernels:
            self.stacks.setdefault(command.unit, deque()).append((command, 0, command.range.groups))

    def place(self, now: int) -> Shape | str:
        held, most, size = self.occupancy.groups, self.occupancy.most_groups, self.occupancy.size
        self.stuck, progress = "", True
        while progress and self.stacks:
            progress = False
            # Owners go first: a unit that has just ended a group keeps the child which that released.
            for unit in sorted(self.stacks):
                progress |= self.take(unit, unit, now)
            owners = self.owners(now)
            for unit in range(size):
                if held[unit] >= most or not owners or unit in owners:
                    continue
                if self.take(unit, min(owners, key=lambda other: (other - unit) % size), now):
                    progress, owners = True, self.owners(now)
        return self.stuck if self.stacks else ""

    def owners(self, now: int) -> Collection[int]:
        """The units with work that may run now. While no other kernel may start, that is of those that have."""
        if not (self.stacks and self.dispatcher.refusal(now)):
            return self.stacks
        return [unit for unit, stack in self.stacks.items() if any(entry[0].placed for entry in stack)]

    def take(self, unit: int, owner: int, now: int) -> bool:
        stack = self.stacks[owner]
        position = -1 if unit == owner else 0
        if not stack[position][0].placed and (refusal := self.dispatcher.refusal(now)):
            # No other kernel may start, but one that has started must be able to go on.
            self.stuck = refusal
            position = next((k for k, entry in enumerate(stack) if entry[0].placed), len(stack))
            if position == len(stack):
                return False
        command, first, stop = stack[position]
        shape, _ = self.dispatcher.shape_at(command, first)
        if not self.occupancy.room_on(unit, shape):
            self.stuck = shape
            return False
        del stack[position]
        while stop - first > 1:
            middle = (first + stop) // 2
            self.stacks.setdefault(unit, deque()).append((command, middle, stop))
            stop = middle
        if not stack:
            del self.stacks[owner]
        self.occupancy.put(shape, unit)
        self.dispatcher.start(command, first, [unit], shape, now, 0 if unit == owner else self.steal)
        return True
