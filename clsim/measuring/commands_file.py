"""The CSV of the stamps of the host's commands, as `clsim measure --commands` writes it."""

from __future__ import annotations

import csv
from collections.abc import Iterable
from pathlib import Path

from clsim.files.output import write_csv
from clsim.files.text import StrPath
from clsim.measuring.runner import Stamped

_TEXTS = ("scenario", "kernel", "kind", "queue", "direction")


def write_commands(path: StrPath, commands: Iterable[Stamped]) -> None:
    write_csv(path, Stamped._fields, commands)


def read_commands(path: StrPath) -> list[Stamped]:
    """Read back what the suite has written, to fit a device again."""
    with Path(path).open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [
        Stamped._make(row[key] if key in _TEXTS else int(row[key]) if row[key] else None for key in Stamped._fields)
        for row in rows
    ]
