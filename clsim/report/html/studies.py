"""The reports of `clsim sweep`, `capacity` and `sensitivity`."""

from __future__ import annotations

from collections.abc import Sequence

from clsim.report import capacity_text, sensitivity_text, sweep_text
from clsim.report.html import curves
from clsim.report.html.blocks import Alerts, Block, Cell, Report, Section, Table, Text, Tile, Tiles, Tone
from clsim.report.html.facts import facts_of
from clsim.report.html.page import MOST_ROWS
from clsim.report.scales import plain_name
from clsim.report.study_layout import FAULTY, MEETS, MISSES, outcome_of
from clsim.report.study_text import fault
from clsim.report.text import exact, number, rounded, with_interval
from clsim.timeline.summary import Summary


def study_report(summary: Summary) -> Report:
    """The page of a sweep, capacity or sensitivity study."""
    report = {"sweep": _sweep, "capacity": _capacity, "sensitivity": _sensitivity}[summary["study"]](summary)
    varied = summary.get("keys", [])
    return report._replace(facts=facts_of([summary["inputs"]], summary["runs"], varied))


def _sweep(summary: Summary) -> Report:
    points = summary["points"]
    sound = [row for row in points if not fault(row)]
    tiles = [Tile("points", number(len(points)))]
    if faulty := len(points) - len(sound):
        tiles.append(Tile("went wrong", number(faulty), "points, marked in red", "bad"))
    metric = summary["metrics"][0]
    if ranked := sorted((row for row in sound if row[metric] is not None), key=lambda row: row[metric]):
        tiles += [
            Tile(
                f"{end} {plain_name(metric)}",
                rounded(row[metric], summary["units"][metric]),
                sweep_text.point_name(summary, row),
            )
            for end, row in (("lowest", ranked[0]), ("highest", ranked[-1]))
        ]
    header, rows = sweep_text.points_table(summary)
    table = _marked(header, rows, [bool(fault(row)) for row in points], [len(header) - 1] if faulty else [])
    answer: list[Block] = [
        Alerts("bad", sweep_text.error_lines(summary)),
        Alerts("warning", summary["warnings"]),
        Tiles(tiles),
    ]
    listing = Section("Points", [Text(sweep_text.baseline_line(summary)), table])
    return Report(
        "sweep",
        sweep_text.headline(summary),
        "",
        answer,
        lambda: [Section("Results", curves.of_sweep(summary))],
        [listing],
    )


def _capacity(summary: Summary) -> Report:
    findings = capacity_text.findings(summary)
    alarming = [line for line in findings if line.startswith("NOT ")]
    answer: list[Block] = [
        Alerts("warning", [*alarming, *summary["warnings"]]),
        Tiles(_capacity_tiles(summary)),
        *([_combinations_table(summary)] if summary["combinations"] else []),
        *(Text(line) for line in findings if line not in alarming),
    ]

    def details() -> list[Block]:
        sections = [Section("Against the target", curves.of_capacity(summary))]
        sections.append(Section("The values that were tried", [_tried_table(summary)] if summary["tried"] else []))
        return [section for section in sections if section.blocks]

    tone: Tone = "bad" if summary["value"] is None else ""
    return Report("capacity", capacity_text.headline(summary), tone, answer, details)


def _capacity_tiles(summary: Summary) -> list[Tile]:
    cost = summary["cost"]
    if summary["value"] is None:
        tiles = [Tile(key, "none", "meets the target", "bad") for key in summary["keys"]]
    elif cost:
        tiles = [Tile(key, exact(value, summary["units"][key]), "", "good") for key, value in summary["values"].items()]
        tiles.append(Tile("cost", rounded(cost["value"], cost["unit"]), "the least that meets the target", "good"))
    else:
        note = f"the {'largest' if summary['largest'] else 'smallest'} that meets the target"
        tiles = [Tile(summary["key"], exact(summary["value"], summary["unit"]), note, "good")]
    for bound in summary["headroom"]["bounds"] if summary["headroom"] else ():
        note = f"the target is {bound['sign']} {rounded(bound['limit'], bound['unit'])}"
        tiles.append(
            Tile(plain_name(bound["metric"]), with_interval(bound["value"], bound["ci95"], bound["unit"]), note)
        )
    return tiles


def _combinations_table(summary: Summary) -> Table:
    """The cheapest comes first, and is the answer if it meets the target."""
    header, rows = capacity_text.combinations_table(summary)
    first = [Cell(text, "good" if summary["values"] else "") for text in rows[0]]
    return Table(header, [first, *rows[1:]], [len(header) - 1])


def _tried_table(summary: Summary) -> Table:
    """The answer is green, a miss amber, and a value that lost work red."""
    header, rows = capacity_text.tried_table(summary)
    answer = next((row for row in summary["tried"] if row["value"] == summary["value"]), None)
    tones: dict[str, Tone] = {MEETS: "", MISSES: "warning", FAULTY: "bad"}
    marked: list[list[str | Cell]] = []
    for row, cells in zip(summary["tried"], rows, strict=True):
        if row is answer:
            marked.append([Cell(text, "good") for text in (*cells[:-1], f"{cells[-1]}: THE ANSWER")])
        else:
            marked.append([*cells[:-1], Cell(cells[-1], tones[outcome_of(row)])])
    # A page's table has a limit on its rows, and the answer must be among them. The rest are only counted.
    middle = next((k for k, row in enumerate(summary["tried"]) if row is answer), 0)
    first = max(min(middle - MOST_ROWS // 2, len(marked) - MOST_ROWS), 0)
    return Table(header, marked[first:] + marked[:first], [len(header) - 1])


def _sensitivity(summary: Summary) -> Report:
    header, rows = sensitivity_text.gains_table(summary)
    gains = [max(row["gain"] or 0, 0) for row in sensitivity_text.effective(summary)]
    bars = [Cell("", bars=[gain / (max(gains) or 1)]) for gain in gains]
    cells: list[list[str | Cell]] = [[*row[:5], bar, *row[5:]] for row, bar in zip(rows, bars, strict=True)]
    table = Table([*header[:5], "", *header[5:]], cells, (0, 1, 2, 5, 6))
    answer: list[Block] = [Alerts("warning", summary["warnings"]), table, *map(Text, sensitivity_text.remarks(summary))]
    return Report("sensitivity", sensitivity_text.headline(summary), "bad" if fault(summary) else "", answer, list)


def _marked(header: list[str], rows: list[list[str]], wrong: Sequence[bool], text_columns: Sequence[int]) -> Table:
    """The last cell of a row that is wrong is red."""
    marked: list[list[str | Cell]] = [
        [*row[:-1], Cell(row[-1], "bad" if bad else "")] for row, bad in zip(rows, wrong, strict=True)
    ]
    return Table(header, marked, text_columns)
