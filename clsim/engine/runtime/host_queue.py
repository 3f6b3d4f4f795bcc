"""A host queue: a SimPy process that takes each submitted command to the point where it is ready."""

from __future__ import annotations

from collections import deque
from collections.abc import Generator, Sequence
from typing import Any, NamedTuple

import simpy

from clsim.engine.clock import NEVER, Process
from clsim.engine.commands import BARRIER, KERNEL, PENDING, Command, Event, Queue, Signal
from clsim.engine.costs.host import QueueCosts
from clsim.engine.hooks import Hooks
from clsim.engine.runtime.context import Context
from clsim.model import queues


class Entry(NamedTuple):
    """A command, the earlier commands of its queue that it must follow, and what tells it that it is ready."""

    command: Command
    earlier: Sequence[Event]
    released: simpy.Event
    #: Fires when the kernel that is ahead of it in its hardware channel lets it pass.
    channel: Signal | None = None


class HostQueue(Queue):
    """One copy of a host queue, on the device of `context`. Making it starts its process."""

    def __init__(self, name: str, asked: queues.HostQueue, context: Context, hooks: Hooks) -> None:
        super().__init__(name, context.device.name)
        limits = context.device.described.host_queue
        self.context = context
        self.costs = QueueCosts(context.device.described, asked)
        self.ledger = context.ledger
        self.clock = context.ledger.clock
        self.hooks = hooks
        self.channels = context.device.board.channels
        self.out_of_order = asked.out_of_order and limits.out_of_order
        self.auto_flush = asked.auto_flush or limits.submits_at_once
        self.priority = asked.priority
        self.depth = limits.depth or NEVER
        self.unflushed: list[Entry] = []
        self.submitted: deque[Entry] = deque()
        #: One signal for each thread that waits for room, which fires when a command leaves. And the time they waited.
        self.vacancies: deque[Signal] = deque()
        self.blocked_time = 0
        #: When these have finished, so has every command so far.
        self._frontier: list[Event] = []
        self._barrier: list[Event] = []
        self._one_by_one = not self.out_of_order or limits.first_in_first_out
        self._work_to_do = self.clock.env.event()
        self.clock.env.process(self._run())
        context.host_queues.append(self)

    def add(self, command: Command, follows_all: bool) -> Process:
        """Put a command at the end. With `follows_all`, it follows all earlier ones even in an out-of-order queue.

        Returns the wait, for the command's own process, until it is ready or has failed.
        """
        assert command.event
        if follows_all or not self.out_of_order:
            earlier = self._frontier
            self._frontier = [command.event]
        else:
            earlier = self._barrier
            self._frontier.append(command.event)
        if command.kind == BARRIER and not command.buffer:
            self._barrier = [command.event]
        entry = Entry(command, earlier, self.clock.env.event())
        self.unflushed.append(entry)
        if self.auto_flush:
            self.flush()
        return (event for event in (entry.released,))

    def flush(self) -> None:
        """Submit the commands that have been enqueued."""
        if not self.unflushed:
            return
        now = self.clock.now
        for entry in self.unflushed:
            entry.command.submit = now + self.costs.submit(entry.command.path)
            self.hooks.flushed(entry.command, now)
            self.submitted.append(self._in_channel(entry) if self.channels.count else entry)
        self.unflushed = []
        if not self._work_to_do.triggered:
            self._work_to_do.succeed()

    def unfinished(self) -> list[Event]:
        """What `finish` must wait for."""
        pending = [event for event in self._frontier if event.status == PENDING]
        if len(self._frontier) > len(pending) + 1:
            # Of the commands that are done, only the latest can still make one that follows them all wait.
            latest = max(self._frontier, key=lambda event: event.time)
            self._frontier = [latest, *pending]
        return pending

    def leave(self, command: Command) -> None:
        """A command is complete. The thread that has waited longest for room in the queue may go on."""
        super().leave(command)
        if self.vacancies:
            vacancy = self.vacancies.popleft()
            vacancy.command = command
            vacancy.fire(self.clock.now)

    def _in_channel(self, entry: Entry) -> Entry:
        command = entry.command
        if self.channels.keeps_back(command, (*entry.earlier, *command.wait_list)) or command.kind != KERNEL:
            return entry
        return entry._replace(channel=self.channels.take(command, not self.out_of_order))

    def _run(self) -> Process:
        while True:
            yield self._work_to_do
            ahead = None
            while self.submitted:
                entry = self.submitted.popleft()
                if self._one_by_one:
                    yield from self._release(entry, ahead)
                    ahead = entry.command
                else:
                    self.clock.env.process(self._release(entry, None))
            self._work_to_do = self.clock.env.event()

    def _release(self, entry: Entry, ahead: Command | None) -> Process:
        """Wait until a command is ready. `ahead` is the one that has held it back until now, if there is one."""
        clock = self.clock
        command = entry.command
        arrival = command.submit + self.costs.arrival(command)
        if ahead and clock.now > arrival:
            self.hooks.held_in_line(command, ahead, clock.now)
        yield from clock.until(arrival)
        its_turn = clock.now
        yield from self.ledger.wait(command, entry.earlier)
        yield from self.ledger.wait(command, command.wait_list, wake_on_failure=True)
        command.failure = next((event.status for event in command.wait_list if event.status < 0), 0)
        events = [*entry.earlier, *command.wait_list]
        after = [event.time + (0 if command.failure else self.costs.after(event, command)) for event in events]
        self.hooks.host_released(command, entry.earlier, after, its_turn)
        if not command.failure:
            ready = max([clock.now, *after])
            if entry.channel:
                ready = yield from self._pass_channel(command, entry.channel, ready)
            yield from clock.until(ready + command.delay)
            command.ready = command.dispatchable = clock.now
            if command.kind == KERNEL and command.groups_left:
                self._fetch_and_launch(command, arrival)
        self.channels.released(command, clock.now)
        entry.released.succeed()

    def _pass_channel(self, kernel: Command, ahead: Signal, otherwise: int) -> Generator[simpy.Event, Any, int]:
        """Wait for the kernel ahead in the channel. Returns when this one is ready, which is `otherwise` or later."""
        yield from self.ledger.wait(kernel, [ahead])
        free = ahead.time + (self.costs.after_channel(kernel) if isinstance(ahead, Event) else 0)
        if free > otherwise:
            self.hooks.held_in_channel(kernel, ahead)
        return max(free, otherwise)

    def _fetch_and_launch(self, kernel: Command, arrival: int) -> None:
        fetched = arrival + self.costs.fetch(kernel)
        if fetched > kernel.ready:
            self.hooks.fetched_late(kernel)
        kernel.dispatchable = max(kernel.ready, fetched) + self.costs.launch(kernel)
