"""Describing devices, and making one from what its driver reports."""

from __future__ import annotations

import os
from collections.abc import Sequence

from clsim.errors import InputError, Place
from clsim.files.output import check_outputs
from clsim.files.text import StrPath
from clsim.model.catalog import built_in_devices, load_device
from clsim.model.device import KEYS, Device
from clsim.model.device_file import write_device
from clsim.readers.devices.clinfo import DriverLimits, read_clinfo
from clsim.readers.devices.clinfo_device import device_from_clinfo
from clsim.readers.devices.clpeak import Peaks, read_clpeak
from clsim.timeline.summary import Summary

FORMAT = 1


def describe(device: Device, defaults: bool = False) -> Summary:
    """The keys that it sets, or with `defaults` all keys. `value` has times in ns and sizes in bytes."""
    written = device.settings()
    keys = {
        name: {
            "value": device.get(name),
            "written": written.get(name),
            "source": device.about.sources.get(name),
            "reference": device.about.references.get(name),
            "empirical": KEYS[name].empirical,
            "variation": device.about.variation.get(name),
        }
        for name in (KEYS if defaults else written)
    }
    return {
        "format": FORMAT,
        "name": device.name,
        "description": device.about.description,
        "architecture": device.architecture or None,
        "chip": device.chip or None,
        "peak_flops": _peak_flops(device),
        "device_enqueue": device.enqueues,
        "keys": keys,
        "assumed": device.assumed_times,
        "fitted": dict(device.about.fitted) or None,
    }


def search(words: str) -> list[Device]:
    """The built-in devices whose name, architecture or description has each of these words."""
    devices = map(load_device, built_in_devices())
    texts = ((each, f"{each.name} {each.architecture} {each.about.description}".lower()) for each in devices)
    return [device for device, text in texts if all(word in text for word in words.lower().split())]


def _peak_flops(device: Device) -> float | None:
    pipes = device.pipelines
    if not (pipes.clock and pipes.issue):
        return None
    return 2 * (pipes.float or pipes.issue) * device.geometry.warp_size * device.compute_units * pipes.clock


def import_clinfo(
    path: StrPath, output: StrPath | None = None, *, pick: int | str | None = None, clpeak: StrPath | None = None
) -> Device:
    """A device from the saved output of clinfo, in any of its forms, which is also written to `output` if given.

    Of several devices, `pick` chooses one: by its number, from 0, or by a part of its name. `clpeak` is the saved
    output of clpeak, which gives its bandwidths, its sustained clock and its launch latency.
    """
    check_outputs([output], [path, *([clpeak] if clpeak else [])])
    limits = _picked(read_clinfo(path), pick, Place(os.fspath(path)))
    device = device_from_clinfo(limits, _peaks_of(limits, clpeak) if clpeak else None)
    if output:
        write_device(output, device)
    return device


def _peaks_of(limits: DriverLimits, path: StrPath) -> Peaks:
    """A name may have lost or gained a suffix, as in `gfx906:xnack-`, so the compute units must agree too."""
    measured = read_clpeak(path)
    for peaks in measured:
        names = (name.lower().partition(":")[0].strip() for name in (peaks.name, limits.name))
        shorter, longer = sorted(names, key=len)
        if shorter in longer and peaks.compute_units in (None, limits.compute_units):
            return peaks
    found = "; ".join(f"{peaks.name} with {peaks.compute_units or 0:g} compute units" for peaks in measured)
    message = f"clpeak did not measure {limits.name} with {limits.compute_units} compute units"
    raise InputError(message, Place(os.fspath(path)), f"It measured {found}.")


def _picked(devices: Sequence[DriverLimits], pick: int | str | None, place: Place) -> DriverLimits:
    text = "" if pick is None else str(pick).strip().lower()
    found = [device for number, device in enumerate(devices) if str(number) == text]
    if not found and not (text.isdecimal() and len(text) < 3):
        found = [device for device in devices if text in f"{device.name} {device.board}".lower()]
    if len(set(found)) == 1:
        return found[0]
    choices = "; ".join(f"{number}: {device.board or device.name}" for number, device in enumerate(devices))
    message = f"{len(found) or 'no'} devices match '{pick}'" if text else f"this describes {len(devices)} devices"
    raise InputError(message, place, f"Choose one with --pick, by number or name. {choices}.")
