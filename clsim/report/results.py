"""The page of any result that the Python interface gives."""

from __future__ import annotations

import importlib
from collections.abc import Sequence

from clsim.errors import InputError, Place
from clsim.files.text import StrPath
from clsim.report.blocks import Report
from clsim.report.commands.run_details import describe_runs
from clsim.report.html import page
from clsim.timeline.display import Displayed
from clsim.timeline.result import Result


def write_html(path: StrPath, result: Displayed | Sequence[Result]) -> None:
    """Write the result of `simulate` or of any study as a page. A list of results of `simulate` makes one page.

    A run's critical path and occupancy are shown if it was simulated with `detail=True`.
    """
    page.write_page(path, report_of(result))


def notebook_html(result: Displayed) -> str:
    """The answer of a result's page, without its details."""
    return page.fragment(report_of(result))


def report_of(result: object) -> Report:
    """The description that the command behind a result gives of it."""
    if isinstance(result, Displayed):
        report: Report = importlib.import_module(f"clsim.report.commands.{result._COMMAND}").describe(result)
        return report
    if isinstance(result, Sequence) and result and all(isinstance(each, Result) for each in result):
        return describe_runs(result)
    hint = "Give what clsim.simulate or a study returned, or a list of what clsim.simulate returned."
    raise InputError(f"this {type(result).__name__} has no report", Place(key="result"), hint)
