"""What only the page of a run shows, and the page of several runs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from clsim.report.blocks import Alerts, Cell, Details, Left, Report, Row, Section, Table, Text
from clsim.report.charts import BLUE, GREY, Plot
from clsim.report.commands import outcome
from clsim.report.commands.common import facts_of, footnote, marked
from clsim.report.commands.launch_tree import launch_tree
from clsim.report.commands.run import describe
from clsim.report.commands.run_load import cumulative, latency_charts, requests_chart
from clsim.report.text import assignments, counted, duration, number, percent
from clsim.report.timeline_chart import Family, Timeline, families, path_colours
from clsim.studies.simulate import run_once
from clsim.timeline.causes import CAUSES, Piece, totals
from clsim.timeline.critical_path import Paths
from clsim.timeline.result import Result, records
from clsim.timeline.run import Run
from clsim.timeline.summary import STATUSES, merged_warnings

if TYPE_CHECKING:
    from clsim.report.blocks import Block

#: For the timelines of one page, in bytes. Plotly itself takes nearly 5 MB.
_BUDGET = 4_500_000
_MOST_IN_FULL = 60
_MOST_PARTS = 10
_HOW_TO_READ = (
    "True times. Drag to zoom, double-click to go back, and hover for stamps. Commands on the critical path are "
    "outlined. A crowded lane shows how many are under way, until you zoom in."
)


def describe_runs(results: Sequence[Result]) -> Report:
    """Of several scenarios: an index, and a fold for each. Those that went wrong come first."""
    if len(results) == 1:
        return describe(results[0])
    results = sorted(results, key=lambda result: not outcome.verdicts(result.summary))
    summaries = [result.summary for result in results]
    wrong = [outcome.headline(summary) for summary in summaries if outcome.verdicts(summary)]
    warnings = merged_warnings([(summary["scenario"], summary["warnings"]) for summary in summaries])
    return Report(
        "run",
        f"{counted(len(results), 'scenario')}: " + (f"{len(wrong):,} WENT WRONG" if wrong else "all complete"),
        [Alerts("bad", wrong), _index(results), Alerts("warning", warnings), Details(lambda: _folds(results))],
        "bad" if wrong else "",
        assignments(summaries[0]["inputs"]["settings"]),
        facts_of([summary["inputs"] for summary in summaries], summaries[0]["runs"]),
    )


def _folds(results: Sequence[Result]) -> list[Block]:
    shown = results[:_MOST_IN_FULL]
    commands = [len(result.commands["id"]) + 1 for result in shown]
    folds: list[Block] = []
    for k, result in enumerate(shown):
        report = describe(result, commands[k] / sum(commands) / 3 + 1 / len(shown) / 8)
        facts = Text("; ".join(f"{name}: {text}" for name, text in report.facts))
        folds.append(Section(report.headline, [*report.blocks, facts], f"scenario-{k}"))
    if len(results) > len(shown):
        folds.append(Text(f"Only the first {len(shown)} are shown in full. --scenario chooses another."))
    return folds


def _index(results: Sequence[Result]) -> Table:
    summaries = [result.summary for result in results]
    longest = max(summary["makespan_ns"] for summary in summaries) or 1
    flaws = ["not the time of a sound run" if outcome.verdicts(summary) else "" for summary in summaries]
    rows: list[Row] = [
        [
            Cell(summary["scenario"], link=f"scenario-{k}" if k < _MOST_IN_FULL else ""),
            summary["device"],
            Cell(", ".join(outcome.verdicts(summary)) or "complete", outcome.tone(summary)),
            number(summary["commands"]),
            Cell(number(summary["failed_enqueues"]), "bad" if summary["failed_enqueues"] else ""),
            marked(duration(summary["makespan_ns"]), flaws[k]),
            Cell(tone=outcome.tone(summary), bars=[summary["makespan_ns"] / longest]),
        ]
        for k, summary in enumerate(summaries)
    ]
    header = [Left("scenario"), Left("device"), Left("status"), "commands", "failed enqueues", "makespan", Left()]
    return Table(header, rows, footnote(*flaws))


def sections(result: Result, share_of_page: float) -> list[Block]:
    """The charts and tables below a run's answer."""
    run, which = _run_to_draw(result)
    kinds = families(run)
    flaw = outcome.work_left_out(result.summary)
    caveat = Alerts("bad", [f"All of this {flaw}."] if flaw else [])
    found: list[Block] = []
    each_request = requests_chart(run)
    if charts := [*latency_charts(result), *each_request]:
        about = Text(
            "Requests are grouped by when they arrived. A latency that keeps rising, or fewer requests served than "
            "offered, is overload. Click a request's dot to follow it in the timeline."
        )
        found.append(Section("Latency over time", [caveat, about, *charts]))
    if kinds:
        path = Paths(run).of_run() if run.detail else []
        missing = [] if run.detail else ["Simulate with detail=True to see the critical path and occupancy."]
        requests = [request for chart in each_request for series in chart.series for request in series.requests]
        requests.sort(key=lambda request: request.arrived - request.done)
        timeline = Timeline(run, kinds, path, int(_BUDGET * share_of_page), requests)
        found.append(
            Section("Timeline and occupancy", [Text(which + _HOW_TO_READ), Alerts("warning", missing), timeline])
        )
        if path:
            about = Text("Along the critical path. clsim explain also finds the changes that would gain most.")
            found.append(Section("Where the time went", [caveat, about, *_path_tables(path, run, kinds)]))
    if (tree := launch_tree(run.commands, kinds, flaw)).rows:
        found.append(Section("Launch tree", [Text(f"{which}Each kernel stands under the one that enqueued it."), tree]))
    if spreads := _distributions(run, records(result), kinds):
        about = Text(f"{which}Stamps are as the device would report them.")
        found.append(Section("Distributions", [caveat, about, *spreads]))
    return found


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
    rows: list[Row] = [
        [name, duration(time), percent(time / (whole or 1)), Cell(bars=[time / (whole or 1)], colour=colour)]
        for name, time, colour in parts
    ]
    return Table([Left(heading), "time", "share", Left()], rows, half=True)


def _distributions(drawn: Run, runs: Sequence[Run], kinds: list[Family]) -> list[Plot]:
    """Launches are those of the run that is `drawn` on the timeline. Makespans are those of all that completed."""
    found = []
    for title, column in (("END-START", "end_minus_start_ns"), ("COMPLETE-START", "complete_minus_start_ns")):
        values = drawn.commands[column]
        found += cumulative(title, "launches", [(name, colour, values[rows]) for name, colour, rows in kinds])
    if len(makespans := [run.makespan_ns for run in runs if run.status == "complete"]) > 1:
        found += cumulative("Makespan", "runs", [("makespan", BLUE, np.array(makespans))])
    return found
