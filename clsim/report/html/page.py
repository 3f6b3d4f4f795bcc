"""A whole page with its charts, or its answer alone for a notebook."""

from __future__ import annotations

import base64
import functools
import hashlib
import itertools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2
from markupsafe import Markup

from clsim.errors import InputError, Place
from clsim.files.output import check_outputs, write_text
from clsim.files.text import StrPath
from clsim.report.blocks import Left, Report, Section, Table, leaves, with_details
from clsim.report.charts import Bars, Plot
from clsim.report.html.lanes import pack
from clsim.report.html.plots import plot_figure
from clsim.report.html.timeline import timeline_figure
from clsim.report.text import printable, shortened
from clsim.report.timeline_chart import Timeline
from clsim.version import __version__

if TYPE_CHECKING:
    from clsim.report.blocks import Block

_LONGEST_TEXT = 1000
_MOST_ROWS = 300
_ROWS_IN_ALL = 6000


def write_page(path: StrPath, report: Report) -> None:
    """A whole HTML document, which holds its own styles and scripts."""
    check_outputs([path])
    if _holds_other_data(Path(path)):  # not every result knows its inputs, but none of them is a page
        raise InputError("this would replace a file that is not a page", Place(os.fspath(path)), "Give another name.")
    blocks = with_details(report.blocks)
    scripts = [_asset("page.js")]
    if any(isinstance(block, Plot | Timeline) for block in leaves(blocks)):
        from plotly.offline import get_plotlyjs

        scripts[:0] = [get_plotlyjs(), _asset("timeline.js")]
    digests = [base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts]
    head = list(itertools.takewhile(lambda block: not isinstance(block, Section), blocks))
    tables = sum(isinstance(block, Table) for block in leaves(blocks))
    text = (
        _templates()
        .get_template("page.html")
        .render(
            report=report,
            head=head,
            cards=_cards(blocks[len(head) :]),
            version=__version__,
            scripts=map(Markup, scripts),
            allowed=Markup(" ".join(f"'sha256-{digest}'" for digest in digests)),
            most={"rows": _MOST_ROWS, "lines": 6},
            rows_in_cards=min(_MOST_ROWS, _ROWS_IN_ALL // (tables or 1)),
        )
    )
    write_text(path, text)


def fragment(report: Report) -> str:
    """With short tables, and no details or scripts."""
    return _templates().get_template("notebook.html").render(report=report, most={"rows": 12, "lines": 5})


def _holds_other_data(path: Path) -> bool:
    if path.suffix.lower() in (".html", ".htm") or not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return file.read(9).lower() not in (b"", b"<!doctype")


def _cards(blocks: Sequence[Block]) -> list[Block]:
    """Blocks that stand between sections get one without a title."""
    cards: list[Block] = []
    for are_sections, group in itertools.groupby(blocks, lambda block: isinstance(block, Section)):
        own = list(group)
        cards += own if are_sections else [Section("", own)]
    return cards


def _extent(chart: Bars) -> tuple[float, float]:
    """The lowest value that the bars and their intervals reach, and the distance from there to the highest."""
    ends = [0, *(bar.value + side * bar.error for bar in chart.bars for side in (-1, 1))]
    return min(ends), max(ends) - min(ends) or 1


def _asset(name: str) -> str:
    return _loader().get_source(_templates(), name)[0]


def _loader() -> jinja2.PackageLoader:
    return jinja2.PackageLoader("clsim.report.html", "assets")


@functools.cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=_loader(),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_as_text,
    )
    templates.filters |= {
        "kind": lambda block: type(block).__name__,
        "packed": lambda figure: Markup(pack(figure)),
        "shortened": shortened,
        "plot_figure": plot_figure,
        "timeline_figure": timeline_figure,
        "extent": _extent,
    }
    templates.tests["left"] = lambda heading: isinstance(heading, Left)
    return templates


def _as_text(value: object) -> object:
    """Escaping leaves control characters alone, and a name may be of any length."""
    return value if isinstance(value, Markup) else shortened(printable(value), _LONGEST_TEXT)
