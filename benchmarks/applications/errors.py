"""Write the errors of launches and transfers, from which answers take their range.

    python benchmarks/applications/errors.py

Each pattern of host_calls.c, as run.py --write last predicted it from counts, is set against its median on each
machine. The applications play no part, so they can judge the ranges.
"""

from collections import defaultdict

from run import median_wall, table

from clsim.timeline.seen_errors import SeenError, write_errors


def main():
    predicted = {row["name"]: float(row["predicted_ns"]) for row in table("predictions.csv", "group")["counted"]}
    runs = defaultdict(list)
    for name in predicted:
        for row in table("host_calls.csv", "pattern")[name]:
            runs[name, row["machine"]].append(row)
    of = f"{len(predicted)} patterns of host calls on {len({machine for _, machine in runs})} machines"
    times = [predicted[name] for name, _ in runs], list(map(median_wall, runs.values()))
    error = SeenError.from_times("host calls", "nvidia-hopper", ["nvidia-h200"], of, len(predicted), *times)
    write_errors("host_calls", [error])
    print(error)


if __name__ == "__main__":
    main()
