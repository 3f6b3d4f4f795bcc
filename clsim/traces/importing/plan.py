"""Everything that an imported scenario will say: the device, the causes, and what had to be assumed."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from math import prod

import numpy as np

from clsim.files.limits import COMMANDS, WORK_GROUPS
from clsim.model.device import Device
from clsim.traces import stamps
from clsim.traces.importing.causes import EVERYTHING, RELEASE_NS, Causes, find_causes
from clsim.traces.importing.group_times import ASSUMED_WAVES, Capacity, GroupTimes, find_group_times
from clsim.traces.trace import UNKNOWN, Trace, short_names
from clsim.traces.yaml_text import duration

# A GPU of middle size. Its limits per compute unit are those of most NVIDIA and AMD designs.
_ASSUMED = Capacity(compute_units=32, work_groups=32, work_items=2048, local_memory=0)
_CAPACITY_KEYS = ("compute_units", *(f"per_compute_unit.{field}" for field in Capacity._fields[1:]))
_WORDS = {
    "compute_units": "{} compute units",
    "work_groups": "{} work-groups on each",
    "work_items": "{:,} work-items on each",
}
_LONG_DELAY_NS = 1_000_000


@dataclass(frozen=True)
class Plan:
    trace: Trace
    capacity: Capacity
    causes: Causes
    times: GroupTimes
    names: list[str]  # for each of the trace's works
    kinds: list[str]  # `kernel`, or a transfer's direction
    notes: list[str]

    @property
    def has_children(self) -> bool:
        return len(self.causes.row) < len(self.trace.start)


def make_plan(trace: Trace, device: Device | None) -> Plan:
    """`device`, if given, says how many work-groups the traced device held at once."""
    causes = find_causes(trace)
    capacity, about_device = _capacity(trace, device)
    times = find_group_times(trace, causes, capacity)
    if times.has_waiting:
        # On a full device, a few ns of rounding could change which of two kernels is first. Delays make up for them.
        causes = find_causes(replace(trace, end=trace.start + times.duration))
    transfers = short_names(work.name for work in trace.works if not work.is_kernel)
    names = [(trace.kernels if work.is_kernel else transfers)[work.name] for work in trace.works]
    kinds = ["kernel" if work.is_kernel else _direction(work.name) for work in trace.works]
    notes = [
        *_about_trace(trace),
        about_device,
        *_about_work(trace, times),
        *_about_causes(trace, causes, names),
    ]
    return Plan(trace, capacity, causes, times, names, kinds, notes)


def _capacity(trace: Trace, device: Device | None) -> tuple[Capacity, str]:
    """What the user says counts over what the trace says, and the rest is assumed."""
    facts = trace.device._asdict()
    known = {field: facts[field] for field in Capacity._fields if facts.get(field)}
    for field, key in zip(Capacity._fields, _CAPACITY_KEYS, strict=True):
        # A device file describes a whole device, so its defaults count too.
        if device and (device.files or key in device.nodes):
            known[field] = device.get(key) or 0
    capacity = _ASSUMED._replace(**known)
    assumed = [words.format(getattr(capacity, field)) for field, words in _WORDS.items() if field not in known]
    note = "Registers are taken to limit nothing."
    if assumed:
        note = f"The trace does not describe the device fully. Assumed: {', '.join(assumed)}. {note}"
    if "compute_units" not in known:
        note += " For the true size, import again with --device or --set device.compute_units=N."

    # Whatever ran did fit.
    items = max(prod(work.local_size) if work.local_size else 64 for work in trace.works)
    memory = max(work.local_memory for work in trace.works)
    return capacity._replace(
        work_items=max(capacity.work_items or capacity.work_groups * items, items),
        local_memory=max(capacity.local_memory, memory) if capacity.local_memory else 0,
    ), note


def _direction(name: str) -> str:
    if re.search(r"HtoD|Host-to-Device|write|unmap", name, re.IGNORECASE):
        return "write"
    return "read" if re.search(r"DtoH|Device-to-Host|read|map", name, re.IGNORECASE) else "copy"


def _about_trace(trace: Trace) -> list[str]:
    notes = list(trace.notes)
    if trace.set_aside:
        notes.append(f"Commands without usable times were left out: {stamps.describe(trace.set_aside)}.")
    if trace.scenario:
        notes.append("Each device is a scenario of its own. Waits between them appear as the host's time.")
    if (trace.parent == UNKNOWN).all():
        notes.append("The trace shows no COMPLETE and no child kernels; clsim's recorder can.")
    else:
        notes.append(
            "The trace does not show when children were enqueued, so each parent enqueues its own as it "
            "starts, with no_wait. COMPLETE-START is therefore a lower bound."
        )
    return notes


def _about_work(trace: Trace, times: GroupTimes) -> list[str]:
    notes = ["A launch's work-groups are taken to be equal, and to run as fast whatever runs beside them."]
    kernels = [work for work in trace.works if work.is_kernel]
    if not all(work.global_size for work in kernels):
        notes.append(f"Kernels of unknown size are assumed to fill the device {ASSUMED_WAVES} times.")
    if any(work.global_size and not work.local_size for work in kernels):
        notes.append("Where the driver chose the local size, 64 work-items are assumed.")
    if times.merged:
        notes.append(
            f"Work-groups were merged into fewer, longer ones in {times.merged:,} of the launches: others "
            "overtook them, or the groups were too short to time. These gain less from a larger device."
        )
    if times.split:
        notes.append(
            f"Work-groups were split in {times.split:,} of the launches, to the size of the smallest that they "
            "shared a full device with."
        )
    if times.has_waiting:
        notes.append(
            "Kernels overlapped on a full device. The older is taken to have had it, and START to be when "
            "the younger was ready."
        )
    for limit, amount in ((WORK_GROUPS, times.groups.sum(dtype=float)), (COMMANDS, 2 * len(trace.start))):
        if amount > limit.value:
            notes.append(f"A run of this size needs the environment variable {limit.variable}={amount:.0f}.")
    return notes


def _about_causes(trace: Trace, causes: Causes, names: list[str]) -> list[str]:
    if not trace.has_clock:
        return ["The trace holds durations only, so the commands run back to back on one queue."]
    notes = []
    if (trace.queued[causes.row] == UNKNOWN).any():
        notes.append(
            f"QUEUED is not recorded. A command that started within {duration(RELEASE_NS)} of another's END "
            "is taken to have been waiting, and any other to have been enqueued as it started."
        )
    if not all(track.queue for track in trace.tracks):
        notes.append("Queues are not recorded, so as few in-order ones are used as the overlaps allow.")
    elif causes.extra_queues or any(track.out_of_order for track in trace.tracks):
        notes.append("A queue whose commands ran out of order became as many in-order ones as that needs.")
    if trace.waits is None and causes.queue.any():
        notes.append("Wait lists are not recorded.")
    if causes.inferred_waits:
        notes.append(
            f"Commands that started just after one of another queue ended are assumed to wait for it: "
            f"{causes.inferred_waits:,}."
        )
    if trace.blocked is None and (causes.awaits == EVERYTHING).any():
        notes.append("The host's calls are not recorded. It is assumed to wait whenever the device ran dry.")
    if causes.delay.max() >= _LONG_DELAY_NS:
        longest = int(np.argmax(causes.delay))
        name = names[trace.work[causes.row[longest]]]
        notes.append(
            f"{name} was free to start for {duration(int(causes.delay[longest]))} before it did, as when a "
            "first launch compiles. Such times are kept as `delay`."
        )
    return notes
