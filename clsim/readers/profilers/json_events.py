"""Reading a JSON trace one event at a time: it may be huge, unclosed, cut short or badly escaped."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from clsim.errors import InputError, Place
from clsim.readers import stamps

Event = dict[str, Any]

_COMMENT = r"(?://|#|```).*"  # or the fence of a block that was copied from a page
_OPENING = re.compile(rf'(?:\s|{_COMMENT})*+(\[\s*([{{\]]|$)|\{{\s*["}}])')
_GAP = re.compile(rf"[\s,]*+(?:{_COMMENT}[\s,]*+)*+")
_LONGEST_REPAIRED = 2**13  # characters in a line; a repair takes quadratic time
_COLON = re.compile(r"\s*:\s*")
_NAME = re.compile(r'("(?:name|tid)"\s*:\s*)"(.*?)"(?=\s*(?:,\s*"\w+"\s*:|\}+\s*,?\s*$))')


class Decimals(str):
    """A JSON number with a fraction, as written. A float would lose nanoseconds, and make 3.10 into 3.1."""

    __slots__ = ()


def is_json(text: str) -> bool:
    return _OPENING.match(text) is not None


def label(value: object) -> str:
    """An id as text, the same for `7`, `7.0` and `"7"`."""
    return str(value).removesuffix(".0")


def nanoseconds(microseconds: object) -> int:
    """Raises ValueError for anything but a number."""
    return microseconds * 1000 if type(microseconds) is int else stamps.scaled(str(microseconds), 3)


def interval(event: Event) -> tuple[int, int]:
    start = nanoseconds(event["ts"])
    return start, start + nanoseconds(event["dur"])


class Events:
    """The events of a bare array, or of an object's `traceEvents`. Its other keys gather in `properties`."""

    def __init__(self, text: str, file: str) -> None:
        self.properties: dict[str, Any] = {}
        self.was_cut = False  # in the middle of an event
        self.was_left_open = False  # an object; bare arrays are often so by design
        self._text = text
        self._file = file
        self._at = 0
        self._decode = json.JSONDecoder(parse_float=Decimals, strict=False).raw_decode
        self._by_line = False

    def place(self) -> Place:
        """Where the latest event begins."""
        return Place(self._file, self._text.count("\n", 0, self._at) + 1)

    def __iter__(self) -> Iterator[Event]:
        text = self._text
        try:
            # Runs that were appended to one file follow one another.
            while (opening := self._skip()) in ("[", "{"):
                yield from self._array() if opening == "[" else self._object()
            if opening:
                raise json.JSONDecodeError("Extra data", text, self._at)
        except json.JSONDecodeError as error:
            rest = text[error.pos :].strip()
            if "\n" in rest or '"ph"' in rest[1:] or error.msg == "Extra data":
                raise InputError(f"the JSON is damaged: {error.msg}", Place(self._file, error.lineno)) from None
            self.was_cut = True
        except (RecursionError, ValueError):
            raise InputError("the JSON is nested too deeply or has too long a number", self.place()) from None

    def _skip(self, characters: int = 0) -> str:
        """Move on to the next thing, past commas too, and give its first character."""
        self._at = _GAP.match(self._text, self._at + characters).end()  # type: ignore[union-attr]
        return self._text[self._at : self._at + 1]

    def _object(self) -> Iterator[Event]:
        self._skip(1)
        while self._skip() not in ("}", ""):
            key, end = self._decode(self._text, self._at)
            colon = _COLON.match(self._text, end)
            if not colon or not isinstance(key, str):
                raise json.JSONDecodeError("Expecting a key and ':'", self._text, end)
            self._at = colon.end()
            if key == "traceEvents" and self._text.startswith("[", self._at):
                yield from self._array()
            else:
                self.properties[key], self._at = self._decode(self._text, self._at)
        self.was_left_open = self._at >= len(self._text)
        self._at += 1

    def _array(self) -> Iterator[Event]:
        following = self._skip(1)
        while following not in ("]", ""):
            event, end = self._event()
            if isinstance(event, dict):
                yield event
            following = self._skip(end - self._at)
        self._at += 1

    def _event(self) -> tuple[object, int]:
        if not self._by_line:
            try:
                return self._decode(self._text, self._at)
            except json.JSONDecodeError:
                # Each error counts the lines before it, which is too slow to repeat for every event.
                self._by_line = True
        end = self._text.find("\n", self._at)
        end = len(self._text) if end < 0 else end
        line = self._text[self._at : end]
        for attempt in range(2 if len(line) <= _LONGEST_REPAIRED else 1):
            try:
                # The Intercept Layer writes names, paths among them, without escaping.
                event, length = self._decode(_NAME.sub(_escaped, line) if attempt else line)
            except json.JSONDecodeError:
                continue
            self._by_line = attempt > 0 or len(line) < length + 8
            return event, end if attempt else self._at + length
        return self._decode(self._text, self._at)


def _escaped(match: re.Match[str]) -> str:
    return match[1] + json.dumps(match[2])
