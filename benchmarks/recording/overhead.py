"""What `clsim record` costs the host for each launch, and how long a million commands take to record and import.

    python benchmarks/recording/overhead.py [LAUNCHES]

It needs a C compiler, OpenCL's headers and a runtime. The targets are under 2 us for a call, and under a minute and
1 GB for a million commands. A launch here is two calls, and its cost includes what profiling costs the runtime.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from clsim.runtimes import runtime_environment

CLSIM = [sys.executable, "-m", "clsim"]
TIMED_LAUNCHES, ROUNDS = 50_000, 3


def measure(command: list[object], environment: dict[str, str]) -> tuple[str, float, float]:
    """A command's output, its seconds, and the most megabytes that any of its processes held."""
    since = time.perf_counter()
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(list(map(str, command)), env=environment, stdout=subprocess.PIPE, stderr=errors)
        output = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            errors.seek(0)
            sys.exit(f"{command} failed:\n{errors.read().decode()}")
    return output, time.perf_counter() - since, usage.ru_maxrss * 1024 / 1e6


def main(launches: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        program, recording = folder / "launches", folder / "launches.rec"
        subprocess.run(["cc", "-O2", "-o", program, Path(__file__).with_suffix(".c"), "-lOpenCL"], check=True)
        environment = os.environ | runtime_environment(folder, os.environ)
        recorded = [*CLSIM, "record", "-o", recording, "--", program]

        pairs = [
            [float(measure([*command, TIMED_LAUNCHES], environment)[0]) for command in ([program], recorded)]
            for _ in range(ROUNDS)
        ]
        plain, slowed = (statistics.median(times) / 1e3 for times in zip(*pairs, strict=True))
        print(f"A launch takes the host {plain:.2f} us, and {slowed:.2f} us recorded: {slowed - plain:.2f} us more.")
        if not launches:
            return
        _, record_seconds, record_memory = measure([*recorded, launches], environment)
        print(
            f"Recording {launches:,} launches: {record_seconds:.1f} s, {record_memory:.0f} MB of memory, "
            f"a file of {recording.stat().st_size / 1e6:.0f} MB."
        )
        outputs = ["-o", folder / "app.yaml", "--measured", folder / "measured.csv"]
        _, import_seconds, import_memory = measure([*CLSIM, "import", recording, *outputs], environment)
        print(f"Importing them: {import_seconds:.1f} s, {import_memory:.0f} MB of memory.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
