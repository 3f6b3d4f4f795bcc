"""Simulate a scenario at every combination of some values, and compare the results.

clsim sweep scenario.yaml --vary device.compute_units=1..64:x2 --vary params.tiles=64,256 -o sweep.csv
clsim sweep scenario.yaml --vary device=nvidia-h200-cuda,my-gpu.yaml --runs 20 --plot sweep.png
clsim sweep study.yaml

An interrupted sweep resumes when the same command is run again.
"""

from __future__ import annotations

import argparse
import functools

from clsim.cli import BAD_ANSWER, DONE, options, study_options
from clsim.report.sweep_text import print_sweep
from clsim.studies.sweep import run_sweep


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--vary",
        action="append",
        default=[],
        metavar="KEY=VALUES",
        help="A,B,C or LOW..HIGH, LOW..HIGH:STEP or LOW..HIGH:x2; repeat it for a grid",
    )
    parser.add_argument("--samples", type=options.positive, metavar="N", help="N points that fill the space: no grid")
    parser.add_argument(
        "--metric",
        action="append",
        metavar="FIELD",
        help="what to compare: a field of run --json, or an expression; may be repeated",
    )
    parser.add_argument(
        "--baseline",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="compare each point with the one that has this value instead (default: with the first point)",
    )
    study_options.add_arguments(parser, "point")


def main(arguments: argparse.Namespace) -> int:
    found = study_options.conduct(
        "sweep",
        run_sweep,
        arguments,
        vary=study_options.assignments(arguments.vary, "--vary", "device.compute_units=1,2,4"),
        baseline=study_options.assignments(arguments.baseline, "--baseline", "device.compute_units=4"),
        samples=arguments.samples,
        metrics=arguments.metric,
    )
    study_options.deliver(found, arguments, functools.partial(print_sweep, abridged=bool(arguments.output)))
    return DONE if all(row["status"] == "complete" for row in found.rows) else BAD_ANSWER
