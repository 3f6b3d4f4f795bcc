"""The host's calls of a long trace, as a table with a row for each and one loop that makes them."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence

import numpy as np

from clsim.traces.importing.bodies import Bodies
from clsim.traces.importing.engines import KERNEL, KINDS
from clsim.traces.importing.host_calls import ENQUEUE, FINISH, RETURN, WAIT
from clsim.traces.importing.host_steps import own_shape, queue_names
from clsim.traces.importing.plan import Plan
from clsim.traces.scenario_files import Table
from clsim.traces.trace import UNKNOWN, Column
from clsim.traces.yaml_text import flow, indented

#: A command keeps this many of the commands that it waited for in other queues: those that ended last.
MOST_WAITS = 8
PARENT_ARGUMENTS = ["first: 0", "count: 0", "lead: 0us"]

_KINDS_OF_CALLS = {WAIT: "wait", FINISH: "finish", RETURN: "end"}
_MEANINGS = {
    "kind": "kernel, a transfer's direction, or a call that waits for `after` or for everything",
    "gap_ns": "the host's own time before the call",
    "after": "a command to wait for, counted from 0 among the commands, or -1",
    "delay_ns": "the runtime's own time once the command is free to start",
    "group_size": "work-items",
    "memory": "bytes of local memory for each work-group",
    "time_ns": "of one work-group, or of the transfer",
    "launches": "which launch of its kernel's counts this is",
    "first_child": "its row",
    "lead_ns": "how long a parent works before it enqueues",
    "is_late": "1 for a child that started after its parent's END",
}
#: A column that holds nothing else is left out.
_UNUSED = {"kind": "kernel", "queue": "q0", "gap_ns": 0, "after": UNKNOWN, "delay_ns": 0, "memory": 0, "launches": 0}


def call_table(plan: Plan, bodies: Bodies) -> Table:
    """The host's calls in order, then the children, each parent's together."""
    trace, calls, times = plan.trace, plan.calls, plan.times
    enqueued = calls.enqueued
    children = plan.rows[len(enqueued) :]
    rows = np.concatenate((calls.row, children))
    action = np.concatenate((calls.action, np.full(len(children), ENQUEUE)))
    is_command = action == ENQUEUE
    is_kernel = is_command & (plan.kind[rows] == KERNEL)
    queues = queue_names(plan)

    def texts(values: Sequence[str], index: Column) -> Column:
        return np.array(values, dtype=object)[index]

    columns = {
        "kind": np.where(is_command, texts(KINDS, plan.kind[rows]), texts(["", *_KINDS_OF_CALLS.values()], action)),
        "name": np.where(is_command, texts(trace.names, trace.work[rows]), "none"),
        "queue": texts(
            [queues.get(queue, "q0") for queue in range(len(plan.queues.tracks))] + ["q0"], plan.queues.queue[rows]
        ),
        "gap_ns": np.concatenate((calls.gap * ((calls.action != RETURN) | bool(plan.repeats)), children * 0)),
        **_waits(plan, rows, action),
        "delay_ns": plan.delay[rows] * is_command,
        "groups": times.groups[rows] * is_kernel,
        "group_size": np.array([shape.work_items for shape in times.shapes])[times.shape[rows]] * is_kernel,
        "memory": np.array([shape.local_memory for shape in times.shapes])[times.shape[rows]] * is_kernel,
        "time_ns": times.time[rows] * is_command,
        "launches": np.zeros_like(rows),
    }
    for index in np.flatnonzero(is_kernel & np.isin(rows, list(bodies.launches))).tolist():
        shape = own_shape(plan, int(rows[index]))
        columns["name"][index], columns["launches"][index] = bodies.launches[int(rows[index])]
        columns["groups"][index], columns["group_size"][index] = shape.groups, shape.work_items
    if len(children):
        columns |= _of_families(plan, rows, children, columns["delay_ns"])
    needed = {"launches"} if bodies.launches else set()
    return {
        name: column.tolist()
        for name, column in columns.items()
        if name in needed or name not in _UNUSED or (column != _UNUSED[name]).any()
    }


def _waits(plan: Plan, rows: Column, action: Column) -> dict[str, Column]:
    """The column `after`, and `after_2` and so on for commands that wait for several."""
    number = np.full(len(plan.kind), UNKNOWN)
    number[plan.calls.enqueued] = np.arange(len(plan.calls.enqueued))
    columns = {"after": np.where(action == WAIT, number[rows], UNKNOWN)}
    for index in np.flatnonzero((action == ENQUEUE) & np.isin(rows, list(plan.after))).tolist():
        others = sorted(plan.after[int(rows[index])], key=lambda other: -plan.queues.end[other])
        for k, other in enumerate(others[:MOST_WAITS], 1):
            name = f"after_{k}" if k > 1 else "after"
            if name not in columns:
                columns[name] = np.full(len(rows), UNKNOWN)
            columns[name][index] = number[other]
    return columns


def _of_families(plan: Plan, rows: Column, children: Column, delay: Column) -> dict[str, Column]:
    """Where each kernel's children are, and what makes each start when it did. `delay` holds the host's commands'."""
    trace = plan.trace
    parent = trace.parent[children]
    is_late = trace.start[children] >= trace.end[parent]
    lead = plan.times.time.copy()
    np.minimum.at(lead, parent, trace.start[children] - trace.start[parent])
    released = np.where(is_late, trace.end[parent], trace.start[parent] + lead[parent])
    calls = len(rows) - len(children)
    count = np.bincount(parent, minlength=len(lead))[rows]
    return {
        "delay_ns": np.concatenate((delay[:calls], trace.start[children] - released)),
        "first_child": calls + np.searchsorted(parent, rows),
        "children": count,
        "lead_ns": lead[rows] * (count > 0),
        "is_late": np.concatenate((np.zeros(calls, dtype=np.int64), is_late)),
    }


def params(table: Table) -> Iterator[str]:
    for name in table:
        yield f"{name}: column(table, '{name}')" + (f"  # {_MEANINGS[name]}" if name in _MEANINGS else "")


def loop(plan: Plan, table: Table) -> Iterator[str]:
    kinds = set(table.get("kind", ()))
    event = functools.partial(_event, bool(plan.repeats))
    others = [f'"{event(name)}"' for name in table if name.startswith("after")]
    shared = {
        "queue": "queue[i]" if "queue" in table else None,
        "wait_for": f"[{', '.join(others)}]" if plan.after else None,
        "delay": "delay_ns[i] * 1ns" if "delay_ns" in table else None,
        "event": "done" if others else None,
    }
    if not others:
        shared["wait_for"] = None
    steps: list[dict[str, object]] = []
    if "gap_ns" in table:
        steps.append({"wait": "gap_ns[i] * 1ns * host_scale"})
    if "finish" in kinds:
        steps.append({"finish": "", "if": "kind[i] == 'finish'"})
    if "wait" in kinds:
        steps.append({"wait_for_events": event("after"), "if": "kind[i] == 'wait'"})
    steps.append({**_launch(table, "i"), "if": "kind[i] == 'kernel'" if kinds else None, **shared})
    if kinds.intersection(KINDS[1:]):
        transfer = {"enqueue_transfer": "name[i]", "direction": "kind[i]", "time": "time_ns[i] * 1ns * transfer_scale"}
        steps.append({**transfer, "if": f"kind[i] in {list(KINDS[1:])}", **shared})
    if plan.repeats and others:
        yield f"- let: {{earlier: i * {len(plan.calls.enqueued)}}}  # the commands of the rounds before this one"
    yield f"- repeat: {len(plan.calls.row) if 'children' in table else 'len(name)'}"
    yield "  do:"
    for step in steps:
        yield from indented(_block(step), 4)


def parent_body(table: Table) -> Iterator[str]:
    launch = _launch(table, "first + i") | {"count": "count", "flags": "wait_kernel if is_late[first + i] else no_wait"}
    yield "- compute: lead"
    yield from _block(launch | {"delay": "delay_ns[first + i] * 1ns" if "delay_ns" in table else None})
    yield "- compute: time - lead"


def _event(is_repeated: bool, column: str) -> str:
    return f"done[earlier + {column}[i] if {column}[i] >= 0 else -1]" if is_repeated else f"done[{column}[i]]"


def _launch(table: Table, row: str) -> dict[str, object]:
    columns = {"local": "memory", "launch": "launches", "first": "first_child", "count": "children", "lead": "lead_ns"}
    arguments = {
        argument: f'"{column}[{row}]{" * 1ns" * column.endswith("_ns")}"'
        for argument, column in ({"time": "time_ns"} | columns).items()
        if column in table
    }
    return {
        "enqueue_kernel": f"name[{row}]",
        "global_size": f"groups[{row}] * group_size[{row}]",
        "local_size": f"group_size[{row}]",
        "args": flow(arguments),
    }


def _block(step: dict[str, object]) -> Iterator[str]:
    entries = [f"{key}: {value}".rstrip() for key, value in step.items() if value is not None]
    for number, entry in enumerate(entries):
        yield f"{'  ' if number else '- '}{entry}"
