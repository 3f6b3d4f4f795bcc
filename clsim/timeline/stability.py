"""Whether requests are served as fast as they arrive.

The backlog is the number of requests that have arrived and are not done. It shows overload in whatever order
requests are served, which latencies alone do not.
"""

from __future__ import annotations

import enum
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from clsim.timeline.commands import Column
from clsim.timeline.statistics import interval

_WINDOWS = 8


class Stability(enum.Enum):
    """The verdict on a stream. The two `BARELY` verdicts are close calls, which longer runs may overturn."""

    STABLE = enum.auto()
    BARELY_STABLE = enum.auto()
    BARELY_UNSTABLE = enum.auto()
    UNSTABLE = enum.auto()


class Served(NamedTuple):
    """When the finished requests of one run arrived, in order, and when each was done."""

    arrived: Column
    done: Column

    def backlog_found(self) -> Column:
        """The backlog that each request found."""
        return np.arange(len(self.arrived)) - np.searchsorted(np.sort(self.done), self.arrived, side="right")


def judge(by_run: Sequence[Served], is_stationary_and_random: bool) -> Stability:
    """Whether the backlog of these runs stays bounded. Only a stationary random stream can be a close call."""
    by_run = [run for run in by_run if len(run.arrived) >= _WINDOWS]
    # A deep pipeline that is still filling has a growing backlog too, but no request waits for it.
    drifting = [run for run in by_run if _drifts(run.done - run.arrived)]
    if not drifting or 2 * len(drifting) < len(by_run):
        return Stability.STABLE
    grows = 2 * sum(map(_grows_steadily, drifting)) >= len(by_run)
    if not is_stationary_and_random:
        return Stability.UNSTABLE if grows else Stability.STABLE
    excesses, returns, share_stuck = _balance(by_run)
    excess = sum(excesses)
    if excess > sum(returns) and (grows or share_stuck >= 0.5):
        drift = interval([ahead - behind for ahead, behind in zip(excesses, returns, strict=True)])
        is_clear = (grows and excess > 10 * sum(returns)) or (drift is not None and drift[0] > 0)
        return Stability.UNSTABLE if is_clear else Stability.BARELY_UNSTABLE
    return Stability.BARELY_STABLE if grows or 2 * excess > sum(returns) else Stability.STABLE


def _drifts(latencies: Column) -> bool:
    """Whether the quarters of the requests differ by more than they would if latencies were independent."""
    quarters = np.array_split(latencies, 4)
    error = np.mean([quarter.std() / np.sqrt(len(quarter)) for quarter in quarters])
    return bool(np.ptp([quarter.mean() for quarter in quarters]) > 4 * error)


def _grows_steadily(run: Served) -> bool:
    """Whether the mean backlog rises from window to window, and at the end stays above that of the first."""
    arrived, done = run
    edges = np.linspace(arrived[len(arrived) // 10], arrived[-1], _WINDOWS + 1)
    if not np.diff(edges).all():
        return True  # They all came at once.
    spent = [(np.minimum(done, edge) - np.minimum(arrived, edge)).sum() for edge in edges]
    backlog = np.diff(spent) / np.diff(edges)
    growth = np.diff(backlog)
    steady = growth.mean() > 1.5 * growth.std(ddof=1) / np.sqrt(len(growth))
    return bool(steady and run.backlog_found()[arrived >= edges[-3]].min() + 1 > max(backlog[0], 1))


def _balance(by_run: Sequence[Served]) -> tuple[list[int], list[int], float]:
    """Estimate the drift of the backlog while it is above a level that is usual early in the runs.

    In that time, arrivals less departures come to the excess over the level at the end, less the number of returns
    to the level. So the drift is upwards if the excess is the larger. Both are given for each run, and then the
    share of runs that do not return in their last quarter.
    """
    backlogs = [run.backlog_found() for run in by_run]
    level = int(np.median(np.concatenate([backlog[: len(backlog) // 10 + 1] for backlog in backlogs])))
    excesses = [max(0, int(backlog[-1]) - level) for backlog in backlogs]
    # The backlog leaves the level as often as it returns, and it leaves when a request finds it there.
    returns = [int((backlog == level).sum()) for backlog in backlogs]
    stuck = [backlog[-len(backlog) // 4 :].min() > level for backlog in backlogs]
    return excesses, returns, float(np.mean(stuck))
