"""Percentiles and confidence intervals, as plain numbers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from clsim.timeline.commands import Column

PERCENTILES = (50, 90, 95, 99)


def tidy(value: float) -> float:
    """A whole number as an int, and any other without the noise in its last digits."""
    return int(value) if value == int(value) else float(f"{value:.12g}")


def percentile(ordered: Column, rank: float) -> float:
    """Interpolated between neighbours, as `numpy.percentile` does, which is slow to load."""
    position = (len(ordered) - 1) * rank / 100
    below, above = ordered[math.floor(position)].item(), ordered[math.ceil(position)].item()
    return tidy(below + (above - below) * (position % 1) if above != below else below)


def interval(values: Sequence[float]) -> list[float] | None:
    """Student's 95% confidence interval for the mean of independent values. None for fewer than two."""
    if len(values) < 2:
        return None
    if min(values) == max(values):
        return [tidy(values[0])] * 2
    from scipy.special import stdtrit

    mean = float(np.mean(values))
    half = float(stdtrit(len(values) - 1, 0.975) * np.std(values, ddof=1)) / math.sqrt(len(values))
    return [tidy(mean - half), tidy(mean + half)]


def describe(by_run: Sequence[Column]) -> dict[str, Any]:
    """Statistics of the values of all runs together. The interval comes from the runs' own means."""
    pooled = np.sort(np.concatenate(by_run))
    ranks = {"min": 0, **{f"p{rank}": rank for rank in PERCENTILES}, "max": 100}
    found: dict[str, Any] = {"mean": tidy(pooled.mean()) if len(pooled) else None}
    found |= {name: percentile(pooled, rank) if len(pooled) else None for name, rank in ranks.items()}
    if len(by_run) > 1:
        found["mean_ci95"] = interval([float(values.mean()) for values in by_run if len(values)])
    return found
