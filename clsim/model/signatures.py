"""What each kernel's arguments are. A kernel need not declare them: its callers say."""

from __future__ import annotations

from collections.abc import Iterator

from clsim.files.nodes import Node, fold
from clsim.model.terms import DRAWN, Term

_EVENT_MAKERS = ("event", "enqueue_marker", "enqueue_barrier", "create_user_event")


class Argument:
    """What is known of one argument of a kernel, from the values that its callers pass."""

    def __init__(self, is_event: bool = False) -> None:
        self.is_event = is_event
        self.drawn = False
        self.unit: int | None = None

    def learn(self, term: Term, node: Node) -> bool:
        """Take in one more value, and say whether it showed something new."""
        if None not in (self.unit, term.unit) and self.unit != term.unit:
            raise node.error("this argument is a time in one place and a plain number in another")
        before = self.unit, self.drawn
        self.unit = term.unit if self.unit is None else self.unit
        self.drawn |= bool(term.varies & DRAWN)
        return before != (self.unit, self.drawn)


Signatures = dict[str, dict[str, Argument]]


def declared_arguments(kernel: dict[str, Node]) -> dict[str, Node]:
    """The arguments under a kernel's `args`, each with its default, which is an empty node if there is none."""
    return kernel["args"].named_or_listed() if "args" in kernel else {}


def find_signatures(kernels: dict[str, dict[str, Node]], host: Node) -> Signatures:
    """The arguments' names, and which are events. Their units are learnt while the steps are read."""
    signatures = {
        name: {a: Argument(node.value == "event") for a, node in declared_arguments(kernel).items()}
        for name, kernel in kernels.items()
    }
    bodies = {name: kernel["body"] for name, kernel in kernels.items() if "body" in kernel}
    passed: list[tuple[str, str, Argument]] = []
    for caller, body in [*bodies.items(), ("", host)]:
        events = events_made_in(body)
        for step in _steps(body):
            if not _is_text(target := step.get("enqueue_kernel")) or "args" not in step:
                continue
            assert target
            for callee in [target.text()] if target.text() in kernels else kernels:
                for name, value in step["args"].named().items():
                    argument = signatures[callee].setdefault(name, Argument())
                    if caller and _is_text(value):
                        argument.is_event |= value.value in events
                        passed.append((caller, value.value, argument))
    # An event that came as an argument may be passed on.
    while more := [to for by, name, to in passed if not to.is_event and _is_event(signatures[by].get(name))]:
        for argument in more:
            argument.is_event = True
    return signatures


def events_made_in(steps: Node) -> set[str]:
    """The names that these steps, and those inside them, give to the events that they make."""
    return {step[key].value for step in _steps(steps) for key in _EVENT_MAKERS if _is_text(step.get(key))}


def _is_event(argument: Argument | None) -> bool:
    return argument is not None and argument.is_event


def _is_text(node: Node | None) -> bool:
    return node is not None and isinstance(node.value, str)


def _steps(node: Node) -> Iterator[dict[str, Node]]:
    for item in node.value if isinstance(node.value, list) else []:
        if isinstance(item.value, dict):
            step = {fold(key): value for key, value in item.value.items()}
            yield step
            if "do" in step:
                yield from _steps(step["do"])
