"""Compare the built-in devices with the suite's unseen cases on every machine, and write accuracy-suite.md.

python benchmarks/devices/accuracy_suite.py
"""

import json
from concurrent.futures import ProcessPoolExecutor

from accuracy import RESULTS, table

import clsim
from clsim.files.output import write_text
from clsim.measuring.fitting import MeasuredSet
from clsim.measuring.suite import PARTS
from clsim.readers.measurements import read_measurements
from clsim.report.text import duration

SETS = RESULTS / "hardware" / "suite"
DEVICES = {
    "nvidia-h200-opencl": "h200-opencl",
    "nvidia-h200-cuda": "h200-cuda",
    "nvidia-h100-opencl": "h100-opencl",
    "nvidia-h100-cuda": "h100-cuda",
    "intel-cpu-runtime": "intel-cpu",
}
FAMILIES = {
    "odd-groups": "Groups of 65 to 321 work-items",
    "many-queues": "10 to 32 queues",
    "round-trips": "A finish or a small blocking read after each launch",
    "upload-compute-download": "Upload, compute and download, with 64 KiB to 16 MiB",
    "cpu-round-trips": "A finish or a small blocking read after each launch",
    "empty-children": "250 to 500 children that do nothing",
}
FAMILY_MACHINES = {"nvidia-h200-opencl": "h200", "nvidia-h100-opencl": "h100", "intel-cpu-runtime": "intel-*"}
PAGE = """\
# Accuracy on the whole system

Written by `python benchmarks/devices/accuracy_suite.py`. Each figure is the error of the whole run on the random cases
of one [part of the suite](../docs/measure.md#the-parts-of-the-suite): the median, and in brackets the 90th
percentile. No number was fitted on these cases. [hardware/README.md](hardware/README.md#the-suite) says how
they were measured.

The first column of each table is the machine that the device was fitted on. The next ones show what to expect of it on
a machine of your own: those that end in `-b` guided the choice of mechanisms, and those in `-c` did not. A column
marked "own fit" is what `clsim measure --suite` makes of that machine, starting from its architecture alone
(`python benchmarks/devices/suite.py fit NAME`).

{devices}

The virtual machine of `intel-cpu-c` changed its speed between the cases to fit on and the unseen ones: short trees took
two to three times as long in the first. That is the error of `short` in its own fit.

## Six families of plain programs

Each family has 30 random cases, which [a script](../benchmarks/devices/families.py) drew that shares no code
with the suite. They guided no mechanism. The figure is again the error of the whole run.

{families}

Intel's runtime was measured seven times, on two virtual machines. The same program can take twice as long at one time
as at another, probably as the two virtual cores move nearer to or further from each other. No one device fits both.

## Variation between machines

The lowest and highest value that the sweeps showed on the machines above, beside the one that the device has.

{variation}

## Single programs through CUDA

[These scenarios](hardware/twins/scenarios.yaml) on `nvidia-h200-cuda`, and on the machine `h200-cuda`. The solver is
that of the [worked study](../docs/worked-studies.md#launching-from-the-host-from-a-command-buffer-or-from-the-device).

{twins}
"""


def has_rates_for(scenario):
    """Whether the device can run it. Intel's runtime has no rates for `flops` and `bytes`."""
    try:
        clsim.simulate(scenario)
    except clsim.InputError as error:
        if "has no rate" not in error.message:
            raise
        return False
    return True


def errors(device, folder):
    seed = json.loads((folder / "hardware.json").read_text())["seed"]
    scenarios = clsim.load_all(folder / "validation.yaml.gz", device=device)
    unseen = MeasuredSet(scenarios, read_measurements(folder / "validation.csv"))
    if "intel" in device:
        unseen = unseen.only(*(scenario.name for scenario in scenarios if has_rates_for(scenario)))
    parts = {part: own for part in PARTS if (own := unseen.only(f"{part}-*")).scenarios}
    return {part: clsim.validate(*own, seed=seed).summary["whole"] for part, own in parts.items()}


def device_table(device, by_machine):
    def cell(whole):
        return f"{whole['median']:.1%} ({whole['p90']:.0%})" if whole else ""

    parts = [part for part in PARTS if any(part in found for found in by_machine.values())]
    rows = [[f"`{part}`", *(cell(found.get(part)) for found in by_machine.values())] for part in parts]
    return f"## `{device}`\n\n" + table(["Part", *by_machine], rows)


def variation_table():
    devices = [clsim.load_device(name) for name in DEVICES if "h100" not in name]
    keys = dict.fromkeys(key for device in reversed(devices) for key in device.about.variation)

    def cell(device, key):
        span = device.about.variation.get(key)
        return f"{span[0]} to {span[1]}; {device.settings()[key]}" if span else ""

    header = ["Key", "H100 and H200, OpenCL", "H100 and H200, CUDA", "Intel's runtime, at three times"]
    return table(header, [[f"`{key}`", *(cell(device, key) for device in devices)] for key in keys])


def families_table():
    rows = []
    for family, what in FAMILIES.items():
        for device, machines in FAMILY_MACHINES.items():
            files = sorted(RESULTS.glob(f"hardware/families/{machines}/{family}.csv"))
            scenarios = RESULTS / f"hardware/families/{family}.yaml"
            if wholes := [clsim.validate(scenarios, file, device=device).summary["whole"] for file in files]:
                rows.append([what, f"`{device}`", ", ".join(f"{whole['median']:.1%}" for whole in wholes)])
    return table(["Family", "Device", "Median, for each time that it was measured"], rows)


def twins_table():
    measured = read_measurements(RESULTS / "hardware/twins/h200.csv")
    compared = clsim.validate(RESULTS / "hardware/twins/scenarios.yaml", measured).summary["scenarios"]
    rows = [
        [each["scenario"], duration(whole["measured_ns"]), duration(whole["predicted_ns"]), f"{whole['error']:+.1%}"]
        for each in compared
        if (whole := each["whole"])
    ]
    return table(["Scenario", "Measured", "Predicted", "Error"], rows)


def main():
    machines = [(device, folder) for device, name in DEVICES.items() for folder in sorted(SETS.glob(f"{name}*"))]
    twins = twins_table()
    with ProcessPoolExecutor() as pool:
        found = dict(zip(machines, pool.map(errors, *zip(*machines, strict=True)), strict=True))
    tables = []
    for device, name in DEVICES.items():
        columns = {folder.name: each for (own, folder), each in found.items() if own == device}
        for file in sorted(SETS.glob(f"{name}*/fitted.json")):
            columns[f"{file.parent.name}, own fit"] = json.loads(file.read_text())
        tables.append(device_table(device, columns))
    page = PAGE.format(devices="\n\n".join(tables), families=families_table(), variation=variation_table(), twins=twins)
    write_text(RESULTS / "accuracy-suite.md", page)


if __name__ == "__main__":
    main()
