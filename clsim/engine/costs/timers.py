"""Latencies as functions of a command's path, which decides the draw of one that is a distribution."""

from __future__ import annotations

from collections.abc import Callable

from clsim.model.expressions import Expr
from clsim.model.frame import NO_NAMES, Frame, Launch

Timer = Callable[[int], int]


def timer(latency: Expr[int], share: float = 1) -> Timer:
    """A function from a command's path to this share of the latency, in nanoseconds."""
    if latency.varies:
        return lambda path: round(share * latency.get(Frame(Launch(NO_NAMES, path))))
    value = round(share * latency.value)
    return lambda path: value
