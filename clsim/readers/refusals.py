"""Files that profilers write but that hold no timeline to read, each with the way to one that does."""

from __future__ import annotations

import re

from clsim.errors import InputError, Place
from clsim.readers.profilers import nvidia

_INTERCEPT_ADVICE = (
    "Record again with ChromePerformanceTiming, or with both DevicePerformanceTiming and "
    "DevicePerformanceTimelineLogging."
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
