"""The causes that time is put down to, and the pieces of time that have one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple, TypeVar

K = TypeVar("K", bound=Hashable)

#: Each cause's name in `explain --json`, and in words.
CAUSES = {
    "compute": "computing",
    "sharing": "slowed by sharing",
    "enqueue": "enqueue calls",
    "enqueue_contention": "enqueue calls slowed by other callers",
    "launch": "launch latency",
    "dependency": "latency after a dependency",
    "overhead": "work-group overhead",
    "completion": "completion",
    "backlog": "waiting behind other kernels' ENDs",
    "parent_end": "waiting for the parent's END",
    "group_end": "waiting for the work-group's end",
    "event": "waiting for an event",
    "queue_order": "waiting for queue order",
    "channel": "waiting for a hardware channel",
    "compute_unit": "waiting for a free compute unit",
    "running_kernels": "waiting for the limit on running kernels",
    "launch_rate": "waiting for the limit on the launch rate",
    "round": "waiting for a scheduler round",
    "transfer": "transferring",
    "transfer_engine": "waiting for another transfer",
    "delay": "a command's own delay",
    "flush": "waiting for a flush",
    "host_queue": "waiting for room in a host queue",
    "host_call": "the host's OpenCL calls",
    "host_wait": "the host's own time",
    "host_wake": "waking the host",
    "arrival": "waiting for a request to arrive",
}


class Piece(NamedTuple):
    """A stretch of a critical path, in true ns.

    `activity` is what `command` (-1: the host) was doing. If a later command of the path was already waiting for
    that, `cause` is its wait; otherwise it is the activity. `limit` is the device key that was reached, if any.
    """

    start: int
    end: int
    cause: str
    activity: str
    command: int
    limit: str = ""


def totals(pieces: Iterable[Piece], key: Callable[[Piece], K]) -> dict[K, int]:
    """The time of the pieces under each key, longest first."""
    sums: Counter[K] = Counter()
    for piece in pieces:
        sums[key(piece)] += piece.end - piece.start
    return dict(sums.most_common())
