"""The sizes that make a case meaningful, and short, on a given device."""

from __future__ import annotations

import math
import random

from clsim.measuring.hardware import Hardware

KIB = 1024
MIB = 1024 * KIB
#: Roughly how long a random case may take, in microseconds.
LONGEST_US = 5000


def spread(dice: random.Random, low: int, high: int) -> int:
    """Draw a whole number between the two, evenly on a logarithmic scale."""
    return round(math.exp(dice.uniform(math.log(low), math.log(high))))


class Sizing:
    """What the parts of the suite know of the device that they run on."""

    def __init__(self, hardware: Hardware) -> None:
        limits = hardware.limits
        self.hardware = hardware
        self.is_cuda = hardware.backend == "cuda"
        self.is_cpu = limits.type == "CPU"
        self.has_out_of_order = not self.is_cuda and limits.out_of_order is not False
        self.units = hardware.as_reported.compute_units
        self.largest_group = limits.max_work_group_size or 1024
        sizes = (1, 4, 16, 64) if self.is_cpu else (32, 64, 128, 256, 512, 1024)
        #: The usual sizes of a work-group.
        self.sizes = [size for size in sizes if size <= self.largest_group] or [1]
        self.small = self.sizes[0]
        self.medium = self.sizes[min(3, len(self.sizes) - 1)]
        memories = () if self.is_cpu else [size * KIB for size in (8, 16, 20, 24, 32)]
        self.memories = [size for size in memories if size <= (limits.local_memory or 0)]
        #: How many children the device queue is sure to hold at once.
        self.queue_room = min((limits.queue_preferred_size or math.inf) / 256, (limits.max_events or math.inf) / 2)
        self.most_launches = max(2, int(min(200 if self.is_cpu else 600, self.queue_room)))
        step = 8 if self.units > 16 else 1
        #: Sizes of sub-devices that leave some units over. GPUs hand out their units in pairs or larger sets.
        self.sub_device_sizes = sorted({max(step, self.units // share // step * step) for share in (16, 8, 4, 2)})
        #: Rounds of arithmetic and reads of a work-item that take about 100 us in a group alone.
        self.amounts = {"flops": 1024, "bytes": 1024} if self.is_cpu else {"flops": 16384, "bytes": 256}

    def shape(self, dice: random.Random) -> tuple[int, int, int]:
        """Draw the groups of a launch, the work-items of each, and its local memory."""
        memory = dice.choice(self.memories) if self.memories and dice.random() < 0.2 else 0
        return spread(dice, 1, self.units * (8 if self.is_cpu else 32)), dice.choice(self.sizes), memory

    def held(self, items: int, memory: int = 0) -> int:
        """Guess how many groups run at once, well enough to keep cases short."""
        return self.units * (1 if self.is_cpu else max(1, min(16, 2048 // items, 64 * KIB // (memory or 1))))

    def allows(self, per: str, flags: str, chain: bool) -> bool:
        """Whether children can be enqueued in this way. CUDA's streams can stand for only some ways."""
        if not self.is_cuda:
            return True
        return (per, chain) == ("kernel", True) if flags == "wait_kernel" else flags == "no_wait"
