"""The command line: it picks the command, and is the one place where errors become messages.

A command is a module with `add_arguments(parser)` and `main(arguments)`, which returns the exit status.
Only the one that was asked for is imported.
"""

from __future__ import annotations

import atexit
import contextlib
import gc
import importlib
import os
import signal
import sys
from collections.abc import Sequence
from typing import NamedTuple, TextIO

import clsim
from clsim.cli.parser import Parser
from clsim.errors import InputError, suggest
from clsim.files.inputs import tracking_inputs

# Exit statuses. The last two are those that a shell gives for SIGINT and SIGPIPE.
DONE = 0
BAD_ANSWER = 1
BAD_INPUT = 2
INTERRUPTED = 130
PIPE_CLOSED = 141


class Command(NamedTuple):
    """A command's module in this package, and its arguments and summary as the help shows them."""

    module: str
    usage: str
    summary: str


COMMANDS = {
    "run": Command("run", "FILE", "say how long a program or a scenario takes"),
    "explain": Command("explain", "FILE", "say where the time went, and what would gain most"),
    "sweep": Command("sweep", "FILE --vary KEY=VALUES", "compare variants of a program, parameters or devices"),
    "capacity": Command(
        "capacity", "FILE --vary KEY=LOW..HIGH --target CONDITION", "find the smallest value that meets a target"
    ),
    "sensitivity": Command("sensitivity", "FILE", "rank latencies, limits and kernels by what each would gain"),
    "compare": Command("compare", "A B", "say what changed between two traces, recordings or scenarios"),
    "validate": Command("validate", "FILE MEASURED", "compare predictions with measurements"),
    "calibrate": Command("calibrate", "FILE MEASURED -o DEVICE.yaml", "fit a device's numbers to measurements"),
    "measure": Command("measure", "(FILE | --suite | --list)", "run a scenario on a real device"),
    "record": Command("record", "[-o FILE] -- COMMAND...", "run an OpenCL program as it is, and record what it does"),
    "import": Command("import_trace", "TRACE -o FILE", "turn a trace or a recording into a scenario"),
    "devices": Command("devices", "[NAME|PATH | --clinfo FILE]", "list, show and import devices"),
    "schema": Command("schema", "[scenario|device]", "print the JSON Schema of scenario or device files"),
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command that `argv` names, by default the program's arguments, and give its exit status."""
    # clsim does no large linear algebra, and starting OpenBLAS's threads takes longer than a small run.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        if argv is None:
            _prepare_process()
        with tracking_inputs():
            status = _dispatch(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
        return status
    except InputError as error:
        return _stop(BAD_INPUT, str(error))
    except MemoryError:
        return _stop(BAD_INPUT, "clsim ran out of memory. Try a smaller scenario, or fewer runs.")
    except KeyboardInterrupt:
        return _stop(INTERRUPTED, "Interrupted.")
    except BrokenPipeError:
        return _stop(PIPE_CLOSED, "")
    except OSError as error:
        where = error.filename or ("" if _flush(sys.stdout) else "cannot write to standard output")
        return _stop(BAD_INPUT, f"{where or 'clsim'}: {error.strerror or error}")


def _stop(status: int, message: str) -> int:
    """Say why the command stops, as far as standard error can still be written."""
    from clsim.report.terminal import say

    _flush(sys.stdout)
    with contextlib.suppress(OSError, InputError):
        for line in filter(None, message.split("\n")):
            say(line, stderr=True)
    _flush(sys.stderr)
    return status


def _flush(stream: TextIO) -> bool:
    """Whether the stream took what was left for it. If not, that is dropped, or Python would complain as it exits."""
    try:
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return False
    return True


def _prepare_process() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as for Ctrl-C
    # Imports make many objects and no garbage. Searching them, then and again at exit, takes a quarter of a small run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # Python has no stream for a descriptor that the shell closed, and the next file to be opened would take its number.
    if sys.stdout is None:
        sys.stdout = _stand_in(1, os.O_RDONLY)  # Writing to it fails, as the answer would be lost.
    if sys.stderr is None:
        sys.stderr = _stand_in(2, os.O_WRONLY)
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="replace")


def _stand_in(descriptor: int, flags: int) -> TextIO:
    os.dup2(os.open(os.devnull, flags), descriptor)
    return open(descriptor, "w", encoding="utf-8", closefd=False)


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
        "Predicts how long an OpenCL program takes on a GPU, with END-START and COMPLETE-START of each kernel.\n\n"
        f"commands:\n{commands}\n"
        "FILE is a scenario, a recording or a trace. In its place, end with -- and a program: clsim run -- ./app\n"
        "clsim COMMAND --help has the options, and examples.\n"
        "Exit status: 0 done, 1 the answer is bad, 2 the input is bad."
    )
