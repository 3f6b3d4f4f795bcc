"""Pairing measurements with what a scenario predicts: the error measure that `validate` and `calibrate` share.

On both sides a kernel's value is the mean over its launches in a run, and then the median over runs.
"""

from __future__ import annotations

import math
import statistics
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from clsim.errors import InputError, Place, listed
from clsim.model.scenario import Scenario
from clsim.readers.measurements import Measurements, Row, Whole, named_as
from clsim.studies.simulate import simulate
from clsim.timeline.commands import Column
from clsim.timeline.result import records
from clsim.timeline.run import Run
from clsim.timeline.summary import merged_warnings, rows_by_name, worst_status
from clsim.trace.times import simulated_times

END = "end_minus_start_ns"
COMPLETE = "complete_minus_start_ns"
#: Stands for the kernel of captured pairs that have no name.
CAPTURES = "(captures)"
RANDOM_RUNS = 15


class Value(NamedTuple):
    """A measured time. `spread` is a share of it: half the runs' interquartile range, or with one run the
    standard deviation of its launches."""

    ns: float
    spread: float | None


class Kernel(NamedTuple):
    """A kernel's measured launches in a run, and its values by the name of their column."""

    launches: float
    values: dict[str, Value]


class Case(NamedTuple):
    """A scenario and its measurements. With a `root`, the whole is that kernel's COMPLETE−START."""

    scenario: Scenario
    kernels: dict[str, Kernel]
    whole: Value | None
    root: str | None
    counts_launches: bool


class Prediction(NamedTuple):
    """`launches` has each run's count, for the measured kernels and any other that ran."""

    values: dict[tuple[str, str], float]
    whole: float | None
    launches: dict[str, list[int]]
    status: str
    failed_enqueues: float
    warnings: list[str]


def match(scenarios: Sequence[Scenario], measured: Measurements) -> list[Case]:
    """The scenarios that have a measured kernel. There is at least one, or this raises an error."""
    rows: dict[str, list[Row]] = {}
    wholes: dict[str, list[Whole]] = {}
    for row in measured.rows:
        rows.setdefault(row.scenario, []).append(row)
    for (name, _), whole in measured.whole.items():
        wholes.setdefault(name, []).append(whole)
    if list(rows) == [""] and len(scenarios) > 1:
        message = f"these measurements name no scenario, and there are {len(scenarios)} to choose from"
        raise InputError(message, Place(measured.file), f"For example, add: --scenario {scenarios[0].name}")
    cases = []
    for scenario in scenarios:
        name = scenario.name if scenario.name in rows or len(scenarios) > 1 else ""
        kernels = _kernels(named_as(rows.get(name, []), scenario.kernels))
        if any(kernel == CAPTURES or kernel in scenario.kernels for kernel in kernels):
            cases.append(Case(scenario, kernels, *_whole(wholes.get(name, [])), measured.counts_launches))
    if not cases:
        raise InputError("no measurement matches a scenario", Place(measured.file), _mismatch(scenarios, rows))
    return cases


def _mismatch(scenarios: Sequence[Scenario], rows: dict[str, list[Row]]) -> str:
    for scenario in scenarios:
        if own := rows.get(scenario.name) or rows.get(""):
            measured = listed([row.kernel for row in own])
            return f"Measured kernels: {measured}. Those of '{scenario.name}': {listed(list(scenario.kernels))}."
    return f"Measured scenarios: {listed(list(rows))}. Simulated: {listed([each.name for each in scenarios])}."


def _kernels(rows: Sequence[Row]) -> dict[str, Kernel]:
    by_name: dict[str, list[Row]] = {}
    for row in rows:
        by_name.setdefault(row.kernel or CAPTURES, []).append(row)
    kernels = {}
    for name, runs in by_name.items():
        values = {END: _value([row.end_minus_start_ns for row in runs], runs[0].deviation_ns)}
        if complete := [row.complete_minus_start_ns for row in runs if row.complete_minus_start_ns is not None]:
            values[COMPLETE] = _value(complete)
        kernels[name] = Kernel(statistics.median_low(row.launches + row.set_aside for row in runs), values)
    return kernels


def _whole(runs: Sequence[Whole]) -> tuple[Value | None, str | None]:
    if not runs:
        return None, None
    root = statistics.mode(whole.root for whole in runs)
    return _value([whole.ns for whole in runs if whole.root == root]), root


def _value(runs: Sequence[float], deviation: float | None = None) -> Value:
    median = statistics.median(runs)
    if len(runs) > 1:
        low, _, high = statistics.quantiles(runs, method="inclusive")
        deviation = (high - low) / 2
    return Value(median, None if deviation is None else deviation / max(median, 1))


def error(predicted: float, measured: float) -> float:
    """Signed, as a share of the measurement. One of 0 counts as 1 ns, which is the least that a timer tells."""
    return (predicted - measured) / max(measured, 1)


def predict(
    case: Case, seed: int, runs: int | None, progress: Callable[[str], None] | None = None, with_warnings: bool = False
) -> Prediction:
    """Unless `runs` is given, a scenario that draws random numbers is run `RANDOM_RUNS` times.

    The runs' warnings take a summary of them, which a fit's many trials do without.
    """
    runs = (RANDOM_RUNS if case.scenario.is_random else 1) if runs is None else runs
    result = simulate(case.scenario.profiled(), seed=seed, runs=runs, progress=progress)
    simulated: list[Row] = []
    launches: dict[str, list[int]] = {}
    wholes = []
    for number, run in enumerate(records(result)):
        compared = _compared_rows(case, run)
        for name, rows in compared.items():
            launches.setdefault(name, [0] * runs)[number] = len(rows)
        times = simulated_times(run, {name: rows for name, rows in compared.items() if name in case.kernels})
        simulated += [Row.of("", number, name, own) for name, own in times.items()]
        wholes.append(_predicted_whole(case, run))
    known = [whole for whole in wholes if not math.isnan(whole)]
    return Prediction(
        {
            (name, column): kernel.values[column].ns
            for name, kernel in _kernels(simulated).items()
            for column in case.kernels[name].values
        },
        statistics.median(known) if known else None,
        launches,
        worst_status(records(result)),
        result.failed_enqueues,
        result.summary["warnings"] if with_warnings else [],
    )


def warnings_of_runs(cases: Sequence[Case], predictions: Sequence[Prediction]) -> list[str]:
    """Each warning of the scenarios' runs once."""
    return merged_warnings([(case.scenario.name, own.warnings) for case, own in zip(cases, predictions, strict=True)])


def _compared_rows(case: Case, run: Run) -> dict[str, Column]:
    """Captured pairs stand for the launches that the scenario captures, or if it captures none, could capture."""
    by_name = rows_by_name(run.commands)
    if case.counts_launches and CAPTURES not in case.kernels:
        return by_name
    for name, rows in by_name.items():
        if len(captured := np.intersect1d(rows, run.captured)):
            by_name[name] = captured
    if CAPTURES not in case.kernels:
        return by_name
    kernels = np.flatnonzero(run.commands["kind"] == "kernel")
    choices = (run.captured, kernels[run.commands["depth"][kernels] > 0], kernels)
    named = {name: rows for name, rows in by_name.items() if name in case.kernels}
    return named | {CAPTURES: next((rows for rows in choices if len(rows)), kernels)}


def _predicted_whole(case: Case, run: Run) -> float:
    commands = run.commands
    if case.whole is None or run.status != "complete" or not len(commands["id"]):
        return math.nan
    if case.root is None:
        has_complete = any(COMPLETE in kernel.values for kernel in case.kernels.values())
        return float(commands["complete_ns" if has_complete else "end_ns"].max() - commands["queued_ns"].min())
    # A table of means does not say which kernel is the root: the longest is taken for it, and may not be.
    roots = np.flatnonzero((commands["depth"] == 0) & (commands["kind"] == "kernel"))
    return float(commands[COMPLETE][roots[0]]) if commands["kernel"][roots].tolist() == [case.root] else math.nan
