"""How much of a critical path an improvement bears on. That tells which are worth simulating."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from operator import attrgetter

from clsim.model.device import KEYS
from clsim.studies.running.fields import spelled
from clsim.studies.running.improvements import Improvement
from clsim.studies.running.point_keys import name_on_device
from clsim.timeline.causes import Piece, totals
from clsim.timeline.run import Run

#: The time of a kernel that shrinks when its work-groups get faster.
_SCALED = ("compute", "sharing", "compute_unit", "running_kernels")


class PathTimes:
    """Of the `pieces` of a path through a run."""

    def __init__(self, run: Run, pieces: Sequence[Piece]) -> None:
        names = run.commands["kernel"]
        self._activities = Counter(totals(pieces, attrgetter("activity")))
        self._by_key = Counter(totals(pieces, attrgetter("limit")))
        by_kernel = totals(pieces, lambda piece: names[piece.command] if piece.activity in _SCALED else "")
        self._by_key.update({_scale_of(name): ns for name, ns in by_kernel.items()})
        self._running: Counter[str] = Counter()
        for name, ns in zip(names.tolist(), run.commands["end_minus_start_ns"].tolist(), strict=True):
            self._running[name] += ns
        self._running = Counter({_scale_of(name): ns for name, ns in self._running.items()})

    def on_path(self, improvement: Improvement) -> int:
        """The ns of the path that it could shorten."""
        name = name_on_device(improvement.key)
        # More devices, or more units of a sub-device, shorten what more compute units do.
        is_more_units = name == "count" or improvement.key.startswith("queues")
        described = KEYS.get("compute_units" if is_more_units else name)
        causes = described.shortens.split() if described else []
        return self._by_key[name or improvement.key] + sum(self._activities[cause] for cause in causes)

    def likeliest(self, improvements: Sequence[Improvement]) -> list[Improvement]:
        """In order of promise. A kernel that runs long off the path may still hold the slots that the path needs."""
        return sorted(improvements, key=lambda own: -max(self.on_path(own), self._running[own.key] / 2))


def _scale_of(kernel: str) -> str:
    return spelled(("kernels", kernel, "scale"))
