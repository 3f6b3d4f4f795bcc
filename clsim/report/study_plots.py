"""`--plot` of sweep, capacity and sensitivity."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from clsim.files.text import StrPath
from clsim.report import capacity_text, sensitivity_text
from clsim.report.figures import COLOURS, picture
from clsim.report.inputs_text import assignments
from clsim.report.scales import Scale, plain_name, scale_for
from clsim.report.study_layout import (
    FAULTY,
    MEETS,
    MISSES,
    Target,
    arrange,
    distinct_names,
    is_number,
    key_scale,
    outcome_of,
    result_scale,
    targets_of,
)
from clsim.report.study_text import bounds_in, fault, runs_each, subject
from clsim.report.text import exact, half_width, printable, rounded
from clsim.timeline.summary import Summary

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_RED = "#C00000"
_MARKERS = "os^D"
_OUTCOMES: dict[str, dict[str, Any]] = {
    MEETS: {"fmt": "o", "c": COLOURS[0]},
    MISSES: {"fmt": "o", "c": COLOURS[1], "mfc": "white"},
    FAULTY: {"fmt": "x", "c": _RED},
}
_MOST_GAINS = 20


def write_plot(path: StrPath, summary: Summary) -> None:
    """Draw the summary of a sweep, capacity or sensitivity study, as PNG, SVG or PDF by the suffix of `path`."""
    {"sweep": _sweep, "capacity": _capacity, "sensitivity": _sensitivity}[summary["study"]](path, summary)


def _sweep(path: StrPath, summary: Summary) -> None:
    lines, across, style = arrange(summary)
    metrics = summary["metrics"]
    height = max(2.2, 0.3 * len(lines[""]) + 1) if style == "bars" else 3.2
    with picture(path, max(7.5, 3.2 * len(across)), 1 + height * len(metrics)) as figure:
        _title(figure, summary, subject(summary) + runs_each(summary).replace("± is", "bars show"))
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
    x = _key_axis(axes, key, [row[key] for row in shown], units[key])
    y = _set_scale(axes, "y", metric, result_scale([row[metric] for row in shown], units[metric]))
    for k, (name, all_rows) in enumerate(lines.items()):
        rows = [row for row in all_rows if row[metric] is not None]
        rows.sort(key=lambda row: row[key] if numeric else 0)
        style = _MARKERS[k % len(_MARKERS)] + (("-" if k < len(COLOURS) else "--") if joined else "")
        places = [x(row[key]) for row in rows], [y.place(row[metric]) for row in rows]
        # A legend leaves out a label that begins with an underscore.
        axes.errorbar(*places, _errors(rows, f"{metric}.", y.unit), fmt=style, markersize=4, label=name and f" {name}")
    if faulty := [row for row in shown if fault(row)]:
        places = [x(row[key]) for row in faulty], [y.place(row[metric]) for row in faulty]
        axes.plot(*places, "x", c=_RED, ms=9, zorder=5, label=FAULTY)
    _start_at_zero(axes, y)


def _bars(axes: Axes, summary: Summary, all_rows: list[Summary], metric: str) -> None:
    rows = [row for row in all_rows if row[metric] is not None]
    unit = summary["units"][metric]
    scale = _set_scale(axes, "x", metric, scale_for([0, *(row[metric] for row in rows)], unit))
    for is_faulty, colour in ((False, COLOURS[0]), (True, _RED)):
        if own := {k: row for k, row in enumerate(rows) if bool(fault(row)) is is_faulty}:
            lengths = [scale.place(row[metric]) for row in own.values()]
            errors = _errors(list(own.values()), f"{metric}.", scale.unit)
            drawn = axes.barh(list(own), lengths, 0.6, xerr=errors, color=colour, label=FAULTY if is_faulty else None)
            axes.bar_label(drawn, [f"{rounded(row[metric], unit)} {fault(row)}" for row in own.values()], padding=4)
    axes.set_yticks(range(len(rows)), distinct_names(summary, rows, summary["keys"]))
    axes.invert_yaxis()
    axes.margins(x=0.2)


def _capacity(path: StrPath, summary: Summary) -> None:
    targets = targets_of(summary)
    with picture(path, 7.5, 1.4 + 3.2 * len(targets)) as figure:
        _title(figure, summary, capacity_text.headline(summary))
        for target, (axes,) in zip(targets, figure.subplots(len(targets), squeeze=False), strict=True):
            _against_target(axes, summary, target)
        _legend(figure)


def _against_target(axes: Axes, summary: Summary, target: Target) -> None:
    column = target.column
    answer = summary["value"]
    rows = [row for row in summary["tried"] if isinstance(row[column], int | float)]
    limits = [] if target.limit is None else [target.limit]
    x = _key_axis(axes, summary["key"], [row["value"] for row in rows], summary["unit"], answer)
    y = _set_scale(axes, "y", target.name, result_scale([*limits, *(row[column] for row in rows)], target.unit))

    def places(own: list[Summary]) -> tuple[list[Any], list[float]]:
        return [x(row["value"]) for row in own], [y.place(row[column]) for row in own]

    axes.plot(*places(rows), c="#B0B0B0", lw=1)
    for outcome, style in _OUTCOMES.items():
        if own := [row for row in rows if outcome_of(row) == outcome]:
            axes.errorbar(*places(own), _errors(own, f"{column}_", y.unit), markersize=5, label=outcome, **style)
    for limit in limits:
        axes.axhline(y.place(limit), c="black", ls="--", lw=1, label="target")
        axes.set_title(f"target: {rounded(limit, target.unit)}", loc="right", fontsize=9)
    if own := [row for row in rows if row["value"] == answer]:
        axes.axvline(x(answer), c=COLOURS[2], lw=1.5, label=f"answer: {printable(exact(answer, summary['unit']))}")
        axes.plot(*places(own), "o", ms=13, mfc="none", mec=COLOURS[2], mew=2)
    _start_at_zero(axes, y)


def _sensitivity(path: StrPath, summary: Summary) -> None:
    from matplotlib.ticker import PercentFormatter

    rows = [row for row in summary["improvements"] if row["gain"] is not None]
    rows = [row for row in rows if row["gain"]][:_MOST_GAINS] or rows[:_MOST_GAINS]
    with picture(path, 8, 2 + 0.3 * len(rows)) as figure:
        _title(figure, summary, sensitivity_text.headline(summary))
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
        axes.set_xlabel(f"gain in {printable(plain_name(summary['metric']))}")
        _legend(figure)


def _errors(rows: Sequence[Summary], prefix: str, unit: int = 1) -> list[float] | None:
    halves = [half_width(bounds_in(row, prefix)) / unit for row in rows]
    return halves if any(halves) else None


def _key_axis(axes: Axes, key: str, values: Sequence[Any], unit: str, answer: Any = None) -> Callable[[Any], Any]:
    """Set up the x axis for a key. Gives the place of each of its values."""
    if all(map(is_number, values)):
        return _set_scale(axes, "x", key, key_scale(values, unit, answer if values else None)).place
    axes.set_xlabel(printable(key))
    return lambda value: printable(exact(value, unit))


def _set_scale(axes: Axes, which: str, name: str, scale: Scale) -> Scale:
    from matplotlib import ticker

    axis = getattr(axes, f"{which}axis")
    if scale.is_log:
        getattr(axes, f"set_{which}scale")("log")
        axis.set_major_locator(ticker.FixedLocator([place for place, _ in scale.ticks]))
        axis.set_major_formatter(ticker.FixedFormatter([text for _, text in scale.ticks]))
        axis.set_minor_locator(ticker.NullLocator())
    else:
        whole_steps = ticker.MaxNLocator("auto", steps=[1, 2, 5, 10])
        axis.set_major_locator(ticker.MultipleLocator(scale.step) if scale.step else whole_steps)
        axis.set_major_formatter(ticker.FuncFormatter(lambda value, _: f"{round(value, 12) + 0:,.10g}"))
    axis.set_label_text(_wrapped(scale.title(name)))
    return scale


def _start_at_zero(axes: Axes, scale: Scale) -> None:
    low, high = axes.dataLim.intervaly
    if not scale.is_log and low >= 0 and high > 0:
        axes.set_ylim(-0.03 * high, 1.05 * high)


def _wrapped(name: str) -> str:
    return textwrap.fill(printable(name), 42, max_lines=3)


def _title(figure: Figure, summary: Summary, text: str) -> None:
    settings = assignments(summary["inputs"]["settings"])
    lines = [text, f"with {settings}"] if settings else [text]
    figure.suptitle("\n".join(textwrap.fill(printable(line), 85, max_lines=3) for line in lines), fontsize=10)


def _legend(figure: Figure) -> None:
    entries = {
        label: mark for axes in figure.axes for mark, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if entries:
        columns = max(1, min(4, 90 // (max(map(len, entries)) + 6)))
        figure.legend(list(entries.values()), list(entries), loc="outside lower center", ncols=columns, fontsize=9)
