"""The device that a fit starts from. A fit moves only times and rates, so limits, policy and stamps are set here.

They come from the driver where it reports them, from the sweeps that show them, or else from the kind of device.
"""

from __future__ import annotations

import dataclasses
import fnmatch
import math
import statistics
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from clsim.errors import InputError
from clsim.measuring.hardware import Hardware
from clsim.model.catalog import load_device
from clsim.model.device import Device
from clsim.model.scenario import Scenario
from clsim.readers.devices.clinfo_device import device_from_clinfo
from clsim.readers.measurements import Measurements
from clsim.studies.comparing.matching import Case, match, predict

_KIB = 1024
#: Another value must cut the error of its sweeps to this share, so that noise decides nothing.
_CLEARLY_BETTER = 0.8
#: How NVIDIA's GPUs and drivers work, as far as the suite is too small to show.
_NVIDIA = {
    "cuda": (
        "nvidia-h200-cuda",
        (
            *("dispatch.tail_calls", "stamps.complete", "per_compute_unit.child_carve_out_items"),
            *("device_queue.held_until", "rates.oldest_first"),
        ),
    ),
    "opencl": ("nvidia-h200-opencl", ("dispatch.refill_burst", "rates.oldest_first")),
}


class Choice(NamedTuple):
    key: str
    #: The sweeps that show it.
    sweeps: str
    values: Sequence[Any]


_CHOICES = (
    Choice("per_compute_unit.work_groups", "places-groups-*", (1, 2, 4, 7, 8, 10, 14, 16, 20, 24, 32, 40, 56, 64)),
    Choice("per_compute_unit.work_items", "places-items-*", (256, 512, 768, 1024, 1536, 2048, 2560, 4096)),
    Choice("per_compute_unit.local_memory", "places-memory-*", [size * _KIB for size in (64, 96, 100, 128, 164, 228)]),
    Choice("per_compute_unit.local_memory_overhead", "places-memory-*", (0, _KIB)),
    Choice("per_compute_unit.warp_size", "warps-[0-9]*", (1, 8, 16, 32, 64)),
    Choice("stamps.host_start", "queues-behind-large", ("first_group", "ready")),
    Choice("stamps.host_end", "trees-*order*", ("last_group", "with_children")),
    Choice("dispatch.policy", "trees-*order*", ("first_come", "newest_first", "work_stealing", "rounds")),
    Choice("dispatch.running_kernels", "trees-running", (None, 4, 8, 16, 32, 64, 128)),
)


def from_driver(hardware: Hardware) -> Device:
    description = f"{hardware}, as its driver and the suite's sweeps show it. Times are 0 until calibrated."
    device = load_device(device_from_clinfo(hardware.limits) | {"description": description})
    if hardware.backend == "cuda":
        unknown = dict.fromkeys(("device_queue.queues", "latency.host_enqueue", "latency.host_launch"))
        device = device.changed(unknown).marked({"latency.enqueue": 0, "latency.launch": 0}, "assumed")
    elif hardware.limits.type == "CPU":
        device = device.marked({"dispatch.policy": "work_stealing"}, "assumed")
    reported = {f"per_compute_unit.{key}": value for key, value in hardware.per_compute_unit}
    return device.marked(reported | {"non_uniform_work_groups": hardware.non_uniform}, "driver")


def starting_device(
    hardware: Hardware,
    scenarios: Sequence[Scenario],
    measured: Measurements,
    tell: Callable[[str], None],
    readings: Mapping[str, Any] = {},
) -> Device:
    """The device as its driver, the keys read from its stamps, and the sweeps of its structure describe it."""
    device = from_driver(hardware)
    cases = match(scenarios, measured)
    tick = device.stamps.resolution
    if any(row.end_minus_start_ns % tick for row in measured.rows if row.launches == 1):
        device = device.changed({"stamps.resolution": None})  # NVIDIA reports 1 us, and ticks every 32 ns
    device = device.marked(dict.fromkeys(_usual_times(hardware, scenarios), 0), "assumed")
    if hardware.limits.type == "CPU":  # the operating system takes a share of every core
        device = device.marked({"compute_scale": 1}, "assumed")
    device = device.marked(readings, "measured")
    for key, sweeps, values in _CHOICES:
        shown = [case for case in cases if fnmatch.fnmatchcase(case.scenario.name, sweeps)]
        is_open = device.about.sources.get(key) != "driver" and not (hardware.limits.type == "CPU" and "unit" in key)
        if shown and is_open:
            tell(f"choosing {key}")
            errors = {value: _error(device.changed({key: value}), shown) for value in (device.get(key), *values)}
            best, *others = sorted(errors, key=errors.__getitem__)
            if errors[best] < _CLEARLY_BETTER * errors[others[0]]:
                device = device.marked({key: best}, "measured")
            elif errors[best] < _CLEARLY_BETTER * errors[device.get(key)]:
                device = device.marked({key: best}, "assumed")
    return _like_nvidia(device, hardware.backend) if "nvidia" in hardware.limits.vendor.lower() else device


def _usual_times(hardware: Hardware, scenarios: Sequence[Scenario]) -> list[str]:
    """A fit always moves the times that its start names. Others join only if they explain much by themselves."""
    parts = {scenario.name.partition("-")[0] for scenario in scenarios}
    keys = ["latency.work_group"]
    if "short" in parts and hardware.limits.type == "CPU":
        keys += ["enqueue_calls.hand_over", "dispatch.steal"]
    if "trees" in parts and hardware.limits.type == "CPU":
        keys += ["latency.setup", "latency.start", "latency.host_start"]
    elif "trees" in parts:
        keys += ["latency.dependency", "latency.completion", "latency.parent_end", "dispatch.launch_interval"]
        keys += ["dispatch.backlog"] * (hardware.backend == "cuda")
        keys += ["enqueue_calls.unit_contention", "enqueue_calls.device_contention"]
    if "queues" in parts and hardware.backend != "cuda":
        keys += ["latency.host_arrival", "latency.host_fetch", "latency.host_order", "latency.host_dependency"]
    return keys


def _like_nvidia(device: Device, backend: str) -> Device:
    name, keys = _NVIDIA[backend]
    known = load_device(name)
    memory = device.per_compute_unit.local_memory
    settings = {key: known.get(key) for key in keys}
    if memory in (sizes := known.per_compute_unit.carve_outs):
        settings["per_compute_unit.carve_outs"] = [size for size in sizes if size <= memory]
    else:
        settings.pop("per_compute_unit.child_carve_out_items", None)
    return device.marked(settings, "assumed")


def _error(device: Device, cases: Sequence[Case]) -> float:
    """The mean of |log(predicted / measured)|. The sweeps are long, so that latencies hardly matter."""
    errors = []
    for case in cases:
        try:
            predicted = predict(case._replace(scenario=dataclasses.replace(case.scenario, device=device)), 0, None)
        except InputError:  # its groups do not fit
            return math.inf
        errors += [
            abs(math.log(max(predicted.values.get((name, column), 0), 1) / max(value.ns, 1)))
            for name, kernel in case.kernels.items()
            for column, value in kernel.values.items()
        ]
    return statistics.mean(errors)
