"""Load over time: how latency, the rate of requests and the backlog move during a run."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from clsim.engine.commands import UNSET
from clsim.report.figures import COLOURS
from clsim.report.html import charts
from clsim.report.html.blocks import Block, Chart, Section, Text
from clsim.report.html.charts import Part
from clsim.report.html.distributions import cumulative
from clsim.report.text import duration, number
from clsim.timeline.commands import Column
from clsim.timeline.load import Stream, streams_of
from clsim.timeline.result import Result, longer_records, records

_MOST_REQUESTS = 1000
_MOST_WINDOWS = 100
_FEWEST_IN_A_WINDOW = 20


def load_sections(result: Result) -> list[Block]:
    """A section on the requests of the result, or nothing if it has none."""
    runs = longer_records(result) or records(result)
    streams = streams_of(result.scenario, [run.requests for run in (runs if result.scenario.is_random else runs[:1])])
    if not streams:
        return []
    coloured = list(zip(streams, itertools.cycle(COLOURS)))
    end = max(int(run.arrived[-1]) for stream in streams for run in stream.by_run) + 1
    several = f"the {len(runs):,} {'lengthened ' * bool(longer_records(result))}runs together"
    about = Text(
        f"Requests are grouped by when they arrived, over {several if len(runs) > 1 else 'the run'}. "
        "A latency that keeps rising, or fewer requests served than offered, is overload."
    )
    samples = [(stream.name, colour, np.concatenate(stream.latencies)) for stream, colour in coloured]
    blocks = [
        _latency_by_window(coloured, end),
        _rates_by_window(coloured, end),
        _each_request(coloured, end),
        *cumulative("Latency, from arrival to the last COMPLETE", "requests", samples),
    ]
    return [Section("Latency over time", [about, *blocks])]


def _edges(stream: Stream) -> Column:
    """Of equal windows over the time in which all runs of the stream have arrivals."""
    count = sum(len(run.arrived) for run in stream.by_run) // _FEWEST_IN_A_WINDOW
    first = max(int(run.arrived[0]) for run in stream.by_run)
    last = min(int(run.arrived[-1]) for run in stream.by_run)
    return np.linspace(first, max(first, last) + 1, min(max(count, 1), _MOST_WINDOWS) + 1)


def _latency_by_window(coloured: Sequence[tuple[Stream, str]], end: int) -> Chart:
    lines = []
    for stream, colour in coloured:
        edges = _edges(stream)
        arrived = np.concatenate([run.arrived[run.done != UNSET] for run in stream.by_run])
        latencies = np.concatenate([run.done[run.done != UNSET] for run in stream.by_run]) - arrived
        windows = np.searchsorted(edges, arrived, side="right") - 1
        filled = [k for k in np.unique(windows).tolist() if 0 <= k < len(edges) - 1]
        middles = (edges[:-1] + edges[1:])[filled] / 2
        for rank, dash in ((99, "solid"), (50, "dot")):
            values = np.array([np.percentile(latencies[windows == k], rank) for k in filled])
            lines.append((f"{stream.name} p{rank}", middles, values, colour, dash))
    y_axis, unit = charts.measure("latency", np.concatenate([values for _, _, values, _, _ in lines]))
    return _lines("Latency by time of arrival", lines, end, y_axis, unit, duration)


def _rates_by_window(coloured: Sequence[tuple[Stream, str]], end: int) -> Chart:
    lines = []
    for stream, colour in coloured:
        edges = _edges(stream)
        seconds = (edges[1] - edges[0]) * len(stream.by_run) / 1e9
        for name, column, dash in (("offered", "arrived", "dot"), ("served", "done", "solid")):
            counts = np.histogram(np.concatenate([getattr(run, column) for run in stream.by_run]), edges)[0]
            lines.append((f"{stream.name} {name}", (edges[:-1] + edges[1:]) / 2, counts / seconds, colour, dash))
    y_axis = charts.axis("requests a second", rangemode="tozero")
    return _lines("Requests offered and served", lines, end, y_axis, 1, number)


def _lines(
    title: str,
    lines: Sequence[tuple[str, Column, Column, str, str]],
    end: int,
    y_axis: Part,
    y_unit: int,
    show: Callable[[float], str],
) -> Chart:
    """Each line is a name, times, values, a colour and a kind of dash."""
    x_name, x_unit = charts.unit_for(end)
    data = []
    for name, times, values, colour, dash in lines:
        hovers = [charts.hover(name, [show(y), f"at {duration(x)}"]) for x, y in zip(times, values, strict=True)]
        mode = "lines" if len(times) > 1 else "markers"
        style = {"color": colour, "dash": dash, "width": 1.75}
        data.append(charts.series(name, times / x_unit, values / y_unit, hovers, colour, mode, line=style))
    x_axis = charts.axis(f"time ({x_name})", rangemode="tozero")
    return Chart(title, charts.figure(data, 300, showlegend=True, xaxis=x_axis, yaxis=y_axis), half=True)


def _each_request(coloured: Sequence[tuple[Stream, str]], end: int) -> Chart:
    """Those of the first run. Of many requests, the slowest of each stretch stands for it."""
    x_name, x_unit = charts.unit_for(end)
    y_name, y_unit = charts.unit_for(max((s.by_run[0].done - s.by_run[0].arrived).max() for s, _ in coloured))
    data = []
    for stream, colour in coloured:
        name = stream.name
        requests = stream.by_run[0]
        rows = np.flatnonzero(requests.done != UNSET)
        latency = requests.done - requests.arrived
        if len(rows) > _MOST_REQUESTS:
            rows = np.array([part[latency[part].argmax()] for part in np.array_split(rows, _MOST_REQUESTS)])
            name += " (slowest)"
        hovers = [charts.hover(name, [f"request {requests.number[k]:,}", duration(latency[k])]) for k in rows]
        looks = {"color": colour, "size": 4}
        data.append(
            charts.series(
                name, requests.arrived[rows] / x_unit, latency[rows] / y_unit, hovers, colour, "markers", marker=looks
            )
        )
    layout = {
        "xaxis": charts.axis(f"arrival ({x_name})"),
        "yaxis": charts.axis(f"latency ({y_name})", rangemode="tozero"),
    }
    return Chart("Latency of each request", charts.figure(data, 300, showlegend=True, **layout), half=True)
