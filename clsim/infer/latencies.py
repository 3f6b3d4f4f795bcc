"""The time from each thing that a command waits for until its START: as the trace shows it, or as the device has it."""

from __future__ import annotations

import numpy as np

from clsim.infer.causes import times_to_start
from clsim.infer.devices import TracedDevice
from clsim.infer.overheads import Latencies, LaunchCosts, launch_costs
from clsim.infer.timeline import Timeline
from clsim.model.dump import duration
from clsim.trace.calls import Ints, Mask

#: A latency that is seen less often than this may be a first call's, or a disturbed one.
ENOUGH = 5
#: The device's key for each field of Latencies.
_KEYS = ("latency.host_arrival", "latency.host_order", "latency.host_dependency")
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
) -> TracedDevice:
    """The device with the least latencies that its `own` commands show.

    A described device keeps its own, unless commands started sooner than those allow. A profiler lengthens them, so
    they are raised only to what the recorder saw.
    """
    device = device.changed({key: None for key in _IN_THE_GAPS if key in device.device.nodes})
    plain = own & ~timeline.follows_in_buffer
    if not plain.any():
        return device
    latencies = each_commands_latencies(timeline, [costs_of(device, includes)] * (int(timeline.device.max()) + 1))
    negligible = _NEGLIGIBLE * (timeline.complete.max() - timeline.start[0])
    changes: dict[str, int] = {}
    for key, (times, is_shown), latency in zip(_KEYS, times_to_start(timeline, plain), latencies[plain].T, strict=True):
        spare = times - latency
        least = int(spare.min())
        if is_shown.any() and (not device.has_costs or (is_recorded and is_shown.sum() >= ENOUGH)):
            usual = int(np.quantile(spare[is_shown], 0.1, method="lower")) if is_recorded else least
            change = usual if np.maximum(usual - spare, 0).sum() <= negligible else least
        else:
            change = least if np.maximum(-spare, 0).sum() > negligible else 0
        for part in _parts(key, device):
            value = device.device.get(part)
            if change and isinstance(value, int) and value + max(change, -value) != value:
                changes[part] = min(max(value + change, 0), changes.get(part, 2**62))
                change = min(change + value, 0)
    if (follows := own & timeline.follows_in_buffer).any():
        gaps, is_shown = times_to_start(timeline, follows)[1]
        changes[_BUFFER_ORDER] = max(int(gaps.min()), 0) if is_shown.any() else 0
    return device.changed({key: duration(ns) for key, ns in changes.items()})


def _parts(key: str, device: TracedDevice) -> list[str]:
    """The keys that add up to one of the three latencies, in the order in which they are lowered."""
    is_arrival = key == _KEYS[0]
    parts = [key, "latency.host_submit"] if is_arrival else [key]
    if not device.stamps_when_ready:
        parts += ["latency.host_fetch", "latency.host_launch"] if is_arrival else ["latency.host_launch"]
    return parts
