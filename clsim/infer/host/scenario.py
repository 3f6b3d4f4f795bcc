"""Recordings of one program as a scenario of causes."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from clsim.files.limits import COMMANDS
from clsim.files.yaml_text import bullets, comment, scalar
from clsim.infer.bodies import HostLaunches, Shape
from clsim.infer.counts.bodies import device_for_counts
from clsim.infer.groups import find_bodies
from clsim.infer.host.columns import Cells
from clsim.infer.host.devices import (
    choose_devices,
    device_names,
    devices_lines,
    queue_names,
    queues_lines,
    with_host_costs,
)
from clsim.infer.host.latencies import about_assumed
from clsim.infer.host.launches import find_launches, kernels_lines
from clsim.infer.host.merging import merge, typical_first
from clsim.infer.host.steps import HostSteps
from clsim.infer.host.threads import arrange
from clsim.infer.host.timing import find_timing
from clsim.infer.overheads import launch_costs
from clsim.infer.scenario_files import ScenarioFiles, Table, lines_of, table_path
from clsim.model.device import Device
from clsim.model.measured_on import MeasuredOn
from clsim.readers.recording.calls import NONE, Ints, Run
from clsim.readers.recording.groups import read_groups
from clsim.readers.recording.rows import Kind
from clsim.trace.groups import Counts

_MEANINGS = {
    "host_ns": "the host's own time before the call",
    "step": "which step of the loop makes the call",
    "group_ns": "the time of one work-group",
    "group_mean_ns": "the mean time of one work-group",
    "delay_ns": "the runtime's own time, once the command was free to start",
    "local_bytes": "of arguments in local memory",
    "first_wait": "where the call's wait list starts in `awaited`",
}
_NOTABLE_BUILDS = 0.1  # of the whole run
_EQUAL_GROUPS = "Where only a launch's END−START is known, its work-groups are taken to be equal."


def scenario_of_runs(runs: Sequence[Run], path: Path, device: Device | None, repeat: int = 1) -> ScenarioFiles:
    """The scenario to write at `path`. `device` describes the one that the recordings with times were made on."""
    timed = [run for run in runs if not run.is_counted]
    counted = [run for run in runs if run.is_counted]
    arranged = [arrange(run) for run in typical_first(timed or counted)]
    run = arranged[0].run
    notes = [note for each in (*(each.run for each in arranged), *counted) for note in each.notes]
    groups = read_groups(run)
    if device is None and isinstance(groups, Counts):
        device, about_device = device_for_counts(groups)
        notes += about_device
    chosen = choose_devices(run, device)
    devices = [model for model, _ in chosen]
    used = sorted({run.objects.queues[queue].device for queue in queue_names(run)})
    notes += [note for number in used for note in chosen[number][1]]

    timing = None
    if timed:
        timed = [each.run for each in arranged]
        timing, about_merging = merge(timed, [find_timing(each, devices) for each in arranged])
        notes += [note for each in zip(timing.latencies, devices, strict=True) for note in about_assumed(*each)]
        devices = [
            with_host_costs(*each, has_buffers=bool(run.objects.command_buffers))
            for each in zip(devices, timing.latencies, timing.depths, strict=True)
        ]
        notes += about_merging + _about_builds(run)
    else:
        counted = [each.run for each in arranged]
    alone = timing.duration if timing else np.full(len(run.calls), NONE)
    delay = timing.delay if timing else np.zeros_like(alone)
    others = [read_groups(each) for each in (*timed, *counted) if each is not run]
    found = find_bodies(_host_launches(run, alone, delay, devices), groups, others, devices, path)
    bodies = [found]
    for each in bodies:
        devices = [model.changed(each.device) for model in devices]
        notes += each.notes

    # A kernel's END−START holds all its overheads. They are charged again only where other bodies need them.
    measured_on = MeasuredOn(
        device=devices[used[0]].name.removesuffix(", changed") if timed and len(used) == 1 else "",
        compute_units=devices[used[0]].compute_units if timed and len(used) == 1 else None,
        includes=("kernel_overheads",) if timed and not found.kernels else (),
        warnings=(
            *_warnings(run, len(used) if timed else 0),
            *found.warnings,
        ),
        lacks=tuple(found.lacks),
    )
    launches = find_launches(run, alone, list(map(measured_on.without_included, devices)), bodies)
    steps = HostSteps(arranged[0], timing, launches, repeat)
    notes += launches.notes + [_EQUAL_GROUPS] * any(kernel.argument != "launch" for kernel in launches.kernels)
    if (size := 2 * repeat * len(run.calls)) > COMMANDS.value:
        notes.append(f"A run of this size needs the environment variable {COMMANDS.variable}={size}.")
    notes = list(dict.fromkeys(notes))

    tables, params = _tables(steps, path)
    names = device_names(run)
    device_queues = lines_of(found.device_queues)
    lines = [
        *_heading(runs, run, notes),
        "format: 1",
        *devices_lines({names[number]: devices[number] for number in used}, path.parent),
        *_measured_on_lines(measured_on),
        *_section("params", [*lines_of(found.params), *params]),
        *kernels_lines(launches.kernels, {name: body for each in bodies for name, body in each.kernels.items()}),
        *queues_lines(
            run, {number: names[number] for number in used}, timing.waits_for_flush if timing else frozenset()
        ),
        *_section("device_queues", device_queues),
        *_section("host", steps.lines),
    ]
    tables |= {file: table for each in bodies for file, table in each.tables.items()}
    return ScenarioFiles("\n".join(lines) + "\n", tables, notes)


def _host_launches(run: Run, alone: Ints, delay: Ints, devices: Sequence[Device]) -> HostLaunches:
    calls = run.calls
    device = np.array([queue.device for queue in run.objects.queues] + [0])[calls["queue"]]
    previous = np.full(len(calls), -(2**62))  # the latest END before each command in its queue
    for queue in np.unique(calls["queue"]).tolist():
        own = np.flatnonzero(calls["queue"] == queue)
        previous[own[1:]] = np.maximum.accumulate(calls["end"][own[:-1]])
    # The device still fetches a launch that was just enqueued during a part of its END−START.
    costs = [(each.of_kernels.order, each.of_kernels.arrival, each.idle) for each in map(launch_costs, devices)]
    order, arrival, idle = np.array(costs)[device].T
    waited = np.where(calls["start"] - previous < 2 * order, calls["start"] - calls["queued"] - arrival, delay)
    times = np.where(alone == NONE, NONE, (alone - np.clip(idle - waited, 0, idle)).clip(0)).astype(np.int64)
    buffered = np.array([shape for buffer in run.objects.command_buffers for shape in buffer], np.int64)
    rows = run.of_kind(Kind.KERNEL)
    return HostLaunches(
        [
            Shape(run.kernels[each.kernel], each.kernel, each.global_size, each.local_size)
            for each in run.objects.shapes
        ],
        id=np.append(calls["id"][rows].astype(np.int64), np.full(len(buffered), NONE)),
        shape=np.append(calls["detail"][rows], buffered),
        device=np.append(device[rows], np.zeros(len(buffered), np.int64)),
        alone_ns=np.append(times[rows], np.full(len(buffered), NONE)),
    )


def _warnings(run: Run, timed_devices: int) -> Iterator[str]:
    if run.unfinished:
        yield f"The recording ended before {run.unfinished:,} command(s) did, so this is only a part of the program."
    if timed_devices > 1:  # `measured_on` can name only one, and so cannot tell when another is changed
        yield "Each work-group takes as long as it did on its recorded device, whatever you change about that device."


def _about_builds(run: Run) -> list[str]:
    building = int(run.calls["building"][1:].sum())
    if building <= _NOTABLE_BUILDS * (run.calls["returned"].max() - run.calls["called"].min()):
        return []
    return [
        f"{building / 1e6:,.0f} ms of the host's own time went into building programs, perhaps only because caches "
        "are off while recording. To leave a warm-up out, import with --range KERNEL or --window."
    ]


def _heading(runs: Sequence[Run], typical: Run, notes: list[str]) -> Iterator[str]:
    files = ", ".join(os.path.basename(run.file.path) for run in runs)
    devices = ", ".join(dict.fromkeys(f"{device.name} ({device.platform})" for device in typical.objects.devices))
    yield from comment(f"Imported from {files}, recorded on {devices}.")
    if not typical.is_counted:
        yield from comment(
            "It starts at the program's first command. A `wait` is the host's own time, without the recorder's. The "
            "device's host latencies are those of the recording, where it shows them often enough."
        )
    if notes:
        yield from comment("What the recording could not show, and what was assumed:")
        yield from bullets(notes)


def _section(key: str, lines: Sequence[str]) -> list[str]:
    return [f"{key}:", *(f"  {line}" for line in lines)] if lines else []


def _measured_on_lines(measured_on: MeasuredOn) -> list[str]:
    lines = []
    if measured_on.device:
        lines += [f"device: {scalar(measured_on.device)}", f"compute_units: {measured_on.compute_units}"]
    if measured_on.includes:
        lines.append(f"includes: [{', '.join(measured_on.includes)}]")
    lines += _section("warnings", [f"- {scalar(warning)}" for warning in measured_on.warnings])
    lines += _section("lacks", [f"- {scalar(each)}" for each in measured_on.lacks])
    return _section("measured_on", lines)


def _tables(steps: HostSteps, path: Path) -> tuple[dict[Path, Table], list[str]]:
    """The tables that the steps look values up in, and the params that read them."""
    count = len(steps.run.calls)
    calls = {name: column[:count] for name, column in steps.columns.used.items()}
    parts = [("calls", "a row for each call of the host", calls)]
    if steps.events.needs_table:
        calls["first_wait"] = steps.events.first
        parts.append(("waits", "the number of each event in each wait list", {"awaited": steps.events.numbers}))
    tables: dict[Path, Table] = {}
    params = []
    for part, meaning, columns in parts:
        if not columns:
            continue
        file = table_path(path, part)
        tables[file] = {name: Cells(column) for name, column in columns.items()}
        params.append(f"{part}_table: {scalar(file.name)}  # {meaning}")
        for name in columns:
            about = f"  # {_MEANINGS[name]}" if name in _MEANINGS else ""
            params.append(f"{name}: column({part}_table, '{name}'){about}")
    return tables, params
