"""One table of measurements, from whatever file a user has: what `validate` and `calibrate` compare with.

`read_measurements` tells these apart by their content:

- a CSV of means, with `launches`, `end_minus_start_ns` and perhaps `complete_minus_start_ns`;
- a CSV of stamps, a row for each launch, with `start_ns`, `end_ns` and perhaps `queued_ns`,
  `complete_ns`, `parent` and `status`, as `clsim run --commands` writes it;
- a CSV of captured pairs, a row for each launch, with or without a header and a kernel's name;
- a raw dump of the capture buffer: little-endian pairs of uint64;
- the recorder's dump, and any profiler's timeline that `clsim import` reads.

The CSV files may have the columns `scenario`, `run` and `kernel`.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from clsim.errors import InputError, Place
from clsim.files.output import write_csv
from clsim.files.text import StrPath
from clsim.readers import stamps
from clsim.readers.measured_tables import Launch, Launches
from clsim.readers.sources import read_source
from clsim.trace.forest import HOST
from clsim.trace.names import short_names
from clsim.trace.times import LaunchTimes, deviation, forest_of, kernel_times, whole_time
from clsim.trace.trace import Trace


class Row(NamedTuple):
    """One kernel in one run. Times are means over its usable launches.

    `scenario` is empty where the file names none, and then stands for any. `kernel` is empty for captured
    pairs that have no name.
    """

    scenario: str
    run: int
    kernel: str
    launches: int
    end_minus_start_ns: float
    complete_minus_start_ns: float | None = None  # None where COMPLETE was not recorded
    deviation_ns: float | None = None  # standard deviation of END−START, where the file has each launch
    set_aside: int = 0  # further launches, whose stamps were unusable

    @staticmethod
    def of(scenario: str, run: int, kernel: str, times: LaunchTimes, has_complete: bool = True) -> Row:
        """From the times of its launches, be they measured or simulated."""
        own, whole, _ = times
        complete = float(whole.mean()) if has_complete else None
        return Row(scenario, run, kernel, len(own), float(own.mean()), complete, deviation(own))


class Whole(NamedTuple):
    """How long one run took.

    With a `root`, this is that kernel's COMPLETE−START. Without, it is the time from the first QUEUED
    (or START, where QUEUED is unknown) to the last END (or COMPLETE, where that is known).
    """

    ns: float
    root: str | None = None


@dataclass(frozen=True)
class Measurements:
    """Never empty. Rows keep the order in which the file first names them."""

    rows: list[Row]
    whole: dict[tuple[str, int], Whole] = field(default_factory=dict)  # by scenario and run, where known
    counts_launches: bool = True  # False for captured pairs, which may cover any share of the launches
    set_aside: dict[str, int] = field(default_factory=dict)  # launches left out, by cause
    notes: list[str] = field(default_factory=list)  # what to tell the user beside that
    file: str = ""
    format: str = ""  # in words: "CSV of means", "nvprof trace"


def read_measurements(path: StrPath, columns: Mapping[str, str] | None = None, together: bool = False) -> Measurements:
    """Read any of the formats above, gzipped or not. `columns` and `together` are as for `import_trace`."""
    return from_source(read_source(path, columns, wants_timeline=False, together=together), os.fspath(path))


def from_source(source: list[Trace] | Launches, file: str) -> Measurements:
    if isinstance(source, list):
        return _from_traces(source)
    return _summarise(source, file)


def write_measurements(path: StrPath, measurements: Measurements) -> None:
    """Write the CSV of means. Where the rows do not imply the whole, `whole_ns` or `root_ns` gives it."""
    header = ["scenario", "run", "kernel", "launches", "end_minus_start_ns", "complete_minus_start_ns"]
    stated = [_stated_whole(row, measurements.whole.get(row[:2])) for row in measurements.rows]
    extra = [name for name in ("whole_ns", "root_ns") if any(name in own for own in stated)]
    rows = zip(measurements.rows, stated, strict=True)
    write_csv(path, header + extra, ([*row[:4], *map(_cell, [*row[4:6], *map(own.get, extra)])] for row, own in rows))


def _stated_whole(row: Row, whole: Whole | None) -> dict[str, float]:
    """The mean of a root that is also its own child does not tell how long the root itself took."""
    if whole and whole.root is None:
        return {"whole_ns": whole.ns}
    return {"root_ns": whole.ns} if whole and whole.root == row.kernel and row.launches > 1 else {}


def named_as(rows: Sequence[Row], kernels: Collection[str]) -> list[Row]:
    """A table's `void add<float>(int)` is the `add` that an import makes of it, unless another could be too."""
    short = {name: short_names([name])[name] for name in {row.kernel for row in rows} if name}
    counts = Counter(short.values())
    names = {name: to for name, to in short.items() if name not in kernels and to in kernels and counts[to] == 1}
    return [row._replace(kernel=names.get(row.kernel, row.kernel)) for row in rows]


def _from_traces(traces: Sequence[Trace]) -> Measurements:
    """The kernels of each run. Transfers count only towards the whole, and only the recorder sees COMPLETE."""
    rows = [
        Row.of(trace.scenario, trace.run, name, times, has_complete=trace.has_all_calls or bool(trace.groups))
        for trace in traces
        for name, times in kernel_times(trace).items()
    ]
    first = traces[0]
    if not rows:
        raise InputError("this recording holds no kernel with usable times", Place(first.file))
    wholes = {(trace.scenario, trace.run): Whole(*whole_time(trace)) for trace in traces if trace.has_clock}
    notes = list(dict.fromkeys(note for trace in traces for note in (*trace.lacks, *trace.warnings, *trace.notes)))
    left_out = sum(map(set_aside, {trace.file: trace for trace in reversed(traces)}.values()), Counter[str]())
    return Measurements(rows, wholes, True, dict(left_out), notes, first.file, first.format)


def set_aside(trace: Trace) -> Counter[str]:
    """The commands whose times are missing, by cause. Those are also the children whose pair was never captured."""
    forest = forest_of(trace)
    uncaptured = ((forest.parent != HOST) & (forest.groups > 0) & (forest.captured[:, 0] < 0)).sum() if forest else 0
    return Counter(trace.set_aside) + Counter({stamps.NEVER_WRITTEN: int(uncaptured)})


def _summarise(launches: Launches, file: str) -> Measurements:
    groups: dict[tuple[str, int, str], list[Launch]] = {}
    faults: Counter[tuple[str, int, str]] = Counter()
    set_aside: Counter[str] = Counter()
    for launch in launches.rows:
        if launch.fault:
            set_aside[launch.fault] += launch.launches
            faults[launch.key] += launch.launches
        elif launch.launches:
            groups.setdefault(launch.key, []).append(launch)
    if not groups:
        detail = f"all were set aside ({stamps.describe(set_aside)})" if set_aside else "it has no rows"
        hint = "Read the values only once the commands are complete, from a queue with profiling enabled."
        raise InputError(f"this {launches.format} holds no measurement: {detail}", Place(file), hint * bool(set_aside))
    rows = [_row(group, faults[key]) for key, group in groups.items()]
    whole = {run: Whole(ns) for run, ns in launches.spans.items()}
    if launches.counts_launches:
        whole |= _roots(rows, launches)
    whole |= {run: Whole(*tree) for run, tree in launches.trees.items()}
    return Measurements(rows, whole, launches.counts_launches, dict(set_aside), [], file, launches.format)


def _row(group: list[Launch], set_aside: int) -> Row:
    count = sum(launch.launches for launch in group)
    end = sum(launch.launches * launch.end for launch in group) / count
    known = [(launch.launches, launch.complete) for launch in group if launch.complete is not None]
    complete = sum(weight * ns for weight, ns in known) / count if len(known) == len(group) else None
    deviation = None
    if count == len(group) > 1:
        deviation = (sum((launch.end - end) ** 2 for launch in group) / (count - 1)) ** 0.5
    return Row(*group[0].key, count, end, complete, deviation, set_aside)


def _roots(rows: Iterable[Row], launches: Launches) -> dict[tuple[str, int], Whole]:
    """The runs that are one tree. Among means, the root is what takes longest, if it was launched once."""
    longest: dict[tuple[str, int], Row] = {}
    for row in rows:
        run = row[:2]
        may_be_root = launches.roots.get(run) == row.kernel if run in launches.spans else True
        best = (longest[run].complete_minus_start_ns or 0) if run in longest else -1
        if may_be_root and row.complete_minus_start_ns is not None and row.complete_minus_start_ns > best:
            longest[run] = row
    return {
        run: Whole(row.complete_minus_start_ns or 0, row.kernel)
        for run, row in longest.items()
        if row.launches == 1 and not row.set_aside
    }


def _cell(ns: float | None) -> float | str:
    if ns is None:
        return ""
    # Four decimals: three could be taken for a group of thousands once a spreadsheet has saved them.
    return int(ns) if ns == int(ns) else round(ns, 4)
