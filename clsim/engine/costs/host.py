"""What the host and its runtime spend on the commands of one device."""

from __future__ import annotations

from collections.abc import Sequence

from clsim.engine.commands import Command, Event
from clsim.engine.costs.timers import timer
from clsim.model.device import Device


class HostCosts:
    """Each method gives nanoseconds. The timers are the device's `latency.host_*` keys."""

    def __init__(self, device: Device) -> None:
        latency = device.latency
        self.submit = timer(latency.host_submit)
        self.arrival = timer(latency.host_arrival)
        self.wake = timer(latency.host_wake)
        self._enqueue = timer(latency.host_enqueue)
        self._first_enqueue = timer(latency.host_first_enqueue)
        self._launch = timer(latency.host_launch)
        self._fetch = timer(latency.host_fetch)
        self._first_fetch = timer(latency.host_first_fetch)
        self._order = timer(latency.host_order)
        self._dependency = timer(latency.host_dependency)
        self._buffers = device.command_buffers
        self._transfer = timer(device.transfers.latency)
        self._bytes_per_second = device.transfers.bytes_per_second
        self._peer_bytes_per_second = device.transfers.peer_bytes_per_second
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

    def after(self, event: Event, command: Command) -> int:
        """From an event that a command waits for until the command is ready."""
        earlier = event.command
        if earlier is None or earlier.queue is not command.queue:
            return self._dependency(command.path)
        if command.buffer and earlier.buffer is command.buffer and self._buffers.order is not None:
            return self._buffers.order
        return self._order(command.path)

    def fetch(self, kernel: Command) -> int:
        """From a kernel's arrival until its launch can begin."""
        return self._fetch(kernel.path) + (self._first_fetch(kernel.path) if kernel is self._first else 0)

    def launch(self, kernel: Command) -> int:
        """From then, or from its being ready if that is later, until it is dispatchable."""
        return self._launch(kernel.path)

    def transfer(self, command: Command, size: int) -> int:
        """How long a copy engine takes to move so many bytes."""
        rate = self._bytes_per_second
        return self._transfer(command.path) + (round(size * 1e9 / rate) if rate else 0)

    def peer_transfer(self, command: Command, size: int) -> int | None:
        """The same, straight to another device. None where the two have no link, and the bytes go through the host."""
        rate = self._peer_bytes_per_second
        return self._transfer(command.path) + round(size * 1e9 / rate) if rate else None
