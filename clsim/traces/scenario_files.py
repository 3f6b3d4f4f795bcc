"""An imported scenario before it is written: its text, and the tables that go beside it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from clsim.files.output import write_csv, write_text

Table = Mapping[str, Sequence[object]]  # by column


class ScenarioFiles(NamedTuple):
    text: str
    tables: dict[Path, Table]
    notes: list[str]  # what the trace could not show, and what was assumed

    def write(self, paths: Sequence[Path]) -> None:
        """`paths` has one for the text, and then one for each table."""
        write_text(paths[0], self.text)
        for path, table in zip(paths[1:], self.tables.values(), strict=True):
            write_csv(path, list(table), zip(*table.values(), strict=True))


def table_path(scenario: Path, *parts: str) -> Path:
    """`app.calls.csv` for `app.yaml` and `calls`."""
    stem = re.sub(r"[^\w.-]", "_", scenario.stem)
    return scenario.with_name(".".join(filter(None, [stem, *parts, "csv"])))
