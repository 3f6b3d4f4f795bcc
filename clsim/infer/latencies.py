"""The time from each thing that a command waits for until its START: as the trace shows it, or as the device has it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from clsim.files.yaml_text import duration
from clsim.infer.buffers import follows_in_graph
from clsim.infer.causes import least_latencies
from clsim.infer.overheads import Latencies, LaunchCosts, launch_costs
from clsim.infer.queues import NEVER, Queues
from clsim.infer.traced_device import TracedDevice
from clsim.trace.trace import UNKNOWN, Column, Trace

#: The device's key for each field of Latencies.
_KEYS = ("latency.host_arrival", "latency.host_order", "latency.host_dependency")
#: A device keeps its latencies if they lengthen the replay by less than this share.
_NEGLIGIBLE = 0.002


def costs_of(device: TracedDevice, includes: tuple[str, ...]) -> LaunchCosts:
    """What launches will cost on this device, in a scenario whose times include these costs."""
    if device.has_costs:
        return launch_costs(device.as_run(includes))
    latencies = Latencies(*map(device.device.get, _KEYS))
    return LaunchCosts(latencies, latencies, latencies)


def each_rows_latencies(trace: Trace, queues: Queues, costs: list[LaunchCosts]) -> Column:
    """For each row of the trace, the three fields of Latencies. `costs` has those of each device."""
    by_kind = np.array([[each.of_transfers, each.of_kernels] for each in costs])
    latencies: Column = by_kind[trace.on_device, trace.is_kernel.astype(np.int64)]
    in_buffers = np.array([each.of_buffers for each in costs])[trace.on_device]
    latencies[:, 0] = np.where(trace.in_graph, in_buffers[:, 0], latencies[:, 0])
    latencies[:, 1] = np.where(follows_in_graph(trace, queues), in_buffers[:, 1], latencies[:, 1])
    return latencies


def with_latencies(
    device: TracedDevice,
    number: int,
    includes: tuple[str, ...],
    trace: Trace,
    queues: Queues,
    after: dict[int, list[int]],
) -> TracedDevice:
    """The trace's device of this number with the least latencies that it shows.

    A described device keeps its own, unless the trace's commands started sooner than those allow.
    """
    rows = queues.rows[trace.on_device[queues.rows] == number]
    if not device.has_costs:
        seen = least_latencies(trace, replace(queues, rows=rows), after)
        return device.changed({key: duration(ns) for key, ns in zip(_KEYS, seen, strict=True) if ns})
    rows = rows[~trace.in_graph[rows]]
    moments = (np.where(trace.queued == UNKNOWN, NEVER, trace.queued), queues.own_end, queues.others_end(after))
    costs = costs_of(device, includes)
    latencies = each_rows_latencies(trace, queues, [costs] * len(trace.devices))
    lowered: dict[str, int] = {}
    for key, since, latency in zip(_KEYS, moments, latencies.T, strict=True):
        too_late = np.maximum(since + latency - queues.start, 0)[rows]
        excess = int(too_late.max()) if too_late.sum() > _NEGLIGIBLE * queues.end.max() else 0
        for each in _parts(key, device):
            own = device.device.get(each)
            if excess and isinstance(own, int) and own:
                lowered[each] = min(max(own - excess, 0), lowered.get(each, own))
                excess = max(excess - own, 0)
    return device.changed({key: duration(ns) for key, ns in lowered.items()})


def _parts(key: str, device: TracedDevice) -> list[str]:
    """The keys that add up to one of the three latencies, in the order in which they are lowered."""
    is_arrival = key == _KEYS[0]
    parts = [key, "latency.host_submit"] if is_arrival else [key]
    if not device.stamps_when_ready:
        parts += ["latency.host_fetch", "latency.host_launch"] if is_arrival else ["latency.host_launch"]
    return parts
