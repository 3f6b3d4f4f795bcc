"""One run of a scenario with every expression worked out: a table of 32-bit words that the device reads.

The table holds a `Call` for everything that the host or a work-item asks of the runtime, and for each launch a row
for each work-group with the values of its steps. Groups past the last row use the last row.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clsim.errors import InputError, Place

WORD = 2**32
#: One round of the arithmetic loop, and one read.
FLOPS_PER_ROUND, BYTES_PER_READ = 8, 16
#: The steps of generated code, with the words that each takes in a row.
WIDTHS = {"time": 1, "flops": 2, "bytes": 3, "flops_and_bytes": 5, "calls": 2, "item_calls": 1}


class Action(IntEnum):
    KERNEL = 0
    MARKER = 1
    CREATE_EVENT = 2
    SET_EVENT = 3
    BARRIER = 4
    WRITE = 5
    READ = 6
    COPY = 7
    FLUSH = 8
    FINISH = 9
    WAIT_FOR_EVENTS = 10
    PAUSE = 11
    #: The `amount` calls after this one are recorded beforehand, and enqueued as one command buffer.
    COMMAND_BUFFER = 12
    #: The `amount` calls after this one are made by a host thread of their own, which starts here.
    THREAD = 13
    #: The host waits for the threads that it has started.
    JOIN = 14


TRANSFERS = (Action.WRITE, Action.READ, Action.COPY)
#: The `flags` of a transfer whose host memory is pinned.
PINNED = 1


class Queue(NamedTuple):
    """A host queue of a plan. With `compute_units`, it runs on a sub-device of that size."""

    name: str
    out_of_order: bool = False
    auto_flush: bool = True
    priority: str = "medium"
    compute_units: int | None = None


class Call(NamedTuple):
    """Generated code has a struct of these fields. In the table, the ids of `waits` events follow it."""

    action: int
    #: Its number among the run's calls, which also names its event.
    id: int = 0
    body: int = 0
    rows: int = 0
    last_row: int = 0
    flags: int = 0
    chained: int = 0
    queue: int = 0
    #: Bytes of local memory or of a transfer, or the nanoseconds of a pause.
    amount: int = 0
    dimensions: int = 1
    global_x: int = 1
    global_y: int = 1
    global_z: int = 1
    local_x: int = 1
    local_y: int = 1
    local_z: int = 1
    #: How many later calls name its event.
    uses: int = 0
    waits: int = 0

    @property
    def global_size(self) -> tuple[int, ...]:
        return (self.global_x, self.global_y, self.global_z)[: self.dimensions]

    @property
    def local_size(self) -> tuple[int, ...]:
        return (self.local_x, self.local_y, self.local_z)[: self.dimensions]


class Body(NamedTuple):
    """All that generated code knows of a kernel. Kernels that differ only in their numbers share one function."""

    steps: tuple[str, ...]
    has_local_memory: bool

    @property
    def width(self) -> int:
        return sum(WIDTHS[step] for step in self.steps)

    @property
    def makes_calls(self) -> bool:
        return any(step.endswith("calls") for step in self.steps)

    @property
    def has_work(self) -> bool:
        return any(step.startswith(("flops", "bytes")) for step in self.steps)


class Entry(NamedTuple):
    """A kernel for the host to launch. A `plain` one gets its only row as an argument, and needs no table."""

    body: int
    plain: bool

    @staticmethod
    def of(call: Call, body: Body) -> Entry:
        return Entry(call.body, not call.last_row and not body.makes_calls)

    @property
    def name(self) -> str:
        return f"{'plain' if self.plain else 'host'}_{self.body}"


@dataclass
class Program:
    """What the code must provide for all the plans that were made with it."""

    bodies: list[Body] = field(default_factory=list)
    entries: set[Entry] = field(default_factory=set)
    children: set[int] = field(default_factory=set)
    dimensions: int = 1
    longest_wait_list: int = 1
    #: The most reads of one run, and of one work-group's step.
    reads: int = 0
    group_reads: int = 0

    def number(self, body: Body) -> int:
        if body not in self.bodies:
            self.bodies.append(body)
        return self.bodies.index(body)


class Origin(NamedTuple):
    """Where a call is in the table, and what made it. `parent` is -1 on the host, and `kernel` empty for no kernel."""

    offset: int
    kernel: str
    place: Place
    parent: int = -1
    group: int = 0
    item: int = 0
    #: The name of a transfer.
    transfer: str = ""


@dataclass
class Plan:
    table: NDArray[np.uint32]
    #: By id. The host's calls come first, and every call comes after its parent's.
    origins: list[Origin]
    queues: list[Queue]
    device_queue_size: int | None
    reads: int

    def call(self, id: int) -> tuple[Call, list[int]]:
        """A call, and the ids of the events that it names."""
        offset = self.origins[id].offset
        stop = offset + len(Call._fields)
        call = Call(*self.table[offset:stop].tolist())
        return call, self.table[stop : stop + call.waits].tolist()

    @cached_property
    def host_calls(self) -> int:
        return sum(origin.parent < 0 for origin in self.origins)

    @cached_property
    def root(self) -> int | None:
        """The launch that all the work descends from, if there is one and its kernel is launched only there."""
        first, *others = (id for id in range(self.host_calls) if self.call(id)[0].action in (Action.KERNEL, *TRANSFERS))
        return None if others or np.count_nonzero(self.kernels == self.kernels[first]) > 1 else first

    @cached_property
    def kernel_names(self) -> list[str]:
        return list(dict.fromkeys(origin.kernel for origin in self.origins if origin.kernel))

    @cached_property
    def kernels(self) -> NDArray[np.int64]:
        """For each call, its place in `kernel_names`, or -1."""
        numbers = {name: number for number, name in enumerate(self.kernel_names)}
        return np.array([numbers.get(origin.kernel, -1) for origin in self.origins], np.int64)


def inexpressible(what: str, place: Place, hint: str = "") -> InputError:
    return InputError(f"{what} cannot be measured", place, hint)
