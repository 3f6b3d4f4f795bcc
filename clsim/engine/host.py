"""The host program, and the requests of its `arrivals` steps: a process for each."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from clsim.engine.clock import Process
from clsim.engine.cohorts import WHOLE_GROUP, Caller
from clsim.engine.commands import BARRIER, KERNEL, MARKER, TRANSFER, Command, Event, Signal
from clsim.engine.event_steps import set_user_event
from clsim.engine.host_queue import HostQueue
from clsim.engine.observer import HostSpan
from clsim.engine.targets import Targets
from clsim.errors import InputError, Place
from clsim.files.limits import COMMANDS
from clsim.model import draws
from clsim.model.expressions import Expr
from clsim.model.frame import Launch
from clsim.model.steps import (
    Arrivals,
    Compute,
    Enqueue,
    EventStep,
    KernelCall,
    Let,
    QueueStep,
    Repeat,
    Step,
    Transfer,
)
from clsim.model.terms import CALL

if TYPE_CHECKING:
    from clsim.engine.simulation import Simulation


class Thread(Caller):
    """The host's own steps (number 0), or one request's. `group` holds the round of the innermost loop."""

    __slots__ = ("commands", "marks", "number", "stale")

    def __init__(self, launch: Launch, number: int) -> None:
        super().__init__(launch)
        self.number, self.events = number, {}
        self.commands: list[Command] = []
        #: In a loop, a name stands for its events from the mark on. The mark of a stale name is the last round's.
        self.marks: dict[str, int] = {}
        self.stale: frozenset[str] = frozenset()

    def __str__(self) -> str:
        return f"request {self.number} on the host" if self.number else "the host"

    def remember(self, name: str, event: Event, item: int = WHOLE_GROUP) -> None:
        self.events.setdefault(name, []).append(event)

    def named(self, name: str) -> Sequence[Event]:
        return self.events.get(name, [])[self.marks.get(name, 0) :]

    def renew(self, name: str, mark: int) -> None:
        if name in self.stale:
            self.stale, self.marks[name] = self.stale - {name}, mark

    def rounds(self, step: Repeat, times: int) -> Iterator[None]:
        """Enter each round of a loop, and leave the loop after the last."""
        launch, outer_round, marks, stale = self.launch, self.group, dict(self.marks), self.stale
        before = {name: len(self.events.get(name, ())) for name in step.events}
        self.launch = Launch(launch.params, draws.bits(self, step.site))
        for index in range(times):
            self.group, self.stale = index, step.events
            yield
        self.launch, self.group, self.marks, self.stale = launch, outer_round, marks, stale
        for name, mark in before.items():
            self.renew(name, mark)


class Request(NamedTuple):
    """One arrival: its step's name, when it came, whether it is part of the warm-up, and what it enqueued."""

    name: str
    time: int
    warm_up: bool
    commands: list[Command]


class Host:
    def __init__(self, sim: Simulation, program: Launch) -> None:
        self.sim, self.clock, self.targets = sim, sim.clock, Targets(sim, on_device=False)
        self.queues = {name: HostQueue(sim, name, queue) for name, queue in sim.scenario.queues.items()}
        self.default_queue = sim.device_queues.get("default")
        self.requests: list[Request] = []
        #: When the runtime can take its next enqueue call, and move more data in each direction.
        self.next_call = 0
        self.engines: dict[str, int] = {}
        sim.clock.start(self.thread(Thread(program, 0), sim.scenario.host))

    def take_engine(self, direction: str, ready: int, duration: int) -> int:
        start = max(ready, self.engines.get(direction, 0))
        self.engines[direction] = start + duration
        return start

    def thread(self, thread: Thread, steps: Sequence[Step]) -> Process:
        yield from self.run(thread, steps)
        for queue in self.queues.values():  # releasing a queue flushes it
            queue.flush()

    def run(self, thread: Thread, steps: Sequence[Step]) -> Process:
        for step in steps:
            if isinstance(step, Enqueue):
                mark = len(thread.events.get(step.event, ()))
                yield from self.enqueue(thread, step)
                thread.renew(step.event, mark)
            elif isinstance(step, EventStep) and step.action == "create_user_event":
                self.create_user_event(thread, step)
            elif step.guard and not step.guard.get(thread):
                continue
            elif isinstance(step, Let):
                step.bind(thread)
            elif isinstance(step, Compute):
                yield from self.clock.until(self.clock.now + step.time.get(thread))
            elif isinstance(step, EventStep):
                yield from self.on_events(thread, step)
            elif isinstance(step, QueueStep):
                yield from self.on_queues(thread, step)
            elif isinstance(step, Repeat):
                yield from self.repeat(thread, step)
            elif isinstance(step, Arrivals):
                source = self.fork(thread, step, draws.bits(thread, step.site), thread.number)
                self.clock.start(self.arrivals(source, step))

    def count(self, count: Expr[int], thread: Thread) -> range:
        COMMANDS.check(times := count.get(thread), count.place)
        return range(times)

    def block(self, thread: Thread, signals: Sequence[Signal]) -> Process:
        since = self.clock.now
        yield from self.sim.lifecycle.wait(thread, signals)
        if self.clock.now > since:
            yield from self.clock.until(self.clock.now + self.sim.latency.host_wake(draws.bits(thread, since)))
            if self.sim.observer:
                self.sim.observer.host_woke(thread.number, since, self.clock.now, signals)

    def repeat(self, thread: Thread, step: Repeat) -> Process:
        for _ in thread.rounds(step, len(self.count(step.times, thread))):
            commands = len(self.sim.commands)
            yield from self.run(thread, step.steps)
            if len(self.sim.commands) == commands:
                self.sim.spend(step.place)

    def fork(self, outer: Thread, step: Arrivals, path: int, number: int) -> Thread:
        thread = Thread(Launch(outer.launch.params, path), number)
        thread.lets, thread.marks, thread.stale = dict(outer.lets), dict(outer.marks), step.events
        thread.events = outer.events | {name: list(outer.events.get(name, ())) for name in step.events}
        return thread

    def arrivals(self, source: Thread, step: Arrivals) -> Process:
        requests, origin = self.count(step.requests, source), self.clock.now
        warm_up = step.warm_up.get(source) if step.warm_up else len(requests) // 10
        for index in requests:
            source.group = index
            if step.at:
                if (time := origin + step.at.get(source)) < self.clock.now:
                    raise InputError(
                        f"request {index:,} arrives before the one ahead of it", step.at.place, "Sort them."
                    )
                yield from self.clock.until(time)
            request = self.fork(source, step, source.launch.path, len(self.requests) + 1)
            request.group = index
            self.requests.append(Request(step.name, self.clock.now, index < warm_up, request.commands))
            if self.sim.observer:
                self.sim.observer.origins[request.number] = source.number, origin
            self.clock.start(self.thread(request, step.steps))
            if step.interval and index + 1 < len(requests):
                yield self.clock.timeout(step.interval.get(source))

    def create_user_event(self, thread: Thread, step: EventStep) -> None:
        name = step.events[0].name
        thread.renew(name, len(thread.events.get(name, ())))
        if not step.guard or step.guard.get(thread):
            self.sim.spend(step.place)
            thread.remember(name, Event(None, name, step.place))

    def on_events(self, thread: Thread, step: EventStep) -> Process:
        events = thread.resolve(step.events)
        if step.action == "set_user_event_status":
            for event in events:
                set_user_event(self.sim, event, step.status.get(thread), step.place, None, thread.number, 0)
            return
        for event in events:
            if event.command and isinstance(event.command.queue, HostQueue):
                event.command.queue.flush()
        yield from self.block(thread, events)

    def on_queues(self, thread: Thread, step: QueueStep) -> Process:
        name = step.queue.get(thread) if step.queue else None
        if step.action == "set_default_device_queue":
            if not (self.sim.device.enqueues and self.sim.device.device_queue.replaceable_default):
                raise InputError(f"'{self.sim.device.name}' cannot replace its default device queue", step.place)
            self.default_queue = self.sim.device_queues[str(name)]
            return
        queues = [self.queues[name]] if name else list(self.queues.values())
        for queue in queues:
            queue.flush()
        if step.action == "finish":
            yield from self.block(thread, [event for queue in queues for event in queue.frontier])

    def enqueue(self, thread: Thread, step: Enqueue) -> Process:
        if step.guard and not step.guard.varies & CALL and not step.guard.get(thread):
            return
        previous: list[Event] = []
        for i in self.count(step.calls, thread):
            thread.i = i
            if step.guard and not step.guard.get(thread):
                continue
            queue = self.queues[step.queue.get(thread)] if step.queue else next(iter(self.queues.values()))
            yield from self.wait_for_room(thread, queue)
            queue.enter()
            path, latency = draws.bits(thread, step.site) if self.sim.is_random else 0, self.sim.latency
            begins = max(self.clock.now, self.next_call)
            cost = latency.host_enqueue(path) + (0 if self.sim.commands else latency.host_first_enqueue(path))
            self.next_call = begins + cost
            if self.sim.observer and self.next_call > self.clock.now:
                self.sim.observer.host[thread.number].append(HostSpan(self.clock.now, self.next_call))
            yield from self.clock.until(begins)
            event = self.issue(thread, step, queue, path, previous)
            previous = [event] if step.chain else []
            yield from self.clock.until(begins + cost)
            if isinstance(step.what, Transfer) and step.what.blocking:
                queue.flush()
                yield from self.block(thread, [event])
        thread.i = 0

    def wait_for_room(self, thread: Thread, queue: HostQueue) -> Process:
        since = self.clock.now
        while queue.commands >= queue.depth:
            queue.flush()
            queue.vacancy = queue.vacancy or Signal("vacancy", None)
            yield from self.block(thread, [queue.vacancy])
        queue.blocked_time += self.clock.now - since

    def issue(self, thread: Thread, step: Enqueue, queue: HostQueue, path: int, previous: list[Event]) -> Event:
        what, transfer = step.what, ("", 0)
        if isinstance(what, KernelCall):
            kind, name = KERNEL, what.kernel.get(thread)
        elif what:
            kind, name = TRANSFER, what.name.get(thread)
            transfer = what.direction.get(thread), self.transfer_time(what, thread, path)
        else:
            kind, name = (BARRIER, "(barrier)") if step.action == "enqueue_barrier" else (MARKER, "(marker)")
        command = Command(kind, name, thread.launch, path, queue, self.default_queue, self.clock.now)
        if isinstance(what, KernelCall):
            self.prepare(command, what, thread, step.place)
        self.sim.accept(command, step.place)
        command.by_group = thread.number
        event = command.event = Event(command, step.event, step.place)
        events = thread.resolve(step.wait_for) + previous
        queue.add(command, events, not what and not step.wait_for, step.delay.get(thread), transfer)
        if thread.number:
            thread.commands.append(command)
        if step.event:
            thread.remember(step.event, event)
        return event

    def prepare(self, command: Command, call: KernelCall, thread: Thread, place: Place) -> None:
        args = {name: value.get(thread) for name, value in call.args}
        if refusal := self.targets.apply(self.targets.of(call, thread, place), command, args):
            raise InputError(
                f"'{command.name}' cannot be launched on '{self.sim.device.name}': {refusal.reason}", place
            )

    def transfer_time(self, transfer: Transfer, thread: Thread, path: int) -> int:
        if transfer.time:
            return transfer.time.get(thread)
        assert transfer.bytes
        size, rate = transfer.bytes.get(thread), self.sim.device.transfers.bytes_per_second
        return self.sim.latency.transfer(path) + (round(size * 1e9 / rate) if rate else 0)
