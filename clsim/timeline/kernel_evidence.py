"""How far the times of kernels can be trusted, by what they rest on and by the device that they are asked for."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from clsim.errors import listed
from clsim.model.device import KEYS, Device
from clsim.model.measured_on import MeasuredOn
from clsim.timeline.ranges import Factors
from clsim.timeline.seen_errors import SeenError, seen_error

COUNTS = "counts"
BOTH = "counts and times"
TIMES = "times"

# These factors are assumed. docs/accuracy.md lists them.
_RUN_TO_RUN = Factors(0.95, 1.05)
_OTHER_CHIP = Factors(1 / 1.5, 1.5)
_CHANGED_CHIP = Factors(1 / 1.2, 1.2)
_OTHER_PROGRAMS = Factors(0.5, 2.5)
_NO_EVIDENCE = Factors(1 / 3, 4)
_OTHER_HARDWARE = Factors(0.1, math.inf)
#: With fewer unlike programs than this, an answer says that there is little evidence.
_ENOUGH_PROGRAMS = 5
#: The sections that say how fast a device does counted work. A measured time does not follow them.
_SPEEDS = ("rates.", "pipelines.", "stalls.", "memory.")
_USE_COUNTS = "Counts from `clsim record --count` would predict it."


class Trust(NamedTuple):
    """The `factors` of some time. `error` was seen on this very chip, and `note` says why they are wider, if so."""

    factors: Factors
    error: SeenError | None = None
    note: str = ""
    #: Whether nothing here predicts the time, so that no verdict may rest on it.
    is_unknown: bool = False


def from_errors(question: str, device: Device) -> Trust | None:
    """From the errors seen on the device's chip, or else, widened, from those on its architecture."""
    seen = seen_error(question, device.architecture or plain_name(device), device.chip)
    if seen is None:
        return None
    factors = Factors(min(seen.low, 1), max(seen.high, 1)).widened(_RUN_TO_RUN)
    if seen.programs < _ENOUGH_PROGRAMS:  # They show that the rates are right, but not how other programs fare.
        factors = factors.widened(_OTHER_PROGRAMS)
    else:  # A sample shows too little of the scatter. This is close to Student's prediction interval.
        factors = Factors(*(factor ** (1 + 2 / (seen.programs - 1)) for factor in factors))
    notes = []
    is_own = (device.chip or plain_name(device)) in seen.chips
    if not is_own:
        factors = factors.widened(_OTHER_CHIP)
        notes.append(f"It was checked on the architecture {seen.architecture}, but not on this chip.")
    if seen.programs < _ENOUGH_PROGRAMS:
        notes.append(f"There is little evidence for {seen.architecture}, so the range is wide.")
    return Trust(factors, seen if is_own else None, " ".join(notes))


def trust_in_kernels(basis: str, names: Sequence[str], device: Device, measured: MeasuredOn, is_tree: bool) -> Trust:
    """For the kernels that have this basis. `is_tree` says whether the run has children."""
    if basis == COUNTS:
        return _in_counts(device, is_tree)
    measured = measured.closest_to(device)
    units = device.compute_units
    timed_units = measured.compute_units or units
    is_other = measured.device not in ("", plain_name(device))
    question = "another device" if is_other else "fewer units" if units < timed_units else "the same device"
    seen = from_errors(f"{basis}: {'trees' if is_tree else question}", device)
    is_checked = seen and seen.error and (not is_other or measured.device.startswith(tuple(seen.error.chips)))
    speeds = [] if is_other else [key for key in _changed_keys(device) if key.startswith(_SPEEDS)]
    if seen and is_checked and units <= timed_units and not speeds:
        return seen
    if not (is_other or speeds) and units == timed_units:
        return Trust(_RUN_TO_RUN)
    if basis == BOTH:
        return _in_counts(device, is_tree)._replace(error=None)
    return _in_times_alone(listed(names), device, measured, speeds)


def plain_name(device: Device) -> str:
    """Its name before any of its keys was changed."""
    return device.name.removesuffix(", changed")


def _in_counts(device: Device, is_tree: bool) -> Trust:
    trust = (from_errors("counts: trees", device) if is_tree else None) or from_errors("counts: programs", device)
    if trust is None:
        where = f"the architecture {device.architecture}" if device.architecture else f"'{device.name}'"
        return Trust(_NO_EVIDENCE, None, f"No prediction has been checked on {where}, so the range is wide.")
    keys = [key for key in _changed_keys(device) if KEYS[key].needs in ("work", "bandwidth") or key == "compute_units"]
    if keys:
        note = f"No prediction from counts has been checked with another {listed(keys)}."
        return trust._replace(factors=trust.factors.widened(_CHANGED_CHIP), note=f"{trust.note} {note}".strip())
    return trust


def _in_times_alone(names: str, device: Device, measured: MeasuredOn, speeds: list[str]) -> Trust:
    factors = _OTHER_HARDWARE
    if measured.device not in ("", plain_name(device)):
        note = (
            f"The times of {names} were measured on '{measured.device}', not on '{device.name}'. A difference in the "
            f"speed of compute units or memory is not predicted. {_USE_COUNTS}"
        )
    elif speeds:
        note = (
            f"{', '.join(speeds)} cannot change the times of {names}, which were measured and have no counts. "
            "Set kernels.NAME.scale instead, or import them with counts from `clsim record --count`."
        )
    else:  # At the other extreme from the prediction, the number of units makes no difference.
        ratio = device.compute_units / (measured.compute_units or 1)
        factors = Factors(min(ratio, 1), max(ratio, 1)).widened(_RUN_TO_RUN)
        note = (
            f"The times of {names} were measured on {measured.compute_units:,} compute units, not on "
            f"{device.compute_units:,}. Each work-group takes as long as it did there, which is wrong for a kernel "
            f"that is bound by memory, or that did not fill its units. {_USE_COUNTS}"
        )
    if measured.size_guessed and not speeds:
        note += (
            f" The size of '{measured.device}' was guessed, and the answer depends on that guess. Import again with "
            "--device, or with --set device.compute_units=N."
        )
    return Trust(factors, None, note, is_unknown=True)


def _changed_keys(device: Device) -> list[str]:
    """Those that a setting gave, and no file."""
    return [key for key, node in device.nodes.items() if not node.place.file and key not in device.about.sources]
