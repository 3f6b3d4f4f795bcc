"""One run of a program, whatever measured it: the host's calls, the commands that ran, and their work-groups."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clsim.trace.calls import NONE, Ints, Kind, Mask, Table, WaitLists, find, wait_lists
from clsim.trace.commands import COMMAND, host_commands
from clsim.trace.groups import Groups
from clsim.trace.names import short_names

Size = tuple[int, ...]


class Work(NamedTuple):
    """What a command did: a kernel with its range, or else a transfer."""

    name: str
    is_kernel: bool = True
    global_size: Size = ()  # in work-items; empty where unknown
    local_size: Size = ()  # empty where unknown, or left to the device
    local_memory: int = 0
    offset: Size = ()  # empty where it is all zeros
    # A profiler's reader says these here. A Trace has them in its calls.
    is_marker: bool = False  # it only waits
    bytes: int = 0
    pinned: bool = False


class Queue(NamedTuple):
    """A queue of the host, or a stream."""

    device: int = 0  # an index into the devices
    name: str = ""  # in the source's own words; empty where the source does not tell queues apart
    out_of_order: bool = False
    priority: str = "medium"  # or high, or low
    sub_device: int = 0  # 0 for the whole device; queues of one sub-device have the same number
    compute_units: int = 0  # of that sub-device
    events: bool = False  # whether the program takes an event for most of its commands
    profiling: bool | None = None  # whether the program itself profiles them; None if that is not known


class DeviceFacts(NamedTuple):
    """What a source says of a device. 0 and empty texts are unknown."""

    name: str = ""
    compute_units: int = 0
    # What a compute unit holds.
    work_items: int = 0
    local_memory: int = 0
    work_groups: int = 0
    # Only a driver says these.
    platform: str = ""
    type: str = ""  # cpu or gpu


class Mark(NamedTuple):
    """A range of host time that the program named, as with NVTX, ROCTx or PyTorch's record_function."""

    name: str
    since: int
    until: int


@dataclass(frozen=True, eq=False)
class Trace:
    """What every reader gives. It has three tables: `calls`, `commands` and, if they were recorded, `groups`.

    With `has_all_calls`, `calls` holds all that the host did, in order. Without, it holds the host's commands by
    START and then the calls that the profiler saw waiting, and an import infers the rest.
    """

    file: str
    format: str  # in words, such as "nvprof trace"
    devices: Sequence[DeviceFacts]
    queues: Sequence[Queue]
    works: Sequence[Work]
    calls: Table
    waited: NDArray[np.uint32]  # the ids of the events in wait lists
    children: Table = field(default_factory=lambda: np.zeros(0, COMMAND))  # those with stamps, by START
    groups: Groups | None = None
    marks: Sequence[Mark] = ()  # by their start

    scenario: str = ""  # empty, unless the file holds several devices and this is one of them
    run: int = 0  # 0, unless the file holds several runs
    has_all_calls: bool = False
    has_waiting_calls: bool = False  # whether the calls in which the host waits were recorded
    has_wait_lists: bool = False
    has_clock: bool = True  # False where only durations were recorded, and START is made up
    is_counted: bool = False  # its kernels were slowed down to count their work, so that its stamps mean nothing
    is_table: bool = False  # the file has named columns

    set_aside: Mapping[str, int] = field(default_factory=dict)  # the commands without usable stamps, by cause
    refused: int = 0  # enqueue calls of the host that failed
    notes: Sequence[str] = ()  # what the reader assumed
    warnings: Sequence[str] = ()  # what makes every answer from it doubtful
    lacks: Sequence[str] = ()  # a sentence for each piece of work that is missing

    @functools.cached_property
    def commands(self) -> Table:
        """The host's commands in the order of their calls, and then the children."""
        return np.concatenate((host_commands(self.calls), self.children))

    @functools.cached_property
    def kernels(self) -> dict[str, str]:
        """Each kernel's full name, to the short one that scenarios and measurements use."""
        return short_names(work.name for work in self.works if work.is_kernel)

    @functools.cached_property
    def names(self) -> list[str]:
        """The short name of each of `works`."""
        transfers = short_names(work.name for work in self.works if not work.is_kernel)
        return [(self.kernels if work.is_kernel else transfers)[work.name] for work in self.works]

    @functools.cached_property
    def wait_lists(self) -> WaitLists:
        return wait_lists(self.calls, self.waited)

    @functools.cached_property
    def on_device(self) -> Ints:
        """For each call, the device of its queue, or 0."""
        return np.array([queue.device for queue in self.queues] + [0])[self.calls["queue"]]  # type: ignore[no-any-return]

    @property
    def busiest_device(self) -> int:
        """The device that got most commands."""
        return int(np.bincount(self.on_device[self.is_command]).argmax())

    @property
    def is_command(self) -> Mask:
        """Which calls enqueued a command."""
        return self.calls["kind"] < Kind.CREATE_USER_EVENT

    @property
    def is_transfer(self) -> Mask:
        """Which calls enqueued a command that is no kernel, marker or barrier."""
        return (self.calls["work"] != NONE) & (self.calls["kind"] != Kind.KERNEL)  # type: ignore[no-any-return]

    def of_kind(self, *kinds: Kind) -> Mask:
        """Which calls are of any of these kinds."""
        return np.isin(self.calls["kind"], kinds)

    def rows_of(self, ids: NDArray[Any]) -> Ints:
        """The row of the calls that made each of these commands or user events, or NONE."""
        return find(self.calls["id"], ids)

    def subset(self, rows: Mask | Ints) -> Trace:
        """These calls alone, with their children and groups. Times and names stay as they are."""
        calls = self.calls[rows]
        kept = set(calls["id"].tolist()) if len(self.children) else set()
        for child, parent in self.children[["id", "parent"]].tolist():
            if parent in kept:
                kept.add(child)
        children = self.children[np.isin(self.children["id"], list(kept))]
        return replace(self, calls=calls, children=children, groups=self.groups and self.groups.kept(calls["id"]))
