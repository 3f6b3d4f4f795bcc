"""What drivers report of their devices, from clinfo: its text, `--raw` and `--json`, and AMD's own clinfo."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from clsim.errors import InputError, Place
from clsim.files.tables import fold, tidy
from clsim.files.text import StrPath, read_text

UNLIMITED = 2**32 - 1


class DriverLimits(NamedTuple):
    """One device as its driver reports it. A number is None if absent, 0 if unsupported, or UNLIMITED."""

    name: str
    platform: str = ""
    vendor: str = ""
    driver: str = ""
    version: str = ""
    type: str = ""  # GPU, CPU, ACCELERATOR or CUSTOM
    compute_units: int | None = None
    max_work_group_size: int | None = None
    local_memory: int | None = None  # the most that one work-group may use, in bytes
    queue_preferred_size: int | None = None  # bytes, not commands
    queue_max_size: int | None = None
    max_queues: int | None = None
    max_events: int | None = None
    timer_resolution_ns: int | None = None
    warp_size: int | None = None
    non_uniform: bool | None = None  # Only OpenCL 3 reports it.
    board: str = ""  # AMD's name for the product, where the device's is that of its instruction set
    capability: str = ""  # NVIDIA's compute capability, as sm_90
    extensions: str = ""
    clock_mhz: int | None = None
    cache_size: int | None = None
    unified_memory: bool | None = None
    out_of_order: bool | None = None  # of host queues

    @property
    def words(self) -> str:
        """All that tells which chip it is. An Adreno's model is only in its version."""
        return " ".join(filter(None, [self.name, self.board, self.capability, self.version]))

    @property
    def has_non_uniform_groups(self) -> bool | None:
        """OpenCL 1 has none, OpenCL 2 requires them, and OpenCL 3 says. None if nothing tells."""
        if self.non_uniform is None and (major := re.match(r"OpenCL ([12])\.", self.version)):
            return major[1] == "2"
        return self.non_uniform

    @property
    def has_device_enqueue(self) -> bool:
        """OpenCL 1.x devices report no device queue at all, and later ones without it report zeros."""
        return bool(self.queue_max_size and self.max_queues != 0)


# Each field's raw key, then its labels in the two text dialects.
_LABELS = {
    "name": ("CL_DEVICE_NAME", "Device Name", "Name"),
    "platform": ("CL_PLATFORM_NAME", "Platform Name"),
    "vendor": ("CL_DEVICE_VENDOR", "Device Vendor", "Vendor"),
    "driver": ("CL_DRIVER_VERSION", "Driver Version"),
    "version": ("CL_DEVICE_VERSION", "Device Version", "Version"),
    "type": ("CL_DEVICE_TYPE", "Device Type"),
    "compute_units": ("CL_DEVICE_MAX_COMPUTE_UNITS", "Max compute units"),
    "max_work_group_size": ("CL_DEVICE_MAX_WORK_GROUP_SIZE", "Max work group size"),
    "local_memory": ("CL_DEVICE_LOCAL_MEM_SIZE", "Local memory size"),
    # Only under `Queue properties (on device)` is a label just `Preferred size` or `Max size`.
    "queue_preferred_size": (
        "CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE",
        "Preferred size",
        "Queue on device preferred size",
    ),
    "queue_max_size": ("CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE", "Max size", "Queue on device max size"),
    "max_queues": ("CL_DEVICE_MAX_ON_DEVICE_QUEUES", "Max queues on device", "Max on device queues"),
    "max_events": ("CL_DEVICE_MAX_ON_DEVICE_EVENTS", "Max events on device", "Max on device events"),
    "timer_resolution_ns": ("CL_DEVICE_PROFILING_TIMER_RESOLUTION", "Profiling timer resolution"),
    "warp_size": ("CL_DEVICE_WARP_SIZE_NV", "Warp size (NV)", "CL_DEVICE_WAVEFRONT_WIDTH_AMD", "Wavefront width (AMD)"),
    "non_uniform": ("CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT", "Non-uniform work-groups"),
    "board": ("CL_DEVICE_BOARD_NAME_AMD", "Device Board Name (AMD)", "Board name"),
    "capability": ("Compute Capability (NV)",),
    "major": ("CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV",),
    "minor": ("CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV",),
    "extensions": ("CL_DEVICE_EXTENSIONS", "Device Extensions", "Extensions"),
    "clock_mhz": ("CL_DEVICE_MAX_CLOCK_FREQUENCY", "Max clock frequency"),
    "cache_size": ("CL_DEVICE_GLOBAL_MEM_CACHE_SIZE", "Global Memory cache size", "Cache size"),
    "unified_memory": ("CL_DEVICE_HOST_UNIFIED_MEMORY", "Unified memory for Host and Device"),
    # The text lists host queues before device queues.
    "out_of_order": ("Out-of-order execution", "Out-of-Order"),
    "queue_properties": ("CL_DEVICE_QUEUE_ON_HOST_PROPERTIES", "CL_DEVICE_QUEUE_PROPERTIES"),
}
_FIELDS = {fold(label): field for field, labels in _LABELS.items() for label in labels}
_TEXTS = ("name", "platform", "vendor", "driver", "version", "type", "board", "extensions")
_SWITCHES = ("non_uniform", "unified_memory", "out_of_order")
_TRUTHS = {
    "1": True,
    "0": False,
    "yes": True,
    "true": True,
    "cl_true": True,
    "no": False,
    "false": False,
    "cl_false": False,
}
_ENTRY = re.compile(r"(?:\[[^]]*\]\s*)?(CL_\w+|\S.*?(?=:|\s\s|\t|$)):?\s*(.*)")


def read_clinfo(path: StrPath) -> list[DriverLimits]:
    """Every device in clinfo's output, in its order."""
    file = os.fspath(path)
    text = tidy(read_text(file))
    found = _json_devices(text, file) if text.lstrip().startswith("{") else _text_devices(text)
    devices = [_limits(values) for values in found if "name" in values]
    devices = [device for device in devices if device.compute_units]
    if not devices:
        hint = "Save the whole output of clinfo, clinfo --raw or clinfo --json; --list shows no limits."
        raise InputError("no OpenCL device with its compute units is described here", Place(file), hint)
    return devices


def _text_devices(text: str) -> list[dict[str, str]]:
    devices: list[dict[str, str]] = []
    platform, opener = "", None
    for line in map(str.strip, text.split("\n")):
        if line.lower().startswith("null platform behavio"):  # the devices' names recur below
            break
        entry = _ENTRY.match(line[:1000])
        field = _FIELDS.get(fold(entry[1])) if entry else None
        if entry is None or field is None:
            continue
        if field == "platform":
            platform = entry[2]
            continue
        # AMD's clinfo opens a device with its type, and the other with its name.
        opener = opener or (field if field in ("name", "type") else None)
        if field == opener:
            devices.append({"platform": platform})
        if devices:
            devices[-1].setdefault(field, line[entry.start(2) :])
    return devices


def _json_devices(text: str, file: str) -> Iterator[dict[str, str]]:
    try:
        document = json.loads(text, strict=False)
        for platform, devices in zip(document["platforms"], document["devices"], strict=False):
            for device in devices.get("online", ()):
                values = {_FIELDS.get(fold(key)): value for key, value in (platform | device).items()}
                yield {field: _json_text(value) for field, value in values.items() if field}
    except json.JSONDecodeError as error:
        hint = "clinfo's JSON is experimental; its plain output and --raw are read too."
        raise InputError(f"the JSON is damaged: {error.msg}", Place(file, error.lineno), hint) from None
    except (KeyError, TypeError, AttributeError, ValueError, RecursionError):
        raise InputError("this JSON lacks clinfo's lists of platforms and devices", Place(file)) from None


def _json_text(value: Any) -> str:
    """A bit field is an object with a raw number and a list of names."""
    if isinstance(value, dict):
        return " ".join(str(name) for names in value.values() if isinstance(names, list) for name in names)
    return "" if value is None else str(value)


def _limits(values: dict[str, str]) -> DriverLimits:
    fields: dict[str, Any] = {}
    capability = values.pop("capability", "") or f"{values.pop('major', '')}.{values.pop('minor', '')}"
    if version := re.fullmatch(r"([0-9]+)\.([0-9]+)", capability.strip()):
        fields["capability"] = f"sm_{version[1]}{version[2]}"
    if "CL_QUEUE" in (properties := values.pop("queue_properties", "")):
        fields["out_of_order"] = "OUT_OF_ORDER" in properties
    for field, value in values.items():
        if field in _TEXTS:
            fields[field] = value.strip()
        elif field in _SWITCHES:
            fields[field] = _TRUTHS.get(value.strip().lower())
        # Neither `(n/a)` nor an error in angle brackets is a number; `262144 (256KiB)` and `83ns` are.
        elif number := re.fullmatch(r"([0-9]{1,20})(?:\.0+)? ?(?:ns|mhz|\(.*\))?", value.strip().lower()):
            fields[field] = min(int(number[1]), UNLIMITED)
    kind = re.search("GPU|CPU|ACCELERATOR|CUSTOM", values.get("type", "").upper())
    fields["type"] = kind[0] if kind else ""
    return DriverLimits(**fields)
