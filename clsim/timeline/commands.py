"""The commands of a run, as NumPy columns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clsim.engine.commands import KERNEL, KINDS, UNSET, Command
from clsim.model.codes import WAIT_KERNEL
from clsim.model.device_keys import Stamps

Column = NDArray[Any]

STAMPS = ("queued", "submit", "start", "end", "complete")
_STATES = np.array(["queued", "submitted", "running", "ended", "complete", "failed"], dtype=object)


class Commands(Mapping[str, Column]):
    """A column for each name, with a row for each command: `commands["end_ns"]`.

    Stamps are in ns, and -1 where none was taken. `queued_ns` to `complete_ns`, and the differences of them, are
    as the device would report them; `true_queued_ns` and so on are what happened.
    """

    def __init__(self, columns: dict[str, Column]) -> None:
        self._columns = columns

    def __getitem__(self, name: str) -> Column:
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __repr__(self) -> str:
        return f"<Commands: {len(self['id']):,} rows of {', '.join(self)}>"

    def of(self, kernel: str) -> Commands:
        """The launches of one kernel."""
        rows = (self["kernel"] == kernel) & (self["kind"] == "kernel")
        return Commands({name: column[rows] for name, column in self.items()})

    def to_pandas(self) -> Any:
        """A DataFrame indexed by `id`, in which what is missing is NA. It needs pandas."""
        import pandas

        frame = pandas.DataFrame(self._columns).set_index("id")
        for name in ("parent", *(name for name in self if name.endswith("_ns"))):
            frame[name] = frame[name].astype("Int64").mask(frame[name] == UNSET)
        return frame


def integers(commands: Sequence[Command], attribute: str) -> Column:
    return np.fromiter(map(attrgetter(attribute), commands), np.int64, len(commands))


def _texts(commands: Sequence[Command], attribute: str) -> Column:
    return np.fromiter(map(attrgetter(attribute), commands), object, len(commands))


def tabulate(commands: Sequence[Command], stamps: Stamps) -> Commands:
    parent = np.array([command.parent.id if command.parent else UNSET for command in commands], dtype=np.int64)
    kind, code = integers(commands, "kind"), integers(commands, "failure")
    true = {stamp: integers(commands, stamp) for stamp in STAMPS}
    shown = _as_reported(commands, true, parent, kind == KERNEL, stamps)
    state = np.select([true[stamp] != UNSET for stamp in STAMPS[:0:-1]], [4 + (code < 0), 3, 2, 1], 0)
    columns = {
        "id": np.arange(len(commands)),
        "parent": parent,
        "kernel": _texts(commands, "name"),
        "depth": integers(commands, "depth"),
        "status": _STATES[state],
        **{f"{stamp}_ns": column for stamp, column in shown.items()},
        **{f"true_{stamp}_ns": column for stamp, column in true.items()},
        # OpenCL gives no profiling information for a command that has failed.
        "end_minus_start_ns": np.where(state == 4, shown["end"] - shown["start"], UNSET),
        "complete_minus_start_ns": np.where(state == 4, shown["complete"] - shown["start"], UNSET),
        "kind": np.array(KINDS, dtype=object)[kind],
        "queue": _texts(commands, "queue.name"),
        "work_groups": np.where(kind == KERNEL, integers(commands, "range.groups"), 0),
        "code": code,
    }
    return Commands(columns)


def _as_reported(
    commands: Sequence[Command], true: dict[str, Column], parent: Column, is_kernel: Column, stamps: Stamps
) -> dict[str, Column]:
    shown = dict(true)
    hosts, children = is_kernel & (parent == UNSET), is_kernel & (parent != UNSET)

    def replace(stamp: str, rows: Column, values: Column) -> None:
        shown[stamp] = np.where(rows & (true[stamp] != UNSET) & (values != UNSET), values, shown[stamp])

    if stamps.start == "ready":  # under a scheduler, that is when its round sends it out
        replace("start", children, integers(commands, "placeable"))
    if stamps.host_start == "ready":
        replace("start", hosts, integers(commands, "ready"))
    if stamps.end == "retired":
        replace("end", children, integers(commands, "retired"))
    if stamps.complete == "last_end":
        latest, parents = shown["end"].tolist(), parent.tolist()
        for child in range(len(latest) - 1, 0, -1):
            if parents[child] != UNSET and latest[child] > latest[parents[child]]:
                latest[parents[child]] = latest[child]
        replace("complete", is_kernel, np.array(latest, dtype=np.int64))
    if stamps.host_end == "with_children":
        has_tail = np.zeros(len(parent), dtype=bool)
        has_tail[parent[integers(commands, "flags") == WAIT_KERNEL]] = True
        replace("end", hosts & ~has_tail, shown["complete"])
    if stamps.host_complete_is_end:
        replace("complete", hosts, shown["end"])
    if stamps.resolution != 1:
        shown = {stamp: _on_ticks(column, stamps.resolution) for stamp, column in shown.items()}
    return shown


def _on_ticks(times: Column, tick: float) -> Column:
    if tick == int(tick):
        return np.where(times == UNSET, UNSET, times - times % int(tick))
    return np.where(times == UNSET, UNSET, np.floor(np.floor(times / tick) * tick).astype(np.int64))
