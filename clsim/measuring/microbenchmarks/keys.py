"""From the times of the microbenchmarks to the device keys of the cost model. Each key is read off its own cases."""

from __future__ import annotations

import statistics
from collections.abc import Mapping

import numpy as np

from clsim.measuring.microbenchmarks.cases import (
    BUFFER,
    FILLING,
    GROUP,
    LARGE_GROUP,
    MIB,
    MIXES,
    WARPS_PER_UNIT,
    WORKING_SETS,
    Case,
)
from clsim.model.counted_work import LINE, SECTOR, WARP
from clsim.model.device import Device

#: Operations in a round of a `_rate` or `_chain` kernel, and accesses or barriers in a round of the others.
_OPERATIONS = 32
_ACCESSES = 8
#: The loop around a round adds an addition, a comparison and a branch.
_LOOP = 3
#: The instructions in one step of `logic`, and between two loads of `walk`.
_LOGIC_STEP = 4
_WALK_STEP = 5
#: Each key that is a function, and the kernels whose mean it is.
_FUNCTIONS = {
    **{name: (name,) for name in ("divide", "sqrt", "exp", "log", "sin", "pow", "integer_divide", "double_divide")},
    "function": ("atan2", "tanh", "erf"),
    "double_function": ("double_exp", "double_log", "double_sin"),
}


def derive_keys(times: Mapping[Case, int], device: Device, clock: float) -> dict[str, float]:
    """The keys by their dotted names, with times in ns. A key is left out if the device could not run its cases.

    `clock` is in cycles per second, as the driver reports it. `device` gives its limits and
    `rates.bytes_per_device`. If it lacks that key, the key is given too, as what reading reached.
    """
    readings = _Readings(times, device.compute_units, clock)
    bandwidth = device.rates.bytes_per_device
    empty, time = readings.find("empty", items=LARGE_GROUP)
    slots = device.compute_units * max(1, (device.per_compute_unit.work_items or 0) // LARGE_GROUP)
    keys = {"pipelines.clock": clock, "stalls.work_group": time / readings.cycle / (empty.groups / slots)}
    for section, values in (("pipelines", _pipelines(readings)), ("stalls", _stalls(readings))):
        keys |= {f"{section}.{name}": value for name, value in values.items()}
    memory = _memory(readings)
    if bandwidth is None:
        bandwidth = keys["rates.bytes_per_device"] = memory["read_efficiency"]
    memory["read_efficiency"] /= bandwidth
    memory["mixed_efficiency"] /= bandwidth
    keys |= {f"memory.{name}": value for name, value in memory.items()}
    return {name: float(f"{value:.4g}") for name, value in keys.items() if np.isfinite(value) and value > 0}


class _Readings:
    """The cases' times without what an empty launch takes. A case that was not run reads as NaN."""

    def __init__(self, times: Mapping[Case, int], units: int, clock: float) -> None:
        self.units = units
        self.full = units * FILLING
        self.cycle = 1e9 / clock
        self._times = {case: time - times[Case("empty", 1, WARP)] for case, time in times.items()}

    def find(self, kernel: str, **fields: int) -> tuple[Case, float]:
        for case, time in self._times.items():
            if case.kernel == kernel and all(getattr(case, name) == value for name, value in fields.items()):
                return case, time
        return Case(kernel, 1, WARP, 1), float("nan")

    def time(self, kernel: str, **fields: int) -> float:
        """Nanoseconds for one round of the whole launch."""
        case, time = self.find(kernel, **fields)
        return time / case.rounds

    def busy(self, kernel: str, **fields: int) -> float:
        """The cycles that one round of a warp takes of a full compute unit."""
        case, time = self.find(kernel, **{"groups": self.full, "items": GROUP} | fields)
        return time / self.cycle / case.rounds / (case.warps / min(self.units, case.groups))

    def alone(self, kernel: str, **fields: int) -> float:
        """The cycles that one round takes a warp that has its compute unit to itself."""
        return self.time(kernel, groups=self.units, items=WARP, **fields) / self.cycle

    def per_second(self, kernel: str, **fields: int) -> float:
        """Rounds of a work-item per second on the full device."""
        return self.full * GROUP / self.time(kernel, groups=self.full, **fields) * 1e9

    def pass_time(self, kernel: str, size: int, rounds: int = 1) -> float:
        """Nanoseconds for the full device to pass once over a working set of `size` bytes."""
        return self.time(kernel, groups=self.full, rounds=rounds, a=size // (32 if kernel == "copy_pass" else 16))


def _pipelines(readings: _Readings) -> dict[str, float]:
    issue = (_OPERATIONS + _LOOP) / readings.busy("float_rate")
    keys = {name: _OPERATIONS / readings.busy(f"{name}_rate") for name in ("multiply", "double", "special")}
    for name, kernels in _FUNCTIONS.items():
        cycles = statistics.fmean(readings.busy(f"{kernel}_rate") for kernel in kernels) / _OPERATIONS
        keys[name] = 1 / (cycles - 1 / issue)  # less the addition beside each call
    empty, empty_time = readings.find("empty", items=GROUP)
    one_unit = 4 * MIB * readings.cycle
    return keys | {
        "issue": issue,
        "logic": _LOGIC_STEP * _OPERATIONS / readings.busy("logic_rate"),
        "passes": _ACCESSES * WARP / readings.busy("local_loads", a=WARP),
        "constant_passes": _ACCESSES * WARP / readings.busy("constant_array", a=1),
        "image_passes": _ACCESSES / readings.busy("image_reads", a=1),
        "barriers": _ACCESSES / readings.busy("barriers"),
        "work_groups": empty.groups * readings.cycle / empty_time,
        "requests": one_unit / SECTOR / readings.time("write_pass", groups=1),
        "bytes": one_unit / readings.time("read_pass", groups=1),
    }


def _stalls(readings: _Readings) -> dict[str, float]:
    arithmetic = readings.alone("float_chain") / _OPERATIONS
    calls = [kernels[0] for name, kernels in _FUNCTIONS.items() if name in ("divide", "exp", "log", "sin", "pow")]
    # Between two loads of a chase lie the one or two instructions that make an address of the word.
    return {
        "issue": readings.alone("float_rate") / (_OPERATIONS + _LOOP),
        "arithmetic": arithmetic,
        "double": readings.alone("double_chain") / _OPERATIONS,
        "branch": readings.alone("loop") - 2 * arithmetic,
        "call": statistics.median(readings.alone(f"{name}_chain") / readings.busy(f"{name}_rate") for name in calls),
        "local": readings.alone("local_chase") / _ACCESSES - arithmetic,
        "load": readings.alone("cached_chase") / _ACCESSES - 2 * arithmetic,
        "image": readings.alone("image_chase") / _ACCESSES,
        "extra_pass": (readings.alone("local_loads", a=WARP) - readings.alone("local_loads", a=1))
        / (_ACCESSES * (WARP - 1)),
        "barrier": readings.time("barriers", groups=readings.units, items=2 * WARP) / readings.cycle / _ACCESSES,
        "overlap": _overlap(readings),
    }


def _overlap(readings: _Readings) -> float:
    """The exponent that best gives the times of kernels that mix loads with arithmetic, as a unit gets more warps."""
    whole = BUFFER // 4 - 1
    issue = readings.busy("float_rate") / (_OPERATIONS + _LOOP)
    line = LINE * readings.units * readings.pass_time("read_pass", BUFFER) / BUFFER / readings.cycle
    # A row holds cycles for a round: as measured, for a warp alone, of instruction issue, and of the loads' part.
    rows = []
    for blocks in (1, 4):
        alone = readings.alone("walk_and_compute", a=whole, b=blocks)
        instructions = blocks * (_OPERATIONS + _LOOP) + _WALK_STEP + _LOOP
        for warps in (warps for warps in WARPS_PER_UNIT if warps >= 8):
            time = readings.time("walk_and_compute", groups=readings.units * warps // 4, a=whole, b=blocks)
            rows.append((time / readings.cycle, alone, warps * instructions * issue, warps * line))
    warps = FILLING * GROUP // WARP
    load = readings.busy("local_loads", a=1)
    for operations in MIXES:
        instructions = _ACCESSES * (operations + 1) + _LOOP + 1
        time = readings.busy(f"local_mix_{operations}") * warps
        rows.append((time, readings.alone("local_loads", a=1), warps * instructions * issue, warps * load))
    table = np.array(rows)
    exponents = np.arange(1, 12, 0.05)
    norms = np.array([np.linalg.norm(table[:, 1:], exponent, axis=1) for exponent in exponents])
    errors = (np.log(norms / table[:, 0]) ** 2).sum(axis=1)
    return float(exponents[errors.argmin()]) if np.isfinite(errors).all() else float("nan")


def _memory(readings: _Readings) -> dict[str, float]:
    step = _WALK_STEP * readings.alone("float_chain") / _OPERATIONS
    cached = 16 * MIB
    gather = {size: 1 / readings.per_second("gather", a=size // 4 - 1) for size in (MIB, cached, 128 * MIB, BUFFER)}
    # Beyond the cache, a gather's time is (1 - cache / size) / rate. Two sizes give both numbers.
    ratio = gather[128 * MIB] / gather[BUFFER]
    scattered_cache = (1 - ratio) / (1 / (128 * MIB) - ratio / BUFFER)
    missing = 1 - scattered_cache / BUFFER
    one_address = readings.per_second("atomics", a=0, b=1)
    return {
        "unit_cache_size": MIB / 4 * (1 - 1 / readings.per_second("gather", a=MIB // 16 - 1) / gather[cached]),
        "cache_size": _cache_size(readings),
        "scattered_cache_size": scattered_cache,
        "cache_latency": (readings.alone("walk", a=2 * MIB - 1) - step) * readings.cycle,
        "latency": (readings.alone("walk", a=BUFFER // 4 - 1) - step) * readings.cycle,
        "atomic_latency": (readings.alone("atomic_chase") - step) * readings.cycle,
        "cache_bytes": cached / readings.pass_time("read_pass", cached, 32) * 1e9,
        "cache_requests": cached / SECTOR / readings.pass_time("write_pass", cached, 32) * 1e9,
        "read_efficiency": BUFFER / readings.pass_time("read_pass", BUFFER) * 1e9,
        "mixed_efficiency": BUFFER / readings.pass_time("copy_pass", BUFFER) * 1e9,
        "scattered_reads": missing / gather[BUFFER],
        "scattered_writes": missing * readings.per_second("scatter", a=BUFFER // 4 - 1),
        "atomic_passes": one_address,
    }


def _cache_size(readings: _Readings) -> float:
    """The size at which copying costs half-way between its cost in the cache and in memory, over 1.25."""
    sizes = [size * MIB for size in WORKING_SETS if size >= 16]
    costs = np.array([readings.pass_time("copy_pass", size) / size for size in sizes])
    rising = np.maximum.accumulate(costs[costs.argmin() :])
    return float(np.interp((rising[0] + rising[-1]) / 2, rising, sizes[costs.argmin() :])) / 1.25
