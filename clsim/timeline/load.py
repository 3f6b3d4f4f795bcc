"""Throughput, latency and stability of the requests of an `arrivals` step."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from clsim.engine.commands import UNSET
from clsim.timeline.commands import Column
from clsim.timeline.run import Requests
from clsim.timeline.statistics import describe, tidy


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
        "stable": sum(map(_falls_behind, arrived, latencies)) * 2 < len(by_run),
    }


def _rate(by_run: Sequence[Column]) -> float | None:
    """Per second, from the first time to the last."""
    spans = [(len(times) - 1, int(np.ptp(times))) for times in by_run if len(times) > 1]
    duration = sum(span for _, span in spans)
    return tidy(sum(count for count, _ in spans) * 1e9 / duration) if duration else None


def _falls_behind(arrived: Column, latencies: Column) -> bool:
    """An overloaded system's backlog grows in step with time, where a stable one's keeps draining.

    So latency must rise from each quarter of the requests to the next, by at least 0.5% of the time that passes,
    and the quickest of the last quarter must have waited longer than the first quarter did on average.
    """
    if len(arrived) < 8:
        return False
    quarters = np.array_split(latencies, 4)
    means = np.array([quarter.mean() for quarter in quarters])
    times = np.array([quarter.mean() for quarter in np.array_split(arrived, 4)])
    rising = (np.diff(means) > 0).all() and means[-1] - means[0] > 0.005 * (times[-1] - times[0])
    return bool(rising and quarters[-1].min() > means[0])
