"""Each cause, on a program small enough to work out by hand. Times are in us."""

import pytest
import yaml

import clsim
from clsim.timeline.causes import CAUSES, totals
from clsim.timeline.critical_path import Paths
from clsim.timeline.result import records


def paths(host, device="", queues="[a, b]", **bodies):
    """The kernel `k` computes for 10 us, and the device has 8 compute units unless it says otherwise."""
    scenario = {
        "device": {"compute_units": 8} | yaml.safe_load(f"{{{device}}}"),
        "queues": yaml.safe_load(queues),
        "kernels": {k: {"body": yaml.safe_load(f"[{body}]")} for k, body in ({"k": "compute: 10us"} | bodies).items()},
        "host": yaml.safe_load(f"[{host}]"),
    }
    return Paths(records(clsim.simulate(scenario, detail=True))[0])


def launch(kernel, more="", groups=1):
    return f"{{enqueue_kernel: {kernel}, global_size: {groups}, local_size: 1, {more}}}"


def parent(more="", after="20us"):
    return f"compute: 5us, {launch('k', more)}, compute: {after}"


def split(pieces):
    """`wait/activity` is time in which a command of the path was waiting for another."""
    sums = totals(pieces, lambda piece: "/".join(dict.fromkeys((piece.cause, piece.activity))))
    return {name: time / 1000 for name, time in sums.items()}


CASES = []


def case(name, expected, *program, **parts):
    CASES.append(pytest.param(program, parts, expected, id=name))


P, K = launch("p"), launch("k")
ROUNDS = "dispatch: {policy: rounds, round_time: 3us}"
case("a child that ends first is not on the path", {"compute": 25}, P, p=parent())
case(
    "a child that outlasts its parent",
    {"compute": 15, "enqueue": 1, "launch": 2, "completion": 6},
    *(P, "latency: {enqueue: 1us, launch: 2us, completion: 3us}"),
    p=parent(after="1us"),
)
case(
    "wait_kernel",
    {"compute": 15, "parent_end/compute": 20, "dependency": 2},
    *(P, "latency: {dependency: 2us}"),
    p=parent("flags: wait_kernel"),
)
case("wait_work_group", {"compute": 15, "group_end/compute": 20}, P, p=parent("flags: wait_work_group"))
case(
    "a chain of three",
    {"compute": 15, "event/compute": 20, "launch": 1, "event/launch": 2},
    *(P, "latency: {launch: 1us}"),
    p=parent("count: 3, chain: true", after="0"),
)
case(
    "a marker between two children",
    {"compute": 10, "event/compute": 10},
    P,
    p=f"{launch('k', 'event: e')}, {{enqueue_marker: m, wait_for: [e]}}, {launch('k', 'wait_for: [m]')}",
)
case(
    "a user event that a kernel sets",
    {"compute": 10, "event/compute": 7},
    P,
    p=f"create_user_event: u, {launch('k', 'wait_for: [u]')}, compute: 7us, set_user_event_status: u",
)
case(
    "a user event that the host sets",
    {"compute": 10, "event/host_wait": 7},
    f"create_user_event: u, {launch('k', 'wait_for: [u]')}, wait: 7us, set_user_event_status: u",
)
case(
    "an in-order queue",
    {"compute": 10, "queue_order/compute": 20, "queue_order/dependency": 1, "dependency": 1},
    *(launch("k", "count: 3"), "latency: {host_order: 1us}"),
)
case(
    "a queue that cannot overtake",
    {"compute": 30, "queue_order/compute": 10},
    f"{launch('k', 'event: e')}, {launch('k', 'wait_for: [e]')}, {launch('long')}",
    *("host_queue: {first_in_first_out: true}", "{a: {out_of_order: true}}"),
    long="compute: 30us",
)
case(
    "three waves",
    {"compute": 10, "compute_unit": 26, "overhead": 4},
    *(launch("k", groups=24), "latency: {work_group: 1us, work_group_release: 2us, end: 3us}"),
)
case("the short cut", {"compute": 10, "compute_unit": 1_249_990}, launch("k", groups=1_000_000))
TWO = f"{K}, {launch('k', 'queue: b')}"
case("another kernel has the unit", {"compute": 10, "compute_unit": 10}, TWO, "compute_units: 1")
case("two queues have one channel", {"compute": 10, "channel/compute": 10}, TWO, "host_queue: {channels: 1}")
case("one kernel at a time", {"compute": 10, "running_kernels": 10}, TWO, "dispatch: {running_kernels: 1}")
case("launches 4 us apart", {"compute": 10, "launch_rate": 4}, TWO, "dispatch: {launch_interval: 4us}")
case(
    "two groups share a unit",
    {"compute": 6, "sharing": 6},
    launch("p", groups=2),
    "compute_units: 1, per_compute_unit: {work_groups: 2}, rates: {flops_per_compute_unit: 1e9}",
    p="compute: {flops: 6000}",
)
case(
    "three callers contend",
    {"compute": 10, "enqueue": 1, "enqueue_contention": 4},
    "{enqueue_kernel: p, global_size: 3, local_size: 3}",
    "latency: {enqueue: 1us}, enqueue_calls: {unit_contention: 2us}",
    p=launch("k", "per: work_item"),
)
case(
    "two ordered children end together",
    {"compute": 15, "backlog": 4, "dependency": 1},
    *(P, "latency: {dependency: 1us}, dispatch: {backlog: 4us}"),
    p=parent("count: 2, flags: wait_kernel", after="0"),
)
case("rounds", {"compute": 15, "round/compute": 20, "round": 6}, P, ROUNDS, p=parent())
case(
    "rounds and wait_kernel",
    {"compute": 15, "parent_end/compute": 20, "round": 6},
    *(P, ROUNDS),
    p=parent("flags: wait_kernel"),
)
case(
    "a stolen child",
    {"compute": 15, "launch": 2},
    *(P, "dispatch: {policy: work_stealing, steal: 2us}"),
    p=parent(after="1us"),
)
case(
    "the host calls, waits and wakes",
    {"host_call": 2, "compute": 20, "host_wake": 3, "host_wait": 4, "launch": 2},
    f"{{enqueue_marker: m}}, {K}, finish: a, wait: 4us, {K}",
    "latency: {host_enqueue: 2us, host_wake: 3us, host_launch: 1us}",
)
case(
    "two transfers",
    {"transfer": 7, "transfer_engine": 5},
    "{enqueue_transfer: x, time: 5us}, {enqueue_transfer: y, time: 7us, queue: b}",
)
case("a delay", {"compute": 10, "delay": 60}, launch("k", "delay: 60us"))
case("a late flush", {"compute": 10, "flush": 4}, f"{K}, wait: 4us, flush: a", queues="{a: {auto_flush: false}}")
case("a full host queue", {"compute": 10, "host_queue/compute": 10}, f"{K}, {K}", "host_queue: {depth: 1}")
case(
    "a fetch that outlasts the wait",
    {"compute": 10, "launch": 30},
    *("{enqueue_transfer: x, time: 5us}, " + K, "latency: {host_fetch: 30us}"),
)
case(
    "arrivals",
    {"compute": 10, "arrival": 60, "host_wait": 5},
    f"{K}, wait: 5us, {{arrivals: r, interval: 20us, count: 4, do: [{K}]}}",
)
case("a failed command", {"compute": 6}, P, p="compute: 6us, fail: -5")
case("a deadlock", {"compute": 5}, P, p=f"create_user_event: u, {launch('k', 'wait_for: [u]')}, compute: 5us")
case("no command", {}, "wait: 1us")


@pytest.mark.parametrize(("program", "parts", "expected"), CASES)
def test_the_path_of_a_run(program, parts, expected):
    assert split(paths(*program, **parts).of_run()) == expected


def test_every_cause_has_a_case():
    assert {cause for case in CASES for name in case.values[2] for cause in name.split("/")} == set(CAUSES)


def test_a_command_is_split_at_its_stamps():
    found = paths(P, "latency: {enqueue: 1us, launch: 2us, completion: 3us}", p=parent("flags: wait_kernel"))
    assert {phase: split(pieces) for phase, pieces in found.of_command(0).items()} == {
        "before_start": {},
        "start_to_end": {"compute": 25, "enqueue": 1},
        "after_end": {"launch": 2, "compute": 10, "completion": 6},
    }
    assert {phase: split(pieces) for phase, pieces in found.of_command(1).items()} == {
        "before_start": {"enqueue": 1, "parent_end/compute": 20, "launch": 2},
        "start_to_end": {"compute": 10},
        "after_end": {"completion": 3},
    }


def test_a_command_that_never_ran_waited_for_the_event_that_failed():
    found = paths(f"{launch('p', 'event: e')}, {launch('k', 'wait_for: [e], queue: b')}", p="compute: 6us, fail: -5")
    assert [split(pieces) for pieces in found.of_command(1).values()] == [{"event/compute": 6}, {}, {}]


def test_running_time_follows_the_last_group_to_finish():
    # On two units, groups of 4, 9, 8 and 1 us: the third is placed at 4 and ends at 12, the fourth ends at 10.
    found = paths(launch("p", groups=4), "compute_units: 2", p="compute: '[4, 9, 8, 1][group_id] * 1us'")
    assert split(found.of_command(0)["start_to_end"]) == {"compute_unit": 4, "compute": 8}


def test_the_limit_that_was_reached_is_named():
    device = "compute_units: 1, per_compute_unit: {work_groups: 8, work_items: 2}"
    waited, computed = paths(launch("k", groups=3), device).of_run()
    assert (waited.limit, computed.limit) == ("per_compute_unit.work_items", "")


def test_a_chain_far_deeper_than_pythons_stack():
    again = launch("p", "if: depth < 10000")
    found = paths(P, "latency: {completion: 1us}", p=f"compute: 2us, {again}")
    assert split(found.of_run()) == {"compute": 20_002, "completion": 10_001}
