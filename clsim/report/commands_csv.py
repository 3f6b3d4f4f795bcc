"""`--commands`: a row for each command."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from clsim.engine.commands import UNSET
from clsim.files.output import write_csv
from clsim.files.text import StrPath
from clsim.timeline.result import Result

_BLOCK = 50_000


def write_commands(path: StrPath, results: Sequence[Result]) -> None:
    """Of each result's first run. A stamp that was not taken, and a host command's parent, are left empty."""
    write_csv(path, [*results[0].commands, "scenario"], (row for result in results for row in _rows(result)))


def _rows(result: Result) -> Iterator[tuple[object, ...]]:
    for start in range(0, len(result.commands["id"]), _BLOCK):
        columns = []
        for name, whole in result.commands.items():
            values = whole[start : start + _BLOCK].tolist()
            may_be_missing = name == "parent" or name.endswith("_ns")
            columns.append([None if value == UNSET else value for value in values] if may_be_missing else values)
        yield from ((*row, result.scenario.name) for row in zip(*columns, strict=True))
