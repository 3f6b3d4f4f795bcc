"""`import_trace`: reading the sources of one program, and writing its scenario, tables and measurements."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from clsim.errors import InputError, Place
from clsim.files.output import check_outputs, replacing_all
from clsim.files.text import StrPath
from clsim.infer.dump_scenario import recorded_scenario
from clsim.infer.host import selection
from clsim.infer.host.scenario import scenario_of_runs
from clsim.infer.scenario_files import ScenarioFiles
from clsim.infer.timelines import Choices, import_timelines
from clsim.model.catalog import DeviceLike, load_device
from clsim.readers.header.dump import Recording
from clsim.readers.measured_tables import Launches
from clsim.readers.measurements import Measurements, from_runs, from_source, write_measurements
from clsim.readers.recording.calls import Run
from clsim.readers.recording.measured import count_launches, kernel_times
from clsim.readers.sources import read_source
from clsim.trace.trace import Trace


class Imported(NamedTuple):
    """What `import_trace` found and wrote."""

    format: str  # in words, such as "nvprof trace"
    launches: int
    files: list[Path]  # the scenario, then its tables, then the measurements
    notes: list[str]  # what the trace could not show, what was assumed, and how closely the scenario replays it


class _Found(NamedTuple):
    scenario: ScenarioFiles
    measurements: Measurements | None
    format: str
    launches: int


def import_trace(
    trace: StrPath | Sequence[StrPath],
    output: StrPath,
    *,
    measured: StrPath | None = None,
    device: DeviceLike | None = None,
    columns: Mapping[str, str] | None = None,
    scenario: str | None = None,
    window: str | None = None,
    range: str | None = None,
    repeat: int | None = None,
    guess: bool = True,
    together: bool = False,
) -> Imported:
    """Write a scenario for a profiler's timeline or a recording. Large tables go beside it.

    `trace` may be several files of one program: repeated runs, which are merged by their medians, and counts.
    `measured` is where to write the matching measurements. `device` is the one that the times were measured on.
    `columns` maps a column that a CSV format should have to this file's name for it, as in `{"Parent ID": "Mother"}`,
    and `scenario` picks one from a CSV of stamps that holds several.

    `window`, such as `"1.2s..1.5s"`, or `range`, the name of a range that the program marked, picks a part of a
    timeline. In a recording, `range` names a kernel, and goes from its last launch on. `repeat` runs the part that
    many times. Without `guess`, a wait that the timeline does not record becomes a fixed time. `together` makes
    one scenario of several devices, in place of one for each.
    """
    choices = Choices(None if device is None else load_device(device), window, range, repeat, guess)
    paths = [trace] if isinstance(trace, str | os.PathLike) else list(trace)
    _check_request(paths, choices)
    inputs = [*paths, *(choices.device.files if choices.device else ())]
    check_outputs([output, measured], inputs)
    sources = [read_source(path, columns, wants_timeline=True, together=together, scenario=scenario) for path in paths]
    for path, source in zip(paths, sources, strict=True):
        if isinstance(source, Launches):
            hint = "A scenario needs a timeline. This file can be given to `clsim validate` as it is."
            raise InputError(f"this {source.format} holds durations, but no timeline", Place(os.fspath(path)), hint)
        if isinstance(source, Recording) and not all(isinstance(other, Recording) for other in sources):
            message = "a dump of clsim_recorder.h can only be imported by itself, or with others of its kind"
            raise InputError(message, Place(os.fspath(path)))

    runs = [source for source in sources if isinstance(source, Run)]
    if traces := [each for source in sources if isinstance(source, list) for each in source]:
        found = _from_timelines(traces, runs, Path(output), choices)
    elif isinstance(sources[0], Recording):
        _refuse_choices(choices, os.fspath(paths[0]))
        found = _from_dumps([each for each in sources if isinstance(each, Recording)], Path(output), choices)
    else:
        found = _from_recordings(runs, Path(output), choices, bool(measured))

    files = [Path(output), *found.scenario.tables, *([Path(measured)] if measured and found.measurements else [])]
    check_outputs(files, inputs)
    # A new table beside an old scenario would run, and give a wrong answer.
    with replacing_all(files) as temporaries:
        if measured and found.measurements:
            write_measurements(temporaries.pop(), found.measurements)
        found.scenario.write(temporaries)
    return Imported(found.format, found.launches, files, found.scenario.notes)


def _check_request(paths: list[StrPath], choices: Choices) -> None:
    if not paths:
        raise InputError("there is no file to import", Place(key="trace"))
    if choices.window is not None and choices.range is not None:
        raise InputError("a window and a range cannot both pick the part to import", Place(key="range"), "Give one.")
    if choices.repeat is not None and choices.repeat < 1:
        raise InputError(f"there must be at least one repeat, not {choices.repeat}", Place(key="repeat"))


def _refuse_choices(choices: Choices, file: str) -> None:
    for option in ("window", "range", "repeat"):
        if getattr(choices, option) is not None:
            raise InputError(f"{option} does not apply to a dump of clsim_recorder.h", Place(file))


def _from_timelines(traces: list[Trace], runs: list[Run], output: Path, choices: Choices) -> _Found:
    if timed := [run for run in runs if not run.is_counted]:
        hint = "Import each by itself. `clsim compare` sets the two side by side."
        raise InputError("a recording of times cannot join a profiler's timeline", Place(timed[0].file.path), hint)
    scenario, parts = import_timelines(traces, output, choices, runs)
    measurements = from_source(parts, traces[0].file)
    launches = sum(row.launches for row in measurements.rows)
    return _Found(scenario, measurements, " and ".join(dict.fromkeys(each.format for each in traces)), launches)


def _from_recordings(runs: list[Run], output: Path, choices: Choices, wants_measurements: bool) -> _Found:
    if choices.range is not None:
        runs = [selection.in_range(run, choices.range) for run in runs]
    elif choices.window is not None:
        if all(run.is_counted for run in runs):
            hint = "Pick a part with --range KERNEL."
            raise InputError("a window needs times, and this recording has counts", Place(runs[0].file.path), hint)
        runs = [run if run.is_counted else selection.in_window(run, choices.window) for run in runs]
    timed = [run for run in runs if not run.is_counted] or runs
    has_times = wants_measurements and any(map(kernel_times, timed))
    measurements = from_runs(timed) if has_times else None
    scenario = scenario_of_runs(runs, output, choices.device, choices.repeat or 1)
    if wants_measurements and not has_times:
        scenario.notes.append("No measurements were written, since the recording has no time of a single kernel.")
    return _Found(scenario, measurements, "recording", sum(map(count_launches, timed)))


def _from_dumps(dumps: list[Recording], output: Path, choices: Choices) -> _Found:
    measurements = from_source(dumps[0], dumps[0].path)
    launches = sum(int((dump.groups > 0).sum()) for dump in dumps)
    scenario = recorded_scenario(dumps[0], output, choices.device, *dumps[1:])
    return _Found(scenario, measurements, measurements.format, launches)
