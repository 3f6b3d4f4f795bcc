"""The values among which a capacity study looks, in order, and without listing what may be billions."""

from __future__ import annotations

import math

from clsim.files.nodes import fold
from clsim.model.loading import split_key
from clsim.studies.running.point_keys import name_on_device
from clsim.studies.what_if.axes import Axis, Value


def is_queue_size(key: str) -> bool:
    parts = [fold(part) for part in split_key(key)]
    return name_on_device(key) == "device_queue.size" or parts[::2] == ["device_queues", "size"]


class Candidates:
    """Position 0 is the best: the smallest, or the `largest`. `cut_at` is the device's max_size, if that ends them.

    A plain range holds every count, byte or nanosecond, or else numbers of about four figures. Of a queue's sizes it
    holds those at which one more command fits.
    """

    def __init__(self, axis: Axis, largest: bool, max_size: int | None = None, command_size: int | None = None) -> None:
        self._axis = axis
        self._largest = largest
        span = axis.span
        is_queue = is_queue_size(axis.key)
        most = max_size if is_queue and max_size is not None else math.inf
        self._listed: list[Value] | None = None
        if span and not (span.step or span.factor):
            self._low = span.low
            self._high = min(span.high, most)
            scale = min(abs(size) for size in (span.low, span.high - span.low, span.high or 1) if size)
            self._step = 1 if axis.is_whole else 10 ** (math.floor(math.log10(scale)) - 3)
            if is_queue and not largest:
                self._step = command_size or 1
            # The ends, and the multiples of the step that lie between them.
            self._origin = math.floor(round(self._low / self._step, 6)) if self._step != 1 else int(self._low)
            last = math.ceil(round(self._high / self._step, 6)) if self._step != 1 else math.ceil(self._high)
            self.count = 0 if self._low > self._high else 1 if self._low == self._high else last - self._origin + 1
            self.cut_at = most if span.high > most else None
        else:
            values = axis.values()
            words = [value for value in values if isinstance(value.cell, str)]  # such as none, for no limit
            numbers = [value for value in values if not isinstance(value.cell, str) and value.cell <= most]
            self._listed = sorted(numbers, key=lambda value: value.cell) + words
            self.count = len(self._listed)
            self.cut_at = most if len(self._listed) < len(values) else None
        self._total = self.count

    @property
    def is_range(self) -> bool:
        """Whether they are all the numbers of a plain range, and not a list."""
        return self._listed is None

    def keep_first(self, count: int) -> None:
        """Leave the rest out of the search."""
        self.count = min(self.count, count)

    def reorder(self, values: list[Value]) -> None:
        """Look among these instead, the best first."""
        self._listed = values
        self._largest = False
        self.count = self._total = len(values)

    def __getitem__(self, position: int) -> Value:
        rank = self._total - 1 - position if self._largest else position
        if self._listed is not None:
            return self._listed[rank]
        return self._axis.at(min(max((self._origin + rank) * self._step, self._low), self._high))

    def near(self, number: float) -> list[int]:
        """The positions of the smallest value that is at least `number`, and of the one before. In a plain range."""
        if self._listed is not None or self._largest:
            return []
        rank = math.ceil(number / self._step) - self._origin
        return [position for position in (rank - 1, rank) if 0 <= position < self.count]
