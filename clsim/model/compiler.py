"""Compiling a syntax tree into a term. Only the nodes handled here can run: nothing is ever given to `eval`."""

from __future__ import annotations

import ast
import functools
import math
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import numpy as np

from clsim.errors import InputError, Place, suggest
from clsim.files.limits import EXPRESSION_TERMS, LIST_ENTRIES, NESTING
from clsim.files.nodes import Node
from clsim.model import draws
from clsim.model.frame import Frame
from clsim.model.operators import (
    CHOICE,
    ENTRY,
    FUNCTIONS,
    OPERATORS,
    Column,
    Operator,
    TextCell,
    make_list,
    size_of,
    whole,
)
from clsim.model.scope import GEOMETRY, Scope
from clsim.model.syntax import TIME_LITERAL, parse
from clsim.model.terms import CALL, DRAW, FAULTS, ITEM, Evaluator, Term, apply, constant, over_groups, variation

#: Up to this many operators in a row, nested closures are faster than a loop.
_LONGEST_NESTED_CHAIN = 4
_UNIT_HINT = "Give the number a unit, such as 10us, or multiply by one: n * 1ns."


def compile_term(node: Node, scope: Scope, site: str) -> Term:
    """Compile the expression that a node holds, or raise an InputError at the node's place.

    `site` names the expression within the program, as in `parent/0/count`. Its random draws depend on that name.
    """
    if isinstance(node.value, tuple):
        return constant(Column(node.value), 0 if any(node.value) else None)
    compiler = _Compiler(scope, node.place, site)
    try:
        if isinstance(node.value, list):
            return compiler.list_of([compile_term(n, scope, f"{site}/{k}") for k, n in enumerate(node.value)])
        return compiler.term(parse(node.text(), node.place))
    except FAULTS as fault:
        raise explain(fault, node.place) from None
    except RecursionError:
        raise NESTING.exceeded(node.place) from None


def explain(fault: Exception, place: Place, where: str = "") -> InputError:
    """The InputError for arithmetic that went wrong. A second line of the fault's message becomes the hint."""
    message, _, hint = str(fault).partition("\n")
    if isinstance(fault, ZeroDivisionError):
        message = "division by zero"
    elif isinstance(fault, KeyError):
        message = f"{fault} has no value: the step that sets it did not run"
    elif "operand" in message or "not supported between" in message:
        message = "arithmetic needs numbers, but found text or a list"
    return InputError(message + where, place, hint)


class _Compiler:
    def __init__(self, scope: Scope, place: Place, site: str) -> None:
        self.scope = scope
        self.place = place
        self.site = site
        self.terms = self.depth = self.draws = 0
        self.most_terms = EXPRESSION_TERMS.value
        self.deepest = NESTING.value

    def term(self, tree: ast.expr) -> Term:
        self.terms += 1
        self.depth += 1
        if self.terms > self.most_terms or self.depth > self.deepest:
            raise (NESTING if self.depth > self.deepest else EXPRESSION_TERMS).exceeded(self.place)
        term = self.translate(tree)
        self.depth -= 1
        return term

    def translate(self, tree: ast.expr) -> Term:
        match tree:
            case ast.Constant(int() | float() | str() as value):
                if isinstance(value, float) and not math.isfinite(value):
                    raise OverflowError("the number is too large")
                return constant(value)
            case ast.Name() | ast.Attribute() if name := _dotted(tree):
                return self.scope.lookup(name, self.place)
            case ast.BinOp(_, ast.BitXor()):
                raise InputError("'^' is ambiguous", self.place, "Write ** for a power.")
            case ast.BinOp(_, op, _) if type(op) in OPERATORS:
                return self.chain(tree)
            case ast.UnaryOp(op, operand):
                return self.operate(OPERATORS[type(op)], [self.term(operand)])
            case ast.Compare(left, ops, rights) if all(type(op) in OPERATORS for op in ops):
                sides = [self.term(side) for side in (left, *rights)]
                links = [self.operate(OPERATORS[type(op)], sides[k : k + 2]) for k, op in enumerate(ops)]
                is_local_id = _dotted(left) == "local_id" and sides[0].varies == ITEM
                if is_local_id and isinstance(ops[0], ast.Lt) and not sides[1].varies & (ITEM | CALL):
                    links[0] = links[0]._replace(false_from=sides[1].evaluate)
                return _logic(links, stop_at=False)
            case ast.BoolOp(op, values):
                return _logic([self.lazy(value) for value in values], stop_at=isinstance(op, ast.Or))
            case ast.IfExp():
                return self.choices(tree)
            case ast.List(entries) | ast.Tuple(entries):
                return self.list_of([self.term(entry) for entry in entries])
            case ast.Subscript(value, ast.Slice(lower, upper, None)):
                entries_of = self.term(value)
                ends = [self.term(end) if end else constant(None) for end in (lower, upper)]
                return self.charged(apply(_slice, [entries_of, *ends], entries_of.unit))
            case ast.Subscript(value, index):
                parts = [self.term(value), self.plain(self.term(index))]
                return apply(ENTRY.function, parts, parts[0].unit, ENTRY.on_arrays)
            case ast.Call(ast.Name(name), arguments, []):
                return self.call(name, arguments)
        hint = "Expressions hold numbers, names, lists, operators and calls with plain arguments."
        raise InputError(f"'{ast.unparse(tree)[:60]}' is not allowed in an expression", self.place, hint)

    def chain(self, tree: ast.expr) -> Term:
        """`a + b - c`. Python's tree nests one level for each operator, but the text is flat and so is the term."""
        links = []
        while isinstance(tree, ast.BinOp) and type(tree.op) in OPERATORS:
            links.append((OPERATORS[type(tree.op)], tree.right))
            tree = tree.left
        first = total = self.term(tree)
        varying: list[tuple[Operator, Term]] = []
        for operator, right in reversed(links):
            operand = self.term(right)
            total = self.operate(operator, [total, operand])
            if total.varies:
                varying.append((operator, operand))
            else:
                first = total
        return total if len(varying) <= _LONGEST_NESTED_CHAIN else _in_a_loop(first, varying, total)

    def choices(self, tree: ast.expr) -> Term:
        """`a if x else b if y else c`, which is flat in the text too, however many conditions it has."""
        cases: list[tuple[Term, Term]] = []
        while isinstance(tree, ast.IfExp):
            cases.append(((self.lazy if cases else self.term)(tree.test), self.lazy(tree.body)))
            tree = tree.orelse
        otherwise = self.lazy(tree)
        unit = self.common_unit([*(then for _, then in cases), otherwise])
        while cases and not cases[0][0].varies:
            test, then = cases.pop(0)
            if test.value:
                return then._replace(unit=unit)
        return _first_true(cases, otherwise, unit) if cases else otherwise._replace(unit=unit)

    def lazy(self, tree: ast.expr) -> Term:
        """A term that may never be evaluated, as in `1 / n if n else 0`: its faults wait until it is."""
        depth = self.depth
        try:
            return self.term(tree)
        except FAULTS as fault:
            self.depth = depth
            kept = fault

            def fail(frame: Frame) -> Any:
                raise kept

            return Term(fail, None, 0)

    def operate(self, operator: Operator, operands: list[Term]) -> Term:
        units = [operand.unit for operand in operands]
        unit: int | None = 0
        if operator.units == "plain":
            operands = [self.plain(operand) for operand in operands]
        elif operator.units in ("same", "compare"):
            common = self.common_unit(operands)
            unit = common if operator.units == "same" else 0
        elif operator.units != "any":
            left, right = units
            sign = 1 if operator.units == "sum" else -1
            unit = None if left is None or right is None else left + sign * right
            self.refuse_scaled_list(*operands)
            self.refuse_scaled_list(*reversed(operands))
        for operand in () if operator in (FUNCTIONS["len"], FUNCTIONS["position"]) else operands:
            self.charged(operand)
        return self.charged(apply(operator.function, operands, unit, operator.on_arrays))

    def charged(self, term: Term) -> Term:
        """Count a fixed list against the limit on all such work in a scenario."""
        if not term.varies and (entries := size_of(term.value)):
            self.scope.usage.list_entries += entries
            LIST_ENTRIES.check(self.scope.usage.list_entries, self.place)
        return term

    def refuse_scaled_list(self, entries: Term, factor: Term) -> None:
        """Python would repeat the list once for each nanosecond."""
        if factor.unit and not entries.varies and isinstance(entries.value, tuple):
            raise InputError("a list cannot be multiplied by a time", self.place, "Index it first: x[k] * 1us.")

    def common_unit(self, terms: Sequence[Term]) -> int | None:
        units = {term.unit for term in terms} - {None}
        if len(units) > 1:
            raise InputError("this mixes a time with a number that has no unit", self.place, _UNIT_HINT)
        return units.pop() if units else None

    def plain(self, term: Term) -> Term:
        if term.unit:
            raise InputError("a time stands where a plain number belongs", self.place, "Divide it: t / 1ns.")
        return term

    def list_of(self, entries: list[Term]) -> Term:
        return apply(make_list, entries, self.common_unit(entries))

    def call(self, name: str, arguments: list[ast.expr]) -> Term:
        if name in ("column", "sample") and len(arguments) == 2:
            column = self.scope.column(self.text(arguments[0]), self.text(arguments[1]), self.place)
            return column if name == "column" else self.draw(name, [column])
        operands = [self.term(argument) for argument in arguments]
        if name == TIME_LITERAL and len(operands) == 1:
            return operands[0]._replace(unit=1)
        if name in draws.DISTRIBUTIONS:
            return self.draw(name, operands)
        if name in GEOMETRY:
            if len(operands) != 1 or operands[0].varies or operands[0].value not in (0, 1, 2):
                raise InputError(f"{name}() takes one dimension: 0, 1 or 2", self.place)
            return self.scope.dimension(name, whole(operands[0].value), self.place)
        if name in FUNCTIONS:
            return self.operate(FUNCTIONS[name], operands)
        if name == "column":
            raise InputError("column() takes a file and the name of a column", self.place)
        known = [*FUNCTIONS, *draws.DISTRIBUTIONS, *GEOMETRY, "column"]
        raise InputError(f"unknown function '{name}'", self.place, suggest(name, known))

    def text(self, tree: ast.expr) -> str:
        """A file or column name: in quotes, in a parameter, or bare."""
        if any(isinstance(part, ast.Name) and not self.scope.has(part.id) for part in ast.walk(tree)):
            return ast.unparse(tree).replace(" ", "")
        term = self.term(tree)
        if not term.varies and isinstance(term.value, str):
            return term.value
        if name := _dotted(tree):
            return name
        raise InputError("the names of a file and its column must be fixed text", self.place, "Put them in quotes.")

    def draw(self, name: str, operands: list[Term]) -> Term:
        distribution = draws.DISTRIBUTIONS[name]
        if len(operands) != len(distribution.parameters):
            raise InputError(f"write it as {name}({', '.join(distribution.parameters)})", self.place)
        unit = self.common_unit(operands[: distribution.scaled]) if distribution.scaled else 0
        for operand in operands[distribution.scaled :]:
            self.plain(operand)
        if name == "sample" and not operands[0].varies:
            _refuse_stray_text(operands[0].value)
        if not variation(operands):  # bad parameters are found before the run
            distribution.draw(math, 0, *(operand.value for operand in operands))
        self.draws += 1
        self.scope.note_draw()
        where = draws.site(f"{self.site}#{self.draws}")
        bits = Term(lambda f: draws.bits(f, where), 0, DRAW, lambda f: draws.bits_of_groups(f, where))

        def on_arrays(x: Any, *values: Any) -> Any:
            return distribution.draw(np, x, *(v.array if name == "sample" else _number(v) for v in values))

        one = functools.partial(distribution.draw, math)
        return apply(one, [bits, *operands], unit, on_arrays if distribution.takes_arrays else None)


def _refuse_stray_text(entries: Any) -> None:
    """Text among numbers would fail only in the runs that happen to draw it."""
    kinds = set(map(type, entries)) if isinstance(entries, tuple) else set()
    if TextCell in kinds and kinds & {int, float}:
        next(entry for entry in entries if isinstance(entry, TextCell)).refuse()


def _in_a_loop(first: Term, links: list[tuple[Operator, Term]], nested: Term) -> Term:
    """The term `nested`, evaluated link by link from `first`, so that its length takes no stack."""

    def loop(start: Evaluator, steps: list[tuple[Any, Any]]) -> Evaluator:
        def evaluate(frame: Frame) -> Any:
            value = start(frame)
            for function, operand in steps:
                value = function(value, operand(frame))
            return value

        return evaluate

    evaluate = loop(first.evaluate, [(operator.function, term.evaluate) for operator, term in links])
    for_groups = None
    if nested.for_groups and first.vectorised:
        for_groups = loop(first.vectorised, [(operator.on_arrays, term.vectorised) for operator, term in links])
    return Term(evaluate, nested.unit, nested.varies, for_groups)


def _first_true(cases: list[tuple[Term, Term]], otherwise: Term, unit: int | None) -> Term:
    """The value of the first case whose test is true."""
    pairs = [(test.evaluate, then.evaluate) for test, then in cases]
    last = otherwise.evaluate

    def evaluate(frame: Frame) -> Any:
        for test, then in pairs:
            if test(frame):
                return then(frame)
        return last(frame)

    def on_arrays(*values: Any) -> Any:
        result = values[-1]
        for k in range(len(values) - 3, -1, -2):
            result = CHOICE(values[k], values[k + 1], result)
        return result

    parts = [*(term for case in cases for term in case), otherwise]
    return Term(evaluate, unit, variation(parts), over_groups(on_arrays, parts))


def _number(value: Any) -> Any:
    return +value  # a list or text raises TypeError, as it does for one draw


def _slice(entries: Any, lower: Any, upper: Any) -> Column:
    return Column(entries[None if lower is None else whole(lower) : None if upper is None else whole(upper)])


def _logic(terms: list[Term], stop_at: bool) -> Term:
    """`or` stops at the first true operand and `and` at the first false one."""
    parts = [term.evaluate for term in terms]

    def evaluate(frame: Frame) -> Any:
        for part in parts:
            if bool(value := part(frame)) is stop_at:
                break
        return value

    def on_arrays(*values: Any) -> Any:
        result = values[-1]
        for value in reversed(values[:-1]):
            result = CHOICE(value, value, result) if stop_at else CHOICE(value, result, value)
        return result

    if len(terms) == 1:
        return terms[0]
    units = {term.unit for term in terms} - {None}
    unit = units.pop() if len(units) == 1 else None
    false_from = None if stop_at else _all_false_from(terms)
    return Term(evaluate, unit, variation(terms), over_groups(on_arrays, terms), false_from)


def _all_false_from(terms: list[Term]) -> Evaluator | None:
    """The `false_from` of terms joined by `and`: that of the first one that differs between work-items."""
    common = list(takewhile(lambda term: not term.varies & (ITEM | CALL), terms))
    if len(common) == len(terms) or not (bound := terms[len(common)].false_from):
        return None
    return lambda frame: bound(frame) if all(term.evaluate(frame) for term in common) else 0


def _dotted(tree: ast.expr) -> str:
    """`a.b.c` is one name: attributes are never looked up."""
    parts = []
    while isinstance(tree, ast.Attribute):
        parts.append(tree.attr)
        tree = tree.value
    return ".".join([tree.id, *reversed(parts)]) if isinstance(tree, ast.Name) else ""
