"""Paints the charts of a report into one picture file: users' text kept as text, written whole or not at all."""

from __future__ import annotations

import os
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clsim.errors import InputError, Place
from clsim.files.output import replacing
from clsim.files.text import StrPath
from clsim.report.blocks import Report, leaves, with_details
from clsim.report.charts import GREY, RED, Axis, Bars, Line, Marker, Plot, axis_for
from clsim.report.text import printable, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_FORMATS = (".png", ".svg", ".pdf")
_STYLE: dict[Any, Any] = {
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "grid.color": "#E6E6E6",
    "legend.frameon": False,
    "svg.hashsalt": "clsim",
    "text.parse_math": False,
}
_LINES: dict[Line, dict[str, Any]] = {
    "": {"ls": "none"},
    "solid": {},
    "thin": {"lw": 1},
    "dashed": {"ls": "--"},
    "dotted": {"ls": ":"},
    "steps": {"drawstyle": "steps-post"},
}
_MARKERS: dict[Marker, dict[str, Any]] = {
    "": {},
    "dot": {"marker": "o", "ms": 4},
    "small dot": {"marker": "o", "ms": 2},
    "ring": {"marker": "o", "ms": 5, "mfc": "white"},
    "diamond": {"marker": "D", "ms": 4, "mfc": "none"},
    "cross": {"marker": "x", "ms": 8, "zorder": 5},
    "halo": {"marker": "o", "ms": 13, "mfc": "none", "mew": 2},
}


def check_picture_name(path: StrPath | None) -> None:
    """Refuse a name whose suffix is no format that a plot can have. None passes."""
    if path and Path(path).suffix.lower() not in _FORMATS:
        raise InputError(f"a plot's name must end in one of {', '.join(_FORMATS)}", Place(os.fspath(path)))


def write_picture(path: StrPath, report: Report) -> None:
    """The headline above the charts, as PNG, SVG or PDF by the suffix of `path`."""
    import matplotlib
    from matplotlib.figure import Figure

    check_picture_name(path)
    charts = [block for block in leaves(with_details(report.blocks)) if isinstance(block, Plot | Bars)]
    columns = 2 if len(charts) > 1 and all(isinstance(chart, Plot) and chart.half for chart in charts) else 1
    heights = [3.4 if isinstance(chart, Plot) else 1 + 0.3 * len(chart.bars) for chart in charts[::columns]] or [0.1]
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(6 + 2 * columns, 1 + sum(heights)), dpi=130, layout="constrained")
        lines = [report.headline, f"with {report.settings}"] if report.settings else [report.headline]
        title = "\n".join(textwrap.fill(printable(line), 90, max_lines=3) for line in lines)
        figure.suptitle(title, fontsize=10, color=RED if report.tone == "bad" else "black")
        grid = figure.add_gridspec(len(heights), columns, height_ratios=heights)
        for k, chart in enumerate(charts):
            axes = figure.add_subplot(grid[k])
            if isinstance(chart, Plot):
                _plot(axes, chart)
            else:
                _bars(axes, chart)
        _legend(figure)
        with replacing(path) as temporary:
            figure.savefig(temporary)


def _plot(axes: Axes, plot: Plot) -> None:
    x, y = plot.x.place, plot.y.place
    _set_axis(axes, "x", plot.x)
    _set_axis(axes, "y", plot.y)
    axes.set_title(shortened(printable(plot.title), 60))
    if band := plot.band:
        curves = [*map(x, band.x)], [*map(y, band.low)], [*map(y, band.high)]
        axes.fill_between(*curves, color=GREY, alpha=0.3, lw=0, label=_label(band.name))
    for series in plot.series:
        errors = [error / plot.y.unit for error in series.errors] if any(series.errors) else None
        looks = _LINES[series.line] | _MARKERS[series.marker]
        places = [*map(x, series.x)], [*map(y, series.y)]
        axes.errorbar(*places, errors, c=series.colour, label=_label(series.name), **looks)
    for rule in plot.rules:
        draw, place = (axes.axvline, x) if rule.axis == "x" else (axes.axhline, y)
        draw(place(rule.value), c=rule.colour, ls="--", lw=1, label=_label(rule.name))
    for callout in plot.callouts:
        where = x(callout.x), y(callout.y)
        axes.annotate(printable(callout.text), where, (4, 4), textcoords="offset points", fontsize=8)
    low, high = axes.dataLim.intervaly
    if plot.y.from_zero and low >= 0 and high > 0:
        axes.set_ylim(-0.03 * high, 1.05 * high)


def _bars(axes: Axes, chart: Bars) -> None:
    axis = axis_for(chart.title, [bar.value for bar in chart.bars], chart.kind, log=False)
    _set_axis(axes, "x", axis)
    meanings = {swatch.colour: swatch.text for swatch in chart.key}
    for row, bar in enumerate(chart.bars):
        error = bar.error / axis.unit or None
        label = _label(meanings.get(bar.colour, ""))
        drawn = axes.barh(row, axis.place(bar.value), 0.6, xerr=error, color=bar.colour, label=label)
        axes.bar_label(drawn, [printable(bar.text)], padding=4, fontsize=9)
    axes.set_yticks(range(len(chart.bars)), [shortened(printable(bar.name), 50) for bar in chart.bars])
    axes.invert_yaxis()
    axes.margins(x=0.2)


def _label(name: str) -> str | None:
    """A legend leaves out a label that begins with an underscore."""
    return f" {printable(name)}" if name else None


def _set_axis(axes: Axes, which: str, axis: Axis) -> None:
    """Dollar signs are plain text here, so no formatter may write TeX."""
    from matplotlib import ticker

    drawn = getattr(axes, f"{which}axis")
    if axis.is_log:
        getattr(axes, f"set_{which}scale")("log")
        drawn.set_minor_locator(ticker.NullLocator())
    if axis.ticks:
        drawn.set_major_locator(ticker.FixedLocator([place for place, _ in axis.ticks]))
        drawn.set_major_formatter(ticker.FixedFormatter([printable(text) for _, text in axis.ticks]))
    else:
        whole_steps = ticker.MaxNLocator("auto", steps=[1, 2, 5, 10])
        drawn.set_major_locator(ticker.MultipleLocator(axis.step) if axis.step else whole_steps)
        drawn.set_major_formatter(ticker.FuncFormatter(lambda value, _: f"{round(value, 12) + 0:,.10g}"))
    drawn.set_label_text(textwrap.fill(printable(axis.title), 42, max_lines=3))


def _legend(figure: Figure) -> None:
    entries = {
        label: mark for axes in figure.axes for mark, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if entries:
        columns = max(1, min(4, 90 // (max(map(len, entries)) + 6)))
        figure.legend(list(entries.values()), list(entries), loc="outside lower center", ncols=columns, fontsize=9)
