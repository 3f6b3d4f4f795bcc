"""A scenario's `params`."""

from __future__ import annotations

import re
from typing import Any

from clsim.files.nodes import Node
from clsim.model.expressions import ANY, TRUTH, Expr, expression
from clsim.model.scope import Scope, check_name
from clsim.model.terms import DRAWN, LAUNCH, Term, constant

#: A name in an expression, as opposed to a unit or a function.
NAME = re.compile(r"(?<![\w.])(?<![0-9] )[^\W\d]\w*\b(?!\()")


def read_params(node: Node, scope: Scope) -> dict[str, Expr[Any]]:
    """Compile a scenario's `params` and add them to `scope`. Each may use those before it."""
    return {name: _param(check_name(name, item.place), item, scope) for name, item in node.named().items()}


def _param(name: str, node: Node, scope: Scope) -> Expr[Any]:
    text = node.value.strip() if isinstance(node.value, str) else ""
    if text.lower().endswith((".csv", ".tsv", ".txt", ".gz")) or (text in scope.words and not scope.has(text)):
        value = Expr(constant(text, None), ANY, node)
    elif text.lower() in ("yes", "no", "on", "off") and not scope.has(text):
        value = expression(node, TRUTH, scope)
    else:
        value = expression(node, ANY, scope, f"params/{name}")
    drawn = Term(lambda frame: frame.launch.params[name], value.term.unit, LAUNCH | value.varies & DRAWN)
    scope.params[name] = drawn if value.varies else constant(value.value, value.term.unit)
    return value


def names_in(node: Node) -> set[str]:
    """The names that the values under a node use."""
    if isinstance(node.value, dict | list):
        items = node.value.values() if isinstance(node.value, dict) else node.value
        return {name for item in items for name in names_in(item)}
    return set(NAME.findall(node.value)) if isinstance(node.value, str) else set()
