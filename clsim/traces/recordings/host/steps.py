"""The host's steps of a recording's scenario.

A short program gets a step for each call. A longer one gets its loops back, with the numbers that change from round
to round in a table. One with no such order becomes a single loop over that table.
"""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Iterator

import numpy as np

from clsim.traces.recordings.host.calls import NONE, Ints
from clsim.traces.recordings.host.columns import Columns, Rounds, linear, size
from clsim.traces.recordings.host.devices import queue_names
from clsim.traces.recordings.host.events import Events
from clsim.traces.recordings.host.launches import Launches
from clsim.traces.recordings.host.loops import Loop, find_loops
from clsim.traces.recordings.host.rows import Flag, Kind
from clsim.traces.recordings.host.threads import Arranged
from clsim.traces.recordings.host.timing import Timing, blocks, host_waits
from clsim.traces.recordings.host.transfers import DIRECTIONS, NAMES, moved_bytes, transfers
from clsim.traces.yaml_text import scalar

Step = dict[str, str | None]

_MOST_WRITTEN_OUT = 100  # calls
_MOST_STEPS = 600
_WIDTH = 120
_AXES = "xyz"
_VERBS = {
    Kind.KERNEL: "enqueue_kernel",
    Kind.MARKER: "enqueue_marker",
    Kind.BARRIER: "enqueue_barrier",
    Kind.COMMAND_BUFFER: "enqueue_command_buffer",
    Kind.CREATE_USER_EVENT: "create_user_event",
    Kind.SET_USER_EVENT: "set_user_event_status",
    Kind.FLUSH: "flush",
    Kind.FINISH: "finish",
    Kind.WAIT: "wait_for_events",
    Kind.SET_DEFAULT_QUEUE: "",
}


class HostSteps:
    """`lines` are the steps under `host`. `columns` and `events` then say what these look up in tables."""

    def __init__(self, arranged: Arranged, timing: Timing | None, launches: Launches, repeat: int = 1) -> None:
        """Without a timing, the host takes no time of its own and transfers have only their sizes."""
        self.repeat = repeat
        self.run = run = arranged.run
        self.timing, self.launches, self.columns = timing, launches, Columns()
        calls = run.calls
        self.transfer, self.direction = transfers(run)
        self.kind = np.where(run.of_kind(Kind.POLL, Kind.CALLBACK), Kind.WAIT, calls["kind"])
        self.kind[self.transfer != NONE] = Kind.COPY
        self.is_blocking = blocks(run) if timing else calls["flags"] & Flag.BLOCKING > 0
        self.is_pinned = (calls["flags"] & Flag.PINNED > 0) & (self.direction < DIRECTIONS.index("copy"))
        self.own_time = host_waits(timing, arranged) if timing else np.zeros(len(calls), np.int64)
        self.queues = queue_names(run)
        self.queue = np.searchsorted(list(self.queues), calls["queue"])
        self._describe_launches()

        stretches = arranged.stretches
        self.events = self._named_events(arranged, alike=False)
        loops: list[list[Loop] | None]
        if len(calls) <= _MOST_WRITTEN_OUT:
            loops = [[Loop(row, 1, 1) for row in stretch] for stretch in stretches]
        else:
            kinds = self._kinds(by_name=True)
            loops = [find_loops(kinds, stretch, _MOST_STEPS) for stretch in stretches]
        if None in loops:
            self.events = self._named_events(arranged, alike=True)
            self.step_kind = self._kinds(by_name=False)
            loops = [None] * len(stretches)
        lines = list(self._phases(arranged, dict(zip(stretches, loops, strict=True))))
        if repeat > 1:
            body = ["  - let: {repeats_done: i}", *lines, "  - finish"]
            lines = [f"  - repeat: {repeat}", "    do:", *(f"    {line}" for line in body)]
        self.lines = [*self._command_buffers(), *lines]

    def _describe_launches(self) -> None:
        """Columns with the sizes of each launch."""
        shapes, launches = self.run.objects.shapes, self.launches
        self.dimensions = np.array([len(shape.global_size) for shape in shapes] + [0])[launches.shape]
        self.sizes = {}
        self._size_columns: dict[tuple[str, int], Ints] = {}
        for key in ("global_size", "local_size", "offset"):
            padded = [(*getattr(shape, key), 0, 0, 0)[:3] for shape in shapes]
            self.sizes[key] = np.array([*padded, (0, 0, 0)])
        self.is_open = (self.sizes["local_size"][:, 0] == 0)[launches.shape]
        common = np.array(
            [2**62 if kernel.local_memory is None else kernel.local_memory for kernel in launches.kernels] + [0]
        )
        memory = np.array([shape.local_memory for shape in shapes] + [0])[launches.shape]
        self.local_arguments = np.maximum(memory - common[launches.kernel], 0)

    def _named_events(self, arranged: Arranged, alike: bool) -> Events:
        """Events are named after their commands, or all `alike`. Each of several threads has names of its own."""
        count = len(self.kind)
        makers = [*(kernel.name for kernel in self.launches.kernels), *NAMES, "marker", "barrier", "buffer"]
        names = [f"{re.sub(r'[^A-Za-z0-9_]', '_', name)}_done" for name in makers] + ["user_event"]
        others = {Kind.MARKER: -4, Kind.BARRIER: -3, Kind.COMMAND_BUFFER: -2, Kind.CREATE_USER_EVENT: -1}
        label = np.where(
            self.transfer == NONE, self.launches.kernel[:count], len(self.launches.kernels) + self.transfer
        )
        for kind, from_end in others.items():
            label[self.kind == kind] = len(names) + from_end
        if alike:
            names, label = ["done"], np.minimum(label, 0)
        # Two makers may have one name, as a kernel that is called `read` and a transfer do.
        names, index = (each.tolist() for each in np.unique(names, return_inverse=True))
        label, plain = np.array([*index, NONE])[label], list(names)
        branches = [stretch for phase in arranged.phases if len(phase) > 1 for stretch in phase]
        for number, stretch in enumerate(branches):
            own = label[stretch.start : stretch.stop]
            own[own != NONE] += len(names)
            names += [f"{name}_{number}" for name in plain]
        return Events(self.run, names, label, padded=alike, is_repeated=self.repeat > 1)

    def _kinds(self, by_name: bool) -> Ints:
        """A number for each call, which it shares with the calls that the same step can make."""
        calls, launches, count = self.run.calls, self.launches, len(self.kind)
        arguments = [(kernel.argument, kernel.after_launch) for kernel in launches.kernels]
        parts = [
            self.kind,
            self.events.signatures(),
            self.events.label,
            self.is_blocking,
            self.is_pinned,
            self.dimensions[:count],
            self.is_open[:count],
            self.local_arguments[:count] > 0,
            np.array([*map(arguments.index, arguments), NONE])[launches.kernel[:count]],
            np.where(np.isin(self.kind, (Kind.COMMAND_BUFFER, Kind.SET_USER_EVENT)), calls["detail"], 0),
        ]
        if by_name:
            parts += [launches.kernel[:count], self.transfer, self.direction, calls["queue"]]
        kinds = np.zeros(count, np.int64)
        for part in parts:
            if part.min() != part.max():
                kinds = np.unique(kinds * count + np.unique(part, return_inverse=True)[1], return_inverse=True)[1]
        return kinds

    def _phases(self, arranged: Arranged, loops: dict[range, list[Loop] | None]) -> Iterator[str]:
        for phase in arranged.phases:
            if len(phase) == 1:
                yield from self._stretch(phase[0], loops[phase[0]], "  ")
                continue
            yield from (f"  - threads: {len(phase)}", "    do:")
            for number, stretch in enumerate(phase):
                yield from ("      - repeat: 1", f"        if: i == {number}", "        do:")
                yield from list(self._stretch(stretch, loops[stretch], " " * 10)) or [" " * 10 + "- wait: 0"]

    def _stretch(self, stretch: range, loops: list[Loop] | None, indent: str) -> Iterator[str]:
        if loops is None:
            rounds = Rounds(np.arange(stretch.start, stretch.stop), linear(stretch.start, 1), is_regular=False)
            yield from (f"{indent}- repeat: {len(stretch)}", f"{indent}  do:")
            yield from _written(self._wait(rounds), indent + "    ")
            for kind in np.unique(self.step_kind[rounds.rows]).tolist():
                own = rounds._replace(rows=rounds.rows[self.step_kind[rounds.rows] == kind])
                step = self._step(own)
                condition = f"{self.columns.look_up('step', self.step_kind, rounds)} == {kind}"
                yield from _written(step and step | {"if": condition}, indent + "    ")
                yield from self._after_launch(own, step, indent + "    ", condition)
        for loop in loops or ():
            inner, lines = indent + "    " * (loop.rounds > 1), []
            for first in range(loop.start, loop.start + loop.period):
                rounds = Rounds(first + loop.period * np.arange(loop.rounds), linear(first, loop.period))
                lines += [*_written(self._wait(rounds), inner), *_written(step := self._step(rounds), inner)]
                lines += self._after_launch(rounds, step, inner)
            if lines and loop.rounds > 1:
                yield from (f"{indent}- repeat: {loop.rounds}", f"{indent}  do:")
            yield from lines

    def _after_launch(self, rounds: Rounds, step: Step, indent: str, condition: str = "") -> list[str]:
        """The steps that a kernel's body wants the host to take after launching it."""
        kernel = self.launches.kernel[rounds.rows[0]]
        if kernel == NONE or not (after := self.launches.kernels[kernel].after_launch):
            return []
        launch = self.columns.number("launch_number", self._whole_values, rounds)
        return [indent + line for line in after(launch, step["queue"], condition)]

    def _wait(self, rounds: Rounds) -> Step:
        return {"wait": self.columns.time("host_ns", self.own_time, rounds)} if self.own_time[rounds.rows].any() else {}

    def _step(self, rounds: Rounds) -> Step:
        """The step that makes these calls. It is empty for a call that a scenario has no use for."""
        row = int(rounds.rows[0])
        kind, detail = Kind(self.kind[row]), int(self.run.calls["detail"][row])
        verb, event = _VERBS.get(kind, "enqueue_transfer"), self.events.made(row)
        references = [_quoted(reference) for reference in self.events.wait_list(rounds)]
        waits = references[0] if len(references) == 1 else f"[{', '.join(references)}]" if references else None
        if kind == Kind.CREATE_USER_EVENT:
            return {verb: event} if event else {}
        if kind in (Kind.WAIT, Kind.SET_USER_EVENT):
            return {verb: waits, "status": str(detail) if kind != Kind.WAIT and detail else None} if waits else {}
        if not verb:
            return {}
        queue = None
        if len(self.queues) > 1:
            queue = _quoted(
                self.columns.text("queue", list(self.queues.values()), self.queue.clip(0, len(self.queues) - 1), rounds)
            )
        if kind in (Kind.FLUSH, Kind.FINISH):
            return {verb: queue or "main"}
        step: Step = {verb: event or "null"}
        if kind == Kind.KERNEL:
            step = self._launch(rounds)
        elif kind == Kind.COMMAND_BUFFER:
            step = {verb: f"buffer{detail}"}
        elif kind == Kind.COPY:
            step = self._transfer(rounds)
        step |= {"queue": queue, "wait_for": waits}
        if self.timing and kind in (Kind.KERNEL, Kind.COPY) and self.timing.delay[rounds.rows].any():
            step["delay"] = _quoted(self.columns.time("delay_ns", self.timing.delay, rounds))
        return step | ({} if kind in (Kind.MARKER, Kind.BARRIER) else {"event": event})

    def _launch(self, rounds: Rounds) -> Step:
        launches, columns, row = self.launches, self.columns, rounds.rows[0]
        name = columns.text("kernel", [kernel.name for kernel in launches.kernels], launches.kernel, rounds)
        step: Step = {"enqueue_kernel": scalar(name)}
        for key, prefix, name in (
            ("global_size", "global", ""),
            ("local_size", "local", ""),
            ("offset", "offset", "global_"),
        ):
            if self.sizes[key][launches.shape[rounds.rows]].any() or key == "global_size":
                parts = [
                    _quoted(columns.number(f"{prefix}_{_AXES[axis]}", self._size_column(key, axis), rounds))
                    for axis in range(self.dimensions[row])
                ]
                step[name + key] = parts[0] if len(parts) == 1 else f"[{', '.join(parts)}]"
        if self.local_arguments[row]:
            step["local_args"] = f"[{_quoted(columns.number('local_bytes', self.local_arguments, rounds, size))}]"
        argument = launches.kernels[launches.kernel[row]].argument
        if argument == "mean_ns":
            value = columns.number("group_mean_ns", launches.value, rounds)
        elif argument == "time":
            value = columns.time("group_ns", self._whole_values, rounds)
        else:
            value = columns.number("launch_number", self._whole_values, rounds)
        return step | {"args": f"{{{argument}: {_quoted(value)}}}"}

    @functools.cached_property
    def _whole_values(self) -> Ints:
        return self.launches.value.astype(np.int64)

    def _size_column(self, key: str, axis: int) -> Ints:
        if (key, axis) not in self._size_columns:
            self._size_columns[key, axis] = self.sizes[key][self.launches.shape, axis]
        return self._size_columns[key, axis]

    def _transfer(self, rounds: Rounds) -> Step:
        columns = self.columns
        step: Step = {
            "enqueue_transfer": _quoted(columns.text("transfer", list(NAMES), self.transfer, rounds)),
            "direction": _quoted(columns.text("direction", list(DIRECTIONS), self.direction, rounds)),
            "bytes": _quoted(columns.number("transfer_bytes", self._bytes, rounds, size)),
        }
        if self.timing:
            step["time"] = _quoted(columns.time("transfer_ns", self._transfer_times, rounds))
        facts = {"blocking": self.is_blocking, "pinned": self.is_pinned}
        return step | {key: "true" for key, holds in facts.items() if holds[rounds.rows[0]]}

    @functools.cached_property
    def _bytes(self) -> Ints:
        return moved_bytes(self.run)

    @functools.cached_property
    def _transfer_times(self) -> Ints:
        assert self.timing
        return np.where(self.transfer == NONE, 0, self.timing.duration.clip(0))

    def _command_buffers(self) -> Iterator[str]:
        row = len(self.kind)
        for number, launches in enumerate(self.run.objects.command_buffers):
            if launches:
                yield from (f"  - command_buffer: buffer{number}", "    do:")
            for each in range(row, row := row + len(launches)):
                yield from _written(self._launch(Rounds(np.array([each]), "")), "      ")


def _quoted(expression: str) -> str:
    """Within braces, YAML would split an expression at its brackets."""
    return json.dumps(expression) if "[" in expression else expression


def _written(step: Step, indent: str) -> Iterator[str]:
    """On one line if it fits."""
    entries = [f"{key}: {value}" for key, value in step.items() if value is not None]
    if len(entries) > 1 and len(line := f"{indent}- {{{', '.join(entries)}}}") <= _WIDTH and "if" not in step:
        yield line
    else:
        yield from (f"{indent}{'  ' if number else '- '}{entry}" for number, entry in enumerate(entries))
