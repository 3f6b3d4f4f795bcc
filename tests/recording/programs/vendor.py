"""A program that takes a vendor's own paths, as libraries do: vendor.py MODE. It prints a JSON object."""

import json
import sys
import warnings

import numpy as np
import pyopencl as cl

warnings.simplefilter("ignore")
context = cl.Context(dev_type=cl.device_type.GPU)
device = context.devices[0]
queue = cl.CommandQueue(context)
is_nvidia = "NVIDIA" in device.vendor

SUM = """
void halve(volatile local int* part, int at) { for (int by = 16; by; by /= 2) part[at] += part[at + by]; }
kernel void sum(global int* data) {
    local int part[64];
    int at = get_local_id(0);
    part[at] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (at < 32) { part[at] += part[at + 32]; halve((local uint*)part, at); }
#if defined(cl_nv_pragma_unroll) && !defined(cl_intel_subgroups)
    if (!at) data[get_global_id(0)] = part[0] + __LINE__;
#endif
}"""


def run(source, options="", items=(128,), group=(64,)):
    """The result of a kernel on the numbers from 0 to 127."""
    program = cl.Program(context, source).build(options)
    data = np.arange(128, dtype=np.int32)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data)
    [kernel] = program.all_kernels()
    kernel(queue, items, group, buffer)
    cl.enqueue_copy(queue, data, buffer)
    assert program.source == source
    assert source == SUM or not program.get_build_info(device, cl.program_build_info.LOG)
    return data.tolist()


if sys.argv[1] == "warps":
    found = {"sums": run(SUM, "-cl-nv-maxrregcount=64 -D UNUSED=1 -cl-intel-no-prera-scheduling")[::64]}
    found["told"] = [device.name, device.vendor_id, device.compute_capability_major_nv, device.host_unified_memory]
    found["extensions"] = device.extensions.split()
elif sys.argv[1] == "assembly":
    lane = 'asm("mov.u32 %0, %%laneid;" : "=r"(lane))' if is_nvidia else "lane = get_local_id(0) % 32"
    found = {"lanes": run(f"kernel void k(global int* data) {{ int lane; {lane}; data[get_global_id(0)] = lane; }}")}
elif sys.argv[1] == "rows":
    found = {"sums": run(SUM, items=(8, 8), group=(8, 8))}
else:
    found = {"never": run("kernel void wild(global int* data) { *(global int*)(size_t)data[8] = 1; }")}
print(json.dumps(found))
