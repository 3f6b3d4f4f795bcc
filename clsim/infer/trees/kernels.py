"""A forest as the kernels of a scenario: what each work-group computes and enqueues, never when it ran."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from clsim.infer.bodies import Bodies, Keys
from clsim.infer.launch_table import LaunchTable
from clsim.infer.scenario_files import Table, table_path
from clsim.infer.trees.levels import Levels, host_levels
from clsim.infer.trees.notes import left_out
from clsim.infer.trees.rows import OwnRows, ResampledRows
from clsim.infer.trees.steps import Given, Step, find_steps
from clsim.infer.trees.tables import GroupRuns, launch_order, tabulate
from clsim.model.codes import FLAGS
from clsim.model.dump import Commented
from clsim.trace.forest import Call, Forest, Ints

#: Gives a kernel's steps of work before each of its calls and after the last, from expressions for their amounts.
WorkSteps = Callable[[str, list[str]], Sequence[Keys | None]]

_AXES = "xyz"
_MEANINGS = {
    "first_group": "of the run, counted over all launches",
    "time_ns": "of each group before the step, without the calls themselves",
    "instructions": "of each group's mean warp before the step",
    "calls": "how many the step makes",
    "child": "the first of their launches",
    "preempted_ns": "what a pre-empted work-group lost",
}


class TreeKernels:
    """The parts of a scenario at `path` that stand for a forest. Amounts of work are ns, or if counted instructions.

    Each kernel has the argument `launch`. Its values stand for the rows `order` of the forest, and after those for
    the batches of `levels`.
    """

    def __init__(self, forest: Forest, work: GroupRuns, path: Path, *, is_counted: bool = False) -> None:
        self.forest = forest
        self._path = path
        self._is_counted = is_counted
        self._amount = "instructions" if is_counted else "time_ns"
        self._found = find_steps(forest)
        self._steps = [step for steps in self._found.steps.values() for step in steps]
        self._flags = _flag_parameters(self._steps)
        self.order = order = launch_order(forest, self._found)
        self._number = np.zeros(len(forest.kernel), np.int64)
        self._number[order] = np.arange(len(order))
        self.levels = levels = host_levels(forest, order)
        self._columns = _launch_columns(forest, order, levels)
        names = [forest.kernel[row] for row in order.tolist()]
        names += [names[member] for member in levels.members[levels.first_member].tolist()]
        self.launches = LaunchTable(names, table_path(path, "launches"), "launches", "{}_of")
        more = {name: values.round(2 if is_counted else 0) for name, values in work.more.items()}
        work = work._replace(amount=work.amount.round(2 if is_counted else 0), more=more)
        self._groups = tabulate(forest, self._found, work, order, self._columns["first_group"])

    def bodies(self, queue_size: int = 0, work_steps: WorkSteps | None = None) -> Bodies:
        """Without `work_steps`, amounts of work are times. `queue_size` is that of the default queue, if stated."""
        forest = self.forest
        kernels = {name: self._kernel(name, work_steps or _compute_steps) for name in self._found.steps}
        self._level_steps("0")  # This brings in the columns that the host's steps will look up.
        params: Keys = {name: FLAGS[flags] for name, flags in self._flags.values()}
        params[Commented("scale", f"multiplies every work-group's {'work' if self._is_counted else 'time'}")] = 1
        if self._steps:
            params[Commented("from_host", "true: the host launches each kernel once for each level")] = False
        if "preempted_ns" in self._groups.more:
            params[Commented("keep_preempted", "1 puts back the time that pre-empted work-groups lost")] = 0
        queues: dict[str, Keys] = {"default": {"recorded_size": queue_size} if queue_size else {}}
        queues |= {_queue_name(queue): {} for queue in sorted({step.kind.queue for step in self._steps} - {0})}
        lacks = []
        if failed := int(np.count_nonzero(forest.result)):
            lacks.append(f"{failed:,} enqueue call(s) FAILED in the recorded run, and their work is missing here.")
        roots = forest.roots.tolist()
        own = Bodies(
            kernels=kernels,
            launches={int(forest.command[row]): (forest.kernel[row], launch) for launch, row in enumerate(roots)},
            params=params,
            device_queues=queues if queue_size or len(queues) > 1 else {},
            notes=left_out(forest, self._found),
            lacks=lacks,
            after_launch=self._level_steps,
            parents=frozenset(forest.kernel[row] for row in roots),
        )
        return own.merged(self.launches.bodies("a row for each launch")).merged(self._other_tables())

    def _is_resampled(self, kernel: str) -> bool:
        """Whether the device chooses the local size of any launch of the kernel."""
        return bool(self._columns["is_open"][self.launches.rows[kernel]].any())

    def is_even(self, kernel: str) -> bool:
        """Whether in each launch of the kernel that the program made, all groups do the same work."""
        table = self._groups
        rows = len(self._found.steps[kernel]) + 1
        own = np.flatnonzero(np.isin(table.launch, self.launches.rows[kernel]))
        totals = table.amount[own].reshape(-1, rows).sum(1)
        return not ((abs(np.diff(totals)) > 1e-6) & (np.diff(table.launch[own[::rows]]) == 0)).any()

    def _enqueue(self, kernel: str, launches: Ints, launch: str, options: Keys) -> Keys:
        """The step that makes these launches. `launch` is an expression for the one at hand."""
        columns = self._columns
        step: Keys = {"enqueue_kernel": kernel}
        for scope in ("global",) if columns["is_open"][launches].all() else ("global", "local"):
            names = [f"{scope}_{axis}" for axis in _AXES[: columns["dimensions"][launches].max()]]
            sizes = [self.launches.value(name, columns[name], launches, launch) for name in names]
            step[f"{scope}_size"] = sizes[0] if len(sizes) == 1 else sizes
        return step | {"args": {"launch": launch}} | options

    def _level_steps(self, root: str, queue: str | None = None, condition: str = "") -> list[Keys]:
        """The host's steps that launch a tree level by level, if `from_host` is set. An `AfterLaunch`."""
        levels = self.levels
        if not (kinds := len(levels.kinds)):
            return []
        on_queue = {"queue": queue} if queue else {}
        first_level = self.launches.look_up("first_level", self._columns["first_level"], "root_launch")
        body: list[Keys] = [
            {"let": {"level": f"{first_level} + i"}},
            {"finish": queue},
            {"enqueue_transfer": "level_sizes", "bytes": 4 * kinds, "direction": "read", "blocking": "call"} | on_queue,
        ]
        for kind, (kernel, _) in enumerate(levels.kinds):
            cell = f"{kinds} * level" if kinds > 1 else "level"
            batch = f"batch[{cell} + {kind}]" if kind else f"batch[{cell}]"
            launches = len(self.order) + np.flatnonzero(levels.cell % kinds == kind)
            body.append(self._enqueue(kernel, launches, batch, {"if": f"{batch} > 0"} | on_queue))
        only_if = f"from_host and {condition}" if condition else "from_host"
        depth = self.launches.look_up("levels", self._columns["levels"], "root_launch")
        return [
            {"let": {"root_launch": root}, "if": only_if},
            {"repeat": depth, "if": only_if, "do": body},
            {"finish": queue, "if": only_if},
        ]

    def _other_tables(self) -> Bodies:
        """The tables of work-groups and of levels, and the params that read them."""
        own = self._groups
        amounts = {self._amount: own.amount, **own.more}
        if self._columns["is_open"].any():
            amounts |= {f"{name}_before": own.totals_before(amounts[name]) for name in amounts if name != "imbalance"}
        columns: Keys = {"first_group": own.first_group, "calls": own.calls, "child": own.child}
        columns |= {name: each.round(2) if self._is_counted else each.astype(int) for name, each in amounts.items()}
        path = table_path(self._path, "groups")
        params: Keys = {Commented("groups", "for each run of alike work-groups, a row for each step"): path.name}
        params |= {Commented(name, _MEANINGS.get(name, "")): f"column(groups, '{name}')" for name in columns}
        tables: dict[Path, Table] = {path: {k: v.tolist() for k, v in ({"launch": own.launch} | columns).items()}}
        levels = self.levels
        if levels.kinds:
            batch = np.zeros(levels.depth.sum() * len(levels.kinds), np.int64)
            batch[levels.cell] = len(self.order) + np.arange(len(levels.cell))
            path = table_path(self._path, "levels")
            tables[path] = {"level": (np.arange(len(batch)) // len(levels.kinds)).tolist(), "batch": batch.tolist()}
            params[Commented("levels", "for each level, the host's launch of each kernel, or 0")] = path.name
            params["batch"] = "column(levels, 'batch')"
        return Bodies(params=params, tables=tables)

    def _kernel(self, name: str, work_steps: WorkSteps) -> Keys:
        given = max((len(step.passes) for step in self._steps if step.kind.kernel == name), default=0)
        events = {f"given{number}": "event" for number in range(given)}
        kernel: Keys = {"args": {"launch": 0, **events} if events else ["launch"], "scale": "scale"}
        any_local_size = self._is_resampled(name) and not self._is_counted
        kernel["fixed"] = ["global_size"] if any_local_size else ["global_size", "local_size"]
        if memory := self.launches.value("local_bytes", self._columns["local_bytes"], self.launches.rows[name]):
            kernel["local_memory"] = memory
        return kernel | {"body": self._body(name, work_steps)}

    def _rows(self, kernel: str) -> OwnRows | ResampledRows:
        own = self.launches.rows[kernel]
        steps = len(self._found.steps[kernel])
        first = self.launches.value("first_group", self._columns["first_group"], own)
        if self._is_resampled(kernel):
            return ResampledRows(first, self.launches.value("groups", self._columns["groups"], own), steps)
        if np.isin(self._groups.launch, own).sum() > np.count_nonzero(own < len(self.order)) * (steps + 1):
            return OwnRows(first, "group_id", steps)
        # Groups that are known to be alike are simulated faster.
        return OwnRows(first, "(group_id if from_host else 0)" if self._steps else "", steps)

    def _body(self, kernel: str, work_steps: WorkSteps) -> list[Keys]:
        steps = self._found.steps[kernel]
        own = self.launches.rows[kernel]
        rows = self._rows(kernel)
        needed = {other for step in steps for other in (*step.waits, *step.passes)}
        events: dict[Step | Given, str] = {
            step: f"step{k}"
            for k, step in enumerate(steps)
            if step in needed or step.leaks or step.kind.call or step.kind.is_captured
        }
        events |= {other: f"given{other.number}" for other in needed if isinstance(other, Given)}
        amounts = [rows.amount(self._amount, k) for k in range(len(steps) + 1)]
        preempted = self._groups.more.get("preempted_ns")
        if preempted is not None and preempted[np.isin(self._groups.launch, own)].any():
            amounts[-1] = f"({amounts[-1]} + keep_preempted * {rows.amount('preempted_ns', len(steps))})"
        work = work_steps(kernel, amounts)
        body: list[Keys | None] = [{"let": rows.names}, work[0]]
        for k, step in enumerate(steps):
            body.append(
                self._calls(step, rows.calls(k), events, self._is_resampled(kernel), own[own < len(self.order)])
            )
            if step.kind.is_captured:
                body.append({"capture_event_profiling_info": events[step]})
            if step.leaks:
                body.append({"leak_event": events[step]})
            body.append(work[k + 1])
        return [step for step in body if step]

    def _calls(
        self, step: Step, calls: tuple[str, str], events: dict[Step | Given, str], merges: bool, own: Ints
    ) -> Keys:
        """A step of the kernel whose launches are `own`. `calls` is as `Rows.calls` gives it.

        With `merges`, one work-group may have to make the calls of several.
        """
        kind = step.kind
        count, first = calls
        options: Keys
        if step.own_events or (not merges and self._is_per_item(step)):
            first += " + local_id"
            options = {"per": "work_item", "if": f"not from_host and local_id < {count}"}
        elif not merges and max(map(len, step.calls.values())) == 1 and not any(group for _, group in step.calls):
            options = {"per": "kernel", "if": f"not from_host and {count} > 0"}
        elif kind.call == Call.KERNEL:
            # The simulation is quicker for a launch that is known to make no call at all.
            enqueues = self.launches.value("enqueues", self._columns["enqueues"], own)
            first += " + i"
            condition = "not from_host" + ("" if enqueues == 1 else f" and {enqueues} > 0")
            options = {"per": "work_group", "count": count, "if": condition}
        else:
            options = {"per": "work_group", "if": f"not from_host and {count} > 0"}
        waits = sorted(events[other] for other in step.waits)
        if kind.call == Call.SET_STATUS:
            return {"set_user_event_status": waits} | options | ({"status": kind.flags} if kind.flags else {})
        if kind.call == Call.USER_EVENT:
            return {"create_user_event": events[step]} | options
        if kind.queue:
            options["queue"] = _queue_name(kind.queue)
        if waits:
            options["wait_for"] = waits
        if kind.call == Call.MARKER:
            return {"enqueue_marker": events[step]} | options
        options["flags"] = self._flags[kind.kernel, kind.flags][0]
        if step.chain:
            options["chain"] = True
        if step in events:
            options["event"] = events[step]
        options["args"] = {"launch": first} | {f"given{k}": events[other] for k, other in enumerate(step.passes)}
        children = self._number[np.concatenate(list(step.calls.values()))]
        if line := self.launches.value("line", self._columns["line"], children, first):
            options["line"] = line
        return self._enqueue(kind.kernel, children, first, options)

    def _is_per_item(self, step: Step) -> bool:
        """Calls by different work-items are kept apart, since a GPU makes them at the same time."""
        several = [calls for calls in step.calls.values() if len(calls) > 1]
        apart = all(len(set(self.forest.item[calls].tolist())) == len(calls) for calls in several)
        return bool(several) and apart and not step.waits and not step.chain and not step.passes


def _launch_columns(forest: Forest, order: Ints, levels: Levels) -> dict[str, Ints]:
    """What the steps may look up by `launch`. A batch has one dimension, and its members' largest work-group."""
    roots = len(forest.roots)
    members = order[levels.members]

    def of_batches(operation: np.ufunc, values: Ints) -> Ints:
        return operation.reduceat(values[members], levels.first_member) if len(members) else members

    # The groups of a batch lie together in their table.
    in_table = np.append(np.arange(roots), levels.members)
    first_group = np.zeros(len(order), np.int64)
    first_group[in_table] = np.cumsum(forest.groups[order[in_table]]) - forest.groups[order[in_table]]
    groups = of_batches(np.add, forest.groups)
    items = of_batches(np.maximum, forest.local_size.prod(1))
    is_open = of_batches(np.maximum, forest.is_open)
    ones = np.ones_like(groups)
    global_x = np.where(is_open, of_batches(np.add, forest.global_size.prod(1)), groups * items)
    pairs = {
        "first_group": (first_group, first_group[levels.members[levels.first_member]]),
        "groups": (forest.groups[order], groups),
        "dimensions": (forest.dimensions[order], ones),
        "is_open": (forest.is_open[order], is_open),
        "local_bytes": (forest.local_bytes[order], of_batches(np.maximum, forest.local_bytes)),
        "line": (forest.line[order], 0 * ones),
        "enqueues": (np.isin(order, forest.parent).astype(np.int64), 0 * ones),
        "first_level": (levels.first_level, np.zeros(len(order) + len(ones) - roots, np.int64)),
        "levels": (levels.depth, np.zeros(len(order) + len(ones) - roots, np.int64)),
    }
    for d, axis in enumerate(_AXES):
        pairs[f"global_{axis}"] = forest.global_size[order, d], ones if d else global_x
        pairs[f"local_{axis}"] = forest.local_size[order, d], ones if d else items
    return {name: np.concatenate(pair) for name, pair in pairs.items()}


def _flag_parameters(steps: list[Step]) -> dict[tuple[str, int], tuple[str, int]]:
    """For each kernel and flag, the parameter that changes it: one for all, if all are alike."""
    used = dict.fromkeys((step.kind.kernel, step.kind.flags) for step in steps if step.kind.call == Call.KERNEL)
    kinds = Counter(kernel for kernel, _ in used)
    are_alike = len({flags for _, flags in used}) == 1
    return {
        (kernel, flags): (
            "flags" if are_alike else f"{kernel}_flags_{flags}" if kinds[kernel] > 1 else f"{kernel}_flags",
            flags,
        )
        for kernel, flags in used
    }


def _compute_steps(kernel: str, amounts: list[str]) -> list[Keys]:
    return [{"compute": f"{amount} * 1ns"} for amount in amounts]


def _queue_name(queue: int) -> str:
    return f"device_queue{queue}" if queue else "default"
