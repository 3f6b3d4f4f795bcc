"""Predictions against measurements, as a picture."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from clsim.files.text import StrPath
from clsim.report import validate_text
from clsim.report.figures import picture
from clsim.report.text import duration, percent, printable
from clsim.timeline.summary import Summary

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MARKERS = ("o", "x", "D")


def plot_validations(path: StrPath, summaries: Mapping[str, Summary]) -> None:
    """For each titled summary, the two times against each other, and how the errors are distributed."""
    count = len(summaries)
    with picture(path, *((9, 4.3) if count == 1 else (3.6 * count, 7))) as figure:
        grid = figure.subplots(1, 2).reshape(2, 1) if count == 1 else figure.subplots(2, count)
        for (title, summary), (times, errors) in zip(summaries.items(), grid.T, strict=True):
            _times(times, validate_text.series(summary))
            _errors(errors, validate_text.series(summary))
            times.set_title(printable(title)[:60])
            overall = summary["all_values"]
            errors.set_title(f"median {percent(overall['median'])}, p90 {percent(overall['p90'])}", fontsize="medium")


def _times(axes: Axes, series: Sequence[tuple[str, Sequence[Summary]]]) -> None:
    from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

    seen: list[float] = []
    for k, (label, pairs) in enumerate(series):
        if pairs:
            measured, predicted = ([max(pair[key], 1) for pair in pairs] for key in ("measured_ns", "predicted_ns"))
            axes.scatter(measured, predicted, s=16, marker=_MARKERS[k], color=f"C{k}", alpha=0.7, lw=0.8, label=label)
            seen += measured + predicted
    ends = np.array([min(seen, default=1) / 2, max(seen, default=1) * 2])
    axes.fill_between(ends, ends * 0.9, ends * 1.1, color="#BBBBBB", alpha=0.6, lw=0, zorder=0.8, label="within 10%")
    axes.set(xscale="log", yscale="log", xlim=ends, ylim=ends, xlabel="measured", ylabel="predicted")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(LogLocator(subs=(1,) if ends[1] > 100 * ends[0] else (1, 2, 5)))
        axis.set_major_formatter(FuncFormatter(lambda ns, _: duration(ns)))
        axis.set_minor_formatter(NullFormatter())
    axes.legend(loc="upper left", fontsize="small")


def _errors(axes: Axes, series: Sequence[tuple[str, Sequence[Summary]]]) -> None:
    from matplotlib.ticker import FuncFormatter, NullFormatter, PercentFormatter

    least = 1e-3
    most = 1.0
    for k, (label, pairs) in enumerate(series):
        if pairs:
            sizes = np.maximum([abs(pair["error"]) for pair in pairs], least)
            axes.ecdf(sizes, color=f"C{k}", label=label)
            most = max(most, float(sizes.max()))
    axes.set(xscale="log", xlim=(least / 1.2, most * 1.2), ylim=(0, 1.02))
    axes.set(xlabel="absolute error", ylabel="values within it")
    axes.xaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{share * 100:g}%"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
