"""What the host and its runtime spend on the commands of one device."""

from __future__ import annotations

from collections.abc import Sequence

from clsim.engine.commands import KERNEL, TRANSFER, Command, Event
from clsim.engine.costs.timers import timer
from clsim.model.device import Device

_SWITCHES = ((KERNEL, TRANSFER), (TRANSFER, KERNEL))


class HostCosts:
    """Each method gives nanoseconds. The timers are the device's `latency.host_*` keys."""

    def __init__(self, device: Device) -> None:
        latency = device.latency
        self.submit = timer(latency.host_submit)
        self._arrival = timer(latency.host_arrival)
        self.wake = timer(latency.host_wake)
        self._enqueue = timer(latency.host_enqueue)
        self._first_enqueue = timer(latency.host_first_enqueue)
        self._launch = timer(latency.host_launch)
        self._fetch = timer(latency.host_fetch)
        self._first_fetch = timer(latency.host_first_fetch)
        self._order = timer(latency.host_order)
        self._dependency = timer(latency.host_dependency)
        self._buffers = device.command_buffers
        self._switch = device.transfers.switch
        self._exclusive = latency.host_exclusive
        #: The device's first command, which finds the runtime cold.
        self._first: Command | None = None

    def call(self, commands: Sequence[Command]) -> int:
        """What it costs a thread to enqueue one command, or all those of a command buffer."""
        first = commands[0]
        cost = self._buffers.enqueue if first.buffer else None
        if cost is None:
            cost = self._enqueue(first.path)
        if self._first:
            return cost
        self._first = first
        return cost + self._first_enqueue(first.path)

    def exclusive(self, call: int) -> int:
        """The part of a call of this length during which the other threads of a `threads` step must wait."""
        return call if self._exclusive is None else min(call, self._exclusive)

    def arrival(self, command: Command) -> int:
        """From SUBMIT until a command can be ready."""
        if command.buffer and self._buffers.arrival is not None:
            return self._buffers.arrival
        return self._arrival(command.path)

    def after(self, event: Event, command: Command) -> int:
        """From an event that a command waits for until the command is ready."""
        earlier = event.command
        if earlier is None or earlier.queue is not command.queue:
            return self._dependency(command.path)
        switch = self._switch if (earlier.kind, command.kind) in _SWITCHES else 0
        if command.buffer and earlier.buffer is command.buffer and self._buffers.order is not None:
            return self._buffers.order + switch
        return self._order(command.path) + switch

    def after_channel(self, kernel: Command) -> int:
        """From its channel coming free until a kernel is ready."""
        return self._order(kernel.path)

    def fetch(self, kernel: Command) -> int:
        """From a kernel's arrival until its launch can begin."""
        return self._fetch(kernel.path) + (self._first_fetch(kernel.path) if kernel is self._first else 0)

    def launch(self, kernel: Command) -> int:
        """From a kernel being both fetched and ready until it is dispatchable."""
        return self._launch(kernel.path)
