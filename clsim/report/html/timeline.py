"""One chart over time: the critical path, the lanes of commands, and the levels of the device beneath them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from clsim.report.charts import GREY, INK, RED, Swatch, unit_for
from clsim.report.html import plots
from clsim.report.html.lanes import lanes
from clsim.report.html.levels import Level, levels_of
from clsim.report.html.plots import MUTED, Part, label
from clsim.report.text import duration, number, percent
from clsim.report.timeline_chart import Timeline, origin_of, path_colours
from clsim.timeline.causes import CAUSES, Piece
from clsim.timeline.commands import Column
from clsim.timeline.counters import Counter

#: Heights in pixels.
_HEADING = 19
_GAP = 8
_PATH = 20
_LEVEL = 46
_LEVEL_COLOUR = "#56708f"
_PHASES = (
    Swatch("QUEUED to START", GREY, 2),
    Swatch("START to END", GREY),
    Swatch("END to COMPLETE", plots.faded(GREY, 0.3)),
)


class Scale(NamedTuple):
    """Turns true ns into places on the time axis. `points` is how many one trace may have."""

    origin: int
    length: int
    unit: int
    points: int

    def at(self, times: Any) -> Any:
        """The places of these times on the axis."""
        return (times - self.origin) / self.unit

    def edges(self, bins: int) -> Column:
        """The times that cut the run into `bins` equal stretches."""
        return np.linspace(self.origin, self.origin + self.length, bins + 1)


def timeline_figure(timeline: Timeline) -> tuple[Part, list[list[Swatch]]]:
    """The figure with its lanes, and the rows of its key."""
    run, kinds, path, budget, _ = timeline
    unit_name, unit = unit_for(run.makespan_ns)
    scale = Scale(origin_of(run), max(run.makespan_ns, 1), unit, min(max(budget // 1000, 200), 2000))
    found = lanes(timeline, budget * 7 // 8)
    top = _HEADING + _PATH + _GAP if path else 0
    headings = []
    for lane in found["lanes"]:
        lane["top"] = top + _HEADING
        headings.append((top, ""))  # the script writes it
        top += _HEADING + lane["height"] + _GAP
    levels = levels_of(run) if run.detail else []
    step = _HEADING + _LEVEL + _GAP
    height = top + len(levels) * step
    data: list[Part] = []
    colours = path_colours(path)
    axes = {"yaxis": {"domain": [1 - top / height, 1], "range": [top, 0], "visible": False, "fixedrange": True}}
    if path:
        headings.append((0, "<b>critical path</b>"))
        data += _path_traces(path, colours, run.commands["kernel"], scale)
    for k, level in enumerate(levels):
        peak = max(int(level.counter.values.max()), level.peak)
        at = top + k * step
        limit = f" of {number(level.capacity)}" if level.capacity else ""
        headings.append((at, f"<b>{label(level.title)}</b> · peak {number(peak)}{limit}"))
        data += [trace | {"yaxis": f"y{k + 2}"} for trace in _level_traces(level, scale)]
        domain = [1 - (at + _HEADING + _LEVEL) / height, 1 - (at + _HEADING) / height]
        axes[f"yaxis{k + 2}"] = plots.axis(domain=domain, range=[0, peak * 1.03], visible=False, fixedrange=True)
    time_axis = plots.axis(
        f"time from the first QUEUED ({unit_name})",
        range=[-0.004 * scale.length / unit, 1.004 * scale.length / unit],
        anchor="free",
        position=0,
    )
    first_loss = sorted(failure["first_ns"] for failure in run.failures)[:1]
    figure = plots.figure(
        data,
        height + 48,
        xaxis=time_axis,
        barmode="overlay",
        annotations=[_heading(text, 1 - at / height) for at, text in headings],
        shapes=[plots.rule("x", scale.at(time), "", RED) for time in first_loss],
        margin={"l": 6, "r": 26, "t": 4, "b": 44},
        showlegend=False,
        **axes,
    )
    figure |= found | {
        "unit": unit,
        "unit_name": unit_name,
        "length": scale.length,
        "ink": INK,
        "alarm": RED,
        "waiting": GREY,
    }
    phases = [*_PHASES, *(Swatch("the first failed enqueue", RED, 2) for _ in first_loss)]
    if any(lane["state"].any() for lane in found["lanes"]):
        phases.append(Swatch("failed, or never completed", RED))
    kernels = [Swatch(family.name, family.colour) for family in kinds if found["is_mixed"]]
    return figure, [[Swatch(CAUSES[name], colour) for name, colour in colours.items()], kernels, phases]


def _heading(text: str, y: float) -> Part:
    where = {"xref": "paper", "yref": "paper", "x": 0, "y": y, "xanchor": "left", "yanchor": "top"}
    return where | {"text": text, "showarrow": False, "font": {"size": 11.5, "color": MUTED}}


def _path_traces(path: Sequence[Piece], colours: dict[str, str], names: Column, scale: Scale) -> list[Part]:
    """A bar for each piece or, where they are too many, each activity's share of each stretch of time."""
    by_activity: dict[str, list[Piece]] = {name: [] for name in colours}
    for piece in path:
        by_activity[piece.activity].append(piece)
    edges = scale.edges(scale.points // 5)
    stacked = np.zeros(len(edges) - 1)
    traces = []
    for activity, pieces in by_activity.items():
        starts, ends = np.array([piece[:2] for piece in pieces]).T
        if len(path) <= scale.points:
            shares = np.ones(len(pieces))
            floor = np.zeros(len(pieces))
            hovers = [_describe(piece, names) for piece in pieces]
        else:
            times = np.column_stack([starts, ends]).ravel()
            shares = _means(Counter(times, np.tile([1, 0], len(pieces))), edges)
            floor = stacked
            starts = edges[:-1]
            ends = edges[1:]
            stacked = stacked + shares
            hovers = [plots.hover(CAUSES[activity], [f"{percent(share)} of this stretch"]) for share in shares]
        bars = {"base": scale.at(starts), "x": (ends - starts) / scale.unit, "width": shares * _PATH}
        looks = {
            "marker": {"color": colours[activity], "line": {"width": 0.4, "color": colours[activity]}},
            "hovertext": hovers,
            "hoverinfo": "text",
        }
        place = {"type": "bar", "orientation": "h", "y": _HEADING + _PATH * (1 - floor - shares / 2)}
        traces.append(place | bars | looks)
    return traces


def _describe(piece: Piece, names: Column) -> str:
    lines = [
        duration(piece.end - piece.start),
        "the host" if piece.command < 0 else f"{names[piece.command]} #{piece.command}",
    ]
    if piece.cause != piece.activity:
        lines.append(f"a later command is {CAUSES[piece.cause]}")
    if piece.limit:
        lines.append(f"limit: {piece.limit}")
    return plots.hover(CAUSES[piece.activity], lines)


def _level_traces(level: Level, scale: Scale) -> list[Part]:
    """A level that changes too often to draw shows its mean over each short stretch, and a line for its highest."""
    if len(level.counter.times) <= scale.points:
        return [_step_trace(level.title, "", level.counter, scale)]
    edges = scale.edges(scale.points)
    mean = _step_trace(level.title, "mean ", Counter(edges[:-1], _means(level.counter, edges).round(2)), scale)
    highest = _step_trace(level.title, "highest ", Counter(edges[:-1], _highest(level.counter, edges)), scale)
    return [mean, highest | {"fill": "none", "line": {"shape": "hv", "color": GREY, "width": 0.5}}]


def _step_trace(title: str, statistic: str, counter: Counter, scale: Scale) -> Part:
    x = np.union1d(counter.times, scale.edges(100))  # Only points can be hovered, so a long step needs some.
    y = np.append(0, counter.values)[counter.times.searchsorted(x, "right")]
    looks = {
        "line": {"shape": "hv", "color": _LEVEL_COLOUR, "width": 1.25},
        "fillcolor": plots.faded(_LEVEL_COLOUR, 0.2),
    }
    hovers = {"hovertemplate": f"<b>{label(title)}</b><br>{statistic}%{{y:,}}<extra></extra>"}
    return {"type": "scatter", "mode": "lines", "x": scale.at(x), "y": y, "fill": "tozeroy"} | looks | hovers


def _highest(counter: Counter, edges: Column) -> Column:
    """The highest level between each edge and the next."""
    highest = np.append(0, counter.values)[counter.times.searchsorted(edges[:-1], "right")]
    stretch = np.clip(edges.searchsorted(counter.times, "right") - 1, 0, len(highest) - 1)
    np.maximum.at(highest, stretch, counter.values)
    return highest


def _means(counter: Counter, edges: Column) -> Column:
    """The mean level between each edge and the next."""
    times = np.append(counter.times, max(edges[-1], counter.times[-1])).astype(float)
    area = np.concatenate([[0], np.cumsum(np.diff(times) * counter.values)])
    means: Column = np.diff(np.interp(edges, times, area)) / np.diff(edges)
    return means
