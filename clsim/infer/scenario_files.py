"""The tables that go beside an imported scenario."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from clsim.files.output import write_csv

_LONGEST_STEM = 50  # characters, each of up to four bytes, in a name that may have 255

Table = Mapping[str, Sequence[object]]  # by column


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
