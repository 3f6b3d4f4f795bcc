"""From the times of an instrumented twin to those of the plain program.

First the recorder's cost is taken out of each work-group and each call. What remains of the difference comes from
the compiler, which treats the instrumented code differently. Where the untouched kernel was timed too, each tree's
work is therefore scaled until the tree takes as long in simulation as that kernel did.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from clsim.infer.trees import repeats
from clsim.infer.trees.replay import Replay, coarsened
from clsim.infer.trees.tables import GroupRuns
from clsim.infer.trees.times import WITHOUT_CLOCK, from_clock, from_pairs
from clsim.infer.trees.work import GroupTimes, as_runs, launch_totals, part_of, scaled
from clsim.model.device import Device
from clsim.model.dump import duration
from clsim.trace.forest import Floats, Forest, Ints
from clsim.trace.groups import TimedTrees

#: The costs of a launch and a work-group, which cannot be larger than the plain program's time allows.
_OVERHEADS = ("enqueue", "setup", "start", "work_group")
#: A gap between two work-groups that is longer than this is not the cost of going from one to the next.
_LONGEST_GAP_NS = 5_000
_SIZES_TRIED = 32
_CLOSE_ENOUGH = 0.01
#: A plain run that is this much slower than others of the same tree, against their twins, was disturbed.
_DISTURBED = 1.3


class PlainWork(NamedTuple):
    """The work of the program as it runs with no recorder, and what the scenario should say about that."""

    work: GroupRuns
    device: dict[str, object]  # keys that the recording has measured better than the device has them
    notes: list[str]
    warnings: list[str]


def plain_work(runs: Sequence[TimedTrees], device: Device) -> PlainWork:
    """The work of the first run's forest, with the medians of all the runs, on the device that they were made on."""
    trees = runs[0]
    forest = trees.forest
    changes: dict[str, object] = {}
    if forest.has_clock:
        times, notes = _merged_work(runs)
        notes += repeats.preemption_note(times)
        changes = _measured_costs(trees, times, device)
        work = scaled(forest, as_runs(forest, times), 1 / (device.compute_scale or 1))
    else:
        work = from_pairs(forest, device)
        notes = [WITHOUT_CLOCK]
    changes |= _chosen_sizes(forest, work, device)
    notes += [f"The device's {key} is set to {value}, as this recording measured it." for key, value in changes.items()]

    targets, busiest = _targets(runs)
    is_fitted = ~np.isnan(targets)
    warnings = []
    if is_fitted.any():
        factors, lowered, disturbed = _fit(forest, work, device.changed(changes), targets, busiest)
        if disturbed:
            notes.append(
                f"{disturbed:,} tree(s) were slowed by something else on the machine, or by a cold start. They take "
                "less time here than they were recorded with: that for which the program's threads really ran, or "
                "that of their repeats."
            )
        if lowered:
            notes.append(f"The program was quicker than the device's {', '.join(lowered)} allow, so these are lowered.")
        changes |= lowered
        factors = _filled(forest, factors)
        work = scaled(forest, work, factors[np.searchsorted(forest.roots, forest.root)])
        ratio = np.nansum(forest.captured[forest.roots, 1] * is_fitted) / targets[is_fitted].sum()
        notes.append(
            f"The trees were recorded in a rehearsal, which took {ratio:.2f} times as long as the untouched kernels. "
            "Work-groups keep their shares from the rehearsal, and each tree takes the untouched time. The children's "
            "two captured values are the rehearsal's."
        )
    unfitted = {forest.kernel[row] for row in forest.roots} - {forest.kernel[row] for row in forest.roots[is_fitted]}
    if trees.is_cpu and unfitted:
        why = f", since {'; '.join(trees.unrehearsable)}" if trees.unrehearsable else ""
        warnings.append(
            f"The untouched {', '.join(sorted(unfitted))} was never timed with the device to itself{why}. Its times "
            "are those of its instrumented copy, less the recorder's cost for each work-group and call. A CPU's "
            "compiler can make that copy several times slower or faster: compare with a run that is not recorded, "
            "and set params.scale."
        )
    return PlainWork(work, changes, notes, warnings)


def _merged_work(runs: Sequence[TimedTrees]) -> tuple[GroupTimes, list[str]]:
    works = [(each.forest, _own_work(each)) for each in runs if each.forest.has_clock]
    if len(works) == 1:
        return works[0][1], []
    work, share = repeats.merged(works)
    note = f"The trees differ between the recordings: only {share:.0%} of the work-groups have a median of several."
    return work, [note] if share < 0.95 else []


def _own_work(trees: TimedTrees) -> GroupTimes:
    """Each group's time, without the recorder's readings and calls, and without pre-emption."""
    forest = trees.forest
    # Groups cannot have run for longer than the process did. That shows a pause which was no wait for a core.
    stopped = forest.per_tree(forest.per_launch(forest.end - forest.start)) - trees.twin_cpu_ns
    lost = np.where(
        stopped > trees.twin_waiting_ns + 1e6, np.nansum([stopped, trees.twin_cpu_ns], 0), trees.twin_waiting_ns
    )
    return repeats.without_preemption(forest, from_clock(forest, trees.reading_ns), lost)


def _measured_costs(trees: TimedTrees, work: GroupTimes, device: Device) -> dict[str, object]:
    changes: dict[str, object] = {}
    if not device.get("latency.enqueue") and trees.enqueue_ns:
        changes["latency.enqueue"] = duration(round(trees.enqueue_ns))
    # On a CPU, neighbouring groups mostly run one after the other, so the gaps show what a group costs the runtime.
    forest = trees.forest
    gaps = forest.start[1:] - forest.end[:-1]
    gaps[forest.first_group[(forest.groups > 0) & (forest.first_group > 0)] - 1] = 0
    gaps = gaps[(gaps > 0) & (gaps < _LONGEST_GAP_NS)]
    if trees.is_cpu and len(gaps) >= 100:
        gap = max(round(float(np.median(gaps)) - trees.reading_ns), 0)
        if abs(_latency(device, "work_group") - gap) > 0.25 * work.amounts.mean():
            changes["latency.work_group"] = duration(gap)
    return changes


def _chosen_sizes(forest: Forest, work: GroupRuns, device: Device) -> dict[str, object]:
    """The device's `default_local_size` that comes closest to the sizes that it was seen to choose."""
    sizes = [list(size) for size in device.default_local_size]
    weights = launch_totals(forest, work) + 1
    for dimensions in (1, 2, 3):
        own = (forest.is_open > 0) & (forest.groups > 0) & (forest.dimensions == dimensions)
        if own.any():
            seen = np.unique(forest.local_size[own], axis=0)
            seen = seen[:: -(-len(seen) // _SIZES_TRIED)]
            counts = [np.ceil(forest.global_size[own] / size).prod(1) for size in seen]
            misses = [abs(np.log(count / forest.groups[own])) @ weights[own] for count in counts]
            sizes[dimensions - 1] = seen[np.argmin(misses), :dimensions].tolist()
    return {"default_local_size": sizes} if sizes != [list(size) for size in device.default_local_size] else {}


def _latency(device: Device, name: str) -> float:
    """A latency in nanoseconds, or 0 if it is no fixed time."""
    value = device.get(f"latency.{name}")
    return float(value) if isinstance(value, int | float) else 0


def _targets(runs: Sequence[TimedTrees]) -> tuple[Floats, Floats]:
    """For each tree of the first run, the medians of the plain program's time, and of its threads' running time."""
    keys = [repeats.launch_keys(each.forest.subset(each.forest.parent < 0), numbers_roots=True) for each in runs]
    plain, busiest = (
        repeats.medians(values[0], keys[0], list(zip(values[1:], keys[1:], strict=True)))[0]
        for values in ([each.plain_ns for each in runs], [each.plain_cpu_ns for each in runs])
    )
    return plain, busiest


def _fit(
    forest: Forest, work: GroupRuns, device: Device, targets: Floats, busiest: Floats
) -> tuple[Floats, dict[str, object], int]:
    """The factor for each tree that has a target, any overheads that had to be lowered, and how many were disturbed.

    Of trees with the same shape, one is simulated. Its time is close to a straight line in its work.
    """
    totals = np.maximum(forest.per_tree(launch_totals(forest, work)), 1)
    shape = _shapes(forest)
    fitted = np.flatnonzero(~np.isnan(targets))
    by_shape = fitted[np.lexsort((targets[fitted], shape[fitted]))]
    classes = np.split(by_shape, np.flatnonzero(np.diff(shape[by_shape])) + 1)
    classes.sort(key=lambda own: int(own[len(own) // 2]))
    typical = np.array([own[len(own) // 2] for own in classes])
    kept = np.isin(forest.root, forest.roots[typical])
    part = forest.subset(kept)
    part_work = part_of(forest, work, np.flatnonzero(kept))
    tree = np.searchsorted(part.roots, part.root)

    def simulated(factors: Floats, on: Device) -> Floats:
        group_ns = _latency(on, "work_group") + _latency(on, "work_group_release")
        coarse = coarsened(part, scaled(part, part_work, factors[tree]), on, group_ns / (on.compute_scale or 1))
        return Replay(*coarse, on).wholes().astype(float)

    wanted = targets[typical]
    twin = forest.captured[forest.roots[typical], 1]
    first = np.where(twin > 0, wanted / np.maximum(twin, 1), 1)
    reached = simulated(first, device)
    lowered: dict[str, object] = {}
    fixed = np.zeros(len(typical))
    if (abs(reached / wanted - 1) > _CLOSE_ENOUGH).any():
        second = first * np.where(abs(reached / wanted - 1) > _CLOSE_ENOUGH, (wanted / reached) ** 2, 0.9)
        slope = ((simulated(second, device) - reached) / (second - first)).clip(1e-9)
        fixed = (reached - slope * first).clip(0, 0.999 * reached)
    if fixed.sum() > 0.8 * wanted.sum():
        share = 0.5 * wanted.sum() / fixed.sum()
        costs = {name: _latency(device, name) for name in _OVERHEADS}
        lowered = {f"latency.{name}": duration(round(ns * share)) for name, ns in costs.items() if ns}
        work_part = reached - fixed
        reached = simulated(first, device.changed(lowered))
        fixed = (reached - work_part).clip(0, 0.999 * reached)

    factors = np.full(len(targets), np.nan)
    disturbed = 0
    for own, one, constant, time, factor in zip(classes, typical, fixed, reached, first, strict=True):
        per_work = (time - constant) / (factor * totals[one])
        as_timed = np.maximum(targets[own] - constant, 0.02 * targets[own]) / (per_work * totals[own])
        # The threads cannot have worked for longer than they ran, however long they were kept waiting.
        factors[own] = np.fmin(as_timed, np.where(busiest[own] > 0, busiest[own] / totals[own], np.nan))
        if len(own) >= 3:
            usual = np.median(factors[own])
            factors[own] = np.where(factors[own] > _DISTURBED * usual, usual, factors[own])
        disturbed += int((factors[own] < 0.9 * as_timed).sum())
    return factors, lowered, disturbed


def _shapes(forest: Forest) -> Ints:
    """A number for each tree, which it shares with those of the same root and as many calls and work-groups."""
    kernel = np.unique([forest.kernel[row] for row in forest.roots], return_inverse=True)[1]
    counts = np.stack((kernel, forest.per_tree(forest.groups), forest.per_tree(np.ones(len(forest.kernel)))), 1)
    return np.unique(counts, axis=0, return_inverse=True)[1].ravel()


def _filled(forest: Forest, factors: Floats) -> Floats:
    """A tree with no factor of its own takes the median of those with the same root kernel, or else 1."""
    kernels = np.array([forest.kernel[row] for row in forest.roots])
    filled = factors.copy()
    for kernel in np.unique(kernels[np.isnan(factors)]):
        known = factors[(kernels == kernel) & ~np.isnan(factors)]
        filled[(kernels == kernel) & np.isnan(factors)] = np.median(known) if len(known) else 1
    return filled
