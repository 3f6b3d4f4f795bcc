"""How times are spread: over the launches of each kernel, and over the runs."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from clsim.report.figures import COLOURS
from clsim.report.html import charts
from clsim.report.html.blocks import Chart
from clsim.report.html.lanes import Family
from clsim.report.text import duration
from clsim.timeline.commands import Column
from clsim.timeline.run import Run

_RANKS = np.array([0, 0.1, 0.5, *range(1, 100), 99.5, 99.9, 100])

#: A name, a colour and times in ns.
Sample = tuple[str, str, Column]


def distributions(drawn: Run, runs: Sequence[Run], kinds: list[Family]) -> list[Chart]:
    """Launches are those of the run that is `drawn` on the timeline. The makespan is that of all `runs`."""
    found = []
    for title, column in (("END-START", "end_minus_start_ns"), ("COMPLETE-START", "complete_minus_start_ns")):
        values = drawn.commands[column]
        found += cumulative(title, "launches", [(name, colour, values[rows]) for name, colour, rows in kinds])
    if len(runs) > 1:
        found += cumulative("Makespan", "runs", [("makespan", COLOURS[0], np.array([run.makespan_ns for run in runs]))])
    return found


def cumulative(title: str, noun: str, samples: list[Sample]) -> list[Chart]:
    """A chart of the share of each sample that takes up to a time, or none if there are no times."""
    samples = [(name, colour, values[values >= 0]) for name, colour, values in samples if (values >= 0).any()]
    if not samples:
        return []
    ends = np.array([(values.min(), values.max()) for *_, values in samples]).ravel()
    x_axis, unit = charts.measure("time", ends)
    data = []
    for name, colour, values in samples:
        times = np.percentile(values, _RANKS, method="inverted_cdf")
        hovers = [
            charts.hover(name, [f"{rank:g}% take up to {duration(t)}"]) for rank, t in zip(_RANKS, times, strict=True)
        ]
        data.append(charts.series(name, times / unit, _RANKS, hovers, colour, line={"shape": "vh", "color": colour}))
    layout = {
        "xaxis": x_axis | {"rangemode": "normal"},
        "yaxis": charts.axis(f"share of {noun}", ticksuffix="%", range=[-2, 102]),
    }
    return [Chart(title, charts.figure(data, 300, showlegend=noun != "runs", **layout), half=True)]
