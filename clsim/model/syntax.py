"""Parsing the text of an expression into a Python syntax tree, with units turned into numbers."""

from __future__ import annotations

import ast
import re
import warnings
from decimal import Decimal

from clsim.errors import InputError, Place, suggest
from clsim.files.limits import EXPRESSION_TERMS

#: A time is parsed as a call of this name with its nanoseconds.
TIME_LITERAL = "_nanoseconds"

_MICRO_SIGN = "\u00b5"
_GREEK_MU = "\u03bc"
_TIME_UNITS = {
    "ns": 1,
    "us": 10**3,
    _MICRO_SIGN + "s": 10**3,
    _GREEK_MU + "s": 10**3,
    "ms": 10**6,
    "s": 10**9,
}
_SIZE_UNITS = {"b": 1, "kib": 2**10, "mib": 2**20, "gib": 2**30}
_KEYWORDS = ("if", "else", "and", "or", "not", "in")
_NUMBER = r"(?:[0-9][0-9_]*(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,3})?"
_TOKEN = re.compile(
    rf"""'[^']*'|"[^"]*"|0[xX][0-9a-fA-F]+|[^\W\d][\w.]*|(?P<number>{_NUMBER})(?:\s*(?P<unit>[^\W\d]\w*))?"""
)
_TYPOGRAPHY = str.maketrans({"\u2212": "-", "‘": "'", "’": "'", "“": '"', "”": '"', "\n": " ", "\xa0": " "})


def parse(text: str, place: Place) -> ast.expr:
    """The syntax tree of an expression, or an InputError at `place`. The compiler decides which nodes are allowed."""
    text = text.translate(_TYPOGRAPHY).strip()
    EXPRESSION_TERMS.check(len(text) / 20, place)
    source = _TOKEN.sub(lambda match: _literal(match, place), text)
    shown = text if len(text) <= 60 else text[:57] + "..."
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source, mode="eval").body
    except (RecursionError, MemoryError):
        hint = "Write a long sum as sum([a, b, c]), or put its terms in a table and use column()."
        raise InputError(f"cannot read '{shown}': it has too many operators in a row", place, hint) from None
    except (SyntaxError, ValueError):
        raise InputError(f"cannot read '{shown}' as an expression", place, _syntax_hint(text)) from None
    if isinstance(tree, ast.Tuple) and not text.startswith("("):
        raise InputError(
            f"the comma in '{shown}' is ambiguous",
            place,
            "Write decimals with a point, thousands with no separator, and lists inside [].",
        )
    return tree


def _literal(match: re.Match[str], place: Place) -> str:
    number = match["number"]
    unit = match["unit"]
    if not number:
        return match[0]
    if re.match(r"0[0-9_]", number):
        hint = "Remove the zero, which YAML and C read as octal, or the separator of thousands before it."
        raise InputError(f"'{number}' has a leading zero", place, hint)
    if len(number) > 100:
        raise InputError("the number has too many digits", place)
    if not unit or unit in _KEYWORDS:
        return match[0]
    factor = _TIME_UNITS.get(unit.lower()) or _SIZE_UNITS.get(unit.lower())
    if not factor:
        if unit.lower() in ("k", "m", "g", "kb", "mb", "gb"):
            hint = f"Write {unit[0].upper()}iB for powers of 1,024, or the plain number."
        elif unit[0] in "xX":
            hint = "Multiply with *, and write the sizes of several dimensions as [64, 64]."
        else:
            hint = suggest(unit, ["ns", "us", "ms", "s", "B", "KiB", "MiB", "GiB"])
        raise InputError(f"unknown unit '{unit}'", place, hint)
    exact = Decimal(number.replace("_", "")) * factor
    value = str(int(exact)) if exact == exact.to_integral_value() else repr(float(exact))
    return f"{TIME_LITERAL}({value})" if unit.lower() in _TIME_UNITS else f"({value})"


def _syntax_hint(text: str) -> str:
    if re.search(r"&&|\|\||!(?!=)", text):
        return "Use Python's operators: and, or, not."
    if re.search(r"(?<![=!<>])=(?!=)", text):
        return "Compare with ==."
    if text.count("(") != text.count(")") or text.count("[") != text.count("]"):
        return "Its brackets do not match."
    if re.search(r"[\w)]\s*(ns|us|ms|s)$", text):
        return "A unit follows a number only: write n * 1us."
    return "Expressions use Python's operators, as in: n * 2us if depth < 3 else 0"


def unquote(text: str, place: Place) -> str:
    """The content of a string in Python's quotes."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return str(ast.literal_eval(text))
    except (SyntaxError, ValueError):
        raise InputError(f"cannot read {text} as quoted text", place) from None


def time_in(text: str) -> float | None:
    """The nanoseconds of a lone time such as `2.5 us`, or None if the text is anything else."""
    match = _TOKEN.fullmatch(text.strip())
    factor = _TIME_UNITS.get((match["unit"] or "").lower()) if match else None
    return float(Decimal(match["number"].replace("_", "")) * factor) if match and factor else None
