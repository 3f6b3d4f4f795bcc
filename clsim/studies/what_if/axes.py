"""The values that a study gives to a key: lists and ranges, and the grids and samples made of them."""

from __future__ import annotations

import contextlib
import itertools
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from clsim.errors import InputError, Place
from clsim.files.limits import POINTS
from clsim.files.nodes import Node, fold
from clsim.files.yaml_reader import parse_yaml
from clsim.model.catalog import read_device
from clsim.model.device import KEYS, Device
from clsim.model.expressions import ANY, expression
from clsim.model.loading import load, split_key
from clsim.model.scenario import Scenario
from clsim.model.scope import Scope
from clsim.studies.running.point_keys import current, device_key, name_on_device
from clsim.timeline.statistics import tidy

_RANGE = re.compile(r"""([^'"{\[]*?)\.\.(?![/\\])(.*?)(?::(.*))?""")
_BYTES = re.compile(r"\d\s*([KMG]i)?B\b", re.IGNORECASE)
_RANGES = "Ranges look like 1..8, 0..10us:2us (in steps) or 1KiB..1MiB:x2 (doubling)."


class Value(NamedTuple):
    """`setting` is for `load`. `cell` is for a table: a number, in ns or bytes, or else text."""

    setting: Any
    cell: Any


class Span(NamedTuple):
    """From `low` to `high`, both included: by adding `step`, or multiplying by `factor`, if either is given."""

    low: float
    high: float
    step: float | None
    factor: float | None


Point = dict[str, Value]


class Axis:
    """`unit` is `time`, `size` or `number`. `span` is set if one range is all that was given."""

    def __init__(self, key: str, given: Any, scenario: Scenario | None, folder: Path = Path()) -> None:
        self.key = key
        self.place = given.place if isinstance(given, Node) else Place(key=key)
        self.unit, self.is_whole = _kind_of(key, scenario) if scenario else ("number", True)
        self._folder = folder
        self._takes_devices = scenario is not None and (found := device_key(key)) is not None and not found.name
        self._parts = [self._part(entry) for entry in _entries(given, self.place)]
        if not self._parts:
            raise InputError("there are no values", self.place, f"For example: {key}=1,2,4")
        self.span = self._parts[0] if len(self._parts) == 1 and isinstance(self._parts[0], Span) else None
        if scenario is None:
            return
        is_fraction = (current(key, scenario) or 0) % 1  # then some fractions are legal, even if not all
        if self.span and not (self.is_whole or is_fraction or self.span.step or self.span.factor):
            self._keep_to_whole_numbers(self.span, scenario)

    @property
    def devices(self) -> list[Device]:
        return [part.setting for part in self._parts if isinstance(part, Value) and isinstance(part.setting, Device)]

    def values(self) -> list[Value]:
        """In the order given, and each once."""
        found: dict[Any, Value] = {}
        for part in self._parts:
            for value in [part] if isinstance(part, Value) else map(self.at, self._steps(part)):
                if isinstance(value.setting, Device) and value.cell in found:
                    raise InputError(f"two devices are named '{value.cell}'", self.place, "Give each its own name.")
                found.setdefault(value.cell, value)
        return list(found.values())

    def examples(self) -> list[Value]:
        """All of its values, or of a plain range the ends and the middle."""
        span = self.span
        if span and not (span.step or span.factor):
            return [self.at(number) for number in (span.low, span.high, (span.low + span.high) / 2)]
        return self.values()

    def at(self, number: float) -> Value:
        number = round(number) if self.is_whole else tidy(number)
        return Value(Node(f"{number}{'ns' if self.unit == 'time' else ''}", self.place), number)

    def sampled(self, shares: Sequence[float]) -> list[Value]:
        """For shares of the way along it, from 0 up to 1. A range counts as a whole, without its steps."""
        if not self.span:
            values = self.values()
            return [values[int(share * len(values))] for share in shares]
        low = self.span.low
        high = self.span.high + self.is_whole
        found = [low * (high / low) ** s if self.span.factor else low + (high - low) * s for s in shares]
        return [self.at(math.floor(number) if self.is_whole else float(f"{number:.6g}")) for number in found]

    def _keep_to_whole_numbers(self, span: Span, scenario: Scenario) -> None:
        """However the ends are written, a search among fractions that the scenario refuses would find nothing."""
        low = math.ceil(span.low)
        high = math.floor(span.high)
        try:
            load(scenario, set={self.key: self.at(span.low + min(span.high - span.low, 1) / math.pi).setting})
        except InputError as error:
            if "whole number" in error.message and low <= high:
                self.is_whole = True
                self.span = Span(low, high, None, None)
                self._parts = [self.span]

    def _part(self, entry: Node | Device) -> Value | Span:
        if self._takes_devices and "count" not in _keys_in(entry):
            return _device(entry, self._folder)
        if isinstance(entry, Device):
            raise InputError("a device is a value of the keys 'device' and 'devices.NAME' only", self.place)
        if isinstance(entry.value, str) and (match := _RANGE.fullmatch(entry.value.strip())):
            return self._span(entry, *match.groups())
        number = self._number(entry)
        if number and expression(entry, ANY, Scope()).term.unit != (self.unit == "time"):
            number = None  # or 1000 would pass for 1us
        return Value(entry, _text(entry.plain()) if number is None else number)

    def _number(self, node: Node) -> float | None:
        """The number that the text stands for, if any. An axis with no unit yet takes the one that it shows."""
        if isinstance(node.value, str) and not node.value.strip()[:1].isalpha():
            with contextlib.suppress(InputError):
                value = expression(node, ANY, Scope())
                if not value.varies and type(value.value) in (int, float):
                    if self.unit == "number" and (value.term.unit == 1 or _BYTES.search(node.value)):
                        self.unit = "time" if value.term.unit == 1 else "size"
                    return tidy(value.value)
        return None

    def _span(self, entry: Node, low_text: str, high_text: str, by: str | None) -> Span:
        multiplies = by is not None and by.strip()[:1] in ("x", "X", "*", "×")
        texts = [low_text, high_text] + ([] if by is None else [by.strip()[multiplies:]])
        nodes = [Node(text.strip(), entry.place) for text in texts]
        numbers = [number for node in nodes if (number := self._number(node)) is not None]
        if len(numbers) < len(texts) or "..." in entry.value:
            raise entry.error(f"cannot read '{entry.value}' as a range of numbers", _RANGES)
        low, high, step = [*numbers, 0][:3]
        measures = nodes[: 2 if multiplies else 3]
        if self.unit == "time" and any(expression(node, ANY, Scope()).term.unit == 0 for node in measures):
            raise entry.error(f"each time in '{entry.value}' needs its unit: ns, us, ms or s", _RANGES)
        if self.unit != "time" and any(expression(node, ANY, Scope()).term.unit == 1 for node in nodes):
            raise entry.error(f"'{entry.value}' has a time, but {self.key} is a size", _RANGES)
        if low > high:
            raise entry.error(f"the range '{entry.value}' is empty", "Give its lower end first.")
        if by is not None and (step <= (1 if multiplies else 0) or (multiplies and low <= 0)):
            raise entry.error(f"the range '{entry.value}' never reaches its end", _RANGES)
        fractional = any(number != int(number) for number in numbers[: len(measures)])
        fractional |= self.unit == "number" and "." in low_text + high_text
        self.is_whole = not fractional and (self.is_whole or self.unit != "number")
        return Span(low, high, None if multiplies else step or None, step if multiplies else None)

    def _steps(self, span: Span) -> list[float]:
        low, high, step, factor = span
        if not (step or factor) and not (self.unit == "number" and low == int(low) and high == int(high)):
            raise InputError("this range needs a step", self.place, _RANGES)
        steps = math.log(high / low, factor) if factor else (high - low) / (step or 1)
        POINTS.check(steps, self.place)
        return [low * factor**k if factor else low + k * (step or 1) for k in range(int(steps + 1e-9) + 1)]


def grid(axes: Sequence[Axis]) -> list[Point]:
    """Every combination. The last axis changes fastest."""
    values = [axis.values() for axis in axes]
    POINTS.check(math.prod(map(len, values)), axes[0].place)
    return [dict(zip((axis.key for axis in axes), point, strict=True)) for point in itertools.product(*values)]


def sample(axes: Sequence[Axis], count: int, seed: int) -> list[Point]:
    """A Latin hypercube: on every axis, each of `count` equal parts has one point."""
    from scipy.stats import qmc

    POINTS.check(count, Place(key="samples"))
    shares = qmc.LatinHypercube(len(axes), rng=seed % 2**64).random(count).T.tolist()
    columns = [axis.sampled(own) for axis, own in zip(axes, shares, strict=True)]
    return [dict(zip((axis.key for axis in axes), point, strict=True)) for point in zip(*columns, strict=True)]


def settings_of(point: Point) -> dict[str, Any]:
    return {key: value.setting for key, value in point.items()}


def varies_device(keys: Sequence[str]) -> bool:
    return any(device_key(key) for key in keys)


def _kind_of(key: str, scenario: Scenario) -> tuple[str, bool]:
    """The unit that the key suggests, and whether it takes whole numbers only."""
    parts = split_key(key) or [""]
    described = KEYS.get(name_on_device(key))
    if described:
        kind = described.kind.name
        return kind if kind in ("time", "size") else "number", kind != "number"
    if fold(parts[0]) == "params":
        param = scenario.params.get(parts[-1])
        is_time = param is not None and param.term.unit == 1
        return "time" if is_time else "number", not isinstance(current(key, scenario), float)
    last = fold(parts[-1])
    return "size" if last in ("size", "local_memory") else "number", last not in ("scale", "bandwidth")


def _entries(given: Any, place: Place) -> list[Node | Device]:
    if isinstance(given, list | tuple) and not isinstance(given, Node):
        return [entry if isinstance(entry, Device) else Node.of(entry, place) for entry in given]
    if isinstance(given, Device):
        return [given]
    node = Node.of(given, place)
    if isinstance(node.value, str):
        return [Node(text, node.place) for text in _split(node)]
    if isinstance(node.value, tuple):
        return [Node.of(number, place) for number in node.value]
    return list(node.items())


def _split(node: Node) -> list[str]:
    """At the commas that are outside brackets and quotes."""
    texts = [""]
    depth = 0
    for token in re.findall(r"""'[^']*'|"[^"]*"|.""", node.value, re.DOTALL):
        depth += (token in "([{") - (token in ")]}")
        if token == "," and not depth:
            texts.append("")
        else:
            texts[-1] += token
    texts = [text.strip() for text in texts]
    if not all(texts):
        raise node.error(f"a value is missing in '{node.value}'", "Remove the comma that is too many.")
    if any(re.match(r"0\d", text) for text in texts):
        raise node.error(f"a number in '{node.value}' has a leading zero", "Write thousands with no separator.")
    return texts


def _keys_in(entry: Node | Device) -> list[str]:
    """Those of a value that is a mapping, or the text of one."""
    written = None if isinstance(entry, Device) else entry.plain()
    if isinstance(written, str) and written.startswith("{"):
        written = parse_yaml(written, "device")[0].plain()
    return [fold(key) for key in written] if isinstance(written, dict) else []


def _device(entry: Node | Device, folder: Path) -> Value:
    if isinstance(entry, Device):
        return Value(entry, entry.name)
    written = entry.plain()
    if isinstance(written, str) and written.startswith("{"):
        entry = Node.of(parse_yaml(written, "device")[0].plain(), entry.place)
    device = read_device(entry, folder)
    return Value(device, device.name if isinstance(entry.value, dict) and "name" in entry.value else _text(written))


def _text(plain: Any) -> str:
    if isinstance(plain, dict):
        return "{" + ", ".join(f"{key}: {_text(value)}" for key, value in plain.items()) + "}"
    if isinstance(plain, list | tuple):
        return "[" + ", ".join(map(_text, plain)) + "]"
    return "none" if plain is None else getattr(plain, "__name__", None) or str(plain).strip()
