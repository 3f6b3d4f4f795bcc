"""A plan as a scenario file: a step for each call of a short trace, or a loop over a table for a long one."""

from __future__ import annotations

import os
from collections.abc import Iterator

import numpy as np

from clsim.traces.importing.causes import EVERYTHING, NOTHING
from clsim.traces.importing.plan import Plan
from clsim.traces.scenario_files import Table
from clsim.traces.trace import UNKNOWN, Column, Size
from clsim.traces.yaml_text import bullets, comment, duration, flow, scalar

MOST_STEPS = 300  # commands that are written out one by one
_LONGEST_DESCRIPTION = 160

_COLUMNS = {
    "name": "",
    "kind": "kernel, or a transfer's direction",
    "queue": "",
    "finish": "1 if the host first waits for everything",
    "awaits": "a row that the host first waits for, counted from 0, or -1",
    "gap_ns": "the host's own time before the call",
    "after": "a row of another queue that the command waits for, or -1",
    "delay_ns": "the runtime's own time once the command is free to start",
    "groups": "",
    "group_size": "work-items",
    "memory": "bytes of local memory for each work-group",
    "time_ns": "of one work-group, or of the transfer",
    "first_child": "its row",
    "children": "",
}


def scenario_text(plan: Plan, table_name: str) -> tuple[str, Table]:
    """The YAML, and the table that it expects under `table_name`, which is empty if it needs none."""
    trace = plan.trace
    table = _table(plan) if len(trace.start) > MOST_STEPS or plan.has_children else {}
    lines = [
        *comment(f"Imported from {os.path.basename(trace.file)} ({trace.format})."),
        *comment("What the trace could not show, and what was assumed:"),
        *bullets(plan.notes),
        "format: 1",
        *([f"name: {trace.scenario}"] if trace.scenario else []),
        *_device(plan),
        *_params(table, table_name),
        *_kernels(plan, table),
        f"queues: [{', '.join(f'q{queue}' for queue in range(plan.causes.queue.max() + 1))}]",
        "host:",
        *(_loop(plan, table) if table else _steps(plan)),
    ]
    return "\n".join(lines) + "\n", table


def _device(plan: Plan) -> Iterator[str]:
    units, groups, items, memory = plan.capacity
    latency = {key: duration(ns) for key, ns in plan.causes.latency.items() if ns}
    yield "device:"
    yield f"  name: {scalar(plan.trace.device.name or 'imported')}"
    yield f"  compute_units: {units}"
    yield "  per_compute_unit: " + flow({"work_groups": groups, "work_items": items, "local_memory": memory or None})
    if latency:
        yield f"  latency: {flow(latency)}  # the least that the trace shows"
    if plan.times.has_waiting:
        yield "  stamps: {host_start: ready}"


def _kernels(plan: Plan, table: Table) -> Iterator[str]:
    trace = plan.trace
    has_memory = any(work.local_memory for work in trace.works)
    parents = {trace.works[work].name for work in trace.work[trace.parent[trace.parent != UNKNOWN]].tolist()}
    arguments = ["time: 0us", *["local: 0"] * has_memory, *["first: 0", "count: 0"] * plan.has_children]
    yield "kernels:"
    for full, name in trace.kernels.items():
        yield f"  {scalar(name)}:"
        if full != name:
            cut = full if len(full) <= _LONGEST_DESCRIPTION else full[:_LONGEST_DESCRIPTION] + "..."
            yield f"    description: {scalar(cut)}"
        yield f"    args: {{{', '.join(arguments)}}}"
        if has_memory:
            yield "    local_memory: local"
        if full in parents:
            yield "    body:"
            yield from _block({**_launch(table, "first + i"), "count": "count"}, "      ")
            yield "      - compute: time"
        else:
            yield "    body: [{compute: time}]"


def _steps(plan: Plan) -> Iterator[str]:
    trace, causes, times = plan.trace, plan.causes, plan.times
    awaited = {*causes.awaits.tolist(), *(other for others in causes.after.values() for other in others)}
    for command, row in enumerate(causes.row.tolist()):
        work, awaits = trace.work[row], causes.awaits[command]
        if awaits != NOTHING:
            yield "  - finish" if awaits == EVERYTHING else f"  - wait_for_events: e{awaits}"
        if causes.gap[command]:
            yield f"  - wait: {duration(int(causes.gap[command]))}"
        name, shape, time = scalar(plan.names[work]), times.shapes[times.shape[row]], duration(int(times.time[row]))
        step: dict[str, object] = {"enqueue_transfer": name, "direction": plan.kinds[work], "time": time}
        if plan.kinds[work] == "kernel":
            if times.groups[row] != shape.groups:
                items = shape.work_items
                shape = shape._replace(global_size=(int(times.groups[row]) * items,), local_size=(items,))
            step = {
                "enqueue_kernel": name,
                "global_size": _size(shape.global_size),
                "local_size": _size(shape.local_size),
                "args": flow({"time": time, "local": shape.local_memory or None}),
            }
        others = [f"e{other}" for other in causes.after.get(command, ())]
        step["queue"] = f"q{causes.queue[command]}" if causes.queue.any() else None
        step["wait_for"] = f"[{', '.join(others)}]" if others else None
        step["delay"] = duration(int(causes.delay[command])) if causes.delay[command] else None
        step["event"] = f"e{command}" if command in awaited else None
        yield f"  - {flow(step)}"


def _table(plan: Plan) -> Table:
    """The host's commands in order, then the children, each parent's together."""
    trace, causes, times = plan.trace, plan.causes, plan.times
    children = np.flatnonzero(trace.parent != UNKNOWN)
    children = children[np.argsort(trace.parent[children], kind="stable")]
    rows = np.concatenate((causes.row, children))

    def of_host(values: Column, otherwise: int = 0) -> Column:
        return np.concatenate((values, np.full(len(children), otherwise)))

    def of_work(values: list[str] | list[int], index: Column = trace.work) -> Column:
        return np.array(values, dtype=object)[index[rows]]

    columns = {
        "name": of_work(plan.names),
        "kind": of_work(plan.kinds),
        "queue": np.array([f"q{n}" for n in range(causes.queue.max() + 1)], dtype=object)[of_host(causes.queue)],
        "finish": of_host((causes.awaits == EVERYTHING).astype(np.int64)),
        "awaits": of_host(np.maximum(causes.awaits, NOTHING), NOTHING),
        "gap_ns": of_host(causes.gap),
    }
    for number in range(max(map(len, causes.after.values()), default=0)):
        column = columns[f"after_{number + 1}" if number else "after"] = np.full(len(rows), NOTHING)
        for command, others in causes.after.items():
            column[command] = others[number] if number < len(others) else NOTHING
    columns["delay_ns"] = of_host(causes.delay)
    columns["groups"] = times.groups[rows]
    columns["group_size"] = of_work([shape.work_items for shape in times.shapes], times.shape) * (
        times.groups[rows] > 0
    )
    columns["memory"] = of_work([shape.local_memory for shape in times.shapes], times.shape)
    columns["time_ns"] = times.time[rows]
    if plan.has_children:
        columns["first_child"] = len(causes.row) + np.searchsorted(trace.parent[children], rows)
        columns["children"] = np.bincount(trace.parent[children], minlength=len(rows))[rows]
    unused = {
        "kind": "kernel",
        "queue": "q0",
        "finish": 0,
        "awaits": NOTHING,
        "gap_ns": 0,
        "delay_ns": 0,
        "memory": 0,
    }
    return {
        name: column.tolist() for name, column in columns.items() if name not in unused or any(column != unused[name])
    }


def _params(table: Table, table_name: str) -> Iterator[str]:
    if table:
        yield "params:"
        yield f"  table: {scalar(table_name)}  # a row for each command, in the order of the calls"
    for name in table:
        meaning = _COLUMNS.get(name)
        yield f"  {name}: column(table, '{name}')" + (f"  # {meaning}" if meaning else "")


def _launch(table: Table, row: str) -> dict[str, object]:
    arguments = {"time": f"time_ns[{row}] * 1ns"}
    for argument, column in (("local", "memory"), ("first", "first_child"), ("count", "children")):
        if column in table:
            arguments[argument] = f"{column}[{row}]"
    return {
        "enqueue_kernel": f"name[{row}]",
        "global_size": f"groups[{row}] * group_size[{row}]",
        "local_size": f"group_size[{row}]",
        "args": flow({name: f'"{value}"' for name, value in arguments.items()}),
    }


def _loop(plan: Plan, table: Table) -> Iterator[str]:
    steps: list[dict[str, object]] = []
    if "finish" in table:
        steps.append({"finish": "", "if": "finish[i]"})
    if "awaits" in table:
        steps.append({"wait_for_events": "done[awaits[i]]"})
    if "gap_ns" in table:
        steps.append({"wait": "gap_ns[i] * 1ns"})
    others = [f'"done[{name}[i]]"' for name in table if name.startswith("after")]
    shared = {
        "queue": "queue[i]" if "queue" in table else None,
        "wait_for": f"[{', '.join(others)}]" if others else None,
        "delay": "delay_ns[i] * 1ns" if "delay_ns" in table else None,
        "event": "done" if "after" in table or "awaits" in table else None,
    }
    steps.append({**_launch(table, "i"), "if": "kind[i] == 'kernel'" if "kind" in table else None, **shared})
    if "kind" in table:
        transfer = {"enqueue_transfer": "name[i]", "direction": "kind[i]", "time": "time_ns[i] * 1ns"}
        steps.append({**transfer, "if": "kind[i] != 'kernel'", **shared})
    yield f"  - repeat: {len(plan.causes.row) if plan.has_children else 'len(name)'}"
    yield "    do:"
    for step in steps:
        yield from _block(step, "      ")


def _block(step: dict[str, object], indent: str) -> Iterator[str]:
    entries = [f"{key}: {value}".rstrip() for key, value in step.items() if value is not None]
    for number, entry in enumerate(entries):
        yield f"{indent}{'  ' if number else '- '}{entry}"


def _size(size: Size) -> str:
    return str(size[0]) if len(size) == 1 else str(list(size))
