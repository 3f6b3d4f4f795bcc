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
    """The percentile `rank` (0 to 100) of sorted values. It equals `numpy.percentile`, which is slow to load."""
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
    half = student(len(values)) * float(np.std(values, ddof=1)) / math.sqrt(len(values))
    return [tidy(mean - half), tidy(mean + half)]


def student(count: int) -> float:
    """The half-width of a 95% interval from this many values, in standard errors."""
    from scipy.special import stdtrit

    return float(stdtrit(count - 1, 0.975))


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
