"""List the built-in devices, show one with where each number came from, or make one from clinfo's output.

clsim devices
clsim devices nvidia-h200-cuda
clinfo > clinfo.txt && clsim devices --clinfo clinfo.txt -o my-device.yaml
"""

from __future__ import annotations

import argparse

from clsim.cli import DONE, options
from clsim.errors import InputError, Place
from clsim.files.output import check_outputs
from clsim.model.catalog import built_in_devices, load_device
from clsim.report.devices_text import print_device, print_devices
from clsim.report.terminal import say
from clsim.studies.devices import describe, import_clinfo
from clsim.traces.device_file import write_device


def add_arguments(parser: argparse.ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group()
    which.add_argument("device", nargs="?", metavar="NAME|PATH", help="the device to show")
    which.add_argument("--clinfo", metavar="FILE", help="the output of clinfo: plain, --raw, --json or AMD's")
    parser.add_argument("--pick", metavar="N|TEXT", help="of several in that file: its number, or part of its name")
    parser.add_argument("-o", "--output", metavar="DEVICE.yaml", help="write the device as a file to edit")
    parser.add_argument("--all", action="store_true", help="also show the keys that are left at their defaults")
    options.add_json_option(parser)


def main(arguments: argparse.Namespace) -> int:
    if arguments.pick is not None and not arguments.clinfo:
        raise InputError("this picks among the devices of --clinfo FILE", Place(key="--pick"))
    if arguments.clinfo:
        device = import_clinfo(arguments.clinfo, arguments.output, pick=arguments.pick)
    elif arguments.device:
        device = load_device(arguments.device)
        check_outputs([arguments.output], device.files)
        if arguments.output:
            write_device(arguments.output, device, named=False)
    else:
        return _list(arguments)
    if arguments.json:
        options.print_json(describe(device, arguments.all))
    else:
        print_device(describe(device, arguments.all))
    if arguments.output:
        say(f"Wrote {arguments.output}.", stderr=arguments.json)
    return DONE


def _list(arguments: argparse.Namespace) -> int:
    if arguments.output:
        raise InputError("there is no device to write", Place(key="--output"), "Name one, or give --clinfo FILE.")
    devices = [describe(load_device(name), arguments.all and arguments.json) for name in built_in_devices()]
    if arguments.json:
        for device in devices:
            options.print_json(device)
    else:
        print_devices(devices)
    return DONE
