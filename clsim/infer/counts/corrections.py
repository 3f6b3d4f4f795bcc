"""The factor by which a launch's counted work must be stretched to take its measured time, found by simulating it."""

from __future__ import annotations

import itertools
import math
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
#: Of more unlike launches than these, so many are tried at other factors, to see whether they speak for the rest.
_SAMPLE = 24
#: A time that is off by less than this share lies on a line.
_ON_LINE = 0.01
#: And so does one that is off by less than this, as each work-group takes whole nanoseconds.
_SLIGHT_NS = 200
#: A trial of work stealing has at most so many work-groups for each compute unit.
_STOLEN_GROUPS = 16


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
        alike[each.name, each.launch, each.global_size, each.local_size].append(number)
    members = sorted(alike.values(), key=lambda own: (measured[own[0]].name, _instructions(measured[own[0]])))
    kinds = [measured[own[0]] for own in members]
    wanted = np.array([max(1, each.ns) for each in measured], float)
    if device.dispatch.policy != "work_stealing" or sum(map(_groups, kinds)) <= _SAMPLE * _STOLEN_GROUPS * 4:
        return _fit(kinds, members, wanted, registers, device)
    # Stealing is simulated group by group. What it adds to a launch hardly depends on how many that has.
    in_order = device.changed({"dispatch.policy": "first_come"})
    by_groups = sorted(kinds, key=_groups)
    sample = [by_groups[kind] for kind in _sample(len(kinds))]
    shrunk = [_shrunk(each, _STOLEN_GROUPS * device.compute_units) for each in sample]
    alone = np.maximum(_simulate([(each, 1.0) for each in shrunk], registers, in_order), 1)
    trials = [(each, max(each.ns, 1) / time) for each, time in zip(shrunk, alone.tolist(), strict=True)]
    stealing = np.subtract(_simulate(trials, registers, device), _simulate(trials, registers, in_order))
    added = np.interp(list(map(_groups, measured)), list(map(_groups, sample)), stealing)
    corrections, times = _fit(kinds, members, (wanted - added).clip(1), registers, in_order)
    return corrections, times + added


def _fit(
    kinds: list[Measured], members: list[list[int]], wanted: Floats, registers: Mapping[str, int], device: Device
) -> tuple[Floats, Floats]:
    """`members` has for each of the unlike launches `kinds` its places in `wanted`."""
    corrections, times = np.zeros((2, len(wanted)))
    tried: list[dict[float, float]] = [{} for _ in kinds]

    def run(trials: list[tuple[int, float]]) -> None:
        durations = _simulate([(kinds[kind], factor) for kind, factor in trials], registers, device)
        for (kind, factor), duration in zip(trials, durations, strict=True):
            tried[kind][factor] = max(1, duration)

    for points, time in zip(tried, _uncorrected(kinds, registers, device).tolist(), strict=True):
        points[1.0] = time
    rounds = _ROUNDS
    if len(kinds) > _SAMPLE:
        # A time is mostly `fixed + factor * work`. If the fixed part is the same for all, no further trial is needed.
        factors = {kind: _other_factor(wanted[members[kind]].min() / tried[kind][1.0]) for kind in _sample(len(kinds))}
        run([*factors.items(), *((kind, 1.0) for kind in factors)])
        fixed = np.array([(tried[kind][by] - by * tried[kind][1.0]) / (1 - by) for kind, by in factors.items()])
        misses = abs(fixed - np.median(fixed)) * [abs(1 - by) for by in factors.values()]
        if misses.mean() < max(_ON_LINE * np.mean([tried[kind][by] for kind, by in factors.items()]), _SLIGHT_NS):
            rounds = 1
            for points in tried:
                points[1 / _WIDEST] = min(float(np.median(fixed)), points[1.0] - 1)
    for left in reversed(range(rounds)):
        trials = []
        for kind, own in enumerate(members):
            corrections[own], times[own] = _solve(tried[kind], wanted[own])
            for factor in {*np.quantile(corrections[own], [0, 0.5, 1]).tolist()} if left else ():
                if all(abs(factor / known - 1) > _CLOSE for known in tried[kind]):
                    trials.append((kind, float(f"{factor:.4g}")))
        if not trials:
            break
        run(trials)
    return corrections, times


def _uncorrected(kinds: list[Measured], registers: Mapping[str, int], device: Device) -> Floats:
    """The time of each launch by its counts. They are sorted by kernel and then by their instructions.

    Where two launches in a stretch lie on the straight line between its ends, the others are taken to.
    """
    work = np.array(list(map(_instructions, kinds)))
    times = np.full(len(kinds), np.nan)
    changes = [kind for kind in range(1, len(kinds)) if kinds[kind].name != kinds[kind - 1].name]
    ends = {*_sample(len(kinds)), *changes, *(kind - 1 for kind in changes)}
    stretches = [(low, high) for low, high in itertools.pairwise(sorted(ends)) if high - low > 1]
    while ends or stretches:
        probes = [[low + max((high - low) * 3 // 8, 1), high - max((high - low) // 4, 1)] for low, high in stretches]
        new = sorted(kind for kind in ends.union(*probes) if np.isnan(times[kind]))
        if new:
            times[new] = np.maximum(_simulate([(kinds[kind], 1.0) for kind in new], registers, device), 1)
        ends = set()
        unsure: list[tuple[int, int]] = []
        for (low, high), inner in zip(stretches, probes, strict=True):
            line = np.interp(work[low:high], work[[low, high]], times[[low, high]])
            if high - low > 3 and np.allclose(line[np.subtract(inner, low)], times[inner], rtol=_ON_LINE):
                times[low:high] = np.where(np.isnan(times[low:high]), line, times[low:high])
            else:
                unsure += itertools.pairwise([low, *inner, high])
        stretches = [(low, high) for low, high in unsure if high - low > 1]
    return times


def _instructions(launch: Measured) -> float:
    return math.prod(launch.global_size) * launch.launch.instructions


def _groups(launch: Measured) -> int:
    return math.prod(launch.global_size) // math.prod(launch.local_size or launch.launch.local_size)


def _sample(count: int) -> list[int]:
    """Places spread evenly over so many, with the first few."""
    spread = np.linspace(0, count - 1, _SAMPLE - 3).astype(int).tolist()
    return sorted({*spread, *range(min(count, 4))})


def _shrunk(launch: Measured, groups: int) -> Measured:
    if _groups(launch) <= groups:
        return launch
    items = math.prod(launch.local_size or launch.launch.local_size)
    return launch._replace(global_size=(groups * items,), local_size=(items,))


def _other_factor(guess: float) -> float:
    """Near the guess, but far enough from 1 to show a slope."""
    return float(f"{min(max(guess, 2), _WIDEST) if guess > 1 else max(min(guess, 0.5), 2 / _WIDEST):.4g}")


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
