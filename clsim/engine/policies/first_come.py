"""One line of kernels. The kernel at its head places all its groups before the next places any."""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING

from clsim.engine.commands import Command
from clsim.engine.occupancy import Shape
from clsim.engine.policies.base import Policy
from clsim.engine.shortcut import Shortcut

if TYPE_CHECKING:
    from clsim.engine.dispatcher import Dispatcher
    from clsim.engine.simulation import Simulation


class FirstCome(Policy):
    def __init__(self, sim: Simulation, dispatcher: Dispatcher) -> None:
        super().__init__(sim, dispatcher)
        self.line: deque[Command] = deque()
        self.shortcut = Shortcut(sim, dispatcher)

    def add(self, kernels: list[Command]) -> None:
        self.line.extend(kernels)

    def give_way(self) -> bool:
        """The head may not start. Put a kernel before it that has started already, if one is waiting."""
        return False

    def place(self, now: int) -> Shape | str:
        line, dispatcher, take = self.line, self.dispatcher, self.occupancy.take
        while line:
            command = line[0]
            first = command.placed
            if not first and (refusal := dispatcher.refusal(now)):
                if self.give_way():
                    continue
                return refusal
            shape, stop = dispatcher.shape_at(command, first)
            units = take(shape, stop - first)
            if not units:
                return shape
            if first:
                # Later groups fill the freed places in the order of the units. The short cut relies on that.
                units.sort()
            dispatcher.start(command, first, units, shape, now)
            if command.placed < stop:
                self.shortcut.attempt(command, shape, stop, now)
                return shape
            if stop == command.range.groups:
                line.popleft()
        return ""


class NewestFirst(FirstCome):
    """The newest kernel goes to the head, so a tree is walked depth first."""

    def __init__(self, sim: Simulation, dispatcher: Dispatcher) -> None:
        super().__init__(sim, dispatcher)
        self.overtaken: list[Command] = []

    def add(self, kernels: list[Command]) -> None:
        if kernels and self.line and self.line[0].placed:
            self.overtaken.append(self.line[0])
        self.line.extendleft(kernels)

    def give_way(self) -> bool:
        while self.overtaken:
            command = self.overtaken.pop()
            if command.placed < command.range.groups:
                self.line.remove(command)
                self.line.appendleft(command)
                return True
        return False
