"""Trouble that people have reported with device-side launches, and what clsim must tell them."""

import json
import textwrap

import pytest
from semantics.support import launches, losses, parent, refusal, run, starts, timeline, times

import clsim
from clsim.cli import main

SLOTS_2048 = {"size": "256KiB", "max_size": "8MiB", "command_size": "128B"}
BURST = parent("{enqueue_kernel: slow, global_size: 1, per: work_item}", size="global_size: 2100, local_size: 210")


@pytest.fixture
def command_line(tmp_path, capsys):
    """Gives the exit status of `clsim run`, and what it printed on stdout and stderr."""

    def call(text, device, *options):
        path = tmp_path / "case.yaml"
        path.write_text(f"{textwrap.dedent(text)}\ndevice: {json.dumps(device)}\n", encoding="utf-8")
        return main(["run", str(path), *options]), *capsys.readouterr()

    return call


def test_children_that_vanish_are_counted_against_the_capacity_with_the_first_failure():
    result = run(BURST, device_queue=SLOTS_2048)
    assert losses(result) == [(52, "CLK_DEVICE_QUEUE_FULL", "device.device_queue.size")]
    assert result.summary["peaks"]["device_commands"] == result.summary["capacities"]["device_commands"] == 2048
    assert (launches(result)["slow"], result.summary["failures"][0]["first_ns"]) == (2048, 0)


def test_no_children_vanish_if_the_queue_drains_while_the_parent_runs():
    device = {"latency": {"enqueue": "2us"}, "enqueue_calls": {"serial": True}, "device_queue": SLOTS_2048}
    assert run(BURST, **device).failed_enqueues == 0


def test_lost_work_does_not_look_like_a_faster_run(command_line):
    device = {"compute_units": 64, "device_queue": SLOTS_2048}
    status, printed, _ = command_line(BURST, device)
    assert status == 0
    assert "52 FAILED ENQUEUES" in printed.splitlines()[0]
    assert "device.device_queue.size" in printed
    status, printed, warned = command_line(BURST, device, "--json", "--strict")
    assert (status, json.loads(printed)["failed_enqueues"]) == (1, 52)
    assert "52 enqueues failed" in warned
    assert "52 FAILED ENQUEUES" in repr(run(BURST, **device))


def test_the_peak_is_the_headroom_and_the_smallest_safe_size():
    summary = run(BURST, device_queue=SLOTS_2048 | {"size": "1MiB"}).summary
    assert (summary["peaks"]["device_queue_bytes"], summary["capacities"]["device_queue_bytes"]) == (2100 * 128, 2**20)
    assert run(BURST, device_queue=SLOTS_2048 | {"size": 2100 * 128}).failed_enqueues == 0
    assert run(BURST, device_queue=SLOTS_2048 | {"size": 2100 * 128 - 1}).failed_enqueues == 1


def test_a_full_host_queue_slows_the_calls_but_not_the_run_and_is_named_as_the_limit():
    text = "kernels: {k: {body: [compute: 190us]}}\nhost: [{enqueue_kernel: k, global_size: 1, count: 10000}]"
    result = run(text, latency={"host_enqueue": "4us"}, host_queue={"depth": 1000}, device_queue=SLOTS_2048)
    queued = times(result, "queued")
    assert (queued[1000] - queued[999], queued[2000] - queued[1999]) == (4, 190)
    assert (result.makespan_ns, result.failed_enqueues) == (1.9e9, 0)
    assert "host_queue.depth" in result.summary["warnings"][0]


def test_a_queue_larger_than_the_device_allows_is_refused():
    text = "    device_queues: {default: {size: 16MiB}}  # here\n" + BURST
    assert "16,777,216 bytes is more than this device's max_size of 8,388,608" in refusal(text, device_queue=SLOTS_2048)
    with pytest.raises(clsim.InputError, match="max_size"):
        run(BURST, device_queue=SLOTS_2048 | {"size": "16MiB"})


def test_a_parent_that_relaunches_itself_escapes_a_lifetime_budget():
    text = """
        params: {batch: 0}
        kernels:
          dispatcher:
            args: {left: 300}
            body:
              - {enqueue_kernel: job, global_size: 1, count: 'min(left, batch)'}
              - if: left > batch
                enqueue_kernel: dispatcher
                global_size: 1
                flags: wait_kernel
                args: {left: left - batch}
          job: {body: [compute: 1us]}
        host: [{enqueue_kernel: dispatcher, global_size: 1}]
    """
    limit = {"max_children": 120}
    assert losses(run(text, {"batch": 300}, device_queue=limit)) == [
        (180, "CLK_OUT_OF_RESOURCES", "device.device_queue.max_children")
    ]
    assert launches(run(text, {"batch": 119}, device_queue=limit)) == {"dispatcher": 3, "job": 300}


RECURSION = """
    params: {levels: 27, fan: 1, rounds: 1}
    kernels:
      step:
        body:
          - compute: 1us
          - {enqueue_kernel: step, global_size: 1, flags: wait_kernel, count: fan, if: depth < levels}
    host: [{repeat: rounds, do: [{enqueue_kernel: step, global_size: 1}, finish]}]
"""


def test_the_depth_is_reported_and_the_root_does_not_count_against_a_limit():
    assert run(RECURSION).summary["peaks"]["depth"] == 27
    limited = run(RECURSION, device_queue={"max_depth": 24})
    assert (launches(limited), limited.summary["peaks"]["depth"]) == ({"step": 25}, 24)


def test_a_depth_limit_says_which_launch_fails_and_how_often():
    summary = run(RECURSION, {"levels": 6, "fan": 2}, device_queue={"max_depth": 4}).summary
    (failure,) = summary["failures"]
    assert (failure["calls"], failure["first_ns"], failure["limit"]) == (32, 5000, "device.device_queue.max_depth")
    assert "case.yaml:7" in failure["place"]
    assert "all that it would have launched" in summary["warnings"][0]


def test_a_chain_on_the_device_can_be_priced_against_relaunching_from_the_host():
    latency = {"launch": "2us", "host_launch": "5us", "host_wake": "4us"}
    assert run(RECURSION, {"levels": 9}, latency=latency).makespan_ns == (5 + 10 + 9 * 2) * 1000
    assert run(RECURSION, {"levels": 0, "rounds": 10}, latency=latency).makespan_ns == (10 * 6 + 9 * 4) * 1000


@pytest.mark.parametrize(("held_until", "depth", "lost"), [("complete", 2048, 1), ("end", 3000, 0)])
def test_a_long_chain_stops_where_ancestors_keep_their_slots(held_until, depth, lost):
    result = run(RECURSION, {"levels": 3000}, device_queue=SLOTS_2048 | {"held_until": held_until})
    assert (result.summary["peaks"]["depth"], result.failed_enqueues) == (depth, lost)


def test_a_missing_default_queue_fails_the_call_and_names_the_kernel_that_needs_it():
    text = "    device_queues: {}\n" + parent("{enqueue_kernel: quick, global_size: 1024, local_size: 32}  # here")
    result = run(text)
    (failure,) = result.summary["failures"]
    assert (failure["caller"], failure["code"], result.summary["status"]) == ("parent", "CLK_INVALID_QUEUE", "complete")
    assert "needs the default device queue" in failure["reason"]


def test_a_sound_program_is_shown_to_finish_within_its_limits(command_line):
    text = parent("{enqueue_kernel: quick, global_size: 1024, local_size: 32}")
    status, printed, warned = command_line(text, {"device_queue": SLOTS_2048}, "--strict")
    assert (status, warned) == (0, "")
    assert "complete in 32 us" in printed
    assert "2,048" in printed


@pytest.mark.parametrize("policy", ["first_come", "rounds"])
@pytest.mark.parametrize("keys", ["if: false", "local_size: 0"])
def test_a_parent_completes_that_has_no_children_or_only_failed_calls(policy, keys):
    text = parent(f"{{enqueue_kernel: quick, global_size: 1, flags: wait_kernel, {keys}}}", "compute: 5us")
    assert timeline(run(text, dispatch={"policy": policy, "round_time": "9us"})) == [("parent", 0, 5, 5)]


BLOCKED = """
    queues: {main: {out_of_order: true}}
    kernels: {gated: {body: [compute: 1us]}, free: {body: [compute: 1us]}}
    host:
      - create_user_event: go
      - {enqueue_kernel: gated, global_size: 1, wait_for: [go]}
      - {enqueue_kernel: free, global_size: 1, event: done}
      - wait_for_events: done
      - set_user_event_status: go
"""


def test_a_user_event_stalls_an_out_of_order_queue_only_under_first_in_first_out(command_line):
    assert starts(run(BLOCKED)) == [1, 0]
    status, printed, _ = command_line(BLOCKED, {"host_queue": {"first_in_first_out": True}})
    assert status == 1
    assert "DEADLOCK" in printed
    for wait in [
        "kernel #0 'gated' waits for the user event 'go'",
        "the host waits for kernel #1 'free' to complete",
        "kernel #1 'free' waits behind kernel #0 'gated' in queue 'main'",
    ]:
        assert wait in printed


def test_leaking_an_event_per_enqueue_fails_the_1025th_although_the_queue_is_empty():
    text = """
        kernels:
          parent: {body: [{enqueue_kernel: child, global_size: 1, event: done}, leak_event: done]}
          child: {body: [compute: 1us]}
        host: [{enqueue_kernel: parent, global_size: 1, count: 1025}]
    """
    result = run(text, device_queue=SLOTS_2048 | {"events": 1024})
    assert losses(result) == [(1, "CLK_EVENT_ALLOCATION_FAILURE", "device.device_queue.events")]
    assert (result.summary["leaked_events"], result.summary["peaks"]["device_commands"]) == (1024, 1)


@pytest.mark.parametrize(
    "limits", [{"queues": 0}, {"max_size": 0}, {"queues": 0, "size": 0, "max_size": 0, "events": 0}]
)
def test_limits_of_0_mean_unsupported_and_host_launches_still_run(limits):
    text = parent("{enqueue_kernel: quick, global_size: 1}  # here")
    assert "needs device-side enqueue" in refusal(text, device_queue=limits)
    assert timeline(run(parent("compute: 5us"), device_queue=limits)) == [("parent", 0, 5, 5)]


def test_complete_may_follow_end_without_any_children():
    assert timeline(run(parent("compute: 5us"), latency={"completion": "2us"})) == [("parent", 0, 5, 7)]


def test_the_exported_commands_include_the_children_that_profilers_hide(command_line, tmp_path):
    command_line(parent("{enqueue_kernel: nest, global_size: 1}"), {}, "--commands", str(tmp_path / "out.csv"))
    rows = [line.split(",")[:4] for line in (tmp_path / "out.csv").read_text(encoding="utf-8").splitlines()]
    assert rows[2:] == [["1", "0", "nest", "1"], ["2", "1", "slow", "2"]]


def test_reading_a_capture_straight_after_the_enqueue_is_bad_input(command_line):
    text = parent(
        "{enqueue_kernel: slow, global_size: 1, event: a}", "capture_event_profiling_info: a", "read_profiling_info: a"
    )
    status, printed, complaint = command_line(text, {})
    assert (status, printed) == (2, "")
    assert "case.yaml:7:" in complaint
    assert "too early" in complaint


def test_stages_that_only_wait_for_their_parent_overlap_each_other():
    text = parent("{enqueue_kernel: slow, global_size: 1, count: 4, flags: wait_kernel}", "compute: 3us")
    assert starts(run(text), "slow") == [3, 3, 3, 3]


def test_a_search_that_narrows_by_its_width_is_a_chain_of_logarithmic_length():
    text = """
        kernels:
          search:
            body:
              - compute: 2us
              - {enqueue_kernel: search, global_size: 256, flags: wait_kernel, if: n // 256 >= 256, args: {n: n // 256}}
        host: [{enqueue_kernel: search, global_size: 256, args: {n: 2**32}}]
    """
    assert starts(run(text)) == [0, 2, 4, 6]
