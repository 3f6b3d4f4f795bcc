"""Scenarios and devices as YAML that people will read and edit. `load` reads from it what it would from the mapping."""

from __future__ import annotations

import functools
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import yaml

_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_WIDTH = 120
#: The emitter breaks a line only once it is past this column.
_BREAK_AFTER = 104
#: A mapping that is too long for one line gets a line for each key, unless it has many short entries.
_MANY_KEYS, _SHORT_ENTRY, _FEW_FORMULAS = 12, 24, 2
#: Text that clsim reads in the same way with or without quotes, and that no other reader would alter.
_NUMBER_OR_TRUTH = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?(e[+-]\d+)?|true|false", re.ASCII)
_RESOLVER: Any = yaml.resolver.Resolver()


class Commented(str):
    """A key with a comment, as in `{Commented("scale", "multiplies every time"): 1}`. Not for keys inside lists."""

    comment: str

    def __new__(cls, key: str, comment: str = "") -> Commented:
        self = super().__new__(cls, key)
        self.comment = comment
        return self


class Sharing(dict[str, Any]):
    """A mapping of `shared` and `own` entries. Of all with one `anchor`, only the first has `shared` written out."""

    def __init__(self, anchor: str, shared: Mapping[str, Any], own: Mapping[str, Any]) -> None:
        super().__init__({**shared, **own})
        self.anchor = anchor
        self.shared = shared
        self.own = own


def dump(mapping: Mapping[str, Any], heading: Iterable[str] = ()) -> str:
    """The mapping as YAML, under a comment for each text of `heading`. One that starts with "- " is a list's item."""
    lines = [line for text in heading for line in _comment(text)]
    return "\n".join([*lines, *_Writer().lines(mapping, 0), ""])


def inline(value: Any) -> str:
    """A value as YAML on one line."""
    writer = _Writer()
    events: list[Any] = []
    writer.add([value], events, 0, is_section=False)
    events[0].flow_style = True
    return _emit(events, 2**30).strip()[1:-1]


def duration(ns: int) -> str:
    """Exact, in the largest unit that leaves a whole part."""
    for unit, digits in (("s", 9), ("ms", 6), ("us", 3)):
        whole, fraction = divmod(ns, 10**digits)
        if whole:
            return f"{whole}.{fraction:0{digits}}".rstrip("0").rstrip(".") + unit
    return f"{ns}ns"


class _Writer:
    """Chooses each collection's style. PyYAML writes no comments, so it is given a commented entry at a time."""

    def __init__(self) -> None:
        self._anchors: set[str] = set()

    def lines(self, mapping: Mapping[str, Any], indent: int) -> Iterator[str]:
        margin = " " * indent
        for key, value in mapping.items():
            is_split = _has_comments(value)
            events: list[Any] = [yaml.MappingStartEvent(None, None, True, flow_style=False), _text(key, is_key=True)]
            if is_split:
                events.append(yaml.ScalarEvent(None, None, (True, True), ""))
            else:
                self.add(value, events, indent + len(key) + 2, is_section=not indent)
            own = _emit([*events, yaml.MappingEndEvent()], _BREAK_AFTER - indent).splitlines()
            own = [margin + line.rstrip() for line in own]
            if comment := _printable(getattr(key, "comment", "")):
                beside = f"{own[0]}  # {comment}"
                own = [beside] if len(own) == 1 and len(beside) <= _WIDTH else [*_comment(comment, margin), *own]
            yield from own
            if is_split:
                yield from self.lines(value, indent + 2)

    def add(self, value: Any, events: list[Any], column: int, is_section: bool = False) -> int:
        """Append the events of a value that starts near `column`. Returns its length on one line, roughly."""
        if hasattr(value, "tolist"):
            value = value.tolist()
        if isinstance(value, str):
            events.append(_text(value, is_key=False))
        elif isinstance(value, Mapping):
            return self._mapping(value, events, column, is_section)
        elif isinstance(value, list | tuple | range):
            return self._sequence(value, events, column)
        elif value is None or isinstance(value, bool | int | float):
            events.append(yaml.ScalarEvent(None, None, (True, True), "null" if value is None else str(value).lower()))
        else:
            events.append(_text(str(value), is_key=False))
        return len(events[-1].value)

    def _mapping(self, mapping: Mapping[str, Any], events: list[Any], column: int, is_section: bool) -> int:
        start = yaml.MappingStartEvent(None, None, True)
        events.append(start)
        length = 0
        if isinstance(mapping, Sharing):
            events.append(yaml.ScalarEvent(None, None, (True, True), "<<"))
            if mapping.anchor in self._anchors:
                events.append(yaml.AliasEvent(mapping.anchor))
            else:
                self._anchors.add(mapping.anchor)
                first = len(events)
                length = self.add(mapping.shared, events, column)
                events[first].anchor = mapping.anchor
            mapping = mapping.own
        holds_steps = False
        for key, item in mapping.items():
            events.append(_text(str(key), is_key=True))
            first = len(events)
            length += len(str(key)) + 4 + self.add(item, events, column + 2)
            holds_steps |= getattr(events[first], "flow_style", True) is False
        events.append(yaml.MappingEndEvent())
        is_dense = len(mapping) > _MANY_KEYS and length < _SHORT_ENTRY * len(mapping)
        # The emitter would break formulas at their spaces.
        is_dense &= sum(isinstance(item, str) and " " in item for item in mapping.values()) <= _FEW_FORMULAS
        fits = column + length <= _BREAK_AFTER or is_dense
        start.flow_style = not mapping or (fits and not holds_steps and not is_section)
        return length

    def _sequence(self, items: Iterable[Any], events: list[Any], column: int) -> int:
        start = yaml.SequenceStartEvent(None, None, True, flow_style=True)
        events.append(start)
        length = 2
        for item in items:
            own = self.add(item, events, column + 2)
            length += own + 2
            if isinstance(item, Mapping) or own > _WIDTH // 2:
                start.flow_style = False
        events.append(yaml.SequenceEndEvent())
        return length


def _emit(events: list[Any], width: int) -> str:
    framed = [yaml.StreamStartEvent(), yaml.DocumentStartEvent(), *events, yaml.DocumentEndEvent()]
    text: str = yaml.emit([*framed, yaml.StreamEndEvent()], Dumper=_DUMPER, width=width, allow_unicode=True)
    return text


@functools.lru_cache(maxsize=4096)
def _text(text: str, is_key: bool) -> yaml.ScalarEvent:
    """Text that YAML would take for something else, such as `no` or `010`, is quoted."""
    text = _printable(str(text))
    is_text = _RESOLVER.resolve(yaml.ScalarNode, text, (True, False)) == _RESOLVER.DEFAULT_SCALAR_TAG
    may_be_plain = is_text or (not is_key and bool(_NUMBER_OR_TRUTH.fullmatch(text)))
    return yaml.ScalarEvent(None, None, (may_be_plain, True), text)


def _has_comments(value: Any) -> bool:
    return isinstance(value, Mapping) and any(isinstance(k, Commented) or _has_comments(v) for k, v in value.items())


def _comment(text: str, margin: str = "") -> list[str]:
    hanging = f"{margin}#   " if text.startswith("- ") else f"{margin}# "
    return textwrap.wrap(_printable(text), _WIDTH, initial_indent=f"{margin}# ", subsequent_indent=hanging)


def _printable(text: str) -> str:
    return text if text.isprintable() else "".join(each if each.isprintable() else " " for each in text)
