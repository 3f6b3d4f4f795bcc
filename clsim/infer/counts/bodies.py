"""Counted work as the kernels of an imported scenario: by itself, or corrected by a timeline of the same program."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from clsim.errors import InputError, Place
from clsim.infer.counts.corrections import Floats, Measured, find_corrections
from clsim.infer.counts.joining import Timed, join
from clsim.infer.counts.trees import CountedTrees, tree_commands
from clsim.infer.counts.work_text import Entry, WorkKernels, choose_registers
from clsim.infer.host.bodies import Bodies, Sources
from clsim.infer.overheads import LaunchCosts, launch_costs
from clsim.model.catalog import built_in_devices, load_device
from clsim.model.device import Device
from clsim.readers.recording.calls import NONE, Ints, Run
from clsim.readers.recording.container import RecordingFile
from clsim.readers.recording.count_launches import Launch, read_launches
from clsim.readers.recording.rows import Kind

#: With so many private bytes each, the work-items that an H200 holds at once overflow its shared cache.
_LARGE_PRIVATE_ARRAYS = 144
_DEFAULT_DEVICE = "nvidia-h200-opencl"
_DEFAULT_FOR_TREES = "nvidia-h200-cuda"
_MOST_NAMED = 5
#: A kernel is named if its corrected time stays further than this share from its measured one.
_NOTABLE_ERROR = 0.1
#: A kernel is named if its measured time differs from that of its counts by more than this factor.
_NOTABLE_CORRECTION = 3
#: In a launch as short as this, the device's overheads hide the work.
_SHORT_NS = 60_000


class TimedLaunch(NamedTuple):
    """A launch of a timeline. `key` is what the scenario's writer knows it by, and `name` the scenario's kernel."""

    key: int
    name: str
    timed: Timed
    ns: int
    device: Device


def device_for_counts(file: RecordingFile) -> tuple[Device, list[str]]:
    """The device that the program was shown, or else a built-in one, with a note if that was clsim's choice."""
    for note in file.notes("shown_as"):
        shown = str(note.get("device"))
        if shown in built_in_devices() or Path(shown).is_file():
            return load_device(shown), []
    name = _DEFAULT_FOR_TREES if file.stream("count_calls") else _DEFAULT_DEVICE
    return load_device(name), [f"The scenario runs on {name}. --device chooses any other that has rates."]


def counted_bodies(sources: Sources) -> Bodies | None:
    """The kernels of the recordings with counts, if there are any."""
    if not sources.counted:
        return None
    if not sources.timed:
        return _counts_alone(sources)
    run = sources.run
    calls = run.calls
    since = _since_previous(run)
    costs = list(map(launch_costs, sources.devices))
    launches = []
    for row in np.flatnonzero(run.of_kind(Kind.KERNEL) & (sources.alone != NONE)).tolist():
        shape = run.objects.shapes[calls["detail"][row]]
        timed = Timed(shape.kernel, shape.global_size, shape.local_size)
        device = run.objects.queues[calls["queue"][row]].device
        ns = int(sources.alone[row]) - _lost_to_fetching(calls[row], since[row], sources.delay[row], costs[device])
        name = run.kernels[shape.kernel]
        launches.append(TimedLaunch(int(calls["id"][row]), name, timed, ns, sources.devices[device]))
    return corrected_bodies(launches, sources.counted, sources.path)


def flat_launches(runs: Iterable[Run]) -> tuple[list[Launch], set[str]]:
    """The counted launches that have no children, in the host's order, and the names of the kernels that have."""
    flat = []
    parents = set()
    for run in runs:
        launches = read_launches(run.file)
        roots = tree_commands(run.file, launches)
        flat += [launches[command] for command in run.calls["id"].tolist() if command in launches.keys() - roots]
        parents |= {launches[command].kernel.name for command in roots}
    return flat, parents


def corrected_bodies(timeline: Sequence[TimedLaunch], counted: Sequence[Run], path: Path) -> Bodies:
    """Kernels whose counted work takes the measured time on the device that it was measured on."""
    flat, parents = flat_launches(counted)
    joined = join([each.timed for each in timeline], flat)
    pairs = [(each, launch) for each, launch in zip(timeline, joined.launches, strict=True) if launch]
    missing = {
        each.name: each.timed.kernel in parents for each, it in zip(timeline, joined.launches, strict=True) if not it
    }
    if not pairs and not any(missing.values()):
        known = _listed(each.kernel.name for each in flat)
        hint = f"The timeline has {_listed(missing) or 'none'}. The counts have {known or 'none'}."
        raise InputError("no kernel of the timeline was counted", Place(counted[0].file.path), hint)

    notes = [note for run in counted for note in run.file.lacks()]
    if names := _listed(name for name, is_parent in missing.items() if is_parent):
        notes.append(
            f"Kernels that enqueue children keep their measured times: {names}. Import the counts alone to use theirs."
        )
    if names := _listed(name for name, is_parent in missing.items() if not is_parent):
        notes.append(f"These kernels were not counted, and keep their measured times: {names}.")
    if joined.resized:
        notes.append(
            f"These kernels were counted at another size, and their work-items are taken to do the same: "
            f"{_listed(joined.resized)}."
        )
    if not pairs:
        return Bodies({}, {}, notes=notes)

    registers = choose_registers((each.name, launch, each.timed.local_size) for each, launch in pairs)
    corrections = np.ones(len(pairs))
    times = np.zeros(len(pairs))
    borrowed: dict[str, object] = {}
    warnings = _known_misses(launch for _, launch in pairs)
    for device in {id(each.device): each.device for each, _ in pairs}.values():
        own = [number for number, (each, _) in enumerate(pairs) if each.device is device]
        borrowed |= _borrowed_rates(device)
        measured = [_measured(*pairs[number]) for number in own]
        corrections[own], times[own] = find_corrections(measured, registers, device.changed(_borrowed_rates(device)))
    if borrowed:
        warnings.append(
            f"The device that the times were measured on has no rates of its own, so those of {_DEFAULT_DEVICE} say "
            "what bounds each kernel. The times hold only for that device: on any other, add --set "
            "params.use_times=false. `clsim measure --suite` measures a device's rates."
        )
    else:
        warnings += _surprises([each for each, _ in pairs], corrections)
    notes += _misses([each for each, _ in pairs], times)

    entries = [
        Entry(each.name, launch, float(factor)) for (each, launch), factor in zip(pairs, corrections, strict=True)
    ]
    work = WorkKernels(entries, registers, path, is_corrected=True)
    launches = {each.key: (each.name, number) for (each, _), number in zip(pairs, work.numbers, strict=True)}
    return Bodies(work.kernels, launches, *work.parameters(), notes, borrowed, warnings=warnings)


def _counts_alone(sources: Sources) -> Bodies:
    run = sources.run
    path = sources.path
    launches = read_launches(run.file)
    calls = run.calls[run.of_kind(Kind.KERNEL)]
    shapes = {command: run.objects.shapes[detail] for command, detail in calls[["id", "detail"]].tolist()}
    in_trees = tree_commands(run.file, launches)
    flat = [command for command in shapes if command in launches and command not in in_trees]
    roots = {command: not shape.local_size for command, shape in shapes.items() if command in in_trees}
    uncounted = [shape for command, shape in shapes.items() if command not in launches and all(shape.global_size)]
    uncounted += [run.objects.shapes[shape] for buffer in run.objects.command_buffers for shape in buffer]
    if uncounted and not flat and not roots:
        hint = " ".join(run.file.lacks()) or "Launches from a command buffer cannot be counted."
        raise InputError("none of the recording's kernels was counted", Place(run.file.path), hint)

    warnings = _known_misses(launches.values())
    if uncounted:
        names = _listed(run.kernels[shape.kernel] for shape in uncounted)
        warnings.append(
            f"These kernels were not counted, and take NO time here: {names}. A timeline would give theirs."
        )
    if not run.file.notes("shown_as"):
        warnings.append(
            "The program chose its launches for a CPU, and may choose others for this device. Count it again with "
            "--as DEVICE."
        )
    notes = ["The scenario rests on counts alone. The host's own time between its calls is not in it."]
    bodies = Bodies({}, {}, notes=notes, warnings=warnings)
    if roots:
        bodies = CountedTrees(run.file, launches, roots, run.kernels, path).bodies(sources, notes, warnings)
    if not flat:
        return bodies
    names_of = [run.kernels[shapes[command].kernel] for command in flat]
    entries = [Entry(name, launches[command]) for name, command in zip(names_of, flat, strict=True)]
    registers = choose_registers((entry.name, entry.launch, ()) for entry in entries)
    work = WorkKernels(entries, registers, path, is_corrected=False)
    params, tables = work.parameters()
    return bodies._replace(
        kernels={**bodies.kernels, **work.kernels},
        launches={**bodies.launches, **dict(zip(flat, zip(names_of, work.numbers, strict=True), strict=True))},
        params=[*bodies.params, *params],
        tables={**bodies.tables, **tables},
    )


def _measured(each: TimedLaunch, launch: Launch) -> Measured:
    return Measured(each.name, launch, each.timed.global_size, each.timed.local_size, each.ns)


def _lost_to_fetching(call: np.void, since_previous: int, delay: int, costs: LaunchCosts) -> int:
    """The part of a launch's END−START in which the device still fetches it, as it does one that was just enqueued."""
    follows_at_once = since_previous < 2 * costs.of_kernels.order
    waited = call["start"] - call["queued"] - costs.of_kernels.arrival if follows_at_once else delay
    return int(np.clip(costs.idle - waited, 0, costs.idle))


def _since_previous(run: Run) -> Ints:
    """For each command, the time from the latest END before it in its queue to its own START."""
    calls = run.calls
    previous = np.full(len(calls), -(2**62))
    for queue in np.unique(calls["queue"]).tolist():
        own = np.flatnonzero(calls["queue"] == queue)
        previous[own[1:]] = np.maximum.accumulate(calls["end"][own[:-1]])
    since: Ints = calls["start"] - previous
    return since


def _borrowed_rates(device: Device) -> dict[str, object]:
    if not (missing := device.missing_work_keys):
        return {}
    settings = load_device(_DEFAULT_DEVICE).settings()
    return {key: settings[key] for key in missing}


def _known_misses(launches: Iterable[Launch]) -> list[str]:
    kernels = list(dict.fromkeys(launch.kernel for launch in launches))
    warnings = []
    if names := _listed(kernel.name for kernel in kernels if kernel.retries):
        warnings.append(
            f"A compare-and-exchange is retried in a loop in {names}. A GPU runs far more work-items at once than the "
            "CPU that counted, so it retries more often, and may be much slower than predicted."
        )
    if names := _listed(kernel.name for kernel in kernels if kernel.private_bytes >= _LARGE_PRIVATE_ARRAYS):
        warnings.append(
            f"Known to miss: {names}. Large private arrays are taken to stay in the shared cache. Where those of all "
            "resident work-items did not fit, a kernel has taken twice as long."
        )
    return warnings


def _surprises(timeline: Sequence[TimedLaunch], corrections: Floats) -> list[str]:
    total = sum(each.ns for each in timeline)
    odd: dict[str, int] = {}
    for each, factor in zip(timeline, corrections, strict=True):
        if max(factor, 1 / factor) > _NOTABLE_CORRECTION and each.ns > _SHORT_NS:
            odd[each.name] = odd.get(each.name, 0) + each.ns
    if names := _listed(name for name, ns in odd.items() if ns > total / 20):
        return [
            f"The measured times of {names} are more than {_NOTABLE_CORRECTION} times off what their counts predict, "
            "so how they respond to a change is uncertain. Check that both runs had the same input and device."
        ]
    return []


def _misses(timeline: Sequence[TimedLaunch], times: Floats) -> list[str]:
    sums: dict[str, list[float]] = {}
    for each, time in zip(timeline, times, strict=True):
        pair = sums.setdefault(each.name, [0, 0])
        pair[0] += each.ns
        pair[1] += time
    total = sum(each.ns for each in timeline)
    off = [
        f"{name} ({time / max(1, measured) - 1:+.0%})"
        for name, (measured, time) in sums.items()
        if abs(time - measured) > max(_NOTABLE_ERROR * measured, total / 100)
    ]
    return [f"The device's own overheads keep these kernels from their measured times: {_listed(off)}."] * bool(off)


def _listed(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    more = f" and {len(distinct) - _MOST_NAMED:,} more" if len(distinct) > _MOST_NAMED else ""
    return ", ".join(distinct[:_MOST_NAMED]) + more
