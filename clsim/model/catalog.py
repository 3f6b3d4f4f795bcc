"""Finding and reading devices: built-in names, files and mappings, each perhaps on a base."""

from __future__ import annotations

import functools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from clsim.errors import InputError, Place, suggest
from clsim.files.limits import NESTING
from clsim.files.nodes import Node
from clsim.files.text import StrPath
from clsim.files.yaml_reader import read_yaml
from clsim.model.device import FORMAT, KEYS, SOURCES, About, Device, check_format

DeviceLike = Device | StrPath | Mapping[str, Any]

ABOUT = {
    "format": "The version of the file format. The default is 1.",
    "name": "The default is the file's stem.",
    "description": "Free text.",
    "base": "A device to start from: a built-in name, or a path relative to this file.",
    "sources": "Lists of keys or sections, under `measured`, `driver`, `published` and `assumed`.",
    "variation": "For keys that differ between machines with this device: the lowest and highest value seen.",
    "fitted": "What a calibration records about itself: the driver, the data and the error.",
}

# A wheel carries the devices inside the package. A checkout has them beside it.
_PACKAGE = Path(__file__).parent.parent
_BUILT_IN = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


def built_in_devices() -> dict[str, Path]:
    """The file of each device that comes with clsim, by its name, in alphabetical order."""
    return {path.stem: path for path in sorted(_BUILT_IN.glob("*.yaml"))}


def load_device(source: DeviceLike) -> Device:
    """A device from a built-in name, a YAML file, or a mapping laid out like one."""
    return source if isinstance(source, Device) else read_device(Node.of(source, Place(key="device")), Path())


def read_device(node: Node, folder: Path, chain: tuple[Path, ...] = ()) -> Device:
    """The device that a node gives, by a built-in name, a path or a mapping.

    Relative paths start at `folder`. `chain` holds the files whose bases led here, so that a cycle is refused.
    """
    if node.value is None or isinstance(node.value, dict):
        return _from_mapping(node, "", folder, chain)
    name = node.text()
    if name.lower() in built_in_devices():
        return _built_in(name.lower())
    path = folder / os.path.expanduser(name)
    if not os.path.isfile(path):
        is_path = "/" in name or "\\" in name or name.lower().endswith((".yaml", ".yml"))
        if is_path:
            raise node.error(f"there is no device file {path}")
        raise node.error(f"unknown device '{name}'", suggest(name, built_in_devices()))
    if path.resolve() in chain:
        raise node.error(f"{path} is its own base")
    NESTING.check(len(chain), node.place)
    return _from_file(path, (*chain, path.resolve()))


@functools.cache
def _built_in(name: str) -> Device:
    return _from_file(built_in_devices()[name], ())


def _from_file(path: Path, chain: tuple[Path, ...]) -> Device:
    documents = read_yaml(path)
    if len(documents) != 1:
        raise InputError(f"a device file holds one device, not {len(documents)}", Place(str(path), 1))
    if "host" in documents[0].named():
        raise documents[0].error("this is a scenario, not a device")
    device = _from_mapping(documents[0], path.stem, path.parent, chain)
    return Device(device.nodes, device.about._replace(files=(str(path), *device.files)))


def _from_mapping(node: Node, stem: str, folder: Path, chain: tuple[Path, ...]) -> Device:
    fields = node.fields([*ABOUT, *Device.entries()])
    about = {key: fields.pop(key) for key in ABOUT if key in fields}
    check_format(about.get("format"), FORMAT)
    own = Device.flatten(fields)
    base = read_device(about["base"], folder, chain) if "base" in about else Device({}, About())
    nodes = base.nodes | own
    sources = {name: mark for name, mark in base.about.sources.items() if name not in own}
    if "sources" in about:
        sources |= _read_sources(about["sources"], nodes)
    name = about["name"].text() if "name" in about else stem or base.name + (", changed" if base.nodes and own else "")
    description = about["description"].text() if "description" in about else base.about.description
    fitted = {key: item.plain() for key, item in about["fitted"].named().items()} if "fitted" in about else None
    variation = {name: span for name, span in base.about.variation.items() if name not in own}
    variation |= _read_variation(about["variation"]) if "variation" in about else {}
    return Device(nodes, About(name, description, sources, fitted or base.about.fitted, base.files, variation))


def _read_variation(node: Node) -> dict[str, tuple[str, ...]]:
    spans = {}
    for name, span in node.fields(KEYS).items():
        spans[name] = tuple(end.text() for end in span.one_or_more())
        if len(spans[name]) != 2:
            raise span.error("give the lowest and the highest value", "For example: [12us, 17us]")
    return spans


def _read_sources(node: Node, nodes: Mapping[str, Node]) -> dict[str, str]:
    """A key's own mark counts over its section's."""
    by_key: dict[str, str] = {}
    by_section: dict[str, str] = {}
    for mark, entries in node.fields(SOURCES).items():
        for entry in entries.one_or_more():
            name = entry.text()
            if name in KEYS:
                by_key[name] = mark
            elif name in Device.entries():
                by_section |= {key: mark for key in nodes if key.startswith(name + ".")}
            else:
                raise entry.error(f"a device has no key '{name}'", suggest(name, KEYS))
    return by_section | by_key
