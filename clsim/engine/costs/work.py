"""Which cost model turns each kind of shared work into a demand."""

from __future__ import annotations

from collections.abc import Sequence

from clsim.engine.costs.counted import CountedRates
from clsim.engine.costs.rates import SharedRates
from clsim.engine.demands import Demand, Floats
from clsim.engine.groups import Cohort
from clsim.model.device import Device
from clsim.model.expressions import Expr
from clsim.model.steps import CountedWork, Work

SharedStep = Work | CountedWork


class WorkCosts:
    """The cost models of one device. Work-groups compete when their demands come from the same models."""

    def __init__(self, device: Device) -> None:
        self.rates = SharedRates(device)
        self.counted = CountedRates(device)

    def inputs(self, step: SharedStep) -> list[Expr[float]]:
        """The expressions of a step whose values `demand` needs, in order."""
        return [step.flops, step.bytes] if isinstance(step, Work) else list(step.counts.values())

    def demand(
        self, step: SharedStep, values: Sequence[float | Floats], cohort: Cohort, per_slot: int = 1
    ) -> Demand | None:
        """What a cohort asks of the device. Each value is a number, or an array with one for each of its groups.

        Each slot of the cohort runs `per_slot` equal groups of counted work one after another.
        """
        if isinstance(step, CountedWork):
            return self.counted.demand(step, values, cohort, per_slot)
        scale = cohort.kernel.body.kernel.scale
        return self.rates.demand(values[0] * scale, values[1] * scale, cohort, step.place)
