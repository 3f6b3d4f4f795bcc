"""The local size that a device's runtime chooses for a launch that gives none."""

from __future__ import annotations

from math import prod

from clsim.model.device import Device
from clsim.model.ndrange import Sizes


def default_local_size(device: Device, size: Sizes, on_device: bool = False, must_divide: bool = False) -> Sizes:
    """For a range of this global size, enqueued by the host or `on_device`. The device never refuses the result.

    With `must_divide`, or on a device without non-uniform work-groups, it divides the global size.
    """
    must_divide = must_divide or not device.non_uniform_work_groups
    limits = [device.max_work_group_size, device.per_compute_unit.work_items]
    limits += [device.device_queue.max_work_group_size] if on_device else [device.host_default_items]
    most = min(filter(None, limits), default=None)
    if device.host_default_items and most and not on_device:
        return _largest(size, most, device.per_compute_unit.warp_size, must_divide or device.host_default_divides)
    parts = [max(1, min(pair)) for pair in zip(size, device.default_local_size[len(size) - 1], strict=True)]
    while most and prod(parts) > most:
        parts[parts.index(max(parts))] //= 2
    return tuple(map(_divisor, size, parts) if must_divide else parts)


def _largest(size: Sizes, most: int, warp_size: int, must_divide: bool) -> Sizes:
    """Each dimension in turn takes the largest divisor that the earlier ones leave room for.

    If that does not fill whole warps, the group runs along the longest dimension instead, and leaves a remainder.
    """
    parts: list[int] = []
    for whole in size:
        parts.append(_divisor(whole, most // prod(parts)))
    if must_divide or not prod(parts) % warp_size:
        return tuple(parts)
    longest = size.index(max(size))
    return tuple(max(1, min(whole, most)) if dimension == longest else 1 for dimension, whole in enumerate(size))


def _divisor(whole: int, most: int) -> int:
    return next(part for part in range(max(1, min(whole, most)), 0, -1) if not whole % part)
