"""List the built-in devices, show one with where each number came from, or make one from clinfo's output.

clsim devices
clsim devices nvidia-h200-cuda
clsim devices --clinfo clinfo.txt --clpeak clpeak.txt -o my-device.yaml
"""

from __future__ import annotations

import argparse

from clsim.cli import DONE, outputs
from clsim.errors import InputError, Place
from clsim.files.output import check_outputs
from clsim.model.catalog import built_in_devices, load_device
from clsim.model.device_file import write_device
from clsim.report.commands import devices as reports
from clsim.report.terminal import say
from clsim.studies.devices import describe, import_clinfo


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `clsim devices`."""
    which = parser.add_mutually_exclusive_group()
    which.add_argument("device", nargs="?", metavar="NAME|PATH", help="the device to show")
    which.add_argument("--clinfo", metavar="FILE", help="the output of clinfo: plain, --raw, --json or AMD's")
    parser.add_argument("--pick", metavar="NUMBER|NAME", help="one of several devices in that file")
    parser.add_argument("--clpeak", metavar="FILE", help="the output of clpeak for that device, which sharpens it")
    output = outputs.add_options(parser, html=False)
    output.add_argument("--all", action="store_true", help="also show the keys that are left at their defaults")
    output.add_argument("-o", "--output", metavar="DEVICE.yaml", help="write the device as a file to edit")


def main(arguments: argparse.Namespace) -> int:
    """List the built-in devices, or show, import or write one."""
    if arguments.pick is not None and not arguments.clinfo:
        raise InputError("this picks among the devices of --clinfo FILE", Place(key="--pick"))
    if arguments.clpeak and not arguments.clinfo:
        raise InputError("this sharpens the device of --clinfo FILE", Place(key="--clpeak"), "Give both files.")
    if arguments.clinfo:
        device = import_clinfo(arguments.clinfo, arguments.output, pick=arguments.pick, clpeak=arguments.clpeak)
    elif arguments.device:
        device = load_device(arguments.device)
        check_outputs([arguments.output], device.files)
        if arguments.output:
            write_device(arguments.output, device, named=False)
    else:
        return _list(arguments)
    summary = describe(device, arguments.all)
    outputs.show(arguments, summary, reports.describe(summary))
    outputs.name_files(arguments, arguments.output)
    return DONE


def _list(arguments: argparse.Namespace) -> int:
    if arguments.output:
        raise InputError("there is no device to write", Place(key="--output"), "Name one, or give --clinfo FILE.")
    for name in built_in_devices():
        summary = describe(load_device(name), arguments.all and arguments.json)
        outputs.show(arguments, summary, reports.describe_entry(summary))
    if not arguments.json:
        say("clsim devices NAME shows one, and clsim devices --clinfo FILE makes your own.")
    return DONE
