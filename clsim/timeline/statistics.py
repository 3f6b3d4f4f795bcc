"""Percentiles and confidence intervals, as plain numbers."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from clsim.timeline.commands import Column

PERCENTILES = (50, 90, 95, 99)


def name_of_rank(rank: float) -> str:
    """The field that holds a percentile: `p99`, or `p99.9`."""
    return f"p{rank:.10g}"


def rank_in_name(name: object) -> float | None:
    """The percentile that a field such as `p75`, `p99.9`, `p99_9` or `p999` names. None for any other field."""
    match = re.fullmatch(r"p(\d\d?|100)(?:[._](\d+))?", str(name)) or re.fullmatch(r"p(99)(\d+)", str(name))
    rank = float(f"{match[1]}.{match[2] or 0}") if match else None
    return rank if rank is None or rank <= 100 else None


def tidy(value: float) -> float:
    """A whole number as an int, and any other without the noise in its last digits."""
    return int(value) if value == int(value) else float(f"{value:.12g}")


def mean(values: Sequence[float]) -> float:
    """The mean, which is exact where all values are equal."""
    return tidy(values[0] if min(values) == max(values) else sum(values) / len(values))


def percentile(ordered: Column, rank: float) -> float:
    """Interpolated between neighbours, as `numpy.percentile` does, which is slow to load."""
    position = (len(ordered) - 1) * rank / 100
    below = ordered[math.floor(position)].item()
    above = ordered[math.ceil(position)].item()
    return tidy(below + (above - below) * (position % 1) if above != below else below)


def interval(values: Sequence[float]) -> list[float] | None:
    """Student's 95% confidence interval for the mean of independent values. None for fewer than two."""
    if len(values) < 2:
        return None
    if min(values) == max(values):
        return [tidy(values[0])] * 2
    mean = float(np.mean(values))
    half = _student(len(values)) * float(np.std(values, ddof=1)) / math.sqrt(len(values))
    return [tidy(mean - half), tidy(mean + half)]


def _student(count: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(count - 1, 0.975))


def percentile_by_run(by_run: Sequence[Column], pooled: Column, rank: float) -> list[float]:
    """A value for each run, such that their mean is the percentile of `pooled`, the sorted values of all runs, and
    their `interval` is its confidence interval.

    The runs' own percentiles would not do: in the tail they are biased and skewed. Woodruff's method takes an
    interval for the share of values beyond the percentile, here on the scale of its logarithm, and looks its ends
    up among the values. The longer side gives the half-width.
    """
    value = percentile(pooled, rank)
    is_upper = rank >= 50
    tail = min(rank, 100 - rank) / 100
    beyond = np.array([(own > value if is_upper else own < value).sum() - tail * len(own) for own in by_run])
    shares = (beyond - beyond.mean()) * len(by_run) / len(pooled)
    error = _student(len(by_run)) * float(shares.std(ddof=1)) / math.sqrt(len(by_run))
    if not (error and tail):
        return [value + offset for offset in _about_mean([percentile(np.sort(own), rank) for own in by_run])]
    ratio = math.exp(min(error / tail, 50))
    ends = [min(100.0, 100 * share) for share in (tail / ratio, tail * ratio)]
    half = max(abs(percentile(pooled, 100 - end if is_upper else end) - value) for end in ends)
    half *= _widening_for_skew(error / tail, len(by_run))
    return [value + (1 if is_upper else -1) * share * half / error for share in shares.tolist()]


def mean_by_run(by_run: Sequence[Column], pooled: Column) -> list[float]:
    """As `percentile_by_run`, for the mean of latencies. Runs of unequal length are weighed."""
    mean = float(pooled.mean())
    offsets = np.array([(float(own.mean()) - mean) * len(own) * len(by_run) / len(pooled) for own in by_run])
    error = _student(len(by_run)) * float(offsets.std(ddof=1)) / math.sqrt(len(by_run))
    widening = _widening_for_skew(error / (mean - float(pooled[0])), len(by_run)) if error else 1
    return [mean + widening * offset for offset in offsets.tolist()]


def _widening_for_skew(relative_error: float, count: int) -> float:
    """Runs that happen to lack a long busy period give a low estimate and a narrow interval at once.

    Johnson's correction of Student's t for skewness allows for that. A few runs cannot show their skewness, so it
    is taken to be three times the coefficient of variation, as for the length of a busy period in heavy traffic.
    """
    t = _student(count)
    skewness = 3 * min(relative_error / t, 0.5)
    return 1 + skewness * min((2 * t * t + 1) / (6 * t), 1)


def _about_mean(values: Sequence[float]) -> list[float]:
    mean = sum(values) / len(values)
    return [value - mean for value in values]


def describe(by_run: Sequence[Column], percentiles: Sequence[float] = ()) -> dict[str, Any]:
    """Statistics of the values of all runs together, with further `percentiles` beside the usual ones.

    The interval comes from the runs' own means.
    """
    pooled = np.sort(np.concatenate(by_run))
    ranks = {"min": 0, **{name_of_rank(rank): rank for rank in all_ranks(percentiles)}, "max": 100}
    found: dict[str, Any] = {"mean": tidy(pooled.mean()) if len(pooled) else None}
    found |= {name: percentile(pooled, rank) if len(pooled) else None for name, rank in ranks.items()}
    if len(by_run) > 1:
        found["mean_ci95"] = interval([float(values.mean()) for values in by_run if len(values)])
    return found


def all_ranks(percentiles: Sequence[float]) -> Sequence[float]:
    """The usual percentiles and these, in order."""
    return sorted({*PERCENTILES, *percentiles}) if percentiles else PERCENTILES
