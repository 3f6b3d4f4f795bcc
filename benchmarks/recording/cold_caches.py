"""How much longer the host's own code takes after the CPU has run a long kernel than after a short one.

    python benchmarks/recording/cold_caches.py

The constants of layer/own_time.c follow from this. It prints the own time of a round in both cases, as recorded, so the
two agree as far as that correction holds.
"""

import decimal
import json
import re
import sys
import tempfile
from pathlib import Path

import numpy as np

ROUNDS = 30
SIZES = {"short": 64, "long": 1 << 22}
TEXT = json.dumps({"kernel": "add", "sizes": [1, 2, 3], "scale": 0.5})
#: What the host does between a wait and the next launch.
WORK = {
    "nothing": lambda: None,
    "parse": lambda: json.loads(TEXT),
    "format": lambda: (re.sub(r"\d+", "n", f"{json.loads(TEXT)}"), str(decimal.Decimal(1) / 7)),
    "arrays": lambda: np.clip(np.arange(64.0).reshape(8, 8).mean(0), 1, 30).astype(np.int32).tolist(),
    "solve": lambda: (np.linalg.solve(np.eye(8), np.ones(8)), np.percentile(np.arange(9), 50), np.unique([2, 1, 2])),
    "loop": lambda: sum(each * each for each in range(10_000)),
}


def program():
    import pyopencl as cl

    queue = cl.CommandQueue(context := cl.create_some_context(interactive=False))
    add = cl.Program(context, "kernel void add(global float* a) { a[get_global_id(0)] += 1; }").build().add
    buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4 * max(SIZES.values()))
    for work in WORK.values():
        for items in SIZES.values():
            for _ in range(ROUNDS):
                work()
                add(queue, (items,), (64,), buffer)
                queue.finish()


def main():
    import clsim
    from clsim.readers.recording.container import open_recording
    from clsim.readers.recording.rows import CALL
    from clsim.trace.calls import Kind

    with tempfile.TemporaryDirectory() as folder:
        clsim.record([sys.executable, __file__, "program"], Path(folder, "work.rec"), count=True)
        calls = open_recording(Path(folder, "work.rec")).table("calls", CALL)
    own = np.cumsum(calls["called"] - np.roll(calls["returned"], 1) - calls["recording_before"])
    rounds = np.diff(own[calls["kind"] == Kind.FINISH], prepend=0).reshape(len(WORK), len(SIZES), ROUNDS)
    print("work,after_short_us,after_long_us")
    for name, (short, long) in zip(WORK, np.median(rounds, axis=2) / 1e3, strict=True):
        print(f"{name},{short:.1f},{long:.1f}")


if __name__ == "__main__":
    program() if sys.argv[1:] else main()
