"""`clsim compare`, on traces whose times are written out here and scenarios that can be worked out by hand."""

import json
from pathlib import Path

import numpy as np
import pytest
from html_pages import HOSTILE, Page, family

import clsim
from clsim.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def trace(name, launches, gap=5):
    """A CSV of stamps in which kernels, each a name and its microseconds, run one after another."""
    rows = ["kernel,queued_ns,start_ns,end_ns"]
    now = 1000
    for kernel, us in launches:
        start = now + gap * 1000
        rows.append(f'"{kernel}",{now},{start},{start + round(us * 1000)}')
        now = start + round(us * 1000)
    Path(name).write_text("\n".join(rows) + "\n")
    return name


def scenario(name, document):
    Path(name).write_text(json.dumps(document))
    return name


def rows(comparison, *fields):
    return [tuple(row[field] for field in ("kernel", *fields)) for row in comparison.summary["kernels"]]


def test_kernels_are_ranked_by_their_share_of_the_change():
    a = trace("a.csv", [("small", 10), ("gemm", 100), ("scan", 50), ("old", 20)] * 2)
    b = trace("b.csv", [("small", 10), ("gemm", 160), ("scan", 40), ("new", 10)] * 2)
    found = clsim.compare(a, b)
    assert rows(found, "change_ns", "share", "state") == [
        ("gemm", 120_000, 0.6, "both"),
        ("old", -40_000, -0.2, "removed"),
        ("scan", -20_000, -0.1, "both"),
        ("new", 20_000, 0.1, "added"),
        ("(nothing running)", 0, 0, "both"),
        ("small", 0, 0, "both"),
    ]
    assert (found.summary["whole"]["a_ns"], found.summary["whole"]["b_ns"], found.change) == (400_000, 480_000, 0.2)
    assert (found.summary["added"], found.summary["removed"]) == (["new"], ["old"])


def test_a_slower_host_shows_as_time_in_which_nothing_runs():
    found = clsim.compare(trace("a.csv", [("k", 10)] * 4), trace("b.csv", [("k", 10)] * 4, gap=20))
    assert rows(found, "change_ns", "share")[0] == ("(nothing running)", 60_000, 1)


@pytest.mark.parametrize(
    ("launches", "limit", "status"),
    [
        ([("k", 100)], "5%", 0),
        ([("k", 100.1)], "5%", 1),
        ([("k", 100.1)], None, 0),
        ([("k", 10)], "0%", 0),
        ([("fused", 10)], "0%", 0),
        ([("k", 95), ("extra", 1)], "5%", 1),
    ],
)
def test_the_gate_is_one_sided(launches, limit, status):
    gate = ["--max-slowdown", limit] if limit else []
    assert main(["compare", trace("a.csv", [("k", 95)]), trace("b.csv", launches), *gate]) == status


def test_being_faster_by_losing_work_fails(capsys):
    path = scenario("s.yaml", family(count=8))
    full = ["--set-b", "device.device_queue={size: 128, command_size: 128}"]
    assert main(["compare", path, path, *full, "--max-slowdown", "5%"]) == 1
    out = capsys.readouterr().out
    assert "less time" not in out and "FAILED: B loses work" in out
    assert main(["compare", path, path, *full]) == 0
    assert "warning: B loses work" in capsys.readouterr().out


def test_a_measured_command_that_failed_is_lost_work():
    Path("b.csv").write_text("kernel,queued_ns,start_ns,end_ns,status\nk,0,5000,15000,complete\nk,1,,,failed\n")
    found = clsim.compare(trace("a.csv", [("k", 10)] * 2), "b.csv", max_slowdown=0.05)
    assert found.summary["faults"] == ["B loses work: 1 command(s) did not complete. Its times leave that work out."]


def test_two_scenarios_differ_exactly():
    found = clsim.compare(family(), clsim.load(family(), set={"kernels.child.scale": 3}))
    assert found.summary["whole"] == {
        "measure": "makespan",
        "a_ns": 18_000,
        "b_ns": 28_000,
        "change_ns": 10_000,
        "change": pytest.approx(10 / 18),
        "noise_ns": 0,
        "stands_out": True,
    }
    assert found.summary["b"]["inputs"]["settings"] == {"kernels.child.scale": "3"}


def test_a_trace_equals_its_own_import():
    path = trace("a.csv", [("void add<float>(int)", 10), ("void add<int>(int)", 30)] * 3)
    clsim.import_trace(path, "a.yaml")
    assert rows(clsim.compare(path, "a.yaml"), "change_ns", "state") == [
        ("add_2", 0, "both"),
        ("add", 0, "both"),
        ("(nothing running)", 0, "both"),
    ]


def test_kernels_of_two_traces_are_paired_by_their_full_names():
    launches = [("void add<float>(int)", 10), ("void add<int>(int)", 30)]
    found = clsim.compare(trace("a.csv", launches), trace("b.csv", launches[::-1]))
    assert {change for _, change in rows(found, "change_ns")} == {0}


def test_repeated_runs_give_welchs_interval():
    Path("a").mkdir()
    for k, (before, after) in enumerate([(94, 98), (96, 100)]):
        trace(f"a/{k}.csv", [("k", before)])
        trace(f"b{k}.csv", [("k", after)])
    whole = clsim.compare("a", "b*.csv").summary["whole"]
    # Each mean has a variance of 1 us². Student's t with 2 degrees of freedom is 4.303.
    assert (whole["change_ns"], whole["noise_ns"]) == (4000, pytest.approx(4303 * 2**0.5, rel=1e-3))
    assert whole["stands_out"] is False


def test_one_launch_shows_no_noise():
    summary = clsim.compare(trace("a.csv", [("k", 10)]), trace("b.csv", [("k", 11)])).summary
    assert (summary["noise"], summary["whole"]["stands_out"]) == ("unknown", None)


def test_one_long_stall_is_not_called_noise():
    found = clsim.compare(trace("a.csv", [("k", 10)] * 20), trace("b.csv", [("k", 10)] * 19 + [("k", 5000)]))
    assert (found.summary["whole"]["stands_out"], rows(found, "stands_out")[0]) == (None, ("k", None))


def test_chance_seldom_stands_out_and_a_real_change_does():
    random = np.random.default_rng(1)

    def noisy(name, factor):
        """Ten kernels, whose launches take turns at two sizes and scatter by 3%."""
        times = [(k, size * (factor if k == 0 else 1)) for size in (20, 200) * 10 for k in range(10)]
        return trace(name, [(f"k{k}", us * random.normal(1, 0.03)) for k, us in times])

    def standing_out(factor):
        return [
            name for name, does in rows(clsim.compare(noisy("a.csv", 1), noisy("b.csv", factor)), "stands_out") if does
        ]

    assert sum(bool(standing_out(1)) for _ in range(40)) <= 5
    assert "k0" in standing_out(1.2)


def test_random_scenarios_share_their_draws():
    random = family(count="poisson(20)")
    found = clsim.compare(random, clsim.load(random, set={"kernels.parent.scale": 1.01}), jobs=1).summary
    assert (found["a"]["runs"], found["whole"]["change_ns"], found["whole"]["stands_out"]) == (15, 100, True)


def test_a_table_of_unrelated_kernels_is_not_judged_by_its_longest():
    header = "kernel,launches,end_minus_start_ns,complete_minus_start_ns\nlong,1,100,100\n"
    Path("a.csv").write_text(header + "short,9,10,10\n")
    Path("b.csv").write_text(header + "short,9,50,50\n")
    whole = clsim.compare("a.csv", "b.csv").summary["whole"]
    assert (whole["measure"], whole["a_ns"], whole["b_ns"]) == ("kernel_time", 190, 550)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["a.csv", "none*.csv"], "none*.csv: no file matches this"),
        (["a.csv", "missing.csv"], "missing.csv: cannot read the file"),
        (["a.csv", "a.csv", "--set", "params.n=2"], "there is no 'n' in params"),
        (["a.csv", "a.csv", "--html", "a.csv"], "would replace an input"),
        (["a.csv", "pairs.csv"], "pairs.csv: this CSV of captured pairs does not say how many launches"),
    ],
)
def test_bad_input_is_named(words, message, capsys):
    trace("a.csv", [("k", 10)])
    Path("pairs.csv").write_text("10,20\n30,40\n")
    assert main(["compare", *words]) == 2
    assert message in capsys.readouterr().err


def test_json_and_page_say_the_same_and_names_stay_text(capsys):
    a, b = (scenario(f"{n}.json", family(child=HOSTILE[0], count=n)) for n in (1, 4))
    assert main(["compare", a, b, "--json", "--html", "page.html"]) == 0
    assert json.loads(capsys.readouterr().out) == clsim.compare(a, b).summary
    page = Page.read(Path("page.html"))
    assert page.rows[2][1:5] == ["1 -> 4", "5 us", "11 us", "+6 us"]  # the children start 2 us apart
    assert "n=4" in page.text and "img" not in page.tags


def kineto(name, kernels, step=(0, 0)):
    """Each kernel is a name, a device, and its start and length in us. `step` is a range that the program marked."""
    events = [{"ph": "X", "cat": "user_annotation", "name": "step", "ts": step[0], "dur": step[1], "pid": 9, "tid": 9}]
    for k, (kernel, device, start, length) in enumerate(kernels):
        args = {"stream": 7, "device": device, "correlation": k, "grid": [1, 1, 1], "block": [1, 1, 1]}
        events.append({"ph": "X", "cat": "kernel", "name": kernel, "ts": start, "dur": length, "args": args})
    Path(name).write_text(json.dumps({"traceEvents": events}))
    return name


@pytest.mark.parametrize("part", [{"range": "step"}, {"window": "500us.."}])
def test_a_part_of_two_traces_can_be_compared(part):
    a = kineto("a.json", [("setup", 0, 100, 10), ("k", 0, 1100, 20)], (1000, 500))
    b = kineto("b.json", [("setup", 0, 100, 10), ("k", 0, 1100, 30)], (1000, 500))
    assert clsim.compare(a, b, max_slowdown=0.05).passed
    found = clsim.compare(a, b, max_slowdown=0.05, **part)
    assert (found.passed, found.change) == (False, 0.5)


def test_the_devices_of_a_trace_are_one_program():
    a = kineto("a.json", [("k", 0, 100, 10), ("other", 1, 110, 10)])
    b = kineto("b.json", [("k", 0, 100, 10), ("other", 1, 130, 10)])
    assert (clsim.compare(a, b).change, clsim.compare(a, b, name="device1").change) == (1, 0)
    alone = {"kernels": {"k": {"body": [{"compute": "10us"}]}}, "host": [{"enqueue_kernel": "k", "global_size": 1}]}
    assert "never ran in the simulation: other" in clsim.validate(alone, a, max_error=0.6).summary["faults"][0]


def test_the_whole_of_a_measured_tree_is_its_roots():
    header = "kernel,launches,end_minus_start_ns,complete_minus_start_ns\n"
    Path("a.csv").write_text(header + "parent,1,11000,20000\nchild,1,7000,7000\n")
    whole = clsim.compare("a.csv", family()).summary["whole"]
    assert (whole["measure"], whole["a_ns"], whole["b_ns"]) == ("root", 20_000, 18_000)
