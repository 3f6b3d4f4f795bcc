"""Which numbers the data cannot determine.

A number is determined if moving it by half its size makes the fit worse by more than chance would, even when all
the other numbers move to make up for it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from clsim.studies.comparing.calibration.numbers import NUMBERS
from clsim.studies.comparing.calibration.search import Search

_SLOPE_SHARE = 0.04


class Undetermined(NamedTuple):
    """`partners` are the keys that can make up for it. Without any, it has too little effect by itself."""

    partners: tuple[str, ...] = ()


def find_undetermined(search: Search, rivals: Sequence[str]) -> dict[str, Undetermined]:
    """Of the keys in the fit, and of `rivals`, which are not in it but might have been."""
    search.announce("checking what the data determines")
    search.point = search.point | {name: search.position(name) for name in rivals}
    tangent = search.tangent(_SLOPE_SHARE)
    chance = search.chance
    here = search.loss(search.predicted)
    least, best = tangent.fit(search.point)
    moves = []
    for name, at in search.point.items():
        number = NUMBERS[name]
        half = max(number.size(at), 1 if number.is_time else 0) / 2
        moves += [(name, to) for to in (number.clip(at + half), number.clip(at - half)) if to != at]
    undetermined: dict[str, Undetermined] = {}
    for (name, to), predicted in zip(moves, search.alone(moves), strict=True):
        is_small = to == 0 and search.point[name] < 0.25
        if abs(search.loss(predicted) - here) < chance and not is_small:
            undetermined.setdefault(name, Undetermined())
            continue
        loss, moved = tangent.fit(search.point, {name: to})
        if loss - least >= chance or search.loss(tangent.at({name: to})) - here < chance:
            continue
        shifts = {other: at - best[other] for other, at in moved.items() if other != name}
        needed = np.linalg.norm(tangent.slopes[name] / search.loss.measured) * abs(to - search.point[name])
        partners = tuple(
            other
            for other, shift in shifts.items()
            if np.linalg.norm(tangent.slopes[other] / search.loss.measured) * abs(shift) > needed / 5
        )
        undetermined[name] = Undetermined(partners)
        for other in partners:
            if abs(shifts[other]) > best[other] / 2:
                undetermined.setdefault(other, Undetermined((name,)))
    return undetermined
