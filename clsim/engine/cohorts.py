"""Whoever runs steps: a cohort of work-groups, or a thread of the host."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from clsim.model.frame import NO_NAMES, Frame
from clsim.model.steps import EventRef

if TYPE_CHECKING:
    from clsim.engine.commands import Command, Event, Signal
    from clsim.engine.observer import Segment
    from clsim.engine.occupancy import Shape

#: A running body yields the ns that it waits, or this once it has joined the shared work.
SHARING = -1
Steps = Iterator[int]
WHOLE_GROUP = -1


class Caller(Frame):
    """A frame with the events that were made under each name."""

    __slots__ = ("events",)
    events: dict[Any, list[Event]]

    def remember(self, name: str, event: Event, item: int = WHOLE_GROUP) -> None:
        if self.events is NO_NAMES:
            self.events = {}
        self.events.setdefault(name, []).append(event)
        self.events.setdefault((name, item), []).append(event)

    def named(self, name: str) -> Sequence[Event]:
        return self.events.get(name, ())

    def resolve(self, refs: Sequence[EventRef]) -> list[Event]:
        found: list[Event] = []
        for name, position, own in refs:
            if own:
                events = [*self.events.get((name, WHOLE_GROUP), ()), *self.events.get((name, self.item), ())]
            elif position is None:
                found += self.named(name)
                continue
            else:
                events = self.events.get(name, [])
            if position is None:
                found += events
            elif (k := position.get(self)) >= len(events):
                raise position.node.error(f"'{name}' stands for {len(events):,} events so far, so none is number {k:,}")
            elif k >= 0:
                found.append(events[k])
        return found


class Cohort(Caller):
    """Groups of one kernel, from `group` on, that move together: one for each entry of `units`.

    A group that does anything but compute is a cohort of its own.
    """

    __slots__ = ("appending", "began", "ended", "held", "log", "order", "placed", "shape", "steps", "tail", "units")
    launch: Command

    def __init__(self, command: Command, group: int, units: list[int], shape: Shape, placed: int, began: int) -> None:
        self.launch, self.group, self.units, self.shape = command, group, units, shape
        self.placed, self.began = placed, began
        self.order = command.id << 40 | group
        self.item = self.i = 0
        self.lets = self.events = NO_NAMES
        #: What is left to run. Without it, the cohort ends when it is next due.
        self.steps: Steps | None = None
        #: The events that it releases when it ends.
        self.held: list[Event] | None = None
        self.ended: Signal | None = None
        #: The work-items that have made a wait_kernel call, on a device where that matters.
        self.appending: set[int] | None = None
        #: What its last step adds to the kernel's END.
        self.tail = 0
        self.log: list[Segment] | None = None

    def hold(self, event: Event) -> None:
        event.holders.append(self)
        if self.held is None:
            self.held = []
        self.held.append(event)
