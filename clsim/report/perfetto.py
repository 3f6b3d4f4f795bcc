"""`--trace`: a run in the Trace Event Format, which Perfetto and chrome://tracing open.

Only kernels are complete (`X`) events, so that a script finds them by that alone. Other slices are `B` and `E` pairs.
"""

from __future__ import annotations

import functools
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from itertools import groupby, pairwise
from operator import attrgetter, itemgetter

import numpy as np

from clsim.engine.commands import UNSET
from clsim.errors import InputError
from clsim.files.output import check_outputs, replacing
from clsim.files.text import StrPath
from clsim.report.commands.outcome import verdicts
from clsim.timeline import counters
from clsim.timeline.causes import CAUSES
from clsim.timeline.commands import Column
from clsim.timeline.critical_path import Paths
from clsim.timeline.result import Result, records
from clsim.timeline.summary_types import RunSummary

FORMAT = 1
#: With more lanes than this in a queue, END to COMPLETE moves to tracks that the viewer lays out and can fold.
_MOST_LANES = 256
_MOST_NAMES = 3
_MOST_THREADS = 64
#: The fields of `run --json` that a trace repeats in `otherData`.
_ABOUT = ("scenario", "device", "seed", "status", "failed_enqueues", "inputs", "warnings")
_LEVELS = {
    "compute_units": "busy compute units",
    "work_groups": "resident work-groups",
    "work_items": "resident work-items",
    "local_memory": "local memory in use",
}
Events = Iterator[str]
#: A time, a command, and 1 if its groups come onto a compute unit then or -1 if they leave it.
_Change = tuple[int, int, int]


def write_trace(path: StrPath, result: Result) -> None:
    """Write the first run of a result that was simulated with `detail=True`. Times are true, from the first QUEUED."""
    if not records(result)[0].detail:
        raise InputError("a trace needs the detail of a run", hint="Simulate it with detail=True.")
    check_outputs([path], result.scenario.files)
    summary = result.runs[0].summary
    about = {name: value for name, value in summary.items() if name in _ABOUT}
    head = json.dumps({"displayTimeUnit": "ns", "otherData": {"format": FORMAT, **about}})
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", newline="\n") as file:
        events = _Trace(result, summary).events()
        file.write(f'{head[:-1]}, "traceEvents": [\n{next(events)}')
        file.writelines(f",\n{event}" for event in events)
        file.write("\n]}\n")


def _us(ns: int) -> str:
    return f"{ns // 1000}.{ns % 1000:03}" if ns % 1000 else str(ns // 1000)


def _lanes(starts: Sequence[int], ends: Sequence[int]) -> list[int]:
    """The lowest free lane for each slice, in order of their starts. Even an empty slice keeps its instant."""
    free: list[int] = []
    busy: list[tuple[int, int]] = []
    lanes = []
    for start, end in zip(starts, ends, strict=True):
        while busy and busy[0][0] <= start:
            heappush(free, heappop(busy)[1])
        lanes.append(heappop(free) if free else len(busy))
        heappush(busy, (max(end, start + 1), lanes[-1]))
    return lanes


class _Trace:
    """Events are written as text: building and dumping a dictionary for each would take longer than the run."""

    def __init__(self, result: Result, summary: RunSummary) -> None:
        self.result = result
        self.summary = summary
        self.run = records(result)[0]
        self.commands = result.commands
        queued = self.commands["true_queued_ns"]
        self.origin = int(queued.min()) if len(queued) else 0
        self.last = self.origin + self.run.makespan_ns
        self.quoted = functools.cache(json.dumps)
        #: Processes and threads draw on one series of numbers, as an operating system's do.
        self.numbers = 0
        #: By command, the track of its slice.
        self.tracks: dict[int, str] = {}

    def events(self) -> Events:
        lost = self.run.failed_enqueues
        pid = self.number()
        wrong = [f"{lost:,} FAILED ENQUEUES" if word == "LOST WORK" else word for word in verdicts(self.summary)]
        yield from self.process(pid, 1, self.result.scenario.name + (f": {', '.join(wrong)}" if wrong else ""))
        yield from self.overview(pid)
        yield from self.host_threads(pid)
        alive = counters.events(self.run)
        depths = counters.queue_depths(self.run)
        rows = counters.queue_rows(self.run)
        for side, name in dict.fromkeys([*rows, *(("device", name) for name in alive)]):
            pid = self.number()
            about = self.about_queue(rows[side, name][0]) if side == "host" else ""
            yield from self.process(pid, 2 if side == "host" else 3, f"{side} queue '{name}'{about}")
            if (side, name) in rows:
                yield from self.counter(pid, "queue depth", depths[side, name])
                yield from self.queue(pid, rows[side, name])
                yield from self.command_buffers(pid, rows[side, name])
            if side == "device" and name in alive:
                yield from self.counter(pid, "events alive", alive[name])
        yield from self.arrows()
        yield from self.compute_units()

    def about_queue(self, row: int) -> str:
        """The device and the priority of a host command's queue, where they are not the only or the usual ones."""
        priority = self.commands["priority"][row]
        on = f" on {self.commands['device'][row]}" if len(self.run.devices) > 1 else ""
        return on + ("" if priority == "medium" else f", {priority} priority")

    def number(self) -> int:
        self.numbers += 1
        return self.numbers

    def process(self, pid: int, rank: int, name: str) -> Events:
        """Perfetto orders processes by name, and takes no notice of `process_sort_index`."""
        yield json.dumps({"ph": "M", "name": "process_name", "pid": pid, "args": {"name": f"{rank}. {name}"}})

    def thread(self, pid: int, name: str) -> tuple[str, str]:
        """The fields that put an event on a new track, and the event that names it."""
        track = f'"pid":{pid},"tid":{self.number()}'
        return track, f'{{"ph":"M","name":"thread_name",{track},"args":{{"name":{self.quoted(name)}}}}}'

    def event(self, phase: str, category: str, name: str, track: str, time: int, more: str = "") -> str:
        ts = _us(time - self.origin)
        return f'{{"ph":"{phase}","cat":"{category}","name":{self.quoted(name)},{track},"ts":{ts}{more}}}'

    def slice(self, category: str, name: str, track: str, start: int, end: int, args: str) -> Events:
        if start == end:
            yield self.event("i", category, name, track, start, f',"s":"t","args":{args}')
        else:
            yield self.event("B", category, name, track, start, f',"args":{args}')
            yield self.event("E", category, name, track, end)

    def counter(self, pid: int, name: str, counter: counters.Counter) -> Events:
        for time, value in zip(counter.times.tolist(), counter.values.tolist(), strict=True):
            yield self.event("C", "counter", name, f'"pid":{pid}', time, f',"args":{{"value":{value}}}')

    def overview(self, pid: int) -> Events:
        track, naming = self.thread(pid, "critical path")
        yield naming
        for (activity, command), run in groupby(Paths(self.run).of_run(), attrgetter("activity", "command")):
            pieces = list(run)
            args = "{}" if command == UNSET else f'{{"command":{command}}}'
            yield from self.slice("critical_path", CAUSES[activity], track, pieces[0].start, pieces[-1].end, args)
        for failure in self.run.failures:
            name = f"first failed enqueue of {failure['kernel']}"
            args = json.dumps(failure)
            yield self.event("i", "failed_enqueue", name, track, failure["first_ns"], f',"s":"p","args":{args}')
        for name, counter in counters.occupancy(self.run).items():
            yield from self.counter(pid, _LEVELS[name], counter)

    def host_threads(self, pid: int) -> Events:
        """When each thread was in an enqueue call, or blocked. Many threads, as requests have, share their tracks."""
        assert self.run.detail
        threads = [(number, spans) for number, spans in self.run.detail.observer.host.items() if spans]
        if is_shared := len(threads) > _MOST_THREADS:
            threads.sort(key=lambda thread: thread[1][0].start)
            lanes = _lanes([spans[0].start for _, spans in threads], [spans[-1].end for _, spans in threads])
        else:
            threads.sort(key=itemgetter(0))
            lanes = list(range(len(threads)))
        tracks: dict[int, str] = {}
        for (number, spans), lane in zip(threads, lanes, strict=True):
            if lane not in tracks:
                tracks[lane], naming = self.thread(pid, "host threads" if is_shared else f"host thread {number}")
                yield naming
            for start, end, cause in spans:
                if end > (start := max(start, self.origin)):
                    name = "blocked" if cause else "enqueue call"
                    yield from self.slice("host", name, tracks[lane], start, end, f'{{"thread":{number}}}')

    def command_buffers(self, pid: int, rows: Column) -> Events:
        """A slice for each command buffer among these commands, from its first START to its last END."""
        commands = self.commands
        rows = rows[(commands["command_buffer"][rows] != UNSET) & (commands["true_end_ns"][rows] != UNSET)]
        spans: dict[int, tuple[int, int]] = {}
        columns = (commands[name][rows].tolist() for name in ("command_buffer", "true_start_ns", "true_end_ns"))
        for first, start, end in zip(*columns, strict=True):
            earliest, latest = spans.get(first, (start, end))
            spans[first] = min(earliest, start), max(latest, end)
        ordered = sorted((start, end, first) for first, (start, end) in spans.items())
        tracks: dict[int, str] = {}
        lanes = _lanes([start for start, _, _ in ordered], [end for _, end, _ in ordered])
        for (start, end, first), lane in zip(ordered, lanes, strict=True):
            if lane not in tracks:
                tracks[lane], naming = self.thread(pid, "command buffers")
                yield naming
            args = f'{{"command_buffer":{first}}}'
            yield from self.slice("command_buffer", "command buffer", tracks[lane], start, end, args)

    def queue(self, pid: int, rows: Column) -> Events:
        commands = self.commands
        ran = commands["true_start_ns"] != UNSET
        # One that never ran is an instant: where it failed, or else where it was enqueued.
        starts = np.where(
            ran, commands["true_start_ns"], np.maximum(commands["true_queued_ns"], commands["true_complete_ns"])
        )
        rows = rows[starts[rows].argsort(kind="stable")]
        start = starts[rows].tolist()
        end = np.where(ran, commands["true_end_ns"], starts)[rows].tolist()
        done = np.where(commands["true_complete_ns"] == UNSET, self.last, commands["true_complete_ns"])
        complete = np.where(ran, done, starts)[rows].tolist()
        lanes = _lanes(start, complete)
        if folded := max(lanes) >= _MOST_LANES:
            lanes = _lanes(start, end)
        tracks, namings = zip(*(self.thread(pid, "commands") for _ in range(max(lanes) + 1)), strict=True)
        yield from namings
        fields = ("id", "kernel", "kind", "status", "end_minus_start_ns", "complete_minus_start_ns")
        columns = zip(*(commands[field][rows].tolist() for field in fields), strict=True)
        for k, (command, kernel, kind, status, *reported) in enumerate(columns):
            track = tracks[lanes[k]]
            args = self.arguments(command, status, reported)
            if not ran[command]:
                yield from self.slice("never_ran", f"{kernel} never ran", track, start[k], start[k], args)
            elif kind == "kernel":
                self.tracks[command] = track
                yield self.event("X", kind, kernel, track, start[k], f',"dur":{_us(end[k] - start[k])},"args":{args}')
            else:
                yield from self.slice(kind, kernel, track, start[k], end[k], args)
            if complete[k] > end[k]:
                label = f"{kernel}: {'never completes' if status == 'ended' else 'END to COMPLETE'}"
                args = f'{{"command":{command}}}'
                if folded:
                    own = f',"id2":{{"local":"{command:#x}"}}'
                    yield self.event("b", "completion", label, track, end[k], f'{own},"args":{args}')
                    yield self.event("e", "completion", label, track, complete[k], own)
                else:
                    yield from self.slice("completion", label, track, end[k], complete[k], args)

    def arguments(self, command: int, status: str, reported: list[int]) -> str:
        commands = self.commands
        queued = commands["true_queued_ns"].item(command)
        groups = commands["work_groups"].item(command)
        text = (
            f'{{"command":{command},"status":"{status}","work_groups":{groups},"queued_us":{_us(queued - self.origin)}'
        )
        if (parent := commands["parent"].item(command)) != UNSET:
            text += f',"parent":{parent}'
        elif thread := commands["thread"].item(command):
            text += f',"thread":{thread}'
        if parent == UNSET and (first := commands["command_buffer"].item(command)) != UNSET:
            text += f',"command_buffer":{first}'
        if status == "complete":
            text += f',"end_minus_start_ns":{reported[0]},"complete_minus_start_ns":{reported[1]}'
        return text + "}"

    def arrows(self) -> Events:
        """From the enqueue call in the parent to the child's START."""
        parents, queued, start, end = (
            self.commands[name].tolist() for name in ("parent", "true_queued_ns", "true_start_ns", "true_end_ns")
        )
        for child, track in self.tracks.items():
            if (parent := parents[child]) != UNSET:
                # An arrow belongs to the slice that encloses it, and a slice does not enclose its own end.
                called = max(start[parent], min(queued[child], end[parent] - 1))
                yield self.event("s", "enqueue", "enqueue", self.tracks[parent], called, f',"id":{child}')
                yield self.event("f", "enqueue", "enqueue", track, start[child], f',"id":{child},"bp":"e"')

    def compute_units(self) -> Events:
        """For each device, a track for each compute unit that was used. Of several devices, each has its own levels."""
        assert self.run.detail
        devices = self.commands["device"].tolist()
        names = self.commands["kernel"].tolist()
        changes: dict[str, defaultdict[int, list[_Change]]] = {name: defaultdict(list) for name in self.run.devices}
        for span in self.run.detail.observer.spans:
            both = (span.dispatched, span.command, 1), (span.ended, span.command, -1)
            for unit in set(span.units):
                changes[devices[span.command]][unit] += both
        for device, by_unit in changes.items():
            pid = self.number()
            yield from self.process(pid, 4, "compute units" + (f" of {device}" if len(changes) > 1 else ""))
            for name, counter in counters.occupancy(self.run, device).items() if len(changes) > 1 else ():
                yield from self.counter(pid, _LEVELS[name], counter)
            for unit in sorted(by_unit):
                yield from self.compute_unit(pid, self.run.devices[device].units[unit], by_unit.pop(unit), names)

    def compute_unit(self, pid: int, unit: int, changes: list[_Change], names: list[str]) -> Events:
        """A slice for as long as the unit holds groups of the same commands."""
        track, naming = self.thread(pid, f"unit #{unit}")
        yield naming
        for (start, held), (end, _) in pairwise(_residents(changes)):
            if kernels := list(dict.fromkeys(names[command] for command in held)):
                name = ", ".join(kernels[:_MOST_NAMES]) + (", ..." if len(kernels) > _MOST_NAMES else "")
                args = f'{{"commands":"{" ".join(map(str, held))}"}}'
                yield from self.slice("compute_unit", f"groups of {name}", track, start, end, args)


def _residents(changes: list[_Change]) -> Iterator[tuple[int, list[int]]]:
    """Each time at which the commands on a unit change, and those that are there from then on."""
    held: Counter[int] = Counter()
    before: list[int] = []
    for time, together in groupby(sorted(changes), itemgetter(0)):
        for _, command, step in together:
            held[command] += step
            if not held[command]:
                del held[command]
        if (now := sorted(held)) != before:
            yield time, (before := now)
