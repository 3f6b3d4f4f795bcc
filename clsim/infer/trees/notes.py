"""What the kernels of a forest cannot express."""

from __future__ import annotations

from collections import Counter

import numpy as np

from clsim.infer.trees.steps import MOST_MARKERS, KernelSteps
from clsim.trace.forest import Call, Forest


def left_out(forest: Forest, found: KernelSteps) -> list[str]:
    """A note for each kind of call that the kernels leave out."""
    notes = []
    if len(failed := np.flatnonzero(forest.result != 0)):
        codes = Counter(forest.result[failed].tolist())
        text = ", ".join(f"{count:,} with code {code}" for code, count in codes.items())
        launches = Counter(_describe(forest, row) for row in failed[forest.dimensions[failed] > 0].tolist())
        which = "".join(f" {count:,} asked for {launch}." for launch, count in launches.most_common(3))
        notes.append(f"Enqueue calls FAILED ({text}). They are left out, and the work they lost is unknown.{which}")
    if idle := int(((forest.kind == Call.KERNEL) & (forest.result == 0) & (forest.groups == 0)).sum()):
        notes.append(f"{idle:,} launch(es) never ran, or were dumped before they did. They are left out.")
    if lost := found.lost_waits:
        notes.append(
            f"{lost:,} wait(s) for a marker or an event that the recording does not show, or that came through "
            "memory from another work-group, are left out. So those kernels may start too early."
        )
    if folded := found.folded_markers:
        notes.append(
            f"{folded:,} markers, of work-groups that make more than {MOST_MARKERS}, are replaced by their wait "
            "lists. So the scenario takes fewer events and less of the device queue than the program."
        )
    return notes


def _describe(forest: Forest, row: int) -> str:
    items, group = (
        "x".join(map(str, sizes[row, : forest.dimensions[row]])) for sizes in (forest.global_size, forest.local_size)
    )
    return f"{forest.kernel[row]} with {items} work-items" + ("" if forest.is_open[row] else f" in groups of {group}")
