"""A forest as the kernels of a scenario: what each work-group computes and enqueues, never when it ran."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from clsim.infer.bodies import Bodies, Keys
from clsim.infer.scenario_files import Table, table_path
from clsim.infer.trees.levels import host_levels
from clsim.infer.trees.rows import Rows
from clsim.infer.trees.steps import MOST_MARKERS, Given, Step, find_steps
from clsim.infer.trees.tables import Work, tabulate
from clsim.model.codes import FLAGS
from clsim.model.dump import Commented
from clsim.trace.forest import Call, Forest, Ints

#: Gives a kernel's steps of work before each of its calls and after the last, from expressions for their amounts.
WorkSteps = Callable[[str, list[str]], Sequence[Keys | None]]

_AXES = "xyz"


class TreeKernels:
    """The parts of a scenario at `path` that stand for a forest. Each kernel has the argument `launch`."""

    def __init__(self, forest: Forest, work: Work, path: Path, *, is_counted: bool = False) -> None:
        self.forest = forest
        self._path = path
        self._is_counted = is_counted
        self._found = find_steps(forest)
        self._tables = tabulate(forest, self._found, work)
        #: The forest's row for each value of `launch`. The host's launches come first.
        self.order = self._tables.order
        #: What the kernels look up by `launch`. Each column NAME, also one that is added here, is the list `NAME_of`.
        self.columns: dict[str, Ints] = {"first_row": self._tables.first_row}
        self._names = np.array(forest.kernel)
        self._enqueues = np.isin(np.arange(len(forest.kernel)), forest.parent).astype(np.int64)
        self._amount = "amount" if is_counted else "time_ns"
        self._preempted_kernels = set(self._names[self.order[self._tables.launch[self._tables.preempted > 0]]].tolist())
        self._steps = [step for steps in self._found.steps.values() for step in steps]
        self._flags = _flag_parameters(self._steps)
        self._levels = host_levels(forest, self.order)

    def bodies(self, queue_size: int = 0, work_steps: WorkSteps | None = None) -> Bodies:
        """Without `work_steps`, amounts of work are times. `queue_size` is that of the default queue, if stated."""
        forest = self.forest
        kernels = {name: self._kernel(name, work_steps or _compute_steps) for name in self._found.steps}
        self._level_steps("0")  # This brings in the columns that the host's steps will look up.
        params, tables = self._parameters()
        queues: dict[str, Keys] = {"default": {"size": queue_size} if queue_size else {}}
        queues |= {_queue_name(queue): {} for queue in sorted({step.kind.queue for step in self._steps} - {0})}
        lacks = []
        if failed := int(np.count_nonzero(forest.result)):
            lacks.append(f"{failed:,} enqueue call(s) FAILED in the recorded run, and their work is missing here.")
        roots = forest.roots.tolist()
        return Bodies(
            kernels=kernels,
            launches={int(forest.command[row]): (forest.kernel[row], launch) for launch, row in enumerate(roots)},
            params=params,
            device_queues=queues if queue_size or len(queues) > 1 else {},
            tables=tables,
            notes=self._notes(),
            lacks=lacks,
            after_launch=self._level_steps,
            parents=frozenset(forest.kernel[row] for row in roots),
        )

    def _notes(self) -> list[str]:
        """What the kernels leave out."""
        forest = self.forest
        notes = []
        if len(failed := np.flatnonzero(forest.result != 0)):
            codes = Counter(forest.result[failed].tolist())
            text = ", ".join(f"{count:,} with code {code}" for code, count in codes.items())
            launches = Counter(self._describe(row) for row in failed[forest.dimensions[failed] > 0].tolist())
            which = "".join(f" {count:,} asked for {launch}." for launch, count in launches.most_common(3))
            notes.append(f"Enqueue calls FAILED ({text}). They are left out, and the work they lost is unknown.{which}")
        if idle := int(((forest.kind == Call.KERNEL) & (forest.result == 0) & (forest.groups == 0)).sum()):
            notes.append(f"{idle:,} launch(es) never ran, or were dumped before they did. They are left out.")
        if lost := self._found.lost_waits:
            notes.append(
                f"{lost:,} wait(s) for a marker or an event that the recording does not show, or that came through "
                "memory from another work-group, are left out. So those kernels may start too early."
            )
        if folded := self._found.folded_markers:
            notes.append(
                f"{folded:,} markers, of work-groups that make more than {MOST_MARKERS}, are replaced by their wait "
                "lists. So the scenario takes fewer events and less of the device queue than the program."
            )
        return notes

    def _enqueue(self, kernel: str, rows: Ints, launch: str, options: Keys) -> Keys:
        """The step that launches these rows of the forest. `launch` is an expression for the one at hand."""
        forest = self.forest
        step: Keys = {"enqueue_kernel": kernel}
        for scope, values in (("global", forest.global_size), ("local", forest.local_size)):
            if scope == "global" or not forest.is_open[rows].all():
                axes = range(forest.dimensions[rows].max())
                parts = [self._value(f"{scope}_{_AXES[d]}", values[:, d], rows, launch) for d in axes]
                step[f"{scope}_size"] = parts[0] if len(parts) == 1 else parts
        return step | {"args": {"launch": launch}} | options

    def _level_steps(self, root: str, queue: str | None = None, condition: str = "") -> list[Keys]:
        """The host's steps that launch a tree level by level, if `from_host` is set. An `AfterLaunch`."""
        batches = self._levels.batches
        if not batches:
            return []
        self.columns |= {"first_level": self._levels.first_level, "levels": self._levels.depth}
        only_if = f"from_host and {condition}" if condition else "from_host"
        body: list[Keys] = [{"let": {"level": "first_level_of[root_launch] + i"}}, {"finish": queue}]
        for position, (kernel, rows) in enumerate(batches):
            cell = f"{len(batches)} * level + {position}" if len(batches) > 1 else "level"
            options = {"count": f"batch_size[{cell}]"} | ({"queue": queue} if queue else {})
            body.append(self._enqueue(kernel, rows, f"by_level[batch_start[{cell}] + i]", options))
        return [
            {"let": {"root_launch": root}},
            {"repeat": "levels_of[root_launch]", "if": only_if, "do": body},
            {"finish": queue, "if": only_if},
        ]

    def _parameters(self) -> tuple[Keys, dict[Path, Table]]:
        """The params, and the tables that they name. Ask for these after every step."""
        own = self._tables
        launches_path = table_path(self._path, "launches")
        groups_path = table_path(self._path, "groups")
        launches: Table = {"launch": range(len(self.order)), "kernel": self._names[self.order].tolist()}
        groups = {"launch": own.launch, "group": own.group, self._amount: own.amount}
        groups |= {"calls": own.calls, "child": own.child}
        params: Keys = {name: FLAGS[flags] for name, flags in self._flags.values()}
        params[Commented("scale", f"multiplies every work-group's {'work' if self._is_counted else 'time'}")] = 1
        if self._steps:
            params[Commented("from_host", "true: the host launches every child, a level at a time")] = False
        params[Commented("launches", "a row for each launch")] = launches_path.name
        params |= {f"{name}_of": f"column(launches, '{name}')" for name in self.columns}
        params[Commented("groups", "for each step of each launch, a row for each work-group")] = groups_path.name
        meanings = {
            self._amount: "before the step, and without the calls themselves",
            "calls": "how many the step makes",
            "child": "the first of their launches",
        }
        params |= {Commented(name, meaning): f"column(groups, '{name}')" for name, meaning in meanings.items()}
        if self._preempted_kernels:
            groups["preempted_ns"] = own.preempted
            params[Commented("preempted_ns", "what a pre-empted work-group lost")] = "column(groups, 'preempted_ns')"
            params[Commented("keep_preempted", "1 puts that time back")] = 0
        if self.forest.is_open[self.order].any():
            totals = [name for name in (self._amount, "calls", "preempted_ns") if name in groups]
            for name in totals:
                params[Commented(f"{name}_before", "the sum of the rows above")] = f"column(groups, '{name}_before')"
            # One more row holds the sums of all.
            groups = {name: np.append(column, 0) for name, column in groups.items()}
            groups |= {f"{name}_before": np.cumsum(groups[name]) - groups[name] for name in totals}
        tables: dict[Path, Table] = {
            launches_path: {**launches, **{name: column.tolist() for name, column in self.columns.items()}},
            groups_path: {name: column.tolist() for name, column in groups.items()},
        }
        if "levels" in self.columns:
            levels_path = table_path(self._path, "levels")
            tables[levels_path] = {"batch_start": self._levels.start.tolist(), "batch_size": self._levels.size.tolist()}
            tables[launches_path] = {**tables[launches_path], "by_level": self._levels.by_level.tolist()}
            params["by_level"] = "column(launches, 'by_level')"
            params[Commented("batches", "for each level, where each kernel's launches lie")] = levels_path.name
            params |= {name: f"column(batches, '{name}')" for name in tables[levels_path]}
        return params, tables

    def _describe(self, row: int) -> str:
        forest = self.forest
        items, group = (
            "x".join(map(str, sizes[row, : forest.dimensions[row]]))
            for sizes in (forest.global_size, forest.local_size)
        )
        return f"{forest.kernel[row]} with {items} work-items" + (
            "" if forest.is_open[row] else f" in groups of {group}"
        )

    def _kernel(self, name: str, work_steps: WorkSteps) -> Keys:
        own = np.flatnonzero((self._names == name) & (self.forest.groups > 0))
        given = max((len(step.passes) for step in self._steps if step.kind.kernel == name), default=0)
        events = {f"given{number}": "event" for number in range(given)}
        kernel: Keys = {"args": {"launch": 0, **events} if events else ["launch"], "scale": "scale"}
        if (memory := self._value("local_bytes", self.forest.local_bytes, own, "launch")) != "0":
            kernel["local_memory"] = memory
        return kernel | {"body": self._body(name, own, work_steps)}

    def _body(self, kernel: str, own: Ints, work_steps: WorkSteps) -> list[Keys]:
        steps = self._found.steps[kernel]
        is_resampled = bool(self.forest.is_open[own].any())
        stride = self._by_launch("stride", own)
        run = self._by_launch("rows", own) if is_resampled or stride != "1" else ""
        rows = Rows(run, stride, is_resampled, has_steps=bool(steps))
        needed = {other for step in steps for other in (*step.waits, *step.passes)}
        events: dict[Step | Given, str] = {
            step: f"step{k}" for k, step in enumerate(steps) if step in needed or step.leaks or step.kind.call
        }
        events |= {other: f"given{other.number}" for other in needed if isinstance(other, Given)}
        amounts = [rows.amount(self._amount, k) for k in range(len(steps) + 1)]
        if kernel in self._preempted_kernels:
            amounts[-1] = f"({amounts[-1]} + keep_preempted * {rows.amount('preempted_ns', len(steps))})"
        work = work_steps(kernel, amounts)
        body: list[Keys | None] = [rows.definitions, work[0]]
        for k, step in enumerate(steps):
            body.append(self._calls(step, rows.calls(k), events, is_resampled, own))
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
            enqueues = self._value("enqueues", self._enqueues, own, "launch")
            first += " + i"
            condition = "not from_host" + ("" if enqueues == "1" else f" and {enqueues} > 0")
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
        return self._enqueue(kind.kernel, np.concatenate(list(step.calls.values())), first, options)

    def _is_per_item(self, step: Step) -> bool:
        """Calls by different work-items are kept apart, since a GPU makes them at the same time."""
        several = [calls for calls in step.calls.values() if len(calls) > 1]
        apart = all(len(set(self.forest.item[calls].tolist())) == len(calls) for calls in several)
        return bool(several) and apart and not step.waits and not step.chain and not step.passes

    def _value(self, name: str, values: Ints, rows: Ints, launch: str) -> str:
        """The number, if it is the same for all these rows of the forest, or else where to look it up."""
        if values[rows].min() == values[rows].max():
            return str(values[rows[0]])
        if name not in self.columns:
            self.columns[name] = values[self.order]
        return f"{name}_of[{launch}]"

    def _by_launch(self, name: str, rows: Ints) -> str:
        """`_value` for the column `rows` or `stride` of the tables."""
        values = np.zeros(len(self.forest.kernel), np.int64)
        values[self.order] = getattr(self._tables, name)
        return self._value(name, values, rows, "launch")


def _flag_parameters(steps: list[Step]) -> dict[tuple[str, int], tuple[str, int]]:
    """For each kernel and flag, the parameter that changes it: one for all, if all are alike."""
    used = dict.fromkeys((step.kind.kernel, step.kind.flags) for step in steps if step.kind.call == Call.KERNEL)
    kinds = Counter(kernel for kernel, _ in used)
    are_alike = len({flags for _, flags in used}) == 1
    return {
        (kernel, flags): ("flags" if are_alike else f"{kernel}_flags" + f"_{flags}" * (kinds[kernel] > 1), flags)
        for kernel, flags in used
    }


def _compute_steps(kernel: str, amounts: list[str]) -> list[Keys]:
    return [{"compute": f"{amount} * 1ns"} for amount in amounts]


def _queue_name(queue: int) -> str:
    return f"device_queue{queue}" if queue else "default"
