"""How every command hands over its answer.

A full disk or a closed pipe loses only the output that it strikes. Warnings stand beside the figures that they bear
on, or with --json go to stderr.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

from clsim.cli import BAD_ANSWER, DONE
from clsim.errors import InputError
from clsim.files.output import is_standard_output
from clsim.files.text import StrPath
from clsim.report.blocks import Report
from clsim.report.terminal import print_alerts, print_report, say, write_line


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

    def draw(self, report: Report) -> None:
        """Write the picture and the page that --plot and --html ask for, if they do."""
        if plot := getattr(self._arguments, "plot", None):
            from clsim.report.picture import write_picture

            self.write(plot, lambda path: write_picture(path, report))
        if html := getattr(self._arguments, "html", None):
            from clsim.report.html.page import write_page

            self.write(html, lambda path: write_page(path, report))

    def show(self, summary: Mapping[str, Any], report: Report) -> None:
        """Print the answer, as the function `show` does."""
        self._print(lambda: show(self._arguments, summary, report))

    def answer(self, summary: Mapping[str, Any], report: Report) -> None:
        """Draw the report, and show it."""
        self.draw(report)
        self.show(summary, report)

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


def show(arguments: argparse.Namespace, summary: Mapping[str, Any], report: Report) -> None:
    """Print the report or, with --json, the summary that it describes, and its alerts on stderr."""
    if arguments.json:
        write_line(json.dumps(summary, allow_nan=False))
        print_alerts(report)
    else:
        print_report(report)


def name_files(arguments: argparse.Namespace, *paths: StrPath | None) -> None:
    """Say which files were written, unless the output is JSON."""
    if any(paths) and not arguments.json:
        say(f"Wrote {', '.join(str(path) for path in paths if path)}.")


def exit_status(arguments: argparse.Namespace, outcomes: Iterable[Mapping[str, Any]]) -> int:
    """1 if any run, point or scenario did not complete, or under --strict lost an enqueue. Otherwise 0."""
    is_bad = any(each["status"] != "complete" or (arguments.strict and each["failed_enqueues"]) for each in outcomes)
    return BAD_ANSWER if is_bad else DONE
