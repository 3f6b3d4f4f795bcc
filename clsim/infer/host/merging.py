"""Merging repeated recordings of one program by their medians."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from clsim.errors import InputError, Place
from clsim.infer.host.timing import Timing
from clsim.readers.recording.calls import NONE, Ints, Run
from clsim.readers.recording.rows import Kind


def typical_first(runs: Sequence[Run]) -> list[Run]:
    """The runs, led by the one whose calls the scenario will make: the first with the median number of commands."""
    for run in runs[1:]:
        if runs[0].kernels and not runs[0].kernels.keys() & run.kernels.keys():
            message = f"this recording has no kernel in common with {runs[0].file.path}"
            raise InputError(message, Place(run.file.path), "Import together only recordings of one program.")
        if (own := _device_names(run)) != (first := _device_names(runs[0])) and not run.is_counted:
            message = f"this was recorded on {own}, but {runs[0].file.path} on {first}"
            raise InputError(message, Place(run.file.path), "Import each by itself, or give both to `clsim compare`.")
    counts = [int(run.is_command.sum()) for run in runs]
    typical = runs[counts.index(sorted(counts)[len(counts) // 2])]
    return [typical, *(run for run in runs if run is not typical)]


def _device_names(run: Run) -> str:
    devices = sorted(f"{device.name} with {device.compute_units} compute units" for device in run.objects.devices)
    return " and ".join(devices)


def merge(runs: Sequence[Run], timings: Sequence[Timing]) -> tuple[Timing, list[str]]:
    """The first run's timing with each number replaced by its median over the runs, and notes on that.

    A call's counterpart in another run is the call of the same kind and size that comes after as many such calls.
    """
    if len(runs) == 1:
        return timings[0], []
    numbers: dict[object, int] = {}
    keys = [_keys(run, numbers) for run in runs]
    counterparts = [_counterparts(keys[0], other) for other in keys]

    def median(columns: list[Ints], known: list[Ints]) -> Ints:
        values = [np.where(rows == NONE, np.nan, column[rows]) for column, rows in zip(columns, known, strict=True)]
        values[0] = np.where(np.isnan(values).all(axis=0), columns[0], values[0])
        return np.rint(np.nanmedian(values, axis=0)).astype(np.int64)  # type: ignore[no-any-return]

    timed = [np.where(t.duration[rows] == NONE, NONE, rows) for t, rows in zip(timings, counterparts, strict=True)]
    # The host's time before a call is the same thing in another run only if the call before it is the same too.
    after_the_same = [np.where(rows == np.append(0, rows[:-1] + 1), rows, NONE) for rows in counterparts]
    latencies = [
        {key: int(np.median([timing.latencies[device].get(key, own[key]) for timing in timings])) for key in own}
        for device, own in enumerate(timings[0].latencies)
    ]
    merged = timings[0]._replace(
        own_time=median([timing.own_time for timing in timings], after_the_same),
        delay=median([timing.delay for timing in timings], counterparts),
        duration=median([timing.duration for timing in timings], timed),
        latencies=latencies,
    )
    notes = [f"Each time is the median of {len(runs):,} recordings."]
    differing = sum(not np.array_equal(np.sort(keys[0]), np.sort(other)) for other in keys)
    if differing:
        notes.append(
            f"The scenario makes the calls of {runs[0].file.path}, and {differing:,} of the other recordings made "
            "different ones. Each median is over the recordings that have the call."
        )
    return merged, notes


def _keys(run: Run, numbers: dict[object, int]) -> Ints:
    """A number for each call, which calls of the same kind and size share across runs."""
    calls = run.calls
    shapes = np.array([numbers.setdefault(shape, len(numbers)) for shape in run.objects.shapes] + [0])
    size = np.where(calls["kind"] == Kind.KERNEL, shapes[calls["detail"].clip(NONE, len(shapes) - 1)], calls["bytes"])
    return size * 64 + calls["kind"]  # type: ignore[no-any-return]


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
