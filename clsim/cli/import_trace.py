"""Turn a profiler's timeline, or a dump of clsim's recorder, into a scenario and measurements.

clsim import trace.json -o app.yaml --measured measured.csv
clsim import kernel_trace.csv -o app.yaml --set device.compute_units=104
"""

from __future__ import annotations

import argparse

from clsim.cli import DONE, options
from clsim.errors import InputError, Place
from clsim.model.catalog import load_device
from clsim.model.device import Device
from clsim.report.terminal import say
from clsim.traces.importing.importer import import_trace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "trace", nargs="+", metavar="TRACE", help="a timeline, a CSV of stamps, or recordings of one program"
    )
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="write the scenario, and its tables")
    parser.add_argument("--measured", metavar="MEASURED.csv", help="also write the measurements")
    parser.add_argument("--device", metavar="NAME|PATH", help="the device that the trace was recorded on")
    options.add_repeated(parser, "--set", "KEY=VALUE", "a fact about that device, as in device.compute_units=64")
    options.add_repeated(parser, "--column", "USUAL=ACTUAL", "a CSV column that has another name than usual")


def main(arguments: argparse.Namespace) -> int:
    columns = options.assignments(arguments.column, "--column", '"Parent ID=Mother"')
    imported = import_trace(
        arguments.trace,
        arguments.output,
        measured=arguments.measured,
        device=_device(arguments),
        columns=columns,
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
