"""Sampled counts against exhaustive ones."""

import runpy
from pathlib import Path

import pytest
from pytest import approx

from clsim.readers.recording.container import open_recording
from clsim.readers.recording.count_launches import read_launches

PROGRAM = Path(__file__).with_name("random_kernels.py")
SEEDS = range(12)


@pytest.fixture(scope="module")
def launches(record_program):
    path, process = record_program("--count", PROGRAM, *map(str, SEEDS))
    assert process.returncode == 0, process.stderr
    return [launch for _, launch in sorted(read_launches(open_recording(path)).items())]


@pytest.mark.parametrize("seed", SEEDS)
def test_long_phases_and_rare_groups_are_counted_as_if_every_group_were_replayed(launches, seed):
    program = runpy.run_path(str(PROGRAM))
    work = launches[seed].work
    found = {key: work[key] for key in ("atomics", "atomic_passes")}
    found["passes"] = work["passes"] - work["uniform_loads"]  # less those of the tables of strides and turns
    # Two patches whose addresses lie about as far apart share one sample.
    assert found == approx(program["exhaustive"](program["draw"](seed)), rel=0.06)


def test_launches_that_overlap_each_have_their_whole_footprint(launches):
    assert [launch.work["unique_read_bytes"] for launch in launches[-2:]] == [4, 4]


def test_equal_launches_have_equal_counts_in_whatever_order_their_groups_run(record_program):
    program = """if True:
        import numpy as np, pyopencl as cl
        context = cl.create_some_context(interactive=False)
        queue, draw = cl.CommandQueue(context), np.random.default_rng(1)
        starts = np.cumsum(np.minimum(6 + 6 * draw.pareto(1.4, 1 + 2**17), 30_000), dtype=np.int32)
        arrays = starts, draw.integers(0, 2**17, starts[-1], np.int32), np.zeros(2**17, np.int32)
        buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=each) for each in arrays]
        rows = cl.Program(context, '''kernel void rows(global int* starts, global int* columns, global int* out) {
            int row = get_global_id(0), sum = 0;
            for (int k = starts[row]; k < starts[row + 1]; k++) sum += starts[columns[k]];
            out[row] = sum; }''').build().rows
        for _ in range(8):
            rows(queue, [2**17], [64], *buffers).wait()"""
    first, *others = read_launches(open_recording(record_program("--count", "-c", program)[0])).values()
    assert len(others) == 7 and first.work["imbalance"] > 1
    for other in others:
        assert other.work | {"working_set": 0} == approx(first.work | {"working_set": 0}, rel=1e-6)


def test_a_footprint_holds_nothing_that_an_earlier_launch_touched_without_an_argument(record_program):
    program = """if True:
        import numpy as np, pyopencl as cl
        context = cl.create_some_context(interactive=False)
        queue, shared = cl.CommandQueue(context), cl.csvm_empty(context, 1024, np.int32)
        built = cl.Program(context, '''kernel void by_address(ulong at) { ((global int*)at)[512 + get_global_id(0)]++; }
            kernel void by_argument(global int* a) { a[get_global_id(0)] = 1; }''').build()
        built.by_address(queue, [512], [64], np.uint64(shared.ctypes.data)).wait()
        built.by_argument(queue, [512], [64], cl.SVM(shared)).wait()"""
    _, (_, launch) = sorted(read_launches(open_recording(record_program("--count", "-c", program)[0])).items())
    assert (launch.work["unique_read_bytes"], launch.work["unique_written_bytes"]) == (0, 4)
