"""The command line: it picks the command, and is the one place where errors become messages.

A command is a module with `add_arguments(parser)` and `main(arguments)`, which returns the exit status.
Only the one that was asked for is imported.
"""

from __future__ import annotations

import argparse
import importlib
import os
import signal
import sys
from collections.abc import Sequence

import clsim
from clsim.errors import InputError, suggest

DONE, BAD_ANSWER, BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 0, 1, 2, 130, 141

COMMANDS = {
    "run": ("run", "simulate a scenario"),
    "explain": ("explain", "say where the time went, and what would gain most"),
    "sweep": ("sweep", "run a scenario over ranges of parameters or devices"),
    "capacity": ("capacity", "find the smallest value that meets a target"),
    "sensitivity": ("sensitivity", "rank latencies, limits and kernels by what improving each would gain"),
    "validate": ("validate", "compare predictions with measurements"),
    "calibrate": ("calibrate", "fit a device's numbers to measurements"),
    "measure": ("measure", "run a scenario on a real device"),
    "import": ("import_trace", "turn a trace or a recording into a scenario"),
    "devices": ("devices", "list, show and import devices"),
    "schema": ("schema", "print the JSON Schema of scenario or device files"),
}


def main(argv: Sequence[str] | None = None) -> int:
    # clsim does no large linear algebra, and starting OpenBLAS's threads takes longer than a small run.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        if argv is None:
            _prepare_process()
        status = _dispatch(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
        return status
    except InputError as error:
        from clsim.report.text import printable

        print(printable(str(error), keep="\n"), file=sys.stderr)
        return BAD_INPUT
    except MemoryError:
        print("clsim ran out of memory. Try a smaller scenario, or fewer runs.", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains again as it exits
        return PIPE_CLOSED


def _prepare_process() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as for Ctrl-C
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="replace")


def _dispatch(words: list[str]) -> int:
    if words and not words[0].startswith("-") and words[0] not in COMMANDS:
        hint = f"Did you mean 'clsim run {words[0]}'?" if os.path.isfile(words[0]) else suggest(words[0], COMMANDS)
        raise InputError(f"clsim has no command '{words[0]}'", hint=hint)
    parser = argparse.ArgumentParser(
        prog="clsim",
        description="Predicts END-START and COMPLETE-START of OpenCL kernels that enqueue kernels.",
        epilog="Exit status: 0 done, 1 the answer is bad, 2 the input is bad. See also: clsim COMMAND --help",
    )
    parser.add_argument("--version", action="version", version=f"clsim {clsim.__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, (module, summary) in COMMANDS.items():
        own = commands.add_parser(name, help=summary, allow_abbrev=False)
        if words[:1] == [name]:
            command = importlib.import_module(f"clsim.cli.{module}")
            own.description, own.formatter_class = command.__doc__, argparse.RawDescriptionHelpFormatter
            command.add_arguments(own)
            own.set_defaults(main=command.main)
    arguments = parser.parse_args(words or ["--help"])
    status: int = arguments.main(arguments)
    return status
