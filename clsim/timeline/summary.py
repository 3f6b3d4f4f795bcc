"""The figures of one or more runs, as `clsim run --json` prints them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from clsim.model.scenario import Scenario
from clsim.timeline.commands import Column, Commands
from clsim.timeline.evidence import Evidence
from clsim.timeline.inputs import describe_inputs
from clsim.timeline.load import Stream, load_warnings, streams_of
from clsim.timeline.placement import describe_device, describe_host, describe_queues, rows_by, rows_by_kind_of_device
from clsim.timeline.run import Run
from clsim.timeline.statistics import describe, interval, mean, tidy
from clsim.timeline.summary_types import (
    Capture,
    Failure,
    KernelSummary,
    Launches,
    LaunchesOnDevice,
    RunSummary,
    StatusSummary,
    StreamSummary,
    TransferSummary,
)

FORMAT = 1
#: From the best to the worst.
STATUSES = ("complete", "failed", "deadlock")
HOST_BLOCKED = "The host was blocked by a full host queue: host_queue.depth binds, not the device queue."
_NO_ROWS: Column = np.empty(0, np.intp)
Summary = dict[str, Any]


def worst_status(runs: Sequence[Run]) -> str:
    """The worst of `STATUSES` that any of the runs ended with."""
    return max((run.status for run in runs), key=STATUSES.index)


def summarise(
    scenario: Scenario,
    seed: int,
    runs: Sequence[Run],
    percentiles: Sequence[float] = (),
    longer: Sequence[Run] = (),
    kernels: Collection[str] | None = None,
) -> RunSummary:
    """The summary of some runs, as `clsim run --json` prints it.

    Statistics pool the runs. Counts are means per run, peaks the highest, and captures the first run's. Statistics have
    these `percentiles` too. If the runs were made `longer`, those give the figures of `arrivals`. A caller that needs
    only some `kernels` may name them, which saves time where there are many.
    """
    first = runs[0]
    failures = _failures(runs)
    makespans = [run.makespan_ns for run in runs]
    fixed = sum(run.fixed_time_ns for run in runs)
    shared = sum(run.shared_time_ns for run in runs)
    streams = streams_of(scenario, [run.requests for run in longer or runs])
    shown = [name for name in scenario.kernels if kernels is None or name in kernels]
    evidence = Evidence(scenario, runs)
    arrivals = [_of_stream(stream, runs, percentiles) for stream in streams]
    stalled = next((run for run in runs if run.status == "deadlock"), None)
    summary: RunSummary = {
        "format": FORMAT,
        "scenario": scenario.name,
        "device": scenario.device_label,
        "seed": seed,
        "runs": len(runs),
        "inputs": describe_inputs(scenario, seed),
        "status": worst_status(runs),
        "by_status": _by_status(runs),
        "makespan_ns": mean(makespans),
        "makespan_ci95_ns": interval(makespans),
        **evidence.summary(),
        "commands": mean([len(run.commands["id"]) for run in runs]),
        "failed_commands": mean([int((run.commands["status"] == "failed").sum()) for run in runs]),
        "unfinished_commands": mean([int((run.commands["true_complete_ns"] < 0).sum()) for run in runs]),
        "failed_enqueues": mean([run.failed_enqueues for run in runs]),
        "runs_with_failed_enqueues": sum(bool(run.failures) for run in runs),
        "failures": failures,
        "peaks": {name: max(run.peaks[name] for run in runs) for name in first.peaks},
        "capacities": first.capacities,
        "utilisation": {
            name: None if share is None else mean([run.utilisation[name] or 0 for run in runs])
            for name, share in first.utilisation.items()
        },
        "devices": [describe_device(name, runs) for name in first.devices],
        "host_queues": describe_queues(runs, percentiles),
        "host": describe_host(runs),
        "shared_in_batches": any(run.shared_in_batches for run in runs),
        "fixed_time_share": tidy(fixed / (fixed + shared)) if fixed + shared else None,
        "host_blocked_ns": mean([run.host_blocked_ns for run in runs]),
        "leaked_events": mean([sum(run.leaks.values()) for run in runs]),
        "kernels": _kernels(runs, shown, failures, percentiles) if shown else [],
        "transfers": _transfers(runs, percentiles),
        "arrivals": arrivals,
        "unstable": [stream["name"] for stream in arrivals if not stream["stable"]],
        "captures": _captures(first),
        "deadlock": stalled.deadlock if stalled else [],
        "stalled_at_ns": _last_activity(stalled.commands) if stalled else None,
        "warnings": [],
    }
    about_load = [*load_warnings(streams, arrivals), *_about_longer_runs(longer)]
    summary["warnings"] = _warnings(summary, scenario, runs, about_load) + evidence.warnings()
    return summary


def _last_activity(commands: Commands) -> int:
    """From the first QUEUED to the last time that a command started, ended or completed."""
    last = max(int(commands[f"true_{stamp}_ns"].max(initial=0)) for stamp in ("start", "end", "complete"))
    return last - int(commands["true_queued_ns"].min(initial=last))


def _of_stream(stream: Stream, runs: Sequence[Run], percentiles: Sequence[float]) -> StreamSummary:
    counts = [len(run.requests[stream.name].arrived) for run in runs if stream.name in run.requests]
    return {**stream.summary(percentiles), "requests": mean(counts or [0])}


def _about_longer_runs(longer: Sequence[Run]) -> list[str]:
    if not (bad := [run for run in longer if run.status != "complete" or run.failures]):
        return []
    what = "lost enqueues" if bad[0].status == "complete" else f"ended as {bad[0].status}"
    return [f"When lengthened, {len(bad)} of {len(longer)} runs {what}. Give arrivals a larger count to see why."]


def _by_status(runs: Sequence[Run]) -> dict[str, StatusSummary]:
    """The runs that ended in each way. A mean over runs that completed and runs that stalled is the time of neither."""
    found: dict[str, StatusSummary] = {}
    for status in STATUSES:
        if numbers := [number for number, run in enumerate(runs) if run.status == status]:
            makespans = [runs[number].makespan_ns for number in numbers]
            found[status] = {
                "runs": len(numbers),
                "first_run": numbers[0],
                "makespan_ns": mean(makespans),
                "makespan_ci95_ns": interval(makespans),
            }
    return found


def _failures(runs: Sequence[Run]) -> list[Failure]:
    by_kind: dict[tuple[object, ...], list[Failure]] = {}
    for run in runs:
        for failure in run.failures:
            by_kind.setdefault(tuple({**failure, "calls": 0, "first_ns": 0}.values()), []).append(failure)
    return [
        {
            **same[0],
            "calls": tidy(sum(each["calls"] for each in same) / len(runs)),
            "first_ns": min(each["first_ns"] for each in same),
        }
        for same in by_kind.values()
    ]


def rows_by_name(commands: Commands, kind: str = "kernel") -> dict[str, Column]:
    """The rows of each kernel, or of each transfer."""
    return rows_by(commands, "kernel", np.flatnonzero(commands["kind"] == kind))


def _rows_in_each_run(runs: Sequence[Run], kind: str) -> dict[str, list[Column]]:
    found = [rows_by_name(run.commands, kind) for run in runs]
    names = dict.fromkeys(name for rows in found for name in rows)
    return {name: [rows.get(name, _NO_ROWS) for rows in found] for name in names}


def _transfers(runs: Sequence[Run], percentiles: Sequence[float]) -> list[TransferSummary]:
    found = _rows_in_each_run(runs, "transfer")
    return [{"transfer": name, **_of_launches(runs, rows, percentiles)} for name, rows in found.items()]


def _kernels(
    runs: Sequence[Run], names: list[str], failures: list[Failure], percentiles: Sequence[float]
) -> list[KernelSummary]:
    """Of those kernels that were launched, or whose enqueue failed."""
    found = {failure["kernel"]: [_NO_ROWS] * len(runs) for failure in failures} | _rows_in_each_run(runs, "kernel")
    entries: list[KernelSummary] = []
    for name in filter(found.__contains__, names):
        rows = found[name]
        launches = _of_launches(runs, rows, percentiles)
        from_host = [own[run.commands["depth"][own] == 0] for run, own in zip(runs, rows, strict=True)]
        host_launches = mean([len(own) for own in from_host])
        is_mixed = 0 < host_launches < launches["launches"]
        entries.append(
            {
                "kernel": name,
                **launches,
                "failed_enqueues": tidy(sum(failure["calls"] for failure in failures if failure["kernel"] == name)),
                "host_launches": host_launches,
                "from_host": _of_launches(runs, from_host, percentiles) if is_mixed else None,
                "by_device": _by_device(runs, rows, percentiles) if len(runs[0].devices) > 1 else [],
            }
        )
    return entries


def _by_device(runs: Sequence[Run], rows: Sequence[Column], percentiles: Sequence[float]) -> list[LaunchesOnDevice]:
    """The figures of a kernel on each kind of device, if it ran on more than one."""
    found = [rows_by_kind_of_device(run.commands, own) for run, own in zip(runs, rows, strict=True)]
    names = dict.fromkeys(name for of_run in found for name in of_run)
    return [
        {"device": name, **_of_launches(runs, [of_run.get(name, _NO_ROWS) for of_run in found], percentiles)}
        for name in (names if len(names) > 1 else ())
    ]


def _of_launches(runs: Sequence[Run], rows: Sequence[Column], percentiles: Sequence[float]) -> Launches:
    """The counts and statistics of some commands. `rows` has their rows in each run."""
    pairs = [(run.commands, own) for run, own in zip(runs, rows, strict=True)]
    all_complete = all(run.status == "complete" for run in runs)

    def count(*statuses: str) -> float:
        return 0 if all_complete else mean([int(np.isin(each["status"][own], statuses).sum()) for each, own in pairs])

    ran, from_start, from_queued = zip(*(_values(commands, own) for commands, own in pairs), strict=True)
    return {
        "launches": mean([len(own) for own in rows]),
        "never_ran": count("queued", "submitted"),
        "stalled": count("running", "ended"),
        "failed": count("failed"),
        "end_minus_start_ns": describe(ran, percentiles),
        "complete_minus_start_ns": describe(from_start, percentiles),
        "complete_minus_queued_ns": describe(from_queued, percentiles),
    }


def _values(commands: Commands, rows: Column) -> tuple[Column, Column, Column]:
    rows = rows[commands["end_minus_start_ns"][rows] >= 0]
    waited = commands["complete_ns"][rows] - commands["queued_ns"][rows]
    return commands["end_minus_start_ns"][rows], commands["complete_minus_start_ns"][rows], waited


def _captures(run: Run) -> list[Capture]:
    """The values are written only once their command is complete."""
    rows = run.captured[run.commands["end_minus_start_ns"][run.captured] >= 0]
    names = ("id", "kernel", "line", "end_minus_start_ns", "complete_minus_start_ns")
    columns = [run.commands[name][rows].tolist() for name in names]
    captures = []
    for command, kernel, line, *pair in zip(*columns, strict=True):
        captures.append(Capture(command=command, kernel=kernel, value=pair))
        if line >= 0:
            captures[-1]["line"] = line
    return captures


def _warnings(summary: RunSummary, scenario: Scenario, runs: Sequence[Run], about_load: list[str]) -> list[str]:
    warnings = scenario.input_warnings
    if lost := summary["failed_enqueues"]:
        often = f" per run, in {summary['runs_with_failed_enqueues']} of {len(runs)} runs" if len(runs) > 1 else ""
        warnings.append(
            f"{lost:,.10g} enqueue{'' if lost == 1 else 's'} failed{often}. Their work, and all that it would "
            "have launched, never ran: the times leave it out."
        )
    warnings += about_load
    if any(run.cut_short for run in runs):
        warnings.append(
            "The environment was stopped with work under way. The figures leave out unfinished commands, and the "
            "requests of each stream from its first unfinished one on."
        )
    if summary["host_blocked_ns"]:
        warnings.append(HOST_BLOCKED)
    leaks = max((run.leaks for run in runs), key=lambda leaks: sum(leaks.values()))
    warnings += [f"{count:,} event(s) were never released ({place})." for place, count in leaks.items()]
    return warnings


def merged_warnings(by_scenario: Sequence[tuple[str, Sequence[str]]]) -> list[str]:
    """Each warning of several named scenarios once. One that does not hold for all names those for which it does."""
    scenarios: dict[str, list[str]] = {}
    for name, warnings in by_scenario:
        for warning in warnings:
            scenarios.setdefault(warning, []).append(name)
    merged = []
    for warning, names in scenarios.items():
        who = ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")
        merged.append(warning if len(names) == len(by_scenario) else f"{who}: {warning}")
    return merged
