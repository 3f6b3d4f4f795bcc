"""Runs a set of results/hardware through the program that first measured it, to compare `clsim measure` with."""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import clsim
from clsim import runtimes
from clsim.measuring.cuda_runner import find_compiler
from clsim.measuring.hardware import pick_hardware
from clsim.model.steps import Compute, Enqueue
from clsim.readers.measurements import Measurements, Row, Whole, read_measurements

METHOD = Path(__file__).parents[1] / "hardware/method"
RUNS, WARM_UPS = 15, 3


def sizes(step):
    (whole,), (part,) = step.what.global_size.value, step.what.local_size.value
    return whole // part, part


def levels(scenario):
    """Of each level: groups, work-items, local memory, time before and after, by, count, flags, chain."""
    step = scenario.host[0]
    while step:
        kernel, shape = scenario.kernels[step.what.kernel.value], sizes(step)
        before, after, *_ = [each.time.value for each in kernel.steps if isinstance(each, Compute)] + [0]
        step = next((each for each in kernel.steps if isinstance(each, Enqueue)), None)
        how = (step.per + 1, step.calls.value, step.what.flags.value, int(step.chain)) if step else (0, 0, 0, 0)
        yield *shape, kernel.local_memory.value, before, after, *how


def tree_cu(scenarios):
    lines = []
    for scenario in scenarios:
        rows = [(*level[:7], level[7] or 2 * level[8]) for level in levels(scenario)]
        lines.append([scenario.name, len(rows), *np.ravel(rows)])
    architecture = f"-arch={pick_hardware('cuda', None).limits.version}"
    options = ["-O2", architecture, "-rdc=true", "-maxrregcount=32", METHOD / "tree.cu", "-lcudadevrt"]
    return build_and_run([find_compiler(), *options], [os.devnull], lines)


def queues_c(scenarios):
    lines = []
    for scenario in scenarios:
        queues, events, rows = [int(step.queue.value[1:]) for step in scenario.host], [], []
        for step, queue in zip(scenario.host, queues, strict=True):
            kernel, (groups, items) = scenario.kernels[step.what.kernel.value], sizes(step)
            (work,) = kernel.steps
            if isinstance(work, Compute):
                kind = 0, work.time.value
            else:
                kind = (1, work.flops.value // 8 // items) if work.flops.value else (2, work.bytes.value // 16 // items)
            after = events.index(step.wait_for[0].name) if step.wait_for else -1
            rows += queue, groups, items, kernel.local_memory.value, *kind, after
            events.append(step.event)
        lines.append([scenario.name, max(queues) + 1, len(queues), *rows])
    return build_and_run(["gcc", "-O2", METHOD / "queues.c", "-l:libOpenCL.so.1"], [], lines)


def build_and_run(compiler, arguments, lines):
    with tempfile.TemporaryDirectory() as folder:
        program, output = Path(folder, "program"), Path(folder, "output.csv")
        subprocess.run([*compiler, "-o", program], check=True)
        Path(folder, "nvidia.icd").write_text("libnvidia-opencl.so.1\n")
        with output.open("w") as file:
            subprocess.run(
                [program, str(RUNS), *arguments],
                input="".join(" ".join(map(str, line)) + "\n" for line in lines),
                stdout=file,
                text=True,
                env=os.environ | {"OCL_ICD_VENDORS": folder},
                check=True,
                timeout=120,
            )
        return read_measurements(output)


def tree_cl(scenarios):
    cl = clsim.opencl()
    context = cl.Context([runtimes.pick_device(device_enqueue=True).handle])
    root = runtimes.build(context, (METHOD / "tree.cl").read_text()).root
    queues = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    queues = queues, runtimes.default_device_queue(context)
    measured = Measurements([])
    for scenario in scenarios:
        table, bases = [], [0, 1]
        for groups, items, _, before, after, by, count, flags, chain in levels(scenario):
            callers = (0, 1, groups, groups * items)[by]
            table.append((groups, items, before, after, by, count, flags, chain, bases[-2], callers))
            bases.append(bases[-1] + (bases[-1] - bases[-2]) * callers * count)
        captured, failures = np.zeros((bases[-1], 2), np.uint64), np.zeros(1, np.int32)
        arrays = np.array(table, np.int32), captured, failures
        buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array) for array in arrays]
        for run in range(-WARM_UPS, RUNS):
            stamps = root(queues[0], (table[0][0] * table[0][1],), (table[0][1],), *buffers).profile
            queues[0].finish()
            cl.enqueue_copy(queues[0], captured, buffers[1])
            cl.enqueue_copy(queues[0], failures, buffers[2])
            assert not failures[0]
            captured[0] = stamps.end - stamps.start, stamps.complete - stamps.start
            for depth in range(len(table) if run >= 0 else 0):
                pairs = captured[bases[depth] : bases[depth + 1]]
                measured.rows.append(Row(scenario.name, run, f"level{depth}", len(pairs), *pairs.mean(0).tolist()))
                measured.whole[scenario.name, run] = Whole(int(captured[0, 1]), "level0")
    return measured


PROGRAMS = {"intel-cpu": tree_cl, "h200-cuda": tree_cu, "h200-opencl": queues_c, "h200-contention": queues_c}
