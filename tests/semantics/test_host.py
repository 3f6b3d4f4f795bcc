"""The host program: queues, markers and barriers, flush and finish, user events, transfers, loops and arrivals."""

import pytest
from semantics.support import LEAVES, refusal, run, starts, timeline, times

OUT_OF_ORDER = "{main: {out_of_order: true}}"
QUICK, SLOW, NEST = (f"enqueue_kernel: {name}, global_size: 1" for name in ("quick", "slow", "nest"))


def host(*steps, queues="[main]"):
    return (
        f"    queues: {queues}\n    host:\n" + "".join(f"      - {step}\n" for step in steps) + "    kernels:" + LEAVES
    )


def test_an_in_order_queue_waits_for_the_whole_tree_of_the_command_before():
    result = run(host(f"{{{NEST}}}", f"{{{QUICK}}}"))
    assert timeline(result) == [("nest", 0, 2, 12), ("quick", 12, 13, 13), ("slow", 2, 12, 12)]


def test_an_out_of_order_queue_is_ordered_by_wait_lists_alone():
    text = host(f"{{{SLOW}, event: a}}", f"{{{QUICK}, wait_for: [a]}}", f"{{{QUICK}}}", queues=OUT_OF_ORDER)
    assert starts(run(text)) == [0, 10, 0]


def test_different_queues_are_ordered_by_events_alone_and_the_first_is_the_default():
    text = host(
        f"{{{SLOW}, event: a}}",
        f"{{{QUICK}, queue: two}}",
        f"{{{QUICK}, queue: two, wait_for: [a]}}",
        f"{{{QUICK}, queue: two}}",
        queues="[one, two]",
    )
    result = run(text)
    assert starts(result) == [0, 0, 10, 11]
    assert result.commands["queue"].tolist() == ["one", "two", "two", "two"]


def test_a_chain_orders_the_calls_of_one_step():
    assert starts(run(host(f"{{{SLOW}, count: 3, chain: true}}", f"{{{QUICK}}}", queues=OUT_OF_ORDER))) == [
        0,
        10,
        20,
        0,
    ]


@pytest.mark.parametrize(
    ("step", "passes", "later"),
    [
        ("{enqueue_marker: m}", 10, 0),
        ("{enqueue_marker: m, wait_for: [a]}", 1, 0),
        ("{enqueue_barrier: m}", 10, 10),
        ("{enqueue_barrier: m, wait_for: [a]}", 1, 1),
    ],
)
def test_an_empty_list_means_all_earlier_commands_and_only_a_barrier_holds_back_later_ones(step, passes, later):
    text = host(
        f"{{{QUICK}, event: a}}",
        f"{{{SLOW}}}",
        step,
        f"{{{QUICK}}}",
        f"{{{QUICK}, wait_for: [m]}}",
        queues=OUT_OF_ORDER,
    )
    assert starts(run(text))[2:] == [passes, later, passes]


def test_a_second_barrier_does_not_lift_the_first_and_neither_holds_another_queue():
    text = host(
        f"{{{QUICK}, event: a}}",
        f"{{{SLOW}}}",
        "enqueue_barrier",
        "{enqueue_barrier: , wait_for: [a]}",
        f"{{{QUICK}}}",
        f"{{{QUICK}, queue: other}}",
        queues="{main: {out_of_order: true}, other: {}}",
    )
    assert starts(run(text), "quick") == [0, 10, 0]


@pytest.mark.parametrize(
    ("step", "goes_on"), [("finish: one", 12), ("finish", 20), ("wait_for_events: [a]", 1), ("flush", 0)]
)
def test_the_host_blocks_for_just_what_it_names(step, goes_on):
    text = host(
        f"{{{NEST}}}",
        f"{{{QUICK}, event: a}}",
        f"{{{SLOW}, queue: two, count: 2}}",
        step,
        f"{{{QUICK}}}",
        queues="{one: {out_of_order: true}, two: {}}",
    )
    assert times(run(text), "queued", "quick") == [0, goes_on]


@pytest.mark.parametrize(
    ("step", "submit"),
    [
        ("flush", 5),
        ("flush: main", 5),
        ("finish", 5),
        ("wait_for_events: a", 5),
        ("{enqueue_transfer: read, time: 1us, blocking: true}", 5),
        ("flush: other", 25),  # releasing the queue at the end flushes it
    ],
)
def test_a_command_may_stay_queued_until_its_queue_is_flushed(step, submit):
    text = host(
        f"{{{QUICK}, event: a}}", "wait: 5us", step, "wait: 20us", queues="{main: {auto_flush: false}, other: {}}"
    )
    assert timeline(run(text), ("queued", "submit", "start"))[0] == ("quick", 0, submit, submit)


def test_waiting_on_another_queues_event_needs_that_queue_flushed():
    text = host(
        f"{{{QUICK}, event: a}}",
        f"{{{SLOW}, queue: other, wait_for: [a]}}",
        "finish: other",
        queues="{main: {auto_flush: false}, other: {}}",
    )
    result = run(text)
    assert result.commands["status"].tolist() == ["queued", "submitted"]
    assert result.summary["deadlock"][:2] == [
        "kernel #1 'slow' waits for kernel #0 'quick', whose queue 'main' is never flushed",
        "the host waits for kernel #1 'slow' to complete",
    ]


def test_a_host_user_event_holds_an_in_order_queue_until_it_is_set():
    text = host(
        "create_user_event: go", f"{{{SLOW}, wait_for: [go]}}", f"{{{QUICK}}}", "wait: 7us", "set_user_event_status: go"
    )
    assert starts(run(text)) == [7, 17]


def test_a_host_that_waits_before_it_sets_the_event_is_a_deadlock():
    result = run(host("create_user_event: go", f"{{{SLOW}, wait_for: [go]}}", "finish", "set_user_event_status: go"))
    assert result.status == "deadlock"
    assert result.summary["deadlock"][1] == "the host waits for kernel #0 'slow' to complete"


def test_a_queue_goes_on_after_a_command_that_failed():
    result = run(host("{enqueue_kernel: broken, global_size: 1}", f"{{{QUICK}}}"))
    assert (starts(result), result.commands["code"].tolist()) == ([0, 3], [-5, 0])


def test_a_negative_status_terminates_the_waiters_and_counts_as_finished():
    text = host(
        "create_user_event: go",
        f"{{{SLOW}, wait_for: [go], event: a}}",
        "wait: 3us",
        "{set_user_event_status: go, status: -1}",
        "wait_for_events: a",
        f"{{{QUICK}, queue: two}}",
        queues="[one, two]",
    )
    result = run(text)
    assert timeline(result) == [("slow", None, None, 3), ("quick", 3, 4, 4)]
    assert (result.status, result.commands["code"].tolist()) == ("failed", [-1, 0])


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("set_user_event_status: go", "second time"),
        (f"{{{SLOW}, args: {{time: go}}}}", "a host event cannot be passed to a kernel"),
        (f"{{{SLOW}, flags: wait_kernel}}", "only in a kernel's body"),
        (f"{{{SLOW}, per: work_item}}", "only in a kernel's body"),
    ],
)
def test_what_the_host_may_not_do(step, message):
    assert message in refusal(host("create_user_event: go", "set_user_event_status: go", f"{step}  # here"))


@pytest.mark.parametrize("step", ["finish", "flush", "enqueue_barrier", "wait: 1us"])
def test_a_kernel_cannot_block_or_flush(step):
    text = f"kernels:\n  k:\n    body:\n    - {step}  # here\nhost: [{{enqueue_kernel: k, global_size: 1}}]"
    assert "only on the host" in refusal(text)


def test_the_makespan_runs_from_the_first_queued_to_the_last_complete():
    assert run(host("wait: 100us", f"{{{NEST}}}", "finish", "wait: 100us")).makespan_ns == 12_000


def test_a_delay_follows_the_wait_and_holds_no_compute_unit():
    text = host(
        f"{{{SLOW}}}", f"{{{QUICK}, delay: 30us}}", "wait: 15us", f"{{{QUICK}, queue: two}}", queues="[one, two]"
    )
    assert starts(run(text, compute_units=1)) == [0, 40, 15]


def test_each_direction_carries_one_transfer_at_a_time_beside_the_kernels():
    text = host(
        "{enqueue_transfer: up, bytes: 8000, count: 2}",
        "{enqueue_transfer: down, bytes: 4000, direction: read}",
        "{enqueue_transfer: across, time: 3us, direction: copy}",
        f"{{{SLOW}}}",
        queues=OUT_OF_ORDER,
    )
    result = run(text, compute_units=1, transfers={"bytes_per_second": 1e9, "latency": "2us"})
    assert timeline(result, ("start", "end")) == [
        ("up", 0, 10),
        ("up", 10, 20),
        ("down", 0, 6),
        ("across", 0, 3),
        ("slow", 0, 10),
    ]


def test_a_blocking_transfer_holds_the_host():
    text = host(f"{{{SLOW}}}", "{enqueue_transfer: down, time: 4us, blocking: true}", f"{{{QUICK}}}")
    assert times(run(text), "queued") == [0, 0, 14]


def test_in_a_loop_a_name_stands_for_the_events_of_this_round():
    body = f"[{{{SLOW}, event: a, args: {{time: 9us - i * 3us}}}}, {{{QUICK}, wait_for: [a]}}]"
    assert starts(run(host(f"{{repeat: 3, do: {body}}}", queues=OUT_OF_ORDER)), "quick") == [9, 6, 3]


def test_a_round_that_makes_no_event_waits_for_none_and_after_the_loop_a_name_stands_for_all():
    body = f"[{{{SLOW}, event: a, if: i != 1, args: {{time: 9us - i * 3us}}}}, {{{QUICK}, wait_for: [a]}}]"
    text = host(f"{{repeat: 3, do: {body}}}", f"{{{QUICK}, wait_for: [a]}}", queues=OUT_OF_ORDER)
    assert starts(run(text), "quick") == [9, 0, 3, 9]


def test_a_step_early_in_a_loop_sees_the_event_of_the_round_before():
    body = f"[{{{QUICK}, wait_for: [a]}}, {{{SLOW}, event: a, args: {{time: 9us - i * 3us}}}}]"
    text = host(f"{{{SLOW}, event: a}}", f"{{repeat: 3, do: {body}}}", queues=OUT_OF_ORDER)
    assert starts(run(text), "quick") == [10, 9, 6]


def test_an_indexed_name_gives_double_buffering():
    upload = "{enqueue_transfer: up, time: 4us, event: there, wait_for: ['used[i - 2]']}"
    text = host(
        f"{{repeat: 4, do: [{upload}, {{{SLOW}, queue: two, wait_for: [there], event: used}}]}}", queues="[one, two]"
    )
    assert starts(run(text)) == [0, 4, 4, 14, 14, 24, 24, 34]


def test_loops_nest_and_carry_values_from_round_to_round():
    inner = f"{{repeat: i + 1, do: [let: {{total: total + row}}, {{{SLOW}, args: {{time: (10 * total + i) * 1ns}}}}]}}"
    result = run(host("let: {total: 0}", f"{{repeat: 3, do: [let: {{row: i}}, {inner}]}}"))
    assert result.commands["end_minus_start_ns"].tolist() == [0, 10, 21, 40, 61, 82]


@pytest.mark.parametrize(("when", "arrived"), [("interval: 4us", [0, 4, 8]), ("at: i * i * 2us", [0, 2, 8])])
def test_requests_arrive_whether_or_not_earlier_ones_are_done(when, arrived):
    text = host(
        f"{{arrivals: frames, count: 3, {when}, do: [{{{SLOW}}}, finish]}}",
        f"{{{QUICK}, queue: two}}",
        queues="[one, two]",
    )
    result = run(text)
    assert (times(result, "queued", "slow"), starts(result, "slow")) == (arrived, [0, 10, 20])
    assert times(result, "queued", "quick") == [0]
    (frames,) = result.summary["arrivals"]
    assert frames["latency_ns"]["mean"] == pytest.approx((10 + 20 + 30 - sum(arrived)) * 1000 / 3)


def test_each_request_has_its_own_names_and_lasts_until_its_last_descendant():
    steps = (
        f"[let: {{mine: 9us - 3us * i}}, wait: 2us, {{{SLOW}, event: a, args: {{time: mine}}}}, wait: 2us,"
        f" {{{NEST}, wait_for: [a]}}]"
    )
    result = run(host(f"{{arrivals: jobs, count: 3, interval: 1us, warm_up: 1, do: {steps}}}", queues=OUT_OF_ORDER))
    assert starts(result, "nest") == [11, 9, 7]
    assert result.summary["arrivals"][0]["latency_ns"]["mean"] == (20_000 + 17_000) / 2


def test_a_full_host_queue_blocks_the_caller_until_a_command_completes():
    result = run(host(f"{{{SLOW}, count: 4}}"), host_queue={"depth": 2})
    assert (times(result, "queued"), starts(result)) == ([0, 0, 10, 20], [0, 10, 20, 30])
    assert (result.summary["host_blocked_ns"], result.summary["peaks"]["host_commands"]) == (20_000, 2)


@pytest.mark.parametrize(
    ("latency", "expected"),
    [
        ({"host_enqueue": "3us"}, [(0, 0, 0, 1), (3, 3, 3, 4), (6, 6, 6, 7)]),
        ({"host_enqueue": "3us", "host_first_enqueue": "2us"}, [(0, 0, 0, 1), (5, 5, 5, 6), (8, 8, 8, 9)]),
        ({"host_submit": "3us"}, [(0, 3, 3, 4), (0, 3, 4, 5), (0, 3, 5, 6)]),
        ({"host_arrival": "3us"}, [(0, 0, 3, 4), (0, 0, 4, 5), (0, 0, 5, 6)]),
        ({"host_fetch": "3us"}, [(0, 0, 3, 4), (0, 0, 4, 5), (0, 0, 5, 6)]),
        ({"host_first_fetch": "3us"}, [(0, 0, 3, 4), (0, 0, 4, 5), (0, 0, 5, 6)]),
        ({"host_order": "3us"}, [(0, 0, 0, 1), (0, 0, 4, 5), (0, 0, 5, 6)]),
        ({"host_dependency": "3us"}, [(0, 0, 0, 1), (0, 0, 1, 2), (0, 0, 5, 6)]),
        ({"host_launch": "3us"}, [(0, 0, 3, 4), (0, 0, 7, 8), (0, 0, 11, 12)]),
        ({"host_start": "3us"}, [(0, 0, 0, 4), (0, 0, 4, 8), (0, 0, 8, 12)]),
        ({"completion": "3us"}, [(0, 0, 0, 1), (0, 0, 4, 5), (0, 0, 8, 9)]),
        (
            dict.fromkeys(["enqueue", "launch", "dependency", "parent_end", "setup", "start"], "3us"),
            [(0, 0, 0, 1), (0, 0, 1, 2), (0, 0, 2, 3)],
        ),
    ],
    ids=str,
)
def test_where_each_latency_falls_for_host_commands(latency, expected):
    """Two kernels in one queue, and a third in another that waits for them."""
    text = host(f"{{{QUICK}, count: 2, event: a}}", f"{{{QUICK}, queue: two, wait_for: [a]}}", queues="[one, two]")
    assert [row[1:] for row in timeline(run(text, latency=latency), ("queued", "submit", "start", "end"))] == expected


def test_the_host_takes_time_to_wake_only_if_it_slept():
    text = host(f"{{{SLOW}}}", "finish", "finish", f"{{{QUICK}}}")
    assert times(run(text, latency={"host_wake": "3us"}), "queued") == [0, 13]
