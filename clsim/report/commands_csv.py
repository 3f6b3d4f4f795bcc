"""`--commands` and `--requests`: a row for each command, or for each request."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from clsim.engine.commands import UNSET
from clsim.files.output import write_csv
from clsim.files.text import StrPath
from clsim.timeline.commands import may_be_missing
from clsim.timeline.result import Result

_BLOCK = 50_000


def write_commands(path: StrPath, results: Sequence[Result]) -> None:
    """Of each result's first run. A stamp that was not taken, and a host command's parent, are left empty."""
    header = list(results[0].commands)
    header.insert(header.index("code") + 1, "scenario")  # Columns that were added later follow it.
    write_csv(path, header, (row for result in results for row in _rows(result, header)))


def write_requests(path: StrPath, results: Sequence[Result]) -> None:
    """Of each result's first run. The times of a request that failed or stalled are left empty."""
    write_csv(path, [*results[0].requests, "scenario"], (row for result in results for row in _requests(result)))


def _requests(result: Result) -> Iterator[tuple[object, ...]]:
    for *cells, is_warm_up in zip(*(column.tolist() for column in result.requests.values()), strict=True):
        yield (*(None if cell == UNSET else cell for cell in cells), str(is_warm_up).lower(), result.scenario.name)


def _rows(result: Result, header: Sequence[str]) -> Iterator[tuple[object, ...]]:
    for start in range(0, len(result.commands["id"]), _BLOCK):
        columns = {}
        for name, whole in result.commands.items():
            values = whole[start : start + _BLOCK].tolist()
            columns[name] = [None if value == UNSET else value for value in values] if may_be_missing(name) else values
        columns["scenario"] = [result.scenario.name] * len(columns["id"])
        yield from zip(*map(columns.__getitem__, header), strict=True)
