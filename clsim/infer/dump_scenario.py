"""A recording of layout 1 as a scenario of causes."""

from __future__ import annotations

import os
from pathlib import Path

import numpy as np

from clsim.errors import InputError
from clsim.infer.bodies import Bodies, Keys
from clsim.infer.scenario_files import ScenarioFiles
from clsim.infer.trees import repeats
from clsim.infer.trees import times as group_times
from clsim.infer.trees.kernels import TreeKernels
from clsim.infer.trees.needs import needs_note
from clsim.infer.trees.work import as_runs, scaled
from clsim.model.catalog import built_in_devices, load_device
from clsim.model.device import Device
from clsim.model.device_file import device_mapping
from clsim.model.dump import dump, duration
from clsim.readers.header.dump import Recording
from clsim.trace.forest import HOST, UNKNOWN

_BUILT_IN_FOR_PLATFORM = {"Intel(R) OpenCL": "intel-cpu-runtime"}
_ASSUMED = [
    "Work-groups take as long as they did, whatever else runs: caches and memory are not modelled.",
    "The header slows a program. To take that out, set params.scale to its time without the recorder "
    "divided by its time with it. A recording by `clsim record` needs no such correction.",
]


def recorded_scenario(recording: Recording, path: Path, device: Device | None, *again: Recording) -> ScenarioFiles:
    """The scenario to write at `path`. `device` describes the one that the recording was made on.

    `again` are more runs of the same program, with which each work-group's time is merged by its median.
    """
    chosen, notes = _choose_device(recording) if device is None else (device, [])
    if not chosen.enqueues and (recording.parent != HOST).any():
        raise InputError(f"'{chosen.name}' has no device-side enqueue, so it did not make this recording")
    notes += _ASSUMED
    if recording.has_clock:
        runs = [each for each in (recording, *again) if each.has_clock]
        works = [repeats.without_preemption(each, group_times.from_clock(each)) for each in runs]
        times = repeats.merged(list(zip(runs, works, strict=True)))[0] if again else works[0]
        # The device will stretch these times again.
        work = scaled(recording, as_runs(recording, times), 1 / (chosen.compute_scale or 1))
        notes += repeats.preemption_note(times)
    else:
        work = group_times.from_pairs(recording, chosen)
        notes.append(group_times.WITHOUT_CLOCK)
    trees = TreeKernels(recording, work, path).bodies()
    notes += [*trees.notes, *needs_note(recording, chosen)]
    roots = recording.roots
    if len(roots) > 1 and recording.returned[roots].all():
        queues, host = _host_as_recorded(recording, trees)
        notes.append("The host's transfers are not recorded. Their time counts as the host's own.")
    else:
        queues = {}
        host = [step for row in roots.tolist() for step in _launch(recording, trees, row, {})]
        notes += ["The host's launches follow each other at once, on one in-order queue."] * (len(roots) > 1)
    heading = [
        f"Imported from {os.path.basename(recording.path)}, recorded on {recording.device}.",
        "What the recording could not show, and what was assumed:",
        *(f"- {note}" for note in notes),
    ]
    sections = {"format": 1, "device": device_mapping(chosen, path.parent), "queues": queues, "params": trees.params}
    sections |= {"kernels": trees.kernels, "device_queues": trees.device_queues, "host": host}
    return ScenarioFiles(dump({k: v for k, v in sections.items() if v}, heading), dict(trees.tables), notes)


def _launch(recording: Recording, trees: Bodies, row: int, options: Keys) -> list[Keys]:
    whole, group = (sizes[row, : recording.dimensions[row]] for sizes in (recording.global_size, recording.local_size))
    step: Keys = {"enqueue_kernel": recording.kernel[row], "global_size": whole, "args": {"launch": row}}
    step |= {} if recording.is_open[row] else {"local_size": group}
    assert trees.after_launch
    return [step | options, *trees.after_launch(str(row), options.get("queue"), "")]


def _host_as_recorded(recording: Recording, trees: Bodies) -> tuple[Keys, list[Keys]]:
    """The section `queues`, and the host's steps, from each launch's queue, wait list, QUEUED and COMPLETE.

    A host that calls after a launch is complete is taken to have waited for it. The rest of its time is its own.
    """
    roots = recording.roots.tolist()
    queued = recording.called.tolist()
    complete = recording.returned.tolist()
    steps: list[Keys] = []
    under_way: list[int] = []
    for row in roots:
        over = [other for other in under_way if complete[other] <= queued[row]]
        under_way = [other for other in under_way if other not in over] + [row]
        if over:
            steps.append({"wait_for_events": [f"launch{other}" for other in over]})
        if row and (own_time := queued[row] - max([queued[row - 1], *(complete[other] for other in over)])) > 0:
            steps.append({"wait": duration(own_time)})
        options: Keys = {"queue": f"q{recording.queue[row]}", "event": f"launch{row}"}
        if awaited := [f"launch{other}" for other in recording.wait_lists[row] if other != UNKNOWN]:
            options["wait_for"] = awaited
        steps += _launch(recording, trees, row, options)
    numbers = np.unique(recording.queue[roots]).tolist()
    return {f"q{number}": {"out_of_order": number in recording.out_of_order} for number in numbers}, steps


def _choose_device(recording: Recording) -> tuple[Device, list[str]]:
    units = max(recording.compute_units, 1)
    for platform, name in _BUILT_IN_FOR_PLATFORM.items():
        if recording.device.endswith(f"({platform})") and name in built_in_devices():
            return load_device({"base": name, "compute_units": units}), []
    at_once = -(-group_times.most_groups_at_once(recording) // units)
    device = load_device({"compute_units": units, "per_compute_unit": {"work_groups": at_once}})
    note = (
        f"No built-in device matches, so the device is ideal, with {units} compute units that hold {at_once} "
        "work-group(s) each, and launches cost nothing. Fit one with `clsim calibrate`, and import with it."
    )
    return device, [note]
