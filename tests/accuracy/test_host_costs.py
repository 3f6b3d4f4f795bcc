"""Warps, channels, the host's calls and transfers, on devices whose times can be worked out by hand."""

import pytest
from semantics.support import run, starts, times

import clsim

KERNEL = "kernels: {k: {body: [compute: 10us]}}\n"
LAUNCH = "enqueue_kernel: k, global_size: 1"
#: A byte takes 1 ns from pageable memory, and 0.25 ns from pinned memory.
RATES = {"bytes_per_second": 1e9, "pinned_bytes_per_second": 4e9}


def host(*steps, queues="a, b, c"):
    return f"{KERNEL}queues: [{queues}]\nhost: [{', '.join(f'{{{step}}}' for step in steps)}]"


def transfer(name, size, more=""):
    return f"enqueue_transfer: {name}, bytes: {size}, {more}"


@pytest.mark.parametrize(("items", "waves"), [(64, 3), (65, 6), (96, 6)])
def test_a_group_takes_room_for_whole_warps(items, waves):
    text = host(f"enqueue_kernel: k, global_size: {6 * items}, local_size: {items}")
    unit = {"work_groups": 8, "work_items": 160, "warp_size": 32}
    assert times(run(text, compute_units=1, per_compute_unit=unit), "end") == [10 * waves]


@pytest.mark.parametrize(("channels", "expected"), [(None, [0, 0, 0]), (2, [0, 0, 10]), (1, [0, 10, 20])])
def test_queues_that_share_a_channel_take_turns(channels, expected):
    text = host(*(f"{LAUNCH}, queue: {name}" for name in "abc"))
    assert starts(run(text, host_queue={"channels": channels})) == expected


def test_a_queue_takes_an_idle_channel_before_the_oldest():
    text = host(f"{LAUNCH}, queue: a, count: 3", f"{LAUNCH}, queue: b", "wait: 15us", f"{LAUNCH}, queue: c")
    assert starts(run(text, host_queue={"channels": 2}))[-1] == 15


def test_a_channel_that_is_held_until_ready_blocks_only_behind_a_kernel_that_waits():
    text = host(f"{LAUNCH}, queue: a, count: 2", f"{LAUNCH}, queue: b", f"{LAUNCH}, queue: c")
    assert starts(run(text, host_queue={"channels": 1, "channel_held_until": "ready"})) == [0, 10, 10, 10]


def test_a_kernel_that_waits_for_a_user_event_blocks_no_channel():
    steps = "create_user_event: go", f"{LAUNCH}, queue: a, wait_for: go", f"{LAUNCH}, queue: b", "finish: b"
    assert starts(run(host(*steps, "set_user_event_status: go"), host_queue={"channels": 1})) == [10, 0]


def test_a_round_trip_costs_an_arrival_and_a_wake():
    latency = {"host_arrival": "3us", "host_wake": "5us"}
    assert starts(run(host(LAUNCH, "finish: a", LAUNCH), latency=latency)) == [3, 21]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("direction: write", 9),
        ("direction: read", 17),
        ("direction: write, pinned: true", 3),
        ("direction: read, pinned: true", 3),
        ("direction: copy", 2),
    ],
)
def test_a_transfer_takes_its_latency_and_its_size_at_the_rate_of_its_kind(keys, expected):
    device = RATES | {"copy_bytes_per_second": 8e9, "read_scale": 2, "latency": "1us"}
    assert times(run(host(transfer("t", 8000, keys)), transfers=device), "end") == [expected]


def test_each_direction_has_one_engine():
    steps = [
        transfer("t", 8000, f"queue: {name}, direction: {way}")
        for name, way in zip("abc", ["write"] * 2 + ["read"], strict=True)
    ]
    assert starts(run(host(*steps), transfers=RATES)) == [0, 8, 0]


@pytest.mark.parametrize(("turns", "expected"), [("first_come", 8), ("by_queue", 24)])
def test_how_an_engine_takes_turns(turns, expected):
    text = host(*[transfer("piece", 8000)] * 3, transfer("small", 1000, "queue: b"))
    assert starts(run(text, transfers=RATES | {"turns": turns}))[-1] == expected


@pytest.mark.parametrize(("staging", "inline_size", "held"), [("thread", 0, 0), ("thread", 8000, 8), ("caller", 0, 10)])
def test_how_long_a_staged_write_holds_its_caller(staging, inline_size, held):
    """The host copies for 8 us, and the engine then takes 2 us."""
    device = RATES | {"staging": staging, "inline_size": inline_size}
    assert starts(run(host(transfer("t", 8000), f"{LAUNCH}, queue: b"), transfers=device), "k") == [held]


def test_the_engine_moves_one_piece_while_the_next_is_staged():
    device = RATES | {"staging": "thread", "staging_size": 2000}
    assert times(run(host(transfer("t", 8000)), transfers=device), "end") == [8.5]


def test_a_queue_pays_for_moving_between_a_kernel_and_a_transfer():
    text = host(LAUNCH, transfer("t", 1000), transfer("t", 1000), LAUNCH)
    assert starts(run(text, transfers=RATES | {"switch": "2us"})) == [0, 12, 13, 16]


@pytest.mark.parametrize(
    ("steps", "key"),
    [
        ((LAUNCH, "finish: a", LAUNCH), "latency.host_wake"),
        ((transfer("t", 8000, "pinned: true"),), "transfers.pinned_bytes_per_second"),
        ((transfer("t", 8000, "direction: copy"),), "transfers.copy_bytes_per_second"),
        ((f"threads: 2, do: [{{{LAUNCH}}}]",), "latency.host_exclusive"),
        ((f"command_buffer: f, do: [{{{LAUNCH}}}]", "enqueue_command_buffer: f"), "command_buffers.enqueue"),
    ],
)
def test_a_missing_cost_is_named_only_by_a_run_that_needs_it(steps, key):
    device = {"latency": {"host_enqueue": "1us", "host_launch": "1us"}, "transfers": {"bytes_per_second": 1e9}}
    assert any(key in warning for warning in run(host(*steps), **device).summary["warnings"])
    assert run(host(LAUNCH, transfer("t", 8000)), **device).summary["warnings"] == []


@pytest.mark.parametrize(("queue", "missing"), [("on_gpu", 0), ("on_cpu", 2)])
def test_a_device_is_not_said_to_lack_the_costs_of_what_ran_on_another(queue, missing):
    launch = {"enqueue_kernel": "k", "global_size": 1}
    scenario = {
        "devices": {"gpu": "nvidia-h200-cuda", "cpu": "intel-cpu-runtime"},
        "queues": {"on_gpu": {"device": "gpu"}, "on_cpu": {"device": "cpu"}},
        "kernels": {"k": {"body": [{"compute": "1us"}]}},
        "host": [
            {"command_buffer": "frame", "do": [launch]},
            {"threads": 2, "do": [{"enqueue_command_buffer": "frame", "queue": queue}]},
            *(launch | {"queue": each} for each in ("on_gpu", "on_cpu")),
        ],
    }
    warnings = clsim.simulate(scenario).summary["warnings"]
    assert sum("missing from 'intel-cpu-runtime'" in warning for warning in warnings) == missing
