"""The block that shows a run over time, and the colours that other blocks share with it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from clsim.report.charts import COLOURS, GREY, RequestLink
from clsim.timeline.causes import Piece, totals
from clsim.timeline.commands import Column
from clsim.timeline.run import Run
from clsim.timeline.summary import rows_by_name

_OWN_COLOURS = [colour for colour in COLOURS if colour != "#7F7F7F"]
_COMPUTING = "#3b4554"
#: For whatever the path does besides computing, longest first. None is a kernel's colour, or red.
_PATH_COLOURS = ("#8e5bd0", "#f2c14e", "#2bb3ae", "#a0522d", "#9bc53d", "#2747b8", "#f59ac2", "#f08c3a")


class Family(NamedTuple):
    """The commands of one kernel or transfer, or of all the lesser ones together."""

    name: str
    colour: str
    rows: Column


class Timeline(NamedTuple):
    """The critical path, lanes of commands and the levels of the device. A run without detail has only lanes."""

    run: Run
    families: list[Family]
    path: Sequence[Piece]
    #: About how many bytes of a page it may take.
    budget: int
    #: The requests whose commands a sample must keep, the most important first.
    requests: Sequence[RequestLink] = ()


def families(run: Run) -> list[Family]:
    """Those that ran longest stand alone: kernels before transfers, each in order of first appearance."""
    commands = run.commands
    named = [item for kind in ("kernel", "transfer") for item in rows_by_name(commands, kind).items()]
    time = np.maximum(commands["true_end_ns"] - commands["true_start_ns"], 0)
    named.sort(key=lambda item: -int(time[item[1]].sum()))
    alone = len(named) if len(named) <= len(_OWN_COLOURS) + 1 else len(_OWN_COLOURS)
    first = sorted(named[:alone], key=lambda item: (commands["kind"][item[1][0]], item[1][0]))
    found = [Family(name, colour, rows) for (name, rows), colour in zip(first, [*_OWN_COLOURS, GREY], strict=False)]
    if rest := named[alone:]:
        found.append(Family(f"{len(rest):,} others", GREY, np.concatenate([rows for _, rows in rest])))
    return found


def path_colours(path: Sequence[Piece]) -> dict[str, str]:
    """For each activity, longest first."""
    spare = iter(_PATH_COLOURS)
    activities = totals(path, lambda piece: piece.activity)
    return {name: _COMPUTING if name == "compute" else next(spare, GREY) for name in activities}


def origin_of(run: Run) -> int:
    """The first QUEUED, from which the timeline counts."""
    queued = run.commands["true_queued_ns"]
    return int(queued.min()) if len(queued) else 0
