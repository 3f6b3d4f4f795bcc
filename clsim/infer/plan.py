"""Everything that an imported scenario will say: the devices, each command's work and causes, and the host's calls."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from clsim.infer.causes import Lines, find_causes, find_waits
from clsim.infer.engines import KINDS, find_engines
from clsim.infer.group_times import PRIORITIES, GroupTimes, find_group_times, priority_of
from clsim.infer.host_calls import ENQUEUE, Calls, find_host
from clsim.infer.latencies import costs_of, each_rows_latencies, with_latencies
from clsim.infer.notes import about_causes, about_trace, about_work, suspect_stamps
from clsim.infer.overheads import LaunchCosts, own_times
from clsim.infer.queues import NEVER, Queues, find_queues
from clsim.infer.traced_device import TracedDevice, traced_device
from clsim.model.device import Device
from clsim.trace.trace import UNKNOWN, Column, Trace

#: A command that was waiting starts sooner than this after the one before it.
_IDLE_NS = 5000


@dataclass(frozen=True)
class Plan:
    """Each column has an entry for each row of the trace. The scenario holds the rows that `calls` enqueue."""

    trace: Trace
    devices: list[TracedDevice]
    includes: tuple[str, ...]  # the costs that its times include, in the words of `measured_on`
    queues: Queues
    kind: Column  # an index into KINDS
    times: GroupTimes
    alone_ns: Column  # each kernel's END-START, if nothing ran beside it and its queue were busy
    after: dict[int, list[int]]
    delay: Column
    calls: Calls
    notes: list[str]
    warnings: list[str]  # what makes every answer of the scenario doubtful
    repeats: int | None = None

    @property
    def rows(self) -> Column:
        """The scenario's rows: the host's commands in order, then their children, each parent's together."""
        parent = self.trace.parent
        children = np.flatnonzero(parent != UNKNOWN)
        is_held = np.zeros(len(parent), dtype=bool)
        is_held[self.calls.enqueued] = True
        for child in children.tolist():
            is_held[child] = is_held[parent[child]]
        children = children[is_held[children]]
        return np.concatenate((self.calls.enqueued, children[np.argsort(parent[children], kind="stable")]))


def make_plan(trace: Trace, given: Sequence[Device], guess: bool = True) -> Plan:
    """`given` is what the user says of each device. Without `guess`, a wait that is not recorded is plain time."""
    devices = [
        traced_device(facts, trace.works, each) for facts, each in zip(trace.devices.values(), given, strict=True)
    ]
    queues = find_queues(trace)
    times = find_group_times(trace, queues, devices)
    for number in times.stamped_when_ready:
        if not devices[number].stamps_when_ready:
            devices[number] = devices[number].changed({"stamps.host_start": "ready"})
    # On a full device, a few ns of rounding could change which of two kernels is first. Delays make up for them.
    queues = replace(queues, end=queues.end + times.duration - (trace.end - trace.start))

    kind, engine_free_at = find_engines(trace, queues)
    lines = _lines(trace, kind, times, engine_free_at)
    waits = find_waits(trace, queues, lines, guess)
    includes = _included_costs(trace, devices)
    devices = [with_latencies(each, n, includes, trace, queues, waits.after) for n, each in enumerate(devices)]
    costs = [costs_of(device, includes) for device in devices]
    causes = find_causes(trace, queues, lines, waits, each_rows_latencies(trace, queues, costs), guess)
    host = find_host(trace, queues, causes, guess)

    alone = np.where(times.room_at == NEVER, trace.end - trace.start, times.in_waves)
    for number, device in enumerate(devices):
        if device.has_costs and "kernel_overheads" not in includes:
            rows = np.flatnonzero(trace.is_kernel & (trace.on_device == number))
            alone[rows] += _usual_head(costs[number], queues, times, host.calls)[rows]
            _take_out_overheads(device.as_run(includes), times, rows, alone[rows])
    notes = [
        *about_trace(trace),
        *(note for device in devices for note in device.notes),
        *about_work(trace, times, devices),
        *about_causes(trace, queues, causes, host, guess),
    ]
    warnings = suspect_stamps(trace, queues)
    return Plan(
        trace, devices, includes, queues, kind, times, alone, causes.after, host.delay, host.calls, notes, warnings
    )


def _lines(trace: Trace, kind: Column, times: GroupTimes, engine_free_at: Column) -> Lines:
    """Each device has a line for each copy engine, and one for the kernels of each priority."""
    line = (trace.on_device * len(KINDS) + kind) * len(PRIORITIES) + priority_of(trace) * trace.is_kernel
    # Where START is when a kernel was ready, its wait for room lies after it.
    shows_room = trace.is_kernel & ~np.isin(trace.on_device, list(times.stamped_when_ready))
    return Lines(line, np.where(shows_room, times.room_at, engine_free_at))


def _included_costs(trace: Trace, devices: list[TracedDevice]) -> tuple[str, ...]:
    """The costs that cannot be told from the measured times, in the words of `measured_on`."""
    has_children = (trace.parent != UNKNOWN).any()
    has_overheads = has_children or not any(device.has_costs for device in devices)
    lacks_queued = (trace.queued == UNKNOWN).all()
    costs = {
        "host_costs": True,
        "launch_latency": lacks_queued,
        # Nothing then says that the first kernel found its device idle, so its whole time is taken to be its own.
        "launch_fetch": lacks_queued and not has_overheads and _never_idle(trace),
        "kernel_overheads": has_overheads,
        "device_enqueue": has_children,
    }
    return tuple(word for word, is_included in costs.items() if is_included)


def _never_idle(trace: Trace) -> bool:
    """Whether every command but the first was waiting when those before it ended."""
    order = np.argsort(trace.start)
    gaps = trace.start[order][1:] - np.maximum.accumulate(trace.end[order])[:-1]
    return bool((gaps < _IDLE_NS).all())


def _usual_head(costs: LaunchCosts, queues: Queues, times: GroupTimes, calls: Calls) -> Column:
    """How much longer each kernel would have taken from START to its first group, back to back on a free device.

    One that has just been enqueued is still being fetched. One that waits for room spends that time waiting anyway.
    """
    queued = np.full(len(queues.start), NEVER)
    queued[calls.enqueued] = calls.time[calls.action == ENQUEUE]
    fetching = np.clip(queued + costs.of_kernels.arrival + costs.idle - queues.start, 0, costs.idle)
    fetching[calls.enqueued[0]] += costs.first
    longer: Column = np.clip(times.room_at - queues.start, 0, costs.head + fetching) - fetching
    return longer


def _take_out_overheads(device: Device, times: GroupTimes, rows: Column, alone: Column) -> None:
    """Shorten these kernels' group times by what the device adds, so that each takes `alone` on it."""
    _, first, shape = np.unique([times.shape[rows], times.groups[rows]], axis=1, return_index=True, return_inverse=True)
    shapes = [times.launch_shape(row) for row in rows[first].tolist()]
    without_tail = alone + (times.time - times.tail_time)[rows] * (times.tail[rows] > 0)
    found = own_times(device, shapes, shape.reshape(-1), without_tail, without_tail // times.waves[rows] + 1)
    times.tail_time[rows] = np.maximum(times.tail_time[rows] + found - times.time[rows], 0)
    times.time[rows] = found
