"""What host and device queues share, and the device queue with its two capacities: bytes and events."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from clsim.engine.clock import NEVER, RETIRE, Agenda
from clsim.engine.commands import Command, Event
from clsim.errors import NOWHERE
from clsim.model import scenario

if TYPE_CHECKING:
    from clsim.engine.simulation import Simulation

Action = Callable[[Command, int], None]


class Queue:
    """A queue's process takes its commands on to END and COMPLETE when those are due."""

    def __init__(self, sim: Simulation, name: str) -> None:
        self.sim, self.name = sim, name
        self.commands = self.peak_commands = 0
        self.held_until = "complete"
        self.agenda: Agenda[tuple[Command, Action]] = Agenda(sim.clock, RETIRE)
        sim.clock.start(self.agenda.serve(_retire))

    def later(self, time: int, action: Action, command: Command) -> None:
        self.agenda.at(time).append((command, action))

    def enter(self) -> None:
        self.commands += 1
        if self.commands > self.peak_commands:
            self.peak_commands = self.commands

    def leave(self, command: Command) -> None:
        self.commands -= 1


def _retire(due: list[tuple[Command, Action]], now: int) -> None:
    due.sort(key=lambda entry: entry[0].id)
    for command, action in due:
        action(command, now)


class DeviceQueue(Queue):
    def __init__(self, sim: Simulation, name: str, described: scenario.DeviceQueue) -> None:
        super().__init__(sim, name)
        limits = sim.device.device_queue
        self.profiling, self.held_until = described.profiling, limits.held_until
        self.size_key = "device.device_queue.size" if described.size is None else f"device_queues.{name}.size"
        self.size = sim.device.queue_size(described.size)
        slots = sim.device.queue_slots(self.size, NOWHERE if described.size is None else described.place)
        self.slots = NEVER if slots is None else slots
        self.most_events = NEVER if limits.events is None else limits.events
        self.events: set[Event] = set()
        self.peak_events = 0

    def add_event(self, event: Event) -> None:
        event.pool = self
        self.events.add(event)
        self.peak_events = max(self.peak_events, len(self.events))
        self.observe()

    def drop_event(self, event: Event) -> None:
        self.events.remove(event)
        self.observe()

    def observe(self) -> None:
        if observer := self.sim.observer:
            observer.events.append((self.sim.clock.now, self.name, len(self.events)))
