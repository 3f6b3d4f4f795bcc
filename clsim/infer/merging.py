"""Merging several runs of one program: the calls and causes of a typical run, with the median of each time."""

from __future__ import annotations

import statistics
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from clsim.errors import InputError, Place
from clsim.infer.plan import Plan
from clsim.model.dump import duration
from clsim.trace.calls import NONE, Ints, Kind, has_run, moments
from clsim.trace.trace import Trace

#: The keys of a device that each run has its own values of.
_MEASURED = ("host_enqueue", "host_wake", "host_arrival", "host_order", "host_dependency")


def typical_first(plans: Sequence[Plan]) -> list[Plan]:
    """The runs, led by that of median length among those that enqueued the commonest number of commands."""
    counts = [int(plan.trace.is_command.sum()) for plan in plans]
    usual = [plan for plan, count in zip(plans, counts, strict=True) if count == statistics.mode(counts)]
    typical = sorted(usual, key=_length)[(len(usual) - 1) // 2]
    return [typical, *(plan for plan in plans if plan is not typical)]


def merged(plans: Sequence[Plan]) -> Plan:
    """The first run, in which each group time, delay and stretch of host work is the median over the runs.

    A call's counterpart in another run is the call of the same kind and size that comes after as many such calls.
    """
    chosen = plans[0]
    if len(plans) == 1:
        return chosen
    numbers: dict[object, int] = {}
    keys = [_keys(plan.trace, numbers) for plan in plans]
    counterparts = [_counterparts(keys[0], other) for other in keys]
    for plan, rows in zip(plans, counterparts, strict=True):
        _check_alike(chosen.trace, plan.trace, rows)

    def median(columns: list[Ints], known: list[Ints]) -> Ints:
        values = [np.where(rows == NONE, np.nan, column[rows]) for column, rows in zip(columns, known, strict=True)]
        values[0] = np.where(np.isnan(values).all(axis=0), columns[0], values[0])
        return np.rint(np.nanmedian(values, axis=0)).astype(np.int64)  # type: ignore[no-any-return]

    timed = [
        np.where(has_run(plan.trace.calls)[rows], rows, NONE) for plan, rows in zip(plans, counterparts, strict=True)
    ]
    # The host's time before a call is the same thing in another run only if the call before it is the same too.
    after_the_same = [np.where(rows == np.append(0, rows[:-1] + 1), rows, NONE) for rows in counterparts]
    steps = chosen.steps.copy()
    steps["host"] = median([plan.steps["host"] for plan in plans], after_the_same)
    steps["delay"] = median([plan.steps["delay"] for plan in plans], timed)
    steps["alone"] = median([plan.steps["alone"] for plan in plans], timed)
    # A run whose groups were merged or split has other groups, so their times are compared as whole kernels.
    in_waves = median([_in_waves(plan) for plan in plans], timed)
    steps["time"] = np.where(steps["tail"] > 0, steps["time"], (in_waves + steps["waves"] // 2) // steps["waves"])
    devices = [device.changed(_latencies(plans, number)) for number, device in enumerate(chosen.devices)]

    note = f"Each time is the median of {len(plans):,} runs, and the calls are those of a typical one."
    commands = [np.sort(key[plan.trace.is_command]) for key, plan in zip(keys, plans, strict=True)]
    if differing := sum(not np.array_equal(commands[0], other) for other in commands):
        note += f" {differing:,} of the runs enqueued other commands, and count only for those that they share with it."
    return replace(chosen, steps=steps, devices=devices, notes=(note, *chosen.notes))


def _length(plan: Plan) -> int:
    return int(plan.trace.calls["complete"].max() - moments(plan.trace.calls).min())


def _in_waves(plan: Plan) -> Ints:
    steps = plan.steps
    return steps["time"] * (steps["waves"] - 1) + np.where(steps["tail"] > 0, steps["tail_time"], steps["time"])  # type: ignore[no-any-return]


def _latencies(plans: Sequence[Plan], number: int) -> dict[str, str]:
    """The median of each of a device's latencies in which the runs differ."""
    values = {key: [plan.devices[number].device.get(f"latency.{key}") for plan in plans] for key in _MEASURED}
    return {
        f"latency.{key}": duration(int(np.median(own)))
        for key, own in values.items()
        if len(set(own)) > 1 and all(isinstance(value, int) for value in own)
    }


def _check_alike(chosen: Trace, other: Trace, counterparts: Ints) -> None:
    place = Place(other.file)
    hint = "Import each by itself. `clsim compare` sets two runs side by side, and --size takes runs of several sizes."
    is_named = all(device.name for trace in (chosen, other) for device in trace.devices)
    if len(other.devices) != len(chosen.devices) or (is_named and _devices(other) != _devices(chosen)):
        raise InputError(
            f"this was recorded on {_devices(other)}, but {chosen.file} on {_devices(chosen)}", place, hint
        )
    own = chosen.of_kind(Kind.KERNEL) if chosen.kernels else chosen.is_command
    shared = int((counterparts[own] != NONE).sum())
    why = f"of its {own.sum():,} launches, only {shared:,} are here with the same sizes"
    if chosen.kernels and not chosen.kernels.keys() & other.kernels.keys():
        why = "the two have no kernel in common"
    if shared < own.sum() / 2 and other.file != chosen.file:
        raise InputError(f"this is no further run of the program in {chosen.file}: {why}", place, hint)


def _devices(trace: Trace) -> str:
    names = (
        (device.name or "a device") + (f" with {device.compute_units} compute units" if device.compute_units else "")
        for device in trace.devices
    )
    return " and ".join(sorted(names))


def _keys(trace: Trace, numbers: dict[object, int]) -> Ints:
    """A number for each call, which calls of the same kind and size share across runs."""
    calls = trace.calls
    works = np.array([numbers.setdefault(work, len(numbers)) + 1 for work in trace.works] + [0])
    return (calls["bytes"] * 1_000_003 + works[calls["work"]]) * 64 + calls["kind"]  # type: ignore[no-any-return]


def _counterparts(wanted: Ints, keys: Ints) -> Ints:
    """For the n-th occurrence of each key in `wanted`, the position of its n-th occurrence in `keys`, or NONE."""
    own_order = np.argsort(wanted, kind="stable")
    order = np.argsort(keys, kind="stable")
    own = wanted[own_order]
    others = keys[order]
    position = np.searchsorted(others, own) + np.arange(len(own)) - np.searchsorted(own, own)
    exists = position < np.searchsorted(others, own, side="right")
    found = np.empty(len(own), np.int64)
    found[own_order] = np.where(exists, order[position.clip(0, len(order) - 1)], NONE)
    return found
