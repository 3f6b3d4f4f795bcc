"""Programs that are counted afresh against their times on an H200. Stored counts would hide a fault of the counter."""

import runpy
from pathlib import Path

from pytest import approx

import clsim

SCRIPTS = Path(__file__).parents[2] / "benchmarks" / "programs"
#: Bound by latency, by L2, by retries on one word, and by atomics in local memory.
PROGRAMS = "matrix_vector_twice", "product_in_place", "float_total", "local_float_bins"


def test_kernels_take_their_measured_times(record_program, tmp_path):
    predictions = runpy.run_path(str(SCRIPTS / "predictions.py"))
    path, process = record_program("--count --as nvidia-h200-opencl", SCRIPTS / "program.py", ",".join(PROGRAMS), "2")
    assert process.returncode == 0, process.stderr
    clsim.import_trace(path, tmp_path / "app.yaml")
    warm = predictions["run_times"](tmp_path / "app.yaml", set=predictions["BEHIND_A_GATE"])[1::2]
    assert warm == approx([predictions["kernel_times"]("h200")[name, 132] for name in PROGRAMS], rel=0.2)
