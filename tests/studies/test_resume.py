import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import clsim
from clsim.studies.running import point_runner, store

SCENARIO = """\
device: gpu.yaml
params: {n: 1, file: a.csv}
kernels:
  work:
    body:
      - compute: sample(file, t)
host: [{enqueue_kernel: work, global_size: n, local_size: 1}]
"""
VARY = {"params.n": "1..3", "params.file": "a.csv,b.csv", "device": "gpu.yaml,other.yaml"}


@pytest.fixture
def interrupted(monkeypatch):
    """A sweep of 12 points was stopped after 5. Gives the call that runs it again, and the points that simulates."""
    files = {"s.yaml": SCENARIO, "gpu.yaml": "compute_units: 2", "other.yaml": "compute_units: 3"}
    for name, text in (files | {"a.csv": "t\n1us\n2us\n", "b.csv": "t\n3us\n5us\n"}).items():
        Path(name).write_text(text)

    def sweep(**changes):
        return clsim.sweep("s.yaml", VARY, **{"jobs": 1, "store": "saved"} | changes)

    def stop(line):
        if line.startswith("5 of"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sweep(progress=stop)
    simulated, whole_point = [], point_runner.whole_point
    monkeypatch.setattr(point_runner, "whole_point", lambda *given: (simulated.append(given), whole_point(*given))[1])
    return sweep, simulated


def test_only_the_rest_is_simulated(interrupted):
    sweep, simulated = interrupted
    resumed = sweep()
    assert (resumed.resumed, len(simulated)) == (5, 7)
    assert resumed.summary == sweep(store=None).summary
    assert list(Path("saved").iterdir()) == []


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("s.yaml", "size: n", "size: 2 * n"),
        ("gpu.yaml", "2", "1"),
        ("other.yaml", "3", "1"),
        ("a.csv", "2us", "4us"),
        ("b.csv", "5us", "4us"),
    ],
)
def test_nothing_is_kept_once_a_file_changes(interrupted, file, old, new):
    sweep, simulated = interrupted
    Path(file).write_text(Path(file).read_text().replace(old, new))
    assert (sweep().resumed, len(simulated)) == (0, 12)


@pytest.mark.parametrize(
    "changes",
    [
        {"seed": 1},
        {"runs": 2},
        {"metrics": "commands"},
        {"set": {"device.compute_scale": 2}},
        {"set": {"host[0].count": 2}},
    ],
)
def test_nothing_is_kept_for_other_options(interrupted, changes):
    assert interrupted[0](**changes).resumed == 0


def test_nothing_is_kept_for_other_code(interrupted, monkeypatch):
    monkeypatch.setattr(store, "code_version", lambda: "edited")
    assert interrupted[0]().resumed == 0


def test_a_damaged_line_and_one_cut_short_are_simulated_again(interrupted):
    sweep, _ = interrupted
    (file,) = Path("saved").iterdir()
    file.write_bytes(file.read_bytes().replace(b'"makespan_ns": ', b'"makespan_ns": 9', 1)[:-20])
    resumed = sweep()
    assert resumed.resumed == 3
    assert resumed.summary == sweep(store=None).summary


def test_the_command_resumes_after_ctrl_c():
    command = [sys.executable, "-m", "clsim", "sweep", "burst.yaml", "--vary=params.n=1..20", "-o", "o.csv"]
    command += ["--vary=device.compute_units=1..20", "--jobs=2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as first:
        while sum(file.read_bytes().count(b"\n") for file in Path("cache").rglob("*.points")) < 2:
            assert first.poll() is None
            time.sleep(0.002)
        first.send_signal(signal.SIGINT)
        assert first.communicate()[1].splitlines()[-1] == "Interrupted."
    assert first.returncode == 130 and not Path("o.csv").exists()
    assert "Resumed" in subprocess.run(command, capture_output=True, text=True, check=True).stderr
    lines = Path("o.csv").read_text().splitlines()[1:]
    expected = [[n, units, "complete", -(-n // units) * 10_000] for n in range(1, 21) for units in range(1, 21)]
    assert [line.split(",")[:4] for line in lines] == [list(map(str, row)) for row in expected]
