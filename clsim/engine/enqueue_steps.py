"""An `enqueue_kernel` or `enqueue_marker` step of a body: who calls, how often and in what order."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from clsim.engine.calls import Call
from clsim.engine.cohorts import WHOLE_GROUP, Cohort, Steps
from clsim.engine.commands import Event
from clsim.engine.targets import Target
from clsim.files.limits import COMMANDS
from clsim.model.codes import NO_WAIT, PER_KERNEL, PER_WORK_ITEM
from clsim.model.frame import Frame
from clsim.model.steps import Enqueue, KernelCall
from clsim.model.terms import CALL, ITEM, LAUNCH

if TYPE_CHECKING:
    from clsim.engine.simulation import Simulation


class EnqueueStep:
    def __init__(self, sim: Simulation, step: Enqueue) -> None:
        self.sim, self.step, self.calls = sim, step, sim.calls
        self.call = call = step.what if isinstance(step.what, KernelCall) else None
        self.per_item = step.per == PER_WORK_ITEM
        # A condition is tried as seldom as gives the same result: for the group, for each caller, or for each call.
        guard, varies = step.guard, step.guard.varies if step.guard else 0
        for_group = not step.result and not varies & (~LAUNCH if step.per == PER_KERNEL else ITEM | CALL)
        self.group_guard = guard if for_group else None
        self.caller_guard = guard if not for_group and not varies & CALL else None
        self.call_guard = guard if varies & CALL else None
        parts = (call.kernel, call.global_size, call.local_size, call.global_offset, call.local_args) if call else ()
        self.constant = not any(part.varies for part in parts if part)
        self.target: Target | None = None
        #: A chain needs events even if the step does not name them.
        self.event = step.event or ("" if step.chain else None)

    def run(self, group: Cohort) -> Steps:
        step = self.step
        if step.per == PER_KERNEL and group.group:
            return
        items = self.sim.work_items(group, step.place) if self.per_item else range(1)
        previous: dict[int, Event] = {}
        codes: dict[int, int] = {}
        if len(items) == 1 or self.calls.costs.serial:
            for item in items:
                for i in self.indices(group, item):
                    if call := self.make(group, item, i, previous, codes):
                        yield from self.calls.finish(group, (call,))
        else:
            callers = [[(item, i) for i in self.indices(group, item)] for item in items]
            for together in zip_longest(*filter(None, callers)):
                made = [self.make(group, item, i, previous, codes) for item, i in filter(None, together)]
                if calls := list(filter(None, made)):
                    yield from self.calls.finish(group, calls)
        group.item = group.i = 0
        if not step.event:
            for event in previous.values():
                event.let_go(group)
        if step.result:
            bind_result(group, step.result, codes, items if self.per_item else None)

    def indices(self, group: Cohort, item: int) -> Iterable[int]:
        """The calls that one work-item makes."""
        group.item, group.i = item, 0
        if self.caller_guard and not self.caller_guard.get(group):
            return ()
        count = self.step.calls.get(group)
        if count > self.sim.most_commands:
            raise COMMANDS.exceeded(self.step.calls.place)
        return self.chosen(group, count) if self.call_guard else range(count)

    def chosen(self, group: Cohort, count: int) -> Iterator[int]:
        assert self.call_guard
        self.sim.take_turns(count, self.step.place)
        for i in range(count):
            group.i = i
            if self.call_guard.get(group):
                yield i

    def make(self, group: Cohort, item: int, i: int, previous: dict[int, Event], codes: dict[int, int]) -> Call | None:
        step, call, calls = self.step, self.call, self.calls
        group.item, group.i = item, i
        events = group.resolve(step.wait_for) if step.wait_for else []
        before = previous.get(item) if step.chain else None
        if before:
            events.append(before)
        flags, target, args = NO_WAIT, self.target, None
        if call:
            flags = call.flags.get(group)
            if target is None:
                target = calls.targets.of(call, group, step.place)
                self.target = target if self.constant else None
            if call.args or call.event_args:
                args = self.arguments(call, group)
        elif step.wait_for and not events:
            return None  # its names stand for no events here, so there is nothing to mark
        queue = calls.queue(group, step.queue.get(group) if step.queue else None, step.place)
        made = calls.issue(group, target, flags, events, args, queue, self.event, step.site, step.place)
        if made.code:
            codes.setdefault(item, made.code)
        elif made.command and (event := made.command.event):
            if step.event:
                group.remember(step.event, event, item if self.per_item else WHOLE_GROUP)
            elif before:
                before.let_go(group)
            if step.chain:
                previous[item], made.command.ordered = event, True
        return made

    def arguments(self, call: KernelCall, group: Cohort) -> dict[str, Any]:
        args = {name: value.get(group) for name, value in call.args}
        for name, ref in call.event_args:
            args[name] = group.resolve((ref,))
        return args


def bind_result(group: Frame, name: str, codes: dict[int, int], items: range | None) -> None:
    """`codes` has each caller's first failure. The group as a whole gets the first of them all."""
    group.bind(name, next(iter(codes.values()), 0))
    for item in items or ():
        group.bind((name, item), codes.get(item, 0))
