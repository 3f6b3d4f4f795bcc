"""The least cost that meets a target, over several keys.

One key is searched as in any capacity study, once for each combination of the values of the others.
"""

from __future__ import annotations

import bisect
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from clsim.errors import InputError
from clsim.files.limits import POINTS
from clsim.studies.running.conditions import Formula, Metric
from clsim.studies.running.point_runner import PointRunner
from clsim.studies.what_if import search
from clsim.studies.what_if.axes import Axis, Point, grid, settings_of
from clsim.studies.what_if.candidates import Candidates, is_queue_size
from clsim.studies.what_if.finder import Finder
from clsim.studies.what_if.question import Question

#: Up to this many combinations each get their own answer. Of more, only what could beat the best so far is tried.
_ALL_ANSWERED = 8
#: A cost that does not rise or fall steadily along the searched key is worked out for each value, up to this many.
_MOST_LISTED = 2000


class Line(NamedTuple):
    """The search at one combination of the other keys. `cost` is that of its answer, and infinite without one."""

    others: Point
    finder: Finder
    cost: float
    largest: bool
    #: Whether its dearer values were left out, since an answer that costs less was known.
    is_cut: bool


def searched_axis(axes: Sequence[Axis]) -> Axis:
    """The key with the most numbers among its values, and of equals the last."""

    def numbers(axis: Axis) -> int:
        values = Candidates(axis, False)
        return values.count if values.count and not isinstance(values[0].cell, str) else 0

    return max(reversed(axes), key=numbers)


def combinations(axes: Sequence[Axis], searched: Axis) -> list[Point]:
    """Of the values of the other keys."""
    others = [axis for axis in axes if axis is not searched]
    return grid(others) if others else [{}]


def candidates(study: Question, axis: Axis, others: Point, largest: bool) -> Candidates:
    """The values of the searched key at a combination of the others."""
    limits = study.largest_queue(axis.key, settings_of(others)) if is_queue_size(axis.key) else (None, None)
    return Candidates(axis, largest, *limits)


def search_lines(study: Question, runner: PointRunner, target: Metric, cost: Metric, allowed: list[str]) -> list[Line]:
    """A line for each combination, the cheapest answer first."""
    axis = searched_axis(study.axes)
    points = combinations(study.axes, axis)
    POINTS.check(len(points) * 8, axis.place)
    ordered = [_CostAlong(study, runner, axis, others, cost) for others in points]
    lines = []
    least = math.inf
    for along in sorted(ordered, key=lambda along: along.at(0) if along.values.count else math.inf):
        values = along.values
        count = values.count
        if len(points) > _ALL_ANSWERED and least < math.inf:
            values.keep_first(bisect.bisect_left(range(count), least, key=along.at))
        finder = Finder(runner, axis.key, values, target, allowed, settings_of(along.others))
        finder.explore(1 / len(points))
        found = math.inf if finder.best is None else along.at(finder.best)
        least = min(least, found)
        lines.append(Line(along.others, finder, found, along.largest, values.count < count))
    return sorted(lines, key=lambda line: (line.cost, line.finder.best is None))


class _CostAlong:
    """The `values` of the searched key at one combination of the others, the cheapest first."""

    def __init__(self, study: Question, runner: PointRunner, axis: Axis, others: Point, cost: Metric) -> None:
        self.others = others
        self.largest = False
        self.values = candidates(study, axis, others, largest=False)
        self._runner = runner
        self._axis = axis
        self._cost = cost
        if isinstance(cost, Formula) and not cost.fields:
            costs = [own for own in map(self.at, search.spread(self.values.count, 16)) if own < math.inf]
            if all(a <= b for a, b in itertools.pairwise(costs)):
                return
            if all(a >= b for a, b in itertools.pairwise(costs)):
                self.largest = True
                self.values = candidates(study, axis, others, largest=True)
                return
        if self.values.count > _MOST_LISTED:
            message = f"this cost has to be worked out for each of {self.values.count:,} values"
            raise InputError(message, axis.place, "Give the range a step, or use a cost of keys that only rises.")
        positions = range(self.values.count)
        if not isinstance(cost, Formula) or cost.fields:
            runner.measure([self._settings(position) for position in positions], "finding the costs: ")
        self.values.reorder([self.values[position] for position in sorted(positions, key=self.at)])

    def at(self, position: int) -> float:
        """Infinite for a point that cannot run, or has no cost."""
        settings = self._settings(position)
        if isinstance(self._cost, Formula) and not self._cost.fields:
            try:
                value = self._cost.of_values(self._cost.inputs(self._runner.experiment.subject(settings)))
            except InputError:
                value = None
        else:
            value = self._runner.measure([settings])[0].value(self._cost)
        return value if isinstance(value, int | float) else math.inf

    def _settings(self, position: int) -> dict[str, object]:
        return {**settings_of(self.others), self._axis.key: self.values[position].setting}
