"""A command's way from SUBMIT to ready, and from its last group to COMPLETE."""

from __future__ import annotations

from collections.abc import Sequence
from heapq import heappop, heappush
from typing import TYPE_CHECKING

from clsim.engine.clock import Process
from clsim.engine.commands import KERNEL, PENDING, Command, Event, Signal, Wait, events_in
from clsim.model.codes import WAIT_KERNEL

if TYPE_CHECKING:
    from clsim.engine.simulation import Simulation


class Lifecycle:
    def __init__(self, sim: Simulation) -> None:
        self.sim, self.clock, self.latency = sim, sim.clock, sim.latency
        self.backlog, self.tail_calls = sim.device.dispatch.backlog, sim.device.dispatch.tail_calls
        #: When each ordered child that has ended stops adding to the backlog.
        self.in_hand: list[int] = []
        #: Who is waiting, and for what. Whatever is left when the run stalls is the deadlock.
        self.waiting: dict[object, Sequence[Signal]] = {}

    def wait(self, who: object, signals: Sequence[Signal], fragile: bool = False) -> Process:
        statuses = [signal.status for signal in signals]
        if PENDING in statuses and not (fragile and min(statuses) < 0):
            self.waiting[who] = signals
            yield Wait(self.clock, signals, fragile)
            del self.waiting[who]

    def launch(self, command: Command, events: Sequence[Event], gate: Signal | None) -> Process:
        """The process of a device-enqueued command that has something to wait for: events, its flag or both."""
        signals = [*events, gate] if gate else events
        yield from self.wait(command, signals, fragile=True)
        now = self.clock.now
        for event in events:
            event.needed -= 1
            event.collect()
        last = max(signals, key=lambda signal: signal.time)
        if last.time >= command.submit:
            command.unit = last.unit
        failed = self.terminated(command, events)
        if command.kind == KERNEL and not failed:
            delay = self.latency.dependency(command.path)
            now = max(now, last.time + delay)
            if gate and command.flags == WAIT_KERNEL and command.depth > 1:
                after_parent = gate.time + delay + self.latency.parent_end(command.path)
                if after_parent > now:
                    now, last = after_parent, gate
        if self.sim.observer and now > command.submit:
            self.sim.observer.released(command, last)
        if not failed:
            self.ready(command, now)

    def terminated(self, command: Command, events: Sequence[Event]) -> bool:
        """A command never runs if an event of its wait list has failed. It takes that event's status."""
        command.failure = next((event.status for event in events if event.status < 0), 0)
        if command.failure:
            self.release_arguments(command)
            if command.queue.held_until != "complete":
                command.queue.leave(command)
            self.complete(command, self.clock.now)
        return bool(command.failure)

    def ready(self, command: Command, time: int) -> None:
        """`time` may lie ahead."""
        command.ready = time
        if command.kind == KERNEL and command.live:
            self.sim.dispatcher.policy.ready(command, time)
        else:
            self.run_without_groups(command, time, 0)

    def run_without_groups(self, command: Command, start: int, duration: int) -> None:
        command.placeable = command.start = start
        if command.queue.held_until == "start":
            command.queue.later(start, lambda command, now: command.queue.leave(command), command)
        command.queue.later(start + duration, self.end, command)

    def end(self, command: Command, now: int) -> None:
        command.end = now
        if command.queue.held_until == "end":
            command.queue.leave(command)
        if command.kind != KERNEL:
            command.retired = now
            self.complete(command, now)
            return
        if command.args:
            self.release_arguments(command)
        if command.placed and self.sim.dispatcher.ended(command, now):
            return
        if self.backlog and command.ordered and (delay := self.join_backlog(command, now)):
            command.queue.later(now + delay, self.retire, command)
        else:
            self.retire(command, now)

    def release_arguments(self, command: Command) -> None:
        for event in events_in(command.args):
            event.let_go(command)

    def join_backlog(self, command: Command, now: int) -> int:
        while self.in_hand and self.in_hand[0] <= now:
            heappop(self.in_hand)
        delay = self.backlog * len(self.in_hand)
        handling = self.latency.completion(command.path) + self.latency.dependency(command.path)
        heappush(self.in_hand, now + delay + handling)
        return delay

    def retire(self, command: Command, now: int) -> None:
        """The runtime has seen the kernel's END."""
        command.retired = now
        if command.ended:
            command.ended.fire(now, command.unit)
        command.open -= 1
        if not command.open and not self.completes_later(command, now):
            self.complete(command, now)

    def completes_later(self, command: Command, now: int) -> bool:
        if delay := self.latency.completion(command.path):
            command.queue.later(now + delay, self.complete, command)
        return delay > 0

    def complete(self, command: Command, now: int) -> None:
        """Complete it, and each ancestor that was waiting for nothing else."""
        while True:
            command.complete = now
            self.sim.completed += 1
            if command.queue.held_until == "complete":
                command.queue.leave(command)
            if event := command.event:
                event.fire(now, command.unit, command.failure)
                event.collect()
            parent = command.parent
            if parent is None:
                return
            if command.failure:
                parent.failure = parent.failure or command.failure
            parent.open -= 1
            if parent.open:
                return
            parent.unit = command.unit
            if not (self.tail_calls and command.flags == WAIT_KERNEL) and self.completes_later(parent, now):
                return
            command = parent
