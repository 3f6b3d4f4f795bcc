"""What a report is made of. Every string in these is plain text: only the templates write markup."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

Tone = Literal["", "good", "warning", "bad"]


class Text(NamedTuple):
    """A paragraph."""

    text: str


class Alerts(NamedTuple):
    """Lines that must not be missed."""

    tone: Tone
    lines: Sequence[str]


class Facts(NamedTuple):
    """What was run, as labels and texts."""

    pairs: Sequence[tuple[str, str]]


class Tile(NamedTuple):
    """One large figure, between its label and a note."""

    label: str
    value: str
    note: str = ""
    tone: Tone = ""


class Tiles(NamedTuple):
    """A row of tiles."""

    tiles: Sequence[Tile]


class Cell(NamedTuple):
    """A cell with more than text. `bars` are shares of its width, the first drawn solid and a second pale."""

    text: str
    tone: Tone = ""
    indent: int = 0
    bars: Sequence[float] = ()
    colour: str = ""
    link: str = ""
    #: What the pointer shows above it.
    title: str = ""


class Table(NamedTuple):
    """Figures are set to the right, and the `text_columns` to the left. Rows past a limit are only counted."""

    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    text_columns: Sequence[int] = (0,)
    #: Blocks that are half as wide stand side by side where there is room.
    half: bool = False


class Swatch(NamedTuple):
    """A colour and what it means. `height` is in pixels."""

    text: str
    colour: str
    height: int = 10


class Chart(NamedTuple):
    """`figure` is Plotly's `data` and `layout`. Each row of the `key` explains some colours, beneath it."""

    title: str
    figure: dict[str, Any]
    half: bool = False
    key: Sequence[Sequence[Swatch]] = ()


class Section(NamedTuple):
    """One that has a `fold` is shown closed, and a link to that name opens it."""

    title: str
    blocks: Sequence[Block]
    fold: str = ""


Block = Text | Alerts | Facts | Tiles | Table | Chart | Section


class Report(NamedTuple):
    """A page has `answer`, `details` and `listing`. A notebook leaves out the details, which take a while to make."""

    command: str
    headline: str
    tone: Tone
    answer: Sequence[Block]
    details: Callable[[], Sequence[Block]]
    listing: Sequence[Block] = ()
    #: What was run, as labels and texts.
    facts: Sequence[tuple[str, str]] = ()
