"""How sub-devices divide a device, and what its copies are called."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from clsim.errors import InputError
from clsim.model.device import Device
from clsim.model.queues import HostQueue

#: The device keys that a share of the bandwidth multiplies.
BANDWIDTHS = ("rates.bytes_per_device",)


class Partition(NamedTuple):
    """A sub-device, or what the sub-devices leave of a device."""

    #: What follows the device's name in its own: `/QUEUE` for a sub-device.
    suffix: str
    #: The device with only these compute units.
    described: Device
    units: range
    #: The device with only the bandwidth that it can use. Partitions that compete for that have the same object.
    memory: Device
    queues: list[str]


def copy_name(name: str, copy: int, count: int) -> str:
    """The name of one copy of a device or a queue. An only copy has no index."""
    return name if count == 1 else f"{name}[{copy}]"


def partitions(queues: Mapping[str, HostQueue], entry: str, device: Device) -> list[Partition]:
    """The parts of one entry of `devices`. What the sub-devices leave comes first, unless they leave nothing."""
    own = {name: queue for name, queue in queues.items() if queue.device == entry}
    owners = {name: queue for name, queue in own.items() if queue.compute_units}
    on_rest = [name for name, queue in own.items() if not queue.sub_device]
    if not owners:
        return [Partition("", device, range(device.compute_units), device, on_rest)]

    place = list(owners.values())[-1].place
    taken = sum(queue.compute_units or 0 for queue in owners.values())
    left = device.compute_units - taken
    if left < 0 or (on_rest and not left):
        what = f"which leaves none for '{on_rest[0]}'" if left == 0 else "which is too many"
        message = f"sub-devices take {taken:,} of the {device.compute_units:,} compute units of '{device.name}', {what}"
        raise InputError(message, place)
    share_left = round(1 - sum(queue.bandwidth or 0 for queue in owners.values()), 9)
    needs_rest = on_rest or any(queue.bandwidth is None for queue in owners.values())
    if share_left < 0 or (needs_rest and not share_left):
        what = "which leaves none for the other queues" if share_left == 0 else "which is more than there is"
        raise InputError(f"sub-devices take {1 - share_left:.0%} of the bandwidth of '{device.name}', {what}", place)

    common = _with_bandwidth(device, share_left or 1)
    parts = [Partition("", _with_units(device, left), range(left), common, on_rest)] if left else []
    first = left
    for name, owner in owners.items():
        units = range(first, first + (owner.compute_units or 0))
        first = units.stop
        memory = _with_bandwidth(device, owner.bandwidth) if owner.bandwidth else common
        members = [member for member, queue in own.items() if queue.sub_device == name]
        parts.append(Partition(f"/{name}", _with_units(device, len(units)), units, memory, members))
    return parts


def _with_units(device: Device, units: int) -> Device:
    return device.changed({"compute_units": units})


def _with_bandwidth(device: Device, share: float) -> Device:
    return device.changed({key: device.get(key) * share for key in BANDWIDTHS if share != 1 and device.get(key)})
