"""A linear stand-in for the simulator, on which fits cost next to nothing."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from clsim.studies.comparing.calibration.numbers import NUMBERS, Point
from clsim.studies.comparing.calibration.problem import Floats, Loss

_ROUNDS = 12
#: Holds still whatever the data leaves free.
_RIDGE = 1e-5


class Tangent(NamedTuple):
    """The predictions at `point`, and their slope along each of its keys."""

    point: Point
    predicted: Floats
    slopes: dict[str, Floats]
    loss: Loss

    def at(self, moved: Point) -> Floats:
        """The predictions that the slopes give once some keys have moved to these positions."""
        change = sum(self.slopes[name] * (position - self.point[name]) for name, position in moved.items())
        return np.maximum(self.predicted + change, self.predicted / 100)

    def fit(self, free: Iterable[str], pinned: Point | None = None) -> tuple[float, Point]:
        """The least loss that moving `free` reaches, and where, by reweighted least squares within their bounds."""
        from scipy.optimize import lsq_linear

        pinned = pinned or {}
        names = [name for name in free if name not in pinned and self.slopes[name].any()]
        best = moved = {name: self.point[name] for name in names} | pinned
        least = last = self.loss(self.at(moved))
        if not names:
            return least, best
        origin = np.array([self.point[name] for name in names])
        sizes = np.array([NUMBERS[name].size(self.point[name]) for name in names])
        slopes = np.column_stack([self.slopes[name] for name in names]) * sizes
        bounds = (np.array([NUMBERS[name].stride(self.point[name]) for name in names]).T - origin) / sizes
        step = np.zeros(len(names))
        ridge = _RIDGE * np.eye(len(names))
        for _ in range(_ROUNDS):
            predicted = self.at(moved)
            residuals = self.loss.residuals(predicted)
            weights = np.sqrt(self.loss.stiffness(residuals))
            rows = slopes * (weights / np.fmax(predicted, self.loss.measured / 10))[:, None]
            target = np.concatenate([rows @ step - weights * residuals, np.zeros(len(names))])
            step = lsq_linear(np.vstack([rows, ridge]), target, tuple(bounds), method="bvls").x
            positions = (origin + step * sizes).tolist()
            moved = {name: NUMBERS[name].clip(at) for name, at in zip(names, positions, strict=True)} | pinned
            loss = self.loss(self.at(moved))
            if loss < least:
                least = loss
                best = moved
            if abs(last - loss) <= 1e-4 * loss:
                break
            last = loss
        return least, best
