"""The twin that records a program's children."""

from __future__ import annotations

import functools
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from clsim.errors import InputError
from clsim.recording.children import analysis, known_sources, probes
from clsim.recording.children.preprocessing import Expanded, expand, may_mention, split_options
from clsim.recording.children.rewriter import Rewriter, Site
from clsim.recording.children.syntax import Syntax, parse
from clsim.recording.children.trial import try_building
from clsim.recording.twins import Build, DeviceFacts, Instrumenter, Twin, Unit, Unsupported

_DEVICE_CODE = Path(__file__).with_name("device.cl")
_HOST_BUFFER = 2**30
_DEVICE_BUFFER = 2**26
# A device with more events than this has, in effect, no limit.
_PLENTY_OF_EVENTS = 2**20
_NO_SOURCE = (
    "it was made from a binary or from SPIR-V, and has no source. If the binary comes from the program's own cache, "
    "empty that and record again"
)


class Rewritten(NamedTuple):
    """A program that records its children."""

    sources: list[str]  # of its units
    kernels: list[str]  # those that take the hidden arguments
    sites: list[Site]
    rehearsed: dict[str, str]  # the kernels that can be rehearsed, with their buffers
    is_silent: bool  # whether it lacks the original's `printf`, so that it can only be rehearsed
    unrehearsable: str  # why some kernel cannot be, as a clause


def children_instrumenter(buffer_bytes: int | None = None, rehearse: bool = True) -> Instrumenter:
    """Makes twins that record children, in buffers that start with this size. On a CPU they may be rehearsed."""
    if buffer_bytes is not None and not 2**12 <= buffer_bytes <= 2**35:
        raise InputError(f"a buffer of {buffer_bytes:,} bytes is not between 4KiB and 32GiB")
    make = functools.partial(_make_twin, buffer_bytes=buffer_bytes, rehearse=rehearse, clocks={})
    return Instrumenter(make, "Any children that its kernels enqueue are missing.")


def rewrite(texts: Sequence[Expanded], device: DeviceFacts, has_clock: bool, rehearse: bool = False) -> Rewritten:
    """Rewrite the preprocessed units of one program. Raises `Unsupported` if that cannot be done safely.

    Kernels that have nothing to do with children stay as they are.
    """
    units = [parse(text, device.address_bits) for text in texts]
    program = analysis.Program(units)
    kernels = sorted(program.kernels.keys() & program.recorded)
    unrehearsable = _why_unrehearsable(units, [program.kernels[name] for name in kernels]) if rehearse else ""
    rehearsed = {name: program.kernels[name] or "" for name in kernels if rehearse and not unrehearsable}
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
        prelude + Rewriter(unit, program, sites, None if None in captures else captured, not rehearsed).text()
        for unit, captured in zip(units, captures, strict=True)
    ]
    is_silent = bool(rehearsed) and any(any(analysis.calls(unit, "printf")) for unit in units)
    return Rewritten(sources, kernels, sites, rehearsed, is_silent, unrehearsable)


def _why_unrehearsable(units: list[Syntax], buffers: list[str | None]) -> str:
    for unit in units:
        if unit.hidden_reach:
            return unit.hidden_reach
        for at, error in unit.errors.items():
            return f"the parser does not understand line {unit.tokens[at].line} ({error})"
    return "a kernel takes a pipe, an image to write, or a structure with pointers" if None in buffers else ""


def _make_twin(
    build: Build, buffer_bytes: int | None, rehearse: bool, clocks: dict[tuple[str, str], probes.Clock | None]
) -> Twin | None:
    device = build.device
    program = _find_source(build) if device.enqueues else None
    if program is None:
        return None
    # Warnings are off, since a compiler may print them, or take them for errors.
    options = [f"{each} -w" for each in program.options]
    key = (device.name, " ".join(re.findall(r"-cl-std=\S+", options[0])))
    if key not in clocks:
        clocks[key] = probes.device_clock(build, key[1])
    clock = clocks[key]
    # Events that a rehearsal leaks would be missing afterwards, on a device that has few.
    rehearse = rehearse and device.is_cpu and device.events >= _PLENTY_OF_EVENTS
    rewritten = rewrite(program.texts, device, clock is not None, rehearse)
    about = {
        "sites": [site._asdict() for site in rewritten.sites],
        "clock": clock and clock._asdict(),
        "unrehearsable": rewritten.unrehearsable,
    }
    twin = Twin(
        units=list(map(Unit, rewritten.sources, options)),
        options=program.link_options,
        kernels=rewritten.kernels,
        buffer_bytes=buffer_bytes or (_HOST_BUFFER if device.is_cpu else _DEVICE_BUFFER),
        shares_memory=device.is_cpu,
        rehearsed=rewritten.rehearsed,
        only_rehearsed=rewritten.is_silent,
        about=about,
    )
    try_building(twin, device.name)
    return twin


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
    """The build options that still matter once a unit is preprocessed."""
    return shlex.join(word for word in split_options(unit.options)[1] if word != "-Werror")
