"""How every command hands over its answer.

Files are written before anything is printed, so that a closed pipe cannot lose them. Warnings stand beside the
figures that they bear on, or with --json go to stderr.
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable, Iterable, Sequence

from clsim.cli import BAD_ANSWER, DONE
from clsim.files.text import StrPath
from clsim.report.terminal import say
from clsim.timeline.display import Displayed
from clsim.timeline.result import Result
from clsim.timeline.summary import Summary

Printer = Callable[[Summary], None]


def add_options(parser: argparse.ArgumentParser, *, html: bool = True, plot: bool = False) -> argparse._ArgumentGroup:
    """Gives the group, for a command's own outputs."""
    group = parser.add_argument_group("output")
    group.add_argument("--json", action="store_true", help="print JSON in place of tables")
    if html:
        group.add_argument("--html", metavar="OUT.html", help="write a report that opens in a browser")
    if plot:
        group.add_argument("--plot", metavar="OUT.png", help="write a plot: .png, .svg or .pdf")
    return group


def write_page(arguments: argparse.Namespace, result: Displayed | Sequence[Result]) -> None:
    if arguments.html:
        from clsim.report.html import write_html

        write_html(arguments.html, result)


def show(arguments: argparse.Namespace, summary: Summary, as_text: Printer, remarks: Printer | None = None) -> None:
    """`remarks` prints, on stderr, the warnings that `as_text` would have shown."""
    if not arguments.json:
        as_text(summary)
        return
    print(json.dumps(summary, allow_nan=False), flush=True)
    if remarks:
        remarks(summary)


def name_files(arguments: argparse.Namespace, *paths: StrPath | None) -> None:
    if any(paths) and not arguments.json:
        say(f"Wrote {', '.join(str(path) for path in paths if path)}.")


def exit_status(arguments: argparse.Namespace, outcomes: Iterable[Summary]) -> int:
    """Of runs, points or scenarios, each with its `status` and `failed_enqueues`."""
    is_bad = any(each["status"] != "complete" or (arguments.strict and each["failed_enqueues"]) for each in outcomes)
    return BAD_ANSWER if is_bad else DONE
