"""Running a kernel's body.

A group that enqueues or handles events runs alone, step by step. A *quiet* group only computes, so its time is
known when it is placed: quiet groups of equal time move as one cohort, and others are timed in NumPy blocks.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from clsim.engine import event_steps
from clsim.engine.cohorts import Cohort, Steps
from clsim.engine.commands import Command
from clsim.engine.enqueue_steps import EnqueueStep
from clsim.model.codes import PER_KERNEL
from clsim.model.expressions import LONGEST_TIME, Expr
from clsim.model.frame import Frame
from clsim.model.steps import Compute, Enqueue, EventStep, Fail, Kernel, Let, Step, Work
from clsim.model.terms import DRAWN, FAULTS, GROUP, LAUNCH

if TYPE_CHECKING:
    from clsim.engine.simulation import Simulation

Times = NDArray[np.int64]
#: Times are worked out for this many groups ahead.
_BLOCK = 2**15


class Body:
    def __init__(self, sim: Simulation, kernel: Kernel) -> None:
        self.sim, self.kernel = sim, kernel
        self.scale = kernel.scale * sim.device.compute_scale
        steps = kernel.steps
        unit = sim.device.per_compute_unit
        reads = any(isinstance(step, Work) and (step.bytes.varies or step.bytes.value) for step in steps)
        usual = max(unit.default_registers, unit.default_registers_reading * reads)
        self.registers = usual if kernel.registers is None else kernel.registers
        # A first fixed time has no effect but its length, so a group need not wake before it is over.
        self.lead = steps[0].time if steps and isinstance(steps[0], Compute) and not steps[0].guard else None
        self.actions = [self.action(step) for step in steps[bool(self.lead) :]]
        self.passive = [step for step in steps if isinstance(step, Compute | Let)]
        #: Shared work can be done together if it comes last, and is the same for all.
        self.work = steps[-1] if steps and isinstance(steps[-1], Work) and not steps[-1].guard else None
        self.uniform = not any(value.varies & GROUP for step in self.passive for value in _values(step))
        if self.work and not (self.uniform and not (self.work.flops.varies | self.work.bytes.varies) & GROUP):
            self.work = None
        others = [step for step in steps if not isinstance(step, Compute | Let) and step is not self.work]
        self.first_is_quiet = not others
        #: The conditions of the steps that would involve groups other than 0. All must be false for a launch.
        self.conditions = [step.guard for step in others if self.involves_all(step)]
        latency = sim.device.latency
        self.never_quiet = bool(
            kernel.function
            or latency.work_group.varies
            or latency.work_group_release.varies
            or any(not guard or guard.varies & ~(LAUNCH | DRAWN) for guard in self.conditions)
        )
        self.block: tuple[Command | None, int, Times] = (None, 0, np.empty(0, np.int64))
        #: The expressions that a Python body has given as text.
        self.texts: dict[tuple[str, int], Expr[Any]] = {}

    def involves_all(self, step: Step) -> bool:
        if isinstance(step, Enqueue | EventStep) and step.per == PER_KERNEL:
            return False
        if isinstance(step, EventStep) and step.action != "create_user_event":
            # In a group that made no events it does nothing, unless they were passed in.
            return any(ref.name in self.kernel.event_args or ref.position for ref in step.events)
        return True

    def alone(self, command: Command, first: int, count: int) -> int:
        """How many of these groups, from the first on, must run alone. The rest are quiet."""
        if self.never_quiet or (count == 1 and not first and not self.first_is_quiet):
            return count
        if self.conditions and any(guard.get(Frame(command)) for guard in self.conditions if guard):
            return count
        return 0 if first or self.first_is_quiet else 1

    def start(self, group: Cohort) -> int:
        """Set a group going alone. Gives the time until its first step is due."""
        if self.sim.observer:
            group.log = []
        if self.kernel.function:
            from clsim.engine.python_bodies import run_python

            group.steps = run_python(self, group)
            return 0
        for name in self.kernel.event_args:
            for event in group.launch.args.get(name, ()):
                group.remember(name, event)
        group.steps = self.run(group)
        return self.fixed(self.lead.get(group)) if self.lead else 0

    def run(self, group: Cohort) -> Steps:
        for guard, step, action in self.actions:
            if guard and not guard.get(group):
                continue
            if action:
                yield from action(group) or ()
            elif isinstance(step, Compute):
                if time := self.fixed(step.time.get(group)):
                    group.tail = 0
                    yield time
            elif isinstance(step, Let):
                step.bind(group)
            elif isinstance(step, Fail) and (status := step.status.get(group)):
                group.launch.failure = group.launch.failure or status
                return

    def action(self, step: Step) -> tuple[Expr[bool] | None, Step, Callable[[Cohort], Steps | None] | None]:
        """The condition to try once for the group, the step, and what runs it unless `run` itself does."""
        if isinstance(step, Enqueue):
            prepared = EnqueueStep(self.sim, step)
            return prepared.group_guard, step, prepared.run
        if isinstance(step, EventStep):
            return None, step, lambda group: event_steps.run(self.sim, step, group)
        if isinstance(step, Work):
            return step.guard, step, lambda group: self.share(step, group)
        return step.guard, step, None

    def share(self, step: Work, cohort: Cohort) -> Steps:
        scale = self.kernel.scale
        return self.sim.sharing.work(cohort, step.flops.get(cohort) * scale, step.bytes.get(cohort) * scale, step.place)

    def fixed(self, time: int) -> int:
        """Scale one group's fixed time, and count it."""
        if self.scale != 1:
            time = round(time * self.scale)
        self.sim.fixed_time += time
        return time

    def start_together(self, cohort: Cohort) -> int:
        """Set equal quiet groups going. Gives the time until they end, or begin their shared work."""
        time = self.time(cohort)
        self.sim.fixed_time += time * len(cohort.units)
        if self.work:
            cohort.steps = self.share(self.work, cohort)
        return time

    def time(self, frame: Frame) -> int:
        """The fixed time of one quiet group."""
        total = 0
        for step in self.passive:
            if not step.guard or step.guard.get(frame):
                if isinstance(step, Let):
                    step.bind(frame)
                else:
                    time = step.time.get(frame)
                    total += time if self.scale == 1 else round(time * self.scale)
        return total

    def times(self, command: Command, first: int, count: int) -> Times:
        """`time` for `count` quiet groups of one shape."""
        owner, start, block = self.block
        if owner is not command or first < start or first + count > start + len(block):
            stop = min(command.range.end_of_shape(first), first + max(count, _BLOCK))
            if not self.sim.dispatcher.policy.places_in_order:
                stop = first + count
            start, block = first, self.time_groups(command, first, stop)
            self.block = command, start, block
        return block[first - start : first - start + count]

    def time_groups(self, command: Command, first: int, stop: int) -> Times:
        if stop - first >= 16:
            frame = Frame(command, first)
            frame.groups = np.arange(first, stop, dtype=np.float64)
            try:
                with np.errstate(all="raise", under="ignore"):
                    return self.time_at_once(frame)
            except FAULTS:
                pass  # group by group, either it works or the error can name its group
        times = [self.time(Frame(command, group)) for group in range(first, stop)]
        if max(times) > LONGEST_TIME:
            raise self.sim.too_long()
        return np.array(times, dtype=np.int64)

    def time_at_once(self, frame: Frame) -> Times:
        total = np.zeros(len(frame.groups))
        for step in self.passive:
            runs = _for_groups(step.guard, frame) if step.guard else True
            if np.ndim(runs) == 0 and not runs:
                continue
            if isinstance(step, Let):
                if np.ndim(runs):
                    raise TypeError("a name that only some groups set")
                for name, value in step.values:
                    frame.bind(name, _for_groups(value, frame))
                continue
            time = _for_groups(step.time, frame)
            time = np.maximum(time, 0) if step.time.varies & DRAWN else +time
            if np.min(time) < 0:
                raise ValueError("a negative time")
            time = np.rint(time) if self.scale == 1 else np.rint(np.rint(time) * self.scale)
            total += np.where(runs != 0, time, 0) if np.ndim(runs) else time
        if not total.max() < 2**53:
            raise OverflowError("not exact as floats")
        return total.astype(np.int64)


def _values(step: Compute | Let) -> list[Expr[Any]]:
    own: list[Expr[Any]] = [step.time] if isinstance(step, Compute) else [value for _, value in step.values]
    return [*own, step.guard] if step.guard else own


def _for_groups(value: Expr[Any], frame: Frame) -> Any:
    if not value.varies & GROUP:
        return value.term.evaluate(frame) if value.varies else value.value
    if not value.term.for_groups:
        raise TypeError("it has no form for arrays")
    return value.term.for_groups(frame)
