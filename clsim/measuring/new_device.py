"""From an unknown device to a calibrated file, and its error on cases that the fit never saw."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from clsim.errors import InputError, Place, suggest
from clsim.files.output import check_outputs, write_text
from clsim.files.text import StrPath
from clsim.measuring.commands_file import read_commands, write_commands
from clsim.measuring.driver.measure import measure_driver_keys
from clsim.measuring.fitting import MeasuredSet, errors_by_part, fit_device, stages
from clsim.measuring.hardware import Hardware, pick_hardware
from clsim.measuring.measure import RUNS, TIME_LIMIT, Progress, check_settings, measure_on
from clsim.measuring.microbenchmarks.measure import measure_work_keys
from clsim.measuring.readings import Readings, typical_runs
from clsim.measuring.runner import Failure
from clsim.measuring.structure import starting_device, with_unmeasured
from clsim.measuring.suite import PARTS, Suite, parts_for
from clsim.model.catalog import load_device
from clsim.model.device import Device
from clsim.model.device_file import write_device
from clsim.model.dump import dump
from clsim.model.loading import load, load_all
from clsim.readers.measurements import read_measurements, write_measurements

CASES = 30
_SETS = ("calibration", "validation")
_COMMANDS = "calibration-commands.csv"
#: The parts whose keys are read off timings of their own, and the files that keep those.
_READ_OFF = {"work": (measure_work_keys, "microbenchmarks.csv"), "driver": (measure_driver_keys, "driver.csv")}
_FILES = (
    "start.yaml",
    _COMMANDS,
    *(file for _, file in _READ_OFF.values()),
    *(f"{name}.{suffix}" for name in _SETS for suffix in ("yaml", "csv")),
)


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
    from the parts that the device can run, and each has `cases` unseen cases. The other arguments are those of
    `measure`.
    """
    check_settings(runs, time_limit)
    if cases < 1:
        raise InputError(f"there must be at least one case, not {cases}", Place(key="cases"))
    check_outputs([output])
    hardware = pick_hardware(backend, on, clock=clock)
    tell = progress or (lambda line: None)
    chosen = _parts(hardware, [parts] if isinstance(parts, str) else parts)
    folder = _folder(Path(output))
    summary = measure_suite(hardware, Suite(hardware, chosen, seed), cases, folder, runs, time_limit, tell)
    if not summary.pop("kept"):
        return MeasuredDevice(None, summary | {"calibration": None, "readings": {}, "unseen": {}})
    made = fit_suite(hardware, Path(output), folder, summary, jobs, tell)
    for part, (measure_keys, file) in _READ_OFF.items():
        if made.device and part in chosen:
            try:
                write_device(output, measure_keys(hardware, made.device, folder / file, tell), named=False)
                made.device = load_device(output)
            except InputError as error:
                made.summary["failures"].append(Failure(part, error.message)._asdict())
    return made


def measure_suite(
    hardware: Hardware, suite: Suite, cases: int, folder: Path, runs: int, time_limit: float, tell: Progress
) -> dict[str, Any]:
    """Measure the suite, and keep it in `folder` unless one of its two sets failed altogether, as `kept` tells."""
    sets = dict(zip(_SETS, (suite.calibration((cases + 1) // 2), suite.validation(cases)), strict=True))
    # One process measures both sets, so that they share the rate of the clock or the loop.
    scenarios = [load(document) for documents in sets.values() for document in documents]
    measured = measure_on(hardware, scenarios, suite.seed, runs, time_limit, tell)
    summary = {"format": 1, "hardware": hardware.summary, "parts": list(suite.parts), "folder": str(folder)}
    summary |= {"failures": measured.summary["failures"], "kept": False}
    if not measured.measurements:
        return summary
    everything = MeasuredSet(scenarios, measured.measurements)
    kept = {name: everything.only(*(document["name"] for document in documents)) for name, documents in sets.items()}
    if not all(part.scenarios for part in kept.values()):
        return summary
    folder.mkdir(exist_ok=True)
    for name, documents in sets.items():
        write_text(folder / f"{name}.yaml", "---\n".join(map(dump, documents)))
        write_measurements(folder / f"{name}.csv", kept[name].measurements)
    sweeps = {document["name"] for document in suite.calibration(0)}
    write_commands(folder / _COMMANDS, typical_runs(each for each in measured.commands if each.scenario in sweeps))
    return summary | {"kept": True}


def read_suite(folder: Path) -> tuple[MeasuredSet, MeasuredSet, Readings]:
    """What `measure_suite` has kept: the cases to fit on, the unseen ones, and the stamps of the sweeps.

    The files of scenarios may have been gzipped since.
    """
    cases, unseen = (
        MeasuredSet(load_all(min(folder.glob(f"{name}.yaml*"))), read_measurements(folder / f"{name}.csv"))
        for name in _SETS
    )
    return cases, unseen, Readings(read_commands(folder / _COMMANDS))


def fit_suite(
    hardware: Hardware, output: Path, folder: Path, summary: dict[str, Any], jobs: int | None, tell: Progress
) -> MeasuredDevice:
    """Fit a device to what `measure_suite` has kept, and write it to `output`. `summary` is what that returned."""
    cases, unseen, readings = read_suite(folder)
    read = readings.keys()
    start = starting_device(hardware, *cases, tell, read)
    write_device(folder / "start.yaml", start)
    driver = f"{hardware}, {hardware.limits.driver}"
    recipe = stages(start, list(read), hardware.limits.type == "CPU")
    calibration = fit_device(start, recipe, cases, unseen, driver, jobs, tell)
    write_device(output, with_unmeasured(calibration.device, hardware), named=False)
    device = load_device(output)
    fitted = {number["key"] for number in calibration.summary["numbers"]}
    found = {"calibration": calibration.summary, "readings": {key: read[key] for key in read if key not in fitted}}
    return MeasuredDevice(device, summary | found | {"unseen": errors_by_part(device, unseen)})


def _parts(hardware: Hardware, wanted: Sequence[str]) -> list[str]:
    possible = parts_for(hardware)
    for part in wanted:
        if part not in PARTS:
            raise InputError(f"the suite has no part '{part}'", Place(key="parts"), suggest(part, PARTS))
        if part in ("trees", "short"):
            hardware.require_device_enqueue(Place(key="parts"))
        if part not in possible:
            message = f"the part '{part}' needs {PARTS[part].needs}, and cannot be measured on {hardware}"
            raise InputError(message, Place(key="parts"), f"It can run {', '.join(possible)}.")
    if "work" in wanted:
        wanted = [*wanted, "rates"]  # That part finds the memory's bandwidth, of which the cost model takes shares.
    if "driver" in wanted:
        wanted = [*wanted, "host"]  # And that one the profiled latencies, of which the unprofiled ones are shares.
    return [part for part in possible if part in wanted or not wanted]


def _folder(output: Path) -> Path:
    folder = output.with_name(f"{output.stem}-data")
    if folder.is_dir():
        check_outputs([folder / name for name in _FILES])
    elif folder.exists():
        raise InputError("this file is where the suite's folder would go", Place(str(folder)), "Give another output.")
    return folder
