import csv
import math
import statistics
from pathlib import Path

import numpy as np
import pytest

import clsim

UNITS = "device.compute_units"


def column(study, name):
    return [row[name] for row in study.rows]


def test_a_grid_as_a_table_and_a_csv(cli):
    status, out, _ = cli("sweep", "flat.yaml", f"--vary={UNITS}=1..4:x2", "--vary=params.t=10us,1ms", "-o", "o.csv")
    rows = list(csv.DictReader(Path("o.csv").read_text().splitlines()))
    assert status == 0
    assert list(rows[0])[:5] == [UNITS, "params.t", "status", "makespan_ns", "failed_enqueues"]
    assert [list(row.values())[:5] for row in rows] == [
        [str(units), str(t), "complete", str(12 // units * t), "0"] for units in (1, 2, 4) for t in (10**4, 10**6)
    ]
    assert "4 10 us 30 us -75.0%" in " ".join(out.split())
    assert "100% of the work was fixed-time compute" in out
    assert list(Path("cache/clsim").iterdir()) == []


@pytest.mark.parametrize(
    ("key", "values", "expected"),
    [
        ("params.n", "3, 1,2", [3, 1, 2]),
        ("params.n", "2..5", [2, 3, 4, 5]),
        ("params.n", "1,4..11:3,2**4,4", [1, 4, 7, 10, 16]),
        ("params.n", "3..30:x3", [3, 9, 27]),
        ("params.n", range(1, 6), [1, 2, 3, 4, 5]),
        ("params.n", np.array([1, 2, 3, 5]), [1, 2, 3, 5]),
        ("params.t", "0..5us:2.5us", [0, 2500, 5000]),
        ("params.t", "uniform(1us, 2us),1us", ["uniform(1us, 2us)", 1000]),
        ("kernels.work.scale", "0.1..0.3:0.1", [0.1, 0.2, 0.3]),
        ("kernels.work.local_memory", "1KiB..4KiB:x2", [1024, 2048, 4096]),
        ("device.dispatch.policy", "first_come,rounds", ["first_come", "rounds"]),
        ("host[0].global_size", "[4],8", ["[4]", 8]),
    ],
)
def test_kinds_of_axes(key, values, expected):
    study = clsim.sweep("flat.yaml", {key: values})
    assert column(study, key) == expected
    assert set(column(study, "status")) == {"complete"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "nothing to vary"),
        (["--vary=params.n"], "not KEY=VALUE"),
        (["--vary=params.m=1,2"], "there is no 'm' in params"),
        (["--vary=n=1,2"], "Did you mean 'params.n'"),
        (["--vary=device.compute_unit=1,2"], "Did you mean 'compute_units'"),
        (["--vary=device=idael,ideal"], "Did you mean 'ideal'"),
        (["--vary=params.n=1,,2"], "a value is missing"),
        (["--vary=params.n=1,000"], "leading zero"),
        (["--vary=params.n=8..1"], "is empty"),
        (["--vary=params.n=1...8"], "cannot read"),
        (["--vary=params.n=1..x"], "cannot read"),
        (["--vary=params.n=0..8:x2"], "never reaches"),
        (["--vary=params.n=1..8:0"], "never reaches"),
        (["--vary=params.n=1..1e12"], "points in one study"),
        (["--vary=params.t=1us..5us"], "needs a step"),
        (["--vary=params.t=1..5us:1us"], "needs its unit"),
        (["--vary=params.t=1,2"], "a time needs a unit"),
        (["--vary=params.n=1", "--vary=params.n=2"], "given twice"),
        (["--vary=params.n=1", "--vary=params['n']=2"], "varied twice"),
        ([f"--vary={UNITS}=1,2", "--set=Device.COMPUTE_UNITS=3"], "both set and varied"),
        (["--vary=kernels.work.local_memory=1us..2us:1us"], "is a size"),
        (["--vary=params.n=1,2", "--set=params.n=3"], "both set and varied"),
        (["--vary=params.n=1,2", "--baseline=params.t=1us"], "keys that are varied"),
        (["--vary=params.n=1,2", "--metric=makespan"], "Did you mean 'makespan_ns'"),
        (["--vary=params.n=1,2", "--metric=status"], "not a number"),
        (["--vary=params.n=1,2", "-o", "flat.yaml"], "would replace an input"),
        (["--vary=params.n=1,2", "--plot", "p.txt"], "must end in"),
    ],
)
def test_bad_input(cli, words, message):
    status, out, errors = cli("sweep", "flat.yaml", *words)
    assert (status, out) == (2, "") and message in errors


@pytest.mark.parametrize(
    ("file", "axis", "why"),
    [
        ("flat.yaml", "device.latency.enqueue=1us,2us", "no kernel enqueues on the device"),
        ("flat.yaml", "device.rates.flops_per_compute_unit=1e9,2e9", "no kernel computes flops"),
        ("flat.yaml", "device.transfers.latency=1us,2us", "no transfer"),
        ("flat.yaml", "device.latency.host_wake=1us,2us", "never waits"),
        ("flat.yaml", "device.device_queue.size=1KiB,2KiB", "needs the device's command_size"),
        ("flat.yaml", "device.per_compute_unit.local_memory=1KiB,2KiB", "no kernel uses local memory"),
        ("flat.yaml", "device.dispatch.running_kernels=1,2", "only one kernel"),
        ("burst.yaml", "device.dispatch.round_time=1us,2us", "policy is not rounds"),
        ("burst.yaml", "device.device_queue.events=1,2", "no kernel makes events"),
        ("burst.yaml", "kernels.parent.scale=1,2", "has no compute step"),
        ("spare.yaml", "params.b=1,2", "no step uses it"),
        ("spare.yaml", "params.a=1,2", "no step uses it"),
        ("spare.yaml", "kernels.idle.scale=1,2", "never launched"),
    ],
)
def test_a_key_without_effect_is_an_error(cli, file, axis, why):
    text = Path("flat.yaml").read_text().replace("n: 12", "a: 1, b: a * 2, n: 12")
    Path("spare.yaml").write_text(text.replace("kernels:", "kernels:\n  idle: {body: [{compute: 1us}]}"))
    status, _, errors = cli("sweep", file, "--vary", axis)
    assert status == 2 and why in errors


def test_a_key_may_get_its_effect_from_another_axis_and_is_noted_if_it_shows_none():
    vary = {"device.dispatch.round_time": "1us,2us", "device.dispatch.policy": "first_come,rounds"}
    assert len(set(column(clsim.sweep("burst.yaml", vary), "makespan_ns"))) == 3
    notes = clsim.sweep("burst.yaml", {"device.device_queue.size": "4KiB,8KiB"}).summary["warnings"]
    assert "device.device_queue.size changed none of these results." in notes


def test_whole_devices_keep_what_is_set_and_are_inputs(cli):
    Path("three.yaml").write_text("compute_units: 3")
    devices = ["ideal", "three.yaml", {"name": "four", "compute_units": 4}, clsim.load_device({"compute_units": 6})]
    study = clsim.sweep("flat.yaml", {"device": devices}, set={"device.compute_scale": 2})
    assert column(study, "device") == ["ideal", "three.yaml", "four", "custom"]
    assert column(study, "makespan_ns") == [240_000, 80_000, 60_000, 40_000]
    assert cli("sweep", "flat.yaml", "--vary=device=ideal,three.yaml", "-o", "three.yaml")[0] == 2


def test_a_param_that_holds_text_takes_bare_words():
    text = Path("flat.yaml").read_text().replace("t: 10us", "mode: \"'slow'\", t: 1us if mode == 'fast' else 3us")
    Path("s.yaml").write_text(text)
    assert column(clsim.sweep("s.yaml", {"params.mode": "fast,slow"}), "makespan_ns") == [6000, 18_000]


def test_samples_fill_each_axis_evenly_and_are_compared_with_the_scenario():
    vary = {UNITS: "1..8", "params.t": "1us..256us:x2", "device.dispatch.policy": "first_come,newest_first"}
    study = clsim.sweep("flat.yaml", vary, samples=8, seed=4)
    assert sorted(column(study, UNITS)) == [1, 2, 3, 4, 5, 6, 7, 8]
    assert sorted(int(math.log2(t / 1000)) for t in column(study, "params.t")) == [0, 1, 2, 3, 4, 5, 6, 7]
    assert column(study, "device.dispatch.policy").count("first_come") == 4
    for row in study.rows:
        assert row["makespan_ns.change"] == pytest.approx(math.ceil(12 / row[UNITS]) * row["params.t"] / 60_000 - 1)
    assert study.summary == clsim.sweep("flat.yaml", vary, samples=8, seed=4).summary


def test_a_baseline_matches_the_other_keys():
    study = clsim.sweep("flat.yaml", {"params.n": [4, 6], UNITS: [1, 4]}, baseline={UNITS: 4})
    assert column(study, "makespan_ns.change") == [3, 0, 2, 0]
    assert column(study, "is_baseline") == [False, True, False, True]
    assert column(clsim.sweep("flat.yaml", {UNITS: [1, 4]}, baseline={UNITS: 2}), "makespan_ns.change") == [1, -0.5]


def test_lost_work_is_no_gain(cli):
    status, out, _ = cli("sweep", "burst.yaml", "--vary=device.device_queue.size=1KiB,4KiB,2KiB", "--json")
    assert status == 0
    assert [(row["failed_enqueues"], row["makespan_ns.change"]) for row in out["points"]] == [
        (12, None),
        (0, 0),
        (4, None),
    ]
    assert "2 of 3 points lost enqueues" in out["warnings"][0]


def test_one_bad_point_does_not_lose_the_rest(cli):
    status, out, _ = cli("sweep", "flat.yaml", f"--vary={UNITS}=0,3,x", "-o", "o.csv")
    rows = list(csv.DictReader(Path("o.csv").read_text().splitlines()))
    assert status == 1 and "must be more than 0" in out
    assert [(row["status"], row["makespan_ns"]) for row in rows] == [
        ("error", ""),
        ("complete", "40000"),
        ("error", ""),
    ]
    assert list(rows[0])[-2:] == ["is_baseline", "error"]


def test_a_time_without_its_unit_is_a_bad_point_beside_the_same_with_one():
    study = clsim.sweep("flat.yaml", {"params.t": "1000,1us"})
    assert [(row["params.t"], row["makespan_ns"]) for row in study.rows] == [("1000", None), (1000, 6000)]


def test_a_metric_that_has_no_value_at_one_point_keeps_the_others():
    metrics = ["log2(failed_enqueues)", "8 / failed_enqueues"]
    study = clsim.sweep("burst.yaml", {"device.device_queue.size": "2KiB,4KiB"}, metrics=metrics)
    assert [column(study, metric) for metric in metrics] == [[2, None], [2, None]]


def test_python_bodies_run_on_workers_and_may_raise():
    def body(group):
        yield group.compute(f"{6 // (group.params['d'])}us")

    program = {
        "params": {"d": 1},
        "kernels": {"k": {"body": body}},
        "host": [{"enqueue_kernel": "k", "global_size": 1}],
    }
    study = clsim.sweep(program, {"params.d": [2, 0, 3]}, jobs=2)
    assert column(study, "makespan_ns") == [3000, None, 2000]
    assert "ZeroDivisionError" in study.rows[1]["error"]


def test_replications_have_common_random_numbers_and_students_interval():
    study = clsim.sweep("noisy.yaml", {"device.compute_scale": [1, 2]}, runs=10, seed=5)
    runs = [run.makespan_ns for run in clsim.simulate("noisy.yaml", runs=10, seed=5).runs]
    one, two = study.rows
    half = 2.262157 * statistics.stdev(runs) / math.sqrt(10)
    assert one["makespan_ns"] == pytest.approx(statistics.mean(runs))
    assert [one["makespan_ns.ci95_low"], one["makespan_ns.ci95_high"]] == pytest.approx(
        [statistics.mean(runs) - half, statistics.mean(runs) + half]
    )
    # The same draws take exactly twice as long, so the change is certain where neither point is.
    assert [two[f"makespan_ns.change{end}"] for end in ("", "_ci95_low", "_ci95_high")] == pytest.approx([1, 1, 1])


def test_results_are_the_same_for_any_number_of_workers():
    # Two workers take whole points, and four share each point's runs.
    metrics = ["kernels.work.end_minus_start_ns.p90", "makespan_ns / 1us"]
    found = [
        clsim.sweep("noisy.yaml", {UNITS: "0..4"}, metrics=metrics, runs=4, jobs=jobs).summary for jobs in (1, 2, 4)
    ]
    assert found[0] == found[1] == found[2]


STUDY = """\
format: 1
study: sweep
scenario: ../flat.yaml
set: {params.t: 1us}
vary:
  device: [ideal, three.yaml]
  params.n: 3..6:3
metrics: [makespan_ns, kernels.work.launches]
"""


def test_a_study_file_and_options_that_override_it(cli):
    Path("studies").mkdir()
    Path("studies/three.yaml").write_text("compute_units: 3")
    Path("studies/s.yaml").write_text(STUDY)
    assert column(clsim.sweep("studies/s.yaml"), "makespan_ns") == [3000, 6000, 1000, 2000]
    _, out, _ = cli("sweep", "studies/s.yaml", "--set=params.n=9", "--vary=params.t=2us", "--json")
    assert [row["makespan_ns"] for row in out["points"]] == [18_000, 6000]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format: 1", "format: 2", "s.yaml:1: format: format 2 is newer"),
        ("study: sweep", "study: capacity", "Run it with 'clsim capacity'"),
        ("study: sweep", "", "must say what study it is"),
        ("flat.yaml", "gone.yaml", "s.yaml:3: scenario: there is no scenario file"),
        ("3..6:3", "6..3", "s.yaml:7: vary.params.n: the range"),
        ("metrics:", "metrcs:", "s.yaml:8: metrcs: unknown key"),
        ("work.launches", "wrk.launches", "Did you mean 'work'"),
    ],
)
def test_errors_in_a_study_file(cli, old, new, message):
    Path("s.yaml").write_text(STUDY.replace("../", "").replace(", three.yaml", "").replace(old, new))
    status, _, errors = cli("sweep", "s.yaml")
    assert status == 2 and message in errors


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        (["sweep", f"--vary={UNITS}=1..4", "--vary=params.n=20,100", "--runs=2"], "lost work, or not stable"),
        (["sweep", "--vary=device=ideal,amd-rocm"], "device = amd-rocm"),
        (["sweep", f"--vary={UNITS}=1..4", "--vary=params.n=1..9", "--samples=5"], "params.n"),
        (["capacity", f"--vary={UNITS}=1..8", "--target=makespan_ns <= 50us"], "answer: 4"),
        (["capacity", "--vary=device.device_queue.size=1MiB..2MiB", "--target=failed_enqueues == 0"], "NO legal"),
        (["sensitivity"], "device.compute_units"),
    ],
)
def test_plots(cli, words, shown):
    cli(words[0], "burst.yaml", *words[1:], "--plot", "p.svg", "-o", "o.csv")
    assert shown in Path("p.svg").read_text()
