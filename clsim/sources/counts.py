"""Counting a program as a device, unless counts of the same work are at hand."""

from __future__ import annotations

import contextlib
import json
import os
import re
import shlex
import shutil
import signal
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from clsim.counting.session import MOST_GEOMETRIES, check_geometry
from clsim.errors import InputError, Place
from clsim.files.output import write_text
from clsim.model.device import Device
from clsim.readers.recording.container import open_recording
from clsim.readers.recording.count_launches import counted_geometries
from clsim.recording.command import how_it_ended
from clsim.recording.disguise import shown_alike
from clsim.recording.record import record
from clsim.sources.kept import folder_for
from clsim.sources.source import Source
from clsim.sources.watching import Watcher, state_of

#: Shells change these from one command to the next, and programs do not act on them.
_VOLATILE = ("_", "OLDPWD", "SHLVL")
_RECORDING = "work.rec"
_INPUTS = "inputs.json"


class Counted(NamedTuple):
    """One counted run of a command."""

    command: Sequence[str]
    recording: Path
    #: It took all of a standard input that cannot be read again.
    used_up_input: bool = False

    def serves(self, command: Sequence[str], device: Device, source: Source) -> bool:
        """Whether counting that command as that device would give the same. Lines have only the first geometry."""
        if self.command != command:
            return False
        geometries = counted_geometries(open_recording(self.recording))[: None if source.also_for else 1]
        return device.geometry in geometries and shown_alike(self.recording, device)


def counts_of(source: Source, command: Sequence[str], device: Device) -> Path:
    """A recording of `command` counted as `device`. Raises an InputError if the program fails or has no work."""
    for counted in source.counted:
        if counted.serves(command, device, source):
            return counted.recording
    environment = dict(os.environ if source.environment is None else source.environment)
    folder = folder_for(
        command,
        source.keep_source,
        os.getcwd(),
        sorted(item for item in environment.items() if item[0] not in _VOLATILE),
    )
    earlier = (each for each in _unchanged(folder, command, source.recount) if each.serves(command, device, source))
    if found := next(earlier, None):
        source.tell(f"Reusing the counts of {shlex.join(command)}, since nothing that it read has changed.")
    else:
        found = _count(source, command, environment, device, Path(tempfile.mkdtemp(dir=folder)))
    source.counted.append(found)
    return found.recording


def _unchanged(folder: Path, command: Sequence[str], recount: bool) -> Iterator[Counted]:
    """The counts in `folder` whose inputs are as they were. The others are deleted."""
    for file in sorted(folder.glob(f"*/{_INPUTS}")):
        with contextlib.suppress(OSError, ValueError):
            kept = json.loads(file.read_bytes())
            if not recount and all(state_of(path, opened) == state for path, opened, state in kept["inputs"]):
                yield Counted(command, file.with_name(_RECORDING))
            else:
                shutil.rmtree(file.parent)


def _sharing(source: Source, device: Device) -> list[Device]:
    """A device for each further geometry that a run may serve. An earlier run shows which the program tells apart."""
    found = {device.geometry: device}
    for other in source.also_for:
        if not source.counted or shown_alike(source.counted[-1].recording, other, device):
            with contextlib.suppress(InputError):
                check_geometry(other.geometry)
                found.setdefault(other.geometry, other)
    return list(found.values())[1:MOST_GEOMETRIES]


def _count(source: Source, command: Sequence[str], environment: dict[str, str], device: Device, into: Path) -> Counted:
    place = Place(key=shlex.join(command))
    if any(counted.used_up_input for counted in source.counted):
        hint = "Let the command open its input itself, as in: -- sh -c './app < input.txt'"
        raise InputError("the program has to run again, but it has used up its standard input", place, hint)
    watcher = Watcher([f"{into.parents[2]}/", os.path.join(tempfile.gettempdir(), "clsim-")])

    def before_exec() -> None:
        os.dup2(2, 1)  # Standard output is for the answer.
        watcher.install()

    source.tell(f"Counting {shlex.join(command)} as {device.name}.")
    try:
        with watcher.watching():
            recorded = record(
                command,
                into / _RECORDING,
                environment=environment,
                count=True,
                keep_source=source.keep_source,
                as_device=device,
                also_for=_sharing(source, device),
                progress=source.progress,
                before_exec=before_exec,
            )
        if recorded.status == -signal.SIGINT:
            raise KeyboardInterrupt
        if recorded.status:
            ended = how_it_ended(recorded.status)
            causes = [note for note in recorded.notes if ended not in note]
            unset = (f"--set {name}=VALUE fills in {{{name}}}." for name in re.findall(r"\{(\w+)\}", " ".join(command)))
            hint = " ".join([*unset, "`clsim record --count` keeps what a failing program has done."])
            raise InputError(" ".join([f"the program {ended}.", *causes]).rstrip("."), place, hint)
        if not recorded.path:
            raise InputError(recorded.summary, place, " ".join(recorded.notes))
    except BaseException:
        shutil.rmtree(into, ignore_errors=True)
        raise
    counted = Counted(command, recorded.path, watcher.read_standard_input)
    inputs = [(*file, state) for file, state in watcher.inputs.items()]
    inputs.append((str(counted.recording), True, state_of(str(counted.recording), True)))
    if watcher.is_complete:
        write_text(into / _INPUTS, json.dumps({"inputs": inputs}))
    return counted
