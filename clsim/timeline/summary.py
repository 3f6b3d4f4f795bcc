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
from clsim.timeline.run import Failure, Run
from clsim.timeline.statistics import describe, interval, mean, tidy

FORMAT = 1
#: From the best to the worst.
STATUSES = ("complete", "failed", "deadlock")
HOST_BLOCKED = "The host was blocked by a full host queue: host_queue.depth binds, not the device queue."
_VALUES = ("end_minus_start_ns", "complete_minus_start_ns", "complete_minus_queued_ns")
#: The counts of launches that did not succeed, and the statuses of the commands that each counts.
_UNSUCCESSFUL = {"never_ran": ["queued", "submitted"], "stalled": ["running", "ended"], "failed": ["failed"]}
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
) -> Summary:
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
    summary: Summary = {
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
        "failures": [failure._asdict() for failure in failures],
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
        "kernels": _by_name(runs, "kernel", shown, failures, percentiles) if shown else [],
        "transfers": _by_name(runs, "transfer", [], [], percentiles),
        "arrivals": [_of_stream(stream, runs, percentiles) for stream in streams],
        "captures": _captures(first),
        "deadlock": next((run.deadlock for run in runs if run.deadlock), []),
    }
    summary["unstable"] = [stream["name"] for stream in summary["arrivals"] if not stream["stable"]]
    about_load = [*load_warnings(streams, summary["arrivals"]), *_about_longer_runs(longer)]
    return summary | {"warnings": _warnings(summary, scenario, runs, about_load) + evidence.warnings()}


def _of_stream(stream: Stream, runs: Sequence[Run], percentiles: Sequence[float]) -> Summary:
    counts = [len(run.requests[stream.name].arrived) for run in runs if stream.name in run.requests]
    return stream.summary(percentiles) | {"requests": mean(counts or [0])}


def _about_longer_runs(longer: Sequence[Run]) -> list[str]:
    if not (bad := [run for run in longer if run.status != "complete" or run.failures]):
        return []
    what = "lost enqueues" if bad[0].status == "complete" else f"ended as {bad[0].status}"
    return [f"When lengthened, {len(bad)} of {len(longer)} runs {what}. Give arrivals a larger count to see why."]


def _by_status(runs: Sequence[Run]) -> dict[str, Summary]:
    """The runs that ended in each way. A mean over runs that completed and runs that stalled is the time of neither."""
    found = {}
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
    by_kind: dict[Failure, list[Failure]] = {}
    for run in runs:
        for failure in run.failures:
            by_kind.setdefault(failure._replace(calls=0, first_ns=0), []).append(failure)
    return [
        kind._replace(calls=tidy(sum(f.calls for f in same) / len(runs)), first_ns=min(f.first_ns for f in same))
        for kind, same in by_kind.items()
    ]


def rows_by_name(commands: Commands, kind: str = "kernel") -> dict[str, Column]:
    """The rows of each kernel, or of each transfer."""
    return rows_by(commands, "kernel", np.flatnonzero(commands["kind"] == kind))


def _by_name(
    runs: Sequence[Run], kind: str, declared: list[str], failures: list[Failure], percentiles: Sequence[float]
) -> list[Summary]:
    found = [rows_by_name(run.commands, kind) for run in runs]
    seen = dict.fromkeys([*(name for rows in found for name in rows), *(failure.kernel for failure in failures)])
    entries = []
    for name in [name for name in declared if name in seen] if declared else seen:
        rows = [of_run.get(name, np.empty(0, np.intp)) for of_run in found]
        entry: Summary = {kind: name, **_of_launches(runs, rows, percentiles)}
        if kind == "kernel":
            entry["failed_enqueues"] = tidy(sum(failure.calls for failure in failures if failure.kernel == name))
            from_host = [own[run.commands["depth"][own] == 0] for run, own in zip(runs, rows, strict=True)]
            entry["host_launches"] = mean([len(own) for own in from_host])
            is_mixed = 0 < entry["host_launches"] < entry["launches"]
            entry["from_host"] = _of_launches(runs, from_host, percentiles) if is_mixed else None
            entry["by_device"] = _by_device(runs, rows, percentiles) if len(runs[0].devices) > 1 else []
        entries.append(entry)
    return entries


def _by_device(runs: Sequence[Run], rows: Sequence[Column], percentiles: Sequence[float]) -> list[Summary]:
    """The figures of a kernel on each kind of device, if it ran on more than one."""
    found = [rows_by_kind_of_device(run.commands, own) for run, own in zip(runs, rows, strict=True)]
    names = dict.fromkeys(name for of_run in found for name in of_run)
    return [
        {"device": name, **_of_launches(runs, [of_run.get(name, rows[0][:0]) for of_run in found], percentiles)}
        for name in (names if len(names) > 1 else ())
    ]


def _of_launches(runs: Sequence[Run], rows: Sequence[Column], percentiles: Sequence[float]) -> Summary:
    """The counts and statistics of some commands. `rows` has their rows in each run."""
    pairs = [(run.commands, own) for run, own in zip(runs, rows, strict=True)]
    entry: Summary = {"launches": mean([len(own) for own in rows])} | dict.fromkeys(_UNSUCCESSFUL, 0)
    if any(run.status != "complete" for run in runs):
        for name, statuses in _UNSUCCESSFUL.items():
            entry[name] = mean([int(np.isin(commands["status"][own], statuses).sum()) for commands, own in pairs])
    values = [_values(commands, own) for commands, own in pairs]
    return entry | {value: describe([own[k] for own in values], percentiles) for k, value in enumerate(_VALUES)}


def _values(commands: Commands, rows: Column) -> tuple[Column, Column, Column]:
    rows = rows[commands["end_minus_start_ns"][rows] >= 0]
    waited = commands["complete_ns"][rows] - commands["queued_ns"][rows]
    return commands["end_minus_start_ns"][rows], commands["complete_minus_start_ns"][rows], waited


def _captures(run: Run) -> list[Summary]:
    """The values are written only once their command is complete."""
    rows = run.captured[run.commands["end_minus_start_ns"][run.captured] >= 0]
    columns = [run.commands[name][rows].tolist() for name in ("id", "kernel", *_VALUES[:2])]
    return [{"command": k, "kernel": name, "value": list(pair)} for k, name, *pair in zip(*columns, strict=True)]


def _warnings(summary: Summary, scenario: Scenario, runs: Sequence[Run], about_load: list[str]) -> list[str]:
    warnings = scenario.input_warnings
    if lost := summary["failed_enqueues"]:
        often = f" per run, in {summary['runs_with_failed_enqueues']} of {len(runs)} runs" if len(runs) > 1 else ""
        warnings.append(
            f"{lost:,.10g} enqueue{'s' * (lost != 1)} failed{often}. Their work, and all that it would have launched, "
            "never ran: the times leave it out."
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
