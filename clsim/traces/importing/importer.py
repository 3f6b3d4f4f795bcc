"""`import_trace`: reading a trace, and writing its scenario, tables and measurements."""

from __future__ import annotations

import os
from collections.abc import Mapping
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
from clsim.traces.measurements import from_source, write_measurements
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
    trace: StrPath,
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
    inputs = [trace, *(traced.files if traced else ())]
    check_outputs([output, measured], inputs)
    source = read_source(trace, columns, wants_timeline=True)
    if isinstance(source, Launches):
        hint = "A scenario needs a timeline. This file can be given to `clsim validate` as it is."
        raise InputError(f"this {source.format} holds durations, but no timeline", Place(os.fspath(trace)), hint)
    measurements = from_source(source, os.fspath(trace))
    if isinstance(source, list):
        scenario = _scenarios(source, Path(output), traced)
    else:
        scenario = recorded_scenario(source, Path(output), traced)
    files = [Path(output), *scenario.tables, *([Path(measured)] if measured else [])]
    check_outputs(files, inputs)
    # A new table beside an old scenario would run, and give a wrong answer.
    with replacing_all(files) as temporaries:
        if measured:
            write_measurements(temporaries.pop(), measurements)
        scenario.write(temporaries)
    return Imported(measurements.format, sum(row.launches for row in measurements.rows), files, scenario.notes)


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
