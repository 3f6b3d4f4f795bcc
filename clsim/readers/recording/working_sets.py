"""How long ago a launch's data was last used, which decides whether a device's cache still holds it."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

#: For each buffer, the latest uses of this many different ranges are remembered.
_MOST_RANGES = 256


class _Use(NamedTuple):
    turn: int  # the command's place among those that touch memory
    low: int
    high: int
    touched: int

    def within(self, other: _Use) -> float:
        """The share of this use's range that lies within the other's."""
        return max(0, min(self.high, other.high) - max(self.low, other.low)) / max(1, self.high - self.low)


def working_sets(rows: NDArray[Any]) -> dict[int, float]:
    """For each command, the distinct bytes that are touched from the last use of its data up to its own end.

    `rows` say what each command did to each buffer. Where the buffers that a command reads were last used at different
    times, this is their geometric mean, weighted by bytes. Data that no command has used was just sent by the host.
    """
    ordered = rows[np.argsort(rows["command"], kind="stable")].tolist()
    latest: dict[int, list[_Use]] = defaultdict(list)
    not_used_since = np.zeros(len(rows))  # for each turn, the bytes that no later command has touched
    found = {}
    for turn, (command, own) in enumerate(itertools.groupby(ordered, key=lambda row: row[0])):
        reads = []
        for _, buffer, low, high, read, _, touched in own:
            use = _Use(turn, low, high, touched)
            earlier = latest[buffer]
            if len(earlier) == 1 and earlier[0][1:3] == (low, high) and low < high:  # the usual case, in short
                same = replaced = earlier
                latest[buffer] = [use]
            else:
                same = [each for each in earlier if max(use.within(each), each.within(use)) >= 0.5]
                replaced = [each for each in same if each.within(use) >= 0.9]
                latest[buffer] = [*(each for each in earlier[-_MOST_RANGES:] if each not in replaced), use]
            reads.append((read, (same or earlier[:1] or [use])[-1].turn))
            for each in replaced:
                not_used_since[each.turn] -= each.touched
            not_used_since[turn] += touched
        total = sum(read for read, _ in reads)
        logs = (read * math.log(max(1, _since(not_used_since, last, turn))) for read, last in reads)
        found[command] = math.exp(sum(logs) / total) if total else float(not_used_since[turn])
    return found


def _since(not_used_since: NDArray[np.float64], last: int, turn: int) -> float:
    """Two commands run through their buffers at about the same pace, so half of the first lies between two uses."""
    return float(not_used_since[last : turn + 1].sum() - (not_used_since[last] / 2 if last < turn else 0))
