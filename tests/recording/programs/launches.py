"""Try launches at and beyond a device's limits, and print each one's error, or how many work-items ran."""

import json
import sys

import numpy as np
import pyopencl as cl

SOURCE = """ATTRIBUTE kernel void tally(global int* ran, local int* own) {
#ifdef WORDS
  local int declared[WORDS];
  own = declared + ran[0] % WORDS;
#endif
  own[0] = 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(ran, own[0]);
}"""
PLAIN, NON_UNIFORM = "-DATTRIBUTE=", "-DATTRIBUTE= -cl-std=CL2.0"
#: Each has the options of its build, its global size, its local size and its bytes of local memory.
LAUNCHES = {
    "remainder": (PLAIN, [1000], [64], 4),
    "one_short_group": (PLAIN, [100], [256], 4),
    "required_remainder": ("-DATTRIBUTE=__attribute__((reqd_work_group_size(512,1,1)))", [1000], None, 4),
    "required_512": ("-DATTRIBUTE=__attribute__((reqd_work_group_size(512,1,1)))", [1024], [512], 4),
    "non_uniform": (NON_UNIFORM, [50, 21, 6], [8, 4, 4], 4),
    "group_of_512": (PLAIN, [1024], [512], 4),
    "group_of_2048": (PLAIN, [64, 64], [64, 32], 4),
    "deep": (PLAIN, [1, 1, 128], [1, 1, 128], 4),
    "nearly_48_kibibytes": (PLAIN, [64], [64], (48 << 10) - 8),
    "declared_60_kibibytes": (f"{PLAIN} -DWORDS=15360", [64], [64], 4),
    "64_kibibytes": (PLAIN, [64], [64], 64 << 10),
    "empty": (PLAIN, [0], [64], 4),
}
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
if "device_queue" in sys.argv:
    flags = cl.command_queue_properties
    on_device = flags.ON_DEVICE | flags.ON_DEVICE_DEFAULT | flags.OUT_OF_ORDER_EXEC_MODE_ENABLE
    device_queue = cl.CommandQueue(context, properties=on_device)
programs = {options: cl.Program(context, SOURCE).build(options).tally for options, *_ in LAUNCHES.values()}
found = {}
for name in [name for name in sys.argv if name in LAUNCHES] or LAUNCHES:
    options, size, local, local_bytes = LAUNCHES[name]
    ran = np.zeros(1, np.int32)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=ran)
    try:
        programs[options](queue, size, local, buffer, cl.LocalMemory(local_bytes))
        cl.enqueue_copy(queue, ran, buffer)
        found[name] = int(ran[0])
    except cl.Error as error:
        found[name] = error.code
print(json.dumps(found))
