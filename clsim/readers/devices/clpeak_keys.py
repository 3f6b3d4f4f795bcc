"""The device keys that clpeak's peaks determine."""

from __future__ import annotations

from typing import Any

from clsim.model.device import Device
from clsim.model.device_layers import Layer, as_written
from clsim.readers.devices.clpeak import Peaks

#: The share of a pipeline's rate that clpeak's loop reaches: 0.99 on the A100 and 0.98 on the V100, in its results.
_REACHED = 0.985
#: A GPU's sustained clock lies within these ratios of its reported one. A peak beyond them shows something else,
#: such as packed FP32 instructions, which ordinary code does not reach.
_CLOCK_RATIOS = 0.6, 1.3
_UNTIL_START = ("host_submit", "host_arrival")
_AFTER_READY = ("host_fetch", "host_launch")


def with_peaks(layer: Layer, peaks: Peaks, knows_clock: bool, knows_rates: bool) -> Layer:
    """The layer with the keys that `peaks` give. What microbenchmarks measured of its very chip stays.

    The FP32 peak gives the sustained clock if the architecture's rates are known, and else those rates.
    """
    device = layer.device()
    if device.architecture and device.about.sources.get("rates.bytes_per_device") != "measured":
        layer = _measured(layer, _arithmetic(device, peaks, knows_clock, knows_rates))
        layer = _measured(layer, _rates(layer.device(), peaks))
    return _measured(layer, _host(layer.device(), peaks))


def _measured(layer: Layer, keys: dict[str, float]) -> Layer:
    return layer.marked({name: as_written(name, value) for name, value in keys.items()}, "measured", "clpeak")


def _per_cycle(device: Device, operations: float) -> float:
    """Multiply-adds of a warp in each cycle of a compute unit."""
    lanes = device.compute_units * device.per_compute_unit.warp_size
    return operations / _REACHED / (2 * lanes * (device.pipelines.clock or 1))


def _arithmetic(device: Device, peaks: Peaks, knows_clock: bool, knows_rates: bool) -> dict[str, float]:
    if not peaks.flops:
        return {}
    pipes: Any = device.pipelines
    rate = pipes.float or pipes.issue
    ratio = _per_cycle(device, peaks.flops) / rate
    lowest, highest = _CLOCK_RATIOS
    if lowest < ratio < highest or not knows_clock:
        return {"pipelines.clock": pipes.clock * ratio}
    if knows_rates and ratio > 1:
        return {}
    return {
        "pipelines.float": rate * ratio,
        "pipelines.issue": max(pipes.issue, rate * ratio) if knows_rates else pipes.issue * ratio,
    }


def _rates(device: Device, peaks: Peaks) -> dict[str, float]:
    keys = {}
    if peaks.bandwidth:
        keys["rates.bytes_per_device"] = peaks.bandwidth / (device.memory.read_efficiency or 1)
    if peaks.double_flops and device.pipelines.double:
        keys["pipelines.double"] = _per_cycle(device, peaks.double_flops)
    if peaks.integer_operations:
        keys["pipelines.multiply"] = _per_cycle(device, peaks.integer_operations)
    return keys


def _host(device: Device, peaks: Peaks) -> dict[str, float]:
    keys = {}
    transfers = device.transfers
    if peaks.write_bandwidth:
        # clpeak's buffer is far larger than the host's caches.
        rate = peaks.write_bandwidth * (transfers.large_write_scale if transfers.large_size else 1)
        keys["transfers.bytes_per_second"] = rate
        if rate > (transfers.pinned_bytes_per_second or rate):
            keys["transfers.pinned_bytes_per_second"] = rate
        if peaks.read_bandwidth:
            keys["transfers.read_scale"] = rate / peaks.read_bandwidth
    if peaks.launch_ns:
        names = _UNTIL_START if device.stamps.host_start == "ready" else _UNTIL_START + _AFTER_READY
        times = {f"latency.{name}": ns for name in names if (ns := device.get(f"latency.{name}"))}
        times = times or {"latency.host_launch": 1}
        keys |= {name: peaks.launch_ns * ns / sum(times.values()) for name, ns in times.items()}
    return keys
