"""Studies of a user's own SimPy model: a function that takes a seed and the varied values, and gives a `Result`."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

from clsim.errors import InputError, Place, suggest
from clsim.model.loading import Settings
from clsim.studies.running.conditions import Metric, Subject
from clsim.studies.running.points import Listed, Model, ModelExperiment, arguments_of, call, looked_up
from clsim.studies.what_if.axes import Axis, Span, Value
from clsim.studies.what_if.question import Question


class ModelAxis(Axis):
    """The model gets the entries of a list as they are, and numbers from a range that is written as text.

    The entries are added to `objects`, and a point holds their numbers.
    """

    def __init__(self, key: str, given: Any, objects: list[Any]) -> None:
        if isinstance(given, str):
            super().__init__(key, given, None)
            self._parts = [part if isinstance(part, Span) else Value(part.cell, part.cell) for part in self._parts]
            return
        given = given.tolist() if hasattr(given, "tolist") else given
        entries = list(given) if isinstance(given, list | tuple | range) else [given]
        super().__init__(key, [0] * len(entries), None)
        self._parts = [Value(Listed(len(objects) + k), _cell(entry)) for k, entry in enumerate(entries)]
        objects += entries

    def at(self, number: float) -> Value:
        cell = super().at(number).cell
        return Value(cell, cell)


def _cell(value: Any) -> Any:
    if type(value) in (int, float):
        return value
    return getattr(value, "__name__", None) or getattr(value, "name", None) or str(value)


class ModelStudy(Question):
    """`vary` and `set` name arguments of the model."""

    def __init__(
        self,
        kind: str,
        model: Model,
        *,
        device: object = None,
        set: Settings | None = None,
        vary: Mapping[str, Any] | None = None,
        baseline: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(kind, {}, options)
        if device is not None:
            raise InputError("a model chooses its own devices", Place(key="device"), "Make the device an argument.")
        self._model = model
        self._fixed = {_argument(key): value for key, value in (set or {}).items()}
        self._objects: list[Any] = []
        self.axes = [ModelAxis(_argument(key), values, self._objects) for key, values in (vary or {}).items()]
        self.baseline = {
            _argument(key): ModelAxis(_argument(key), [value], self._objects) for key, value in (baseline or {}).items()
        }
        self._check_arguments([axis.key for axis in self.axes])

    def check_axes(self, points: Sequence[Settings]) -> Subject:
        """Run the model once, for the names of its kernels and streams. If it raises, so does the study."""
        errors = []
        for settings in points:
            arguments = {**self._fixed, **looked_up(settings, self._objects)}
            try:
                result = call(self._model, arguments, self.seed)
            except Exception as error:
                errors.append(error)
                continue
            self._scenario = result.scenario
            streams = [stream["name"] for stream in result.summary["arrivals"]]
            return Subject(result.scenario, streams, arguments_of(self._model, arguments))
        raise errors[0]

    def experiment(self, formulas: Sequence[Metric], runs: int) -> ModelExperiment:
        return ModelExperiment(
            self._scenario, {}, self.seed, runs, formulas, model=self._model, fixed=self._fixed, objects=self._objects
        )

    def current(self, key: str) -> float | None:
        value = arguments_of(self._model, {}).get(key)
        return value if type(value) in (int, float) else None

    def largest_queue(self, key: str, settings: Settings) -> tuple[int | None, int | None]:
        return None, None

    def _check_arguments(self, varied: list[str]) -> None:
        signature = inspect.signature(self._model)
        takes_any = any(own.kind is own.VAR_KEYWORD for own in signature.parameters.values())
        for name in [*varied, *self._fixed]:
            place = Place(key=name)
            if name == "seed" or (name in varied and name in self._fixed):
                raise InputError("this argument is given twice", place, "The study gives the seed, and what it varies.")
            if not takes_any and name not in signature.parameters:
                raise InputError(f"the model has no argument '{name}'", place, suggest(name, signature.parameters))
        try:
            signature.bind(seed=0, **dict.fromkeys([*varied, *self._fixed]))
        except TypeError as error:
            hint = "A model takes 'seed', and each of its other arguments is varied, set or has a default."
            raise InputError(f"the model cannot be called: {error}", hint=hint) from None


def _argument(key: str) -> str:
    """A model's arguments are its params, with or without that word."""
    return key.strip().removeprefix("params.")
