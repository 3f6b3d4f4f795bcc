"""The value that a key, as `--set` takes it, has in a scenario."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from clsim.errors import InputError, Place, suggest
from clsim.files.nodes import fold
from clsim.model.codes import PRIORITIES
from clsim.model.device import Device
from clsim.model.loading import split_key
from clsim.model.scenario import Scenario

#: A name in a metric or a target that begins with one of these is a key, and no field of a summary.
_SECTIONS = ("params", "device", "devices", "queues", "device_queues")


class DeviceKey(NamedTuple):
    """A key of a device. `entry` is its name in `devices`, or None for the only one. `name` is dotted, or empty."""

    entry: str | None
    name: str

    def device_in(self, scenario: Scenario) -> Device:
        """The entry's device. A wrong name gives the first: loading the setting will refuse it."""
        return scenario.described.get(self.entry or "", scenario.device)

    def sibling(self, name: str) -> str:
        """Another key of the same device, as `--set` takes it."""
        if self.entry is None:
            return f"device.{name}"
        return f"devices.{self.entry}.{name}" if self.entry.isidentifier() else f"devices[{self.entry!r}].{name}"


def device_key(key: str) -> DeviceKey | None:
    """The parts of `device.KEY` or `devices.NAME.KEY`. None for a key of the program."""
    section, *rest = split_key(key) or [""]
    if fold(section) == "device":
        return DeviceKey(None, fold(".".join(rest)))
    return DeviceKey(rest[0], fold(".".join(rest[1:]))) if fold(section) == "devices" and rest else None


def name_on_device(key: str) -> str:
    """The dotted name of a key of any device. Nothing for a key of the program."""
    return found.name if (found := device_key(key)) else ""


def entry_of(device: str) -> tuple[str, str]:
    """The entry of `devices`, and the queue that makes the sub-device, in a command's `device`: `gpu[0]/slice`."""
    whole, _, queue = device.partition("/")
    return re.sub(r"\[\d+\]$", "", whole), queue


def is_key(parts: tuple[str | int, ...]) -> bool:
    """Whether this path names an input of a run."""
    is_listed = parts[0] == "devices" and not (len(parts) > 1 and isinstance(parts[1], str))  # as the summary has them
    return (parts[0] in _SECTIONS and not is_listed) or parts[::2] == ("kernels", "scale")


def value_of(key: str, scenario: Scenario, place: Place) -> Any:
    """Times are in ns, a device is its name, and no limit is None. Raises InputError if the key has no one value."""
    section, *rest = split_key(key)
    section = fold(section)
    if found_on_device := device_key(key):
        return _of_device(scenario, found_on_device, place)
    sections: dict[str, Mapping[str, Any]] = {
        "params": scenario.params,
        "kernels": scenario.kernels,
        "queues": scenario.queues,
        "device_queues": scenario.device_queues,
    }
    known = sections.get(section, {})
    if not rest or rest[0] not in known:
        hint = suggest(rest[0] if rest else "", known)
        raise InputError(f"the scenario has no {key}", place, hint)
    found = known[rest[0]]
    if section == "params":
        if found.varies:
            raise InputError(f"{key} is drawn anew for each run, so it has no one value", place)
        return _entry(found.value, rest[1:], key, place)
    if len(rest) != 2 or fold(rest[1]) not in found._fields:
        raise InputError(f"the scenario has no {key}", place)
    value = getattr(found, fold(rest[1]))
    if fold(rest[1]) == "priority":
        return PRIORITIES[value]
    if fold(rest[1]) == "compute_units":
        return value or 0
    return scenario.device.device_queue.size if value is None and section == "device_queues" else value


def current(key: str, scenario: Scenario) -> float | None:
    """The number that the scenario has for a key. None if it has none, or no limit."""
    try:
        value = value_of(key, scenario, Place(key=key))
    except (InputError, ValueError):
        return None
    return value if type(value) in (int, float) else None


def _of_device(scenario: Scenario, key: DeviceKey, place: Place) -> Any:
    entries = scenario.devices
    if key.entry is None and len(entries) > 1:
        if not key.name:
            return scenario.device_label
        hint = f"Name one, as in devices.{next(iter(entries))}.{key.name}."
        raise InputError(f"the scenario has several devices: {', '.join(entries)}", place, hint)
    if key.entry is not None and key.entry not in entries:
        raise InputError(f"there is no '{key.entry}' in devices", place, suggest(key.entry, entries))
    device, copies = entries[key.entry or next(iter(entries))]
    if key.name in ("", "name", "base"):
        return device.name
    try:
        return copies if key.name == "count" else device.get(key.name)
    except InputError as error:
        raise InputError(error.message, place, error.hint) from None


def _entry(value: Any, indices: list[str], key: str, place: Place) -> Any:
    for index in indices:
        try:
            value = value[int(index)]
        except (TypeError, ValueError, IndexError):
            raise InputError(f"the scenario has no {key}", place) from None
    return value
