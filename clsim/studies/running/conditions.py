"""Expressions over the fields of `run --json`: the metrics that studies compare, and the targets that they meet."""

from __future__ import annotations

import ast
import functools
import itertools
import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from clsim.errors import NOWHERE, InputError, Place, suggest
from clsim.files.limits import NESTING
from clsim.files.nodes import Node
from clsim.model.device import Device
from clsim.model.expressions import ANY, Expr, expression
from clsim.model.frame import Frame, Launch
from clsim.model.scenario import Scenario
from clsim.model.scope import Scope
from clsim.model.steps import Arrivals, walk
from clsim.model.syntax import TIME_LITERAL, parse
from clsim.model.terms import LAUNCH, Term
from clsim.studies.running import fields
from clsim.studies.running.fields import Field
from clsim.studies.running.point_keys import is_key, value_of
from clsim.timeline.result import Result
from clsim.timeline.statistics import tidy
from clsim.timeline.summary import STATUSES

#: The values of fields, by their spelled names.
Values = Mapping[str, Any]

_WORDS: dict[str, Any] = {"true": True, "false": False} | {word: word for word in STATUSES}
_SIGNS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_MOST_NOISY_FIELDS = 10


class _Missing(Exception):
    """A field is null in these runs."""


class Subject(NamedTuple):
    """What a study's expressions are checked against: one of its points.

    For a user's own model, `scenario` is that of a trial run, with its `streams` and the `arguments` of the model.
    """

    scenario: Scenario
    streams: Sequence[str]
    arguments: Mapping[str, Any] | None = None
    #: The values of the placeholders in a program's command.
    program: Mapping[str, Any] = {}

    @staticmethod
    def of(scenario: Scenario) -> Subject:
        return Subject(scenario, [step.name for step in walk(scenario.host) if isinstance(step, Arrivals)])

    def value_of(self, key: str, place: Place) -> Any:
        """The value of a key. The arguments of a model or a program are among its `params`."""
        if key.removeprefix("params.") in self.program:
            return self.program[key.removeprefix("params.")]
        if self.arguments is None or not key.startswith("params"):
            return value_of(key, self.scenario, place)
        if (name := key.removeprefix("params.")) not in self.arguments:
            raise InputError(f"the model has no argument '{name}'", place, suggest(name, self.arguments))
        value = self.arguments[name]
        return value.name if isinstance(value, Device) else value


class Formula:
    """An expression over `fields` of a summary, such as `kernels['a-b'].launches`, and `keys` such as `params.n`."""

    def __init__(self, text: str, place: Place) -> None:
        self.text = text.strip()
        self.place = place
        self.fields: dict[str, Field] = {}
        self.keys: list[str] = []
        self._scope = Scope()
        # Python would read `p99.9` as a name and then a number.
        source = re.sub(
            r"""('[^']*'|"[^"]*")|(\.p\d\d?)\.(?=\d)""", lambda match: match[1] or f"{match[2]}_", self.text
        )
        self._tree = parse(source, place)
        self._source = ast.unparse(self._with_short_names(parse(source, place), 0))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.text, self.place)

    def check(self, subject: Subject) -> None:
        """Refuse wrong fields and wrong expressions before anything is simulated."""
        if not (self.fields or self.keys):
            hint = "For example: makespan_ns <= 100us"
            raise InputError(f"'{self.text}' names no field of run --json", self.place, hint)
        for field in self.fields.values():
            fields.check(field, subject.scenario, subject.streams, self.place)
        inputs = self.inputs(subject)
        for part in ast.walk(self._tree):
            match part:
                case ast.Compare(ast.Name("status"), [ast.Eq() | ast.NotEq()], [ast.Constant(str() as word)]):
                    if word not in STATUSES:
                        raise InputError(f"no run has the status '{word}'", self.place, suggest(word, STATUSES))
        self.of_values(dict.fromkeys(self.fields) | inputs)

    @property
    def is_condition(self) -> bool:
        tree = self._tree
        negated = isinstance(tree, ast.UnaryOp) and isinstance(tree.op, ast.Not)
        return negated or isinstance(tree, ast.Compare | ast.BoolOp) or (_field(tree) or [""])[-1] == "stable"

    @property
    def unit(self) -> str:
        """That of a lone field. Arithmetic gives a plain number."""
        return fields.unit_of(field) if (field := _field(self._tree)) and self.fields else "number"

    @property
    def is_estimate(self) -> bool:
        """Whether the values of single runs give it a confidence interval."""
        return all(map(fields.is_estimate, self.fields.values()))

    @property
    def percentiles(self) -> set[float]:
        """Those that a summary must have for it."""
        ranks = (fields.rank_of(field) for field in self.fields.values())
        return {rank for rank in ranks if rank is not None}

    def inputs(self, subject: Subject) -> dict[str, Any]:
        """The values of its keys at a point."""
        return {key: subject.value_of(key, self.place) for key in self.keys}

    def values(self, summary: Mapping[str, Any]) -> dict[str, Any]:
        """The values of its fields. `device` is one, as well as a key."""
        found = {name: fields.read(summary, field) for name, field in self.fields.items()}
        return found | ({"device": summary["device"]} if "device" in self.keys else {})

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
        return self._comparisons(_SIGNS)

    def shown_bounds(self) -> list[Bound]:
        """What charts draw: the `bounds`, and then the numbers that must equal something."""
        equalities = self._comparisons({ast.Eq: "=="})
        return self.bounds() + [each for each in equalities if all(map(fields.is_number, each.metric.fields.values()))]

    def _comparisons(self, signs: Mapping[Any, str]) -> list[Bound]:
        tree = self._tree
        parts = tree.values if isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And) else [tree]
        found = []
        for part in parts:
            if isinstance(part, ast.Compare):
                sides = [Formula(_written(side), self.place) for side in (part.left, *part.comparators)]
                for (left, right), operator in zip(itertools.pairwise(sides), part.ops, strict=True):
                    if (sign := signs.get(type(operator))) and left.fields:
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
            if is_key(field):
                name = fields.spelled(field)
                unit = None
                self.keys.append(name)
            else:
                field = fields.with_usual_rank(field)
                name = fields.spelled(field)
                unit = None if fields.unit_of(field) == "time" else 0
                self.fields[name] = field
            short = f"field{len(self._scope.names)}"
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
        metric = self.metric.of_values(values)
        limit = self.limit.of_values(values)
        if not (isinstance(metric, int | float) and isinstance(limit, int | float)):
            return None
        return limit - metric if "<" in self.sign else metric - limit


class PointResult(Result):
    """What a metric or a target that is a Python function is given: the `Result` of a point, with its `params`.

    `result["makespan_ns"]` is short for `result.summary["makespan_ns"]`.
    """

    #: The scenario's params that are not drawn, or the arguments of a model. Times are in ns.
    params: Mapping[str, Any] = {}

    def __getitem__(self, field: str) -> Any:
        summary: Mapping[str, Any] = self.summary
        return summary[field]


class Function:
    """A metric or a target that is a Python function of a `PointResult`. It stands wherever a `Formula` can."""

    unit = "number"
    is_estimate = True
    is_users = True

    def __init__(self, function: Callable[[PointResult], Any], text: str, place: Place) -> None:
        self.function = function
        self.text = text
        self.place = place
        self.fields: dict[str, Field] = {}
        self.keys: list[str] = []

    def measure(self, result: PointResult) -> dict[str, Any]:
        """Its value, under its name, as a plain number or truth value."""
        value = self.function(result)
        value = value.item() if hasattr(value, "item") else value
        if not isinstance(value, int | float | None):
            raise InputError(f"'{self.text}' gave a {type(value).__name__}, not a number or a truth value", self.place)
        if isinstance(value, float):
            value = tidy(value) if math.isfinite(value) else None
        return {self.text: value}

    def of_values(self, values: Values) -> Any:
        return values[self.text]

    def outcomes(self, values: Values, intervals: Mapping[str, list[float]]) -> set[bool]:
        return {bool(self.of_values(values))}

    def bounds(self) -> list[Bound]:
        return []

    shown_bounds = bounds


Metric = Formula | Function


def metric(node: Node, subject: Subject | Scenario, name: str = "metric") -> Metric:
    """The number that `node` asks for. A function that has no name of its own gets `name`."""
    found = _read(node, subject, name)
    if isinstance(found, Formula) and (found.is_condition or not all(map(fields.is_number, found.fields.values()))):
        raise node.error(f"'{found.text}' is not a number", "For example: makespan_ns")
    return found


def condition(node: Node, subject: Subject | Scenario) -> Metric:
    """The target that `node` states."""
    found = _read(node, subject, "target")
    if isinstance(found, Formula) and not found.is_condition:
        raise node.error(f"'{found.text}' is not a condition", "Compare it, as in: makespan_ns <= 100us")
    return found


def usual_metrics(subject: Subject) -> list[Formula]:
    """The makespan. Under load that is little more than the time of the last arrival, so there, the p99 latencies."""
    texts = [fields.spelled(("arrivals", name, "latency_ns", "p99")) for name in subject.streams]
    return [Formula(text, NOWHERE) for text in texts or ["makespan_ns"]]


def _read(node: Node, subject: Subject | Scenario, name: str) -> Metric:
    if callable(node.value):
        own = getattr(node.value, "__name__", "")
        # A name that a column already has would hide that column.
        return Function(node.value, own if own.isidentifier() and not fields.is_taken(own) else name, node.place)
    formula = Formula(node.text(), node.place)
    formula.check(subject if isinstance(subject, Subject) else Subject.of(subject))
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
