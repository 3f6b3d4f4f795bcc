"""Throughput, latency and stability of the streams of requests in one or more runs."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from clsim.engine.commands import UNSET
from clsim.model.scenario import Scenario
from clsim.model.steps import Arrivals, walk
from clsim.timeline import steady_state
from clsim.timeline.commands import Column
from clsim.timeline.latency_intervals import mean_by_run, percentile_by_run
from clsim.timeline.run import Requests
from clsim.timeline.stability import Served, Stability, judge
from clsim.timeline.statistics import all_ranks, describe, interval, name_of_rank, percentile, tidy
from clsim.timeline.summary_types import Rates, Statistics, StreamSummary

#: The requests of one run, by the name of their stream.
RequestsByName = Mapping[str, Requests]
#: A stream that is there for less than this share of another's time has ended early or begun late.
_THROUGHOUT = 0.8


class Stream:
    """The requests of one name in each run, and what can be said of them.

    A stream that `is_steady` could go on for ever, and its figures estimate those of the long run. Any other,
    such as a log, counts whole. Unless it `is_alone`, a slow start may be the other streams' doing.
    """

    def __init__(
        self, name: str, by_run: Sequence[Requests], is_steady: bool, is_random: bool, is_alone: bool = True
    ) -> None:
        self.name = name
        self.by_run = by_run
        self.is_steady = is_steady
        self.is_random = is_random
        self._is_alone = is_alone
        self.has_stalled = any(run.stalled for run in by_run)
        self._served = [Served(run.arrived[run.done != UNSET], run.done[run.done != UNSET]) for run in by_run]

    @functools.cached_property
    def stability(self) -> Stability:
        """Whether requests are served as fast as they arrive, judged over all the runs together."""
        return Stability.UNSTABLE if self.has_stalled else judge(self._served, self.is_steady and self.is_random)

    @property
    def is_stable(self) -> bool:
        """Whether the backlog stays bounded, even if that is a close call."""
        return self.stability in (Stability.STABLE, Stability.BARELY_STABLE)

    @property
    def is_near_saturation(self) -> bool:
        """Whether longer runs could well overturn `is_stable`."""
        return self.stability in (Stability.BARELY_STABLE, Stability.BARELY_UNSTABLE)

    @functools.cached_property
    def warm_up(self) -> list[int]:
        """How many requests of each run the figures leave out. An overloaded stream has no steady state to reach."""
        chosen = 0
        if self.is_steady and self.is_stable and any(run.warm_up is None for run in self.by_run):
            chosen = steady_state.warm_up([run.done - run.arrived for run in self._served], self._is_alone)
        return [min(len(run.arrived), chosen if run.warm_up is None else run.warm_up) for run in self.by_run]

    @functools.cached_property
    def counted(self) -> list[Column]:
        """The rows of each run that the figures rest on: those that finished, after the warm-up."""
        pairs = zip(self.by_run, self.warm_up, strict=True)
        return [first + np.flatnonzero(run.done[first:] != UNSET) for run, first in pairs]

    @functools.cached_property
    def latencies(self) -> list[Column]:
        """For each run, the ns from each counted request's arrival to the last COMPLETE of its commands."""
        return [(run.done - run.arrived)[rows] for run, rows in zip(self.by_run, self.counted, strict=True)]

    @functools.cached_property
    def responses(self) -> list[Column]:
        """As `latencies`, but until the request's own steps on the host have ended too."""
        pairs = zip(self.by_run, self.counted, strict=True)
        return [(np.maximum(run.done, run.returned) - run.arrived)[rows] for run, rows in pairs]

    @functools.cached_property
    def shortfall(self) -> float:
        """The factor by which the runs would have to grow, at least, to be trusted. 1 or less if they can be."""
        if not (self.is_steady and self.is_random) or self.stability is Stability.UNSTABLE:
            return 0
        length = float(np.mean([len(values) for values in self.latencies]))
        factor = steady_state.length_needed(self.latencies) / (length or 1)
        return factor if self.stability is Stability.STABLE else max(factor, 4)

    def summary(self, percentiles: Sequence[float] = ()) -> StreamSummary:
        """An entry of `arrivals` in `run --json`."""
        requests = _mean([len(run.arrived) for run in self.by_run])
        latency = self._described(self.latencies, percentiles)
        is_same = all(map(np.array_equal, self.latencies, self.responses))
        return {
            "name": self.name,
            "requests": requests,
            "measured_requests": requests,
            "warm_up": _mean(self.warm_up),
            "unfinished": _mean([int((run.done == UNSET).sum()) for run in self.by_run]),
            "stalled": _mean([run.stalled for run in self.by_run]),
            "rejected": (rejected := _mean([run.rejected for run in self.by_run])),
            "rejected_share": tidy(rejected / (requests + rejected or 1)),
            **self._rates(range(len(self.by_run))),
            "latency_ns": latency,
            "response_ns": dict(latency) if is_same else self._described(self.responses, percentiles),
            "stable": self.is_stable,
            "near_saturation": self.is_near_saturation,
            "long_enough": self.shortfall <= 1,
            "needed_requests": _round_up(requests * self.shortfall) if self.shortfall > 1 else None,
        }

    def estimates_by_run(self, percentiles: Sequence[float] = ()) -> list[dict[str, Any]]:
        """For each run, values of the summary's fields whose spread gives the confidence intervals of those."""
        found: list[dict[str, Any]] = [dict(self._rates([run])) for run in range(len(self.by_run))]
        for field, times in (("latency_ns", self.latencies), ("response_ns", self.responses)):
            values = {} if self.has_stalled else _by_run(times, percentiles, self.is_steady and self.is_random)
            for run, own in enumerate(found):
                own[field] = {name: column[run] for name, column in values.items()}
        return found

    def _described(self, times: Sequence[Column], percentiles: Sequence[float]) -> Statistics:
        found = describe(times, percentiles)
        if self.has_stalled:
            stalled = sum(run.stalled for run in self.by_run)
            return dict.fromkeys(found) | _despite_stalls(np.concatenate(times), stalled, percentiles)
        if len(times) > 1:
            values = _by_run(times, percentiles, self.is_steady and self.is_random)
            for name in ("mean", *map(name_of_rank, all_ranks(percentiles))):
                found[f"{name}_ci95"] = interval(values.get(name, []))
        return found

    def _rates(self, runs: Sequence[int]) -> Rates:
        arrived = [self.by_run[run].arrived[self.counted[run]] for run in runs]
        done = [self.by_run[run].done[self.counted[run]] for run in runs]
        offered = _rate([self.by_run[run].arrived[self.warm_up[run] :] for run in runs])
        served = _rate(done)
        flowing = all(
            ends.min() - starts[0] <= np.ptp(starts) / 4
            for starts, ends in zip(arrived, done, strict=True)
            if len(ends)
        )
        if self.is_stable and flowing and offered and served:
            return {"offered_per_s": offered, "throughput_per_s": min(offered, served)}
        # Requests that overlap may all end in a rush. The whole time counts, so that this never passes for a rate.
        whole = [self.by_run[run] for run in runs if len(self.by_run[run].arrived) > 1]
        time = sum(int(max(run.done.max(), run.arrived[-1]) - run.arrived[0]) for run in whole)
        served = tidy(sum(int((run.done != UNSET).sum()) for run in whole) * 1e9 / time) if time else None
        return {"offered_per_s": offered, "throughput_per_s": served}


def streams_of(scenario: Scenario, by_run: Sequence[RequestsByName]) -> list[Stream]:
    """The streams of these runs. One that no `arrivals` step made comes from a user's own model.

    Such a model may replay a log, whose opening is part of the load. So none of its requests is taken for warm-up.
    """
    names = dict.fromkeys(name for run in by_run for name in run)
    if not names:
        return []
    steps = {step.name: step for step in walk(scenario.host) if isinstance(step, Arrivals)}
    requests = {name: [run[name] for run in by_run if name in run] for name in names}
    return [
        Stream(
            name,
            own if name in steps else [run._replace(warm_up=0) for run in own],
            is_steady=name not in steps or steps[name].timing.is_steady,
            is_random=name not in steps or scenario.is_random,
            is_alone=len(names) == 1,
        )
        for name, own in requests.items()
    ]


def request_columns(streams: Sequence[Stream]) -> dict[str, Column]:
    """The requests of the first run, stream by stream. A time is -1 for a request that failed or stalled."""
    parts: dict[str, list[Column]] = {
        name: [] for name in ("stream", "request", "arrival_ns", "latency_ns", "response_ns", "warm_up")
    }
    for stream in streams:
        run = stream.by_run[0]
        count = len(run.arrived)
        parts["stream"].append(np.full(count, stream.name, dtype=object))
        parts["request"].append(run.number)
        parts["arrival_ns"].append(run.arrived)
        for name, end in (("latency_ns", run.done), ("response_ns", np.maximum(run.done, run.returned))):
            parts[name].append(np.where(run.done == UNSET, UNSET, end - run.arrived))
        parts["warm_up"].append(np.arange(count) < stream.warm_up[0])
    return {name: np.concatenate(own) if own else np.empty(0, np.int64) for name, own in parts.items()}


def load_warnings(streams: Sequence[Stream], entries: Sequence[StreamSummary]) -> Iterator[str]:
    """Warnings about streams that are not stable, ran too briefly or ended early. `entries` are their summaries."""
    for entry in entries:
        name = entry["name"]
        if entry["stalled"]:
            yield f"The figures of '{name}' count a request that never finishes as slower than any other."
        elif not entry["stable"]:
            close = " It is a close call: the load is about all that can be served." if entry["near_saturation"] else ""
            yield (
                f"'{name}' is not stable: requests arrive faster than they are served, "
                f"so its latencies only grow with the length of the run.{close}"
            )
        elif not entry["long_enough"]:
            close = ", and so near saturation that it may be overloaded" if entry["near_saturation"] else ""
            yield (
                f"The run is too short for '{name}'{close}: its latencies and their intervals cannot be trusted, and "
                f"are likely too low. Each run has {entry['measured_requests']:,.0f} requests, and needs "
                f"{entry['needed_requests']:,} or more."
            )
    present = [stream for stream in streams if all(len(run.arrived) for run in stream.by_run)]
    for stream in present:
        if warning := _absence(stream, present):
            yield warning


def _absence(stream: Stream, streams: Sequence[Stream]) -> str:
    """A warning if the stream stops long before another does, which then has the device to itself."""
    end = _end(stream.by_run)
    for other in streams:
        first = float(np.mean([run.arrived[0] for run in other.by_run]))
        last = float(np.mean([run.arrived[-1] for run in other.by_run]))
        if first < last and first <= end < first + _THROUGHOUT * (last - first):
            return (
                f"'{stream.name}' ended early, {(end - first) / (last - first):.0%} of the way through "
                f"'{other.name}', whose later requests ran without it. Give both the same duration."
            )
    return ""


def _end(by_run: Sequence[Requests]) -> float:
    """When a stream is done, or its next request would have come, in the mean of the runs."""
    next_ones = [run.arrived[-1] + np.ptp(run.arrived) / max(1, len(run.arrived) - 1) for run in by_run]
    ends = [max(time, run.done.max()) for time, run in zip(next_ones, by_run, strict=True)]
    return float(np.mean(ends))


def _by_run(times: Sequence[Column], percentiles: Sequence[float], is_steady: bool) -> dict[str, list[float]]:
    """For the mean and each percentile, a value for each run. Nothing unless there are several runs with values."""
    if len(times) < 2 or not all(map(len, times)):
        return {}
    pooled = np.sort(np.concatenate(times))
    found = {"mean": mean_by_run(times, pooled, is_steady)}
    return found | {
        name_of_rank(rank): percentile_by_run(times, pooled, rank, is_steady) for rank in all_ranks(percentiles)
    }


def _despite_stalls(finished: Column, stalled: int, percentiles: Sequence[float]) -> Statistics:
    """The percentiles of all requests that still fall among those that finished. The others have no bound."""
    ordered = np.sort(finished)
    last = len(ordered) - 1
    positions = {name_of_rank(rank): (last + stalled) * rank / 100 for rank in all_ranks(percentiles)} | {"min": 0}
    return {name: percentile(ordered, 100 * at / max(last, 1)) for name, at in positions.items() if at <= last}


def _mean(counts: Sequence[int]) -> float:
    return tidy(sum(counts) / len(counts))


def _round_up(count: float) -> int:
    """To two figures."""
    step = 10 ** max(0, len(str(int(count))) - 2)
    return int(math.ceil(count / step) * step)


def _rate(by_run: Sequence[Column]) -> float | None:
    """Per second, from the first time to the last."""
    spans = [(len(times) - 1, int(np.ptp(times))) for times in by_run if len(times) > 1]
    duration = sum(span for _, span in spans)
    return tidy(sum(count for count, _ in spans) * 1e9 / duration) if duration else None
