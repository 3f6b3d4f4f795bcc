"""Choosing the values that a capacity study tries, and judging each against the target."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from clsim.model.loading import Settings
from clsim.studies.running.conditions import Formula
from clsim.studies.running.point_runner import PointRunner
from clsim.studies.running.points import Outcome
from clsim.studies.what_if import search
from clsim.studies.what_if.answers import interval_columns
from clsim.studies.what_if.axes import Axis, varies_device
from clsim.studies.what_if.binding import binding
from clsim.studies.what_if.candidates import Candidates, is_queue_size

#: How many values are tried before bisection: as many as this effort pays for, within bounds.
_EFFORT, _FEWEST, _MOST = 100_000, 4, 256
#: The peak that says how much of a limit was needed.
_PEAKS = {
    "device.device_queue.events": "peaks.device_events",
    "device.device_queue.max_depth": "peaks.depth",
    "device.dispatch.running_kernels": "peaks.running_kernels",
    "device.host_queue.depth": "peaks.host_commands",
}


class Finder:
    """Which values it tries depends only on their results, so the answer is the same for any number of workers."""

    def __init__(
        self, runner: PointRunner, axis: Axis, values: Candidates, target: Formula, allowed: list[str]
    ) -> None:
        self.runner, self.key, self.values, self.target, self.allowed = runner, axis.key, values, target, allowed
        self.fields = [Formula(name, target.place) for name in target.fields]
        self.tried: dict[int, Outcome] = {}
        self._possible: dict[int, set[bool]] = {}

    def explore(self) -> None:
        count = self.values.count
        if not count:
            return
        self._try([0, count - 1])
        effort = max(outcome.effort for outcome in self.tried.values()) + 100 * self.runner.experiment.runs
        most = min(max(_EFFORT // effort, _FEWEST), _MOST)
        # With room to spare the peak is what was needed, so two tries often save a whole bisection.
        field = "peaks.device_queue_bytes" if is_queue_size(self.key) else _PEAKS.get(self.key, "")
        peak = self.tried[count - 1].row.get(field)
        self._try([*search.spread(count, most), *([] if peak is None else self.values.near(peak))])
        if search.first(self.verdicts(self.meets)) is None:
            self._try(search.spread(count, 2 * most))
        if all(outcome.error for outcome in self.tried.values()):
            raise self.tried[0].exception()
        for _ in range(most):
            self._narrow(self.meets)
            if not (around := search.neighbours(self.verdicts(self.meets), count, 1 + most // 16)):
                break
            self._try(around)
        for test in (self.may_meet, self.surely_meets, self.meets):
            self._narrow(test)

    def meets(self, position: int) -> bool:
        return self.is_sound(position) and bool(self.tried[position].value(self.target))

    def may_meet(self, position: int) -> bool:
        return True in self._possible[position]

    def surely_meets(self, position: int) -> bool:
        return False not in self._possible[position]

    def is_sound(self, position: int) -> bool:
        return self.tried[position].faults <= set(self.allowed)

    def is_noisy(self, best: int | None) -> bool:
        """Whether intervals bear on the answer. They do not where one run that loses work decides it."""
        if best and self.tried[best - 1].faults:
            return False
        return any(outcome.interval(field) for outcome in self.tried.values() for field in self.fields)

    def verdicts(self, test: Callable[[int], bool]) -> search.Verdicts:
        return {position: None if outcome.error else test(position) for position, outcome in self.tried.items()}

    def relapses(self, best: int | None) -> list[int]:
        """Those past the answer that miss the target by more than noise explains."""
        misses = self.verdicts(self.may_meet).items()
        return [] if best is None else [position for position, may in misses if position > best and may is False]

    def cell(self, position: int | None) -> Any:
        return None if position is None else self.values[position].cell

    def row(self, position: int, metric: Formula) -> dict[str, Any]:
        outcome = self.tried[position]
        row = {"value": self.cell(position), "meets": self.meets(position)}
        row |= {name: outcome.row.get(name) for name in ("status", "makespan_ns", "failed_enqueues")}
        row |= {"metric": outcome.value(metric), **interval_columns("metric_", outcome.interval(metric))}
        return row | {"error": outcome.reason}

    def binds(self) -> dict[str, Any] | None:
        """What goes wrong one step beyond the answer, or with no answer at the most generous value."""
        best = search.first(self.verdicts(self.meets))
        if not self.tried:
            return {"at": None, "limit": "device.device_queue.max_size", "reason": "no size in the range is legal"}
        if best == 0:
            return None
        position = max(k for k, outcome in self.tried.items() if not outcome.error) if best is None else best - 1
        suspect = self.key if best is not None and varies_device([self.key]) else None
        found = binding(self.runner, self._settings(position), self.target, self.allowed, suspect)
        if best is None and self.values.cut_at is not None and is_queue_size(found["limit"] or ""):
            found["limit"] = "device.device_queue.max_size"
        return {"at": self.cell(position), **found}

    def needed_beyond_max_size(self) -> int | None:
        """The size that would do, if only the device allowed it."""
        if self.values.cut_at is None or search.first(self.verdicts(self.meets)) is not None:
            return None
        (outcome,) = self.runner.measure([{self.key: 2**60, "device.device_queue.max_size": 2**60}])
        enough = outcome.faults <= set(self.allowed) and outcome.value(self.target)
        return outcome.row["peaks.device_queue_bytes"] if enough else None

    def _settings(self, position: int) -> Settings:
        return {self.key: self.values[position].setting}

    def _narrow(self, test: Callable[[int], bool]) -> None:
        while positions := search.narrowing(self.verdicts(test), lambda position: self.tried[position].faults):
            self._try(positions)

    def _try(self, positions: Sequence[int]) -> None:
        new = [position for position in dict.fromkeys(positions) if position not in self.tried]
        outcomes = self.runner.measure([*map(self._settings, new)], f"{len(self.tried):,} values tried, and now ")
        for position, outcome in zip(new, outcomes, strict=True):
            self.tried[position], self._possible[position] = outcome, {False}
            if self.is_sound(position):
                intervals = {field.text: bounds for field in self.fields if (bounds := outcome.interval(field))}
                self._possible[position] = self.target.outcomes(outcome.values, intervals)
