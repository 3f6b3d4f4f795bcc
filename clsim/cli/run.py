"""Simulate each scenario of a file, and print END-START and COMPLETE-START for each kernel.

clsim run scenario.yaml
clsim run scenario.yaml --device nvidia-h200-cuda --set params.tiles=128 --runs 20
"""

from __future__ import annotations

import argparse

from clsim.cli import BAD_ANSWER, DONE, options
from clsim.files.output import check_outputs
from clsim.report.progress import progress_line
from clsim.studies.simulate import simulate
from clsim.timeline.result import Result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_scenario_options(parser)
    options.add_runs_option(parser)
    options.add_jobs_option(parser)
    options.add_json_option(parser)
    parser.add_argument("--strict", action="store_true", help="exit with status 1 if an enqueue fails")
    parser.add_argument("--commands", metavar="OUT.csv", help="write a row for each command of the first run")
    parser.add_argument("--trace", metavar="OUT.json", help="write the first run's timeline for ui.perfetto.dev")
    parser.add_argument("--html", metavar="OUT.html", help="write a report that opens in a browser")


def main(arguments: argparse.Namespace) -> int:
    scenarios = options.scenarios(arguments)
    outputs = [arguments.commands, arguments.trace, arguments.html]
    check_outputs(outputs, [file for scenario in scenarios for file in scenario.files])
    if arguments.trace:
        options.only(scenarios, "--trace")
    detail = bool(arguments.trace or arguments.html)
    results, status = [], DONE
    for scenario in scenarios:
        with progress_line(scenario.name) as progress:
            result = simulate(
                scenario,
                seed=arguments.seed,
                runs=arguments.runs,
                detail=detail,
                jobs=arguments.jobs,
                progress=progress,
            )
        _show(result, arguments.json)
        if any(outputs):
            results.append(result)
        if result.status != "complete" or (arguments.strict and result.failed_enqueues):
            status = BAD_ANSWER
    _write(arguments, results)
    return status


def _write(arguments: argparse.Namespace, results: list[Result]) -> None:
    if arguments.commands:
        from clsim.report.commands_csv import write_commands

        write_commands(arguments.commands, results)
    if arguments.trace:
        from clsim.report.perfetto import write_trace

        write_trace(arguments.trace, results[0])
    if arguments.html:
        from clsim.report.html import write_html

        write_html(arguments.html, results)


def _show(result: Result, as_json: bool) -> None:
    from clsim.report import run_text

    if as_json:
        options.print_json(result.summary)
        run_text.print_alarms(result.summary)
    else:
        run_text.print_run(result.summary)
