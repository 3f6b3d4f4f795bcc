"""The charts of a sweep and of a capacity study: results with their intervals, and the target."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from clsim.report import study_layout
from clsim.report.figures import COLOURS
from clsim.report.html import charts
from clsim.report.html.blocks import Block, Chart, Swatch, Text
from clsim.report.html.charts import GREY, RED, Part, label
from clsim.report.scales import Scale, plain_name, scale_for
from clsim.report.study_layout import FAULTY, MEETS, MISSES, Target, is_number
from clsim.report.study_text import bounds_in, fault
from clsim.report.text import Bounds, exact, half_width, rounded, with_interval
from clsim.timeline.summary import Summary

#: On one page.
_MOST_DOTS = 12_000
_MOST_CHARTS = 24
_GREEN = COLOURS[2]
_CROSS: Part = {"symbol": "x-thin", "size": 9, "line": {"color": RED, "width": 1.75}}
_OUTCOMES: dict[str, tuple[str, Part]] = {
    MEETS: (COLOURS[0], {"color": COLOURS[0], "size": 7}),
    MISSES: (COLOURS[1], {"color": COLOURS[1], "size": 8, "symbol": "circle-open", "line": {"width": 1.75}}),
    FAULTY: (RED, _CROSS),
}


class Dot(NamedTuple):
    """One result at one value of a key. `outcome` is `FAULTY` or empty in a sweep."""

    x: Any
    y: float
    bounds: Bounds
    hover: str
    outcome: str


class Frame(NamedTuple):
    """Axes that fit some dots. `x` gives the place of a key's value, and `y` is the scale of the results."""

    layout: Part
    x: Callable[[Any], float]
    y: Scale


def of_sweep(summary: Summary) -> list[Block]:
    """A chart for each metric, or for each metric and key where the points form no lines."""
    lines, across, style = study_layout.arrange(summary)
    panels = list(itertools.product(summary["metrics"], across))[:_MOST_CHARTS]
    stride = sum(map(len, lines.values())) * len(panels) // _MOST_DOTS + 1
    units = summary["units"]
    blocks: list[Block] = []
    if stride > 1 or len(panels) < len(summary["metrics"]) * len(across):
        blocks.append(Text(f"One point in {stride} is drawn, in {len(panels)} charts. The CSV has them all."))
    for metric, key in panels:
        dots = {
            name: [_sweep_dot(summary, row, key, metric) for row in rows[::stride] if is_number(row[metric])]
            for name, rows in lines.items()
        }
        if not (every := [dot for own in dots.values() for dot in own]):
            continue
        if style == "bars":
            rows = [row for row in lines[""] if is_number(row[metric])]
            blocks.append(_bars(study_layout.distinct_names(summary, rows, summary["keys"]), every, metric, units))
            continue
        frame = _frame(every, key, units[key], Target(metric, metric, units[metric], None))
        data = []
        for k, (name, own) in enumerate(dots.items()):
            colour = COLOURS[k % len(COLOURS)]
            line = {"color": colour, "dash": "solid" if k < len(COLOURS) else "dash"}
            mode = "lines+markers" if style == "lines" else "markers"
            data.append(_trace(name, own, frame, colour, mode, line=line, showlegend=bool(name)))
        if wrong := [dot for dot in every if dot.outcome]:
            data.append(_trace(FAULTY, wrong, frame, RED, "markers", marker=_CROSS, showlegend=True))
        figure = charts.figure(data, 400, showlegend=True, **frame.layout)
        blocks.append(Chart(plain_name(metric), figure, half=len(panels) > 1))
    return blocks


def _sweep_dot(summary: Summary, row: Summary, key: str, metric: str) -> Dot:
    units = summary["units"]
    bounds = bounds_in(row, f"{metric}.")
    lines = [f"{name} = {exact(row[name], units[name])}" for name in summary["keys"]]
    hover = charts.hover(with_interval(row[metric], bounds, units[metric]), filter(None, [*lines, fault(row)]))
    return Dot(row[key], row[metric], bounds, hover, FAULTY if fault(row) else "")


def of_capacity(summary: Summary) -> list[Block]:
    """A chart for each bound of the target, with the values that were tried and the answer."""
    targets = study_layout.targets_of(summary)
    figures = [(target, figure) for target in targets if (figure := _against_target(summary, target))]
    return [Chart(plain_name(target.name) * (len(figures) > 1), figure) for target, figure in figures]


def _against_target(summary: Summary, target: Target) -> Part | None:
    key = summary["key"]
    unit = summary["unit"]
    dots = []
    for row in summary["tried"]:
        if isinstance(row[target.column], int | float):
            bounds = bounds_in(row, f"{target.column}_")
            verdict = f"{'meets' if row['meets'] else 'misses'} the target"
            lines = filter(None, [f"{key} = {exact(row['value'], unit)}", verdict, fault(row)])
            hover = charts.hover(with_interval(row[target.column], bounds, target.unit), lines)
            dots.append(Dot(row["value"], float(row[target.column]), bounds, hover, study_layout.outcome_of(row)))
    if not dots:
        return None
    frame = _frame(dots, key, unit, target, summary["value"])
    line = {"color": GREY, "width": 1}
    data = [_trace("", dots, frame, GREY, "lines", hoverinfo="skip", showlegend=False, line=line)]
    for outcome, (colour, marker) in _OUTCOMES.items():
        if own := [dot for dot in dots if dot.outcome == outcome]:
            data.append(_trace(outcome, own, frame, colour, "markers", marker=marker))
    rules = []
    if target.limit is not None:
        name = f"target: {rounded(target.limit, target.unit)}"
        rules.append(charts.rule("y", frame.y.place(target.limit), name, charts.INK))
        # A rule does not widen its axis by enough to stand clear of the edge. A hidden point does.
        hidden = [dots[0]._replace(y=target.limit, bounds=None)]
        data.append(_trace("", hidden, frame, GREY, "markers", opacity=0, hoverinfo="skip", showlegend=False))
    if answers := [dot for dot in dots if dot.x == summary["value"]]:
        rules.append(charts.rule("x", frame.x(summary["value"]), f"answer: {exact(summary['value'], unit)}", _GREEN))
        ring = {"symbol": "circle-open", "size": 17, "color": _GREEN, "line": {"width": 2.5}}
        data.append(_trace("answer", answers, frame, _GREEN, "markers", marker=ring, showlegend=False))
    return charts.figure(data, 400, shapes=rules, showlegend=True, **frame.layout)


def _frame(dots: Sequence[Dot], key: str, kind: str, target: Target, answer: Any = None) -> Frame:
    limits = [] if target.limit is None else [target.limit]
    y_scale = study_layout.result_scale([*(dot.y for dot in dots), *limits], target.unit)
    y_axis = charts.scaled_axis(target.name, y_scale)
    values = list(dict.fromkeys(dot.x for dot in dots))
    if not all(map(is_number, values)):
        places = {value: k for k, value in enumerate(values)}
        step = len(values) // 30 + 1
        names = [label(exact(value, kind), 24) for value in values[::step]]
        x_axis = charts.axis(key, tickvals=list(range(0, len(values), step)), ticktext=names)
        return Frame({"xaxis": x_axis, "yaxis": y_axis}, places.__getitem__, y_scale)
    x_scale = study_layout.key_scale(values, kind, answer)
    x_axis = charts.scaled_axis(key, x_scale) | {"rangemode": "normal"}
    return Frame({"xaxis": x_axis, "yaxis": y_axis}, x_scale.place, y_scale)


def _intervals(dots: Sequence[Dot], unit: int, colour: str) -> Part:
    halves = [half_width(dot.bounds) / unit for dot in dots]
    return {"array": halves, "visible": any(halves), "color": colour, "thickness": 1.25, "width": 3}


def _trace(name: str, dots: Sequence[Dot], frame: Frame, colour: str, mode: str, **more: Any) -> Part:
    dots = sorted(dots, key=lambda dot: frame.x(dot.x))
    x = [frame.x(dot.x) for dot in dots]
    y = [frame.y.place(dot.y) for dot in dots]
    error = _intervals(dots, frame.y.unit, colour)
    return charts.series(name, x, y, [dot.hover for dot in dots], colour, mode, error_y=error, cliponaxis=False, **more)


def _bars(names: Sequence[str], dots: Sequence[Dot], metric: str, units: dict[str, str]) -> Chart:
    scale = scale_for([0, *(dot.y for dot in dots)], units[metric])
    trace = {
        "x": [scale.place(dot.y) for dot in dots],
        "error_x": _intervals(dots, scale.unit, charts.INK),
        "marker": {"color": [RED if dot.outcome else COLOURS[0] for dot in dots]},
        "hovertext": [dot.hover for dot in dots],
    }
    figure = charts.named_bars([label(name, 120) for name in names], trace, charts.scaled_axis(metric, scale))
    key = [Swatch(FAULTY, RED)] if any(dot.outcome for dot in dots) else []
    return Chart(plain_name(metric), figure, key=[key])
