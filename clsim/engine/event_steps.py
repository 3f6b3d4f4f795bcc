"""What a kernel can do with events. Whatever OpenCL leaves undefined is reported with its place."""

from __future__ import annotations

from typing import TYPE_CHECKING

from clsim.engine.calls import pool_refusal
from clsim.engine.cohorts import WHOLE_GROUP, Cohort
from clsim.engine.commands import PENDING, Command, Event
from clsim.engine.enqueue_steps import bind_result
from clsim.errors import InputError, Place
from clsim.model.codes import PER_KERNEL, PER_WORK_ITEM
from clsim.model.steps import EventStep

if TYPE_CHECKING:
    from clsim.engine.simulation import Simulation


def run(sim: Simulation, step: EventStep, group: Cohort) -> None:
    if step.per == PER_KERNEL and group.group:
        return
    per_item = step.per == PER_WORK_ITEM
    items = sim.work_items(group, step.place) if per_item else range(1)
    codes: dict[int, int] = {}
    for item in items:
        group.item = item
        if step.guard and not step.guard.get(group):
            continue
        if step.action == "create_user_event":
            name = step.events[0].name
            code, event = create(sim, group, name, step.place)
            group.remember(name, event, item if per_item else WHOLE_GROUP)
            if code:
                codes[item] = code
            continue
        for event in group.resolve(step.events):
            if not event.pool:
                continue  # it could not be created, which is counted already
            if step.action == "set_user_event_status":
                set_status(sim, group, event, step.status.get(group), step.place)
            else:
                ACTIONS[step.action](sim, group, event, step.place)
    group.item = 0
    if step.result:
        bind_result(group, step.result, codes, items if per_item else None)


def create(sim: Simulation, group: Cohort, name: str, place: Place) -> tuple[int, Event]:
    """With the pool full the event is invalid, and any call that waits for it fails."""
    queue, event = sim.calls.queue(group, None, place), Event(None, name, place)
    if refusal := pool_refusal(queue):
        event.valid = False
        return sim.calls.lose(group, "(user event)", place, refusal), event
    sim.spend(place)
    queue.add_event(event)
    group.hold(event)
    return 0, event


def set_status(sim: Simulation, group: Cohort, event: Event, status: int, place: Place) -> None:
    _must_exist(event, place)
    set_user_event(sim, event, status, place, group.launch, group.group, group.units[0])


def set_user_event(
    sim: Simulation, event: Event, status: int, place: Place, by: Command | None, group: int, unit: int
) -> None:
    if event.what != "user_event":
        raise InputError(f"only a user event's status can be set, not that of the {event}", place)
    if event.status != PENDING:
        raise InputError(f"the status of the {event} is set a second time", place, "It can be set only once.")
    event.command, event.group = by, group
    event.fire(sim.clock.now, unit, status)
    event.collect()


def capture(sim: Simulation, group: Cohort, event: Event, place: Place) -> None:
    _must_exist(event, place)
    if event.what == "user_event" or not event.command:
        hint = "Only the events of enqueue_kernel and enqueue_marker have profiling information."
        raise InputError(f"capturing the {event} is undefined", place, hint)
    if event.captured:
        hint = f"The first is at {event.captured}. Each event may be captured once, by one work-item."
        raise InputError(f"a second capture of the {event} is undefined", place, hint)
    if event.pool and not event.pool.profiling:
        hint = f"Set device_queues.{event.pool.name}.profiling to true."
        raise InputError(f"the {event} cannot be captured: queue '{event.pool.name}' has no profiling", place, hint)
    event.captured = place
    sim.captured.append(event.command.id)


def read(sim: Simulation, group: Cohort, event: Event, place: Place) -> None:
    if not event.captured:
        hint = "Add capture_event_profiling_info before this step."
        raise InputError(f"there are no values to read: the {event} was never captured", place, hint)
    if event.status == PENDING:
        raise InputError(
            f"the values of the {event} are read too early, at {sim.clock.now:,}ns: it is not complete",
            place,
            "Read them in a kernel that has this event in its wait list.",
        )
    if event.status:
        raise InputError(f"there are no values to read: the {event} failed with status {event.status}", place)


def retain(sim: Simulation, group: Cohort, event: Event, place: Place) -> None:
    _must_exist(event, place)
    event.kept += 1


def release(sim: Simulation, group: Cohort, event: Event, place: Place) -> None:
    """Drops a reference that was retained or leaked, and else the one that the caller would drop when it ends."""
    _must_exist(event, place)
    if event.kept:
        event.kept -= 1
        event.collect()
    else:
        event.let_go(_holder(group, event, place))


def leak(sim: Simulation, group: Cohort, event: Event, place: Place) -> None:
    _must_exist(event, place)
    event.kept += 1
    event.let_go(_holder(group, event, place))


ACTIONS = {
    "capture_event_profiling_info": capture,
    "read_profiling_info": read,
    "retain_event": retain,
    "release_event": release,
    "leak_event": leak,
}


def _holder(group: Cohort, event: Event, place: Place) -> object:
    for holder in (group, group.launch):
        if holder in event.holders:
            return holder
    raise InputError(f"'{group.launch.name}' has no reference left to the {event}", place, "It was released before.")


def _must_exist(event: Event, place: Place) -> None:
    if not event.valid:
        hint = "An event is destroyed once it is released and complete, and nothing waits for it."
        raise InputError(f"the {event} no longer exists, so using it is undefined", place, hint)
