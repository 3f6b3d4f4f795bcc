"""`import_trace`: reading a trace, and writing its scenario, tables and measurements."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from clsim.errors import InputError, Place
from clsim.files.output import check_outputs, replacing_all
from clsim.files.text import StrPath
from clsim.model.catalog import DeviceLike, load_device
from clsim.model.device import Device
from clsim.traces.importing.plan import make_plan
from clsim.traces.importing.scenario_text import scenario_text
from clsim.traces.measured_tables import Launches
from clsim.traces.measurements import Measurements, from_runs, from_source, write_measurements
from clsim.traces.recordings.host.calls import Run
from clsim.traces.recordings.host.measured import count_launches
from clsim.traces.recordings.host.scenario import scenario_of_runs
from clsim.traces.recordings.scenario import recorded_scenario
from clsim.traces.scenario_files import ScenarioFiles, Table, table_path
from clsim.traces.sources import read_source
from clsim.traces.trace import Trace


class Imported(NamedTuple):
    """What `import_trace` found and wrote."""

    format: str  # in words, such as "nvprof trace"
    launches: int
    files: list[Path]  # the scenario, then its tables, then the measurements
    notes: list[str]  # what the trace could not show, and what was assumed


def import_trace(
    trace: StrPath | Sequence[StrPath],
    output: StrPath,
    *,
    measured: StrPath | None = None,
    device: DeviceLike | None = None,
    columns: Mapping[str, str] | None = None,
) -> Imported:
    """Write a scenario for a profiler's timeline or the recorder's dump. Large tables go beside it.

    `measured` is where to write the matching measurements. `device` says how many compute units the traced
    device had and what each held, which few traces do. `columns` maps a column that a CSV format should
    have to this file's name for it, as in `{"Parent ID": "Mother"}`.
    """
    traced = None if device is None else load_device(device)
    paths = [trace] if isinstance(trace, str | os.PathLike) else list(trace)
    inputs = [*paths, *(traced.files if traced else ())]
    check_outputs([output, measured], inputs)
    sources = [read_source(path, columns, wants_timeline=True) for path in paths]
    runs = [source for source in sources if isinstance(source, Run)]
    if runs and len(runs) == len(sources):
        return _import_runs(runs, Path(output), measured, traced, inputs)
    if len(sources) != 1:
        raise InputError("only recordings from `clsim record` can be imported together")
    trace, source = paths[0], sources[0]
    assert not isinstance(source, Run)
    if isinstance(source, Launches):
        hint = "A scenario needs a timeline. This file can be given to `clsim validate` as it is."
        raise InputError(f"this {source.format} holds durations, but no timeline", Place(os.fspath(trace)), hint)
    measurements = from_source(source, os.fspath(trace))
    if isinstance(source, list):
        scenario = _scenarios(source, Path(output), traced)
    else:
        scenario = recorded_scenario(source, Path(output), traced)
    files = _write(scenario, Path(output), measurements, measured, inputs)
    return Imported(measurements.format, sum(row.launches for row in measurements.rows), files, scenario.notes)


def _import_runs(
    runs: list[Run], output: Path, measured: StrPath | None, device: Device | None, inputs: list[StrPath]
) -> Imported:
    measurements = from_runs([run for run in runs if not run.is_counted] or runs) if measured else None
    scenario = scenario_of_runs(runs, output, device)
    files = _write(scenario, output, measurements, measured, inputs)
    return Imported("recording", sum(map(count_launches, runs)), files, scenario.notes)


def _write(
    scenario: ScenarioFiles,
    output: Path,
    measurements: Measurements | None,
    measured: StrPath | None,
    inputs: list[StrPath],
) -> list[Path]:
    files = [output, *scenario.tables, *([Path(measured)] if measured else [])]
    check_outputs(files, inputs)
    # A new table beside an old scenario would run, and give a wrong answer.
    with replacing_all(files) as temporaries:
        if measured and measurements:
            write_measurements(temporaries.pop(), measurements)
        scenario.write(temporaries)
    return files


def _scenarios(traces: list[Trace], output: Path, device: Device | None) -> ScenarioFiles:
    documents, notes = [], []
    tables: dict[Path, Table] = {}
    for trace in traces:
        plan, path = make_plan(trace, device), table_path(output, trace.scenario, "calls")
        document, table = scenario_text(plan, path.name)
        documents.append(document)
        notes += plan.notes
        if table:
            tables[path] = table
    return ScenarioFiles("---\n".join(documents), tables, list(dict.fromkeys(notes)))
