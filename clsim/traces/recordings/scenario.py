"""A recording as a scenario of causes: what each work-group computes and enqueues, never when it ran."""

from __future__ import annotations

import os
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from clsim.errors import InputError
from clsim.model.catalog import built_in_devices, load_device
from clsim.model.codes import FLAGS
from clsim.model.device import Device
from clsim.traces.device_file import flow
from clsim.traces.recordings import times as group_times
from clsim.traces.recordings.dump import HOST, Ints, Recording
from clsim.traces.recordings.steps import Bodies, Step, find_bodies
from clsim.traces.recordings.tables import Tables, tabulate
from clsim.traces.scenario_files import ScenarioFiles, Table, table_path
from clsim.traces.yaml_text import bullets, comment, scalar

_BUILT_IN_FOR_PLATFORM = {"Intel(R) OpenCL": "intel-cpu-runtime"}
_AXES = "xyz"


def recorded_scenario(recording: Recording, path: Path, device: Device | None) -> ScenarioFiles:
    """The scenario to write at `path`. `device` describes the one that the recording was made on."""
    chosen, notes = _choose_device(recording) if device is None else (device, [])
    if not chosen.enqueues and (recording.parent != HOST).any():
        raise InputError(f"'{chosen.name}' has no device-side enqueue, so it did not make this recording")
    bodies = find_bodies(recording)
    if recording.has_clock:
        times, before = group_times.from_clock(recording, chosen)
    else:
        with tempfile.TemporaryDirectory(prefix="clsim-") as folder:

            def draft(times: Ints, before: Ints) -> Path:
                files = _files(file := Path(folder, "draft.yaml"), recording, bodies, times, before, [])
                files.write([file, *files.tables])
                return file

            times, before = group_times.from_pairs(recording, chosen, draft)
    notes += _notes(recording, bodies)
    heading = [
        *comment(f"Imported from {os.path.basename(recording.path)}, recorded on {recording.device}."),
        *comment("What the recording could not show, and what was assumed:"),
        *bullets(notes),
        "format: 1",
        *_device_lines(chosen, path.parent),
    ]
    return _files(path, recording, bodies, times, before, heading)._replace(notes=notes)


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


def _device_lines(device: Device, folder: Path) -> list[str]:
    """The device's own file as a base, and whatever differs from it."""
    settings, lines = device.settings(), []
    if device.files:
        file = Path(device.files[0])
        is_built_in = file in built_in_devices().values()
        lines.append(f"base: {file.stem if is_built_in else scalar(os.path.relpath(file, folder))}")
        base = load_device(file).settings()
        cleared = dict.fromkeys(base)
        settings = {key: value for key, value in (cleared | settings).items() if base.get(key) != value}
    sections: dict[str, list[str]] = {}
    for key, value in ({"compute_units": device.compute_units} | settings).items():
        section, _, name = key.rpartition(".")
        sections.setdefault(section, []).append(f"{name}: {flow(value)}")
    lines += sections.pop("") + [f"{name}: {{{', '.join(entries)}}}" for name, entries in sections.items()]
    return ["device:", *(f"  {line}" for line in lines)]


def _notes(recording: Recording, bodies: Bodies) -> list[str]:
    notes = [
        "Work-groups take as long as they did, whatever else runs: caches and memory are not modelled.",
        "Recording slows a program. To take that out, set params.scale to its time without the recorder "
        "divided by its time with it.",
    ]
    if not recording.has_clock:
        notes.append(group_times.WITHOUT_CLOCK)
    if failed := Counter(recording.result[recording.result != 0].tolist()):
        codes = ", ".join(f"{count:,} with code {code}" for code, count in failed.items())
        notes.append(f"Enqueue calls FAILED ({codes}). They are left out, and the work they lost is unknown.")
    if idle := int(((recording.result == 0) & (recording.groups == 0)).sum()):
        notes.append(f"{idle:,} launch(es) never ran, or were dumped before they did. They are left out.")
    if bodies.lost_waits:
        notes.append(
            f"{bodies.lost_waits:,} wait(s) for a marker, a user event or another work-group's event are left "
            "out, so those kernels may start too early."
        )
    if (recording.parent == HOST).sum() > 1:
        notes.append("The host's launches follow each other at once, on one in-order queue.")
    return notes


def _files(
    path: Path, recording: Recording, bodies: Bodies, times: Ints, before: Ints, heading: list[str]
) -> ScenarioFiles:
    tables = tabulate(recording, bodies, times, before)
    program = _Program(recording, bodies, tables)
    kernels, host = program.kernels(), program.host()
    launches_path, groups_path = table_path(path, "launches"), table_path(path, "groups")
    names = [recording.kernel[launch] for launch in tables.order.tolist()]
    columns = {"launch": range(len(names)), "kernel": names} | {k: v.tolist() for k, v in program.columns.items()}
    rows = tables.launch, tables.group, tables.time, tables.calls, tables.child
    header = ["launch", "group", "time_ns", "calls", "child"]
    groups: Table = {name: column.tolist() for name, column in zip(header, rows, strict=True)}
    params = [
        *(f"{name}: {FLAGS[flags]}" for name, flags in dict(program.flags.values()).items()),
        "scale: 1  # multiplies every work-group's time",
        f"launches: {scalar(launches_path.name)}  # a row for each launch",
        *(f"{name}: column(launches, '{name}')" for name in program.columns),
        f"groups: {scalar(groups_path.name)}  # for each work-group, a row for each `compute` of its kernel",
        "time_ns: column(groups, 'time_ns')  # without the time spent in enqueue calls",
        "calls: column(groups, 'calls')  # how many the next step makes",
        "child: column(groups, 'child')  # the first of their launches",
    ]
    sections = {"params": params, "kernels": kernels, "host": host}
    lines = [line for name, own in sections.items() for line in (f"{name}:", *(f"  {line}" for line in own))]
    return ScenarioFiles("\n".join([*heading, *lines, ""]), {launches_path: columns, groups_path: groups}, [])


class _Program:
    """The lines of the kernels and the host. `columns` gathers what they look up by launch."""

    def __init__(self, recording: Recording, bodies: Bodies, tables: Tables) -> None:
        self.recording, self.bodies, self.order = recording, bodies, tables.order
        self.columns = {"first_row": tables.first_row}
        used = dict.fromkeys((step.kernel, step.flags) for steps in bodies.steps.values() for step in steps)
        kinds = Counter(kernel for kernel, _ in used)
        #: For each kernel and flag, the parameter that changes it: one for all, if all are alike.
        self.flags = {
            (kernel, flags): (f"{kernel}_flags" + f"_{flags}" * (kinds[kernel] > 1), flags)
            if len({flags for _, flags in used}) > 1
            else ("flags", flags)
            for kernel, flags in used
        }

    def kernels(self) -> list[str]:
        names, lines = np.array(self.recording.kernel), []
        for kernel, steps in self.bodies.steps.items():
            lines += [f"{scalar(kernel)}:", "  args: [launch]", "  scale: scale"]
            own = np.flatnonzero((names == kernel) & (self.recording.groups > 0))
            if (memory := self._value("local_bytes", self.recording.local_bytes, own, "launch")) != "0":
                lines.append(f"  local_memory: {memory}")
            lines += ["  body:", *(f"    {line}" for line in self._body(steps))]
        return lines

    def host(self) -> list[str]:
        count = int((self.recording.parent == HOST).sum())
        names = self.recording.kernel[:count]
        firsts = [k for k in range(count) if not k or names[k] != names[k - 1]]
        lines = []
        for first, stop in zip(firsts, [*firsts[1:], count], strict=True):
            launch, options = (f"{first} + i", [f"count: {stop - first}"]) if stop - first > 1 else (str(first), [])
            lines += self._enqueue(names[first], np.arange(first, stop), launch, options)
        return lines

    def _body(self, steps: list[Step]) -> list[str]:
        if not steps:
            return ["- compute: time_ns[first_row[launch] + group_id] * 1ns"]
        awaited = {other for step in steps for other in step.waits}
        events = {step: f"step{k}" for k, step in enumerate(steps) if step in awaited}
        lines = ["- let:", f"    row: first_row[launch] + {len(steps) + 1} * group_id"]
        for k, step in enumerate(steps):
            row = f"row + {k}" if k else "row"
            if self._is_per_item(step):
                index, options = " + local_id", ["per: work_item", f"if: local_id < calls[{row}]"]
            elif max(map(len, step.calls.values())) > 1:
                index, options = " + i", ["per: work_group", f"count: calls[{row}]"]
            else:
                index, options = "", ["per: work_group", f"if: calls[{row}] > 0"]
            options.append(f"flags: {self.flags[step.kernel, step.flags][0]}")
            if step.chain:
                options.append("chain: true")
            if step.waits:
                options.append(f"wait_for: [{', '.join(sorted(events[other] for other in step.waits))}]")
            if step in events:
                options.append(f"event: {events[step]}")
            launches = np.array([launch for calls in step.calls.values() for launch in calls])
            lines.append(f"- compute: time_ns[{row}] * 1ns")
            lines += self._enqueue(step.kernel, launches, f"child[{row}]{index}", options)
        return [*lines, f"- compute: time_ns[row + {len(steps)}] * 1ns"]

    def _is_per_item(self, step: Step) -> bool:
        """Calls by different work-items are kept apart, since a GPU makes them at the same time."""
        several = [calls for calls in step.calls.values() if len(calls) > 1]
        apart = all(len(set(self.recording.item[calls].tolist())) == len(calls) for calls in several)
        return bool(several) and apart and not step.waits and not step.chain

    def _enqueue(self, kernel: str, launches: Ints, launch: str, options: list[str]) -> list[str]:
        recording, sizes = self.recording, []
        for scope, values in (("global", recording.global_size), ("local", recording.local_size)):
            axes = range(recording.dimensions[launches].max())
            parts = [self._value(f"{scope}_{_AXES[d]}", values[:, d], launches, launch) for d in axes]
            size = parts[0] if len(parts) == 1 else f"[{', '.join(map(flow, parts))}]"
            sizes.append(f"{scope}_size: {size}")
        entries = [*sizes, *options, f"args: {{launch: {flow(launch)}}}"]
        return [f"- enqueue_kernel: {scalar(kernel)}", *(f"  {entry}" for entry in entries)]

    def _value(self, name: str, values: Ints, launches: Ints, launch: str) -> str:
        """The number, if it is the same for all these launches, or else where to look it up."""
        if values[launches].min() == values[launches].max():
            return str(values[launches[0]])
        if name not in self.columns:
            self.columns[name] = values[self.order]
        return f"{name}[{launch}]"
