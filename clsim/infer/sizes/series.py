"""How a number of one step follows the problem's size, and the rounds of a loop around the step."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from clsim.infer.sizes.laws import Law, find_law, number
from clsim.infer.sizes.structure import Visits
from clsim.trace.forest import Floats

#: A loop is taken in this many parts, whose rounds are alike. Equal launches are simulated only once.
PARTS = 64
#: A form must miss by this much less than a simpler one to be taken in its place.
_BETTER = 0.01
_TINY = 1e-9


class Sample(NamedTuple):
    """The number's value each time that the recording of one size took the step."""

    size: float
    values: Floats
    visits: Visits


class Names(Protocol):
    """What a scenario calls things, at one step. A `level` counts the loops around it from the outermost."""

    size: str

    def round(self, level: int) -> str: ...

    def rounds(self, level: int) -> str: ...

    def profile(self, level: int, values: Floats) -> str:
        """The expression for the value of the loop's current part."""


class Series(NamedTuple):
    """`law` gives the mean over all rounds, and `profile` multiplies that in each part of the loop at `level`.

    With a `ratio`, `law` gives the largest, which is the first or the last. Each round further from that one has
    `ratio` times the value, down to `least`, as in the passes of a reduction.
    """

    law: Law
    level: int = 0
    profile: Floats | None = None
    ratio: float = 0
    grows: bool = False
    least: float = 0

    def at(self, size: float, visits: Visits) -> Floats:
        """The value for each of these visits."""
        value: Floats = np.full(len(visits.value), self.law.at(size))
        if self.profile is None and not self.ratio:
            return value
        done, rounds = visits.round[:, self.level], visits.rounds[:, self.level]
        if self.profile is not None:
            value *= self.profile[(2 * done + 1) * (PARTS // 2) // rounds]
        else:
            value *= self.ratio ** (rounds - 1 - done if self.grows else done)
        return value.clip(self.least)

    def expression(self, names: Names) -> str:
        """It needs no parentheses within a product."""
        value = self.law.expression(names.size)
        if self.profile is not None:
            return f"{value} * {names.profile(self.level, self.profile)}"
        if not self.ratio:
            return value
        done = names.round(self.level)
        distance = f"({names.rounds(self.level)} - 1 - {done})" if self.grows else done
        return f"max({number(self.least)}, {value} * {number(self.ratio)} ** {distance})"


class Fit(NamedTuple):
    """A series from all samples, and what the same form gives for the largest size without having seen it."""

    series: Series
    predicted: Floats


def fit_series(samples: Sequence[Sample]) -> Fit:
    """The form that predicts the last of the samples best from those before it."""
    last = samples[-1]
    best: tuple[float, Series, Floats] | None = None
    for series, blind in zip(_forms(samples, False), _forms(samples, True), strict=True):
        if series is None or blind is None:
            continue
        predicted = blind.at(last.size, last.visits)
        miss = float(abs(predicted - last.values).sum() / (last.values.sum() or 1))
        if best is None or miss < best[0] - _BETTER:
            best = miss, series, predicted
        if best[0] <= _BETTER:
            break
    assert best
    return Fit(*best[1:])


def _forms(samples: Sequence[Sample], without_last: bool) -> Iterator[Series | None]:
    """Each form, the simplest first, or None where the samples cannot have it."""
    sizes = [sample.size for sample in samples]
    _, values, visits = samples[-2 if without_last and len(samples) > 1 else -1]
    mean = find_law(sizes, np.array([sample.values.mean() for sample in samples]), without_last=without_last)
    yield Series(mean)
    for level in reversed(range(visits.round.shape[1])):
        by_round = [_by_round(sample, level) for sample in samples]
        seen = by_round[-2 if without_last and len(samples) > 1 else -1]
        for grows in (False, True):
            if 0 < seen.mean() < seen[-1 if grows else 0] / (1 + _BETTER):
                ends = np.array([own[-1 if grows else 0] for own in by_round])
                law = find_law(sizes, ends, without_last=without_last)
                yield Series(law, level, None, _ratio(seen[::-1] if grows else seen), grows, float(values.min()))
            else:
                yield None
        yield Series(mean, level, in_parts(seen / values.mean(), PARTS)) if values.any() else None


def _ratio(values: Floats) -> float:
    """That of a geometric series from the first value down to the least, which has the same sum."""
    from scipy.optimize import brentq

    def excess(ratio: float) -> float:
        return float((values[0] * ratio ** np.arange(len(values))).clip(values.min()).sum() - values.sum())

    return (
        float(brentq(excess, _TINY, 1, xtol=1e-15)) if excess(_TINY) < 0 else max(float(values[1] / values[0]), _TINY)
    )


def _by_round(sample: Sample, level: int) -> Floats:
    """The mean value in each round of a loop. Where it ran several times, each is stretched to the longest."""
    done, rounds = sample.visits.round[:, level], sample.visits.rounds[:, level]
    most = int(rounds.max())
    place = (2 * done + 1) * most // (2 * rounds)
    counts = np.bincount(place, minlength=most)
    seen = np.flatnonzero(counts)
    return np.interp(np.arange(most), seen, np.bincount(place, sample.values, most)[seen] / counts[seen])


def in_parts(values: Floats, parts: int, lengths: Floats | None = None) -> Floats:
    """The mean of each of so many equal parts of a sequence, whose entries may differ in length."""
    lengths = np.ones(len(values)) if lengths is None else lengths
    edges = np.append(0, np.cumsum(lengths))
    totals = np.interp(np.linspace(0, edges[-1], parts + 1), edges, np.append(0, np.cumsum(values * lengths)))
    means: Floats = np.diff(totals) * parts / edges[-1]
    return means.clip(0)
