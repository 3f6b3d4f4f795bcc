"""The cost model of `work` steps: pure functions from counts to time. docs/cost-model.md explains it.

`WorkModel.demands` gives, for each group, how long it would keep each part of the device busy if it had that part
to itself, and how long its busiest warp takes when nothing gets in its way.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any, NamedTuple, cast

import numpy as np

from clsim.engine.demands import Floats
from clsim.model.counted_work import ARITHMETIC, CIRCUMSTANCES, COUNTS, FUNCTIONS, LINE, SECTOR, WARP
from clsim.model.device import Device

#: A number for all groups, or an array with one for each.
Amount = Any


class Resource(NamedTuple):
    """A part of the device that work-groups compete for.

    `scope` says which groups share one: those of a compute `unit`, of the `device`, or of one `launch`. The resources
    of a `family` mostly serve the same instructions one after another, so only the busiest of them counts.
    """

    name: str
    scope: str
    family: str


ISSUE = Resource("instruction issue", "unit", "arithmetic")
FP32 = Resource("FP32", "unit", "arithmetic")
INTEGER = Resource("integer and logic", "unit", "arithmetic")
FP64 = Resource("FP64", "unit", "arithmetic")
SFU = Resource("special functions", "unit", "arithmetic")
SCALAR = Resource("scalar unit", "unit", "arithmetic")
L1 = Resource("L1 and local memory", "unit", "L1")
CONSTANT = Resource("constant cache", "unit", "L1")
TEXTURE = Resource("texture unit", "unit", "L1")
BARRIERS = Resource("barriers", "unit", "L1")
LINK = Resource("L1 to L2 link", "unit", "link")
L2 = Resource("L2", "device", "memory")
DRAM = Resource("DRAM", "device", "memory")
#: Dispatch overlaps everything, so it is in no family.
DISPATCH = Resource("work-group dispatch", "device", "")
CONTENTION = Resource("contended addresses", "launch", "memory")
#: The rows of `demands`, in order.
RESOURCES = (
    ISSUE,
    FP32,
    INTEGER,
    FP64,
    SFU,
    SCALAR,
    L1,
    CONSTANT,
    TEXTURE,
    BARRIERS,
    LINK,
    L2,
    DRAM,
    DISPATCH,
    CONTENTION,
)
#: The row after those, which holds a group's time with nothing in its way.
LATENCY = len(RESOURCES)
#: The kinds of work for which the model has been seen to be far off.
KNOWN_MISSES = {
    "images": "A driver spends time on a kernel's images after its START, above all on one that was just uploaded, "
    "and short launches on images have taken over twice as long.",
}
_TINY = 1e-30
#: Of a working set this many times its size, a cache keeps nothing from one use to the next.
_CACHE_OVERRUN = 1.5


#: The keys of a `work` step as attributes.
Counts = SimpleNamespace
_COMPUTING = [name for name in (*ARITHMETIC, *FUNCTIONS) if name != "branch"]
_SCALED = [name for name in COUNTS if name not in CIRCUMSTANCES and name != "imbalance"]
#: The defaults that are not 0, in an order in which each needs only those before it.
_DEFAULTS: dict[str, Callable[[Counts], Amount]] = {
    "passes": lambda c: c.loads + c.stores,
    "local_passes": lambda c: c.local,
    "constant_passes": lambda c: c.constant,
    "image_passes": lambda c: c.images,
    "atomic_passes": lambda c: 4 * c.atomics,
    "read_bytes": lambda c: 4 * (c.loads + c.images),
    "reuse_distance": lambda c: c.read_bytes,
    "missed_lines": lambda c: c.read_bytes * WARP / LINE,
    "written_bytes": lambda c: 4 * c.stores,
    "ideal_passes": lambda c: np.minimum(c.passes, 4 * (c.loads + c.stores)),
    "ideal_local_passes": lambda c: np.minimum(c.local_passes, 4 * c.local),
    "used_read_bytes": lambda c: np.minimum(c.read_bytes, 16 * (c.loads + c.images)),
    "used_written_bytes": lambda c: np.minimum(c.written_bytes, 16 * c.stores),
    "unique_read_bytes": lambda c: c.read_bytes,
    "unique_written_bytes": lambda c: c.written_bytes,
    "chain": lambda c: sum(getattr(c, name) for name in _COMPUTING) / 2,
    "load_waits": lambda c: np.maximum(_in_fours(c.loads + c.images), c.miss_waits),
    "miss_waits": lambda c: np.minimum(_in_fours(c.missed_lines), c.load_waits),
    "local_waits": lambda c: _in_fours(c.local + c.constant),
    "atomic_spread": lambda c: np.inf,
}


def _in_fours(loads: Amount) -> Amount:
    """The waits for so many loads. A compiler unrolls loops so that about four are under way at once."""
    return np.maximum(np.minimum(loads, 1), loads / 4)


def complete(given: Mapping[str, Amount], launch_items: int) -> Counts:
    """The keys of a `work` step, with their defaults filled in and `times` applied."""
    counts = Counts(**dict.fromkeys(COUNTS, 0.0) | dict(given))
    for name, rule in _DEFAULTS.items():
        if name not in given:
            setattr(counts, name, rule(counts))
    for name in _SCALED if "times" in given else ():
        setattr(counts, name, getattr(counts, name) * counts.times)
    if "working_set" not in given:
        counts.working_set = np.mean(counts.unique_read_bytes + counts.unique_written_bytes) * launch_items
    if "scattered_range" not in given:
        counts.scattered_range = counts.working_set
    return counts


class WorkModel:
    """The cost of counted work on one device, which must have no `missing_work_keys`."""

    def __init__(self, device: Device) -> None:
        self._pipes = cast(Any, device.pipelines)
        self._stalls = cast(Any, device.stalls)
        self._memory = cast(Any, device.memory)
        self._units = device.compute_units
        self._unit_items = device.per_compute_unit.work_items or math.inf
        self._cycle = 1e9 / self._pipes.clock
        self._bandwidth = (device.rates.bytes_per_device or 0) * 1e-9
        #: The time from the end of a group until the next one runs in its slot.
        self.turnaround: float = self._stalls.work_group * self._cycle
        #: The time in which the device can start one more group.
        self.group_interval: float = self._cycle / self._pipes.work_groups
        self.overlap: float = self._stalls.overlap

    def demands(self, given: Mapping[str, Amount], items: int, launch_items: int) -> tuple[Floats, list[str]]:
        """A row for each of `RESOURCES` and one for `LATENCY`, in ns, with a column for each group or one for all.

        `given` are the step's keys, `items` the work-items of a group and `launch_items` those of the launch. The
        caller applies `imbalance` and `correction`, and adds the cost of starting a group. The list names the
        `KNOWN_MISSES` that the work belongs to.
        """
        counts = complete(given, launch_items)
        warps = -(-items // WARP)
        pipes = self._pipes
        resident = min(launch_items, self._units * self._unit_items)
        traffic = _Traffic(counts, self._memory, items, resident, max(items, resident / self._units))
        calls = sum(getattr(counts, name) / (getattr(pipes, name) or math.inf) for name in FUNCTIONS)
        accesses = counts.loads + counts.stores + counts.local + counts.constant + counts.images + counts.atomics
        instructions = sum(getattr(counts, name) for name in ARITHMETIC) + accesses + counts.barriers
        cached = (counts.passes + counts.atomics) / pipes.passes
        local = (counts.local_passes + counts.local_atomics) / (pipes.local_passes or pipes.passes)
        addresses = (counts.loads + counts.stores + counts.atomics) / (pipes.accesses or math.inf)
        cycles_per_warp = {
            ISSUE: instructions / pipes.issue + calls,
            FP32: counts.float / (pipes.float or math.inf),
            INTEGER: np.maximum(
                np.maximum(counts.logic / pipes.logic, counts.multiply / pipes.multiply),
                (counts.integer + counts.logic) / (pipes.integer or math.inf),
            ),
            FP64: counts.double / (pipes.double or math.inf),
            SFU: (counts.special + counts.divide + counts.sqrt + counts.exp) / pipes.special,
            L1: np.maximum(np.maximum(cached, local) if pipes.local_passes else cached + local, addresses),
            CONSTANT: counts.constant_passes / pipes.constant_passes,
            TEXTURE: counts.image_passes / pipes.image_passes,
            BARRIERS: counts.barriers / pipes.barriers,
        }
        memory = self._memory
        times = {resource: cycles * (warps * self._cycle) for resource, cycles in cycles_per_warp.items()} | {
            LINK: np.maximum(traffic.requests / pipes.requests, traffic.bytes / pipes.bytes) * self._cycle,
            L2: np.maximum(traffic.requests / memory.cache_requests, traffic.bytes / memory.cache_bytes) * 1e9,
            DRAM: self._memory_time(traffic),
            CONTENTION: counts.atomic_passes * warps / np.maximum(counts.atomic_spread, 1) / memory.atomic_passes * 1e9,
        }
        rows = [
            *(times.get(resource, 0.0) for resource in RESOURCES),
            self._latency(counts, traffic, instructions, calls),
        ]
        table = np.empty((len(rows), max(np.size(row) for row in rows)))
        for number, row in enumerate(rows):
            table[number] = row
        return table, ["images"] if np.any(counts.images) else []

    def _memory_time(self, traffic: _Traffic) -> Amount:
        memory = self._memory
        streamed = traffic.streamed_in + traffic.streamed_out
        mixed = 2 * np.minimum(traffic.streamed_in, traffic.streamed_out)
        time = ((streamed - mixed) / memory.read_efficiency + mixed / memory.mixed_efficiency) / self._bandwidth
        scattered = traffic.scattered_in / memory.scattered_reads + traffic.scattered_out / memory.scattered_writes
        return time + scattered * 1e9

    def _latency(self, counts: Counts, traffic: _Traffic, instructions: Amount, calls: Amount) -> Amount:
        """The time of a group's busiest warp, which runs its instructions in order."""
        stalls = self._stalls
        memory = self._memory
        doubles = counts.double / (sum(getattr(counts, name) for name in ARITHMETIC) - counts.branch + _TINY)
        dependent = counts.chain * (stalls.arithmetic + doubles * (stalls.double - stalls.arithmetic))
        images = counts.images / (counts.images + counts.loads + _TINY)
        hit = stalls.load + images * (stalls.image - stalls.load)
        passes = counts.passes + counts.local_passes + counts.constant_passes
        extra_passes = np.maximum(passes - counts.loads - counts.stores - counts.local - counts.constant, 0)
        cycles = (
            np.hypot(dependent, instructions * stalls.issue)
            + counts.branch * stalls.branch
            + calls * stalls.call
            + counts.load_waits * hit
            + counts.local_waits * stalls.local
            + extra_passes * stalls.extra_pass
            + counts.barriers * stalls.barrier
        )
        atomics = counts.atomics / (counts.atomics + counts.missed_lines + _TINY)
        cached = memory.cache_latency + atomics * (memory.atomic_latency - memory.cache_latency)
        # A wait is for several lines, and lasts until the slowest has come.
        lines = np.maximum(counts.missed_lines / (counts.miss_waits + _TINY), 1)
        to_cache = 1 - (1 - traffic.leaves_unit) ** lines
        to_memory = 1 - (1 - traffic.leaves_cache) ** lines
        miss = to_cache * (cached - stalls.load * self._cycle) + to_memory * (memory.latency - memory.cache_latency)
        return cycles * self._cycle + np.minimum(counts.miss_waits * traffic.repeats, counts.load_waits) * miss


class _Traffic:
    """What one group moves beyond its compute unit.

    `requests` and `bytes` go to and come from the shared cache. Memory streams `streamed_in` and `streamed_out`
    bytes, and fetches and updates `scattered_in` and `scattered_out` sectors. `leaves_unit` and `leaves_cache` are
    the shares of the step's `read_bytes` that miss the unit's cache and the shared one.
    """

    def __init__(self, counts: Counts, memory: Any, items: int, resident: float, in_unit: float) -> None:
        """`resident` work-items run at once on the device, and `in_unit` on a compute unit."""
        warps = -(-items // WARP)
        read = counts.read_bytes * items + _TINY
        scattered = np.minimum(counts.scattered_bytes * items, read)
        written = counts.written_bytes * items
        scattered_written = counts.scattered_written_bytes * items
        spread = counts.scattered_range + _TINY
        kept_in_unit = scattered * np.minimum(memory.unit_cache_size / spread, 1)
        self.leaves_unit = 1 - kept_in_unit / read
        reread = counts.reread_bytes * items
        self.bytes = read - kept_in_unit + reread * _lost(counts.reuse_distance * in_unit, memory.unit_cache_size)
        #: How many times as often the group misses the unit's cache, for what it reads again.
        self.repeats = self.bytes / (read - kept_in_unit + _TINY)
        writes = written / SECTOR + (counts.partial_lines + counts.atomic_passes) * warps
        self.requests = counts.missed_lines * warps * self.bytes / read + writes

        evicted = _lost(counts.working_set, memory.cache_size)
        missing = np.maximum(1 - memory.scattered_cache_size / spread, 0)
        unique = counts.unique_read_bytes * items
        # A scattered load misses where its range exceeds the cache, and also the first time that it meets a sector.
        first_met = np.clip(unique - (read - scattered), 0, scattered)
        fetched = np.maximum(scattered * missing, first_met * evicted)
        self.scattered_in = fetched / SECTOR
        self.scattered_out = scattered_written * missing / SECTOR
        self.streamed_in = (unique - first_met) * evicted
        self.streamed_out = np.maximum(counts.unique_written_bytes * items - scattered_written * missing, 0) * evicted
        # Only what no other group reads too can crowd the shared cache.
        own = np.minimum(unique / read, 1)
        self.streamed_in += reread * own * _lost(counts.reuse_distance * own * resident, memory.cache_size)
        from_memory = (self.streamed_in + fetched) / (self.bytes + _TINY)
        self.leaves_cache = np.minimum(from_memory, 1) * self.leaves_unit


def _lost(touched: Amount, size: int) -> Amount:
    """The share of its data that a cache has lost when `touched` bytes have gone through it since."""
    return np.clip((touched / (size + _TINY) - 1) / (_CACHE_OVERRUN - 1), 0, 1)
