"""Every format that is read, in the order in which they are tried. A new format is a module and a row here."""

from __future__ import annotations

import re
from collections.abc import Callable
from enum import Enum, auto
from typing import Any, NamedTuple

from clsim.readers import measured_tables
from clsim.readers.header.dump import is_dump
from clsim.readers.header.reader import read_dump
from clsim.readers.profilers import (
    atp,
    chrome,
    event_table,
    intel_logs,
    json_events,
    nsys_database,
    nvidia,
    pocl,
    rocprof,
    rocprofv3,
)
from clsim.readers.recording.container import RecordingFile, has_streams
from clsim.readers.recording.reader import read_recording


class Medium(Enum):
    """What a reader's `recognises` and `read` are given. All but a binary format's `read` fill a Collector."""

    BINARY = auto()  # recognises(content), and read(content, file), which gives a Trace or Launches
    SQLITE = auto()  # recognises(database), read(database, collector)
    JSON = auto()  # recognises(text), read(text, collector)
    CSV = auto()  # recognises(the folded names of a header), read(text, header, collector)
    LOG = auto()  # recognises(text), read(text, collector)


class Reader(NamedTuple):
    """One format. `tool` is what writes it, as messages name it."""

    tool: str
    medium: Medium
    recognises: Callable[[Any], object]
    read: Callable[..., Any]


def _log(tool: str, pattern: str, read: Callable[..., None]) -> Reader:
    return Reader(tool, Medium.LOG, re.compile(pattern).search, read)


READERS = (
    Reader("clsim record", Medium.BINARY, has_streams, lambda *file: read_recording(RecordingFile(*file))),
    Reader("clsim's header", Medium.BINARY, is_dump, read_dump),
    Reader("a capture buffer", Medium.BINARY, measured_tables.is_dump, measured_tables.read_dump),
    Reader("Nsight Systems", Medium.SQLITE, nsys_database.is_database, nsys_database.read_database),
    Reader("rocprofv3", Medium.SQLITE, rocprofv3.is_database, rocprofv3.read_database),
    Reader("rocprofv3", Medium.JSON, rocprofv3.is_json, rocprofv3.read_json),
    Reader("Kineto", Medium.JSON, json_events.is_json, chrome.read),  # also rocprof and Intel's tools
    Reader("rocprof", Medium.CSV, rocprof.is_header, rocprof.read),
    Reader("nvprof", Medium.CSV, nvidia.is_nvprof_header, nvidia.read_nvprof),
    Reader("Nsight Systems", Medium.CSV, nvidia.is_nsys_header, nvidia.read_nsys),
    Reader("a program's own stamps", Medium.CSV, event_table.is_header, event_table.read),
    _log("the OpenCL Intercept Layer", r"Device Timeline for ", intel_logs.read_intercept_timeline),
    _log("the OpenCL Intercept Layer", r"ns \(start -> end\)", intel_logs.read_intercept_durations),
    _log("cl_tracer, onetrace, unitrace", r"\[ns\][ =]+\d+ \((?:queued|append)\)", intel_logs.read_pti),
    _log("PoCL", r"\| EV ID \d+ \|", pocl.read),
    _log("CodeXL", r"Timestamp Output ?===", atp.read),
)


def find_reader(medium: Medium, seen: object) -> Reader | None:
    """The first reader of this medium that recognises what was seen."""
    return next((reader for reader in READERS if reader.medium == medium and reader.recognises(seen)), None)


def tools(*media: Medium) -> str:
    """Those whose files of these media are read, in words."""
    return ", ".join(dict.fromkeys(reader.tool for reader in READERS if reader.medium in media))
