"""Naming the best point of a sweep."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from clsim.studies.running.conditions import Metric
from clsim.studies.running.outcomes import Outcome, change
from clsim.studies.what_if.axes import Point
from clsim.studies.what_if.summary_types import Best

#: More is better of a metric that is one of these fields. Of any other, less is.
_MORE_IS_BETTER = ("throughput", "utilisation")


def best_of(points: Sequence[Point], outcomes: Sequence[Outcome], metric: Metric) -> Best | None:
    """The best among the points that are stable and do all their work. None if there is no such point.

    `ties` are the points that its runs cannot tell from it. It is not `decided` if another may beat it, for all that
    is known of their devices and kernels.
    """
    highest = (
        len(metric.fields) == 1 and any(word in metric.text for word in _MORE_IS_BETTER) and "/" not in metric.text
    )
    sign = -1 if highest else 1
    sound = [k for k, own in enumerate(outcomes) if not own.faults and own.is_stable and own.value(metric) is not None]
    known = [k for k in sound if not outcomes[k].is_open]
    if not known:
        return None
    best = min(known, key=lambda k: sign * outcomes[k].value(metric))
    value = outcomes[best].value(metric)

    def is_tie(outcome: Outcome) -> bool:
        _, bounds = change(outcome, outcomes[best], metric)
        return outcome.value(metric) == value or bool(bounds and bounds[0] <= 0 <= bounds[1])

    def may_win(rival: Outcome) -> bool:
        least = rival.value(metric) * _factor(rival, outcomes[best], 0) ** sign
        return bool(sign * least < sign * value * _factor(outcomes[best], rival, 1) ** sign)

    def cells(k: int) -> dict[str, Any]:
        return {key: own.cell for key, own in points[k].items()}

    return {
        "metric": metric.text,
        "highest": highest,
        "value": value,
        "values": cells(best),
        "ties": [cells(k) for k in known if k != best and is_tie(outcomes[k])],
        "decided": not any(may_win(outcomes[k]) for k in sound if k != best),
    }


def _factor(outcome: Outcome, other: Outcome, side: int) -> float:
    """How much shorter (side 0) or longer (side 1) its time may be, by the errors that the other does not share."""
    likely = outcome.row.get("makespan_range_ns")
    if outcome.architecture != other.architecture and likely and likely[side]:
        return float(likely[side] / outcome.row["makespan_ns"])
    shared = {entry["reason"] for entry in other.unknown}
    return max(math.prod(own["factors"][side] for own in outcome.unknown if own["reason"] not in shared), 1e-9)
