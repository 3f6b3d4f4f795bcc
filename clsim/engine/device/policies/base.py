"""What the dispatcher asks of a policy."""

from __future__ import annotations

from abc import ABC, abstractmethod

from clsim.engine.commands import Command
from clsim.engine.device.slots import Slots
from clsim.engine.device.starter import Starter
from clsim.engine.groups import Footprint
from clsim.model.device_keys import Dispatch


class Policy(ABC):
    """Holds the dispatchable kernels of one priority, and chooses whose work-groups take the free slots."""

    #: Whether a new kernel always waits behind those that are waiting already.
    keeps_order = False

    def __init__(self, limits: Dispatch, slots: Slots, starter: Starter) -> None:
        self.limits = limits
        self.slots = slots
        self.occupancy = slots.occupancy
        self.starter = starter

    @abstractmethod
    def add(self, kernel: Command) -> None:
        """The kernel has become dispatchable."""

    @abstractmethod
    def dispatch(self, now: int) -> Footprint | str:
        """Start all the work-groups that can be.

        Returns what holds up the rest: a footprint with no room, the device key of another limit, or "" if nothing.
        """

    def has_thief(self, unit: int) -> bool:
        """Whether another compute unit would steal new work from this one."""
        return False

    def refilling_kernel(self) -> Command | None:
        """The kernel whose next work-groups, in order, will get every slot that comes free, if there is one."""
        return None
