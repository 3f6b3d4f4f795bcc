"""Which of the host's threads ran side by side. Threads that share a queue or an event count as one."""

from __future__ import annotations

import itertools
from typing import NamedTuple, cast

import numpy as np

from clsim.infer.causes import Causes
from clsim.infer.queues import Queues
from clsim.trace.trace import UNKNOWN, Blocked, Column, Trace

#: The branches of the first thread's calls before the others began, and after they had ended.
BEFORE = 0
AFTER = 2**31
_MOST_BRANCHES = 64


class Branch(NamedTuple):
    """The calls of one or more threads, which depend on no other's."""

    rows: Column
    blocked: list[Blocked]
    since: int
    until: int


def find_branches(trace: Trace, queues: Queues, causes: Causes) -> list[Branch]:
    """Two or more branches, or none if the host's calls are better kept as one sequence."""
    rows = queues.rows[np.argsort(causes.queued[queues.rows], kind="stable")]
    thread = trace.thread[rows]
    is_other = thread != thread[0]
    if not is_other.any() or (trace.called[rows] == UNKNOWN).any():
        return []
    # The first thread usually starts and joins the others, so it is their calls that span the branches.
    others = {trace.threads[each] for each in np.unique(thread[is_other]).tolist()}
    since = int(causes.queued[rows[is_other]].min())
    until = int(trace.returned[rows[is_other]].max())
    until = max([until, *(call.since for call in trace.blocked or () if call.thread in others)])
    if (~is_other & (causes.queued[rows] >= since) & (causes.queued[rows] <= until)).any():
        since = int(causes.queued[rows[0]])  # the first thread works beside the others, so it is one of them
        until = max([int(trace.returned.max()), *(call.since for call in trace.blocked or ())])
    rows = rows[(causes.queued[rows] >= since) & (causes.queued[rows] <= until)]
    blocked = [call for call in trace.blocked or () if since <= call.since <= until]

    group = _joined(trace, queues, causes, rows, blocked)
    branches = []
    for each in np.unique(group[trace.thread[rows]]).tolist():
        own = rows[group[trace.thread[rows]] == each]
        names = {name for name, joined in zip(trace.threads, group.tolist(), strict=True) if joined == each}
        branches.append(Branch(own, [call for call in blocked if call.thread in names], since, until))
    spans = sorted((causes.queued[branch.rows[0]], queues.end[branch.rows].max()) for branch in branches)
    overlap = any(later[0] < earlier[1] for earlier, later in itertools.pairwise(spans))
    return branches if overlap and len(branches) <= _MOST_BRANCHES else []


def _joined(trace: Trace, queues: Queues, causes: Causes, rows: Column, blocked: list[Blocked]) -> Column:
    """For each thread, the lowest of those that it is tied to by these commands and calls."""
    inside = set(rows.tolist())
    thread = trace.thread.tolist()
    pairs = [(thread[row], other) for row in inside for other in (queues.previous[row], *causes.after.get(row, ()))]
    for call in blocked:
        if call.thread in trace.threads:
            pairs += [(trace.threads.index(call.thread), cast("int", row)) for row in call.keys or ()]
    group = np.arange(len(trace.threads))
    for one, other in {(one, thread[row]) for one, row in pairs if row in inside}:
        group[np.isin(group, (group[one], group[other]))] = min(group[one], group[other])
    return group
