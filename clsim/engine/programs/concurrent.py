"""A host program with several threads: those of `threads` steps, and one for each request of an `arrivals` step."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

import simpy

from clsim.engine.clock import Process
from clsim.engine.commands import Signal
from clsim.engine.hooks import Hooks
from clsim.engine.ledger import Ledger
from clsim.engine.programs.host import HostProgram, Thread, checked_count
from clsim.engine.runtime.host_calls import HostCalls
from clsim.engine.runtime.threads import Request
from clsim.model import draws
from clsim.model.scenario import Scenario
from clsim.model.steps import Arrivals, Step, Threads


class ConcurrentProgram:
    """Each thread is a SimPy process."""

    def __init__(self, scenario: Scenario, host: HostCalls, ledger: Ledger, hooks: Hooks) -> None:
        self._steps = HostProgram(scenario, host, ledger, self._start_threads)
        self.ledger = ledger
        self.queues = host.platform.all_queues
        self.clock = ledger.clock
        self.hooks = hooks
        self.requests: list[Request] = []
        #: The numbers of the threads to come.
        self.numbers = itertools.count(1)

    def run_and_release(self, thread: Thread, steps: Sequence[Step]) -> Process:
        """Run the host's own steps, or a request's. Their end releases the queues, which flushes them."""
        yield from self._steps.run(thread, steps)
        if thread.request:
            thread.request.returned = self.clock.now
        for queue in self.queues:
            queue.flush()

    def _start_threads(self, thread: Thread, step: Threads | Arrivals) -> Process:
        """Run a `threads` step until all its threads have ended, or start the stream of an `arrivals` step."""
        if isinstance(step, Threads):
            yield from self._fork_and_join(thread, step)
        else:
            path = draws.bits(thread, step.site)
            self.clock.start(self._arrivals(thread.fork(path, thread.number, step.events, None), step))

    def _arrivals(self, source: Thread, step: Arrivals) -> Process:
        origin = self.clock.now
        warm_up = step.warm_up.get(source) if step.warm_up else None
        for index, since_origin in step.timing.schedule(source, step.site):
            if (delay := origin + since_origin - self.clock.now) > 0:
                yield self.clock.timeout(delay)
            request = Request(step.name, index, next(self.numbers), self.clock.now, warm_up)
            self.requests.append(request)
            self.serve(request, source, step.steps, step.events, origin)

    def serve(
        self, request: Request, source: Thread, steps: Sequence[Step], makes: frozenset[str], since: int
    ) -> simpy.Process:
        """Start the thread of a request. `source` has waited for it `since` then, and its steps make these events."""
        thread = source.fork(source.launch.path, request.thread, makes, request)
        thread.group = request.index
        self.hooks.thread_started(thread.number, request.arrived, source.number, since)
        return self.clock.start(self.run_and_release(thread, steps))

    def _fork_and_join(self, outer: Thread, step: Threads) -> Process:
        since = self.clock.now
        ends: dict[Thread, Signal] = {}
        for thread in fork_threads(outer, step, self.numbers, self.ledger):
            ends[thread] = Signal("thread_end", None, thread.number)
            self.hooks.thread_started(thread.number, since, outer.number, since)
            self.clock.start(self._run_and_signal(thread, step.steps, ends[thread]))
        if wait := self.ledger.wait(outer, list(ends.values())):
            yield wait
        if self.clock.now > since:
            self.hooks.host_woke(outer.number, since, self.clock.now, list(ends.values()))
        join_events(outer, list(ends), step)

    def _run_and_signal(self, thread: Thread, steps: Sequence[Step], end: Signal) -> Process:
        yield from self._steps.run(thread, steps)
        end.fire(self.clock.now)


def fork_threads(outer: Thread, step: Threads, numbers: Iterator[int], ledger: Ledger) -> Iterator[Thread]:
    """The threads of a `threads` step, each with the next of `numbers`."""
    path = draws.bits(outer, step.site)
    for index in range(checked_count(step.number, outer, ledger)):
        ledger.spend(step.place)
        thread = outer.fork(path, next(numbers), step.events, outer.request)
        thread.group = index
        yield thread


def join_events(outer: Thread, threads: Sequence[Thread], step: Threads) -> None:
    """After a `threads` step, each name that it makes stands for the events of all its threads."""
    for name in step.events:
        mark = outer.made_so_far(name)
        outer.events[name] = [*outer.events.get(name, ()), *(e for each in threads for e in each.events[name][mark:])]
        outer.renew(name, mark)
