"""What a report is made of. Every string in these is plain text: only painters write markup or control codes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from clsim.report.charts import Bars, Plot
    from clsim.report.timeline_chart import Timeline

Tone = Literal["", "good", "warning", "bad"]


class Text(NamedTuple):
    """A paragraph, or a line of source code."""

    text: str
    is_code: bool = False


class Alerts(NamedTuple):
    """Lines that must not be missed. With --json, those that are not good go to standard error."""

    tone: Tone
    lines: Sequence[str]


class Tile(NamedTuple):
    """One large figure, between its label and a note, which may have several lines."""

    label: str
    value: str
    note: str = ""
    tone: Tone = ""


class Tiles(NamedTuple):
    """The main figures of a page. They repeat what other blocks say, so the terminal leaves them out."""

    tiles: Sequence[Tile]


class Cell(NamedTuple):
    """A cell with more than text. `bars` are shares of its width, the first drawn solid and a second pale."""

    text: str = ""
    tone: Tone = ""
    indent: int = 0
    bars: Sequence[float] = ()
    colour: str = ""
    #: The `fold` of the section that it opens.
    link: str = ""
    #: What the pointer shows above it.
    title: str = ""
    #: It is a line of source code, whose spaces count.
    is_code: bool = False


Row = Sequence[str | Cell]


class Left(str):
    """The heading of a column of names or words, which is set to the left. Figures are set to the right."""

    __slots__ = ()


class Table(NamedTuple):
    """A heading may have several lines. A table without rows is not painted."""

    header: Sequence[str]
    rows: Sequence[Row]
    #: Lines beneath it, such as what a mark in it means.
    notes: Sequence[str] = ()
    #: How many rows the terminal shows, if not all, and the end of the sentence that counts the others.
    most: int | None = None
    rest: str = ""
    #: How many more rows there are than it holds.
    left_out: int = 0
    #: The row that must be among those shown, such as the answer.
    focus: int = 0
    #: How many of the first columns name a row.
    names: int = 1
    #: Blocks that are half as wide stand side by side where there is room.
    half: bool = False

    def window(self, most: int | None) -> Sequence[Row]:
        """Up to `most` rows, around the focus."""
        first = 0 if most is None else max(min(self.focus - most // 2, len(self.rows) - most), 0)
        return self.rows[first:][:most]


class Section(NamedTuple):
    """Blocks under a title. A page shows one that has a `fold` closed, and a link to that name opens it."""

    title: str
    blocks: Sequence[Block]
    fold: str = ""


class Details(NamedTuple):
    """Blocks for pages and pictures alone. They take a while to make, so they are made only for those."""

    make: Callable[[], Sequence[Block]]


if TYPE_CHECKING:
    Block = Text | Alerts | Tiles | Table | Section | Details | Plot | Bars | Timeline


class Report(NamedTuple):
    """The answer of one command. The headline gives it in a sentence."""

    command: str
    headline: str
    blocks: Sequence[Block]
    tone: Tone = ""
    #: The keys that were changed, since the answer holds for those and not for the file as it stands.
    settings: str = ""
    #: What else was run, as labels and texts, for the foot of a page.
    facts: Sequence[tuple[str, str]] = ()
    #: Names the report in its alerts where they stand apart from it, among those of others.
    subject: str = ""


def with_details(blocks: Sequence[Block]) -> list[Block]:
    """The blocks, with all details made and in their places."""
    made: list[Block] = []
    for block in blocks:
        if isinstance(block, Details):
            made += with_details(block.make())
        else:
            made.append(block._replace(blocks=with_details(block.blocks)) if isinstance(block, Section) else block)
    return made


def leaves(blocks: Sequence[Block]) -> Iterator[Block]:
    """The blocks that are no sections, however deep they stand."""
    for block in blocks:
        yield from leaves(block.blocks) if isinstance(block, Section) else [block]
