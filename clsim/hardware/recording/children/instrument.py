"""The twin that records a program's children."""

from __future__ import annotations

import functools
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from clsim.errors import InputError
from clsim.hardware.recording.children import analysis, known_sources, probes
from clsim.hardware.recording.children.preprocessing import Expanded, expand, may_mention, split_options
from clsim.hardware.recording.children.rewriter import Rewriter, Site
from clsim.hardware.recording.children.syntax import parse
from clsim.hardware.recording.twins import Build, DeviceFacts, Instrumenter, Twin, Unit, Unsupported

_DEVICE_CODE = Path(__file__).with_name("device.cl")
_HOST_BUFFER = 2**30
_DEVICE_BUFFER = 2**26
# A device with more events than this has, in effect, no limit.
_PLENTY_OF_EVENTS = 2**20
_NO_SOURCE = (
    "it was made from a binary or from SPIR-V, and has no source. If the binary comes from the program's own cache, "
    "empty that and record again"
)


def children_instrumenter(buffer_bytes: int | None = None) -> Instrumenter:
    """Makes twins that record children, in buffers that start with this size."""
    if buffer_bytes is not None and not 2**12 <= buffer_bytes <= 2**35:
        raise InputError(f"a buffer of {buffer_bytes:,} bytes is not between 4KiB and 32GiB")
    make = functools.partial(_make_twin, buffer_bytes=buffer_bytes, clocks={})
    return Instrumenter(make, "Any children that its kernels enqueue are missing.", needs_device_queue=True)


def rewrite(texts: Sequence[Expanded], device: DeviceFacts, has_clock: bool) -> tuple[list[str], list[str], list[Site]]:
    """The recording source of each unit of a program, its kernels that take the hidden arguments, and its calls."""
    units = [parse(text, device.address_bits) for text in texts]
    program = analysis.Program(units)
    captures = [analysis.captured_events(unit) for unit in units]
    settings = {
        "CLSIM_CLOCK": has_clock,
        "CLSIM_SERIAL": device.is_cpu,
        "CLSIM_CAPTURES": any(captured != set() for captured in captures),
        "CLSIM_SPARE_EVENTS": max(device.events // 4, 1) if device.events < _PLENTY_OF_EVENTS else 0,
    }
    prelude = "".join(f"#define {name} {int(value)}\n" for name, value in settings.items())
    prelude += _DEVICE_CODE.read_text(encoding="utf-8")
    sites: list[Site] = []
    sources = [
        prelude + Rewriter(unit, program, sites, None if None in captures else captured).text()
        for unit, captured in zip(units, captures, strict=True)
    ]
    return sources, sorted(program.kernels & program.recorded), sites


def _make_twin(
    build: Build, buffer_bytes: int | None, clocks: dict[tuple[str, str], probes.Clock | None]
) -> Twin | None:
    if not build.device.enqueues:
        return None
    program = _find_source(build)
    if program is None:
        return None
    # Warnings are off, since a compiler may print them, or take them for errors.
    options = [f"{each} -w" for each in program.options]
    key = (build.device.name, " ".join(re.findall(r"-cl-std=\S+", options[0])))
    if key not in clocks:
        clocks[key] = probes.device_clock(build, key[1])
    clock = clocks[key]
    sources, kernels, sites = rewrite(program.texts, build.device, has_clock=clock is not None)
    about = {
        "sites": [site._asdict() for site in sites],
        "clock": clock and clock._asdict(),
        "is_cpu": build.device.is_cpu,
    }
    return Twin(
        units=list(map(Unit, sources, options)),
        options=program.link_options,
        kernels=kernels,
        buffer_bytes=buffer_bytes or (_HOST_BUFFER if build.device.is_cpu else _DEVICE_BUFFER),
        shares_memory=build.device.is_cpu,
        about=about,
    )


def _find_source(build: Build) -> known_sources.Source | None:
    """The preprocessed source of a program that enqueues from the device, or None if it does not."""
    if not all(unit.source for unit in build.units):
        if known := known_sources.recall(build.binary):
            return known
        raise Unsupported(_NO_SOURCE)
    if not any(may_mention(unit, build.folder, "enqueue_") for unit in build.units):
        return None
    options = [_compiler_options(unit) for unit in build.units]
    if any("CLC++" in each for each in options):
        raise Unsupported("it is written in C++ for OpenCL")
    texts = [
        expand(unit, build.folder, functools.partial(probes.predefined_macros, build, own))
        for unit, own in zip(build.units, options, strict=True)
    ]
    if not any(re.search(r"\benqueue_(kernel|marker)\b", each.text) for each in texts):
        return None
    if any(re.search(r"\bclsim_(buffer|launch)\b", each.text) for each in texts):
        raise Unsupported("it records itself, with clsim_recorder.h and -DCLSIM_RECORD")
    source = known_sources.Source(texts, options, build.link_options or "")
    known_sources.remember(build.binary, source)
    return source


def _compiler_options(unit: Unit) -> str:
    return shlex.join(word for word in split_options(unit.options)[1] if word != "-Werror")
