"""Telling what kind of file a user gave, from its content alone, and handing it to its reader."""

from __future__ import annotations

import os
from collections.abc import Mapping

from clsim.errors import InputError, Place
from clsim.files.tables import tidy
from clsim.files.text import StrPath, decode, read_bytes
from clsim.readers import detect, measured_tables
from clsim.readers.header.dump import is_dump
from clsim.readers.header.reader import read_dump
from clsim.readers.measured_tables import Launches
from clsim.readers.profilers import database
from clsim.readers.recording.container import RecordingFile, has_streams, is_plain_recording, open_recording
from clsim.readers.recording.reader import read_recording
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
    if is_plain_recording(file):
        return [read_recording(open_recording(file))]
    content = read_bytes(file)
    detect.refuse_container(content, file)
    if content.startswith(database.MARK):
        return detect.read_database(content, file, together)
    if has_streams(content):
        return [read_recording(RecordingFile(content, file))]
    if is_dump(content):
        return [read_dump(content, file)]
    if measured_tables.is_dump(content):
        return measured_tables.read_dump(content, file)
    text = decode(content, Place(file))
    del content  # a large trace should be in memory only once
    text = tidy(text)
    if not wants_timeline and (launches := measured_tables.read_csv(text, file)):
        return launches
    if traces := detect.read_timeline(text, file, columns, together, scenario):
        return traces
    detect.refuse_summary(text, file)
    if launches := measured_tables.read_csv(text, file) or measured_tables.read_bare_pairs(text, file):
        return launches
    raise InputError(
        "this is neither a table of measurements nor a known timeline",
        Place(file),
        "A table needs the column end_minus_start_ns, or start_ns and end_ns, or just two columns of "
        f"captured values. Timelines are read from clsim's recorder, {detect.TIMELINES}.",
    )
