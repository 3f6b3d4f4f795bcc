"""The rows of a launch: what each of its work-groups computes, and the calls that it makes."""

from __future__ import annotations

from typing import Any

from clsim.engine.commands import Command, Event
from clsim.engine.groups import WHOLE_GROUP, Caller
from clsim.engine.programs.enqueue_steps import Callers, arguments
from clsim.engine.programs.ranges import bind_result, kernel_range
from clsim.measuring.plan import BYTES_PER_READ, FLOPS_PER_ROUND, WORD, Action, Call, inexpressible
from clsim.measuring.table import Table, step_kind
from clsim.model import draws
from clsim.model.codes import PER_KERNEL, PER_WORK_ITEM
from clsim.model.expressions import Expr
from clsim.model.steps import Compute, Enqueue, EventStep, Fail, Kernel, KernelCall, Let, Step, Work
from clsim.model.terms import GROUP, SHAPE


class BodyRows:
    def __init__(self, table: Table) -> None:
        self.table = table
        #: Each group reads where the one before it stopped, so that nothing comes from a cache.
        self.reads = 0

    def add(self, command: Command) -> None:
        """Give a launch its rows. The launches that its work-groups make become pending in turn."""
        kernel = command.body.kernel
        space = command.range
        table = self.table
        if kernel.function:
            raise inexpressible("a body written in Python", kernel.place, "Write it as steps.")
        if kernel.registers is not None:
            raise inexpressible("'registers'", kernel.place, "The compiler decides on registers. Remove the key.")
        alike = space.uniform and not _groups_differ(kernel)
        first_differs = any(isinstance(step, Enqueue | EventStep) for step in kernel.steps)
        rows = []
        for index in range(space.groups):
            calls = len(table.origins)
            reads = self.reads
            rows.append(self.row(command, index))
            if alike and calls == len(table.origins) and (index or not first_differs):
                self.reads += (self.reads - reads) * (space.groups - 1 - index)
                break
            table.spend(kernel.place)
        table.set_rows(command.id, rows)

    def row(self, command: Command, index: int) -> list[int]:
        group = Caller(command, index)
        kernel = command.body.kernel
        group.events = {}
        for name in kernel.event_args:
            for event in command.args.get(name, ()):
                group.remember(name, event)
        row: list[int] = []
        for step in kernel.steps:
            kind = step_kind(step)
            if isinstance(step, Enqueue | EventStep):
                row += self.calls(step, group) if kind else []
                continue
            runs = not step.guard or step.guard.get(group)
            if isinstance(step, Compute):
                row += self.table.checked([round(step.time.get(group) * kernel.scale) if runs else 0], step.place)
            elif isinstance(step, Work) and kind:
                row += self.table.checked(self.work(step, kind, group, kernel.scale if runs else 0), step.place)
            elif isinstance(step, Let) and runs:
                step.bind(group)
            elif isinstance(step, Fail) and runs and step.status.get(group):
                raise inexpressible("a kernel that fails", step.place, "OpenCL C has no way to end with a status.")
        return row

    def work(self, step: Work, kind: str, group: Caller, scale: float) -> list[int]:
        """The rounds of every work-item, and how many work-items do one more."""
        items = group.launch.range.items_in(group.group)
        words: list[int] = []
        if "flops" in kind:
            words += divmod(round(step.flops.get(group) * scale / FLOPS_PER_ROUND) if scale else 0, items)
        if "bytes" in kind:
            reads = round(step.bytes.get(group) * scale / BYTES_PER_READ) if scale else 0
            # The code adds `reads` for each group before this one, so that groups can share a row.
            words += *divmod(reads, items), (self.reads - group.group * reads) % WORD
            self.reads += reads
            self.table.program.group_reads = max(self.table.program.group_reads, reads)
        return words

    def calls(self, step: Enqueue | EventStep, group: Caller) -> list[int]:
        """Where the group's calls start and stop, or for a step per work-item where a list of such bounds is."""
        per_item = step.per == PER_WORK_ITEM
        words = self.table.words
        if step.per == PER_KERNEL and group.group:
            return [0, 0]
        items = range(group.launch.range.items_in(group.group) if per_item else 1)
        bounds = [len(words)]
        for group.item in items:
            if isinstance(step, Enqueue):
                self.enqueue(step, group, group.item if per_item else WHOLE_GROUP)
            elif not step.guard or step.guard.get(group):
                self.user_event(step, group, group.item if per_item else WHOLE_GROUP)
            bounds.append(len(words))
        group.item = 0
        if step.result:  # a run in which a call fails is not kept
            bind_result(group, step.result, {}, items if per_item else None)
        if not per_item:
            return bounds
        words.extend(bounds if bounds[0] < bounds[-1] else [])
        return [bounds[-1] if bounds[0] < bounds[-1] else 0]

    def enqueue(self, step: Enqueue, group: Caller, owner: int) -> None:
        callers = Callers(step, self.table.simulation.ledger)
        if callers.group_guard and not callers.group_guard.get(group):
            return
        previous: list[Event] = []
        for index in callers.indices(group, group.item):
            group.i = index
            if step.queue and step.queue.get(group) != "default":
                raise inexpressible("a device queue other than 'default'", step.queue.place)
            if step.delay.get(group):
                raise inexpressible("'delay'", step.place, "It stands for the runtime's own time. Remove it.")
            events = group.resolve(step.wait_for) + previous
            if isinstance(what := step.what, KernelCall):
                call = Call(Action.KERNEL, flags=what.flags.get(group), chained=step.chain)
                asked = kernel_range(what, group, self.table.simulation.scenario.kernels, step.place)
                path = draws.bits(group, step.site)
                event = self.table.launch(call, asked, arguments(what, group), path, events, group, step.place)
            elif events:
                event = self.table.add(Call(Action.MARKER), events, group, step.place)
            else:
                continue
            previous = [event] if step.chain else []
            if step.event:
                group.remember(step.event, event, owner)
        group.i = 0

    def user_event(self, step: EventStep, group: Caller, owner: int) -> None:
        if step.action == "create_user_event":
            group.remember(step.events[0].name, self.table.add(Call(Action.CREATE_EVENT), [], group, step.place), owner)
        else:
            for event in group.resolve(step.events):
                self.table.set_event(event, step.status.get(group), group, step.place)


def _groups_differ(kernel: Kernel) -> bool:
    """Whether a group after the first that makes no call may still be unlike the next one."""
    return any(value and value.varies & (GROUP | SHAPE) for step in kernel.steps for value in _deciding(step))


def _deciding(step: Step) -> list[Expr[Any] | None]:
    if isinstance(step, Enqueue | EventStep):
        if step.per == PER_KERNEL:
            return []
        refs = step.wait_for if isinstance(step, Enqueue) else step.events
        return [step.guard, step.calls if isinstance(step, Enqueue) else None, *(ref.position for ref in refs)]
    if isinstance(step, Let):
        return [step.guard, *(value for _, value in step.values)]
    return [value for value in step if isinstance(value, Expr)]
