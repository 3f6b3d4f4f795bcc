"""A command while it is simulated, and the things that commands wait for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import simpy

from clsim.errors import NOWHERE, Place
from clsim.model.codes import NO_WAIT
from clsim.model.frame import NO_NAMES, NO_RANGE, Launch

if TYPE_CHECKING:
    from clsim.engine.bodies import Body
    from clsim.engine.clock import Clock
    from clsim.engine.occupancy import Shape
    from clsim.engine.queues import DeviceQueue, Queue

KINDS = ("kernel", "marker", "barrier", "transfer")
KERNEL, MARKER, BARRIER, TRANSFER = range(4)
#: A stamp that was not taken.
UNSET = -1
#: The status of a signal that has not fired. As in OpenCL, 0 is complete and a negative number has failed.
PENDING = 1


class Command(Launch):
    """Times are true ones. Between the five stamps lie `ready`, `placeable` and `retired`."""

    __slots__ = (
        "body", "by_group", "by_item", "children", "complete", "default_queue", "end", "ended", "event", "failure",
        "flags", "id", "kind", "live", "name", "open", "ordered", "parent", "placeable", "placed", "queue", "queued",
        "ready", "retired", "shape", "start", "submit", "unit",
    )  # fmt: skip
    id: int
    body: Body
    #: Of its first group.
    shape: Shape
    #: Groups that have not ended.
    live: int

    def __init__(
        self,
        kind: int,
        name: str,
        caller: Launch,
        path: int,
        queue: Queue,
        default: DeviceQueue | None,
        now: int,
    ) -> None:
        self.kind, self.name, self.path, self.queue, self.default_queue = kind, name, path, queue, default
        self.params, self.args, self.range = caller.params, NO_NAMES, NO_RANGE
        self.parent: Command | None = None
        self.queued = now
        self.submit = self.ready = self.placeable = self.start = self.end = self.retired = self.complete = UNSET
        self.flags = NO_WAIT
        #: Who enqueued it. On the host, `by_group` numbers the thread: 0, or a request.
        self.by_group = self.by_item = 0
        #: The compute unit of whatever last moved it on.
        self.unit = 0
        self.depth = self.placed = self.children = self.failure = 0
        #: Its own END, and each child, until they are done.
        self.open = 1
        #: It is part of a chain, or waits for something.
        self.ordered = False
        self.event: Event | None = None
        self.ended: Signal | None = None

    def __str__(self) -> str:
        return f"{KINDS[self.kind]} #{self.id}" + (f" '{self.name}'" if self.kind in (KERNEL, TRANSFER) else "")


class Signal:
    """Something that happens once: `what` is `complete`, `user_event`, `parent_end` or `group_end`.

    `command` is whose it is. For a user event it is the kernel that set it, and `group` that kernel's group or
    the host's thread.
    """

    __slots__ = ("command", "group", "status", "time", "unit", "waits", "what")

    def __init__(self, what: str, command: Command | None, group: int = 0) -> None:
        self.what, self.command, self.group = what, command, group
        self.status, self.time, self.unit = PENDING, UNSET, 0
        self.waits: list[Wait] = []

    def fire(self, now: int, unit: int, status: int = 0) -> None:
        self.status, self.time, self.unit = status, now, unit
        for wait in self.waits:
            wait.hear(self)
        self.waits.clear()


class Event(Signal):
    """An OpenCL event. On the device it takes a place in `pool` until nothing refers to it and it has fired.

    `holders` are the groups and launches that release it by themselves when they end. `kept` counts the
    references that only an explicit release drops, and `needed` the commands that list it and still wait.
    """

    __slots__ = ("captured", "holders", "kept", "name", "needed", "place", "pool", "valid")

    def __init__(self, command: Command | None, name: str = "", place: Place = NOWHERE) -> None:
        super().__init__("complete" if command else "user_event", command)
        self.name, self.place = name, place
        self.pool: DeviceQueue | None = None
        self.holders: list[Any] = []
        self.kept = self.needed = 0
        self.valid = True
        self.captured: Place | None = None

    def __repr__(self) -> str:
        name = f" '{self.name}'" if self.name else ""
        return f"user event{name}" if self.what == "user_event" else f"event{name} of {self.command}"

    def collect(self) -> None:
        """Destroy it, if its time has come."""
        if self.pool and self.valid and self.status != PENDING and not (self.holders or self.kept or self.needed):
            self.valid = False
            self.pool.drop_event(self)

    def let_go(self, holder: object) -> None:
        if holder in self.holders:
            self.holders.remove(holder)
            self.collect()


def events_in(args: dict[str, Any]) -> list[Event]:
    """The events among a kernel's arguments, alone or in lists. A failed call of a Python body leaves None there."""
    found = []
    for value in args.values():
        if isinstance(value, Event):
            found.append(value)
        elif isinstance(value, list | tuple) and value and (value[0] is None or isinstance(value[0], Event)):
            found += [each for each in value if isinstance(each, Event)]
    return found


class Wait(simpy.Event):
    """Triggers when all the signals have fired, or with `fragile` as soon as one has failed."""

    def __init__(self, clock: Clock, signals: Sequence[Signal], fragile: bool) -> None:
        super().__init__(clock)
        self.fragile, self.pending = fragile, 0
        for signal in signals:
            if signal.status == PENDING:
                self.pending += 1
                signal.waits.append(self)

    def hear(self, signal: Signal) -> None:
        self.pending -= 1
        if not self.triggered and (not self.pending or (self.fragile and signal.status)):
            self.succeed()
