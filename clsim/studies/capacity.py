"""The smallest value of a key that meets a target, or the largest."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from clsim.errors import InputError, suggest
from clsim.files.nodes import fold
from clsim.files.text import StrPath
from clsim.model.catalog import DeviceLike
from clsim.model.loading import ScenarioLike, Settings
from clsim.studies import conditions, search
from clsim.studies.answers import Answer, interval_columns, one_run_note
from clsim.studies.axes import Axis, current
from clsim.studies.bench import Bench, Means, identity
from clsim.studies.binding import binding
from clsim.studies.candidates import Candidates, is_queue_size
from clsim.studies.conditions import Formula
from clsim.studies.fields import is_number
from clsim.studies.points import Outcome
from clsim.studies.study import Study, fixed_time_note, varies_device
from clsim.studies.workers import Progress
from clsim.timeline.statistics import tidy

ALLOWED = ("failed_enqueues", "failed", "deadlock")
RANDOM_RUNS = 10
#: How many values are tried before bisection: as many as this effort pays for, within bounds.
_EFFORT, _FEWEST, _MOST = 100_000, 4, 256
#: The peak that says how much of a limit was needed.
_PEAKS = {
    "device.device_queue.events": "peaks.device_events",
    "device.device_queue.max_depth": "peaks.depth",
    "device.dispatch.running_kernels": "peaks.running_kernels",
    "device.host_queue.depth": "peaks.host_commands",
}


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
    return run_capacity(study, Means(jobs, scheduler, store, progress))


def run_capacity(study: Study, means: Means) -> Capacity:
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
    with Bench(experiment, means, ([identity(own) for own in examples], allowed)) as bench:
        finder = _Finder(bench, axis, values, target, allowed)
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
        bench,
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


class _Finder:
    """Which values it tries depends only on their results, so the answer is the same for any number of workers."""

    def __init__(self, bench: Bench, axis: Axis, values: Candidates, target: Formula, allowed: list[str]) -> None:
        self.bench, self.key, self.values, self.target, self.allowed = bench, axis.key, values, target, allowed
        self.fields = [Formula(name, target.place) for name in target.fields]
        self.tried: dict[int, Outcome] = {}
        self._possible: dict[int, set[bool]] = {}

    def explore(self) -> None:
        count = self.values.count
        if not count:
            return
        self._try([0, count - 1])
        effort = max(outcome.effort for outcome in self.tried.values()) + 100 * self.bench.experiment.runs
        most = min(max(_EFFORT // effort, _FEWEST), _MOST)
        # With room to spare the peak is what was needed, so two tries often save a whole bisection.
        field = "peaks.device_queue_bytes" if is_queue_size(self.key) else _PEAKS.get(self.key, "")
        peak = self.tried[count - 1].row.get(field)
        self._try([*search.spread(count, most), *([] if peak is None else self.values.near(peak))])
        if search.first(self.verdicts(self.meets)) is None:
            self._try(search.spread(count, 2 * most))
        if all(outcome.error for outcome in self.tried.values()):
            raise self.tried[0].exception()
        for _ in range(most):
            self._narrow(self.meets)
            if not (around := search.neighbours(self.verdicts(self.meets), count, 1 + most // 16)):
                break
            self._try(around)
        for test in (self.may_meet, self.surely_meets, self.meets):
            self._narrow(test)

    def meets(self, position: int) -> bool:
        return self.is_sound(position) and bool(self.tried[position].value(self.target))

    def may_meet(self, position: int) -> bool:
        return True in self._possible[position]

    def surely_meets(self, position: int) -> bool:
        return False not in self._possible[position]

    def is_sound(self, position: int) -> bool:
        return self.tried[position].faults <= set(self.allowed)

    def is_noisy(self, best: int | None) -> bool:
        """Whether intervals bear on the answer. They do not where one run that loses work decides it."""
        if best and self.tried[best - 1].faults:
            return False
        return any(outcome.interval(field) for outcome in self.tried.values() for field in self.fields)

    def verdicts(self, test: Callable[[int], bool]) -> search.Verdicts:
        return {position: None if outcome.error else test(position) for position, outcome in self.tried.items()}

    def relapses(self, best: int | None) -> list[int]:
        """Those past the answer that miss the target by more than noise explains."""
        misses = self.verdicts(self.may_meet).items()
        return [] if best is None else [position for position, may in misses if position > best and may is False]

    def cell(self, position: int | None) -> Any:
        return None if position is None else self.values[position].cell

    def row(self, position: int, metric: Formula) -> dict[str, Any]:
        outcome = self.tried[position]
        row = {"value": self.cell(position), "meets": self.meets(position)}
        row |= {name: outcome.row.get(name) for name in ("status", "makespan_ns", "failed_enqueues")}
        row |= {"metric": outcome.value(metric), **interval_columns("metric_", outcome.interval(metric))}
        return row | {"error": outcome.reason}

    def binds(self) -> dict[str, Any] | None:
        """What goes wrong one step beyond the answer, or with no answer at the most generous value."""
        best = search.first(self.verdicts(self.meets))
        if not self.tried:
            return {"at": None, "limit": "device.device_queue.max_size", "reason": "no size in the range is legal"}
        if best == 0:
            return None
        position = max(k for k, outcome in self.tried.items() if not outcome.error) if best is None else best - 1
        suspect = self.key if best is not None and varies_device([self.key]) else None
        found = binding(self.bench, self._settings(position), self.target, self.allowed, suspect)
        if best is None and self.values.cut_at is not None and is_queue_size(found["limit"] or ""):
            found["limit"] = "device.device_queue.max_size"
        return {"at": self.cell(position), **found}

    def needed_beyond_max_size(self) -> int | None:
        """The size that would do, if only the device allowed it."""
        if self.values.cut_at is None or search.first(self.verdicts(self.meets)) is not None:
            return None
        (outcome,) = self.bench.measure([{self.key: 2**60, "device.device_queue.max_size": 2**60}])
        enough = outcome.faults <= set(self.allowed) and outcome.value(self.target)
        return outcome.row["peaks.device_queue_bytes"] if enough else None

    def _settings(self, position: int) -> Settings:
        return {self.key: self.values[position].setting}

    def _narrow(self, test: Callable[[int], bool]) -> None:
        while positions := search.narrowing(self.verdicts(test)):
            self._try(positions)

    def _try(self, positions: Sequence[int]) -> None:
        new = [position for position in dict.fromkeys(positions) if position not in self.tried]
        outcomes = self.bench.measure([*map(self._settings, new)], f"{len(self.tried):,} values tried, and now ")
        for position, outcome in zip(new, outcomes, strict=True):
            self.tried[position], self._possible[position] = outcome, {False}
            if self.is_sound(position):
                intervals = {field.text: bounds for field in self.fields if (bounds := outcome.interval(field))}
                self._possible[position] = self.target.outcomes(outcome.values, intervals)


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


def _headroom(finder: _Finder, best: int, now: float | None, largest: bool) -> dict[str, Any]:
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


def _warnings(finder: _Finder, best: int | None, largest: bool) -> list[str]:
    outcomes, runs = list(finder.tried.values()), finder.bench.experiment.runs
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
