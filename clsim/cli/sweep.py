"""Simulate a scenario at every combination of some values, and compare the results. An interrupted sweep resumes
when the same command is run again.

clsim sweep scenario.yaml --vary device.compute_units=1..64:x2 -o sweep.csv
clsim sweep scenario.yaml --vary device=amd-rocm,my.yaml --vary params.n=8,64
clsim sweep study.yaml --plot sweep.png
"""

from __future__ import annotations

import argparse
import functools

from clsim.cli import options, outputs, study_options
from clsim.report.commands.sweep import describe
from clsim.studies.what_if.sweep import run_sweep


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `clsim sweep`."""
    options.add_repeated(parser, "--vary", "KEY=VALUES", "A,B,C or LOW..HIGH, LOW..HIGH:STEP or LOW..HIGH:x2")
    parser.add_argument(
        "--samples", type=options.positive, metavar="N", help="N points that fill the space, in place of the grid"
    )
    options.add_repeated(parser, "--metric", "FIELD", "what to compare: a field of run --json, or an expression")
    options.add_repeated(parser, "--baseline", "KEY=VALUE", "compare with the points that have this, not the first")
    options.add_strict_option(parser)
    study_options.add_arguments(parser, "point")


def main(arguments: argparse.Namespace) -> int:
    """Run the sweep. The status is 1 if any point does not complete."""
    found = study_options.conduct(
        "sweep",
        run_sweep,
        functools.partial(describe, abridged=bool(arguments.output)),
        arguments,
        vary=options.assignments(arguments.vary, "--vary", "device.compute_units=1,2,4"),
        baseline=options.assignments(arguments.baseline, "--baseline", "device.compute_units=4"),
        samples=arguments.samples,
        metrics=arguments.metric or None,
    )
    return outputs.exit_status(arguments, found.rows)
