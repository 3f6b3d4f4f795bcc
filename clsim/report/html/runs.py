"""The report of `clsim run`, for one scenario or several."""

from __future__ import annotations

from collections.abc import Sequence

from clsim.report import run_text
from clsim.report.html.blocks import Alerts, Block, Cell, Report, Section, Table, Text, Tile, Tiles, Tone
from clsim.report.html.charts import GREY
from clsim.report.html.distributions import distributions
from clsim.report.html.lanes import Family, families
from clsim.report.html.launch_tree import launch_tree
from clsim.report.html.load import load_sections
from clsim.report.html.timeline import path_colours, timeline
from clsim.report.text import counted, duration, number, percent
from clsim.timeline.causes import CAUSES, Piece, totals
from clsim.timeline.critical_path import Paths
from clsim.timeline.result import Result, records
from clsim.timeline.run import Run
from clsim.timeline.summary import Summary

#: For the timelines of one page, in bytes. Plotly itself takes nearly 5 MB.
_BUDGET = 4_500_000
_MOST_IN_FULL = 60
_MOST_PARTS = 10
_HOW_TO_READ = (
    "True times. Drag to zoom, double-click to go back, and hover for stamps. Commands on the critical path are "
    "outlined. A crowded lane shows how many are under way, until you zoom in."
)


def run_report(result: Result) -> Report:
    summary = result.summary
    return Report("run", run_text.headline(summary), tone(summary), _answer(summary), lambda: details(result))


def runs_report(results: Sequence[Result]) -> Report:
    """Those that went wrong come first."""
    results = sorted(results, key=lambda result: run_text.is_sound(result.summary))
    summaries = [result.summary for result in results]
    wrong = [run_text.headline(summary) for summary in summaries if not run_text.is_sound(summary)]
    outcome = f"{len(wrong):,} WENT WRONG" if wrong else "all complete"
    warnings = dict.fromkeys(
        line for summary in summaries if run_text.is_sound(summary) for line in summary["warnings"]
    )
    longest = max(summary["makespan_ns"] for summary in summaries) or 1
    rows: list[list[str | Cell]] = [
        [
            Cell(s["scenario"], link=f"scenario-{k}" if k < _MOST_IN_FULL else ""),
            s["device"],
            Cell(s["status"], "" if s["status"] == "complete" else "bad"),
            number(s["commands"]),
            Cell(number(s["failed_enqueues"]), "bad" if s["failed_enqueues"] else ""),
            duration(s["makespan_ns"]),
            Cell("", bars=[s["makespan_ns"] / longest]),
        ]
        for k, s in enumerate(summaries)
    ]
    header = ["scenario", "device", "status", "commands", "failed enqueues", "makespan", ""]
    answer: list[Block] = [Alerts("bad", wrong), Alerts("warning", list(warnings)), Table(header, rows, (0, 1, 2, 6))]

    def each() -> list[Block]:
        shown = results[:_MOST_IN_FULL]
        commands = [len(result.commands["id"]) + 1 for result in shown]
        folds: list[Block] = []
        for k, result in enumerate(shown):
            budget = _BUDGET // 3 * commands[k] // sum(commands) + _BUDGET // 8 // len(shown)
            blocks = [*_answer(result.summary), *details(result, budget)]
            folds.append(Section(run_text.headline(result.summary), blocks, f"scenario-{k}"))
        if len(results) > len(shown):
            folds.append(Text(f"Only the first {len(shown)} are shown in full. --scenario chooses another."))
        return folds

    return Report("run", f"{counted(len(results), 'scenario')}: {outcome}", "bad" if wrong else "", answer, each)


def tone(summary: Summary) -> Tone:
    return "" if run_text.is_sound(summary) else "bad"


def alerts(summary: Summary) -> list[Block]:
    return [Alerts("bad", run_text.alarms(summary)), Alerts("warning", summary["warnings"])]


def _answer(summary: Summary) -> list[Block]:
    runs, lost, peaks = summary["runs"], summary["failed_enqueues"], summary["peaks"]
    risk = f"in {summary['runs_with_failed_enqueues']:,} of {runs:,} runs" if runs > 1 else ""
    room = summary["capacities"]["device_commands"]
    tiles = [
        Tile("makespan", duration(summary["makespan_ns"]), f"simulated, seed {summary['seed']}", tone(summary)),
        Tile("commands", number(summary["commands"]), f"to depth {number(peaks['depth'])}"),
        Tile("failed enqueues", number(lost), risk, "bad" if lost else ""),
        Tile(
            "device queue, peak",
            number(peaks["device_commands"]),
            f"of {counted(room, 'command')}" if room else "commands, with no limit",
        ),
        Tile("compute units busy", percent(summary["utilisation"]["compute_units"]), "over the makespan"),
    ]
    for stream in summary["arrivals"][:1]:
        state = "of " + stream["name"] + ("" if stream["stable"] else ", which is not stable")
        latency = Tile("p99 latency", duration(stream["latency_ns"]["p99"]), state, "" if stream["stable"] else "bad")
        tiles.insert(1, latency)
    if len(summary["kernels"]) > _MOST_PARTS:  # only the first rows are in view
        summary = summary | {"kernels": sorted(summary["kernels"], key=_weight, reverse=True)}
    return [*alerts(summary), Tiles(tiles), *(Table(*rows) for rows in run_text.command_tables(summary))]


def _weight(kernel: Summary) -> tuple[float, float]:
    return kernel["failed_enqueues"], kernel["launches"] * (kernel["end_minus_start_ns"]["mean"] or 0)


def details(result: Result, budget: int = _BUDGET) -> list[Block]:
    runs, summary = records(result), result.summary
    run, kinds = runs[0], families(runs[0])
    sections = load_sections(result)
    which = f"The first of {len(runs):,} runs. " if len(runs) > 1 else ""
    if kinds:
        path = Paths(run).of_run() if run.detail else []
        missing = [] if run.detail else ["Simulate with detail=True to see the critical path and occupancy."]
        chart = timeline(run, result.scenario.device, kinds, path, budget)
        sections.append(
            Section("Timeline and occupancy", [Text(which + _HOW_TO_READ), Alerts("warning", missing), chart])
        )
        if path:
            about = Text("Along the critical path. clsim explain also finds the changes that would gain most.")
            sections.append(Section("Where the time went", [about, *_path_tables(path, run, kinds)]))
    if (tree := launch_tree(run.commands, kinds)).rows:
        about = Text(f"{which}Each kernel stands under the one that enqueued it.")
        sections.append(Section("Launch tree", [about, tree]))
    if spreads := distributions(runs, kinds):
        about = Text(f"{which}Stamps are as the device would report them.")
        sections.append(Section("Distributions", [about, *spreads]))
    if summary["captures"]:
        sections.append(
            Section("Captured profiling information", [Table(*run_text.capture_table(summary["captures"]))], "captures")
        )
    return [*sections, Section("Limits", [Table(*run_text.limit_table(summary)), Text(run_text.utilisation(summary))])]


def _path_tables(path: Sequence[Piece], run: Run, kinds: list[Family]) -> list[Table]:
    names, colours = run.commands["kernel"].tolist(), path_colours(path)
    by_activity = [(CAUSES[name], time, colours[name]) for name, time in totals(path, lambda p: p.activity).items()]
    colours = {family.name: family.colour for family in kinds}
    by_name = totals(path, lambda piece: "(host)" if piece.command < 0 else names[piece.command])
    by_command = [(name, time, colours.get(name, GREY)) for name, time in by_name.items()]
    return [_shares("spent on", by_activity, run.makespan_ns), _shares("spent in", by_command, run.makespan_ns)]


def _shares(heading: str, parts: Sequence[tuple[str, float, str]], whole: float) -> Table:
    """Each part is a name, a time and a colour, longest first."""
    if len(rest := parts[_MOST_PARTS:]) > 1:
        parts = [*parts[:_MOST_PARTS], (f"{len(rest):,} others", sum(time for _, time, _ in rest), GREY)]
    rows: list[list[str | Cell]] = [
        [name, duration(time), percent(time / (whole or 1)), Cell("", bars=[time / (whole or 1)], colour=colour)]
        for name, time, colour in parts
    ]
    return Table([heading, "time", "share", ""], rows, (0, 3), half=True)
