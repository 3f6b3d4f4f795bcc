"""What the driver costs the host outside profiled launches. Every time is worked out by hand."""

import csv
from collections import defaultdict
from pathlib import Path
from statistics import median

import pytest

import clsim
from clsim.measuring.driver.keys import driver_keys

LAUNCH = {"enqueue_kernel": "k", "global_size": 1}
LATENCY = {"host_enqueue": "10us", "host_arrival": "4us", "host_launch": "3us", "host_wake": "6us"}
SHARES = {"enqueue": 0.4, "round_trip": 0.5, "event_enqueue": 0.6, "event_round_trip": 0.8}
STAGED = {"bytes_per_second": 1e9, "pinned_bytes_per_second": 1e10, "staging": "thread", "staging_wake": "20us"}


def scenario(device, host, us=0, **more):
    return {"device": device, "kernels": {"k": {"body": [{"compute": f"{us}us"}]}}, "host": host, **more}


def makespan_us(*arguments, **more):
    return clsim.simulate(scenario(*arguments, **more)).summary["makespan_ns"] / 1000


@pytest.mark.parametrize(
    ("queue", "call", "share"), [({}, 4, 0.5), ({"events": True}, 6, 0.8), ({"profiling": True}, 10, 1)]
)
def test_profiling_is_paid_only_by_a_queue_that_has_it(queue, call, share):
    device = {"latency": LATENCY, "unprofiled": SHARES}
    row = makespan_us(device, [LAUNCH | {"count": 11}], queues={"q": queue})
    assert row == pytest.approx(10 * call + 4 * share + 3)
    round_trips = makespan_us(device, [LAUNCH, "finish", LAUNCH], 20, queues={"q": queue})
    assert round_trips == pytest.approx(2 * (4 * share + 3 + 20) + 6 * share)


def test_measured_times_are_those_of_a_profiled_program():
    device = {"latency": LATENCY, "unprofiled": SHARES}
    assert makespan_us(device, [LAUNCH | {"count": 11}], measured_on={"device": "custom"}) == 107


def test_a_pause_cools_the_driver():
    device = {"cold_start": {"enqueue": "100us", "fetch": "40us", "half_after": "1ms"}}
    assert makespan_us(device, [LAUNCH, {"wait": "3ms"}, LAUNCH]) == 3000 + 30
    assert makespan_us(device, [LAUNCH, {"wait": "3ms"}, LAUNCH, LAUNCH]) == 3000 + 75


def test_allocations_and_builds():
    keys = {"time": "80us", "pool_size": "1MiB", "pooled_time": "5us", "pinned_time": "1ms"}
    device = {"allocations": keys | {"pinned_bytes_per_second": 1e9}, "cold_start": {"build": "2ms"}}
    host = [
        LAUNCH,
        {"allocate": 4096},
        {"allocate": "1MiB"},
        {"allocate": 500_000, "pinned": True},
        {"build": 2},
        LAUNCH,
    ]
    assert makespan_us(device, host) == 5 + 80 + 1500 + 4000


@pytest.mark.parametrize(("waits", "us"), [(True, 250), (False, 200)])
def test_releasing_memory_that_is_in_use(waits, us):
    host = [LAUNCH | {"event": "used"}, {"release_memory": "used"}, {"wait": "50us"}, LAUNCH]
    assert makespan_us({"allocations": {"release_waits": waits}}, host, 100) == us


@pytest.mark.parametrize(
    ("keys", "options", "us"),
    [
        ({}, {"blocking": True}, 20 + 100 + 10),
        ({}, {"blocking": "call"}, 100 + 10),
        ({}, {"mapped": True}, 10),
        ({"unified_memory": True}, {"mapped": True}, 0),
        ({"staging": "none", "untouched_bytes_per_second": 5e8}, {"direction": "read", "untouched": True}, 300),
        ({"staging": "none", "large_size": 60_000, "large_write_scale": 2}, {}, 60 + 2 * 40),
    ],
)
def test_kinds_of_host_memory(keys, options, us):
    assert makespan_us({"transfers": STAGED | keys}, [{"enqueue_transfer": "t", "bytes": 100_000} | options]) == us


@pytest.mark.parametrize(("gpus", "ms"), [(2, 1000), (16, 4000)])
def test_devices_share_the_bandwidth_of_the_host(gpus, ms):
    devices = {"gpu": {"transfers": STAGED | {"host_bytes_per_second": 4e9}, "count": gpus}}
    host = [{"repeat": gpus, "do": [{"enqueue_transfer": "up", "bytes": 10**9, "queue": "q[i]"}]}]
    result = clsim.simulate({"devices": devices, "queues": {"q": {"device": "gpu"}}, "host": host})
    assert result.summary["makespan_ns"] == pytest.approx(ms * 1e6, rel=0.001)


def test_the_built_in_keys_are_those_of_the_measured_patterns():
    times = defaultdict(lambda: defaultdict(list))
    for file in (Path(__file__).parents[2] / "results/hardware/driver").glob("*.csv"):
        for pattern, ns in list(csv.reader(file.read_text().splitlines()))[1:]:
            times[pattern][file.stem.rpartition("-")[0]].append(int(ns))
    device = clsim.load_device("nvidia-h200-opencl")
    keys = driver_keys({name: median(map(median, machines.values())) for name, machines in times.items()}, device)
    assert {key: device.changed(keys).get(key) for key in keys} == {key: device.get(key) for key in keys}
