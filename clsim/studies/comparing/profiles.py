"""One side of a comparison: the times of each kernel in each run, be they simulated or measured."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from clsim.errors import InputError, Place, suggest
from clsim.timeline.commands import Column
from clsim.timeline.result import Result, records
from clsim.timeline.run import Run
from clsim.timeline.summary import Summary, rows_by_name
from clsim.traces import stamps
from clsim.traces.measurements import Measurements, from_source
from clsim.traces.recordings.dump import Recording
from clsim.traces.recordings.host import calls
from clsim.traces.recordings.host.measured import kernel_times, plain_stamps, transfer_times, whole_time
from clsim.traces.sources import read_source
from clsim.traces.trace import UNKNOWN, Trace, short_names

#: The ways to say how long a whole run took, the most complete first. The first that both sides have counts.
WHOLES = {
    "makespan": "from the first QUEUED to the last COMPLETE",
    "queued_to_end": "from the first QUEUED to the last END",
    "start_to_end": "from the first START to the last END",
    "root": "COMPLETE-START of the kernel that the host launched",
    "kernel_time": "END-START summed over all launches",
}


class Part(NamedTuple):
    """What takes time in a run. `kind` is `kernel`, `transfer` or `idle`."""

    kind: str
    name: str


class Times(NamedTuple):
    """The END−START of one kernel's launches in one run. `each` has them in order of START, if they are known."""

    launches: int
    total_ns: float
    deviation_ns: float | None = None
    each: Column | None = None

    @staticmethod
    def of(each: Column) -> Times:
        """From the time of each launch."""
        each = each.astype(float)
        return Times(len(each), float(each.sum()), float(each.std(ddof=1)) if len(each) > 1 else None, each)


class RunTimes(NamedTuple):
    """One run. `wholes` has those of `WHOLES` that are known. `spans` are the START and END of every command."""

    parts: dict[Part, Times]
    wholes: dict[str, float]
    spans: tuple[Column, Column] | None = None


@dataclasses.dataclass
class Profile:
    """The runs of one program. `about` says where they come from, and `lost` says what work they did not do."""

    runs: list[RunTimes]
    about: Summary
    lost: list[str]
    warnings: list[str]
    #: The name that an import gives to each kernel, where that differs from its own.
    imported_names: dict[str, str] = dataclasses.field(default_factory=dict)
    #: The summary of a simulation. Measured runs have none.
    simulated: Summary | None = None
    #: Whether another run would give exactly the same times.
    is_exact: bool = False


def simulated_profile(result: Result) -> Profile:
    """The times are those that the device would report, so that they can stand beside a trace's."""
    summary = result.summary
    is_exact = not result.scenario.is_random
    runs = [_simulated_run(run) for run in records(result)[: 1 if is_exact else None]]
    lost = []
    if summary["failed_enqueues"]:
        lost.append(f"{summary['failed_enqueues']:,.10g} enqueue(s) failed" + (" per run" if len(runs) > 1 else ""))
    for status, words in (("deadlock", "it deadlocks"), ("failed", "commands fail")):
        if own := summary["by_status"].get(status):
            lost.append(words + (f" in {own['runs']:,} of {len(runs):,} runs" if len(runs) > 1 else ""))
    about = {"name": summary["scenario"], "source": "simulated", "format": "scenario", "device": summary["device"]}
    about |= {"status": summary["status"], "inputs": summary["inputs"]}
    return Profile(runs, about, lost, summary["warnings"], simulated=summary, is_exact=is_exact)


def _simulated_run(run: Run) -> RunTimes:
    commands = run.commands
    durations = commands["end_minus_start_ns"]
    parts = {}
    for kind in ("kernel", "transfer"):
        for name, rows in rows_by_name(commands, kind).items():
            if len(rows := rows[durations[rows] >= 0]):
                parts[Part(kind, name)] = Times.of(durations[rows[commands["start_ns"][rows].argsort(kind="stable")]])
    wholes = {"makespan": float(run.makespan_ns), "kernel_time": _kernel_time(parts)}
    ran = (durations >= 0) & np.isin(commands["kind"], ("kernel", "transfer"))
    last = commands["end_ns"][ran].max(initial=0)
    for name, stamp in (("queued_to_end", "queued_ns"), ("start_to_end", "start_ns")):
        wholes[name] = float(last - commands[stamp][ran].min(initial=last))
    if len(roots := np.flatnonzero(ran & (commands["depth"] == 0) & (commands["kind"] == "kernel"))) == 1:
        wholes["root"] = float(commands["complete_minus_start_ns"][roots[0]])
    return RunTimes(parts, wholes, (commands["true_start_ns"][ran], commands["true_end_ns"][ran]))


def measured_profile(paths: Sequence[str], scenario: str | None) -> Profile:
    """Files with repeats of one program. `scenario` picks one of the scenarios or devices that a file holds."""
    profiles = [_read(path, scenario) for path in paths]
    first = profiles[0]
    name = first.about["name"] + (f" and {len(paths) - 1:,} more" if len(paths) > 1 else "")
    return Profile(
        [run for profile in profiles for run in profile.runs],
        first.about | {"name": name, "files": list(paths)},
        list(dict.fromkeys(line for profile in profiles for line in profile.lost)),
        list(dict.fromkeys(line for profile in profiles for line in profile.warnings)),
        {name: short for profile in reversed(profiles) for name, short in profile.imported_names.items()},
    )


def _read(file: str, scenario: str | None) -> Profile:
    source = read_source(file, None, wants_timeline=True, scenario=scenario)
    measured = from_source(source, file)
    about = {"name": file, "source": "measured", "format": measured.format, "device": None}
    lost = []
    if failed := measured.set_aside.get(stamps.NOT_COMPLETE):
        lost.append(f"{failed:,} command(s) did not complete")
    if isinstance(source, Recording) and (failed := int(np.count_nonzero(source.result))):
        lost.append(f"{failed:,} enqueue(s) failed")
    if isinstance(source, calls.Run) and source.refused:
        lost.append(f"{source.refused:,} enqueue call(s) of the host failed")
    warnings = list(measured.notes)
    if measured.set_aside:
        warnings.append(f"Launches were set aside, and their time is missing: {stamps.describe(measured.set_aside)}.")
    if isinstance(source, calls.Run):
        about["device"] = ", ".join(dict.fromkeys(device.name for device in source.objects.devices))
        return Profile([_recorded_run(source)], about, lost, warnings, source.kernels)
    if not isinstance(source, list):
        runs = _runs_of_table(measured, scenario)
        return Profile(runs, about, lost, warnings, short_names(part.name for run in runs for part in run.parts))
    traces = [trace for trace in source if trace.scenario == scenario] or source
    about["device"] = ", ".join(dict.fromkeys(trace.device.name for trace in traces if trace.device.name)) or None
    by_run: dict[int, list[Trace]] = {}
    for trace in traces:
        by_run.setdefault(trace.run, []).append(trace)
    if any(len(own) > 1 for own in by_run.values()):
        names = ", ".join(dict.fromkeys(trace.scenario for trace in traces))
        warnings.append(f"It holds {names}. Their kernels are pooled, and the whole is the longest of them.")
    imported_names = {name: short for trace in traces for name, short in trace.kernels.items()}
    return Profile([_traced_run(own) for own in by_run.values()], about, lost, warnings, imported_names)


def _recorded_run(run: calls.Run) -> RunTimes:
    """The whole is without the time that the recorder added."""
    parts = {Part("kernel", name): Times.of(own.end_minus_start) for name, own in kernel_times(run).items()}
    wholes = {"kernel_time": _kernel_time(parts)}
    parts |= {Part("transfer", name): Times.of(own) for name, own in transfer_times(run).items()}
    queued, start, end, complete = plain_stamps(run)
    wholes["makespan"] = float(complete.max() - queued.min())
    wholes["queued_to_end"] = float(end.max() - queued.min())
    wholes["start_to_end"] = float(end.max() - start.min())
    whole, root = whole_time(run)
    return RunTimes(parts, wholes | ({"root": float(whole)} if root else {}), (start, end))


def _traced_run(traces: Sequence[Trace]) -> RunTimes:
    """One run, with a trace for each of its devices."""
    durations: dict[Part, list[Column]] = {}
    for trace in traces:
        numbers: dict[Part, int] = {}
        works = [Part("kernel" if work.is_kernel else "transfer", work.name) for work in trace.works]
        part_of = np.array([numbers.setdefault(part, len(numbers)) for part in works])[trace.work]
        ordered = (trace.end - trace.start)[part_of.argsort(kind="stable")]
        for part, each in zip(numbers, np.split(ordered, np.cumsum(np.bincount(part_of))[:-1]), strict=True):
            durations.setdefault(part, []).append(each)
    parts = {part: Times.of(np.concatenate(own)) for part, own in durations.items()}
    wholes = {"kernel_time": _kernel_time(parts)}
    if not all(trace.has_clock for trace in traces):
        return RunTimes(parts, wholes)
    wholes["start_to_end"] = float(max(trace.end.max() - trace.start.min() for trace in traces))
    if all((trace.queued != UNKNOWN).any() for trace in traces):
        wholes["queued_to_end"] = float(max(trace.end.max() for trace in traces))
    return RunTimes(parts, wholes, (traces[0].start, traces[0].end) if len(traces) == 1 else None)


def _runs_of_table(measured: Measurements, scenario: str | None) -> list[RunTimes]:
    place = Place(measured.file)
    if not measured.counts_launches:
        hint = "clsim validate compares such pairs with a scenario."
        raise InputError(f"this {measured.format} does not say how many launches the program made", place, hint)
    names = list(dict.fromkeys(row.scenario for row in measured.rows))
    if len(names) > 1 and scenario not in names:
        hint = f"Pick one with --scenario. {suggest(scenario or '', names)}"
        raise InputError(f"the file holds measurements of {len(names):,} scenarios", place, hint)
    by_run: dict[tuple[str, int], dict[Part, Times]] = {}
    for row in measured.rows:
        if len(names) == 1 or row.scenario == scenario:
            times = Times(row.launches, row.launches * row.end_minus_start_ns, row.deviation_ns)
            by_run.setdefault((row.scenario, row.run), {})[Part("kernel", row.kernel)] = times
    runs = []
    for key, parts in by_run.items():
        wholes = {"kernel_time": _kernel_time(parts)}
        whole = measured.whole.get(key)
        if whole and not whole.root:
            wholes["queued_to_end"] = whole.ns
        elif whole and whole.root and _is_tree(whole.ns, parts[Part("kernel", whole.root)], len(parts)):
            wholes["root"] = whole.ns
        runs.append(RunTimes(parts, wholes))
    return runs


def _is_tree(complete_ns: float, root: Times, kernels: int) -> bool:
    """A table of means takes its longest kernel for the root. One that completes as it ends has launched no other."""
    return kernels == 1 or complete_ns > 1.01 * root.total_ns / root.launches


def _kernel_time(parts: dict[Part, Times]) -> float:
    return sum(times.total_ns for part, times in parts.items() if part.kind == "kernel")
