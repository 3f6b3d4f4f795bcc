"""The streams of requests in a run, as a table."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from clsim.report.text import Rows, duration, number, with_interval
from clsim.timeline.statistics import PERCENTILES, rank_in_name
from clsim.timeline.summary import Summary


def shown_percentiles(statistics: Mapping[str, Any]) -> list[str]:
    """The percentiles that tables have: p50, p99 and those that the user asked for."""
    ranks = {name: rank_in_name(name) for name in statistics}
    return [name for name, rank in ranks.items() if rank is not None and (rank in (50, 99) or rank not in PERCENTILES)]


def arrival_table(streams: list[Summary]) -> Rows:
    """A stream whose requests go on working on the host after their last COMPLETE has a second row."""
    if not streams:
        return [], []
    percentiles = shown_percentiles(streams[0]["latency_ns"])
    counts = {"requests": "requests", "measured_requests": "lengthened\nto", "warm_up": "warm-up"}
    if all(stream["measured_requests"] == stream["requests"] for stream in streams):
        del counts["measured_requests"]
    counts |= {"offered_per_s": "offered\nper s", "throughput_per_s": "served\nper s"}

    def times(statistics: Mapping[str, Any]) -> list[str]:
        return [
            with_interval(statistics[name], statistics.get(f"{name}_ci95"), "time")
            if name != "p50"
            else duration(statistics[name])
            for name in ("mean", *percentiles)
        ]

    rows = []
    for stream in streams:
        rows.append([stream["name"], *(number(stream[key]) for key in counts), *times(stream["latency_ns"])])
        if stream["response_ns"]["mean"] != stream["latency_ns"]["mean"]:
            rows.append(["  to its last host step", *[""] * len(counts), *times(stream["response_ns"])])
    return ["arrivals", *counts.values(), "latency\nmean", *percentiles], rows
