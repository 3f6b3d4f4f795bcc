"""Waits that are no call of OpenCL's: polling a status, and sleeping until a callback."""

from __future__ import annotations

import numpy as np

from clsim.trace.calls import Ints, Kind, Mask, Table, groups_of

#: A thread waited for a callback if it went on within this share of the time for which both had been quiet.
_PROMPT = 0.1


def as_waits(calls: Table, callbacks: Ints) -> None:
    """Of these callbacks, which make no calls, turn those that woke a thread into its waits."""
    since = np.append(0, calls["called"][callbacks[:-1]])
    for thread, own in groups_of(np.where(calls["kind"] == Kind.CALLBACK, -1, calls["thread"])).items():
        position = np.searchsorted(own, callbacks)
        inside = np.flatnonzero((position > 0) & (position < len(own)) & (calls["kind"][callbacks] == Kind.CALLBACK))
        rows = callbacks[inside]
        paused = calls["returned"][own[position[inside] - 1]]
        lag = calls["called"][own[position[inside]]] - calls["called"][rows]
        quiet = calls["called"][rows] - np.maximum(paused, since[inside])
        woke = (thread >= 0) & (lag >= 0) & (lag <= _PROMPT * quiet)
        for name, value in (("kind", Kind.WAIT), ("thread", thread), ("called", paused[woke]), ("recording", 0)):
            calls[name][rows[woke]] = value


def find_looks(calls: Table) -> Mask:
    """Which calls asked for a status now and then, and went on enqueuing meanwhile. That is no wait.

    A poll's `called` is the time of its first question. It becomes that since which the thread did nothing else.
    """
    by_thread = np.argsort(calls["thread"], kind="stable")
    follows = np.append(False, np.diff(calls["thread"][by_thread]) == 0)
    polls = np.flatnonzero((calls["kind"][by_thread] == Kind.POLL) & follows)
    is_look = np.zeros(len(by_thread), bool)
    if len(polls):
        is_command = calls["kind"][by_thread] < Kind.CREATE_USER_EVENT
        last = np.maximum.accumulate(np.where(is_command | ~follows, np.arange(len(by_thread)), 0))[polls]
        own = by_thread[polls]
        is_look[own] = is_command[last] & (calls["called"][by_thread[last]] > calls["called"][own])
        since = np.maximum(calls["called"][own], calls["returned"][by_thread[polls - 1]])
        calls["called"][own] = np.minimum(since, calls["returned"][own])
    return is_look
