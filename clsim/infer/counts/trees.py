"""Counted launches that enqueue children, as the kernels of a scenario."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from clsim.infer.counts.work_text import WorkTable, choose_registers, registers_lines
from clsim.infer.host.bodies import Bodies, Sources
from clsim.infer.scenario_files import table_path
from clsim.infer.trees.bodies import tree_bodies
from clsim.infer.trees.kernels import TreeKernels
from clsim.infer.trees.tables import Work
from clsim.readers.recording import count_rows as layout
from clsim.readers.recording.container import RecordingFile
from clsim.readers.recording.count_launches import Launch
from clsim.trace.forest import HOST, UNKNOWN, Call, Forest

#: The amount of work of a launch's mean group.
_MEAN = 1000
_MANY_GROUPS = 64
_KINDS = {
    layout.KERNEL_CALL: Call.KERNEL,
    layout.MARKER_CALL: Call.MARKER,
    layout.CREATE_EVENT_CALL: Call.USER_EVENT,
    layout.SET_EVENT_CALL: Call.SET_STATUS,
}


def tree_commands(file: RecordingFile, launches: Mapping[int, Launch]) -> set[int]:
    """The host's launches of every kernel that makes calls on the device, or has the name of a child."""
    callers = set(file.table("count_calls", layout.CALL)["parent"].tolist())
    names = {each.kernel.name for each in launches.values() if each.id in callers or each.id != each.command}
    return {each.id for each in launches.values() if each.id == each.command and each.kernel.name in names}


class CountedTrees:
    """`roots` says for each of the host's launches whether it left its local size open. `names` renames kernels."""

    def __init__(
        self,
        file: RecordingFile,
        launches: Mapping[int, Launch],
        roots: Mapping[int, bool],
        names: Mapping[str, str],
        scenario: Path,
    ) -> None:
        self._scenario = scenario
        forest, self._launches, shares = _read_forest(file, launches, roots, names)
        self._forest = forest
        self._shares = shares
        times = [np.repeat(each.times, each.groups) for each in self._launches if each]
        amounts = np.rint(np.concatenate(times) * _MEAN).astype(np.int64)
        before = np.rint(shares * amounts[forest.first_group[forest.parent.clip(0)] + forest.group]).astype(np.int64)
        self._amounts: dict[str, list[str]] = defaultdict(list)
        self.trees = TreeKernels(forest, Work(amounts, before), scenario, self._mark_step)
        self._ordered = [each for row in self.trees.order.tolist() if (each := self._launches[row])]
        self._table = WorkTable([forest.kernel[row] for row in self.trees.order], self._ordered, "tree", scenario)
        self._uneven = {names.get(each.kernel.name, each.kernel.name) for each in self._ordered if len(each.groups) > 1}
        self._registers = choose_registers(
            (names.get(each.kernel.name, each.kernel.name), each, ()) for each in self._ordered
        )
        #: The lines of each kernel, by its name.
        self.kernels = {name: self._filled(name, lines) for name, lines in self.trees.kernels.items()}

    def bodies(self, sources: Sources, notes: list[str], warnings: list[str]) -> Bodies:
        """The kernels, with the parameters and tables that they read."""
        found = tree_bodies(self.trees, sources, notes, warnings)
        lines, tables = self._table.parameters("the counts of each launch's mean work-group")
        if self._uneven:
            path = table_path(self._scenario, "groups")
            groups = found.tables[path]
            counts = np.array([each.groups.sum() for each in self._ordered])
            imbalance = np.concatenate([np.repeat(each.imbalance, each.groups) for each in self._ordered])
            rows = (np.cumsum(counts) - counts)[np.asarray(groups["launch"])] + np.asarray(groups["group"])
            tables[path] = {**groups, "imbalance": imbalance[rows].round(2).tolist()}
            lines.insert(0, "imbalance: column(groups, 'imbalance')")
        return found._replace(kernels=self.kernels, params=[*found.params, *lines], tables={**found.tables, **tables})

    def _mark_step(self, kernel: str, amount: str) -> list[str]:
        """The counts are looked up by `launch`, whose values are known only once all steps are written."""
        self._amounts[kernel].append(amount)
        return ["\0"]

    def _filled(self, kernel: str, lines: list[str]) -> list[str]:
        """The kernel's lines with its `work` steps. The first has the counts, and the later ones refer to it."""
        factors = self._factors(kernel)
        first, *later = filter(None, factors)
        anchor = f"work{list(self.trees.kernels).index(kernel)}"
        given = {"times": first} | ({"imbalance": "imbalance[row]"} if kernel in self._uneven else {})
        entries = [f"    {line}" for line in self._table.entries(kernel, given)]
        steps = [[f"- work: &{anchor} {{" if later else "- work: {", *entries, "  }"]]
        steps += [[f"- work: {{<<: *{anchor}, times: '{factor}'}}"] for factor in later]
        if factors == ["1"]:
            lines = [*lines[: lines.index("body:") + 1], lines[-1]]  # It needs no row of the table.
        wanted = iter(factors)
        filled = [lines[0], *registers_lines(kernel, self._registers)]
        for line in lines[1:]:
            if not line.endswith("\0"):
                filled.append(line)
            elif next(wanted):
                filled += [line[:-1] + part for part in steps.pop(0)]
        return filled

    def _factors(self, kernel: str) -> list[str]:
        """The key `times` of the work before each of the kernel's calls, and after the last. Empty where there is none.

        Groups that do all their work in one step are simulated together. So where only the first group of a large
        launch makes calls, they are put before or after all its work.
        """
        forest = self._forest
        own = np.array(forest.kernel) == kernel
        amounts = self._amounts[kernel]
        size = ""
        if forest.is_open[own].any():
            # An amount is for a whole group, whose size the device may choose.
            items = self._table.value(kernel, "items", [math.prod(each.local_size) for each in self._ordered])
            size = f" * {items} / local_size"
        calls = (forest.parent != HOST) & own[forest.parent]
        if calls.any() and (forest.group[calls].any() or forest.groups[own].max() < _MANY_GROUPS):
            return [f"{amount}{size} / {_MEAN}" for amount in amounts]
        whole = amounts[0] if len(amounts) == 1 else f"({' + '.join(amounts)})"
        factors = [f"{whole}{size} / {_MEAN}" if kernel in self._uneven else "1", *[""] * (len(amounts) - 1)]
        return factors[::-1] if calls.any() and self._shares[calls].mean() < 0.5 else factors


def _read_forest(
    file: RecordingFile, launches: Mapping[int, Launch], roots: Mapping[int, bool], names: Mapping[str, str]
) -> tuple[Forest, list[Launch | None], np.ndarray[tuple[int], np.dtype[np.float64]]]:
    """The forest, the launch of each of its rows, and the share of its caller's work that comes before each."""
    # A call gets its id after the launch that makes it, so this order has parents first.
    recorded = np.sort(file.table("count_calls", layout.CALL), order="id")
    row_of = {command: row for row, command in enumerate(roots)}
    kept = []
    for number, parent, group in recorded[["id", "parent", "group"]].tolist():
        kept.append(parent in row_of and parent in launches)
        if kept[-1]:
            if group >= launches[parent].groups.sum():
                raise file.damaged("a call comes from a work-group that its launch does not have")
            row_of[number] = len(row_of)
    calls = np.concatenate([np.zeros(len(roots), layout.CALL), recorded[np.array(kept, bool)]])
    calls["kind"][: len(roots)] = layout.KERNEL_CALL
    calls["leaves_local_size"][: len(roots)] = list(roots.values())
    if not np.isin(calls["kind"], list(_KINDS)).all():
        raise file.damaged("a call on the device is of an unknown kind")
    own = [launches.get(number) for number in row_of]

    wait_lists: list[list[int]] = [[] for _ in own]
    for call, awaited in file.table("count_waits", layout.WAIT).tolist():
        if call in row_of:
            wait_lists[row_of[call]].append(row_of.get(awaited, UNKNOWN))

    def sizes(field: str) -> np.ndarray[tuple[int, ...], np.dtype[np.int64]]:
        return np.array([(*getattr(each, field, ()), 1, 1, 1)[:3] for each in own], np.int64)

    sets_status = calls["kind"] == layout.SET_EVENT_CALL
    forest = Forest(
        path=file.path,
        has_clock=False,
        kernel=[names.get(each.kernel.name, each.kernel.name) if each else "" for each in own],
        parent=np.array([row_of.get(parent, HOST) for parent in calls["parent"].tolist()], np.int64),
        group=calls["group"].astype(np.int64),
        item=calls["item"].astype(np.int64),
        flags=np.where(sets_status, calls["result"], calls["flags"]).astype(np.int64),
        dimensions=np.array([len(each.global_size) if each else 0 for each in own], np.int64),
        global_size=sizes("global_size"),
        local_size=sizes("local_size"),
        groups=np.array([each.groups.sum() if each else 0 for each in own], np.int64),
        wait_lists=list(map(tuple, wait_lists)),
        kind=np.array([_KINDS[kind] for kind in calls["kind"].tolist()], np.int64),
        result=np.where(sets_status, 0, calls["result"]).astype(np.int64),
        is_open=calls["leaves_local_size"].astype(np.int64),
        local_bytes=np.array([each.local_memory if each else 0 for each in own])
        + calls["local_bytes"].astype(np.int64),
        command=np.array(list(row_of), np.int64),
    )
    return forest, own, calls["share"].astype(float).clip(0, 1)
