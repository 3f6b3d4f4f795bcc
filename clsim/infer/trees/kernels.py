"""A forest as the kernels of a scenario: what each work-group computes and enqueues, never when it ran."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np

from clsim.files.yaml_text import scalar
from clsim.infer.scenario_files import Table, table_path
from clsim.infer.trees.levels import host_levels
from clsim.infer.trees.rows import Rows
from clsim.infer.trees.steps import MOST_MARKERS, Given, Step, find_steps
from clsim.infer.trees.tables import Work, tabulate
from clsim.model.codes import FLAGS
from clsim.model.device_file import flow
from clsim.trace.forest import Call, Forest, Ints

#: Gives the lines of the step by which a kernel does an amount of work. The amount is an expression.
WorkStep = Callable[[str, str], list[str]]

_AXES = "xyz"


class TreeKernels:
    """The parts of a scenario at `path` that stand for a forest. Each kernel has the argument `launch`.

    Without `work_step`, amounts of work are times. The host's steps must follow each root's launch with `levels`.
    """

    def __init__(self, forest: Forest, work: Work, path: Path, work_step: WorkStep | None = None) -> None:
        self.forest = forest
        self._path = path
        self._work_step = work_step
        self._found = find_steps(forest)
        self._tables = tabulate(forest, self._found, work)
        #: The forest's row for each value of `launch`. The host's launches come first.
        self.order = self._tables.order
        #: What the kernels look up by `launch`. Each column NAME, also one that is added here, is the list `NAME_of`.
        self.columns: dict[str, Ints] = {"first_row": self._tables.first_row}
        self._names = np.array(forest.kernel)
        self._enqueues = np.isin(np.arange(len(forest.kernel)), forest.parent).astype(np.int64)
        self._amount = "time_ns" if work_step is None else "amount"
        self._preempted_kernels = set(self._names[self.order[self._tables.launch[self._tables.preempted > 0]]].tolist())
        self._steps = [step for steps in self._found.steps.values() for step in steps]
        self._flags = _flag_parameters(self._steps)
        self._levels = host_levels(forest, self.order)
        #: The lines of each kernel, by its name.
        self.kernels = {name: self._kernel(name, steps) for name, steps in self._found.steps.items()}

    @property
    def device_queues(self) -> list[str]:
        """The names of the device queues that the kernels use."""
        return [_queue_name(queue) for queue in sorted({0, *(step.kind.queue for step in self._steps)})]

    def notes(self) -> list[str]:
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

    def enqueue(self, kernel: str, rows: Ints, launch: str, options: list[str]) -> list[str]:
        """The step that launches these rows of the forest. `launch` is an expression for the one at hand."""
        forest = self.forest
        sizes = []
        for scope, values in (("global", forest.global_size), ("local", forest.local_size)):
            if scope == "global" or not forest.is_open[rows].all():
                axes = range(forest.dimensions[rows].max())
                parts = [self._value(f"{scope}_{_AXES[d]}", values[:, d], rows, launch) for d in axes]
                sizes.append(f"{scope}_size: {parts[0] if len(parts) == 1 else flow(parts)}")
        if not any(option.startswith("args:") for option in options):
            options = [*options, f"args: {{launch: {flow(launch)}}}"]
        return [f"- enqueue_kernel: {scalar(kernel)}", *(f"  {entry}" for entry in (*sizes, *options))]

    def launches_in_a_row(self, roots: Ints, queue: str | None = None) -> list[str]:
        """The host's steps that launch these consecutive roots, given by their `launch`, each with its levels."""
        forest = self.forest
        kinds = [(forest.kernel[row], forest.is_open[row]) for row in self.order[roots].tolist()]
        lines = []
        for (kernel, _), alike in itertools.groupby(zip(kinds, roots.tolist(), strict=True), lambda pair: pair[0]):
            own = [launch for _, launch in alike]
            launch = f"{own[0]} + i" if len(own) > 1 else str(own[0])
            steps = self.enqueue(kernel, self.order[own], launch, [f"queue: {queue}"] if queue else [])
            steps += self.levels(launch, queue)
            lines += [f"- repeat: {len(own)}", "  do:", *(f"    {line}" for line in steps)] if len(own) > 1 else steps
        return lines

    def sections(self, host: list[str]) -> tuple[list[str], dict[Path, Table]]:
        """The rest of a scenario whose host has these steps, after its heading and device, and its tables."""
        params, tables = self.parameters()
        kernels = [line for name, own in self.kernels.items() for line in (f"{scalar(name)}:", *_indented(own))]
        queues = [f"{name}: {{}}" for name in self.device_queues] if len(self.device_queues) > 1 else []
        sections = {"params": params, "kernels": kernels, "device_queues": queues, "host": host}
        return [line for name, own in sections.items() if own for line in (f"{name}:", *_indented(own))], tables

    def levels(self, root: str, queue: str | None = None, condition: str = "") -> list[str]:
        """The host's steps that launch a tree level by level, if `from_host` is set. They follow the root's launch.

        `root` is an expression for the root's `launch`, and `queue` is YAML for its queue. `condition` is an
        expression that says whether the root was launched, if it may not have been.
        """
        if not self._levels.batches:
            return []
        on_queue = [f"queue: {queue}"] if queue else []
        self.columns |= {"first_level": self._levels.first_level, "levels": self._levels.depth}
        finish = f"- finish: {queue or 'null'}"
        only_if = f"  if: from_host and {condition}" if condition else "  if: from_host"
        body = [finish]
        for position, (kernel, rows) in enumerate(self._levels.batches):
            cell = f"{len(self._levels.batches)} * level + {position}".removeprefix("1 * ").removesuffix(" + 0")
            options = [f"count: batch_size[{cell}]", *on_queue]
            body += self.enqueue(kernel, rows, f"by_level[batch_start[{cell}] + i]", options)
        return [
            f"- let: {{root_launch: {flow(root)}}}",
            "- repeat: levels_of[root_launch]",
            only_if,
            "  do:",
            "    - let: {level: 'first_level_of[root_launch] + i'}",
            *(f"    {line}" for line in body),
            finish,
            only_if,
        ]

    def parameters(self) -> tuple[list[str], dict[Path, Table]]:
        """The lines under `params`, and the tables that they name. Ask for these after every step."""
        own = self._tables
        launches_path = table_path(self._path, "launches")
        groups_path = table_path(self._path, "groups")
        launches: Table = {"launch": range(len(self.order)), "kernel": self._names[self.order].tolist()}
        groups = {"launch": own.launch, "group": own.group, self._amount: own.amount}
        groups |= {"calls": own.calls, "child": own.child}
        lines = [
            *(f"{name}: {FLAGS[flags]}" for name, flags in dict(self._flags.values()).items()),
            "scale: 1  # multiplies every work-group's " + ("work" if self._work_step else "time"),
            *["from_host: false  # true: the host launches every child, a level at a time"] * bool(self._steps),
            f"launches: {scalar(launches_path.name)}  # a row for each launch",
            *(f"{name}_of: column(launches, '{name}')" for name in self.columns),
            f"groups: {scalar(groups_path.name)}  # for each step of each launch, a row for each work-group",
            f"{self._amount}: column(groups, '{self._amount}')  # before the step, and without the calls themselves",
            "calls: column(groups, 'calls')  # how many the step makes",
            "child: column(groups, 'child')  # the first of their launches",
        ]
        if self._preempted_kernels:
            groups["preempted_ns"] = own.preempted
            lines += [
                "preempted_ns: column(groups, 'preempted_ns')  # what a pre-empted work-group lost",
                "keep_preempted: 0  # 1 puts that time back",
            ]
        if self.forest.is_open[self.order].any():
            totals = [name for name in (self._amount, "calls", "preempted_ns") if name in groups]
            lines += [f"{name}_before: column(groups, '{name}_before')  # the sum of the rows above" for name in totals]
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
            lines += [
                "by_level: column(launches, 'by_level')  # the launches, sorted by tree, level and kernel",
                f"batches: {scalar(levels_path.name)}  # for each level, where each kernel's launches lie among those",
                *(f"{name}: column(batches, '{name}')" for name in tables[levels_path]),
            ]
        return lines, tables

    def _describe(self, row: int) -> str:
        forest = self.forest
        items, group = (
            "x".join(map(str, sizes[row, : forest.dimensions[row]]))
            for sizes in (forest.global_size, forest.local_size)
        )
        return f"{forest.kernel[row]} with {items} work-items" + (
            "" if forest.is_open[row] else f" in groups of {group}"
        )

    def _kernel(self, name: str, steps: list[Step]) -> list[str]:
        own = np.flatnonzero((self._names == name) & (self.forest.groups > 0))
        given = max((len(step.passes) for step in self._steps if step.kind.kernel == name), default=0)
        events = "".join(f", given{number}: event" for number in range(given))
        lines = [f"args: {{launch: 0{events}}}" if events else "args: [launch]"]
        lines += ["scale: scale"]
        if (memory := self._value("local_bytes", self.forest.local_bytes, own, "launch")) != "0":
            lines.append(f"local_memory: {memory}")
        return [*lines, "body:", *(f"  {line}" for line in self._body(name, steps, own))]

    def _body(self, kernel: str, steps: list[Step], own: Ints) -> list[str]:
        is_resampled = bool(self.forest.is_open[own].any())
        stride = self._by_launch("stride", own)
        run = self._by_launch("rows", own) if is_resampled or stride != "1" else ""
        rows = Rows(run, stride, is_resampled, has_steps=bool(steps))
        needed = {other for step in steps for other in (*step.waits, *step.passes)}
        events: dict[Step | Given, str] = {
            step: f"step{k}" for k, step in enumerate(steps) if step in needed or step.leaks or step.kind.call
        }
        events |= {other: f"given{other.number}" for other in needed if isinstance(other, Given)}
        lines = rows.definitions
        for k, step in enumerate(steps):
            lines += self._work(kernel, rows.amount(self._amount, k))
            lines += self._calls(step, rows.calls(k), events, is_resampled, own)
            if step.leaks:
                lines.append(f"- leak_event: {events[step]}")
        amount = rows.amount(self._amount, len(steps))
        if kernel in self._preempted_kernels:
            amount = f"({amount} + keep_preempted * {rows.amount('preempted_ns', len(steps))})"
        return lines + self._work(kernel, amount)

    def _work(self, kernel: str, amount: str) -> list[str]:
        return self._work_step(kernel, amount) if self._work_step else [f"- compute: {amount} * 1ns"]

    def _calls(
        self, step: Step, calls: tuple[str, str], events: dict[Step | Given, str], merges: bool, own: Ints
    ) -> list[str]:
        """A step of the kernel whose launches are `own`. `calls` is as `Rows.calls` gives it.

        With `merges`, one work-group may have to make the calls of several.
        """
        kind = step.kind
        count, first = calls
        if step.own_events or (not merges and self._is_per_item(step)):
            first += " + local_id"
            options = ["per: work_item", f"if: not from_host and local_id < {count}"]
        elif not merges and max(map(len, step.calls.values())) == 1 and not any(group for _, group in step.calls):
            options = ["per: kernel", f"if: not from_host and {count} > 0"]
        elif kind.call == Call.KERNEL:
            # The simulation is quicker for a launch that is known to make no call at all.
            enqueues = self._value("enqueues", self._enqueues, own, "launch")
            first += " + i"
            condition = "not from_host" + ("" if enqueues == "1" else f" and {enqueues} > 0")
            options = ["per: work_group", f"count: {count}", f"if: {condition}"]
        else:
            options = ["per: work_group", f"if: not from_host and {count} > 0"]
        waits = f"[{', '.join(sorted(events[other] for other in step.waits))}]"
        if kind.call == Call.SET_STATUS:
            return _step(f"set_user_event_status: {waits}", [*options, *[f"status: {kind.flags}"] * (kind.flags != 0)])
        if kind.call == Call.USER_EVENT:
            return _step(f"create_user_event: {events[step]}", options)
        options += [f"queue: {_queue_name(kind.queue)}"] * (kind.queue != 0)
        options += [f"wait_for: {waits}"] * bool(step.waits)
        if kind.call == Call.MARKER:
            return _step(f"enqueue_marker: {events[step]}", options)
        options.append(f"flags: {self._flags[kind.kernel, kind.flags][0]}")
        options += ["chain: true"] * step.chain
        if step in events:
            options.append(f"event: {events[step]}")
        given = "".join(f", given{number}: {events[other]}" for number, other in enumerate(step.passes))
        options.append(f"args: {{launch: {flow(first)}{given}}}")
        return self.enqueue(kind.kernel, np.concatenate(list(step.calls.values())), first, options)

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


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _step(head: str, options: list[str]) -> list[str]:
    return [f"- {head}", *(f"  {option}" for option in options)]


def _queue_name(queue: int) -> str:
    return f"device_queue{queue}" if queue else "default"
