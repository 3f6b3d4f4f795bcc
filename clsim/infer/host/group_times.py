"""Working back from a launch's END−START to the time of each of its work-groups, by asking the engine."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from math import prod

import numpy as np
from numpy.typing import NDArray

from clsim.infer.replay import replay
from clsim.model.device import Device
from clsim.readers.recording.objects import Shape

Floats = NDArray[np.float64]

_TRIAL_NS = 100_000
_MOST_TRIED = 2_000


def launch_costs(shapes: Sequence[Shape], device: Device) -> tuple[Floats, Floats]:
    """For each shape `fixed` and `waves`: alone on the device, its END−START is `fixed + waves * a group's time`.

    Of very many shapes only some are simulated, and the rest are interpolated by their number of work-items.
    """
    alike: dict[object, list[int]] = defaultdict(list)
    for index, shape in enumerate(shapes):
        alike[shape.local_size or len(shape.global_size), shape.local_memory].append(index)
    items = np.array([float(prod(shape.global_size)) for shape in shapes])
    every = -(-len(shapes) // _MOST_TRIED)
    families = [sorted(family, key=lambda index: items[index]) for family in alike.values()]
    samples = [list(dict.fromkeys([*family[::every], family[-1]])) for family in families]
    tried = [index for sample in samples for index in sample]
    once, twice = np.zeros((2, len(shapes)))
    if tried:
        once[tried], twice[tried] = (_durations([shapes[k] for k in tried], device, n * _TRIAL_NS) for n in (1, 2))
    for family, sample in zip(families, samples, strict=True):
        if len(sample) < len(family):
            for column in (once, twice):
                column[family] = np.interp(items[family], items[sample], column[sample])
    return np.maximum(2 * once - twice, 0), (twice - once) / _TRIAL_NS


def _durations(shapes: Sequence[Shape], device: Device, group_ns: int) -> NDArray[np.int64]:
    steps: list[object] = []
    for shape in shapes:
        step = {"enqueue_kernel": "trial", "global_size": list(shape.global_size)}
        sizes = {"local_size": list(shape.local_size), "local_args": [shape.local_memory] * bool(shape.local_memory)}
        steps += [step | {key: value for key, value in sizes.items() if value}, "finish"]
    scenario = {"kernels": {"trial": {"body": [{"compute": f"{group_ns}ns"}]}}, "host": steps}
    return np.asarray(replay(scenario, device)["end_minus_start_ns"], np.int64)
