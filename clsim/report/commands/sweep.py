"""The answer of `clsim sweep`."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from clsim.model.loading import split_key
from clsim.report.blocks import Alerts, Cell, Details, Left, Report, Row, Section, Table, Text, Tile, Tiles
from clsim.report.charts import BLUE, COLOURS, RED, Bar, Bars, Line, Plot, Series, Swatch, axis_for
from clsim.report.commands import study_points
from clsim.report.commands.common import marked
from clsim.report.commands.outcome import likely_range
from clsim.report.commands.study_points import FAULTY, bounds_in, fault, is_number, note
from clsim.report.text import (
    counted,
    exact,
    half_width,
    number,
    plain_name,
    rounded,
    share_with_interval,
    shortened,
    with_interval,
)
from clsim.studies.what_if.summary_types import Point, SweepSummary
from clsim.studies.what_if.sweep import Sweep

if TYPE_CHECKING:
    from clsim.report.blocks import Block

_MOST_ROWS = 40
_MOST_ERRORS = 5
_MOST_TIES = 3
_MOST_LINES = 16
_MOST_BARS = 40
#: On one page.
_MOST_DOTS = 12_000
_MOST_CHARTS = 24


def describe(sweep: Sweep, abridged: bool = False) -> Report:
    """`abridged` is for when the rows are in a file too."""
    summary = sweep.summary
    best = _best(summary)
    table = _table(summary, best)._replace(most=_MOST_ROWS if abridged else None, rest="which the CSV has")
    title = counted(len(summary["points"]), "point") + study_points.runs_each(summary)
    blocks: list[Block] = [
        Alerts("bad", _errors(summary)),
        Tiles(_tiles(summary, best)),
        Details(lambda: [Section("Results", _charts(summary))]),
        Section(title, [table]),
    ]
    return study_points.report_on(summary, _headline(summary, best), "" if best else "bad", blocks, summary["keys"])


def _best(summary: SweepSummary) -> list[int]:
    """The rows of the best point and of those that tie with it."""
    if not (best := summary["best"]):
        return []
    rows = {tuple(row[key] for key in summary["keys"]): k for k, row in enumerate(summary["points"])}
    return [rows[tuple(values[key] for key in summary["keys"])] for values in (best["values"], *best["ties"])]


def _headline(summary: SweepSummary, rows: Sequence[int]) -> str:
    """The best point, or those that tie for it."""
    subject = study_points.subject(summary, summary["keys"])
    points = summary["points"]
    if not (best := summary["best"]):
        return f"{subject}: NO point of {len(points):,} gives a {plain_name(summary['metrics'][0])} that can be trusted"
    metric = best["metric"]
    value = with_interval(best["value"], bounds_in(points[rows[0]], f"{metric}."), summary["units"][metric])
    is_exact = all(points[k][metric] == best["value"] for k in rows)
    if is_exact and len(rows) == len(points) > 1:
        return f"{subject}: all {len(points):,} points tie, with a {plain_name(metric)} of {value}"
    record = f"the {'highest' if best['highest'] else 'lowest'} {plain_name(metric)}, {value}"
    names = "; ".join(_point_name(summary, points[k]) for k in rows[:_MOST_TIES])
    names += f"; and {len(rows) - _MOST_TIES:,} more" if len(rows) > _MOST_TIES else ""
    answer = f"{names} has {record}" if len(rows) == 1 else f"{len(rows):,} points tie for {record}: {names}"
    if not is_exact:
        others = counted(len(rows) - 1, "other point")
        answer = f"{_point_name(summary, points[rows[0]])} has {record}, but these runs cannot tell it from {others}"
    return f"{subject}: {answer}" + (
        "" if best["decided"] else ". UNDECIDED: another may beat that, for all that is known"
    )


def _tiles(summary: SweepSummary, rows: Sequence[int]) -> list[Tile]:
    points = summary["points"]
    tiles = []
    if faulty := sum(bool(fault(row)) for row in points):
        tiles.append(Tile("went wrong", number(faulty), f"of {counted(len(points), 'point')}", "bad"))
    if best := summary["best"]:
        metric = best["metric"]
        values = [row[metric] for row in points if not fault(row) and is_number(row[metric])]
        worst = min(values) if best["highest"] else max(values)
        worst_rows = [k for k, row in enumerate(points) if not fault(row) and row[metric] == worst]
        for end, value, there in (("best", best["value"], rows), ("worst", worst, worst_rows)):
            where = _point_name(summary, points[there[0]]) if len(there) == 1 else f"a tie of {len(there):,} points"
            tiles.append(Tile(f"{end} {plain_name(metric)}", rounded(value, summary["units"][metric]), where))
    return tiles


def _point_name(summary: SweepSummary, row: Point) -> str:
    """A point by the values of its keys: `params.n = 4, device = amd-rocm`."""
    return ", ".join(f"{key} = {exact(row[key], summary['units'][key])}" for key in summary["keys"] if key in row)


def _errors(summary: SweepSummary) -> list[str]:
    """Why the first few points that could not run did not."""
    bad = [row for row in summary["points"] if row["error"]]
    lines = [f"error at {_point_name(summary, row)}: {row['error']}" for row in bad[:_MOST_ERRORS]]
    return [*lines, f"and {len(bad) - len(lines):,} more, which the CSV lists"] if len(bad) > len(lines) else lines


def _table(summary: SweepSummary, best: Sequence[int]) -> Table:
    """A row for each point, with its keys, its metrics and their changes."""
    keys = summary["keys"]
    units = summary["units"]
    points = summary["points"]
    header = [*map(_folded, keys), *(name for metric in summary["metrics"] for name in (_folded(metric), "change"))]
    has_notes = any(map(note, points))
    has_ranges = "makespan_ns" in summary["metrics"] and "makespan_range_ns" in points[0]
    header += ["likely makespan"] if has_ranges else []
    is_best = set(best) if len(best) < len(points) else set()
    rows: list[Row] = []
    for k, row in enumerate(points):
        cells: list[str | Cell] = [Cell(exact(row[key], units[key]), "good" if k in is_best else "") for key in keys]
        for metric in summary["metrics"]:
            change = share_with_interval(row[f"{metric}.change"], bounds_in(row, f"{metric}.change_"), signed=True)
            cells.append(study_points.result_cell(row, metric, f"{metric}.", units[metric]))
            cells.append("baseline" if row["is_baseline"] else marked(change, fault(row)))
        if has_ranges:
            cells.append("-" if fault(row) else likely_range(row["makespan_range_ns"]))
        rows.append([*cells, Cell(note(row), "bad" if fault(row) else "warning")] if has_notes else cells)
    notes = [*study_points.notes_on(points), _baseline(summary)]
    if "without_host_ns" in summary["metrics"]:
        notes.append("without_host leaves out the host's own time between its calls, which is noisy.")
    header = [*header, Left("status")] if has_notes else header
    return Table(header, rows, notes, focus=best[0] if best else 0, names=len(keys))


def _baseline(summary: SweepSummary) -> str:
    values = _point_name(summary, summary["baseline"])
    others = " and the same other values" if len(summary["baseline"]) < len(summary["keys"]) else ""
    return f"Changes are from the point with {values}{others}." if values else "Changes are from the scenario as it is."


def _folded(name: str) -> str:
    """A long dotted name on two lines."""
    dots = [k + 1 for k, char in enumerate(name) if char == "."]
    cut = min(dots, key=lambda k: abs(2 * k - len(name)), default=0)
    return f"{name[:cut]}\n{name[cut:]}" if cut and len(name) > 20 else name


def _charts(summary: SweepSummary) -> list[Block]:
    """Lines along the numeric key with most values. Bars if none is numeric, and dots if lines would be a mess."""
    keys = summary["keys"]
    rows = [row for row in summary["points"] if not row["error"]]
    numeric = [key for key in keys if all(is_number(row[key]) for row in rows)]
    if not numeric and len(rows) <= _MOST_BARS:
        return [_bars(summary, rows, metric) for metric in summary["metrics"][:_MOST_CHARTS]]
    along = max(numeric, key=lambda key: len({row[key] for row in rows}), default=keys[-1])
    others = [key for key in keys if key != along]
    by_others: dict[tuple[Any, ...], list[Point]] = {}
    for row in rows:
        by_others.setdefault(tuple(row[key] for key in others), []).append(row)
    is_joined = not summary["sampled"] and len(by_others) <= _MOST_LINES
    names = _short_names(summary, [own[0] for own in by_others.values()], others)
    lines = dict(zip(names, by_others.values(), strict=True)) if is_joined else {"": rows}
    panels = list(itertools.product(summary["metrics"], [along] if is_joined else keys))
    drawn = panels[:_MOST_CHARTS]
    stride = len(rows) * len(drawn) // _MOST_DOTS + 1
    blocks: list[Block] = []
    if stride > 1 or drawn != panels:
        blocks.append(Text(f"One point in {stride} is drawn, in {len(drawn)} charts. The CSV has them all."))
    for metric, key in drawn:
        shown = {name: [row for row in own[::stride] if is_number(row[metric])] for name, own in lines.items()}
        if any(shown.values()):
            blocks.append(_plot(summary, shown, key, metric, is_joined)._replace(half=len(drawn) > 1))
    return blocks


def _plot(summary: SweepSummary, lines: dict[str, list[Point]], key: str, metric: str, is_joined: bool) -> Plot:
    units = summary["units"]
    every = [row for rows in lines.values() for row in rows]
    x_axis, place = study_points.key_axis(key, [row[key] for row in every], units[key])

    def series(name: str, rows: list[Point], colour: str, line: Line) -> Series:
        rows = sorted(rows, key=lambda row: place(row[key]))
        hovers = [
            [
                with_interval(row[metric], bounds_in(row, f"{metric}."), units[metric]),
                *(f"{own} = {exact(row[own], units[own])}" for own in summary["keys"]),
                *filter(None, [note(row)]),
            ]
            for row in rows
        ]
        x = [place(row[key]) for row in rows]
        errors = [half_width(bounds_in(row, f"{metric}.")) for row in rows]
        return Series(name, x, [row[metric] for row in rows], colour, line, "dot", errors, hovers)

    found = []
    for k, (name, rows) in enumerate(lines.items()):
        line: Line = "solid" if k < len(COLOURS) else "dashed"
        sound = [row for row in rows if not fault(row)]
        found.append(series(name, sound, COLOURS[k % len(COLOURS)], line if is_joined else ""))
    if faulty := [row for row in every if fault(row)]:
        found.append(series(FAULTY, faulty, RED, "")._replace(marker="cross"))
    return Plot(plain_name(metric), x_axis, axis_for(metric, [row[metric] for row in every], units[metric]), found)


def _bars(summary: SweepSummary, points: list[Point], metric: str) -> Bars:
    unit = summary["units"][metric]
    rows = [row for row in points if is_number(row[metric])]
    bars = [
        Bar(
            name,
            row[metric],
            f"{rounded(row[metric], unit)} {note(row)}".strip(),
            RED if fault(row) else BLUE,
            half_width(bounds_in(row, f"{metric}.")),
        )
        for name, row in zip(_short_names(summary, rows, summary["keys"]), rows, strict=True)
    ]
    return Bars(plain_name(metric), unit, bars, [Swatch(FAULTY, RED)] if any(map(fault, rows)) else [])


def _short_names(summary: SweepSummary, rows: Sequence[Point], keys: Sequence[str]) -> list[str]:
    """A label for each row, from its values of `keys`. Labels that shortening has made equal are numbered."""
    short = {key: _short_key(key, summary["keys"]) for key in keys}
    names = [
        ", ".join(f"{short[key]} = {shortened(exact(row[key], summary['units'][key]), 40)}" for key in keys)
        for row in rows
    ]
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name} (#{k})" for k, name in enumerate(names, 1)]


def _short_key(key: str, keys: Sequence[str]) -> str:
    """The end of a key that tells it from the others. That of a kernel or a queue keeps the name."""
    parts = split_key(key)
    others = [split_key(other) for other in keys if other != key]
    for length in range(1 if parts[0] in ("params", "device") else len(parts) - 1, len(parts)):
        if length and all(other[-length:] != parts[-length:] for other in others):
            return ".".join(parts[-length:])
    return key
