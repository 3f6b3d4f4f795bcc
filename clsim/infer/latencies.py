"""The time from each thing that a command waits for until its START: as the trace shows it, or as the device has it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from clsim.infer.causes import times_to_start
from clsim.infer.devices import TracedDevice
from clsim.infer.overheads import Latencies, LaunchCosts, launch_costs
from clsim.infer.timeline import HELD_UP_NS, Timeline
from clsim.model.dump import duration
from clsim.trace.calls import Ints, Mask

#: A latency that is seen less often than this may be a first call's, or a disturbed one.
ENOUGH = 5
#: The device's key for each field of Latencies.
_KEYS = ("latency.host_arrival", "latency.host_order", "latency.host_dependency")
_AFTER_START = ("latency.host_fetch", "latency.host_launch")  # where START is when a kernel is ready
_BUFFER_ORDER = "command_buffers.order"
#: Measured gaps hold these already, and cannot be told from them.
_IN_THE_GAPS = ("transfers.switch", "command_buffers.arrival")
#: A latency may be too long for some commands, if that lengthens the replay by less than this share.
_NEGLIGIBLE = 0.002


def costs_of(device: TracedDevice, includes: tuple[str, ...]) -> LaunchCosts:
    """What launches will cost on this device, in a scenario whose times include these costs."""
    if device.has_costs:
        return launch_costs(device.as_run(includes))
    latencies = Latencies(*map(device.device.get, _KEYS))
    in_buffers = device.device.get(_BUFFER_ORDER)
    return LaunchCosts(latencies, latencies, latencies if in_buffers is None else latencies._replace(order=in_buffers))


def each_commands_latencies(timeline: Timeline, costs: list[LaunchCosts]) -> Ints:
    """For each command, the three fields of Latencies. `costs` has those of each device."""
    by_kind = np.array([[each.of_transfers, each.of_kernels] for each in costs])
    latencies: Ints = by_kind[timeline.device, timeline.is_kernel.astype(np.int64)]
    follows = timeline.follows_in_buffer
    latencies[follows, 1] = np.array([each.of_buffers.order for each in costs])[timeline.device[follows]]
    return latencies


def with_latencies(
    device: TracedDevice, own: Mask, timeline: Timeline, includes: tuple[str, ...], is_recorded: bool
) -> tuple[TracedDevice, Mask]:
    """The device with the latencies that its `own` commands show, and which commands a mean stands for.

    What the recorder saw often is the driver's cost, so its mean is used. A profiler lengthens latencies, and may miss
    what a command waited for: there they are the least seen, and a described device keeps its own if those are less.
    """
    device = device.changed({key: None for key in _IN_THE_GAPS if key in device.device.nodes})
    plain = own & ~timeline.follows_in_buffer
    is_usual = np.zeros(len(own), bool)
    if not plain.any():
        return device, is_usual
    costs = costs_of(device, includes)
    latencies = each_commands_latencies(timeline, [costs] * (int(timeline.device.max()) + 1))
    negligible = _NEGLIGIBLE * (timeline.complete.max() - timeline.start[0])
    seen = times_to_start(timeline, plain)
    since_call, from_idle = seen[0]
    # Another latency shows only once the way from the host is well behind the command.
    usual_arrival = np.median(since_call[from_idle]) if from_idle.any() else 0
    was_on_its_way = (seen[1][1] | seen[2][1]) & (since_call - np.minimum(seen[1][0], seen[2][0]) < usual_arrival)
    changes: dict[str, int] = {}
    for key, (times, is_shown), latency in zip(_KEYS, seen, latencies[plain].T, strict=True):
        spare = times - latency
        is_clear = is_shown & ~was_on_its_way
        if is_recorded and is_clear.sum() >= ENOUGH:
            is_clear &= times <= np.median(times[is_clear]) + HELD_UP_NS
            change = round(spare[is_clear].mean())
            is_usual[plain] |= is_clear | (was_on_its_way & (key == _KEYS[0]))
        elif (is_shown.any() and not device.has_costs) or np.maximum(-spare, 0).sum() > negligible:
            change = int(spare.min())
        else:
            change = 0
        for part, ns in _shared_out(change, _parts(key, device), device):
            changes[part] = min(ns, changes.get(part, ns))
    if is_recorded and device.stamps_when_ready and (kernels := own & timeline.is_kernel).any():
        changes |= _shared_out(_too_long_a_head(device, costs, timeline, kernels), _AFTER_START, device)
    if (follows := own & timeline.follows_in_buffer).any():
        gaps, is_shown = times_to_start(timeline, follows)[1]
        changes[_BUFFER_ORDER] = max(int(gaps.min()), 0) if is_shown.any() else 0
    return device.changed({key: duration(ns) for key, ns in changes.items()}), is_usual


def _too_long_a_head(device: TracedDevice, costs: LaunchCosts, timeline: Timeline, kernels: Mask) -> int:
    """Minus the time by which the quickest kernels ended before the device would have got a group through."""
    waited = (timeline.start - timeline.issued)[kernels]
    fetching = np.clip(np.quantile(waited, 0.5, method="lower") + costs.idle - waited, 0, costs.idle)
    is_idle = timeline.in_queue[kernels] < timeline.start[kernels] - 2 * costs.of_kernels.order
    group = device.device.get("latency.work_group")
    least = costs.head + fetching * is_idle + (group if isinstance(group, int) else 0)
    return min(int(np.quantile((timeline.end - timeline.start)[kernels] - least, 0.05)), 0)


def _shared_out(change: int, keys: Sequence[str], device: TracedDevice) -> Iterator[tuple[str, int]]:
    """New values for those keys that must change for their sum to. The first takes as much of that as it can."""
    for key in keys:
        value = device.device.get(key)
        if isinstance(value, int) and max(value + change, 0) != value:
            yield key, max(value + change, 0)
            change = min(change + value, 0)


def _parts(key: str, device: TracedDevice) -> list[str]:
    """The keys that add up to one of the three latencies, in the order in which they are lowered."""
    is_arrival = key == _KEYS[0]
    parts = [key, "latency.host_submit"] if is_arrival else [key]
    if not device.stamps_when_ready:
        parts += _AFTER_START if is_arrival else _AFTER_START[1:]
    return parts
