"""Estimating the host's latencies from a recording, where it shows each often enough, and else from the device."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from clsim.model.device import Device
from clsim.readers.recording.calls import Ints

Latencies = dict[str, int]  # by the keys of a device's `latency`. One that is unknown is left out

#: A command that starts this much later than usual was held up, as by a compilation.
HELD_UP_NS = 50_000
#: A latency that is seen less often than this may be a first call's, or a disturbed one.
ENOUGH = 5
#: Such a latency is believed up to the device's own, or up to this if it has none. The rest stays with its call.
_PLAUSIBLE_NS = 10_000
#: Each latency, with the device's keys that it stands for.
_PARTS = {
    "host_enqueue": ("host_enqueue",),
    "host_wake": ("host_wake",),
    "host_arrival": ("host_submit", "host_arrival"),
    "host_order": ("host_order",),
    "host_dependency": ("host_dependency",),
}


def own_latencies(device: Device) -> Latencies:
    """The host's latencies that a device gives as fixed times."""
    given = {key: [device.get(f"latency.{part}") for part in parts] for key, parts in _PARTS.items()}
    return {
        key: sum(values)
        for key, values in given.items()
        if f"latency.{key}" in device.nodes and not any(isinstance(value, str) for value in values)
    }


def estimate(key: str, seen: Ints, typical: Callable[[Ints], int], own: Latencies) -> Latencies:
    """The latency `key`, if it is known, from the times that it was `seen` to take and the device's `own`."""
    if len(seen) >= ENOUGH:
        return {key: typical(seen)}
    if len(seen):
        return {key: max(min(int(seen.min()), own.get(key, _PLAUSIBLE_NS)), 0)}
    return {key: own[key]} if key in own else {}


def about_assumed(latencies: Latencies, device: Device) -> list[str]:
    """A note on the latencies that neither the recording nor the device gave."""
    own = own_latencies(device)
    keys = [f"latency.{key}" for key, ns in latencies.items() if ns == _PLAUSIBLE_NS and key not in own]
    note = (
        f"The recording has too few calls to tell {', '.join(keys)}, and the device does not say. Each is assumed to "
        f"be {_PLAUSIBLE_NS // 1000} us. The rest of what they took is in the waits and delays."
    )
    return [note] if keys else []


def among_least(times: Ints) -> int:
    """A time that nine in ten reach."""
    return max(int(np.quantile(times, 0.1, method="lower")), 0)


def usual_mean(times: Ints) -> int:
    """The mean of the times that are not held up. If all are, they are all delays, and the latency is 0."""
    usual = times[times <= min(np.median(times), 4 * HELD_UP_NS) + HELD_UP_NS]
    return max(int(usual.mean()), 0) if len(usual) else 0
