"""Lines that say how far a long task is."""

from __future__ import annotations

import time
from collections.abc import Callable

Progress = Callable[[str], None]


def with_estimate(progress: Progress | None, total: int = 0, noun: str = "") -> Callable[..., None]:
    """A function to call with how many are done. It gives `progress` a line such as `3 of 20 runs, about 9 s left`.

    It also takes the total and the noun, where those change.
    """
    began = time.monotonic()

    def report(done: int, total: int = total, noun: str = noun) -> None:
        left = (time.monotonic() - began) * (total - done) / max(done, 1)
        if progress:
            progress(f"{done:,} of {total:,} {noun}" + (f", about {left:,.0f} s left" if done and left >= 1 else ""))

    return report
