"""The smallest value of a key that meets a target, or the largest, or the values of several that cost least."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from clsim.errors import InputError, suggest
from clsim.files.nodes import fold
from clsim.files.text import StrPath
from clsim.model.catalog import DeviceLike
from clsim.model.loading import Settings
from clsim.sources.loading import SourceLike
from clsim.studies.running import conditions
from clsim.studies.running.conditions import Formula, Metric, PointResult
from clsim.studies.running.fields import is_number
from clsim.studies.running.point_runner import Execution, PointRunner, identity
from clsim.studies.running.points import Model
from clsim.studies.running.workers import Progress
from clsim.studies.what_if import cheapest, search
from clsim.studies.what_if.answers import Answer
from clsim.studies.what_if.ask import ask
from clsim.studies.what_if.axes import Axis, settings_of
from clsim.studies.what_if.capacity_summary import (
    about_search,
    answer_values,
    combination_row,
    finite_cost,
    study_warnings,
)
from clsim.studies.what_if.cheapest import Line
from clsim.studies.what_if.finder import Finder
from clsim.studies.what_if.question import Question
from clsim.studies.what_if.summary_types import CapacitySummary

ALLOWED = ("failed_enqueues", "failed", "deadlock", "unstable")
RANDOM_RUNS = 10


class Capacity(Answer[CapacitySummary]):
    """What `clsim.capacity` gives back. Its rows are the values that were tried, or with a cost the combinations."""

    _COMMAND = "capacity"

    def __repr__(self) -> str:
        values = ", ".join(f"{key} = {value}" for key, value in (self.values or {self.summary["key"]: None}).items())
        return f"<Capacity of {self.summary['scenario']!r}: {values}>"

    @property
    def rows(self) -> list[dict[str, Any]]:
        """The rows of the CSV. All have the same keys."""
        return list(self.summary["combinations"] or self.summary["tried"])

    @property
    def values(self) -> dict[str, Any] | None:
        """The value of each key that was varied. None if nothing meets the target."""
        return self.summary["values"]

    @property
    def value(self) -> Any:
        """In ns for a time and bytes for a size. None if no value meets the target."""
        return self.summary["value"]


def capacity(
    scenario: SourceLike | Model,
    vary: Mapping[str, Any] | None = None,
    target: str | Callable[[PointResult], Any] | None = None,
    *,
    largest: bool | None = None,
    cost: str | Callable[[PointResult], Any] | None = None,
    allow: str | Sequence[str] | None = None,
    device: DeviceLike | None = None,
    set: Settings | None = None,
    seed: int | None = None,
    runs: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    store: StrPath | None = None,
    progress: Progress | None = None,
) -> Capacity:
    """Find the smallest value, or the `largest`, at which `target`, a condition over a summary's fields, holds.

    `vary` gives a key a range or a list: `{"device.compute_units": "1..64"}`. With a `cost` it may have several keys,
    and the answer is the values of least cost that meet the target. Both are expressions, which may use `params` and
    device keys, or functions of a point's `Result`. A point that has `failed_enqueues`, is `unstable`, or whose
    status is `failed` or `deadlock`, meets no target unless `allow` names that. A random scenario has 10 runs a
    point by default. The rest is as for `sweep`.
    """
    asked: dict[str, Any] = {"target": target, "largest": largest, "cost": cost, "allow": allow}
    study = ask("capacity", scenario, device=device, set=set, vary=vary, seed=seed, runs=runs, **asked)
    return run_capacity(study, Execution(jobs, scheduler, store, progress))


def run_capacity(study: Question, execution: Execution) -> Capacity:
    """Answer a capacity question that has been read."""
    _check(study)
    allowed = _allowed(study)
    axis = cheapest.searched_axis(study.axes)
    examples = _examples(study, axis)
    subject = study.check_axes(examples)
    target = conditions.condition(study.options["target"], subject)
    cost = conditions.metric(study.options["cost"], subject, "cost") if "cost" in study.options else None
    if cost and cost.text == target.text:
        cost.text = "cost"
    metrics = _shown_metrics(target)
    is_random = subject.scenario.is_random or subject.arguments is not None
    runs = study.runs or (RANDOM_RUNS if is_random else 1)
    experiment = study.experiment([target, *metrics, *([cost] if cost else [])], runs)
    question = [identity(own) for own in examples] if not experiment.has_python else None
    with PointRunner(experiment, execution, (question, allowed)) as runner:
        if cost:
            lines = cheapest.search_lines(study, runner, target, cost, allowed)
        else:
            largest = study.switch("largest")
            finder = Finder(runner, axis.key, cheapest.candidates(study, axis, {}, largest), target, allowed, {})
            finder.explore()
            lines = [Line({}, finder, math.inf, largest, is_cut=False)]
        outcomes = [outcome for line in lines for outcome in line.finder.tried.values()]
        if outcomes and all(outcome.error for outcome in outcomes):
            raise outcomes[0].exception()
        found = about_search(study, lines[0], axis, metrics)
    line = lines[0]
    keys = [own.key for own in study.axes]
    summary = CapacitySummary(
        **Capacity.heading(runner, study_warnings(lines, outcomes, keys)),
        **found,
        keys=keys,
        units={own.key: own.unit for own in study.axes},
        values=None if line.finder.best is None else answer_values(line, keys),
        cost={"name": cost.text, "unit": cost.unit, "value": finite_cost(line.cost)} if cost else None,
        combinations=[combination_row(own, keys, metrics) for own in lines] if cost else None,
    )
    return Capacity(runner, summary)


def _check(study: Question) -> None:
    has_cost = "cost" in study.options
    if not study.axes or (len(study.axes) > 1 and not has_cost):
        example = "For example: --vary device.compute_units=1..64"
        hint = "To choose among several, say what each costs, as in --cost '2 * params.a + params.b'."
        message = f"without a cost, a capacity study varies one key, not {len(study.axes)}"
        raise InputError(message, hint=hint if study.axes else example)
    if "target" not in study.options:
        raise InputError("a capacity study needs a target", hint="For example: --target 'makespan_ns <= 100us'")
    if has_cost and study.switch("largest"):
        raise study.options["largest"].error("a study with a cost finds the least cost", "To find the most, negate it.")


def _examples(study: Question, axis: Axis) -> list[Settings]:
    """Points spread over all that may be tried."""
    found: list[Settings] = []
    for others in cheapest.combinations(study.axes, axis):
        values = cheapest.candidates(study, axis, others, study.switch("largest"))
        found += [settings_of({**others, axis.key: values[k]}) for k in search.spread(values.count, 16)]
    return found or [{}]


def _allowed(study: Question) -> list[str]:
    allowed = set()
    for node in study.options["allow"].one_or_more() if "allow" in study.options else ():
        for word in map(fold, node.text().split(",")):
            if word not in ALLOWED:
                raise node.error(f"'{word}' is not something to allow", suggest(word, ALLOWED))
            allowed.add(word)
    return sorted(allowed)


def _shown_metrics(target: Metric) -> list[Formula]:
    """The numbers that tables and plots follow: one for each inequality of the target, or else the first it names."""
    numbers = [name for name, field in target.fields.items() if is_number(field)]
    return [bound.metric for bound in target.shown_bounds()] or [Formula([*numbers, "makespan_ns"][0], target.place)]
