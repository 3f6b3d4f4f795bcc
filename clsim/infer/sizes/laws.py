"""How one number follows a problem's size: `constant + factor * term(size)`, with a term from a short list."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from clsim.trace.forest import Floats

#: A law that misses by less than this share is exact, as far as a recording's single precision can tell.
_EXACT = 3e-6
#: A constant or a term alone explains a number that it misses by less than this share.
_CLOSE = 0.02
#: A number that varies by more than this share clearly follows the size.
_CLEAR = 0.3
_LARGEST_EXPONENT = 64  # beyond this, a size is no exponent


class Term(NamedTuple):
    """`text` has `{n}` for the size's name."""

    text: str
    value: Callable[[float], float]
    is_slow: bool = False  # it grows no faster than a logarithm, so that a wrong choice of it does little harm
    takes_constant: bool = True
    settles: bool = False  # it falls towards 0


def _power(exponent: float, text: str, takes_constant: bool = True) -> Term:
    return Term(text, lambda n: math.pow(n, exponent), exponent < 0, takes_constant, exponent < 0)


def _exponential(base: int, text: str, factor: Callable[[float], float] = lambda n: 1) -> Term:
    return Term(text, lambda n: math.pow(base, n) * factor(n) if n <= _LARGEST_EXPONENT else math.nan)


ONE = Term("1", lambda n: 1, True, False)
_TERMS = (
    _power(1, "{n}"),
    _power(2, "{n} ** 2"),
    _power(3, "{n} ** 3"),
    _power(4, "{n} ** 4"),
    Term("log2({n})", math.log2, True),
    Term("log2({n}) ** 2", lambda n: math.log2(n) ** 2),
    Term("{n} * log2({n})", lambda n: n * math.log2(n)),
    Term("{n} ** 2 * log2({n})", lambda n: n**2 * math.log2(n)),
    _power(0.5, "sqrt({n})"),
    _power(1.5, "{n} ** 1.5", False),
    _power(1 / 3, "{n} ** (1 / 3)", False),
    _power(2 / 3, "{n} ** (2 / 3)", False),
    _power(-0.5, "{n} ** -0.5"),
    _power(-1, "{n} ** -1"),
    _power(-2, "{n} ** -2"),
    _exponential(2, "2 ** {n}"),
    _exponential(4, "4 ** {n}"),
    _exponential(2, "{n} * 2 ** {n}", lambda n: n),
)


class Law(NamedTuple):
    """It is never below 0."""

    term: Term
    factor: float
    constant: float = 0

    def at(self, size: float) -> float:
        return max(self.constant + self.factor * self.term.value(size), 0)

    def expression(self, name: str) -> str:
        """It needs no parentheses within a product."""
        if self.term is ONE or not self.factor:
            return number(self.at(1) if self.term is ONE else self.constant)
        term = self.term.text.format(n=name)
        product = term if number(abs(self.factor)) == "1" else f"{number(abs(self.factor))} * {term}"
        if not self.constant:
            return product
        if self.factor < 0:
            return f"max(0, {number(self.constant)} - {product})"
        if self.constant < 0:
            return f"max(0, {product} - {number(-self.constant)})"
        return f"({product} + {number(self.constant)})"


def number(value: float) -> str:
    """Exact where that is short, as for a whole number or 1/256, and else to six digits."""
    exact = f"{value:.13g}"
    return exact if len(exact.lstrip("0.")) <= 10 else f"{value:.6g}"


def find_law(sizes: Sequence[float], values: Floats, *, without_last: bool = False) -> Law:
    """The simplest law for these values, whose sizes ascend. It gives the last value that it may see exactly.

    `without_last` leaves the last out. Two values fit any term, so of only three it still helps to choose that.
    """
    known = len(sizes) - 1 if without_last and len(sizes) > 1 else len(sizes)
    choosing = max(known, 3)
    chosen = _choose(sizes[:choosing], values[:choosing])
    return law_through(chosen.term, sizes[:known], values[:known], with_constant=bool(chosen.constant))


def law_through(term: Term, sizes: Sequence[float], values: Floats, *, with_constant: bool) -> Law:
    """The law with this term through the last value, or with a constant through the last two."""
    last = term.value(sizes[-1])
    if not with_constant or len(sizes) < 2:
        return Law(term, float(values[-1] / last)) if last else Law(ONE, float(values[-1]))
    factor = float((values[-1] - values[-2]) / (last - term.value(sizes[-2])))
    constant = float(values[-1] - factor * last)
    return Law(term, factor, constant if abs(constant) > 1e-9 * values[-1] else 0)


def _choose(sizes: Sequence[float], values: Floats) -> Law:
    """Sampled counts are noisy. Noise that is taken for fast growth ruins a prediction, so that needs most proof."""
    flat = Law(ONE, float(values[-1]))
    variation = float(np.ptp(values) / (values.max() or 1))
    if variation < 300 * _EXACT:
        return flat
    scale = np.maximum(values, values.max() * 1e-3)

    def miss(law: Law) -> float:
        return float((abs(np.array([law.at(size) for size in sizes]) - values) / scale).max())

    terms = [term for term in _TERMS if math.isfinite(term.value(sizes[-1]))]
    alone = min((law_through(term, sizes, values, with_constant=False) for term in terms), key=miss)
    sums = [law_through(term, sizes, values, with_constant=True) for term in terms if term.takes_constant]
    # A number that falls must settle above 0, as the share of a range's edge does.
    sums = [law for law in sums if len(sizes) > 2 and (law.constant > 0 if law.term.settles else law.factor > 0)]
    best = min(sums, key=miss, default=flat)
    for law, tolerance in ((alone, _EXACT), (best, _EXACT), (flat, _CLOSE), (alone, _CLOSE)):
        if miss(law) <= tolerance:
            return law
    if variation > _CLEAR and miss(best) <= _CLOSE * variation:
        return best
    near = [alone, *(law for law in sums if law.term is alone.term)] if miss(alone) <= _CLEAR / 2 else []
    return min([flat, *near, *(law for law in sums if law.term.is_slow)], key=miss)
