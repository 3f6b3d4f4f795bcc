"""One line of kernels. The kernel at its head dispatches all its work-groups before the next dispatches any."""

from __future__ import annotations

from collections import deque

from clsim.engine.commands import Command
from clsim.engine.device.policies.base import Policy
from clsim.engine.device.slots import Slots
from clsim.engine.device.starter import Starter
from clsim.engine.groups import Footprint
from clsim.model.device_keys import Dispatch


class FirstCome(Policy):
    """Kernels are served in the order in which they became dispatchable. One with no room holds up all behind it."""

    keeps_order = True

    def __init__(self, limits: Dispatch, slots: Slots, starter: Starter) -> None:
        super().__init__(limits, slots, starter)
        self.line: deque[Command] = deque()

    def add(self, kernel: Command) -> None:
        """Put the kernel at the end of the line."""
        self.line.append(kernel)

    def refilling_kernel(self) -> Command | None:
        """The kernel at the head of the line, which must not be empty."""
        return self.line[0]

    def give_way(self) -> bool:
        """When the head may not start, move a kernel that has started ahead of it. Returns whether there was one."""
        return False

    def dispatch(self, now: int) -> Footprint | str:
        """Start work-groups from the head of the line until one is held up. Returns what holds it up, or ""."""
        line = self.line
        starter = self.starter
        burst = self.limits.refill_burst if self.slots.last_freed == now else None
        while line:
            kernel = line[0]
            first = kernel.dispatched
            if not first and (obstacle := starter.obstacle(now)):
                if self.give_way():
                    continue
                return obstacle
            footprint, stop = starter.footprint_at(kernel, first)
            if burst and not kernel.body.counted:
                units = self.occupancy.take_in_bursts(footprint, stop - first, burst)
            else:
                units = self.occupancy.take(footprint, stop - first)
            if not units:
                return footprint
            if first:
                # Later groups fill the freed slots in the order of the units. List scheduling relies on that.
                units.sort()
            starter.start(kernel, first, units, footprint, now)
            if kernel.dispatched < stop:
                return footprint
            if stop == kernel.range.groups:
                line.popleft()
        return ""


class NewestFirst(FirstCome):
    """The newest kernel goes to the head, so a tree is walked depth first."""

    keeps_order = False

    def __init__(self, limits: Dispatch, slots: Slots, starter: Starter) -> None:
        super().__init__(limits, slots, starter)
        self.overtaken: list[Command] = []

    def add(self, kernel: Command) -> None:
        """Put the kernel at the head of the line, even ahead of one that is partly dispatched."""
        if self.line and self.line[0].dispatched:
            self.overtaken.append(self.line[0])
        self.line.appendleft(kernel)

    def give_way(self) -> bool:
        """Move the latest kernel that was overtaken while partly dispatched back to the head, if there is one."""
        while self.overtaken:
            kernel = self.overtaken.pop()
            if kernel.dispatched < kernel.range.groups:
                self.line.remove(kernel)
                self.line.appendleft(kernel)
                return True
        return False
