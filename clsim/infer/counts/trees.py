"""Counted launches that enqueue children, as the kernels of a scenario."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np

from clsim.infer.bodies import Bodies, Keys
from clsim.infer.counts.kernels import choose_registers, count_columns, registers_key, work_keys
from clsim.infer.trees.kernels import TreeKernels
from clsim.infer.trees.levels import Levels
from clsim.infer.trees.tables import GroupRuns
from clsim.infer.trees.work import launch_totals
from clsim.model import counted_work
from clsim.model.dump import Sharing
from clsim.trace.counts import CountedLaunch
from clsim.trace.forest import HOST, Floats
from clsim.trace.groups import CountedTrees

_MANY_GROUPS = 64


class CountedTreeKernels:
    """The kernels of counted trees, for a scenario at `path`."""

    def __init__(self, trees: CountedTrees, path: Path) -> None:
        self._forest = forest = trees.forest
        self._shares = trees.shares
        work = _group_runs(trees)
        self._kernels = kernels = TreeKernels(forest, work, path, is_counted=True)
        self._launches = [each for row in kernels.order.tolist() if (each := trees.launches[row])]
        totals = launch_totals(forest, work)[kernels.order]
        self._counts, self._totals = _with_batches(self._launches, totals, kernels.levels)

    def bodies(self, queue_size: int) -> Bodies:
        """The kernels, with the parameters and tables that they read."""
        found = self._kernels.bodies(queue_size, self._work_steps)
        names = [self._forest.kernel[row] for row in self._kernels.order.tolist()]
        registers = choose_registers((name, each, ()) for name, each in zip(names, self._launches, strict=True))
        return found._replace(kernels={k: registers_key(k, registers) | keys for k, keys in found.kernels.items()})

    def _work_steps(self, kernel: str, amounts: list[str]) -> list[Keys | None]:
        table = self._kernels.launches
        rows = table.rows[kernel]
        is_even = self._kernels.is_even(kernel)
        values = {
            key: table.value(key, self._counts[key], rows) for key in self._counts if is_even or key != "imbalance"
        }
        counts = work_keys(values if is_even else values | {"imbalance": "imbalance[row]"})
        factors = self._factors(kernel, amounts, is_even)
        if sum(map(bool, factors)) == 1:
            return [{"work": counts | {"times": factor}} if factor else None for factor in factors]
        return [{"work": Sharing(f"work{rows[0]}", counts, {"times": factor})} for factor in factors]

    def _factors(self, kernel: str, amounts: list[str], is_even: bool) -> list[str]:
        """The key `times` of the work before each of the kernel's calls, and after the last. Empty where there is none.

        Groups that do all their work in one step are simulated together. So where only the first group of a large
        launch makes calls, they are put before or after all its work.
        """
        forest = self._forest
        table = self._kernels.launches
        over_mean = f" * num_groups / {table.value('total', self._totals, table.rows[kernel])}"
        own = np.array(forest.kernel) == kernel
        calls = (forest.parent != HOST) & own[forest.parent]
        if calls.any() and (forest.group[calls].any() or forest.groups[own].max() < _MANY_GROUPS):
            return [amount + over_mean for amount in amounts]
        whole = (amounts[0] if len(amounts) == 1 else f"({' + '.join(amounts)})") + over_mean
        if is_even:
            whole = f"{whole} if from_host else 1" if self._kernels.levels.kinds else "1"
        factors = [whole, *[""] * (len(amounts) - 1)]
        return factors[::-1] if calls.any() and self._shares[calls].mean() < 0.5 else factors


def _group_runs(trees: CountedTrees) -> GroupRuns:
    """A group's amount is about how many instructions its mean warp runs, which holds across launches."""
    forest = trees.forest
    launches = [each for each in trees.launches if each]
    amount = np.concatenate([each.times * each.instructions for each in launches]).round(2)
    groups = np.concatenate([each.groups for each in launches])
    first = np.cumsum(groups) - groups
    callers = np.searchsorted(first, forest.first_group[forest.parent.clip(0)] + forest.group, "right") - 1
    imbalance = np.concatenate([each.imbalance for each in launches])
    return GroupRuns(first, amount, trees.shares * amount[callers], {"imbalance": imbalance})


def _with_batches(launches: list[CountedLaunch], totals: Floats, levels: Levels) -> tuple[dict[str, Floats], Floats]:
    """The counts of each launch's mean group and the sum of its groups' amounts, followed by those of each batch."""
    counts = count_columns(launches)
    if not levels.kinds:
        return counts, totals

    def summed(values: Floats) -> Floats:
        return np.add.reduceat(values[levels.members], levels.first_member)

    groups = np.array([each.groups.sum() for each in launches], float)
    items = np.array([math.prod(each.local_size) for each in launches], float)
    largest = np.maximum.reduceat(items[levels.members], levels.first_member)
    batches = {}
    for key, values in counts.items():
        if key in counted_work.TRAFFIC:
            batches[key] = summed(values * groups * items) / (summed(groups) * largest)
        elif key in counted_work.DEPENDENCES or key in counted_work.CIRCUMSTANCES:
            batches[key] = summed(values * groups) / summed(groups)
        else:
            warps, most = (np.ceil(each / counts["warp_size"][0]) for each in (items, largest))
            batches[key] = summed(values * groups * warps) / (summed(groups) * most)
    # Children may touch the same data, but together no more than their whole tree does.
    in_tree = batches["working_set"] / (summed(groups) * largest)
    for key in ("unique_read_bytes", "unique_written_bytes"):
        batches[key] = np.where(in_tree > 0, np.minimum(batches[key], in_tree), batches[key])
    return {key: np.append(counts[key], batches[key]) for key in counts}, np.append(totals, summed(totals))
