"""Telling what kind of file a user gave, from its content alone, and handing it to its reader."""

from __future__ import annotations

import os
from collections.abc import Mapping

from clsim.errors import InputError, Place, suggest
from clsim.files.tables import Header, candidate_headers, fold, tidy
from clsim.files.text import StrPath, decode, read_bytes
from clsim.readers import measured_tables, refusals
from clsim.readers.collector import Collector
from clsim.readers.measured_tables import Launches
from clsim.readers.profilers import database
from clsim.readers.recording.container import is_plain_recording, open_recording
from clsim.readers.recording.reader import read_recording
from clsim.readers.registry import Medium, find_reader, tools
from clsim.trace.trace import Trace


def read_source(
    path: StrPath,
    columns: Mapping[str, str] | None,
    wants_timeline: bool,
    together: bool = False,
    scenario: str | None = None,
) -> list[Trace] | Launches:
    """A CSV of stamps is both a timeline and a table of measurements; `wants_timeline` says which to give.

    A timeline gives a Trace for each run and device, or with `together` one for all devices of a run.
    `scenario` picks one from a CSV of stamps that holds several, in place of the first.
    """
    file = os.fspath(path)
    if is_plain_recording(file):  # It is mapped, since it may be larger than the memory.
        return [read_recording(open_recording(file))]
    content = read_bytes(file)
    refusals.refuse_container(content, file)
    if content.startswith(database.MARK):
        return _read_database(content, file, together)
    if reader := find_reader(Medium.BINARY, content):
        found: Trace | Launches = reader.read(content, file)
        return [found] if isinstance(found, Trace) else found
    text = decode(content, Place(file))
    del content  # a large trace should be in memory only once
    text = tidy(text)
    if not wants_timeline and (launches := measured_tables.read_csv(text, file)):
        return launches
    if collector := collect_timeline(text, file, columns, scenario):
        del text
        return collector.traces(together)
    refusals.refuse_summary(text, file)
    if launches := measured_tables.read_csv(text, file) or measured_tables.read_bare_pairs(text, file):
        return launches
    raise InputError(
        "this is neither a table of measurements nor a known timeline",
        Place(file),
        "A table needs the column end_minus_start_ns, or start_ns and end_ns, or just two columns of "
        f"captured values. These are read too: {tools(*Medium)}.",
    )


def collect_timeline(
    text: str, file: str, columns: Mapping[str, str] | None = None, scenario: str | None = None
) -> Collector | None:
    """What a profiler's text holds. None if this is no such file.

    `columns` maps a name that a CSV reader looks for to the name that this file has instead.
    """
    collector = Collector(file, scenario)
    if reader := find_reader(Medium.JSON, text):
        reader.read(text, collector)
        return collector
    for header in candidate_headers(text):
        renamed = _renamed(header, columns or {})
        if reader := find_reader(Medium.CSV, set(map(fold, renamed.names))):
            _check_found(header, columns or {}, file)
            collector.is_table = True
            reader.read(text, renamed, collector)
            return collector
    if reader := find_reader(Medium.LOG, text):
        reader.read(text, collector)
        return collector
    return None


def _read_database(content: bytes, file: str, together: bool) -> list[Trace]:
    collector = Collector(file)
    with database.opened(content, file) as opened:
        if not (reader := find_reader(Medium.SQLITE, opened)):
            hint = f"Those of these tools are read: {tools(Medium.SQLITE)}."
            raise InputError("this SQLite database holds no timeline that is known", Place(file), hint)
        reader.read(opened, collector)
    return collector.traces(together)


def _renamed(header: Header, columns: Mapping[str, str]) -> Header:
    wanted = {fold(actual): expected for expected, actual in columns.items()}
    return header._replace(names=[wanted.get(fold(name), name) for name in header.names]) if wanted else header


def _check_found(header: Header, columns: Mapping[str, str], file: str) -> None:
    for actual in columns.values():
        if fold(actual) not in map(fold, header.names):
            raise InputError(f"there is no column '{actual}'", Place(file, header.line), suggest(actual, header.names))
