"""What a finished run shows that its recording lacks: a kernel that crashed, or launches that the program tuned."""

from __future__ import annotations

import itertools
import signal
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from clsim.readers.recording import count_rows, rows
from clsim.readers.recording.container import RecordingFile
from clsim.readers.recording.rows import Flag, Kind

_TRIED_LOCAL_SIZES = 3
_WAITS = (Kind.FINISH, Kind.WAIT, Kind.POLL)
_FAULTS = ("SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGABRT", "SIGTRAP")


class _Launch(NamedTuple):
    name: str
    global_size: tuple[int, ...]
    local_size: tuple[int, ...]
    is_stamped: bool  # the program read its stamps
    is_awaited: bool  # before the next launch


def is_fault(status: int) -> bool:
    """Whether a command with this status crashed, as opposed to exiting or being stopped. A shell adds 128."""
    return any(status in (-number, 128 + number) for number in (getattr(signal, name) for name in _FAULTS))


def running_kernel(file: RecordingFile) -> str | None:
    """The first kernel that was launched and never finished."""
    calls = file.table("calls", rows.CALL)
    launches = calls[(calls["kind"] == Kind.KERNEL) & (calls["result"] == 0)]
    finished = np.append(file.table("stamps", rows.STAMPS)["id"], file.table("count_launches", count_rows.LAUNCH)["id"])
    unfinished = launches["detail"][~np.isin(launches["id"], finished)]
    return _shapes(file)[int(unfinished[0])].name if len(unfinished) else None


def tuned_kernels(file: RecordingFile) -> list[str]:
    """The kernels whose launches the program seems to have chosen by timing them.

    A tuner launches one kernel several times in a row, waits for each launch, and changes its sizes.
    """
    trials = defaultdict(list)
    for name, row in itertools.groupby(_launches(file), lambda launch: launch.name):
        if len(awaited := [launch for launch in row if launch.is_awaited]) > 1:
            trials[name].append(awaited)
    return [name for name, tried in trials.items() if any(map(_is_tuning, tried))]


def _is_tuning(row: list[_Launch]) -> bool:
    local_sizes = defaultdict(set)
    for launch in row:
        local_sizes[launch.global_size].add(launch.local_size)
    if max(map(len, local_sizes.values())) >= _TRIED_LOCAL_SIZES:
        return True
    # The passes of a reduction or a wavefront change their size too, but never try one twice.
    sizes = [(launch.global_size, launch.local_size) for launch in row if launch.is_stamped]
    return len(set(sizes)) > 1 and any(one == following for one, following in itertools.pairwise(sizes))


def _shapes(file: RecordingFile) -> dict[int, _Launch]:
    names = {note["id"]: note["name"] for note in file.notes("kernel")}
    table = file.table("shapes", rows.SHAPE)
    columns = (table[name].tolist() for name in ("id", "kernel", "global_size", "local_size"))
    unknown = _Launch("?", (), (), False, False)
    return defaultdict(
        lambda: unknown,
        {
            shape: _Launch(names.get(kernel, "?"), tuple(whole), tuple(local), False, False)
            for shape, kernel, whole, local in zip(*columns, strict=True)
        },
    )


def _launches(file: RecordingFile) -> list[_Launch]:
    calls = file.table("calls", rows.CALL)
    calls = calls[calls["result"] == 0]
    waits = np.cumsum(np.isin(calls["kind"], _WAITS) | (calls["flags"] & Flag.BLOCKING > 0))
    own = np.flatnonzero(calls["kind"] == Kind.KERNEL)
    is_awaited = np.diff(waits[own], append=waits[-1:]) > 0
    is_stamped = np.isin(calls["id"][own], file.table("stamps_read", rows.WAIT))
    shapes = _shapes(file)
    return [
        _Launch(*shapes[shape][:3], stamped, awaited)
        for shape, stamped, awaited in zip(
            calls["detail"][own].tolist(), is_stamped.tolist(), is_awaited.tolist(), strict=True
        )
    ]
