"""Record programs on two cores, and time them with no recorder on two cores and on one.

python measure.py FOLDER [NAME...]    leaves NAME.rec and NAME.json in the folder
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import run

from clsim.runtimes import runtime_environment

RUNS = 15


def others_time():
    """The seconds for which the cores have run other processes than this one's, and those that have passed."""
    user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
    return np.array([(user + nice + system) / os.sysconf("SC_CLK_TCK") - sum(os.times()[:4]), time.monotonic()])


def measure(name, folder):
    """The three processes take turns, since a shared machine's speed drifts. The first turn is a warm-up."""
    plain = [sys.executable, run.__file__, name]
    recorded = [sys.executable, "-m", "clsim", "record", "-o", folder / f"{name}.rec", "--", *plain]
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        sys.exit("This needs two cores.")
    before = others_time()
    with ExitStack() as stack:
        variables = os.environ | runtime_environment(
            Path(stack.enter_context(tempfile.TemporaryDirectory())), os.environ
        )

        def start(command, count):
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            confined = ["taskset", "-c", ",".join(map(str, cores[:count])), *command]
            return stack.enter_context(subprocess.Popen(confined, env=variables, **pipes))

        def once(process):
            time.sleep(0.005)  # The other processes' threads spin for a while before they sleep.
            print(file=process.stdin, flush=True)
            return int(process.stdout.readline())

        processes = {"recorded": start(recorded, 2), "2": start(plain, 2), "1": start(plain, 1)}
        for process in processes.values():
            process.stdout.readline()
        rounds = [{key: once(process) for key, process in processes.items()} for _ in range(1 + RUNS)][1:]
    others, elapsed = others_time() - before
    if others > 0.1 * elapsed:
        print(f"Other processes took {others / elapsed:.0%} of a core. Measure {name} again.", file=sys.stderr)
    (folder / f"{name}.json").write_text(json.dumps({cores: [each[cores] for each in rounds] for cores in "21"}))


if __name__ == "__main__":
    for name in sys.argv[2:] or run.programs():
        measure(name, Path(sys.argv[1]))
