"""Bodies for the launch trees of a profiler, which shows when children started but not when they were enqueued."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from clsim.infer.bodies import Bodies, Keys
from clsim.infer.group_times import shape_of
from clsim.infer.plan import Plan
from clsim.infer.scenario_files import table_path
from clsim.model.dump import Commented
from clsim.trace.calls import NONE, find

_NOTE = (
    "The trace shows when children started, but not when they were enqueued. Each parent enqueues its own together, "
    "when the first of them started, and each keeps the rest of its wait as `delay`."
)
_MEANINGS = {
    "tree_kernel": "",
    "tree_groups": "",
    "tree_group_size": "work-items",
    "tree_memory": "bytes of local memory for each work-group",
    "tree_group_ns": "the time of one work-group",
    "tree_delay_ns": "the runtime's own time, once the child was free to start",
    "tree_is_late": "1 for a child that started after its parent's END",
    "tree_first_child": "its row",
    "tree_children": "",
    "tree_lead_ns": "how long a parent works before it enqueues",
}
_ENQUEUE: Keys = {
    "enqueue_kernel": "tree_kernel[first + i]",
    "count": "tree_children[launch]",
    "global_size": "tree_groups[first + i] * tree_group_size[first + i]",
    "local_size": "tree_group_size[first + i]",
    "flags": "wait_kernel if tree_is_late[first + i] else no_wait",
    "args": {"launch": "first + i"},
    "delay": "tree_delay_ns[first + i] * 1ns",
}


def children_bodies(plan: Plan, path: Path) -> Bodies:
    """A body for each kernel that is a parent or a child anywhere, with a row of a table for each of its launches."""
    trace = plan.trace
    children = trace.children
    if not len(children):
        return Bodies()
    hosts = plan.source.commands[np.isin(plan.source.commands["id"], trace.calls["id"])]
    names = np.array(trace.names)
    in_trees = {*names[children["work"]], *names[hosts["work"][np.isin(hosts["id"], children["parent"])]]}
    hosts = hosts[np.isin(names[hosts["work"]], list(in_trees))]
    # Each parent's children are together, in the order of their starts.
    rows = np.concatenate((hosts, children[np.argsort(children["parent"], kind="stable")]))
    parent = find(rows["id"], rows["parent"])
    own = np.flatnonzero(parent != NONE)

    devices = [plan.devices[plan.source.queues[queue].device] for queue in rows["queue"].tolist()]
    shapes = [shape_of(trace.works[w], each, each.capacity()) for w, each in zip(rows["work"], devices, strict=True)]
    waves = np.array([-(-it.groups // each.capacity().slots(it)) for it, each in zip(shapes, devices, strict=True)])
    time = (rows["end"] - rows["start"] + waves // 2) // waves
    lead = time.copy()
    np.minimum.at(lead, parent[own], rows["start"][own] - rows["start"][parent[own]])
    is_late = (parent != NONE) & (rows["start"] >= rows["end"][parent])
    released = np.where(is_late, rows["end"][parent], rows["start"][parent] + lead[parent])
    count = np.bincount(parent[own], minlength=len(rows))
    columns = (
        names[rows["work"]],
        *np.array([(shape.groups, shape.work_items, shape.local_memory) for shape in shapes]).T,
        time,
        (rows["start"] - released) * (parent != NONE),
        is_late.astype(np.int64),
        len(hosts) + np.searchsorted(rows["parent"][own], rows["id"]),
        count,
        lead * (count > 0),
    )
    file = table_path(path, "children")
    params = {Commented("tree_table", "a row for each launch of a parent or a child"): file.name}
    params |= {Commented(name, meaning): f"column(tree_table, '{name}')" for name, meaning in _MEANINGS.items()}
    parents = set(names[rows["work"][count > 0]].tolist())
    return Bodies(
        kernels={name: _kernel(name in parents) for name in dict.fromkeys(columns[0].tolist())},
        launches={int(command): (str(columns[0][row]), row) for row, command in enumerate(hosts["id"])},
        params=params,  # type: ignore[arg-type]
        tables={file: {name: column.tolist() for name, column in zip(_MEANINGS, columns, strict=True)}},
        notes=[_NOTE],
    )


def _kernel(is_parent: bool) -> Keys:
    body: list[Keys] = [{"compute": "tree_group_ns[launch] * 1ns"}]
    if is_parent:
        body = [
            {"let": {"first": "tree_first_child[launch]"}},
            {"compute": "tree_lead_ns[launch] * 1ns"},
            _ENQUEUE,
            {"compute": "(tree_group_ns[launch] - tree_lead_ns[launch]) * 1ns"},
        ]
    return {"args": {"launch": 0}, "local_memory": "tree_memory[launch]", "body": body}
