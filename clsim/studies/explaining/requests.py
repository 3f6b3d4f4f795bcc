"""Why the slow requests of a stream are slow: their critical paths, beside those of typical requests."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from clsim.engine.commands import UNSET
from clsim.errors import InputError, Place, suggest
from clsim.studies.explaining.splits import split
from clsim.studies.explaining.summary_types import RequestsSplit, StreamSplit
from clsim.timeline.causes import Piece
from clsim.timeline.commands import Column
from clsim.timeline.critical_path import Paths
from clsim.timeline.load import Stream, streams_of
from clsim.timeline.result import Result, records

#: The slow requests are the slowest hundredth, within these bounds and never more than a fifth.
_FEWEST = 5
_MOST = 200


class SlowRequests(NamedTuple):
    """`pieces` are the paths of the slow requests, each from its arrival to its last COMPLETE."""

    name: str
    pieces: list[Piece]
    #: The command at which the slowest request spent most of its time.
    command: int | None
    summary: StreamSplit


def slow_requests(result: Result, paths: Paths, first: str | None) -> list[SlowRequests]:
    """For each stream with finished requests in the first run. The one named `first` leads, or else the busiest of
    those that are not stable, or of all.
    """
    streams = streams_of(result.scenario, [run.requests for run in records(result)])
    streams = [stream for stream in streams if stream.name in records(result)[0].requests and len(stream.counted[0])]
    names = [stream.name for stream in streams]
    if first is not None and first not in names:
        raise InputError(f"no request of '{first}' finished in this run", Place(key="stream"), suggest(first, names))
    streams.sort(key=lambda stream: (stream.name != first, stream.is_stable, -len(stream.counted[0])))
    return [_of_stream(stream, result, paths) for stream in streams]


def _of_stream(stream: Stream, result: Result, paths: Paths) -> SlowRequests:
    requests = stream.by_run[0]
    latencies = requests.done - requests.arrived
    rows = stream.counted[0][np.argsort(-stream.latencies[0], kind="stable")]
    count = min(max(math.ceil(len(rows) / 100), _FEWEST), math.ceil(len(rows) / 5), _MOST)
    middle = (len(rows) - count) // 2

    def path(row: int) -> list[Piece]:
        last = int(requests.last_command[row])
        return [] if last == UNSET else paths.back_from(last, "complete", int(requests.arrived[row]))

    def described(rows: Column) -> tuple[list[Piece], RequestsSplit]:
        pieces = [piece for row in rows for piece in path(row)]
        times = {"min": int(latencies[rows].min()), "max": int(latencies[rows].max())}
        return pieces, {
            "requests": requests.number[rows].tolist(),
            "latency_ns": times,
            **split(pieces, result.commands),
        }

    pieces, slow = described(rows[:count])
    summary: StreamSplit = {
        "name": stream.name,
        "counted": len(rows),
        "slow": slow,
        "typical": described(rows[middle:][:count])[1],
    }
    longest = max(path(rows[0]), key=lambda piece: (piece.command != UNSET, piece.end - piece.start), default=None)
    return SlowRequests(
        stream.name, pieces, None if not longest or longest.command == UNSET else longest.command, summary
    )
