"""Everything that an imported scenario will say: the devices, each command's work and causes, and the host's calls."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from clsim.model.device import Device
from clsim.traces.importing import overheads
from clsim.traces.importing.buffers import follows_in_graph
from clsim.traces.importing.causes import Causes, Lines, Waits, find_causes, find_waits, least_latencies
from clsim.traces.importing.engines import KERNEL, KINDS, find_engines
from clsim.traces.importing.group_times import PRIORITIES, GroupTimes, find_group_times, priority_of
from clsim.traces.importing.host_calls import ENQUEUE, Calls, find_host
from clsim.traces.importing.notes import about_causes, about_trace, about_work, suspect_stamps
from clsim.traces.importing.queues import NEVER, Queues, find_queues
from clsim.traces.importing.traced_device import TracedDevice, traced_device
from clsim.traces.trace import UNKNOWN, Column, Trace
from clsim.traces.yaml_text import duration

#: For each of the three latencies, the device's keys that it is lowered by. The first is the one that it is raised by.
_LATENCY_KEYS = (("host_arrival", "host_submit"), ("host_order",), ("host_dependency",))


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

    kind, free_at = find_engines(trace, queues)
    on_device = trace.on_device
    shows_room = (kind == KERNEL) & ~np.isin(on_device, list(times.stamped_when_ready))
    lines = Lines(
        (on_device * len(KINDS) + kind) * len(PRIORITIES) + priority_of(trace) * (kind == KERNEL),
        np.where(shows_room, times.room_at, free_at),
    )
    waits = find_waits(trace, queues, lines, guess)

    includes: tuple[str, ...] = ("host_costs",)
    if (trace.queued == UNKNOWN).all():
        includes += ("launch_latency",)
    has_children = bool((trace.parent != UNKNOWN).any())
    if has_children or not any(device.has_costs for device in devices):
        includes += ("kernel_overheads",)
    if has_children:
        includes += ("device_enqueue",)
    for number, device in enumerate(devices):
        own = replace(queues, rows=queues.rows[on_device[queues.rows] == number])
        devices[number] = _with_latencies(device, includes, trace, own, waits, kind)
    costs = [_costs(device, includes) for device in devices]
    latencies = np.array([[each.of_transfers, each.of_kernels] for each in costs])[on_device, (kind == KERNEL) * 1]
    in_buffers = np.array([each.of_buffers for each in costs])[on_device]
    latencies[:, 0] = np.where(trace.in_graph, in_buffers[:, 0], latencies[:, 0])
    latencies[:, 1] = np.where(follows_in_graph(trace, queues), in_buffers[:, 1], latencies[:, 1])
    causes = find_causes(trace, queues, lines, waits, latencies, guess)
    host = find_host(trace, queues, causes, guess)

    alone = np.where(times.room_at == NEVER, trace.end - trace.start, times.in_waves)
    for number, device in enumerate(devices):
        if device.has_costs and not has_children:
            rows = np.flatnonzero((kind == KERNEL) & (on_device == number))
            alone[rows] -= _lost_to_idling(costs[number], queues, host.calls, causes)[rows]
            of_equals = alone + times.time * times.waves - times.in_waves
            found = _own_times(device.as_run(includes), times, rows, np.where(times.tail > 0, of_equals, alone)[rows])
            times.tail_time[rows] = np.maximum(times.tail_time[rows] + found - times.time[rows], 0)
            times.time[rows] = found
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


def _costs(device: TracedDevice, includes: tuple[str, ...]) -> overheads.LaunchCosts:
    if device.has_costs:
        return overheads.launch_costs(device.as_run(includes))
    latencies = overheads.Latencies(*(device.device.get(f"latency.{keys[0]}") for keys in _LATENCY_KEYS))
    return overheads.LaunchCosts(latencies, latencies, latencies)


def _with_latencies(
    device: TracedDevice, includes: tuple[str, ...], trace: Trace, queues: Queues, waits: Waits, kind: Column
) -> TracedDevice:
    """The device with the least latencies that the trace shows, or with its own, lowered where the trace beat them."""
    if not device.has_costs:
        seen = least_latencies(trace, queues, waits.after)
        return device.changed(
            {f"latency.{keys[0]}": duration(ns) for keys, ns in zip(_LATENCY_KEYS, seen, strict=True) if ns}
        )
    costs = _costs(device, includes)
    moments = (np.where(trace.queued == UNKNOWN, NEVER, trace.queued), queues.own_end, queues.others_end(waits.after))
    changes: dict[str, object] = {}
    for keys, since, of_kernels, of_transfers in zip(
        _LATENCY_KEYS, moments, costs.of_kernels, costs.of_transfers, strict=True
    ):
        early = np.maximum(since + np.where(kind == KERNEL, of_kernels, of_transfers) - queues.start, 0)
        early = early[queues.rows[~trace.in_graph[queues.rows]]]
        excess = int(early.max()) if early.sum() > queues.end.max() / 500 else 0
        for key in keys:
            own = device.device.get(f"latency.{key}")
            if excess and isinstance(own, int) and own:
                changes[f"latency.{key}"] = duration(max(own - excess, 0))
                excess = max(excess - own, 0)
    return device.changed(changes)


def _lost_to_idling(costs: overheads.LaunchCosts, queues: Queues, calls: Calls, causes: Causes) -> Column:
    """The part of each kernel's END-START that passed only because it had just been enqueued."""
    queued = causes.queued.copy()
    queued[calls.enqueued] = calls.time[calls.action == ENQUEUE]
    lost: Column = np.clip(queued + costs.of_kernels.arrival + costs.idle - queues.start, 0, costs.idle)
    lost[calls.enqueued[0]] += costs.first
    return lost


def _own_times(device: Device, times: GroupTimes, rows: Column, alone: Column) -> Column:
    """These kernels' group times, without what the device adds."""
    _, first, shape = np.unique([times.shape[rows], times.groups[rows]], axis=1, return_index=True, return_inverse=True)
    shapes = [times.launch_shape(row) for row in rows[first].tolist()]
    return overheads.own_times(device, shapes, shape.reshape(-1), alone, times.time[rows])
