"""The table of what ran on devices: a row for each kernel and each transfer that has usable stamps."""

from __future__ import annotations

import numpy as np

from clsim.trace.calls import NONE, Flag, Ints, Table, has_run, moments

COMMAND = np.dtype(
    [
        ("id", "u4"),
        ("parent", "u4"),  # the id of the kernel that enqueued it, or 0 for the host
        ("work", "i4"),
        ("queue", "i4"),  # the host's queue of it, or of its first ancestor
        ("is_estimated", "?"),  # its stamps are a share of those of its command buffer, and count only for the whole
        ("queued", "i8"),  # NONE where it is not known
        ("start", "i8"),
        ("end", "i8"),
        ("complete", "i8"),  # END where it is not known
    ]
)


def host_commands(calls: Table) -> Table:
    """The commands of these calls, without the time that the recorder added."""
    ran = has_run(calls)
    commands = np.zeros(int(ran.sum()), COMMAND)
    for name in ("id", "work", "queue", "queued", "start", "end", "complete"):
        commands[name] = calls[name][ran]
    commands["is_estimated"] = calls["flags"][ran] & Flag.ESTIMATED > 0
    if len(commands) and (calls["recording"].any() or calls["rehearsed"].any()):
        first = commands["queued"].min()
        delays = _recorder_delays(calls)[ran]
        for name in ("queued", "start", "end", "complete"):
            commands[name] -= delays
        # A rehearsal comes after its command's QUEUED, and perhaps after that of later commands too.
        commands["queued"] = (commands["queued"] + calls["rehearsed"][ran]).clip(first, commands["start"])
    return commands


def _recorder_delays(calls: Table) -> Ints:
    """For each call, how much later the recorder made it, counting only time when no command was under way."""
    order = np.argsort(moments(calls), kind="stable")
    positions = np.flatnonzero(calls["start"][order] != NONE)
    rows = order[positions]
    spent = np.diff(np.cumsum(calls["recording"][order])[positions], prepend=0)
    busy_until = np.maximum.accumulate(calls["complete"][rows])[:-1]
    idle = np.append(0, calls["queued"][rows[1:]] - busy_until).clip(0)
    before_start = (calls["start"][rows] - np.append(0, busy_until)).clip(0)
    delays = np.zeros(len(calls), np.int64)
    delays[positions] = np.minimum(spent, idle) + np.minimum(calls["rehearsed"][rows], before_start)
    delays[order] = np.cumsum(delays)
    return delays
