"""Try every file in a folder of real traces: python .ci/traces.py FOLDER

A timeline must import, replay within 2%, and end a kernel later on a device of one work-group. A file whose name
marks it as a summary or as rounded must be refused for that cause. What lies in `clinfo/` must give devices.
"""

import re
import sys
import tempfile
from pathlib import Path
from statistics import mean

import clsim
from clsim.readers.devices.clinfo import read_clinfo
from clsim.readers.devices.clinfo_device import device_from_clinfo
from clsim.readers.measurements import read_measurements

MOST_ERROR = 0.02
CAUSES = {r"report|summary|_cq\b": "no timeline", r"rounded": "timestamps are ruined"}


def replay(trace: Path, folder: Path) -> tuple[bool, str]:
    clsim.import_trace(trace, folder / "app.yaml", measured=folder / "measured.csv")
    measured = read_measurements(folder / "measured.csv")
    errors, wholes, is_sound = [], [], True
    for scenario in clsim.load_all(folder / "app.yaml"):
        name = scenario.name if (scenario.name, 0) in measured.whole else ""
        result = clsim.simulate(scenario)
        for row in (row for row in measured.rows if row.scenario == name):
            durations = result.commands.of(row.kernel)["end_minus_start_ns"]
            errors.append(abs(durations.mean() / row.end_minus_start_ns - 1))
            is_sound &= len(durations) == row.launches
        wholes.append(abs(result.makespan_ns / measured.whole[name, 0].ns - 1))
        smallest = clsim.simulate(scenario, set={"device.compute_units": 1, "device.per_compute_unit.work_groups": 1})
        # Not the makespan: a program that is bound by its host can hide slower kernels.
        is_sound &= bool((smallest.commands["end_ns"] > result.commands["end_ns"]).any())
    figures = f"mean error {mean(errors):.3%}, worst {max(errors):.3%}, whole {max(wholes):.3%}"
    return is_sound and max(mean(errors), *wholes) <= MOST_ERROR, figures


def check(path: Path, name: str) -> tuple[bool, str]:
    cause = next((cause for pattern, cause in CAUSES.items() if re.search(pattern, name)), None)
    try:
        if path.parent.name == "clinfo":
            devices = [device_from_clinfo(limits) for limits in read_clinfo(path)]
            return True, ", ".join(device.name for device in devices)
        with tempfile.TemporaryDirectory() as folder:
            is_good, figures = replay(path, Path(folder))
        return is_good and cause is None, figures
    except clsim.InputError as error:
        return cause is not None and cause in error.message, f"refused: {error.message}"


def main(folder: Path) -> int:
    paths = sorted(path for path in folder.rglob("*") if path.is_file() and path.suffix != ".md")
    failures = 0
    for path in paths:
        name = path.relative_to(folder).as_posix()
        is_good, detail = check(path, name)
        print(f"{'ok  ' if is_good else 'FAIL'} {name}: {detail}")
        failures += not is_good
    print(f"{len(paths)} files, {failures} failed")
    return int(failures > 0 or not paths)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
