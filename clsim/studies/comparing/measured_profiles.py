"""The profile of a trace, a recording or a table of means."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from clsim.errors import InputError, Place, suggest
from clsim.infer import selection
from clsim.infer.host import selection as recording_selection
from clsim.readers import stamps
from clsim.readers.header.dump import Recording
from clsim.readers.measurements import Measurements, from_source, names_a_device
from clsim.readers.recording import calls
from clsim.readers.recording.measured import kernel_times, plain_stamps, set_aside, transfer_times, whole_time
from clsim.readers.recording.trees import children_of
from clsim.readers.sources import read_source
from clsim.studies.comparing.profiles import Part, Profile, RunTimes, Times, kernel_time
from clsim.trace.trace import UNKNOWN, Trace, short_names


class Picked(NamedTuple):
    """What to take from a file: one of its scenarios or devices, and a window of time or a marked range."""

    scenario: str | None = None
    window: str | None = None
    range: str | None = None


def measured_profile(paths: Sequence[str], picked: Picked) -> Profile:
    """The runs of files that hold repeats of one program."""
    profiles = [_read(path, picked) for path in paths]
    first = profiles[0]
    name = first.about["name"] + (f" and {len(paths) - 1:,} more" if len(paths) > 1 else "")
    return Profile(
        [run for profile in profiles for run in profile.runs],
        first.about | {"name": name, "files": list(paths)},
        list(dict.fromkeys(line for profile in profiles for line in profile.lost)),
        list(dict.fromkeys(line for profile in profiles for line in profile.warnings)),
        {name: short for profile in reversed(profiles) for name, short in profile.imported_names.items()},
    )


def _read(file: str, picked: Picked) -> Profile:
    scenario = picked.scenario
    source = read_source(file, None, wants_timeline=True, together=not names_a_device(scenario), scenario=scenario)
    if isinstance(source, list):
        source = [trace for trace in source if trace.scenario == scenario] or source
    if picked.window is not None or picked.range is not None:
        source = _part_of(source, file, picked)
    if isinstance(source, calls.Run):
        return _recorded_profile(source)
    measured = from_source(source, file)
    about = {"name": file, "source": "measured", "format": measured.format, "device": None}
    lost = []
    if failed := measured.set_aside.get(stamps.NOT_COMPLETE):
        lost.append(f"{failed:,} command(s) did not complete")
    if isinstance(source, Recording) and (failed := int(np.count_nonzero(source.result))):
        lost.append(f"{failed:,} enqueue(s) failed")
    warnings = measured.notes + _about(measured.set_aside)
    if not isinstance(source, list):
        runs = _runs_of_table(measured, scenario)
        names = short_names(part.name for run in runs for part in run.parts)
        return Profile(runs, about, lost, warnings, _of_kernels(names))
    if source[0].scenario not in ("", scenario):
        hint = suggest(scenario, dict.fromkeys(trace.scenario for trace in source))
        raise InputError(f"there is no device '{scenario}'", Place(file), hint)
    devices = [facts.name for trace in source for facts in trace.devices.values() if facts.name]
    about["device"] = ", ".join(dict.fromkeys(devices)) or None
    imported_names = {
        Part("kernel" if work.is_kernel else "transfer", work.name): short
        for trace in source
        for work, short in zip(trace.works, trace.names, strict=True)
    }
    return Profile(list(map(_traced_run, source)), about, lost, warnings, imported_names)


def _recorded_profile(run: calls.Run) -> Profile:
    """It needs no kernel with a time of its own: a program may have only transfers, or only command buffers."""
    devices = ", ".join(dict.fromkeys(device.name for device in run.objects.devices))
    about = {"name": run.file.path, "source": "measured", "format": "recording", "device": devices}
    left_out = set_aside(run)
    losses = {
        "command(s) did not complete": left_out[stamps.NOT_COMPLETE],
        "enqueue call(s) of the host failed": run.refused,
        "enqueue(s) failed": children_of(run)[1],
    }
    lost = [f"{count:,} {what}" for what, count in losses.items() if count]
    return Profile([_recorded_run(run)], about, lost, run.notes + _about(left_out), _of_kernels(run.kernels))


def _about(left_out: Mapping[str, int]) -> list[str]:
    return [f"Launches were set aside, and their time is missing: {stamps.describe(left_out)}."] if left_out else []


def _of_kernels(names: dict[str, str]) -> dict[Part, str]:
    return {Part("kernel", name): short for name, short in names.items()}


def _part_of(source: object, file: str, picked: Picked) -> calls.Run | list[Trace]:
    if isinstance(source, calls.Run):
        if picked.range is not None:
            return recording_selection.in_range(source, picked.range)
        return recording_selection.in_window(source, picked.window or "")
    if not isinstance(source, list):
        raise InputError("this file has no timeline to take a window or a range from", Place(file))
    return [_part_of_trace(trace, picked) for trace in source]


def _part_of_trace(trace: Trace, picked: Picked) -> Trace:
    is_window = picked.range is None
    found = (
        selection.window_rows(trace, picked.window or "")
        if is_window
        else selection.range_rows(trace, picked.range or "")
    )
    if not found:
        marked = selection.marked_ranges(trace)
        hint = f"These ranges hold kernels: {marked}." if marked else "The trace has no marked range that holds one."
        raise InputError(f"no range that matches '{picked.range}' holds a kernel", Place(trace.file), hint)
    is_chosen, _, what = found
    if not trace.is_kernel[is_chosen].any():
        raise InputError(f"there is no kernel among {what}", Place(trace.file))
    return dataclasses.replace(trace.subset(np.flatnonzero(is_chosen)), notes=[f"Compared are {what}.", *trace.notes])


def _recorded_run(run: calls.Run) -> RunTimes:
    """The whole is without the time that the recorder added."""
    parts = {Part("kernel", name): Times.of(own.end_minus_start) for name, own in kernel_times(run).items()}
    wholes = {"kernel_time": kernel_time(parts)}
    parts |= {Part("transfer", name): Times.of(own) for name, own in transfer_times(run).items()}
    queued, start, end, complete = plain_stamps(run)
    wholes["makespan"] = float(complete.max() - queued.min())
    wholes["queued_to_end"] = float(end.max() - queued.min())
    wholes["start_to_end"] = float(end.max() - start.min())
    whole, root = whole_time(run)
    busy_until = complete if children_of(run)[0] else end  # Children have no place on the host's clock.
    return RunTimes(parts, wholes | ({"root": float(whole)} if root else {}), (start, busy_until))


def _traced_run(trace: Trace) -> RunTimes:
    numbers: dict[Part, int] = {}
    works = [Part("kernel" if work.is_kernel else "transfer", work.name) for work in trace.works]
    part_of = np.array([numbers.setdefault(part, len(numbers)) for part in works])[trace.work]
    ordered = (trace.end - trace.start)[part_of.argsort(kind="stable")]
    durations = np.split(ordered, np.cumsum(np.bincount(part_of))[:-1])
    parts = {part: Times.of(each) for part, each in zip(numbers, durations, strict=True)}
    wholes = {"kernel_time": kernel_time(parts)}
    if not trace.has_clock:
        return RunTimes(parts, wholes)
    wholes["start_to_end"] = float(trace.end.max() - trace.start.min())
    if (trace.queued != UNKNOWN).any():
        wholes["queued_to_end"] = float(trace.end.max())
    return RunTimes(parts, wholes, (trace.start, trace.end))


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
    has_parents = _has_parents(measured)
    runs = []
    for key, parts in by_run.items():
        wholes = {"kernel_time": kernel_time(parts)}
        whole = measured.whole.get(key)
        if whole and not whole.root:
            wholes["queued_to_end"] = whole.ns
        elif whole and (len(parts) == 1 or has_parents):
            wholes["root"] = whole.ns
        runs.append(RunTimes(parts, wholes))
    return runs


def _has_parents(measured: Measurements) -> bool:
    """A table of means takes its longest kernel for the root. That is wrong where no kernel launches another."""
    return any((row.complete_minus_start_ns or 0) > 1.01 * row.end_minus_start_ns for row in measured.rows)
