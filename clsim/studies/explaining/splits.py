"""The pieces of a path, added up by cause and by kernel."""

from __future__ import annotations

from collections.abc import Sequence
from operator import attrgetter

from clsim.engine.commands import UNSET
from clsim.studies.explaining.summary_types import Activity, Cause, KernelTime, Split
from clsim.timeline.causes import Piece, totals
from clsim.timeline.commands import Commands
from clsim.timeline.statistics import tidy


def split(pieces: Sequence[Piece], commands: Commands) -> Split:
    """The causes add up to the total, and so do the kernels. So does `meanwhile` to its cause, where it has entries."""
    total = sum(piece.end - piece.start for piece in pieces)
    pairs = totals(pieces, attrgetter("cause", "activity"))
    causes: list[Cause] = []
    for cause, ns in totals(pieces, attrgetter("cause")).items():
        inner = {activity: time for (outer, activity), time in pairs.items() if outer == cause}
        meanwhile: list[Activity] = [
            {"cause": name, "ns": time} for name, time in inner.items() if list(inner) != [cause]
        ]
        causes.append({"cause": cause, "ns": ns, "share": tidy(ns / total), "meanwhile": meanwhile})
    kernels: dict[str, KernelTime] = {}
    for command, ns in totals(pieces, attrgetter("command")).items():
        name = "(host)" if command == UNSET else commands["kernel"][command]
        entry = kernels.setdefault(name, {"kernel": name, "commands": 0, "ns": 0})
        entry["commands"] += command != UNSET
        entry["ns"] += ns
    return {"total_ns": total, "causes": causes, "kernels": sorted(kernels.values(), key=lambda entry: -entry["ns"])}
