"""What the descriptions of all commands share: what was run, and the mark on a figure that is not sound."""

from __future__ import annotations

from collections.abc import Sequence

from clsim.errors import listed
from clsim.report.blocks import Cell, Tile
from clsim.report.text import NOTHING, assignments
from clsim.timeline.summary_types import Inputs

_MARK = "*"


def facts_of(inputs: Sequence[Inputs], runs: int = 1, varied: Sequence[str] = ()) -> list[tuple[str, str]]:
    """Labelled facts about the `inputs` of one or more scenarios. What a study has `varied` has no one value."""
    first = inputs[0]
    params = first["params"] if len(inputs) == 1 else {}
    facts = {
        "params": assignments({name: value for name, value in params.items() if f"params.{name}" not in varied}),
        "varied": ", ".join(varied),
        "device": "" if "device" in varied else listed(list(dict.fromkeys(each["device"] for each in inputs))),
        "seed": str(first["seed"]),
        "runs": f"{runs:,}" if runs > 1 else "",
    }
    return [(name, text) for name, text in facts.items() if text]


def marked(figure: str, flaw: str) -> str | Cell:
    """A figure for a table. If it has a flaw it is marked, and the table needs a `footnote`."""
    return Cell(figure + _MARK, "bad") if flaw and figure != NOTHING else figure


def marked_in_text(figure: str, flaw: str) -> str:
    """A figure for a sentence that stands above a table with its `footnote`."""
    return figure + _MARK if flaw else figure


def footnote(*flaws: str) -> list[str]:
    """The notes of a table whose figures have these flaws."""
    return [f"{_MARK} {flaw}" for flaw in dict.fromkeys(flaws) if flaw]


def tile(label: str, figure: str, note: str, flaw: str) -> Tile:
    """A tile that carries its figure's flaw, if it has one."""
    return Tile(label, figure + _MARK, f"{note}\n{_MARK} {flaw}".strip(), "bad") if flaw else Tile(label, figure, note)
