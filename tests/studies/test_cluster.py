"""Against a real `dask scheduler` and `dask worker`, on loopback."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import clsim
from clsim.studies.running.pools import cluster

distributed = pytest.importorskip("distributed")


@pytest.fixture
def dask(tmp_path):
    """The address, and the processes of the scheduler and two workers. They cannot see the scenario's files."""
    home, started = tmp_path / "cluster", []
    home.mkdir()
    file = home / "scheduler.json"

    def start(*words):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [Path(sys.executable).with_name("dask"), *words, *local, "--scheduler-file", file]
        started.append(subprocess.Popen(command, cwd=home, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--no-nanny", "--nthreads", "1", "--local-directory", home)
        with distributed.Client(scheduler_file=str(file), timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield json.loads(file.read_text())["address"], started
    finally:
        for process in started:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_same_results_even_if_a_worker_is_killed_midway(dask, cli, monkeypatch):
    address, (scheduler, *workers) = dask
    monkeypatch.setattr(cluster, "_BATCH_S", 0.02)
    Path("a.csv").write_text("t\n5us\n9us\n")
    Path("b.csv").write_text("t\n7us\n")
    Path("s.yaml").write_text(
        Path("flat.yaml")
        .read_text()
        .replace("t: 10us", "file: a.csv")
        .replace("compute: t", "compute: sample(file, t)")
    )
    vary = {"params.file": "a.csv,b.csv", "device.compute_units": "0..39"}
    killed_at = []

    def kill_midway(line):
        if not killed_at and int(line.split()[0]) >= 20:
            killed_at.append(int(line.split()[0]))
            workers[0].kill()

    there = clsim.sweep("s.yaml", vary, runs=2, scheduler=address, progress=kill_midway)
    assert killed_at[0] < 80
    assert there.summary == clsim.sweep("s.yaml", vary, runs=2, jobs=1).summary
    assert [row["status"] for row in there.rows].count("complete") == 78

    question = ["capacity", "flat.yaml", "--vary=device.compute_units=1..8", "--target=makespan_ns <= 30us", "--json"]
    assert cli(*question, "--scheduler", address)[1]["value"] == 4

    def body(group):  # where it runs decides how long it takes
        yield group.compute("1us" if os.getpid() == workers_pid else "2us")

    workers_pid = workers[1].pid
    python = {"kernels": {"k": {"body": body}}, "host": [{"enqueue_kernel": "k", "global_size": 1}]}
    assert clsim.sweep(python, {"device.compute_units": [1]}, scheduler=address).rows[0]["makespan_ns"] == 1000

    with monkeypatch.context() as patch:
        patch.setattr(cluster, "code_version", lambda: "another")
        status, _, errors = cli(*question, "--scheduler", address)
    assert status == 2 and "a worker has another version of clsim" in errors

    with pytest.raises(clsim.InputError, match="the connection was lost"):
        clsim.sweep("s.yaml", vary, scheduler=address, progress=lambda line: scheduler.kill())


def test_an_address_without_a_scheduler_is_bad_input(cli, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_S", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        status, _, errors = cli("sweep", "flat.yaml", "--vary=params.n=1,2", "--scheduler", address)
    assert status == 2 and errors.startswith(f"scheduler {address}: cannot connect")


@pytest.mark.parametrize("address", ["foo://127.0.0.1:1", "tcp://127.0.0.1", "127.0.0.1:port"])
def test_a_malformed_address_is_bad_input(cli, address):
    status, _, errors = cli("sweep", "flat.yaml", "--vary=params.n=1,2", "--scheduler", address)
    assert status == 2 and errors.startswith(f"scheduler {address}: cannot connect")
