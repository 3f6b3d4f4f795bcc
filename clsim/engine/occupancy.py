"""What each compute unit holds, and how many more groups it has room for."""

from __future__ import annotations

from heapq import heapify, heappop, heappush, heapreplace
from itertools import compress
from typing import NamedTuple

import numpy as np

from clsim.engine.commands import Command
from clsim.model.device import Device

_UNLIMITED = 2**60
#: From this many groups on, NumPy is faster than a loop.
_MANY = 100


class Shape(NamedTuple):
    """What one group takes. `carve_out` is the local memory of a unit that is set up for it."""

    items: int
    memory: int
    registers: int
    carve_out: int


_NO_SHAPE = Shape(0, 0, 0, 0)


class Release(NamedTuple):
    """Places that come free a little after their groups have ended."""

    command: Command
    shape: Shape
    units: list[int]


class Occupancy:
    """Room is kept up to date for one shape at a time: that of the kernel which is placing."""

    def __init__(self, device: Device) -> None:
        self.limits = limits = device.per_compute_unit
        self.size = size = device.compute_units
        self.most_groups = min(limits.work_groups, _UNLIMITED)
        self.most_items = min(limits.work_items or _UNLIMITED, _UNLIMITED)
        self.most_memory = _UNLIMITED if limits.local_memory is None else min(limits.local_memory, _UNLIMITED)
        self.most_registers = limits.registers or _UNLIMITED
        self.burst = device.dispatch.refill_burst
        #: Places have come free since the dispatcher's last pass.
        self.refilling = False
        self.groups, self.items, self.memory, self.registers, self.carve_outs = ([0] * size for _ in range(5))
        self.shapes: dict[Shape, Shape] = {}
        self.shape = _NO_SHAPE
        self.room: list[int] = []
        #: `unit - room * size` for the units with room, among stale entries. None if it must be rebuilt.
        self.heap: list[int] | None = None
        #: On the whole device: units that hold a group, groups, work-items and local memory.
        self.busy = self.all_groups = self.all_items = self.all_memory = 0

    def shape_of(self, items: int, local_memory: int, registers: int, is_child: bool) -> Shape:
        """`registers` are per work-item. Equal shapes are the same object."""
        limits = self.limits
        memory, registers = local_memory + limits.local_memory_overhead, registers * items
        meant_items = (is_child and limits.child_carve_out_items) or self.most_items
        fit = min(self.most_groups, meant_items // items, self.most_registers // (registers or 1))
        wanted = max(1, min(fit, self.most_memory // (memory or 1))) * memory
        carve_out = min([size for size in limits.carve_outs if size >= wanted] + [self.most_memory])
        shape = Shape(items, memory, registers, carve_out)
        return self.shapes.setdefault(shape, shape)

    def room_on(self, unit: int, shape: Shape) -> int:
        items, memory, registers, needed = shape
        groups = self.groups[unit]
        capacity = self.carve_outs[unit] if groups else needed
        if capacity < needed:
            return 0
        room = min(self.most_groups - groups, (self.most_items - self.items[unit]) // items)
        if registers:
            room = min(room, (self.most_registers - self.registers[unit]) // registers)
        return min(room, (capacity - self.memory[unit]) // memory) if memory else room

    def binding_limit(self, shape: Shape) -> str:
        """The key that keeps this shape off the first unit."""
        limits = {
            "work_groups": self.groups[0] >= self.most_groups,
            "work_items": self.items[0] + shape.items > self.most_items,
            "registers": self.registers[0] + shape.registers > self.most_registers,
        }
        return "per_compute_unit." + next((key for key, binds in limits.items() if binds), "local_memory")

    def take(self, shape: Shape, count: int) -> list[int]:
        """Place up to `count` groups, each on the unit with most room, the lowest of equals. Gives their units."""
        if shape is not self.shape:
            self.survey(shape)
        if self.burst and self.refilling:
            return self.take_in_bursts(shape, count, self.burst)
        if count >= _MANY and sum(self.room) >= _MANY and max(self.room) <= 64:
            return self.take_many(shape, count)
        room, size, heap = self.room, self.size, self.heap
        if heap is None:
            heap = self.heap = [unit - free * size for unit, free in enumerate(room) if free]
            heapify(heap)
        units: list[int] = []
        while heap and count:
            key = heap[0]
            unit = key % size
            free = room[unit]
            if key != unit - free * size:
                heappop(heap)
                continue
            room[unit] = free - 1
            if free > 1:
                heapreplace(heap, key + size)
            else:
                heappop(heap)
            units.append(unit)
            count -= 1
        self.add(shape, units)
        return units

    def take_many(self, shape: Shape, count: int) -> list[int]:
        room = np.array(self.room)
        chosen = np.nonzero(np.arange(room.max(), 0, -1)[:, None] <= room)[1][:count]
        counts = np.bincount(chosen, minlength=self.size)
        self.room, self.heap = (room - counts).tolist(), None
        self.change_many(shape, counts.tolist())
        units: list[int] = chosen.tolist()
        return units

    def take_in_bursts(self, shape: Shape, count: int, burst: int) -> list[int]:
        room = self.room
        units: list[int] = []
        while len(units) < count and (open_units := list(compress(range(self.size), room))):
            for unit in open_units:
                given = min(room[unit], burst, count - len(units))
                room[unit] -= given
                units += [unit] * given
        self.heap = None
        self.add(shape, units)
        return units

    def put(self, shape: Shape, unit: int) -> None:
        """Place one group on a unit that the caller has chosen."""
        self.shape = _NO_SHAPE
        self.add(shape, [unit])

    def add(self, shape: Shape, units: list[int]) -> None:
        items, memory, registers, carve_out = shape
        for unit in units:
            if not self.groups[unit]:
                self.carve_outs[unit] = carve_out
                self.busy += 1
            self.groups[unit] += 1
            self.items[unit] += items
            self.memory[unit] += memory
            self.registers[unit] += registers
        self.count(shape, len(units))

    def release(self, shape: Shape, units: list[int]) -> None:
        self.refilling = True
        if len(units) >= _MANY:
            counts = np.bincount(units, minlength=self.size)
            self.change_many(shape, (-counts).tolist())
            if shape is self.shape:
                self.room, self.heap = (counts + self.room).tolist(), None
            else:
                self.shape = _NO_SHAPE
            return
        items, memory, registers, _ = shape
        current, heap = self.shape, self.heap
        for unit in units:
            self.groups[unit] -= 1
            if not self.groups[unit]:
                self.busy -= 1
            self.items[unit] -= items
            self.memory[unit] -= memory
            self.registers[unit] -= registers
            if current.items:
                free = self.room[unit] = self.room[unit] + 1 if shape is current else self.room_on(unit, current)
                if free and heap is not None:
                    heappush(heap, unit - free * self.size)
        if heap and len(heap) > 8 * self.size:
            self.heap = None
        self.count(shape, -len(units))

    def survey(self, shape: Shape) -> None:
        self.shape, self.heap = shape, None
        # Most units are in one of a few states.
        states = list(zip(self.groups, self.items, self.memory, self.registers, self.carve_outs, strict=True))
        examples = dict(zip(states, range(self.size), strict=True))
        room = {state: self.room_on(unit, shape) for state, unit in examples.items()}
        self.room = list(map(room.__getitem__, states))

    def change_many(self, shape: Shape, counts: list[int]) -> None:
        items, memory, registers, carve_out = shape
        for unit, count in enumerate(counts):
            if count:
                if not self.groups[unit]:
                    self.carve_outs[unit] = carve_out
                self.groups[unit] += count
                self.items[unit] += count * items
                self.memory[unit] += count * memory
                self.registers[unit] += count * registers
        self.busy = self.size - self.groups.count(0)
        self.count(shape, sum(counts))

    def count(self, shape: Shape, groups: int) -> None:
        self.all_groups += groups
        self.all_items += groups * shape[0]
        self.all_memory += groups * shape[1]


class Usage:
    """Occupancy integrated over time: of busy units, groups, work-items and local memory."""

    def __init__(self, occupancy: Occupancy) -> None:
        self.occupancy = occupancy
        self.time = 0
        self.levels = self.areas = (0, 0, 0, 0)

    def note(self, now: int) -> None:
        occupancy = self.occupancy
        levels = occupancy.busy, occupancy.all_groups, occupancy.all_items, occupancy.all_memory
        if levels != self.levels:
            (a, b, c, d), (w, x, y, z), span = self.areas, self.levels, now - self.time
            self.areas = a + w * span, b + x * span, c + y * span, d + z * span
            self.time, self.levels = now, levels
