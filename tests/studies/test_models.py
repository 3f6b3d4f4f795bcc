"""Studies of a user's own SimPy model."""

import pytest
import simpy

import clsim

P99 = "arrivals.jobs.latency_ns.p99"
US = 1000


def model(seed, units, jobs=12, order=None):
    """All `jobs` come at once, and each takes one compute unit for 10 us."""
    env = simpy.Environment()
    scenario = {
        "device": {"compute_units": units},
        "queues": {"q": {"out_of_order": True}},
        "kernels": {"k": {"body": [{"compute": "10us"}]}},
    }
    system = clsim.System(env, scenario, seed=seed)

    def handle(request):
        yield system.queue().enqueue_kernel("k", 1, 1)
        request.finish()

    for _ in (order or range)(jobs):
        env.process(handle(system.request("jobs")))
    env.run()
    return system.result()


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_sweep_gives_the_model_its_values_as_they_are(jobs):
    def half(count):
        return range(count // 2)

    vary = {"units": "0..2", "order": [range, half]}
    rows = clsim.sweep(model, vary, set={"jobs": 4}, metrics="makespan_ns * params.units", jobs=jobs).rows
    assert [row["status"] for row in rows[:2]] == ["error"] * 2
    found = [(row["units"], row["order"], row["makespan_ns * params.units"]) for row in rows[2:]]
    assert found == [(1, "range", 40 * US), (1, "half", 20 * US), (2, "range", 40 * US), (2, "half", 20 * US)]


def test_each_run_has_its_own_seed_and_all_points_the_same():
    seeds = []
    clsim.sweep(lambda seed, units: seeds.append(seed) or model(seed, units), {"units": [1, 2]}, runs=3, jobs=1)
    assert seeds[1:4] == seeds[4:] and len(set(seeds[4:])) == 3


def test_capacity_and_least_cost():
    asked = {"runs": 1, "allow": "unstable"}
    assert clsim.capacity(model, {"units": "1..64"}, f"{P99} <= 30us", **asked).value == 4
    vary = {"units": "1..8", "jobs": [6, 12]}
    found = clsim.capacity(model, vary, f"{P99} <= 20us", cost="(1 + params.units) / params.jobs", **asked)
    assert found.values == {"units": 6, "jobs": 12}


@pytest.mark.parametrize(
    ("function", "vary", "metric", "message"),
    [
        (model, {"unit": [1]}, None, "Did you mean 'units'"),
        (model, {"jobs": [1]}, None, "cannot be called"),
        (model, "units=1..2", None, "give a mapping"),
        (model, {"units": [1]}, "arrivals.job.requests", "Did you mean 'jobs'"),
        (lambda seed, units: 3, {"units": [1]}, None, "must return a clsim.Result"),
    ],
)
def test_bad_input(function, vary, metric, message):
    with pytest.raises(clsim.InputError, match=message):
        clsim.sweep(function, vary, metrics=metric)
