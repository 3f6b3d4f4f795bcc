"""Walking the tree that Clang's parser gives."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

# Clang's numbers for OpenCL's address spaces.
GLOBAL = 1
LOCAL = 2
PRIVATE = 4


def kind_of(cursor: Any) -> str:
    """The name of a cursor's kind, such as `VAR_DECL`."""
    try:
        return str(cursor.kind.name)
    except ValueError:  # The bindings lack names for some of the parser's kinds.
        return ""


def walk(cursor: Any) -> Iterator[tuple[Any, Any]]:
    """Every cursor below this one, with its parent. Long expressions nest too deeply for recursion."""
    waiting = [(child, cursor) for child in cursor.get_children()][::-1]
    while waiting:
        yield (found := waiting.pop())
        waiting += [(child, found[0]) for child in found[0].get_children()][::-1]
