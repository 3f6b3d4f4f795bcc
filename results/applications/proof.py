"""Predict each program's unrecorded configurations from its one recording, and write README.md beside this file."""

import argparse
import statistics
import tempfile
from pathlib import Path
from typing import NamedTuple

import larger
import measure
from measure import Case
from run import SIZES

import clsim
from clsim.files.output import write_text

DEVICE = "intel-cpu-runtime"
MEDIAN_TARGET, WORST_TARGET = 0.05, 0.15
PAGE = Path(__file__).with_name("README.md")
TEMPLATE = PAGE.with_suffix(".template")


class Row(NamedTuple):
    """`raw` is predicted from the times as recorded, and `predicted` with the recorder's overhead taken out."""

    case: Case
    source: str
    times: list[int]
    raw: float
    predicted: float

    @property
    def error(self):
        return self.predicted / statistics.median(self.times) - 1

    @property
    def raw_error(self):
        return self.raw / statistics.median(self.times) - 1


def predict(scenario, case, scale=1):
    """The root's COMPLETE - START. A scenario that draws its tree gives the mean of several."""
    settings = {"device.compute_units": case.cores} | {f"kernels.{name}.scale": scale for name in scenario.kernels}
    summary = clsim.simulate(scenario, device=DEVICE, set=settings, runs=3 if scenario.usage.draws else 1).summary
    if summary["status"] != "complete" or summary["failed_enqueues"]:
        raise RuntimeError(f"the simulation of {case} lost work")
    (root,) = (kernel for kernel in summary["kernels"] if kernel["kernel"] == case.program)
    return root["complete_minus_start_ns"]["mean"]


def slowdown(program, times, recorder="on"):
    """The recorded configuration's time with the recorder, over its time without."""
    plain = Case(program, SIZES[program])
    return statistics.median(times[plain._replace(recorder=recorder)]) / statistics.median(times[plain])


def imported(program, folder, recorder="on"):
    path = Path(folder, f"{program}-{recorder}.yaml")
    clsim.import_trace(measure.recording_path(Case(program, SIZES[program], recorder=recorder)), path, device=DEVICE)
    return path


def replays(program, times, folder):
    """Each recording against the runs that it was chosen from."""
    for recorder, source in (("on", "recording"), ("no_clock", "recording without a clock")):
        case = Case(program, SIZES[program], recorder=recorder)
        predicted = predict(clsim.load(imported(program, folder, recorder)), case)
        yield Row(case, source, times[case], predicted, predicted)


def predictions(program, times, folder):
    """Only the recorded configuration's measurements go into these."""
    path, scale = imported(program, folder), 1 / slowdown(program, times)
    for case, own in times.items():
        if case.size != SIZES[program]:
            scenario = larger.SCENARIOS[program](larger.read_launches(path), case.size, case.flags)
            source = "parametric scenario" if scenario.usage.draws else "Python bodies"
        elif case.recorder == "off" and case != Case(program, case.size):
            scenario, source = clsim.load(path, set={"params.flags": case.flags}), "recording"
        else:
            continue
        yield Row(case, source, own, predict(scenario, case), predict(scenario, case, scale))


def table(header, rows):
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in [header, ["---"] * len(header), *rows])


def outcome(row):
    low, middle, high = (time / 1e6 for time in statistics.quantiles(row.times, n=4))
    error = f"**{row.error:+.1%}**" if abs(row.error) > WORST_TARGET else f"{row.error:+.1%}"
    return row.source, f"{row.predicted / 1e6:.1f}", f"{middle:.1f} ({low:.1f} to {high:.1f})", error


def overhead(program, times, recorder):
    plain = Case(program, SIZES[program])
    ratios = [a / b - 1 for a, b in zip(times[plain._replace(recorder=recorder)], times[plain], strict=True)]
    low, _, high = statistics.quantiles(ratios, n=4)
    return f"{slowdown(program, times, recorder) - 1:+.1%} ({low:+.0%} to {high:+.0%})"


def page():
    replayed, predicted, overheads, machines = [], [], [], {}
    for program in SIZES:
        times, machine = measure.read(program)
        with tempfile.TemporaryDirectory() as folder:
            replayed += replays(program, times, folder)
            predicted += predictions(program, times, folder)
        overheads.append((program, overhead(program, times, "on"), overhead(program, times, "no_clock")))
        machines[machine] = None

    errors, raw_errors = [abs(row.error) for row in predicted], [abs(row.raw_error) for row in predicted]
    summary = [
        (
            name,
            f"{target:.0%}",
            f"{of(errors):.1%}",
            "met" if of(errors) <= target else "**missed**",
            f"{of(raw_errors):.1%}",
        )
        for name, target, of in (("Median", MEDIAN_TARGET, statistics.median), ("Worst", WORST_TARGET, max))
    ]
    columns = "Predicted from", "Predicted, ms", "Measured, ms", "Error"
    return TEMPLATE.read_text(encoding="utf-8").format(
        count=len(errors),
        within=sum(error <= WORST_TARGET for error in errors),
        summary=table(("Absolute error", "Target", "Result", "", "Uncorrected"), summary),
        predictions=table(
            ("Program", "Size", "Cores", "Flags", *columns, "Uncorrected"),
            [(*row.case[:4], *outcome(row), f"{row.raw_error:+.1%}") for row in predicted],
        ),
        replays=table(("Program", "Size", *columns), [(*row.case[:2], *outcome(row)) for row in replayed]),
        overheads=table(("Program", "With a clock", "Without"), overheads),
        machine="; ".join(machines),
        rounds=len(predicted[0].times),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--measure", nargs="*", choices=SIZES, help="first record and time these programs, or all, on a real device"
    )
    args = parser.parse_args()
    try:
        for program in () if args.measure is None else args.measure or SIZES:
            measure.measure(program)
        text = page()
        write_text(PAGE, text)
    except clsim.InputError as error:
        parser.exit(2, f"{error}\n")
    except KeyboardInterrupt:
        parser.exit(130)
    print(text)


if __name__ == "__main__":
    main()
