"""Predict every measured tree from its stored counts, and write results/launch_trees and the errors that clsim quotes.

python benchmarks/launch_trees/tree_accuracy.py
"""

import csv
import functools
import re
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import isolated
import numpy as np
import proof
import yaml
from trees import CHOICES, RESULTS, all_names, variants

import clsim
from clsim.timeline.seen_errors import SeenError, write_errors

GPUS = ("h200", "h100")
END, COMPLETE = "end_minus_start_ns", "complete_minus_start_ns"
#: These guided no change to the model.
UNSEEN = ("kmeans", "join", "product", "phrases", "wavefront", "series", "voxels")
UNSEEN += ("subsets", "crops", "postings", "sources", "divisors")
#: Without these, a run is its one tree.
NO_HOST = {
    f"device.latency.{key}": 0 for key in ("host_enqueue", "host_exclusive", "host_first_enqueue", "host_arrival")
}


class Value(NamedTuple):
    """One of the two values of a kernel's launches: the mean over them, and the median over runs."""

    gpu: str
    program: str
    kernel: str
    value: str
    measured_ns: float
    predicted_ns: float

    @property
    def error(self):
        return self.predicted_ns / self.measured_ns - 1

    @property
    def is_whole(self):
        return (self.kernel, self.value) == ("root", COMPLETE)


def rows_of(file):
    with open(RESULTS / file, newline="") as opened:
        return list(csv.DictReader(opened))


@functools.cache
def measured(gpu):
    runs = defaultdict(list)
    for row in rows_of(f"measured/{gpu}/trees.csv"):
        for value in (END, COMPLETE):
            runs[row["scenario"], row["kernel"], value].append(int(row[value]))
    return {key: float(np.median(times)) for key, times in runs.items()}


def simulated(program, gpus=GPUS):
    """For each GPU, a run of the root's launch without the rest of the host's program."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "tree.yaml")
        clsim.import_trace(RESULTS / "counts" / f"{program}.rec.gz", path)
        scenario = yaml.safe_load(path.read_text("utf-8"))
        scenario["host"] = [step for step in scenario["host"] if step.get("enqueue_kernel") == "root"]
        del scenario["params"]["host_scale"]
        # This is what on_cuda.py made of that flag. It is the same unless the child has siblings.
        scenario["params"] |= {name: "tail_launch" for name, it in scenario["params"].items() if it == "wait_kernel"}
        path.write_text(yaml.safe_dump(scenario, sort_keys=False), "utf-8")
        return {gpu: clsim.simulate(path, device=f"nvidia-{gpu}-cuda", set=NO_HOST) for gpu in gpus}


def values_of(program, results):
    for gpu, result in results.items():
        commands = result.commands
        for (own, kernel, value), time in measured(gpu).items():
            if own == program:
                yield Value(gpu, own, kernel, value, time, round(commands[value][commands["kernel"] == kernel].mean()))


def stored_values():
    return [Value(*row[:4], *map(float, row[4:])) for row in (list(row.values()) for row in rows_of("predictions.csv"))]


def quoted_errors(found):
    def seen(question, architecture, chips, of, rows):
        names, predicted, times = zip(*rows, strict=True)
        programs = len({name.partition("-")[0] for name in names})
        return SeenError.from_times(question, architecture, chips, f"{programs} {of}", programs, predicted, times)

    on_gpus = [(each.program, each.predicted_ns, each.measured_ns) for each in found if each.is_whole]
    on_cpu = [(row["program"], float(row["predicted_ns"]), np.median(row["measured"])) for row in proof.read_times()]
    cpu, of_gpus = "intel-cpu-runtime", "launch trees, with CUDA standing in for device-side enqueue"
    return [
        seen("counts: trees", "nvidia-hopper", [f"nvidia-{gpu}" for gpu in GPUS], of_gpus, on_gpus),
        seen("times: trees", cpu, [cpu], "launch trees on as many cores or fewer", on_cpu),
    ]


def table(header, rows):
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in [header, ["---"] * len(header), *rows])


def is_unseen(program):
    return program.partition("-")[0] in UNSEEN


def set_of(program):
    if is_unseen(program):
        return "Unseen trees and their variants"
    return "Their variants" if "-" in program else "Trees used in development"


def figures(found):
    return [f"{error:.0%}" for error in np.quantile([abs(each.error) for each in found], [0.5, 0.9, 1])]


def summary_table(found, holds):
    rows = []
    for name in dict.fromkeys(map(set_of, ("spmv", "spmv-LONG=128", *UNSEEN))):
        own = [each for each in found if each.is_whole and set_of(each.program) == name]
        held = f"{sum(holds[each.gpu, each.program] for each in own)} of {len(own)}"
        rows.append([name, len({each.program for each in own}), *figures(own), held])
    return table(["The root's COMPLETE−START", "Programs", "Median error", "p90", "Worst", "Ranges that hold"], rows)


def values_table(found):
    rows = []
    for name, of_root, value in (
        ("The root's END−START", True, END),
        ("Children's END−START", False, END),
        ("Children's COMPLETE−START", False, COMPLETE),
    ):
        own = [each for each in found if (each.kernel == "root", each.value) == (of_root, value)]
        seen, unseen = ([each for each in own if is_unseen(each.program) == side] for side in (False, True))
        rows.append([name, len(seen), " / ".join(figures(seen)), len(unseen), " / ".join(figures(unseen))])
    return table(["Value", "Values", "Median / p90 / worst", "Unseen values", "Median / p90 / worst"], rows)


def trees_table(found):
    by_kernel = defaultdict(dict)
    for each in found:
        if "-" not in each.program:
            by_kernel[each.program, each.kernel][each.value, each.gpu] = each
    rows = []
    for (program, kernel), own in by_kernel.items():
        rows.append([f"`{program}`" + " (unseen)" * (program in UNSEEN) if kernel == "root" else "", f"`{kernel}`"])
        for value in (END, COMPLETE):
            errors = (f"{own[value, gpu].error:+.0%}" if (value, gpu) in own else "" for gpu in GPUS)
            rows[-1] += [f"{own[value, 'h200'].measured_ns / 1000:,.1f}", *errors]
    return table(["Tree", "Kernel", "END−START, µs", "H200", "H100", "COMPLETE−START, µs", "H200", "H100"], rows)


def choices_table(found):
    wholes = {(each.gpu, each.program): each for each in found if each.is_whole}
    tried = [(*choice, gpu, gpu.upper(), {}) for choice in CHOICES for gpu in GPUS if (gpu, choice[0]) in wholes]
    earlier = {int(row["choice"]): int(row["ns"]) for row in rows_of("measured/h200/tree_choices.csv")}
    tried.insert(1, ("spmv", "LONG", "h200", "H200, another day", earlier))
    rows = []
    for program, macro, gpu, where, times in tried:
        own = {value: wholes[gpu, name] for value, name in sorted(variants(program, macro).items())}
        own = {value: each._replace(measured_ns=times.get(value, each.measured_ns)) for value, each in own.items()}
        best = min(own, key=lambda value: own[value].measured_ns)
        pick = min(own, key=lambda value: own[value].predicted_ns)
        cells = ", ".join(f"{value}: {each.measured_ns / 1000:.0f} ({each.error:+.0%})" for value, each in own.items())
        loss = own[pick].measured_ns / own[best].measured_ns - 1
        rows.append([f"`{program}`, `{macro}`", where, cells, best, pick, f"{loss:.1%}"])
    return table(["Choice", "GPU", "Value: measured µs (error)", "Best", "clsim's pick", "It loses"], rows)


def calls_table():
    by_load = defaultdict(list)
    for load, _, *times in isolated.calls_under_load():
        by_load[load].append(pair(times))
    header = ["Load", *(f"{warps} warps a unit" for warps in isolated.WARPS)]
    return table(header, [[f"`{load}`", *cells] for load, cells in by_load.items()])


def crowds_table():
    rows = [[count, f"{groups} × {items}", *map(pair, times)] for count, groups, items, *times in isolated.crowds()]
    return table(["Children", "Groups × work-items", "Their END−START", "The whole"], rows)


def pair(times):
    return "{:.1f} / {:.1f}".format(*np.divide(times, 1000))


def write_page(parts):
    page = RESULTS / "README.md"
    pattern = r"(?s)(<!-- written by tree_accuracy.py: (\w+) -->\n).*?(<!-- end -->)"
    page.write_text(
        re.sub(pattern, lambda match: match[1] + parts[match[2]] + match[3], page.read_text("utf-8")), "utf-8"
    )


def main():
    results = {program: simulated(program) for program in all_names()}
    found = [value for program, own in results.items() for value in values_of(program, own)]
    with open(RESULTS / "predictions.csv", "w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([Value._fields, *found])
    # The ranges are judged with errors that leave the unseen trees out. Answers then quote those of all.
    write_errors("launch_trees", quoted_errors([each for each in found if not is_unseen(each.program)]))
    holds = {}
    for each in filter(lambda value: value.is_whole, found):
        summary = results[each.program][each.gpu].summary
        low, high = np.array(summary["makespan_range_ns"]) - summary["makespan_ns"] + each.predicted_ns
        holds[each.gpu, each.program] = low <= each.measured_ns <= high
    write_errors("launch_trees", quoted_errors(found))
    parts = {"summary": summary_table(found, holds), "values": values_table(found), "choices": choices_table(found)}
    write_page(parts | {"trees": trees_table(found), "calls": calls_table(), "crowds": crowds_table()})
    print(*parts.values(), sep="\n")


if __name__ == "__main__":
    main()
