"""The commands that a scenario calls transfers: all that are neither kernels nor markers."""

from __future__ import annotations

import numpy as np

from clsim.readers.recording.calls import NONE, Ints, Run
from clsim.readers.recording.rows import Flag, Kind

DIRECTIONS = ("write", "read", "copy")
_KINDS = {
    Kind.READ: "read",
    Kind.WRITE: "write",
    Kind.COPY: "copy",
    Kind.FILL: "fill",
    Kind.MAP: "map",
    Kind.UNMAP: "unmap",
    Kind.MIGRATE: "migrate",
    Kind.NATIVE_KERNEL: "native_kernel",
    Kind.OTHER_COMMAND: "other_command",
    Kind.COMMAND_BUFFER: "command_buffer",  # one that holds no kernel
}
NAMES = tuple(f"{name}{memory}" for name in _KINDS.values() for memory in ("", "_image", "_svm"))


def transfers(run: Run) -> tuple[Ints, Ints]:
    """For each call an index into NAMES and one into DIRECTIONS. Both are NONE for a call that is no transfer."""
    calls = run.calls
    flags = run.calls["flags"]
    number = np.full(max(Kind) + 1, NONE)
    number[list(_KINDS)] = range(len(_KINDS))
    number = number[calls["kind"]]
    with_kernels = [index for index, launches in enumerate(run.objects.command_buffers) if launches]
    number[(calls["kind"] == Kind.COMMAND_BUFFER) & np.isin(calls["detail"], with_kernels)] = NONE
    name = 3 * number + np.select([flags & Flag.IMAGE > 0, flags & Flag.SVM > 0], [1, 2], 0)
    direction = np.select([flags & Flag.TO_DEVICE > 0, flags & Flag.TO_HOST > 0], [0, 1], 2)
    return np.where(number == NONE, NONE, name), np.where(number == NONE, NONE, direction)


def moved_bytes(run: Run) -> Ints:
    """The bytes of each call. A mapping that is to be overwritten moves none, nor does the end of one that was read."""
    calls = run.calls
    is_idle = run.of_kind(Kind.MAP, Kind.UNMAP, Kind.MIGRATE) & (calls["flags"] & (Flag.TO_HOST | Flag.TO_DEVICE) == 0)
    return np.where(is_idle, 0, calls["bytes"])
