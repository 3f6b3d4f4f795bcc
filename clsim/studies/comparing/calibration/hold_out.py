"""Choosing the scenarios that a fit does not see, so that it can be judged on them."""

from __future__ import annotations

import fnmatch
from collections.abc import Mapping, Sequence

import numpy as np

from clsim.errors import InputError, Place, suggest
from clsim.studies.comparing.calibration.problem import Floats, Problem
from clsim.studies.comparing.matching import Case


def named(cases: Sequence[Case], patterns: Sequence[str]) -> list[int]:
    """The cases whose names match a pattern, or all if there is none."""
    names = [case.scenario.name for case in cases]
    chosen = set() if patterns else set(range(len(cases)))
    for pattern in patterns:
        found = {k for k, name in enumerate(names) if name == pattern or fnmatch.fnmatchcase(name, pattern)}
        if not found:
            raise InputError(f"no measured scenario matches '{pattern}'", Place(key="fit_on"), suggest(pattern, names))
        chosen |= found
    return sorted(chosen)


def spare(problem: Problem, answers: Mapping[str, Floats], essential: Sequence[str], share: float) -> list[int]:
    """About `share` of the cases, at random, but none that the fit needs.

    `answers` is how the values answer each key. What stays must show every key, and tell the `essential` ones apart
    as well as all the cases do.
    """

    def information(rows: Floats) -> tuple[int, int]:
        columns = [answers[name][rows > 0] / np.linalg.norm(answers[name]) for name in essential if answers[name].any()]
        rank = int(np.linalg.matrix_rank(np.array(columns), tol=1e-3)) if columns else 0
        return rank, sum(bool(answer[rows > 0].any()) for answer in answers.values())

    count = len(problem.chosen)
    wanted = min(max(round(share * count), 1), count - 1) if share else 0
    rows = np.ones(len(problem.owners))
    everything = information(rows)
    spared = list[int]()
    for index in np.random.RandomState(0).permutation(problem.chosen).tolist():
        without = rows * (problem.owners != index)
        if len(spared) < wanted and information(without) == everything:
            rows = without
            spared.append(index)
    return sorted(spared)
