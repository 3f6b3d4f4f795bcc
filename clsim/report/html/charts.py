"""Plotly figures as plain data, in one style."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from clsim.report.scales import Scale, scale_for
from clsim.report.scales import unit_for as unit_for
from clsim.report.text import printable, shortened
from clsim.timeline.commands import Column

Part = dict[str, Any]

INK = "#1b2430"
MUTED = "#5b6675"
GRID = "#e7eaee"
RED = "#c62828"
GREY = "#8d96a3"
#: Plotly reads tags in every label, fills in `%{...}`, and hands what is between dollar signs to MathJax.
_ENTITIES = str.maketrans({char: f"&#{ord(char)};" for char in "&<>%$"})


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
    style = {"gridcolor": GRID, "linecolor": GRID, "zeroline": False, "automargin": True, "exponentformat": "none"}
    return (
        style
        | {"separatethousands": True, "title": {"text": label(title, 80), "standoff": 8, "font": {"size": 12}}}
        | settings
    )


class Measure(NamedTuple):
    """An axis for some values, which are to be divided by `unit` before they are drawn on it."""

    axis: Part
    unit: int


def measure(title: str, values: Sequence[float] | Column, kind: str = "time", log: bool | None = None) -> Measure:
    """`kind` is time, size or number. By default it is logarithmic where a linear axis would hide the small values."""
    ends = [np.min(values), np.max(values)] if len(values) else []
    scale = scale_for(ends, kind, log)._replace(step=None)
    return Measure(scaled_axis(title, scale), scale.unit)


def scaled_axis(name: str, scale: Scale) -> Part:
    """The axis for the key or field `name`."""
    if scale.is_log:
        places, texts = zip(*scale.ticks, strict=True)
        return axis(scale.title(name), type="log", tickvals=places, ticktext=texts)
    return axis(scale.title(name), type="linear", rangemode="tozero", **{"dtick": scale.step} if scale.step else {})


def figure(data: Sequence[Part], height: int = 340, **layout: Any) -> Part:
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


def series(name: str, x: Any, y: Any, hovers: Sequence[str], colour: str, mode: str = "lines", **more: Any) -> Part:
    """`hovers` are made by `hover`, one for each point."""
    trace = {"type": "scatter", "mode": mode, "name": label(name, 200), "x": x, "y": y}
    looks = {"line": {"color": colour, "width": 2}, "marker": {"color": colour, "size": 7}}
    return trace | looks | {"hovertext": list(hovers), "hoverinfo": "text"} | more


def band(x: Sequence[float], low: Sequence[float], high: Sequence[float], colour: str, **more: Any) -> Part:
    """A pale area between two curves."""
    outline = {"x": [*x, *x[::-1]], "y": [*low, *high[::-1]], "line": {"width": 0}, "mode": "lines"}
    looks = {"fill": "toself", "fillcolor": faded(colour, 0.16), "hoverinfo": "skip", "showlegend": False}
    return {"type": "scatter"} | outline | looks | more


def rule(along: str, value: float, name: str, colour: str) -> Part:
    """A dashed line across a chart, at this value of the `x` or `y` axis. The legend names it."""
    across = "y" if along == "x" else "x"
    where = {f"{along}0": value, f"{along}1": value, f"{across}ref": "paper", f"{across}0": 0, f"{across}1": 1}
    line = {"color": colour, "width": 1.25, "dash": "5px,3px"}
    return {"type": "line", "line": line, "name": label(name), "showlegend": True} | where


def named_bars(names: Sequence[str], trace: Part, x_axis: Part) -> Part:
    """A figure of horizontal bars. The `names`, made by `label`, stand above them, where a narrow page has room."""
    bars = {"type": "bar", "orientation": "h", "y": list(range(len(names))), "width": 0.4, "hoverinfo": "text"}
    above = {"x": 0, "xref": "paper", "xanchor": "left", "yanchor": "bottom", "showarrow": False}
    notes = [above | {"y": k - 0.2, "text": name} for k, name in enumerate(names)]
    y_axis = {"visible": False, "range": [len(names) - 0.6, -0.7], "fixedrange": True}
    margin = {"l": 6, "r": 26, "t": 4, "b": 44}
    return figure([bars | trace], 56 + 42 * len(names), xaxis=x_axis, yaxis=y_axis, annotations=notes, margin=margin)
