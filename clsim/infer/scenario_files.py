"""An imported scenario before it is written: its text, and the tables that go beside it."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from clsim.files.output import write_csv, write_text

_LONGEST_STEM = 50  # characters, each of up to four bytes, in a name that may have 255

Table = Mapping[str, Sequence[object]]  # by column


class ScenarioFiles(NamedTuple):
    text: str
    tables: dict[Path, Table]
    notes: list[str]  # what the trace could not show, and what was assumed

    def write(self, paths: Sequence[Path]) -> None:
        """`paths` has one for the text, and then one for each table."""
        write_text(paths[0], self.text)
        for path, table in zip(paths[1:], self.tables.values(), strict=True):
            write_table(path, table)


def write_table(path: Path, table: Table) -> None:
    write_csv(path, list(table), zip(*table.values(), strict=True))


def table_path(scenario: Path, *parts: str) -> Path:
    """`app.calls.csv` for `app.yaml` and `calls`. No two scenarios of one folder get the same table.

    Any name but a plain word with `.yaml` could be confused with another, so a digest of it is added.
    """
    stem = scenario.name.removesuffix(".yaml")
    if stem == scenario.name or not re.fullmatch(rf"[\w-]{{1,{_LONGEST_STEM}}}", stem):
        digest = hashlib.sha256(os.fsencode(scenario.name)).hexdigest()[:8]
        stem = re.sub(r"[^\w.-]", "_", stem)[:_LONGEST_STEM] + f"+{digest}"
    return scenario.with_name(".".join(filter(None, [stem, *parts, "csv"])))
