"""The error that bad input raises, and the place that it points to."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple


class Place(NamedTuple):
    """Where something was written. Any part may be unknown."""

    file: str = ""
    line: int = 0
    key: str = ""

    def __str__(self) -> str:
        where = f"{self.file}:{self.line}" if self.file and self.line else self.file
        return ": ".join(part for part in (where, self.key) if part)


NOWHERE = Place()


class InputError(Exception):
    """The input is wrong, or asks for behaviour that OpenCL leaves undefined.

    It reads `FILE:LINE: key: message`, with the hint on a line of its own.
    """

    def __init__(self, message: str, place: Place = NOWHERE, hint: str = "") -> None:
        super().__init__(message, place, hint)
        self.message = message
        self.place = place
        self.hint = hint

    def __str__(self) -> str:
        text = f"{self.place}: {self.message}" if str(self.place) else self.message
        return f"{text}\n  {self.hint}" if self.hint else text


def suggest(word: object, choices: Iterable[str]) -> str:
    """A hint for a name that is not among `choices`: the nearest one, or else the list."""
    import difflib

    names = list(choices)
    by_lower_case = {name.lower(): name for name in names}
    if near := difflib.get_close_matches(str(word).lower()[:200], by_lower_case, n=1):
        return f"Did you mean '{by_lower_case[near[0]]}'?"
    if not names:
        return ""
    return f"Choose from: {', '.join(names[:20])}{', ...' if len(names) > 20 else ''}."


def install(extra: str) -> str:
    """How to add an extra. clsim is installed from its source, so its name alone would find another package."""
    return f"`pip install '.[{extra}]'` in clsim's source folder"


def listed(names: Iterable[str], most: int = 8) -> str:
    """The first `most` distinct names, and how many more there are."""
    distinct = list(dict.fromkeys(names))
    return ", ".join(distinct[:most]) + (f" and {len(distinct) - most:,} more" if len(distinct) > most else "")
