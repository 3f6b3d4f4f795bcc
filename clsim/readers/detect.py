"""Telling which profiler wrote a file, from its content alone."""

from __future__ import annotations

import re
from collections.abc import Mapping

from clsim.errors import InputError, Place, suggest
from clsim.files.tables import Header, candidate_headers, fold
from clsim.readers.collector import Collector
from clsim.readers.profilers import (
    atp,
    chrome,
    database,
    event_table,
    intel_logs,
    json_events,
    nsys_database,
    nvidia,
    pocl,
    rocprof,
    rocprofv3,
)
from clsim.trace.trace import Trace

TIMELINES = (
    "the OpenCL Intercept Layer, cl_tracer, onetrace, unitrace, PoCL, CodeXL, rocprof, rocprofv3, nvprof, "
    "Nsight Systems and Kineto"
)

_INTERCEPT_ADVICE = (
    "Record again with ChromePerformanceTiming, or with both DevicePerformanceTiming and "
    "DevicePerformanceTimelineLogging."
)
_TABLES = (
    (rocprof.is_header, rocprof.read),
    (nvidia.is_nvprof_header, nvidia.read_nvprof),
    (nvidia.is_nsys_header, nvidia.read_nsys),
    (event_table.is_header, event_table.read),
)
_LOGS = (
    (re.compile(r"Device Timeline for "), intel_logs.read_intercept_timeline),
    (re.compile(r"ns \(start -> end\)"), intel_logs.read_intercept_durations),
    (re.compile(r"\[ns\][ =]+\d+ \((?:queued|append)\)"), intel_logs.read_pti),
    (re.compile(r"\| EV ID \d+ \|"), pocl.read),
    (re.compile(r"Timestamp Output ?==="), atp.read),
)
_SUMMARIES = (
    (
        r"Performance Timing Results|Total Enqueues:",
        "the OpenCL Intercept Layer's report",
        _INTERCEPT_ADVICE,
    ),
    (
        r"Timing (Summary|Results) ?[=:]",
        "unitrace's or cl_tracer's timing table",
        "Record again with --device-timeline.",
    ),
    (r"launches\s+total us", "PoCL's cq table", "Record again with POCL_TRACING=text."),
    (
        r'Time\(%\)"?[,;\s]+"?Time"?[,;\s]+"?Calls',
        "nvprof's default output",
        "Record again with --print-gpu-trace --csv.",
    ),
    (
        r"Total Time \(\w+\)\W+(Instances|Count|Num Calls)",
        "an Nsight Systems report of statistics",
        nvidia.NSYS_EXPORT,
    ),
    (
        r"Calls\W+TotalDurationNs",
        "rocprof's statistics",
        "Use results.csv (rocprof --timestamp on) or kernel_trace.csv (rocprofv3 --kernel-trace).",
    ),
)
_CONTAINERS = (
    (b"NVIDIA Tegra Profiler", "an Nsight Systems report", nvidia.NSYS_EXPORT),
    (b"\x93NUMPY", "a NumPy .npy file", "Write the array with its tofile() method."),
    (b"PK\x03\x04", "a zip archive or a spreadsheet", "Unpack it, or save it as CSV."),
)


def read_database(content: bytes, file: str, together: bool = False) -> list[Trace]:
    """As `read_timeline`, for the content of an SQLite file."""
    collector = Collector(file)
    with database.opened(content, file) as opened:
        reader = next((module for module in (nsys_database, rocprofv3) if module.is_database(opened)), None)
        if reader is None:
            hint = "Those of rocprofv3 and of nsys export --type sqlite are read."
            raise InputError("this SQLite database holds no timeline that is known", Place(file), hint)
        reader.read_database(opened, collector)
    return collector.traces(together)


def read_timeline(
    text: str, file: str, columns: Mapping[str, str] | None = None, together: bool = False, scenario: str | None = None
) -> list[Trace] | None:
    """A table for each device in a profiler's timeline, or for all `together`. None if this is no such file.

    `columns` maps a name that a CSV reader looks for to the name that this file has instead. `scenario` picks one
    from a CSV of stamps that holds several, in place of the first.
    """
    collector = Collector(file, scenario)
    if json_events.is_json(text):
        read_json = rocprofv3.read_json if rocprofv3.JSON_KEY in text[:2000] else chrome.read
        read_json(text, collector)
        return collector.traces(together)
    for header in candidate_headers(text):
        renamed = _renamed(header, columns or {})
        keys = set(map(fold, renamed.names))
        for is_header, read_table in _TABLES:
            if is_header(keys):
                _check_found(header, columns or {}, file)
                collector.is_table = True
                read_table(text, renamed, collector)
                return collector.traces(together)
    for pattern, read_log in _LOGS:
        if pattern.search(text):
            read_log(text, collector)
            return collector.traces(together)
    return None


def refuse_container(content: bytes, file: str) -> None:
    """Raise if this is a binary file that has to be exported first."""
    for mark, what, hint in _CONTAINERS:
        if content.startswith(mark):
            raise InputError(f"this is {what}, which cannot be read as it is", Place(file), hint)


def refuse_summary(text: str, file: str) -> None:
    """Raise if this is empty, or a profiler's output that holds no timeline."""
    if not text or text.isspace():
        raise InputError("the file is empty", Place(file))
    for pattern, what, hint in _SUMMARIES:
        if re.search(pattern, text):
            raise InputError(f"this is {what}: a summary of totals, with no timeline", Place(file), hint)
    if "CLIntercept" in text:
        raise InputError("this log of the OpenCL Intercept Layer holds no timeline", Place(file), _INTERCEPT_ADVICE)
    if re.search(r"Domain\W+Function\W+Process_Id|Kind\W+Direction\W", text[:2000]):
        hint = "Give its kernel_trace.csv. For these records too, give its database (.db) or its JSON."
        raise InputError("this file of rocprofv3 holds host calls or copies, but no kernels", Place(file), hint)
    if re.search(r"Start +Duration +Grid Size", text):
        raise InputError("this is nvprof's table for the terminal", Place(file), "Record again with --csv.")


def _renamed(header: Header, columns: Mapping[str, str]) -> Header:
    wanted = {fold(actual): expected for expected, actual in columns.items()}
    return header._replace(names=[wanted.get(fold(name), name) for name in header.names]) if wanted else header


def _check_found(header: Header, columns: Mapping[str, str], file: str) -> None:
    for actual in columns.values():
        if fold(actual) not in map(fold, header.names):
            raise InputError(f"there is no column '{actual}'", Place(file, header.line), suggest(actual, header.names))
