"""The smallest value of a key that meets a target, or the largest."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

from clsim.errors import InputError, suggest
from clsim.files.nodes import fold
from clsim.files.text import StrPath
from clsim.model.catalog import DeviceLike
from clsim.model.loading import ScenarioLike, Settings
from clsim.studies.running import conditions
from clsim.studies.running.conditions import Formula
from clsim.studies.running.fields import is_number
from clsim.studies.running.point_runner import Execution, PointRunner, identity
from clsim.studies.running.workers import Progress
from clsim.studies.what_if import search
from clsim.studies.what_if.answers import Answer, fixed_time_note, one_run_note
from clsim.studies.what_if.axes import current, varies_device
from clsim.studies.what_if.candidates import Candidates
from clsim.studies.what_if.finder import Finder
from clsim.studies.what_if.study import Study
from clsim.timeline.statistics import tidy

ALLOWED = ("failed_enqueues", "failed", "deadlock")
RANDOM_RUNS = 10


class Capacity(Answer):
    """What `clsim.capacity` gives back. Its rows are the values that were tried."""

    _STUDY, _TABLE = "capacity", "tried"

    def __repr__(self) -> str:
        return f"<Capacity of {self.summary['scenario']!r}: {self.summary['key']} = {self.value}>"

    @property
    def value(self) -> Any:
        """In ns for a time and bytes for a size. None if no value meets the target."""
        return self.summary["value"]


def capacity(
    scenario: ScenarioLike,
    vary: Mapping[str, Any] | None = None,
    target: str | None = None,
    *,
    largest: bool | None = None,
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

    `vary` has one key, with a range or a list: `{"device.compute_units": "1..64"}`. A point with `failed_enqueues`,
    or whose status is `failed` or `deadlock`, meets no target unless `allow` names that. A random scenario has 10
    runs a point by default. The rest is as for `sweep`.
    """
    asked: dict[str, Any] = {"target": target, "largest": largest, "allow": allow, "seed": seed, "runs": runs}
    study = Study("capacity", scenario, device=device, set=set, vary=vary, **asked)
    return run_capacity(study, Execution(jobs, scheduler, store, progress))


def run_capacity(study: Study, execution: Execution) -> Capacity:
    if len(study.axes) != 1:
        hint = "For example: --vary device.compute_units=1..64"
        raise InputError(f"a capacity study varies one key, not {len(study.axes)}", hint=hint)
    if "target" not in study.options:
        raise InputError("a capacity study needs a target", hint="For example: --target 'makespan_ns <= 100us'")
    (axis,), largest, allowed = study.axes, study.switch("largest"), _allowed(study)
    scenario = study.at({})
    values = Candidates(axis, scenario, largest)
    examples = [{axis.key: values[position].setting} for position in search.spread(values.count, 16)]
    example = study.check_axes(examples or [{}])
    target = conditions.condition(study.options["target"], example)
    metric = _shown_metric(target)
    experiment = study.experiment([target, metric], study.runs or (RANDOM_RUNS if example.is_random else 1))
    with PointRunner(experiment, execution, ([identity(own) for own in examples], allowed)) as runner:
        finder = Finder(runner, axis, values, target, allowed)
        finder.explore()
        binds = finder.binds()
        needed = finder.needed_beyond_max_size()
    best = search.first(finder.verdicts(finder.meets))
    unsure = finder.is_noisy(best)
    possible, sure = (search.first(finder.verdicts(test)) for test in (finder.may_meet, finder.surely_meets))
    relapses = finder.relapses(best)
    steady = min((k for k in finder.tried if k > max(relapses) and finder.meets(k)), default=None) if relapses else best
    value = finder.cell(best)
    return Capacity(
        runner,
        key=axis.key,
        unit=axis.unit,
        target=target.text,
        largest=largest,
        value=value,
        value_ci95=[finder.cell(k) for k in ((sure, possible) if largest else (possible, sure))] if unsure else None,
        monotone=not relapses,
        steady_value=finder.cell(steady),
        exhaustive=all(k in finder.tried for k in range(values.count if best is None else best)),
        headroom=None if best is None else _headroom(finder, best, current(axis.key, scenario), largest),
        binds=binds,
        max_size=values.cut_at,
        needed=needed,
        metric={"name": metric.text, "unit": metric.unit, "limit": _fixed_limit(target)},
        warnings=_warnings(finder, best, largest),
        tried=[finder.row(position, metric) for position in sorted(finder.tried, reverse=largest)],
    )


def _allowed(study: Study) -> list[str]:
    allowed = set()
    for node in study.options["allow"].one_or_more() if "allow" in study.options else ():
        for word in map(fold, node.text().split(",")):
            if word not in ALLOWED:
                raise node.error(f"'{word}' is not something to allow", suggest(word, ALLOWED))
            allowed.add(word)
    return sorted(allowed)


def _shown_metric(target: Formula) -> Formula:
    """The number that tables and plots follow."""
    numbers = [name for name, field in target.fields.items() if is_number(field)]
    bounded = next((bound.metric for bound in target.bounds()), None)
    return bounded or Formula([*numbers, "makespan_ns"][0], target.place)


def _fixed_limit(target: Formula) -> float | None:
    bounds = target.bounds()
    return bounds[0].limit.of_values({}) if bounds and not bounds[0].limit.fields else None


def _headroom(finder: Finder, best: int, now: float | None, largest: bool) -> dict[str, Any]:
    """What the scenario's own value has to spare, and at the answer, each bound of the target and each limit."""
    outcome, value = finder.tried[best], finder.cell(best)
    bounds = [
        {
            "metric": bound.metric.text,
            "unit": bound.metric.unit,
            "value": outcome.value(bound.metric),
            "ci95": outcome.interval(bound.metric),
            "sign": bound.sign,
            "limit": outcome.value(bound.limit),
            "spare": _share(bound.spare(outcome.values), outcome.value(bound.limit)),
        }
        for bound in finder.target.bounds()
    ]
    limits = {
        name: {"peak": (peak := outcome.row[f"peaks.{name}"]), "capacity": most, "spare": _share(most - peak, most)}
        for name, most in outcome.capacities.items()
        if most
    }
    spare = None
    with contextlib.suppress(TypeError):  # one of the two is no number
        spare = _share(value - now, value) if largest else _share(now - value, now)
    if spare and spare > 0 and finder.relapses(best):  # being past the answer then says nothing
        spare = None
    return {"current": now, "spare": spare, "bounds": bounds, "limits": limits}


def _share(part: float | None, whole: float | None) -> float | None:
    return tidy(part / abs(whole)) if part is not None and whole else None


def _warnings(finder: Finder, best: int | None, largest: bool) -> list[str]:
    outcomes, runs = list(finder.tried.values()), finder.runner.experiment.runs
    warnings = []
    if errors := [outcome for outcome in outcomes if outcome.error]:
        warnings.append(f"{len(errors):,} of the values tried could not run. The first: {errors[0].reason}")
    barred = {
        fault
        for position, outcome in finder.tried.items()
        if (best is None or position < best) and outcome.value(finder.target)
        for fault in outcome.faults - set(finder.allowed)
    }
    if barred:
        warnings.append(
            "Some values satisfy the condition but do not do all of their work, so they meet no target. "
            f"To count them, allow: {', '.join(sorted(barred))}."
        )
    if best == 0 and finder.values.count > 1:
        other_way = finder.verdicts(finder.meets)[finder.values.count - 1] is False
        warnings.append(
            f"The other end of the range misses the target. Did you mean the {'smallest' if largest else 'largest'}?"
            if other_way
            else "The answer is an end of the range: a value beyond it may do as well."
        )
    if best is not None:
        outcome = finder.tried[best]
        warnings += outcome.warnings
        if outcome.is_random and runs > 1 and not outcome.faults and best and finder.tried[best - 1].failures:
            warnings.append(
                f"None of {runs:,} runs lost an enqueue at the answer. With 95% confidence, that puts the risk in "
                f"one run below {1 - 0.05 ** (1 / runs):.1%}. More runs lower it."
            )
    warnings += one_run_note(any(outcome.is_random for outcome in outcomes), runs)
    return warnings + (fixed_time_note(outcomes) if varies_device([finder.key]) else [])
