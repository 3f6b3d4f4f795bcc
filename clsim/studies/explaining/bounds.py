"""What bounds each kernel that has counted work: how busy it kept each part of the device while it ran."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from clsim.engine.costs.counted import Totals
from clsim.engine.costs.work_model import LATENCY, RESOURCES
from clsim.engine.observer import Span
from clsim.studies.explaining.summary_types import KernelBound
from clsim.timeline.commands import Column
from clsim.timeline.run import Run
from clsim.timeline.statistics import tidy

#: In place of a part, for the share of a group's time that it would take with nothing in its way.
WAITING = "latency"
#: Parts that were busy for less of the time are left out.
_SHOWN = 0.05


def kernel_bounds(run: Run) -> list[KernelBound]:
    """An entry for each counted kernel, the longest first. The run must have detail.

    `busy` has the share of the time for which each part was busy, the busiest first, and `bound` names that one.
    `active` is the share of a warp's work-items that take part in an instruction.
    """
    assert run.detail is not None
    commands = run.commands
    spans: dict[str, list[Span]] = defaultdict(list)
    for span in run.detail.observer.spans:
        spans[commands["kernel"][span.command]].append(span)
    totals: dict[str, list[Totals]] = defaultdict(list)
    for of_device in run.counted.values():
        for name, own in of_device.items():
            totals[name].append(own)

    boards = np.unique([name.partition("/")[0] for name in commands["device"].tolist()], return_inverse=True)[1]
    devices = np.unique(commands["device"].astype(str), return_inverse=True)[1]
    entries: list[KernelBound] = []
    for name, own_totals in totals.items():
        if not spans[name]:
            continue
        sizes = [len(span.units) for span in spans[name]]
        launch, began, ended = np.array([(span.command, span.began, span.ended) for span in spans[name]]).T
        units = np.concatenate([span.units for span in spans[name]])
        on_units = _covered(
            devices[launch].repeat(sizes) * (units.max() + 1) + units, began.repeat(sizes), ended.repeat(sizes)
        )
        on_device = _covered(boards[launch], began, ended)
        in_launches = _covered(launch, began, ended)
        available = [
            *({"unit": on_units, "launch": in_launches, "device": on_device}[each.scope] for each in RESOURCES),
            float(((ended - began) * sizes).sum()),
        ]
        shares = np.minimum(sum(own.demands for own in own_totals) / np.maximum(available, 1), 1)
        ranked = np.argsort(-shares, kind="stable").tolist()
        names = [WAITING if row == LATENCY else RESOURCES[row].name for row in ranked]
        busy = {
            part: tidy(float(shares[row])) for part, row in zip(names, ranked, strict=True) if shares[row] >= _SHOWN
        }
        issued = sum(own.demands[0] for own in own_totals)
        active = tidy(float(sum(own.active for own in own_totals) / issued)) if issued else 1
        entries.append(
            {"kernel": name, "running_ns": round(on_device), "bound": names[0], "busy": busy, "active": active}
        )
    return sorted(entries, key=lambda entry: -entry["running_ns"])


def _covered(owners: Column, starts: Column, ends: Column) -> float:
    """The time that each owner's intervals cover, summed over the owners."""
    # Each owner's times are moved to a stretch of their own, so that one pass merges them all.
    shift = np.unique(owners, return_inverse=True)[1] * (float(ends.max() - starts.min()) + 1) - starts.min()
    order = np.argsort(starts + shift)
    first = (starts + shift)[order]
    reached = np.maximum.accumulate((ends + shift)[order])
    return float((reached - np.maximum(first, np.concatenate((first[:1], reached[:-1])))).sum())
