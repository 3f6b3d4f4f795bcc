"""Loads of a wavefront of 64, against the cycles that RRZE-HPC's gpu-strides measured on an MI210."""

import sys

import pytest

import clsim
from clsim.readers.recording.container import open_recording
from clsim.readers.recording.count_launches import read_launches

PROGRAM = """
import sys, numpy as np, pyopencl as cl
context = cl.create_some_context(False)
queue = cl.CommandQueue(context)
source = "kernel void k(global float* a, global float* b, int s) { b[get_local_id(0)] = a[get_local_id(0) * s]; }"
kernel = cl.Program(context, source).build().k
for stride in sys.argv[1:]:
    kernel(queue, (64,), (64,), *(cl.Buffer(context, 1, 8192) for _ in "ab"), np.int32(stride))
queue.finish()
"""
#: By the stride in words. The benchmark gives them for 32 work-items: 2.18, 2.18, 16.1, 8.1, 32.2, 16.1 and 32.2.
CYCLES = {0: 4, 1: 4, 2: 32, 3: 16, 4: 64, 6: 32, 32: 64}


def test_strided_loads_take_the_cycles_that_were_measured(enqueue_device, tmp_path):
    pytest.importorskip("llvmlite")
    command = [sys.executable, "-c", PROGRAM, *map(str, CYCLES)]
    clsim.record(command, tmp_path / "work.rec", count=True, as_device="amd-mi210")
    launches = [launch for _, launch in sorted(read_launches(open_recording(tmp_path / "work.rec")).items())]
    coalesced_store = 4
    assert [launch.work["quad_passes"] - coalesced_store for launch in launches] == list(CYCLES.values())
