"""Rank latencies, limits and kernel times by what improving each would gain end to end.

clsim sensitivity scenario.yaml
clsim sensitivity scenario.yaml --runs 20 --plot gains.png
"""

from __future__ import annotations

import argparse

from clsim.cli import options, outputs, study_options
from clsim.report.commands.sensitivity import describe
from clsim.studies.what_if.sensitivity import run_sensitivity


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `clsim sensitivity`."""
    parser.add_argument(
        "--metric", metavar="FIELD", help="a field of run --json (default: makespan_ns, or under load the p99 latency)"
    )
    parser.add_argument("--maximise", action="store_const", const=True, help="more of the metric is better")
    parser.add_argument("--factor", metavar="X", help="divide times and multiply limits by this (default: 2)")
    parser.add_argument("--all", action="store_const", const=True, help="simulate each kernel, however many there are")
    options.add_strict_option(parser)
    study_options.add_arguments(parser, "improvement")


def main(arguments: argparse.Namespace) -> int:
    """Rank the improvements. The status is 1 if the scenario does not complete."""
    asked = {name: getattr(arguments, name) for name in ("metric", "maximise", "factor", "all")}
    found = study_options.conduct("sensitivity", run_sensitivity, describe, arguments, **asked)
    return outputs.exit_status(arguments, [found.summary])
