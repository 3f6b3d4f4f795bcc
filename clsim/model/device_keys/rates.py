"""Device keys for the throughput that work-groups share."""

from __future__ import annotations

from typing import Any

from clsim.model.expressions import POSITIVE, RATE, TIME
from clsim.model.keys import Section, key


def _rate(meaning: str, typical: float, needs: str) -> Any:
    return key(RATE, None, meaning, typical, needs=needs, role="rate", shortens="compute sharing")


class Rates(Section):
    """The throughput that `compute: {flops, bytes}` shares. All rates are per second."""

    flops_per_compute_unit: float | None = _rate("The arithmetic that one compute unit's groups share.", 1e11, "flops")
    flops_per_work_item: float | None = _rate("The most arithmetic that one work-item can use.", 1e9, "flops")
    oldest_first: int | None = key(
        POSITIVE,
        None,
        "If given, a unit's arithmetic goes to its oldest groups first, and not to all alike. Among groups that "
        "were dispatched together, each this many work-items count as one age.",
        needs="flops",
        empirical=True,
    )
    bytes_per_device: float | None = _rate("The memory bandwidth that all groups share.", 1e12, "bandwidth")
    bytes_per_work_item: float | None = _rate(
        "The most bandwidth that one work-item can use, as it waits for each read.", 1e8, "bytes"
    )
    saturation: float | None = key(
        RATE,
        None,
        "If given, reads slow down gradually as demand nears the bandwidth. A larger number makes the bend sharper.",
        3,
        needs="bytes",
        empirical=True,
    )
    starvation: float | None = key(
        RATE,
        None,
        "Arithmetic slows the reads on its compute unit, by a factor of e for each this many work-items that compute.",
        100,
        needs="flops bytes",
        empirical=True,
    )
    flops_latency: int = key(
        TIME,
        0,
        "A kernel's END is this much later if its last group did arithmetic.",
        300,
        needs="flops",
        shortens="compute sharing",
        empirical=True,
    )
    bytes_latency: int = key(
        TIME,
        0,
        "A kernel's END is this much later if its last group moved bytes.",
        300,
        needs="bytes",
        shortens="compute sharing",
        empirical=True,
    )
