"""Reading the host's side of a recording: one table of calls, with the stamps of the commands that they made."""

from __future__ import annotations

import functools
from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clsim.errors import InputError, Place
from clsim.readers.recording import rows
from clsim.readers.recording.clock import clock_offsets
from clsim.readers.recording.container import RecordingFile
from clsim.readers.recording.objects import Objects, read_objects
from clsim.readers.recording.rows import Kind
from clsim.trace.trace import short_names

Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Table = NDArray[np.void]

NONE = -1
STAMPS = ("queued", "submit", "start", "end", "complete")
_LONGEST_SPAN = 2**53
_STAMP_ONLY_NS = 2_000  # an END−START below this holds no kernel

#: A call of the host. Times are nanoseconds on the host's clock, from the first call; NONE where there is no stamp.
CALL = np.dtype(
    [
        ("id", "u4"),  # of its command or user event, as the other streams know it
        ("kind", "u1"),
        ("flags", "u1"),
        ("thread", "i4"),  # counted from 0 in the order of their first calls, over all processes
        ("queue", "i4"),  # an index into `objects.queues`, or NONE
        ("detail", "i4"),  # an index into `objects.shapes` or `objects.command_buffers`, or a user event's status
        ("status", "i4"),  # of a command: 0, or negative if it failed
        ("first_wait", "i4"),  # its wait list is `waited[first_wait:first_wait + waits]`
        ("waits", "i4"),
        ("bytes", "i8"),
        ("called", "i8"),
        ("returned", "i8"),
        ("recording", "i8"),  # the recorder's own time since the thread's call before, and within this one
        ("building", "i8"),  # the time in builds since the thread's call before
        *((stamp, "i8") for stamp in STAMPS),
    ]
)


class WaitLists(NamedTuple):
    """An entry for each event of each wait list, list by list."""

    waiter: Ints  # a row of the calls
    awaited: Ints  # the row that made the event


@dataclass(frozen=True, eq=False)
class Run:
    """One recorded run of a program. `calls` has the calls that succeeded, in the order in which they were made."""

    file: RecordingFile
    objects: Objects
    calls: Table
    waited: NDArray[np.uint32]  # the ids of the events in wait lists
    notes: list[str]  # what the recording lacks
    unfinished: int  # commands that are left out since the recording ends before they do
    refused: int  # enqueue calls that failed
    origin: int  # the host's clock at the first call
    busy_until: int = NONE  # where this is a part of a run, when the commands before it were complete

    @property
    def is_counted(self) -> bool:
        """Whether its kernels were slowed down to count their work, so that its times mean nothing."""
        return bool(self.file.notes("counted"))

    @functools.cached_property
    def kernels(self) -> dict[str, str]:
        """Each kernel's name in the program, to the one that scenarios and measurements use."""
        return short_names(shape.kernel for shape in self.objects.shapes)

    def of_kind(self, *kinds: Kind) -> Mask:
        """Which calls are of any of these kinds."""
        return np.isin(self.calls["kind"], kinds)

    @property
    def is_command(self) -> Mask:
        """Which calls enqueued a command."""
        return self.calls["kind"] < Kind.CREATE_USER_EVENT

    def rows_of(self, ids: NDArray[Any]) -> Ints:
        """The row that made each of these commands or user events, or NONE."""
        return find(self.calls["id"], ids)

    @functools.cached_property
    def wait_lists(self) -> WaitLists:
        """Without the events that no call of the table made."""
        counts = self.calls["waits"].astype(np.int64)
        waiter = np.repeat(np.arange(len(counts)), counts)
        entry = np.arange(len(waiter)) + (self.calls["first_wait"] - (np.cumsum(counts) - counts))[waiter]
        awaited = self.rows_of(self.waited[entry])
        return WaitLists(waiter[awaited != NONE], awaited[awaited != NONE])


def find(keys: NDArray[Any], wanted: NDArray[Any]) -> Ints:
    """The position of each wanted value among `keys`, or NONE. The value 0 is never found."""
    if not len(keys):
        return np.full(len(wanted), NONE)
    order = np.argsort(keys, kind="stable")
    found = order[np.minimum(np.searchsorted(keys[order], wanted), len(keys) - 1)]
    return np.where((keys[found] == wanted) & (wanted != 0), found, NONE)


def moments(calls: Table) -> Ints:
    """When each call took effect: a command's QUEUED, and otherwise the start of the call."""
    return np.where(calls["queued"] == NONE, calls["called"], calls["queued"].clip(calls["called"], calls["returned"]))


def read_run(file: RecordingFile) -> Run:
    """The host's calls that a file holds. Raises `InputError` if it is damaged, or holds no command that finished."""
    written, first_wait, waited = _written(file)
    failed = Counter(written["result"][(written["result"] != 0) & (written["kind"] < Kind.CREATE_USER_EVENT)].tolist())
    kept = (written["result"] == 0) | ((written["kind"] == Kind.WAIT) & (written["waits"] > 0))
    kept &= (written["kind"] != Kind.BUILD) & (written["kind"] < Kind.ALLOCATE)
    objects = read_objects(file, written, kept)
    calls = np.zeros(len(written), CALL)
    for name in ("id", "kind", "flags", "thread", "waits", "bytes", "called", "returned"):
        calls[name] = written[name]
    calls["first_wait"] = first_wait
    calls["recording"] = written["recording_before"] + written["recording_within"]
    in_call = written["returned"] - written["called"] - written["recording_within"]
    calls["building"] = np.where(written["kind"] == Kind.BUILD, in_call, 0)
    calls["queue"] = find(objects.queue_ids, written["queue"])
    calls["detail"] = objects.details(written)
    waited = _callbacks_as_waits(calls, written["detail"], waited)
    del written, first_wait, in_call

    is_command = calls["kind"] < Kind.CREATE_USER_EVENT
    needs_queue = is_command | np.isin(calls["kind"], (Kind.FLUSH, Kind.FINISH, Kind.SET_DEFAULT_QUEUE))
    is_described = (calls["queue"] != NONE) | ~needs_queue
    is_described &= (calls["detail"] != NONE) | ~np.isin(calls["kind"], (Kind.KERNEL, Kind.COMMAND_BUFFER))
    # OpenCL 1.1's barriers have no event to ask.
    is_finished = _add_stamps(calls, file, objects) | ~is_command | (calls["kind"] == Kind.BARRIER)
    unfinished = int((kept & is_command & ~(is_finished & is_described)).sum())
    calls = _in_order(calls, kept & is_finished & is_described)
    if not (calls["kind"] < Kind.MARKER).any() and not (calls["kind"] > Kind.BARRIER)[calls["start"] != NONE].any():
        why = f"none of its {unfinished:,} commands had finished when it ends" if unfinished else "it holds no command"
        raise InputError(f"the recording has nothing to read: {why}", Place(file.path), " ".join(file.lacks()))

    origin = _count_from_first_call(calls, file)
    notes = file.lacks() + _start_command_buffers(calls)
    if unfinished:
        notes.append(f"Commands that had not finished when the recording ends are left out: {unfinished:,}.")
    if failed:
        codes = ", ".join(f"{count:,} with code {code}" for code, count in failed.items())
        notes.append(f"Enqueue calls of the host FAILED ({codes}). They are left out.")
    return Run(file, objects, calls, waited, notes, unfinished, failed.total(), origin)


def _written(file: RecordingFile) -> tuple[Table, Ints, NDArray[np.uint32]]:
    """The rows of all processes, where each row's wait list starts, and the wait lists."""
    lists = file.tables("waits", rows.WAIT)
    tables = [np.empty(0, rows.CALL)]
    firsts = [np.empty(0, np.int64)]
    pools = [np.empty(0, rows.WAIT)]
    for process, table in file.tables("calls", rows.CALL).items():
        pool = lists.get(process, pools[0])
        ends = np.cumsum(table["waits"], dtype=np.int64)
        whole = np.searchsorted(ends, len(pool), side="right")  # in a file that is cut short, not all
        tables.append(table[:whole])
        firsts.append((ends - table["waits"])[:whole] + sum(map(len, pools)))
        pools.append(pool)
    written = tables[1] if len(tables) == 2 else np.concatenate(tables)
    times = [written[name] for name in ("bytes", "called", "recording_before", "recording_within")]
    is_wrong = ~np.isin(written["kind"], list(Kind)) | (written["returned"] < written["called"])
    is_wrong |= (written["returned"] >= 2**62) | np.any([(time < 0) | (time >= 2**62) for time in times], axis=0)
    if is_wrong.any():
        raise file.damaged(f"call {is_wrong.argmax():,} is impossible")
    return written, np.concatenate(firsts), np.concatenate(pools)


def _callbacks_as_waits(calls: Table, command: NDArray[Any], waited: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """Give each callback its command as a wait list, and return the lists with these added."""
    callbacks = np.flatnonzero(calls["kind"] == Kind.CALLBACK)
    calls["first_wait"][callbacks] = len(waited) + np.arange(len(callbacks))
    calls["waits"][callbacks] = 1
    return np.concatenate((waited, command[callbacks]))


def _add_stamps(calls: Table, file: RecordingFile, objects: Objects) -> Mask:
    """Fill in each command's status and stamps, and return which calls have a status."""
    for stamp in STAMPS:
        calls[stamp] = NONE
    collected = file.table("stamps", rows.STAMPS)
    found = find(collected["id"], calls["id"])
    has_status: Mask = found != NONE
    calls["status"][has_status] = collected["status"][found[has_status]]
    device = np.array([queue.device for queue in objects.queues] + [NONE])[calls["queue"]]
    for each in range(len(objects.devices)):
        own = np.flatnonzero(has_status & (device == each))
        queued, submit, start, end, complete = collected["stamps"][found[own]].T
        is_usable = (start > 0) & (end >= start) & (end - start < _LONGEST_SPAN)
        # A stamp that the runtime lacks, or that is out of order, takes the value of its neighbour.
        is_out_of_order = (queued <= 0) | (queued > start)
        queued[is_out_of_order] = start[is_out_of_order]
        complete[complete >= end + _LONGEST_SPAN] = 0
        stamps: list[Ints] = [queued, submit.clip(queued, start), start, end, complete]
        own = own[is_usable]
        offset = clock_offsets(calls["called"][own], calls["returned"][own], queued[is_usable])
        for stamp, values in zip(STAMPS, stamps, strict=True):
            calls[stamp][own] = values[is_usable] + offset
    calls["complete"] = np.maximum(calls["complete"], calls["end"])
    return has_status


def _start_command_buffers(calls: Table) -> list[str]:
    """Give a START to command buffers that the runtime stamps only as they end, as Intel's does, and say so."""
    buffers = (calls["kind"] == Kind.COMMAND_BUFFER) & (calls["start"] != NONE)
    free = calls["queued"].copy() if buffers.any() else calls["queued"]
    for queue in np.unique(calls["queue"][buffers]).tolist():
        rows = np.flatnonzero(calls["queue"] == queue)
        free[rows[1:]] = np.maximum(free[rows[1:]], np.maximum.accumulate(calls["complete"][rows])[:-1])
    took = (calls["end"] - calls["start"])[buffers]
    waited = (calls["start"] - free)[buffers]
    if not buffers.any() or np.median(took) > min(_STAMP_ONLY_NS, np.median(waited)):
        return []
    calls["start"][buffers] = np.minimum(free, calls["start"])[buffers]
    return ["The runtime stamps only the end of a command buffer. It is taken to start when its queue is free."]


def _in_order(calls: Table, kept: Mask) -> Table:
    """The kept calls by time, with threads renumbered. What the others spent goes to the next that is kept."""
    by_thread = np.argsort(calls["thread"], kind="stable")
    thread = calls["thread"][by_thread]
    kind = calls["kind"][by_thread]
    follows = np.append(False, thread[1:] == thread[:-1])
    # A program that does other things between its questions has waited only since the last of those.
    polls = np.flatnonzero((kind == Kind.POLL) & follows)
    since = np.maximum(calls["called"][by_thread[polls]], calls["returned"][by_thread[polls - 1]])
    calls["called"][by_thread[polls]] = np.minimum(since, calls["returned"][by_thread[polls]])
    # A callback matters only if it makes calls.
    is_idle = (kind == Kind.CALLBACK) & np.append(~follows[1:] | (kind[1:] == Kind.CALLBACK), True)
    chosen = np.flatnonzero(kept[by_thread] & ~is_idle)
    for spent in (calls["recording"], calls["building"]):
        total = np.cumsum(spent[by_thread])
        at_thread_start = np.maximum.accumulate(np.where(follows, 0, total - spent[by_thread]))
        before = np.maximum(np.append(0, total[chosen])[:-1], at_thread_start[chosen])
        spent[by_thread[chosen]] = total[chosen] - before

    order = np.sort(by_thread[chosen])
    order = order[np.argsort(moments(calls)[order], kind="stable")]
    for name in CALL.names or ():  # column by column, so that a large table is never in memory twice
        calls[name][: len(order)] = calls[name][order]
    calls = calls[: len(order)]
    calls["thread"] = threads_by_first_call(calls["thread"])
    return calls


def _count_from_first_call(calls: Table, file: RecordingFile) -> int:
    """Make all times count from the first call, and return the host's clock at that moment."""
    origin = int(min(calls["called"].min(), calls["queued"][calls["queued"] != NONE].min(initial=2**62)))
    if max(calls["returned"].max(), calls["complete"].max()) - origin >= _LONGEST_SPAN:
        raise file.damaged("its times span more than 100 days")
    has_stamps = calls["start"] != NONE
    for name in ("called", "returned", *STAMPS):
        calls[name] -= origin * (has_stamps if name in STAMPS else 1)
    return origin


def threads_by_first_call(thread: NDArray[Any]) -> Ints:
    """The threads of these calls, numbered from 0 in the order of their first calls."""
    _, first, index = np.unique(thread, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[index]
