"""One point of a study: the scenario with some keys changed, and what its runs gave."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from clsim.errors import InputError, Place
from clsim.model.device import Device
from clsim.model.loading import Settings, load
from clsim.model.scenario import Scenario
from clsim.model.scope import Tables
from clsim.studies.running import fields
from clsim.studies.running.conditions import Formula
from clsim.studies.simulate import run_once
from clsim.timeline.run import Run
from clsim.timeline.statistics import interval, tidy
from clsim.timeline.summary import STATUSES, summarise


class Outcome(NamedTuple):
    """Plain data, which survives JSON. `values` are the fields that the study asked for, over all runs together."""

    row: dict[str, Any]
    values: Mapping[str, Any] = {}
    #: The same for each run, if the runs can differ.
    by_run: Sequence[Mapping[str, Any]] = ()
    capacities: Mapping[str, int | None] = {}
    failures: Sequence[Mapping[str, Any]] = ()
    warnings: Sequence[str] = ()
    assumed: Sequence[str] = ()
    is_random: bool = False
    #: Roughly what it took to simulate, in commands. Unlike a time, it is the same on every machine.
    effort: int = 0
    #: The message, hint and place of what kept it from running.
    error: Sequence[Any] = ()

    @staticmethod
    def of_error(error: Exception) -> Outcome:
        if not isinstance(error, InputError):
            error = InputError(f"{type(error).__name__}: {error}")
        return Outcome({"status": "error"}, error=(error.message, error.hint, *error.place))

    def exception(self) -> InputError:
        return InputError(self.error[0], Place(*self.error[2:]), self.error[1])

    @property
    def reason(self) -> str:
        return str(self.exception()).partition("\n")[0] if self.error else ""

    @property
    def faults(self) -> set[str]:
        """Any of `error`, `failed`, `deadlock` and `failed_enqueues`."""
        lost = {"failed_enqueues"} if self.row.get("failed_enqueues") else set()
        return ({self.row["status"]} | lost) - {"complete"}

    @property
    def harm(self) -> tuple[int, float]:
        """How bad its status is, and how many enqueues it lost. Only outcomes of equal harm did the same work."""
        return (*STATUSES, "error").index(self.row["status"]), self.row.get("failed_enqueues", 0)

    @property
    def is_stable(self) -> bool:
        return all(self.row[name] for name in self.row if name.endswith(".stable"))

    def value(self, metric: Formula) -> Any:
        return None if self.error else metric.of_values(self.values)

    def samples(self, metric: Formula) -> list[float]:
        """The metric in each run. Nothing if the runs cannot differ, or do not estimate it."""
        if not self.by_run or not all(map(fields.is_estimate, metric.fields.values())):
            return []
        found = [metric.of_values(values) for values in self.by_run]
        return found if all(type(value) in (int, float) for value in found) else []

    def interval(self, metric: Formula) -> list[float] | None:
        return around(self.value(metric), self.samples(metric))


def around(value: float | None, samples: Sequence[float]) -> list[float] | None:
    """A 95% interval about an estimate from all runs together, as wide as the runs' own estimates make it."""
    if value is None or (bounds := interval(samples)) is None:
        return None
    half = (bounds[1] - bounds[0]) / 2
    return [tidy(value - half), tidy(value + half)]


def change(new: Outcome, old: Outcome, metric: Formula) -> tuple[float | None, list[float] | None]:
    """The share by which the metric changes, and its 95% interval from the differences of runs with equal draws."""
    value, base = new.value(metric), old.value(metric)
    if value is None or not base:
        return None, None
    share = tidy((value - base) / abs(base))
    ours, theirs = new.samples(metric), old.samples(metric)
    if not (ours or theirs):
        return share, None
    count = len(ours or theirs)
    # The baseline is an estimate too. To first order, the error of a ratio is that of these residuals.
    pairs = zip(ours or [value] * count, theirs or [base] * count, strict=True)
    return share, around(share, [(own - other * value / base) / abs(base) for own, other in pairs])


@dataclasses.dataclass
class Experiment:
    """What all points of a study share. `on_device` are `device.` settings, which hold on any device of an axis."""

    scenario: Scenario
    on_device: Settings
    seed: int
    runs: int
    formulas: Sequence[Formula]
    #: Those that only some points read. They travel along, since a worker may not see the files.
    tables: Tables = dataclasses.field(default_factory=dict)

    def at(self, settings: Settings) -> Scenario:
        source, changes = self.scenario, {**self.on_device, **settings}
        if self.tables:
            source = dataclasses.replace(source, usage=copy.copy(source.usage))
            source.usage.tables = self.tables
        device = changes.pop("device") if isinstance(changes.get("device"), Device) else None
        return load(source, device=device, set=changes)

    def outcome(self, scenario: Scenario, runs: Sequence[Run]) -> Outcome:
        """`runs` has one entry if the scenario is not random."""
        summary = summarise(scenario, self.seed, list(runs) * (self.runs // len(runs)))
        singles = [summarise(scenario, self.seed, [run]) for run in runs] if len(runs) > 1 else []
        values, *by_run = (
            {name: value for formula in self.formulas for name, value in formula.values(own).items()}
            for own in (summary, *singles)
        )
        effort = sum(len(run.commands["id"]) + int(run.commands["work_groups"].sum()) // 20 for run in runs)
        kept = {name: summary[name] for name in ("capacities", "failures", "warnings", "assumed")}
        return Outcome(fields.columns(summary), values, by_run, is_random=scenario.is_random, effort=effort, **kept)


def whole_point(experiment: Experiment, settings: Settings) -> Outcome:
    """Run `k` has the same draws at every point: these are common random numbers."""
    try:
        scenario = experiment.at(settings)
        runs = range(experiment.runs if scenario.is_random else 1)
        return experiment.outcome(scenario, [run_once(scenario, experiment.seed, run) for run in runs])
    except Exception as error:  # one bad point, or a Python body that raises there, must not lose the rest
        return Outcome.of_error(error)


def one_run(experiment: Experiment, task: tuple[Settings, int]) -> Run | Outcome:
    try:
        return run_once(experiment.at(task[0]), experiment.seed, task[1])
    except Exception as error:
        return Outcome.of_error(error)
