"""How much of each device and sub-device a run used."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from clsim.engine.clock import NEVER
from clsim.engine.runtime.context import Context
from clsim.timeline.commands import Commands

#: What occupancy counts. A compute unit is busy while it holds a work-group.
LEVELS = ("compute_units", "work_groups", "work_items", "local_memory")


class DeviceUse(NamedTuple):
    """The figures of one device or sub-device in one run."""

    #: The name of the device's description, and which of its compute units this one has.
    model: str
    units: range
    #: The stamp at which a command gives back its room in a device queue.
    held_until: str
    commands: int
    #: The most that was in use, and the most that could be (None: no limit), under the same names.
    peaks: dict[str, int]
    capacities: dict[str, int | None]
    #: For each of `LEVELS`: its integral over time, and the most that it can be (None: no limit).
    areas: dict[str, int]
    sizes: dict[str, int | None]


def device_use(context: Context, commands: Commands) -> DeviceUse:
    """The figures of one device, given the commands of the whole run."""
    device = context.device
    described = device.described
    limits = described.device_queue
    queues = device.queues.values()
    own = commands["device"] == device.name
    # Of several device queues, the one that came closest to being full speaks for all.
    fullest = max(queues, key=lambda queue: (queue.peak_commands + 1) / (queue.capacity + 1), default=None)
    held = fullest.peak_commands if fullest else 0
    capacity = fullest.capacity if fullest else 0
    pairs: dict[str, tuple[int, int | None]] = {
        "device_queue_bytes": (held * (limits.command_size or 0), fullest.size if fullest else 0),
        "device_commands": (held, None if capacity == NEVER else capacity),
        "device_events": (max((queue.pool.peak for queue in queues), default=0), limits.events),
        "depth": (int(commands["depth"][own & (commands["kind"] == "kernel")].max(initial=0)), limits.max_depth),
        "running_kernels": (device.starter.peak_running, described.dispatch.running_kernels),
        "host_commands": (max((q.peak_commands for q in context.host_queues), default=0), described.host_queue.depth),
    }
    clock = context.ledger.clock
    unit = described.per_compute_unit
    each = (1, unit.work_groups, unit.work_items, unit.local_memory)
    return DeviceUse(
        model=described.name,
        units=device.units,
        held_until=limits.held_until,
        commands=int(own.sum()),
        peaks={name: peak for name, (peak, _) in pairs.items()},
        capacities={name: most for name, (_, most) in pairs.items()},
        areas=dict(zip(LEVELS, device.slots.usage(clock.now, clock.next_event() == math.inf), strict=True)),
        sizes={name: size and size * len(device.units) for name, size in zip(LEVELS, each, strict=True)},
    )


def capacities_and_peaks(uses: Sequence[DeviceUse]) -> tuple[dict[str, int | None], dict[str, int]]:
    """For each limit, the figures of the device that came closest to it."""
    closest = {name: max(uses, key=lambda use: _fullness(use, name)) for name in uses[0].peaks}
    return (
        {name: use.capacities[name] for name, use in closest.items()},
        {name: use.peaks[name] for name, use in closest.items()},
    )


def utilisation(uses: Sequence[DeviceUse], makespan: int) -> dict[str, float | None]:
    """The mean share of each of `LEVELS` that was in use, over the devices that have a limit on it."""
    shares: dict[str, float | None] = {}
    for name in LEVELS:
        size = sum(use.sizes[name] or 0 for use in uses)
        area = sum(use.areas[name] for use in uses if use.sizes[name])
        shares[name] = min(1.0, area / (size * makespan or 1)) if size else None
    return shares


def _fullness(use: DeviceUse, name: str) -> float:
    return use.peaks[name] / (use.capacities[name] or NEVER)
