"""What compute-only work-groups will do: their fixed time, and the shared work that may follow it.

That is worked out for many groups at once with NumPy where the expressions allow, and else group by group.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from clsim.engine.clock import Clock
from clsim.engine.commands import Command
from clsim.engine.demands import Floats
from clsim.engine.groups import Cohort, Times
from clsim.model.expressions import LONGEST_TIME, Expr
from clsim.model.frame import NO_FRAME, Frame
from clsim.model.steps import Compute, Let
from clsim.model.terms import CALL, DRAWN, FAULTS, GROUP, LAUNCH

#: Values are worked out for this many groups ahead, where groups are dispatched in order.
_BLOCK = 2**15
#: For fewer groups than this, a loop is faster than NumPy.
_FEW = 16
#: Where they are not dispatched in order, a launch of up to this many groups is worked out as a whole.
_SMALL = 1024
#: The blocks of so many launches are kept, for launches of one kernel that take turns.
_KEPT = 8
_KEPT_INPUTS = 256


class Block(NamedTuple):
    """The fixed times of the groups from `first` on, and a row of their values for each input of the shared work."""

    first: int
    times: Times
    values: Floats


class Inputs:
    """The expressions of a step of shared work. Those that are the same throughout a launch are evaluated once."""

    def __init__(self, expressions: Sequence[Expr[float]]) -> None:
        self.expressions = expressions
        self._own = [k for k, value in enumerate(expressions) if value.varies & ~(LAUNCH | DRAWN)]
        self._by_launch: dict[Command, list[Any]] = {}

    def values(self, cohort: Cohort, leave_out: int = 0) -> list[Any]:
        """The value of each, for the cohort's first group. That is None where it varies in a way to `leave_out`."""
        known = self._by_launch.get(cohort.kernel)
        if known is None:
            if len(self._by_launch) >= _KEPT_INPUTS:
                self._by_launch.clear()
            known = [None if each.varies & ~(LAUNCH | DRAWN) else each.get(cohort) for each in self.expressions]
            self._by_launch[cohort.kernel] = known
        values = list(known)
        for k in self._own:
            if not self.expressions[k].varies & leave_out:
                values[k] = self.expressions[k].get(cohort)
        return values


class ComputeOnlyGroups:
    """`steps` come first, and `inputs` are the expressions of the shared work. `scale` multiplies fixed times."""

    def __init__(
        self, steps: Sequence[Compute | Let], inputs: Sequence[Expr[float]], scale: float, in_order: bool, clock: Clock
    ) -> None:
        self.steps = steps
        self.inputs = inputs
        self._inputs = Inputs(inputs)
        self.scale = scale
        self.in_order = in_order
        self.clock = clock
        varying = [step for step in steps if any(value.varies & GROUP for value in _expressions(step))]
        #: Whether all groups of one size have the same fixed time. Names that differ may be for the shared work.
        self.uniform = not any(isinstance(step, Compute) or not inputs for step in varying)
        expressions = [*inputs, *(value for step in steps for value in _expressions(step))]
        #: A draw varies with everything, and so with the call. A drawn argument or param does not.
        self.draws = any(value.varies & CALL for value in expressions)
        self._varying = [k for k, value in enumerate(inputs) if value.varies & GROUP]
        self._blocks: dict[Command, Block] = {}
        self._constant: int | None = None
        if all(isinstance(step, Compute) and not step.guard and not step.time.varies for step in steps):
            self._constant = self.time(NO_FRAME)

    def time(self, group: Frame) -> int:
        """The fixed time of one group. This also sets the names that its steps set."""
        if self._constant is not None:
            return self._constant
        total = 0
        for step in self.steps:
            if not step.guard or step.guard.get(group):
                if isinstance(step, Let):
                    step.bind(group)
                else:
                    time = step.time.get(group)
                    total += time if self.scale == 1 else round(time * self.scale)
        return total

    def times(self, kernel: Command, first: int, count: int) -> Times:
        """`time` for `count` groups of one size."""
        block = self._block(kernel, first, count)
        return block.times[first - block.first : first - block.first + count]

    def values(self, cohort: Cohort) -> list[Any]:
        """For each input of the shared work: its value for all the cohort's groups, or an array with one for each."""
        if cohort.kernel.range.groups == 1:
            return self._inputs.values(cohort)
        count = len(cohort.units)
        if not self.uniform and len(self._varying) < len(self.inputs):
            self.time(cohort)  # a uniform cohort has set its names already
        values = self._inputs.values(cohort, leave_out=GROUP)
        if self._varying:
            block = self._block(cohort.kernel, cohort.group, count)
            at = cohort.group - block.first
            rows = block.values[:, at].tolist() if count == 1 else block.values[:, at : at + count]
            for k, row in zip(self._varying, rows, strict=True):
                values[k] = row
        return values

    def _block(self, kernel: Command, first: int, count: int) -> Block:
        block = self._blocks.get(kernel)
        if block is None or first < block.first or first + count > block.first + len(block.times):
            stop = min(kernel.range.end_of_shape(first), first + max(count, _BLOCK * self.in_order))
            start = first
            if not self.in_order and kernel.range.uniform and _FEW <= kernel.range.groups <= _SMALL:
                start = 0
                stop = kernel.range.groups
            self._blocks.pop(kernel, None)
            if len(self._blocks) >= _KEPT:
                del self._blocks[next(iter(self._blocks))]
            block = self._blocks[kernel] = self._work_out(kernel, start, stop)
        return block

    def _work_out(self, kernel: Command, first: int, stop: int) -> Block:
        if stop - first >= _FEW:
            frame = Frame(kernel, first)
            frame.groups = np.arange(first, stop, dtype=np.float64)
            try:
                with np.errstate(all="raise", under="ignore"):
                    return Block(first, self._times_at_once(frame), self._values_at_once(frame))
            except FAULTS:
                pass  # group by group, either it works or the error can name its group
        frames = [Frame(kernel, group) for group in range(first, stop)]
        times = [self.time(frame) for frame in frames]
        if max(times) > LONGEST_TIME:
            raise self.clock.too_long()
        values = [[self.inputs[k].get(frame) for frame in frames] for k in self._varying]
        return Block(first, np.array(times, dtype=np.int64), np.array(values, dtype=np.float64))

    def _times_at_once(self, frame: Frame) -> Times:
        total = np.zeros(len(frame.groups))
        for step in self.steps:
            runs = _for_groups(step.guard, frame) if step.guard else True
            if np.ndim(runs) == 0 and not runs:
                continue
            if isinstance(step, Let):
                if np.ndim(runs):
                    raise TypeError("a name that only some groups set")
                for name, value in step.values:
                    frame.bind(name, _for_groups(value, frame))
                continue
            time = _amounts(step.time, frame)
            time = np.rint(time) if self.scale == 1 else np.rint(np.rint(time) * self.scale)
            total += np.where(runs != 0, time, 0) if np.ndim(runs) else time
        if not total.max() < 2**53:
            raise OverflowError("not exact as floats")
        return total.astype(np.int64)

    def _values_at_once(self, frame: Frame) -> Floats:
        values = np.empty((len(self._varying), len(frame.groups)))
        for row, k in zip(values, self._varying, strict=True):
            row[:] = _amounts(self.inputs[k], frame)
        if not np.isfinite(values).all():
            raise OverflowError("too large")
        return values


def _expressions(step: Compute | Let) -> list[Expr[Any]]:
    own: list[Expr[Any]] = [step.time] if isinstance(step, Compute) else [value for _, value in step.values]
    return [*own, step.guard] if step.guard else own


def _amounts(value: Expr[Any], frame: Frame) -> Any:
    """A time or an amount for each group. As for one group, a negative draw counts as 0."""
    amounts = _for_groups(value, frame)
    amounts = np.maximum(amounts, 0) if value.varies & DRAWN else +amounts
    if np.min(amounts) < 0:
        raise ValueError("a negative amount")
    return amounts


def _for_groups(value: Expr[Any], frame: Frame) -> Any:
    if not value.varies & GROUP:
        return value.term.evaluate(frame) if value.varies else value.value
    if not value.term.for_groups:
        raise TypeError("it has no form for arrays")
    return value.term.for_groups(frame)
