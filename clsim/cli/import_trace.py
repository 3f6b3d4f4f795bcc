"""Turn a profiler's timeline, or a dump of clsim's recorder, into a scenario and measurements.

clsim import trace.json -o app.yaml --measured measured.csv
clsim import kernel_trace.csv -o app.yaml --set device.compute_units=104
"""

from __future__ import annotations

import argparse
import sys

from clsim.cli import DONE, options
from clsim.errors import InputError, Place
from clsim.model.catalog import load_device
from clsim.model.device import Device
from clsim.report.text import printable
from clsim.traces.importing.importer import import_trace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("trace", metavar="TRACE", help="its format is found from its content")
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="large tables go beside it")
    parser.add_argument("--measured", metavar="MEASURED.csv", help="also write the measurements")
    parser.add_argument("--device", metavar="NAME|PATH", help="the device that the trace was recorded on")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="a fact about that device, as in device.compute_units=64; may be repeated",
    )
    parser.add_argument(
        "--column",
        action="append",
        default=[],
        metavar="USUAL=ACTUAL",
        help="a CSV column that has another name than usual; may be repeated",
    )


def main(arguments: argparse.Namespace) -> int:
    columns = dict(options.split_assignment(text, "--column", '"Parent ID=Mother"') for text in arguments.column)
    imported = import_trace(
        arguments.trace,
        arguments.output,
        measured=arguments.measured,
        device=_device(arguments),
        columns=columns,
    )
    print(f"Read {imported.launches:,} kernel launch{'es' * (imported.launches != 1)} ({imported.format}).")
    print(printable(f"Wrote {', '.join(map(str, imported.files))}."))
    sys.stdout.flush()
    for note in imported.notes:
        print(printable(f"- {note}"), file=sys.stderr)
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
