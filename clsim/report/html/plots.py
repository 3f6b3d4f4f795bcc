"""Plots as Plotly's figures, which are plain data, in one style."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from clsim.report.charts import GREY, INK, Axis, Line, Marker, Plot, Series
from clsim.report.text import printable, shortened

Part = dict[str, Any]

MUTED = "#5b6675"
_GRID = "#e7eaee"
#: Plotly reads tags in every label, fills in `%{...}`, and hands what is between dollar signs to MathJax.
_ENTITIES = str.maketrans({char: f"&#{ord(char)};" for char in "&<>%$"})
_LINES: dict[Line, Part] = {
    "": {},
    "solid": {},
    "thin": {"width": 1},
    "dashed": {"dash": "dash"},
    "dotted": {"dash": "dot"},
    "steps": {"shape": "hv"},
}
_MARKERS: dict[Marker, Part] = {
    "": {},
    "dot": {"size": 7},
    "small dot": {"size": 4},
    "ring": {"size": 8, "symbol": "circle-open"},
    "diamond": {"size": 7, "symbol": "diamond-open"},
    "cross": {"size": 9, "symbol": "x-thin-open"},
    "halo": {"size": 17, "symbol": "circle-open"},
}


def label(text: object, longest: int = 60) -> str:
    """Any text that reaches Plotly goes through here, so that it is shown as it is."""
    return shortened(printable(text), longest).translate(_ENTITIES)


def hover(title: object, lines: Iterable[object] = ()) -> str:
    """The label that appears under the pointer: a bold title above some lines."""
    return "<br>".join([f"<b>{label(title)}</b>", *(label(line, 80) for line in lines)])


def faded(colour: str, opacity: float) -> str:
    """A `#rrggbb` colour, made translucent."""
    return "rgba({},{},{},{})".format(*bytes.fromhex(colour[1:]), opacity)


def axis(title: str = "", **settings: Any) -> Part:
    """An axis in the common style. `settings` are Plotly's, and override it."""
    style = {"gridcolor": _GRID, "linecolor": _GRID, "zeroline": False, "automargin": True, "exponentformat": "none"}
    heading = {"text": label(title, 80), "standoff": 8, "font": {"size": 12}}
    return style | {"separatethousands": True, "title": heading} | settings


def figure(data: Sequence[Part], height: int, **layout: Any) -> Part:
    """A figure of these traces in the common style, `height` pixels high."""
    style = {
        "height": height,
        "font": {"family": "Inter, system-ui, Arial, sans-serif", "size": 12, "color": MUTED},
        "margin": {"l": 48, "r": 12, "t": 28, "b": 44},
        "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom", "traceorder": "normal"},
        "hoverlabel": {"bgcolor": "white", "bordercolor": GREY, "font": {"color": INK}, "align": "left"},
        "hovermode": "closest",
        "modebar": {"orientation": "v", "bgcolor": "rgba(255,255,255,0.8)"},
    }
    return {"data": list(data), "layout": style | layout}


def rule(along: str, value: float, name: str, colour: str) -> Part:
    """A dashed line across a chart, at this place on the `x` or `y` axis. The legend names it."""
    across = "y" if along == "x" else "x"
    where = {f"{along}0": value, f"{along}1": value, f"{across}ref": "paper", f"{across}0": 0, f"{across}1": 1}
    line = {"color": colour, "width": 1.25, "dash": "5px,3px"}
    return {"type": "line", "line": line, "name": label(name), "showlegend": True} | where


def plot_figure(plot: Plot) -> Part:
    """The figure of a plot."""
    data = [_trace(series, plot) for series in plot.series]
    if band := plot.band:
        outline = _trace(Series(band.name, [*band.x, *band.x[::-1]], [*band.low, *band.high[::-1]], GREY), plot)
        data.insert(0, outline | {"line": {"width": 0}, "fill": "toself", "fillcolor": faded(GREY, 0.25)})
    # A rule does not widen its axis by enough to stand clear of the edge. A hidden point does.
    for each in plot.rules:
        if each.axis == "y":
            data.append(_trace(Series("", plot.series[0].x[:1], [each.value], GREY, "", "dot"), plot) | {"opacity": 0})
    axes = {"x": plot.x, "y": plot.y}
    rules = [rule(each.axis, axes[each.axis].place(each.value), each.name, each.colour) for each in plot.rules]
    notes = [
        {"x": _on_paper(plot.x, x), "y": _on_paper(plot.y, y), "text": label(text), "ax": 12, "ay": -14 - 6 * (k % 3)}
        | {"arrowwidth": 1, "arrowcolor": GREY, "font": {"color": INK}}
        for k, (x, y, text) in enumerate(plot.callouts)
    ]
    layout = {"xaxis": _axis(plot.x), "yaxis": _axis(plot.y), "shapes": rules, "annotations": notes}
    return figure(data, 320 if plot.half else 400, showlegend=True, **layout)


def _on_paper(along: Axis, value: float) -> float:
    """Annotations, unlike traces, take the logarithm of their place."""
    return float(np.log10(along.place(value))) if along.is_log else along.place(value)


def _axis(along: Axis) -> Part:
    settings: Part = {"type": "log" if along.is_log else "linear"}
    if along.from_zero:
        settings["rangemode"] = "tozero"
    if along.ticks:
        settings |= {"tickvals": [place for place, _ in along.ticks], "ticktext": [label(t) for _, t in along.ticks]}
    elif along.step:
        settings["dtick"] = along.step
    return axis(along.title, **settings)


def _trace(series: Series, plot: Plot) -> Part:
    modes = {"lines": series.line, "markers": series.marker}
    trace: Part = {
        "type": "scatter",
        "mode": "+".join(mode for mode, looks in modes.items() if looks),
        "name": label(series.name, 200),
        "showlegend": bool(series.name),
        "x": list(map(plot.x.place, series.x)),
        "y": list(map(plot.y.place, series.y)),
        "line": {"color": series.colour, "width": 2} | _LINES[series.line],
        "marker": {"color": series.colour} | _MARKERS[series.marker],
        "hovertext": [hover(title, lines) for title, *lines in series.hovers],
        "hoverinfo": "text" if series.hovers else "skip",
        "cliponaxis": False,
    }
    if series.marker not in ("dot", "small dot"):
        trace["marker"]["line"] = {"width": 1.75}
    if any(series.errors):
        halves = [error / plot.y.unit for error in series.errors]
        trace["error_y"] = {"array": halves, "color": series.colour, "thickness": 1.25, "width": 3}
    if series.requests:
        trace["customdata"] = series.requests
    return trace
