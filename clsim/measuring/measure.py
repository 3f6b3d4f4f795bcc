"""Measuring scenarios on a real device."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from clsim.errors import InputError, Place
from clsim.files.output import check_outputs
from clsim.files.text import StrPath
from clsim.measuring import cuda_runner
from clsim.measuring.child import Stopped, working_on
from clsim.measuring.hardware import Hardware, pick_hardware
from clsim.measuring.plan import Plan, Program
from clsim.measuring.planner import make_plan
from clsim.measuring.runner import Failure, Job, Stamped
from clsim.model.loading import Settings
from clsim.model.scenario import Scenario
from clsim.readers.measurements import Measurements, Row, Whole, write_measurements
from clsim.studies.comparing.validate import Scenarios, load_scenarios
from clsim.timeline.inputs import describe_inputs

RUNS, TIME_LIMIT = 15, 60.0
_LEAST_BUILD_LIMIT = 300.0
Progress = Callable[[str], None]


@dataclass(frozen=True, repr=False)
class Measured:
    """Made by `clsim.measure`. `summary` is what `--json` prints.

    `measurements` is for `validate` and `calibrate`. It is None if no scenario could be measured.
    """

    measurements: Measurements | None
    summary: dict[str, Any]
    #: The generated OpenCL C or CUDA.
    source: str
    #: The four stamps of each kernel and transfer that the host enqueued, in every run.
    commands: Sequence[Stamped] = ()

    def __repr__(self) -> str:
        kernels, failures = len(self.summary["kernels"]), len(self.summary["failures"])
        return f"<Measured on {self.summary['hardware']['name']!r}: {kernels:,} kernel(s), {failures:,} failure(s)>"

    def to_pandas(self) -> Any:
        """A row for each scenario, run and kernel. It needs pandas."""
        import pandas

        rows = self.measurements.rows if self.measurements else []
        return pandas.DataFrame([row[:6] for row in rows], columns=Row._fields[:6])


def measure(
    scenario: Scenarios,
    output: StrPath | None = None,
    *,
    on: str | int | None = None,
    backend: str = "opencl",
    set: Settings | None = None,
    seed: int = 0,
    runs: int = RUNS,
    time_limit: float = TIME_LIMIT,
    clock: bool = True,
    progress: Progress | None = None,
) -> Measured:
    """Run every scenario of a file on a real device, and write to `output` the CSV that `validate` reads.

    `on` is the device's number or a part of its name. Run k has the draws of `simulate`'s run k for this seed.
    `time_limit` is in seconds, for all runs of one scenario. Without `clock`, times are a calibrated loop.
    A scenario that hangs, or in which an enqueue fails, is left out and listed in `summary["failures"]`.
    """
    check_settings(runs, time_limit)
    scenarios = load_scenarios(scenario, None, set)
    check_outputs([output], [file for found in scenarios for file in found.files])
    measured = measure_on(pick_hardware(backend, on, clock=clock), scenarios, seed, runs, time_limit, progress)
    measured.summary["inputs"] = [describe_inputs(each, seed) for each in scenarios]
    if output and measured.measurements:
        write_measurements(output, measured.measurements)
    return measured


def check_settings(runs: int, limit: float) -> None:
    if runs < 1:
        raise InputError(f"there must be at least one run, not {runs}", Place(key="runs"))
    if not limit > 0:
        raise InputError(f"it must be more than 0 seconds, not {limit:g}", Place(key="time_limit"))


def measure_on(
    hardware: Hardware, scenarios: Sequence[Scenario], seed: int, runs: int, limit: float, progress: Progress | None
) -> Measured:
    tell = progress or (lambda line: None)
    program = Program()
    plans = _plans(hardware, scenarios, program, seed, runs, tell)
    rows: list[Row] = []
    whole: dict[tuple[str, int], Whole] = {}
    failures: list[Failure] = []
    commands: list[Stamped] = []
    tell("compiling")
    with (
        tempfile.TemporaryDirectory(prefix="clsim-measure-", ignore_cleanup_errors=True) as folder,
        working_on(Job(hardware, program, plans, runs, folder)) as receive,
    ):
        try:
            source = receive(max(limit, _LEAST_BUILD_LIMIT))
        except Stopped as cause:
            raise InputError(f"the program cannot be built for {hardware}: {cause}") from None
        for done, name in enumerate(names := list(plans)):
            tell(f"scenario {done + 1:,} of {len(names):,}")
            try:
                report = receive(limit)
            except Stopped as cause:  # the device may be in any state now
                failures.append(Failure(name, str(cause)))
                failures += [Failure(later, f"it was not tried after '{name}'") for later in names[done + 1 :]]
                break
            rows += report.rows
            whole |= report.whole
            failures += report.failures
            commands += report.commands
    summary = {
        "format": 1,
        "hardware": hardware.summary,
        "runs": runs,
        "seed": seed,
        "kernels": _medians(rows),
        "failures": [failure._asdict() for failure in failures],
    }
    return Measured(Measurements(rows, whole, format="measurement") if rows else None, summary, source, commands)


def _plans(
    hardware: Hardware, scenarios: Sequence[Scenario], program: Program, seed: int, runs: int, tell: Progress
) -> dict[str, list[Plan]]:
    if not scenarios:
        raise InputError("there is no scenario to measure")
    plans: dict[str, list[Plan]] = {}
    for scenario in scenarios:
        if scenario.name in plans:
            raise InputError(f"two scenarios are named '{scenario.name}'", scenario.document.place)
        plans[scenario.name] = []
        for run in range(runs if scenario.usage.draws else 1):
            tell(f"planning {scenario.name}")
            plans[scenario.name].append(plan := make_plan(scenario, hardware, program, seed, run))
            if hardware.backend == "cuda":
                cuda_runner.check_plan(plan)
    return plans


def _medians(rows: list[Row]) -> list[dict[str, Any]]:
    by_kernel: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        by_kernel.setdefault((row.scenario, row.kernel), []).append(row)
    summaries = []
    for (scenario, kernel), runs in by_kernel.items():
        columns = {name: [getattr(row, name) for row in runs] for name in Row._fields[3:6]}
        medians = {name: None if None in values else median(values) for name, values in columns.items()}
        summaries.append({"scenario": scenario, "kernel": kernel, **medians})
    return summaries
