"""A plan as a scenario file: its device, where it was measured, its params and its kernels."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from clsim.files.yaml_text import bullets, comment, flow, indented, scalar
from clsim.infer import call_table, host_steps
from clsim.infer.bodies import Bodies
from clsim.infer.engines import KERNEL
from clsim.infer.plan import Plan
from clsim.infer.scenario_files import ScenarioFiles, Table, lines_of, table_path
from clsim.model.device_file import device_mapping
from clsim.trace.trace import UNKNOWN

MOST_STEPS = 300  # commands that are written out one by one; more go into a table
_LONGEST_DESCRIPTION = 160


def scenario_files(plan: Plan, bodies: Bodies, output: Path, is_draft: bool = False) -> ScenarioFiles:
    """The scenario to write at `output`, with its tables. A draft may be put into any folder."""
    trace = plan.trace
    rows = plan.rows
    has_children = bool((trace.parent[rows] != UNKNOWN).any())
    table = call_table.call_table(plan, bodies) if len(rows) > MOST_STEPS or has_children else {}
    path = table_path(output, trace.scenario, "calls")
    steps = list(call_table.loop(plan, table) if table else host_steps.steps(plan, bodies))
    if plan.repeats:
        steps = ["- repeat: repeats", "  do:", *indented(steps, 4)]
    lines = [
        *comment(f"Imported from {os.path.basename(trace.file)} ({trace.format})."),
        *comment("What the trace could not show, and what was assumed:"),
        *bullets([*plan.notes, *bodies.notes]),
        "format: 1",
        *([f"name: {trace.scenario}"] if trace.scenario else []),
        *_device(plan, None if is_draft else output.parent),
        "measured_on:",
        *indented(_measured_on(plan)),
        "params:",
        *indented([*_params(plan, table, path.name), *lines_of(bodies.params)]),
        "kernels:",
        *indented(_kernels(plan, bodies, table)),
        *_queues(plan),
        "host:",
        *indented(steps),
    ]
    tables = {path: table} if table else {}
    return ScenarioFiles(
        "\n".join(lines) + "\n", tables | dict(bodies.tables), [*plan.warnings, *plan.notes, *bodies.notes]
    )


def _device(plan: Plan, folder: Path | None) -> Iterator[str]:
    entries = [
        [f"name: {scalar(each.device.name)}", *lines_of(device_mapping(each.device, folder))] for each in plan.devices
    ]
    if len(entries) == 1:
        yield from ("device:", *indented(entries[0]))
        return
    yield "devices:"
    for number, lines in enumerate(entries):
        yield from (f"  device{number}:", *indented(lines, 4))


def _queues(plan: Plan) -> Iterator[str]:
    labels = list(plan.trace.devices)
    queues = {}
    for queue, name in host_steps.queue_names(plan).items():
        track = plan.trace.tracks[plan.queues.tracks[queue]]
        device = f"device{labels.index(track.device)}" if len(labels) > 1 else None
        queues[name] = flow({"device": device, "priority": None if track.priority == "medium" else track.priority})
    if set(queues.values()) == {"{}"}:
        yield f"queues: [{', '.join(queues)}]"
    else:
        yield from ("queues:", *(f"  {name}: {keys}" for name, keys in queues.items()))


def _measured_on(plan: Plan) -> Iterator[str]:
    distinct = dict.fromkeys((scalar(each.device.name), str(each.device.compute_units)) for each in plan.devices)
    for key, values in zip(("device", "compute_units"), zip(*distinct, strict=True), strict=True):
        yield f"{key}: {values[0]}" if len(values) == 1 else f"{key}: [{', '.join(values)}]"
    if any(each.is_guessed for each in plan.devices):
        yield "size_guessed: true"
    yield f"includes: [{', '.join(plan.includes)}]"
    if plan.warnings:
        yield "warnings:"
        yield from (f"  - {scalar(warning)}" for warning in plan.warnings)


def _params(plan: Plan, table: Table, table_name: str) -> Iterator[str]:
    yield "host_scale: 1  # multiplies the host's own time"
    if (plan.kind[plan.calls.enqueued] != KERNEL).any():
        yield "transfer_scale: 1  # multiplies the time of each transfer"
    scales = host_steps.transfer_scales(plan).values()
    yield from (f"{scale}: transfer_scale" for scale in scales)
    if "which_scale" in table:
        yield f"scales: [{', '.join(scales)}]"
    if plan.repeats:
        yield f"repeats: {plan.repeats}"
    if table:
        yield f"table: {scalar(table_name)}  # a row for each of the host's calls, in order"
        yield from call_table.params(table)


def _kernels(plan: Plan, bodies: Bodies, table: Table) -> Iterator[str]:
    trace = plan.trace
    rows = plan.rows
    timed = rows[(plan.kind[rows] == KERNEL) & ~np.isin(rows, list(bodies.launches))]
    used = {trace.names[work] for work in np.unique(trace.work[timed]).tolist()}
    with_tails = {trace.names[work] for work in trace.work[timed[plan.times.tail[timed] > 0]].tolist()}
    has_memory = any(work.local_memory for work in trace.works)
    parents = {trace.names[work] for work in trace.work[trace.parent[rows][trace.parent[rows] != UNKNOWN]].tolist()}
    for full, name in trace.kernels.items():
        if name in used and name not in bodies.kernels:
            yield f"{scalar(name)}:"
            if full != name:
                cut = full if len(full) <= _LONGEST_DESCRIPTION else full[:_LONGEST_DESCRIPTION] + "..."
                yield f"  description: {scalar(cut)}"
            arguments = ["time: 0us", *["local: 0"] * has_memory, *call_table.PARENT_ARGUMENTS * (name in parents)]
            arguments += ["tail: 0", "tail_time: 0us"] * (name in with_tails)
            yield f"  args: {{{', '.join(arguments)}}}"
            if has_memory:
                yield "  local_memory: local"
            if name in parents:
                yield "  body:"
                yield from indented(call_table.parent_body(table), 4)
            elif name in with_tails:
                yield "  body: [{compute: time if group_id < num_groups - tail else tail_time}]"
            else:
                yield "  body: [{compute: time}]"
    yield from lines_of(bodies.kernels)
