"""Predict large sizes from counts at three small ones, and judge that against an H100.

    python accuracy.py FOLDER [NAME...] [--count] [--write]

Recordings are kept in FOLDER. `--count` also counts the first large size, which tells the error of the extrapolation
from that of the cost model. `--write` writes results/sizes/README.md.
"""

import argparse
import csv
import statistics
import subprocess
import sys
from pathlib import Path

import clsim

HERE = Path(__file__).parent
RESULTS = HERE.parents[1] / "results" / "sizes"
DEVICE = "nvidia-h100-opencl"
sys.path.insert(0, str(HERE))
from programs import PROGRAMS  # noqa: E402


def counted(folder, name, n):
    path = folder / f"{name}{n}.rec"
    if not path.exists():
        program = [sys.executable, HERE / "programs.py", name, str(n)]
        command = [sys.executable, "-m", "clsim", "record", "--count", "--as", DEVICE, "-o", path, "--", *program]
        subprocess.run(command, check=True, capture_output=True)
    return path


def kernel_time(scenario, name, **settings):
    return int(clsim.simulate(scenario, set=settings).commands.of(name)["end_minus_start_ns"].sum())


def rows(folder, name, measured, with_counts):
    _, small, large = PROGRAMS[name]
    scenario = folder / f"{name}.yaml"
    try:
        clsim.import_trace([counted(folder, name, n) for n in small], scenario, size={"n": small}, range="next_run")
    except clsim.InputError as refusal:
        yield name, small[-1], None, None, None, f"refused: {refusal.message}"
        return
    for n in large:
        from_counts = None
        if with_counts and n == large[0]:
            clsim.import_trace(counted(folder, name, n), folder / "large.yaml", range="next_run")
            from_counts = kernel_time(folder / "large.yaml", name)
        yield name, n, kernel_time(scenario, name, **{"params.n": n}), measured.get((name, n)), from_counts, ""


def line(name, n, predicted, measured, from_counts, remark):
    errors = (f"{predicted / other - 1:+z.0%}" if other else "" for other in (measured, from_counts))
    times = (f"{ns / 1e3:,.0f}" if ns else "" for ns in (predicted, measured))
    return f"| `{name}` | {PROGRAMS[name][1][-1]:,} | {n:,} | {remark or ' | '.join([*times, *errors])} |"


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=list(PROGRAMS))
    parser.add_argument("--count", action="store_true")
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    arguments.folder.mkdir(exist_ok=True)
    with (RESULTS / "h100.csv").open() as file:
        measured = {(row["program"], int(row["n"])): float(row["ns"]) for row in csv.DictReader(file)}
    found = []
    for name in arguments.names:
        for row in rows(arguments.folder, name, measured, arguments.count):
            print(line(*row), flush=True)
            found.append(row)
    errors = [abs(predicted / ns - 1) for _, _, predicted, ns, _, _ in found if ns]
    summary = (
        f"Of {len(errors)} predictions, {sum(error <= 0.2 for error in errors)} are within 20%. The median error is "
        f"{statistics.median(errors or [0]):.0%}, and the largest {max(errors, default=0):.0%}."
    )
    print(summary)
    if arguments.write:
        page = [
            "# Sizes beyond those that were counted\n",
            "Written by `benchmarks/sizes/accuracy.py`. Each program is counted at three small sizes and imported with",
            "`--size`. Times are sums of END−START. `h100.csv` has those of an H100 with NVIDIA's OpenCL, from",
            "`programs.py --measure`. The last column compares with a prediction from counts at the large size.\n",
            "The programs were written to develop `--size`. No number was fitted to their measured times.\n",
            f"{summary}\n",
            "| Program | Largest counted n | n | Predicted, µs | Measured, µs | Error | Against counts |",
            "| --- | ---: | ---: | ---: | ---: | ---: | ---: |",
            *(line(*row) for row in found),
        ]
        (RESULTS / "README.md").write_text("\n".join(page) + "\n", "utf-8")


if __name__ == "__main__":
    main()
