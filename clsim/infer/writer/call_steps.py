"""The step of a scenario that makes a call again, or one call in each round of a loop."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clsim.infer.bodies import Bodies, Keys
from clsim.infer.plan import Plan
from clsim.infer.writer.columns import Columns, Rounds, Value, size
from clsim.infer.writer.events import NamedEvents
from clsim.infer.writer.kernels import Launches
from clsim.infer.writer.transfers import Transfers
from clsim.trace.calls import NONE, Flag, Ints, Kind

_AXES = "xyz"
#: Each field of a range, with its key in a step and the start of its columns' names.
_SIZES = {
    "global_size": ("global_size", "global"),
    "local_size": ("local_size", "local"),
    "offset": ("global_offset", "offset"),
}
_TRANSFER = Kind.COPY  # stands for every kind of transfer
_OTHER_EVENTS = {Kind.MARKER: "marker_done", Kind.BARRIER: "barrier_done", Kind.CREATE_USER_EVENT: "user_event"}


class CallSteps:
    """Writes steps, and keeps in `columns` the values that they look up."""

    def __init__(self, plan: Plan, bodies: Bodies, launches: Launches, queues: dict[int, str]) -> None:
        """`queues` has the name of each queue that the scenario uses."""
        self.columns = Columns()
        self.transfers = Transfers(plan)
        self._plan = plan
        self._calls = calls = plan.trace.calls
        self._bodies = bodies
        self._launches = launches
        self._kernels = list(launches.kernels)
        self._kind = np.where(plan.trace.of_kind(Kind.POLL, Kind.CALLBACK), Kind.WAIT, calls["kind"]).astype(np.uint8)
        self._kind[plan.trace.is_transfer] = _TRANSFER
        self._queues = list(queues.values())
        self._queue = np.searchsorted(list(queues), calls["queue"]).clip(0, len(queues) - 1)
        ranges = plan.ranges
        self._dimensions = np.array([len(each.global_size) for each in ranges] + [0], np.uint8)[launches.range]
        self._sizes = {
            field: np.array([(*getattr(each, field), 0, 0, 0)[:3] for each in ranges] + [(0, 0, 0)]) for field in _SIZES
        }
        self._size_columns: dict[tuple[str, int], Ints] = {}

    def event_names(self) -> tuple[list[str], Ints]:
        """Names for events, after what makes them, and which of these each call's event has, or NONE."""
        names = [f"{name}_done" for name in (*self._kernels, *self.transfers.names)]
        label = np.where(self._kind == _TRANSFER, len(self._kernels) + self.transfers.name, self._launches.kernel)
        for kind, name in _OTHER_EVENTS.items():
            label[self._kind == kind] = len(names)
            names.append(name)
        return names, label

    def kinds(self, by_name: bool) -> list[NDArray[Any]]:
        """Columns in all of which two calls agree if one step can make both, wait lists and events aside.

        With `by_name`, they must also have the same kernel or transfer, and the same queue.
        """
        calls = self._calls
        launches = self._launches
        is_parent = np.array([name in self._bodies.parents for name in self._kernels] + [False])[launches.kernel]
        has_tail = np.array(["tail" in each.get("args", ()) for each in launches.kernels.values()] + [False])
        parts = [
            self._kind,
            calls["queue"] == NONE,
            np.where(self._kind == Kind.FIRST_USE, calls["flags"] & Flag.PINNED, 0),
            np.where(self._kind == Kind.SET_USER_EVENT, calls["detail"], 0),
            self._dimensions,
            (self._sizes["local_size"][:, 0] == 0)[launches.range],
            launches.local_bytes > 0,
            launches.has_body,
            is_parent,
            has_tail[launches.kernel],
            *self.transfers.kinds(),
        ]
        if by_name:
            parts += [launches.kernel, self.transfers.name, self._plan.steps["direction"], calls["queue"]]
        return parts

    def step(self, rounds: Rounds, events: NamedEvents) -> Keys:
        """The step that makes these calls, which are of one kind. It is empty where a scenario needs none."""
        row = int(rounds.rows[0])
        kind = Kind(self._kind[row])
        if kind in (Kind.KERNEL, _TRANSFER):
            return self.command(rounds) | self.enqueuing(rounds, rounds, events)
        event = events.made(row)
        waits = _one_or_list(events.wait_list(rounds))
        match kind:
            case Kind.CREATE_USER_EVENT:
                return _given(create_user_event=event)
            case Kind.SET_USER_EVENT:
                return _given(set_user_event_status=waits, status=waits and int(self._calls["detail"][row]))
            case Kind.WAIT:
                return _given(wait_for_events=waits)
            case Kind.RELEASE:
                return _given(release_memory=waits)
            case Kind.ALLOCATE:  # its copy is in the host's own time
                return {}
            case Kind.BUILD:
                return {"build": 1}
            case Kind.FIRST_USE:
                amount = self.columns.number("bytes", self._calls["bytes"], rounds, size)
                is_pinned = bool(self._calls["flags"][row] & Flag.PINNED)
                return {"allocate": amount} | _given(queue=self._queue_of(rounds), pinned=is_pinned)
            case Kind.FLUSH | Kind.FINISH:
                is_named = self._calls["queue"][row] != NONE
                return {kind.name.lower(): self._queue_of(rounds) or self._queues[0] if is_named else None}
            case _:
                return {f"enqueue_{kind.name.lower()}": event} | _given(queue=self._queue_of(rounds), wait_for=waits)

    def command(self, rounds: Rounds) -> Keys:
        """What these kernels or transfers do, and their delay."""
        is_kernel = self._kind[rounds.rows[0]] == Kind.KERNEL
        step = self._launch(rounds) if is_kernel else self.transfers.step(rounds, self.columns)
        delay = self._plan.steps["delay"]
        return step | ({"delay": self.columns.time("delay_ns", delay, rounds)} if delay[rounds.rows].any() else {})

    def enqueuing(self, first: Rounds, last: Rounds, events: NamedEvents) -> Keys:
        """The queue and wait list of the `first` commands of these calls, and the event of their `last`."""
        waits = _one_or_list(events.wait_list(first))
        return _given(queue=self._queue_of(first), wait_for=waits, event=events.made(int(last.rows[0])))

    def after_launch(self, rounds: Rounds, condition: str = "") -> list[Keys]:
        """The steps that a kernel's body wants the host to take after launching it."""
        kernel = self._launches.kernel[rounds.rows[0]]
        if kernel == NONE or self._kernels[kernel] not in self._bodies.parents or not self._bodies.after_launch:
            return []
        launch = self.columns.number("launch_number", self._launch_numbers, rounds)
        return self._bodies.after_launch(str(launch), self._queue_of(rounds), condition)

    def _launch(self, rounds: Rounds) -> Keys:
        launches = self._launches
        columns = self.columns
        row = rounds.rows[0]
        step: Keys = {"enqueue_kernel": columns.text("kernel", self._kernels, launches.kernel, rounds)}
        for field, (key, prefix) in _SIZES.items():
            if field == "global_size" or self._sizes[field][launches.range[rounds.rows]].any():
                axes = range(self._dimensions[row])
                sizes = [columns.number(f"{prefix}_{_AXES[k]}", self._size_column(field, k), rounds) for k in axes]
                step[key] = _one_or_list(sizes)
        if launches.local_bytes[row]:
            step["local_args"] = [columns.number("local_bytes", launches.local_bytes, rounds, size)]
        if launches.has_body[row]:
            return step | {"args": {"launch": columns.number("launch_number", self._launch_numbers, rounds)}}
        arguments: Keys = {"time": columns.time("group_ns", launches.value, rounds)}
        if self._plan.steps["tail"][rounds.rows].any():
            arguments["tail"] = columns.number("tail_groups", self._plan.steps["tail"], rounds)
            arguments["tail_time"] = columns.time("tail_ns", launches.tail_time, rounds)
        return step | {"args": arguments}

    def _queue_of(self, rounds: Rounds) -> str | None:
        """None where there is only one queue."""
        return self.columns.text("queue", self._queues, self._queue, rounds) if len(self._queues) > 1 else None

    def _size_column(self, field: str, axis: int) -> Ints:
        if (field, axis) not in self._size_columns:
            self._size_columns[field, axis] = self._sizes[field][self._launches.range, axis]
        return self._size_columns[field, axis]

    @functools.cached_property
    def _launch_numbers(self) -> Ints:
        return self._launches.value * self._launches.has_body


def _one_or_list(entries: list[Value] | list[str]) -> object:
    """One entry stands by itself."""
    return entries[0] if len(entries) == 1 else entries


def _given(**keys: object) -> Keys:
    return {key: value for key, value in keys.items() if value}
