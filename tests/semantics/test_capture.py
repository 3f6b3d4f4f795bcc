"""capture_event_profiling_info: its two values, when they can be read, and what is undefined."""

import numpy as np
import pytest
from semantics.support import parent, refusal, run

CHILD = "{enqueue_kernel: nest, global_size: 1, event: a}"
READER = "reader: {body: [read_profiling_info: given]}  # here"


def test_the_values_are_end_and_complete_less_start_as_unsigned_64_bit_integers():
    result = run(parent(CHILD, "{capture_event_profiling_info: a, name: CLK_PROFILING_COMMAND_EXEC_TIME}"))
    assert result.summary["captures"] == [{"command": 1, "kernel": "nest", "value": [2000, 12_000]}]
    assert (result.captures.tolist(), result.captures.dtype) == ([[2000, 12_000]], np.uint64)


def test_a_commands_own_waiting_is_in_neither_value_but_a_descendants_is_in_the_second():
    text = parent(CHILD, "capture_event_profiling_info: a", "compute: 50us")
    assert run(text, compute_units=1, latency={"launch": "3us"}).captures.tolist() == [[2000, 15_000]]


def test_a_capture_after_completion_can_be_read_at_once():
    text = parent(CHILD, "compute: 13us", "capture_event_profiling_info: a", "read_profiling_info: a")
    assert run(text).captures.tolist() == [[2000, 12_000]]


def test_a_capture_survives_the_release_of_its_event():
    assert run(parent(CHILD, "capture_event_profiling_info: a", "release_event: a")).captures.tolist() == [
        [2000, 12_000]
    ]


def test_a_capture_covers_each_event_of_a_name_in_each_group():
    text = parent(
        "{enqueue_kernel: slow, global_size: 1, event: a, per: work_item, args: {time: (global_id + 1) * 1us}}",
        "capture_event_profiling_info: a",
        size="global_size: 4, local_size: 2",
    )
    assert run(text).captures.tolist() == [[1000, 1000], [2000, 2000], [3000, 3000], [4000, 4000]]


def test_a_markers_start_and_end_are_the_moment_that_its_wait_list_is_satisfied():
    text = parent(CHILD, "{enqueue_marker: m, wait_for: [a]}", "capture_event_profiling_info: m")
    assert run(text).summary["captures"] == [{"command": 2, "kernel": "(marker)", "value": [0, 0]}]


def test_the_values_are_as_the_device_would_report_them():
    text = parent(CHILD, "capture_event_profiling_info: a")
    assert run(text, stamps={"resolution": "5us"}).captures.tolist() == [[0, 10_000]]


@pytest.mark.parametrize(
    "steps",
    [
        ["{enqueue_kernel: broken, global_size: 1, event: a}"],
        ["create_user_event: never", "{enqueue_kernel: quick, global_size: 1, event: a, wait_for: [never]}"],
    ],
)
def test_no_values_are_written_for_a_command_that_fails_or_stalls(steps):
    assert run(parent(*steps, "capture_event_profiling_info: a")).captures.shape == (0, 2)


def test_a_kernel_that_waits_on_the_event_finds_the_values_written():
    reading = "{enqueue_kernel: reader, global_size: 1, args: {given: a}, wait_for: [a]}"
    result = run(parent(CHILD, "capture_event_profiling_info: a", reading, kernels=READER))
    assert (result.status, result.captures.tolist()) == ("complete", [[2000, 12_000]])


def test_waiting_for_the_parents_end_is_not_enough_to_read_the_values():
    reading = "{enqueue_kernel: reader, global_size: 1, args: {given: a}, flags: wait_kernel}"
    assert "too early" in refusal(parent(CHILD, "capture_event_profiling_info: a", reading, kernels=READER))


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        (["capture_event_profiling_info: a", "capture_event_profiling_info: a  # here"], "second capture"),
        (["{capture_event_profiling_info: a, per: work_item}  # here"], "second capture"),
        (["create_user_event: u", "capture_event_profiling_info: u  # here"], "capturing the user event 'u'"),
        (["{capture_event_profiling_info: a, name: CL_PROFILING_COMMAND_END}  # here"], "unknown profiling name"),
        (["capture_event_profiling_info: b  # here"], "no earlier step makes an event 'b'"),
        (["release_event: a", "compute: 13us", "capture_event_profiling_info: a  # here"], "no longer exists"),
        (["compute: 13us", "read_profiling_info: a  # here"], "never captured"),
        (["capture_event_profiling_info: a", "read_profiling_info: a  # here"], "too early"),
        # The child has ended by then, but even its first value is promised only once it is complete.
        (["capture_event_profiling_info: a", "compute: 5us", "read_profiling_info: a  # here"], "too early"),
    ],
)
def test_an_undefined_capture_or_read_is_reported_with_its_place(steps, message):
    assert message in refusal(parent(CHILD, *steps, size="global_size: 2"))


def test_the_values_of_a_failed_command_cannot_be_read():
    text = parent(
        "{enqueue_kernel: broken, global_size: 1, event: a}",
        "capture_event_profiling_info: a",
        "compute: 4us",
        "read_profiling_info: a  # here",
    )
    assert "failed with status -5" in refusal(text)


def test_a_queue_without_profiling_cannot_be_captured_from():
    text = "    device_queues: {default: {profiling: false}}\n" + parent(
        CHILD, "capture_event_profiling_info: a  # here"
    )
    assert "device_queues.default.profiling" in refusal(text)


def test_the_host_cannot_capture():
    text = """
        kernels: {k: {}}
        host:
          - {enqueue_kernel: k, global_size: 1, event: a}
          - capture_event_profiling_info: a  # here
    """
    assert "only in a kernel's body" in refusal(text)
