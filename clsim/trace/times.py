"""What a trace measured: each kernel's and transfer's times, and the whole's."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from clsim.errors import InputError, Place
from clsim.trace.calls import NONE, Ints, Kind, groups_of
from clsim.trace.forest import HOST, Forest
from clsim.trace.groups import Counts
from clsim.trace.trace import Trace


class Times(NamedTuple):
    """The launches of one kernel, or the transfers of one name, that have usable stamps."""

    end_minus_start: Ints
    complete_minus_start: Ints


def kernel_times(trace: Trace) -> dict[str, Times]:
    """Each kernel's times, by its name in scenarios. Children count too. Raises `InputError` for counts."""
    times = _times(trace, is_kernel=True)
    if forest := forest_of(trace):
        rows = np.flatnonzero((forest.parent != HOST) & (forest.groups > 0) & (forest.captured[:, 0] >= 0))
        names = np.array(forest.kernel)[rows]
        for name in dict.fromkeys(names.tolist()):
            pairs = forest.captured[rows[names == name]]
            by_host = np.stack(times[name], 1) if name in times else pairs[:0]
            times[name] = Times(*np.concatenate((by_host, pairs)).T)
    return times


def transfer_times(trace: Trace) -> dict[str, Times]:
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
        trace.has_all_calls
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


def _times(trace: Trace, is_kernel: bool) -> dict[str, Times]:
    if trace.is_counted:
        hint = "Record it again without --count."
        raise InputError("this recording holds counts of work, and no times", Place(trace.file), hint)
    commands = trace.commands
    names = list(dict.fromkeys(trace.names))
    numbers = {name: number for number, name in enumerate(names)}
    of_work = [
        numbers[name] if it.is_kernel == is_kernel else NONE for it, name in zip(trace.works, trace.names, strict=True)
    ]
    named = np.where(commands["is_estimated"], NONE, np.array(of_work, np.int64)[commands["work"]])
    own, whole = (commands[stamp] - commands["start"] for stamp in ("end", "complete"))
    return {names[number]: Times(own[rows], whole[rows]) for number, rows in groups_of(named).items() if number != NONE}
