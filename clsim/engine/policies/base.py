"""What the dispatcher asks of a policy."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from clsim.engine.commands import Command
from clsim.engine.occupancy import Shape

if TYPE_CHECKING:
    from clsim.engine.dispatcher import Dispatcher
    from clsim.engine.simulation import Simulation


class Policy(ABC):
    #: Whether a kernel's groups are placed in the order of their indices.
    places_in_order = True

    def __init__(self, sim: Simulation, dispatcher: Dispatcher) -> None:
        self.sim, self.dispatcher, self.occupancy = sim, dispatcher, dispatcher.occupancy

    def ready(self, command: Command, time: int) -> None:
        """From `time` on, a device-enqueued kernel waits for nothing. It may start at the earliest legal moment."""
        self.dispatcher.offer(command, time + self.sim.latency.launch(command.path))

    def ended(self, command: Command) -> bool:
        """A kernel has ended. Return True to take over retiring it."""
        return False

    @abstractmethod
    def add(self, kernels: list[Command]) -> None:
        """These kernels, in the order of their enqueues, can now be placed."""

    @abstractmethod
    def place(self, now: int) -> Shape | str:
        """Place all that can be. Says what is stuck: a shape with no room, the key of another limit, or ""."""
