"""The error measure, on scenarios whose times on an ideal device can be worked out by hand."""

import itertools
import json
import struct

import pytest

import clsim
from clsim.cli import main
from clsim.readers.measurements import Measurements, Row, Whole, write_measurements

# root: END-START 10 us, COMPLETE-START 30 us. Two children side by side, 20 us each.
TREE = """
name: tree
device: {compute_units: 4}
kernels:
  root:
    body:
      - compute: 10us
      - {enqueue_kernel: child, global_size: 1, count: 2, event: done}
      - capture_event_profiling_info: done
  child:
    body: [{compute: 20us}]
host: [{enqueue_kernel: root, global_size: 1}]
"""
MEANS = "scenario,run,kernel,launches,end_minus_start_ns,complete_minus_start_ns\n"
EXACT = MEANS + "tree,0,root,1,10000,30000\ntree,0,child,2,20000,20000\n"


@pytest.fixture
def files(tmp_path):
    def write(measured, scenario=TREE):
        (tmp_path / "s.yaml").write_text(scenario)
        (tmp_path / "m.csv").write_bytes(measured.encode() if isinstance(measured, str) else measured)
        return [str(tmp_path / "s.yaml"), str(tmp_path / "m.csv")]

    return write


def errors(summary):
    return {(value["kernel"], value["value"].partition("_")[0]): value["error"] for value in summary["values"]}


def test_the_measure_is_the_signed_error_against_the_median_run(files):
    runs = [(7000, 39_000), (8000, 40_000), (90_000, 91_000)]
    rows = "".join(
        f"tree,{k},root,1,{end},{total}\ntree,{k},child,2,20000,25000\n" for k, (end, total) in enumerate(runs)
    )
    summary = clsim.validate(*files(MEANS + rows)).summary
    assert errors(summary) == pytest.approx(
        {("root", "end"): 0.25, ("root", "complete"): -0.25, ("child", "end"): 0, ("child", "complete"): -0.2}
    )
    expected = {"count": 4, "median": 0.225, "mean": 0.175, "p90": 0.25, "worst": 0.25, "bias": -0.05}
    assert {key: summary["all_values"][key] for key in expected} == pytest.approx(expected)
    assert summary["whole"]["bias"] == pytest.approx(-0.25)
    assert summary["values"][0]["spread"] == pytest.approx((49_000 - 7500) / 2 / 8000)


def test_stamps_give_end_minus_start_and_the_whole_from_the_first_queued(files):
    scenario = """
    kernels: {a: {body: [{compute: 10us}]}, b: {body: [{compute: 30us}]}}
    host: [{enqueue_kernel: a, global_size: 1}, {enqueue_kernel: b, global_size: 1}]
    """
    stamps = "kernel,queued_ns,start_ns,end_ns\na,1000,5000,15000\nb,2000,11000,51000\n"
    summary = clsim.validate(*files(stamps, scenario)).summary
    assert errors(summary) == {("a", "end"): 0, ("b", "end"): -0.25}
    assert summary["scenarios"][0]["whole"]["error"] == pytest.approx(-0.2)


def test_a_profilers_trace_is_compared_directly(files):
    events = [
        {"ph": "X", "cat": "kernel", "name": "a", "ts": 100, "dur": 8, "pid": 0, "tid": 7}
        | {"args": {"stream": 7, "device": 0, "correlation": 1, "grid": [1, 1, 1], "block": [1, 1, 1]}}
    ]
    scenario = "kernels: {a: {body: [{compute: 10us}]}}\nhost: [{enqueue_kernel: a, global_size: 1}]"
    assert errors(clsim.validate(*files(json.dumps({"traceEvents": events}), scenario)).summary) == {("a", "end"): 0.25}


def test_a_dump_is_compared_with_the_captures_and_bad_stamps_are_counted(files):
    dump = struct.pack("<8Q", 15_000, 24_000, 17_000, 26_000, 2**64 - 5, 2**64 - 5, 9000, 100)
    summary = clsim.validate(*files(dump)).summary
    assert errors(summary) == pytest.approx({("(captures)", "end"): 0.25, ("(captures)", "complete"): -0.2})
    assert sum(summary["set_aside"].values()) == 2
    assert summary["differing_launches"] == []


def test_nameless_pairs_stand_for_the_children_where_nothing_is_captured(files):
    scenario = TREE.replace("      - capture_event_profiling_info: done\n", "")
    assert clsim.validate(*files("20000,20000\n20000,20000\n", scenario)).summary["all_values"]["worst"] == 0


def test_named_pairs_stand_for_the_captured_launches_of_their_kernel(files):
    scenario = TREE.replace(
        "  child:\n    body: [{compute: 20us}]", "  child:\n    args: {t: 20us}\n    body: [{compute: t}]"
    )
    scenario = scenario.replace(
        "      - capture", "      - {enqueue_kernel: child, global_size: 1, args: {t: 1ms}}\n      - capture"
    )
    assert clsim.validate(*files("child,20000,20000\n", scenario), max_error=0).passed


def test_what_does_not_match_is_listed(files, capsys):
    paths = files(MEANS + "tree,0,root,1,10000,30000\ntree,0,ghost,1,5,5\nother,0,root,1,5,5\n")
    assert clsim.validate(*paths).summary["unmatched"] == {
        "scenarios_not_simulated": ["other"],
        "scenarios_not_measured": [],
        "kernels_not_simulated": [{"scenario": "tree", "kernel": "ghost"}],
        "kernels_not_measured": [{"scenario": "tree", "kernel": "child"}],
    }
    main(["validate", *paths])
    shown = [line for line in capsys.readouterr().out.splitlines() if "unmatched:" in line]
    assert [line.rpartition(" ")[2] for line in shown] == ["other", "ghost", "child"]


@pytest.mark.parametrize("row", ["other,0,root,1,10000,30000", "tree,0,ghost,1,10000,30000"])
def test_no_match_is_an_error(files, capsys, row):
    assert main(["validate", *files(MEANS + row), "--max-error", "500%"]) == 2
    assert "no measurement matches" in capsys.readouterr().err


def test_a_kernel_that_never_runs_does_not_pass(files):
    paths = files(MEANS + "tree,0,child,2,20000,20000", TREE.replace("count: 2", "count: 0"))
    assert main(["validate", *paths]) == 1


@pytest.mark.parametrize(("limit", "status"), [("5%", 0), ("0.05", 0), ("4.9%", 1)])
def test_the_gate_is_on_the_mean(files, limit, status):
    paths = files(EXACT.replace("20000,20000", "20000,25000"))  # one error of 20% among four values
    assert main(["validate", *paths, "--max-error", limit]) == status


@pytest.mark.parametrize("limit", ["5", "-1%", "nan", "five"])
def test_an_unclear_limit_is_refused(files, limit):
    assert main(["validate", *files(EXACT), f"--max-error={limit}"]) == 2


def test_differing_launch_counts_fail_the_gate(files):
    paths = files(EXACT.replace("child,2", "child,3"))
    assert clsim.validate(*paths).passed
    assert clsim.validate(*paths, max_error=0.5).summary["faults"] == [
        "Launch counts differ: child of tree (2 predicted, 3 measured)."
    ]


def test_a_failed_enqueue_fails_the_gate(files):
    summary = clsim.validate(*files("20000,20000\n"), set={"device.device_queue.events": 1}, max_error=0.5).summary
    assert summary["all_values"]["worst"] == 0
    assert "Enqueues failed" in summary["faults"][0]


@pytest.mark.parametrize(("launches", "passes"), [(108, True), (200, False)])
def test_a_drawn_launch_count_may_differ_by_chance(files, launches, passes):
    paths = files(MEANS + f"tree,0,child,{launches},20000,20000", TREE.replace("count: 2", "count: poisson(100)"))
    assert clsim.validate(*paths, max_error=0.01).passed == passes


def test_unnamed_measurements_need_one_scenario(files):
    paths = files("20000,20000\n", TREE + "---" + TREE.replace("name: tree", "name: twin"))
    assert main(["validate", *paths]) == 2
    assert main(["validate", *paths, "--scenario", "twin", "--max-error", "0"]) == 0


def test_json_and_plot(files, tmp_path, capsys):
    paths = files(EXACT)
    assert main(["validate", *paths, "--json", "--plot", str(tmp_path / "plot.svg")]) == 0
    assert json.loads(capsys.readouterr().out) == clsim.validate(*paths).summary
    assert "<svg" in (tmp_path / "plot.svg").read_text()
    assert main(["validate", *paths, "--html", paths[1]]) == 2


def in_a_row(**microseconds):
    """A scenario that launches each kernel once, and the stamps of a run in which they take these times."""
    scenario = {
        "kernels": {name: {"body": [{"compute": f"{us}us"}]} for name, us in microseconds.items()},
        "host": [{"enqueue_kernel": name, "global_size": 1} for name in microseconds],
    }
    ends = itertools.accumulate(microseconds.values())
    rows = [f"{name},{end - us},{end}\n" for (name, us), end in zip(microseconds.items(), ends, strict=True)]
    return json.dumps(scenario), "kernel,start_us,end_us\n" + "".join(rows)


SMALL = {f"small{k}": 10 for k in range(50)}


@pytest.mark.parametrize(
    ("measured", "faults"),
    [
        ({"a": 1020, "b": 1000}, []),
        ({"a": 2000, "b": 1000}, ["whole is above the limit of 5%: s (-28.57%)", "weighted by time is 28.57%"]),
        ({"a": 1400, "b": 600}, ["weighted by time is 32.00%"]),
        ({"a": 1000, "b": 1000, "new": 1}, ["Measured work never ran in the simulation: new of s."]),
    ],
)
def test_small_kernels_do_not_outvote_the_ones_that_matter(files, measured, faults):
    paths = files(in_a_row(**SMALL, **measured)[1], in_a_row(**SMALL, a=1000, b=1000)[0])
    found = clsim.validate(*paths, max_error=0.05).summary["faults"]
    assert len(found) == len(faults) and all(fault in line for fault, line in zip(faults, found, strict=True))


def test_time_between_kernels_counts_in_the_gate(files):
    paths = files("kernel,start_us,end_us\na,0,10\nb,30,40\n", in_a_row(a=10, b=10)[0])
    assert clsim.validate(*paths, max_error=0.05).summary["faults"] == [
        "The error of the whole is above the limit of 5%: s (-50.00%)."
    ]


def test_a_root_that_is_its_own_child_has_a_whole(files, tmp_path):
    scenario = """
    kernels: {k: {body: [{compute: 10us}, {enqueue_kernel: k, global_size: 1, if: depth < 2}]}}
    host: [{enqueue_kernel: k, global_size: 1}]
    """
    means = "kernel,launches,end_minus_start_ns,complete_minus_start_ns\nk,3,10000,20000\n"
    paths = files(means, scenario)
    assert "The whole of s could not be compared" in clsim.validate(*paths, max_error=0.05).summary["warnings"][0]
    write_measurements(paths[1], Measurements([Row("", 0, "k", 3, 10_000, 20_000)], {("", 0): Whole(40_000, "k")}))
    validation = clsim.validate(*paths, max_error=0.05)
    assert (validation.passed, validation.summary["whole"]["bias"]) == (False, -0.25)


def test_the_warnings_and_inputs_of_the_runs_are_passed_on(files):
    scenario = TREE.replace("host: [", "host: [{enqueue_transfer: up, bytes: 1MiB}, ")
    paths = files(EXACT, scenario)
    summary = clsim.validate(*paths, set={"device.compute_units": 8}).summary
    assert any("transfers.bytes_per_second" in warning for warning in summary["warnings"])
    assert summary["inputs"][0]["settings"] == {"device.compute_units": "8"}
