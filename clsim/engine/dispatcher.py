"""The process that places work-groups. A policy chooses which and where; the limits and the timing are here."""

from __future__ import annotations

from operator import attrgetter
from typing import TYPE_CHECKING

from clsim.engine.clock import NEVER, PARTS, PLACE, Agenda
from clsim.engine.commands import Command
from clsim.engine.occupancy import Occupancy, Release, Shape, Usage
from clsim.engine.policies import POLICIES

if TYPE_CHECKING:
    from clsim.engine.simulation import Simulation

_BY_ID = attrgetter("id")


class Dispatcher:
    def __init__(self, sim: Simulation) -> None:
        self.sim, self.latency = sim, sim.latency
        limits = sim.device.dispatch
        self.occupancy = Occupancy(sim.device)
        self.usage = Usage(self.occupancy)
        self.most_running, self.launch_interval = limits.running_kernels or NEVER, limits.launch_interval
        self.group_interval = round(limits.group_interval * PARTS)
        self.running = self.peak_running = self.next_launch = self.busy_until = 0
        self.agenda: Agenda[Command | Release] = Agenda(sim.clock, PLACE)
        self.policy = POLICIES[limits.policy](sim, self)
        sim.clock.start(self.agenda.serve(self.dispatch))

    def offer(self, command: Command, time: int) -> None:
        """The kernel can be placed from `time` on."""
        command.placeable = time
        self.agenda.at(time).append(command)

    def dispatch(self, due: list[Command | Release], now: int) -> None:
        if due:
            kernels = []
            for entry in due:
                if isinstance(entry, Command):
                    kernels.append(entry)
                else:
                    self.occupancy.release(entry.shape, entry.units)
            kernels.sort(key=_BY_ID)
            self.policy.add(kernels)
        blocked = self.policy.place(now)
        self.occupancy.refilling = False
        self.usage.note(now)
        if observer := self.sim.observer:
            key = self.occupancy.binding_limit(blocked) if isinstance(blocked, Shape) else blocked
            observer.dispatched(now, key, self.usage.levels)

    def refusal(self, now: int) -> str:
        """The key that keeps one more kernel from starting now, if any."""
        if self.running >= self.most_running:
            return "dispatch.running_kernels"
        if now < self.next_launch:
            self.agenda.at(self.next_launch)
            return "dispatch.launch_interval"
        return ""

    def shape_at(self, command: Command, group: int) -> tuple[Shape, int]:
        """The shape of a group, and the end of the run of groups that share it."""
        space = command.range
        if space.uniform:
            return command.shape, space.groups
        asked = command.shape.memory - self.occupancy.limits.local_memory_overhead
        shape = self.occupancy.shape_of(space.items_in(group), asked, command.body.registers, command.depth > 0)
        return shape, space.end_of_shape(group)

    def start(self, command: Command, first: int, units: list[int], shape: Shape, now: int, delay: int = 0) -> None:
        """Groups from `first` on have been given `units`, and get going after `delay`."""
        time = now + delay
        if self.group_interval:
            served = max(self.busy_until, now * PARTS)
            self.busy_until = served + len(units) * self.group_interval
            time = served // PARTS + delay
        if command.placed:
            command.start = min(command.start, time)
        else:
            self.running += 1
            if self.running > self.peak_running:
                self.peak_running = self.running
            self.next_launch = now + self.launch_interval
            if command.queue.held_until == "start":
                command.queue.leave(command)
            if command.parent:
                command.start = time = time + self.latency.setup(command.path)
                time += self.latency.start(command.path)
            else:
                command.start = time
                time += self.latency.host_start(command.path)
        command.placed += len(units)
        self.sim.units.begin(command, first, units, shape, now, time)

    def ended(self, command: Command, now: int) -> bool:
        """A kernel has ended. True if the policy will retire it later."""
        if self.running == self.most_running:
            self.agenda.at(now)
        self.running -= 1
        return self.policy.ended(command)
