"""From an unknown device to a calibrated file, and its error on cases that the fit never saw."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from clsim.errors import InputError, Place, suggest
from clsim.files.output import check_outputs, write_text
from clsim.files.text import StrPath
from clsim.hardware.measuring.hardware import Hardware, pick_hardware
from clsim.hardware.measuring.measure import RUNS, TIME_LIMIT, Progress, check_settings, measure_on
from clsim.hardware.measuring.structure import starting_device
from clsim.hardware.measuring.suite import PARTS, Document, Suite, parts_for
from clsim.model.device import Device
from clsim.model.loading import load, load_all
from clsim.studies.comparing.calibration.calibrate import calibrate
from clsim.studies.comparing.validate import validate
from clsim.traces.device_file import write_device
from clsim.traces.measurements import Measurements, read_measurements, write_measurements

CASES = 30
_SETS = ("calibration", "validation")
_FILES = ("start.yaml", *(f"{name}.{suffix}" for name in _SETS for suffix in ("yaml", "csv")))


class MeasuredDevice:
    """What `clsim.measure_device` gives back: the fitted `device`, and the `summary` that `--json` prints.

    `device` is None if too little could be measured; `summary["failures"]` says why.
    """

    def __init__(self, device: Device | None, summary: dict[str, Any]) -> None:
        self.device, self.summary = device, summary

    def __repr__(self) -> str:
        return f"<MeasuredDevice {self.summary['hardware']['name']!r}: {'fitted' if self.device else 'FAILED'}>"


def measure_device(
    output: StrPath,
    *,
    on: str | int | None = None,
    backend: str = "opencl",
    parts: Sequence[str] = (),
    cases: int = CASES,
    seed: int = 0,
    runs: int = RUNS,
    time_limit: float = TIME_LIMIT,
    clock: bool = True,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> MeasuredDevice:
    """Run the built-in suite on a real device, fit a device to it, and write that to `output`.

    The suite, its measurements and the start of the fit are kept in a folder beside it, STEM-data. `parts` picks
    from trees, queues and rates; each has `cases` unseen cases. The other arguments are those of `measure`.
    """
    check_settings(runs, time_limit)
    if cases < 1:
        raise InputError(f"there must be at least one case, not {cases}", Place(key="cases"))
    check_outputs([output])
    hardware, tell = pick_hardware(backend, on, clock=clock), progress or (lambda line: None)
    chosen, folder = _parts(hardware, [parts] if isinstance(parts, str) else parts), _folder(Path(output))
    suite = Suite(hardware, chosen, seed)
    sets = dict(zip(_SETS, (suite.calibration((cases + 1) // 2), suite.validation(cases)), strict=True))

    # One process measures both sets, so that they share the rate of the clock or the loop.
    everything = [load(document) for documents in sets.values() for document in documents]
    measured = measure_on(hardware, everything, seed, runs, time_limit, tell)
    failures = measured.summary["failures"]
    summary = {"format": 1, "hardware": hardware.summary, "parts": chosen, "folder": str(folder), "failures": failures}
    kept = {name: _only(measured.measurements, documents) for name, documents in sets.items()}
    if not all(part.rows for part in kept.values()):
        return MeasuredDevice(None, summary | {"calibration": None, "unseen": {}})
    folder.mkdir(exist_ok=True)
    for name, documents in sets.items():
        write_text(folder / f"{name}.yaml", yaml.safe_dump_all(documents, sort_keys=False, default_flow_style=None))
        write_measurements(folder / f"{name}.csv", kept[name])
    return _fit(hardware, Path(output), folder, summary, jobs, tell)


def _fit(
    hardware: Hardware, output: Path, folder: Path, summary: dict[str, Any], jobs: int | None, tell: Progress
) -> MeasuredDevice:
    sweeps, unseen = ((folder / f"{name}.yaml", folder / f"{name}.csv") for name in _SETS)
    start = starting_device(hardware, load_all(sweeps[0]), read_measurements(sweeps[1]), tell)
    write_device(folder / "start.yaml", start)
    driver = f"{hardware}, {hardware.limits.driver}"
    calibration = calibrate(*sweeps, device=start, check=unseen, driver=driver, jobs=jobs, progress=tell)
    calibration.write(output)
    errors, scenarios, measurements = {}, load_all(unseen[0], device=output), read_measurements(unseen[1])
    for part in summary["parts"]:
        names = {row.scenario for row in measurements.rows if row.scenario.startswith(part)}
        if own := [scenario for scenario in scenarios if scenario.name in names]:
            compared = validate(own, measurements).summary
            errors[part] = {key: compared[key] for key in ("all_values", "whole")}
    return MeasuredDevice(scenarios[0].device, summary | {"calibration": calibration.summary, "unseen": errors})


def _parts(hardware: Hardware, wanted: Sequence[str]) -> list[str]:
    possible = parts_for(hardware)
    for part in wanted:
        if part not in PARTS:
            raise InputError(f"the suite has no part '{part}'", Place(key="parts"), suggest(part, PARTS))
        if part == "trees":
            hardware.require_device_enqueue(Place(key="parts"))
        if part not in possible:
            raise InputError(f"'{part}' cannot be measured with CUDA", Place(key="parts"), "Use --backend opencl.")
    return [part for part in possible if part in wanted or not wanted]


def _folder(output: Path) -> Path:
    folder = output.with_name(f"{output.stem}-data")
    if folder.is_dir():
        check_outputs([folder / name for name in _FILES])
    elif folder.exists():
        raise InputError("this file is where the suite's folder would go", Place(str(folder)), "Give another output.")
    return folder


def _only(measurements: Measurements | None, documents: list[Document]) -> Measurements:
    names, found = {document["name"] for document in documents}, measurements or Measurements([])
    whole = {run: value for run, value in found.whole.items() if run[0] in names}
    return Measurements([row for row in found.rows if row.scenario in names], whole)
