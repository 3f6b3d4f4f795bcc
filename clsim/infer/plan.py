"""From a trace to its causes: the devices, each command's work and delay, and the host's calls and its own time."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from clsim.infer.causes import Causes, Lines, find_causes, find_waits, with_guesses
from clsim.infer.devices import TracedDevice, choose_devices
from clsim.infer.engines import DIRECTIONS, directions, find_engines
from clsim.infer.group_times import PRIORITIES, GroupTimes, find_group_times, pools_of, priority_of
from clsim.infer.host_calls import with_all_calls
from clsim.infer.host_time import counted_host_time, mark_done_in_call, timed_host_time
from clsim.infer.latencies import costs_of, each_commands_latencies, with_latencies
from clsim.infer.notes import about_groups
from clsim.infer.overheads import LaunchCosts
from clsim.infer.queues import in_order
from clsim.infer.threads import Arranged, arrange, phases_of
from clsim.infer.timeline import NEVER, Timeline, find_timeline
from clsim.model.device import Device
from clsim.model.dump import duration
from clsim.trace.calls import NONE, Flag, Ints, Kind, Mask, Table, find, has_run
from clsim.trace.selection import Part
from clsim.trace.trace import Trace, Work

#: A command that was waiting starts sooner than this after the one before it.
_IDLE_NS = 5000

#: What a scenario says of a call, beside what the call itself does. Times are in nanoseconds.
STEP = np.dtype(
    [
        ("phase", "i4"),  # as in Arranged
        ("branch", "i4"),
        ("host", "i8"),  # the host's own time before it, which may be negative
        ("is_blocked", "?"),
        ("delay", "i8"),
        ("direction", "u1"),  # of a transfer: an index into DIRECTIONS
        ("range", "i4"),  # of a kernel: an index into the plan's `ranges`, which says what to launch with `time`
        ("own_range", "i4"),  # the same, even where its groups had to be merged or split
        ("waves", "i8"),
        ("time", "i8"),  # of one work-group, or of a transfer
        ("tail", "i4"),  # how many of the last groups take `tail_time` instead
        ("tail_time", "i8"),
        ("alone", "i8"),  # a kernel's END−START if nothing ran beside it and its queue were busy, or NONE
    ]
)


@dataclass(frozen=True, eq=False)
class Plan:
    """Everything that an imported scenario will say, but for the bodies that its kernels get from their groups."""

    source: Trace  # as it was read
    trace: Trace  # with all its calls, in the order of the scenario's text, and the stamps that a replay should give
    steps: Table  # a STEP for each of those calls
    ranges: list[Work]  # the trace's works, and then those whose sizes had to be assumed or changed
    devices: list[TracedDevice]
    includes: tuple[str, ...] = ()  # the costs that its times include, in the words of `measured_on`
    waits_for_flush: frozenset[int] = frozenset()  # the queues that submit nothing until they are flushed
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()  # what makes every answer of the scenario doubtful
    between_repeats: int | None = None  # the host's time from a part's last call to its first; None for a whole trace

    @functools.cached_property
    def phases(self) -> list[list[range]]:
        """For each phase, the rows of each of its branches."""
        return phases_of(self.steps["phase"], self.steps["branch"])

    def noting(self, *notes: str) -> Plan:
        return replace(self, notes=(*self.notes, *notes))


def make_plan(
    source: Trace, device: Device | None, settings: Mapping[str, object], guess: bool, part: Part | None
) -> Plan:
    """`device` and `settings` are as for `choose_devices`. Without `guess`, a wait that is not recorded is time.

    The plan is of the whole trace, but the driver's mean costs are those of the `part` that will be kept.
    """
    devices = choose_devices(source, device, settings)
    if source.is_counted or not has_run(source.calls).any():
        arranged = arrange(source, guess)
        steps = _steps(arranged)
        steps["host"] = counted_host_time(arranged, devices[source.busiest_device].device)
        told = tuple(arranged.trace.notes), tuple(source.warnings)
        return Plan(source, arranged.trace, steps, list(source.works), devices, (), frozenset(), *told)

    is_recorded = source.has_all_calls
    trace, warnings = (replace(source, calls=source.calls.copy()), []) if is_recorded else in_order(source)
    devices = _as_replayed(trace, devices)
    timeline = find_timeline(trace)
    times = find_group_times(trace, timeline, devices)
    for number in times.stamped_when_ready:
        if not devices[number].stamps_when_ready:
            devices[number] = devices[number].changed({"stamps.host_start": "ready"})
    # On a full device, a few ns of rounding could change which of two kernels is first. Delays make up for them.
    if (rounding := times.duration - (timeline.end - timeline.start)).any():
        trace.calls["complete"][timeline.rows] += rounding
        timeline = find_timeline(trace)

    direction, engine_free_at = find_engines(trace.calls, timeline)
    lines = _lines(trace, timeline, times, direction, engine_free_at)
    waits = find_waits(trace, timeline, lines, guess)
    waiter = np.flatnonzero(waits.guessed != NONE)
    timeline = with_guesses(timeline, waiter, waits.guessed[waiter])
    includes = _included_costs(trace, timeline, devices)
    is_usual = np.zeros(len(timeline.rows), bool)
    for number, each in enumerate(devices):
        own = timeline.device == number
        if is_recorded:
            own &= ~waits.for_room & _within(trace, part)[timeline.rows]
        devices[number], averaged = with_latencies(each, own, timeline, includes, is_recorded)
        is_usual |= averaged
    costs = [costs_of(each, includes) for each in devices]
    of_markers = np.array([each.of_transfers for each in costs])
    if trace.of_kind(Kind.MARKER, Kind.BARRIER).any():
        timeline = find_timeline(trace, of_markers)
    causes = find_causes(trace, timeline, lines, waits, each_commands_latencies(timeline, costs), guess)
    causes.delay[is_usual] = causes.slack[is_usual] = 0
    ids = trace.calls["id"][timeline.rows]
    if not is_recorded:
        trace = with_all_calls(trace, timeline, causes, guess)

    arranged = arrange(trace, guess)
    trace = arranged.trace
    rows = find(trace.calls["id"], ids)
    slack = np.zeros(len(trace.calls), np.int64)
    slack[rows] = causes.slack
    host = timed_host_time(arranged, devices, of_markers, slack, _within(trace, part) & is_recorded)
    ranges, columns = _ranges(trace, timeline, times)
    columns["delay"] = causes.delay - np.clip(host.enqueued[rows] - causes.bound_at, 0, causes.delay)
    columns["alone"] = _alone(timeline, times, causes, costs, "kernel_overheads" in includes)
    columns |= {name: getattr(times, name) for name in ("waves", "time", "tail", "tail_time")}
    steps = _steps(arranged)
    steps["host"] = host.own
    steps["is_blocked"] = host.is_blocked
    for name, column in (columns | {"direction": direction}).items():
        steps[name][rows] = column
    notes = (*trace.notes, *about_groups(trace, times, causes, devices))
    return Plan(
        source,
        trace,
        steps,
        ranges,
        host.devices,
        includes,
        timeline.waits_for_flush,
        notes,
        (*source.warnings, *warnings),
    )


def _within(trace: Trace, part: Part | None) -> Mask:
    calls = trace.calls
    if not part:
        return np.ones(len(calls), bool)
    is_during = (calls["called"] >= part.since) & (calls["called"] <= part.until)
    return np.where(trace.is_command, np.isin(calls["id"], part.ids), is_during)


def _steps(arranged: Arranged) -> Table:
    """Steps that have no times."""
    calls = arranged.trace.calls
    steps = np.zeros(len(calls), STEP)
    steps["phase"] = arranged.phase
    steps["branch"] = arranged.branch
    steps["direction"] = directions(calls)
    steps["range"] = steps["own_range"] = calls["work"]
    steps["waves"] = 1
    steps["alone"] = NONE
    return steps


def _as_replayed(trace: Trace, devices: list[TracedDevice]) -> list[TracedDevice]:
    """Make the stamps those of a replay, in which a launch tree is one kernel. Gives devices their completion."""
    calls = trace.calls
    if trace.has_all_calls:
        mark_done_in_call(calls)
    ran = has_run(calls)
    is_root = calls["flags"] & Flag.HAS_CHILDREN > 0
    calls["start"] -= calls["rehearsed"] * ran
    calls["end"][is_root] = calls["complete"][is_root]
    completion = np.where(ran, calls["complete"] - calls["end"], 0)
    calls["complete"][ran] = calls["end"][ran]
    changed = []
    for number, device in enumerate(devices):
        kernels = ran & trace.of_kind(Kind.KERNEL) & (trace.on_device == number) & ~is_root
        least = int(completion[kernels].min()) if kernels.any() else 0
        calls["complete"][kernels] += least
        own = device.device.get("latency.host_completion")
        is_other = least != (device.device.get("latency.completion") if own is None else own)
        changed.append(device.changed({"latency.host_completion": duration(least)} if is_other else {}))
    return changed


def _lines(trace: Trace, timeline: Timeline, times: GroupTimes, direction: Ints, engine_free_at: Ints) -> Lines:
    """Each device has a line for each copy engine, and it or each sub-device one for the kernels of each priority."""
    for_slots = pools_of(trace.queues)[1][timeline.queue] * len(PRIORITIES) + priority_of(trace, timeline)
    line = np.where(timeline.is_kernel, for_slots, -1 - timeline.device * len(DIRECTIONS) - direction)
    # Where START is when a kernel was ready, its wait for room lies after it.
    shows_room = timeline.is_kernel & ~np.isin(timeline.device, list(times.stamped_when_ready))
    return Lines(line, np.where(shows_room, times.room_at, engine_free_at))


def _included_costs(trace: Trace, timeline: Timeline, devices: list[TracedDevice]) -> tuple[str, ...]:
    """The costs that cannot be told from the measured times, in the words of `measured_on`."""
    has_children = len(trace.children) > 0
    has_overheads = has_children or not (trace.groups or any(device.has_costs for device in devices))
    lacks_queued = not timeline.is_known.any()
    is_never_idle = (timeline.start[1:] - np.maximum.accumulate(timeline.end)[:-1] < _IDLE_NS).all()
    costs = {
        "host_costs": not trace.has_all_calls,
        "launch_latency": lacks_queued,
        # Nothing then says that the first kernel found its device idle, so its whole time is taken to be its own.
        "launch_fetch": lacks_queued and not has_overheads and is_never_idle,
        "kernel_overheads": has_overheads,
        "device_enqueue": has_children,
    }
    return tuple(word for word, is_included in costs.items() if is_included)


def _alone(timeline: Timeline, times: GroupTimes, causes: Causes, costs: list[LaunchCosts], is_whole: bool) -> Ints:
    """Each kernel's END−START, back to back on a free device. With `is_whole`, overheads are not told from it.

    One that has just been enqueued is still being fetched. One that waits for room spends that time waiting anyway.
    """
    alone = np.where(times.room_at == NEVER, timeline.end - timeline.start, times.in_waves)
    if not is_whole:
        keys = [(each.of_kernels.arrival, each.idle, each.first, each.head) for each in costs]
        arrival, idle, first, head = np.array(keys)[timeline.device].T
        fetching = np.clip(causes.queued + causes.slack + arrival + idle - timeline.start, 0, idle)
        fetching[causes.queued.argmin()] += first[causes.queued.argmin()]
        alone += np.clip(times.room_at - timeline.start, 0, head + fetching) - fetching
    return np.where(timeline.is_kernel, alone.clip(0), NONE)


def _ranges(trace: Trace, timeline: Timeline, times: GroupTimes) -> tuple[list[Work], dict[str, Any]]:
    """The plan's `ranges`, and the columns that refer to them. A range whose groups were changed is one row of them."""
    ranges = list(trace.works)
    is_sized = np.array([bool(work.global_size) or not work.is_kernel for work in trace.works])[timeline.work]
    own_groups = np.array([shape.groups for shape in times.shapes])[times.own_shape] * timeline.is_kernel
    is_changed = (times.shape != times.own_shape) | (times.groups != own_groups)

    def with_added(index: Ints, rows: Ints, shape: Ints, groups: Ints) -> Ints:
        distinct, inverse = np.unique([timeline.work[rows], shape[rows], groups[rows]], axis=1, return_inverse=True)
        index = index.copy()
        index[rows] = len(ranges) + inverse.reshape(-1)
        for work, number, count in distinct.T.tolist():
            items, memory = times.shapes[number].work_items, times.shapes[number].local_memory
            ranges.append(Work(trace.works[work].name, True, (count * items,), (items,), memory))
        return index

    own = with_added(timeline.work, np.flatnonzero(~is_sized), times.own_shape, own_groups)
    return ranges, {"own_range": own, "range": with_added(own, np.flatnonzero(is_changed), times.shape, times.groups)}
