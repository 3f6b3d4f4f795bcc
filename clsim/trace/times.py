"""Each kernel's and transfer's times, measured or simulated: what `validate`, `calibrate` and `compare` sum up."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clsim.errors import InputError, Place
from clsim.timeline.run import Run
from clsim.trace.calls import NONE, Ints, Kind, groups_of
from clsim.trace.forest import HOST, Forest
from clsim.trace.groups import Counts
from clsim.trace.trace import Trace


class NoTimesError(InputError):
    """The recording holds counts of work."""


class LaunchTimes(NamedTuple):
    """The launches of one kernel, or the transfers of one name, that have usable stamps.

    They come in order of `start`, which is None where some have no place on the host's clock.
    """

    end_minus_start: Ints
    complete_minus_start: Ints
    start: Ints | None = None

    @staticmethod
    def of(start: Ints, end: Ints, complete: Ints) -> LaunchTimes:
        """From the stamps of the launches, in any order."""
        order = start.argsort(kind="stable")
        return LaunchTimes((end - start)[order], (complete - start)[order], start[order])

    @property
    def busy_ns(self) -> float | None:
        """How long any of them ran. Launches that overlap count once."""
        return None if self.start is None else covered(self.start, self.start + self.end_minus_start)


def covered(start: Ints, end: Ints) -> int:
    """The length of the union of some times, which come in order of `start`."""
    latest = np.maximum.accumulate(end)
    return int((latest - np.maximum(start, np.append(start[:1], latest[:-1]))).clip(0).sum())


def deviation(times: NDArray[Any]) -> float | None:
    """The sample's standard deviation. One time has none."""
    return float(times.std(ddof=1)) if len(times) > 1 else None


def simulated_times(run: Run, rows: Mapping[str, Ints]) -> dict[str, LaunchTimes]:
    """The times that the device would report for these rows of a simulated run, as far as they completed."""
    commands = run.commands
    done = {name: own[commands["end_minus_start_ns"][own] >= 0] for name, own in rows.items()}
    stamps = [commands[f"{stamp}_ns"] for stamp in ("start", "end", "complete")]
    return {name: LaunchTimes.of(*(column[own] for column in stamps)) for name, own in done.items() if len(own)}


def kernel_times(trace: Trace) -> dict[str, LaunchTimes]:
    """Each kernel's times, by its name in scenarios. Children count too. Raises `NoTimesError` for counts."""
    times = _times(trace, is_kernel=True)
    if forest := forest_of(trace):
        rows = np.flatnonzero((forest.parent != HOST) & (forest.groups > 0) & (forest.captured[:, 0] >= 0))
        names = np.array(forest.kernel)[rows]
        for name in dict.fromkeys(names.tolist()):
            pairs = forest.captured[rows[names == name]]
            by_host = np.stack(times[name][:2], 1) if name in times else pairs[:0]
            times[name] = LaunchTimes(*np.concatenate((by_host, pairs)).T)
    return times


def transfer_times(trace: Trace) -> dict[str, LaunchTimes]:
    """The same for transfers."""
    return _times(trace, is_kernel=False)


def whole_time(trace: Trace) -> tuple[int, str | None]:
    """How long the run took, and the root kernel if that is what it is the COMPLETE−START of.

    Otherwise it is from the first QUEUED, or START where that is unknown, to the last COMPLETE.
    """
    commands = trace.commands
    if not len(commands):
        raise InputError("no command of this recording has usable times", Place(trace.file))
    first = commands[0]
    if (
        (trace.has_all_calls or trace.groups)
        and len(commands) == 1
        and trace.works[first["work"]].is_kernel
        and not first["is_estimated"]
    ):
        return int(first["complete"] - first["start"]), trace.names[first["work"]]
    began = np.where(commands["queued"] == NONE, commands["start"], commands["queued"])
    return int(commands["complete"].max() - began.min()), None


def forest_of(trace: Trace) -> Forest | None:
    """The launch trees among a trace's groups, timed or counted."""
    trees = trace.groups.trees if isinstance(trace.groups, Counts) else trace.groups
    return trees.forest if trees else None


def count_launches(trace: Trace) -> int:
    """How many kernels ran: those of the host, and children."""
    forest = forest_of(trace)
    children = int(((forest.parent != HOST) & (forest.groups > 0)).sum()) if forest else 0
    return int(trace.of_kind(Kind.KERNEL).sum()) + len(trace.children) + children


def _times(trace: Trace, is_kernel: bool) -> dict[str, LaunchTimes]:
    if trace.is_counted:
        hint = "Record it again without --count."
        raise NoTimesError("this recording holds counts of work, and no times", Place(trace.file), hint)
    commands = trace.commands
    names = list(dict.fromkeys(trace.names))
    numbers = {name: number for number, name in enumerate(names)}
    of_work = [
        numbers[name] if it.is_kernel == is_kernel else NONE for it, name in zip(trace.works, trace.names, strict=True)
    ]
    named = np.where(commands["is_estimated"], NONE, np.array(of_work, np.int64)[commands["work"]])
    stamps = [commands[stamp] for stamp in ("start", "end", "complete")]
    times = {
        names[number]: LaunchTimes.of(*(column[rows] for column in stamps))
        for number, rows in groups_of(named).items()
        if number != NONE
    }
    return times if trace.has_clock else {name: own._replace(start=None) for name, own in times.items()}
