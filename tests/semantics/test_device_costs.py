"""Where each of a device's costs falls, and where its runtime takes the stamps that it reports."""

import pytest
from semantics.support import parent, run, starts, timeline, times

#: Ideally the parent runs from 0 to 10, `first` from 10 to 20, and `second` from 20 to 30.
TAILS = """
    kernels:
      parent: {body: [{enqueue_kernel: first, global_size: 1, flags: wait_kernel}, compute: 10us]}
      first: {body: [{enqueue_kernel: second, global_size: 1, flags: wait_kernel}, compute: 10us]}
      second: {body: [compute: 10us]}
    host: [{enqueue_kernel: parent, global_size: 1}]
"""


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("enqueue", [(0, 11, 32), (11, 22, 32), (22, 32, 32)]),
        ("launch", [(0, 10, 32), (11, 21, 32), (22, 32, 32)]),
        ("dependency", [(0, 10, 32), (11, 21, 32), (22, 32, 32)]),
        ("parent_end", [(0, 10, 31), (10, 20, 31), (21, 31, 31)]),
        ("setup", [(0, 10, 32), (11, 21, 32), (22, 32, 32)]),
        ("start", [(0, 10, 32), (10, 21, 32), (21, 32, 32)]),
        ("work_group", [(0, 11, 33), (11, 22, 33), (22, 33, 33)]),
        ("work_group_release", [(0, 10, 30), (10, 20, 30), (20, 30, 30)]),
        ("end", [(0, 11, 33), (11, 22, 33), (22, 33, 33)]),
        ("completion", [(0, 10, 33), (10, 20, 32), (20, 30, 31)]),
    ],
)
def test_where_a_latency_of_1us_falls_in_a_chain(key, expected):
    assert [row[1:] for row in timeline(run(TAILS, latency={key: "1us"}))] == expected


def test_with_tail_calls_a_parent_completes_with_its_wait_kernel_child():
    device = {"latency": {"completion": "1us"}, "dispatch": {"tail_calls": True}}
    assert times(run(TAILS, **device), "complete") == [31, 31, 31]
    assert times(run(TAILS.replace("wait_kernel", "wait_work_group"), **device), "complete") == [33, 32, 31]


def test_the_dependency_latency_runs_from_what_was_waited_for_and_spares_those_that_wait_for_nothing():
    text = parent(
        "{enqueue_kernel: quick, global_size: 1, event: a}",
        "compute: 2us",
        "{enqueue_kernel: quick, global_size: 1, wait_for: [a]}",
        "compute: 8us",
        "{enqueue_kernel: quick, global_size: 1, wait_for: [a]}",
    )
    assert starts(run(text, latency={"dependency": "3us"}), "quick") == [0, 4, 10]


@pytest.mark.parametrize(("key", "later"), [("launch", 0), ("setup", 4)])
def test_setup_holds_a_place_and_launch_does_not(key, later):
    text = parent("{enqueue_kernel: quick, global_size: 1, count: 2}")
    assert starts(run(text, compute_units=1, latency={key: "4us"}), "quick") == [4, 5 + later]


@pytest.mark.parametrize(
    ("key", "end"), [("work_group", 33), ("work_group_release", 32), ("end", 31), ("host_start", 31)]
)
@pytest.mark.parametrize("step", ["compute: 10us", "{compute: 10us, if: group_id < 9}"])
def test_costs_per_work_group_are_paid_in_every_wave_and_those_per_kernel_once(key, end, step):
    text = parent(step, size="global_size: 6, local_size: 1")
    assert times(run(text, compute_units=2, latency={key: "1us"}), "end") == [end]


EACH_ITEM = parent("{enqueue_kernel: quick, global_size: 1, per: work_item}", size="global_size: 5, local_size: 3")


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ({}, [2, 2, 2, 2, 2]),
        ({"serial": True}, [2, 2, 4, 4, 6]),
        ({"unit_contention": "1us"}, [3, 3, 4, 4, 4]),
        # Group 0 calls first, and each of its three sees two others. Each of group 1 then sees four.
        ({"device_contention": "1us"}, [4, 4, 4, 6, 6]),
        ({"device_contention": "1us", "device_exponent": 2}, [6, 6, 6, 18, 18]),
    ],
    ids=str,
)
def test_how_calls_get_in_each_others_way(calls, expected):
    assert sorted(starts(run(EACH_ITEM, latency={"enqueue": "2us"}, enqueue_calls=calls), "quick")) == expected


def test_a_call_that_has_returned_is_in_nobodys_way():
    text = parent("{enqueue_kernel: quick, global_size: 1, count: 3}")
    calls = {"unit_contention": "1us", "device_contention": "1us"}
    assert starts(run(text, latency={"enqueue": "2us"}, enqueue_calls=calls), "quick") == [2, 4, 6]


TAIL = "enqueue_kernel: quick, global_size: 1, flags: wait_kernel"


@pytest.mark.parametrize(
    ("steps", "submitted"),
    [
        ([f"{{{TAIL}, count: 3}}"], [5, 6, 7]),
        ([f"{{{TAIL}}}"] * 3, [5, 6, 7]),
        ([f"{{{TAIL}, count: 4, if: i > 1}}"], [5, 6]),
        ([f"{{{TAIL}, count: 2, per: work_item}}"], [5, 5, 6, 6]),
        (["{enqueue_kernel: quick, global_size: 1, count: 2}", f"{{{TAIL}}}"], [5, 10, 15]),
    ],
)
def test_only_a_callers_second_and_later_wait_kernel_calls_are_appended(steps, submitted):
    result = run(parent(*steps, size="global_size: 2"), latency={"enqueue": "5us"}, enqueue_calls={"appended": "1us"})
    assert times(result, "submit", "quick") == submitted


def test_ordered_children_that_end_together_queue_up_to_be_handled():
    text = parent(
        "{enqueue_kernel: slow, global_size: 1, count: 3, flags: wait_kernel}", "{enqueue_kernel: slow, global_size: 1}"
    )
    result = run(text, latency={"completion": "1us"}, dispatch={"backlog": "2us"})
    assert times(result, "complete", "slow") == [11, 13, 15, 11]


STAMPED = """
    kernels:
      parent: {body: [compute: 1us, {enqueue_kernel: child, global_size: 1}, compute: 10us]}
      child: {body: [compute: 5us]}
    host: [{enqueue_kernel: parent, global_size: 1}]
"""
TRUE = [("parent", 2, 13, 20), ("child", 13, 18, 19)]


@pytest.mark.parametrize(
    ("stamps", "reported"),
    [
        ({}, TRUE),
        ({"start": "ready"}, [("parent", 2, 13, 20), ("child", 3, 18, 19)]),
        ({"host_start": "ready"}, [("parent", 0, 13, 20), ("child", 13, 18, 19)]),
        ({"complete": "last_end"}, [("parent", 2, 13, 18), ("child", 13, 18, 18)]),
        ({"host_end": "with_children"}, [("parent", 2, 20, 20), ("child", 13, 18, 19)]),
        ({"host_complete_is_end": True}, [("parent", 2, 13, 13), ("child", 13, 18, 19)]),
        ({"resolution": "4us"}, [("parent", 0, 12, 20), ("child", 12, 16, 16)]),
        ({"resolution": "83.333ns"}, [("parent", 1.999, 12.999, 19.999), ("child", 12.999, 17.999, 18.999)]),
    ],
    ids=str,
)
def test_where_the_runtime_takes_its_stamps_changes_what_is_reported_and_not_what_happens(stamps, reported):
    result = run(STAMPED, compute_units=1, latency={"host_launch": "2us", "completion": "1us"}, stamps=stamps)
    assert timeline(result) == reported
    assert timeline(result, ("true_start", "true_end", "true_complete")) == TRUE
    assert result.makespan_ns == 20_000


def test_a_host_kernel_with_a_wait_kernel_child_reports_its_own_end():
    assert timeline(run(TAILS, stamps={"host_end": "with_children"}))[0] == ("parent", 0, 10, 30)
