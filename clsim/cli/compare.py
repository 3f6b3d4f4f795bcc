"""Set two traces, recordings or scenarios side by side: the whole, and each kernel by its share of the change. A folder
or a quoted pattern holds repeated runs, which tell a change from noise.

clsim compare before.rec after.rec
clsim compare 'before*.rec' 'after*.rec' --max-slowdown 5% --html change.html
clsim compare app.yaml app.yaml --device-b nvidia-h200-opencl
"""

from __future__ import annotations

import argparse

from clsim.cli import BAD_ANSWER, DONE, options, outputs
from clsim.errors import InputError, Place
from clsim.files.output import check_outputs
from clsim.model.loading import load_all
from clsim.model.scenario import Scenario
from clsim.report.commands.compare import describe
from clsim.report.progress import progress_line
from clsim.studies.comparing.compare import compare, files_of, is_scenario
from clsim.studies.comparing.matching import RANDOM_RUNS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `clsim compare`."""
    parser.add_argument("a", metavar="A", help="before: a trace, a recording, a table of means or a scenario")
    parser.add_argument("b", metavar="B", help="after: any of the same")
    parser.add_argument(
        "--max-slowdown",
        type=options.share,
        metavar="SHARE",
        help="as in 5%%: exit with status 1 if B's whole is longer by more, or if B loses work",
    )
    part = parser.add_argument_group("what to take from a trace or a recording, as in import")
    part.add_argument("--window", metavar="FROM..TO", help="the commands that start then, as in 1.2s..1.5s")
    part.add_argument("--range", metavar="NAME", help="those of a range marked as with NVTX")
    options.add_scenario_options(parser, None, None, RANDOM_RUNS)
    only_b = parser.add_argument_group("the scenario B alone")
    only_b.add_argument("--device-b", metavar="NAME|PATH", help="in place of B's device")
    options.add_repeated(only_b, "--set-b", "KEY=VALUE", "change a key of B")
    options.add_jobs_option(parser)
    output = outputs.add_options(parser)
    output.add_argument("--all", action="store_true", help="show each kernel, however many there are")


def main(arguments: argparse.Namespace) -> int:
    """Compare A with B. The status is 1 if the comparison fails."""
    settings = options.settings(arguments)
    only_b = options.assignments(arguments.set_b, "--set-b", "params.tiles=128", last_wins=True)
    a = _side(arguments.a, arguments.scenario, arguments.device, settings)
    b = _side(arguments.b, arguments.scenario, arguments.device_b or arguments.device, settings | only_b)
    hint = "To ask what a change would do to a trace, make a scenario of it with clsim import."
    if (only_b or arguments.device_b) and not isinstance(b, Scenario):
        raise InputError("--set-b and --device-b change a scenario, and this is none", Place(arguments.b), hint)
    if (settings or arguments.device) and not any(isinstance(side, Scenario) for side in (a, b)):
        raise InputError("--set and --device change a scenario, and neither A nor B is one", hint=hint)
    inputs = [file for side in (a, b) for file in (side.files if isinstance(side, Scenario) else side)]
    check_outputs([arguments.html], inputs)
    given = {name: getattr(arguments, name) for name in ("max_slowdown", "window", "range", "seed", "runs", "jobs")}
    with progress_line("compare") as progress:
        comparison = compare(a, b, name=arguments.scenario, progress=progress, **given)
    with outputs.Delivery(arguments, arguments.html) as delivery:
        delivery.answer(comparison.summary, describe(comparison, arguments.all))
    return DONE if comparison.passed else BAD_ANSWER


def _side(source: str, name: str | None, device: str | None, settings: dict[str, str]) -> Scenario | list[str]:
    """The scenario that an argument names, or its measured files."""
    if not is_scenario(source):
        return files_of(source)
    found = load_all(source, name=name, device=device, set=settings)
    options.only(found, "compare")
    return found[0]
