"""Commands as Intel's tools name them, with the work sizes that they append."""

from __future__ import annotations

import functools
import re

from clsim.traces.trace import Work, grid_work, kernel_work

_API_CALL = re.compile(r"(clEnqueue(?!NDRangeKernel|Task)|zeCommandList)[A-Za-z]*")
_TAGS = re.compile(r" (?:SIMD\d+\b|(?:GWO|GWS|S?LWS)\[)")
_VERBOSE = re.compile(r"\[SIMD\w*,? \{([\d;, ]*)\},? \{([\d;, ]*)\}\]$")


@functools.lru_cache(maxsize=2**16)
def intel_work(name: str, counts_groups: bool | None = False) -> Work:
    """The work behind `add SIMD16 GWS[ 64 x 8 ] LWS[ NULL ]` or `add[SIMD16 {64; 8; 1} {0; 0; 0}]`.

    In the second form, Level Zero `counts_groups` where OpenCL counts work-items. None is unknown.
    """
    name = name.strip().strip('"')
    if call := _API_CALL.match(name):
        return Work(call[0], is_kernel=False)
    if verbose := _VERBOSE.search(name):
        size, group = _numbers(verbose[1]), _numbers(verbose[2])
        if counts_groups is None:
            counts_groups = any(each and whole % each for whole, each in zip(size, group, strict=False))
        make = grid_work if counts_groups else kernel_work
        return make(name[: verbose.start()], size, group)
    if tags := _TAGS.search(name):
        sizes = {tag: _numbers(size) for tag, size in re.findall(r" (GWS|S?LWS)\[([^][]*)\]", name)}
        return kernel_work(name[: tags.start()], sizes.get("GWS", ()), sizes.get("LWS") or sizes.get("SLWS", ()))
    return Work(name)


def _numbers(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]{1,20}", text)]
