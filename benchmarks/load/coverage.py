"""How often clsim's 95% intervals under load hold the true value. Writes README.md beside this file.

python benchmarks/load/coverage.py [--seeds N] [--simulated N]
"""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from queues import Queue

import clsim
from clsim.studies.running import run_length
from clsim.studies.running.workers import Workers
from clsim.timeline.load import Stream
from clsim.timeline.run import Requests

RUNS = 10
COUNT = 600
FIRST_SEED = 3000
LOADS = (0.5, 0.7, 0.8, 0.9, 0.95)
KINDS = ((1, True), (4, True), (1, False))
SIMULATED = (Queue(1, True, 0.5), Queue(4, True, 0.5), Queue(1, False, 0.6))
HEADER = (
    "| Queue | Load | Seeds | Requests a run | Warned | Mean | p99 | Mean, unwarned | p99, unwarned | Both, tripled |"
)


def by_recursion(queue: Queue, seed: int, runs: int = RUNS) -> dict[str, Any]:
    """The entry of `arrivals` from clsim's own analysis and lengthening, with requests from the recursion."""
    most = run_length.MOST_EFFORT / (runs * (COUNT + COUNT // 20))
    factor = 1.0
    while True:
        times = [queue.requests((seed, run), round(COUNT * factor)) for run in range(runs)]
        numbers = np.arange(len(times[0][0]))
        requests = [Requests(arrived, done, done, numbers, numbers) for arrived, done in times]
        stream = Stream("r", requests, is_steady=True, is_random=True)
        if (following := run_length.next_factor(factor, stream.shortfall, most)) == factor:
            return stream.summary()
        factor = following


def by_simulation(queue: Queue, seed: int) -> dict[str, Any]:
    """The same entry from clsim itself."""
    entry: dict[str, Any] = clsim.simulate(queue.scenario(COUNT), seed=seed, runs=RUNS, jobs=1).summary["arrivals"][0]
    return entry


def tally(queue: Queue, entries: Iterable[dict[str, Any]]) -> Counter[str]:
    """How many entries carry a warning, and how many intervals hold the true value."""
    truth = {"mean": queue.mean(), "p99": queue.percentile(99)}
    counts: Counter[str] = Counter()
    for entry in entries:
        warned = not (entry["long_enough"] and entry["stable"])
        latency = entry["latency_ns"]
        errors = {
            name: abs(true - latency[name]) / (latency[f"{name}_ci95"][1] - latency[name])
            for name, true in truth.items()
        }
        counts.update(seeds=1, warned=warned, requests=entry["measured_requests"], tripled=max(errors.values()) <= 3)
        counts.update({name: error <= 1 and not warned for name, error in errors.items()})
    return counts


def _row(_: None, task: tuple[Queue, int, bool]) -> str:
    queue, seeds, is_simulated = task
    counts = tally(
        queue,
        (
            (by_simulation if is_simulated else by_recursion)(queue, seed)
            for seed in range(FIRST_SEED, FIRST_SEED + seeds)
        ),
    )
    unwarned = seeds - counts["warned"]
    cells = [
        queue.name,
        f"{queue.load:g}",
        f"{seeds}",
        f"{counts['requests'] / seeds:,.0f}",
        f"{counts['warned'] / seeds:.1%}",
    ]
    cells += [f"{(counts[name] + counts['warned']) / seeds:.1%}" for name in ("mean", "p99")]
    cells += [f"{counts[name]} of {unwarned}" if unwarned else "-" for name in ("mean", "p99")]
    return f"| {' | '.join(cells)} | {counts['tripled'] / seeds:.1%} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200, help="for each queue, by the recursion")
    parser.add_argument("--simulated", type=int, default=30, help="for each queue, through the simulator")
    arguments = parser.parse_args()
    tasks = [(Queue(*kind, load), arguments.seeds, False) for kind in KINDS for load in LOADS]
    split = len(tasks)
    tasks += [(queue, arguments.simulated, True) for queue in SIMULATED]
    with Workers(None) as workers:
        rows = workers.map(_row, tasks)
    head = [HEADER, "|---" * (HEADER.count("|") - 1) + "|"]
    tables = {"recursion": "\n".join(head + rows[:split]), "simulated": "\n".join(head + rows[split:])}
    folder = Path(__file__).parent
    text = (folder / "README.template").read_text("utf-8").format(runs=RUNS, count=COUNT, **tables)
    (folder.parents[1] / "results/load/README.md").write_text(text, "utf-8")


if __name__ == "__main__":
    main()
