"""The device-side enqueue calls: what they check, what they cost, and what they make."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from clsim.engine.clock import NEVER
from clsim.engine.cohorts import Cohort, Steps
from clsim.engine.commands import KERNEL, MARKER, Command, Event, Signal, events_in
from clsim.engine.observer import Segment
from clsim.engine.queues import DeviceQueue
from clsim.engine.targets import Refusal, Target, Targets
from clsim.errors import InputError, Place
from clsim.model import draws
from clsim.model.codes import NO_WAIT, WAIT_KERNEL, Code

if TYPE_CHECKING:
    from clsim.engine.simulation import Simulation


class Call:
    """A call that is under way. It has a command unless it failed."""

    __slots__ = ("code", "command", "events", "path")

    def __init__(self, code: int, path: int, command: Command | None, events: Sequence[Event]) -> None:
        self.code, self.path, self.command, self.events = code, path, command, events


class Loss(NamedTuple):
    """One way in which calls have failed."""

    caller: str
    target: str
    place: Place
    refusal: Refusal


class Calls:
    def __init__(self, sim: Simulation) -> None:
        self.sim, self.targets = sim, Targets(sim, on_device=True)
        limits, self.costs = sim.device.device_queue, sim.device.enqueue_calls
        self.max_depth, self.max_children, self.max_wait_list = (
            NEVER if limit is None else limit for limit in (limits.max_depth, limits.max_children, limits.max_wait_list)
        )
        self.specific = sim.scenario.build_options.debug and limits.specific_codes
        self.contended = bool(self.costs.unit_contention or self.costs.device_contention)
        self.on_device, self.on_unit = 0, [0] * sim.device.compute_units
        #: How often, and when first.
        self.losses: dict[Loss, tuple[int, int]] = {}

    def queue(self, group: Cohort, name: str | None, place: Place) -> DeviceQueue:
        queue = group.launch.default_queue if name is None else self.sim.device_queues.get(name)
        if queue:
            return queue
        kernel, device = group.launch.name, self.sim.device
        if not device.enqueues:
            hint = "Choose a device that has it, or launch these kernels from the host."
            raise InputError(f"'{kernel}' needs device-side enqueue, which '{device.name}' does not have", place, hint)
        hint = "Add one named 'default' under device_queues."
        raise InputError(f"'{kernel}' needs the default device queue, which the host never creates", place, hint)

    def issue(
        self,
        group: Cohort,
        target: Target | None,
        flags: int,
        events: Sequence[Event],
        args: dict[str, Any] | None,
        queue: DeviceQueue,
        event: str | None,
        site: int,
        place: Place,
    ) -> Call:
        """Begin a call for a kernel, or with no target for a marker. With an `event` name, it returns an event."""
        sim, parent = self.sim, group.launch
        path = draws.bits(group, site) if sim.is_random else 0
        kind, name = (KERNEL, target.body.kernel.name) if target else (MARKER, "(marker)")
        command = Command(kind, name, parent, path, queue, parent.default_queue, sim.clock.now)
        command.depth = parent.depth + 1
        refusal = (
            (self.wait_list_refusal(events) if events or not target else None)
            or (self.targets.apply(target, command, args) if target else None)
            or self.capacity_refusal(command, parent, queue, event)
        )
        if refusal:
            return Call(self.lose(group, name, place, refusal), path, None, ())
        sim.accept(command, place)
        queue.enter()
        command.parent, command.flags, command.unit = parent, flags, group.units[0]
        command.by_group, command.by_item = group.group, group.item
        parent.open += 1
        parent.children += 1
        if events or flags == WAIT_KERNEL:
            command.ordered = True
            for awaited in events:
                awaited.needed += 1
        if args:
            for passed in events_in(args):
                passed.holders.append(command)
        if event is not None:
            command.event = Event(command, event, place)
            queue.add_event(command.event)
            group.hold(command.event)
        return Call(0, path, command, events)

    def wait_list_refusal(self, events: Sequence[Event]) -> Refusal | None:
        if not events:
            return Refusal(Code.CLK_INVALID_EVENT_WAIT_LIST, "", "a marker on the device needs a wait list")
        if not all(event.valid for event in events):
            return Refusal(Code.CLK_INVALID_EVENT_WAIT_LIST, "", "an event of the wait list no longer exists")
        if len(events) > self.max_wait_list:
            reason = f"the wait list has more than {self.max_wait_list} events"
            return Refusal(Code.CLK_INVALID_EVENT_WAIT_LIST, "device.device_queue.max_wait_list", reason)
        return None

    def capacity_refusal(
        self, command: Command, parent: Command, queue: DeviceQueue, event: str | None
    ) -> Refusal | None:
        if command.depth > self.max_depth and command.kind == KERNEL:
            reason = f"the child would be deeper than {self.max_depth:,}"
            return Refusal(Code.CLK_OUT_OF_RESOURCES, "device.device_queue.max_depth", reason)
        if parent.children >= self.max_children:
            reason = f"the parent has made its {self.max_children:,} enqueues"
            return Refusal(Code.CLK_OUT_OF_RESOURCES, "device.device_queue.max_children", reason)
        if queue.commands >= queue.slots:
            reason = f"device queue '{queue.name}' is full: {queue.slots:,} commands in {queue.size:,} bytes"
            return Refusal(Code.CLK_DEVICE_QUEUE_FULL, queue.size_key, reason)
        return None if event is None else pool_refusal(queue)

    def lose(self, group: Cohort, target: str, place: Place, refusal: Refusal) -> int:
        """Count a failed call, and give the code that its caller sees."""
        self.sim.spend(place)
        loss = Loss(group.launch.name, target, place, refusal)
        count, first = self.losses.get(loss) or (0, self.sim.clock.now)
        self.losses[loss] = count + 1, first
        return int(refusal.code if self.specific else Code.CLK_ENQUEUE_FAILURE)

    def finish(self, group: Cohort, calls: Sequence[Call]) -> Steps:
        """Spend the time of calls that work-items make together, failed ones too, and submit their commands."""
        sim = self.sim
        cost = self.costs.appended
        if cost is None or not _appends(group, calls):
            cost = sim.latency.enqueue(calls[0].path)
        alone = cost
        if self.contended:
            cost += self.contention(group.units[0], len(calls))
        if cost:
            group.tail = 0
            yield cost
        if self.contended:
            self.on_device -= len(calls)
            self.on_unit[group.units[0]] -= len(calls)
        now = sim.clock.now
        if group.log is not None:
            group.log.append(Segment("enqueue", now - cost, now, alone))
        for call in calls:
            if command := call.command:
                command.submit = now
                if call.events or command.flags != NO_WAIT:
                    sim.clock.start(sim.lifecycle.launch(command, call.events, _gate(group, command.flags)))
                else:
                    sim.lifecycle.ready(command, now)

    def contention(self, unit: int, callers: int) -> int:
        costs = self.costs
        self.on_device += callers
        self.on_unit[unit] += callers
        crowd: float = (self.on_device - 1) ** min(costs.device_exponent, 8)
        return round(costs.unit_contention * (self.on_unit[unit] - 1) + costs.device_contention * crowd)


def pool_refusal(queue: DeviceQueue) -> Refusal | None:
    if len(queue.events) < queue.most_events:
        return None
    reason = f"all {queue.most_events:,} events of device queue '{queue.name}' are in use"
    return Refusal(Code.CLK_EVENT_ALLOCATION_FAILURE, "device.device_queue.events", reason)


def _appends(group: Cohort, calls: Sequence[Call]) -> bool:
    """Whether these are all wait_kernel calls by work-items that have made one before."""
    callers = {call.command.by_item for call in calls if call.command and call.command.flags == WAIT_KERNEL}
    if not callers:
        return False
    known = group.appending = group.appending or set()
    appends = len(callers) == len(calls) and callers <= known
    known |= callers
    return appends


def _gate(group: Cohort, flags: int) -> Signal | None:
    """What a child's flag makes it wait for."""
    if flags == NO_WAIT:
        return None
    parent = group.launch
    if flags == WAIT_KERNEL:
        parent.ended = parent.ended or Signal("parent_end", parent)
        return parent.ended
    group.ended = group.ended or Signal("group_end", parent, group.group)
    return group.ended
