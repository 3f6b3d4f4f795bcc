"""Copy with the stride of the argument, as many times as rounds.txt says. Each run adds a line to runs.log."""

import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

with open("runs.log", "a") as log:
    log.write("run\n")
stride = int(sys.argv[1])
if not stride:
    sys.exit(3)
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
source = "kernel void copy(global float *a, global float *b, int s) { b[get_global_id(0)] = a[get_global_id(0) * s]; }"
copy = cl.Program(context, source).build().copy
a, b = (cl.Buffer(context, cl.mem_flags.READ_WRITE, 4 * items) for items in (2**23, 2**18))
for _ in range(int(Path("rounds.txt").read_text())):
    copy(queue, (2**18,), (256,), a, b, np.int32(stride))
queue.finish()
print("the program's own output")
