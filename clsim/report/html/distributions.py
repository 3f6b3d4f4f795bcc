"""How times are spread: over the launches of each kernel, over the requests, and over the runs."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from clsim.engine.commands import UNSET
from clsim.report.figures import COLOURS
from clsim.report.html import charts
from clsim.report.html.blocks import Chart
from clsim.report.html.lanes import Family
from clsim.report.text import duration
from clsim.timeline.commands import Column
from clsim.timeline.run import Run

_RANKS = np.array([0, 0.1, 0.5, *range(1, 100), 99.5, 99.9, 100])
_MOST_REQUESTS = 1000

#: A name, a colour and times in ns.
Sample = tuple[str, str, Column]


def distributions(runs: Sequence[Run], kinds: list[Family]) -> list[Chart]:
    """Launches are those of the first run, as on the timeline."""
    found = []
    for title, column in (("END-START", "end_minus_start_ns"), ("COMPLETE-START", "complete_minus_start_ns")):
        values = runs[0].commands[column]
        found += _cumulative(title, "launches", [(name, colour, values[rows]) for name, colour, rows in kinds])
    streams = list(zip(runs[0].requests.items(), COLOURS, strict=False))
    latencies = [
        (name, colour, np.where(r.done == UNSET, UNSET, r.done - r.arrived)[~r.warm_up])
        for (name, r), colour in streams
    ]
    found += _cumulative("Latency, from arrival to the last COMPLETE", "requests", latencies)
    if streams:
        found.append(_over_time(runs[0]))
    if len(runs) > 1:
        found += _cumulative(
            "Makespan", "runs", [("makespan", COLOURS[0], np.array([run.makespan_ns for run in runs]))]
        )
    return found


def _cumulative(title: str, noun: str, samples: list[Sample]) -> list[Chart]:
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


def _over_time(run: Run) -> Chart:
    """Of many requests, the slowest of each stretch stands for it."""
    x_name, x_unit = charts.unit_for(run.makespan_ns)
    y_name, y_unit = charts.unit_for(max((r.done - r.arrived).max() for r in run.requests.values()))
    data = []
    for (name, requests), colour in zip(run.requests.items(), COLOURS, strict=False):
        rows, latency = np.flatnonzero(requests.done != UNSET), requests.done - requests.arrived
        if len(rows) > _MOST_REQUESTS:
            rows = np.array([part[latency[part].argmax()] for part in np.array_split(rows, _MOST_REQUESTS)])
            name += " (slowest)"
        hovers = [charts.hover(name, [f"request {k:,}", duration(latency[k])]) for k in rows]
        x, y = requests.arrived[rows] / x_unit, latency[rows] / y_unit
        data.append(charts.series(name, x, y, hovers, colour, "markers", marker={"color": colour, "size": 4}))
    layout = {
        "xaxis": charts.axis(f"arrival ({x_name})"),
        "yaxis": charts.axis(f"latency ({y_name})", rangemode="tozero"),
    }
    return Chart("Latency of each request", charts.figure(data, 300, showlegend=True, **layout), half=True)
