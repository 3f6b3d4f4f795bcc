"""A scenario's host steps as one piece of work, which a user's model enqueues as often as it likes."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any, NamedTuple

import simpy

from clsim.engine.runtime.threads import Request
from clsim.engine.simulation import Simulation
from clsim.errors import InputError, Place
from clsim.model.scenario import Scenario
from clsim.model.steps import Arrivals, Enqueue, Step, walk


class Iteration(NamedTuple):
    """The steps that run once, those of each iteration, and the events that both have under one name."""

    set_up: tuple[Step, ...]
    steps: tuple[Step, ...]
    events: frozenset[str] = frozenset()


def iteration_of(scenario: Scenario) -> Iteration:
    """One request of the scenario's stream, after the steps before that. Without a stream, all its host steps."""
    host = scenario.host
    if not any(isinstance(step, Enqueue) for step in walk(host)):
        raise InputError(
            "the scenario has no host steps that enqueue, to make an iteration of", Place(key="iterations")
        )
    streams = [step for step in walk(host) if isinstance(step, Arrivals)]
    if not streams:
        return Iteration((), host)
    position = next((k for k, step in enumerate(host) if step is streams[0]), None)
    if position is None or len(streams) > 1:
        hint = "Keep one arrivals step, outside any loop."
        raise InputError("it is not clear which requests are the scenario's iteration", streams[-1].place, hint)
    return Iteration(host[:position], streams[0].steps, streams[0].events)


def enqueue(sim: Simulation, iteration: Iteration, index: int) -> simpy.Event:
    """Start an iteration, whose `i` is `index`. The event's value is its status."""
    sim.ledger.spend(Place(key="enqueue_iteration"))

    def process() -> Generator[simpy.Event, Any, Any]:
        yield sim.main_process
        now = sim.clock.now
        request = Request("iterations", index, next(sim.program.numbers), now)
        yield sim.program.serve(request, sim.main_thread, iteration.steps, iteration.events, now)
        events = [command.event for command in request.commands if command.event]
        if wait := sim.ledger.wait(f"iteration {index:,}", events):
            yield wait
        return next((event.status for event in events if event.status), 0)

    return sim.clock.start(process())
