"""A host queue: a SimPy process that takes each submitted command to the point where it is ready."""

from __future__ import annotations

from collections import deque

import simpy

from clsim.engine.clock import NEVER, Process
from clsim.engine.commands import BARRIER, KERNEL, PENDING, Command, Event, Queue, Signal
from clsim.engine.costs.host import QueueCosts
from clsim.engine.hooks import Hooks
from clsim.engine.runtime.context import Context
from clsim.model import queues


class Entry:
    """A command, the earlier commands of its queue that it must follow, and what tells it that it is ready."""

    __slots__ = ("arrival", "channel", "command", "earlier", "released")

    def __init__(self, command: Command, earlier: list[Event], released: simpy.Event) -> None:
        self.command = command
        self.earlier = earlier
        self.released = released
        #: Fires when the kernel that is ahead of it in its hardware channel lets it pass.
        self.channel: Signal | None = None
        #: When it reaches the device.
        self.arrival = 0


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
        self.channels = context.device.physical.channels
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
        #: What the process waits for while it is idle.
        self._work_to_do: simpy.Event | None = None
        self.clock.process(self._run())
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
        entry = Entry(command, earlier, self.clock.event())
        self.unflushed.append(entry)
        if self.auto_flush:
            self.flush()
        return self._until_ready(entry)

    def flush(self) -> None:
        """Submit the commands that have been enqueued."""
        if not self.unflushed:
            return
        now = self.clock.now
        for entry in self.unflushed:
            entry.command.submit = now + self.costs.submit(entry.command.path)
            self.hooks.flushed(entry.command, now)
            if self.channels.count:
                entry.channel = self._take_channel(entry)
            self.submitted.append(entry)
        self.unflushed = []
        if self._work_to_do is not None:
            self.clock.schedule(self._work_to_do, now)
            self._work_to_do = None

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

    def _take_channel(self, entry: Entry) -> Signal | None:
        command = entry.command
        if self.channels.keeps_back(command, [*entry.earlier, *command.wait_list]) or command.kind != KERNEL:
            return None
        return self.channels.take(command, not self.out_of_order)

    def _run(self) -> Process:
        """Sleep until commands are submitted. Release them one by one, or out of order each when it can go."""
        clock = self.clock
        while True:
            ahead: Command | None = None
            while self.submitted:
                entry = self.submitted.popleft()
                command = entry.command
                entry.arrival = command.submit + self.costs.arrival(command)
                now = clock.now
                if ahead and now > entry.arrival:
                    self.hooks.held_in_line(command, ahead, now)
                its_turn = max(now, entry.arrival)
                if not _may_wait(entry):
                    self._release(entry, its_turn)
                elif self._one_by_one:
                    yield from self._wait_and_release(entry, its_turn)
                else:
                    clock.process(self._wait_and_release(entry, its_turn))
                if self._one_by_one:
                    yield entry.released
                    ahead = command
            self._work_to_do = clock.event()
            yield self._work_to_do

    def _wait_and_release(self, entry: Entry, its_turn: int) -> Process:
        command = entry.command
        if command.wait_list:  # Which of its events fails it depends on when it looks.
            yield from self.clock.until(its_turn)
        if wait := self.ledger.wait(command, entry.earlier):
            yield wait
        if command.wait_list:
            if wait := self.ledger.wait(command, command.wait_list, wake_on_failure=True):
                yield wait
            command.failure = next((event.status for event in command.wait_list if event.status < 0), 0)
        if entry.channel and not command.failure and (wait := self.ledger.wait(command, [entry.channel])):
            yield wait
        self._release(entry, its_turn)

    def _release(self, entry: Entry, its_turn: int) -> None:
        """What a command waited for is over. Work out when it is ready, and have its process go on then."""
        command = entry.command
        ready = its_turn
        after = []
        for event in [*entry.earlier, *command.wait_list]:
            after.append(event.time + (0 if command.failure else self.costs.after(event, command)))
            ready = max(ready, after[-1])
        self.hooks.host_released(command, entry.earlier, after, its_turn)
        if not command.failure:
            if ahead := entry.channel:
                free = ahead.time + (self.costs.after_channel(command) if isinstance(ahead, Event) else 0)
                if free > ready:
                    self.hooks.held_in_channel(command, ahead)
                    ready = free
            ready += command.delay
        self.clock.schedule(entry.released, ready)

    def _until_ready(self, entry: Entry) -> Process:
        """This is a part of the command's own process."""
        yield entry.released
        command = entry.command
        now = self.clock.now
        if not command.failure:
            command.ready = command.dispatchable = now
            if command.kind == KERNEL and command.groups_left:
                self._fetch_and_launch(command, entry.arrival)
        self.channels.released(command, now)

    def _fetch_and_launch(self, kernel: Command, arrival: int) -> None:
        fetched = arrival + self.costs.fetch(kernel)
        if fetched > kernel.ready:
            self.hooks.fetched_late(kernel)
        kernel.dispatchable = max(kernel.ready, fetched) + self.costs.launch(kernel)


def _may_wait(entry: Entry) -> bool:
    if entry.command.wait_list or (entry.channel and entry.channel.status == PENDING):
        return True
    return any(event.status == PENDING for event in entry.earlier)
