"""The levels beneath the lanes of a timeline: how full each device and its queues were over time."""

from __future__ import annotations

from typing import NamedTuple

from clsim.timeline import counters
from clsim.timeline.counters import Counter
from clsim.timeline.run import Run

_MOST_QUEUES = 3
_MOST_DEVICES = 12
_BUSIEST = 3


class Level(NamedTuple):
    """How much of something was in use over time. `peak` may be above the counter's, if it lasted no time."""

    title: str
    counter: Counter
    capacity: int | None
    peak: int = 0


def levels_of(run: Run) -> list[Level]:
    """Of a run that was simulated with detail. What was never used has no level."""
    levels = _occupancy(run)
    depths = {name: depth for (side, name), depth in counters.queue_depths(run).items() if side == "device"}
    for noun, by_queue in (("commands", depths), ("events", counters.events(run))):
        # The run's own figures are those of one queue. Its peak includes what lasted no time.
        known = (run.capacities[f"device_{noun}"], run.peaks[f"device_{noun}"]) if len(depths) == 1 else (None, 0)
        fullest = sorted(by_queue, key=lambda name: -by_queue[name].values.max(initial=0))[:_MOST_QUEUES]
        levels += [Level(f"{noun} in device queue '{name}'", by_queue[name], *known) for name in fullest]
    if run.commands["thread"].max(initial=0) > 0 and not run.requests:
        levels.append(Level("host threads that are blocked", counters.blocked_threads(run), None))
    return [level for level in levels if len(level.counter.times)]


def _occupancy(run: Run) -> list[Level]:
    """Of many devices, the few busiest have their own levels, above that of all."""
    names = list(run.devices) if len(run.devices) > 1 else []
    if len(names) > _MOST_DEVICES:
        shares = {name: use.areas["compute_units"] / len(use.units) for name, use in run.devices.items()}
        names = sorted(names, key=lambda name: -shares[name])[:_BUSIEST]
    levels = [
        Level(
            f"busy compute units of {name}",
            counters.occupancy(run, name)["compute_units"],
            len(run.devices[name].units),
        )
        for name in names
    ]
    if len(names) == len(run.devices):
        return levels
    used = counters.occupancy(run)
    units = sum(len(use.units) for use in run.devices.values())
    slots = [use.sizes["work_groups"] or 0 for use in run.devices.values()]
    of_all = f" of all {len(run.devices):,} devices" if len(run.devices) > 1 else ""
    levels.append(Level(f"busy compute units{of_all}", used["compute_units"], units))
    if sum(slots) != units:
        levels.append(Level(f"resident work-groups{of_all}", used["work_groups"], sum(slots) if all(slots) else None))
    return levels
