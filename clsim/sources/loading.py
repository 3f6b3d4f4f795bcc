"""`load` for users: a scenario from whatever they have."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import cast

from clsim.errors import InputError, Place
from clsim.files.inputs import note_read
from clsim.files.nodes import Node
from clsim.files.output import write_text
from clsim.files.text import StrPath
from clsim.model import loading
from clsim.model.catalog import DeviceLike
from clsim.model.device import Device
from clsim.model.loading import ScenarioLike, Settings, only_one, split_key
from clsim.model.scenario import Scenario
from clsim.sources.source import Source, as_source

SourceLike = ScenarioLike | Source | Sequence[StrPath]
#: What a program is counted as if no device is named, and what it then runs on if it enqueues from the device.
DEFAULT_DEVICE = "nvidia-h200-opencl"
DEFAULT_FOR_CHILDREN = "nvidia-h200-cuda"


def load(
    source: SourceLike, *, name: str | None = None, device: DeviceLike | None = None, set: Settings | None = None
) -> Scenario:
    """One scenario, from a YAML file, a mapping laid out like one, or another scenario.

    It also takes a recording or a trace, which it imports, a program and its arguments as a list, which it counts
    first, or a `Source` of either. `name` picks one from a file of several. `device` replaces the scenario's. `set`
    changes keys, as in `{"params.tiles": 128, "device.latency.enqueue": "5us"}`. A kernel's `body` may be a generator
    function.
    """
    return only_one(load_all(source, name=name, device=device, set=set))


def load_all(
    source: SourceLike, *, name: str | None = None, device: DeviceLike | None = None, set: Settings | None = None
) -> list[Scenario]:
    """Every scenario of a file. The arguments are those of `load`."""
    found = as_source(source)
    if found is None:
        return loading.load_all(cast(ScenarioLike, source), name=name, device=device, set=set)
    if found.file is not None:
        return loading.load_all(_imported(found, found.file, name), device=device, set=set)
    if name is not None:
        raise InputError("a program is one scenario, so there is none to pick by name", Place(key="scenario"))
    arguments = {key: value for key, value in (set or {}).items() if is_argument(key)}
    set = {key: value for key, value in (set or {}).items() if key not in arguments}
    scenario = _counted(found, command_with(found.command, arguments), _shown_device(device, set))
    return [loading.load(scenario, device=device, set=set)]


def load_for_model(source: SourceLike, device: DeviceLike | None, set: Settings | None) -> Scenario:
    """As `load`, for a user's own SimPy model."""
    if as_source(source):
        return loading.load_for_model(load(source, device=device, set=set), None, None)
    return loading.load_for_model(cast(ScenarioLike, source), device, set)


def is_argument(key: str) -> bool:
    """Whether a key names a placeholder in a program's command. Any other key has a section, or is `device`."""
    return bool(re.fullmatch(r"[\w-]+", key)) and key.lower() != "device"


def command_with(command: Sequence[str], arguments: Settings) -> list[str]:
    """The command with each `{NAME}` replaced by the value of that argument, as it was written. Other braces stay."""
    for name in arguments:
        if not any(f"{{{name}}}" in word for word in command):
            hint = f"Write {{{name}}} where the value goes. For a param of the scenario, give params.{name}."
            raise InputError(f"the command has no {{{name}}}", Place(key=name), hint)
    texts = {
        f"{{{name}}}": str(value.plain() if isinstance(value, Node) else value) for name, value in arguments.items()
    }
    return [re.sub(r"\{[\w-]+\}", lambda found: texts.get(found[0], found[0]), word) for word in command]


def _counted(source: Source, command: Sequence[str], shown: Device) -> Scenario:
    """The scenario of a command that was shown a device, on the default device."""
    from clsim.model.features import Features
    from clsim.sources.counts import counts_of

    recording = counts_of(source, command, shown)
    if recording not in source.scenarios:
        scenario = loading.load(_imported(source, str(recording), None))
        default = DEFAULT_FOR_CHILDREN if "enqueue" in Features(scenario).present else DEFAULT_DEVICE
        source.scenarios[recording] = loading.load(scenario, device=default)
    return source.scenarios[recording]


def _shown_device(device: DeviceLike | None, set: Settings) -> Device:
    """The device that a program runs on, which is known before its scenario is."""
    on_device = {key: value for key, value in set.items() if split_key(key.lower())[:1] in (["device"], ["devices"])}
    blank = {"devices": {"gpu": DEFAULT_DEVICE}, "host": ["flush"]}
    return loading.load(blank, device=device, set=on_device).device


def _imported(source: Source, file: str, name: str | None) -> Path:
    """The scenario file of a recording or a trace. It is kept, so that the next question need not import again."""
    from clsim.sources.kept import folder_for

    note_read(file)
    try:
        with open(file, "rb") as opened:
            content = hashlib.file_digest(opened, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}", Place(file)) from None
    path = folder_for(content, source.name, source.part, name) / f"{source.name}.yaml"
    notes_file = path.with_suffix(".notes")
    try:
        notes = json.loads(notes_file.read_bytes())
    except (OSError, ValueError):
        from clsim.infer.importer import import_trace

        notes = import_trace(file, path, scenario=name, **source.part).notes
        write_text(notes_file, json.dumps(notes))
    for note in notes:
        source.note(note)
    return path
