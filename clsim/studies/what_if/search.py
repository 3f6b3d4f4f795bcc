"""Finding the first of many candidates that passes a costly test, without trusting that all later ones pass."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping

#: For each candidate tried, by its position: whether it passes, or None if it could not be tested.
Verdicts = Mapping[int, bool | None]


def spread(count: int, most: int) -> list[int]:
    """All of `count` positions if `most` allows. Otherwise both ends, and between them some by even steps.

    The rest go by even ratios from either end, since a wide range is mostly far from where anything happens.
    """
    if count <= most:
        return list(range(count))
    evenly = max(2, most // 2)
    by_ratio = most // 4
    found = {(count - 1) * k // evenly for k in range(evenly + 1)}
    near = {round(count ** (k / (by_ratio + 1))) - 1 for k in range(1, by_ratio + 1)}
    return sorted(found | near | {count - 1 - k for k in near})


def first(verdicts: Verdicts) -> int | None:
    return min((position for position, passes in verdicts.items() if passes), default=None)


def narrowing(verdicts: Verdicts, fault: Callable[[int], object]) -> list[int]:
    """What to try next: the middle of the gap before the first that passes. Nothing once there is no gap."""
    best = first(verdicts)
    gaps = [(a, b) for a, b in itertools.pairwise(sorted(verdicts)) if b - a > 1]
    if best is not None:
        return [(a + b) // 2 for a, b in gaps if b == best]
    # One that passes may hide where the fault changes, as between too slow and losing work, or too small and refused.
    return [(a + b) // 2 for a, b in gaps if fault(a) != fault(b)][:2]


def neighbours(verdicts: Verdicts, count: int, reach: int) -> list[int]:
    """Those around the first that passes, where bisection is most easily misled by a ragged response."""
    best = first(verdicts)
    around = () if best is None else range(max(0, best - 1 - reach), min(count, best + reach + 1))
    return [position for position in around if position not in verdicts]
