"""The table of the host's calls: a row for each, with the stamps of the command that it enqueued."""

from __future__ import annotations

from enum import IntEnum, IntFlag
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Table = NDArray[np.void]

#: In place of an index or a time that does not exist, or is not known.
NONE = -1
STAMPS = ("queued", "submit", "start", "end", "complete")


class Kind(IntEnum):
    """What a call did. Those below `CREATE_USER_EVENT` enqueue a command."""

    KERNEL = 1
    READ = 2
    WRITE = 3
    COPY = 4
    FILL = 5
    MAP = 6
    UNMAP = 7
    MIGRATE = 8
    MARKER = 9
    BARRIER = 10
    NATIVE_KERNEL = 11
    COMMAND_BUFFER = 12
    OTHER_COMMAND = 13
    CREATE_USER_EVENT = 32
    SET_USER_EVENT = 33
    FLUSH = 34
    FINISH = 35
    WAIT = 36
    POLL = 37
    CALLBACK = 38
    BUILD = 39
    SET_DEFAULT_QUEUE = 40
    #: A buffer, an image or SVM is created. TO_DEVICE: the call copies the host's data for it (CL_MEM_COPY_HOST_PTR).
    ALLOCATE = 41
    #: The next command of the thread is the first to use the memory whose ALLOCATE has the id `detail`. The row takes
    #: no time. TO_DEVICE: the host's data is uploaded now (CL_MEM_COPY_HOST_PTR or CL_MEM_USE_HOST_PTR).
    FIRST_USE = 42
    #: The program asked for an event's status and found it complete, but had not been waiting for that as in a POLL.
    LOOK = 43
    #: The last release of memory that a command has used. `detail` is as in FIRST_USE, and its wait list the last use.
    RELEASE = 44
    #: Only of a profiler: a call that waits, for what its `detail`, a Scope, says.
    BLOCKED = 63


class Flag(IntFlag):
    """Facts about a command."""

    BLOCKING = 1
    TO_HOST = 2
    TO_DEVICE = 4
    PINNED = 8
    IMAGE = 16
    SVM = 32
    UNTOUCHED = 64  # most of the host's pages had never been touched
    EVENT = 128  # the program asked for its event
    # No recording's file holds these.
    HAS_CHILDREN = 256
    ESTIMATED = 512  # its stamps are a share of those of its command buffer
    IMPLICIT = 1024  # an upload that a GPU's driver would make by itself, and that a CPU's does not


class Scope(IntEnum):
    """What a profiler says that a call waited for."""

    LISTED = 0  # the commands of its wait list
    DEVICE = 1  # all commands of its queue's device, or of some device
    QUEUE = 2  # all of its queue, or of some queue
    EVENTS = 3  # some events
    PERHAPS = 4  # possibly nothing, as with cudaFree


#: Times are nanoseconds on the host's clock, from the first call or stamp.
CALL = np.dtype(
    [
        ("id", "u4"),  # of its command or user event, by which wait lists and groups know it; otherwise 0
        ("kind", "u1"),
        ("flags", "u2"),
        ("thread", "i4"),  # counted from 0, over all processes
        ("queue", "i4"),  # an index into the queues
        ("work", "i4"),  # of a kernel or a transfer: an index into the works
        ("detail", "i4"),  # a user event's status, a Scope, or a number that grows from one enqueue to the next
        ("status", "i4"),  # of a command: 0, or negative if it failed
        ("buffer", "u4"),  # not 0, and the same, for all commands that one call enqueued: a command buffer or a graph
        ("first_wait", "i4"),  # its wait list is `waited[first_wait:first_wait + waits]`
        ("waits", "i4"),
        ("bytes", "i8"),
        ("called", "i8"),
        ("returned", "i8"),
        ("recording", "i8"),  # the recorder's own time since the thread's call before
        ("building", "i8"),  # the time in builds since the thread's call before
        ("rehearsed", "i8"),  # how much later its kernel started because the recorder ran it once before
        *((stamp, "i8") for stamp in STAMPS),
    ]
)
#: The calls that do nothing but wait.
WAITS = (Kind.FINISH, Kind.WAIT, Kind.POLL, Kind.CALLBACK, Kind.RELEASE)


class WaitLists(NamedTuple):
    """An entry for each event of each wait list."""

    waiter: Ints  # a row of the calls
    awaited: Ints  # the row that made the event


def blank_calls(count: int, **columns: Any) -> Table:
    """Rows with these values. They have no other queue, work or stamps."""
    calls = np.zeros(count, CALL)
    for name, values in (dict.fromkeys(("queue", "work", *STAMPS), NONE) | columns).items():
        calls[name] = values
    return calls


def new_ids(calls: Table, waited: NDArray[np.uint32], count: int) -> Ints:
    """Ids for further rows, which no call has and none waits for."""
    return max(int(calls["id"].max()), int(waited.max(initial=0))) + 1 + np.arange(count)


def wait_lists(calls: Table, waited: NDArray[np.uint32]) -> WaitLists:
    """List by list, without the events that no call of the table made."""
    counts = calls["waits"].astype(np.int64)
    waiter = np.repeat(np.arange(len(counts)), counts)
    entry = np.arange(len(waiter)) + (calls["first_wait"] - (np.cumsum(counts) - counts))[waiter]
    awaited = find(calls["id"], waited[entry])
    return WaitLists(waiter[awaited != NONE], awaited[awaited != NONE])


def set_wait_lists(calls: Table, waiter: Ints, awaited: NDArray[Any]) -> NDArray[np.uint32]:
    """Make each row of `waiter` wait for the id beside it, and for nothing else. Returns the new `waited`."""
    calls["waits"] = np.bincount(waiter, minlength=len(calls))
    calls["first_wait"] = np.cumsum(calls["waits"]) - calls["waits"]
    return awaited[np.argsort(waiter, kind="stable")].astype(np.uint32)


def find(keys: NDArray[Any], wanted: NDArray[Any]) -> Ints:
    """The position of each wanted value among `keys`, or NONE. The value 0 is never found."""
    if not len(keys) or not len(wanted):
        return np.full(len(wanted), NONE)
    order = np.argsort(keys, kind="stable")
    found = order[np.minimum(np.searchsorted(keys[order], wanted), len(keys) - 1)]
    return np.where((keys[found] == wanted) & (wanted != 0), found, NONE)


def moments(calls: Table) -> Ints:
    """When each call took effect: a command's QUEUED, and otherwise the start of the call, or else its START."""
    called = calls["called"]
    queued = np.where(calls["queued"] == NONE, calls["start"], calls["queued"])
    return np.where(called == NONE, queued, np.where(queued == NONE, called, queued.clip(called, calls["returned"])))


def has_run(calls: Table) -> Mask:
    """Which calls enqueued a kernel or a transfer that has usable stamps."""
    return (calls["start"] != NONE) & (calls["work"] != NONE)  # type: ignore[no-any-return]


def follows_in_buffer(calls: Table) -> Mask:
    """Which commands were enqueued by the same call as an earlier row's."""
    buffer = calls["buffer"]
    follows: Mask = buffer != 0
    rows = np.flatnonzero(follows)
    follows[rows[np.unique(buffer[rows], return_index=True)[1]]] = False
    return follows


def by_first_appearance(values: NDArray[Any]) -> tuple[list[int], Ints]:
    """The distinct values in the order in which they first appear, and each element's position among them."""
    distinct, first, inverse = np.unique(values, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return distinct[order].tolist(), np.argsort(order)[inverse]


def groups_of(values: NDArray[Any]) -> dict[int, Ints]:
    """The positions of each distinct value, ascending."""
    order = np.argsort(values, kind="stable")
    distinct, first = np.unique(values[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, first[1:]), strict=False))
