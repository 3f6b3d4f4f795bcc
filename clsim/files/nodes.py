"""A document as a tree of nodes, each of which knows where it was written."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from clsim.errors import InputError, Place, suggest
from clsim.files.limits import NESTING

_LONGEST_PATH = 300  # every value keeps its path, so long keys would multiply


class Node(NamedTuple):
    """`value` is text, None, a list of nodes or a dict of nodes.

    Scalars stay text until their reader knows what they should be, so YAML's guesses
    (`no`, `1e6`, `010`) never apply. Python callers may also put in a function, or a tuple of numbers.
    """

    value: Any
    place: Place
    #: Nothing at all was written, not even `null`.
    blank: bool = False

    @staticmethod
    def of(data: Any, place: Place, depth: int = 0) -> Node:
        """The node for plain Python data."""
        NESTING.check(depth, place)
        if isinstance(data, Node):
            return data
        if hasattr(data, "tolist"):
            data = data.tolist()
        if isinstance(data, Mapping):
            entries = {str(key): item for key, item in data.items()}
            return Node({k: Node.of(v, within(place, k), depth + 1) for k, v in entries.items()}, place)
        if isinstance(data, list | tuple | range):
            if len(data) > 3 and all(type(item) in (int, float) for item in data):
                return Node(tuple(data), place)
            return Node([Node.of(item, within(place, k), depth + 1) for k, item in enumerate(data)], place)
        if isinstance(data, bool):
            return Node(str(data).lower(), place)
        if data is None or callable(data):
            return Node(data, place)
        return Node(os.fspath(data) if isinstance(data, os.PathLike) else str(data), place)

    def plain(self) -> Any:
        """The content without places."""
        if isinstance(self.value, dict):
            return {key: node.plain() for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.plain() for node in self.value]
        return self.value

    def error(self, message: str, hint: str = "") -> InputError:
        """An error that points to where this node was written."""
        return InputError(message, self.place, hint)

    def text(self) -> str:
        """The value as stripped text. Anything else, or empty text, raises an InputError."""
        if not isinstance(self.value, str) or not self.value.strip():
            raise self._unexpected("a name or a value")
        return self.value.strip()

    def items(self) -> list[Node]:
        """The entries of a list. Nothing at all is an empty list."""
        if self.value is None:
            return []
        if not isinstance(self.value, list):
            raise self._unexpected("a list", "Begin each entry with '- ', or write them inside [].")
        return self.value

    def one_or_more(self) -> list[Node]:
        """The entries of a list, where a single value stands for a list of one."""
        return [self] if isinstance(self.value, str) else self.items()

    def named(self) -> dict[str, Node]:
        """The entries of a mapping whose keys the user chooses."""
        if self.value is None:
            return {}
        if not isinstance(self.value, dict):
            raise self._unexpected("a mapping", "Write it as 'key: value', with a space after the colon.")
        return self.value

    def named_or_listed(self) -> dict[str, Node]:
        """As `named`, but a list of names will do too, each with nothing beside it."""
        if isinstance(self.value, list):
            return {item.text(): Node(None, item.place) for item in self.value}
        return self.named()

    def fields(self, keys: Collection[str]) -> dict[str, Node]:
        """The entries of a mapping with fixed keys, in whatever letter case they were written."""
        found: dict[str, Node] = {}
        for written, node in self.named().items():
            key = fold(written)
            if key not in keys:
                hint = "Put a space after the colon." if ":" in key else suggest(key, keys)
                raise node.error(f"unknown key '{written}'", hint)
            if key in found:
                raise node.error(f"'{key}' is given twice", f"The first is on line {found[key].place.line}.")
            found[key] = node
        return found

    def _unexpected(self, wanted: str, hint: str = "") -> InputError:
        kinds = {dict: "a mapping", list: "a list", tuple: "a list", type(None): "nothing"}
        found = kinds.get(type(self.value)) or f"'{str(self.value)[:60]}'"
        return self.error(f"expected {wanted}, but found {found}", hint)


def fold(word: str) -> str:
    """A keyword in its plain spelling: `Wait-Kernel` is `wait_kernel`."""
    return word.strip().lower().replace("-", "_").replace(" ", "_")


def within(place: Place, key: str | int, line: int = 0) -> Place:
    """The place of an entry of the mapping or list at `place`."""
    path = f"{place.key}[{key}]" if isinstance(key, int) else f"{place.key}.{key}" if place.key else key
    return Place(place.file, line or place.line, path if len(path) <= _LONGEST_PATH else "..." + path[-_LONGEST_PATH:])
