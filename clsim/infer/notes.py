"""What an import tells its user: what the trace could not show, and what was assumed in its place."""

from __future__ import annotations

from clsim.files.limits import COMMANDS, WORK_GROUPS
from clsim.infer.causes import Causes
from clsim.infer.devices import TracedDevice
from clsim.infer.group_times import ASSUMED_WAVES, GroupTimes
from clsim.model.dump import duration
from clsim.readers import stamps
from clsim.trace.calls import Table
from clsim.trace.trace import Trace

_LONG_DELAY_NS = 1_000_000
_NOTABLE_BUILDS = 0.1  # of the whole run

EQUAL_GROUPS = "A launch's work-groups are taken to be equal, and to run as fast whatever runs beside them."


def about_source(trace: Trace) -> list[str]:
    notes = []
    if trace.scenario:
        notes.append(
            "Each device is a scenario of its own, in which waits for the others appear as the host's time. "
            "--together makes one scenario of all."
        )
    if not trace.has_all_calls and not trace.groups and not len(trace.children):
        notes.append("The trace shows no COMPLETE and no child kernels; `clsim record` can.")
    return notes


def lacks_of(trace: Trace) -> list[str]:
    """The recorder says by itself what it lacks."""
    if trace.set_aside and not trace.has_all_calls:
        return [*trace.lacks, f"Commands without usable times were left out: {stamps.describe(trace.set_aside)}."]
    return list(trace.lacks)


def about_groups(trace: Trace, times: GroupTimes, causes: Causes, devices: list[TracedDevice]) -> list[str]:
    notes = []
    kernels = [work for work in trace.works if work.is_kernel]
    if not all(work.global_size for work in kernels):
        notes.append(f"Kernels of unknown size are assumed to fill the device {ASSUMED_WAVES} times.")
    if any(work.global_size and not work.local_size for work in kernels):
        notes.append("Where the program left the local size open, the device's default_local_size is assumed.")
    if merged := int(times.is_merged.sum()):
        notes.append(
            f"Work-groups were merged into fewer, longer ones in {merged:,} of the launches: others "
            "overtook them, or the groups were too short to time. These gain less from a larger device."
        )
    if tails := int((times.tail > 0).sum()):
        notes.append(
            f"In {tails:,} of the launches, the last work-groups got a time of their own, since the next kernel "
            "started earlier or later than equal waves would have let it."
        )
    if split := int(times.is_split.sum()):
        notes.append(
            f"Work-groups were split in {split:,} of the launches, to the size of the smallest that they "
            "shared a full device with."
        )
    if any(not devices[number].has_costs for number in times.stamped_when_ready):
        notes.append(
            "Kernels overlapped on a full device. The older is taken to have had it, and START to be when "
            "the younger was ready."
        )
    if for_room := int(causes.waited_for_room.sum()):
        notes.append(f"Commands that waited only for room on the device, or for a copy engine: {for_room:,}.")
    if (groups := times.groups.sum(dtype=float)) > WORK_GROUPS.value:
        notes.append(f"A run of this size needs the environment variable {WORK_GROUPS.variable}={groups:.0f}.")
    return notes


def about_calls(trace: Trace, steps: Table, repeats: int) -> list[str]:
    """Notes on the calls that the scenario makes."""
    calls = trace.calls
    notes = []
    longest = steps["delay"].argmax()
    if steps["delay"][longest] >= _LONG_DELAY_NS:
        notes.append(
            f"{trace.names[calls['work'][longest]]} was free to start for {duration(int(steps['delay'][longest]))} "
            "before it did, as when a first launch compiles. Such times are kept as `delay`."
        )
    building = int(calls["building"][1:].sum())
    if not trace.is_counted and building > _NOTABLE_BUILDS * (calls["returned"].max() - calls["called"].min()):
        notes.append(
            f"{building / 1e6:,.0f} ms of the host's own time went into building programs, perhaps only because caches "
            "are off while recording. To leave a warm-up out, import with --range KERNEL or --window."
        )
    if (size := 2 * repeats * len(calls)) > COMMANDS.value:
        notes.append(f"A run of this size needs the environment variable {COMMANDS.variable}={size}.")
    return notes
