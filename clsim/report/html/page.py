"""A report as HTML: a whole page with its charts, or its answer alone for a notebook."""

from __future__ import annotations

import base64
import functools
import gzip
import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Sequence

import jinja2
import numpy as np
from markupsafe import Markup

from clsim.report.html.blocks import Block, Chart, Report, Section, Table
from clsim.report.text import printable, shortened
from clsim.version import __version__

_LONGEST_TEXT = 1000
MOST_ROWS = 300
_ROWS_IN_ALL = 6000


def pack(value: object) -> str:
    """As the page's script unpacks it. Base64 has no character that could end the element that holds it."""
    text = json.dumps(value, separators=(",", ":"), allow_nan=False, default=np.ndarray.tolist)
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=4, mtime=0)).decode()


def page(report: Report) -> str:
    """A whole HTML document, which holds its own styles and scripts."""
    from plotly.offline import get_plotlyjs

    details = report.details()
    kinds = Counter(map(type, _flattened([*report.answer, *details, *report.listing])))
    scripts = [*([get_plotlyjs(), _asset("timeline.js")] if kinds[Chart] else []), _asset("page.js")]
    digests = [base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts]
    template = _templates().get_template("page.html")
    return template.render(
        report=report,
        details=details,
        version=__version__,
        scripts=map(Markup, scripts),
        allowed=Markup(" ".join(f"'sha256-{digest}'" for digest in digests)),
        most={"rows": MOST_ROWS, "lines": 12},
        rows_in_details=min(MOST_ROWS, _ROWS_IN_ALL // (kinds[Table] or 1)),
    )


def fragment(report: Report) -> str:
    """The answer alone, with short tables and no scripts."""
    return _templates().get_template("notebook.html").render(report=report, most={"rows": 12, "lines": 5})


def _flattened(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from _flattened(block.blocks) if isinstance(block, Section) else [block]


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
    }
    return templates


def _as_text(value: object) -> object:
    """Escaping leaves control characters alone, and a name may be of any length."""
    return value if isinstance(value, Markup) else shortened(printable(value), _LONGEST_TEXT)
