"""Compare a file's scenarios with measurements: a CSV, a dump of the capture buffer, a recording or a trace.

clsim validate scenario.yaml measured.csv
clsim validate scenario.yaml measured.csv --max-error 5% --plot accuracy.png
"""

from __future__ import annotations

import argparse
import math

from clsim.cli import BAD_ANSWER, DONE, options
from clsim.files.output import check_outputs
from clsim.report.figures import check_picture_name
from clsim.report.progress import progress_line
from clsim.report.validate_text import print_remarks, print_validation
from clsim.studies.matching import listed
from clsim.studies.validate import validate


def share(text: str) -> float:
    """`5%` or `0.05`. A bare number of 1 or more could mean either, and is refused."""
    digits = text.strip().removesuffix("%")
    is_percent = digits != text.strip()
    try:
        value = float(digits)
    except ValueError:
        value = math.nan
    if not 0 <= value < (math.inf if is_percent else 1):
        raise argparse.ArgumentTypeError(f"'{text}' is not a share; write it like 5% or 0.05")
    return value / 100 if is_percent else value


def add_measured_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_scenario_options(parser)
    parser.add_argument("measured", metavar="MEASURED", help="its format is found from its content")
    options.add_runs_option(parser, default=None)
    options.add_json_option(parser)
    parser.add_argument("--html", metavar="OUT.html", help="write a report")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_measured_arguments(parser)
    parser.add_argument(
        "--max-error",
        type=share,
        metavar="5%",
        help="exit with status 1 if the mean error is larger, launch counts differ or an enqueue fails",
    )
    parser.add_argument("--plot", metavar="OUT.png", help="plot predictions against measurements (PNG, SVG or PDF)")
    parser.add_argument("--all", action="store_true", help="show each kernel, however many there are")


def main(arguments: argparse.Namespace) -> int:
    scenarios = options.scenarios(arguments)
    check_picture_name(arguments.plot)
    inputs = [arguments.measured, *(file for scenario in scenarios for file in scenario.files)]
    check_outputs([arguments.plot, arguments.html], inputs)
    with progress_line("validate") as progress:
        validation = validate(
            scenarios,
            arguments.measured,
            seed=arguments.seed,
            runs=arguments.runs,
            max_error=arguments.max_error,
            progress=progress,
        )
    summary = validation.summary
    if arguments.json:
        options.print_json(summary)
        print_remarks(summary)
    else:
        print_validation(summary, arguments.all)
    if arguments.plot:
        from clsim.report.validate_plot import plot_validations

        plot_validations(arguments.plot, {listed(summary["devices"]): summary})
    if arguments.html:
        from clsim.report.html import write_html

        write_html(arguments.html, validation)
    return DONE if validation.passed else BAD_ANSWER
