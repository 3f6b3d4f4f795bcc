"""`--plot` of sweep, capacity and sensitivity."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from clsim.files.text import StrPath
from clsim.report import capacity_text, sensitivity_text
from clsim.report.figures import COLOURS, picture
from clsim.report.study_layout import FAULTY, arrange, is_crowded, is_number, short_name
from clsim.report.study_text import bounds_in, fault, runs_each, subject
from clsim.report.text import exact, half_width, printable, rounded
from clsim.timeline.summary import Summary

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_RED, _MARKERS = "#C00000", "os^D"
_MOST_GAINS = 20


def write_plot(path: StrPath, summary: Summary) -> None:
    {"sweep": _sweep, "capacity": _capacity, "sensitivity": _sensitivity}[summary["study"]](path, summary)


def _sweep(path: StrPath, summary: Summary) -> None:
    (lines, across, style), metrics = arrange(summary), summary["metrics"]
    height = max(2.2, 0.3 * len(lines[""]) + 1) if style == "bars" else 3.2
    with picture(path, max(7.5, 3.2 * len(across)), 1 + height * len(metrics)) as figure:
        _title(figure, subject(summary) + runs_each(summary).replace("± is", "bars show"))
        for metric, panels in zip(metrics, figure.subplots(len(metrics), len(across), squeeze=False), strict=True):
            for key, axes in zip(across, panels, strict=True):
                if style == "bars":
                    _bars(axes, summary, lines[""], metric)
                else:
                    _lines(axes, summary, lines, key, metric, joined=style == "lines")
        _legend(figure)


def _lines(axes: Axes, summary: Summary, lines: dict[str, list[Summary]], key: str, metric: str, joined: bool) -> None:
    units = summary["units"]
    shown = [row for rows in lines.values() for row in rows if row[metric] is not None]
    numeric = all(is_number(row[key]) for row in shown)

    def position(row: Summary) -> Any:
        return row[key] if numeric else printable(exact(row[key], units[key]))

    for k, (name, all_rows) in enumerate(lines.items()):
        rows = sorted((row for row in all_rows if row[metric] is not None), key=position if numeric else lambda _: 0)
        style = _MARKERS[k % len(_MARKERS)] + (("-" if k < len(COLOURS) else "--") if joined else "")
        xs, ys = [position(row) for row in rows], [row[metric] for row in rows]
        # A legend leaves out a label that begins with an underscore.
        axes.errorbar(xs, ys, _errors(rows, f"{metric}."), fmt=style, markersize=4, label=name and f" {name}")
    if faulty := [row for row in shown if fault(row)]:
        axes.plot([*map(position, faulty)], [row[metric] for row in faulty], "x", c=_RED, ms=9, zorder=5, label=FAULTY)
    if numeric:
        _scale(axes, "x", [row[key] for row in shown], units[key])
    _scale(axes, "y", [row[metric] for row in shown], units[metric])
    axes.set(xlabel=printable(key), ylabel=_wrapped(metric))


def _bars(axes: Axes, summary: Summary, all_rows: list[Summary], metric: str) -> None:
    rows, unit = [row for row in all_rows if row[metric] is not None], summary["units"][metric]
    values, colours = [row[metric] for row in rows], [_RED if fault(row) else COLOURS[0] for row in rows]
    drawn = axes.barh(range(len(rows)), values, 0.6, xerr=_errors(rows, f"{metric}."), color=colours)
    axes.bar_label(drawn, [f"{rounded(row[metric], unit)} {fault(row)}" for row in rows], padding=4)
    axes.set_yticks(range(len(rows)), [short_name(summary, row, summary["keys"]) for row in rows])
    axes.invert_yaxis()
    axes.margins(x=0.2)
    _scale(axes, "x", [0, *values], unit)
    axes.set_xlabel(printable(metric))


def _capacity(path: StrPath, summary: Summary) -> None:
    metric, unit = summary["metric"], summary["unit"]
    rows = [row for row in summary["tried"] if isinstance(row["metric"], int | float)]
    numeric = all(is_number(row["value"]) for row in rows)
    position: dict[Any, Any] = {
        row["value"]: row["value"] if numeric else printable(row["value"]) for row in summary["tried"]
    }
    with picture(path, 7.5, 4.6) as figure:
        _title(figure, capacity_text.headline(summary))
        axes = figure.subplots()
        axes.plot([position[row["value"]] for row in rows], [row["metric"] for row in rows], c="#B0B0B0", lw=1)
        for meets, name, style, colour in ((True, "meets", "o", COLOURS[0]), (False, "misses", "x", _RED)):
            if own := [row for row in rows if row["meets"] is meets]:
                xs, ys = [position[row["value"]] for row in own], [row["metric"] for row in own]
                axes.errorbar(xs, ys, _errors(own, "metric_"), fmt=style, c=colour, markersize=5, label=name)
        limits = [metric["limit"]] if is_number(metric["limit"]) else []
        for limit in limits:
            axes.axhline(limit, c="black", ls="--", lw=1, label=f"target: {rounded(limit, metric['unit'])}")
        if summary["value"] is not None:
            answer = f"answer: {printable(exact(summary['value'], unit))}"
            axes.axvline(position[summary["value"]], c=COLOURS[2], lw=1.5, label=answer)
        if numeric:
            _scale(axes, "x", [row["value"] for row in rows], unit)
        _scale(axes, "y", [*limits, *(row["metric"] for row in rows)], metric["unit"])
        axes.set(xlabel=printable(summary["key"]), ylabel=_wrapped(metric["name"]))
        _legend(figure)


def _sensitivity(path: StrPath, summary: Summary) -> None:
    from matplotlib.ticker import PercentFormatter

    rows = [row for row in summary["improvements"] if row["gain"] is not None]
    rows = [row for row in rows if row["gain"]][:_MOST_GAINS] or rows[:_MOST_GAINS]
    with picture(path, 8, 2 + 0.3 * len(rows)) as figure:
        _title(figure, sensitivity_text.headline(summary))
        axes = figure.subplots()
        for colour, kind in zip(COLOURS, ("kernel", "latency", "limit", "rate"), strict=False):
            if own := {k: row for k, row in enumerate(rows) if row["kind"] == kind}:
                errors = _errors(list(own.values()), "gain_")
                axes.barh(list(own), [row["gain"] for row in own.values()], 0.6, xerr=errors, color=colour, label=kind)
        if not rows:
            why = "No gain can be given: each improvement changes how much work is lost, or the metric has no value."
            axes.text(0.5, 0.5, why, ha="center", va="center", fontsize=9, transform=axes.transAxes)
        axes.set_yticks(range(len(rows)), [printable(row["key"])[:50] for row in rows])
        axes.invert_yaxis()
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.set_xlabel(f"gain in {printable(summary['metric'])}")
        _legend(figure)


def _errors(rows: Sequence[Summary], prefix: str) -> list[float] | None:
    halves = [half_width(bounds_in(row, prefix)) for row in rows]
    return halves if any(halves) else None


def _scale(axes: Axes, which: str, values: Sequence[float], unit: str) -> None:
    """Logarithmic where the values would crowd at one end. Ticks fall on round values of the unit, and name it."""
    from matplotlib import ticker

    axis, ordered = getattr(axes, f"{which}axis"), sorted(set(values)) or [0]
    low, high = ordered[0], ordered[-1]
    if is_crowded(ordered, 8 if which == "x" else 15):
        doubles = unit == "size" or (which == "x" and unit == "number" and 1 <= low < high <= 2**13)
        getattr(axes, f"set_{which}scale")("log", base=2 if doubles else 10)
        if not doubles and high < (50 if which == "x" else 1000) * low:
            axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        axis.set_minor_formatter(ticker.NullFormatter())
    else:
        if unit == "size":
            axis.set_major_locator(ticker.MultipleLocator(2 ** int((high - min(low, 0)) / 7).bit_length()))
        elif unit == "number" and all(value == int(value) for value in ordered):
            axis.set_major_locator(ticker.MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        if which == "y" and low >= 0 < high:
            axes.set_ylim(bottom=-0.03 * high)
    axis.set_major_formatter(ticker.FuncFormatter(lambda value, _: rounded(float(value), unit) if value else "0"))


def _wrapped(name: str) -> str:
    return textwrap.fill(printable(name), 42, max_lines=3)


def _title(figure: Figure, text: str) -> None:
    figure.suptitle(textwrap.fill(printable(text), 85, max_lines=3), fontsize=10)


def _legend(figure: Figure) -> None:
    entries = {
        label: mark for axes in figure.axes for mark, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if entries:
        columns = max(1, min(4, 90 // (max(map(len, entries)) + 6)))
        figure.legend(list(entries.values()), list(entries), loc="outside lower center", ncols=columns, fontsize=9)
