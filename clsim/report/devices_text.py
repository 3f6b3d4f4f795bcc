"""Devices, for the terminal."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from clsim.model.device import KEYS
from clsim.report.terminal import say
from clsim.report.text import NOTHING
from clsim.timeline.summary import Summary
from clsim.traces.device_file import flow

_WIDTH = 100


def print_devices(devices: Sequence[Summary]) -> None:
    for device in devices:
        marks = Counter(key["source"] for name, key in device["keys"].items() if KEYS[name].typical)
        times = ", ".join(f"{count} {mark}" for mark, count in marks.most_common()) or "none"
        say(f"{device['name']}  (times and rates: {times})", "bold")
        _paragraph(device["description"], "  ")
    say()
    say("clsim devices NAME shows one. clsim devices --clinfo FILE -o DEVICE.yaml makes one of your own.")


def print_device(device: Summary) -> None:
    say(device["name"], "bold")
    _paragraph(device["description"], "  ")
    say()
    rows = [
        [name, key["source"] or (NOTHING if key["written"] is not None else "default"), _shown(key)]
        for name, key in device["keys"].items()
    ]
    width = max((len(row[0]) for row in rows), default=0)
    for name, source, value in rows:  # not a table, which would shorten long values
        say(f"  {name:{width}}  {source:8}  {value}")
    if not device["device_enqueue"]:
        say()
        say("  It has no device-side enqueue.")
    if device["fitted"]:
        say()
        _print_record({"fitted": device["fitted"]}, "  ")


def _shown(key: Summary) -> str:
    if key["written"] is None and key["value"] is None:
        return "none"
    return flow(key["value"] if key["written"] is None else key["written"])


def _print_record(record: Mapping[str, Any], indent: str) -> None:
    for name, value in record.items():
        if isinstance(value, Mapping):
            say(f"{indent}{name}:")
            _print_record(value, indent + "  ")
        else:
            _paragraph(f"{name}: {', '.join(map(str, value)) if isinstance(value, list) else value}", indent, "    ")


def _paragraph(text: str, indent: str, hang: str = "") -> None:
    for line in textwrap.wrap(text, _WIDTH, initial_indent=indent, subsequent_indent=indent + hang):
        say(line)
