"""Say where the time of a run, its slow requests or one command went, which limit binds, and what would gain most.

clsim explain scenario.yaml
clsim explain scenario.yaml --command shade --device nvidia-h200-cuda
"""

from __future__ import annotations

import argparse

from clsim.cli import DONE, options, outputs
from clsim.files.output import check_outputs
from clsim.report.commands.explain import describe
from clsim.report.progress import progress_line
from clsim.studies.explaining.explain import explain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `clsim explain`."""
    options.add_scenario_options(parser)
    parser.add_argument("--command", metavar="ID|KERNEL", help="explain this command, or this kernel's slowest launch")
    parser.add_argument("--stream", metavar="NAME", help="explain the slow requests of this arrivals step")
    parser.add_argument(
        "--changes", type=int, default=5, metavar="N", help="list this many changes; 0 simulates none (default: 5)"
    )
    parser.add_argument(
        "--keep-source", action="store_true", help="show the source of a program after --, and keep it with its counts"
    )
    options.add_strict_option(parser)
    options.add_jobs_option(parser)
    outputs.add_options(parser)


def main(arguments: argparse.Namespace) -> int:
    """Explain each scenario. The status is 1 if any does not complete."""
    scenarios = options.scenarios(arguments)
    status = DONE
    if arguments.command is not None or arguments.html:
        options.only(scenarios, "--html" if arguments.html else "--command")
    check_outputs([arguments.html], options.files_of(scenarios))
    given = {name: getattr(arguments, name) for name in ("command", "stream", "seed", "runs", "changes", "jobs")}
    with outputs.Delivery(arguments, arguments.html) as delivery:
        for scenario in scenarios:
            with progress_line(scenario.name) as progress:
                explanation = explain(scenario, progress=progress, **given)
            delivery.answer(explanation.summary, describe(explanation))
            status = max(status, outputs.exit_status(arguments, [explanation.summary]))
            if delivery.has_failed:
                break
    return status
