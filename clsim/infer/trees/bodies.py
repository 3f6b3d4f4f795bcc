"""Recorded launch trees as the bodies of a recording's kernels."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from clsim.errors import InputError
from clsim.infer.host.bodies import Bodies, Sources
from clsim.infer.trees.kernels import TreeKernels
from clsim.infer.trees.needs import needs_note
from clsim.infer.trees.plain import plain_work
from clsim.readers.recording.trees import read_trees


def timed_trees(sources: Sources) -> Bodies | None:
    """Bodies for the launches whose trees were timed, if there are any."""
    run = sources.run
    if (trees := read_trees(run)) is None:
        return None
    number = run.objects.queues[run.calls["queue"][trees.row[0]]].device
    device = sources.devices[number]
    if not device.enqueues:
        raise InputError(f"'{device.name}' has no device-side enqueue, so it did not make this recording")
    others = [found for each in sources.timed if each is not run and (found := read_trees(each))]
    plain = plain_work([trees, *others], device, run.objects.devices[number].is_cpu)
    kernels = TreeKernels(trees.forest, plain.work, sources.path)
    notes = [*plain.notes, *plain.warnings, *needs_note(trees.forest, device)]
    return tree_bodies(kernels, sources, notes, plain.warnings)._replace(device=plain.device)


def tree_bodies(trees: TreeKernels, sources: Sources, notes: Sequence[str], warnings: Sequence[str] = ()) -> Bodies:
    """The kernels of a forest whose `command` column is filled in. Add any columns of your own before this call."""
    forest = trees.forest
    trees.levels("0")  # This brings in the columns that the host's steps will look up.
    params, tables = trees.parameters()
    roots = forest.roots.tolist()
    failed = int(np.count_nonzero(forest.result))
    lost = [f"{failed:,} enqueue call(s) FAILED in the recorded run, and their work is missing here."] * bool(failed)
    return Bodies(
        kernels=trees.kernels,
        launches={int(forest.command[row]): (forest.kernel[row], launch) for launch, row in enumerate(roots)},
        params=params,
        tables=tables,
        notes=[*notes, *trees.notes()],
        device_queues=_device_queues(trees, sources),
        warnings=[*warnings, *lost],
        after_launch=trees.levels,
    )


def _device_queues(trees: TreeKernels, sources: Sources) -> list[str]:
    """The default queue has the size that the program asked for. Otherwise each device gives it its own."""
    queues = [queue for queue in sources.run.objects.queues if queue.on_device and queue.is_default]
    size = queues[-1].size if queues else 0
    # A program that asks for the largest size would ask another device for another.
    is_stated = 0 < size < 2**31
    names = trees.device_queues
    lines = [f"default: {{size: {size}}}" if is_stated else "default: {}", *(f"{name}: {{}}" for name in names[1:])]
    return lines if is_stated or len(names) > 1 else []
