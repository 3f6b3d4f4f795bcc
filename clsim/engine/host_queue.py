"""A host queue: a process that takes each submitted command to the point where it is ready."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from clsim.engine.clock import NEVER, Process
from clsim.engine.commands import BARRIER, KERNEL, TRANSFER, Command, Event, Signal
from clsim.engine.queues import Queue
from clsim.model import scenario

if TYPE_CHECKING:
    from clsim.engine.simulation import Simulation


class Entry(NamedTuple):
    """A command, its wait list, and the earlier commands of its queue that it must follow."""

    command: Command
    events: Sequence[Event]
    earlier: Sequence[Event]
    delay: int
    #: Of a transfer: its direction, and how long it takes.
    transfer: tuple[str, int]


class HostQueue(Queue):
    def __init__(self, sim: Simulation, name: str, described: scenario.HostQueue) -> None:
        super().__init__(sim, name)
        self.out_of_order, self.auto_flush = described
        self.depth = sim.device.host_queue.depth or NEVER
        self.unflushed: list[Entry] = []
        self.submitted: deque[Entry] = deque()
        #: When these have finished, so has every command so far.
        self.frontier: list[Event] = []
        self.barrier: list[Event] = []
        #: Fires when a command next leaves the queue. How long callers have waited for that.
        self.vacancy: Signal | None = None
        self.blocked_time = 0
        self.wake = sim.clock.event()
        sim.clock.start(self.run())

    def add(
        self,
        command: Command,
        events: Sequence[Event],
        everything: bool,
        delay: int,
        transfer: tuple[str, int],
    ) -> None:
        """With `everything`, the command follows all earlier ones even in an out-of-order queue."""
        assert command.event
        if everything or not self.out_of_order:
            earlier, self.frontier = self.frontier, [command.event]
        else:
            earlier = self.barrier
            self.frontier.append(command.event)
        if command.kind == BARRIER:
            self.barrier = [command.event]
        self.unflushed.append(Entry(command, events, earlier, delay, transfer))
        if self.auto_flush:
            self.flush()

    def flush(self) -> None:
        for entry in self.unflushed:
            entry.command.submit = self.sim.clock.now + self.sim.latency.host_submit(entry.command.path)
            if self.sim.observer:
                self.sim.observer.flushed[entry.command.id] = self.sim.clock.now
        self.submitted += self.unflushed
        self.unflushed = []
        if self.submitted and not self.wake.triggered:
            self.wake.succeed()

    def leave(self, command: Command) -> None:
        super().leave(command)
        if vacancy := self.vacancy:
            self.vacancy, vacancy.command = None, command
            vacancy.fire(self.sim.clock.now, 0)

    def run(self) -> Process:
        one_by_one = not self.out_of_order or self.sim.device.host_queue.first_in_first_out
        while True:
            yield self.wake
            ahead = None
            while self.submitted:
                entry = self.submitted.popleft()
                launch = self.launch(entry, ahead)
                if one_by_one:
                    yield from launch
                    ahead = entry.command
                else:
                    self.sim.clock.start(launch)
            self.wake = self.sim.clock.event()

    def launch(self, entry: Entry, ahead: Command | None) -> Process:
        """`ahead` is the command that has held this one back until now, if there is one."""
        sim, clock, latency, observer = self.sim, self.sim.clock, self.sim.latency, self.sim.observer
        command, events, earlier, delay, (direction, duration) = entry
        arrival = command.submit + latency.host_arrival(command.path)
        if observer and ahead and clock.now > arrival:
            observer.in_line(command, ahead, clock.now)
        yield from clock.until(arrival)
        turn = clock.now
        yield from sim.lifecycle.wait(command, earlier)
        yield from sim.lifecycle.wait(command, events, fragile=True)
        failed = sim.lifecycle.terminated(command, events)
        own, other = (0, 0) if failed else (latency.host_order(command.path), latency.host_dependency(command.path))
        after = [e.time + (own if e.command and e.command.queue is self else other) for e in (*earlier, *events)]
        if observer:
            observer.host_released(command, earlier, events, after, turn)
            observer.delays[command.id] = 0 if failed else delay
        if failed:
            return
        yield from clock.until(max([clock.now, *after]) + delay)
        command.ready = ready = clock.now
        if command.kind == KERNEL and command.live:
            fetched = arrival + latency.host_fetch(command.path)
            fetched += 0 if command.id else latency.host_first_fetch(command.path)
            if observer and fetched > ready:
                observer.fetched_late(command)
            sim.dispatcher.offer(command, max(ready, fetched) + latency.host_launch(command.path))
        else:
            start = sim.host.take_engine(direction, ready, duration) if command.kind == TRANSFER else ready
            sim.lifecycle.run_without_groups(command, start, duration)
