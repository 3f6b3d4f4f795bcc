"""The host's calls, written into a plan's table where a simulation would make them."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from clsim.engine.clock import Process
from clsim.engine.commands import BARRIER, Event
from clsim.engine.ledger import Ledger
from clsim.engine.programs.concurrent import fork_threads, join_events
from clsim.engine.programs.host import HostProgram, Thread
from clsim.engine.runtime.host_calls import Enqueuing
from clsim.engine.runtime.targets import KernelRange
from clsim.engine.runtime.threads import CommandBuffer, Copy, HostCall, HostThread
from clsim.errors import Place
from clsim.measuring.hardware import Hardware
from clsim.measuring.plan import PINNED, Action, Call, inexpressible
from clsim.measuring.table import Table
from clsim.model.scenario import Scenario
from clsim.model.steps import Arrivals, Threads


class PlannedHost:
    """A `Host` of the engine's programs. None of its calls takes simulated time."""

    def __init__(self, table: Table, hardware: Hardware) -> None:
        self.table = table
        self.hardware = hardware
        self.platform = table.simulation.platform

    def enqueue(self, thread: HostThread, queue_name: str | None, call: HostCall) -> Enqueuing:
        yield from ()
        return self._add(thread, self._number(thread, queue_name, call.place), call)

    def enqueue_command_buffer(
        self, thread: HostThread, queue_name: str | None, buffer: CommandBuffer, whole: HostCall
    ) -> Enqueuing:
        yield from ()
        hint = "OpenCL gives no stamps for the commands in a buffer. CUDA's graphs stand in, with --backend cuda."
        self.hardware.require("command-buffers", "a command buffer", whole.place, hint)
        queue = self._number(thread, queue_name, whole.place)
        with self.enclosing(Call(Action.COMMAND_BUFFER, queue=queue), whole.wait_list, thread, whole.place) as event:
            for recorded, _ in buffer:  # CUDA's streams run in order, which satisfies every wait list.
                self._add(thread, queue, recorded._replace(wait_list=()))
        return event

    def pause(self, thread: HostThread, time: int, place: Place) -> Process:
        self.table.add(Call(Action.PAUSE, amount=time), [], thread, place)
        yield from ()

    def allocate(self, thread: HostThread, queue_name: str | None, size: int, pinned: bool, place: Place) -> Process:
        raise inexpressible("an allocation", place)

    def build(self, thread: HostThread, queue_name: str | None, programs: int, place: Place) -> Process:
        raise inexpressible("a build", place)

    def release_memory(self, thread: HostThread, events: Sequence[Event], place: Place) -> Process:
        raise inexpressible("a release of memory", place)

    def flush(self, thread: HostThread, queue_name: str | None, place: Place) -> None:
        self._on_queues(Action.FLUSH, thread, queue_name, place)

    def finish(self, thread: HostThread, queue_name: str | None, place: Place) -> Process:
        self._on_queues(Action.FLUSH, thread, queue_name, place)
        self._on_queues(Action.FINISH, thread, queue_name, place)
        yield from ()

    def wait_for_events(self, thread: HostThread, events: Sequence[Event], place: Place) -> Process:
        if events:
            self.table.add(Call(Action.WAIT_FOR_EVENTS), events, thread, place)
        yield from ()

    def create_user_event(self, thread: HostThread, name: str, place: Place) -> Event:
        return self.table.add(Call(Action.CREATE_EVENT), [], thread, place)

    def set_user_event_status(self, thread: HostThread, event: Event, status: int, place: Place) -> None:
        self.table.set_event(event, status, thread, place)

    def set_default_device_queue(self, name: str, place: Place) -> None:
        raise inexpressible("a change of the default device queue", place)

    @contextmanager
    def enclosing(self, call: Call, events: Sequence[Event], thread: HostThread, place: Place) -> Iterator[Event]:
        """Add a call whose `amount` counts the calls that are added inside the block."""
        id = len(self.table.origins)
        yield self.table.add(call, events, thread, place)
        self.table.set_field(id, "amount", len(self.table.origins) - id - 1)

    def _number(self, thread: HostThread, queue_name: str | None, place: Place) -> int:
        return self.platform.all_queues.index(self.platform.queue(thread, queue_name, place))

    def _on_queues(self, action: Action, thread: HostThread, queue_name: str | None, place: Place) -> None:
        for queue in self.platform.queues_named(thread, queue_name, place):
            self.table.add(Call(action, queue=self.platform.all_queues.index(queue)), [], thread, place)

    def _add(self, thread: HostThread, queue: int, call: HostCall) -> Event:
        what = call.what
        if call.delay:
            raise inexpressible("'delay'", call.place, "It stands for the runtime's own time. Remove it.")
        if isinstance(what, KernelRange):
            planned = Call(Action.KERNEL, queue=queue)
            return self.table.launch(planned, what, call.args, call.path, call.wait_list, thread, call.place)
        if not isinstance(what, Copy):
            action = Action.BARRIER if call.kind == BARRIER else Action.MARKER
            return self.table.add(Call(action, queue=queue), call.wait_list, thread, call.place)
        if what.bytes is None:
            raise inexpressible("a transfer that is given as a time", call.place, "Give its 'bytes'.")
        if what.blocks_in_call or what.mapped or what.untouched:
            raise inexpressible("a transfer with `blocking: call`, `mapped` or `untouched`", call.place)
        planned = Call(Action[what.direction.upper()], queue=queue, flags=PINNED * what.pinned)
        planned = planned._replace(amount=max(1, what.bytes))
        return self.table.add(planned, call.wait_list, thread, call.place, transfer=call.name)


class PlannedProgram:
    """It plans the threads of a `threads` step one after another."""

    def __init__(self, scenario: Scenario, host: PlannedHost, ledger: Ledger) -> None:
        self.scenario = scenario
        self.host = host
        self.ledger = ledger
        self.run = HostProgram(scenario, host, ledger, self.start_threads).run

    def plan(self, thread: Thread) -> None:
        """Walk the scenario's host steps to their end."""
        for _ in self.run(thread, self.scenario.host):
            raise AssertionError("a planned host never waits")

    def start_threads(self, thread: Thread, step: Threads | Arrivals) -> Process:
        if isinstance(step, Arrivals):
            raise inexpressible("'arrivals'", step.place, "Use 'repeat', with a 'wait' between the requests.")
        hint = "Python's threads would take turns. With --backend cuda they are native."
        self.host.hardware.require("threads", "a 'threads' step", step.place, hint)
        if thread.number:
            raise inexpressible("a 'threads' step inside another", step.place)
        threads = list(fork_threads(thread, step, itertools.count(1), self.ledger))
        for each in threads:
            with self.host.enclosing(Call(Action.THREAD), [], thread, step.place):
                yield from self.run(each, step.steps)
        self.host.table.add(Call(Action.JOIN), [], thread, step.place)
        join_events(thread, threads, step)
