"""The device keys that turn a `work` step into time. `clsim measure --suite` measures each with a microbenchmark."""

from __future__ import annotations

from typing import Any

from clsim.model.expressions import AMOUNT, FINE_TIME, RATE, SIZE
from clsim.model.keys import Section, key

_SHORTENS = "compute sharing"


def _rate(meaning: str, role: str = "rate") -> Any:
    return key(RATE, None, meaning, needs="work", role=role, shortens=_SHORTENS)


def _number(meaning: str) -> Any:
    return key(RATE, None, meaning, needs="work")


def _cycles(meaning: str) -> Any:
    return key(AMOUNT, None, meaning, needs="work")


def _size(meaning: str, role: str = "") -> Any:
    return key(SIZE, None, meaning, needs="work", role=role, shortens=_SHORTENS if role else "")


def _time(meaning: str) -> Any:
    return key(FINE_TIME, None, meaning, needs="work", shortens=_SHORTENS)


class Pipelines(Section):
    """What one compute unit does of a `work` step in a cycle. An instruction or a call is that of a whole warp."""

    clock: float | None = _rate("Cycles per second.")
    issue: float | None = _rate(
        "Instructions of any kind. Additions and single-precision arithmetic have no other limit."
    )
    logic: float | None = _rate("Instructions counted as `logic`.")
    multiply: float | None = _rate("Integer multiplications.", role="")
    double: float | None = _rate("Double-precision instructions.")
    special: float | None = _rate("Instructions counted as `special`.")
    divide: float | None = _number("Single-precision divisions.")
    sqrt: float | None = _number("Calls of `sqrt`.")
    exp: float | None = _number("Calls of `exp`.")
    log: float | None = _number("Calls of `log`.")
    sin: float | None = _number("Calls of `sin`.")
    pow: float | None = _number("Calls of `pow`.")
    function: float | None = _number("Calls of other functions: the mean of `atan2`, `tanh` and `erf`.")
    integer_divide: float | None = _number("Integer divisions.")
    double_divide: float | None = _number("Double-precision divisions.")
    double_function: float | None = _number("Double-precision functions: the mean of `exp`, `log` and `sin`.")
    passes: float | None = _rate("Passes through the unit's own cache and its local memory, which are one store.")
    constant_passes: float | None = _rate("Passes through the cache for `constant` arrays.", role="")
    image_passes: float | None = _rate("Passes of image reads.", role="")
    barriers: float | None = _rate("Warps that pass a barrier.", role="")
    requests: float | None = _rate("Requests to the shared cache: a line to read, a sector or part of a line to write.")
    bytes: float | None = _rate("Bytes from the shared cache.", role="")
    work_groups: float | None = _rate(
        "Work-groups that the whole device starts. For a kernel with a `work` step, this takes the place of "
        "`dispatch.group_interval` and `dispatch.group_spread`."
    )


class Stalls(Section):
    """How many cycles a warp waits in a `work` step, on a compute unit that does nothing else."""

    issue: float | None = _cycles("Between two instructions that do not depend on each other.")
    arithmetic: float | None = _cycles("For the result of an arithmetic instruction.")
    double: float | None = _cycles("For that of a double-precision one.")
    branch: float | None = _cycles("For a branch.")
    call: float | None = _cycles("For a call, for each cycle that it takes of the unit.")
    local: float | None = _cycles("For local or constant memory.")
    load: float | None = _cycles("For a load from the unit's own cache.")
    image: float | None = _cycles("For an image read from that cache.")
    extra_pass: float | None = _cycles("For each pass of an access after the first.")
    barrier: float | None = _cycles("At a barrier.")
    work_group: float | None = _cycles(
        "From the end of a group until the next one runs in its slot. `latency.work_group` and "
        "`latency.work_group_release` together take its place where they are longer."
    )
    overlap: float | None = _number(
        "How well warps fill each other's waits. A group's time alone and the busy time of each part of the "
        "device add up as a norm with this exponent: 1 is their sum, and a large one their maximum."
    )


class Memory(Section):
    """The caches and the memory, for `work` steps. The memory's bandwidth is `rates.bytes_per_device`."""

    unit_cache_size: int | None = _size("What a compute unit's own cache holds.")
    cache_size: int | None = _size(
        "The largest working set that the shared cache keeps whole. It keeps nothing of one half as large again.",
        role="limit",
    )
    scattered_cache_size: int | None = _size("What it holds of data that every compute unit reads.")
    cache_latency: float | None = _time("A load from the shared cache.")
    latency: float | None = _time("A load from memory.")
    atomic_latency: float | None = _time("An atomic in the shared cache, until its result is back.")
    cache_bytes: float | None = _rate("Bytes per second that the shared cache gives to all units together.")
    cache_requests: float | None = _rate("Requests per second that it takes from them.")
    read_efficiency: float | None = _number("The share of the bandwidth that reading alone reaches.")
    mixed_efficiency: float | None = _number("The share that as much writing as reading reaches.")
    scattered_reads: float | None = _rate("Scattered sectors per second that memory reads.")
    scattered_writes: float | None = _rate("Scattered sectors per second that it updates.", role="")
    atomic_passes: float | None = _rate("Passes per second of atomics that all go to one place.")
