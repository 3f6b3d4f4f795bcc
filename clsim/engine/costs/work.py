"""Which cost model turns each kind of shared work into a demand."""

from __future__ import annotations

from collections.abc import Sequence

from clsim.engine.costs.contention import Contention
from clsim.engine.costs.counted import CountedRates
from clsim.engine.costs.rates import SharedRates
from clsim.engine.demands import Demand, Floats
from clsim.engine.groups import Cohort
from clsim.model.device import Device
from clsim.model.expressions import Expr
from clsim.model.scenario import Scenario
from clsim.model.steps import CountedWork, Work

SharedStep = Work | CountedWork


class WorkCosts:
    """What the shared work of a scenario demands of one device, and how those demands slow each other."""

    def __init__(self, device: Device, scenario: Scenario) -> None:
        self.rates = SharedRates(device)
        self.counted = CountedRates(device)
        kernels = scenario.kernels.values()
        kinds = {type(step) for kernel in kernels for step in kernel.steps}
        has_rates = Work in kinds or any(kernel.function for kernel in kernels)
        self.contention = Contention(device, self.rates, CountedWork in kinds, has_rates)

    def inputs(self, step: SharedStep) -> list[Expr[float]]:
        """The expressions of a step whose values `demand` needs, in order."""
        return [step.flops, step.bytes] if isinstance(step, Work) else list(step.counts.values())

    def demand(self, step: SharedStep, values: Sequence[float | Floats], cohort: Cohort) -> Demand | None:
        """What a cohort asks of the device. Each value is a number, or an array with one for each of its groups."""
        if isinstance(step, CountedWork):
            return self.counted.demand(step, values, cohort)
        scale = cohort.kernel.body.kernel.scale
        return self.rates.demand(values[0] * scale, values[1] * scale, cohort, step.place)
