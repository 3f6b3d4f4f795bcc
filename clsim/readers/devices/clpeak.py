"""What clpeak measured of each device, from its text."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from clsim.errors import InputError, Place
from clsim.files.text import StrPath, read_text

_GIGA = 1e9
#: Each field that is the best of several vector widths, by how its heading begins.
_HEADINGS = {
    "global memory bandwidth": "bandwidth",
    "single-precision compute": "flops",
    "double-precision compute": "double_flops",
    "integer compute (": "integer_operations",
}
_LINES = {
    "enqueuewritebuffer": ("write_bandwidth", _GIGA),
    "enqueuereadbuffer": ("read_bandwidth", _GIGA),
    "kernel launch latency": ("launch_ns", 1000),
    "compute units": ("compute_units", 1),
}


class Peaks(NamedTuple):
    """One device. Rates are per second, a multiply-add is two operations, and what was not measured is None."""

    name: str
    compute_units: float | None = None
    bandwidth: float | None = None
    flops: float | None = None
    double_flops: float | None = None
    integer_operations: float | None = None
    write_bandwidth: float | None = None
    read_bandwidth: float | None = None
    #: From QUEUED until START.
    launch_ns: float | None = None


def read_clpeak(path: StrPath) -> list[Peaks]:
    """Every device in clpeak's output, in its order."""
    devices: list[tuple[str, dict[str, float]]] = []
    section = None
    for line in map(str.strip, read_text(path).splitlines()):
        label, colon, value = (part.strip() for part in line.partition(":"))
        label = label.lower()
        if label == "device" and colon:
            devices.append((value, {}))
        if not colon or label == "device":
            section = (
                next((field for start, field in _HEADINGS.items() if label.startswith(start)), None)
                if line
                else section
            )
            continue
        field, unit = _LINES.get(label, (section, _GIGA))
        number = re.match(r"[0-9]{1,12}(\.[0-9]+)?", value)
        if devices and field and number and float(number[0]):
            values = devices[-1][1]
            values[field] = max(values.get(field, 0), float(number[0]) * unit)
    found = [Peaks(name, **values) for name, values in devices if values.keys() - {"compute_units"}]
    if not found:
        hint = "Save the text that it prints: clpeak > clpeak.txt"
        raise InputError("no results of clpeak are here", Place(os.fspath(path)), hint)
    return found
