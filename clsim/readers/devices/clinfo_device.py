"""A device for clsim from what its driver reports. Drivers report limits, never times."""

from __future__ import annotations

from typing import Any

from clsim.readers.devices.clinfo import UNLIMITED, DriverLimits

_COMMAND_SIZE = 128  # AMD's runtime; no other vendor's figure is known


def device_from_clinfo(limits: DriverLimits) -> dict[str, Any]:
    """A mapping laid out like a device file, whose `sources` mark each key as from the driver or assumed."""
    reported, assumed = _reported(limits), _assumed(limits)
    if "device_queue.size" in reported:
        assumed["device_queue.command_size"] = _COMMAND_SIZE
    about = ", ".join(filter(None, [limits.platform, limits.version, limits.driver and f"driver {limits.driver}"]))
    device: dict[str, Any] = {
        "format": 1,
        "name": limits.name or "clinfo",
        "description": f"From clinfo{f' ({about})' if about else ''}. Latencies are 0 until calibrated.",
    }
    for key, value in (reported | assumed).items():
        section, _, name = key.rpartition(".")
        (device.setdefault(section, {}) if section else device)[name] = value
    return device | {"sources": {"driver": list(reported), "assumed": list(assumed)}}


def _reported(limits: DriverLimits) -> dict[str, Any]:
    keys = {
        "compute_units": limits.compute_units,
        "max_work_group_size": limits.max_work_group_size,
        "max_local_memory": limits.local_memory,
        "per_compute_unit.warp_size": limits.warp_size,
    }
    if limits.has_device_enqueue:
        keys["device_queue.queues"] = limits.max_queues
        keys["device_queue.size"] = min(limits.queue_preferred_size or 0, limits.queue_max_size or 0)
        keys["device_queue.max_size"] = limits.queue_max_size
        keys["device_queue.events"] = limits.max_events
    reported: dict[str, Any] = {key: value for key, value in keys.items() if value and value != UNLIMITED}
    if not limits.has_device_enqueue:
        reported["device_queue.queues"] = 0
    if limits.has_non_uniform_groups is not None:
        reported["non_uniform_work_groups"] = limits.has_non_uniform_groups
    if limits.timer_resolution_ns:
        reported["stamps.resolution"] = f"{limits.timer_resolution_ns}ns"
    return reported


def _assumed(limits: DriverLimits) -> dict[str, Any]:
    # Zeros are written out and marked, so that a run on them says that they are assumed.
    assumed: dict[str, Any] = {"latency.host_enqueue": 0, "latency.host_launch": 0}
    is_gpu = limits.type == "GPU"
    if is_gpu and "intel" not in limits.vendor.lower():
        assumed["per_compute_unit.work_groups"] = 32
        assumed["per_compute_unit.work_items"] = max(2048, limits.max_work_group_size or 0)
        if limits.local_memory:
            assumed["per_compute_unit.local_memory"] = limits.local_memory
    else:  # a core, or one of an Intel GPU's execution units, which are far smaller than other GPUs' units
        assumed["per_compute_unit.work_groups"] = 1
    if limits.has_non_uniform_groups is None and "nvidia" in limits.vendor.lower():
        assumed["non_uniform_work_groups"] = False  # AMD's clinfo does not ask, and NVIDIA's driver says no.
    if limits.has_device_enqueue:
        assumed |= {"latency.enqueue": 0, "latency.launch": 0}
        # The GPU runtimes whose source is open launch children in rounds.
        assumed |= {"dispatch.policy": "rounds"} if is_gpu else {"enqueue_calls.serial": True}
    return assumed
