"""Writing a device so that people can read and edit it: as a file with no base, or as a part of a scenario."""

from __future__ import annotations

import json
import os
import re
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from clsim.files.output import write_text
from clsim.files.text import StrPath
from clsim.files.yaml_text import printable, scalar
from clsim.model.catalog import load_device
from clsim.model.device import FORMAT, KEYS, SOURCES, Device

_WIDTH, _COMMENT_COLUMN = 120, 36
_PLAIN = re.compile(r"(?!null$)\w[\w./+-]*( [\w./+%-]+)*", re.ASCII | re.IGNORECASE)


def write_device(path: StrPath, device: Device, named: bool = True) -> None:
    write_text(path, device_text(device, named))


def device_text(device: Device, named: bool = True) -> str:
    """Each key comes with what it means. Unless `named`, the device will take the name of its file."""
    about = {"format": FORMAT, "name": device.name if named else "", "description": device.about.description}
    about["architecture"] = device.architecture
    lines = _block({key: value for key, value in about.items() if value})
    lines.append("")
    opened = ""
    for name, value in device.settings().items():
        section, _, key = name.rpartition(".")
        if section != opened:
            lines.append(f"{section}:")
            opened = section
        lines += _explained(f"{'  ' * bool(section)}{key}: {flow(value)}", KEYS[name].described)
    marks = {mark: _marked(device, mark) for mark in SOURCES}
    for key, entries in (("sources", marks), ("variation", device.about.variation), ("fitted", device.about.fitted)):
        if entries := {name: value for name, value in entries.items() if value}:
            lines += ["", *_block({key: entries})]
    return "\n".join(lines) + "\n"


def device_entries(device: Device, folder: Path | None) -> list[str]:
    """The lines under a scenario's `device`: the device's own file as a base, and whatever differs from it.

    `folder` is the scenario's. Without one, the path of that file is absolute.
    """
    settings, lines = device.settings(), []
    if origin := device.about.origin:
        path = os.path.relpath(Path(origin).resolve(), folder.resolve()) if folder else os.path.abspath(origin)
        lines.append(f"base: {scalar(path) if origin in device.files else origin}")
        base = load_device(origin).settings()
        settings = {key: value for key, value in (dict.fromkeys(base) | settings).items() if base.get(key) != value}
    else:
        settings = {"compute_units": device.compute_units} | settings
    sections: dict[str, list[str]] = {}
    for key, value in settings.items():
        section, _, name = key.rpartition(".")
        sections.setdefault(section, []).append(f"{name}: {flow(value)}")
    lines += sections.pop("", [])
    for name, entries in sections.items():
        line = f"{name}: {{{', '.join(entries)}}}"
        lines += [line] if len(line) + 4 <= _WIDTH else [f"{name}:", *(f"  {entry}" for entry in entries)]
    return lines


def _explained(line: str, meaning: str) -> list[str]:
    beside = f"{line + ' ':{_COMMENT_COLUMN}} # {meaning}"
    if len(beside) <= _WIDTH:
        return [beside]
    indent = "  " * line.startswith(" ") + "# "
    return [*textwrap.wrap(meaning, _WIDTH, initial_indent=indent, subsequent_indent=indent), line]


def _marked(device: Device, mark: str) -> list[str]:
    """Keys are named one by one: a section's mark would pass to whatever is added to it by hand."""
    return [name for name in device.settings() if device.about.sources.get(name) == mark]


def _block(entries: Mapping[str, Any], indent: str = "") -> list[str]:
    lines = []
    for key, value in entries.items():
        head = f"{indent}{flow(key)}:"
        if isinstance(value, Mapping) and value:
            lines += [head, *_block(value, indent + "  ")]
        else:  # YAML joins the lines of a list or a text again, at single spaces
            text = f"{head} {flow(value)}"
            folded = textwrap.wrap(
                text, _WIDTH, subsequent_indent=indent + "    ", break_long_words=False, break_on_hyphens=False
            )
            lines += folded if "  " not in text.strip() and len(folded[0]) > len(head) else [text]
    return lines


def flow(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(flow, value))}]"
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{flow(key)}: {flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, bool) or value is None:
        return json.dumps(value)
    return str(value) if _PLAIN.fullmatch(str(value)) else json.dumps(printable(str(value)), ensure_ascii=False)
