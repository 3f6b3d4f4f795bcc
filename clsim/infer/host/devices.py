"""The devices and queues of a recording's scenario."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from clsim.files.yaml_text import duration, scalar
from clsim.infer.host.latencies import Latencies
from clsim.infer.host.overlap import GPU_WORK_GROUPS, GPU_WORK_ITEMS
from clsim.infer.scenario_files import lines_of
from clsim.model.catalog import built_in_devices, load_device
from clsim.model.device import Device
from clsim.model.device_file import device_mapping
from clsim.model.dump import inline
from clsim.model.measured_on import INCLUDED
from clsim.readers.recording.calls import NONE, Run
from clsim.readers.recording.objects import RecordedDevice

#: Built-in devices, by the start of the platform's name, a part of the device's name, and whether it is a CPU.
_BUILT_IN = {
    ("Intel(R) OpenCL", "", True): "intel-cpu-runtime",
    ("NVIDIA CUDA", "H200", False): "nvidia-h200-opencl",
    ("NVIDIA CUDA", "H100", False): "nvidia-h100-opencl",
}
#: The recorded times include these too. Without a rate, transfers take the times that they took.
_ALSO_RECORDED = ("latency.host_submit", "transfers.switch", "transfers.bytes_per_second")
_BEFORE_A_LATE_START = ("latency.host_fetch", "latency.host_first_fetch", "latency.host_launch")


def choose_devices(run: Run, given: Device | None) -> list[tuple[Device, list[str]]]:
    """A model for each recorded device, with notes. `given` stands for the one with most calls, and those like it."""
    recorded = run.objects.devices
    device = np.array([queue.device for queue in run.objects.queues])[run.calls["queue"][run.is_command]]
    busiest = recorded[np.bincount(device).argmax()]._replace(position=0)
    return [(given, []) if given and each._replace(position=0) == busiest else choose_device(each) for each in recorded]


def choose_device(recorded: RecordedDevice) -> tuple[Device, list[str]]:
    """The built-in device that matches, or else one with the driver's limits, and notes on what was assumed."""
    for (platform, part, is_cpu), name in _BUILT_IN.items():
        matches = recorded.platform.startswith(platform) and part in recorded.name and recorded.is_cpu == is_cpu
        if matches and name in built_in_devices():
            device = load_device(name)
            limits = {"max_work_group_size": recorded.largest_group, "max_local_memory": recorded.local_memory}
            larger = {key: limit for key, limit in limits.items() if limit > (device.get(key) or limit)}
            units = {"compute_units": recorded.compute_units} if recorded.compute_units != device.compute_units else {}
            return device.changed(units | larger), []
    holds = {"work_groups": 1}
    assumed = "one work-group"
    if not recorded.is_cpu:
        holds = {"work_groups": GPU_WORK_GROUPS, "work_items": max(GPU_WORK_ITEMS, recorded.largest_group)}
        assumed = f"{GPU_WORK_GROUPS} work-groups and {holds['work_items']:,} work-items"
    keys = {"name": recorded.name or "recorded", "compute_units": recorded.compute_units, "per_compute_unit": holds}
    if recorded.platform.startswith("NVIDIA CUDA"):
        keys["stamps"] = {"host_start": "ready"}
    note = (
        f"No built-in device matches {recorded.name}. Each of its {recorded.compute_units:,} compute units is assumed "
        f"to hold {assumed}. `clsim measure --suite` makes a device file, which `clsim import --device` takes."
    )
    return load_device(keys), [note]


def with_host_costs(device: Device, latencies: Latencies, depth: int, has_buffers: bool) -> Device:
    """The device with the host's latencies that were recorded, in place of all its own."""
    replaced = [*INCLUDED["host_costs"], *_ALSO_RECORDED]
    if device.stamps.host_start != "ready":
        replaced += _BEFORE_A_LATE_START
    settings: dict[str, object] = {key: None for key in replaced if key in device.nodes}
    if has_buffers:  # the recorded time of a buffer holds the gaps between its commands
        costs = {key: latencies.get(f"host_{key}", 0) for key in ("enqueue", "arrival")} | {"order": 0}
        settings |= {f"command_buffers.{key}": duration(ns) for key, ns in costs.items()}
    settings |= {f"latency.{key}": duration(ns) for key, ns in latencies.items()}
    return device.changed(settings | ({"host_queue.depth": depth} if depth else {}))


def device_names(run: Run) -> list[str]:
    """`cpu` and `gpu`, with numbers where there are several of a kind."""
    return _numbered(["cpu" if device.is_cpu else "gpu" for device in run.objects.devices])


def queue_names(run: Run) -> dict[int, str]:
    """A name for each host queue that a call uses, by its index."""
    used = [index for index in np.unique(run.calls["queue"]).tolist() if index != NONE]
    used = [index for index in used if not run.objects.queues[index].on_device]
    return dict(zip(used, ["main"] if len(used) == 1 else _numbered(["q"] * len(used)), strict=True))


def _numbered(names: list[str]) -> list[str]:
    totals = Counter(names)
    seen = Counter[str]()
    numbered = []
    for name in names:
        numbered.append(f"{name}{seen[name]}" if totals[name] > 1 else name)
        seen[name] += 1
    return numbered


def devices_lines(devices: Mapping[str, Device], folder: Path) -> Iterator[str]:
    """The section `device` of the scenario, or `devices` for several. `folder` is the scenario's."""
    yield "device:" if len(devices) == 1 else "devices:"
    for name, device in devices.items():
        if len(devices) > 1:
            yield f"  {name}:"
        lines = [f"name: {scalar(device.name)}"] * (not device.about.files) + lines_of(device_mapping(device, folder))
        yield from (("  " if len(devices) == 1 else "    ") + line for line in lines)


def queues_lines(run: Run, devices: Mapping[int, str], waits_for_flush: frozenset[int]) -> Iterator[str]:
    """The section `queues` of the scenario. `devices` has the names of the scenario's devices, by their index."""
    yield "queues:"
    first_of_part: dict[int, str] = {}
    for index, name in queue_names(run).items():
        queue = run.objects.queues[index]
        keys: dict[str, object] = {"device": len(devices) > 1 and devices[queue.device]}
        if queue.sub_device in first_of_part:
            keys["device"] = first_of_part[queue.sub_device]
        elif queue.sub_device:
            first_of_part[queue.sub_device] = name
            keys["compute_units"] = queue.compute_units
        keys |= {"out_of_order": queue.out_of_order, "priority": queue.priority}
        given = {key: value for key, value in keys.items() if value}
        yield f"  {name}: {inline(given | ({'auto_flush': False} if index in waits_for_flush else {}))}"
