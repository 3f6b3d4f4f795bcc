"""The keys of one step as a file gives them: which are allowed, and the expressions under them."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Any, NamedTuple, TypeVar

from clsim.errors import Place, suggest
from clsim.files.nodes import Node, fold
from clsim.model import expressions as kinds
from clsim.model import grammar
from clsim.model.expressions import Expr, Kind, expression, fixed, literal
from clsim.model.operators import describe
from clsim.model.params import names_in
from clsim.model.scope import THREAD_INDEX, Scope
from clsim.model.terms import apply, constant

T = TypeVar("T")
#: A name with an index, as in `work[i]`.
INDEXED = re.compile(r"([^\[]+)\[(.+)\]")


class StepKeys(NamedTuple):
    """One step, before its values are compiled. Every method raises an InputError for a value that is not allowed.

    `action` is the key that says what the step does, such as `compute`. `site` names the step within the program,
    as in `host/2`, and so decides its random draws.
    """

    action: str
    fields: dict[str, Node]
    scope: Scope
    site: str

    @property
    def own(self) -> Node:
        """What stands under the action."""
        return self.fields[self.action]

    @property
    def place(self) -> Place:
        """Where the step was written."""
        return self.own.place

    def get(self, key: str, kind: Kind[T], default: Any = None) -> Expr[T]:
        """The expression under a key, or a constant `default` if it is not given."""
        return self.compile(self.fields[key], kind, key) if key in self.fields else literal(default, kind)

    def optional(self, key: str, kind: Kind[T]) -> Expr[T] | None:
        """The expression under a key, or None if it is not given."""
        return self.get(key, kind) if key in self.fields else None

    def setting(self, key: str, kind: Kind[T], default: T) -> T:
        """The value of a key that must be the same throughout a run."""
        return fixed(self.fields[key], kind, self.scope) if key in self.fields else default

    def compile(self, node: Node, kind: Kind[T], label: str) -> Expr[T]:
        """The expression in any part of the step. `label` sets its draws apart from those of the other parts."""
        return expression(node, kind, self.scope, f"{self.site}/{label}")

    def name(self, key: str, what: str, names: Collection[str] | None) -> Expr[str]:
        """One of `names`, or any name if that is None: written out, or given by an expression."""

        def convert(value: Any) -> str:
            if names is not None and value not in names:
                if not isinstance(value, str):
                    raise TypeError(f"expected the name of a {what}, but found {describe(value)}")
                raise ValueError(f"unknown {what} '{value}'\n{suggest(value, names) or 'None is declared.'}")
            return str(value)

        node = self.fields[key]
        text = node.text()
        is_expression = self.scope.has(text) or re.search(r"\[.*\]|\bif\b.*\belse\b|^sample\(", text)
        if text in (names or ()) or not is_expression:
            return Expr(constant(text), Kind("name", convert, None), node)
        return self.get(key, Kind("name", convert, None))

    def host_queue(self, key: str, queues: Collection[str]) -> Expr[str]:
        """The name of one of `queues`, or with an index that of one of its copies, as in `work[i]`."""
        node = self.fields[key]
        indexed = INDEXED.fullmatch(node.text())
        name = indexed[1].strip() if indexed else ""
        may_be_queue = (name in queues or name.isidentifier()) and not self.scope.has(name)
        if not (indexed and may_be_queue) or node.text() in queues:
            return self.name(key, "host queue", queues)
        if name not in queues:
            raise node.error(f"unknown host queue '{name}'", suggest(name, queues))
        written = Node(indexed[2], node.place)
        self._warn_if_not_the_thread(written, name)
        index = self.compile(written, kinds.COUNT, key)
        copy = apply(lambda value: f"{name}[{kinds.COUNT.convert(value)}]", [index.term], None)
        return Expr(copy, Kind("name", str, None), node)

    def _warn_if_not_the_thread(self, index: Node, queue: str) -> None:
        scope = self.scope
        if scope.in_threads and scope.names["i"] is not THREAD_INDEX and names_in(index) - set(scope.params) == {"i"}:
            scope.usage.warnings[index.place] = (
                f"At {index.place}, `i` counts the calls of `count` or the rounds of `repeat`, and not the threads. "
                f"To give each thread its own queue, begin them with `let: {{thread: i}}` and write {queue}[thread]."
            )


def read_keys(node: Node, scope: Scope, site: str, in_buffer: bool) -> StepKeys:
    """The keys of a step, once it is checked that they suit its action and position, and that none is missing."""
    if isinstance(node.value, str) and fold(node.value) in grammar.STEPS:  # as in `- finish`
        node = Node({node.value: Node(None, node.place)}, node.place)
    where = "body" if scope.kernel else "host"
    action = _action(node, where, in_buffer)
    kind = grammar.STEPS[action]
    fields = node.fields((action, "if", *kind.options))
    for key in grammar.NOT_IN[where]:
        if key in fields:
            raise fields[key].error(f"'{key}' has a meaning only {_elsewhere(where)}")
    for key in ("queue", "blocking") if in_buffer else ():
        if key in fields:
            hint = "Its commands go to the queue of enqueue_command_buffer, which returns at once."
            raise fields[key].error(f"'{key}' has no meaning in a command buffer", hint)
    for key in kind.required:
        if key not in fields:
            raise fields[action].error(f"'{key}' is missing", f"{key}: {grammar.OPTIONS[key]}")
    return StepKeys(action, fields, scope, site)


def _action(node: Node, where: str, in_buffer: bool) -> str:
    allowed = [name for name, kind in grammar.STEPS.items() if kind.where in (where, "both")]
    entries = {fold(key): value for key, value in node.named().items()}
    actions = [key for key in entries if key in grammar.STEPS]
    if len(actions) > 1 and actions[1] == "wait" and "wait_for" in grammar.STEPS[actions[0]].options:
        raise entries["wait"].error("unknown key 'wait'", "Did you mean 'wait_for'?")
    if len(actions) > 1:
        message = f"one step cannot be both {actions[0]} and {actions[1]}"
        raise entries[actions[1]].error(message, "Begin each step with its own '- '.")
    if not actions:
        key = next((key for key in entries if key not in grammar.OPTIONS), None)
        if key is None:
            raise node.error("this step does not say what to do", suggest("", allowed))
        hint = "Put a space after the colon." if ":" in key else suggest(key, allowed)
        raise entries[key].error(f"unknown step '{key}'", hint)
    (action,) = actions
    if action not in allowed:
        hint = "On the host, let time pass with 'wait'." if action == "compute" else ""
        raise entries[action].error(f"{action} is possible only {_elsewhere(where)}", hint)
    if in_buffer and action not in grammar.IN_BUFFER:
        hint = f"It takes {', '.join(grammar.IN_BUFFER)}."
        raise entries[action].error(f"a command buffer cannot hold {action}", hint)
    return action


def _elsewhere(where: str) -> str:
    return "in a kernel's body" if where == "host" else "on the host"
