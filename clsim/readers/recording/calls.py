"""Reading the host's side of a recording: one table of calls, with the stamps of the commands that they made."""

from __future__ import annotations

import functools
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clsim.errors import InputError, Place
from clsim.readers.recording import rows
from clsim.readers.recording.clock import clock_offsets
from clsim.readers.recording.container import RecordingFile
from clsim.readers.recording.damage import check_agreement
from clsim.readers.recording.objects import Objects, read_objects
from clsim.readers.recording.waits import as_waits, find_looks
from clsim.trace.calls import (
    CALL,
    NONE,
    STAMPS,
    Flag,
    Ints,
    Kind,
    Mask,
    Table,
    blank_calls,
    by_first_appearance,
    find,
    groups_of,
    moments,
)
from clsim.trace.names import short_names

_LONGEST_SPAN = 2**53


@dataclass(frozen=True, eq=False)
class Run:
    """A recording as it is being read. `calls` has the calls that matter, in the order in which they were made.

    The `detail` of a launch is still an index into `objects.shapes`, and that of a command buffer into
    `objects.command_buffers`.
    """

    file: RecordingFile
    objects: Objects
    calls: Table
    waited: NDArray[np.uint32]  # the ids of the events in wait lists
    unfinished: int  # commands that are left out since the recording ends before they do
    refused: Counter[int]  # enqueue calls that failed, by their codes
    origin: int  # the host's clock at the first call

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

    def rows_of(self, ids: NDArray[Any]) -> Ints:
        """The row that made each of these commands or user events, or NONE."""
        return find(self.calls["id"], ids)


def read_run(file: RecordingFile) -> Run:
    """The host's calls that a file holds. Raises `InputError` if it is damaged, or holds no command that finished."""
    written, first_wait, waited = _written(file)
    is_counted = bool(file.notes("counted"))
    failed = Counter(written["result"][(written["result"] != 0) & (written["kind"] < Kind.CREATE_USER_EVENT)].tolist())
    kept = (written["result"] == 0) | ((written["kind"] == Kind.WAIT) & (written["waits"] > 0))
    kept &= ~np.isin(written["kind"], (Kind.LOOK, Kind.SET_DEFAULT_QUEUE))
    kept &= ~_is_set_up(written, is_counted)
    objects = read_objects(file, written, kept)
    copied = {name: written[name] for name in ("id", "kind", "flags", "thread", "waits", "bytes", "called", "returned")}
    calls = blank_calls(len(written), first_wait=first_wait, **copied)
    calls["recording"] = written["recording_before"] + (0 if is_counted else written["recording_within"])
    in_call = written["returned"] - written["called"] - written["recording_within"]
    calls["building"] = np.where(written["kind"] == Kind.BUILD, in_call, 0)
    calls["queue"] = find(objects.queue_ids, written["queue"])
    calls["detail"] = objects.details(written)
    waited = _callbacks_as_waits(calls, written["detail"], waited)
    del written, first_wait, in_call, copied

    is_command = calls["kind"] < Kind.CREATE_USER_EVENT
    needs_queue = is_command | np.isin(calls["kind"], (Kind.FLUSH, Kind.FINISH, Kind.FIRST_USE))
    is_described = (calls["queue"] != NONE) | ~needs_queue
    is_described &= (calls["detail"] != NONE) | ~np.isin(calls["kind"], (Kind.KERNEL, Kind.COMMAND_BUFFER))
    if file.needs_checking and (kept & ~is_described).any():
        raise file.damaged(f"call {(kept & ~is_described).argmax():,} has a queue or a kernel that is not described")
    # OpenCL 1.1's barriers have no event to ask.
    is_finished = _add_stamps(calls, file, objects) | ~is_command | (calls["kind"] == Kind.BARRIER)
    is_lost = kept & is_command & ~(is_finished & is_described)
    if file.status == 0:  # a program need not wait for these before it ends
        is_lost &= ~np.isin(calls["kind"], (Kind.UNMAP, Kind.MARKER))
    unfinished = int(is_lost.sum())
    if file.needs_checking:
        check_agreement(calls, waited, objects, file)
    calls = _in_order(calls, kept & is_finished & is_described, is_counted)
    if not (calls["kind"] < Kind.MARKER).any() and not (calls["kind"] > Kind.BARRIER)[calls["start"] != NONE].any():
        why = f"none of its {unfinished:,} commands had finished when it ends" if unfinished else "it holds no command"
        raise InputError(f"the recording has nothing to read: {why}", Place(file.path), " ".join(file.lacks()))
    return Run(file, objects, calls, waited, unfinished, failed, _count_from_first_call(calls, file))


def _is_set_up(written: Table, is_counted: bool) -> Mask:
    """The builds, allocations and releases that no step makes again.

    A scenario goes from the first command to the last. Between those, measured times hold builds and copies already.
    """
    kind = written["kind"]
    commands = written["called"][kind < Kind.CREATE_USER_EVENT]
    is_between = (written["called"] > commands.min(initial=2**62)) & (written["called"] < commands.max(initial=0))
    copies = (kind == Kind.ALLOCATE) & (written["flags"] & Flag.TO_DEVICE > 0)
    is_needed = is_between & ((kind == Kind.RELEASE) | (is_counted & (copies | (kind == Kind.BUILD))))
    return np.isin(kind, (Kind.BUILD, Kind.ALLOCATE, Kind.RELEASE)) & ~is_needed  # type: ignore[no-any-return]


def _written(file: RecordingFile) -> tuple[Table, Ints, NDArray[np.uint32]]:
    """The rows of all processes, where each row's wait list starts, and the wait lists."""
    lists = file.tables("waits", rows.WAIT)
    tables = [np.empty(0, rows.CALL)]
    firsts = [np.empty(0, np.int64)]
    pools = [np.empty(0, rows.WAIT)]
    for process, table in file.tables("calls", rows.CALL).items():
        pool = lists.get(process, pools[0])
        ends = np.cumsum(table["waits"], dtype=np.int64)
        whole = np.searchsorted(ends, len(pool), side="right")
        if whole < len(table) and file.needs_checking:  # a call's wait list is written before its row
            raise file.damaged(f"call {whole:,} has a wait list that is not there")
        tables.append(table[:whole])
        firsts.append((ends - table["waits"])[:whole] + sum(map(len, pools)))
        pools.append(pool)
    written = tables[1] if len(tables) == 2 else np.concatenate(tables)
    times = [written[name] for name in ("bytes", "called", "recording_before", "recording_within")]
    is_wrong = ~np.isin(written["kind"], [kind for kind in Kind if kind <= Kind.RELEASE]) | (
        written["returned"] < written["called"]
    )
    is_wrong |= (written["returned"] >= 2**62) | np.any([(time < 0) | (time >= 2**62) for time in times], axis=0)
    ids = written["id"][(written["id"] != 0) & (written["result"] == 0)]
    if len(np.unique(ids)) < len(ids):
        raise file.damaged("two calls have the same id")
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
    collected = file.table("stamps", rows.STAMPS)
    if file.needs_checking and (find(calls["id"], collected["id"]) == NONE).any():
        raise file.damaged("it has the stamps of a command that no call made")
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


def _in_order(calls: Table, kept: Mask, is_counted: bool) -> Table:
    """The kept calls by time, with threads renumbered. What the others spent goes to the next that is kept."""
    if (calls["kind"] == Kind.CALLBACK).any():
        as_waits(calls, _idle_callbacks(calls))
        kept[_idle_callbacks(calls)] = False
    kept &= ~find_looks(calls)
    if is_counted:  # the time inside calls is the CPU runtime's
        calls["recording"] += (calls["returned"] - calls["called"]) * ~kept
    pass_on(calls, kept)

    order = np.flatnonzero(kept)
    order = order[np.argsort(moments(calls)[order], kind="stable")]
    for name in CALL.names or ():  # column by column, so that a large table is never in memory twice
        calls[name][: len(order)] = calls[name][order]
    calls = calls[: len(order)]
    calls["thread"] = by_first_appearance(calls["thread"])[1]
    return calls


def _idle_callbacks(calls: Table) -> Ints:
    """The rows of the callbacks that make no calls."""
    by_thread = np.argsort(calls["thread"], kind="stable")
    is_callback = calls["kind"][by_thread] == Kind.CALLBACK
    makes_calls = np.append((np.diff(calls["thread"][by_thread]) == 0) & ~is_callback[1:], False)
    return np.sort(by_thread[is_callback & ~makes_calls])


def pass_on(calls: Table, kept: Mask) -> None:
    """Add what was spent before each call that is not kept to the next of its thread that is."""
    for own in groups_of(calls["thread"]).values():
        for spent in (calls["recording"], calls["building"]):
            spent[own[kept[own]]] = np.diff(np.cumsum(spent[own])[kept[own]], prepend=0)


def _count_from_first_call(calls: Table, file: RecordingFile) -> int:
    """Make all times count from the first call, and return the host's clock at that moment."""
    origin = int(min(calls["called"].min(), calls["queued"][calls["queued"] != NONE].min(initial=2**62)))
    if max(calls["returned"].max(), calls["complete"].max()) - origin >= _LONGEST_SPAN:
        raise file.damaged("its times span more than 100 days")
    has_stamps = calls["start"] != NONE
    for name in ("called", "returned", *STAMPS):
        calls[name] -= origin * (has_stamps if name in STAMPS else 1)
    return origin
