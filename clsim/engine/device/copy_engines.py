"""A device's copy engines: one for each direction, which carries one transfer at a time."""

from __future__ import annotations

from clsim.engine.clock import Clock, Process
from clsim.engine.commands import Command


class CopyEngines:
    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self._busy_until: dict[str, int] = {}

    def carry(self, transfer: Command, direction: str, duration: int) -> Process:
        """Wait for the engine, stamp START, and hold the engine for `duration`."""
        transfer.start = max(self.clock.now, self._busy_until.get(direction, 0))
        self._busy_until[direction] = transfer.start + duration
        yield from self.clock.until(transfer.start + duration)
