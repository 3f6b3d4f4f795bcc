"""A program's own CSV of clGetEventProfilingInfo: a row for each command."""

from __future__ import annotations

import functools

from clsim.errors import InputError, Place, suggest
from clsim.files.tables import Header, Table
from clsim.readers import stamps
from clsim.readers.collector import Collector
from clsim.readers.profilers import columns
from clsim.readers.reported import Track, kernel_work
from clsim.trace.names import names_a_device
from clsim.trace.trace import Work

FORMAT = "CSV of stamps"
#: Where a table counts a launch's work-groups but gives no sizes, a group is taken to have this many work-items.
_GROUP_SIZE = 64


def is_header(keys: set[str]) -> bool:
    return "kernel" in keys and all(stamps.time_column(list(keys), stem) for stem in ("start", "end"))


def read(text: str, header: Header, collector: Collector) -> None:
    """Every run of one of the table's scenarios."""
    collector.format = FORMAT
    table = Table(text, header, collector.file)
    scenarios = list(columns.texts(table, "scenario", "program"))
    distinct = list(dict.fromkeys(scenarios))
    chosen = collector.scenario if collector.scenario in distinct else next(iter(scenarios), "")
    if chosen and collector.scenario not in (None, chosen) and not names_a_device(collector.scenario):
        hint = suggest(str(collector.scenario), distinct)
        raise InputError(f"there is no scenario '{collector.scenario}'", Place(collector.file), hint)
    if len(distinct) > 1 and chosen != collector.scenario:
        collector.notes.append(f"The file holds {len(distinct):,} scenarios, and '{chosen}' was read.")
    if table.find("work_groups") and not table.find("global_size", "global_size X"):
        collector.notes.append(f"The file counts work-groups but not their work-items. {_GROUP_SIZE} are assumed.")
    works = map(
        functools.cache(_work),
        columns.names(table, "kernel"),
        columns.texts(table, "kind"),
        columns.sizes(table, "global_size"),
        columns.sizes(table, "local_size"),
        columns.integers(table, "work_groups"),
        columns.integers(table, "local_memory"),
    )
    rows = zip(
        columns.labels(table, "run"),
        works,
        map(functools.cache(_track), *(columns.labels(table, name) for name in ("device", "queue", "priority"))),
        columns.labels(table, "id"),
        columns.labels(table, "parent"),
        columns.labels(table, "status"),
        *(columns.times(table, stem) for stem in ("queued", "start", "end")),
        strict=True,
    )
    runs: dict[str, Collector] = {}
    for row, (run, work, track, key, parent, status, queued, start, end) in enumerate(rows):
        if scenarios[row] != chosen:
            continue
        if run not in runs:
            runs[run] = collector.add_run() if runs else collector
        if parent not in ("", "-1"):
            if not key:
                raise InputError("a child needs an id column, for its parent to be found", table.place(row))
            runs[run].parents[track.device, key] = track.device, parent
        if not columns.has_succeeded(status):
            collector.set_aside[stamps.NOT_COMPLETE] += 1
        elif work.is_kernel or end != start:
            runs[run].add(work, track, start or 0, end or 0, queued, (track.device, key))


def _track(device: str, queue: str, priority: str) -> Track:
    """Only OpenCL's words are priorities. A number could rank either way."""
    return Track(device, queue, priority=priority.lower() if priority.lower() in ("high", "low") else "medium")


def _work(
    name: str,
    kind: str,
    items: tuple[int | None, ...],
    group: tuple[int | None, ...],
    groups: int | None,
    local_memory: int | None,
) -> Work:
    if kind.lower() in columns.NOT_KERNELS:
        return Work(name, is_kernel=False, is_marker=kind.lower() != "transfer")
    if groups and items == (None,):
        items = (groups * _GROUP_SIZE,)
        group = (_GROUP_SIZE,)
    return kernel_work(name, items, group, local_memory or 0)
