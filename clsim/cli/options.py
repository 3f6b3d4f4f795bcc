"""The options that several commands share."""

from __future__ import annotations

import argparse
import json
from collections.abc import Sequence
from typing import Any

from clsim.errors import InputError, Place
from clsim.model.loading import load_all
from clsim.model.scenario import Scenario


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def add_scenario_options(parser: argparse.ArgumentParser, *, file: bool = True) -> None:
    if file:
        parser.add_argument("file", metavar="FILE", help="a scenario file")
    parser.add_argument("--scenario", metavar="NAME", help="only this scenario of a file that holds several")
    parser.add_argument("--device", metavar="NAME|PATH", help="in place of the scenario's device")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="change a key, as in params.tiles=128 or device.compute_units=64; may be repeated",
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="for distributions (default: 0)")


def add_runs_option(parser: argparse.ArgumentParser, default: int | None = 1) -> None:
    parser.add_argument("--runs", type=positive, default=default, metavar="N", help="repeat with other draws")


def add_jobs_option(parser: argparse.ArgumentParser, *, cluster: bool = False) -> None:
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--jobs", type=positive, metavar="N", help="processes to use (default: one for each core)")
    if cluster:
        group.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler's workers")


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON in place of tables")


def split_assignment(text: str, option: str, example: str) -> tuple[str, str]:
    key, _, value = text.partition("=")
    if not (key.strip() and value.strip()):
        raise InputError(f"'{text}' is not KEY=VALUE", Place(key=option), f"For example: {option} {example}")
    return key.strip(), value.strip()


def settings(arguments: argparse.Namespace) -> dict[str, str]:
    return dict(split_assignment(text, "--set", "params.tiles=128") for text in arguments.set)


def scenarios(arguments: argparse.Namespace) -> list[Scenario]:
    return load_all(arguments.file, name=arguments.scenario, device=arguments.device, set=settings(arguments))


def only(found: Sequence[Scenario], why: str) -> Scenario:
    """The one scenario that `why`, a command or an option, needs."""
    if len(found) > 1:
        message = f"the file holds {len(found)} scenarios, and {why} takes one"
        raise InputError(message, Place(found[0].document.place.file), f"For example, add: --scenario {found[0].name}")
    return found[0]


def print_json(data: Any) -> None:
    print(json.dumps(data, allow_nan=False), flush=True)
