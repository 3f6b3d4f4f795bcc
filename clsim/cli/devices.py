"""List the built-in devices, show one with where each number came from, or make one from clinfo's output.

clsim devices radeon
clsim devices nvidia-h200-cuda
clsim devices --clinfo clinfo.txt --clpeak clpeak.txt -o my-device.yaml
"""

from __future__ import annotations

import argparse
import os

from clsim.cli import DONE, outputs
from clsim.errors import InputError, Place
from clsim.files.output import check_outputs
from clsim.model.catalog import load_device
from clsim.model.device import Device
from clsim.model.device_file import write_device
from clsim.report.blocks import Report
from clsim.report.commands import devices as reports
from clsim.report.terminal import print_report
from clsim.studies.devices import describe, import_clinfo, search


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `clsim devices`."""
    which = parser.add_mutually_exclusive_group()
    which.add_argument(
        "device", nargs="?", metavar="NAME|PATH|WORDS", help="the device to show, or words to search the list for"
    )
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
        try:
            device = load_device(arguments.device)
        except InputError:
            if os.path.exists(arguments.device) or not (found := search(arguments.device)):
                raise
            return _list(arguments, found)
        check_outputs([arguments.output], device.files)
        if arguments.output:
            write_device(arguments.output, device, named=False)
    else:
        return _list(arguments, search(""))
    summary = describe(device, arguments.all)
    outputs.show(arguments, summary, reports.describe(summary))
    outputs.name_files(arguments, arguments.output)
    return DONE


def _list(arguments: argparse.Namespace, devices: list[Device]) -> int:
    if arguments.output:
        raise InputError("there is no device to write", Place(key="--output"), "Name one, or give --clinfo FILE.")
    summaries = [describe(device, arguments.all and arguments.json) for device in devices]
    if arguments.json:
        for summary in summaries:
            outputs.show(arguments, summary, Report("devices", "", []))
    else:
        print_report(reports.describe_list(summaries))
    return DONE
