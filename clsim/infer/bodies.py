"""Kernels whose bodies come from their work-groups' times or counts, in place of one measured time."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from clsim.infer.scenario_files import Table
from clsim.trace.forest import Ints

Size = tuple[int, ...]
Keys = dict[str, Any]  # a part of a scenario, as `load` takes it

#: Gives the host's steps that follow a launch, from expressions for its argument `launch`, for its queue if there are
#: several, and for the condition under which it is made, if any.
AfterLaunch = Callable[[str, str | None, str], list[Keys]]


class Shape(NamedTuple):
    """A kernel and its range. A size that is unknown or was left open is empty."""

    name: str  # in the scenario
    kernel: str  # in the program
    global_size: Size
    local_size: Size


class HostLaunches(NamedTuple):
    """The launches that the scenario's host makes, in order."""

    shapes: Sequence[Shape]
    id: Ints  # of the command; negative for a launch in a command buffer
    shape: Ints  # an index into `shapes`
    device: Ints  # an index into the scenario's devices
    alone_ns: Ints  # its END−START with the device to itself, on a queue that is kept busy; negative if unknown


class Bodies(NamedTuple):
    """Kernels for some of the host's launches. Every other launch gets its measured time."""

    kernels: Mapping[str, Keys] = {}
    launches: Mapping[int, tuple[str, int]] = {}  # by a command's id: its kernel, and its argument `launch`
    params: Mapping[str, Any] = {}
    device_queues: Mapping[str, Keys] = {}
    tables: Mapping[Path, Table] = {}
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()  # what every run of the scenario should repeat
    lacks: Sequence[str] = ()  # work that is missing, or of unknown cost
    device: Mapping[str, object] = {}  # dotted keys to change, with their values
    after_launch: AfterLaunch | None = None
    parents: frozenset[str] = frozenset()  # the kernels whose launches `after_launch` must follow

    def merged(self, other: Bodies) -> Bodies:
        """Both together. Where both have a body for one launch, the other's is used."""
        return Bodies(
            kernels={**self.kernels, **other.kernels},
            launches={**self.launches, **other.launches},
            params={**self.params, **other.params},
            device_queues={**self.device_queues, **other.device_queues},
            tables={**self.tables, **other.tables},
            notes=[*self.notes, *other.notes],
            warnings=[*self.warnings, *other.warnings],
            lacks=[*self.lacks, *other.lacks],
            device={**self.device, **other.device},
            after_launch=self.after_launch or other.after_launch,
            parents=self.parents | other.parents,
        )
