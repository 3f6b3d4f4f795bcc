"""Measure workloads on the real GPU, into files like those of results/applications.

    python measure.py FOLDER [--check NAME ...] [--time NAME ...] [--patterns NAME ...]

The folder of this script must hold shim.so, host_calls and the libraries that driver.py loads, and the ICD loader must
be one that loads layers. --patterns needs clsim.
"""

import argparse
import concurrent.futures
import csv
import os
import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
WARM_UP, RUNS = 4, 9
PATTERN_RUNS = 5  # as in run.py


def printed(*command, seconds=40, **variables):
    try:
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        return ""
    if done.returncode:
        print(*command, "failed:", done.stderr[-600:], flush=True)
    return done.stdout


def warm_runs(name, **variables):
    """When each run after the warm-up began and ended."""
    output = printed(sys.executable, HERE / "driver.py", name, str(WARM_UP + RUNS), **variables)
    return [tuple(map(int, span)) for span in re.findall(r"^RUN \d+ (\d+) (\d+)", output, re.MULTILINE)][WARM_UP:]


def launches(name, log):
    """The rows of measured.csv. One loader is forced on all libraries, since the shim can serve only one."""
    spans = warm_runs(name, OPENCL_LAYERS=str(HERE / "shim.so"), SHIM_LOG=str(log), LD_PRELOAD="libOpenCL.so.1")
    logged = [row for row in csv.reader(log.read_text().splitlines()) if not row[1].startswith("(")] if spans else []
    log.unlink(missing_ok=True)
    for run, (begin, end) in enumerate(spans):
        own = [row[1:] for row in logged if begin <= int(row[0]) <= end]
        first = min((int(row[3]) for row in own), default=0)
        yield from ([name, run, *row[:3], int(row[3]) - first, int(row[4]) - first] for row in own)


def check(name):
    """This also fills the compilers' caches."""
    output = printed(sys.executable, HERE / "driver.py", name, "2", seconds=30)
    print(name, *re.findall(r"^(?:VERSION|ENERGY|CHECK).*", output, re.MULTILINE), flush=True)
    found = re.search(r"^CHECK (\S+)", output, re.MULTILINE)
    return found and [name, found[1]]


def pattern(name, folder):
    """Record a pattern, and give its unrecorded wall times from before and after."""
    command = HERE / "host_calls", name
    walls = printed(*command, "8").split()[1:]
    printed(sys.executable, "-m", "clsim", "record", "-o", folder / f"{name}.rec.gz", "--", *command, str(PATTERN_RUNS))
    return [[name, run, wall] for run, wall in enumerate(walls + printed(*command, "8").split()[1:])]


def write(path, header, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="", buffering=1) as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header.split())
        writer.writerows(rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    for option in ("--check", "--time", "--patterns"):
        parser.add_argument(option, nargs="*", default=[], metavar="NAME")
    arguments = parser.parse_args()
    folder, timed = arguments.folder, arguments.folder / "timed"
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        checks = list(filter(None, pool.map(check, [*arguments.time, *arguments.check])))
    write(folder / "checks.csv", "program value", checks)
    rows = (row for name in arguments.patterns for row in pattern(name, timed))
    write(timed / "unrecorded.csv", "pattern run wall_ns", rows)
    names = [name for name, *_ in checks if name in arguments.time]
    rows = ([name, run, end - begin] for name in names for run, (begin, end) in enumerate(warm_runs(name)))
    write(folder / "wholes.csv", "program run wall_ns", rows)
    rows = (row for name in names for row in launches(name, folder / "log.csv"))
    write(folder / "measured.csv", "program run kernel global_size local_size start_ns end_ns", rows)


if __name__ == "__main__":
    main()
