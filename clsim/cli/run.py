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
    options.add_json_option(parser)
    parser.add_argument("--strict", action="store_true", help="exit with status 1 if an enqueue fails")
    parser.add_argument("--commands", metavar="OUT.csv", help="write a row for each command of the first run")


def main(arguments: argparse.Namespace) -> int:
    scenarios = options.scenarios(arguments)
    check_outputs([arguments.commands], [file for scenario in scenarios for file in scenario.files])
    results, status = [], DONE
    for scenario in scenarios:
        with progress_line(scenario.name) as progress:
            result = simulate(scenario, seed=arguments.seed, runs=arguments.runs, progress=progress)
        _show(result, arguments.json)
        if arguments.commands:
            results.append(result)
        if result.status != "complete" or (arguments.strict and result.failed_enqueues):
            status = BAD_ANSWER
    if arguments.commands:
        from clsim.report.commands_csv import write_commands

        write_commands(arguments.commands, results)
    return status


def _show(result: Result, as_json: bool) -> None:
    from clsim.report import run_text

    if as_json:
        options.print_json(result.summary)
        run_text.print_alarms(result.summary)
    else:
        run_text.print_run(result.summary)
