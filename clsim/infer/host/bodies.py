"""Where the bodies of a recording's kernels come from, when there is more to know than their END−START."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from clsim.infer.scenario_files import Table
from clsim.model.device import Device
from clsim.readers.recording.calls import Ints, Run

#: Gives the host's steps that follow a launch, from the YAML of its argument `launch`, of its queue if there are
#: several, and of the condition under which it is made, if any.
AfterLaunch = Callable[[str, str | None, str], list[str]]


class Sources(NamedTuple):
    """What is being imported."""

    run: Run  # the one whose calls the scenario makes
    timed: list[Run]  # all recordings with times, `run` first if it is one
    counted: list[Run]  # all recordings with counts, likewise
    devices: list[Device]  # for each of `run.objects.devices`, what the scenario will run on
    alone: Ints  # for each of `run.calls`, the median END−START with the device to itself, or NONE
    path: Path  # of the scenario; tables go beside it
    delay: Ints  # for each of `run.calls`, the `delay` that its step will have


class Bodies(NamedTuple):
    """Kernels for some of the host's launches. Every other launch gets its measured time."""

    kernels: Mapping[str, Sequence[str]]  # the lines of YAML under each name, without its indent
    launches: Mapping[int, tuple[str, int]]  # by a command's id: its kernel, and the value of its argument `launch`
    params: Sequence[str] = ()  # lines under `params`
    tables: Mapping[Path, Table] = {}
    notes: Sequence[str] = ()
    device: Mapping[str, object] = {}  # dotted keys to change, with their values
    device_queues: Sequence[str] = ()  # lines under `device_queues`
    warnings: Sequence[str] = ()  # what every run of the scenario should repeat
    after_launch: AfterLaunch | None = None
