"""The process of the compute units: it takes the resident cohorts through their steps.

One process serves all units, because a cohort spans them: a wave of equal groups is one event.
"""

from __future__ import annotations

from operator import attrgetter
from typing import TYPE_CHECKING

from clsim.engine.clock import RUN, Agenda
from clsim.engine.cohorts import Cohort
from clsim.engine.commands import Command
from clsim.engine.occupancy import Release, Shape

if TYPE_CHECKING:
    from clsim.engine.simulation import Simulation

_IN_ORDER = attrgetter("order")


class ComputeUnits:
    def __init__(self, sim: Simulation) -> None:
        self.sim, self.dispatcher, self.occupancy = sim, sim.dispatcher, sim.dispatcher.occupancy
        self.overhead, self.release = sim.device.latency.work_group, sim.device.latency.work_group_release
        self.spread = sim.device.dispatch.group_spread
        #: For each kernel: when groups of it last ended, and how many did then.
        self.latest: dict[Command, tuple[int, int]] = {}
        self.agenda: Agenda[Cohort] = Agenda(sim.clock, RUN)
        sim.clock.start(self.agenda.serve(self.advance))

    def begin(self, command: Command, first: int, units: list[int], shape: Shape, now: int, time: int) -> None:
        """Start groups that were placed `now` and get going at `time`."""
        body, at = command.body, self.agenda.at
        alone = body.alone(command, first, len(units))
        for k in range(alone):
            group = Cohort(command, first + k, [units[k]], shape, now, time)
            group.began = began = time + self.overhead.get(group)
            at(began + body.start(group)).append(group)
        if alone == len(units):
            return
        if alone:
            first, units = first + alone, units[alone:]
        began = time + self.overhead.value
        if body.uniform:
            cohort = Cohort(command, first, units, shape, now, began)
            at(began + body.start_together(cohort)).append(cohort)
            return
        times = body.times(command, first, len(units)).tolist()
        self.sim.fixed_time += sum(times)
        for k, unit in enumerate(units):
            at(began + times[k]).append(Cohort(command, first + k, [unit], shape, now, began))

    def advance(self, due: list[Cohort], now: int) -> None:
        if len(due) > 1:
            due.sort(key=_IN_ORDER)
        at, freed = self.agenda.at, False
        for cohort in due:
            delay = next(cohort.steps, None) if cohort.steps else None
            if delay is None:
                freed |= self.finish(cohort, now)
            elif delay > 0:
                at(now + delay).append(cohort)
        if freed:
            self.dispatcher.agenda.at(now)

    def finish(self, cohort: Cohort, now: int) -> bool:
        """End the cohort's groups. True if their places are free at once."""
        command, units, sim = cohort.launch, cohort.units, self.sim
        cohort.steps = None
        if cohort.held:
            for event in cohort.held:
                event.let_go(cohort)
        if cohort.ended:
            cohort.ended.fire(now, units[0])
        if sim.observer:
            sim.observer.cohort_ended(cohort, now)
        if linger := self.release.get(cohort):
            self.dispatcher.agenda.at(now + linger).append(Release(command, cohort.shape, units))
        else:
            self.occupancy.release(cohort.shape, units)
        command.live -= len(units)
        delay = self.straggle(command, len(units), now) if self.spread else 0
        if not command.live:
            command.unit = units[-1]
            if delay := delay + cohort.tail + sim.latency.end(command.path):
                command.queue.later(now + delay, sim.lifecycle.end, command)
            else:
                sim.lifecycle.end(command, now)
        return not linger

    def straggle(self, command: Command, groups: int, now: int) -> int:
        """Groups that move together here were really handed out one by one, so the last of them ends later."""
        time, earlier = self.latest.pop(command, (now, 0))
        groups += earlier if time == now else 0
        if command.live:
            self.latest[command] = now, groups
        return round(groups * self.spread)
