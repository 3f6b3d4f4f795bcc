"""What a study is asked: read from a study file, from arguments, or from both."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from clsim.errors import InputError, Place
from clsim.files.nodes import Node, fold
from clsim.files.yaml_reader import read_yaml
from clsim.model.catalog import DeviceLike, read_device
from clsim.model.device import check_format
from clsim.model.expressions import INDEX, POSITIVE, TRUTH, fixed
from clsim.model.loading import ScenarioLike, Settings, load_all, split_key
from clsim.model.scenario import Scenario
from clsim.model.scope import Tables
from clsim.studies.running.conditions import Formula
from clsim.studies.running.effects import Effects
from clsim.studies.running.point_runner import identity
from clsim.studies.running.points import Experiment
from clsim.studies.what_if.axes import Axis, Point, grid, sample, settings_of, varies_device

FORMAT = 1
_SHARED_KEYS = ("format", "study", "description", "scenario", "name", "device", "set", "seed", "runs")
_OWN_KEYS = {
    "sweep": ("vary", "samples", "baseline", "metrics"),
    "capacity": ("vary", "target", "largest", "allow"),
    "sensitivity": ("metric", "maximise", "factor"),
}


class Study:
    """`source` is a scenario or a study file. `options` are a study file's keys, and those given override it."""

    def __init__(
        self,
        kind: str,
        source: ScenarioLike,
        *,
        name: str | None = None,
        device: DeviceLike | None = None,
        set: Settings | None = None,
        vary: Mapping[str, Any] | None = None,
        baseline: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        self.kind = kind
        file = _read(kind, source)
        self._own_files = [file["study"].place.file] if file else []
        folder = Path(self._own_files[0]).parent if file else Path()
        given = {key: Node.of(value, Place(key=key)) for key, value in options.items() if value not in (None, [], ())}
        self.options = file | given

        def entries(key: str) -> dict[str, Any]:
            return dict(file[key].named()) if key in file else {}

        if file:
            source = _scenario_in(file, folder)
            name = name or (file["name"].text() if "name" in file else None)
        if device is None and "device" in file:
            device = read_device(file["device"], folder)
        set, vary = ({key.strip(): value for key, value in (own or {}).items()} for own in (set, vary))
        # An argument takes a key over from the file, whether that sets it or varies it.
        set = {key: node for key, node in entries("set").items() if key not in vary} | set
        varied = {key: (node, folder) for key, node in entries("vary").items() if key not in set}
        varied |= {key: (values, Path()) for key, values in vary.items()}
        _check_distinct(list(set), list(varied))

        on_device = {key: set.pop(key) for key in list(set) if key.lower().startswith("device.")}
        self.scenario = _only(load_all(source, name=name, device=device, set=set), kind)
        self.seed = fixed(self.options["seed"], INDEX) if "seed" in self.options else 0
        self.runs = fixed(self.options["runs"], POSITIVE) if "runs" in self.options else None
        self._blank = Experiment(self.scenario, on_device, self.seed, 1, ())
        self.axes = [Axis(key, values, self.scenario, start) for key, (values, start) in varied.items()]
        wanted = {key: (node, folder) for key, node in entries("baseline").items() if key in varied and not baseline}
        wanted |= {key: (value, Path()) for key, value in (baseline or {}).items()}
        self.baseline = {key: Axis(key, [value], self.scenario, start) for key, (value, start) in wanted.items()}

    def switch(self, key: str) -> bool:
        return key in self.options and fixed(self.options[key], TRUTH)

    @functools.cached_property
    def points(self) -> list[Point]:
        """Of a sweep."""
        if not self.axes:
            raise InputError("there is nothing to vary", hint="For example: --vary device.compute_units=1,2,4")
        if "samples" in self.options:
            return sample(self.axes, fixed(self.options["samples"], POSITIVE), self.seed)
        return grid(self.axes)

    @property
    def files(self) -> list[str]:
        """Every file that goes into it."""
        devices = [device for axis in (*self.axes, *self.baseline.values()) for device in axis.devices]
        named = [file for device in devices for file in device.files]
        return [*self._own_files, *self.scenario.files, *named, *(file for file, _ in self._tables)]

    def experiment(self, formulas: Sequence[Formula], runs: int) -> Experiment:
        return Experiment(self.scenario, self._blank.on_device, self.seed, runs, formulas, self._tables)

    def at(self, settings: Settings) -> Scenario:
        return self._blank.at(settings)

    def check_axes(self, points: Sequence[Settings]) -> Scenario:
        """Refuse a key that has no effect at any point, and points of which none loads. Gives the first that does."""
        loaded: list[Scenario] = []
        errors: list[InputError] = []
        idle = dict.fromkeys(self.axes, "")
        for settings in points:
            try:
                scenario = self.at(settings)
            except InputError as error:
                errors = errors or [error]
                continue
            loaded, effects = loaded or [scenario], Effects(scenario)
            idle = {axis: why for axis in idle if (why := effects.why_none(axis.key))}
            if not idle:
                return loaded[0]
        if not loaded:
            raise errors[0]
        axis, why = next(iter(idle.items()))
        raise InputError(f"varying this can have no effect: {why}", axis.place)

    @functools.cached_property
    def _tables(self) -> Tables:
        """An axis may name tables. They are inputs like any other, so they are read before the study starts."""
        keys = {axis.key for axis in self.axes if not varies_device([axis.key])}
        if self.kind == "sweep":
            settings = [settings_of(point) for point in self.points]
            settings += [settings[0] | {key: axis.values()[0].setting} for key, axis in self.baseline.items()]
        else:
            listed = [(axis.key, value) for axis in self.axes if not axis.span for value in axis.values()]
            settings = [{key: value.setting} for key, value in listed]
        of_program = [{key: v for key, v in own.items() if key in keys} for own in settings]
        reader = Experiment(self.scenario, {}, 0, 1, (), dict(self.scenario.usage.tables))
        for text, own in {identity(own): own for own in of_program if own}.items():
            if self.scenario.usage.tables or "column" in text or "sample" in text:
                with contextlib.suppress(InputError):
                    reader.tables |= reader.at(own).usage.tables
        return reader.tables


def _check_distinct(given: list[str], varied: list[str]) -> None:
    """Of two spellings of one key, the later would silently win."""

    def path(key: str) -> list[str]:
        parts = split_key(key)  # only the names that the user chose keep their case
        return [part if k == 1 and fold(parts[0]) != "device" else fold(part) for k, part in enumerate(parts)]

    for k, key in enumerate(varied):
        for others, fault in ((given, "both set and varied"), (varied[:k], "varied twice")):
            if path(key) in map(path, others):
                raise InputError(f"this key is {fault}", Place(key=key), "Keep one of the two.")


def _read(kind: str, source: ScenarioLike) -> dict[str, Node]:
    """The keys of a study file. Nothing for a scenario."""
    documents = read_yaml(source) if isinstance(source, str | os.PathLike) and os.path.isfile(source) else []
    keys = {fold(key): node for document in documents for key, node in document.named().items()}
    if "study" not in keys:
        if "scenario" in keys:
            raise keys["scenario"].error("a study file must say what study it is", f"Add the line: study: {kind}")
        return {}
    if len(documents) > 1:
        raise documents[1].error("a study file holds one study")
    check_format(keys.get("format"), FORMAT)
    if (own := fold(keys["study"].text())) != kind:
        hint = f"Run it with 'clsim {own}'." if own in _OWN_KEYS else f"Choose from: {', '.join(_OWN_KEYS)}."
        raise keys["study"].error(f"this is a {own} study, not a {kind} study", hint)
    return {key: node for key, node in documents[0].fields(_SHARED_KEYS + _OWN_KEYS[kind]).items() if node.value}


def _scenario_in(file: dict[str, Node], folder: Path) -> Path:
    if "scenario" not in file:
        raise file["study"].error("the study names no scenario", "Add 'scenario:' with the path from this file.")
    path = folder / os.path.expanduser(file["scenario"].text())
    if not os.path.isfile(path):
        raise file["scenario"].error(f"there is no scenario file {path}")
    return path


def _only(found: list[Scenario], kind: str) -> Scenario:
    if len(found) > 1:
        hint = f"Pick one by name, as with --scenario {found[0].name}, or with 'name:' in a study file."
        place = Place(found[0].document.place.file)
        raise InputError(f"the file holds {len(found)} scenarios, and a {kind} study takes one", place, hint)
    return found[0]
