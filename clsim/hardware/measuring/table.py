"""Filling a plan's table with calls, for the host and for kernels alike."""

from __future__ import annotations

from array import array
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

from clsim.engine.commands import KERNEL, Command, Event
from clsim.engine.groups import Caller
from clsim.engine.programs.ranges import kernel_range
from clsim.engine.simulation import Simulation
from clsim.errors import InputError, Place
from clsim.files.limits import MEASURED_ENTRIES
from clsim.hardware.measuring.plan import WORD, Action, Body, Call, Origin, Program, inexpressible
from clsim.model import draws
from clsim.model.codes import PER_WORK_ITEM
from clsim.model.steps import Compute, Enqueue, EventStep, Kernel, KernelCall, Step, Work
from clsim.model.terms import CALL

_ROWS, _USES = map(Call._fields.index, ("rows", "uses"))
_USER_EVENT_STEPS = ("create_user_event", "set_user_event_status")


class Table:
    """`sim` never runs: it checks ranges and chooses local sizes, exactly as for a simulation."""

    def __init__(self, sim: Simulation, program: Program, non_uniform: bool) -> None:
        self.sim, self.program, self.non_uniform = sim, program, non_uniform
        self.words = array("I", [0])  # so that no offset is 0
        self.origins: list[Origin] = []
        self.ids: dict[Event, int] = {}
        #: Launches that have no rows yet.
        self.pending: deque[Command] = deque()
        self.entries_left = MEASURED_ENTRIES.value

    def spend(self, place: Place) -> None:
        self.entries_left -= 1
        if self.entries_left < 0:
            raise MEASURED_ENTRIES.exceeded(place)

    def checked(self, words: list[int], place: Place) -> list[int]:
        if max(words, default=0) >= WORD:
            raise inexpressible("a step this large", place, "Times may reach 4.29 s, and sizes and counts 2**32 - 1.")
        return words

    def add(self, call: Call, events: Sequence[Event], caller: Caller, place: Place, kernel: str = "") -> Event:
        self.spend(place)
        waits = [self.ids[event] for event in dict.fromkeys(events)]
        for id in waits:
            self.words[self.origins[id].offset + _USES] += 1
        offset = len(self.words)
        self.words.extend(self.checked([*call._replace(id=len(self.origins), waits=len(waits)), *waits], place))
        parent = caller.launch.id if isinstance(caller.launch, Command) else -1
        if parent >= 0:
            self.program.longest_wait_list = max(self.program.longest_wait_list, len(waits))
        event = Event(None, "", place)
        self.ids[event] = len(self.origins)
        self.origins.append(Origin(offset, kernel, place, parent, caller.group, caller.item))
        return event

    def launch(self, step: Enqueue, events: Sequence[Event], caller: Caller, queue: int = 0) -> Event:
        what, on_device = step.what, isinstance(caller.launch, Command)
        assert isinstance(what, KernelCall)
        host_queue = self.sim.platform.all_queues[0]
        targets = host_queue.context.calls.targets if on_device else host_queue.context.host_targets
        name, path = what.kernel.get(caller), draws.bits(caller, step.site)
        command = Command(KERNEL, name, caller.launch.params, path, host_queue, None, 0)
        command.id, command.depth = len(self.origins), caller.launch.depth + on_device
        args: dict[str, Any] = {key: value.get(caller) for key, value in what.args}
        args |= {key: caller.resolve((ref,)) for key, ref in what.event_args}
        target = targets.find(kernel_range(what, caller, self.sim.scenario.kernels, step.place), step.place)
        if refusal := targets.apply(target, command, args):
            raise InputError(f"'{name}' cannot be launched on {targets.device.name}: {refusal.reason}", step.place)
        space, kernel = command.range, command.body.kernel
        if not space.groups:
            raise inexpressible("a launch of no work-items", step.place, "Skip it with 'if'.")
        if not (space.uniform or self.non_uniform):
            message = f"on {targets.device.name}, the local size must divide the global size"
            raise InputError(message, step.place, "Give a local_size that does.")
        memory = kernel.local_memory.get(Caller(command)) + target.local_args
        body = self.program.number(Body(_step_kinds(kernel), memory > 0))
        dimensions = len(space.global_size)
        self.program.dimensions = max(self.program.dimensions, dimensions)
        if on_device:
            self.program.children.add(body)
        ones = (1,) * (3 - dimensions)
        sizes = (*space.global_size, *ones, *map(min, space.global_size, space.local_size), *ones)
        flags = what.flags.get(caller)
        call = Call(Action.KERNEL, 0, body, 0, 0, flags, step.chain, queue, memory, dimensions, *sizes)
        self.pending.append(command)
        return self.add(call, events, caller, step.place, name)

    def set_rows(self, id: int, rows: list[list[int]]) -> None:
        offset = self.origins[id].offset + _ROWS
        self.words[offset], self.words[offset + 1] = len(self.words), len(rows) - 1
        for row in rows:
            self.words.extend(row)

    def set_event(self, step: EventStep, caller: Caller) -> None:
        for event in caller.resolve(step.events):
            if step.status.get(caller):
                raise inexpressible("a user event that fails", step.place, "Commands that fail have no times.")
            self.add(Call(Action.SET_EVENT), [event], caller, step.place)


def calls_of(step: Enqueue, caller: Caller) -> Iterator[None]:
    """Set `caller.i` to each call that the caller makes."""
    caller.i = 0
    if not step.guard or step.guard.varies & CALL or step.guard.get(caller):
        count = step.calls.get(caller)
        MEASURED_ENTRIES.check(count, step.calls.place)
        for caller.i in range(count):
            if not step.guard or step.guard.get(caller):
                yield
    caller.i = 0


def step_kind(step: Step) -> str | None:
    """The generated code for a step of a body. The harness captures and releases every event by itself."""
    if isinstance(step, Compute):
        return "time"
    if isinstance(step, Work):
        amounts = {"flops": step.flops, "bytes": step.bytes}
        return "_and_".join(name for name, amount in amounts.items() if amount.varies or amount.value) or None
    if isinstance(step, Enqueue) or (isinstance(step, EventStep) and step.action in _USER_EVENT_STEPS):
        return "item_calls" if step.per == PER_WORK_ITEM else "calls"
    return None


def _step_kinds(kernel: Kernel) -> tuple[str, ...]:
    return tuple(filter(None, map(step_kind, kernel.steps)))
