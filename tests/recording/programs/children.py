"""Programs that enqueue from the device. The arguments name functions of this file, which run in turn."""

import contextlib
import os
import sys
import warnings
from pathlib import Path

import numpy as np
import pyopencl as cl

HERE = Path(__file__).parent
STANDARD = "-cl-std=CL2.0"
CHILD = "enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(%s), ^{ %s; })"
FORMS = [
    "variable",
    "any_group_size",
    "markers",
    "again",
    "captures",
    "macros",
    "ranges",
    "user_event",
    "own_capture",
    "flat",
]

warnings.simplefilter("ignore")
devices = (device for platform in cl.get_platforms() for device in platform.get_devices())
context = cl.Context([next(device for device in devices if device.platform.name.startswith("Intel"))])
bits = cl.command_queue_properties
queue = cl.CommandQueue(context)
on_device = cl.CommandQueue(
    context,
    properties=bits.ON_DEVICE | bits.ON_DEVICE_DEFAULT | bits.OUT_OF_ORDER_EXEC_MODE_ENABLE | bits.PROFILING_ENABLE,
)


def zeros():
    return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(4096, np.int32))


def build(source, *options):
    return cl.Program(context, source).build([STANDARD, *options], cache_dir=False)


def run(kernel, *more, out=None):
    out = out or zeros()
    kernel(queue, (256,), (64,), out, *more)
    values = np.zeros(3, np.int32)
    cl.enqueue_copy(queue, values, out)
    print(kernel.function_name, kernel.num_args, *values, flush=True)


def forms():
    source = (HERE / "forms.cl").read_text()
    with contextlib.chdir(HERE.parent):
        program = build(source, "-I", HERE.name, "-D", "CHILD_ITEMS=6")
    for name in FORMS:
        run(cl.Kernel(program, name))
    print(program.source == source, b"clsim" in program.binaries[0])


def linked():
    """Two units and an embedded header. The kernel's unit does not enqueue by itself."""
    header = cl.Program(context, "void branch(global int* out);")
    units = [
        '#include "lib/branch.h"\nkernel void caller(global int* out) { if (!get_global_id(0)) branch(out); }',
        f'#include "lib/branch.h"\nvoid branch(global int* out) {{ {CHILD % ("3, 3", "atomic_inc(out)")}; }}',
    ]
    parts = [cl.Program(context, unit).compile([STANDARD], headers=[("lib/branch.h", header)]) for unit in units]
    run(cl.link_program(context, parts).caller)


def cached():
    """It keeps its binary in the working folder."""
    cache = Path("kernel.bin")
    if cache.exists():
        program = cl.Program(context, context.devices, [cache.read_bytes()]).build([STANDARD])
    else:
        program = build(
            f"kernel void once(global int* out) {{ if (!get_global_id(0)) {CHILD % (5, 'atomic_inc(out)')}; }}"
        )
        cache.write_bytes(program.binaries[0])
    run(program.once)


def stateful():
    """Its two kernels share a variable of the program, so neither may run twice, or apart from the other."""
    program = build(
        "global int total = 40;\n"
        f"kernel void add(global int* out) {{ if (!get_global_id(0)) {CHILD % (2, 'atomic_inc(&total)')}; }}\n"
        "kernel void tell(global int* out) { *out = total; }"
    )
    run(program.add)
    run(program.tell)


def aliased():
    """It prints, and gets one buffer twice: whole, and from its 1,024th int on."""
    child = CHILD % ("whole[1024]", 'atomic_inc(whole); if (!get_global_id(0)) printf("child\\n")')
    program = build(
        f"kernel void both(global int* whole, global int* part) {{ if (!get_global_id(0)) {{ *part += 7; {child}; }} }}"
    )
    out = zeros()
    run(program.both, out.get_sub_region(4096, 4096), out=out)


def pipelined():
    """Forty trees are under way together, behind a user event. Then one follows by itself."""
    kernel = build(
        f"kernel void many(global int* out) {{ if (get_global_id(0) < 8) {CHILD % ('1, 1', 'atomic_inc(out)')}; }}"
    ).many
    out = zeros()
    gate = cl.UserEvent(context)
    for _ in range(40):
        kernel(queue, (256,), (64,), out, wait_for=[gate])
    gate.set_status(cl.command_execution_status.COMPLETE)
    queue.finish()
    run(kernel, out=out)


def crash():
    os.abort()


for name in sys.argv[1:]:
    globals()[name]()
