"""The answers of `clsim devices`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from clsim.model.dump import inline
from clsim.report.blocks import Left, Report, Section, Table, Text
from clsim.report.text import NOTHING, counted
from clsim.timeline.summary import Summary

if TYPE_CHECKING:
    from clsim.report.blocks import Block


_COLUMNS = [
    *(Left("device"), Left("architecture"), "units", "FP32\nTFLOP/s", "DRAM\nGB/s"),
    *(Left("device-side\nenqueue"), Left("times\nand rates")),
]


def describe_list(devices: Sequence[Summary]) -> Report:
    """A row for each device. One that is only another's chip under a second runtime is named in that one's row."""
    names = {device["name"] for device in devices}
    shown = [
        each for each in devices if each["fitted"] or each["name"].rpartition("-")[0] not in names & {each["chip"]}
    ]
    rows = []
    for device in shown:
        others = [each["name"] for each in devices if each["chip"] == device["name"] and each["device_enqueue"]]
        enqueue = f"with {others[0].removeprefix(device['name'])}" if others else "no"
        keys = {name: key["value"] for name, key in device["keys"].items()}
        flops, bandwidth = device["peak_flops"], keys.get("rates.bytes_per_device")
        rows.append(
            [
                *(device["name"], device["architecture"] or NOTHING, str(keys["compute_units"])),
                f"{flops / 1e12:.1f}" if flops else NOTHING,
                f"{bandwidth / 1e9:,.0f}" if bandwidth else NOTHING,
                "yes" if device["device_enqueue"] else enqueue,
                "measured" if device["fitted"] else "assumed" if device["assumed"] else NOTHING,
            ]
        )
    hint = "clsim devices WORD searches this list, clsim devices NAME shows one, and --clinfo FILE makes your own."
    return Report("devices", counted(len(shown), "device"), [Table(_COLUMNS, rows, [hint])])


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
    if key["reference"]:
        remarks.append(f"from {key['reference']}")
    if key["variation"]:
        remarks.append("{} to {} between machines".format(*key["variation"]))
    return f"  ({'; '.join(remarks)})" if remarks else ""


def _record(record: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for name, value in record.items():
        if isinstance(value, Mapping):
            yield from _record(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}: {', '.join(map(str, value)) if isinstance(value, list) else value}"
