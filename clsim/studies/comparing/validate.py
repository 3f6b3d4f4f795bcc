"""Comparing predictions with measurements."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from clsim.errors import InputError, Place, listed
from clsim.files.text import StrPath
from clsim.model.catalog import DeviceLike
from clsim.model.loading import Settings
from clsim.model.scenario import Scenario
from clsim.readers import stamps
from clsim.readers.measurements import Measurements, read_measurements
from clsim.sources.loading import SourceLike, load_all
from clsim.studies.comparing import gate
from clsim.studies.comparing.matching import (
    CAPTURES,
    COMPLETE,
    END,
    Case,
    Prediction,
    Value,
    error,
    match,
    predict,
    warnings_of_runs,
)
from clsim.timeline.display import Displayed
from clsim.timeline.inputs import describe_inputs
from clsim.timeline.summary import Summary
from clsim.trace.names import names_a_device

FORMAT = 1
Scenarios = SourceLike | Sequence[SourceLike]
Measured = Measurements | StrPath


class Validation(Displayed):
    """What `clsim.validate` gives back. `summary` is what `--json` prints; errors in it are shares: 0.05 is 5%."""

    _COMMAND = "validate"

    def __init__(self, summary: Summary) -> None:
        self.summary = summary

    def __repr__(self) -> str:
        overall = self.summary["all_values"]
        mean = f", mean error {overall['mean']:.1%}" if overall["count"] else ""
        return f"<Validation of {overall['count']:,} values{mean}: {'passed' if self.passed else 'FAILED'}>"

    @property
    def passed(self) -> bool:
        """Whether every scenario completed, something was compared, and `max_error`, if given, was met."""
        return bool(self.summary["passed"])

    def to_pandas(self) -> Any:
        """A row for each compared value: `summary["values"]`."""
        import pandas

        return pandas.DataFrame(self.summary["values"])


def validate(
    scenarios: Scenarios,
    measured: Measured,
    *,
    device: DeviceLike | None = None,
    set: Settings | None = None,
    seed: int = 0,
    runs: int | None = None,
    max_error: float | None = None,
    progress: Callable[[str], None] | None = None,
) -> Validation:
    """Compare one or more scenarios with a file of measurements, a profiler's trace or a recording.

    `max_error`, such as 0.05, limits the mean error of all values, the error weighted by time, and the error of each
    scenario's whole. With it, differing launch counts, failed enqueues and measured work that the scenario lacks fail
    too. A scenario with distributions is run 15 times unless `runs` says otherwise.
    """
    if max_error is not None and not max_error >= 0:
        raise InputError(f"{max_error} is not a share of 0 or more", Place(key="max_error"))
    loaded = load_scenarios(scenarios, device, set)
    measurements = load_measurements(measured, loaded)
    cases = match(loaded, measurements)
    predictions = []
    for done, case in enumerate(cases):
        if progress:
            progress(f"{done:,} of {len(cases):,} scenarios")
        predictions.append(predict(case, seed, runs, progress if len(cases) == 1 else None, with_warnings=True))
    summary = {
        "format": FORMAT,
        "devices": list(dict.fromkeys(case.scenario.device_label for case in cases)),
        "measurements": {"file": measurements.file, "format": measurements.format},
        "inputs": [describe_inputs(case.scenario, seed) for case in cases],
        **errors_of(cases, predictions),
        "unmatched": _unmatched(loaded, measurements, cases, predictions),
        "set_aside": measurements.set_aside,
        "max_error": max_error,
    }
    faults = gate.faults(summary, _lacking(loaded, summary["unmatched"]))
    warnings = _warnings(summary, measurements, cases, predictions)
    return Validation(summary | {"passed": not faults, "faults": faults, "warnings": warnings})


def load_scenarios(sources: Scenarios, device: DeviceLike | None, settings: Settings | None) -> list[Scenario]:
    """Every scenario of one source or of a list of them, each loaded as by `load_all`."""
    each = sources if isinstance(sources, Sequence) and not isinstance(sources, str | Mapping) else [sources]
    return [scenario for source in each for scenario in load_all(source, device=device, set=settings)]


def load_measurements(measured: Measured, scenarios: Sequence[Scenario]) -> Measurements:
    """The measurements of a file, or those that were given.

    All devices of a trace count as one program, unless the scenarios are named after them, as an import names them.
    """
    if isinstance(measured, Measurements):
        return measured
    return read_measurements(measured, together=not any(names_a_device(each.name) for each in scenarios))


def errors_of(cases: Sequence[Case], predictions: Sequence[Prediction]) -> Summary:
    """Each pair of a prediction and a measurement, and their statistics."""
    values = []
    counts = []
    scenarios: list[Summary] = []
    for case, predicted in zip(cases, predictions, strict=True):
        name = case.scenario.name
        for kernel, measured in case.kernels.items():
            launches = predicted.launches.get(kernel, [0])
            about = {"scenario": name, "kernel": kernel}
            numbers = {"predicted_launches": statistics.mean(launches), "measured_launches": measured.launches}
            values += [
                about | {"value": column} | _pair(predicted.values[kernel, column], value) | numbers
                for column, value in measured.values.items()
                if (kernel, column) in predicted.values
            ]
            if kernel in case.scenario.kernels and _counts_differ(launches, measured.launches, case.counts_launches):
                counts.append(about | numbers)
        whole = _pair(predicted.whole, case.whole) if predicted.whole is not None and case.whole else None
        scenarios.append(
            {"scenario": name, "status": predicted.status, "failed_enqueues": predicted.failed_enqueues, "whole": whole}
        )
    return {
        "all_values": _statistics(values),
        "end_minus_start": _statistics([value for value in values if value["value"] == END]),
        "complete_minus_start": _statistics([value for value in values if value["value"] == COMPLETE]),
        "whole": _statistics([scenario["whole"] for scenario in scenarios if scenario["whole"]]),
        "weighted_error": gate.weighted_error(values),
        "values": values,
        "scenarios": scenarios,
        "differing_launches": counts,
    }


def _pair(predicted: float, measured: Value) -> Summary:
    return {
        "predicted_ns": predicted,
        "measured_ns": measured.ns,
        "error": error(predicted, measured.ns),
        "spread": measured.spread,
    }


def _counts_differ(predicted: Sequence[int], measured: float, counted: bool) -> bool:
    """A count that depends on draws may be off by as much as chance explains."""
    if not counted:
        return not any(predicted)
    return abs(measured - statistics.mean(predicted)) > 4 * statistics.pstdev(predicted)


def _statistics(pairs: Sequence[Summary]) -> Summary:
    if not pairs:
        return {"count": 0} | dict.fromkeys(("median", "mean", "p90", "worst", "bias", "spread"))
    signed = np.array([pair["error"] for pair in pairs])
    sizes = np.abs(signed)
    spreads = [pair["spread"] for pair in pairs if pair["spread"] is not None]
    return {
        "count": len(pairs),
        "median": float(np.median(sizes)),
        "mean": float(sizes.mean()),
        "p90": float(np.percentile(sizes, 90)),
        "worst": float(sizes.max()),
        "bias": float(signed.mean()),
        "spread": statistics.median(spreads) if spreads else None,
    }


def _unmatched(
    scenarios: Sequence[Scenario], measured: Measurements, cases: Sequence[Case], predictions: Sequence[Prediction]
) -> Summary:
    matched = {case.scenario.name for case in cases}
    names = dict.fromkeys(row.scenario or "(unnamed)" for row in measured.rows)
    if len(scenarios) == 1 and scenarios[0].name not in names:
        names.pop("(unnamed)", None)
    only_measured = []
    only_predicted = []
    for case, predicted in zip(cases, predictions, strict=True):
        about = {"scenario": case.scenario.name}
        only_measured += [about | {"kernel": name} for name in case.kernels if (name, END) not in predicted.values]
        only_predicted += [about | {"kernel": name} for name in predicted.launches if name not in case.kernels]
    return {
        "scenarios_not_simulated": [name for name in names if name not in matched],
        "scenarios_not_measured": [scenario.name for scenario in scenarios if scenario.name not in matched],
        "kernels_not_simulated": only_measured,
        "kernels_not_measured": only_predicted,
    }


def _lacking(scenarios: Sequence[Scenario], unmatched: Summary) -> list[str]:
    """The measured scenarios that belong to what was simulated, and yet have no partner.

    A table may hold other experiments than those asked for. The scenarios of a trace are the devices of one program.
    """
    names = {scenario.name for scenario in scenarios}
    return [
        name
        for name in unmatched["scenarios_not_simulated"]
        if name in names or (len(names) > 1 and names_a_device(name))
    ]


def _warnings(
    summary: Summary, measured: Measurements, cases: Sequence[Case], predictions: Sequence[Prediction]
) -> list[str]:
    warnings = gate.lost_work(summary) if summary["max_error"] is None else []
    unknown = [entry["scenario"] for entry in summary["scenarios"] if not entry["whole"]]
    if unknown and summary["max_error"] is not None:
        warnings.append(
            f"The whole of {listed(unknown)} could not be compared, so the limit holds only the kernels' own times. "
            "A trace, a recording or a whole_ns column gives the whole."
        )
    if measured.set_aside:
        warnings.append(f"Measured launches were set aside: {stamps.describe(measured.set_aside)}.")
    for case, predicted in zip(cases, predictions, strict=True):
        if CAPTURES in case.kernels:
            warnings.append(
                f"The {case.kernels[CAPTURES].launches:,} measured pair(s) name no kernel. Their mean is compared with "
                f"that of {predicted.launches[CAPTURES][0]:,} launch(es) of '{case.scenario.name}': those that it "
                "captures, or if it captures none, those that it could."
            )
    return warnings + warnings_of_runs(cases, predictions) + measured.notes
