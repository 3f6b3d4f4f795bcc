"""Reports as one HTML page that needs no network, and as a notebook shows them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from clsim.errors import InputError, Place
from clsim.files.output import check_outputs, write_text
from clsim.files.text import StrPath
from clsim.report.html import accuracy, comparison, explanation, page, runs, studies
from clsim.report.html.blocks import Report
from clsim.studies.comparing.calibration.calibrate import Calibration
from clsim.studies.comparing.compare import Comparison
from clsim.studies.comparing.validate import Validation
from clsim.studies.explaining.explain import Explanation
from clsim.studies.what_if.answers import Answer
from clsim.timeline.display import Displayed
from clsim.timeline.result import Result


def write_html(path: StrPath, result: Displayed | Sequence[Result]) -> None:
    """Write the result of `simulate` or of any study as a page. A list of results of `simulate` makes one page.

    A run's critical path and occupancy are shown if it was simulated with `detail=True`.
    """
    check_outputs([path])
    if _holds_other_data(Path(path)):  # not every result knows its inputs, but none of them is a page
        raise InputError("this would replace a file that is not a page", Place(os.fspath(path)), "Give another name.")
    write_text(path, page.page(_report(result)))


def notebook_html(result: Displayed) -> str:
    """The answer of a result's page, without charts or scripts."""
    return page.fragment(_report(result))


def _holds_other_data(path: Path) -> bool:
    if path.suffix.lower() in (".html", ".htm") or not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return file.read(9).lower() not in (b"", b"<!doctype")


def _report(result: Any) -> Report:
    match result:
        case (Result() as only) | [Result() as only]:
            return runs.run_report(only)
        case [_, *_] if all(isinstance(each, Result) for each in result):
            return runs.runs_report(result)
        case Validation():
            return accuracy.validation_report(result.summary)
        case Comparison():
            return comparison.comparison_report(result.summary)
        case Calibration():
            return accuracy.calibration_report(result.summary)
        case Explanation():
            return explanation.explanation_report(result)
        case Answer():
            return studies.study_report(result.summary)
    hint = "Give what clsim.simulate or a study returned, or a list of what clsim.simulate returned."
    raise InputError(f"this {type(result).__name__} has no report", Place(key="result"), hint)
