"""Time every kernel of the programs in libraries.py: on the whole device, and on fewer compute units.

    python measure_libraries.py OUT.csv [NAME...]

Fewer units (NVIDIA only): a kernel that sleeps fills every other unit for longer than the program runs.
Each run waits behind a gate, so that its kernels are queued back to back unless it blocks on the host.
"""

import csv
import gc
import os
import sys
import time
import warnings

import numpy as np
import pyopencl as cl

warnings.simplefilter("ignore")
RUNS = int(os.environ.get("RUNS", 7))
FEWER = [int(units) for units in os.environ.get("FEWER", "66 32 12").split()]
SOURCE = """
ulong now() { ulong t; asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(t)); return t; }
kernel void gate(ulong ns) { for (ulong t = now(); now() - t < ns;) ; }
kernel void occupy(global int* held, uint keep, ulong ns) {
  if (get_local_id(0) == 0) {
    uint unit; asm volatile("mov.u32 %0, %%smid;" : "=r"(unit));
    ulong t = now();
    while (now() - t < 100000) ;
    if (unit >= keep) {
      atomic_inc(held);
      while (now() - t < ns) asm volatile("nanosleep.u32 500000;");
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}"""

launched, kept, enqueue = [], [], cl.enqueue_nd_range_kernel


def noted(
    queue,
    kernel,
    global_size,
    local_size,
    global_offset=None,
    wait_for=None,
    g_times_l=False,
    allow_empty_ndrange=False,
):
    event = enqueue(queue, kernel, global_size, local_size, global_offset, wait_for, g_times_l, allow_empty_ndrange)
    items = [groups * size for groups, size in zip(global_size, local_size, strict=True)] if g_times_l else global_size
    launched.append((kernel, items, local_size, event))
    return event


class KeptBuffer(cl.Buffer):
    """Freeing device memory waits for the whole device, so nothing is freed during a run."""

    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        kept.append(self)

    def release(self):
        pass


cl.enqueue_nd_range_kernel = cl._cl.enqueue_nd_range_kernel = noted
cl.Buffer = KeptBuffer
from program import PROGRAMS  # noqa: E402

context = cl.create_some_context(interactive=False)
device = context.devices[0]
queue, beside = (cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE) for _ in range(2))
nvidia, units = "NVIDIA" in device.name, device.max_compute_units
if nvidia:
    tools = cl.Program(context, SOURCE).build()
    gate, occupy = tools.gate, tools.occupy
    held = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4)


def once(run, keep, host_ns):
    """The launches of one run, or None if the sleeping kernel did not hold its units throughout."""
    sleepers = np.zeros(1, np.int32)
    if keep < units:
        cl.enqueue_copy(beside, held, sleepers)
        asleep = occupy(
            beside, (2 * units * 1024,), (1024,), held, np.uint32(keep), np.uint64(2 * host_ns + 60_000_000)
        )
        beside.flush()
        time.sleep(0.002)
    if nvidia:
        gate(queue, (1,), (1,), np.uint64(host_ns))
        queue.flush()
    launched.clear()
    kept.append(run())
    queue.finish()
    if keep < units:
        cl.enqueue_copy(beside, sleepers, held)
    kept.clear()
    if keep == units or (
        sleepers[0] == 2 * (units - keep) and launched[-1][3].profile.end < asleep.profile.end - 1_000_000
    ):
        return list(launched)


def measure(writer, name, run, keep, host_ns):
    for number in range(-1, RUNS):
        found = once(run, keep, host_ns)
        if found is None:
            return print(name, keep, "the units were not held", flush=True)
        first = found[0][3].profile.start
        for kernel, items, group, event in found if number >= 0 else ():
            local = kernel.get_work_group_info(cl.kernel_work_group_info.LOCAL_MEM_SIZE, device)
            writer.writerow(
                [
                    name,
                    keep,
                    number,
                    kernel.function_name,
                    "x".join(map(str, items)),
                    "x".join(map(str, group or ())),
                    local,
                    event.profile.start - first,
                    event.profile.end - first,
                ]
            )
    print(
        name,
        keep,
        len(found),
        "kernels",
        sum(e.profile.end - e.profile.start for *_, e in found) // 1000,
        "us",
        flush=True,
    )


with open(sys.argv[1], "w") as file:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(
        ["program", "units", "run", "kernel", "global_size", "local_size", "local_memory", "start_ns", "end_ns"]
    )
    gc.disable()
    for name in sys.argv[2:] or PROGRAMS:
        try:
            run = PROGRAMS[name](queue)
            for _ in range(2):
                began = time.perf_counter_ns()
                run()
                host_ns = time.perf_counter_ns() - began
                queue.finish()
        except Exception as error:  # the other programs must still get their rows
            print(name, "failed:", repr(error)[:300], flush=True)
            continue
        for keep in (units, *FEWER) if nvidia else (units,):
            measure(writer, name, run, keep, min(2 * host_ns + 2_000_000, 60_000_000))
        file.flush()
        gc.collect()
