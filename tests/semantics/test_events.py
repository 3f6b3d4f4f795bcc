"""Device events: wait lists, markers, user events, what names stand for, lifetimes, failures and deadlocks."""

import pytest
from semantics.support import POLICIES, launches, losses, parent, refusal, run, starts, timeline


def test_a_wait_list_waits_for_the_descendants_of_each_event():
    text = parent(
        "{enqueue_kernel: nest, global_size: 1, event: a}",
        "{enqueue_kernel: quick, global_size: 1, event: b}",
        "{enqueue_kernel: quick, global_size: 1, wait_for: [a, b]}",
    )
    assert timeline(run(text)) == [
        ("parent", 0, 0, 13),
        ("nest", 0, 2, 12),
        ("quick", 0, 1, 1),
        ("quick", 12, 13, 13),
        ("slow", 2, 12, 12),
    ]


def test_an_event_that_is_complete_already_holds_nothing_back():
    text = parent(
        "{enqueue_kernel: quick, global_size: 1, event: a}",
        "compute: 5us",
        "{enqueue_kernel: slow, global_size: 1, wait_for: [a, a]}",
    )
    assert starts(run(text), "slow") == [5]


def test_a_marker_passes_when_its_own_events_have_and_ignores_other_commands():
    text = parent(
        "{enqueue_kernel: slow, global_size: 1}",
        "{enqueue_kernel: quick, global_size: 1, event: a}",
        "{enqueue_marker: m, wait_for: [a]}",
        "{enqueue_kernel: quick, global_size: 1, wait_for: [m]}",
    )
    assert timeline(run(text))[3:] == [("(marker)", 1, 1, 1), ("quick", 1, 2, 2)]


def test_a_marker_is_a_child_and_keeps_its_parent_from_completing():
    text = parent(
        "create_user_event: go",
        "{enqueue_kernel: setter, global_size: 1, args: {go: go}}",
        "{enqueue_kernel: marking, global_size: 1, args: {go: go}}",
        kernels="setter: {body: [compute: 9us, set_user_event_status: go]}\n"
        "      marking: {body: [{enqueue_marker: m, wait_for: [go]}, compute: 1us]}",
    )
    assert timeline(run(text))[2:] == [("marking", 0, 1, 9), ("(marker)", 9, 9, 9)]


def test_a_user_event_holds_its_waiters_until_it_is_set():
    text = parent(
        "create_user_event: go",
        "{enqueue_kernel: quick, global_size: 1, wait_for: [go]}",
        "compute: 6us",
        "set_user_event_status: go",
        "compute: 6us",
    )
    assert timeline(run(text)) == [("parent", 0, 12, 12), ("quick", 6, 7, 7)]


def test_a_name_stands_for_every_event_that_the_group_made_under_it():
    text = parent(
        "{enqueue_kernel: slow, global_size: 1, event: a, count: 2, args: {time: 9us - i * 4us}}",
        "{enqueue_kernel: slow, global_size: 1, event: a, args: {time: 2us}}",
        "{enqueue_kernel: quick, global_size: 1, wait_for: [a]}",
        "{enqueue_kernel: quick, global_size: 1, wait_for: ['a[i - 1]'], count: 4}",
    )
    assert starts(run(text), "quick") == [9, 0, 9, 5, 2]


def test_each_group_has_its_own_events_under_a_name():
    text = parent(
        "{enqueue_kernel: slow, global_size: 1, event: a, per: work_group, args: {time: 5us + group_id * 5us}}",
        "{enqueue_kernel: quick, global_size: 1, wait_for: [a], per: work_group}",
        size="global_size: 3, local_size: 1",
    )
    assert starts(run(text), "quick") == [5, 10, 15]


def test_a_work_item_waits_for_its_own_events_and_its_group_for_all():
    text = parent(
        "{enqueue_kernel: slow, global_size: 1, event: a, per: work_item, args: {time: 5us + local_id * 5us}}",
        "{enqueue_kernel: quick, global_size: 1, wait_for: [a], per: work_item}",
        "{enqueue_kernel: quick, global_size: 1, wait_for: [a], per: work_group}",
        size="global_size: 3",
    )
    assert starts(run(text), "quick") == [5, 10, 15, 15]


def test_every_work_item_sees_an_event_that_was_made_for_the_group():
    text = parent(
        "{enqueue_kernel: slow, global_size: 1, event: a}",
        "{enqueue_kernel: quick, global_size: 1, wait_for: [a], per: work_item}",
        size="global_size: 4, local_size: 2",
    )
    assert starts(run(text), "quick") == [10, 10, 0, 0]  # only group 0 made it


@pytest.mark.parametrize(("how", "lost"), [("if: false", 0), ("count: 0", 0), ("local_size: 0", 1)])
def test_a_name_that_stands_for_no_event_is_passed_over(how, lost):
    text = parent(
        f"{{enqueue_kernel: slow, global_size: 1, event: a, {how}}}",
        "capture_event_profiling_info: a",
        "read_profiling_info: a",
        "release_event: a",
        "{enqueue_marker: m, wait_for: [a]}",
        "{enqueue_kernel: quick, global_size: 1, wait_for: [a, m]}",
    )
    result = run(text)
    assert timeline(result) == [("parent", 0, 0, 1), ("quick", 0, 1, 1)]
    assert (result.failed_enqueues, result.captures.tolist()) == (lost, [])


@pytest.mark.parametrize(("per", "markers"), [("", 2), (", per: kernel", 1), (", per: work_item", 6)])
def test_markers_and_user_events_are_per_work_group_unless_told_otherwise(per, markers):
    text = parent(
        f"{{create_user_event: go{per}}}",
        f"{{enqueue_marker: m, wait_for: [go]{per}}}",
        "compute: 1us",
        f"{{set_user_event_status: go{per}}}",
        size="global_size: 6, local_size: 3",
    )
    result = run(text)
    assert timeline(result)[1:] == [("(marker)", 1, 1, 1)] * markers
    assert result.summary["peaks"]["device_events"] == 2 * markers


def test_a_name_must_be_declared_by_an_earlier_step():
    text = parent(
        "{enqueue_kernel: quick, global_size: 1, wait_for: [later]}  # here",
        "{enqueue_kernel: quick, global_size: 1, event: later}",
    )
    assert "no earlier step makes an event 'later'" in refusal(text)


def test_an_event_can_be_passed_down_two_generations():
    text = parent(
        "{enqueue_kernel: slow, global_size: 1, event: a}",
        "{enqueue_kernel: relay, global_size: 1, args: {given: a}}",
        kernels="relay: {body: [{enqueue_kernel: user, global_size: 1, args: {passed: given}}]}\n"
        "      user: {body: [{enqueue_kernel: quick, global_size: 1, wait_for: [passed], per: work_group}]}",
    )
    assert starts(run(text), "quick") == [10]


def test_releasing_an_event_at_once_cancels_nothing():
    text = parent(
        "{enqueue_kernel: slow, global_size: 1, event: a}",
        "{enqueue_kernel: quick, global_size: 1, wait_for: [a], event: b}",
        "release_event: [a, b]",
    )
    assert timeline(run(text)) == [("parent", 0, 0, 11), ("slow", 0, 10, 10), ("quick", 10, 11, 11)]


@pytest.mark.parametrize(
    ("between", "is_free"),
    [
        (["compute: 20us"], False),
        (["release_event: a", "compute: 9us"], False),
        (["release_event: a", "compute: 11us"], True),
        (["compute: 11us", "release_event: a"], True),
        (["retain_event: a", "release_event: a", "compute: 11us"], False),
        (["retain_event: a", "release_event: a", "release_event: a", "compute: 11us"], True),
    ],
)
def test_an_event_leaves_the_pool_once_it_is_both_released_and_complete(between, is_free):
    text = parent(
        "{enqueue_kernel: slow, global_size: 1, event: a}",
        *between,
        "{enqueue_kernel: quick, global_size: 1, event: b}",
    )
    assert launches(run(text, device_queue={"events": 1}))["quick"] == is_free


@pytest.mark.parametrize(("time", "lost"), [("5us", 1), ("15us", 0)])
def test_a_released_and_complete_event_lives_while_a_command_waits_on_it(time, lost):
    text = parent(
        "{enqueue_kernel: quick, global_size: 1, event: a}",
        "{enqueue_kernel: slow, global_size: 1, event: b}",
        "{enqueue_kernel: quick, global_size: 1, wait_for: [a, b]}",
        "release_event: a",
        f"compute: {time}",
        "{enqueue_kernel: quick, global_size: 1, event: c}",
    )
    assert run(text, device_queue={"events": 2}).failed_enqueues == lost


@pytest.mark.parametrize(("step", "leaked"), [("compute: 0", 0), ("leak_event: a", 4), ("retain_event: a", 4)])
def test_a_group_releases_its_events_when_it_ends_unless_told_otherwise(step, leaked):
    text = parent(
        "compute: group_id * 10us",
        "{enqueue_kernel: quick, global_size: 1, event: a, per: work_group}",
        step,
        size="global_size: 4, local_size: 1",
    )
    summary = run(text).summary
    assert (summary["leaked_events"], summary["peaks"]["device_events"]) == (leaked, max(leaked, 1))
    assert any("never released" in warning and "case.yaml:6" in warning for warning in summary["warnings"]) == bool(
        leaked
    )


def test_an_enqueue_that_asks_for_no_event_uses_none_of_the_pool():
    result = run(parent("{enqueue_kernel: quick, global_size: 1, count: 5}"), device_queue={"events": 0})
    assert (launches(result)["quick"], result.summary["peaks"]["device_events"]) == (5, 0)


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        (["release_event: a", "release_event: a  # here"], "no reference left"),
        (["release_event: a", "compute: 2us", "retain_event: a  # here"], "no longer exists"),
        (["release_event: a", "compute: 2us", "release_event: a  # here"], "no longer exists"),
        (["set_user_event_status: a  # here"], "only a user event"),
        (["create_user_event: u", "set_user_event_status: u", "set_user_event_status: u  # here"], "second time"),
        (["create_user_event: u", "{set_user_event_status: u, status: 1}  # here"], "negative"),
    ],
)
def test_undefined_use_of_an_event_is_reported_with_its_place(steps, message):
    assert message in refusal(parent("{enqueue_kernel: quick, global_size: 1, event: a}", *steps))


@pytest.mark.parametrize("policy", POLICIES)
def test_a_failure_passes_up_to_the_host_with_its_own_status(policy):
    text = parent(
        "{enqueue_kernel: middle, global_size: 1}",
        "{enqueue_kernel: slow, global_size: 1}",
        kernels="middle: {body: [{enqueue_kernel: broken, global_size: 1, args: {status: -42}}]}",
    )
    result = run(text, dispatch={"policy": policy})
    assert result.status == "failed"
    assert result.commands["code"].tolist() == [-42, -42, 0, -42]
    assert result.commands["status"].tolist() == ["failed", "failed", "complete", "failed"]
    # OpenCL has no profiling information for a command that failed.
    assert result.commands["end_minus_start_ns"].tolist() == [-1, -1, 10_000, -1]


def test_a_waiter_of_a_failed_event_never_runs_and_fails_in_its_turn():
    text = parent(
        "{enqueue_kernel: broken, global_size: 1, event: a}",
        "{enqueue_kernel: slow, global_size: 1, event: b}",
        "{enqueue_marker: m, wait_for: [a, b]}",
        "{enqueue_kernel: quick, global_size: 1, wait_for: [m]}",
    )
    result = run(text)
    assert timeline(result) == [
        ("parent", 0, 0, 10),
        ("broken", 0, 3, 3),
        ("slow", 0, 10, 10),
        ("(marker)", None, None, 3),
        ("quick", None, None, 3),
    ]
    assert result.commands["code"].tolist() == [-5, -5, 0, -5, -5]


@pytest.mark.parametrize("held_until", ["start", "end", "complete"])
def test_a_user_event_set_negative_terminates_its_waiters_and_frees_their_slots(held_until):
    text = parent(
        "create_user_event: go",
        "{enqueue_kernel: slow, global_size: 1, wait_for: [go]}",
        "{set_user_event_status: go, status: -7}",
        "compute: 1us",
        "{enqueue_kernel: quick, global_size: 1, count: 2}",
    )
    result = run(text, device_queue={"size": 1, "command_size": 1, "held_until": held_until})
    assert timeline(result) == [("parent", 0, 1, 2), ("slow", None, None, 0), ("quick", 1, 2, 2)]
    assert result.commands["code"].tolist() == [-7, -7, 0]
    assert losses(result) == [(1, "CLK_DEVICE_QUEUE_FULL", "device.device_queue.size")]


def test_a_failure_runs_down_a_long_chain_of_waiters():
    text = parent("{enqueue_kernel: broken, global_size: 1, count: 3000, chain: true}")
    result = run(text)
    assert (result.summary["failed_commands"], result.makespan_ns) == (3001, 3000)


@pytest.mark.parametrize("policy", POLICIES)
def test_a_user_event_that_is_never_set_is_a_deadlock_that_says_who_waits_for_what(policy):
    text = parent(
        "create_user_event: go",
        "{enqueue_kernel: quick, global_size: 1, wait_for: [go], event: a}",
        "{enqueue_kernel: slow, global_size: 1, wait_for: [a]}",
        "compute: 4us",
    )
    result = run(text, dispatch={"policy": policy})
    assert result.status == "deadlock"
    assert result.commands["status"].tolist() == ["ended", "submitted", "submitted"]
    cause, *others = result.summary["deadlock"]
    assert cause.startswith("kernel #1 'quick' waits for the user event 'go'")
    assert "case.yaml:5" in cause
    assert others == [
        "kernel #2 'slow' waits for kernel #1 'quick' to complete",
        "kernel #0 'parent' has ended, and waits for 2 of its children",
    ]


def test_a_deadlock_of_thousands_is_told_in_a_few_lines():
    text = parent("create_user_event: go", "{enqueue_kernel: quick, global_size: 1, wait_for: [go], count: 2000}")
    lines = run(text).summary["deadlock"]
    assert lines[0].startswith("2,000 of 2,000 launches of 'quick' never ran. For example, kernel #1 'quick' waits for")
    assert lines[1:] == ["kernel #0 'parent' has ended, and waits for 2,000 of its children"]
