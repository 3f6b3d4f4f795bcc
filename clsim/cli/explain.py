"""Say where the time of a run or of one command went, which limit binds, and what would gain most.

clsim explain scenario.yaml
clsim explain scenario.yaml --command shade --device nvidia-h200-cuda
"""

from __future__ import annotations

import argparse

from clsim.cli import BAD_ANSWER, DONE, options
from clsim.files.output import check_outputs
from clsim.report import explain_text, run_text
from clsim.report.progress import progress_line
from clsim.studies.explain import explain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_scenario_options(parser)
    options.add_runs_option(parser)
    options.add_jobs_option(parser)
    options.add_json_option(parser)
    parser.add_argument("--command", metavar="ID|KERNEL", help="this command, or this kernel's slowest launch")
    parser.add_argument(
        "--changes", type=int, default=5, metavar="N", help="list this many changes; 0 simulates none (default: 5)"
    )
    parser.add_argument("--strict", action="store_true", help="exit with status 1 if an enqueue fails")
    parser.add_argument("--html", metavar="OUT.html", help="write a report that opens in a browser")


def main(arguments: argparse.Namespace) -> int:
    scenarios, status = options.scenarios(arguments), DONE
    if arguments.command is not None or arguments.html:
        options.only(scenarios, "--html" if arguments.html else "--command")
    check_outputs([arguments.html], scenarios[0].files)
    given = {name: getattr(arguments, name) for name in ("command", "seed", "runs", "changes", "jobs")}
    for scenario in scenarios:
        with progress_line(scenario.name) as progress:
            explanation = explain(scenario, progress=progress, **given)
        summary = explanation.summary
        if arguments.json:
            options.print_json(summary)
            run_text.print_alarms(summary)
        else:
            explain_text.print_explanation(summary)
        if arguments.html:
            from clsim.report.html import write_html

            write_html(arguments.html, explanation)
        if summary["status"] != "complete" or (arguments.strict and summary["failed_enqueues"]):
            status = BAD_ANSWER
    return status
