"""The answers of `clsim devices`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from clsim.model.device import KEYS
from clsim.model.dump import inline
from clsim.report.blocks import Left, Report, Section, Table, Text
from clsim.report.text import NOTHING
from clsim.timeline.summary import Summary

if TYPE_CHECKING:
    from clsim.report.blocks import Block


def describe_entry(device: Summary) -> Report:
    """A device in the list of all."""
    marks = Counter(key["source"] for name, key in device["keys"].items() if KEYS[name].typical)
    times = ", ".join(f"{count} {mark}" for mark, count in marks.most_common()) or "none"
    return Report("devices", f"{device['name']}  (times and rates: {times})", _description(device))


def describe(device: Summary) -> Report:
    """A device's keys, each with its value and where that came from."""
    rows = [
        [name, key["source"] or (NOTHING if key["written"] is not None else "default"), _shown(key) + _remarks(key)]
        for name, key in device["keys"].items()
    ]
    blocks = [*_description(device), Table([Left("key"), Left("source"), Left("value")], rows)]
    if not device["device_enqueue"]:
        blocks.append(Text("It has no device-side enqueue."))
    if device["fitted"]:
        blocks.append(Section("fitted:", [*map(Text, _record(device["fitted"]))]))
    return Report("devices", device["name"], blocks)


def _description(device: Summary) -> list[Block]:
    words = device["description"].split()
    return [Text(" ".join(words))] if words else []


def _shown(key: Summary) -> str:
    if key["written"] is None and key["value"] is None:
        return "none"
    return inline(key["value"] if key["written"] is None else key["written"])


def _remarks(key: Summary) -> str:
    remarks = ["empirical"] if key["empirical"] else []
    if key["variation"]:
        remarks.append("{} to {} between machines".format(*key["variation"]))
    return f"  ({'; '.join(remarks)})" if remarks else ""


def _record(record: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for name, value in record.items():
        if isinstance(value, Mapping):
            yield from _record(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}: {', '.join(map(str, value)) if isinstance(value, list) else value}"
