"""What every what-if study is asked, whether of a scenario or of a user's own model."""

from __future__ import annotations

import abc
import functools
from collections.abc import Mapping, Sequence
from typing import Any

from clsim.errors import InputError, Place
from clsim.files.nodes import Node
from clsim.model.expressions import INDEX, POSITIVE, TRUTH, fixed
from clsim.model.loading import Settings
from clsim.studies.running.conditions import Metric, Subject, usual_metrics
from clsim.studies.running.points import Experiment
from clsim.studies.what_if.axes import Axis, Point, grid, sample


class Question(abc.ABC):
    """`options` are a study file's keys, with the arguments that were `given` in their place."""

    axes: list[Axis]
    baseline: dict[str, Axis]

    def __init__(self, kind: str, file: Mapping[str, Node], given: Mapping[str, Any]) -> None:
        self.kind = kind
        stated = {
            key: value
            for key, value in given.items()
            if value is not None and not (isinstance(value, list | tuple) and not value)
        }
        self.options = dict(file) | {key: Node.of(value, Place(key=key)) for key, value in stated.items()}
        self.seed = fixed(self.options["seed"], INDEX) if "seed" in self.options else 0
        self.runs = fixed(self.options["runs"], POSITIVE) if "runs" in self.options else None

    def switch(self, key: str) -> bool:
        """Whether an option that is true or false is on."""
        return key in self.options and fixed(self.options[key], TRUTH)

    @functools.cached_property
    def points(self) -> list[Point]:
        """Of a sweep."""
        if not self.axes:
            raise InputError("there is nothing to vary", hint="For example: --vary device.compute_units=1,2,4")
        if "samples" in self.options:
            return sample(self.axes, fixed(self.options["samples"], POSITIVE), self.seed)
        return grid(self.axes)

    def usual_metrics(self, subject: Subject) -> list[Metric]:
        """What a sweep compares if it is not told."""
        return [*usual_metrics(subject)]

    @abc.abstractmethod
    def check_axes(self, points: Sequence[Settings]) -> Subject:
        """Refuse what can be told to be wrong from these points, and give one of them to check expressions with."""

    @abc.abstractmethod
    def experiment(self, formulas: Sequence[Metric], runs: int) -> Experiment:
        """What the points share, if each has `runs` and gives the values of `formulas`."""

    @abc.abstractmethod
    def current(self, key: str) -> float | None:
        """The number that a key has when it is not varied, if any."""

    @abc.abstractmethod
    def largest_queue(self, key: str, settings: Settings) -> tuple[int | None, int | None]:
        """The `max_size` and `command_size` of the device queue whose size is `key`, at a point."""
