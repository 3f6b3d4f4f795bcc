"""END against COMPLETE, the three flags, and who enqueues what."""

import pytest
from semantics.support import POLICIES, launches, refusal, run, starts, timeline, times

THREE_GENERATIONS = """
    kernels:
      parent: {body: [compute: 10us, {enqueue_kernel: child, global_size: 1}, compute: 5us]}
      child: {body: [compute: 20us, {enqueue_kernel: grandchild, global_size: 1}]}
      grandchild: {body: [compute: 7us]}
    host: [{enqueue_kernel: parent, global_size: 1}]
"""


def test_descendants_delay_complete_but_not_end():
    result = run(THREE_GENERATIONS)
    assert timeline(result) == [("parent", 0, 15, 37), ("child", 10, 30, 37), ("grandchild", 30, 37, 37)]
    assert result.commands["parent"].tolist() == [-1, 0, 1]
    assert result.commands["depth"].tolist() == [0, 1, 2]
    assert (result.status, result.makespan_ns) == ("complete", 37_000)


def test_each_of_the_five_stamps_has_its_own_moment():
    result = run(THREE_GENERATIONS, latency={"enqueue": "2us", "launch": "1us", "completion": "4us"})
    assert timeline(result, ("queued", "submit", "start", "end", "complete")) == [
        ("parent", 0, 0, 0, 17, 55),
        ("child", 10, 12, 13, 35, 51),
        ("grandchild", 33, 35, 36, 43, 47),
    ]


def test_a_child_waits_for_room_while_its_parent_holds_the_only_place():
    assert timeline(run(THREE_GENERATIONS, compute_units=1)) == [
        ("parent", 0, 15, 42),
        ("child", 15, 35, 42),
        ("grandchild", 35, 42, 42),
    ]


def test_a_parent_that_outlasts_its_child_completes_after_its_own_end():
    text = """
        kernels:
          parent: {body: [{enqueue_kernel: child, global_size: 1}, compute: 30us]}
          child: {body: [compute: 5us]}
        host: [{enqueue_kernel: parent, global_size: 1}]
    """
    assert timeline(run(text, latency={"completion": "1us"})) == [("parent", 0, 30, 31), ("child", 0, 5, 6)]


FLAGGED = """
    params: {flag: no_wait}
    kernels:
      parent:
        body:
          - compute: 2us
          - {enqueue_kernel: child, global_size: 1, per: work_group, flags: flag}
          - compute: (group_id + 1) * 10us
      child: {body: [compute: 1us]}
    host: [{enqueue_kernel: parent, global_size: 3, local_size: 1}]
"""


@pytest.mark.parametrize(
    ("flag", "expected"),
    [
        ("no_wait", [2, 2, 2]),
        ("wait_work_group", [12, 22, 32]),
        ("wait_kernel", [32, 32, 32]),
        ("CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP", [12, 22, 32]),
    ],
)
def test_a_child_starts_at_the_earliest_moment_that_its_flag_allows(flag, expected):
    assert starts(run(FLAGGED, {"flag": flag}), "child") == expected


def test_wait_work_group_does_not_wait_for_groups_that_have_yet_to_start():
    # One group at a time, and the newest kernel first: each child runs between two groups of its parent.
    result = run(FLAGGED, {"flag": "wait_work_group"}, compute_units=1, dispatch={"policy": "newest_first"})
    assert starts(result, "child") == [12, 35, 68]
    assert times(result, "end", "parent") == [68]


def test_wait_kernel_waits_for_the_direct_parent_and_not_for_siblings_or_ancestors():
    text = """
        kernels:
          root: {body: [{enqueue_kernel: parent, global_size: 1}, compute: 100us]}
          parent:
            body:
              - {enqueue_kernel: slow, global_size: 1}
              - {enqueue_kernel: tail, global_size: 1, flags: wait_kernel}
              - compute: 10us
          slow: {body: [compute: 50us]}
          tail: {body: [compute: 1us]}
        host: [{enqueue_kernel: root, global_size: 1}]
    """
    assert timeline(run(text)) == [
        ("root", 0, 100, 100),
        ("parent", 0, 10, 50),
        ("slow", 0, 50, 50),
        ("tail", 10, 11, 11),
    ]


@pytest.mark.parametrize(("first", "expected"), [("4us", 10), ("25us", 25)])
def test_the_flag_and_the_wait_list_both_apply(first, expected):
    text = """
        params: {time: 0us}
        kernels:
          parent:
            body:
              - {enqueue_kernel: first, global_size: 1, event: done}
              - {enqueue_kernel: second, global_size: 1, flags: wait_kernel, wait_for: [done]}
              - compute: 10us
          first: {body: [compute: time]}
          second: {}
        host: [{enqueue_kernel: parent, global_size: 1}]
    """
    assert starts(run(text, {"time": first}), "second") == [expected]


CALLERS = """
    params: {callers: kernel, calls: 1, linked: false}
    kernels:
      parent:
        body: [{enqueue_kernel: child, global_size: 1, per: callers, count: calls, chain: linked}]
      child: {body: [compute: 10us]}
    host: [{enqueue_kernel: parent, global_size: 5, local_size: 3}]
"""


@pytest.mark.parametrize(("per", "callers"), [("kernel", 1), ("work_group", 2), ("work_item", 5)])
@pytest.mark.parametrize("count", [0, 1, 3])
def test_each_call_by_each_caller_makes_a_child_and_siblings_overlap(per, callers, count):
    assert starts(run(CALLERS, {"callers": per, "calls": count}), "child") == [0] * callers * count


@pytest.mark.parametrize(("per", "callers"), [("kernel", 1), ("work_group", 2), ("work_item", 5)])
def test_each_caller_has_its_own_chain(per, callers):
    result = run(CALLERS, {"callers": per, "calls": 3, "linked": True})
    assert sorted(starts(result, "child")) == [0] * callers + [10] * callers + [20] * callers


def test_a_groups_work_items_call_at_the_same_time_and_each_calls_one_after_another():
    result = run(CALLERS, {"callers": "work_item", "calls": 2}, latency={"enqueue": "3us"})
    assert starts(result, "child") == [3] * 5 + [6] * 5
    assert times(result, "end", "parent") == [6]


def test_the_default_caller_is_the_first_work_item_of_group_0():
    text = """
        kernels:
          parent: {body: [compute: 9us - group_id * 1us, {enqueue_kernel: child, global_size: 1}]}
          child: {}
        host: [{enqueue_kernel: parent, global_size: 8, local_size: 2}]
    """
    assert timeline(run(text, latency={"enqueue": "1us"})) == [("parent", 0, 10, 10), ("child", 10, 10, 10)]


def test_a_condition_is_tried_for_each_caller_and_each_call_and_a_skipped_call_is_free():
    text = """
        kernels:
          parent:
            body:
              - enqueue_kernel: child
                global_size: 1
                per: work_item
                count: 3
                if: i <= local_id and i != 1
                args: {time: (10 * local_id + i) * 1us}
          child: {body: [compute: time]}
        host: [{enqueue_kernel: parent, global_size: 3}]
    """
    assert timeline(run(text, latency={"enqueue": "1us"}), ("start", "end")) == [
        ("parent", 0, 2),
        ("child", 1, 1),
        ("child", 1, 11),
        ("child", 1, 21),
        ("child", 2, 24),
    ]


def test_a_chain_passes_over_calls_that_were_skipped():
    text = """
        kernels:
          parent: {body: [{enqueue_kernel: child, global_size: 1, count: 5, chain: true, if: i % 2 == 0}]}
          child: {body: [compute: 10us]}
        host: [{enqueue_kernel: parent, global_size: 1}]
    """
    assert starts(run(text), "child") == [0, 10, 20]


def test_arguments_are_copied_at_the_call_and_defaults_fill_the_rest():
    text = """
        params: {unit: 1us}
        kernels:
          parent:
            body:
              - let: {n: 3}
              - {enqueue_kernel: child, global_size: 1, flags: wait_kernel, args: {a: n}}
              - let: {n: n + 1}
              - {enqueue_kernel: child, global_size: 1, flags: wait_kernel, args: {a: n, b: 20}}
          child: {args: {a: 0, b: 10}, body: [compute: (a + b) * unit]}
        host: [{enqueue_kernel: parent, global_size: 1}]
    """
    assert times(run(text), "end", "child") == [13, 24]


def test_a_kernel_that_is_chosen_by_an_expression_must_be_given_its_arguments_too():
    text = """
        params: {names: [plain, needy]}
        kernels: {plain: {}, needy: {args: [n], body: [compute: n * 1us]}}
        host: [{enqueue_kernel: 'names[i]', count: 2, global_size: 1}]  # here
    """
    assert "'needy' needs the argument 'n'" in refusal(text)


def test_a_let_belongs_to_its_work_group_and_a_skipped_one_keeps_the_value_before():
    text = """
        kernels:
          parent:
            body:
              - let: {time: 1us}
              - {let: {time: 7us}, if: group_id == 1}
              - {enqueue_kernel: child, global_size: 1, per: work_group, args: {time: time}}
          child: {body: [compute: time]}
        host: [{enqueue_kernel: parent, global_size: 3, local_size: 1}]
    """
    assert times(run(text), "end", "child") == [1, 7, 1]


def test_recursion_on_an_argument_gives_the_tree_of_fibonacci_calls():
    text = """
        kernels:
          fib:
            body:
              - compute: 1us
              - {enqueue_kernel: fib, global_size: 1, count: 2, if: n > 1, args: {n: n - 1 - i}}
        host: [{enqueue_kernel: fib, global_size: 1, args: {n: 7}}]
    """
    result = run(text)
    assert launches(result) == {"fib": 2 * 21 - 1}
    assert (result.summary["peaks"]["depth"], result.makespan_ns) == (6, 7000)


def test_scales_multiply_compute_and_each_step_rounds_to_nanoseconds():
    text = """
        kernels:
          scaled: {scale: 1.5, body: [compute: 10us]}
          fine: {body: [compute: 0.4ns, compute: 0.4ns, compute: 0.4ns, compute: 1.6ns]}
        host: [{enqueue_kernel: scaled, global_size: 1}, {enqueue_kernel: fine, global_size: 1}]
    """
    assert run(text).commands["end_minus_start_ns"].tolist() == [15_000, 2]
    assert run(text, compute_scale=2).commands["end_minus_start_ns"].tolist() == [30_000, 4]


CHAIN = """
    params: {links: 30000}
    kernels:
      link:
        body: [compute: 1us, {enqueue_kernel: link, global_size: 1, flags: wait_kernel, if: depth < links}]
    host: [{enqueue_kernel: link, global_size: 1}]
"""


def test_a_chain_30000_deep_completes_at_once_when_its_last_link_ends():
    result = run(CHAIN)
    assert result.summary["peaks"]["depth"] == 30_000
    assert set(times(result, "complete")) == {30_001}


@pytest.mark.parametrize("policy", POLICIES)
def test_completion_climbs_a_chain_deeper_than_pythons_stack_level_by_level(policy):
    result = run(CHAIN, {"links": 2000}, compute_units=2, latency={"completion": "1us"}, dispatch={"policy": policy})
    assert times(result, "complete") == list(range(4002, 2001, -1))


ENDLESS = """
    kernels:
      ping: {body: [{enqueue_kernel: pong, global_size: 1}]}  # here
      pong: {body: [{enqueue_kernel: ping, global_size: 1}]}  # here
    host: [{enqueue_kernel: ping, global_size: 1}]
"""


def test_a_cycle_that_nothing_stops_is_refused():
    assert "never ends" in refusal(ENDLESS)


@pytest.mark.parametrize(
    "limits", [{"max_depth": 4}, {"size": 400, "command_size": 100}, {"max_size": 400, "command_size": 100}]
)
def test_a_cycle_that_a_limit_stops_is_run_up_to_it(limits):
    result = run(ENDLESS, device_queue=limits)
    assert (launches(result), result.failed_enqueues) == ({"ping": 3, "pong": 2}, 1)
