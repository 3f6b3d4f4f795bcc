"""The order of dispatch under each policy, and the dispatcher's limits."""

import pytest
from semantics.support import POLICIES, launches, parent, run, starts, timeline, times

TREE = """
    kernels:
      node:
        body: [compute: 1us, {enqueue_kernel: node, global_size: 1, count: 2, if: depth < 2}]
    host: [{enqueue_kernel: node, global_size: 1}]
"""


@pytest.mark.parametrize(
    ("policy", "depths", "peak"),
    [
        ("first_come", [0, 1, 1, 2, 2, 2, 2], 6),
        ("rounds", [0, 1, 1, 2, 2, 2, 2], 6),
        ("newest_first", [0, 1, 2, 2, 1, 2, 2], 4),
        ("work_stealing", [0, 1, 2, 2, 1, 2, 2], 4),
    ],
)
def test_one_compute_unit_walks_a_tree_breadth_first_or_depth_first(policy, depths, peak):
    result = run(TREE, compute_units=1, dispatch={"policy": policy})
    assert sorted(zip(starts(result), result.commands["depth"].tolist(), strict=True)) == list(enumerate(depths))
    assert result.summary["peaks"]["device_commands"] == peak


def test_kernels_go_in_the_order_in_which_they_became_placeable_not_that_of_their_enqueues():
    text = parent(
        "{enqueue_kernel: slow, global_size: 1, flags: wait_kernel}",
        "{enqueue_kernel: quick, global_size: 1}",
        "compute: 5us",
    )
    assert timeline(run(text, compute_units=1))[1:] == [("slow", 6, 16, 16), ("quick", 5, 6, 6)]


@pytest.mark.parametrize(("policy", "child", "end"), [("first_come", 30, 30), ("newest_first", 10, 31)])
def test_a_child_comes_after_the_rest_of_its_parent_or_overtakes_it(policy, child, end):
    text = parent("{enqueue_kernel: quick, global_size: 1}", "compute: 10us", size="global_size: 3, local_size: 1")
    result = run(text, compute_units=1, dispatch={"policy": policy})
    assert (starts(result, "quick"), times(result, "end", "parent")) == ([child], [end])


def test_groups_are_placed_in_order_and_each_takes_the_first_place_that_comes_free():
    text = parent("compute: '[7, 1, 2, 3, 9][group_id] * 1us'", size="global_size: 5, local_size: 1")
    assert times(run(text, compute_units=2), "end") == [15]


def test_a_kernel_that_has_no_room_holds_back_smaller_ones_behind_it():
    text = parent("{enqueue_kernel: slow, global_size: 64}", "{enqueue_kernel: quick, global_size: 1}", "compute: 5us")
    assert starts(run(text, compute_units=1, per_compute_unit={"work_groups": 4, "work_items": 64})) == [0, 5, 15]


@pytest.mark.parametrize("policy", POLICIES)
def test_only_so_many_kernels_run_at_once(policy):
    result = run(
        parent("{enqueue_kernel: slow, global_size: 1, count: 5}"), dispatch={"running_kernels": 2, "policy": policy}
    )
    assert sorted(starts(result, "slow")) == [0, 0, 10, 10, 20]
    assert result.summary["peaks"]["running_kernels"] == 2


@pytest.mark.parametrize("policy", POLICIES)
def test_a_kernel_that_has_started_goes_on_when_no_other_may_start(policy):
    text = parent(
        "{enqueue_kernel: quick, global_size: 1, per: work_group}",
        "compute: 10us",
        size="global_size: 4, local_size: 1",
    )
    result = run(text, compute_units=2, dispatch={"running_kernels": 1, "policy": policy})
    assert sorted(starts(result)) == [0, 20, 21, 22, 23]


@pytest.mark.parametrize("policy", POLICIES)
def test_kernels_start_no_closer_than_the_launch_interval(policy):
    text = parent("{enqueue_kernel: slow, global_size: 3, local_size: 1, count: 3}")
    result = run(text, dispatch={"launch_interval": "2us", "policy": policy})
    assert sorted(row[1:] for row in timeline(result, ("start", "end"))) == [(0, 0), (2, 12), (4, 14), (6, 16)]


def test_the_dispatchers_time_per_group_delays_the_groups_that_come_later():
    text = parent("{enqueue_kernel: slow, global_size: 8, local_size: 1, count: 2}")
    assert starts(run(text, dispatch={"group_interval": "500ns"})) == [0, 0.5, 4.5]


def test_end_is_later_for_each_group_of_the_last_wave():
    text = parent("compute: 10us", size="global_size: 7, local_size: 1")
    assert times(run(text, compute_units=4, dispatch={"group_spread": "1us"}), "end") == [23]


@pytest.mark.parametrize(("burst", "end"), [(None, 40 + 10), (2, 40 + 20), (3, 40 + 30)])
def test_a_refill_in_bursts_crowds_the_last_groups_on_few_units(burst, end):
    text = parent("compute: {flops: 10000}", size="global_size: 15, local_size: 1")
    device = {"per_compute_unit": {"work_groups": 4}, "rates": {"flops_per_compute_unit": 1e9}}
    assert times(run(text, compute_units=3, dispatch={"refill_burst": burst}, **device), "end") == [end]


STEALING = {"compute_units": 2, "dispatch": {"policy": "work_stealing", "steal": "1us"}}


def test_a_unit_takes_its_own_newest_work_and_steals_anothers_oldest_at_a_cost():
    text = parent("{enqueue_kernel: slow, global_size: 1, count: 4}", "compute: 3us")
    assert starts(run(text, **STEALING), "slow") == [1, 12, 13, 3]


def test_a_thief_takes_half_of_a_range_and_pays_once():
    assert times(run(parent("compute: 10us", size="global_size: 8, local_size: 1"), **STEALING), "end") == [41]


def test_a_chain_stays_on_the_unit_that_releases_each_link():
    text = parent("{enqueue_kernel: slow, global_size: 1, count: 3, chain: true}", "compute: 3us")
    assert starts(run(text, **STEALING), "slow") == [1, 11, 21]


def rounds(**keys):
    return {"policy": "rounds", "round_time": "2us", **keys}


@pytest.mark.parametrize("flag", ["no_wait", "wait_work_group", "wait_kernel"])
def test_in_rounds_a_child_never_overlaps_its_parent_whatever_its_flag(flag):
    text = parent(
        f"{{enqueue_kernel: quick, global_size: 1, flags: {flag}}}",
        "compute: (group_id + 1) * 5us",
        size="global_size: 2, local_size: 1",
    )
    assert timeline(run(text, dispatch=rounds())) == [("parent", 0, 10, 15), ("quick", 12, 13, 15)]


def test_a_kernel_without_children_needs_no_round():
    assert timeline(run(parent("compute: 5us"), dispatch=rounds())) == [("parent", 0, 5, 5)]


def test_one_slow_child_delays_the_whole_next_round():
    text = parent(
        "{enqueue_kernel: nest, global_size: 1}", "{enqueue_kernel: slow, global_size: 1, args: {time: 30us}}"
    )
    assert timeline(run(text, dispatch=rounds())) == [
        ("parent", 0, 0, 46),
        ("nest", 2, 4, 46),
        ("slow", 2, 32, 34),
        ("slow", 34, 44, 46),
    ]


def test_each_link_of_a_dependency_costs_a_round():
    assert starts(run(parent("{enqueue_kernel: quick, global_size: 1, count: 3, chain: true}"), dispatch=rounds())) == [
        0,
        2,
        5,
        8,
    ]


def test_a_user_event_that_a_child_sets_lets_its_waiter_go_in_the_next_round():
    text = parent(
        "create_user_event: go",
        "{enqueue_kernel: quick, global_size: 1, wait_for: [go]}",
        "{enqueue_kernel: setter, global_size: 1, args: {go: go}}",
        kernels="setter: {body: [compute: 1us, set_user_event_status: go, compute: 2us]}",
    )
    assert starts(run(text, dispatch=rounds())) == [0, 7, 2]


def test_a_round_launches_only_so_many():
    result = run(parent("{enqueue_kernel: quick, global_size: 1, count: 5}"), dispatch=rounds(round_size=2))
    assert starts(result, "quick") == [2, 2, 5, 5, 8]


@pytest.mark.parametrize(
    ("callers", "expected"),
    [
        ("count: 3", [2, 5, 8]),
        ("count: 6", [2, 5, 8, 2, 5, 8]),
        ("count: 7", [2, 5, 8, 2, 5, 8, 2]),
        ("count: 2, per: work_item", [2, 2, 5, 5]),
    ],
)
def test_of_each_run_of_a_work_items_calls_one_goes_out_per_round(callers, expected):
    text = parent(f"{{enqueue_kernel: quick, global_size: 1, {callers}}}", size="global_size: 2")
    assert starts(run(text, dispatch=rounds(round_stride=3)), "quick") == expected


def test_stamps_that_a_scheduler_takes_span_the_batch_and_its_own_time():
    text = parent("{enqueue_kernel: slow, global_size: 1}", "{enqueue_kernel: quick, global_size: 1}")
    result = run(text, compute_units=1, dispatch=rounds(), stamps={"start": "ready", "end": "retired"})
    assert timeline(result)[1:] == [("slow", 2, 15, 15), ("quick", 2, 15, 15)]
    assert timeline(result, ("true_start", "true_end"))[1:] == [("slow", 2, 12), ("quick", 12, 13)]


def test_each_host_launched_kernel_has_its_own_scheduler():
    text = """
        queues: {main: {out_of_order: true}}
        kernels:
          parent: {body: [{enqueue_kernel: child, global_size: 1}, compute: time]}
          child: {body: [compute: 1us]}
        host: [{enqueue_kernel: parent, global_size: 1, count: 2, args: {time: 5us + i * 20us}}]
    """
    assert starts(run(text, dispatch=rounds()), "child") == [7, 27]


@pytest.mark.parametrize("policy", POLICIES)
def test_markers_empty_ranges_and_terminated_commands_get_through_every_policy(policy):
    text = parent(
        "create_user_event: bad",
        "{enqueue_kernel: quick, global_size: 0, event: a, flags: wait_kernel}",
        "{enqueue_marker: m, wait_for: [a]}",
        "{enqueue_kernel: slow, global_size: 1, wait_for: [m]}",
        "{enqueue_kernel: nest, global_size: 1, wait_for: [bad]}",
        "compute: 4us",
        "{set_user_event_status: bad, status: -3}",
    )
    result = run(text, dispatch={"policy": policy})
    assert (result.status, result.makespan_ns, launches(result)["slow"]) == ("failed", 14_000, 1)
