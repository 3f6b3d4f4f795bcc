"""Counted launches as `work` steps. What differs between a kernel's launches goes into a table."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from clsim.errors import Place
from clsim.files.limits import RECORDED_GROUPS
from clsim.infer.bodies import Bodies, Keys, Size
from clsim.infer.scenario_files import Table, table_path
from clsim.model import counted_work
from clsim.model.dump import Commented
from clsim.trace.counts import CountedLaunch

#: A count that varies by less than this share over a kernel's launches is written as one number.
_SAME = 0.002
#: Up to this many registers are left to the device's default, since a compiler squeezes most such kernels into 32.
_FEW_REGISTERS = 64
#: A compiler gives a work-item no more than these, nor more than let one work-group fit in a compute unit.
_MOST_REGISTERS = 248
_REGISTER_FILE = 65536
#: These keys have a default that is not 0, so a 0 must be written where the key that it follows is not 0.
_FOLLOWS = {
    **dict.fromkeys(("read_bytes", "load_waits", "miss_waits"), ("loads", "images")),
    **dict.fromkeys(("missed_lines", "unique_read_bytes"), ("read_bytes",)),
    "written_bytes": ("stores",),
    "unique_written_bytes": ("written_bytes",),
    "local_passes": ("local",),
    "local_waits": ("local", "constant"),
    "chain": (*counted_work.ARITHMETIC, *counted_work.FUNCTIONS),
}
#: These keys are left out where they are 1.
_FACTORS = ("imbalance", "active", "times")


def rounded(value: float) -> float:
    """Four significant digits, and a whole number as an integer."""
    short = float(f"{value:.4g}")
    return int(short) if short.is_integer() else short


def choose_registers(launches: Iterable[tuple[str, CountedLaunch, Size]]) -> dict[str, int]:
    """The key `registers` of the kernels that need it, from each launch's kernel, counts and local size.

    A scenario's kernel has one value, though kernels of one name may differ. That of the largest launch is taken.
    """
    largest: dict[str, tuple[float, int]] = {}
    fitting: dict[str, int] = {}
    for name, launch, local_size in launches:
        work = math.prod(launch.global_size) * sum(launch.work.get(key, 0) for key in counted_work.ARITHMETIC)
        largest[name] = max(largest.get(name, (0, 0)), (work, -(-launch.kernel.registers // 8) * 8))
        items = -(-math.prod(local_size or launch.local_size) // counted_work.WARP) * counted_work.WARP
        fitting[name] = min(fitting.get(name, _MOST_REGISTERS), _REGISTER_FILE // items // 8 * 8)
    chosen = {name: min(largest[name][1], fitting[name]) for name in largest}
    return {name: count for name, count in chosen.items() if count > _FEW_REGISTERS}


def registers_key(kernel: str, registers: Mapping[str, int]) -> Keys:
    return {Commented("registers", "an estimate"): registers[kernel]} if kernel in registers else {}


class WorkTable:
    """A table with a row for each value of the kernels' argument `launch`. It is `name` among the scenario's params."""

    def __init__(self, names: Sequence[str], launches: Sequence[CountedLaunch], name: str, scenario: Path) -> None:
        self._names = np.array(names)
        self._launches = launches
        self._name = name
        self._path = table_path(scenario, name)
        self._columns: dict[str, Sequence[float]] = {}

    def value(self, kernel: str, column: str, values: Sequence[float]) -> float | str:
        """The number, if it is about the same for all launches of the kernel, or else where to look it up."""
        own = np.asarray(values)[self._names == kernel]
        if own.dtype.kind == "i" and own.min() == own.max():
            return int(own[0])
        if own.dtype.kind == "f" and own.max() - own.min() <= _SAME * own.max():
            return rounded(own.mean())
        self._columns[column] = values if own.dtype.kind == "i" else [rounded(each) for each in values]
        return f"{self._name}_{column}[launch]"

    def counts(self, kernel: str, given: Mapping[str, float | str]) -> Keys:
        """The keys of the kernel's `work` step. The expressions in `given` take their keys' place."""
        values = dict(given)
        for key in counted_work.COUNTS:
            if key not in given and key in self._launches[0].work:
                values[key] = self.value(kernel, key, [float(launch.work[key]) for launch in self._launches])
        present = {key for key, value in values.items() if value != 0}
        shown = [key for key in counted_work.COUNTS if key in present or present.intersection(_FOLLOWS.get(key, ()))]
        return {key: values[key] for key in shown if not (key in _FACTORS and values[key] == 1)}

    def bodies(self, meaning: str) -> Bodies:
        """The table, and the params that read it. Ask for these last."""
        if not self._columns:
            return Bodies()
        params: Keys = {Commented(f"{self._name}_table", meaning): self._path.name}
        params |= {f"{self._name}_{column}": f"column({self._name}_table, '{column}')" for column in self._columns}
        table = {"launch": range(len(self._names)), "kernel": self._names.tolist(), **self._columns}
        return Bodies(params=params, tables={self._path: table})


class Entry(NamedTuple):
    """A launch to write: the scenario's name for its kernel, its counts, and the factor that makes them its time."""

    name: str
    launch: CountedLaunch
    correction: float = 1.0


class WorkKernels:
    """The kernels of launches that have no children. `numbers` has each entry's argument `launch`."""

    def __init__(
        self, entries: Sequence[Entry], registers: Mapping[str, int], scenario: Path, *, is_corrected: bool
    ) -> None:
        distinct: dict[object, tuple[int, Entry]] = {}
        self.numbers = [distinct.setdefault(_identity(entry), (len(distinct), entry))[0] for entry in entries]
        self._entries = [entry for _, entry in distinct.values()]
        self._is_corrected = is_corrected
        self._registers = registers
        names = [entry.name for entry in self._entries]
        self._table = WorkTable(names, [entry.launch for entry in self._entries], "work", scenario)
        self._groups_path = table_path(scenario, "work_groups")
        self._uneven = {entry.name for entry in self._entries if len(entry.launch.groups) > 1}
        self._first_rows: list[int] = []
        self._rows: list[int] = []
        self._groups = self._tabulate_groups()

    def bodies(self) -> Bodies:
        """The kernels, with the params and tables that they read."""
        kernels = {name: self._kernel(name) for name in dict.fromkeys(entry.name for entry in self._entries)}
        params: Keys = {Commented("work_scale", "multiplies the work of every counted kernel"): 1}
        tables = {}
        if self._is_corrected:
            params[Commented("use_times", "false: predict from the counts alone")] = True
        if self._uneven:
            params[Commented("work_groups", "a row for each work-group, where they differ")] = self._groups_path.name
            params[Commented("group_times", "its work over the mean of its launch")] = "column(work_groups, 'times')"
            params["group_imbalance"] = "column(work_groups, 'imbalance')"
            tables[self._groups_path] = self._groups
        own = Bodies(kernels, params=params, tables=tables)
        return own.merged(self._table.bodies("the counts that differ between the launches of a kernel"))

    def _tabulate_groups(self) -> Table:
        """Launches of equal groups have one row, and launches that differ only in their times share their rows."""
        columns: dict[str, list[float]] = {"launch": [], "times": [], "imbalance": []}
        first_rows: dict[int, int] = {}
        for number, (name, launch, _) in enumerate(self._entries):
            counts = launch.groups if len(launch.groups) > 1 else np.array([int(name in self._uneven)])
            self._rows.append(int(counts.sum()))
            if id(launch) not in first_rows:
                first_rows[id(launch)] = len(columns["launch"])
                RECORDED_GROUPS.check(len(columns["launch"]) + self._rows[-1], Place(str(self._groups_path)))
                columns["launch"] += [number] * self._rows[-1]
                columns["times"] += np.repeat(launch.times.round(3), counts).tolist()
                columns["imbalance"] += np.repeat(launch.imbalance.round(2), counts).tolist()
            self._first_rows.append(first_rows[id(launch)])
        return columns

    def _kernel(self, name: str) -> Keys:
        table = self._table
        kernel: Keys = {"args": ["launch"]} | registers_key(name, self._registers)
        if memory := table.value(name, "local_memory", [each.launch.local_memory for each in self._entries]):
            kernel["local_memory"] = memory
        body = []
        given = {"times": "work_scale"}
        if name in self._uneven:
            first = table.value(name, "first_row", self._first_rows)
            # A device that chooses another local size has more or fewer groups than the table.
            body.append({"let": {"row": f"{first} + group_id * {table.value(name, 'rows', self._rows)} // num_groups"}})
            given = {"times": "work_scale * group_times[row]", "imbalance": "group_imbalance[row]"}
        if self._is_corrected:
            correction = table.value(name, "correction", [float(entry.correction) for entry in self._entries])
            given["correction"] = f"{correction} if use_times else 1"
        return kernel | {"body": [*body, {"work": table.counts(name, given)}]}


def _identity(entry: Entry) -> object:
    launch = entry.launch
    work = tuple(f"{value:.3g}" for value in launch.work.values())
    groups = (launch.groups.tobytes(), launch.times.round(2).tobytes()) if len(launch.groups) > 1 else None
    return entry.name, launch.kernel, launch.local_memory, work, groups, rounded(entry.correction)
