"""A run that is sure to pass a limit is refused at once, and a long one tells how far it is."""

import re
from unittest import mock

import pytest

import clsim

LAUNCH = {"enqueue_kernel": "k", "global_size": 1}
PLAIN = {"k": {"body": [{"compute": "1us"}]}}


def tree(condition, **keys):
    return {"k": {"args": {"n": 64}, "body": [{"compute": "1us"}, LAUNCH | {"count": 8, "if": condition} | keys]}}


@pytest.mark.parametrize(
    ("kernels", "step", "limit"),
    [
        (PLAIN, {"repeat": 3000, "do": [LAUNCH | {"count": 2000}]}, "COMMANDS"),
        (PLAIN, {"arrivals": "r", "rate": 1e5, "duration": "60s", "do": [LAUNCH]}, "COMMANDS"),
        (PLAIN, {"repeat": 10**5, "do": [LAUNCH | {"global_size": 10**5, "local_size": 1}]}, "WORK_GROUPS"),
        (tree("depth < 8"), LAUNCH, "COMMANDS"),
        (tree("n > 0", args={"n": "n - 8"}), LAUNCH, "COMMANDS"),
    ],
)
def test_too_large_a_run_is_refused_before_it_begins(kernels, step, limit):
    with mock.patch("simpy.Environment.run", side_effect=AssertionError), pytest.raises(clsim.InputError) as raised:
        clsim.simulate({"kernels": kernels, "host": [step]})
    assert f"CLSIM_MAX_{limit}" in raised.value.hint


@pytest.mark.parametrize("limits", [{"max_depth": 4}, {"size": 600, "command_size": 1}])
def test_a_tree_that_the_device_cuts_short_is_run(limits):
    scenario = {"device": {"device_queue": limits}, "kernels": tree("depth < 8"), "host": [LAUNCH]}
    assert clsim.simulate(scenario).failed_enqueues > 1000


@pytest.mark.parametrize(
    ("kernels", "step", "total"),
    [
        (tree("depth < 4"), LAUNCH, "4,681 commands"),
        (PLAIN, {"repeat": 900, "do": [LAUNCH, {"wait": "2us"}]}, "900 commands"),
        (
            {"k": {"body": [{"compute": "1us"}, {"compute": {"flops": 1}}]}},
            LAUNCH | {"global_size": 1500},
            "1,500 work-groups",
        ),
    ],
)
def test_progress_counts_towards_the_whole_run(kernels, step, total):
    lines = []
    device = {"rates": {"flops_per_compute_unit": 1e9}, "max_work_group_size": 1}
    clsim.simulate({"device": device, "kernels": kernels, "host": [step]}, progress=lines.append)
    done = [int(re.match(rf"([\d,]+) of {total}", line)[1].replace(",", "")) for line in lines]
    assert done == sorted(done)
    assert done[-1] > 0
