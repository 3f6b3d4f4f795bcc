"""Finding the loops of a host program in the sequence of its calls."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from clsim.trace.calls import Ints

_LONGEST_ROUND = 400
_MOST_PERIODS = 64  # that are tried at each call
_LEAST_SAVED = 6  # a loop that saves fewer steps than this is easier to read written out


class Loop(NamedTuple):
    """`rounds` times the same `period` rows, from the row `start` on. A single call has one round."""

    start: int
    period: int
    rounds: int


def find_loops(kinds: Ints, lengths: Ints, stretch: range, most_steps: int) -> list[Loop] | None:
    """Loops and single calls that cover the stretch, or None if they would take more than `most_steps` steps.

    Calls with equal `kinds` can be made by one step. `lengths` says how many rows each call has.
    """
    loops = []
    start = stretch.start
    while start < stretch.stop:
        ahead = kinds[start : stretch.stop]
        periods = np.flatnonzero(ahead[1 : _LONGEST_ROUND + 1] == ahead[0])[:_MOST_PERIODS] + 1
        best = Loop(start, int(lengths[start]), 1)
        for period in periods.tolist():
            loop = Loop(start, period, 1 + _matching(ahead, period) // period)
            if _saved(loop) > max(_saved(best), _LEAST_SAVED - 1):
                best = loop
            if best.rounds > 1 and best.period * (best.rounds + 1) > len(ahead):
                break
        if (most_steps := most_steps - best.period) < 0:
            return None
        loops.append(best)
        start += best.period * best.rounds
    return loops


def _saved(loop: Loop) -> int:
    return loop.period * (loop.rounds - 1)


def _matching(kinds: Ints, period: int) -> int:
    """For how many calls from the first on each equals the one that comes `period` later."""
    done = 0
    block = 256
    while done < len(kinds) - period:
        later = kinds[done + period : done + period + block]
        if (differs := later != kinds[done : done + len(later)]).any():
            return done + int(differs.argmax())
        done += len(later)
        block *= 4
    return done
