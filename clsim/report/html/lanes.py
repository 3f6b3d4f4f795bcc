"""The commands of a run, sorted into the lanes of a timeline, which the page's script draws.

A lane has a column for each fact about its commands, in order of START. `id`, `parent` and `start` hold the
difference from the row before, and the other times are lengths, since that compresses well. `reached` has a bit for
each of the five stamps that was taken.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from clsim.engine.commands import UNSET
from clsim.report.figures import COLOURS
from clsim.report.html.charts import GREY, Part, faded, label
from clsim.report.html.page import pack
from clsim.report.text import counted, number
from clsim.timeline.commands import STAMPS, Column
from clsim.timeline.run import Run
from clsim.timeline.summary import rows_by_name

_MOST_LANES = 12
_MOST_IN_A_LANE = 400_000
_OWN_COLOURS = [colour for colour in COLOURS if colour != "#7F7F7F"]


class Family(NamedTuple):
    """The commands of one kernel or transfer, or of all the lesser ones together."""

    name: str
    colour: str
    rows: Column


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


def lanes(run: Run, kinds: list[Family], critical: Collection[int], budget: int) -> Part:
    """Within `budget` bytes. If not all commands fit, the fullest lanes keep one in `stride`.

    That is its `weight`. Critical and failed commands are kept besides, with a weight of 0.
    """
    table = _table(run, critical)
    parts = [
        (title, colour, rows[np.argsort(table["start"][rows], kind="stable")])
        for title, colour, rows in _split_by_depth(kinds, run.commands["depth"])
    ]
    parts.sort(key=lambda part: table["start"][part[2][0]])
    most = min(_MOST_IN_A_LANE, max((len(rows) for *_, rows in parts), default=0))
    while True:
        names: dict[str, int] = {}
        found = [_lane(table, *part, most, names) for part in parts]
        data = {"lanes": found, "names": list(map(label, names))}
        size = len(pack(data))
        if size <= budget or most <= 100:
            return data
        most = int(most * 0.9 * budget / size) + 1


def _split_by_depth(kinds: list[Family], depth: Column) -> list[tuple[str, str, Column]]:
    depths = [np.unique(depth[family.rows]).tolist() for family in kinds]
    split = sum(map(len, depths)) <= _MOST_LANES
    parts = []
    for (name, colour, rows), own in zip(kinds, depths, strict=True):
        if split and len(own) > 1:
            parts += [(f"{name}, depth {level}", colour, rows[depth[rows] == level]) for level in own]
        else:
            parts.append((name, colour, rows))
    return parts


def _table(run: Run, critical: Collection[int]) -> dict[str, Column]:
    """Times count from the first QUEUED. What a deadlock cut short lasts to the end of the run."""
    commands = run.commands
    origin = origin_of(run)
    queued, start, end, complete = (commands[f"true_{stamp}_ns"] for stamp in ("queued", "start", "end", "complete"))
    complete = np.where(complete == UNSET, origin + run.makespan_ns, complete)
    end = np.where(end == UNSET, complete, end)
    start = np.where(start == UNSET, end, start)
    submit = np.where(commands["true_submit_ns"] == UNSET, start, commands["true_submit_ns"])
    reached = sum((commands[f"true_{stamp}_ns"] != UNSET).astype(np.int8) << k for k, stamp in enumerate(STAMPS))
    sound = commands["status"] == "complete"
    return {
        "id": commands["id"],
        "parent": commands["parent"],
        "name": commands["kernel"],
        "groups": commands["work_groups"],
        "state": np.select([sound, commands["status"] == "failed"], [0, 1], 2),
        "critical": np.isin(commands["id"], list(critical)).astype(np.int8),
        "start": start - origin,
        "wait": start - queued,
        "submit": submit - queued,
        "reached": reached,
        "run": end - start,
        "tail": complete - end,
        "run_bias": (commands["end_minus_start_ns"] - (end - start)) * sound,
        "whole_bias": (commands["complete_minus_start_ns"] - (complete - start)) * sound,
    }


def origin_of(run: Run) -> int:
    """The first QUEUED, from which the timeline counts."""
    queued = run.commands["true_queued_ns"]
    return int(queued.min()) if len(queued) else 0


def _most_at_once(begins: Column, ends: Column) -> int:
    return int((np.arange(1, len(begins) + 1) - np.sort(ends).searchsorted(np.sort(begins), "right")).max())


def _lane(table: dict[str, Column], title: str, colour: str, rows: Column, most: int, names: dict[str, int]) -> Part:
    stride = -(-len(rows) // most)
    weight = np.where(np.arange(len(rows)) % stride, 0, stride)
    kept = weight > 0
    notable = np.flatnonzero(table["critical"][rows] | table["state"][rows])
    kept[notable[: most // 20]] = True
    lane: Part = {name: column[rows[kept]] for name, column in table.items()} | {"weight": weight[kept]}
    at_once = _most_at_once(lane["start"] - lane["wait"], lane["start"] + lane["run"] + lane["tail"])
    start = table["start"][rows]
    end = start + table["run"][rows]
    peaks = {"running": _most_at_once(start, end), "open": _most_at_once(start, end + table["tail"][rows])}
    lane |= {name: np.diff(lane[name], prepend=0) for name in ("id", "parent", "start")}
    lane["name"] = [names.setdefault(name, len(names)) for name in lane["name"].tolist()]
    unsound = int(np.count_nonzero(table["state"][rows]))
    return lane | {
        "title": label(title, 40),
        "about": counted(len(rows), "command") + (f", {number(unsound)} not successful" if unsound else ""),
        "stride": stride,
        "peaks": peaks,
        "height": 56 if at_once > 200 else min(round(20 * max(at_once, 1) ** 0.6), 140),
        "colour": colour,
        "pale": faded(colour, 0.28),
        "edge": "#" + bytes(int(part * 0.6) for part in bytes.fromhex(colour[1:])).hex(),
    }
