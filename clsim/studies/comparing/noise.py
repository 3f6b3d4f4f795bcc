"""How much of the difference between two times chance alone could explain."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from clsim.studies.comparing.profiles import Times


class Noise(NamedTuple):
    """The variance of a difference, in ns², and the degrees of freedom of that estimate."""

    variance: float
    freedom: float

    def half_width(self, tests: int = 1) -> float:
        """Half of Student's interval. Of `tests` such intervals, all hold with 95% confidence (Bonferroni)."""
        if not self.variance:
            return 0
        from scipy.special import stdtrit

        return float(stdtrit(self.freedom, 1 - 0.025 / tests)) * math.sqrt(self.variance)


EXACT = Noise(0, math.inf)


class Repeats(NamedTuple):
    """One time in each run of one side. A simulation stands for its mean, and a measurement for its median."""

    values: Sequence[float]
    is_simulated: bool
    is_exact: bool

    @property
    def typical(self) -> float:
        """The one time that stands for all the runs."""
        return statistics.fmean(self.values) if self.is_simulated else statistics.median(self.values)

    @property
    def noise(self) -> Noise | None:
        """Of `typical`. None if a single run leaves it unknown."""
        if self.is_exact:
            return EXACT
        count = len(self.values)
        if count < 2:
            return None
        # For normal scatter, the variance of a median is up to pi / 2 times that of a mean.
        factor = 1 if self.is_simulated or count == 2 else math.pi / 2
        return Noise(factor * statistics.variance(self.values) / count, count - 1)


def combined(noises: Sequence[Noise]) -> Noise:
    """Of a sum of independent differences, with Welch and Satterthwaite's degrees of freedom."""
    variance = sum(noise.variance for noise in noises)
    if not variance:
        return EXACT
    return Noise(variance, variance**2 / sum(noise.variance**2 / noise.freedom for noise in noises))


def between_runs(a: Repeats, b: Repeats) -> Noise | None:
    """The noise that repeated runs show. None if they show none, since each side that can vary was run once."""
    if a.is_simulated and b.is_simulated and len(a.values) == len(b.values) > 1:
        # Run k of each has the same draws, so that much of their chance cancels.
        differences = [after - before for before, after in zip(a.values, b.values, strict=True)]
        return Repeats(differences, is_simulated=True, is_exact=False).noise
    if a.noise and b.noise:
        return combined([a.noise, b.noise])
    for repeated in (a, b):
        if len(repeated.values) > 1 and (known := repeated.noise):
            # The single run of the other side is taken to scatter as much as one of these.
            return Noise(known.variance + statistics.variance(repeated.values), known.freedom)
    return None


def between_launches(a: Times, b: Times, a_is_exact: bool, b_is_exact: bool) -> Noise | None:
    """The noise of a kernel's total time that its launches show within one run. None for a single launch."""
    if a.each is not None and b.each is not None and a.launches == b.launches > 1:
        # Launch k of each is taken to do the same work, so that launches of unlike sizes are not taken for noise.
        return Noise(a.launches * float((b.each - a.each).var(ddof=1)), a.launches - 1)
    noises = []
    for times, is_exact in ((a, a_is_exact), (b, b_is_exact)):
        if is_exact or not times.launches:
            continue
        if times.deviation_ns is None:
            return None
        noises.append(Noise(times.launches * times.deviation_ns**2, times.launches - 1))
    return combined(noises)
