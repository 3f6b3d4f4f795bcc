"""A scenario's `device` or `devices`, and the settings that change them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from clsim.errors import InputError, Place, suggest
from clsim.files.nodes import Node, fold
from clsim.model import grammar
from clsim.model.catalog import DeviceLike, load_device, read_device
from clsim.model.device import Device
from clsim.model.expressions import POSITIVE, fixed
from clsim.model.inline_device import follow_params, without_params
from clsim.model.measured_on import read_measured_on
from clsim.model.scope import Scope, Tables

#: The name of the entry that a scenario's `device` stands for.
ONLY = "device"
_MOST_COPIES = 10_000
_EXAMPLE = "For example: devices: {gpu: {base: nvidia-h200-opencl, count: 4}}"


class DeviceEntry(NamedTuple):
    """A device, and how many of it there are."""

    device: Device
    copies: int = 1


def entry_nodes(document: Node) -> dict[str, Node]:
    """What the document says of each entry, by name."""
    fields = document.fields(grammar.SCENARIO)
    if "devices" not in fields:
        only = fields.get("device", Node("ideal", document.place))
        if count := _entry(only, "count"):
            raise count.error("only an entry of `devices` has a count", _EXAMPLE)
        return {ONLY: only}
    if "device" in fields:
        raise fields["devices"].error("give either device or devices", "Make the device an entry of `devices`.")
    if not (isinstance(fields["devices"].value, dict) and (entries := fields["devices"].named())):
        raise fields["devices"].error("give each device under a name", _EXAMPLE)
    for name, node in entries.items():
        if re.search(r"[\[\]/]", name):
            hint = "Results use those for copies and sub-devices, as in gpu[0]/slice."
            raise node.error("the name of a device cannot have brackets or a slash", hint)
    return entries


def copies(node: Node, scope: Scope) -> int:
    """How many devices an entry of `devices` stands for: its `count`, or else 1."""
    count = _entry(node, "count")
    if count is None or count.value is None:
        return 1
    if (value := fixed(count, POSITIVE, scope)) > _MOST_COPIES:
        raise count.error(f"a scenario has {_MOST_COPIES:,} copies of a device at most")
    return value


def as_mapping(entry: Node) -> Node:
    """An entry in the form that can take more keys."""
    return Node({"base": entry}, entry.place) if isinstance(entry.value, str) else entry


class DeviceChanges:
    """The settings that replace a device or change its keys. They act on devices, and leave the document as it is.

    Making it takes them out of `settings`, whose keys are given with their parts.
    """

    def __init__(self, device: DeviceLike | None, settings: dict[tuple[str, ...], Node]) -> None:
        # In these three, the key None stands for the scenario's only device, whatever its name.
        self._replaced: dict[str | None, Device] = {} if device is None else {None: load_device(device)}
        self._keys: dict[str | None, dict[str, Node]] = {}
        self._places: dict[str | None, Place] = {None: Place(key="device")}
        for path, node in list(settings.items()):
            section = fold(path[0]) if path else ""
            if section == "device" or (section == "devices" and len(path) > 1):
                entry = None if section == "device" else path[1]
                key = ".".join(path[1 if entry is None else 2 :])
                if entry is None and fold(key) == "count":
                    raise node.error("only an entry of `devices` has a count", "Set it as devices.NAME.count.")
                if entry and (fold(key) in ("count", "base") or _entry(node, "count")):
                    continue
                self._places[entry] = node.place
                if key:
                    self._keys.setdefault(entry, {})[key] = node
                else:
                    is_read = isinstance(node.value, Device)
                    self._replaced[entry] = node.value if is_read else read_device(node, Path())
                del settings[path]

    def read(self, document: Node, folder: Path) -> dict[str, Device]:
        """The devices of a document, with the changes."""
        nodes = _own_devices(document, folder, {})
        replaced = self._by_name(self._replaced, nodes)
        measured_on = read_measured_on(document)
        devices = {name: replaced.get(name) or read_device(node, folder) for name, node in nodes.items()}
        return self._with_keys({name: measured_on.without_included(device) for name, device in devices.items()})

    def update(
        self, devices: Mapping[str, Device], before: Node, after: Node, folder: Path, tables: Tables
    ) -> dict[str, Device]:
        """As `read` for the document `after`, given the `devices` of `before`. Earlier changes to them are kept."""
        replaced = self._by_name(self._replaced, devices)
        devices = dict(devices)
        if before is not after:
            old = _own_devices(before, folder, tables)
            for name, node in _own_devices(after, folder, tables).items():
                if name in replaced:
                    continue
                if _base(node) == _base(old[name]):
                    devices[name] = follow_params(devices[name], old[name], node)
                else:
                    replaced[name] = read_device(node, folder)
        devices |= {name: read_measured_on(after).without_included(device) for name, device in replaced.items()}
        return self._with_keys(devices)

    def _with_keys(self, devices: dict[str, Device]) -> dict[str, Device]:
        for entry, keys in self._keys.items():
            name = self._name(entry, devices)
            devices[name] = devices[name].changed(keys)
        return devices

    def _by_name(self, changes: Mapping[str | None, Device], entries: Mapping[str, object]) -> dict[str, Device]:
        return {self._name(entry, entries): device for entry, device in changes.items()}

    def _name(self, entry: str | None, entries: Mapping[str, object]) -> str:
        first = next(iter(entries))
        place = self._places[entry]
        if entry is None and len(entries) > 1:
            hint = f"Name one, as in --set devices.{first}{place.key.removeprefix('device')}=VALUE."
            raise InputError(f"the scenario has several devices: {', '.join(entries)}", place, hint)
        if entry is not None and entry not in entries:
            hint = "The scenario has no `devices`, so write device.KEY." if first == ONLY else suggest(entry, entries)
            raise InputError(f"there is no '{entry}' in devices", place, hint)
        return entry or first


def _own_devices(document: Node, folder: Path, tables: Tables) -> dict[str, Node]:
    """The entries as `read_device` takes them: free of params, and without their `count`."""
    nodes = entry_nodes(document)
    if "devices" in document.fields(grammar.SCENARIO):
        nodes = {name: _without_count(node) for name, node in nodes.items()}
    return {name: without_params(node, document, folder, tables) for name, node in nodes.items()}


def _without_count(entry: Node) -> Node:
    keys = {key: node for key, node in _mapping(entry).items() if fold(key) != "count"}
    return Node(keys, entry.place) if isinstance(entry.value, dict) else entry


def _base(entry: Node) -> object:
    base = _entry(as_mapping(entry), "base")
    return base.value if base else None


def _entry(node: Node, key: str) -> Node | None:
    """What a mapping has under a key, in any letter case."""
    return next((value for written, value in _mapping(node).items() if fold(written) == key), None)


def _mapping(node: Node) -> dict[str, Node]:
    return node.value if isinstance(node.value, dict) else {}
