"""`clsim.explain` and `clsim explain`, on programs whose answers are worked out by hand."""

import json
import re

import pytest

import clsim
from clsim.cli import main
from clsim.studies.explaining import gains as explain_gains

ONE = {"global_size": 1, "local_size": 1}


def family(device=None, child="10us", **call):
    """A parent runs for 10 us and then enqueues nine children. On one unit, all is complete after 100 us."""
    body = [{"compute": "10us"}, {"enqueue_kernel": "child", "count": 9} | ONE | call]
    return {
        "device": device or {"compute_units": 1},
        "kernels": {"parent": {"body": body}, "child": {"body": [{"compute": child}]}, "unused": {"body": []}},
        "host": [{"enqueue_kernel": "parent"} | ONE],
    }


def gains(explanation, which="changes"):
    return {change["key"]: change["value_ns"] for change in explanation.summary["gains"][which]}


@pytest.fixture
def command_line(tmp_path, capsys):
    def call(scenario, *words):
        (tmp_path / "s.yaml").write_text(json.dumps(scenario))
        status = main(["explain", str(tmp_path / "s.yaml"), "--jobs", "1", *words])
        out, err = capsys.readouterr()
        return status, re.sub(" +", " ", out), err

    return call


def test_causes_limit_and_gains_of_a_run():
    found = clsim.explain(family(), jobs=1)
    assert found.causes == {"compute_unit": 80_000, "compute": 20_000}
    assert found.to_pandas()["share"].to_dict() == {"compute_unit": 0.8, "compute": 0.2}
    assert found.summary["kernels"] == [
        {"kernel": "child", "commands": 1, "ns": 90_000},
        {"kernel": "parent", "commands": 1, "ns": 10_000},
    ]
    assert found.summary["limits"] == [
        {"key": "device.per_compute_unit.work_groups", "value": 1, "ns": 80_000, "share": 0.8}
    ]
    assert gains(found) == {
        "kernels.child.scale": 55_000,
        "device.compute_units": 60_000,
        "device.per_compute_unit.work_groups": 60_000,
        "kernels.parent.scale": 95_000,
    }
    best = found.summary["gains"]["changes"][0]
    assert (best["key"], best["gain"]) == ("kernels.child.scale", 0.45)
    assert clsim.simulate(family(), set=best["set"]).makespan_ns == 55_000


def test_the_text_says_why_complete_is_ten_times_end(command_line):
    status, text, _ = command_line(family())
    assert status == 0
    assert "Command #0 'parent': COMPLETE-START (100 us) is 10.0 times END-START (10 us)" in text
    assert "After its END: 88.9% waiting for a free compute unit." in text
    assert "The limit that binds: device.per_compute_unit.work_groups (1)" in text
    assert "kernels.child.scale time x 0.5 55 us 45.0%" in text
    assert "would report" not in text


def test_reported_values_stand_beside_true_ones(command_line):
    _, text, _ = command_line(family({"stamps": {"host_end": "with_children"}}), "--changes", "0")
    assert "10.0 times END-START (10 us)" in text
    assert "The device would report END-START 100 us and COMPLETE-START 100 us" in text
    assert "gain" not in text


def test_one_command_in_a_chain(command_line):
    status, text, _ = command_line(family({"latency": {"launch": "1us"}}, chain=True), "--command", "3", "--json")
    summary = json.loads(text)
    assert (status, summary["subject"], summary["total_ns"]) == (0, "command", 33_000)
    waited = summary["causes"][0]
    assert (waited["cause"], waited["ns"]) == ("event", 22_000)
    assert waited["meanwhile"] == [{"cause": "compute", "ns": 20_000}, {"cause": "launch", "ns": 2_000}]
    assert [phase["total_ns"] for phase in summary["command"]["phases"].values()] == [23_000, 10_000, 0]


def test_a_name_stands_for_the_slowest_launch():
    scenario = family(child="time * 1us", args={"time": "20 if i == 4 else 10"})
    scenario["kernels"]["child"]["args"] = ["time"]
    found = clsim.explain(scenario, command="child", set={"device.compute_units": 9}, jobs=1)
    assert found.summary["command"]["id"] == 5
    assert found.summary["gains"]["metric"] == "kernels.child.complete_minus_start_ns.max"
    assert gains(found) == {"kernels.child.scale": 10_000}


@pytest.mark.parametrize(
    ("command", "message"),
    [("10", "no command 10"), ("-1", "no command -1"), ("chlid", "'child'"), ("unused", "never launched")],
)
def test_a_command_that_is_not_there_is_bad_input(command_line, command, message):
    status, text, error = command_line(family(), f"--command={command}")
    assert (status, text) == (2, "")
    assert message in error


def test_failed_enqueues_come_first(command_line):
    scenario = family({"device_queue": {"size": 4, "command_size": 1}})
    status, text, _ = command_line(scenario)
    assert (status, command_line(scenario, "--strict")[0]) == (0, 1)
    assert "5 FAILED ENQUEUES" in text.splitlines()[0]
    assert "The limit that binds: device.device_queue.size" in text
    first = clsim.explain(scenario, jobs=1).summary["gains"]["changes"][0]
    assert (first["key"], first["failed_enqueues"], first["gain"]) == ("device.device_queue.size", 1, None)


def test_a_change_that_loses_enqueues_is_no_gain(command_line):
    # A child is complete 15 us after its call began, and calls are 8 us apart: two slots do, but not for faster calls.
    device = {"compute_units": 9, "device_queue": {"size": 2, "command_size": 1}, "latency": {"enqueue": "8us"}}
    found = clsim.explain(family(device, child="7us"), jobs=1)
    assert not found.result.failed_enqueues
    assert gains(found, "harmful")["device.latency.enqueue"] < found.result.makespan_ns
    assert "device.latency.enqueue" not in gains(found)
    assert "No gain: device.latency.enqueue 8 us -> 4 us loses" in command_line(family(device, child="7us"))[1]


def test_under_arrivals_the_gain_is_in_latency():
    scenario = family()
    scenario["host"] = [{"arrivals": "r", "interval": "1ms", "count": 5, "do": scenario["host"]}]
    found = clsim.explain(scenario, changes=1, jobs=1)
    assert found.summary["gains"]["metric"] == "arrivals.r.latency_ns.mean"
    assert gains(found) == {"kernels.child.scale": 55_000}


def test_gains_over_random_runs_have_an_interval():
    (best,) = clsim.explain(family(child="uniform(9us, 11us)"), runs=5, changes=1, jobs=1).summary["gains"]["changes"]
    assert 0.44 < best["gain_ci95"][0] < best["gain"] < best["gain_ci95"][1] < 0.46


def test_a_large_run_tries_the_likeliest_changes(command_line, monkeypatch):
    monkeypatch.setattr(explain_gains, "_BUDGET", 1)
    _, text, _ = command_line(family({"latency": {"enqueue": "1ns", "launch": "1ns", "completion": "1ns"}}))
    assert "The likeliest 3 of 4 changes" in text  # The three latencies cannot gain 0.5%.
    assert all(key in text for key in ("kernels.child.scale", "device.compute_units 1 -> 2", "work_groups 1 -> 2"))


def test_a_deadlock_is_explained_as_far_as_it_got(command_line):
    scenario = family(wait_for=["u"])
    scenario["kernels"]["parent"]["body"].insert(0, {"create_user_event": "u"})
    status, text, _ = command_line(scenario, "--command", "child")
    assert status == 1
    assert "which is never set" in text
    assert "Command #1 'child' never ran" in text
    assert "ran for 10 us, but never completed" in command_line(scenario, "--command", "0")[1]
    text = command_line(scenario)[1]
    assert "What deadlocked: 9 of 9 launches of 'child' never ran" in text
    assert "binds" not in text and "gain" not in text


def test_a_run_without_commands(command_line):
    status, text, _ = command_line(family() | {"host": [{"wait": "1us"}]}, "--json")
    assert (status, json.loads(text)["causes"]) == (0, [])


def test_a_name_cannot_steer_the_terminal(command_line):
    scenario = json.loads(json.dumps(family()).replace("child", "c\\u001b[2J.x"))
    status, text, _ = command_line(scenario, "--command", "1")
    assert status == 0
    assert "\x1b" not in text
    assert "Command #1 'c\\x1b[2J.x'" in text


def test_a_name_with_dots_is_quoted_in_keys():
    scenario = json.loads(json.dumps(family()).replace("child", "a.b"))
    assert gains(clsim.explain(scenario, command=1, jobs=1)) == {"kernels['a.b'].scale": 5_000}
