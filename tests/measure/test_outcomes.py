"""From a runner's stamps to rows and failures. The stamps here are made up."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from fake_hardware import CPU, CUDA

import clsim
from clsim.measuring import cuda_runner
from clsim.measuring.plan import Program
from clsim.measuring.planner import make_plan
from clsim.measuring.runner import UNWRITTEN, Job, Times
from clsim.measuring.source import generate
from clsim.measuring.worker import WARM_UPS, reports
from clsim.report.commands.measure import failure_lines

TREE = clsim.load(
    {
        "kernels": {"root": {"body": [{"enqueue_kernel": "leaf", "global_size": 1, "count": 2}]}, "leaf": {"body": []}},
        "host": [{"enqueue_kernel": "root", "global_size": 1}],
    }
)
SOUND = Times(np.array([10, 2, 5]), np.array([30, 4, 5]), {}, 99)


class Replay:
    def __init__(self, runs):
        self.runs = iter(runs)

    def run(self, plan, shift):
        return next(self.runs)


def report_of(*runs):
    job = Job(CPU, Program(), {"tree": [make_plan(TREE, CPU, Program())]}, len(runs), "")
    (report,) = reports(job, Replay([SOUND._replace(end=SOUND.end * 0)] * WARM_UPS + list(runs)))
    return report


def test_a_row_is_the_mean_of_a_kernels_launches_after_the_warm_up():
    report = report_of(SOUND)
    assert [row[:6] for row in report.rows] == [("tree", 0, "root", 1, 10, 30), ("tree", 0, "leaf", 2, 3.5, 4.5)]
    assert report.whole == {("tree", 0): (30, "root")}


def test_one_failed_enqueue_voids_every_run():
    report = report_of(SOUND, SOUND._replace(failures={2: "CLK_DEVICE_QUEUE_FULL"}), SOUND)
    assert not report.rows and not report.whole
    (line, _) = failure_lines([failure._asdict() for failure in report.failures])
    expected = "'tree' was NOT measured: the call failed with CLK_DEVICE_QUEUE_FULL (1 call of 'leaf' in one run)"
    assert f"kernels.root.body[0].enqueue_kernel: {expected}" in line


@pytest.mark.parametrize("end", [UNWRITTEN, 6])
def test_values_that_are_missing_or_reversed_are_no_measurement(end):
    report = report_of(SOUND._replace(end=np.array([10, 2, end])))
    assert not report.rows and "unusable" in report.failures[0].reason


def test_cudas_complete_is_the_latest_end_below():
    outcomes = np.array([[100, 110, 0, 0], [105, 150, 0, 0], [107, 120, 0, 0]])
    times = cuda_runner.times_of(make_plan(TREE, CUDA, Program()), outcomes, np.array([90, 160]))
    assert (times.end.tolist(), times.complete.tolist()) == ([10, 45, 13], [50, 45, 13])
    assert times.span == 150 - 90


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc, CUDA's compiler")
def test_the_cuda_code_compiles(tmp_path):
    program = Program()
    make_plan(clsim.load(Path(__file__).with_name("everything.yaml"), name="shapes"), CUDA, program)
    assert b"clsim_run" in cuda_runner.compile_library(generate(program, CUDA), "sm_90", tmp_path).read_bytes()


def test_a_root_that_enqueues_itself_is_not_taken_for_the_whole():
    plan = make_plan(clsim.load(Path(__file__).with_name("everything.yaml"), name="recursion"), CPU, Program())
    times = Times(np.ones(15, int), np.ones(15, int), {}, 99)
    (report,) = reports(Job(CPU, Program(), {"s": [plan]}, 1, ""), Replay([times] * (WARM_UPS + 1)))
    assert report.whole == {("s", 0): (99, None)}
