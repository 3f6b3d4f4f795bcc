"""Confidence intervals for the mean and the percentiles of latencies, from several runs.

Each function gives a value for each run. The mean of these is the statistic of all runs together, and their
`statistics.interval` is its confidence interval. So a study can treat them as it treats any figure of single runs.
`pooled` is the latencies of all runs, sorted.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from clsim.timeline.commands import Column
from clsim.timeline.statistics import percentile, student

_BATCHES_IN_A_RUN = 4


def mean_by_run(by_run: Sequence[Column], pooled: Column, is_steady: bool) -> list[float]:
    """A value for each run, whose mean is the mean latency and whose spread gives its confidence interval."""
    mean = float(pooled.mean())
    offsets, error = _offsets(by_run, is_steady)
    widening = _widening_for_skew(error / (mean - float(pooled[0])), len(by_run)) if error and mean > pooled[0] else 1
    return [mean + widening * offset for offset in offsets]


def percentile_by_run(by_run: Sequence[Column], pooled: Column, rank: float, is_steady: bool) -> list[float]:
    """A value for each run, whose mean is this percentile and whose spread gives its confidence interval.

    The runs' own percentiles would not do: in the tail they are biased and skewed.
    Woodruff's method takes an interval for the share of values beyond the percentile, here on the scale of its
    logarithm, and looks its ends up among the values. The longer side gives the half-width.
    """
    value = percentile(pooled, rank)
    is_upper = rank >= 50
    tail = min(rank, 100 - rank) / 100
    offsets, error = _offsets([own > value if is_upper else own < value for own in by_run], is_steady)
    if not (error and tail):
        own_values = [percentile(np.sort(own), rank) for own in by_run]
        return [value + own - sum(own_values) / len(by_run) for own in own_values]
    ratio = math.exp(min(error / tail, 50))
    ends = [min(100.0, 100 * share) for share in (tail / ratio, tail * ratio)]
    half = max(abs(percentile(pooled, 100 - end if is_upper else end) - value) for end in ends)
    half *= _widening_for_skew(error / tail, len(by_run))
    return [value + (1 if is_upper else -1) * offset * half / error for offset in offsets]


def _offsets(by_run: Sequence[Column], is_steady: bool) -> tuple[list[float], float]:
    """How far each run's mean is from that of all, weighed by its length, and the half-width that this gives.

    A few runs may happen to agree. Batches of a steady run are nearly independent too, so where those scatter
    more, the offsets are scaled up to match.
    """
    offsets = _weighed(by_run)
    error = _standard_error(offsets)
    scale = 1.0
    if is_steady and error and min(map(len, by_run)) >= _BATCHES_IN_A_RUN:
        batches = [batch for own in by_run for batch in np.array_split(own, _BATCHES_IN_A_RUN)]
        scale = max(1.0, _standard_error(_weighed(batches)) / error)
    return (scale * offsets).tolist(), student(len(by_run)) * scale * error


def _weighed(parts: Sequence[Column]) -> Column:
    sums = np.array([part.sum(dtype=np.float64) for part in parts])
    counts = np.array([len(part) for part in parts])
    offsets: Column = (sums - counts * (sums.sum() / counts.sum())) / counts.mean()
    return offsets


def _standard_error(offsets: Column) -> float:
    """Runs that are all alike have none, whatever rounding leaves."""
    return float(offsets.std(ddof=1)) / math.sqrt(len(offsets)) if np.ptp(offsets) > 1e-9 else 0


def _widening_for_skew(relative_error: float, count: int) -> float:
    """Runs that happen to lack a long busy period give a low estimate and a narrow interval at once.

    Johnson's correction of Student's t for skewness allows for that. A few runs cannot show their skewness, so it
    is taken to be three times the coefficient of variation, as for the length of a busy period in heavy traffic.
    """
    t = student(count)
    skewness = 3 * min(relative_error / t, 0.5)
    return 1 + skewness * min((2 * t * t + 1) / (6 * t), 1)
