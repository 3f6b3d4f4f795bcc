"""Reports as one HTML page that needs no network, and as a notebook shows them."""

from __future__ import annotations

from collections.abc import Sequence

from clsim.errors import InputError, Place
from clsim.files.output import check_outputs, write_text
from clsim.files.text import StrPath
from clsim.report.html import accuracy, page, runs
from clsim.report.html.blocks import Report
from clsim.studies.calibration.calibrate import Calibration
from clsim.studies.validate import Validation
from clsim.timeline.display import Displayed
from clsim.timeline.result import Result


def write_html(path: StrPath, result: Displayed | Sequence[Result]) -> None:
    """Write the result of `simulate` or of any study as a page. A list of results of `simulate` makes one page.

    A run's critical path and occupancy are shown if it was simulated with `detail=True`.
    """
    report = _report(result)
    check_outputs([path], report.inputs)
    write_text(path, page.page(report))


def notebook_html(result: Displayed) -> str:
    return page.fragment(_report(result))


def _report(result: object) -> Report:
    match result:
        case (Result() as only) | [Result() as only]:
            return runs.run_report(only)
        case [*results] if results and all(isinstance(each, Result) for each in results):
            return runs.runs_report(results)
        case Validation():
            return accuracy.validation_report(result.summary)
        case Calibration():
            return accuracy.calibration_report(result.summary)
    hint = "Give what clsim.simulate or a study returned, or a list of what clsim.simulate returned."
    raise InputError(f"this {type(result).__name__} has no report", Place(key="result"), hint)
