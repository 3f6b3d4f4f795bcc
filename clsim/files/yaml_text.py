"""Pieces of YAML for files that people will read and edit. Text from a trace stays text in them."""

from __future__ import annotations

import json
import re
import textwrap
from collections.abc import Iterable, Mapping

_WIDTH = 120
_PLAIN = re.compile(r"(?!(null|true|false|yes|no|on|off|y|n)$)[a-z_]\w*", re.IGNORECASE | re.ASCII)


def printable(text: str) -> str:
    return text if text.isprintable() else "".join(each if each.isprintable() else " " for each in text)


def scalar(text: str) -> str:
    return text if _PLAIN.fullmatch(text) else json.dumps(printable(text), ensure_ascii=False)


def flow(entries: Mapping[str, object]) -> str:
    """A mapping on one line, without the entries that are None. Values are written as they are."""
    return "{" + ", ".join(f"{key}: {value}" for key, value in entries.items() if value is not None) + "}"


def indented(lines: Iterable[str], spaces: int = 2) -> list[str]:
    return [" " * spaces + line for line in lines]


def comment(text: str, bullet: str = "") -> list[str]:
    indent = "# " + " " * len(bullet)
    return textwrap.wrap(printable(text), _WIDTH, initial_indent=f"# {bullet}", subsequent_indent=indent)


def bullets(texts: Iterable[str]) -> list[str]:
    return [line for text in texts for line in comment(text, "- ")]


def duration(ns: int) -> str:
    """Exact, in the largest unit that leaves a whole part."""
    for unit, digits in (("s", 9), ("ms", 6), ("us", 3)):
        whole, fraction = divmod(ns, 10**digits)
        if whole:
            return f"{whole}.{fraction:0{digits}}".rstrip("0").rstrip(".") + unit
    return f"{ns}ns"
