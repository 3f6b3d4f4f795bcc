"""A study reaches no verdict that noise, or work of unknown cost, could overturn."""

import numpy as np

import clsim


def scenario(time="100us", **more):
    host = [{"enqueue_kernel": "k", "global_size": 8, "local_size": 1}]
    return {"params": {"a": 1}, "kernels": {"k": {"body": [{"compute": time}]}}, "host": host, **more}


UNITS = {"device.compute_units": "1,2,4,8"}
LACKING = {"measured_on": {"lacks": ["The kernel asm was not counted."]}}


def test_work_of_unknown_cost_meets_no_limit_of_time():
    assert clsim.capacity(scenario(), UNITS, "makespan_ns <= 200us").summary["verdict"] == "meets"
    found = clsim.capacity(scenario(**LACKING), UNITS, "makespan_ns <= 200us")
    assert (found.value, found.summary["verdict"]) == (None, "undecided")
    assert "asm" in found.summary["undecided"][0]
    assert {row["value"]: row["meets"] for row in found.rows} == {1: False, 2: False, 4: None, 8: None}
    assert clsim.sweep(scenario(**LACKING), UNITS).summary["best"] is None


def test_a_limit_within_the_interval_is_undecided():
    # On 8 units the mean makespan is that of the longest of 8 exponential times: 272 us.
    found = clsim.capacity(scenario("exponential(100us)"), UNITS, "makespan_ns <= 290us", runs=6, jobs=1)
    for row in found.rows:
        straddles = row["metric_ci95_low"] <= 290_000 < row["metric_ci95_high"]
        assert (row["verdict"] == "undecided") == straddles
    assert found.summary["verdict"] == "undecided"


def test_a_sweep_names_the_best_with_its_ties():
    best = clsim.sweep(scenario(), {"device.compute_units": "1,16,8"}, seed=np.int64(1)).summary["best"]
    assert (best["value"], best["values"]) == (100_000, {"device.compute_units": 16})
    assert (best["ties"], best["decided"]) == ([{"device.compute_units": 8}], True)


def test_architectures_share_no_error():
    counted = scenario() | {"kernels": {"k": {"body": [{"work": {"float": 1e5}}]}}}
    assert not clsim.sweep(counted, {"device": "amd-mi50,amd-w7800"}).summary["best"]["decided"]
    assert clsim.sweep(counted, {"device.compute_units": "1,8"}, device="amd-mi50").summary["best"]["decided"]
