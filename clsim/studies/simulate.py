"""Running a scenario, once or many times."""

from __future__ import annotations

import gc
import time
from collections.abc import Callable

from clsim.engine.observer import Observer
from clsim.engine.simulation import Progress, Simulation
from clsim.errors import InputError, Place
from clsim.model.catalog import DeviceLike
from clsim.model.loading import ScenarioLike, Settings, load
from clsim.model.scenario import Scenario
from clsim.timeline.result import Result
from clsim.timeline.run import Run, record


def simulate(
    scenario: ScenarioLike,
    *,
    device: DeviceLike | None = None,
    set: Settings | None = None,
    seed: int = 0,
    runs: int = 1,
    detail: bool = False,
    jobs: int | None = None,
    progress: Callable[[str], None] | None = None,
) -> Result:
    """Simulate a scenario, or whatever `load` makes one from. `device` and `set` are as for `load`.

    `detail` keeps what each work-group of the first run did, for traces and reports. `progress` is called now
    and then with a line that says how far it is. A deadlock or a failed command is a status, not an exception.
    Many runs are shared among `jobs` processes, by default one for each core, unless a body is Python.
    """
    if runs < 1:
        raise InputError(f"there must be at least one run, not {runs}", Place(key="runs"))
    loaded = load(scenario, device=device, set=set)

    def reporter(run: int) -> Progress | None:
        which = f"run {run + 1:,} of {runs:,}: " if runs > 1 else ""
        if progress is None:
            return None
        return lambda done, made, now: progress(f"{which}{done:,} of {made:,} commands done at {now / 1e6:,.3f} ms")

    began = time.perf_counter()
    first = run_once(loaded, seed, 0, detail, reporter(0))
    if runs == 1 or not loaded.is_random:
        others = [first] * (runs - 1)
    elif jobs == 1 or any(kernel.function for kernel in loaded.kernels.values()):  # it may change the caller's data
        others = [run_once(loaded, seed, run, False, reporter(run)) for run in range(1, runs)]
    else:
        from clsim.studies.running.workers import Workers

        cost = time.perf_counter() - began
        with Workers((loaded, seed), jobs) as workers:
            workers.cost = cost
            others = workers.map(_later_run, range(1, runs), progress, "runs after the first")
    return Result(loaded, seed, [first, *others])


def _later_run(shared: tuple[Scenario, int], run: int) -> Run:
    return run_once(*shared, run)


def run_once(
    scenario: Scenario, seed: int = 0, run: int = 0, detail: bool = False, progress: Progress | None = None
) -> Run:
    # A run makes many objects that all stay alive. Looking for garbage among them would be wasted time.
    collecting = gc.isenabled()
    gc.disable()
    try:
        sim = Simulation(scenario, seed, run, Observer() if detail else None)
        sim.run(progress)
        result = record(sim)
        sim.commands.clear()
        return result
    finally:
        if collecting:
            gc.enable()
