"""The names that a list of steps gives to events, and the references to them."""

from __future__ import annotations

from collections.abc import Iterable

from clsim.errors import suggest
from clsim.files.nodes import Node
from clsim.model.codes import PER_WORK_ITEM
from clsim.model.expressions import INDEX
from clsim.model.step_keys import INDEXED, StepKeys
from clsim.model.steps import EventRef


class EventNames:
    """The event names that a step may use. `known` exist before the first step.

    `per` is always who makes the step's calls: the kernel, each work-group or each work-item.
    """

    def __init__(self, known: Iterable[str] = ()) -> None:
        #: The names so far, and whether each work-item makes its own events under them.
        self.known = dict.fromkeys(known, False)
        #: The names that the steps of the innermost loop have made so far.
        self.made: set[str] = set()
        #: The names that the enclosing loops make. With an index they may be used ahead of their step.
        self.ahead: set[str] = set()

    def declare(self, node: Node | None, per: int) -> str:
        """Make an event's name known to later steps. Returns it, or "" if the node is missing or empty."""
        if node is None or node.value is None:
            return ""
        name = node.text()
        self.known[name] = self.known.get(name, False) or per == PER_WORK_ITEM
        self.made.add(name)
        return name

    def reference(self, node: Node, step: StepKeys, per: int) -> EventRef:
        """Read a reference to the events of an earlier step: a name, or a name with an index, as in `done[i]`."""
        name = node.text()
        position = None
        if name not in self.known and (indexed := INDEXED.fullmatch(name)):
            name = indexed[1].strip()
            position = step.compile(Node(indexed[2], node.place), INDEX, name)
            if name in self.ahead:
                return EventRef(name, position)
        if name not in self.known:
            hint = suggest(name, self.known) or "Name it first, with 'event:' or 'create_user_event:'."
            raise node.error(f"no earlier step makes an event '{name}'", hint)
        return EventRef(name, position, per == PER_WORK_ITEM and self.known[name])

    def references(self, key: str, step: StepKeys, per: int) -> tuple[EventRef, ...]:
        """The references under a key such as `wait_for`, which takes one or a list, and may be left out."""
        nodes = step.fields[key].one_or_more() if key in step.fields else []
        return tuple(self.reference(node, step, per) for node in nodes)
