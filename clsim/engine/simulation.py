"""One run: the parts of the engine, wired together around a clock."""

from __future__ import annotations

import functools
from collections.abc import Callable
from math import prod
from typing import TYPE_CHECKING, Any

from clsim.engine.bodies import Body
from clsim.engine.calls import Calls
from clsim.engine.clock import Clock
from clsim.engine.cohorts import Cohort
from clsim.engine.commands import Command
from clsim.engine.compute_units import ComputeUnits
from clsim.engine.dispatcher import Dispatcher
from clsim.engine.host import Host
from clsim.engine.latencies import Latencies
from clsim.engine.lifecycle import Lifecycle
from clsim.engine.observer import Observer
from clsim.engine.queues import DeviceQueue
from clsim.errors import InputError, Place
from clsim.files.limits import COMMANDS, TURNS, WORK_GROUPS
from clsim.model import draws
from clsim.model.checks import check
from clsim.model.expressions import LONGEST_TIME
from clsim.model.frame import Frame, Launch
from clsim.model.scenario import Scenario

if TYPE_CHECKING:
    from clsim.engine.sharing import Sharing

#: Called now and then with the commands completed so far, those enqueued, and the simulated time.
Progress = Callable[[int, int, int], None]


class Simulation:
    def __init__(self, scenario: Scenario, seed: int = 0, run: int = 0, observer: Observer | None = None) -> None:
        check(scenario)
        self.scenario, self.device, self.observer = scenario, scenario.device, observer
        self.is_random = scenario.is_random
        self.commands: list[Command] = []
        self.captured: list[int] = []
        self.most_commands = self.commands_left = COMMANDS.value
        self.groups_left, self.turns_left = WORK_GROUPS.value, TURNS.value
        self.completed = 0
        #: The time that groups have spent on fixed and on shared `compute`.
        self.fixed_time = self.shared_time = 0
        self.bodies: dict[str, Body] = {}

        params: dict[str, Any] = {}
        program = Launch(params, draws.root_path(seed, run))
        for name, value in scenario.params.items():
            params[name] = value.get(Frame(program))

        self.clock = Clock()
        self.latency = Latencies(self.device)
        self.lifecycle = Lifecycle(self)
        self.dispatcher = Dispatcher(self)
        self.units = ComputeUnits(self)
        described = scenario.device_queues if self.device.enqueues else {}
        self.device_queues = {name: DeviceQueue(self, name, queue) for name, queue in described.items()}
        self.calls = Calls(self)
        self.host = Host(self, program)

    @functools.cached_property
    def sharing(self) -> Sharing:
        from clsim.engine.sharing import Sharing

        return Sharing(self)

    def run(self, progress: Progress | None = None) -> None:
        """Until nothing more can happen."""

        def now_and_then() -> None:
            if self.clock.now > 10 * LONGEST_TIME:
                raise self.too_long()
            if progress:
                progress(self.completed, len(self.commands), self.clock.now)

        self.clock.run_out(now_and_then)

    def body(self, kernel: str) -> Body:
        if kernel not in self.bodies:
            self.bodies[kernel] = Body(self, self.scenario.kernels[kernel])
        return self.bodies[kernel]

    def accept(self, command: Command, place: Place) -> None:
        command.id = len(self.commands)
        self.commands.append(command)
        self.commands_left -= 1
        self.groups_left -= command.range.groups
        if self.commands_left < 0 or self.groups_left < 0:
            raise (COMMANDS if self.commands_left < 0 else WORK_GROUPS).exceeded(place)

    def spend(self, place: Place) -> None:
        """Count something that makes no command against the limit on commands."""
        self.commands_left -= 1
        if self.commands_left < 0:
            raise COMMANDS.exceeded(place)

    def take_turns(self, turns: int, place: Place) -> None:
        """Count calls that are about to be considered, whether or not they will be made."""
        self.turns_left -= turns
        if self.turns_left < 0:
            raise TURNS.exceeded(place)

    def work_items(self, group: Cohort, place: Place) -> range:
        """Who takes a turn at a `per: work_item` step. A launch that is too large is refused at its first group."""
        if not group.group and prod(group.launch.range.global_size) > self.turns_left:
            raise TURNS.exceeded(place)
        self.take_turns(group.shape.items, place)
        return range(group.shape.items)

    def too_long(self) -> InputError:
        place = self.scenario.document.place
        return InputError(
            "the run would last for years of simulated time", place, "Check the units of times and rates."
        )
