"""Reports as one HTML page that needs no network, and as a notebook shows them."""

from __future__ import annotations

from collections.abc import Sequence

from clsim.files.output import write_text
from clsim.files.text import StrPath
from clsim.report.html import page
from clsim.report.html.blocks import Report
from clsim.report.html.runs import run_report, runs_report
from clsim.timeline.display import Displayed
from clsim.timeline.result import Result


def write_html(path: StrPath, result: Displayed | Sequence[Result]) -> None:
    write_text(path, page.page(_report(result)))


def notebook_html(result: Displayed) -> str:
    return page.fragment(_report(result))


def _report(result: object) -> Report:
    match result:
        case Result() as only:
            return run_report(only)
        case [Result() as only]:
            return run_report(only)
        case [Result(), *_]:
            return runs_report(result)
    raise TypeError(result)
