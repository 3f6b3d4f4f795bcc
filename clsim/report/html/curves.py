"""The charts of a sweep and of a capacity study: results with their intervals, and the target."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from clsim.report import sweep_text
from clsim.report.figures import COLOURS
from clsim.report.html import charts
from clsim.report.html.blocks import Block, Chart, Text
from clsim.report.html.charts import GREY, RED, Part, label
from clsim.report.study_layout import FAULTY, arrange, is_crowded, is_number
from clsim.report.study_text import bounds_in, fault
from clsim.report.text import Bounds, exact, half_width, rounded, with_interval
from clsim.timeline.summary import Summary

#: On one page.
_MOST_DOTS, _MOST_CHARTS = 12_000, 24
_GREEN = COLOURS[2]


class Dot(NamedTuple):
    x: Any
    y: float
    bounds: Bounds
    hover: str
    wrong: bool


class Frame(NamedTuple):
    """Axes that fit some dots. `x` gives the place of a key's value, and results are divided by `unit`."""

    layout: Part
    x: Callable[[Any], float]
    unit: int


def of_sweep(summary: Summary) -> list[Block]:
    lines, across, style = arrange(summary)
    panels = list(itertools.product(summary["metrics"], across))[:_MOST_CHARTS]
    stride = sum(map(len, lines.values())) * len(panels) // _MOST_DOTS + 1
    units, blocks = summary["units"], list[Block]()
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
            names = [sweep_text.point_name(summary, row) for row in lines[""] if is_number(row[metric])]
            blocks.append(Chart(metric, _bars(names, every, metric, units[metric])))
            continue
        frame = _frame(every, key, units[key], metric, units[metric])
        data = []
        for k, (name, own) in enumerate(dots.items()):
            colour, mode = COLOURS[k % len(COLOURS)], "lines+markers" if style == "lines" else "markers"
            line = {"color": colour, "dash": "solid" if k < len(COLOURS) else "dash"}
            data.append(_trace(name, own, frame, colour, mode, line=line, showlegend=bool(name)))
        if wrong := [dot for dot in every if dot.wrong]:
            data.append(_trace(FAULTY, wrong, frame, RED, "markers", marker=_cross(), showlegend=True))
        blocks.append(Chart(metric, charts.figure(data, 400, showlegend=True, **frame.layout), half=len(panels) > 1))
    return blocks


def _sweep_dot(summary: Summary, row: Summary, key: str, metric: str) -> Dot:
    units, bounds = summary["units"], bounds_in(row, f"{metric}.")
    lines = [f"{name} = {exact(row[name], units[name])}" for name in summary["keys"]]
    hover = charts.hover(with_interval(row[metric], bounds, units[metric]), filter(None, [*lines, fault(row)]))
    return Dot(row[key], row[metric], bounds, hover, bool(fault(row)))


def of_capacity(summary: Summary) -> list[Block]:
    key, unit, metric = summary["key"], summary["unit"], summary["metric"]
    dots = []
    for row in summary["tried"]:
        if isinstance(row["metric"], int | float):
            bounds, verdict = bounds_in(row, "metric_"), f"{'meets' if row['meets'] else 'misses'} the target"
            lines = filter(None, [f"{key} = {exact(row['value'], unit)}", verdict, fault(row)])
            hover = charts.hover(with_interval(row["metric"], bounds, metric["unit"]), lines)
            dots.append(Dot(row["value"], float(row["metric"]), bounds, hover, not row["meets"]))
    if not dots:
        return []
    limits = [metric["limit"]] if is_number(metric["limit"]) else []
    frame = _frame(dots, key, unit, metric["name"], metric["unit"], limits)
    data = [
        _trace("", dots, frame, GREY, "lines", hoverinfo="skip", showlegend=False, line={"color": GREY, "width": 1})
    ]
    data.append(_trace("meets", [dot for dot in dots if not dot.wrong], frame, COLOURS[0], "markers"))
    data.append(_trace("misses", [dot for dot in dots if dot.wrong], frame, RED, "markers", marker=_cross()))
    rules = [charts.rule("y", at / frame.unit, f"target: {rounded(at, metric['unit'])}", charts.INK) for at in limits]
    if any(dot.x == summary["value"] for dot in dots):
        rules.append(charts.rule("x", frame.x(summary["value"]), f"answer: {exact(summary['value'], unit)}", _GREEN))
    return [Chart("", charts.figure(data, 420, shapes=rules, showlegend=True, **frame.layout))]


def _cross() -> Part:
    return {"symbol": "x-thin", "size": 9, "line": {"color": RED, "width": 1.75}}


def _frame(dots: Sequence[Dot], key: str, kind: str, metric: str, result: str, limits: Sequence[float] = ()) -> Frame:
    y_axis, y_unit = charts.measure(metric, [*(dot.y for dot in dots), *limits], result)
    values = list(dict.fromkeys(dot.x for dot in dots))
    if not all(map(is_number, values)):
        places = {value: k for k, value in enumerate(values)}
        step = len(values) // 30 + 1
        names = [label(exact(value, kind), 24) for value in values[::step]]
        x_axis = charts.axis(key, tickvals=list(range(0, len(values), step)), ticktext=names)
        return Frame({"xaxis": x_axis, "yaxis": y_axis}, places.__getitem__, y_unit)
    values.sort()
    x_axis, x_unit = charts.measure(key, values, kind, log=is_crowded(values))
    return Frame({"xaxis": x_axis | {"rangemode": "normal"}, "yaxis": y_axis}, lambda value: value / x_unit, y_unit)


def _intervals(dots: Sequence[Dot], unit: int, colour: str) -> Part:
    halves = [half_width(dot.bounds) / unit for dot in dots]
    return {"array": halves, "visible": any(halves), "color": colour, "thickness": 1.25, "width": 3}


def _trace(name: str, dots: Sequence[Dot], frame: Frame, colour: str, mode: str, **more: Any) -> Part:
    dots = sorted(dots, key=lambda dot: frame.x(dot.x))
    x, y = [frame.x(dot.x) for dot in dots], [dot.y / frame.unit for dot in dots]
    error = _intervals(dots, frame.unit, colour)
    return charts.series(name, x, y, [dot.hover for dot in dots], colour, mode, error_y=error, cliponaxis=False, **more)


def _bars(names: Sequence[str], dots: Sequence[Dot], metric: str, kind: str) -> Part:
    x_axis, unit = charts.measure(metric, [dot.y for dot in dots], kind, log=False)
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": [dot.y / unit for dot in dots],
        "y": list(range(len(dots))),
        "width": 0.4,
        "error_x": _intervals(dots, unit, charts.INK),
        "marker": {"color": [RED if dot.wrong else COLOURS[0] for dot in dots]},
        "hovertext": [dot.hover for dot in dots],
        "hoverinfo": "text",
    }
    # Names stand above their bars, where they have room on a narrow page.
    above = {"x": 0, "xref": "paper", "xanchor": "left", "yanchor": "bottom", "showarrow": False}
    notes = [above | {"y": k - 0.2, "text": label(name, 120)} for k, name in enumerate(names)]
    y_axis = {"visible": False, "range": [len(dots) - 0.6, -0.7], "fixedrange": True}
    margin = {"l": 6, "r": 26, "t": 4, "b": 44}
    return charts.figure([trace], 50 + 42 * len(dots), xaxis=x_axis, yaxis=y_axis, annotations=notes, margin=margin)
