"""The changes that an explanation suggests. The critical path says which to try first; a simulation gives the gain."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from operator import attrgetter

from clsim.errors import NOWHERE
from clsim.model.device import KEYS
from clsim.studies.running.conditions import Formula
from clsim.studies.running.fields import Field, spelled
from clsim.studies.running.improvements import Gain, Improvement, candidates, gains
from clsim.studies.running.point_runner import Execution, PointRunner
from clsim.studies.running.points import Experiment
from clsim.timeline.causes import Piece, totals
from clsim.timeline.result import Result, records
from clsim.timeline.run import Run
from clsim.timeline.summary import Summary

#: All changes are tried if together they take about this many commands and cohorts. Beyond, fewer, down to the least.
_BUDGET, _FEWEST = 1_000_000, 3
#: A smaller gain is not worth a line.
_WORTHWHILE = 0.005
_CROWDED = ("compute_unit", "running_kernels")
_CAPACITIES = ("device.device_queue.", "device_queues")


def metric_of(result: Result, command: int | None) -> Field:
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
    if streams := [stream for stream in result.summary["arrivals"] if stream["latency_ns"]["mean"]]:
        return "arrivals", max(streams, key=lambda stream: stream["latency_ns"]["mean"])["name"], "latency_ns", "mean"
    return ("makespan_ns",)


def best_changes(result: Result, pieces: Sequence[Piece], field: Field, most: int, execution: Execution) -> Summary:
    """Changes that save lost work come first. One that loses more is listed apart, and never as a gain."""
    scenario, runs = result.scenario, records(result)
    limits = {failure["limit"] for failure in result.summary["failures"]}
    # More room in a device queue does nothing until a call fails for lack of it.
    possible = [each for each in candidates(scenario) if limits or not each.key.startswith(_CAPACITIES)]
    promise = _promise(runs[0], pieces)
    possible.sort(key=lambda each: (each.key not in limits, -promise(each)))
    tried = possible[: max(_FEWEST, _BUDGET // (_effort(runs[0]) * (len(runs) if scenario.is_random else 1)))]
    metric = Formula(spelled(field), NOWHERE)
    with PointRunner(Experiment(scenario, {}, result.seed, len(runs), [metric]), execution) as runner:
        base, found = gains(runner, tried, metric)

    def harm(gain: Gain) -> list[float]:
        return [new - old for new, old in zip(gain.outcome.harm, base.harm, strict=True)]

    found = [gain for gain in found if not gain.outcome.error]
    harmful = [gain for gain in found if max(harm(gain)) > 0]
    saving = [gain for gain in found if max(harm(gain)) <= 0 and min(harm(gain)) < 0]
    faster = [gain for gain in found if (gain.share or 0) >= _WORTHWHILE]
    return {
        "metric": metric.text,
        "value_ns": base.value(metric),
        "possible": len(possible),
        "tried": len(tried),
        "changes": [_entry(gain) for gain in [*saving[: (most + 1) // 2], *faster][:most]],
        "harmful": [_entry(gain) for gain in harmful[::-1][:most]],
    }


def _entry(gain: Gain) -> Summary:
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
        **{name: gain.outcome.row[name] for name in ("status", "failed_enqueues")},
    }


def _effort(run: Run) -> int:
    assert run.detail
    return 1 + len(run.commands["id"]) + len(run.detail.observer.spans) + int(run.commands["work_groups"].sum()) // 100


def _promise(run: Run, pieces: Sequence[Piece]) -> Callable[[Improvement], float]:
    """The time of the path that a change bears on. It only orders the changes."""
    names = run.commands["kernel"]
    activities = Counter(totals(pieces, attrgetter("activity")))
    by_key: Counter[str] = Counter({f"device.{key}": ns for key, ns in totals(pieces, attrgetter("limit")).items()})
    own = totals(
        pieces, lambda piece: names[piece.command] if piece.activity in ("compute", "sharing", *_CROWDED) else ""
    )
    by_key.update({spelled(("kernels", name, "scale")): ns for name, ns in own.items()})

    def promise(improvement: Improvement) -> float:
        key = improvement.key
        described = KEYS.get(key.removeprefix("device."))
        bears_on = described.shortens.split() if described else []
        return by_key[key] + sum(activities[activity] for activity in bears_on)

    return promise
