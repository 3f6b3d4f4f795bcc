"""What the dispatcher asks of a skip."""

from __future__ import annotations

from abc import ABC, abstractmethod

from clsim.engine.clock import NEVER


class Skip(ABC):
    """A stretch of time that the dispatcher sleeps through, since it is known what would happen in it.

    It lasts `until` its time, unless it is disturbed: a kernel arrives that might get a slot, or another's slot comes
    free. Only when it stops does the device take on the state that it would have had.
    """

    def __init__(self, until: int = NEVER) -> None:
        self.until = until

    @abstractmethod
    def stop(self, now: int, is_disturbed: bool) -> None:
        """Bring the device up to `now`. If it is disturbed, nothing that would be dispatched `now` has been yet."""
