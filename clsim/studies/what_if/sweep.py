"""A scenario over ranges of parameters, device keys and devices."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from clsim.errors import NOWHERE, InputError, suggest
from clsim.files.text import StrPath
from clsim.model.catalog import DeviceLike
from clsim.model.loading import ScenarioLike, Settings
from clsim.model.scenario import Scenario
from clsim.studies.running import conditions
from clsim.studies.running.conditions import Formula
from clsim.studies.running.point_runner import Execution, PointRunner, identity
from clsim.studies.running.points import Outcome, change
from clsim.studies.running.workers import Progress
from clsim.studies.what_if.answers import Answer, fixed_time_note, interval_columns, one_run_note
from clsim.studies.what_if.axes import Point, settings_of, varies_device
from clsim.studies.what_if.study import Study

_LAST = ("is_baseline", "error")


class Sweep(Answer):
    """What `clsim.sweep` gives back: a row for each point."""

    _STUDY, _TABLE = "sweep", "points"

    def __repr__(self) -> str:
        return f"<Sweep of {self.summary['scenario']!r}: {len(self.rows):,} points>"


def sweep(
    scenario: ScenarioLike,
    vary: Mapping[str, Any] | None = None,
    *,
    metrics: str | Sequence[str] | None = None,
    baseline: Mapping[str, Any] | None = None,
    samples: int | None = None,
    device: DeviceLike | None = None,
    set: Settings | None = None,
    seed: int | None = None,
    runs: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    store: StrPath | None = None,
    progress: Progress | None = None,
) -> Sweep:
    """Simulate a scenario, or a study file's, at every combination of values, or at `samples` that fill the space.

    `vary` gives each key a list, or text as on the command line: `{"device.compute_units": "1..64:x2"}`. `metrics`
    are expressions over the fields of a summary. Each is compared with the point that has the `baseline`'s values
    and is otherwise the same. The default is the first point that does all its work, or for samples the scenario as
    it stands. A point that cannot run is a row with the status `error`.

    It uses `jobs` processes, by default one for each core, or the workers of a Dask `scheduler`. With a `store`
    folder, points are saved there until the study is done, and the same call resumes after an interruption.
    """
    asked: dict[str, Any] = {"metrics": metrics, "samples": samples, "seed": seed, "runs": runs}
    study = Study("sweep", scenario, device=device, set=set, vary=vary, baseline=baseline, **asked)
    return run_sweep(study, Execution(jobs, scheduler, store, progress))


def run_sweep(study: Study, execution: Execution) -> Sweep:
    points, keys = study.points, [axis.key for axis in study.axes]
    settings = [settings_of(point) for point in points]
    metrics = _metrics(study, study.check_axes(settings))
    measured = {metric.text: metric for metric in (Formula("makespan_ns", NOWHERE), *metrics)}
    baseline = _baseline(study)
    experiment = study.experiment(list(measured.values()), study.runs or 1)
    with PointRunner(experiment, execution, [identity(own) for own in settings]) as runner:
        outcomes = runner.measure(settings)
        if all(outcome.error for outcome in outcomes):
            raise outcomes[0].exception()
        if baseline or "samples" in study.options:
            of_bases = runner.measure([settings_of(point | baseline) if baseline else {} for point in points])
        else:
            first = next((k for k, outcome in enumerate(outcomes) if not outcome.faults), 0)
            baseline, of_bases = points[first], [outcomes[first]] * len(points)
    rows = [
        _row(*own, list(measured.values()), experiment.runs) for own in zip(points, outcomes, of_bases, strict=True)
    ]
    columns = [*dict.fromkeys(name for row in rows for name in row if name not in _LAST), *_LAST]
    warnings = [
        *_cautions(outcomes, of_bases),
        *_about_idle_axes(points, outcomes),
        *one_run_note(any(outcome.is_random for outcome in outcomes), experiment.runs),
        *(fixed_time_note(outcomes) if varies_device(keys) else ()),
    ]
    return Sweep(
        runner,
        keys=keys,
        metrics=[metric.text for metric in metrics],
        units={axis.key: axis.unit for axis in study.axes} | {text: own.unit for text, own in measured.items()},
        sampled="samples" in study.options,
        baseline={key: value.cell for key, value in baseline.items()},
        warnings=warnings,
        points=[{name: row.get(name) for name in columns} for row in rows],
    )


def _metrics(study: Study, scenario: Scenario) -> list[Formula]:
    if "metrics" in study.options:
        given = [conditions.metric(node, scenario) for node in study.options["metrics"].one_or_more()]
        return list({metric.text: metric for metric in given}.values())
    return conditions.usual_metrics(scenario)


def _baseline(study: Study) -> Point:
    """The values that turn a point into its baseline."""
    keys = [axis.key for axis in study.axes]
    point = {}
    for key, axis in study.baseline.items():
        if key not in keys:
            raise InputError("a baseline gives values to keys that are varied", axis.place, suggest(key, keys))
        if axis.span:
            raise InputError("a baseline has one value, not a range", axis.place)
        (value,) = axis.values()
        point[key] = next((own[key] for own in study.points if own[key].cell == value.cell), value)
    return point


def _row(point: Point, outcome: Outcome, base: Outcome, metrics: list[Formula], runs: int) -> dict[str, Any]:
    row = {key: value.cell for key, value in point.items()}
    row |= {name: outcome.row.get(name) for name in ("status", "makespan_ns", "failed_enqueues")}
    for metric in metrics:
        comparable = not (outcome.faults or base.faults)  # lost work must not look like a gain
        share, bounds = change(outcome, base, metric) if comparable else (None, None)
        value = row[metric.text] = outcome.value(metric)
        if runs > 1:
            exact = None if outcome.is_random or value is None else [value, value]
            row |= interval_columns(f"{metric.text}.", exact or outcome.interval(metric))
        row[f"{metric.text}.change"] = share
        if runs > 1:
            exact = None if outcome.is_random or base.is_random or share is None else [share, share]
            row |= interval_columns(f"{metric.text}.change_", exact or bounds)
    return row | outcome.row | {"is_baseline": outcome is base, "error": outcome.reason}


def _cautions(outcomes: Sequence[Outcome], bases: Sequence[Outcome]) -> list[str]:
    phrases = {
        "error": "could not run",
        "deadlock": "ended in deadlock",
        "failed": "had failed commands",
        "failed_enqueues": "lost enqueues, whose work the times leave out",
        "unstable": "are not stable: their latencies only grow with the length of the run",
    }
    counts = Counter(fault for outcome in outcomes for fault in outcome.faults)
    counts["unstable"] = sum(not outcome.is_stable for outcome in outcomes)
    warnings = [f"{counts[key]:,} of {len(outcomes):,} points {text}." for key, text in phrases.items() if counts[key]]
    if bad := next((base for base in bases if base.faults), None):
        why = bad.reason or "it did not do all of its work"
        warnings.append(f"No change is given from a baseline that is not sound: {why}. Choose another baseline.")
    if assumed := dict.fromkeys(key for outcome in outcomes for key in outcome.assumed):
        warnings.append(f"These numbers of the device are assumed, not measured: {', '.join(assumed)}.")
    return warnings


def _about_idle_axes(points: Sequence[Point], outcomes: Sequence[Outcome]) -> list[str]:
    """A key that can have an effect may still have none over these values."""
    warnings = []
    for key in points[0]:
        alike: dict[tuple[Any, ...], list[Outcome]] = {}
        for point, outcome in zip(points, outcomes, strict=True):
            if not outcome.error:
                alike.setdefault(tuple(value.cell for own, value in point.items() if own != key), []).append(outcome)
        lines = [line for line in alike.values() if len(line) > 1]
        if lines and all((own.row, own.values) == (line[0].row, line[0].values) for line in lines for own in line):
            warnings.append(f"{key} changed none of these results.")
    return warnings
