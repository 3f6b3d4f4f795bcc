"""Counted launches that enqueue children, as the kernels of a scenario."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np

from clsim.infer.bodies import Bodies, Keys
from clsim.infer.counts.kernels import WorkTable, choose_registers, registers_key
from clsim.infer.scenario_files import table_path
from clsim.infer.trees.kernels import TreeKernels
from clsim.infer.trees.tables import Work
from clsim.model.dump import Sharing
from clsim.trace.forest import HOST
from clsim.trace.groups import CountedTrees

#: The amount of work of a launch's mean group.
_MEAN = 1000
_MANY_GROUPS = 64


class CountedTreeKernels:
    """The kernels of counted trees, for a scenario at `path`."""

    def __init__(self, trees: CountedTrees, path: Path) -> None:
        self._path = path
        self._forest = forest = trees.forest
        self._shares = trees.shares
        times = [np.repeat(each.times, each.groups) for each in trees.launches if each]
        amounts = np.rint(np.concatenate(times) * _MEAN).astype(np.int64)
        before = np.rint(trees.shares * amounts[forest.first_group[forest.parent.clip(0)] + forest.group])
        self._kernels = TreeKernels(forest, Work(amounts, before.astype(np.int64)), path, is_counted=True)
        order = self._kernels.order.tolist()
        self._launches = [each for row in order if (each := trees.launches[row])]
        self._names = [forest.kernel[row] for row in order]
        self._table = WorkTable(self._names, self._launches, "tree", path)
        self._uneven = {name for name, each in zip(self._names, self._launches, strict=True) if len(each.groups) > 1}

    def bodies(self, queue_size: int) -> Bodies:
        """The kernels, with the parameters and tables that they read."""
        found = self._kernels.bodies(queue_size, self._work_steps)
        registers = choose_registers((name, each, ()) for name, each in zip(self._names, self._launches, strict=True))
        found = found._replace(kernels={k: registers_key(k, registers) | keys for k, keys in found.kernels.items()})
        if self._uneven:
            path = table_path(self._path, "groups")
            groups = found.tables[path]
            counts = np.array([each.groups.sum() for each in self._launches])
            imbalance = np.concatenate([np.repeat(each.imbalance, each.groups) for each in self._launches])
            rows = (np.cumsum(counts) - counts)[np.asarray(groups["launch"])] + np.asarray(groups["group"])
            tables = {path: {**groups, "imbalance": imbalance[rows].round(2).tolist()}}
            found = found.merged(Bodies(params={"imbalance": "column(groups, 'imbalance')"}, tables=tables))
        return found.merged(self._table.bodies("the counts of each launch's mean work-group"))

    def _work_steps(self, kernel: str, amounts: list[str]) -> list[Keys | None]:
        factors = self._factors(kernel, amounts)
        counts = self._table.counts(kernel, {"imbalance": "imbalance[row]"} if kernel in self._uneven else {})
        if sum(map(bool, factors)) == 1:
            return [{"work": counts | {"times": factor}} if factor else None for factor in factors]
        anchor = f"work{self._names.index(kernel)}"
        return [{"work": Sharing(anchor, counts, {"times": factor})} for factor in factors]

    def _factors(self, kernel: str, amounts: list[str]) -> list[str]:
        """The key `times` of the work before each of the kernel's calls, and after the last. Empty where there is none.

        Groups that do all their work in one step are simulated together. So where only the first group of a large
        launch makes calls, they are put before or after all its work.
        """
        forest = self._forest
        own = np.array(forest.kernel) == kernel
        size = ""
        if forest.is_open[own].any():
            # An amount is for a whole group, whose size the device may choose.
            items = self._table.value(kernel, "items", [math.prod(each.local_size) for each in self._launches])
            size = f" * {items} / local_size"
        calls = (forest.parent != HOST) & own[forest.parent]
        if calls.any() and (forest.group[calls].any() or forest.groups[own].max() < _MANY_GROUPS):
            return [f"{amount}{size} / {_MEAN}" for amount in amounts]
        whole = amounts[0] if len(amounts) == 1 else f"({' + '.join(amounts)})"
        factors = [f"{whole}{size} / {_MEAN}" if kernel in self._uneven else "1", *[""] * (len(amounts) - 1)]
        return factors[::-1] if calls.any() and self._shares[calls].mean() < 0.5 else factors
