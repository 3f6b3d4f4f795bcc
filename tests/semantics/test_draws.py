"""What a random value depends on, and what it must not."""

import numpy as np
import pytest
from semantics.support import POLICIES, parent, run

RANDOM_TREE = """
    params: {bias: 'uniform(1us, 2us)'}
    kernels:
      node:
        body:
          - compute: exponential(3us)
          - enqueue_kernel: node
            global_size: 2
            local_size: 1
            per: work_group
            count: 1 + poisson(0.5)
            if: depth < 3
          - enqueue_kernel: leaf
            global_size: 1
            per: work_group
            args: {time: 'bias + lognormal(5us, 0.5)'}
      leaf: {body: [compute: time, compute: 'uniform(0, 9us)']}
    host: [{enqueue_kernel: node, global_size: 2, local_size: 1}]
"""


def leaves(result):
    launched = result.commands.of("leaf")
    return sorted(zip(launched["depth"].tolist(), launched["end_minus_start_ns"].tolist(), strict=True))


def durations(text, **keys):
    return run(text, **keys).commands.of("slow")["end_minus_start_ns"]


@pytest.mark.parametrize("policy", POLICIES)
def test_two_devices_are_given_the_same_work(policy):
    latency = {"enqueue": "exponential(2us)", "launch": "uniform(0, 5us)"}
    here, there = run(RANDOM_TREE), run(RANDOM_TREE, compute_units=3, latency=latency, dispatch={"policy": policy})
    assert leaves(here) == leaves(there)
    assert len(leaves(here)) >= 2 + 4 + 8 + 16
    assert here.makespan_ns < there.makespan_ns


def test_the_seed_and_the_run_choose_the_work():
    first, second = run(RANDOM_TREE, seed=1, runs=2).runs
    assert leaves(first) == leaves(run(RANDOM_TREE, seed=1))
    assert leaves(first) != leaves(second) != leaves(run(RANDOM_TREE, seed=2)) != leaves(first)


def test_a_failed_call_does_not_shift_the_draws_of_the_others():
    text = parent("{enqueue_kernel: slow, global_size: 1, count: 6, args: {time: 'uniform(11us, 19us)'}}")
    keys = {"latency": {"enqueue": "20us"}}
    # Each child still holds the one slot when the next call begins, and has left it by the call after that.
    assert (
        durations(text, device_queue={"size": 1, "command_size": 1}, **keys).tolist()
        == durations(text, **keys)[::2].tolist()
    )


@pytest.mark.parametrize(
    ("steps", "value", "distinct"),
    [([], "drawn", 1), (["let: {mine: 'uniform(0, 1s)'}"], "mine", 2), ([], "'uniform(0, 1s)'", 12)],
)
def test_params_draw_once_per_run_steps_per_group_and_enqueue_keys_per_call(steps, value, distinct):
    call = f"{{enqueue_kernel: slow, global_size: 1, per: work_item, count: 2, args: {{time: {value}}}}}"
    text = "    params: {drawn: 'uniform(0, 1s)'}\n" + parent(*steps, call, size="global_size: 6, local_size: 3")
    assert len(set(durations(text).tolist())) == distinct


def test_every_launch_of_the_host_draws_afresh_in_loops_and_requests():
    text = """
        kernels: {slow: {body: [compute: 'uniform(0, 1s)']}}
        host:
          - {repeat: 2, do: [{repeat: 2, do: [{enqueue_kernel: slow, global_size: 1, count: 2}]}]}
          - {arrivals: jobs, count: 2, interval: 1us, do: [{repeat: 2, do: [{enqueue_kernel: slow, global_size: 1}]}]}
    """
    assert len(set(durations(text).tolist())) == 12


@pytest.mark.parametrize("policy", POLICIES)
def test_groups_draw_the_same_whether_they_are_timed_in_bulk_or_one_by_one(policy):
    size = "global_size: 300, local_size: 1"
    bulk = parent("compute: lognormal(5us, 0.5)", size=size)
    single = parent("compute: lognormal(5us, 0.5)", "create_user_event: u", size=size)
    assert (
        run(bulk, compute_units=1, dispatch={"policy": policy}).makespan_ns == run(single, compute_units=1).makespan_ns
    )


def test_a_negative_time_that_was_drawn_becomes_0():
    text = parent("{enqueue_kernel: slow, global_size: 1, count: 400, args: {time: 'normal(0, 1ms)'}}")
    assert np.mean(durations(text) == 0) == pytest.approx(0.5, abs=0.1)  # four standard errors


@pytest.mark.parametrize("key", ["enqueue", "launch", "setup", "start", "work_group", "end", "completion"])
def test_a_latency_that_is_a_distribution_is_drawn_for_each_command(key):
    text = parent("{enqueue_kernel: quick, global_size: 1, count: 400}")
    launched = run(text, compute_units=401, latency={key: "uniform(2us, 4us)"}).commands.of("quick")
    added = launched["complete_ns"] - launched["queued_ns"] - 1000
    assert 2000 <= added.min() < 2100
    assert 3900 < added.max() <= 4000
    assert added.mean() == pytest.approx(3000, abs=120)  # four standard errors
