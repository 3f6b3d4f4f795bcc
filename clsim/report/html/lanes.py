"""The commands of a run, sorted into the lanes of a timeline, which the page's script draws.

A lane has a column for each fact about its commands, in order of START. `id`, `parent`, `thread`, `buffer`, `request`
and `start` hold the difference from the row before, and the other times are lengths, since that compresses well.
`reached` has a bit for each of the five stamps that was taken. `name`, `place`, `stream` and `family` index lists that
all lanes share.
"""

from __future__ import annotations

import base64
import gzip
import json

import numpy as np

from clsim.engine.commands import UNSET
from clsim.report.html.plots import Part, faded, label
from clsim.report.text import counted, number
from clsim.report.timeline_chart import Family, Timeline, origin_of
from clsim.timeline.commands import STAMPS, Column, Commands
from clsim.timeline.counters import queue_rows
from clsim.timeline.placement import rows_by, rows_by_kind_of_device
from clsim.timeline.run import Run

_MOST_LANES = 12
_DEVICE_COLOUR = "#56708f"
_MOST_IN_A_LANE = 400_000


def pack(value: object) -> str:
    """As the page's script unpacks it. Base64 has no character that could end the element that holds it."""
    text = json.dumps(value, separators=(",", ":"), allow_nan=False, default=lambda array: array.tolist())
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=4, mtime=0)).decode()


def lanes(timeline: Timeline, budget: int) -> Part:
    """Within `budget` bytes. If not all commands fit, the fullest lanes keep one in `stride`.

    That is its `weight`. Critical and failed commands are kept besides, with a weight of 0, and so are those of the
    timeline's requests.
    """
    run, kinds = timeline.run, timeline.families
    table = _table(run, [piece.command for piece in timeline.path])
    ranks = {request[:2]: rank for rank, request in enumerate(timeline.requests)}
    owners = zip(table["stream"].tolist(), table["request"].tolist(), strict=True)
    followed = np.array([ranks.get(owner, UNSET) for owner in owners]) if ranks else np.full(len(table["id"]), UNSET)
    table["family"] = np.zeros(len(table["id"]), dtype=np.int64)
    for k, family in enumerate(kinds):
        table["family"][family.rows] = k
    split = _split_by_device if len(run.devices) > 1 else _split_by_depth
    parts = [
        Family(title + _priority(run.commands, rows), colour, rows[np.argsort(table["start"][rows], kind="stable")])
        for title, colour, rows in split(kinds, run)
    ]
    if len(run.devices) == 1:
        parts.sort(key=lambda part: table["start"][part[2][0]])
    shared = {
        "places": _places(run, table),
        "streams": list(map(label, run.requests)),
        "looks": [_looks(family.colour) for family in kinds],
        "is_mixed": any(np.ptp(table["family"][rows]) for *_, rows in parts),
    }
    most = min(_MOST_IN_A_LANE, max((len(rows) for *_, rows in parts), default=0))
    while True:
        names: dict[str, int] = {}
        found = [_lane(table, part, followed, most, names) for part in parts]
        data = {"lanes": found, "names": list(map(label, names)), **shared}
        size = len(pack(data))
        if size <= budget or most <= 100:
            return data
        most = int(most * 0.9 * budget / size) + 1


def _split_by_depth(kinds: list[Family], run: Run) -> list[Family]:
    depth = run.commands["depth"]
    depths = [np.unique(depth[family.rows]).tolist() for family in kinds]
    split = sum(map(len, depths)) <= _MOST_LANES
    parts = []
    for (name, colour, rows), own in zip(kinds, depths, strict=True):
        if split and len(own) > 1:
            parts += [Family(f"{name}, depth {level}", colour, rows[depth[rows] == level]) for level in own]
        else:
            parts.append(Family(name, colour, rows))
    return parts


def _split_by_device(kinds: list[Family], run: Run) -> list[Family]:
    """A lane for each kernel on each device. If those are too many, one for each device, or for each kind of device."""
    by_device = [rows_by(run.commands, "device", family.rows) for family in kinds]
    if sum(map(len, by_device)) <= _MOST_LANES:
        return [
            Family(f"{family.name} on {device}", family.colour, found[device])
            for device in run.devices
            for family, found in zip(kinds, by_device, strict=True)
            if device in found
        ]
    rows = np.concatenate([family.rows for family in kinds])
    found = rows_by(run.commands, "device", rows)
    if len(found) > _MOST_LANES:
        return [Family(name, _DEVICE_COLOUR, own) for name, own in rows_by_kind_of_device(run.commands, rows).items()]
    return [Family(device, _DEVICE_COLOUR, found[device]) for device in run.devices if device in found]


def _priority(commands: Commands, rows: Column) -> str:
    """What a lane's title says of its commands' priority, if they share one that is not the default."""
    first, *others = rows_by(commands, "priority", rows)
    return "" if others or first == "medium" else f", {first} priority"


def _places(run: Run, table: dict[str, Column]) -> list[str]:
    """A line of the hover for each queue, and in `table` each command's `place` among them.

    The line is empty for the only host queue and the only device queue of a plain run.
    """
    queues = queue_rows(run)
    table["place"] = np.zeros(len(table["id"]), dtype=np.int64)
    lines = []
    for k, ((side, name), rows) in enumerate(queues.items()):
        table["place"][rows] = k
        priority = _priority(run.commands, rows)
        on = f" on {run.commands['device'][rows[0]]}" if side == "host" and len(run.devices) > 1 else ""
        is_plain = sum(other == side for other, _ in queues) == 1 and len(run.devices) == 1 and not priority
        lines.append("" if is_plain else label(f"{side} queue {name}{on}{priority}", 100))
    return lines


def _looks(colour: str) -> Part:
    edge = "#" + bytes(int(part * 0.6) for part in bytes.fromhex(colour[1:])).hex()
    return {"colour": colour, "pale": faded(colour, 0.28), "edge": edge}


def _table(run: Run, critical: list[int]) -> dict[str, Column]:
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
    nobody = np.full(len(sound), UNSET)
    return {
        **{name: run.detail.columns[name] if run.detail else nobody for name in ("stream", "request")},
        "id": commands["id"],
        "parent": commands["parent"],
        "name": commands["kernel"],
        "thread": commands["thread"],
        "buffer": commands["command_buffer"],
        "groups": commands["work_groups"],
        "state": np.select([sound, commands["status"] == "failed"], [0, 1], 2),
        "critical": np.isin(commands["id"], critical).astype(np.int8),
        "start": start - origin,
        "wait": start - queued,
        "submit": submit - queued,
        "reached": reached,
        "run": end - start,
        "tail": complete - end,
        "run_bias": (commands["end_minus_start_ns"] - (end - start)) * sound,
        "whole_bias": (commands["complete_minus_start_ns"] - (complete - start)) * sound,
    }


def _most_at_once(begins: Column, ends: Column) -> int:
    return int((np.arange(1, len(begins) + 1) - np.sort(ends).searchsorted(np.sort(begins), "right")).max())


def _lane(table: dict[str, Column], part: Family, followed: Column, most: int, names: dict[str, int]) -> Part:
    """`followed` has the rank of each command's request among those to keep, or -1."""
    title, colour, rows = part
    stride = -(-len(rows) // most)
    weight = np.where(np.arange(len(rows)) % stride, 0, stride)
    kept = weight > 0
    notable = np.flatnonzero(table["critical"][rows] | table["state"][rows])
    kept[notable[: most // 20]] = True
    wanted = np.flatnonzero(followed[rows] != UNSET)
    kept[wanted[followed[rows][wanted].argsort(kind="stable")[: most // 4]]] = True
    lane: Part = {name: column[rows[kept]] for name, column in table.items()} | {"weight": weight[kept]}
    at_once = _most_at_once(lane["start"] - lane["wait"], lane["start"] + lane["run"] + lane["tail"])
    start = table["start"][rows]
    end = start + table["run"][rows]
    peaks = {"running": _most_at_once(start, end), "open": _most_at_once(start, end + table["tail"][rows])}
    lane |= {name: np.diff(lane[name], prepend=0) for name in ("id", "parent", "thread", "buffer", "request", "start")}
    lane["name"] = [names.setdefault(name, len(names)) for name in lane["name"].tolist()]
    unsound = int(np.count_nonzero(table["state"][rows]))
    return lane | {
        "title": label(title, 64),
        "about": counted(len(rows), "command") + (f", {number(unsound)} not successful" if unsound else ""),
        "stride": stride,
        "peaks": peaks,
        "height": 56 if at_once > 200 else min(round(20 * max(at_once, 1) ** 0.6), 140),
        **_looks(colour),
    }
