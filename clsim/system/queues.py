"""A host queue as a user's SimPy process sees it, and the SimPy events of its commands."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import simpy

from clsim.engine.clock import NEVER, Process
from clsim.engine.commands import BARRIER, KERNEL, MARKER, PENDING, TRANSFER, Event, Wait
from clsim.engine.programs.python_values import checked_arguments, converted
from clsim.engine.runtime.host_calls import Enqueuing
from clsim.engine.runtime.host_queue import HostQueue
from clsim.engine.runtime.targets import KernelRange
from clsim.engine.runtime.threads import Copy, HostCall, HostThread
from clsim.engine.simulation import Simulation
from clsim.engine.stamps import captured_pair
from clsim.errors import InputError, Place, suggest
from clsim.files.nodes import Node
from clsim.model import draws
from clsim.model import expressions as kinds
from clsim.model.enqueue_reader import DIRECTIONS
from clsim.model.frame import Launch

Sizes = int | Sequence[int]
WaitList = simpy.Event | Iterable[simpy.Event] | None


class CommandEvent(simpy.Event):
    """A SimPy event that triggers when its command has finished, and its enqueue call has returned.

    Its value is OpenCL's status: 0 if the command is complete, and negative if it failed.
    """

    def __init__(self, sim: Simulation, place: Place) -> None:
        super().__init__(sim.clock.env)
        #: Triggers when the enqueue call returns, which takes the host's time and blocks while the queue is full.
        self.enqueued = sim.clock.env.event()
        self._sim = sim
        self._event = Event(None, "", place)

    def profiling_info(self) -> tuple[int, int]:
        """END - START and COMPLETE - START in nanoseconds, as the device reports them. It must be complete."""
        command = self._event.command
        if command is None or self._event.status:
            state = "is not complete" if self._event.status == PENDING else "failed"
            raise InputError(f"there are no values to read: the command {state}", _caller())
        return captured_pair(command, self._sim.platform.contexts[command.queue.device].device.described.stamps)


class Queue:
    """Made by `System.queue`. Each `enqueue_` method returns at once with a `CommandEvent`, which you may yield.

    The calls are made in order, and each takes the host's time. `wait_for` takes SimPy events of any kind: the command
    waits until they have triggered, and fails if one of them does. A wrong argument is an InputError at your line.
    """

    def __init__(self, sim: Simulation, queue: HostQueue) -> None:
        self.name = queue.name
        self._sim = sim
        self._queue = queue
        self._calls: Counter[str] = Counter()
        #: The calls whose commands the queue does not count yet, and the event of the latest call's return.
        self._waiting_calls = 0
        self._latest: simpy.Event | None = None

    def __repr__(self) -> str:
        return f"<Queue {self.name!r} with {self.unfinished:,} unfinished command(s)>"

    @property
    def unfinished(self) -> int:
        """How many of its commands have not finished."""
        return self._queue.commands + self._waiting_calls

    def enqueue_kernel(
        self,
        kernel: str,
        global_size: Sizes,
        local_size: Sizes | None = None,
        *,
        args: Mapping[str, Any] | None = None,
        wait_for: WaitList = (),
        global_offset: Sizes | None = None,
        local_args: Sequence[int] = (),
    ) -> CommandEvent:
        """Launch one of the scenario's kernels. An argument that is a time is given in nanoseconds."""
        place = _caller()
        kernels = self._sim.scenario.kernels
        if not isinstance(kernel, str) or kernel not in kernels:
            raise InputError(f"unknown kernel '{kernel}'", place, suggest(str(kernel), kernels))
        size = converted(global_size, kinds.SIZES, place)
        local = () if local_size is None else converted(local_size, kinds.SIZES, place)
        offset = () if global_offset is None else converted(global_offset, kinds.SIZES, place)
        asked = KernelRange(kernel, size, local, offset, converted(local_args, kinds.SIZE_LIST, place))
        given = checked_arguments(kernels[kernel], args or {}, place)
        return self._enqueue(KERNEL, kernel, asked, given, wait_for, place)

    def enqueue_transfer(
        self,
        name: str,
        bytes: int | str,
        *,
        direction: str = "write",
        pinned: bool = False,
        to: Queue | None = None,
        wait_for: WaitList = (),
    ) -> CommandEvent:
        """Move data: `write` to the device, `read` from it, or `copy` within it or `to` another queue's device."""
        place = _caller()
        size = kinds.fixed(Node.of(bytes, place), kinds.SIZE)
        if to is not None and not (isinstance(to, Queue) and to._sim is self._sim):
            raise InputError(f"to takes a queue of this system, but found {to!r}", place, "Use system.queue(name).")
        direction = "copy" if to else converted(direction, DIRECTIONS, place)
        copy = Copy(direction, size, None, pinned=bool(pinned), to=to.name if to else None)
        return self._enqueue(TRANSFER, str(name), copy, None, wait_for, place)

    def enqueue_marker(self, wait_for: WaitList = ()) -> CommandEvent:
        """A command that completes after `wait_for`, or without that after all the queue's earlier commands."""
        return self._enqueue(MARKER, "(marker)", None, None, wait_for, _caller())

    def enqueue_barrier(self, wait_for: WaitList = ()) -> CommandEvent:
        """A marker that also holds back the queue's later commands."""
        return self._enqueue(BARRIER, "(barrier)", None, None, wait_for, _caller())

    def enqueue_command_buffer(self, name: str, *, wait_for: WaitList = ()) -> CommandEvent:
        """Enqueue, in one call, a command buffer that the scenario's `host` steps have recorded."""
        place = _caller()
        event, thread, call = self._prepare(MARKER, name, None, None, wait_for, place)
        call = call._replace(follows_all=False)

        def enqueue() -> Enqueuing:
            buffers = self._sim.main_thread.buffers
            if name not in buffers:
                hint = suggest(name, buffers) or "Record it with a command_buffer step under the scenario's `host`."
                raise InputError(f"unknown command buffer '{name}'", place, hint)
            return (yield from self._sim.host.enqueue_command_buffer(thread, self.name, buffers[name], call))

        return self._start(event, enqueue())

    def flush(self) -> None:
        """Submit the commands so far. Only a queue with `auto_flush: false` needs it."""
        self._after_calls(lambda: self._sim.host.flush(self._sim.main_thread, self.name, Place()))

    def finish(self) -> simpy.Event:
        """Flush. The event triggers when the commands so far have finished, and the host has woken up."""
        place = _caller()
        thread = self._thread("(finish)")
        return self._after_calls(lambda: self._sim.host.finish(thread, self.name, place))

    def _enqueue(
        self, kind: int, name: str, what: KernelRange | Copy | None, args: Any, wait_for: WaitList, place: Place
    ) -> CommandEvent:
        event, thread, call = self._prepare(kind, name, what, args, wait_for, place)
        return self._start(event, self._sim.host.enqueue(thread, self.name, call))

    def _prepare(
        self, kind: int, name: str, what: KernelRange | Copy | None, args: Any, wait_for: WaitList, place: Place
    ) -> tuple[CommandEvent, HostThread, HostCall]:
        event = CommandEvent(self._sim, place)
        thread = self._thread(name)
        listed = () if wait_for is None else wait_for if isinstance(wait_for, Iterable) else [wait_for]
        wait_list = [self._as_opencl(each, place) for each in listed]
        follows_all = kind in (MARKER, BARRIER) and not wait_list
        path = thread.launch.path
        return event, thread, HostCall(kind, name, what, args, wait_list, follows_all, 0, "", path, place, event._event)

    def _thread(self, name: str) -> HostThread:
        """Who makes the next call. Its draws depend on the queue, the name and how many such calls came before."""
        program = self._sim.main_thread.launch
        self._calls[name] += 1
        path = draws.mix(draws.mix(program.path + draws.site(f"{self.name}/{name}")) + self._calls[name])
        return HostThread(Launch(program.params, path), 0)

    def _as_opencl(self, event: simpy.Event, place: Place) -> Event:
        """A command's own event, or for any other SimPy event a user event that follows it."""
        sim = self._sim
        if isinstance(event, CommandEvent) and event._sim is sim:
            return event._event
        if not isinstance(event, simpy.Event) or event.env is not sim.clock.env:
            raise InputError(f"wait_for takes events of this system's environment, but found {event!r}", place)
        user_event = sim.host.create_user_event(sim.main_thread, "", place)

        def follow(_: simpy.Event) -> None:
            status = (event.value if isinstance(event, CommandEvent) else 0) if event.ok else -1
            if not event.ok and not isinstance(event, simpy.Process):  # An error in a process still stops the run.
                event.defused = True
            sim.host.set_user_event_status(sim.main_thread, user_event, status or 0, place)

        if event.processed:
            follow(event)
        else:
            event.callbacks.append(follow)
        return user_event

    def _start(self, event: CommandEvent, call: Enqueuing) -> CommandEvent:
        # Calls keep their order by themselves, except that one could overtake another that waits for room.
        ahead = self._latest if self._queue.depth != NEVER else None
        self._latest = event.enqueued
        self._waiting_calls += 1

        def process() -> Process:
            if ahead:
                yield ahead
            self._waiting_calls -= 1
            made = yield from call
            event.enqueued.succeed()
            if made.status == PENDING:
                yield Wait(event, [made], False, {}, self._sim.clock).event
            event.succeed(made.status)

        self._sim.clock.start(process())
        return event

    def _after_calls(self, call: Callable[[], Process | None]) -> simpy.Event:
        latest = self._latest

        def process() -> Process:
            if latest:
                yield latest
            yield from call() or ()

        return self._sim.clock.start(process())


def _caller() -> Place:
    """The line of the user's model that called the public method which calls this."""
    frame = sys._getframe(2)
    return Place(frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name)
