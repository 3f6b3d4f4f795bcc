"""What sweep, capacity and sensitivity have in common: their options, and the way from question to outputs."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from typing import Any, TypeVar

from clsim.cli import options
from clsim.errors import InputError, Place
from clsim.files.output import check_outputs, write_csv
from clsim.report.figures import check_picture_name
from clsim.report.progress import progress_line
from clsim.report.terminal import say
from clsim.studies.answers import Answer
from clsim.studies.bench import Means
from clsim.studies.store import default_folder
from clsim.studies.study import Study
from clsim.timeline.summary import Summary

Found = TypeVar("Found", bound=Answer)


def add_arguments(parser: argparse.ArgumentParser, rows: str) -> None:
    parser.add_argument("file", metavar="FILE", help="a scenario file, or a study file")
    options.add_scenario_options(parser, file=False)
    parser.set_defaults(seed=None)  # a study file may give it
    options.add_runs_option(parser, default=None)
    options.add_json_option(parser)
    parser.add_argument("-o", "--output", metavar="OUT.csv", help=f"write a row for each {rows}")
    parser.add_argument("--plot", metavar="OUT.png", help="write a plot: .png, .svg or .pdf")
    parser.add_argument("--html", metavar="OUT.html", help="write a report that opens in a browser")
    options.add_jobs_option(parser, cluster=True)
    parser.add_argument(
        "--store", metavar="FOLDER", help="where points are saved until the study is done (default: ~/.cache/clsim)"
    )


def assignments(texts: list[str], option: str, example: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for key, value in (options.split_assignment(text, option, example) for text in texts):
        if key in found:
            raise InputError(f"'{key}' is given twice", Place(key=option), "Give each key once.")
        found[key] = value
    return found


def conduct(kind: str, run: Callable[[Study, Means], Found], arguments: argparse.Namespace, **asked: Any) -> Found:
    asked |= {"seed": arguments.seed, "runs": arguments.runs, "set": options.settings(arguments)}
    study = Study(kind, arguments.file, name=arguments.scenario, device=arguments.device, **asked)
    check_outputs([arguments.output, arguments.plot, arguments.html], study.files)
    check_picture_name(arguments.plot)
    with progress_line(study.scenario.name) as progress:
        answer = run(study, Means(arguments.jobs, arguments.scheduler, arguments.store or default_folder(), progress))
    if answer.resumed:
        say(f"Resumed: {answer.resumed:,} points had been saved before an interruption.", stderr=True)
    return answer


def deliver(answer: Answer, arguments: argparse.Namespace, show: Callable[[Summary], None]) -> None:
    """The files come first: a closed pipe must not lose them."""
    summary, rows = answer.summary, answer.rows
    if arguments.output:
        cells = ([str(cell).lower() if isinstance(cell, bool) else cell for cell in row.values()] for row in rows)
        write_csv(arguments.output, list(rows[0]) if rows else ["value"], cells)
    if arguments.plot:
        from clsim.report.study_plots import write_plot

        write_plot(arguments.plot, summary)
    if arguments.html:
        from clsim.report.html import write_html

        write_html(arguments.html, answer)
    if arguments.json:
        options.print_json(summary)
    else:
        show(summary)
    for note in summary["notes"]:
        say(f"note: {note}", "yellow", stderr=arguments.json)
