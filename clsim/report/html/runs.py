"""The report of `clsim run`, for one scenario or several."""

from __future__ import annotations

from collections.abc import Sequence

from clsim.report import run_text
from clsim.report.html.blocks import Alerts, Block, Cell, Facts, Report, Section, Table, Text, Tiles, Tone
from clsim.report.html.charts import GREY
from clsim.report.html.distributions import distributions
from clsim.report.html.facts import facts_of
from clsim.report.html.lanes import Family, families
from clsim.report.html.launch_tree import launch_tree
from clsim.report.html.load import load_sections
from clsim.report.html.run_tiles import run_tiles
from clsim.report.html.timeline import path_colours, timeline
from clsim.report.placement_text import host_lines, placement_tables, text_columns
from clsim.report.text import NOTHING, counted, duration, number, percent
from clsim.studies.simulate import run_once
from clsim.timeline.causes import CAUSES, Piece, totals
from clsim.timeline.critical_path import Paths
from clsim.timeline.evidence import in_words
from clsim.timeline.result import Result, records
from clsim.timeline.run import Run
from clsim.timeline.summary import STATUSES, Summary, merged_warnings

#: For the timelines of one page, in bytes. Plotly itself takes nearly 5 MB.
_BUDGET = 4_500_000
_MOST_IN_FULL = 60
_MOST_PARTS = 10
_HOW_TO_READ = (
    "True times. Drag to zoom, double-click to go back, and hover for stamps. Commands on the critical path are "
    "outlined. A crowded lane shows how many are under way, until you zoom in."
)


def run_report(result: Result) -> Report:
    """The page of one scenario."""
    summary = result.summary
    facts = facts_of([summary["inputs"]], summary["runs"])
    return Report(
        "run", run_text.headline(summary), tone(summary), _answer(summary), lambda: details(result), (), facts
    )


def runs_report(results: Sequence[Result]) -> Report:
    """The page of several scenarios: an index, and a fold for each. Those that went wrong come first."""
    results = sorted(results, key=lambda result: run_text.is_sound(result.summary))
    summaries = [result.summary for result in results]
    wrong = [run_text.headline(summary) for summary in summaries if not run_text.is_sound(summary)]
    outcome = f"{len(wrong):,} WENT WRONG" if wrong else "all complete"
    warnings = merged_warnings([(summary["scenario"], summary["warnings"]) for summary in summaries])
    answer: list[Block] = [Alerts("bad", wrong), _index(summaries), Alerts("warning", warnings)]

    def each() -> list[Block]:
        shown = results[:_MOST_IN_FULL]
        commands = [len(result.commands["id"]) + 1 for result in shown]
        folds: list[Block] = []
        for k, result in enumerate(shown):
            budget = _BUDGET // 3 * commands[k] // sum(commands) + _BUDGET // 8 // len(shown)
            blocks = [Facts(facts_of([result.summary["inputs"]])), *_answer(result.summary), *details(result, budget)]
            folds.append(Section(run_text.headline(result.summary), blocks, f"scenario-{k}"))
        if len(results) > len(shown):
            folds.append(Text(f"Only the first {len(shown)} are shown in full. --scenario chooses another."))
        return folds

    facts = facts_of([summary["inputs"] for summary in summaries], summaries[0]["runs"])
    headline = f"{counted(len(results), 'scenario')}: {outcome}"
    return Report("run", headline, "bad" if wrong else "", answer, each, (), facts)


def _index(summaries: Sequence[Summary]) -> Table:
    longest = max(summary["makespan_ns"] for summary in summaries) or 1
    rows: list[list[str | Cell]] = [
        [
            Cell(summary["scenario"], link=f"scenario-{k}" if k < _MOST_IN_FULL else ""),
            summary["device"],
            Cell(", ".join(run_text.verdicts(summary)) or "complete", tone(summary)),
            number(summary["commands"]),
            Cell(number(summary["failed_enqueues"]), "bad" if summary["failed_enqueues"] else ""),
            duration(summary["makespan_ns"]),
            Cell("", bars=[summary["makespan_ns"] / longest]),
        ]
        for k, summary in enumerate(summaries)
    ]
    return Table(["scenario", "device", "status", "commands", "failed enqueues", "makespan", ""], rows, (0, 1, 2, 6))


def tone(summary: Summary) -> Tone:
    """Red for a run that went wrong in any way."""
    return "" if run_text.is_sound(summary) else "bad"


def alerts(summary: Summary) -> list[Block]:
    """All that went wrong in a run, then its warnings, and what its times rest on."""
    evidence = map(Text, in_words(summary["rests_on"]))
    return [Alerts("bad", run_text.alarms(summary)), Alerts("warning", summary["warnings"]), *evidence]


def _answer(summary: Summary) -> list[Block]:
    if len(summary["kernels"]) > _MOST_PARTS:  # Only the first rows are in view.
        summary = summary | {"kernels": sorted(summary["kernels"], key=_weight, reverse=True)}
    tables = [_with_faults_marked(*rows) for rows in run_text.command_tables(summary)]
    tables += [Table(header, rows, text_columns(header)) for header, rows in placement_tables(summary)]
    return [*alerts(summary), Tiles(run_tiles(summary)), *tables, *map(Text, host_lines(summary))]


def _with_faults_marked(header: list[str], rows: list[list[str]]) -> Table:
    def cell(column: int, text: str) -> str | Cell:
        if header[column] in run_text.FAULT_HEADINGS and text not in ("0", NOTHING):
            return Cell(text, "bad")
        return Cell(text.lstrip(), indent=2) if text.startswith("  ") else text  # The terminal indents with spaces.

    return Table(header, [[cell(column, text) for column, text in enumerate(row)] for row in rows])


def _weight(kernel: Summary) -> tuple[float, float]:
    faults = sum(kernel[name] for name in ("failed_enqueues", "never_ran", "stalled", "failed"))
    return faults, kernel["launches"] * (kernel["end_minus_start_ns"]["mean"] or 0)


def details(result: Result, budget: int = _BUDGET) -> list[Block]:
    """The charts and tables below a run's answer. `budget` is about how many bytes its timeline may take."""
    summary = result.summary
    run, which = _run_to_draw(result)
    kinds = families(run)
    sections = load_sections(result)
    if kinds:
        path = Paths(run).of_run() if run.detail else []
        missing = [] if run.detail else ["Simulate with detail=True to see the critical path and occupancy."]
        chart = timeline(run, kinds, path, budget)
        sections.append(
            Section("Timeline and occupancy", [Text(which + _HOW_TO_READ), Alerts("warning", missing), chart])
        )
        if path:
            about = Text("Along the critical path. clsim explain also finds the changes that would gain most.")
            sections.append(Section("Where the time went", [about, *_path_tables(path, run, kinds)]))
    if (tree := launch_tree(run.commands, kinds)).rows:
        about = Text(f"{which}Each kernel stands under the one that enqueued it.")
        sections.append(Section("Launch tree", [about, tree]))
    if spreads := distributions(run, records(result), kinds):
        about = Text(f"{which}Stamps are as the device would report them.")
        sections.append(Section("Distributions", [about, *spreads]))
    if summary["captures"]:
        sections.append(
            Section("Captured profiling information", [Table(*run_text.capture_table(summary["captures"]))], "captures")
        )
    return [*sections, Section("Limits", [Table(*run_text.limit_table(summary)), Text(run_text.utilisation(summary))])]


def _run_to_draw(result: Result) -> tuple[Run, str]:
    """The first of the runs that went worst, and a sentence that says which it is."""
    runs = records(result)
    worst = max(range(len(runs)), key=lambda k: (STATUSES.index(runs[k].status), bool(runs[k].failures)))
    if not worst:
        return runs[0], f"The first of {len(runs):,} runs. " if len(runs) > 1 else ""
    run = runs[worst]
    # Only the first run keeps its detail. A body in Python may not do the same again.
    if runs[0].detail and not any(kernel.function for kernel in result.scenario.kernels.values()):
        run = run_once(result.scenario, result.seed, worst, detail=True)
    return run, f"Run {worst + 1:,} of {len(runs):,}, the first that went wrong in this way. "


def _path_tables(path: Sequence[Piece], run: Run, kinds: list[Family]) -> list[Table]:
    names = run.commands["kernel"].tolist()
    colours = path_colours(path)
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
