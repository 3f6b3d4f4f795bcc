"""The device's latencies as functions of a command's path, which decides their draws."""

from __future__ import annotations

from collections.abc import Callable

from clsim.model.device import Device
from clsim.model.expressions import Expr
from clsim.model.frame import NO_NAMES, Frame, Launch

Timer = Callable[[int], int]


def timer(latency: Expr[int]) -> Timer:
    if latency.varies:
        return lambda path: latency.get(Frame(Launch(NO_NAMES, path)))
    value = latency.value
    return lambda path: value


class Latencies:
    """Those of work-groups are not here: they are drawn for each group."""

    def __init__(self, device: Device) -> None:
        given = device.latency
        self.enqueue = timer(given.enqueue)
        self.launch = timer(given.launch)
        self.dependency = timer(given.dependency)
        self.parent_end = timer(given.parent_end)
        self.setup = timer(given.setup)
        self.start = timer(given.start)
        self.end = timer(given.end)
        self.completion = timer(given.completion)
        self.host_enqueue = timer(given.host_enqueue)
        self.host_first_enqueue = timer(given.host_first_enqueue)
        self.host_submit = timer(given.host_submit)
        self.host_arrival = timer(given.host_arrival)
        self.host_fetch = timer(given.host_fetch)
        self.host_first_fetch = timer(given.host_first_fetch)
        self.host_order = timer(given.host_order)
        self.host_dependency = timer(given.host_dependency)
        self.host_launch = timer(given.host_launch)
        self.host_start = timer(given.host_start)
        self.host_wake = timer(given.host_wake)
        self.transfer = timer(device.transfers.latency)
