"""Scheduler rounds, as in AMD's ROCm and Intel's GPU runtime.

An enqueue only leaves a record. When the host-launched kernel has ended, a scheduler runs: it retires the last
batch, launches children that are ready, and runs again when all of those have ended.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from heapq import heappop, heappush
from typing import TYPE_CHECKING

from clsim.engine.clock import NEVER, ROUND, Alarm, Process
from clsim.engine.commands import Command
from clsim.engine.observer import Cause
from clsim.engine.policies.first_come import FirstCome

if TYPE_CHECKING:
    from clsim.engine.dispatcher import Dispatcher
    from clsim.engine.simulation import Simulation


class Rounds(FirstCome):
    def __init__(self, sim: Simulation, dispatcher: Dispatcher) -> None:
        super().__init__(sim, dispatcher)
        #: Each host-launched kernel's scheduler, by the kernels of its tree that have had children.
        self.schedulers: dict[Command, Scheduler] = {}

    def scheduler(self, parent: Command) -> Scheduler:
        line = [parent]
        while line[-1] not in self.schedulers and (above := line[-1].parent):
            line.append(above)
        scheduler = self.schedulers.get(line[-1]) or Scheduler(self.sim)
        self.schedulers.update(dict.fromkeys(line, scheduler))
        return scheduler

    def ready(self, command: Command, time: int) -> None:
        assert command.parent
        command.queue.later(time, self.scheduler(command.parent).offer, command)

    def ended(self, command: Command) -> bool:
        if command.parent or command.children:
            self.scheduler(command.parent or command).ended(command)
            return True
        return False


class Scheduler:
    def __init__(self, sim: Simulation) -> None:
        self.sim, self.limits = sim, sim.device.dispatch
        #: Oldest first, each with the scheduler thread in whose slots it lies.
        self.ready: list[tuple[int, Hashable, Command]] = []
        self.calls: Counter[tuple[Command | None, int, int]] = Counter()
        self.batch: list[Command] = []
        self.running = 1  # the host-launched kernel
        self.busy = False

    def offer(self, command: Command, now: int) -> None:
        heappush(self.ready, (command.id, self.thread(command), command))
        self.wake("ready", command)

    def thread(self, command: Command) -> Hashable:
        """Successive calls of a work-item fill adjacent slots, and each thread scans `round_stride` of them."""
        if self.limits.round_stride == 1:
            return command.id
        caller = command.parent, command.by_group, command.by_item
        self.calls[caller] += 1
        return caller, (self.calls[caller] - 1) // self.limits.round_stride

    def ended(self, command: Command) -> None:
        self.batch.append(command)
        self.running -= 1
        self.wake("end", command)

    def wake(self, what: str, command: Command) -> None:
        if not self.running and not self.busy:
            self.busy = True
            self.sim.clock.start(self.round(Cause(what, self.sim.clock.now, command.id)))

    def round(self, cause: Cause) -> Process:
        sim, clock = self.sim, self.sim.clock
        yield clock.timeout(self.limits.round_time)
        batch, self.batch = self.batch, []
        for command in batch:
            sim.lifecycle.retire(command, clock.now)
        settled = Alarm(clock)  # what the retired kernels release goes out in this same round
        clock.schedule(settled, ROUND)
        yield settled
        chosen = self.choose()
        if sim.observer:
            sim.observer.round_ended(cause, clock.now, batch, chosen)
        for command in chosen:
            self.running += 1
            sim.dispatcher.offer(command, clock.now + sim.latency.launch(command.path))
        self.busy = False

    def choose(self) -> list[Command]:
        """Each thread launches the oldest that it has."""
        chosen: dict[Hashable, Command] = {}
        passed = []
        while self.ready and len(chosen) < (self.limits.round_size or NEVER):
            _, thread, command = entry = heappop(self.ready)
            if chosen.setdefault(thread, command) is not command:
                passed.append(entry)
        for entry in passed:
            heappush(self.ready, entry)
        return list(chosen.values())
