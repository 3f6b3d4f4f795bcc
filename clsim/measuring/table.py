"""Filling a plan's table with calls, for the host and for kernels alike."""

from __future__ import annotations

from array import array
from collections import deque
from collections.abc import Sequence
from typing import Any

from clsim.engine.commands import KERNEL, Command, Event
from clsim.engine.groups import Caller
from clsim.engine.runtime.targets import KernelRange
from clsim.engine.simulation import Simulation
from clsim.errors import InputError, Place
from clsim.files.limits import MEASURED_ENTRIES
from clsim.measuring.plan import WORD, Action, Body, Call, Origin, Program, inexpressible
from clsim.model.codes import PER_WORK_ITEM
from clsim.model.steps import Compute, CountedWork, Enqueue, EventStep, Kernel, Step, Work

_USES = Call._fields.index("uses")
_USER_EVENT_STEPS = ("create_user_event", "set_user_event_status")


class Table:
    """The `simulation` never runs. Its parts check ranges and choose local sizes, exactly as they do when it does."""

    def __init__(self, simulation: Simulation, program: Program, non_uniform: bool) -> None:
        self.simulation = simulation
        self.program = program
        self.non_uniform = non_uniform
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

    def add(
        self, call: Call, events: Sequence[Event], caller: Caller, place: Place, kernel: str = "", transfer: str = ""
    ) -> Event:
        """Append a call that names these events. Returns the event that stands for it in later calls."""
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
        self.origins.append(Origin(offset, kernel, place, parent, caller.group, caller.item, transfer))
        return event

    def launch(
        self,
        call: Call,
        asked: KernelRange,
        args: dict[str, Any] | None,
        path: int,
        events: Sequence[Event],
        caller: Caller,
        place: Place,
    ) -> Event:
        """Append a kernel launch. `call` has its queue and flags, and `path` decides its draws."""
        on_device = isinstance(caller.launch, Command)
        queue = self.simulation.platform.all_queues[0]
        targets = queue.context.calls.targets if on_device else queue.context.host_targets
        command = Command(KERNEL, asked.kernel, caller.launch.params, path, queue, None, 0)
        command.id = len(self.origins)
        command.depth = caller.launch.depth + on_device
        target = targets.find(asked, place)
        if refusal := targets.apply(target, command, args):
            raise InputError(f"'{asked.kernel}' cannot be launched on {targets.device.name}: {refusal.reason}", place)
        space = command.range
        kernel = command.body.kernel
        if not space.groups:
            raise inexpressible("a launch of no work-items", place, "Skip it with 'if'.")
        if not (space.uniform or self.non_uniform):
            message = f"on {targets.device.name}, the local size must divide the global size"
            raise InputError(message, place, "Give a local_size that does.")
        memory = kernel.local_memory.get(Caller(command)) + target.local_args
        body = self.program.number(Body(_step_kinds(kernel), memory > 0))
        dimensions = len(space.global_size)
        self.program.dimensions = max(self.program.dimensions, dimensions)
        if on_device:
            self.program.children.add(body)
        ones = (1,) * (3 - dimensions)
        sizes = (*space.global_size, *ones, *map(min, space.global_size, space.local_size), *ones)
        call = Call(Action.KERNEL, 0, body, 0, 0, call.flags, call.chained, call.queue, memory, dimensions, *sizes)
        self.pending.append(command)
        return self.add(call, events, caller, place, asked.kernel)

    def set_field(self, id: int, field: str, value: int) -> None:
        self.words[self.origins[id].offset + Call._fields.index(field)] = value

    def set_rows(self, id: int, rows: list[list[int]]) -> None:
        self.set_field(id, "rows", len(self.words))
        self.set_field(id, "last_row", len(rows) - 1)
        for row in rows:
            self.words.extend(row)

    def set_event(self, event: Event, status: int, caller: Caller, place: Place) -> None:
        if status:
            raise inexpressible("a user event that fails", place, "Commands that fail have no times.")
        self.add(Call(Action.SET_EVENT), [event], caller, place)


def step_kind(step: Step) -> str | None:
    """The generated code for a step of a body. The harness captures and releases every event by itself."""
    if isinstance(step, Compute):
        return "time"
    if isinstance(step, CountedWork):
        raise inexpressible("counted 'work'", step.place, "Time the program itself, with 'clsim record'.")
    if isinstance(step, Work):
        amounts = {"flops": step.flops, "bytes": step.bytes}
        return "_and_".join(name for name, amount in amounts.items() if amount.varies or amount.value) or None
    if isinstance(step, Enqueue) or (isinstance(step, EventStep) and step.action in _USER_EVENT_STEPS):
        return "item_calls" if step.per == PER_WORK_ITEM else "calls"
    return None


def _step_kinds(kernel: Kernel) -> tuple[str, ...]:
    return tuple(filter(None, map(step_kind, kernel.steps)))
