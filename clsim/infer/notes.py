"""What an import tells its user: what the trace could not show, and what was assumed in its place."""

from __future__ import annotations

from collections import Counter

import numpy as np

from clsim.files.limits import COMMANDS, WORK_GROUPS
from clsim.files.yaml_text import duration
from clsim.infer.causes import Causes
from clsim.infer.group_times import ASSUMED_WAVES, GroupTimes
from clsim.infer.host_calls import Host
from clsim.infer.queues import Queues
from clsim.infer.traced_device import TracedDevice
from clsim.readers import stamps
from clsim.trace.trace import UNKNOWN, Column, Trace

_LONG_DELAY_NS = 1_000_000

EQUAL_GROUPS = "A launch's work-groups are taken to be equal, and to run as fast whatever runs beside them."


def about_trace(trace: Trace) -> list[str]:
    notes = list(trace.notes)
    if trace.set_aside:
        notes.append(f"Commands without usable times were left out: {stamps.describe(trace.set_aside)}.")
    if trace.scenario:
        notes.append(
            "Each device is a scenario of its own, in which waits for the others appear as the host's time. "
            "--together makes one scenario of all."
        )
    if (trace.parent == UNKNOWN).all():
        notes.append("The trace shows no COMPLETE and no child kernels; `clsim record` can.")
    else:
        notes.append(
            "The trace shows when children started, but not when they were enqueued. Each parent enqueues its own "
            "together, when the first of them started, and each keeps the rest of its wait as `delay`."
        )
    return notes


def about_work(trace: Trace, times: GroupTimes, devices: list[TracedDevice]) -> list[str]:
    notes = [EQUAL_GROUPS]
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
    for limit, amount in ((WORK_GROUPS, times.groups.sum(dtype=float)), (COMMANDS, 2 * len(trace.start))):
        if amount > limit.value:
            notes.append(f"A run of this size needs the environment variable {limit.variable}={amount:.0f}.")
    return notes


def about_causes(trace: Trace, queues: Queues, causes: Causes, host: Host, guess: bool) -> list[str]:
    if not trace.has_clock:
        return ["The trace holds durations only, so the commands run back to back on one queue."]
    notes = []
    if (trace.queued[queues.rows] == UNKNOWN).any():
        waiting = "that started just after another's END is taken to have been waiting, and any other " * guess
        notes.append(f"QUEUED is not recorded. A command {waiting}is taken to have been enqueued as it started.")
    if not all(track.queue for track in trace.tracks):
        notes.append("Queues are not recorded, so as few in-order ones are used as the overlaps allow.")
    elif len(queues.tracks) > len(set(queues.tracks)) or any(track.out_of_order for track in trace.tracks):
        notes.append("A queue whose commands ran out of order became as many in-order ones as that needs.")
    if trace.waits is None and len(queues.tracks) > 1:
        notes.append("Wait lists are not recorded, so a dependency that held no command back is missing.")
    if inferred := int(causes.inferred.sum()):
        notes.append(
            f"Commands that are assumed to wait for another queue, since they started as it ended: {inferred:,}."
        )
    if for_room := int(causes.waited_for_room.sum()):
        notes.append(f"Commands that waited only for room on the device, or for a copy engine: {for_room:,}.")
    if host.blocked_enqueues:
        notes.append(f"Enqueue calls that were blocked until an earlier command ended: {host.blocked_enqueues:,}.")
    if host.guessed_waits:
        notes.append(
            "The host's calls are not recorded. Pauses in which it is assumed to have waited for the device, and not "
            f"to have worked: {host.guessed_waits:,}."
        )
    if len(np.unique(trace.thread)) > 1 and not host.calls.branch.any():
        notes.append("The host's threads share queues or events, or take turns, so their calls form one sequence.")
    if not guess:
        notes.append("Guesses are off: a wait that is not recorded is a fixed time, whatever changes around it.")
    return notes


def about_delays(trace: Trace, delay: Column, rows: Column) -> list[str]:
    """The longest delay of these rows, if it is long."""
    longest = rows[delay[rows].argmax()]
    if delay[longest] < _LONG_DELAY_NS:
        return []
    return [
        f"{trace.names[trace.work[longest]]} was free to start for {duration(int(delay[longest]))} before it did, as "
        "when a first launch compiles. Such times are kept as `delay`."
    ]


def suspect_stamps(trace: Trace, queues: Queues) -> list[str]:
    """Warnings of queues whose commands overlap, although the trace does not say that they may."""
    warnings = []
    for track, count in Counter(queues.tracks).items():
        described = trace.tracks[track]
        if count > 1 and described.queue and not described.out_of_order:
            second = [queue for queue, each in enumerate(queues.tracks) if each == track][1]
            name = trace.names[trace.work[np.argmax(queues.queue == second)]]
            warnings.append(
                f"The stamps are suspect: up to {count} commands of the queue '{described.queue}' overlap, the first "
                f"time with {name}. That is impossible unless the queue is out of order, which the trace does not say."
            )
    return warnings[:3]
