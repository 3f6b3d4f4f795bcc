"""A scenario's devices, queues and kernels, on a user's own SimPy environment."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Mapping
from typing import Any

import simpy

from clsim.engine import commands
from clsim.engine.clock import ScaledClock
from clsim.engine.observer import Observer
from clsim.engine.runtime import threads
from clsim.engine.simulation import Simulation
from clsim.errors import InputError, Place
from clsim.files.nodes import Node
from clsim.model.catalog import DeviceLike
from clsim.model.draws import checked_seed
from clsim.model.expressions import FINE_TIME, fixed
from clsim.model.loading import Settings
from clsim.model.steps import Arrivals, walk
from clsim.sources.loading import SourceLike, load_for_model
from clsim.system.iterations import enqueue, iteration_of
from clsim.system.queues import Queue
from clsim.timeline.result import Result
from clsim.timeline.run import record


class System:
    """Puts the devices and queues of a scenario on `env`, so that your own SimPy processes can enqueue its kernels.

    `scenario`, `device`, `set`, `seed` and `detail` are as for `simulate`, but the scenario needs no `host` steps.
    If it has some, they run beside your processes, or with `iterations` each time that you call `enqueue_iteration`.
    `time_unit` is what 1 means in `env.now` and `env.timeout`, such
    as `"1ms"`. Run the environment as you always do, and then ask for the `result`.
    """

    def __init__(
        self,
        env: simpy.Environment,
        scenario: SourceLike,
        *,
        device: DeviceLike | None = None,
        set: Settings | None = None,
        seed: int = 0,
        detail: bool = False,
        time_unit: str = "1ns",
        iterations: bool = False,
    ) -> None:
        if not isinstance(env, simpy.Environment):
            raise InputError(f"expected a simpy.Environment, but found a {type(env).__name__}", Place(key="env"))
        unit = fixed(Node.of(time_unit, Place(key="time_unit")), FINE_TIME)
        if not unit:
            raise InputError("the unit must be longer than 0", Place(key="time_unit"))
        loaded = load_for_model(scenario, device, set)
        self._seed = checked_seed(seed)
        self._clock = ScaledClock(env, unit, loaded.document.place)
        self._iteration = iteration_of(loaded) if iterations else None
        self._iterations = itertools.count()
        steps = self._iteration.set_up if self._iteration else loaded.host
        self._sim = Simulation(loaded, self._seed, 0, Observer() if detail else None, self._clock, steps)
        self._queues: dict[commands.Queue, Queue] = {
            queue: Queue(self._sim, queue) for queue in self._sim.platform.all_queues
        }
        self._arrivals: Counter[str] = Counter()
        self._own_streams = {step.name for step in walk(steps) if isinstance(step, Arrivals)}
        #: The scenario's params, with times in nanoseconds.
        self.params: Mapping[str, Any] = self._sim.main_thread.launch.params

    def queue(self, name: str | None = None) -> Queue:
        """The host queue of this name, by default the first.

        Where its device has several copies, `"work[2]"` is the queue of one. A plain `"work"` is that of the copy
        with the fewest unfinished commands at this moment, the lowest of equals.
        """
        if not isinstance(name, str | None):
            hint = "For one copy of a queue, write its index in the name, as in 'work[1]'."
            raise InputError(f"expected the name of a host queue, but found {name!r}", Place(key="queue"), hint)
        platform = self._sim.platform
        copies = platform.queues.get(name or next(iter(platform.queues)))
        if copies is None:
            return self._queues[platform.queue(self._sim.main_thread, name, Place(key="queue"))]
        loads = [
            (sum(self._queues[queue].unfinished for queue in copy.context.host_queues), self._queues[copy].unfinished)
            for copy in copies
        ]
        return self._queues[copies[loads.index(min(loads))]]

    def enqueue_iteration(self) -> simpy.Event:
        """Run the scenario's host steps once, or those of one request if it has `arrivals`. It needs `iterations`.

        The event triggers when the steps have ended and their commands have finished. Its value is 0, or the status
        of a command that failed. Of several copies of a device, an iteration takes the least loaded.
        """
        if self._iteration is None:
            hint = "Make the system with iterations=True."
            raise InputError("the scenario's host steps run by themselves", Place(key="enqueue_iteration"), hint)
        return enqueue(self._sim, self._iteration, next(self._iterations))

    def request(self, stream: str = "requests") -> Request:
        """Note that a request arrives now. The result has the statistics of each `stream` under `arrivals`."""
        self._sim.ledger.spend(Place(key="request"))
        stream = str(stream)
        if stream in self._own_streams:
            raise InputError(f"the scenario has an arrivals step named '{stream}' too", Place(key="request"))
        noted = threads.Request(stream, self._arrivals[stream], 0, self._clock.now)
        noted.is_ended_by_model = True
        self._arrivals[stream] += 1
        self._sim.program.requests.append(noted)
        return Request(noted, self._clock)

    def result(self) -> Result:
        """The usual `Result`, of all that has happened so far.

        If the environment was stopped with work under way, the result says so and its figures leave that work out.
        """
        run = record(self._sim)
        if run.status != "deadlock" and any(queue.unfinished for queue in self._queues.values()):
            run = run._replace(cut_short=True)  # A call that has not been made yet has left no command.
        return Result(self._sim.scenario, self._seed, [run])


class Request:
    """Something that your model serves. Made by `System.request`; end it with `finish` or `reject`."""

    def __init__(self, noted: threads.Request, clock: ScaledClock) -> None:
        self._noted = noted
        self._clock = clock

    def finish(self) -> None:
        """It is served. Its latency is the time from its arrival until now."""
        self._must_be_open()
        self._noted.returned = self._clock.now

    def reject(self) -> None:
        """It is turned away. It has no latency, and counts under `rejected`."""
        self._must_be_open()
        self._noted.is_rejected = True

    def _must_be_open(self) -> None:
        noted = self._noted
        if noted.is_rejected or noted.returned != commands.UNSET:
            raise InputError(f"request {noted.index:,} of '{noted.stream}' was finished or rejected before")
