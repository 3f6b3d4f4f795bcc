"""Throughput, latency and stability of the requests of an `arrivals` step."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from clsim.engine.commands import UNSET
from clsim.timeline.commands import Column
from clsim.timeline.run import Requests
from clsim.timeline.statistics import describe, tidy

_WINDOWS = 8


def summarise_requests(name: str, by_run: Sequence[Requests]) -> dict[str, Any]:
    """All but the counts leave the warm-up out."""
    kept = [~run.warm_up & (run.done != UNSET) for run in by_run]
    arrived = [run.arrived[rows] for run, rows in zip(by_run, kept, strict=True)]
    done = [run.done[rows] for run, rows in zip(by_run, kept, strict=True)]
    latencies = [end - start for start, end in zip(arrived, done, strict=True)]
    return {
        "name": name,
        "requests": tidy(np.mean([len(run.arrived) for run in by_run]).item()),
        "warm_up": tidy(np.mean([run.warm_up.sum() for run in by_run]).item()),
        "unfinished": tidy(np.mean([(run.done == UNSET).sum() for run in by_run]).item()),
        "offered_per_s": _rate(arrived),
        "throughput_per_s": _rate(done),
        "latency_ns": describe(latencies),
        "stable": sum(map(_falls_behind, by_run)) * 2 < len(by_run),
    }


def _rate(by_run: Sequence[Column]) -> float | None:
    """Per second, from the first time to the last."""
    spans = [(len(times) - 1, int(np.ptp(times))) for times in by_run if len(times) > 1]
    duration = sum(span for _, span in spans)
    return tidy(sum(count for count, _ in spans) * 1e9 / duration) if duration else None


def _falls_behind(run: Requests) -> bool:
    """An overloaded system's backlog grows in step with time, where a stable one's keeps draining.

    The backlog shows that in whatever order requests are served, which latencies alone do not.
    """
    finished = run.done != UNSET
    arrived, done, kept = run.arrived[finished], run.done[finished], ~run.warm_up[finished]
    if kept.sum() < _WINDOWS or not _drifts((done - arrived)[kept]):
        return False  # a deep pipeline that is still filling has a growing backlog too, but no request waits for it
    edges = np.linspace(arrived[kept][0], arrived[-1], _WINDOWS + 1)
    if not np.diff(edges).all():
        return True  # they all came at once
    spent = [(np.minimum(done, edge) - np.minimum(arrived, edge)).sum() for edge in edges]
    backlog = np.diff(spent) / np.diff(edges)
    growth = np.diff(backlog)
    steady = growth.mean() > 1.5 * growth.std(ddof=1) / np.sqrt(len(growth))
    found = np.arange(len(arrived)) - np.searchsorted(np.sort(done), arrived, side="right")
    return bool(steady and found[arrived >= edges[-3]].min() + 1 > max(backlog[0], 1))


def _drifts(latencies: Column) -> bool:
    """Whether the quarters of the requests differ by more than chance would make them."""
    quarters = np.array_split(latencies, 4)
    error = np.mean([quarter.std() / np.sqrt(len(quarter)) for quarter in quarters])
    return bool(np.ptp([quarter.mean() for quarter in quarters]) > 4 * error)
