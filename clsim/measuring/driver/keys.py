"""From the times of patterns of host calls to device keys. Each key is read off its own patterns."""

from __future__ import annotations

from collections.abc import Mapping
from statistics import median
from typing import Any

import numpy as np

from clsim.measuring.driver.timing import ALLOCATIONS, PAUSES_MS, PINNED, STAGED, UNTOUCHED, WRITES
from clsim.model.device import Device

Times = Mapping[str, float]


def driver_keys(times: Times, device: Device) -> dict[str, Any]:
    """The keys that these times give, for a device whose `latency` has been measured."""
    return _unprofiled(times, device) | _cold_start(times) | _allocations(times) | _transfers(times, device)


def _unprofiled(times: Times, device: Device) -> dict[str, Any]:
    """Each share makes the simulation save what the pattern saved. END-START cannot give any of that up."""

    def share(saved: float, *keys: str) -> float:
        whole = sum(device.get(f"latency.{key}") for key in keys)
        return round(min(max(1 - saved / whole, 0), 1), 3) if whole else 1

    keys = {}
    for mode, prefix in (("plain", "unprofiled."), ("events", "unprofiled.event_")):
        enqueue = device.get("latency.host_enqueue") - times[f"enqueue {mode}"]
        keys[prefix + "enqueue"] = share(enqueue, "host_enqueue")
        keys[prefix + "order"] = share(times["interval profiled"] - times[f"interval {mode}"], "host_order")
        round_trip = times["round_trip profiled"] - times[f"round_trip {mode}"]
        keys[prefix + "round_trip"] = share(round_trip, "host_submit", "host_arrival", "host_wake")
    return keys


def _cold_start(times: Times) -> dict[str, Any]:
    """By least squares, on `extra = most * pause / (pause + half_after)`."""
    pauses = np.array(PAUSES_MS)
    kinds = ("round_trip", "kernel")
    extras = np.array([[times[f"{of} after {ms} ms"] - times[f"{of} after 0 ms"] for ms in PAUSES_MS] for of in kinds])

    def fit(half_ms: float) -> tuple[float, float, list[float]]:
        shares = pauses / (pauses + half_ms)
        most = extras @ shares / (shares @ shares)
        misfit = (np.outer(most, shares) - extras) / (np.abs(extras).max(axis=1, keepdims=True) + 1)
        return float(np.square(misfit).sum()), half_ms, most.tolist()

    _, half_ms, (enqueue, fetch) = min(map(fit, np.geomspace(pauses[0] / 10, pauses[-1], 31).tolist()))
    keys = {"enqueue": enqueue, "fetch": fetch, "half_after": half_ms * 1e6, "build": times["build"]}
    return {f"cold_start.{key}": _time(ns) for key, ns in keys.items()}


def _allocations(times: Times) -> dict[str, Any]:
    costs = [times[f"allocate {size}"] for size in ALLOCATIONS]

    def misfit(step: int) -> float:
        return sum(abs(cost - median(part)) for part in (costs[:step], costs[step:]) for cost in part)

    step = min(range(1, len(costs)), key=misfit)
    small, large = (times[f"pin {size}"] for size in PINNED)
    keys = {
        "time": _time(median(costs[step:])),
        "pool_size": ALLOCATIONS[step],
        "pooled_time": _time(median(costs[:step])),
        "pinned_time": _time(small),
        "pinned_bytes_per_second": _rate(PINNED[1] - PINNED[0], large - small),
        "release_waits": times["release while busy"] > times["busy"] / 2,
    }
    return {f"allocations.{key}": value for key, value in keys.items()}


def _transfers(times: Times, device: Device) -> dict[str, Any]:
    writes = {size: times[f"write {size}"] for size in WRITES}
    rate = device.transfers.bytes_per_second
    fast = 1e9 / rate if rate else writes[WRITES[0]] / WRITES[0]
    slow = (writes[WRITES[-1]] - writes[WRITES[-3]]) / (WRITES[-1] - WRITES[-3])

    def misfit(knee: int) -> float:
        return sum(abs((fast * size + (slow - fast) * max(size - knee, 0)) / ns - 1) for size, ns in writes.items())

    keys = {
        "large_size": min(WRITES, key=misfit),
        "large_write_scale": round(max(slow / fast, 1), 3),
        "untouched_bytes_per_second": _rate(UNTOUCHED, times["read untouched"] - times["read touched"]),
        "host_bytes_per_second": _rate(STAGED, times["staging on all cores"]),
    }
    return {f"transfers.{key}": value for key, value in keys.items()}


def _time(ns: float) -> str:
    return f"{max(ns, 0) / 1000:.1f}us"


def _rate(size: int, ns: float) -> str:
    return f"{size * 1e9 / max(ns, 1):.3g}"
