"""Work stealing, as CPU runtimes do it: a stack of ranges of work-groups for each compute unit.

A unit takes its newest range, keeps halving it, and runs the first group. With none of its own, it takes
the oldest range of the next unit that has one. A kernel goes to the unit that made it ready.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Collection

from clsim.engine.commands import Command
from clsim.engine.device.policies.base import Policy
from clsim.engine.device.slots import Slots
from clsim.engine.device.starter import Starter
from clsim.engine.groups import Footprint
from clsim.model.device_keys import Dispatch


class WorkStealing(Policy):
    """Each compute unit runs its own newest work, and steals another's oldest when it has none."""

    def __init__(self, limits: Dispatch, slots: Slots, starter: Starter) -> None:
        super().__init__(limits, slots, starter)
        #: For each unit that has work: ranges, each a kernel with its first group and the group after its last.
        self.stacks: dict[int, deque[tuple[Command, int, int]]] = {}
        self.obstacle: Footprint | str = ""
        #: The kernel that started a work-group last.
        self.latest: Command | None = None

    def add(self, kernel: Command) -> None:
        """Push all the kernel's work-groups, as one range, on the stack of the unit that made it ready."""
        self.stacks.setdefault(kernel.unit, deque()).append((kernel, 0, kernel.range.groups))

    def dispatch(self, now: int) -> Footprint | str:
        """Let the units take work until none can. Returns what held up the last to try, or "" if no work is left."""
        self.take_all(now)
        return self.obstacle if self.stacks else ""

    def take_all(self, now: int) -> None:
        """Let the units take work, until none can. What held up the last to try is left in `obstacle`."""
        self.obstacle = ""
        size = self.occupancy.size
        progress = True
        while progress and self.stacks:
            progress = False
            # Owners go first: a unit that has just ended a group keeps the child which that released.
            for unit in sorted(self.stacks):
                progress |= self.take(unit, unit, now)
            victims = self.victims(now)
            for unit in range(size):
                if not victims or unit in victims or not self.occupancy.has_slot(unit):
                    continue
                if self.take(unit, min(victims, key=lambda other: (other - unit) % size), now):
                    progress = True
                    victims = self.victims(now)

    def has_thief(self, unit: int) -> bool:
        """Whether any compute unit other than this one has no work of its own."""
        return len(self.stacks) - (unit in self.stacks) < self.occupancy.size - 1

    def victims(self, now: int) -> Collection[int]:
        """The units to steal from. At a limit on starting kernels, only those with work of a started kernel."""
        if not (self.stacks and self.starter.obstacle(now)):
            return self.stacks
        return [unit for unit, stack in self.stacks.items() if any(kernel.dispatched for kernel, _, _ in stack)]

    def next_groups(self, unit: int, kernel: Command) -> range:
        """The work-groups of a kernel that the unit will run next, one after another, if none is stolen."""
        stack = self.stacks.get(unit)
        if not stack:
            return range(0)
        start = reached = stack[-1][1]
        for other, first, stop in reversed(stack):
            if other is not kernel or first != reached:
                break
            reached = stop
        return range(start, reached)

    def skip(self, unit: int, group: int) -> None:
        """Leave the unit's stack as it would be after running its next work-groups up to this one."""
        stack = self.stacks[unit]
        stop = 0
        while stop <= group:
            kernel, first, stop = stack.pop()
        while stop - first > 1:
            middle = (first + stop) // 2
            if group < middle:
                stack.append((kernel, middle, stop))
                stop = middle
            else:
                first = middle
        if not stack:
            del self.stacks[unit]

    def take(self, unit: int, owner: int, now: int) -> bool:
        """Start one work-group from the owner's stack on `unit`, if that can be done."""
        stack = self.stacks[owner]
        position = -1 if unit == owner else 0
        if not stack[position][0].dispatched and (obstacle := self.starter.obstacle(now)):
            # No other kernel may start, but one that has started must be able to go on.
            self.obstacle = obstacle
            position = next((k for k, (kernel, _, _) in enumerate(stack) if kernel.dispatched), len(stack))
            if position == len(stack):
                return False
        kernel, first, stop = stack[position]
        footprint, _ = self.starter.footprint_at(kernel, first)
        if not self.occupancy.room_on(unit, footprint):
            self.obstacle = footprint
            return False
        del stack[position]
        while stop - first > 1:
            middle = (first + stop) // 2
            self.stacks.setdefault(unit, deque()).append((kernel, middle, stop))
            stop = middle
        if not stack:
            del self.stacks[owner]
        self.latest = kernel
        self.occupancy.take_on(unit, footprint)
        self.starter.start(kernel, first, [unit], footprint, now, 0 if unit == owner else self.limits.steal)
        return True
