"""Latencies, limits and kernel times, ranked by what improving each would gain."""

from __future__ import annotations

from typing import Any

from clsim.errors import NOWHERE
from clsim.files.nodes import Node
from clsim.files.text import StrPath
from clsim.model.catalog import DeviceLike
from clsim.model.expressions import AMOUNT, fixed
from clsim.model.loading import ScenarioLike, Settings
from clsim.studies.running import conditions
from clsim.studies.running.improvements import Gain, candidates, gains
from clsim.studies.running.point_runner import Execution, PointRunner
from clsim.studies.running.workers import Progress
from clsim.studies.what_if.answers import Answer, fixed_time_note, interval_columns, one_run_note
from clsim.studies.what_if.study import Study


class Sensitivity(Answer):
    """What `clsim.sensitivity` gives back: a row for each improvement, the best first."""

    _STUDY, _TABLE = "sensitivity", "improvements"

    def __repr__(self) -> str:
        return f"<Sensitivity of {self.summary['scenario']!r}: {len(self.rows):,} improvements>"


def sensitivity(
    scenario: ScenarioLike,
    *,
    metric: str | None = None,
    maximise: bool | None = None,
    factor: float | None = None,
    device: DeviceLike | None = None,
    set: Settings | None = None,
    seed: int | None = None,
    runs: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    store: StrPath | None = None,
    progress: Progress | None = None,
) -> Sensitivity:
    """Simulate each latency and kernel time divided by `factor` (2), and each limit and rate multiplied by it.

    They are ranked by how much they lower `metric`, by default the makespan or under load the p99 latency, or with
    `maximise` by how much they raise it. The rest is as for `sweep`.
    """
    asked: dict[str, Any] = {"metric": metric, "maximise": maximise, "factor": factor, "seed": seed, "runs": runs}
    study = Study("sensitivity", scenario, device=device, set=set, **asked)
    return run_sensitivity(study, Execution(jobs, scheduler, store, progress))


def run_sensitivity(study: Study, execution: Execution) -> Sensitivity:
    scenario, maximise = study.at({}), study.switch("maximise")
    given = study.options.get("factor", Node("2", NOWHERE))
    if (factor := fixed(given, AMOUNT)) <= 1:
        raise given.error(f"a factor of {factor:g} improves nothing", "2 halves each time and doubles each limit.")
    asked = study.options.get("metric")
    metric = conditions.metric(asked, scenario) if asked else conditions.usual_metrics(scenario)[0]
    with PointRunner(study.experiment([metric], study.runs or 1), execution, factor) as runner:
        base, found = gains(runner, candidates(scenario, factor), metric, maximise)
    warnings = [
        *base.warnings,
        *one_run_note(base.is_random, runner.experiment.runs),
        *fixed_time_note([base]),
    ]
    return Sensitivity(
        runner,
        metric=metric.text,
        unit=metric.unit,
        maximise=maximise,
        factor=factor,
        status=base.row["status"],
        failed_enqueues=base.row["failed_enqueues"],
        value=base.value(metric),
        ci95=base.interval(metric),
        warnings=warnings,
        improvements=[_row(gain) for gain in found],
    )


def _row(gain: Gain) -> dict[str, Any]:
    improvement, outcome = gain.improvement, gain.outcome
    row = {name: getattr(improvement, name) for name in ("key", "kind", "unit", "before", "after")}
    row |= {"value": gain.value, "gain": gain.share, **interval_columns("gain_", gain.interval)}
    return row | {name: outcome.row.get(name) for name in ("status", "failed_enqueues")} | {"error": outcome.reason}
