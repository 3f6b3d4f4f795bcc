"""One run of a scenario: its devices, queues and host program, on a SimPy environment."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from functools import partial
from typing import Any

import simpy
from simpy.core import EmptySchedule, Infinity

from clsim.engine.clock import END_OF_TIME, Clock
from clsim.engine.hooks import Hooks
from clsim.engine.ledger import Ledger
from clsim.engine.programs.bodies import KernelBody
from clsim.engine.programs.concurrent import ConcurrentProgram
from clsim.engine.programs.host import Thread
from clsim.engine.runtime.host_calls import HostCalls
from clsim.engine.runtime.platform import Platform
from clsim.model import draws
from clsim.model.checks import check
from clsim.model.frame import Frame, Launch
from clsim.model.scenario import Scenario

#: Called now and then with the commands completed so far, those enqueued, and the simulated time.
Progress = Callable[[int, int, int], None]
_STEPS_BETWEEN_REPORTS = 1000


class Simulation:
    """One run of a scenario.

    Making it starts the processes. They run when the clock's environment does, which by default is a new one.
    """

    def __init__(
        self, scenario: Scenario, seed: int = 0, run: int = 0, hooks: Hooks | None = None, clock: Clock | None = None
    ) -> None:
        check(scenario)
        self.scenario = scenario
        self.hooks = hooks or Hooks()
        self.clock = clock or Clock(simpy.Environment(), scenario.document.place)
        self.ledger = Ledger(self.clock)
        self.platform = Platform(scenario, partial(KernelBody, scenario), self.ledger, self.hooks)
        self.host = HostCalls(self.platform, self.ledger, self.hooks)
        self.program = ConcurrentProgram(scenario, self.host, self.ledger, self.hooks)
        self.main_thread = main_thread(scenario, seed, run)
        self.clock.start(self.program.run_and_release(self.main_thread, scenario.host))

    def run(self, progress: Progress | None = None) -> None:
        """Run until nothing more can happen."""
        env = self.clock.env
        step = env.step
        if progress is None:
            env.run()
        while progress and env.peek() < Infinity:
            with contextlib.suppress(EmptySchedule):
                for _ in range(_STEPS_BETWEEN_REPORTS):
                    step()
            progress(self.ledger.completed, len(self.ledger.commands), self.clock.now)
        if self.clock.now > END_OF_TIME:
            raise self.clock.too_long()


def main_thread(scenario: Scenario, seed: int, run: int) -> Thread:
    """The host's first thread, with the scenario's params drawn for this run."""
    params: dict[str, Any] = {}
    program = Launch(params, draws.root_path(seed, run))
    for name, value in scenario.params.items():
        params[name] = value.get(Frame(program))
    return Thread(program, 0)
