"""How the points of a study are laid out in a chart, be it a picture or part of a page."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from clsim.model.loading import split_key
from clsim.report.scales import Scale, is_crowded, scale_for
from clsim.report.study_text import fault
from clsim.report.text import exact, printable, shortened
from clsim.timeline.summary import Summary

FAULTY = "lost work, or not stable"
#: What can become of a value that a capacity study tries.
MEETS = "meets"
MISSES = "misses"
_MOST_LINES = 16
_MOST_BARS = 40


class Arrangement(NamedTuple):
    """`lines` are the rows that ran, under their labels. Each metric has a panel for each key of `across`."""

    lines: dict[str, list[Summary]]
    across: list[str]
    style: Literal["lines", "dots", "bars"]


class Target(NamedTuple):
    """One number that a capacity study's target bounds. `column` is its name in the rows that were tried."""

    column: str
    name: str
    unit: str
    limit: float | None


def arrange(summary: Summary) -> Arrangement:
    """Lines along the numeric key with most values. Bars if none is numeric, and dots if lines would be a mess."""
    keys = summary["keys"]
    rows = [row for row in summary["points"] if not row["error"]]
    numeric = [key for key in keys if all(is_number(row[key]) for row in rows)]
    along = max(numeric, key=lambda key: len({row[key] for row in rows}), default=keys[-1])
    others = [key for key in keys if key != along]
    lines: dict[tuple[Any, ...], list[Summary]] = {}
    for row in rows:
        lines.setdefault(tuple(row[key] for key in others), []).append(row)
    if not numeric and len(rows) <= _MOST_BARS:
        return Arrangement({"": rows}, [along], "bars")
    if summary["sampled"] or len(lines) > _MOST_LINES:
        return Arrangement({"": rows}, keys, "dots")
    names = distinct_names(summary, [own[0] for own in lines.values()], others)
    return Arrangement(dict(zip(names, lines.values(), strict=True)), [along], "lines")


def is_number(value: Any) -> bool:
    """Whether a key's value or a result can be placed on an axis. A truth value cannot."""
    return type(value) in (int, float)


def distinct_names(summary: Summary, rows: Sequence[Summary], keys: Sequence[str]) -> list[str]:
    """A short label for each row, from its values of `keys`. Labels that shortening has made equal are numbered."""
    short = {key: _short_key(key, summary["keys"]) for key in keys}
    names = [
        printable(", ".join(f"{short[key]} = {shortened(exact(row[key], summary['units'][key]), 40)}" for key in keys))
        for row in rows
    ]
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name} (#{k})" for k, name in enumerate(names, 1)]


def _short_key(key: str, keys: Sequence[str]) -> str:
    """The end of a key that tells it from the others. That of a kernel or a queue keeps the name."""
    parts = split_key(key)
    others = [split_key(other) for other in keys if other != key]
    for length in range(1 if parts[0] in ("params", "device") else len(parts) - 1, len(parts)):
        if length and all(other[-length:] != parts[-length:] for other in others):
            return ".".join(parts[-length:])
    return key


def targets_of(summary: Summary) -> list[Target]:
    """Each bound of a capacity study's target, or the number that stands for it if it has none."""
    return [
        Target(f"metric{k if k > 1 else ''}", metric["name"], metric["unit"], _limit(metric))
        for k, metric in enumerate(summary["metrics"], 1)
    ]


def _limit(metric: Summary) -> float | None:
    return metric["limit"] if is_number(metric["limit"]) else None


def outcome_of(row: Summary) -> str:
    """`MEETS`, `MISSES`, or `FAULTY` for a value that misses and whose figures leave work out."""
    return MEETS if row["meets"] else FAULTY if fault(row) else MISSES


def key_scale(values: Sequence[float], unit: str, answer: float | None = None) -> Scale:
    """The scale for the values of a key. A search tries most values near its `answer`, which must have room."""
    positive = [value for value in values if value > 0]
    is_cramped = answer is not None and max(values) >= max(30 * min(positive, default=0), 5 * answer)
    return scale_for(values, unit, log=is_crowded(values) or is_cramped)


def result_scale(values: Sequence[float], unit: str) -> Scale:
    """The scale for results. If it is linear, it starts at 0."""
    scale = scale_for(values, unit)
    return scale if scale.is_log else scale_for([0, *values], unit)
