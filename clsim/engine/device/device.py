"""A device while it is simulated: its parts, each given the collaborators that it needs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import simpy

from clsim.engine.commands import Command
from clsim.engine.costs.groups import GroupCosts
from clsim.engine.costs.launches import LaunchCosts
from clsim.engine.device.channels import Channels
from clsim.engine.device.compute_units import ComputeUnits
from clsim.engine.device.copy_engines import CopyEngines, HostMemory
from clsim.engine.device.dispatcher import Dispatcher
from clsim.engine.device.occupancy import Occupancy
from clsim.engine.device.queues import DeviceQueue, TailCallQueue
from clsim.engine.device.schedulers import Rounds, Scheduler
from clsim.engine.device.sharing import Sharing
from clsim.engine.device.shortcut import Shortcut
from clsim.engine.device.slots import Slots
from clsim.engine.device.starter import Starter
from clsim.engine.device.timetable import Timetable
from clsim.engine.hooks import Hooks
from clsim.engine.ledger import Ledger
from clsim.model import scenario
from clsim.model.device import Device


class Board(NamedTuple):
    """What a physical device has once, and its sub-devices therefore share."""

    timetable: Timetable
    sharing: Sharing
    copy_engines: CopyEngines
    channels: Channels

    @classmethod
    def new(cls, described: Device, host_memory: HostMemory, ledger: Ledger, hooks: Hooks) -> Board:
        """The idle board of a device. This starts the SimPy process that serves it."""
        timetable = Timetable(ledger.clock)
        sharing = Sharing(timetable, ledger, hooks)
        return cls(
            timetable, sharing, CopyEngines(described, host_memory, ledger.clock), Channels(described.host_queue)
        )


class SimulatedDevice:
    """A device or a sub-device: the compute units `units` of a board, as `described`."""

    def __init__(
        self,
        name: str,
        described: Device,
        board: Board,
        units: range,
        queues: Mapping[str, scenario.DeviceQueue],
        ledger: Ledger,
        hooks: Hooks,
    ) -> None:
        self.name = name
        self.described = described
        self.board = board
        self.units = units
        self.env = ledger.clock.env
        self.costs = LaunchCosts(described)
        kind = TailCallQueue if described.device_queue.held_until == "tail_call" else DeviceQueue
        self.queues = {
            queue: kind(queue, asked, name, described, ledger.clock, hooks)
            for queue, asked in queues.items()
            if described.enqueues
        }

        timetable = board.timetable
        limits = described.dispatch
        group_costs = GroupCosts(described)
        self.slots = Slots(name, Occupancy(described.per_compute_unit, len(units)), hooks)
        compute_units = ComputeUnits(timetable, self.slots, board.sharing, units.start, group_costs, ledger, hooks)
        self.starter = Starter(limits, self.slots, compute_units, self.costs, group_costs)
        shortcut = Shortcut(self.slots, compute_units, self.starter, group_costs, ledger, hooks)
        self.dispatcher = Dispatcher(timetable, limits, self.slots, self.starter, shortcut, hooks)
        self.scheduler = (
            Rounds(timetable, limits, self.dispatcher, self.costs, hooks)
            if limits.policy == "rounds"
            else Scheduler(self.dispatcher, self.costs)
        )

    def run(self, kernel: Command) -> simpy.Event:
        """Run the work-groups of a kernel that is ready. The device stamps its START and END.

        The event triggers when the last work-group ends, with that time as its value. END may lie a little later.
        """
        if kernel.parent:
            self.scheduler.submit(kernel)
        else:
            self.dispatcher.offer(kernel, kernel.dispatchable)
        kernel.awaited = simpy.Event(self.env)
        return kernel.awaited
