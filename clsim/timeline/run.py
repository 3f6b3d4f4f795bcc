"""All that one run leaves behind, free of the engine's objects."""

from __future__ import annotations

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from clsim.engine import deadlock
from clsim.engine.clock import NEVER
from clsim.engine.commands import UNSET
from clsim.engine.host import Request
from clsim.engine.observer import Observer
from clsim.engine.simulation import Simulation
from clsim.model.steps import Arrivals, walk
from clsim.timeline.commands import STAMPS, Column, Commands, integers, tabulate


class Failure(NamedTuple):
    """Enqueue calls that failed in one way at one place. `limit` is the key to change, where there is one."""

    kernel: str
    caller: str
    calls: float
    first_ns: int
    code: str
    limit: str
    reason: str
    place: str


class Requests(NamedTuple):
    """The requests of one stream, in order of arrival."""

    arrived: Column
    #: The last COMPLETE, and -1 for a request that failed or stalled.
    done: Column
    #: When the request's own steps on the host ended.
    returned: Column
    #: Its `i`. The rows of a log with dates need not be in order of time.
    number: Column
    #: How many the scenario leaves out of the statistics. None leaves that to `load.Stream`.
    warm_up: int | None = None


class Detail(NamedTuple):
    """What an observer saw, and the engine's own columns: ready, placeable, retired, flags, by_group, by_item."""

    observer: Observer
    columns: dict[str, Column]
    #: When each thread of the host began: the program's own at 0, then each request.
    threads: list[int]


class Run(NamedTuple):
    status: str
    commands: Commands
    makespan_ns: int
    failures: list[Failure]
    #: The most that was in use, and the most that could be (None: no limit), under the same names.
    peaks: dict[str, int]
    capacities: dict[str, int | None]
    utilisation: dict[str, float | None]
    captured: Column
    requests: dict[str, Requests]
    deadlock: list[str]
    #: Events that nobody released, counted by the place that made them.
    leaks: dict[str, int]
    fixed_time_ns: int
    shared_time_ns: int
    host_blocked_ns: int
    detail: Detail | None

    @property
    def failed_enqueues(self) -> int:
        return int(sum(failure.calls for failure in self.failures))


def record(sim: Simulation) -> Run:
    """Of a simulation that has run out."""
    commands = tabulate(sim.commands, sim.device.stamps)
    stalled = bool(sim.lifecycle.waiting) or sim.completed < len(sim.commands)
    status = "deadlock" if stalled else "failed" if commands["code"].any() else "complete"
    last = max(int(commands[f"true_{stamp}_ns"].max(initial=0)) for stamp in STAMPS)
    makespan = last - int(commands["true_queued_ns"].min(initial=last))
    failures = [
        Failure(target, caller, count, first, refusal.code.name, refusal.limit, refusal.reason, str(place))
        for (caller, target, place, refusal), (count, first) in sim.calls.losses.items()
    ]
    leaked = [str(event.place) for queue in sim.device_queues.values() for event in queue.events if event.kept]
    detail = None
    if sim.observer:
        names = ("ready", "placeable", "retired", "flags", "by_group", "by_item")
        columns = {name: integers(sim.commands, name) for name in names}
        detail = Detail(sim.observer, columns, [0, *(request.time for request in sim.host.requests)])
    return Run(
        status,
        commands,
        makespan,
        failures,
        *_limits(sim, commands),
        _utilisation(sim, makespan),
        np.sort(np.array(sim.captured, dtype=np.int64)),
        _requests(sim.host.requests, sim),
        deadlock.describe(sim.lifecycle.waiting, sim.commands) if stalled else [],
        dict(sorted(Counter(leaked).items())),
        sim.fixed_time,
        sim.shared_time,
        sum(queue.blocked_time for queue in sim.host.queues.values()),
        detail,
    )


def _limits(sim: Simulation, commands: Commands) -> tuple[dict[str, int], dict[str, int | None]]:
    device, limits, queues = sim.device, sim.device.device_queue, sim.device_queues.values()
    # Of several device queues, the one that came closest to being full speaks for all.
    fullest = max(queues, key=lambda queue: (queue.peak_commands + 1) / (queue.slots + 1), default=None)
    held, size, slots = (fullest.peak_commands, fullest.size, fullest.slots) if fullest else (0, 0, 0)
    pairs: dict[str, tuple[int, int | None]] = {
        "device_queue_bytes": (held * (limits.command_size or 0), size),
        "device_commands": (held, None if slots == NEVER else slots),
        "device_events": (max((queue.peak_events for queue in queues), default=0), limits.events),
        "depth": (int(commands["depth"][commands["kind"] == "kernel"].max(initial=0)), limits.max_depth),
        "running_kernels": (sim.dispatcher.peak_running, device.dispatch.running_kernels),
        "host_commands": (
            max(queue.peak_commands for queue in sim.host.queues.values()),
            device.host_queue.depth,
        ),
    }
    return {name: pair[0] for name, pair in pairs.items()}, {name: pair[1] for name, pair in pairs.items()}


def _utilisation(sim: Simulation, makespan: int) -> dict[str, float | None]:
    """Averages over the makespan. A compute unit is busy while it holds a group."""
    unit, whole = sim.device.per_compute_unit, makespan * sim.device.compute_units
    sizes = {"compute_units": 1, "work_groups": unit.work_groups, "work_items": unit.work_items}
    sizes["local_memory"] = unit.local_memory
    return {
        name: min(1.0, area / (size * whole or 1)) if size else None
        for (name, size), area in zip(sizes.items(), sim.dispatcher.usage.areas, strict=True)
    }


def _requests(requests: list[Request], sim: Simulation) -> dict[str, Requests]:
    rows: dict[str, list[tuple[Any, ...]]] = {}
    for name, time, warm_up, commands in requests:
        sound = all(command.complete != UNSET and not command.failure for command in commands)
        done = max((command.complete for command in commands), default=time) if sound else UNSET
        rows.setdefault(name, []).append((time, done, warm_up))
    given = {step.name for step in walk(sim.scenario.host) if isinstance(step, Arrivals) and step.warm_up}
    found = {}
    for name, table in rows.items():
        arrived, ended, early = map(np.array, zip(*table, strict=True))
        found[name] = Requests(
            arrived, ended, ended, np.arange(len(table)), int(early.sum()) if name in given else None
        )
    return found
