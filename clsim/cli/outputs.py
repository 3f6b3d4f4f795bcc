"""How every command hands over its answer.

A full disk or a closed pipe loses only the output that it strikes. Warnings stand beside the figures that they bear
on, or with --json go to stderr.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Self

from clsim.cli import BAD_ANSWER, DONE
from clsim.errors import InputError
from clsim.files.output import is_standard_output
from clsim.files.text import StrPath
from clsim.report.terminal import say, write_line
from clsim.timeline.display import Displayed
from clsim.timeline.result import Result
from clsim.timeline.summary import Summary

Printer = Callable[[Summary], None]


def add_options(parser: argparse.ArgumentParser, *, html: bool = True, plot: bool = False) -> argparse._ArgumentGroup:
    """Add --json, and --html and --plot if the command has them. Gives their group, for its other outputs."""
    group = parser.add_argument_group("output")
    group.add_argument("--json", action="store_true", help="print JSON in place of tables")
    if html:
        group.add_argument("--html", metavar="OUT.html", help="write a report that opens in a browser")
    if plot:
        group.add_argument("--plot", metavar="OUT.png", help="write a plot: .png, .svg or .pdf")
    return group


class Delivery:
    """Hands over a finished answer, in a `with` block. An output that fails does not keep the others from being made.

    At the end of the block it names the files that were written, and raises what went wrong with the rest.
    `paths` are the files that may be written. If one is standard output, the tables go to standard error instead.
    """

    def __init__(self, arguments: argparse.Namespace, *paths: StrPath | None) -> None:
        self._arguments = arguments
        self._written: list[StrPath] = []
        self._errors: list[InputError | BrokenPipeError] = []
        self._shares_output = not arguments.json and any(path and is_standard_output(path) for path in paths)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *exception: object) -> None:
        if kind is not None:
            return
        self._print(lambda: name_files(self._arguments, *self._written))
        if messages := list(dict.fromkeys(str(error) for error in self._errors if isinstance(error, InputError))):
            raise InputError("\n".join(messages))
        if self._errors:
            raise self._errors[0]

    @property
    def has_failed(self) -> bool:
        """Whether any output so far could not be made."""
        return bool(self._errors)

    def write(self, path: StrPath | None, writer: Callable[[StrPath], object]) -> None:
        """Call `writer` with `path`, unless the user asked for no such file."""
        if path and self._attempt(lambda: writer(path)):
            self._written.append(path)

    def page(self, result: Displayed | Sequence[Result]) -> None:
        """Write the report that --html asks for, if it does."""
        if self._arguments.html:
            from clsim.report.html import write_html

            self.write(self._arguments.html, lambda path: write_html(path, result))

    def show(self, summary: Summary, as_text: Printer, remarks: Printer | None = None) -> None:
        """Print the answer, as the function `show` does."""
        self._print(lambda: show(self._arguments, summary, as_text, remarks))

    def _print(self, printer: Callable[[], None]) -> None:
        with contextlib.redirect_stdout(sys.stderr if self._shares_output else sys.stdout):
            self._attempt(printer)

    def _attempt(self, step: Callable[[], object]) -> bool:
        try:
            step()
        except (InputError, BrokenPipeError) as error:
            self._errors.append(error)
            return False
        return True


def show(arguments: argparse.Namespace, summary: Summary, as_text: Printer, remarks: Printer | None = None) -> None:
    """Print `summary` as JSON, or through `as_text`. With JSON, `remarks` prints the warnings on stderr."""
    if not arguments.json:
        as_text(summary)
        return
    write_line(json.dumps(summary, allow_nan=False))
    if remarks:
        remarks(summary)


def name_files(arguments: argparse.Namespace, *paths: StrPath | None) -> None:
    """Say which files were written, unless the output is JSON."""
    if any(paths) and not arguments.json:
        say(f"Wrote {', '.join(str(path) for path in paths if path)}.")


def exit_status(arguments: argparse.Namespace, outcomes: Iterable[Summary]) -> int:
    """1 if any run, point or scenario did not complete, or under --strict lost an enqueue. Otherwise 0."""
    is_bad = any(each["status"] != "complete" or (arguments.strict and each["failed_enqueues"]) for each in outcomes)
    return BAD_ANSWER if is_bad else DONE
