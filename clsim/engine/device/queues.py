"""A device queue, with its two capacities: bytes for commands, and a pool of events."""

from __future__ import annotations

from clsim.engine.clock import NEVER, Clock
from clsim.engine.commands import Command, Event, EventPool, Queue
from clsim.engine.hooks import Hooks
from clsim.errors import NOWHERE
from clsim.model import scenario
from clsim.model.device import Device


class DeviceQueue(Queue):
    """A device queue as the scenario has `asked` for it. It holds `capacity` commands, and its events in `pool`."""

    def __init__(
        self, name: str, asked: scenario.DeviceQueue, device: str, described: Device, clock: Clock, hooks: Hooks
    ) -> None:
        limits = described.device_queue
        super().__init__(name, device, limits.held_until)
        #: Its bytes, the key that sets them, and the commands that they hold.
        self.size = described.queue_size(asked.size)
        self.size_key = "device.device_queue.size" if asked.size is None else f"device_queues.{name}.size"
        place = NOWHERE if asked.size is None else asked.place
        capacity = described.queue_slots(self.size, place) if described.enqueues else 0
        self.capacity = NEVER if capacity is None else capacity
        self.pool = _WatchedPool(self, limits.events, asked.profiling, clock, hooks)


class TailCallQueue(DeviceQueue):
    """As in CUDA, a kernel keeps its room until COMPLETE, unless it ends with a child waiting for its END."""

    def __init__(
        self, name: str, asked: scenario.DeviceQueue, device: str, described: Device, clock: Clock, hooks: Hooks
    ) -> None:
        super().__init__(name, asked, device, described, clock, hooks)
        self.held_until = "complete"
        self._gone: set[Command] = set()

    def tail_called(self, kernel: Command) -> None:
        """The kernel gives its room back now, ahead of its COMPLETE."""
        self.commands -= 1
        self._gone.add(kernel)

    def leave(self, command: Command) -> None:
        """The command is complete, and gives its room back unless it has done so already."""
        if command in self._gone:
            self._gone.remove(command)
        else:
            self.commands -= 1


class AbsentQueue(DeviceQueue):
    """What `get_default_queue` gives where the host has created none. It has room for no command and no event."""

    def __init__(self, device: str, described: Device, clock: Clock, hooks: Hooks) -> None:
        super().__init__("default", scenario.DeviceQueue(NOWHERE), device, described, clock, hooks)
        self.capacity = self.pool.limit = 0


class _WatchedPool(EventPool):
    """A pool that reports each change to the hooks."""

    def __init__(self, queue: Queue, limit: int | None, profiling: bool, clock: Clock, hooks: Hooks) -> None:
        super().__init__(queue.name, limit, profiling)
        self.device = queue.device
        self.clock = clock
        self.hooks = hooks

    def add(self, event: Event) -> None:
        super().add(event)
        self.hooks.pool_changed(self.device, self, self.clock.now)

    def remove(self, event: Event) -> None:
        super().remove(event)
        self.hooks.pool_changed(self.device, self, self.clock.now)
