"""The report of `clsim compare`."""

from __future__ import annotations

from collections.abc import Sequence

from clsim.report import compare_text
from clsim.report.figures import COLOURS
from clsim.report.html import charts
from clsim.report.html.blocks import Alerts, Block, Cell, Chart, Report, Section, Swatch, Table, Text, Tile, Tiles, Tone
from clsim.report.html.charts import GREY, INK, Part, label
from clsim.report.html.facts import facts_of
from clsim.report.text import duration, percent, shortened
from clsim.timeline.summary import Summary

_MOST_BARS = 15
_LONGER = COLOURS[5]
_SHORTER = COLOURS[0]


def comparison_report(summary: Summary) -> Report:
    """The page of a comparison: the whole, a chart of the largest changes, and a row for each kernel."""
    rows = compare_text.rows_of_interest(summary)
    answer: list[Block] = [
        Alerts("bad", [f"FAILED: {line}" for line in summary["faults"]]),
        Alerts("warning", summary["warnings"]),
        Tiles(_tiles(summary, rows)),
        *map(Text, compare_text.presence_lines(summary)),
        *([Table(*compare_text.latency_table(summary))] if summary["arrivals"] else []),
    ]

    def details() -> list[Block]:
        changed = [row for row in rows if row["change_ns"]]
        title = "What changed" if len(changed) <= _MOST_BARS else f"The {_MOST_BARS} largest changes"
        return [Section(title, [_change_chart(changed[:_MOST_BARS])])] if changed else []

    listing = Section("Each kernel", [*map(Text, compare_text.method_lines(summary)), _table(rows)])
    tone: Tone = "" if summary["passed"] else "bad"
    return Report("compare", compare_text.headline(summary), tone, answer, details, [listing], _facts(summary))


def _facts(summary: Summary) -> list[tuple[str, str]]:
    facts = []
    for letter in "AB":
        side = summary[letter.lower()]
        facts.append((letter, compare_text.describe_side(side)))
        of_scenario = facts_of([side["inputs"]]) if "inputs" in side else []
        facts += [(f"{name} of {letter}", text) for name, text in of_scenario if name in ("params", "seed")]
    return facts


def _tiles(summary: Summary, rows: Sequence[Summary]) -> list[Tile]:
    whole = summary["whole"]
    notes = [compare_text.verdict(whole)]
    if whole["noise_ns"] and whole["a_ns"]:
        notes.append(f"the noise is ± {percent(whole['noise_ns'] / whole['a_ns'])}")
    tone: Tone = ""
    if summary["max_slowdown"] is not None:
        notes.append(f"the limit is +{summary['max_slowdown'] * 100:g}%")
        tone = "good" if summary["passed"] else "bad"
    tiles = [
        Tile("the whole of A", duration(whole["a_ns"]), "LOSES WORK" if summary["a"]["lost"] else ""),
        Tile("the whole of B", duration(whole["b_ns"]), "LOSES WORK" if summary["b"]["lost"] else ""),
        Tile("change", percent(whole["change"], signed=True), "; ".join(notes), tone),
    ]
    if rows and rows[0]["change_ns"]:
        note = f"{shortened(rows[0]['kernel'], 40)}: {compare_text.verdict(rows[0])}"
        tiles.append(Tile("largest change", compare_text.signed(rows[0]["change_ns"]), note))
    return tiles


def _colour(row: Summary) -> str:
    return GREY if row["stands_out"] is False else _LONGER if row["change_ns"] > 0 else _SHORTER


def _table(rows: Sequence[Summary]) -> Table:
    header, cells = compare_text.kernel_table(rows)
    marked: list[list[str | Cell]] = [
        [
            Cell(own[0], title=row["full_name"]),
            *own[1:-2],
            Cell(own[-2], bars=[abs(row["share"])], colour=_colour(row)),
            own[-1],
        ]
        for row, own in zip(rows, cells, strict=True)
    ]
    return Table(header, marked, (0, len(header) - 2, len(header) - 1))


def _change_chart(rows: Sequence[Summary]) -> Chart:
    unit_name, unit = charts.unit_for(max(abs(row["change_ns"]) for row in rows))
    noises = [(row["noise_ns"] or 0) / unit for row in rows]
    trace: Part = {
        "x": [row["change_ns"] / unit for row in rows],
        "error_x": {"array": noises, "visible": any(noises), "color": INK, "thickness": 1.25, "width": 3},
        "marker": {"color": list(map(_colour, rows))},
        "hovertext": list(map(_describe, rows)),
    }
    x_axis = charts.axis(f"change in time from A to B ({unit_name})", zeroline=True, zerolinecolor=GREY)
    names = [f"{label(row['kernel'])} · {compare_text.signed(row['change_ns'])}" for row in rows]
    key = [Swatch("longer in B", _LONGER), Swatch("shorter in B", _SHORTER), Swatch("within the noise", GREY)]
    key = [swatch for swatch in key if swatch.colour in map(_colour, rows)]
    key += [Swatch("the noise, at 95% confidence", INK, 2)] if any(noises) else []
    return Chart("", charts.named_bars(names, trace, x_axis), key=[key])


def _describe(row: Summary) -> str:
    lines = [
        f"{letter.upper()}: {duration(row[f'{letter}_ns'])}"
        + (f", {duration(mean)} a launch" if (mean := row[f"{letter}_mean_ns"]) is not None else "")
        for letter in "ab"
    ]
    return charts.hover(row["full_name"], [*lines, compare_text.verdict(row)])
