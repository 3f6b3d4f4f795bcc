"""Devices, sub-devices, priorities, threads and command buffers, as each report shows them.

Two threads each run a buffer of two `frame`s on their own GPU, from 0 to 20 us. `probe` takes 4 us on the sub-device of
the first GPU, and 12 us on the CPU, which is three times slower.
"""

import csv
import json

import pytest
from html_pages import Page

import clsim
from clsim.cli import main

SCENARIO = """
name: rack
devices:
  gpu: {name: big, compute_units: 4, count: 2}
  cpu: {name: small, compute_scale: 3}
queues:
  work: {device: gpu}
  slice: {device: gpu, compute_units: 1, priority: high}
  side: {device: cpu}
kernels:
  frame: {body: [{compute: 10us}]}
  probe: {body: [{compute: 4us}]}
host:
  - {command_buffer: two, do: [{enqueue_kernel: frame, global_size: 192, count: 2}]}
  - {enqueue_kernel: probe, global_size: 64, queue: "slice[0]"}
  - {enqueue_kernel: probe, global_size: 64, queue: side}
  - {threads: 2, do: [{enqueue_command_buffer: two, queue: "work[i]"}, {finish: "work[i]"}]}
"""


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rack.yaml").write_text(SCENARIO)
    return "rack.yaml"


def test_the_terminal_has_a_row_for_each_device_and_queue(path, capsys):
    assert main(["run", path]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert {
        "rack on 2 x big + small: complete in 20 us",
        "on gpu/slice 1 4 us 4 us 4 us 4 us 4 us 4 us",
        "on cpu 1 12 us 12 us 12 us 12 us 12 us 12 us",
        "gpu[1] big 3 2 100.0%",
        "gpu[0]/slice big 1 1 20.0%",
        "slice[0] gpu[0]/slice high 1 0 ns 0 ns",
        "work[1] gpu[1] medium 2 5 us 9.9 us",
        "host: 3 threads enqueued; 4 commands came in 2 command buffers",
    } <= set(lines)


def test_each_command_says_where_it_ran_and_came_from(path):
    assert main(["run", path, "--commands", "c.csv"]) == 0
    with open("c.csv") as file:
        rows = [
            [row[name] for name in ("device", "priority", "thread", "command_buffer")] for row in csv.DictReader(file)
        ]
    assert rows == [
        ["gpu[0]/slice", "high", "0", ""],
        ["cpu", "medium", "0", ""],
        *[["gpu[0]", "medium", "1", "2"]] * 2,
        *[["gpu[1]", "medium", "2", "4"]] * 2,
    ]


def test_the_timeline_has_lanes_and_levels_for_each_device(path, tmp_path):
    figure = Page.of(clsim.simulate(path, detail=True), tmp_path).figures[0]
    titles = ["frame on gpu[0]", "probe on gpu[0]/slice, high priority", "frame on gpu[1]", "probe on cpu"]
    assert [lane["title"] for lane in figure["lanes"]] == titles
    headings = [note["text"] for note in figure["layout"]["annotations"]]
    assert "<b>busy compute units of gpu[1]</b> · peak 3 of 3" in headings
    assert "<b>host threads that are blocked</b> · peak 3" in headings


def test_the_hover_names_the_thread_the_queue_and_the_buffer(path, view):
    opened = view(clsim.simulate(path, detail=True))
    assert {
        "from thread 2 of the host",
        "host queue work[1] on gpu[1]",
        "in the command buffer that begins with #4",
    } <= set(opened.hover(5, opened.first_row("frame on gpu[1]") - 2))


def test_a_trace_keeps_the_devices_apart(path):
    assert main(["run", path, "--trace", "t.json"]) == 0
    with open("t.json") as file:
        events = json.load(file)["traceEvents"]
    processes = {event["pid"]: event["args"]["name"] for event in events if event["name"] == "process_name"}
    tracks = {(processes[event["pid"]], event["args"]["name"]) for event in events if event["name"] == "thread_name"}
    assert {
        ("1. rack", "host thread 2"),
        ("2. host queue 'slice[0]' on gpu[0]/slice, high priority", "commands"),
        ("4. compute units of gpu[0]/slice", "unit #3"),
        ("4. compute units of gpu[1]", "unit #0"),
    } <= tracks
    buffers = [(event["ph"], event["ts"]) for event in events if event.get("cat") == "command_buffer"]
    assert buffers == [("B", 0), ("E", 20)] * 2


def test_a_study_can_name_a_queue(path):
    metric = "host_queues['work[1]'].start_minus_queued_ns.max"
    assert [
        row[metric] for row in clsim.sweep(path, {"kernels.frame.scale": [1, 2]}, metrics=[metric], jobs=1).rows
    ] == [10_000, 20_000]


def test_its_own_commands_validate_and_compare_as_equal(path):
    assert main(["run", path, "--commands", "c.csv"]) == 0
    assert clsim.validate(path, "c.csv", max_error=0).passed
    assert {row["change_ns"] for row in clsim.compare("c.csv", path).summary["kernels"]} == {0}
