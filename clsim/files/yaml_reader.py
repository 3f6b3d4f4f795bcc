"""YAML text to nodes. Only PyYAML's parser is used, so no tag can construct an object."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterator
from typing import Any

import yaml

from clsim.errors import InputError, Place
from clsim.files.limits import NESTING, YAML_BYTES, YAML_VALUES
from clsim.files.nodes import Node, within
from clsim.files.text import StrPath, read_text

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_VALUE_CHARACTERS = 16  # a long text counts as several values, since each alias of it is compiled again
_NULLS = ("", "~", "null", "Null", "NULL")
_HARMLESS_TAGS = re.compile(r"!|tag:yaml\.org,2002:(str|int|float|bool|null|map|seq)")
# Spaces that look like any other, and arrive by copying from a page or a word processor.
_ODD_SPACES = str.maketrans({"\xa0": " ", "\u202f": " ", "\u2009": " ", "\u200b": None, "\ufeff": None})


def read_yaml(path: StrPath) -> list[Node]:
    """The documents of a file, without the empty ones."""
    return parse_yaml(read_text(path, YAML_BYTES), os.fspath(path))


def parse_yaml(text: str, file: str = "") -> list[Node]:
    """The documents of YAML text, without the empty ones. `file` is the name that errors give."""
    composer = _Composer(text if text.isascii() else text.translate(_ODD_SPACES), file)
    try:
        return composer.documents()
    except yaml.MarkedYAMLError as error:
        raise composer.explain(error) from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise InputError("not valid YAML: it holds a control character", Place(file, line)) from None


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


class _Composer:
    def __init__(self, text: str, file: str) -> None:
        self.text = text
        self.file = file
        self.events: Iterator[Any] = yaml.parse(text, Loader=_LOADER)
        self.anchors: dict[str, tuple[Node, int, int]] = {}
        self.values = self.deepest = 0
        self.most_values = YAML_VALUES.value

    @functools.cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def count(self, values: int, place: Place) -> None:
        self.values += values
        if self.values > self.most_values:
            raise YAML_VALUES.exceeded(place)

    def documents(self) -> list[Node]:
        documents = []
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent):
                first = next(self.events)
                documents.append(self.compose(first, Place(self.file, _line(first)), 0, False))
        return [document for document in documents if document.value is not None]

    def compose(self, event: Any, place: Place, depth: int, in_flow: bool) -> Node:
        if isinstance(event, yaml.AliasEvent):
            return self.alias(event.anchor or "", place, depth)
        if event.tag and not _HARMLESS_TAGS.fullmatch(event.tag):
            raise InputError(f"the YAML tag '{event.tag}' is not allowed", place, "Remove the tag.")
        before = self.values
        deepest = self.deepest
        self.deepest = depth
        self.count(1, place)
        if isinstance(event, yaml.ScalarEvent):
            self.count(len(event.value) // _VALUE_CHARACTERS, place)
            if in_flow and not event.style and event.value.count("(") > event.value.count(")"):
                mark: Any = event.start_mark
                if error := _split_expression(self.lines[mark.line][mark.column : mark.column + 1000], place):
                    raise error
            node = Node(None if not event.style and event.value in _NULLS else event.value, place, not event.value)
        else:
            NESTING.check(depth, Place(place.file, place.line))
            read = self.sequence if isinstance(event, yaml.SequenceStartEvent) else self.mapping
            node = Node(read(place, depth + 1, bool(event.flow_style)), place)
        if event.anchor:
            self.anchors[event.anchor] = node, self.values - before, self.deepest - depth
        self.deepest = max(self.deepest, deepest)
        return node

    def alias(self, anchor: str, place: Place, depth: int) -> Node:
        if anchor not in self.anchors:
            raise InputError(f"no complete anchor '&{anchor}' comes before this alias", place)
        node, values, height = self.anchors[anchor]
        self.count(values, place)
        self.deepest = max(self.deepest, depth + height)
        NESTING.check(depth + height, place)
        return Node(node.value, place)

    def sequence(self, place: Place, depth: int, flow: bool) -> list[Node]:
        items: list[Node] = []
        while not isinstance(event := next(self.events), yaml.SequenceEndEvent):
            items.append(self.compose(event, within(place, len(items), _line(event)), depth, flow))
        return items

    def mapping(self, place: Place, depth: int, flow: bool) -> dict[str, Node]:
        entries: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            line = _line(event)
            if not isinstance(event, yaml.ScalarEvent):
                raise InputError("a key must be plain text", place._replace(line=line))
            key = event.value.strip()
            node = self.compose(next(self.events), within(place, key, line), depth, flow)
            if key in entries:
                raise node.error(f"'{key}' is given twice", f"The first is on line {entries[key].place.line}.")
            if key == "<<":
                for source in node.value if isinstance(node.value, list) else [node]:
                    merged = source.named() | merged
            else:
                entries[key] = node
        return merged | entries

    def explain(self, error: yaml.MarkedYAMLError) -> InputError:
        mark = error.problem_mark or error.context_mark
        problem = error.problem or "unknown problem"
        lines = self.lines
        line = min(mark.line, len(lines) - 1) if mark else 0
        if "nesting depth" in problem:
            return NESTING.exceeded(Place(self.file, line + 1))
        # A value inside {} that is not quoted, and holds an index.
        for value in re.finditer(r"""[{,]\s*(\w+): +(?=[^\s'"\[{])""", lines[line][:1000]):
            if cause := _split_expression(lines[line][value.end() :], Place(self.file, line + 1, value[1])):
                return cause
        if "\t" in lines[line][: len(lines[line]) - len(lines[line].lstrip())]:
            hint = "Indent with spaces: YAML does not allow tabs there."
        elif lines[line].lstrip().startswith("```"):
            hint = "Remove the lines with ```, which come from Markdown."
        elif error.context and error.context_mark and "block" not in error.context:
            hint = f"Check that what opens on line {error.context_mark.line + 1} is closed, and quoted if need be."
        else:
            hint = "Check the indentation, and that each key is followed by ': '."
        return InputError(f"not valid YAML: {problem}", Place(self.file, line + 1), hint)


def _split_expression(rest: str, place: Place) -> InputError | None:
    """The error for a value at the start of `rest` that YAML has cut up, if it is one."""
    depth = end = 0
    while end < len(rest) and (depth or rest[end] not in ",}]"):
        depth += (rest[end] in "([") - (rest[end] in ")]")
        end += 1
    whole = rest[:end].strip().replace('"', "'")
    if depth or not re.search(r"[,\[]", whole):
        return None
    message = "inside {} or [], YAML splits an unquoted expression at its commas and brackets"
    return InputError(message, place, f'Put it in quotes: "{whole}"')
