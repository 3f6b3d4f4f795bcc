"""Fit a device's times and rates to measurements, starting from the scenarios' device, and write it to a file.

clsim calibrate suite.yaml measured.csv -o my-device.yaml
clsim calibrate suite.yaml measured.csv -o my-device.yaml \\
    --device start.yaml --hold 'latency.host_*'
"""

from __future__ import annotations

import argparse

from clsim.cli import BAD_ANSWER, DONE, options, outputs
from clsim.files.output import check_outputs
from clsim.model.loading import load_all
from clsim.report.commands.calibrate import describe
from clsim.report.progress import progress_line
from clsim.studies.comparing.calibration.calibrate import calibrate
from clsim.studies.comparing.matching import RANDOM_RUNS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `clsim calibrate`."""
    options.add_measured_options(parser, RANDOM_RUNS)
    for option, metavar, meaning in (
        ("--fit", "KEYS", "fit only these keys or sections, as in latency.enqueue,rates"),
        ("--hold", "KEYS", "keep these as they are"),
        ("--fit-on", "NAMES", "fit on these scenarios, as in 'mix-*', and judge on the others"),
    ):
        parser.add_argument(option, type=options.names, action="extend", default=[], metavar=metavar, help=meaning)
    parser.add_argument(
        "--hold-out",
        type=options.share,
        metavar="SHARE",
        help="of scenarios to judge on, not fit (default: 20%%)",
    )
    parser.add_argument("--check", nargs=2, metavar=("FILE", "MEASURED"), help="judge on these, and fit on all others")
    parser.add_argument("--driver", default="", metavar="TEXT", help="the driver's version, to record in the device")
    options.add_jobs_option(parser)
    output = outputs.add_options(parser)
    output.add_argument("-o", "--output", required=True, metavar="DEVICE.yaml", help="write the fitted device")


def main(arguments: argparse.Namespace) -> int:
    """Fit the device and write it. The status is 1 if a fitted scenario loses work or does not complete."""
    scenarios = options.scenarios(arguments)
    others = load_all(arguments.check[0], device=scenarios[0].device) if arguments.check else []
    inputs = [arguments.measured, *(arguments.check or ()), *options.files_of(scenarios + others)]
    check_outputs([arguments.output, arguments.html], inputs)
    names = ("fit", "hold", "fit_on", "hold_out", "driver", "seed", "runs", "jobs")
    given = {name: getattr(arguments, name) for name in names}
    check = (others, arguments.check[1]) if others else None
    with progress_line("calibrate") as progress:
        calibration = calibrate(scenarios, arguments.measured, check=check, progress=progress, **given)
    with outputs.Delivery(arguments, arguments.output, arguments.html) as delivery:
        delivery.write(arguments.output, calibration.write)
        delivery.answer(calibration.summary, describe(calibration))
    return BAD_ANSWER if calibration.summary["fitted_on"]["faults"] else DONE
