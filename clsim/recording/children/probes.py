"""Small kernels that ask a device about its compiler's macros and its clock."""

from __future__ import annotations

import re
import time
from collections.abc import Mapping
from typing import NamedTuple, Protocol

import numpy as np

from clsim.recording.twins import Probed, Twin, Unit, Unsupported

_MACRO_BYTES = 256
_READINGS = 64

_MACROS = """
#define CLSIM_TEXT(...) #__VA_ARGS__
#define CLSIM_TELL(row, ...) \\
  for (int k = 0; k < %(size)d - 1 && (out[row * %(size)d + k] = ("=" CLSIM_TEXT(__VA_ARGS__))[k]); k++);
kernel void clsim_probe(global char* out) {
%(lines)s
}
"""

_CLOCK = f"""
kernel void clsim_probe(global ulong* out) {{
#ifdef cl_khr_kernel_clock
  for (int k = 0; k < {_READINGS}; k++) out[k] = clock_read_device();
#endif
}}
"""


class Prober(Protocol):
    """A device that can build a probe and run it, as `Build` can."""

    def compile(self, twin: Twin) -> None:
        """Build a probe, in place of the one before. Raises `Unsupported` with the compiler's error."""

    def run_probe(self, output_bytes: int) -> Probed:
        """Run one work-item of the probe that was built last, on a zeroed buffer of this size."""


class Clock(NamedTuple):
    """A device's `clock_read_device()`."""

    hz: int
    reading_ns: float  # what one reading takes


def predefined_macros(build: Prober, options: str, names: list[str]) -> Mapping[str, str]:
    """The text of those macros that the device's compiler defines by itself, under these build options."""
    lines = "\n".join(f"#ifdef {name}\nCLSIM_TELL({row}, {name})\n#endif" for row, name in enumerate(names))
    build.compile(Twin([Unit(_MACROS % {"size": _MACRO_BYTES, "lines": lines}, options)]))
    rows = np.frombuffer(build.run_probe(_MACRO_BYTES * len(names)).output, f"S{_MACRO_BYTES}").tolist()
    texts = {name: row[1:].decode(errors="replace") for name, row in zip(names, rows, strict=True) if row}
    # Any macro but a whole number stands for itself, so that the device's compiler expands it in the code.
    return {name: text if re.fullmatch(r"[\dxXa-fA-FuUlL()<>|+\- ]*", text) else name for name, text in texts.items()}


def device_clock(build: Prober, options: str) -> Clock | None:
    """The clock that kernels can read under these build options, if any. OpenCL leaves its unit open."""
    try:
        build.compile(Twin([Unit(_CLOCK, options)]))
    except Unsupported:
        return None

    def reading() -> tuple[int, int, int, float]:
        probed = build.run_probe(8 * _READINGS)
        ticks = np.frombuffer(probed.output, "<u8")
        each = float(ticks[-1] - ticks[0]) / (_READINGS - 1)
        return probed.end_ns - probed.start_ns, probed.end_ns, int(ticks[-1]), each

    if not reading()[2]:
        return None
    # The shortest launch ties the two clocks together most tightly.
    _, first_ns, first_ticks, first_each = min(reading() for _ in range(5))
    time.sleep(0.03)
    _, last_ns, last_ticks, last_each = min(reading() for _ in range(5))
    if last_ticks <= first_ticks or last_ns <= first_ns:
        return None
    hz = int(float(f"{(last_ticks - first_ticks) / (last_ns - first_ns) * 1e9:.3g}"))
    return Clock(hz, round(min(first_each, last_each) * 1e9 / hz, 1))
