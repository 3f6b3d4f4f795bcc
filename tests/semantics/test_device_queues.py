"""Device queues: their capacities, the return codes of calls that fail, and queues other than the default."""

import pytest
from semantics.support import launches, losses, parent, refusal, run, starts, timeline, times

import clsim

DEBUG = "    build_options: {debug: true, uniform_work_group_size: true}\n"
CALL = "enqueue_kernel: quick, result: code"
#: The parent then lasts as many microseconds as the code is below 0.
SHOW = "compute: -code * 1us"

FAILURES = {
    "full queue": ([f"{{{CALL}, global_size: 1, count: 3}}"], {"size": "256B", "command_size": "128B"}, -161),
    "full queue for a marker": (
        ["{enqueue_kernel: quick, global_size: 1, event: a}", "{enqueue_marker: m, wait_for: [a], result: code}"],
        {"size": "255B", "command_size": "128B"},
        -161,
    ),
    "no event left": ([f"{{{CALL}, global_size: 1, count: 3, event: a}}"], {"events": 2}, -100),
    "no user event left": (["{create_user_event: u, result: code}"], {"events": 0}, -100),
    "local size 0": ([f"{{{CALL}, global_size: 4, local_size: 0}}"], {}, -160),
    "remainder": ([f"{{{CALL}, global_size: 5, local_size: 2}}"], {}, -160),
    "group too large": ([f"{{{CALL}, global_size: 512, local_size: 512}}"], {"max_work_group_size": 256}, -160),
    "local argument of size 0": ([f"{{{CALL}, global_size: 1, local_args: [16, 0]}}"], {}, -51),
    "too much local memory": ([f"{{{CALL}, global_size: 1, local_args: [60, 5]}}"], {"max_local_memory": 64}, -5),
    "too deep": ([f"{{{CALL}, global_size: 1}}"], {"max_depth": 0}, -5),
    "too many children": ([f"{{{CALL}, global_size: 1, count: 3}}"], {"max_children": 2}, -5),
    "marker without a wait list": (["{enqueue_marker: m, result: code}"], {}, -57),
    "long wait list": (
        ["{enqueue_kernel: quick, global_size: 1, count: 9, event: a}", f"{{{CALL}, global_size: 1, wait_for: [a]}}"],
        {"max_wait_list": 8},
        -57,
    ),
    "destroyed event": (
        [
            "create_user_event: u",
            "set_user_event_status: u",
            "release_event: u",
            f"{{{CALL}, global_size: 1, wait_for: [u]}}",
        ],
        {},
        -57,
    ),
}


@pytest.mark.parametrize(("steps", "limits", "code"), FAILURES.values(), ids=FAILURES)
def test_a_failed_call_returns_its_specific_code_only_in_a_debug_build(steps, limits, code):
    text = parent(*steps, SHOW)
    debug = run(DEBUG + text, device_queue=limits)
    assert (times(debug, "end", "parent"), debug.status, debug.failed_enqueues) == ([-code], "complete", 1)
    assert times(run(DEBUG.replace("true", "false", 1) + text, device_queue=limits), "end", "parent") == [101]
    assert times(run(DEBUG + text, device_queue=limits | {"specific_codes": False}), "end", "parent") == [101]


def test_calls_that_reach_each_limit_exactly_succeed():
    text = parent(
        "{enqueue_kernel: quick, global_size: 1, count: 8, event: a}",
        f"{{{CALL}, global_size: 256, local_size: 256, local_args: [60, 4], wait_for: [a]}}",
        SHOW,
    )
    limits = {"size": 9 * 128, "command_size": 128, "events": 8, "max_wait_list": 8, "max_children": 9, "max_depth": 1}
    result = run(text, device_queue=limits | {"max_work_group_size": 256, "max_local_memory": 64})
    assert (times(result, "end", "parent"), launches(result)["quick"], result.failed_enqueues) == ([0], 9, 0)
    peaks = result.summary["peaks"]
    assert [peaks[name] for name in ("device_queue_bytes", "device_commands", "device_events")] == [1152, 9, 8]


def test_a_full_queue_fails_the_call_at_its_usual_cost_and_does_not_wait():
    text = parent("{enqueue_kernel: slow, global_size: 1, count: 5, args: {time: 5us}}")
    result = run(text, latency={"enqueue": "2us"}, device_queue={"size": 1, "command_size": 1})
    # Calls begin at 0, 2, 4, 6 and 8. The slot is taken from 0 to 7.
    assert timeline(result) == [("parent", 0, 10, 15), ("slow", 2, 7, 7), ("slow", 10, 15, 15)]
    assert losses(result) == [(3, "CLK_DEVICE_QUEUE_FULL", "device.device_queue.size")]
    assert result.summary["failures"][0]["first_ns"] == 2000


def test_a_kernel_can_fall_back_on_doing_the_work_itself():
    text = parent(
        "{enqueue_kernel: slow, global_size: 1, per: work_group, result: code}",
        "{compute: 30us, if: code != CLK_SUCCESS}",
        size="global_size: 3, local_size: 1",
    )
    assert times(run(text, device_queue={"size": 3, "command_size": 1}), "end", "parent") == [0]
    assert times(run(text, device_queue={"size": 2, "command_size": 1}), "end", "parent") == [30]


def test_each_work_item_has_its_own_return_code():
    text = "    device_queues: {default: {size: 2}, spare: {}}\n" + parent(
        "{enqueue_kernel: quick, global_size: 1, per: work_item, result: code}",
        "{enqueue_kernel: slow, global_size: 1, per: work_item, queue: spare, if: code, args: {time: local_id * 1us}}",
        size="global_size: 5",
    )
    result = run(text, device_queue={"command_size": 1})
    assert times(result, "end", "slow") == [2, 3, 4]
    assert losses(result) == [(3, "CLK_DEVICE_QUEUE_FULL", "device_queues.default.size")]


@pytest.mark.parametrize(("held_until", "free_from"), [("start", 2), ("end", 12), ("complete", 16)])
def test_a_slot_is_held_for_as_long_as_the_device_says(held_until, free_from):
    for time, lost in [(free_from - 1, 1), (free_from + 1, 0)]:
        text = parent(
            "{enqueue_kernel: slow, global_size: 1}", f"compute: {time}us", "{enqueue_kernel: quick, global_size: 1}"
        )
        queue = {"size": 1, "command_size": 1, "held_until": held_until}
        assert run(text, device_queue=queue, latency={"launch": "2us", "completion": "4us"}).failed_enqueues == lost


def test_a_user_event_from_a_full_pool_is_invalid_so_waiting_for_it_fails():
    text = parent(
        "create_user_event: go", "{enqueue_kernel: quick, global_size: 1, wait_for: [go]}", "set_user_event_status: go"
    )
    result = run(text, device_queue={"events": 0})
    assert result.status == "complete"
    assert [code for _, code, _ in losses(result)] == ["CLK_EVENT_ALLOCATION_FAILURE", "CLK_INVALID_EVENT_WAIT_LIST"]


def test_a_chain_gives_each_event_back_when_the_next_link_no_longer_needs_it():
    text = parent("{enqueue_kernel: quick, global_size: 1, count: 50, chain: true}")
    result = run(text, latency={"enqueue": "2us"}, device_queue={"events": 3})
    assert starts(result, "quick") == list(range(2, 102, 2))


def test_each_device_queue_has_its_own_bytes_and_events_and_may_gate_another():
    text = "    device_queues: [default, other]\n" + parent(
        "{enqueue_kernel: slow, global_size: 1, event: a, queue: other}",
        "{enqueue_kernel: quick, global_size: 1, event: b, wait_for: [a]}",
    )
    result = run(text, device_queue={"size": 1, "command_size": 1, "events": 1})
    assert timeline(result)[1:] == [("slow", 0, 10, 10), ("quick", 10, 11, 11)]
    assert result.commands["queue"].tolist() == ["main", "other", "default"]


REPLACED = """
    device_queues:
      default: {}
      other: {}  # here
    kernels:
      tree: {body: [compute: 1us, {enqueue_kernel: tree, global_size: 1, if: depth < 2}]}
    host:
      - {enqueue_kernel: tree, global_size: 1}
      - set_default_device_queue: other  # here
      - {enqueue_kernel: tree, global_size: 1}
"""


def test_a_new_default_queue_serves_the_trees_that_are_enqueued_afterwards():
    assert run(REPLACED).commands["queue"].tolist() == ["main", "main", "default", "default", "other", "other"]


@pytest.mark.parametrize(
    ("limits", "message"), [({"replaceable_default": False}, "cannot replace"), ({"queues": 1}, "only 1 device queue")]
)
def test_a_device_may_refuse_a_second_queue_or_a_new_default(limits, message):
    assert message in refusal(REPLACED, device_queue=limits)


def test_host_and_device_queues_do_not_take_each_others_commands():
    assert "unknown device queue 'main'" in refusal(
        parent("{enqueue_kernel: quick, global_size: 1, queue: main}  # here")
    )
    assert "unknown host queue 'default'" in refusal("host:\n- finish: default  # here")


def test_a_size_in_bytes_means_nothing_without_the_size_of_a_command():
    with pytest.raises(clsim.InputError, match="command_size"):
        run(parent("compute: 1us"), device_queue={"size": "16KiB"})
