"""The reports of `clsim validate` and `clsim calibrate`: predicted against measured."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from clsim.report import calibrate_text, validate_text
from clsim.report.figures import COLOURS
from clsim.report.html import charts
from clsim.report.html.blocks import Alerts, Block, Cell, Chart, Report, Section, Table, Text, Tile, Tiles, Tone
from clsim.report.html.charts import GREY, Part
from clsim.report.html.facts import facts_of
from clsim.report.text import counted, duration, percent
from clsim.studies.comparing.matching import listed
from clsim.timeline.summary import Summary

_MOST_POINTS = 1500
_MOST_NAMED = 3
_MOST_WORST = 12
_SYMBOLS = ("circle", "diamond-open", "cross")
_CLOSE = 0.1

#: Pairs of a prediction and a measurement, under their label.
Series = Sequence[tuple[str, Sequence[Summary]]]


def validation_report(summary: Summary) -> Report:
    """The page of a validation: its verdict, the errors' statistics, and each prediction against its measurement."""
    overall = summary["all_values"]
    series = validate_text.series(summary)
    wholes = _worst_first(dict(series)["whole"])
    worst = _worst_first(summary["values"])
    tiles = [
        *(_gated("error of the whole", whole["error"], summary, _name(whole), signed=True) for whole in wholes[:1]),
        _gated("mean error", overall["mean"], summary, "of all values"),
        _gated("weighted error", summary["weighted_error"], summary, "by each kernel's time"),
        Tile("median error", percent(overall["median"]), f"of {counted(overall['count'], 'value')}"),
        Tile("worst error", percent(overall["worst"]), _name(worst[0]) if worst else ""),
        Tile("measured spread", percent(overall["spread"]), "median, between repeats"),
    ]
    answer: list[Block] = [
        Alerts("bad", [f"FAILED: {line}" for line in summary["faults"]]),
        Alerts("warning", [*summary["warnings"], *validate_text.unmatched_lines(summary)]),
        Tiles(tiles),
        Table(*validate_text.statistics_table(summary)),
    ]
    tone: Tone = "" if summary["passed"] else "bad"
    facts = facts_of(summary["inputs"])
    return Report("validate", validate_text.headline(summary), tone, answer, lambda: _comparison(series), (), facts)


def _gated(label: str, error: float | None, summary: Summary, note: str, signed: bool = False) -> Tile:
    """The tile of an error that `max_error` limits, if it was given."""
    limit = summary["max_error"]
    if limit is None or error is None:
        return Tile(label, percent(error, signed), note)
    tone: Tone = "bad" if round(abs(error), 12) > limit else "good"
    return Tile(label, percent(error, signed), f"{note}; the limit is {limit * 100:g}%", tone)


def calibration_report(summary: Summary) -> Report:
    """The page of a calibration: the errors before and after the fit, and the numbers that were fitted."""
    parts = {name: summary[key] for key, name in (("held_out", "held out"), ("fitted_on", "fitted on")) if summary[key]}
    undetermined = [entry for entry in summary["numbers"] if not entry["determined"]]
    tiles = [
        Tile(f"mean error, {name}", _mean(part["after"]), f"{_mean(part['before'])} before the fit")
        for name, part in parts.items()
    ]
    tiles.append(Tile("numbers fitted", f"{len(summary['numbers']) - len(undetermined):,}"))
    tiles.append(
        Tile("undetermined", f"{len(undetermined):,}", "marked as assumed", "warning")
        if undetermined
        else Tile("undetermined", "0")
    )
    numbers: list[list[str | Cell]] = [
        [*row[:-1], Cell(row[-1], "" if entry["determined"] else "warning")]
        for entry, row in zip(summary["numbers"], calibrate_text.number_rows(summary), strict=True)
    ]
    reasons = [f"{entry['key']} is undetermined: {calibrate_text.why_undetermined(entry)}." for entry in undetermined]
    answer: list[Block] = [
        Alerts("warning", summary["warnings"]),
        Tiles(tiles),
        Table(calibrate_text.ERROR_HEADER, calibrate_text.error_rows(summary), (0, 1)),
        *([Text(f"Held out: {listed(summary['held_out']['scenarios'])}.")] if summary["held_out"] else []),
        Table(calibrate_text.NUMBER_HEADER, numbers, (0, 3)),
        Alerts("warning", reasons),
    ]
    series = [(name, part["values"]) for name, part in parts.items()]
    tone: Tone = "bad" if summary["fitted_on"]["faults"] else ""
    facts = facts_of(summary["inputs"])
    return Report("calibrate", calibrate_text.headline(summary), tone, answer, lambda: _comparison(series), (), facts)


def _mean(errors: Summary | None) -> str:
    return percent(errors["all_values"]["mean"]) if errors else "no result"


def _worst_first(pairs: Sequence[Summary]) -> list[Summary]:
    return sorted(pairs, key=lambda pair: -abs(pair["error"]))


def _name(pair: Summary) -> str:
    return f"{pair['kernel']} of {pair['scenario']}" if "kernel" in pair else str(pair["scenario"])


def _what(pair: Summary) -> str:
    return validate_text.GROUPS[pair.get("value", "whole").removesuffix("_ns")]


def _comparison(series: Series) -> list[Block]:
    series = [(label, _worst_first(pairs)) for label, pairs in series if pairs]
    if not series:
        return []
    worst = _worst_first([pair | {"series": label} for label, pairs in series for pair in pairs])
    about = f"The grey band is within {_CLOSE:.0%} of the measurement. The worst are numbered as in the table below."
    if any(len(pairs) > _MOST_POINTS for _, pairs in series):
        about += " Of the many values, the worst and an even sample are drawn."
    return [
        Section("Predicted against measured", [Text(about), _against(series, worst), _errors(series)]),
        Section("The worst cases", [_table(worst[:_MOST_WORST])]),
        *([Section("More, worst first", [_table(worst)], "values")] if len(worst) > _MOST_WORST else []),
    ]


def _table(pairs: Sequence[Summary]) -> Table:
    largest = abs(pairs[0]["error"]) or 1
    rows: list[list[str | Cell]] = [
        [
            f"{rank:,}",
            pair["scenario"],
            pair.get("kernel", ""),
            ", ".join(dict.fromkeys([_what(pair), pair["series"]])),
            *validate_text.pair_cells(pair),
            Cell("", bars=[abs(pair["error"]) / largest]),
        ]
        for rank, pair in enumerate(pairs, 1)
    ]
    header = ["", "scenario", "kernel", "value", "predicted", "measured", "error", "measured\nspread", ""]
    return Table(header, rows, (1, 2, 3, 8))


def _sample(pairs: Sequence[Summary]) -> list[Summary]:
    """Of pairs that come worst first."""
    return [*pairs[:_MOST_WORST], *pairs[_MOST_WORST :: len(pairs) // _MOST_POINTS + 1]]


def _describe(pair: Summary) -> str:
    times = [f"{name}: {duration(pair[f'{name}_ns'])}" for name in ("predicted", "measured")]
    return charts.hover(_name(pair), [_what(pair), *times, f"error: {percent(pair['error'], signed=True)}"])


def _point(pair: Summary) -> tuple[float, float]:
    """A logarithmic axis has no place for 0."""
    return max(pair["measured_ns"], 1), max(pair["predicted_ns"], 1)


def _against(series: Series, worst: Sequence[Summary]) -> Chart:
    times = np.array([_point(pair) for pair in worst])
    ends = np.array([times.min() / 1.5, times.max() * 1.5])
    data = [charts.band(ends.tolist(), (ends * (1 - _CLOSE)).tolist(), (ends * (1 + _CLOSE)).tolist(), charts.MUTED)]
    data.append(
        charts.series("", ends, ends, [], GREY, hoverinfo="skip", showlegend=False, line={"width": 0.5, "color": GREY})
    )
    for (label, pairs), colour, symbol in zip(series, COLOURS, _SYMBOLS, strict=False):
        shown = _sample(pairs)
        x, y = zip(*map(_point, shown), strict=True)
        marker = {"color": colour, "symbol": symbol, "size": 6.5, "opacity": 0.8}
        data.append(charts.series(label, x, y, list(map(_describe, shown)), colour, "markers", marker=marker))
    axes = {
        f"{axis}axis": charts.measure(title, ends, log=True).axis | {"range": np.log10(ends)}
        for axis, title in (("x", "measured"), ("y", "predicted"))
    }
    callouts = [_callout(rank, pair) for rank, pair in enumerate(worst[:_MOST_NAMED]) if pair["error"]]
    return Chart("Times", charts.figure(data, 430, annotations=callouts, **axes), half=True)


def _callout(rank: int, pair: Summary) -> Part:
    """They fan out on the side of the diagonal that the point lies on."""
    x, y = np.log10(_point(pair)).tolist()
    side = -1 if pair["error"] > 0 else 1
    arrow = {"ax": side * (34 - 14 * rank), "ay": side * (8 + 13 * rank), "arrowwidth": 1, "arrowcolor": GREY}
    return {
        "x": x,
        "y": y,
        "text": f"<b>{rank + 1}</b>",
        "font": {"color": charts.RED},
        "hovertext": _describe(pair),
    } | arrow


def _errors(series: Series) -> Chart:
    """A wild error would squeeze all others against the edge of a linear axis."""
    data = []
    wild = any(abs(pairs[0]["error"]) > 1 for _, pairs in series)
    least = 0.01 if wild else 0
    for (label, pairs), colour in zip(series, COLOURS, strict=False):
        shown = _sample([pair | {"within": 100 - 100 * k / len(pairs)} for k, pair in enumerate(pairs)])[::-1]
        x = [max(100 * abs(pair["error"]), least) for pair in shown]
        y = [pair["within"] for pair in shown]
        looks = {"line": {"shape": "hv", "color": colour}, "marker": {"size": 3, "color": colour}}
        data.append(charts.series(label, x, y, list(map(_describe, shown)), colour, "lines+markers", **looks))
    axes = {
        "xaxis": charts.axis("absolute error", ticksuffix="%", **{"type": "log", "dtick": 1} if wild else {}),
        "yaxis": charts.axis("values within it", ticksuffix="%", range=[0, 102]),
    }
    return Chart("Errors", charts.figure(data, 430, showlegend=True, **axes), half=True)
