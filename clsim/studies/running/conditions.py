"""Expressions over the fields of `run --json`: the metrics that studies compare, and the targets that they meet."""

from __future__ import annotations

import ast
import functools
import itertools
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from clsim.errors import NOWHERE, InputError, Place, suggest
from clsim.files.limits import NESTING
from clsim.files.nodes import Node
from clsim.model.expressions import ANY, Expr, expression
from clsim.model.frame import Frame, Launch
from clsim.model.scenario import Scenario
from clsim.model.scope import Scope
from clsim.model.steps import Arrivals, walk
from clsim.model.syntax import TIME_LITERAL, parse
from clsim.model.terms import LAUNCH, Term
from clsim.studies.running import fields
from clsim.studies.running.fields import Field
from clsim.timeline.summary import STATUSES, Summary

#: The values of fields, by their spelled names.
Values = Mapping[str, Any]

_WORDS: dict[str, Any] = {"true": True, "false": False} | {word: word for word in STATUSES}
_SIGNS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_MOST_NOISY_FIELDS = 10


class _Missing(Exception):
    """A field is null in these runs."""


class Formula:
    """An expression in which names such as `kernels.shade.launches` or `kernels['a-b'].launches` are fields."""

    def __init__(self, text: str, place: Place) -> None:
        self.text, self.place = text.strip(), place
        self.fields: dict[str, Field] = {}
        self._scope = Scope()
        self._tree = parse(self.text, place)
        self._source = ast.unparse(self._with_short_names(parse(self.text, place), 0))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.text, self.place)

    def check(self, scenario: Scenario) -> None:
        """Refuse wrong fields and wrong expressions before anything is simulated."""
        if not self.fields:
            hint = "For example: makespan_ns <= 100us"
            raise InputError(f"'{self.text}' names no field of run --json", self.place, hint)
        for field in self.fields.values():
            fields.check(field, scenario, self.place)
        for part in ast.walk(self._tree):
            match part:
                case ast.Compare(ast.Name("status"), [ast.Eq() | ast.NotEq()], [ast.Constant(str() as word)]):
                    if word not in STATUSES:
                        raise InputError(f"no run has the status '{word}'", self.place, suggest(word, STATUSES))
        self.of_values(dict.fromkeys(self.fields))

    @property
    def is_condition(self) -> bool:
        tree = self._tree
        negated = isinstance(tree, ast.UnaryOp) and isinstance(tree.op, ast.Not)
        return negated or isinstance(tree, ast.Compare | ast.BoolOp) or (_field(tree) or [""])[-1] == "stable"

    @property
    def unit(self) -> str:
        """That of a lone field. Arithmetic gives a plain number."""
        return fields.unit_of(field) if (field := _field(self._tree)) and self.fields else "number"

    def values(self, summary: Summary) -> dict[str, Any]:
        return {name: fields.read(summary, field) for name, field in self.fields.items()}

    def of_values(self, values: Values) -> Any:
        """None if it needs a field that is null, or has no value here, as 1 / 0 and log2(0) have none."""
        try:
            return self._compiled.get(Frame(Launch(dict(values), 0)))
        except _Missing:
            return None
        except InputError as error:
            if isinstance(error.__context__, ArithmeticError | ValueError):
                return None
            raise

    def outcomes(self, values: Values, intervals: Mapping[str, list[float]]) -> set[bool]:
        """Whether a condition can hold, and whether it can fail, with fields anywhere in their intervals."""
        noisy = [name for name in self.fields if name in intervals][:_MOST_NOISY_FIELDS]
        ends = itertools.product(*(intervals[name] for name in noisy))
        corners = [dict(zip(noisy, corner, strict=True)) for corner in ends]
        return {bool(self.of_values({**values, **corner})) for corner in [{}, *corners]}

    def bounds(self) -> list[Bound]:
        """The inequalities that a condition joins with `and`."""
        tree = self._tree
        parts = tree.values if isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And) else [tree]
        found = []
        for part in parts:
            if isinstance(part, ast.Compare):
                sides = [Formula(_written(side), self.place) for side in (part.left, *part.comparators)]
                for (left, right), operator in zip(itertools.pairwise(sides), part.ops, strict=True):
                    if (sign := _SIGNS.get(type(operator))) and left.fields:
                        found.append(Bound(left, sign, right))
                    elif sign and right.fields:
                        found.append(Bound(right, sign.translate(str.maketrans("<>", "><")), left))
        return found

    @functools.cached_property
    def _compiled(self) -> Expr[Any]:
        return expression(Node(self._source, self.place), ANY, self._scope)

    def _with_short_names(self, tree: Any, depth: int) -> Any:
        """Each field becomes a plain name, which is all that the language of scenarios has."""
        NESTING.check(depth, self.place)
        if isinstance(tree, ast.Name) and tree.id.lower() in _WORDS:
            return ast.Constant(_WORDS[tree.id.lower()])
        if field := _field(tree):
            name, short = fields.spelled(field), f"field{len(self._scope.names)}"
            self.fields[name] = field
            unit = None if fields.unit_of(field) == "time" else 0
            self._scope.names[short] = Term(lambda frame: _present(frame.launch.params[name]), unit, LAUNCH)
            return ast.Name(short)
        for key, child in ast.iter_fields(tree):
            if isinstance(child, list):
                setattr(tree, key, [self._with_short_names(entry, depth + 1) for entry in child])
            elif isinstance(child, ast.expr) and key != "func":
                setattr(tree, key, self._with_short_names(child, depth + 1))
        return tree


class Bound(NamedTuple):
    """One inequality of a condition, with the fields on its left."""

    metric: Formula
    sign: str
    limit: Formula

    def spare(self, values: Values) -> float | None:
        """How far inside the limit the metric is. Negative outside it."""
        metric, limit = self.metric.of_values(values), self.limit.of_values(values)
        if not (isinstance(metric, int | float) and isinstance(limit, int | float)):
            return None
        return limit - metric if "<" in self.sign else metric - limit


def metric(node: Node, scenario: Scenario) -> Formula:
    formula = Formula(node.text(), node.place)
    formula.check(scenario)
    if formula.is_condition or not all(fields.is_number(field) for field in formula.fields.values()):
        raise node.error(f"'{formula.text}' is not a number", "For example: makespan_ns")
    return formula


def usual_metrics(scenario: Scenario) -> list[Formula]:
    """The makespan. Under load that is little more than the time of the last arrival, so there, the p99 latencies."""
    streams = [step.name for step in walk(scenario.host) if isinstance(step, Arrivals)]
    texts = [fields.spelled(("arrivals", name, "latency_ns", "p99")) for name in streams]
    return [Formula(text, NOWHERE) for text in texts or ["makespan_ns"]]


def condition(node: Node, scenario: Scenario) -> Formula:
    formula = Formula(node.text(), node.place)
    formula.check(scenario)
    if not formula.is_condition:
        raise node.error(f"'{formula.text}' is not a condition", "Compare it, as in: makespan_ns <= 100us")
    return formula


def _written(tree: ast.expr) -> str:
    return re.sub(rf"{TIME_LITERAL}\(([^()]*)\)", r"\1ns", ast.unparse(tree))


def _present(value: Any) -> Any:
    if value is None:
        raise _Missing
    return tuple(value) if isinstance(value, list) else value


def _field(tree: ast.AST) -> Field | None:
    parts: list[str | int] = []
    while True:
        match tree:
            case ast.Name(name):
                return (name, *reversed(parts))
            case ast.Attribute(tree, str() as part) | ast.Subscript(tree, ast.Constant(str() | int() as part)):
                parts.append(part)
            case ast.Subscript(tree, ast.UnaryOp(ast.USub(), ast.Constant(int() as back))):
                parts.append(-back)
            case _:
                return None
