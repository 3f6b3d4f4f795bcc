"""Plotly figures as plain data, in one style."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from clsim.report.text import UNITS, printable, rounded
from clsim.timeline.commands import Column

Part = dict[str, Any]

INK, MUTED, GRID, RED, GREY = "#1b2430", "#5b6675", "#e7eaee", "#c62828", "#8d96a3"
#: Plotly reads tags in every label, fills in `%{...}`, and hands what is between dollar signs to MathJax.
_ENTITIES = str.maketrans({char: f"&#{ord(char)};" for char in "&<>%$"})


def label(text: object, longest: int = 60) -> str:
    """Any text that reaches Plotly goes through here, so that it is shown as it is."""
    return shortened(printable(text), longest).translate(_ENTITIES)


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[: longest * 2 // 3]}…{text[-(longest // 4) :]}"


def hover(title: object, lines: Iterable[object] = ()) -> str:
    return "<br>".join([f"<b>{label(title)}</b>", *(label(line, 80) for line in lines)])


def faded(colour: str, opacity: float) -> str:
    return "rgba({},{},{},{})".format(*bytes.fromhex(colour[1:]), opacity)


def unit_for(highest: float, kind: str = "time") -> tuple[str, int]:
    """The unit for an axis that goes up to this many ns or bytes, and how many of them it is."""
    return next((unit for unit in UNITS[kind] if highest >= 2 * unit[1]), UNITS[kind][-1])


def axis(title: str = "", **settings: Any) -> Part:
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
    low, high = (float(np.min(values)), float(np.max(values))) if len(values) else (0, 0)
    if low > 0 and (high >= 30 * low if log is None else log):
        doubles = kind == "size" or all(math.log2(value).is_integer() for value in values)
        base, steps = (2, [1]) if doubles else (10, [1, 2, 5] if high < 100 * low else [1])
        powers = range(math.floor(math.log(low, base)) - 1, math.ceil(math.log(high, base)) + 2)
        ticks = [step * base**power for power in powers[:: len(powers) // 12 + 1] for step in steps]
        return Measure(axis(title, type="log", tickvals=ticks, ticktext=[rounded(tick, kind) for tick in ticks]), 1)
    name, unit = unit_for(high, kind)
    return Measure(axis(f"{title} ({name})" if name else title, type="linear", rangemode="tozero"), unit)


def figure(data: Sequence[Part], height: int = 340, **layout: Any) -> Part:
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
    trace = {"type": "scatter", "mode": mode, "name": label(name, 48), "x": x, "y": y}
    looks = {"line": {"color": colour, "width": 2}, "marker": {"color": colour, "size": 7}}
    return trace | looks | {"hovertext": list(hovers), "hoverinfo": "text"} | more


def band(x: Sequence[float], low: Sequence[float], high: Sequence[float], colour: str, **more: Any) -> Part:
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
