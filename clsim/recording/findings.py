"""What a finished run shows that its recording lacks: a bad end, a kernel that crashed, launches that were tuned."""

from __future__ import annotations

import itertools
import math
import signal
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from clsim.errors import listed
from clsim.readers.recording import count_rows, rows
from clsim.readers.recording.container import RecordingFile
from clsim.recording.command import how_it_ended
from clsim.trace.calls import Flag, Kind

_PADDING = 0.1  # A range is padded to whole groups, so it may differ by this share between local sizes.
_WAITS = (Kind.FINISH, Kind.WAIT, Kind.POLL)
_FAULTS = ("SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGABRT", "SIGTRAP")


class _Launch(NamedTuple):
    name: str
    global_size: tuple[int, ...]
    local_size: tuple[int, ...]
    is_stamped: bool  # the program read its stamps
    is_awaited: bool  # before the next launch


def findings(file: RecordingFile, status: int, stands_in: bool) -> list[str]:
    """Sentences on what the recording lacks. `stands_in` is whether the device was not the one to predict."""
    lacks = []
    if status:
        lacks.append(f"The program {how_it_ended(status)}, so the recording may hold only a part of its work.")
        lacks += _failed_last_launch(file)
    kernel = running_kernel(file) if status else None
    if kernel and is_fault(status):
        lacks.append(
            f"It crashed while the kernel {kernel} was being counted. If it runs without clsim, count the rest with "
            f"--uncounted {kernel}."
        )
    elif kernel and status < 0:
        lacks.append(
            f"The kernel {kernel} had not finished. One whose work-groups wait for each other never does on a CPU."
        )
    if kernels := kernels_out_of_step(file):
        lacks.append(
            f"The results of {listed(kernels)} may be wrong, and so may all that follows from them: a CPU runs a warp "
            "in step only within one row of a work-group."
        )
    if stands_in and (kernels := _tuned_kernels(file)):
        lacks.append(
            f"The program seems to tune {listed(kernels)} by its own timings, which were not those of the device to "
            "predict. There it may choose other launches. Fix its choices, as by its options, and record again."
        )
    return lacks


def _failed_last_launch(file: RecordingFile) -> list[str]:
    calls = file.table("calls", rows.CALL)
    last = calls[calls["kind"] == Kind.KERNEL][-1:][["detail", "result"]].tolist()
    return [
        f"Its last launch, of {_shapes(file)[shape].name}, failed with error {code}." for shape, code in last if code
    ]


def is_fault(status: int) -> bool:
    """Whether a command with this status crashed, as opposed to exiting or being stopped. A shell adds 128."""
    return any(status in (-number, 128 + number) for number in (getattr(signal, name) for name in _FAULTS))


def running_kernel(file: RecordingFile) -> str | None:
    """The first kernel of a counted run that was launched and never finished."""
    calls = file.table("calls", rows.CALL)
    launches = file.table("announced", rows.ANNOUNCED)
    launches = launches[~np.isin(launches["id"], calls["id"][calls["result"] != 0])]
    finished = np.append(file.table("stamps", rows.STAMPS)["id"], file.table("count_launches", count_rows.LAUNCH)["id"])
    unfinished = launches["shape"][~np.isin(launches["id"], finished)]
    return _shapes(file)[int(unfinished[0])].name if len(unfinished) else None


def kernels_out_of_step(file: RecordingFile) -> list[str]:
    """The kernels that rely on a warp's running in step, in groups whose rows are shorter than a warp.

    The CPU runs only one row of a group at a time.
    """
    facts = [note["facts"] for note in file.notes("counted_kernel")]
    warps = {each["name"]: each["in_step"] for each in facts if each.get("in_step")}
    launches = _shapes(file).values() if warps else ()
    return sorted(
        {name for name, _, (row, *more), *_ in launches if name in warps and row % warps[name] and max(more) > 1}
    )


def _tuned_kernels(file: RecordingFile) -> list[str]:
    """The kernels whose launches the program seems to have chosen by timing them."""
    launches = _launches(file)
    by_name = defaultdict(list)
    for launch in launches:
        by_name[launch.name].append(launch)
    tuned = [name for name, own in by_name.items() if _settles(own)]
    tuned += [name for name, row in itertools.groupby(launches, lambda launch: launch.name) if _adjusts(list(row))]
    # It compares launches by their stamps, and then goes on with one of them and reads no more.
    stamped = [at for at, launch in enumerate(launches) if launch.is_stamped]
    tried = {launches[at][:3] for at in stamped}
    later = Counter(launch[:3] for launch in launches[stamped[-1] + 1 :]) if stamped else Counter()
    if not tried <= later.keys():
        names = {name for name, *_ in tried}
        tuned += [each[0] for each, times in later.items() if each[0] in names and (times > 1 or each not in tried)]
    return list(dict.fromkeys(tuned))


def _settles(launches: list[_Launch]) -> bool:
    """Whether it waits for launches of about one range with several local sizes, and then keeps to one of them."""
    last = launches[-1]
    items = _items(last)
    times = Counter(launch.local_size for launch in launches)
    tried = {each.local_size for each in launches if each.is_awaited and abs(_items(each) - items) <= _PADDING * items}
    others = tried - {last.local_size}
    return bool(others) and all(times[last.local_size] > times[size] for size in others)


def _adjusts(row: list[_Launch]) -> bool:
    """Whether it reads the stamps of each of these launches in a row, and changes their sizes.

    The passes of a reduction or a wavefront change their size too, but never try one twice.
    """
    sizes = [launch[1:3] for launch in row if launch.is_stamped and launch.is_awaited]
    return len(set(sizes)) > 1 and any(one == following for one, following in itertools.pairwise(sizes))


def _items(launch: _Launch) -> int:
    return math.prod(filter(None, launch.global_size))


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
