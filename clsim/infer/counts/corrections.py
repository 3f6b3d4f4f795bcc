"""The factor by which a launch's counted work must be stretched to take its measured time, found by simulating it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from clsim.infer.bodies import Keys, Size
from clsim.infer.counts.kernels import Entry, WorkKernels
from clsim.infer.replay import replay_bodies
from clsim.model.device import Device
from clsim.trace.counts import CountedLaunch
from clsim.trace.forest import Floats

_ROUNDS = 4
_CLOSE = 0.002
#: Where a launch's time hardly depends on its work, as when the device cannot start groups any faster, a small error
#: would take a huge factor to mend, and that factor would ruin the answers for other devices. So the factor is at most
#: these powers of the error: the first for a launch that was measured faster than the model, the second for slower.
_MOST_POWERS = (4, 12)
_WIDEST = 1e4


class Measured(NamedTuple):
    """A launch with its counts, and with its sizes and END−START in a timeline. `local_size` is empty if open."""

    name: str
    launch: CountedLaunch
    global_size: Size
    local_size: Size
    ns: int


def find_corrections(
    measured: Sequence[Measured], registers: Mapping[str, int], device: Device
) -> tuple[Floats, Floats]:
    """For each launch, its `correction`, and the END−START in ns that it then has alone on the device."""
    alike: dict[object, list[int]] = defaultdict(list)
    for number, each in enumerate(measured):
        alike[each.name, id(each.launch), each.global_size, each.local_size].append(number)
    wanted = np.array([max(1, each.ns) for each in measured], float)
    corrections = np.ones(len(measured))
    times = np.zeros(len(measured))
    tried: list[dict[float, float]] = [{} for _ in alike]
    trials = [(kind, 1.0) for kind in range(len(alike))]
    members = list(alike.values())
    for _ in range(_ROUNDS):
        durations = _simulate([(measured[members[kind][0]], factor) for kind, factor in trials], registers, device)
        for (kind, factor), duration in zip(trials, durations, strict=True):
            tried[kind][factor] = max(1, duration)
        trials = []
        for kind, own in enumerate(members):
            corrections[own], times[own] = _solve(tried[kind], wanted[own])
            for factor in {float(corrections[own].min()), float(np.median(corrections[own])), corrections[own].max()}:
                if all(abs(factor / known - 1) > _CLOSE for known in tried[kind]):
                    trials.append((kind, float(f"{factor:.4g}")))
        if not trials:
            break
    return corrections, times


def _solve(tried: dict[float, float], wanted: Floats) -> tuple[Floats, Floats]:
    """The factors that give these times, and the times that they give, along straight lines through those tried."""
    error = wanted / tried[1.0]
    if len(tried) == 1:
        return error.clip(1 / _WIDEST, _WIDEST), wanted
    factors = np.array(sorted(tried))
    times = np.maximum.accumulate([tried[factor] for factor in factors])
    slopes = np.maximum(np.diff(times) / np.diff(factors), 1e-9 * times[0])
    times = np.concatenate(([times[0] - slopes[0] * factors[0]], times, [times[-1] + slopes[-1] * _WIDEST]))
    factors = np.concatenate(([0], factors, [factors[-1] + _WIDEST]))
    lowest = np.minimum(error ** _MOST_POWERS[0], 1).clip(1 / _WIDEST)
    highest = np.maximum(error ** _MOST_POWERS[1], 1).clip(max=_WIDEST)
    found = np.interp(wanted, times, factors).clip(lowest, highest)
    return found, np.interp(found, factors, times)


def _simulate(trials: Sequence[tuple[Measured, float]], registers: Mapping[str, int], device: Device) -> list[int]:
    """The END−START of each launch with that correction, on a queue that is kept busy."""
    entries = [Entry(each.name, each.launch, factor) for each, factor in trials]
    work = WorkKernels(entries, registers, Path("trials.yaml"), is_corrected=True)
    # All are enqueued while this transfer runs.
    host: list[Keys] = [{"enqueue_transfer": "first", "time": f"{len(trials) + 1}ms"}]
    for (each, _), number in zip(trials, work.numbers, strict=True):
        step = {"enqueue_kernel": each.name, "global_size": each.global_size, "args": {"launch": number}}
        host.append(step | ({"local_size": each.local_size} if each.local_size else {}))
    durations: list[int] = replay_bodies(work.bodies(), host, device)["end_minus_start_ns"][1:].tolist()
    return durations
