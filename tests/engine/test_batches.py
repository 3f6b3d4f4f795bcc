"""Large amounts of shared work come and go in batches, which must stay close to the exact rule."""

from unittest import mock

import pytest

import clsim
from clsim.engine.device import shared_resources
from clsim.engine.device.skips import replay
from clsim.timeline.result import records

# A twelfth of an H200, so that the exact rule is quick enough to compare with.
DEVICE = {"base": "nvidia-h200-cuda", "compute_units": 11, "rates": {"bytes_per_device": 4.696e12 / 12}}
BOTH = {"compute": {"flops": "uniform(1e5, 1e7)", "bytes": "round(uniform(1e4, 1e6))"}}


def scenario(body, groups, local_size=64):
    launch = {"enqueue_kernel": "k", "global_size": groups * local_size, "local_size": local_size}
    return {"device": DEVICE, "kernels": {"k": {"body": body}}, "host": [launch]}


def with_budget(budget, *arguments, **options):
    with mock.patch.object(shared_resources, "EXACT_BUDGET", budget):
        return clsim.simulate(*arguments, **options)


@pytest.mark.parametrize(
    ("body", "local_size", "seed"),
    [
        ([BOTH], 64, 0),
        ([BOTH], 256, 1),
        ([{"compute": {"bytes": "lognormal(1e5, 0.5)"}}], 64, 2),
        ([{"compute": "uniform(1us, 20us)"}, BOTH], 64, 3),
        ([BOTH, {"compute": "3us"}], 128, 4),
    ],
)
def test_batches_stay_within_one_percent_of_the_exact_rule(body, local_size, seed):
    exact, batched = (with_budget(budget, scenario(body, 2500, local_size), seed=seed) for budget in (10**18, 0))
    assert (exact.summary["shared_in_batches"], batched.summary["shared_in_batches"]) == (False, True)
    assert batched.makespan_ns == pytest.approx(exact.makespan_ns, rel=0.01)


def test_batches_make_and_lose_no_work():
    """With the bandwidth always saturated, the time is the bytes over the bandwidth: 30,000 groups of 1 to 7 kB."""
    device = {"compute_units": 20, "per_compute_unit": {"work_groups": 20}, "rates": {"bytes_per_device": 1e9}}
    body = [{"compute": {"bytes": "1000 * (1 + group_id % 7)"}}]
    result = with_budget(0, scenario(body, 30_002), device=device)
    assert result.makespan_ns == pytest.approx(30_002 * 4000, rel=0.001)


def test_a_small_run_is_exact():
    assert not clsim.simulate(scenario([BOTH], 1000)).summary["shared_in_batches"]


def test_watching_a_run_does_not_change_its_batches():
    plain, watched = (with_budget(0, scenario([BOTH], 1500), detail=detail) for detail in (False, True))
    assert watched.makespan_ns == plain.makespan_ns


def test_a_launch_that_is_like_an_earlier_one_is_scaled_from_it():
    """As in an elimination, the groups that have work shrink from launch to launch, and their work grows."""
    work = {
        "float": 40,
        "loads": 4,
        "stores": 1,
        "working_set": 1e9,
        "times": "(1 + k / 200) if group_id % 20 * 20 > k else 0.1",
    }
    launch = {"enqueue_kernel": "k", "global_size": 400 * 256, "local_size": 256, "args": {"k": "i"}, "count": 60}
    program = {"device": DEVICE, "kernels": {"k": {"args": ["k"], "body": [{"work": work}]}}, "host": [launch]}
    with mock.patch.object(replay, "_MOST_GROUPS", 0):
        each = with_budget(0, program)
    scaled = with_budget(0, program, detail=True)
    times = [result.commands["true_end_ns"] - result.commands["true_start_ns"] for result in (scaled, each)]
    assert times[0] == pytest.approx(times[1], rel=0.025)
    assert scaled.makespan_ns == pytest.approx(each.makespan_ns, rel=0.005)
    assert scaled.makespan_ns == with_budget(0, program).makespan_ns != each.makespan_ns
    totals = [next(iter(records(result)[0].counted.values()))["k"].demands for result in (scaled, each)]
    assert totals[0] == pytest.approx(totals[1])
    spans = records(scaled)[0].detail.observer.spans
    assert sum(span.groups for span in spans) == 60 * 400
    assert max(span.ended for span in spans) <= scaled.commands["true_end_ns"][-1]
