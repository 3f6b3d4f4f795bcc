"""Commands as Intel's tools name them, with the work sizes that they append."""

from __future__ import annotations

import functools
import re

from clsim.readers.reported import grid_work, kernel_work
from clsim.trace.trace import Work

OPENCL = "OpenCL"
LEVEL_ZERO = "Level Zero"

_API_CALL = re.compile(r"(clEnqueue(?!NDRangeKernel|Task)|zeCommandList)[A-Za-z]*")
_WAITS_ONLY = re.compile(r"Barrier|Marker|WaitForEvents|WaitOnEvents|SignalEvent|EventReset|WriteGlobalTimestamp")
_LEVEL_ZERO_COPY = re.compile(r"\(([MHDS])2([MHDS])\)")
_TAGS = re.compile(r" (?:SIMD\d+\b|(?:SLM|TPM|SPILL)=\d|(?:GWO|GWS|S?LWS)\[)")
_VERBOSE = re.compile(r"\[SIMD\w*,? \{([\d;, ]*)\},? \{([\d;, ]*)\}\]$")


def interface_of(name: str) -> str:
    """The interface that a call or a transfer of this name belongs to, or nothing."""
    name = name.lstrip('"')
    return OPENCL if re.match("cl[A-Z]", name) else LEVEL_ZERO if re.match("ze[A-Z]", name) else ""


def needs_interface(name: str) -> bool:
    """Whether this name gives a size that means one thing in OpenCL and another in Level Zero."""
    verbose = _VERBOSE.search(name.strip().strip('"'))
    return verbose is not None and max(_numbers(verbose[2]), default=0) > 1


def has_remainder(name: str) -> bool:
    """Whether the second size in this name fails to divide the first, which is usual only for counts of groups."""
    verbose = _VERBOSE.search(name.strip().strip('"'))
    pairs = zip(_numbers(verbose[1]), _numbers(verbose[2]), strict=False) if verbose else ()
    return any(each and whole % each for whole, each in pairs)


@functools.lru_cache(maxsize=2**16)
def intel_work(name: str, interface: str = OPENCL) -> Work:
    """The work behind `add SIMD16 SLM=512 GWS[ 64 x 8 ] LWS[ NULL ]` or `add[SIMD16 {64; 8; 1} {0; 0; 0}]`.

    In the second form, Level Zero counts work-groups where OpenCL counts work-items.
    """
    name = name.strip().strip('"')
    if call := _API_CALL.match(name):
        copy = _LEVEL_ZERO_COPY.search(name)
        ends = ["D" if end in "DS" else "H" for end in copy.groups()] if copy else []
        shown = call[0] + (f" {ends[0]}to{ends[1]}" if ends else "")
        return Work(shown, is_kernel=False, is_marker=_WAITS_ONLY.search(call[0]) is not None)
    if verbose := _VERBOSE.search(name):
        size = _numbers(verbose[1])
        group = _numbers(verbose[2])
        make = grid_work if interface == LEVEL_ZERO and any(group) else kernel_work
        return make(name[: verbose.start()], size, group)
    if tags := _TAGS.search(name):
        sizes = {tag: _numbers(size) for tag, size in re.findall(r" (GWS|S?LWS)\[([^][]*)\]", name)}
        memory = re.search(r" SLM=([0-9]{1,12})", name)
        group = sizes.get("LWS") or sizes.get("SLWS", [])
        return kernel_work(name[: tags.start()], sizes.get("GWS", ()), group, int(memory[1]) if memory else 0)
    return Work(name)


def _numbers(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]{1,20}", text)]
