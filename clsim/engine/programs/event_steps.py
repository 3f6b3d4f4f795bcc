"""The steps of a body that do something to events."""

from __future__ import annotations

from clsim.engine.groups import WHOLE_GROUP, Cohort
from clsim.engine.programs.ranges import bind_result, work_items
from clsim.engine.runtime.events import EventCalls
from clsim.model.codes import PER_KERNEL, PER_WORK_ITEM
from clsim.model.steps import EventStep


def run_event_step(step: EventStep, calls: EventCalls, group: Cohort) -> None:
    """Make the step's call for each of its callers and events. None of these calls takes time."""
    if step.per == PER_KERNEL and group.group:
        return
    per_item = step.per == PER_WORK_ITEM
    items = work_items(group, calls.ledger, step.place) if per_item else range(1)
    codes: dict[int, int] = {}
    for item in items:
        group.item = item
        if step.guard and not step.guard.get(group):
            continue
        if step.action == "create_user_event":
            name = step.events[0].name
            code, event = calls.create_user_event(group, name, step.place)
            group.remember(name, event, item if per_item else WHOLE_GROUP)
            if code:
                codes[item] = code
            continue
        for event in group.resolve(step.events):
            if not event.pool:
                continue  # it could not be created, which is counted already
            if step.action == "set_user_event_status":
                calls.set_user_event_status(group, event, step.status.get(group), step.place)
            else:
                getattr(calls, step.action)(group, event, step.place)
    group.item = 0
    if step.result:
        bind_result(group, step.result, codes, items if per_item else None)
