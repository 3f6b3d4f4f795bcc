"""Turn a profiler's timeline, or a recording, into a scenario and measurements.

clsim import trace.json -o app.yaml --measured measured.csv
clsim import kernel_trace.csv -o app.yaml --set device.compute_units=104
clsim import trace.json -o step.yaml --range 'ProfilerStep#3' --repeat 100
"""

from __future__ import annotations

import argparse

from clsim.cli import DONE, options
from clsim.errors import InputError, Place
from clsim.infer.importer import import_trace
from clsim.model.catalog import load_device
from clsim.model.device import Device
from clsim.report.terminal import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `clsim import`."""
    parser.add_argument(
        "trace",
        nargs="+",
        metavar="TRACE",
        help="a timeline, a recording or a CSV of stamps; or several of one program",
    )
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="write the scenario, and its tables")
    parser.add_argument("--measured", metavar="MEASURED.csv", help="also write the measurements")
    parser.add_argument("--device", metavar="NAME|PATH", help="the device that the trace was recorded on")
    options.add_repeated(parser, "--set", "KEY=VALUE", "a fact about that device, as in device.compute_units=64")
    options.add_repeated(parser, "--column", "USUAL=ACTUAL", "a CSV column that has another name than usual")
    group = parser.add_argument_group("what to take from a timeline or a recording")
    group.add_argument("--scenario", metavar="NAME", help="this scenario of a CSV of stamps that holds several")
    group.add_argument("--window", metavar="FROM..TO", help="the commands that start then, as in 1.2s..1.5s")
    group.add_argument(
        "--range", metavar="NAME", help="those of a range marked as with NVTX; in a recording, from this kernel on"
    )
    group.add_argument("--repeat", type=options.positive, metavar="N", help="run them this many times")
    group.add_argument("--together", action="store_true", help="make one scenario of several devices")
    group.add_argument(
        "--no-guesses", action="store_true", help="keep a wait that is not recorded as a fixed time, not as a cause"
    )


def main(arguments: argparse.Namespace) -> int:
    """Write the scenario, and say what was read and what was assumed."""
    columns = options.assignments(arguments.column, "--column", '"Parent ID=Mother"')
    imported = import_trace(
        arguments.trace,
        arguments.output,
        measured=arguments.measured,
        device=_device(arguments),
        columns=columns,
        scenario=arguments.scenario,
        window=arguments.window,
        range=arguments.range,
        repeat=arguments.repeat,
        guess=not arguments.no_guesses,
        together=arguments.together,
    )
    say(f"Read {imported.launches:,} kernel launch{'es' * (imported.launches != 1)} ({imported.format}).")
    say(f"Wrote {', '.join(map(str, imported.files))}.")
    for note in imported.notes:
        say(f"note: {note}", "yellow", stderr=True)
    return DONE


def _device(arguments: argparse.Namespace) -> Device | None:
    settings = options.settings(arguments)
    for key in settings:
        if not key.lower().startswith("device."):
            hint = "For example: --set device.compute_units=64"
            raise InputError("an import can set only keys of the device", Place(key=key), hint)
    if not (arguments.device or settings):
        return None
    return load_device(arguments.device or {}).changed({key[7:]: value for key, value in settings.items()})
