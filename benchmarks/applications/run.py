"""Count third-party applications and everyday host calls on a CPU, and predict a warm run of each on an H200.

    python benchmarks/applications/run.py [--python PYTHON] [--keep FOLDER] [--write] [NAME ...]

PYTHON is an interpreter with requirements.txt installed. With no names it takes all. A recording that FOLDER holds
already is used again. It prints a row for each, and --write puts them into results/applications. It exits with 1 if a
workload gets no answer, computes a wrong result, or makes other launches than it does on the H200.
"""

import argparse
import csv
import functools
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from page import RESULTS, Row, write_results

import clsim
from clsim.readers.recording import rows as layout
from clsim.readers.recording.container import open_recording
from clsim.trace.calls import Kind

HERE = Path(__file__).parent
DEVICE = "nvidia-h200-opencl"
RUNS = 3  # the last is predicted
PATTERN_RUNS = 5
#: Workloads whose launches depend on how atomics and rounding fall out, and so differ between runs on the GPU too.
CHAOTIC = ("mm_", "cle_label")
TOLERANCE = 0.001  # of a result, against the GPU's
UNSEEN = ["blas_gemv", "cle_filter", "cle_label", "cv_contrast", "cv_flow", "pcl_arrays", "tg_attention", "vcl_cg"]
LIBRARIES = {"bc": "templates.cpp", "vcl": "solver.cpp"}


@functools.cache
def table(name, key):
    """The rows of a file of measurements, by the column that names their workload."""
    rows = defaultdict(list)
    with open(RESULTS / name, encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            rows[row[key]].append(row)
    return dict(rows)


def median_wall(rows):
    return round(statistics.median(int(row["wall_ns"]) for row in rows))


def measured_runs(name):
    runs = defaultdict(list)
    for row in table("measured.csv", "program")[name]:
        runs[row["run"]].append(row)
    return list(runs.values())


def compiled(source, folder, *options):
    """A program or library of this folder, compiled once."""
    built = folder / ("lib{}.so" if "-shared" in options else "{}").format(Path(source).stem)
    if not built.exists():
        compiler = "c++" if source.endswith(".cpp") else "cc"
        subprocess.run([compiler, "-O2", *options, HERE / source, "-o", built, "-lOpenCL"], check=True)
    return built


def count(name, command, folder):
    """The recording of a command, and what the command printed."""
    recording, log = folder / f"{name}.rec", folder / f"{name}.log"
    if not recording.exists():
        libraries = ":".join(filter(None, [str(folder), os.environ.get("LD_LIBRARY_PATH")]))
        environment = os.environ | {"MARK": "1", "LD_LIBRARY_PATH": libraries}
        counted = [sys.executable, "-m", "clsim", "record", "--count", "--as", DEVICE, "-o", recording, "--", *command]
        with log.open("wb") as output:
            status = subprocess.run(counted, env=environment, stdout=output, stderr=output, cwd=folder).returncode
        if status:
            recording.unlink(missing_ok=True)
            raise RuntimeError(f"it ended with status {status}:\n{log.read_text(errors='replace')[-1500:]}")
    return recording, log.read_text(errors="replace")


def predict(recording, mark, folder):
    """The simulated run from one launch of the kernel `mark` to the next, and the same with profiling."""
    scenario = folder / f"{recording.name.partition('.')[0]}.{'timed.' * (recording.suffix == '.gz')}yaml"
    clsim.import_trace(recording, scenario, range=mark)
    loaded = clsim.load(scenario)
    return clsim.simulate(loaded), loaded


def answer(group, name, result, measured_ns, start_ns=0):
    summary = result.summary
    low, high = summary.get("makespan_range_ns") or (None, None)
    row = Row(group, name, measured_ns, summary["makespan_ns"] - start_ns)
    row.low_ns, row.high_ns = (None if end is None else max(round(end - start_ns), 1) for end in (low, high))
    row.parts = " ".join(f"{part}={round(ns)}" for part, ns in (summary.get("makespan_parts_ns") or {}).items())
    return row


def kernels_of(result):
    commands = result.commands
    return np.flatnonzero((commands["kind"] == "kernel") & (commands["kernel"] != "zz_mark"))


def application(name, python, folder):
    if source := LIBRARIES.get(name.partition("_")[0]):
        compiled(source, folder, "-shared", "-fPIC")
    recording, printed = count(name, [python, HERE / "driver.py", name, str(RUNS)], folder)
    result, scenario = predict(recording, "zz_mark:1", folder)
    # The marking kernel comes first, and the program's clock starts once it is complete.
    row = answer(
        "unseen" if name in UNSEEN else "application",
        name,
        result,
        median_wall(table("wholes.csv", "program")[name]),
        result.commands["complete_ns"][0],
    )
    if name not in table("measured.csv", "program"):
        return row
    runs = measured_runs(name)
    row.measured_kernels_ns = round(
        statistics.median(sum(int(launch["end_ns"]) - int(launch["start_ns"]) for launch in run) for run in runs)
    )
    profiled = clsim.simulate(scenario.profiled())
    own = kernels_of(profiled)
    row.kernels_ns = int((profiled.commands["end_ns"] - profiled.commands["start_ns"])[own].sum())
    row.launches = len(own)
    made = launches(recording)
    row.other_launches = min(
        max((made - there).total(), (there - made).total())
        for there in (
            Counter((each["kernel"], each["global_size"], each["local_size"]) for each in run) for run in runs
        )
    )
    if name in table("checks.csv", "program"):
        expected = table("checks.csv", "program")[name][0]
        found = float(re.search(r"^CHECK (\S+)", printed, re.MULTILINE)[1])
        row.is_right = abs(found / float(expected["value"]) - 1) <= TOLERANCE
    return row


def launches(recording):
    """The launches between the two marks, as shim.c names them."""

    file = open_recording(recording)
    names = {note["id"]: note["name"] for note in file.notes("kernel")}
    shapes = {
        shape["id"]: (
            names[shape["kernel"]],
            *(
                "x".join(str(n) for n in shape[key][: shape["dimensions"]] if n)
                for key in ("global_size", "local_size")
            ),
        )
        for shape in file.table("shapes", layout.SHAPE)
    }
    calls = file.table("calls", layout.CALL)
    made = [shapes[each] for each in calls["detail"][(calls["kind"] == Kind.KERNEL) & (calls["result"] == 0)]]
    first, last = (at for at, launch in enumerate(made) if launch[0] == "zz_mark")
    return Counter(made[first + 1 : last])


def pattern(name, folder):
    """A row from counts, and one from a recording of times on the GPU if there is one."""
    recording, _ = count(name, [compiled("host_calls.c", folder), name, str(PATTERN_RUNS)], folder)
    mark = f"next_run:{PATTERN_RUNS - 1}"
    found = [
        answer(
            "counted", name, predict(recording, mark, folder)[0], median_wall(table("host_calls.csv", "pattern")[name])
        )
    ]
    if (timed := RESULTS / "timed" / f"{name}.rec.gz").exists():
        unrecorded = median_wall(table("timed/unrecorded.csv", "pattern")[name])
        found.append(answer("timed", name, predict(timed, mark, folder)[0], unrecorded))
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*")
    parser.add_argument("--python", default=sys.executable, help="the interpreter that runs the applications")
    parser.add_argument("--keep", type=Path, help="a folder for the recordings and scenarios")
    parser.add_argument("--write", action="store_true", help="write results/applications")
    arguments = parser.parse_args()
    applications, patterns = table("wholes.csv", "program"), table("host_calls.csv", "pattern")
    if unknown := set(arguments.names) - {*applications, *patterns}:
        parser.error(f"no workload is called {', '.join(sorted(unknown))}")
    rows = []
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)).absolute()
        folder.mkdir(exist_ok=True)
        for name in arguments.names or [*applications, *patterns]:
            try:
                found = pattern(name, folder) if name in patterns else [application(name, arguments.python, folder)]
            except (RuntimeError, clsim.InputError) as error:
                print(f"{name} has no answer: {error}", file=sys.stderr)
                failures += 1
                continue
            for row in found:
                print(row, flush=True)
                failures += row.is_right is False or bool(row.other_launches and not name.startswith(CHAOTIC))
            rows += found
    if arguments.write:
        write_results(rows)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
