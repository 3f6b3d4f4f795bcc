"""The host's calls of a long trace, as a table with a row for each and one loop that makes them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from clsim.files.yaml_text import flow, indented
from clsim.infer.bodies import Bodies
from clsim.infer.buffers import HELD, buffer_lengths
from clsim.infer.engines import KERNEL, KINDS
from clsim.infer.host_calls import ENQUEUE, FINISH, RETURN, WAIT
from clsim.infer.host_steps import in_branches, own_shape, queue_names, transfer_scales
from clsim.infer.plan import Plan
from clsim.infer.scenario_files import Table
from clsim.infer.threads import AFTER, BEFORE
from clsim.trace.trace import UNKNOWN, Column

#: A command keeps this many of the commands that it waited for in other queues: those that ended last.
MOST_WAITS = 8
PARENT_ARGUMENTS = ["first: 0", "count: 0", "lead: 0us"]

_KINDS_OF_CALLS = {WAIT: "wait", FINISH: "finish", RETURN: "end"}
_MEANINGS = {
    "kind": "kernel, a transfer's direction, or a call that waits for `after` or for everything",
    "gap_ns": "the host's own time before the call",
    "after": "an event to wait for, counted from 0 among those that the thread knows, or -1",
    "buffer": "the length of a command buffer that begins in this row, -1 in its other rows, or 0",
    "delay_ns": "the runtime's own time once the command is free to start",
    "group_size": "work-items",
    "memory": "bytes of local memory for each work-group",
    "time_ns": "of one work-group, or of the transfer",
    "tail_groups": "how many of the last groups take `tail_ns` instead",
    "which_scale": "which of `scales` multiplies the transfer's time",
    "launches": "which launch of its kernel's counts this is",
    "first_child": "its row",
    "lead_ns": "how long a parent works before it enqueues",
    "is_late": "1 for a child that started after its parent's END",
}
#: A column that holds nothing else is left out.
_UNUSED: dict[str, object] = {"kind": "kernel", "queue": "q0", "after": UNKNOWN}
_UNUSED |= dict.fromkeys(("gap_ns", "buffer", "delay_ns", "memory", "tail_groups", "tail_ns", "launches"), 0)


def call_table(plan: Plan, bodies: Bodies) -> Table:
    """The host's calls in order, then the children, each parent's together."""
    trace = plan.trace
    calls = plan.calls
    times = plan.times
    enqueued = calls.enqueued
    children = plan.rows[len(enqueued) :]
    rows = np.concatenate((calls.row, children))
    action = np.concatenate((calls.action, np.full(len(children), ENQUEUE)))
    is_command = action == ENQUEUE
    is_kernel = is_command & (plan.kind[rows] == KERNEL)
    queues = queue_names(plan)
    lengths = buffer_lengths(trace, plan.queues, calls, plan.after)

    def texts(values: Sequence[str], index: Column) -> Column:
        return np.array(values, dtype=object)[index]

    columns = {
        "kind": np.where(is_command, texts(KINDS, plan.kind[rows]), texts(["", *_KINDS_OF_CALLS.values()], action)),
        "name": np.where(is_command, texts(trace.names, trace.work[rows]), "none"),
        "queue": texts(
            [queues.get(queue, "q0") for queue in range(len(plan.queues.tracks))] + ["q0"], plan.queues.queue[rows]
        ),
        "gap_ns": np.concatenate((calls.gap * ((calls.action != RETURN) | bool(plan.repeats)), children * 0)),
        **_waits(plan, rows, action, lengths),
        "buffer": np.concatenate((lengths, children * 0)),
        "delay_ns": plan.delay[rows] * is_command,
        "groups": times.groups[rows] * is_kernel,
        "group_size": np.array([shape.work_items for shape in times.shapes])[times.shape[rows]] * is_kernel,
        "memory": np.array([shape.local_memory for shape in times.shapes])[times.shape[rows]] * is_kernel,
        "time_ns": times.time[rows] * is_command,
        "tail_groups": times.tail[rows] * is_kernel,
        "tail_ns": times.tail_time[rows] * is_kernel * (times.tail[rows] > 0),
        "launches": np.zeros_like(rows),
    }
    for index in np.flatnonzero(is_kernel & np.isin(rows, list(bodies.launches))).tolist():
        shape = own_shape(plan, int(rows[index]))
        columns["name"][index], columns["launches"][index] = bodies.launches[int(rows[index])]
        columns["groups"][index] = shape.groups
        columns["group_size"][index] = shape.work_items
    if scales := list(transfer_scales(plan)):
        positions = np.array([scales.index(name) if name in scales else 0 for name in trace.names])
        columns["which_scale"] = positions[trace.work[rows]] * (is_command & ~is_kernel)
    if len(children):
        columns |= _of_families(plan, rows, children, columns["delay_ns"])
    needed = {"launches"} if bodies.launches else set()
    return {
        name: column.tolist()
        for name, column in columns.items()
        if name in needed or name not in _UNUSED or (column != _UNUSED[name]).any()
    }


def _waits(plan: Plan, rows: Column, action: Column, lengths: Column) -> dict[str, Column]:
    """The column `after`, and `after_2` and so on for commands that wait for several."""
    calls = plan.calls
    is_enqueue = calls.action == ENQUEUE
    # A buffer has one event for all its commands. While threads run, each counts on from the events before them all.
    made = np.cumsum(is_enqueue & (lengths != HELD))
    number = np.full(len(plan.kind), UNKNOWN)
    number[calls.enqueued] = made[is_enqueue] - 1
    before = made[calls.branch == BEFORE].max(initial=0)
    unseen = np.zeros(len(rows), dtype=np.int64)
    for branch, stretch in calls.stretches.items():
        if branch not in (BEFORE, AFTER) and stretch.start:
            unseen[stretch.start : stretch.stop] = made[stretch.start - 1] - before

    columns = {"after": np.where(action == WAIT, number[rows], UNKNOWN)}
    for index in np.flatnonzero((action == ENQUEUE) & np.isin(rows, list(plan.after))).tolist():
        others = sorted(plan.after[int(rows[index])], key=lambda other: -plan.queues.end[other])
        for k, other in enumerate(others[:MOST_WAITS], 1):
            name = f"after_{k}" if k > 1 else "after"
            if name not in columns:
                columns[name] = np.full(len(rows), UNKNOWN)
            columns[name][index] = number[other]
    return {name: column - unseen * (column >= before) for name, column in columns.items()}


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
    """The host's steps: for each branch, a loop over its rows."""
    is_made = (plan.calls.action == ENQUEUE) & (np.array(table.get("buffer", [0]))[: len(plan.calls.row)] != HELD)
    if plan.repeats and "after" in table:
        yield f"- let: {{earlier: i * {is_made.sum()}}}  # the events of the rounds before this one"

    def write(stretch: range) -> Iterator[str]:
        yield f"- repeat: {'len(name)' if len(stretch) == len(table['name']) else len(stretch)}"
        yield "  do:"
        for step in _calls(plan, table, f"{stretch.start} + i" if stretch.start else "i"):
            yield from indented(step, 4)

    yield from in_branches(plan, write)


def _calls(plan: Plan, table: Table, row: str) -> Iterator[Iterable[str]]:
    """The steps that make the call of one row, whatever its kind."""
    kinds = set(table.get("kind", ()))

    def event(column: str) -> str:
        number = f"{column}[{row}]"
        return f"done[earlier + {number} if {number} >= 0 else -1]" if plan.repeats else f"done[{number}]"

    others = ", ".join(f'"{event(name)}"' for name in table if name.startswith("after"))
    shared = {
        "queue": f"queue[{row}]" if "queue" in table else None,
        "wait_for": f"[{others}]" if others and plan.after else None,
        "event": "done" if others else None,
    }
    if "gap_ns" in table:
        yield _block({"wait": f"gap_ns[{row}] * 1ns * host_scale"})
    if "finish" in kinds:
        yield _block({"finish": "", "if": f"kind[{row}] == 'finish'"})
    for step in _commands(table, row, f"buffer[{row}] == 0" if "buffer" in table else ""):
        yield _block(step | shared)
    if "buffer" in table:
        yield _block({"command_buffer": "graph", "if": f"buffer[{row}] > 0", "do": ""})
        yield indented([f"- let: {{first: {row}}}", "- repeat: buffer[first]", "  do:"], 4)
        yield from (indented(_block(step), 8) for step in _commands(table, "first + i", ""))
        yield _block({"enqueue_command_buffer": "graph", "if": f"buffer[{row}] > 0", **shared})
    if "wait" in kinds:
        yield _block({"wait_for_events": event("after"), "if": f"kind[{row}] == 'wait'"})


def _commands(table: Table, row: str, condition: str) -> Iterator[dict[str, object]]:
    """A step for the row's kernel, and one for its transfer."""
    kinds = set(table.get("kind", ()))
    delay = f"delay_ns[{row}] * 1ns" if "delay_ns" in table else None

    def only_if(*conditions: str) -> str | None:
        return " and ".join(filter(None, conditions)) or None

    yield {**_launch(table, row), "if": only_if(f"kind[{row}] == 'kernel'" * bool(kinds), condition), "delay": delay}
    if kinds.intersection(KINDS[1:]):
        yield {
            "enqueue_transfer": f"name[{row}]",
            "direction": f"kind[{row}]",
            "time": f"time_ns[{row}] * 1ns * "
            + (f"scales[which_scale[{row}]]" if "which_scale" in table else "transfer_scale"),
            "if": only_if(f"kind[{row}] in {list(KINDS[1:])}", condition),
            "delay": delay,
        }


def parent_body(table: Table) -> Iterator[str]:
    launch = _launch(table, "first + i") | {"count": "count", "flags": "wait_kernel if is_late[first + i] else no_wait"}
    yield "- compute: lead"
    yield from _block(launch | {"delay": "delay_ns[first + i] * 1ns" if "delay_ns" in table else None})
    yield "- compute: time - lead"


def _launch(table: Table, row: str) -> dict[str, object]:
    columns = {"local": "memory", "tail": "tail_groups", "tail_time": "tail_ns"}
    columns |= {"launch": "launches", "first": "first_child", "count": "children", "lead": "lead_ns"}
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
