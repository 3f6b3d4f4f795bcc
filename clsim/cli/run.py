"""Simulate each scenario of a file, and print END-START and COMPLETE-START for each kernel.

clsim run scenario.yaml
clsim run scenario.yaml --device nvidia-h200-cuda --html report.html
clsim run scenario.yaml --set params.tiles=128 --runs 20
"""

from __future__ import annotations

import argparse

from clsim.cli import DONE, options, outputs
from clsim.files.output import check_outputs
from clsim.report.commands.run import describe
from clsim.report.progress import progress_line
from clsim.studies.simulate import simulate
from clsim.timeline.result import Result
from clsim.timeline.statistics import rank_in_name


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `clsim run`."""
    options.add_scenario_options(parser)
    options.add_strict_option(parser)
    options.add_jobs_option(parser)
    output = outputs.add_options(parser)
    output.add_argument(
        "--percentile",
        type=_percentiles,
        action="extend",
        default=[],
        metavar="P",
        help="also give this one, such as 99.9; may be repeated",
    )
    output.add_argument("--commands", metavar="OUT.csv", help="write a row for each command of the first run")
    output.add_argument("--requests", metavar="OUT.csv", help="write a row for each request of the first run")
    output.add_argument("--trace", metavar="OUT.json", help="write the first run's timeline for ui.perfetto.dev")


def _percentiles(text: str) -> list[float]:
    ranks = [rank_in_name(f"p{name.removeprefix('p').removesuffix('%')}") for name in options.names(text)]
    if None in ranks or any(float(name) > 100 for name in options.names(text) if name.isdecimal()):
        raise argparse.ArgumentTypeError(f"'{text}' is not a percentile from 0 to 100, such as 99.9")
    return [rank for rank in ranks if rank is not None]


def main(arguments: argparse.Namespace) -> int:
    """Run each scenario and hand over its answer. The status is 1 if any does not complete."""
    scenarios = options.scenarios(arguments)
    files = [arguments.commands, arguments.requests, arguments.trace, arguments.html]
    check_outputs(files, options.files_of(scenarios))
    if arguments.trace:
        options.only(scenarios, "--trace")
    detail = bool(arguments.trace or arguments.html)
    given = {name: getattr(arguments, name) for name in ("seed", "runs", "jobs")}
    results = []
    status = DONE
    with outputs.Delivery(arguments, *files) as delivery:
        for scenario in scenarios:
            with progress_line(scenario.name) as progress:
                result = simulate(scenario, detail=detail, percentiles=arguments.percentile, progress=progress, **given)
            delivery.show(result.summary, describe(result))
            status = max(status, outputs.exit_status(arguments, [result.summary]))
            if any(files):
                results.append(result)
            elif delivery.has_failed:
                break  # Nobody would see the other scenarios' results.
        _write(arguments, delivery, results)
    return status


def _write(arguments: argparse.Namespace, delivery: outputs.Delivery, results: list[Result]) -> None:
    if arguments.commands:
        from clsim.report.commands_csv import write_commands

        delivery.write(arguments.commands, lambda path: write_commands(path, results))
    if arguments.requests:
        from clsim.report.commands_csv import write_requests

        delivery.write(arguments.requests, lambda path: write_requests(path, results))
    if arguments.trace:
        from clsim.report.perfetto import write_trace

        delivery.write(arguments.trace, lambda path: write_trace(path, results[0]))
    if arguments.html:
        from clsim.report.commands.run_details import describe_runs

        delivery.draw(describe_runs(results))
