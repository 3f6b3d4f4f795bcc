"""The command line: it picks the command, and is the one place where errors become messages.

A command is a module with `add_arguments(parser)` and `main(arguments)`, which returns the exit status.
Only the one that was asked for is imported.
"""

from __future__ import annotations

import atexit
import gc
import importlib
import os
import signal
import sys
from collections.abc import Sequence
from typing import NamedTuple

import clsim
from clsim.cli.parser import Parser
from clsim.errors import InputError, suggest

DONE, BAD_ANSWER, BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 0, 1, 2, 130, 141


class Command(NamedTuple):
    module: str
    usage: str
    summary: str


COMMANDS = {
    "run": Command("run", "FILE", "simulate a scenario"),
    "explain": Command("explain", "FILE", "say where the time went, and what would gain most"),
    "sweep": Command("sweep", "FILE --vary KEY=VALUES", "run a scenario over ranges of parameters or devices"),
    "capacity": Command(
        "capacity", "FILE --vary KEY=LOW..HIGH --target CONDITION", "find the smallest value that meets a target"
    ),
    "sensitivity": Command("sensitivity", "FILE", "rank latencies, limits and kernels by what each would gain"),
    "validate": Command("validate", "FILE MEASURED", "compare predictions with measurements"),
    "calibrate": Command("calibrate", "FILE MEASURED -o DEVICE.yaml", "fit a device's numbers to measurements"),
    "measure": Command("measure", "(FILE | --suite | --list)", "run a scenario on a real device"),
    "import": Command("import_trace", "TRACE -o FILE", "turn a trace or a recording into a scenario"),
    "devices": Command("devices", "[NAME|PATH | --clinfo FILE]", "list, show and import devices"),
    "schema": Command("schema", "[scenario|device]", "print the JSON Schema of scenario or device files"),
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
        from clsim.report.terminal import say

        for line in str(error).split("\n"):
            say(line, stderr=True)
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
    # Imports make many objects and no garbage. Searching them, then and again at exit, takes a quarter of a small run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="replace")


def _dispatch(words: list[str]) -> int:
    if words[:1] == ["help"]:
        words = [*words[1:2], "--help"]
    name = words[0] if words else "--help"
    if name in ("-h", "--help", "--version"):
        print(f"clsim {clsim.__version__}" if name == "--version" else _overview())
        return DONE
    if name not in COMMANDS:
        hint = f"Did you mean 'clsim run {name}'?" if os.path.isfile(name) else suggest(name, COMMANDS)
        raise InputError(f"clsim has no command '{name}'", hint=hint)
    module = importlib.import_module(f"clsim.cli.{COMMANDS[name].module}")
    parser = Parser(f"clsim {name}", COMMANDS[name].usage, module.__doc__ or "")
    module.add_arguments(parser)
    status: int = module.main(parser.parse(words[1:]))
    return status


def _overview() -> str:
    commands = "".join(f"  {name:13}{command.summary}\n" for name, command in COMMANDS.items())
    return (
        "usage: clsim COMMAND [options], or clsim --version\n\n"
        "Predicts END-START and COMPLETE-START of OpenCL kernels that enqueue kernels.\n\n"
        f"commands:\n{commands}\n"
        "clsim COMMAND --help has the options, and examples.\n"
        "Exit status: 0 done, 1 the answer is bad, 2 the input is bad."
    )
