"""The critical path: from a stamp backwards, always to whatever came last and so decided it."""

from __future__ import annotations

from collections.abc import Iterator
from heapq import heappop, heappush

from clsim.engine.commands import UNSET
from clsim.timeline.causes import Piece
from clsim.timeline.commands import STAMPS
from clsim.timeline.critical_path_walk import History, Wait, Walk
from clsim.timeline.run import Run

#: A command's life in three parts, each between two stamps.
PHASES = {"before_start": ("queued", "start"), "start_to_end": ("start", "end"), "after_end": ("end", "complete")}


class Paths:
    """The critical paths of a run that was simulated with detail.

    Each path is a list of pieces in order of time, with no gap.
    """

    def __init__(self, run: Run) -> None:
        self.stamps = {stamp: run.commands[f"true_{stamp}_ns"] for stamp in STAMPS}
        self.history = History(run)

    def of_run(self) -> list[Piece]:
        """The path from the first QUEUED to the last COMPLETE, or in a deadlock to the last stamp of any kind."""
        if not len(self.stamps["queued"]):
            return []
        stamp = max(reversed(STAMPS), key=lambda stamp: self.stamps[stamp].max())
        return self.back_from(int(self.stamps[stamp].argmax()), stamp, int(self.stamps["queued"].min()))

    def of_command(self, command: int) -> dict[str, list[Piece]]:
        """The path of each of a command's `PHASES`. If it never ran, all of it is `before_start`."""
        times = {stamp: int(self.stamps[stamp][command]) for stamp in STAMPS}
        paths: dict[str, list[Piece]] = {phase: [] for phase in PHASES}
        if times["start"] == UNSET:
            last = next(stamp for stamp in reversed(STAMPS) if times[stamp] != UNSET)
            return paths | {"before_start": self.back_from(command, last, times["queued"])}
        return paths | {
            phase: self.back_from(command, last, times[first])
            for phase, (first, last) in PHASES.items()
            if times[last] != UNSET
        }

    def back_from(self, command: int, stamp: str, floor: int) -> list[Piece]:
        """The path that ends at this stamp of a command, as far back as the time `floor`."""
        walk = Walk(self.history, int(self.stamps[stamp][command]), floor)
        walk.follow(stamp, command)
        return list(_with_waits(walk.pieces, walk.waits))[::-1]


def _with_waits(pieces: list[Piece], waits: list[Wait]) -> Iterator[Piece]:
    """Give each piece the wait that it caused. Both come latest first, and of overlapping waits the first counts."""
    ahead = sorted(range(len(waits)), key=lambda k: waits[k].end)
    under_way: list[int] = []
    for start, end, _, activity, command, limit in pieces:
        while end > start:
            while ahead and waits[ahead[-1]].end >= end:
                heappush(under_way, ahead.pop())
            while under_way and waits[under_way[0]].start >= end:
                heappop(under_way)
            cause = activity
            cut = start
            if under_way:
                cause = waits[under_way[0]].cause
                cut = max(cut, waits[under_way[0]].start)
            if ahead:
                cut = max(cut, waits[ahead[-1]].end)
            yield Piece(cut, end, cause, activity, command, limit)
            end = cut
