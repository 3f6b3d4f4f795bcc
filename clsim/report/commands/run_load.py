"""Charts of a run's requests over time, and of how times are spread."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from clsim.engine.commands import UNSET
from clsim.report.charts import COLOURS, RED, Axis, Line, Plot, RequestLink, Series, axis_for
from clsim.report.text import duration, number
from clsim.report.timeline_chart import origin_of
from clsim.timeline.commands import Column
from clsim.timeline.load import Stream, streams_of
from clsim.timeline.result import Result, longer_records, records
from clsim.timeline.run import Run

_MOST_REQUESTS = 1000
_MOST_WINDOWS = 100
_FEWEST_IN_A_WINDOW = 20
_RANKS = [0, 0.1, 0.5, *range(1, 100), 99.5, 99.9, 100]


def cumulative(title: str, noun: str, samples: Sequence[tuple[str, str, Column]]) -> list[Plot]:
    """The share of each sample that takes up to a time, unless there are no times. Each has a name and a colour."""
    series = []
    for name, colour, values in samples:
        if (values >= 0).any():
            times = np.percentile(values[values >= 0], _RANKS, method="inverted_cdf").tolist()
            hovers = [(name, f"{rank:g}% take up to {duration(t)}") for rank, t in zip(_RANKS, times, strict=True)]
            series.append(Series(name, times, _RANKS, colour, "steps", hovers=hovers))
    x = axis_for("time", [time for own in series for time in own.x], from_zero=False)._replace(step=None)
    return [Plot(title, x, axis_for(f"share of {noun}", [0, 100], "percent"), series, half=True)] if series else []


def latency_charts(result: Result) -> list[Plot]:
    """Of all the runs that gave the figures of `arrivals`. Nothing if there are no requests."""
    runs = longer_records(result) or records(result)
    streams = streams_of(result.scenario, [run.requests for run in (runs if result.scenario.is_random else runs[:1])])
    latencies: list[Series] = []
    rates: list[Series] = []
    samples = []
    for stream, colour in zip(streams, itertools.cycle(COLOURS)):
        if all(len(run.arrived) for run in stream.by_run):
            latencies += _latency_by_window(stream, colour, origin_of(runs[0]))
            rates += _rates_by_window(stream, colour, origin_of(runs[0]))
            samples.append((stream.name, colour, np.concatenate(stream.latencies)))
    if not samples:
        return []
    over = f", over {len(runs):,} {'lengthened runs' if longer_records(result) else 'runs'}" if len(runs) > 1 else ""
    time = _time_axis("time", rates)
    latency = axis_for("latency", [y for own in latencies for y in own.y])
    plots = [
        Plot(f"Latency by time of arrival{over}", time, latency, latencies, half=True),
        Plot(f"Requests offered and served{over}", time, Axis("requests a second", from_zero=True), rates, half=True),
        *cumulative("Latency, from arrival to the last COMPLETE", "finished requests", samples),
    ]
    return [plot for plot in plots if any(own.x for own in plot.series)]


def _time_axis(title: str, series: Sequence[Series]) -> Axis:
    return axis_for(title, [x for own in series for x in own.x], log=False)


def _edges(stream: Stream) -> Column:
    """Of equal windows over the time in which all runs of the stream have arrivals."""
    count = sum(len(run.arrived) for run in stream.by_run) // _FEWEST_IN_A_WINDOW
    first = max(int(run.arrived[0]) for run in stream.by_run)
    last = min(int(run.arrived[-1]) for run in stream.by_run)
    return np.linspace(first, max(first, last) + 1, min(max(count, 1), _MOST_WINDOWS) + 1)


def _latency_by_window(stream: Stream, colour: str, origin: int) -> list[Series]:
    edges = _edges(stream)
    arrived = np.concatenate([run.arrived[run.done != UNSET] for run in stream.by_run])
    latencies = np.concatenate([run.done[run.done != UNSET] for run in stream.by_run]) - arrived
    windows = np.searchsorted(edges, arrived, side="right") - 1
    # Where a request has stalled, the latency of the others is not that of the window.
    stalled = np.concatenate([run.arrived[(run.done == UNSET) & bool(run.stalled)] for run in stream.by_run])
    sound = np.setdiff1d(windows, np.searchsorted(edges, stalled, side="right") - 1)
    filled = [k for k in sound.tolist() if 0 <= k < len(edges) - 1]
    middles = (edges[:-1] + edges[1:])[filled] / 2 - origin
    lines: dict[int, Line] = {99: "solid", 50: "dotted"}
    found = {rank: np.array([np.percentile(latencies[windows == k], rank) for k in filled]) for rank in lines}
    return [_curve(f"{stream.name} p{rank}", middles, found[rank], colour, lines[rank], duration) for rank in lines]


def _rates_by_window(stream: Stream, colour: str, origin: int) -> list[Series]:
    edges = _edges(stream)
    seconds = (edges[1] - edges[0]) * len(stream.by_run) / 1e9
    middles = (edges[:-1] + edges[1:]) / 2 - origin
    offered = np.histogram(np.concatenate([run.arrived for run in stream.by_run]), edges)[0] / seconds
    served = np.histogram(np.concatenate([run.done for run in stream.by_run]), edges)[0] / seconds
    return [
        _curve(f"{stream.name} offered", middles, offered, colour, "dotted", number),
        _curve(f"{stream.name} served", middles, served, colour, "solid", number),
    ]


def _curve(name: str, times: Column, values: Column, colour: str, line: Line, show: Callable[[float], str]) -> Series:
    hovers = [(name, show(y), f"at {duration(x)}") for x, y in zip(times, values, strict=True)]
    return Series(name, times.tolist(), values.tolist(), colour, line, "" if len(times) > 1 else "dot", hovers=hovers)


def requests_chart(run: Run) -> list[Plot]:
    """A dot for each request of the run on the timeline. Of many, the slowest of each stretch stands for it."""
    origin = origin_of(run)
    series = []
    unfinished: list[int] = []
    for stream, ((name, requests), colour) in enumerate(zip(run.requests.items(), itertools.cycle(COLOURS))):
        rows = np.flatnonzero(requests.done != UNSET)
        unfinished += (requests.arrived[requests.done == UNSET] - origin).tolist()
        latency = requests.done - requests.arrived
        if len(rows) > _MOST_REQUESTS:
            rows = np.array([part[latency[part].argmax()] for part in np.array_split(rows, _MOST_REQUESTS)])
            name += " (slowest)"
        columns = requests.number[rows], requests.arrived[rows] - origin, requests.done[rows] - origin
        links = [RequestLink(stream, *row) for row in np.column_stack(columns).tolist()]
        hovers = [(name, f"request {link.number:,}", duration(link.done - link.arrived)) for link in links]
        times = [link.arrived for link in links]
        series.append(Series(name, times, latency[rows].tolist(), colour, "", "small dot", (), hovers, links))
    longest = max((y for own in series for y in own.y), default=0)
    if times := unfinished[:: len(unfinished) // _MOST_REQUESTS + 1]:
        series.append(Series("not served", times, [1.1 * longest] * len(times), RED, "", "cross"))
    y = axis_for("latency", [0, longest])
    return [Plot("Latency of each request", _time_axis("arrival", series), y, series, half=True)] if series else []
