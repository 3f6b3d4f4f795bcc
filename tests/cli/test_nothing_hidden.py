"""Every command passes on the warnings of its runs, and says what was run: in its text, its JSON and its page."""

import json
from pathlib import Path

import pytest
from html_pages import Page

from clsim.cli import main

SCENARIO = """
device: {latency: {host_launch: 1us}}
params: {n: 1}
kernels: {k: {body: [{compute: 10us}]}}
host: [{enqueue_transfer: up, bytes: 1MiB}, {enqueue_kernel: k, global_size: 64, count: n}]
"""
COMMANDS = {
    "run": [],
    "explain": [],
    "sweep": ["--vary", "device.compute_units=1,2", "--store", "."],
    "capacity": ["--vary", "device.compute_units=1..2", "--target", "makespan_ns < 1s", "--store", "."],
    "sensitivity": ["--store", "."],
    "compare": ["m.csv"],
    "validate": ["m.csv"],
    "calibrate": ["m.csv", "-o", "fitted.yaml", "--fit", "latency.host_launch"],
}


@pytest.mark.parametrize("command", COMMANDS)
def test_warnings_and_settings_reach_every_output(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("s.yaml").write_text(SCENARIO)
    Path("m.csv").write_text("kernel,queued_ns,start_ns,end_ns\nk,0,2000,12000\nk,0,13000,23000\n")
    jobs = ["--jobs", "1"] * (command != "validate")
    words = [command, "s.yaml", *COMMANDS[command], "--set", "params.n=2", "--seed", "7", *jobs]
    assert main([*words, "--html", "page.html"]) == 0
    page = " ".join(Page.read(Path("page.html")).text.split())
    for text in (capsys.readouterr().out, page):
        assert "transfers.bytes_per_second" in text and "params.n=2" in text
    assert "seed 7" in page.replace(" of A", "")
    assert main([*words, "--json"]) == 0
    out, err = capsys.readouterr()
    assert any("transfers.bytes_per_second" in warning for warning in json.loads(out)["warnings"])
    assert "transfers.bytes_per_second" in err and '"seed": 7, "settings": {"params.n": "2"}' in out
