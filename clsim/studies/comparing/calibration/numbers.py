"""The numbers of a device that a fit can move, each along an axis on which predictions change almost linearly.

A position on an axis counts in units of the key's typical value. Times are used as they are. Rates are inverted,
to time per amount of work, so that 0 means no limit.
"""

from __future__ import annotations

import fnmatch
import math
from collections.abc import Iterable
from typing import NamedTuple

from clsim.errors import InputError, Place, suggest
from clsim.model.device import KEYS, Device
from clsim.model.dump import duration
from clsim.model.expressions import TIME

#: A position for each key that is in the fit.
Point = dict[str, float]

#: The latencies of the plainest device. Where others would explain the data no better, these are chosen.
PLAIN = ("latency.enqueue", "latency.launch", "latency.completion")
SCALE = "compute_scale"
APPENDED = "enqueue_calls.appended"
EXPONENT = "enqueue_calls.device_exponent"
CONTENTION = "enqueue_calls.device_contention"
#: Rates without which a step that needs them is refused.
NEEDED = ("rates.flops_per_compute_unit", "rates.bytes_per_device")
_RANGES = {EXPONENT: (0.2, 4.0), "rates.saturation": (0.0, 6.0)} | dict.fromkeys((*NEEDED, SCALE), (1e-9, 1e9))


class Number(NamedTuple):
    """One key of a device that a fit can move. `low` and `high` bound its position."""

    name: str
    typical: float
    is_time: bool
    is_rate: bool
    low: float
    high: float

    def position(self, value: float | None) -> float:
        """The position of a value of the key. None, which is no limit, is at 0."""
        if value is None:
            return 0.0
        return self.typical / value if self.is_rate else value / self.typical

    def clip(self, position: float) -> float:
        """The nearest position within the bounds."""
        return min(max(position, self.low), self.high)

    def text(self, position: float, digits: int = 7) -> str | None:
        """As a device file would give it."""
        if self.is_rate:
            return f"{self.typical / position:.{digits}g}".replace("e+0", "e").replace("e+", "e") if position else None
        value = position * self.typical
        if not self.is_time:
            return f"{value:.{digits + 1}g}"
        if KEYS[self.name].kind is TIME or value >= 100:
            return duration(round(value)) if round(value) else "0"
        return f"{round(value, digits - 1):.{digits}g}ns" if value >= 1e-3 else "0"

    def size(self, position: float) -> float:
        """What steps are a share of. A time near 0 still needs steps that show."""
        if self.name == SCALE:
            return position / 5
        return max(position, 0.5) if self.is_time else position or 0.5

    def stride(self, position: float) -> tuple[float, float]:
        """The positions that one step may reach: as far as a straight line can be trusted."""
        if self.is_time or self.name == SCALE:
            return self.low, self.high
        if self.name == EXPONENT:
            return self.clip(position - 0.4), self.clip(position + 0.4)
        return self.clip(position / 4), self.clip(4 * position or math.inf)


def _number(name: str) -> Number:
    key = KEYS[name]
    assert key.typical
    is_time = key.kind.name == "time"
    return Number(name, key.typical, is_time, key.default is None and not is_time, *_RANGES.get(name, (0, math.inf)))


#: In the order of preference.
NUMBERS = {
    name: _number(name)
    for name in sorted(KEYS, key=lambda name: (name not in PLAIN, not name.startswith("latency."), name == SCALE))
    if KEYS[name].typical
}


def resting(name: str, point: Point, device: Device) -> float:
    """The position at which a key that `point` leaves out does what it does in `device`."""
    number = NUMBERS[name]
    value = device.get(name)
    if name == APPENDED and value is None:
        enqueue = point[PLAIN[0]] * NUMBERS[PLAIN[0]].typical if PLAIN[0] in point else device.get(PLAIN[0])
        value = number.typical if isinstance(enqueue, str) else enqueue
    return number.position(value)


def choose(device: Device, fit: Iterable[str], hold: Iterable[str]) -> tuple[list[str], list[str]]:
    """The keys to fit, which the device sets or `fit` names, and the others that may join if they explain something."""
    fit = [_bare(pattern) for pattern in fit]
    held = _selected(map(_bare, hold), "hold", KEYS)
    allowed = _selected(fit, "fit", NUMBERS) if fit else set(NUMBERS)
    drawn = {name for name in allowed if isinstance(device.get(name), str)}
    if named := drawn.intersection(fit):
        hint = "Give it a fixed time to start from."
        raise InputError(f"{min(named)} is a distribution, which cannot be fitted", Place(key="fit"), hint)
    names = [name for name in NUMBERS if name in allowed - held - drawn]
    if not names:
        raise InputError("every number is held, so there is nothing to fit", Place(key="hold"))
    given = [name for name in names if name in device.settings() or name in fit]
    return given, [name for name in names if name not in given]


def _bare(pattern: str) -> str:
    return pattern.strip().lower().removeprefix("device.")


def _selected(patterns: Iterable[str], option: str, known: Iterable[str]) -> set[str]:
    """A pattern is a key, a section, or either with wildcards."""
    selected: set[str] = set()
    for pattern in patterns:
        found = {name for name in known if fnmatch.fnmatchcase(name, pattern) or name.startswith(pattern + ".")}
        if pattern in KEYS and not found:
            hint = "Only times and rates are fitted. Set limits and policies in the device to start from."
            raise InputError(f"{pattern} cannot be fitted", Place(key=option), hint)
        if not found:
            raise InputError(f"a device has no number '{pattern}'", Place(key=option), suggest(pattern, known))
        selected |= found
    return selected
