"""The report of `clsim explain`, above the run that it explains."""

from __future__ import annotations

from clsim.report import explain_text, run_text
from clsim.report.html import runs
from clsim.report.html.blocks import Block, Cell, Report, Section, Table, Text
from clsim.report.html.facts import facts_of
from clsim.studies.explaining.explain import Explanation
from clsim.timeline.summary import Summary


def explanation_report(explanation: Explanation) -> Report:
    """The page of an explanation, which ends with the page of its run."""
    summary = explanation.summary
    answer = runs.alerts(summary)
    if summary["subject"] == "run" and summary["total_ns"]:
        first = " of the first run" if summary["runs"] > 1 else ""
        answer.append(Section(f"The critical path{first}: {explain_text.mostly(summary)}", [_causes(summary)]))
    for stream in summary["streams"]:
        if stream["slow"]["total_ns"]:
            lines = explain_text.stream_lines(stream, summary["runs"])
            answer.append(_section(lines, _indented(*explain_text.stream_table(stream))))
    if command := summary["command"]:
        answer.append(_section(explain_text.command_lines(command), _indented(*explain_text.phase_table(command))))
    if summary["bounds"]:
        answer.append(Section(explain_text.BOUNDS_TITLE, [Table(*explain_text.bound_table(summary), (0, 3, 4))]))
    answer.append(_section(explain_text.limit_lines(summary)))
    if summary["gains"]:
        answer.append(_section(explain_text.gain_lines(summary), Table(*explain_text.gain_table(summary), (0, 1))))
    headline = run_text.headline(summary)
    facts = facts_of([summary["inputs"]], summary["runs"])
    return Report("explain", headline, runs.tone(summary), answer, lambda: runs.details(explanation.result), (), facts)


def _section(lines: list[str], *blocks: Block) -> Section:
    return Section(lines[0], [*map(Text, lines[1:]), *blocks])


def _indented(header: list[str], rows: list[list[str]]) -> Table:
    """The terminal indents with spaces."""
    return Table(header, [[Cell(name.lstrip(), indent=2 * name.startswith(" ")), *rest] for name, *rest in rows])


def _causes(summary: Summary) -> Table:
    header, rows, *_ = _indented(*explain_text.cause_table(summary))
    shares = iter(cause["share"] for cause in summary["causes"])
    return Table(header, [[*row[:3], Cell("", bars=[next(shares)] if row[2] else [])] for row in rows], (0, 3))
