"""Simulate each scenario of a file, and print END-START and COMPLETE-START for each kernel.

clsim run scenario.yaml
clsim run scenario.yaml --device nvidia-h200-cuda --html report.html
clsim run scenario.yaml --set params.tiles=128 --runs 20
"""

from __future__ import annotations

import argparse
import contextlib

from clsim.cli import DONE, options, outputs
from clsim.files.output import check_outputs
from clsim.report import run_text
from clsim.report.progress import progress_line
from clsim.studies.simulate import simulate
from clsim.timeline.result import Result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_scenario_options(parser)
    options.add_strict_option(parser)
    options.add_jobs_option(parser)
    output = outputs.add_options(parser)
    output.add_argument("--commands", metavar="OUT.csv", help="write a row for each command of the first run")
    output.add_argument("--trace", metavar="OUT.json", help="write the first run's timeline for ui.perfetto.dev")


def main(arguments: argparse.Namespace) -> int:
    scenarios = options.scenarios(arguments)
    files = [arguments.commands, arguments.trace, arguments.html]
    check_outputs(files, options.files_of(scenarios))
    if arguments.trace:
        options.only(scenarios, "--trace")
    detail = bool(arguments.trace or arguments.html)
    given = {name: getattr(arguments, name) for name in ("seed", "runs", "jobs")}
    results, status = [], DONE
    for scenario in scenarios:
        with progress_line(scenario.name) as progress:
            result = simulate(scenario, detail=detail, progress=progress, **given)
        # Each is shown as it ends, which is before the files can be written.
        with contextlib.suppress(BrokenPipeError) if any(files) else contextlib.nullcontext():
            outputs.show(arguments, result.summary, run_text.print_run, run_text.print_remarks)
        if any(files):
            results.append(result)
        status = max(status, outputs.exit_status(arguments, [result.summary]))
    _write(arguments, results)
    outputs.name_files(arguments, *files)
    return status


def _write(arguments: argparse.Namespace, results: list[Result]) -> None:
    if arguments.commands:
        from clsim.report.commands_csv import write_commands

        write_commands(arguments.commands, results)
    if arguments.trace:
        from clsim.report.perfetto import write_trace

        write_trace(arguments.trace, results[0])
    outputs.write_page(arguments, results)
