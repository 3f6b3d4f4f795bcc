"""How long ago a launch's data was last used, which decides whether a device's cache still holds it."""

from __future__ import annotations

import itertools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

#: No cache is larger, so older uses are forgotten.
_HORIZON_BYTES = 4 << 30
_MOST_REMEMBERED = 512


class _Use(NamedTuple):
    buffer: int
    low: int
    high: int
    touched: int

    def overlap(self, other: _Use) -> float:
        """The share of this use's range that lies within the other's."""
        common = min(self.high, other.high) - max(self.low, other.low)
        return max(0, common) / max(1, self.high - self.low) if self.buffer == other.buffer else 0


def working_sets(rows: NDArray[Any]) -> dict[int, float]:
    """For each command, the distinct bytes that are touched from the last use of its data up to its own end.

    `rows` say what each command did to each buffer. Where the buffers that a command reads were last used at different
    times, this is their geometric mean, weighted by bytes. Data that no command has used was just sent by the host.
    """
    ordered = rows[np.argsort(rows["command"], kind="stable")].tolist()
    recent: list[list[_Use]] = []  # by command, the latest first, with each range only where it was last used
    found = {}
    for command, own_rows in itertools.groupby(ordered, key=lambda row: row[0]):
        own = [(_Use(buffer, low, high, touched), read) for _, buffer, low, high, read, _, touched in own_rows]
        uses = [use for use, _ in own]
        footprint = sum(use.touched for use in uses)
        ages = _ages(uses, recent)
        weighted = [(read, math.log(max(1, footprint + age))) for (_, read), age in zip(own, ages, strict=True)]
        read_bytes = sum(read for read, _ in weighted)
        found[command] = math.exp(sum(read * log for read, log in weighted) / read_bytes) if read_bytes else footprint
        recent = [uses, *_without(uses, recent)]
    return found


def _ages(uses: list[_Use], recent: list[list[_Use]]) -> list[float]:
    """For each use, the bytes of other data that were touched since its own last was.

    A command and the one that used its data before run through their buffers at about the same pace, so half of what
    else that one touched lies between the two uses.
    """
    ages: dict[int, float] = {}
    between = 0.0
    for earlier in recent:
        others = sum(each.touched * (1 - max(each.overlap(use) for use in uses)) for each in earlier)
        for number, use in enumerate(uses):
            if any(use.overlap(each) >= 0.5 or each.overlap(use) >= 0.5 for each in earlier):
                ages.setdefault(number, between + others / 2)
        if len(ages) == len(uses):
            break
        between += others
    known = {each.buffer for earlier in recent for each in earlier}
    return [ages.get(number, between if use.buffer in known else 0) for number, use in enumerate(uses)]


def _without(uses: list[_Use], recent: list[list[_Use]]) -> list[list[_Use]]:
    remaining = []
    total = 0
    for earlier in recent[:_MOST_REMEMBERED]:
        if kept := [each for each in earlier if all(each.overlap(use) < 0.9 for use in uses)]:
            remaining.append(kept)
            total += sum(each.touched for each in kept)
        if total > _HORIZON_BYTES:
            break
    return remaining
