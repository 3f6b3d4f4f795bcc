"""The one way to make a picture file: one style, users' text kept as text, written whole or not at all."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clsim.errors import InputError, Place
from clsim.files.output import replacing
from clsim.files.text import StrPath

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#7F7F7F", "#B5A800")
_FORMATS = (".png", ".svg", ".pdf")
_STYLE: dict[Any, Any] = {
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "grid.color": "#E6E6E6",
    "legend.frameon": False,
    "svg.hashsalt": "clsim",
    "text.parse_math": False,
}


def check_picture_name(path: StrPath | None) -> None:
    """Refuse a name whose suffix is no format that a plot can have. None passes."""
    if path and Path(path).suffix.lower() not in _FORMATS:
        raise InputError(f"a plot's name must end in one of {', '.join(_FORMATS)}", Place(os.fspath(path)))


@contextlib.contextmanager
def picture(path: StrPath, width: float = 7, height: float = 4.2) -> Iterator[Figure]:
    """A figure, in inches, that is saved when the block ends.

    Dollar signs are plain text in it, so a logarithmic axis needs a formatter that writes no TeX.
    """
    import matplotlib
    from matplotlib.figure import Figure
    from matplotlib.rcsetup import cycler

    check_picture_name(path)
    with matplotlib.rc_context(_STYLE | {"axes.prop_cycle": cycler(color=COLOURS)}):
        figure = Figure(figsize=(width, height), dpi=130, layout="constrained")
        yield figure
        with replacing(path) as temporary:
            figure.savefig(temporary)
