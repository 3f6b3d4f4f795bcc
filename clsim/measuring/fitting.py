"""Fitting a device to the suite's measurements, one group of keys at a time, each on the cases that show it."""

from __future__ import annotations

import fnmatch
from collections.abc import Sequence
from typing import Any, NamedTuple

from clsim.measuring.measure import Progress
from clsim.measuring.suite import PARTS
from clsim.model.device import Device
from clsim.model.scenario import Scenario
from clsim.readers.measurements import Measurements
from clsim.studies.comparing.calibration.calibrate import Calibration, calibrate
from clsim.studies.comparing.validate import validate

#: The cases that the costs of kernels and of their launches are fitted on.
KERNEL_CASES = ("places-*", "single-*", "empty-*", "trees-*", "queues-*", "rates-*")
#: On a CPU these join them. On a GPU a launch is never that short, and they would only make the fit slow.
SHORT_CASES = "short-[!m]*"
#: The keys of pageable memory, and the cases that they are fitted on. The others of `transfers` are read from stamps.
_PAGEABLE_KEYS = ("bytes_per_second", "read_scale", "staging_wake")
_PAGEABLE_CASES = (
    *("host-read-*", "host-mix-*", "transfers-mix-*"),
    *(f"transfers-{way}-*-{size * 1024}" for way in ("write", "read") for size in (256, 1024, 4096, 16384)),
)


class MeasuredSet(NamedTuple):
    """Scenarios with their measurements."""

    scenarios: Sequence[Scenario]
    measurements: Measurements

    def only(self, *patterns: str) -> MeasuredSet:
        """The measured scenarios whose names match one of these patterns."""
        everything = self.measurements
        names = {row.scenario for row in everything.rows}
        names = {name for pattern in patterns for name in fnmatch.filter(names, pattern)}
        rows = [row for row in everything.rows if row.scenario in names]
        whole = {run: value for run, value in everything.whole.items() if run[0] in names}
        scenarios = [scenario for scenario in self.scenarios if scenario.name in names]
        return MeasuredSet(scenarios, Measurements(rows, whole, file=everything.file, format=everything.format))


def fit_stage(
    device: Device, cases: MeasuredSet, unseen: MeasuredSet, driver: str, jobs: int | None, tell: Progress, **keys: Any
) -> Calibration:
    """Calibrate on all of `cases`. `keys` are the `fit` and `hold` of `calibrate`."""
    check = (unseen.scenarios, unseen.measurements) if unseen.scenarios else None
    return calibrate(*cases, device=device, check=check, hold_out=0, driver=driver, jobs=jobs, progress=tell, **keys)


def fit_transfers(
    device: Device, cases: MeasuredSet, unseen: MeasuredSet, driver: str, jobs: int | None, tell: Progress
) -> Calibration | None:
    """Refine the rates and times of staged transfers that were read. Without staging there is no need."""
    keys = [key for key in device.settings() if key.removeprefix("transfers.") in _PAGEABLE_KEYS]
    if device.transfers.staging == "none":
        return None
    return fit_stage(device, cases.only(*_PAGEABLE_CASES), unseen.only("transfers-*"), driver, jobs, tell, fit=keys)


def errors_by_part(device: Device, unseen: MeasuredSet) -> dict[str, Any]:
    """For each part of the suite that has cases here, the errors of all values and of the whole run."""
    errors = {}
    for part in PARTS:
        if (own := unseen.only(f"{part}-*")).scenarios:
            compared = validate(*own, device=device).summary
            errors[part] = {key: compared[key] for key in ("all_values", "whole")}
    return errors
