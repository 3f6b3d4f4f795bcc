"""Devices, for the terminal."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import Any

from clsim.model.device import KEYS
from clsim.model.dump import inline
from clsim.report.terminal import say
from clsim.report.text import NOTHING
from clsim.timeline.summary import Summary


def print_entry(device: Summary) -> None:
    """A device in the list of all."""
    marks = Counter(key["source"] for name, key in device["keys"].items() if KEYS[name].typical)
    times = ", ".join(f"{count} {mark}" for mark, count in marks.most_common()) or "none"
    say(f"{device['name']}  (times and rates: {times})", "bold")
    _describe(device)


def print_device(device: Summary) -> None:
    """A device's keys, each with its value and where that came from."""
    say(device["name"], "bold")
    _describe(device)
    say()
    rows = [
        [name, key["source"] or (NOTHING if key["written"] is not None else "default"), _shown(key) + _remarks(key)]
        for name, key in device["keys"].items()
    ]
    width = max((len(row[0]) for row in rows), default=0)
    for name, source, value in rows:  # not a table, which would shorten long values
        say(f"  {name:{width}}  {source:9}  {value}")
    if not device["device_enqueue"]:
        say()
        say("  It has no device-side enqueue.")
    if device["fitted"]:
        say()
        _print_record({"fitted": device["fitted"]}, "  ")


def _shown(key: Summary) -> str:
    if key["written"] is None and key["value"] is None:
        return "none"
    return inline(key["value"] if key["written"] is None else key["written"])


def _remarks(key: Summary) -> str:
    remarks = ["empirical"] if key["empirical"] else []
    if key["variation"]:
        remarks.append("{} to {} between machines".format(*key["variation"]))
    return f"  ({'; '.join(remarks)})" if remarks else ""


def _print_record(record: Mapping[str, Any], indent: str) -> None:
    for name, value in record.items():
        if isinstance(value, Mapping):
            say(f"{indent}{name}:")
            _print_record(value, indent + "  ")
        else:
            say(f"{indent}{name}: {', '.join(map(str, value)) if isinstance(value, list) else value}")


def _describe(device: Summary) -> None:
    if words := device["description"].split():
        say("  " + " ".join(words))
