"""Simulating the points of a study: each once, on all workers, and saved as it finishes."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

from clsim.errors import NOWHERE, InputError
from clsim.files.nodes import Node
from clsim.files.text import StrPath
from clsim.model.device import Device
from clsim.model.loading import Settings
from clsim.studies.running.points import Experiment, Outcome, one_run, whole_point
from clsim.studies.running.store import Store
from clsim.studies.running.workers import DIED, Progress, Workers

_DIED = Outcome.of_error(InputError(DIED))


class Execution(NamedTuple):
    """How a study is carried out. None of it changes the results."""

    jobs: int | None = None
    scheduler: str | None = None
    store: StrPath | None = None
    progress: Progress | None = None


class PointRunner:
    """Use it in a `with` block. `question` is whatever else tells this study from others of the same experiment."""

    def __init__(self, experiment: Experiment, execution: Execution, question: object = None) -> None:
        self.experiment, self._progress = experiment, execution.progress
        self._workers = Workers(experiment, execution.jobs, execution.scheduler)
        self._known: dict[str, Outcome] = {}
        self._store = None
        scenario = experiment.scenario
        # Nothing can tell whether a Python function still does what it did.
        if execution.store is not None and not any(kernel.function for kernel in scenario.kernels.values()):
            inputs = (
                scenario.fingerprint(),
                scenario.device.about[:3],
                identity(experiment.on_device),
                experiment.tables,
            )
            formulas = [formula.text for formula in experiment.formulas]
            self._store = Store(execution.store, (inputs, experiment.seed, experiment.runs, formulas, question))
            self._known = {point: Outcome(*saved) for point, saved in self._store.saved.items()}
        #: How many points an earlier, interrupted call had finished.
        self.resumed = len(self._known)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *exception: object) -> None:
        self._workers.__exit__()
        if self._store:
            self._store.close(finished=kind is None)

    def measure(self, points: Sequence[Settings], doing: str = "") -> list[Outcome]:
        """`doing` goes before the line of progress."""
        names = [identity(settings) for settings in points]
        new = {name: settings for name, settings in zip(names, points, strict=True) if name not in self._known}
        order, tasks = list(new), list(new.values())
        resumed = f", after {self.resumed:,} saved earlier" if self.resumed else ""

        def progress(line: str) -> None:
            if self._progress:
                self._progress(doing + line + resumed)

        if self.experiment.runs > 1 and 0 < len(tasks) < 2 * self._workers.width():
            finishing = self._run_by_run(tasks, progress)
        else:
            finishing = self._workers.each(whole_point, tasks, progress, "points", died=_DIED)
        for index, outcome in finishing:
            self._known[order[index]] = outcome
            if self._store and not outcome.error:  # a limit may have been raised, or memory freed, by the next try
                self._store.add(order[index], outcome)
        return [self._known[name] for name in names]

    def _run_by_run(self, points: list[Settings], progress: Progress) -> Iterator[tuple[int, Outcome]]:
        """There are too few points to keep the workers busy, so they share each point's runs."""
        counts = [1] * len(points)
        for index, settings in enumerate(points):
            with contextlib.suppress(InputError):
                counts[index] = self.experiment.runs if self.experiment.at(settings).is_random else 1
        owners = [(index, run) for index, count in enumerate(counts) for run in range(count)]
        done: list[dict[int, Any]] = [{} for _ in points]
        tasks = [(points[index], run) for index, run in owners]
        died: Any = _DIED
        for k, result in self._workers.each(one_run, tasks, progress, died=died):
            index, run = owners[k]
            done[index][run] = result
            if len(done[index]) == counts[index]:
                runs = [done[index].pop(run) for run in range(counts[index])]
                bad = next((run for run in runs if isinstance(run, Outcome)), None)
                yield index, bad or self.experiment.outcome(self.experiment.at(points[index]), runs)


def identity(settings: Settings) -> str:
    """Text that is equal only for settings that mean the same. A device counts by its content."""
    return repr([(key, _content(value)) for key, value in settings.items()])


def _content(value: Any) -> Any:
    if isinstance(value, Device):
        return value.about[:3], value.settings()
    return (value if isinstance(value, Node) else Node.of(value, NOWHERE)).plain()
