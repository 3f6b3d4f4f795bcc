"""Find the smallest value of a key that meets a target, or the largest, or the values of several keys that cost least.
The exit status is 1 if none does.

clsim capacity scenario.yaml --vary device.device_queue.size=1KiB..8MiB \\
    --target 'failed_enqueues == 0'
clsim capacity scenario.yaml --vary device.compute_units=1..64 \\
    --target 'arrivals.requests.latency_ns.p99 < 2ms'
clsim capacity scenario.yaml --vary params.tiles=1..4096 --largest \\
    --target 'makespan_ns <= 1ms'
"""

from __future__ import annotations

import argparse

from clsim.cli import BAD_ANSWER, DONE, options, study_options
from clsim.report.commands.capacity import describe
from clsim.studies.what_if.capacity import ALLOWED, RANDOM_RUNS, run_capacity


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `clsim capacity`."""
    parser.add_argument(
        "--vary",
        action="append",
        default=[],
        metavar="KEY=LOW..HIGH",
        help="both ends included; or a list, as in sweep",
    )
    options.add_repeated(parser, "--target", "CONDITION", "what must hold, over the fields of run --json")
    parser.add_argument("--largest", action="store_const", const=True, help="find the largest value, as for a load")
    parser.add_argument(
        "--cost", metavar="EXPRESSION", help="find the values of least cost; --vary may then be repeated"
    )
    options.add_repeated(parser, "--allow", "FAULT", f"count values that have this fault: {', '.join(ALLOWED)}")
    study_options.add_arguments(parser, "value tried", RANDOM_RUNS)


def main(arguments: argparse.Namespace) -> int:
    """Search for the value. The status is 1 if none meets the target."""
    targets = arguments.target
    found = study_options.conduct(
        "capacity",
        run_capacity,
        describe,
        arguments,
        vary=options.assignments(arguments.vary, "--vary", "device.compute_units=1..64"),
        target=" and ".join(f"({text})" if len(targets) > 1 else text for text in targets) or None,
        largest=arguments.largest,
        cost=arguments.cost,
        allow=arguments.allow or None,
    )
    return BAD_ANSWER if found.value is None else DONE
