"""The device that a fit starts from. A fit moves only times and rates, so limits, policy and stamps are set here.

They come from the driver where it reports them, from the sweeps that show them, or else from the catalogue.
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
from clsim.model.device import KEYS, Device
from clsim.model.scenario import Scenario
from clsim.readers.measurements import Measurements
from clsim.studies.comparing.matching import Case, match, predict

_KIB = 1024
#: Another value must cut the error of its sweeps to this share, so that noise decides nothing.
_CLEARLY_BETTER = 0.8
#: The sections whose times and rates are a runtime's on its host. The catalogue's are no start for another's.
_OF_THE_RUNTIME = ("latency", "enqueue_calls", "dispatch", "command_buffers", "unprofiled", "cold_start", "transfers")
#: A limit with one of these marks is not searched for.
_KNOWN = ("driver", "measured", "published")


class Choice(NamedTuple):
    key: str
    #: The sweeps that show it.
    sweeps: str
    values: Sequence[Any]


_CHOICES = (
    Choice("per_compute_unit.work_groups", "places-groups-*", (1, 2, 4, 7, 8, 10, 14, 16, 20, 24, 32, 40, 56, 64)),
    Choice("per_compute_unit.work_items", "places-items-*", (256, 512, 768, 896, 1024, 1536, 1792, 2048, 2560, 4096)),
    Choice(
        "per_compute_unit.local_memory", "places-memory-*", [size * _KIB for size in (32, 64, 96, 100, 128, 164, 228)]
    ),
    Choice("per_compute_unit.local_memory_overhead", "places-memory-*", (0, _KIB)),
    Choice("per_compute_unit.warp_size", "warps-[0-9]*", (1, 8, 16, 32, 64, 128)),
    Choice("stamps.host_start", "queues-behind-large", ("first_group", "ready")),
    Choice("stamps.host_end", "trees-*order*", ("last_group", "with_children")),
    Choice("dispatch.policy", "trees-*order*", ("first_come", "newest_first", "work_stealing", "rounds")),
    Choice("dispatch.running_kernels", "trees-running", (None, 4, 8, 16, 32, 64, 128)),
)


def from_driver(hardware: Hardware) -> Device:
    """The limits, the rules and the chip's rates that the driver and the catalogue give, without any latency."""
    known = hardware.as_reported
    times = [key for key in known.settings() if key.partition(".")[0] in _OF_THE_RUNTIME and _is_time_or_rate(key)]
    device = known.changed(dict.fromkeys([*times, *(key for key in known.settings() if key.startswith("transfers."))]))
    description = f"{hardware}, as its driver and the suite's sweeps show it. Times are 0 until calibrated."
    device = Device(device.nodes, device.about._replace(name=hardware.limits.name, description=description))
    zeros = ["latency.host_enqueue", "latency.host_launch"] if hardware.backend == "opencl" else []
    zeros += ["latency.enqueue", "latency.launch"] if hardware.has_device_enqueue else []
    device = device.marked(dict.fromkeys(zeros, 0), "assumed")
    if hardware.limits.type == "CPU":
        device = device.marked({"dispatch.policy": "work_stealing"}, "assumed")
    reported = {f"per_compute_unit.{key}": value for key, value in hardware.per_compute_unit}
    return device.marked(reported | {"non_uniform_work_groups": hardware.non_uniform}, "driver")


def with_unmeasured(device: Device, hardware: Hardware) -> Device:
    """With the catalogue's costs of transfers and of a cold driver, as assumed, where the suite did not measure any."""
    known, given = hardware.as_reported.settings(), device.settings()
    for section in ("transfers.", "cold_start."):
        if not any(key.startswith(section) for key in given):
            device = device.marked({key: known[key] for key in known if key.startswith(section)}, "assumed")
    return device.marked({key: known[key] for key in known.keys() & {"transfers.unified_memory"}}, "driver")


def _is_time_or_rate(key: str) -> bool:
    return bool(KEYS[key].typical) or key.startswith(("unprofiled.", "cold_start."))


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
        is_open = device.about.sources.get(key) not in _KNOWN and not (hardware.limits.type == "CPU" and "unit" in key)
        if shown and is_open:
            tell(f"choosing {key}")
            errors = {value: _error(device.changed({key: value}), shown) for value in (device.get(key), *values)}
            best, *others = sorted(errors, key=errors.__getitem__)
            if errors[best] < _CLEARLY_BETTER * errors[others[0]]:
                device = device.marked({key: best}, "measured")
            elif errors[best] < _CLEARLY_BETTER * errors[device.get(key)]:
                device = device.marked({key: best}, "assumed")
    if device.dispatch.policy == "rounds" and hardware.has_device_enqueue:
        device = device.marked({"dispatch.round_time": 0}, "assumed")
    if (sizes := device.per_compute_unit.carve_outs) and device.per_compute_unit.local_memory != sizes[-1]:
        device = device.changed({"per_compute_unit.carve_outs": None})  # They were another architecture's.
    return device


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
