import csv
import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from clsim.cli import main

# The parent computes until 10 us and enqueues until 11 us. The child runs from 13 us to 18 us.
SCENARIO = """\
device: {compute_units: 2, latency: {enqueue: 1us, launch: 2us}}
params: {n: 1, t: 5us}
kernels:
  parent:
    body:
      - compute: 10us
      - {enqueue_kernel: child, global_size: 1, count: n, event: e}
      - capture_event_profiling_info: e
  child:
    body: [{compute: t}]
host: [{enqueue_kernel: parent, global_size: 1}]
"""
ONE_SLOT = ["--set", "device.device_queue={size: 128, command_size: 128}", "--set", "params.n=3"]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*options, text=SCENARIO):
        Path("s.yaml").write_text(text)
        return main(["run", "s.yaml", *options]), *capsys.readouterr()

    return run


def test_the_table(run):
    status, out, err = run()
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert (status, err, lines[0]) == (0, "", "s on custom: complete in 18 us")
    assert "parent 1 11 us 11 us 11 us 18 us 18 us 18 us" in lines
    assert "#1 child 5,000 5,000" in lines
    assert "utilisation: compute units 44.4%, work groups 44.4%" in lines  # 16 of 2 x 18 us


def test_json_has_a_line_for_each_scenario(run):
    status, out, _ = run("--json", text=f"name: a\n{SCENARIO}---\nname: b\n{SCENARIO}")
    first, second = map(json.loads, out.splitlines())
    assert (status, first["format"], first["scenario"], second["scenario"]) == (0, 1, "a", "b")
    assert (first["status"], first["makespan_ns"], first["failed_enqueues"]) == ("complete", 18_000, 0)
    assert first["captures"] == [{"command": 1, "kernel": "child", "value": [5000, 5000]}]
    assert first["kernels"][1]["complete_minus_queued_ns"]["p99"] == 8000


def test_the_commands_file(run):
    run("--commands", "c.csv")
    rows = [",".join(row[:10]) for row in csv.reader(Path("c.csv").read_text().splitlines())]
    assert rows == [
        "id,parent,kernel,depth,status,queued_ns,submit_ns,start_ns,end_ns,complete_ns",
        "0,,parent,0,complete,0,0,0,11000,18000",
        "1,0,child,1,complete,10000,11000,13000,18000,18000",
    ]


def test_failed_enqueues_are_prominent_but_fail_only_a_strict_run(run):
    status, out, _ = run(*ONE_SLOT)
    assert status == 0
    assert "2 FAILED ENQUEUES" in out.splitlines()[0]
    assert "CLK_DEVICE_QUEUE_FULL" in out and "device.device_queue.size" in out and "s.yaml:7" in out
    status, out, err = run(*ONE_SLOT, "--strict", "--json")
    assert (status, json.loads(out)["failed_enqueues"]) == (1, 2)
    assert "2 enqueues failed" in err


def test_a_deadlock_is_a_bad_answer(run):
    text = SCENARIO.replace("host: [{", "host: [{create_user_event: go}, {wait_for: [go], ")
    status, out, _ = run(text=text)
    assert status == 1
    assert "kernel #0 'parent' waits for the user event 'go'" in out


def test_runs_give_an_interval_and_the_seed_decides_the_draws(run):
    options = ["--json", "--runs", "200", "--set", "params.t=uniform(0, 12us)"]
    summary = json.loads(run(*options)[1])
    low, high = summary["makespan_ci95_ns"]
    assert high - low == pytest.approx(2 * 1.972 * 12_000 / 12**0.5 / 200**0.5, rel=0.15)
    assert summary["makespan_ns"] == pytest.approx(19_000, abs=high - low)
    assert json.loads(run(*options)[1]) == summary
    assert json.loads(run(*options, "--seed", "1")[1])["makespan_ns"] != summary["makespan_ns"]


def test_names_stay_text(run):
    _, out, _ = run("--commands", "c.csv", text=SCENARIO.replace("child", r'"=[red]1+1\e[2J"'))
    assert r"=[red]1+1\x1b[2J" in out and "\x1b" not in out
    assert list(csv.DictReader(Path("c.csv").read_text().splitlines()))[1]["kernel"].startswith("'=")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--commands", "s.yaml"], "s.yaml: this output would replace an input"),
        (["--commands", "no/c.csv"], "no/c.csv: the folder no does not exist"),
        (["--set", "params.n"], "--set: 'params.n' is not KEY=VALUE"),
        (["--set", "params.t=5"], "s.yaml:10: kernels.child.body[0].compute: a time needs a unit"),
        (["--device", "gpu.yaml"], "device: there is no device file gpu.yaml"),
    ],
)
def test_bad_input_gets_a_message_and_status_2(run, options, message):
    status, out, err = run(*options)
    assert (status, out) == (2, "")
    assert err.startswith(message)
    assert Path("s.yaml").read_text() == SCENARIO


def test_an_interrupted_run_leaves_no_traceback_and_no_file(tmp_path):
    endless = SCENARIO.replace("n: 1,", "n: 4e6,")
    (tmp_path / "s.yaml").write_text(f"name: a\n{SCENARIO}---\n{endless}")
    command = [sys.executable, "-m", "clsim", "run", "s.yaml", "--json", "--commands", "c.csv"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGTERM if signal.getsignal(signal.SIGINT) == signal.SIG_IGN else signal.SIGINT)
        _, err = process.communicate(timeout=60)
    assert (process.returncode, err) == (130, "Interrupted.\n")
    assert [path.name for path in tmp_path.iterdir()] == ["s.yaml"]


def test_a_small_run_imports_nothing_heavy(tmp_path):
    (tmp_path / "s.yaml").write_text(SCENARIO)
    program = "import sys, clsim.cli; clsim.cli.main(['run', 's.yaml']); print(*sys.modules)"
    out = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=True
    ).stdout
    assert "simpy" in out.split()
    assert {"scipy", "matplotlib", "plotly", "pandas", "pyopencl", "distributed"} & set(out.split()) == set()
