"""A program's own CSV of clGetEventProfilingInfo: a row for each command."""

from __future__ import annotations

from clsim.errors import InputError
from clsim.files.tables import Header, Table
from clsim.traces import stamps
from clsim.traces.formats import columns
from clsim.traces.trace import Collector, Track, Work, kernel_work


def is_header(keys: set[str]) -> bool:
    return "kernel" in keys and all(stamps.time_column(list(keys), stem) for stem in ("start", "end"))


def read(text: str, header: Header, collector: Collector) -> None:
    collector.format = "CSV of stamps"
    table = Table(text, header, collector.file)
    runs = list(zip(columns.texts(table, "scenario"), columns.labels(table, "run"), strict=True))
    if len(set(runs)) > 1:
        collector.notes.append(f"The file holds {len(set(runs)):,} runs, of which the first was imported.")
    rows = zip(
        columns.names(table, "kernel"),
        columns.texts(table, "kind"),
        columns.labels(table, "queue"),
        columns.labels(table, "id"),
        columns.labels(table, "parent"),
        columns.sizes(table, "global_size"),
        columns.sizes(table, "local_size"),
        *(columns.times(table, stem) for stem in ("queued", "start", "end")),
        strict=True,
    )
    for row, (name, kind, queue, key, parent, items, group, queued, start, end) in enumerate(rows):
        if runs[row] != runs[0]:
            continue
        if parent not in ("", "-1"):
            if not key:
                raise InputError("a child needs an id column, for its parent to be found", table.place(row))
            collector.parents[key] = parent
        work = Work(name, False) if kind.lower() in columns.NOT_KERNELS else kernel_work(name, items, group)
        if work.is_kernel or end != start:
            collector.add(work, Track("", queue), start or 0, end or 0, queued, key)
