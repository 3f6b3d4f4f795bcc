"""On a real runtime. The machine may be busy, so times have lower bounds, and only generous upper ones."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

import clsim
from clsim.cli import main
from clsim.measuring.plan import Action
from clsim.measuring.planner import make_plan
from clsim.readers.measurements import read_measurements

EVERYTHING = Path(__file__).with_name("everything.yaml")
MS = 1_000_000
SLOW = """
name: quick
kernels: {k: {body: [{compute: 1us}]}}
host: [{enqueue_kernel: k, global_size: 1}]
---
name: endless
kernels: {k: {body: [{compute: 4s}]}}
host: [{enqueue_kernel: k, global_size: 1, count: 100}]
---
name: later
kernels: {k: {body: [{compute: 1us}]}}
host: [{enqueue_kernel: k, global_size: 1}]
"""


@pytest.fixture(scope="module")
def csv(enqueue_device, tmp_path_factory):
    path = tmp_path_factory.mktemp("measure") / "measured.csv"
    assert clsim.measure(EVERYTHING, path, on=enqueue_device.index, runs=3).summary["failures"] == []
    return path


def least(measured, scenario, kernel, column):
    return min(getattr(row, column) for row in measured.rows if (row.scenario, row.kernel) == (scenario, kernel))


def processes_under(folder):
    """Those whose environment names the folder, as the worker's does."""
    found = []
    for file in Path("/proc").glob("[0-9]*/environ"):
        try:
            found += [file] * (f"TMPDIR={folder}/".encode() in file.read_bytes())
        except OSError:
            continue
    return found


def test_every_launch_is_captured(csv):
    counts = {(row.scenario, row.kernel): row.launches for row in read_measurements(csv).rows if row.run == 2}
    assert counts.pop(("draws", "leaf")) > 0
    assert counts == {
        ("recursion", "split"): 15,
        ("shapes", "root"): 1,
        ("shapes", "tile"): 16,
        ("draws", "root"): 1,
        **{("device-events", kernel): 1 for kernel in ("root", "opener", "last")},
        ("device-events", "slow"): 2,
        ("host-steps", "step"): 3,
        ("host-steps", "last"): 1,
    }


def test_commands_wait_for_their_events(csv):
    measured = read_measurements(csv)
    assert least(measured, "device-events", "root", "complete_minus_start_ns") > 0.9 * (2 + 1 + 1 + 3) * MS
    assert min(measured.whole["host-steps", run].ns for run in range(3)) > 0.9 * (4 + 3 + 2) * MS
    assert 0.9 * 3 * MS < least(measured, "device-events", "last", "end_minus_start_ns") < 100 * MS


def test_validate_reads_it_and_counts_the_same_launches(csv):
    device = {"compute_units": 2, "rates": {"flops_per_compute_unit": 1e10, "bytes_per_device": 1e10}}
    summary = clsim.validate(EVERYTHING, csv, device=device, runs=3).summary
    assert summary["whole"]["count"] == 5 and not summary["differing_launches"]
    assert not any(summary["unmatched"].values())


def test_a_call_that_fails_on_the_device_is_reported(enqueue_device, monkeypatch):
    def spoilt(*arguments):
        """Intel's runtime has no limit that a call could meet, so the first becomes a marker with no wait list."""
        plan = make_plan(*arguments)
        plan.table[plan.origins[1].offset] = Action.MARKER
        return plan

    monkeypatch.setattr("clsim.measuring.measure.make_plan", spoilt)
    child = {"enqueue_kernel": "leaf", "global_size": 1, "count": 3, "chain": True}
    kernels = {"root": {"body": [child]}, "leaf": {"body": []}}
    scenario = {"kernels": kernels, "host": [{"enqueue_kernel": "root", "global_size": 1}]}
    result = clsim.measure(scenario, on=enqueue_device.index)
    (failure,) = result.summary["failures"]
    assert result.measurements is None
    assert (failure["calls"], failure["reason"]) == (1, "the call failed with CLK_INVALID_EVENT_WAIT_LIST")


def test_without_the_clock_a_calibrated_loop_takes_the_time(enqueue_device):
    kernels = {"short": {"body": [{"compute": "0"}]}, "long": {"body": [{"compute": "2ms"}]}}
    scenario = {"name": "s", "kernels": kernels, "host": [{"enqueue_kernel": k, "global_size": 1} for k in kernels]}
    result = clsim.measure(scenario, on=enqueue_device.index, clock=False)
    assert result.summary["hardware"]["timer"] == "calibrated loop"
    short, long = (least(result.measurements, "s", kernel, "end_minus_start_ns") for kernel in kernels)
    assert 2 * MS / 8 < long - short < 2 * MS * 8


def test_the_time_limit_keeps_what_was_done_and_leaves_no_process(enqueue_device, tmp_path, monkeypatch, capsys):
    (tmp_path / "slow.yaml").write_text(SLOW)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    words = f"measure slow.yaml -o out.csv --on {enqueue_device.index} --runs 1 --time-limit 5"
    assert main(words.split()) == 1
    errors = capsys.readouterr().out
    assert "'endless' was NOT measured: it did not finish within the time limit of 5 s" in errors
    assert "'later' was NOT measured" in errors
    assert [row.scenario for row in read_measurements("out.csv").rows] == ["quick"]
    assert not processes_under(tmp_path) and not list(tmp_path.glob("clsim-*"))


@pytest.mark.skipif(sys.platform != "linux", reason="finds the worker through /proc")
def test_a_crash_of_the_worker_is_a_failure(enqueue_device, tmp_path, monkeypatch):
    def crash(line):
        if line == "scenario 2 of 3":
            os.kill(int(processes_under(tmp_path)[0].parent.name), signal.SIGKILL)

    (tmp_path / "slow.yaml").write_text(SLOW)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    failure, _ = clsim.measure(tmp_path / "slow.yaml", on=enqueue_device.index, progress=crash).summary["failures"]
    assert failure["scenario"] == "endless" and "crashed" in failure["reason"]


@pytest.mark.skipif(sys.platform != "linux", reason="finds the worker through /proc")
@pytest.mark.parametrize("sent", ["SIGINT", "SIGKILL"])
def test_the_worker_ends_with_its_parent(enqueue_device, tmp_path, sent):
    (tmp_path / "slow.yaml").write_text(SLOW)
    command = [sys.executable, "-m", "clsim", "measure", "slow.yaml", "-o", "out.csv"]
    environment, deadline = os.environ | {"TMPDIR": str(tmp_path)}, time.monotonic() + 120
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE, text=True) as parent:
        while not processes_under(tmp_path) and parent.poll() is None:
            time.sleep(0.05)
        time.sleep(0.2)
        parent.send_signal(getattr(signal, sent))
        errors = parent.communicate()[1]
    while processes_under(tmp_path) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not processes_under(tmp_path) and not (tmp_path / "out.csv").exists()
    assert parent.returncode == {"SIGINT": 130, "SIGKILL": -9}[sent] and "Traceback" not in errors


def test_the_list_says_which_devices_enqueue(enqueue_device, capsys):
    assert main(["measure", "--list", "--json", "--backend", "opencl"]) == 0
    listed = json.loads(capsys.readouterr().out)["devices"][enqueue_device.index]
    assert (listed["name"], listed["device_enqueue"]) == (enqueue_device.name, True)


def test_one_command_gives_a_fitted_device(enqueue_device, tmp_path, capsys):
    output = tmp_path / "mine.yaml"
    words = f"--on {enqueue_device.index} --parts queues --cases 2 --runs 3 --jobs 1"
    assert main(["measure", "--suite", "-o", str(output), *words.split()]) == 0
    assert "Error on the unseen cases" in capsys.readouterr().out
    device = clsim.load_device(output)
    assert device.compute_units == enqueue_device.compute_units
    assert enqueue_device.driver in device.about.fitted["driver"]
    data = tmp_path / "mine-data"
    assert (
        clsim.validate(data / "validation.yaml", data / "validation.csv", device=output).summary["whole"]["count"] == 2
    )
