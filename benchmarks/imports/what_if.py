"""Do imported causes survive a change? python benchmarks/imports/what_if.py writes results/imports/README.md again."""

from __future__ import annotations

import functools
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import profilers
from random_programs import Seen, observe, random_change, random_program, settings, simulate

import clsim

#: The import was developed on the seeds below 1,000.
SEEDS = range(1000, 1200)
_HERE = "../../benchmarks/imports"
RECORDER = "`clsim record`"


class Profiler(NamedTuple):
    write: Callable[[list[Seen], Path], None]
    has_calls: bool
    records: str


PROFILERS = {
    RECORDER: Profiler(profilers.recording, True, "all calls, and what they cost"),
    "Nsight Systems, SQLite": Profiler(profilers.nsight_systems, True, "calls, what each waits for, wait lists"),
    "Kineto, with synchronisation": Profiler(profilers.kineto, True, "the same"),
    "Kineto": Profiler(functools.partial(profilers.kineto, has_syncs=False), True, "calls"),
    "Intercept Layer, with calls": Profiler(profilers.intercept_layer, True, "calls"),
    "CSV of stamps": Profiler(profilers.stamps_csv, False, "QUEUED"),
    "Nsight Systems, CSV": Profiler(profilers.nsight_csv, False, "the order of the calls"),
}


class Trial(NamedTuple):
    seed: int
    profiler: str
    change: str
    error: float  # of the imported scenario's makespan after the change
    effect: float  # the error of an answer that ignored the change


def trials(seeds: Iterable[int], names: Iterable[str] = PROFILERS) -> list[Trial]:
    """For each seed one program and one change, through each of these profilers."""
    found = []
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder, "trace")
        scenario = Path(folder, "app.yaml")
        for seed in seeds:
            program = random_program(seed)
            change = random_change(program, seed)
            run = observe(program)
            truth = simulate(program, change).makespan_ns
            effect = abs(max(seen.end for seen in run) - min(seen.since for seen in run) - truth) / truth
            for name in names:
                PROFILERS[name].write(run, trace)
                clsim.import_trace(trace, scenario, device=program.size)
                changes = settings(program, change)
                if name == RECORDER and change.kind == "host":  # it knows the calls' costs as the device's
                    device = clsim.load(scenario).device
                    keys = ("latency.host_enqueue", "latency.host_wake")
                    changes |= {f"device.{key}": f"{round(device.get(key) * change.factor)}ns" for key in keys}
                predicted = clsim.simulate(scenario, set=changes).makespan_ns
                found.append(Trial(seed, name, change.kind, abs(predicted - truth) / truth, effect))
    return found


def figures(errors: Iterable[float]) -> tuple[float, float, float]:
    """The median, the 90th percentile and the worst."""
    median, high, worst = np.quantile(list(errors), [0.5, 0.9, 1]).tolist()
    return median, high, worst


def _cells(errors: Iterable[float]) -> str:
    return " | ".join(f"{figure:.1%}" for figure in figures(errors))


def report(found: list[Trial]) -> str:
    lines = [
        "# What-ifs on imported traces",
        "",
        "`python benchmarks/imports/what_if.py` writes this page. All of its data is simulated: it shows how well an",
        "import recovers a program's causes, and not how well clsim describes hardware.",
        "",
        f"Each of {len(SEEDS)} [random programs]({_HERE}/random_programs.py) is simulated, and its stamps are written",
        f"as each [profiler]({_HERE}/profilers.py) would write them. That trace is imported, with only the size of its",
        "device. One change, by a factor of 1/4, 1/2, 2 or 4, is then made to both the program and the import. The",
        "error is that of the import's makespan. The import was developed on other programs of the same generator.",
        "",
        "| Trace | Records, beside START and END | Median | 90th percentile | Worst |",
        "| --- | --- | --- | --- | --- |",
    ]
    for name, profiler in PROFILERS.items():
        errors = [trial.error for trial in found if trial.profiler == name]
        lines.append(f"| {name} | {profiler.records} | {_cells(errors)} |")
    lines.append(f"| For scale: ignoring the change | | {_cells(trial.effect for trial in found)} |")
    lines += ["", "| Change to | Host calls | Median | 90th percentile | Worst |", "| --- | --- | --- | --- | --- |"]
    for has_calls in (True, False):
        own = [trial for trial in found if PROFILERS[trial.profiler].has_calls == has_calls]
        for change in sorted({trial.change for trial in own}):
            errors = [trial.error for trial in own if trial.change == change]
            lines.append(f"| {change} | {'recorded' if has_calls else 'not recorded'} | {_cells(errors)} |")
    lines += [
        "",
        "The large errors for compute units come from kernels whose work-groups differ, which no trace shows.",
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(__file__).parents[2].joinpath("results/imports/README.md").write_text(report(trials(SEEDS)))
