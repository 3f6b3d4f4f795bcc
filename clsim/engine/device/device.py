"""A device while it is simulated: its parts, each given the collaborators that it needs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from clsim.engine.clock import Clock
from clsim.engine.commands import Command
from clsim.engine.costs.groups import GroupCosts
from clsim.engine.costs.launches import LaunchCosts
from clsim.engine.device.channels import Channels
from clsim.engine.device.compute_units import ComputeUnits
from clsim.engine.device.copy_engines import CopyEngines
from clsim.engine.device.dispatcher import Dispatcher
from clsim.engine.device.occupancy import Occupancy
from clsim.engine.device.queues import AbsentQueue, DeviceQueue, Owner, TailCallQueue
from clsim.engine.device.rounds import Rounds
from clsim.engine.device.shared_resources import SharedResources
from clsim.engine.device.slots import Slots
from clsim.engine.device.starter import Starter
from clsim.engine.hooks import Hooks
from clsim.model import scenario
from clsim.model.device import Device


class PhysicalDevice(NamedTuple):
    """What a physical device has once, and its sub-devices therefore share."""

    compute_units: int
    copy_engines: CopyEngines
    channels: Channels


class SimulatedDevice:
    """A device or a sub-device: the compute units `units` of a physical device, as `described`."""

    def __init__(
        self,
        name: str,
        described: Device,
        physical: PhysicalDevice,
        units: range,
        shared: SharedResources,
        queues: Mapping[str, scenario.DeviceQueue],
        clock: Clock,
        hooks: Hooks,
    ) -> None:
        self.name = name
        self.described = described
        self.physical = physical
        self.units = units
        self.clock = clock
        self.costs = LaunchCosts(described)
        limits = described.dispatch
        self.slots = Slots(name, Occupancy(described.per_compute_unit, len(units)), hooks)
        self.compute_units = ComputeUnits(self.slots, shared, units.start, GroupCosts(described), clock, hooks)
        self.starter = Starter(limits, self.compute_units, self.costs)
        self.dispatcher = Dispatcher(limits, self.starter, len(units) == physical.compute_units, clock, hooks)
        self.rounds = Rounds(limits, clock, hooks) if limits.policy == "rounds" else None

        owner = Owner(name, described, self.dispatcher, self.costs, clock, hooks)
        kind = TailCallQueue if described.device_queue.held_until == "tail_call" else DeviceQueue
        self.queues = {queue: kind(queue, asked, owner) for queue, asked in queues.items() if described.enqueues}
        self.absent_queue = AbsentQueue(owner)

    def submit(self, kernel: Command) -> None:
        """Run the work-groups of a kernel that is ready. The device stamps START, and wakes its process at END."""
        queue = kernel.queue
        if not isinstance(queue, DeviceQueue):
            self.dispatcher.offer(kernel, kernel.dispatchable)
        elif self.rounds:
            self.rounds.submit(kernel)
        else:
            queue.launch(kernel, kernel.ready)
