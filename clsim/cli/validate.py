"""Compare the predictions for a file's scenarios with measurements.

clsim validate scenario.yaml measured.csv
clsim validate scenario.yaml measured.csv --max-error 5% --plot accuracy.png
"""

from __future__ import annotations

import argparse

from clsim.cli import BAD_ANSWER, options, outputs
from clsim.files.output import check_outputs
from clsim.report.commands.validate import describe
from clsim.report.picture import check_picture_name
from clsim.report.progress import progress_line
from clsim.studies.comparing.matching import RANDOM_RUNS
from clsim.studies.comparing.validate import validate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `clsim validate`."""
    options.add_measured_options(parser, RANDOM_RUNS)
    parser.add_argument(
        "--max-error",
        type=options.share,
        metavar="SHARE",
        help="as in 5%%: exit with status 1 if the error of the kernels or of the whole is larger, or the work differs",
    )
    options.add_strict_option(parser)
    output = outputs.add_options(parser, plot=True)
    output.add_argument("--all", action="store_true", help="show each kernel, however many there are")


def main(arguments: argparse.Namespace) -> int:
    """Compare predictions with measurements. The status is 1 if the validation fails."""
    scenarios = options.scenarios(arguments)
    check_picture_name(arguments.plot)
    check_outputs([arguments.plot, arguments.html], [arguments.measured, *options.files_of(scenarios)])
    given = {name: getattr(arguments, name) for name in ("seed", "runs", "max_error")}
    with progress_line("validate") as progress:
        validation = validate(scenarios, arguments.measured, progress=progress, **given)
    summary = validation.summary
    with outputs.Delivery(arguments, arguments.html) as delivery:
        delivery.answer(summary, describe(validation, arguments.all))
    return outputs.exit_status(arguments, summary["scenarios"]) if validation.passed else BAD_ANSWER
