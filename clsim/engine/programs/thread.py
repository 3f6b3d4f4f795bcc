"""A thread of the host as its steps see it: the events and command buffers that it has under each name."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from clsim.engine.commands import Event
from clsim.engine.groups import WHOLE_GROUP
from clsim.engine.runtime.threads import CommandBuffer, HostThread, Request
from clsim.model import draws
from clsim.model.frame import Launch
from clsim.model.steps import Repeat


class Thread(HostThread):
    """A thread with the names that its steps have made. `group` holds the round of the innermost loop."""

    __slots__ = ("buffers", "marks", "stale")

    def __init__(self, launch: Launch, number: int, request: Request | None = None) -> None:
        super().__init__(launch, number, request)
        self.buffers: dict[str, CommandBuffer] = {}
        #: In a loop, a name stands for its events from its mark on. A stale name still has the last round's mark.
        self.marks: dict[str, int] = {}
        self.stale: frozenset[str] = frozenset()

    def remember(self, name: str, event: Event, item: int = WHOLE_GROUP) -> None:
        """Add an event to those that `name` stands for. The host has no work-items, so `item` plays no part."""
        self.events.setdefault(name, []).append(event)

    def named(self, name: str) -> Sequence[Event]:
        """The events that a name stands for. In a loop, those are the ones of the latest round that made any."""
        return self.events.get(name, [])[self.marks.get(name, 0) :]

    def made_so_far(self, name: str) -> int:
        """How many events have been made under a name, in all rounds."""
        return len(self.events.get(name, ()))

    def renew(self, name: str, mark: int) -> None:
        """This round has run the step that makes the name. From now on it stands for the events from `mark` on."""
        if name in self.stale:
            self.stale -= {name}
            self.marks[name] = mark

    def rounds(self, step: Repeat, times: int) -> Iterator[None]:
        """Enter each round of a loop, and leave the loop after the last."""
        outer = self.launch, self.group, dict(self.marks), self.stale
        before = {name: self.made_so_far(name) for name in step.events}
        self.launch = Launch(self.launch.params, draws.bits(self, step.site))
        for index in range(times):
            self.group = index
            self.stale = step.events
            yield
        self.launch, self.group, self.marks, self.stale = outer
        for name, mark in before.items():
            self.renew(name, mark)

    def fork(self, path: int, number: int, makes: frozenset[str], request: Request | None) -> Thread:
        """A new thread that sees this one's names. The events that it `makes` are its own."""
        thread = Thread(Launch(self.launch.params, path), number, request)
        thread.lets = dict(self.lets)
        thread.buffers = dict(self.buffers)
        thread.marks = dict(self.marks)
        thread.stale = makes
        thread.events = self.events | {name: list(self.events.get(name, ())) for name in makes}
        return thread
