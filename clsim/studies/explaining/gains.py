"""The changes that an explanation suggests. The critical path says which to try first; a simulation gives the gain."""

from __future__ import annotations

from collections.abc import Sequence

from clsim.errors import NOWHERE
from clsim.model.device import KEYS
from clsim.studies.explaining.bounds import KernelProfile
from clsim.studies.explaining.diagnoses import Diagnosis, diagnose
from clsim.studies.explaining.summary_types import Change, Finding, Gains
from clsim.studies.running.conditions import Formula
from clsim.studies.running.fields import Field, spelled
from clsim.studies.running.improvements import Gain, Improvement, candidates, gains
from clsim.studies.running.path_times import PathTimes
from clsim.studies.running.point_keys import name_on_device
from clsim.studies.running.point_runner import Execution, PointRunner
from clsim.studies.running.points import Experiment
from clsim.timeline.causes import Piece
from clsim.timeline.result import Result, records
from clsim.timeline.run import Run

#: All changes are tried if together they take about this many commands and cohorts. Beyond, only the likeliest few,
#: and for up to ten times as much, those that bear on enough of the path to be worthwhile.
_BUDGET = 30_000
_FEWEST = 3
#: Of the kernels, only this many are tried beyond the number of changes that are to be listed.
_SPARE_KERNELS = 5
#: With fewer requests than this, p99 is little more than the slowest of them.
_ENOUGH_FOR_P99 = 100
#: A smaller gain is not worth a line.
_WORTHWHILE = 0.005
#: A smaller gain is not worth rewriting a program for.
_WORTH_MENDING = 0.02
_MOST_DIAGNOSES = 20


def metric_of(result: Result, command: int | None, stream: str | None) -> Field:
    """The field of `run --json` to shorten. A command's id does not outlast a change, so its kernel stands for it."""
    commands = result.commands
    if command is not None and commands["kind"][command] == "kernel" and commands["status"][command] == "complete":
        name = commands["kernel"][command]
        own = commands["complete_minus_start_ns"][command]
        waited = commands["start_ns"][command] - commands["queued_ns"][command]
        slowest = own == commands.of(name)["complete_minus_start_ns"].max()
        value = "complete_minus_queued_ns" if waited > own else "complete_minus_start_ns"
        return "kernels", name, value, "max" if slowest and len(result.runs) == 1 else "mean"
    # With arrivals, the makespan only says how long the requests kept coming.
    streams = [own for own in result.summary["arrivals"] if own["latency_ns"]["mean"]]
    if chosen := max(streams, key=lambda own: (own["name"] == stream, own["latency_ns"]["mean"]), default=None):
        return "arrivals", chosen["name"], "latency_ns", "p99" if chosen["requests"] >= _ENOUGH_FOR_P99 else "mean"
    return ("makespan_ns",)


def what_to_change(
    result: Result,
    pieces: Sequence[Piece],
    profiles: list[KernelProfile],
    field: Field,
    most: int,
    execution: Execution,
) -> tuple[list[Finding], Gains]:
    """The faults of the program, and the best changes of single keys. Each comes with its simulated gain."""
    scenario = result.scenario
    runs = records(result)[: None if scenario.is_random else 1]
    times = PathTimes(runs[0], pieces)
    improvements = [own for own in candidates(scenario) if not _is_inner(own.key)]
    affordable = _BUDGET / (_effort(runs[0]) * len(runs))
    # While work is lost, no time can be trusted.
    diagnoses = [] if result.failed_enqueues else diagnose(result, profiles, times, improvements)
    diagnoses = [own for own in diagnoses if own.promise_ns >= _WORTHWHILE * times.total]
    diagnoses = diagnoses[: max(_FEWEST - 1, min(int(10 * affordable), _MOST_DIAGNOSES))]
    possible, tried = _choose(result, improvements, times, field, most, affordable, max(_FEWEST - len(diagnoses), 1))
    remedies = [Improvement(str(number), own.settings, "remedy") for number, own in enumerate(diagnoses)]

    metric = Formula(spelled(field), NOWHERE)
    experiment = Experiment(scenario, {}, result.seed, len(records(result)), [metric])
    with PointRunner(experiment, execution) as runner:
        runner.remember({}, experiment.outcome(experiment.subject({}), runs))
        base, found = gains(runner, [*remedies, *tried], metric)
    findings = [
        _finding(diagnoses[int(gain.improvement.key)], gain, gain.share)
        for gain in found
        if gain.improvement.kind == "remedy" and gain.share and gain.share >= _WORTH_MENDING
    ]

    def harm(gain: Gain) -> list[float]:
        return [new - old for new, old in zip(gain.outcome.harm, base.harm, strict=True)]

    # Changes that save lost work come first. One that loses more is listed apart, and never as a gain.
    found = [gain for gain in found if gain.improvement.kind != "remedy" and not gain.outcome.error]
    harmful = [gain for gain in found if max(harm(gain)) > 0]
    saving = [gain for gain in found if max(harm(gain)) <= 0 and min(harm(gain)) < 0]
    faster = [gain for gain in found if (gain.share or 0) >= _WORTHWHILE]
    return findings, {
        "metric": metric.text,
        "value_ns": base.value(metric),
        "possible": possible,
        "tried": len(tried),
        "changes": [_entry(gain) for gain in [*saving[: (most + 1) // 2], *faster][:most]],
        "harmful": [_entry(gain) for gain in harmful[::-1][:most]],
    }


def _choose(
    result: Result,
    improvements: list[Improvement],
    times: PathTimes,
    field: Field,
    most: int,
    affordable: float,
    fewest: int,
) -> tuple[int, list[Improvement]]:
    """How many changes could gain, and those of them to simulate."""
    limits = {name_on_device(failure["limit"]) or failure["limit"] for failure in result.summary["failures"]}
    # More room in a device queue does nothing until a call fails for lack of it.
    possible = [each for each in improvements if limits or not _is_capacity(each.key)]
    least = _WORTHWHILE * times.total
    if field == ("makespan_ns",) and not (limits or result.scenario.is_random):  # The path is then all that counts.
        possible = [each for each in possible if times.on_path(each) >= least or not times.is_bounded(each)]
    ranked = sorted(times.likeliest(possible), key=lambda each: (name_on_device(each.key) or each.key) not in limits)
    left_out = {each.key for each in [each for each in ranked if each.kind == "kernel"][most + _SPARE_KERNELS :]}
    return len(possible), [
        each
        for rank, each in enumerate(each for each in ranked if each.key not in left_out)
        if rank < max(fewest, min(most, 10 * affordable), affordable)
        or (rank < 10 * affordable and times.on_path(each) >= least)
    ]


def _is_inner(key: str) -> bool:
    """The rates inside a chip are nothing that a user can change, and a kernel's bounds name those that matter."""
    described = KEYS.get(name_on_device(key))
    return bool(described and "work" in described.needs.split())


def _finding(diagnosis: Diagnosis, gain: Gain, share: float) -> Finding:
    return {
        "kernel": diagnosis.kernel,
        "line": diagnosis.line,
        "kind": diagnosis.kind,
        "reason": diagnosis.reason,
        "gain": share,
        "gain_ci95": gain.interval,
        "value_ns": gain.value,
        "set": dict(diagnosis.settings),
    }


def _is_capacity(key: str) -> bool:
    return (name_on_device(key) or key).startswith("device_queue")


def _entry(gain: Gain) -> Change:
    key, settings, _, unit, before, after = gain.improvement
    return {
        "key": key,
        "unit": unit,
        "before": before,
        "after": after,
        "set": dict(settings),
        "value_ns": gain.value,
        "gain": gain.share,
        "gain_ci95": gain.interval,
        "status": gain.outcome.row["status"],
        "failed_enqueues": gain.outcome.row["failed_enqueues"],
    }


def _effort(run: Run) -> int:
    assert run.detail
    return 1 + len(run.commands["id"]) + len(run.detail.observer.spans) + int(run.commands["work_groups"].sum()) // 100
