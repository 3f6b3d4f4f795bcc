"""The step of a scenario that makes a recorded call again, or one call in each round of a loop."""

from __future__ import annotations

import functools
import json

import numpy as np

from clsim.files.yaml_text import scalar
from clsim.infer.host.columns import Columns, Rounds, size
from clsim.infer.host.devices import queue_names
from clsim.infer.host.events import Events
from clsim.infer.host.launches import Launches
from clsim.infer.host.timing import Timing, blocks
from clsim.infer.scenario_files import lines_of
from clsim.readers.recording.calls import NONE, Ints, Run
from clsim.readers.recording.rows import Flag, Kind
from clsim.readers.recording.transfers import DIRECTIONS, NAMES, moved_bytes, transfers

Step = dict[str, str | None]  # its keys and their YAML. None leaves a key out

_AXES = "xyz"
#: Each field of a shape, with its key in a step and the start of its columns' names.
_SIZES = {
    "global_size": ("global_size", "global"),
    "local_size": ("local_size", "local"),
    "offset": ("global_offset", "offset"),
}
_TRANSFER = Kind.COPY  # stands for every kind of transfer


class CallSteps:
    """Writes steps, and keeps in `columns` the values that they look up.

    Without a timing, nothing is delayed and transfers have only their sizes.
    """

    def __init__(self, run: Run, timing: Timing | None, launches: Launches) -> None:
        self.columns = Columns()
        self._run = run
        self._timing = timing
        self._launches = launches
        calls = run.calls
        self._transfer, self._direction = transfers(run)
        self._kind = np.where(run.of_kind(Kind.POLL, Kind.CALLBACK), Kind.WAIT, calls["kind"]).astype(np.uint8)
        self._kind[self._transfer != NONE] = _TRANSFER
        self._is_blocking = blocks(run) if timing else calls["flags"] & Flag.BLOCKING > 0
        self._is_pinned = (calls["flags"] & Flag.PINNED > 0) & (self._direction < DIRECTIONS.index("copy"))
        self._queues = queue_names(run)
        self._queue = np.searchsorted(list(self._queues), calls["queue"]).clip(0, len(self._queues) - 1)

        shapes = run.objects.shapes
        self._dimensions = np.array([len(shape.global_size) for shape in shapes] + [0], np.uint8)[launches.shape]
        self._sizes = {
            field: np.array([(*getattr(shape, field), 0, 0, 0)[:3] for shape in shapes] + [(0, 0, 0)])
            for field in _SIZES
        }
        self._size_columns: dict[tuple[str, int], Ints] = {}
        common = [2**62 if kernel.local_memory is None else kernel.local_memory for kernel in launches.kernels]
        memory = np.array([shape.local_memory for shape in shapes] + [0])[launches.shape]
        self._local_arguments = np.maximum(memory - np.array([*common, 0])[launches.kernel], 0)

    def event_names(self) -> tuple[list[str], Ints]:
        """Names for events, after what makes them, and which of these each call's event has, or NONE."""
        kernels = [kernel.name for kernel in self._launches.kernels]
        names = [f"{name}_done" for name in (*kernels, *NAMES)]
        is_transfer = self._transfer != NONE
        label = np.where(is_transfer, len(kernels) + self._transfer, self._launches.kernel[: len(self._kind)])
        others = {
            Kind.MARKER: "marker_done",
            Kind.BARRIER: "barrier_done",
            Kind.COMMAND_BUFFER: "buffer_done",
            Kind.CREATE_USER_EVENT: "user_event",
        }
        for kind, name in others.items():
            label[self._kind == kind] = len(names)
            names.append(name)
        return names, label

    def kinds(self, events: Events, by_name: bool) -> Ints:
        """A number for each call, which it shares with the calls that the same step can make.

        With `by_name`, those must also have the same kernel or transfer, and the same queue.
        """
        calls = self._run.calls
        launches = self._launches
        count = len(calls)
        arguments = [(kernel.argument, kernel.after_launch) for kernel in launches.kernels]
        parts = [
            self._kind,
            events.signatures(),
            events.label,
            self._is_blocking,
            self._is_pinned,
            self._dimensions[:count],
            (self._sizes["local_size"][:, 0] == 0)[launches.shape[:count]],
            self._local_arguments[:count] > 0,
            np.array([*map(arguments.index, arguments), NONE])[launches.kernel[:count]],
            np.where(np.isin(self._kind, (Kind.COMMAND_BUFFER, Kind.SET_USER_EVENT)), calls["detail"], 0),
        ]
        if by_name:
            parts += [launches.kernel[:count], self._transfer, self._direction, calls["queue"]]
        kinds = np.zeros(count, np.int64)
        for part in parts:
            if part.min() != part.max():
                kinds = np.unique(kinds * count + np.unique(part, return_inverse=True)[1], return_inverse=True)[1]
        return kinds

    def step(self, rounds: Rounds, events: Events) -> Step:
        """The step that makes these calls, which are of one kind. It is empty where a scenario needs none."""
        row = int(rounds.rows[0])
        detail = int(self._run.calls["detail"][row])
        event = events.made(row)
        waits = _list([_quoted(reference) for reference in events.wait_list(rounds)])
        match Kind(self._kind[row]):
            case Kind.CREATE_USER_EVENT:
                return {"create_user_event": event} if event else {}
            case Kind.SET_USER_EVENT:
                return {"set_user_event_status": waits, "status": str(detail) if detail else None} if waits else {}
            case Kind.WAIT:
                return {"wait_for_events": waits} if waits else {}
            case Kind.FLUSH | Kind.FINISH as kind:
                return {kind.name.lower(): self._queue_of(rounds) or next(iter(self._queues.values()))}
            case Kind.MARKER | Kind.BARRIER as kind:
                step: Step = {f"enqueue_{kind.name.lower()}": event or "null"}
                return step | {"queue": self._queue_of(rounds), "wait_for": waits}
            case Kind.COMMAND_BUFFER:
                step = {"enqueue_command_buffer": f"buffer{detail}"}
                return step | {"queue": self._queue_of(rounds), "wait_for": waits, "event": event}
            case Kind.SET_DEFAULT_QUEUE:
                return {}
            case kind:
                step = self.launch(rounds) if kind == Kind.KERNEL else self._transfer_step(rounds)
        step |= {"queue": self._queue_of(rounds), "wait_for": waits}
        if self._timing and self._timing.delay[rounds.rows].any():
            step["delay"] = _quoted(self.columns.time("delay_ns", self._timing.delay, rounds))
        return step | {"event": event}

    def launch(self, rounds: Rounds) -> Step:
        """The kernel, sizes and argument of these rows of the launches."""
        launches = self._launches
        columns = self.columns
        row = rounds.rows[0]
        name = columns.text("kernel", [kernel.name for kernel in launches.kernels], launches.kernel, rounds)
        step: Step = {"enqueue_kernel": scalar(name)}
        for field, (key, prefix) in _SIZES.items():
            if field == "global_size" or self._sizes[field][launches.shape[rounds.rows]].any():
                parts = [
                    _quoted(columns.number(f"{prefix}_{_AXES[axis]}", self._size_column(field, axis), rounds))
                    for axis in range(self._dimensions[row])
                ]
                step[key] = _list(parts)
        if self._local_arguments[row]:
            step["local_args"] = f"[{_quoted(columns.number('local_bytes', self._local_arguments, rounds, size))}]"
        argument = launches.kernels[launches.kernel[row]].argument
        if argument == "mean_ns":
            value = columns.number("group_mean_ns", launches.value, rounds)
        elif argument == "time":
            value = columns.time("group_ns", self._whole_values, rounds)
        else:
            value = columns.number("launch_number", self._whole_values, rounds)
        return step | {"args": f"{{{argument}: {_quoted(value)}}}"}

    def after_launch(self, rounds: Rounds, condition: str = "") -> list[str]:
        """The lines of the steps that a kernel's body wants the host to take after launching it."""
        kernel = self._launches.kernel[rounds.rows[0]]
        if kernel == NONE or not (after := self._launches.kernels[kernel].after_launch):
            return []
        launch = self.columns.number("launch_number", self._whole_values, rounds)
        queue = self._queue_of(rounds)
        return lines_of(after(launch, queue and queue.strip('"'), condition))

    def _queue_of(self, rounds: Rounds) -> str | None:
        """None where there is only one queue."""
        if len(self._queues) == 1:
            return None
        return _quoted(self.columns.text("queue", list(self._queues.values()), self._queue, rounds))

    def _transfer_step(self, rounds: Rounds) -> Step:
        columns = self.columns
        step: Step = {
            "enqueue_transfer": _quoted(columns.text("transfer", list(NAMES), self._transfer, rounds)),
            "direction": _quoted(columns.text("direction", list(DIRECTIONS), self._direction, rounds)),
            "bytes": _quoted(columns.number("transfer_bytes", self._bytes, rounds, size)),
        }
        if self._timing:
            step["time"] = _quoted(columns.time("transfer_ns", self._transfer_times, rounds))
        facts = {"blocking": self._is_blocking, "pinned": self._is_pinned}
        return step | {key: "true" for key, holds in facts.items() if holds[rounds.rows[0]]}

    def _size_column(self, field: str, axis: int) -> Ints:
        if (field, axis) not in self._size_columns:
            self._size_columns[field, axis] = self._sizes[field][self._launches.shape, axis]
        return self._size_columns[field, axis]

    @functools.cached_property
    def _whole_values(self) -> Ints:
        return self._launches.value.astype(np.int64)

    @functools.cached_property
    def _bytes(self) -> Ints:
        return moved_bytes(self._run)

    @functools.cached_property
    def _transfer_times(self) -> Ints:
        assert self._timing
        return np.where(self._transfer == NONE, 0, self._timing.duration.clip(0))


def _list(entries: list[str]) -> str | None:
    """One entry stands by itself, and none leave the key out."""
    return f"[{', '.join(entries)}]" if len(entries) > 1 else next(iter(entries), None)


def _quoted(expression: str) -> str:
    """Within braces, YAML would split an expression at its brackets."""
    return json.dumps(expression) if "[" in expression else expression
