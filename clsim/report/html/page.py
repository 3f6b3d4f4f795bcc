"""A report as HTML: a whole page with its charts, or its answer alone for a notebook."""

from __future__ import annotations

import base64
import functools
import gzip
import hashlib
import json

import jinja2
import numpy as np
from markupsafe import Markup

from clsim import __version__
from clsim.report.html.blocks import Report
from clsim.report.html.charts import shortened
from clsim.report.text import printable

_LONGEST_TEXT = 600


def pack(value: object) -> str:
    """As the page's script unpacks it. Base64 has no character that could end the element that holds it."""
    text = json.dumps(value, separators=(",", ":"), allow_nan=False, default=np.ndarray.tolist)
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=4, mtime=0)).decode()


def page(report: Report) -> str:
    from plotly.offline import get_plotlyjs

    scripts = [get_plotlyjs(), _asset("timeline.js"), _asset("page.js")]
    digests = [base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts]
    template = _templates().get_template("page.html")
    return template.render(
        report=report,
        details=report.details(),
        version=__version__,
        scripts=map(Markup, scripts),
        allowed=Markup(" ".join(f"'sha256-{digest}'" for digest in digests)),
        most={"rows": 200, "lines": 12},
    )


def fragment(report: Report) -> str:
    return _templates().get_template("notebook.html").render(report=report, most={"rows": 12, "lines": 5})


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
