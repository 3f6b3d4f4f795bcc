"""The kernels of a recording's scenario, and what each launch of the host hands to its kernel."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from clsim.errors import InputError, Place
from clsim.files.yaml_text import scalar
from clsim.infer.bodies import AfterLaunch, Bodies, Keys
from clsim.infer.host.group_times import Floats, launch_costs
from clsim.infer.scenario_files import lines_of
from clsim.model.device import Device
from clsim.readers.recording.calls import NONE, Ints, Run
from clsim.readers.recording.rows import Kind

#: A kernel whose total time would be off by more than this share, if each work-group took whole nanoseconds, is
#: given a fraction that its groups take turns at.
_MOST_ROUNDING = 0.02
_IN_TURNS = "(floor((group_id + 1) * mean_ns) - floor(group_id * mean_ns)) * 1ns"


class Kernel(NamedTuple):
    """A kernel of the scenario."""

    name: str
    argument: str  # `time`, `mean_ns` or `launch`
    local_memory: int | None  # what its launches have in common; None where its own lines see to all of it
    after_launch: AfterLaunch | None = None


class Launches(NamedTuple):
    """The columns have a row for each call, and then one for each launch of each command buffer."""

    kernels: list[Kernel]
    kernel: Ints  # an index into those, or NONE
    shape: Ints
    value: Floats  # of the kernel's argument
    notes: list[str]


def find_launches(run: Run, duration: Ints, devices: Sequence[Device], bodies: Sequence[Bodies]) -> Launches:
    """Give each launch its kernel and argument, so that it takes `duration`, its END−START, on `devices`.

    A launch that one of `bodies` covers takes its kernel from there.
    """
    calls = run.calls
    shapes = run.objects.shapes
    shape = np.where(calls["kind"] == Kind.KERNEL, calls["detail"], NONE)
    device = np.array([queue.device for queue in run.objects.queues] + [0])[calls["queue"]]
    shape, device, time, notes = _with_buffered(run, shape, device, duration.astype(float))

    kernels: dict[Kernel, int] = {}
    kernel = np.full(len(shape), NONE)
    value = np.zeros(len(shape))
    for each in bodies:
        rows = run.rows_of(np.array(list(each.launches), np.int64)).tolist()
        for row, (name, launch) in zip(rows, each.launches.values(), strict=True):
            if row != NONE:
                kernel[row] = kernels.setdefault(
                    Kernel(name, "launch", None, each.after_launch if name in each.parents else None), len(kernels)
                )
                value[row] = launch
    is_timed = (shape != NONE) & (kernel == NONE)
    if unknown := int(
        (is_timed & (time < 0) & np.append(calls["status"] == 0, np.ones(len(shape) - len(calls), bool))).sum()
    ):
        notes.append(f"Launches with no usable time take NO time in the scenario: {unknown:,}.")

    fixed, waves = _costs(run, shape, device, is_timed, devices)
    value[is_timed] = (np.maximum(time - fixed, 0) / np.maximum(waves, 1e-9) * (waves > 0))[is_timed]
    if (excess := np.maximum(fixed - time, 0)[is_timed & (time >= 0)].sum()) > 0.02 * time.clip(0).sum():
        notes.append(
            "Some kernels were quicker than the device's own overheads allow, so the scenario is "
            f"{excess / 1e3:,.0f} us too slow on them."
        )

    taken = {name for each in bodies for name in each.kernels}
    numbers = {name: number for number, name in enumerate(run.kernels)}
    named = np.array([numbers[each.kernel] for each in shapes] + [NONE])[np.where(is_timed, shape, NONE)]
    memory = np.array([each.local_memory for each in shapes] + [0])[shape]
    order = np.argsort(named, kind="stable")
    groups = np.split(order, np.searchsorted(named[order], np.arange(len(numbers))))[1:] if numbers else []
    for name, own in zip(run.kernels.values(), groups, strict=True):
        if not len(own):
            continue
        while name in taken:
            name += "_timed"
        rounding = abs(((np.rint(value[own]) - value[own]) * waves[own]).sum())
        argument = "mean_ns" if rounding > _MOST_ROUNDING * time[own].sum() > 0 else "time"
        value[own] = np.round(value[own], 3 if argument == "mean_ns" else 0)
        kernel[own] = kernels.setdefault(Kernel(name, argument, int(memory[own].min())), len(kernels))
    return Launches(list(kernels), kernel, shape, value, notes)


def _with_buffered(run: Run, shape: Ints, device: Ints, time: Floats) -> tuple[Ints, Ints, Floats, list[str]]:
    """Add the launches of each command buffer. They divide its mean time by their numbers of work-items."""
    shapes = [shape]
    devices = [device]
    times = [time]
    for number, launches in enumerate(run.objects.command_buffers):
        uses = np.flatnonzero((run.calls["kind"] == Kind.COMMAND_BUFFER) & (run.calls["detail"] == number))
        known = time[uses][time[uses] >= 0]
        items = np.array([np.prod(run.objects.shapes[each].global_size, dtype=float) for each in launches])
        shapes.append(np.array(launches, np.int64))
        devices.append(np.full(len(launches), device[uses[0]] if len(uses) else 0))
        times.append(items / max(items.sum(), 1) * known.mean() if len(known) else np.full(len(launches), -1.0))
    note = (
        "OpenCL times a command buffer only as a whole. Its kernels run one after another, and divide its mean time "
        "by their numbers of work-items. That time includes any copies and fills in the buffer."
    )
    return np.concatenate(shapes), np.concatenate(devices), np.concatenate(times), [note] * (len(shapes) > 1)


def _costs(run: Run, shape: Ints, device: Ints, wanted: Ints, devices: Sequence[Device]) -> tuple[Floats, Floats]:
    """`launch_costs` for each wanted row, on as many compute units as its queue has."""
    units = np.array([queue.compute_units for queue in run.objects.queues] + [0])[run.calls["queue"]]
    units = np.append(units, np.zeros(len(shape) - len(units), np.int64))
    fixed, waves = np.zeros((2, len(shape)))
    for number, model in enumerate(devices):
        whole = run.objects.devices[number].compute_units
        for size in np.unique(units[wanted & (device == number)]).tolist():
            rows = np.flatnonzero(wanted & (device == number) & (units == size))
            distinct, index = np.unique(shape[rows], return_inverse=True)
            part = model.changed({"compute_units": size} if 0 < size < whole else {})
            try:
                costs = launch_costs([run.objects.shapes[each] for each in distinct.tolist()], part)
            except InputError as error:
                message = f"'{model.name}' cannot run a launch of this recording: {error.message.rpartition(': ')[2]}"
                hint = error.hint or "Give --device the device that the recording was made on."
                raise InputError(message, Place(run.file.path), hint) from None
            fixed[rows], waves[rows] = (column[index] for column in costs)
    return fixed, waves


def kernels_lines(kernels: Sequence[Kernel], given: Mapping[str, Keys]) -> Iterator[str]:
    """The section `kernels` of the scenario. `given` are the kernels whose bodies are already written."""
    yield "kernels:" if kernels or given else "kernels: {}"
    yield from (f"  {line}" for line in lines_of(given))
    for kernel in kernels:
        if kernel.argument == "launch":
            continue
        yield f"  {scalar(kernel.name)}:"
        if kernel.argument == "time":
            yield "    args: {time: 0us}  # of one work-group"
        else:
            yield "    args: {mean_ns: 0.0}  # of one work-group. The groups take turns at its fraction"
        if kernel.local_memory:
            yield f"    local_memory: {kernel.local_memory}"
        yield "    body: [{compute: time}]" if kernel.argument == "time" else f'    body: [{{compute: "{_IN_TURNS}"}}]'
