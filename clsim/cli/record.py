"""Run an OpenCL program with no edits, and record what it does. The command keeps its input, its output and its
exit status; clsim's own words go to standard error.

clsim record -o times.rec -- ./app input.dat
clsim record -o times.rec.gz -- python app.py
clsim record --count --as nvidia-h200-opencl -o work.rec -- ./app input.dat
"""

from __future__ import annotations

import argparse
import contextlib
import os
import re
import shlex
import signal

from clsim.cli.programs import users_environment
from clsim.errors import InputError, Place
from clsim.recording.record import record
from clsim.report.progress import progress_line
from clsim.report.terminal import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `clsim record`."""
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="COMMAND", help="the program and its arguments")
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="the recording: times.rec, or work.rec with --count; .gz packs it"
    )
    parser.add_argument("--buffer", metavar="SIZE", help="room on the device for a launch's children, as in 256MiB")
    parser.add_argument("--no-rehearsal", action="store_true", help="on a CPU, run a tree once and instrumented")
    parser.add_argument("--count", action="store_true", help="count what work-groups do, on Intel's CPU runtime")
    parser.add_argument("--as", dest="shown", metavar="DEVICE", help="show the program this device's vendor and limits")
    parser.add_argument(
        "--also-for", action="append", default=[], metavar="DEVICE", help="with --count, count for its geometry too"
    )
    parser.add_argument("--keep-source", action="store_true", help="with --count, keep the source for 'clsim explain'")
    parser.add_argument(
        "--uncounted", action="append", default=[], metavar="KERNEL", help="with --count, run this kernel as it is"
    )


def main(arguments: argparse.Namespace) -> int:
    """Run the program and record it. The status is the program's own."""
    command = arguments.command[arguments.command[:1] == ["--"] :]
    if not command:
        hint = "For example: clsim record -o times.rec -- ./app input.dat"
        raise InputError("there is no command to record", Place(key="clsim record"), hint)
    output = arguments.output or ("work.rec" if arguments.count else "times.rec")
    with progress_line("clsim: counting", shares_terminal=True) as progress:
        recorded = record(
            command,
            output,
            environment=users_environment(),
            buffer_bytes=_size(arguments.buffer),
            rehearse=not arguments.no_rehearsal,
            count=arguments.count,
            as_device=arguments.shown,
            also_for=arguments.also_for,
            keep_source=arguments.keep_source,
            uncounted=arguments.uncounted,
            progress=progress,
        )
    say(f"clsim: {recorded.summary}", "" if recorded.path else "yellow", stderr=True)
    for note in recorded.notes:
        say(f"clsim: note: {note}", "yellow", stderr=True)
    if recorded.path:
        name = shlex.quote(output)
        say(f"clsim: Wrote {name}. Next: clsim import {name} -o app.yaml", stderr=True)
    return _end_by(-recorded.status) if recorded.status < 0 else recorded.status


def _size(text: str | None) -> int | None:
    if text is None:
        return None
    if not (found := re.fullmatch(r"(\d+) ?(|B|KiB|MiB|GiB)", text.strip())):
        raise InputError(f"{text!r} is not a size", Place(key="--buffer"), "For example: --buffer 256MiB")
    return int(found[1]) << {"KiB": 10, "MiB": 20, "GiB": 30}.get(found[2], 0)


def _end_by(number: int) -> int:
    """End as the command did, so that a script which waits for clsim sees the same."""
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump of clsim would replace the command's
    with contextlib.suppress(OSError, ValueError):  # SIGKILL has no handler to reset
        signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)
    return 128 + number
