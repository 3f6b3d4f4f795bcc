"""Fit a device's times and rates to measurements, starting from the scenarios' device, and write it to a file.

clsim calibrate suite.yaml measured.csv -o my-device.yaml
clsim calibrate suite.yaml measured.csv -o my-device.yaml --device start.yaml --hold 'latency.host_*'
"""

from __future__ import annotations

import argparse

from clsim.cli import BAD_ANSWER, DONE, options
from clsim.cli.validate import add_measured_arguments, share
from clsim.files.output import check_outputs
from clsim.model.loading import load_all
from clsim.report.calibrate_text import print_calibration, print_remarks
from clsim.report.progress import progress_line
from clsim.report.terminal import say
from clsim.studies.calibration.calibrate import calibrate


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_measured_arguments(parser)
    parser.add_argument("-o", "--output", required=True, metavar="DEVICE.yaml", help="the fitted device")
    for option, metavar, meaning in (
        ("--fit", "KEYS", "fit only these keys or sections, as in latency.enqueue,rates"),
        ("--hold", "KEYS", "keep these as they are"),
        ("--fit-on", "NAMES", "fit on these scenarios, as in 'mix-*', and judge on the others"),
    ):
        parser.add_argument(option, type=_names, action="extend", default=[], metavar=metavar, help=meaning)
    parser.add_argument("--hold-out", type=share, metavar="20%", help="the share of scenarios to judge on, not fit")
    parser.add_argument("--check", nargs=2, metavar=("FILE", "MEASURED"), help="judge on these, and fit on all others")
    parser.add_argument("--driver", default="", metavar="TEXT", help="the driver's version, to record in the device")
    options.add_jobs_option(parser)


def main(arguments: argparse.Namespace) -> int:
    scenarios = options.scenarios(arguments)
    others = load_all(arguments.check[0], device=scenarios[0].device) if arguments.check else []
    inputs = [
        arguments.measured,
        *(arguments.check or ()),
        *(file for each in scenarios + others for file in each.files),
    ]
    check_outputs([arguments.output, arguments.html], inputs)
    with progress_line("calibrate") as progress:
        calibration = calibrate(
            scenarios,
            arguments.measured,
            fit=arguments.fit,
            hold=arguments.hold,
            fit_on=arguments.fit_on,
            hold_out=arguments.hold_out,
            check=(others, arguments.check[1]) if others else None,
            driver=arguments.driver,
            seed=arguments.seed,
            runs=arguments.runs,
            jobs=arguments.jobs,
            progress=progress,
        )
    calibration.write(arguments.output)
    summary = calibration.summary
    if arguments.json:
        options.print_json(summary)
        print_remarks(summary)
    else:
        print_calibration(summary)
        say(f"Wrote {arguments.output}.")
    if arguments.html:
        from clsim.report.html import write_html

        write_html(arguments.html, calibration)
    return BAD_ANSWER if summary["fitted_on"]["faults"] else DONE
