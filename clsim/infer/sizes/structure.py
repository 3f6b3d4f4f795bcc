"""The loops that a program's calls make at every size, and where each recording's calls lie in them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from clsim.trace.forest import Ints

MOST_STEPS = 400
_LONGEST_ROUND = 100
#: A loop of up to so many rounds at every size is written out, if they differ, so that each can grow in its own way.
_MOST_UNROLLED = 8


@dataclass(eq=False)
class Step:
    """A call of the kind `token`, or else a loop over `body`."""

    token: int = -1
    body: list[Step] = field(default_factory=list)

    def copy(self) -> Step:
        return Step(self.token, [step.copy() for step in self.body])


class Visits(NamedTuple):
    """Each time that a recording took a step. `round` and `rounds` have a column for each loop around it."""

    value: Ints  # of a call its row, and of a loop how many rounds it made
    round: Ints
    rounds: Ints


def walk(steps: Sequence[Step], loops: tuple[Step, ...] = ()) -> Iterator[tuple[Step, tuple[Step, ...]]]:
    """Each step, with the loops around it from the outermost."""
    for step in steps:
        yield step, loops
        yield from walk(step.body, (*loops, step))


def find_steps(tokens: Ints) -> list[Step]:
    """The calls with whatever repeats as a loop, the shortest first. Inner loops may differ in their rounds."""
    known = [Step(token) for token in range(int(tokens.max()) + 1)]
    loops: dict[tuple[int, ...], int] = {}
    period = 1
    while period <= min(_LONGEST_ROUND, len(tokens) // 2):
        edges = np.flatnonzero(np.diff(tokens[period:] == tokens[:-period], prepend=False, append=False))
        pieces = []
        done = 0
        for first, stop in edges.reshape(-1, 2)[np.diff(edges)[::2] >= period].tolist():
            first = max(first, done)
            if (rounds := (stop - first) // period + 1) > 1:
                body = tuple(tokens[first : first + period].tolist())
                if loops.setdefault(body, len(known)) == len(known):
                    known.append(Step(body=[known[token] for token in body]))
                pieces += [tokens[done:first], [loops[body]]]
                done = first + rounds * period
        tokens = np.concatenate([*pieces, tokens[done:]])
        period = 1 if pieces else period + 1
    return [known[token].copy() for token in tokens.tolist()]


def follow(steps: Sequence[Step], tokens: Sequence[int]) -> dict[Step, Visits] | None:
    """Where these calls lie in the steps, or None if the steps cannot make them."""
    log: list[tuple[Step, list[int], tuple[tuple[int, list[int]], ...]]] = []

    def take(own: Sequence[Step], at: int, around: tuple[tuple[int, list[int]], ...]) -> int | None:
        for step in own:
            if not step.body:
                if at == len(tokens) or tokens[at] != step.token:
                    return None
                log.append((step, [at], around))
                at += 1
                continue
            rounds = [0]  # The entries of its body share this, and so learn how many there were in the end.
            log.append((step, rounds, around))
            while True:
                logged = len(log)
                reached = take(step.body, at, (*around, (rounds[0], rounds)))
                if reached is None or reached == at:
                    del log[logged:]
                    break
                at = reached
                rounds[0] += 1
        return at

    if take(steps, 0, ()) != len(tokens):
        return None
    rows: dict[Step, list[list[int]]] = {}
    for step, (value,), around in log:
        rows.setdefault(step, []).append([value, *(done for done, _ in around), *(count for _, (count,) in around)])
    tables = {step: np.array(own) for step, own in rows.items()}
    return {step: Visits(own[:, 0], *np.split(own[:, 1:], 2, axis=1)) for step, own in tables.items()}


def unrolled(steps: Sequence[Step], visits: Sequence[dict[Step, Visits]], sizes: Sequence[Ints]) -> list[Step]:
    """The steps, with short loops of unlike rounds written out. `sizes` has a number for each recording's calls."""
    written = []
    for step in steps:
        if not step.body:
            written.append(step.copy())
            continue
        body = unrolled(step.body, visits, sizes)
        rounds = {count for own in visits if step in own for count in own[step].value.tolist()}
        calls = (
            size[own[each].value]
            for own, size in zip(visits, sizes, strict=True)
            for each in step.body
            if each in own and not each.body
        )
        if len(rounds) == 1 and max(rounds) <= _MOST_UNROLLED and any(map(np.ptp, calls)):
            written += [each.copy() for _ in range(max(rounds)) for each in body]
        else:
            written.append(Step(body=body))
    return written
