"""What must hold for any program, on seeded random ones."""

import contextlib
from collections import Counter
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import Oracle
from programs import as_scenario, price_at_face_value, programs, repeated_launches

import clsim
from clsim.engine.costs.work_model import WorkModel
from clsim.engine.device import occupancy
from clsim.engine.device.skips import refilling, replay, steady_state
from clsim.timeline.result import records

STAMPS = ("queued", "submit", "start", "end", "complete")


def seeded(examples):
    return settings(max_examples=examples, derandomize=True, deadline=None, database=None)


def stamps(result):
    return np.column_stack([result.commands[f"true_{stamp}_ns"] for stamp in STAMPS]).tolist()


@contextlib.contextmanager
def eager():
    """Take the skips and the NumPy paths even where they would not pay."""
    with mock.patch.object(refilling, "WORTHWHILE", -(10**6)), mock.patch.object(occupancy, "_MANY", 3):
        yield


# A latency that is drawn makes each group run alone, even if every draw gives the same.
GROUP_BY_GROUP = {"device.latency.work_group_release": "uniform(500ns, 500ns)"}


def assert_equals_oracle(program):
    oracle = Oracle(program).run()
    expected = [[-1 if (t := getattr(command, s)) is None else t for s in STAMPS] for command in oracle.commands]
    for way in (contextlib.nullcontext, eager):
        with way():
            result = clsim.simulate(as_scenario(program))
        assert stamps(result) == expected
        assert result.failed_enqueues == oracle.lost
        assert list(result.commands["code"] < 0) == [command.failed for command in oracle.commands]


@seeded(250)
@given(programs())
def test_the_engine_equals_the_oracle(program):
    assert_equals_oracle(program)


@mock.patch.object(WorkModel, "demands", price_at_face_value)
def test_counted_work_equals_the_oracle_however_it_is_skipped():
    check = seeded(50)(given(repeated_launches())(assert_equals_oracle))
    if not replay.__file__.endswith(".py"):  # Compiled classes cannot be watched.
        check()
        return
    skips = Counter()

    class Replay(replay.Replay):
        def stop(self, now, is_disturbed):
            skips["replay", now < self.until] += 1
            super().stop(now, is_disturbed)

    class SteadyState(steady_state.SteadyState):
        def advance(self, table, elapsed):
            skips["steady state"] += 1
            super().advance(table, elapsed)

    with mock.patch.object(replay, "Replay", Replay), mock.patch.object(refilling, "SteadyState", SteadyState):
        check()
    assert min(skips["replay", False], skips["replay", True], skips["steady state"]) >= 10


@seeded(100)
@given(programs(failures=False))
def test_order_limits_and_work(program):
    result = clsim.simulate(as_scenario(program), detail=True)
    commands, device, times = result.commands, program["device"], np.array(stamps(result))
    assert result.status == "complete"
    assert (np.diff(times, axis=1) >= 0).all()
    children = commands["parent"] >= 0
    assert (times[commands["parent"][children], 4] >= times[children, 4]).all()
    assert _peak(zip(times[children, 0], times[children, 4], [1] * len(times), strict=False)) <= device[
        "device_queue"
    ].get("size", np.inf)
    assert _peak((start, end, 1) for start, end in times[:, 2:4]) <= device["dispatch"]["running_kernels"]

    spans = list(records(result)[0].detail.observer.spans)
    assert Counter(dict(enumerate(commands["work_groups"]))) == sum(
        (Counter({span.command: span.groups}) for span in spans), Counter()
    )
    for unit in range(device["compute_units"]):
        held = [(s, list(s.units).count(unit)) for s in spans if s.groups == len(s.units)]
        memory = [program["kernels"][commands["kernel"][span.command]]["local_memory"] for span, _ in held]
        limits = device["per_compute_unit"]
        assert _peak((s.dispatched, s.ended, n) for s, n in held) <= limits["work_groups"]
        assert (
            _peak((s.dispatched, s.ended, n * m) for (s, n), m in zip(held, memory, strict=True))
            <= limits["local_memory"]
        )

    work = sum(
        step["times"][group % len(step["times"])]
        for name, groups in zip(commands["kernel"], commands["work_groups"], strict=True)
        for step in program["kernels"][name]["body"]
        if "times" in step
        for group in range(groups)
    )
    assert records(result)[0].fixed_time_ns == work


def _peak(intervals):
    changes = sorted(change for start, end, size in intervals for change in ((start, size), (end, -size)))
    return max(np.cumsum([size for _, size in changes]), default=0)


BODIES = [
    [{"compute": "7us"}],
    [{"compute": "lognormal(5us, 0.7)"}],
    [{"let": {"t": "normal(2us, 2us)"}}, {"compute": "t"}, {"compute": "exponential(1us)", "if": "group_id % 3"}],
    [{"compute": "(1 + bernoulli(0.1) * 9) * 1us"}, {"compute": "poisson(3) * 10ns"}],
    [{"compute": "sample([1us, 2us, 4us]) + group_id * 2654435761987 % 7 * 1ns"}],
    [{"compute": "local_size * 20ns"}, {"enqueue_kernel": "k0", "global_size": 90000, "if": "depth == 0"}],
    [{"compute": "1us"}, {"compute": {"flops": "local_size * 2e4"}}],
    [{"compute": {"flops": 1e5, "bytes": "64KiB"}}],
]


@seeded(60)
@given(
    st.lists(
        st.tuples(st.sampled_from(BODIES), st.integers(1, 1500), st.sampled_from([32, 96, 256, 1024])),
        min_size=1,
        max_size=3,
    ),
    st.sampled_from([0, 12000, 40000]),
    st.sampled_from([None, 3]),
    st.sampled_from(["0", "1.5ns", "40.3ns"]),
)
def test_cohorts_and_skips_equal_single_groups_on_a_real_device(launches, memory, burst, interval):
    scenario = {
        "device": {
            "base": "nvidia-h200-opencl",
            "compute_units": 5,
            "compute_scale": 1.01,
            "non_uniform_work_groups": True,
            "device_queue": {"queues": 1},
            "latency": {"work_group_release": "500ns", "start": "90ns", "setup": "2us"},
            "dispatch": {"refill_burst": burst, "group_interval": interval},
        },
        "kernels": {
            f"k{k}": {"local_memory": memory * (k % 2), "body": launch[0]} for k, launch in enumerate(launches)
        },
        "queues": ["a", "b"],
        "host": [
            {"enqueue_kernel": f"k{k}", "global_size": groups * local - 5, "local_size": local, "queue": "ab"[k % 2]}
            for k, (_, groups, local) in enumerate(launches)
        ],
    }
    plain = clsim.simulate(scenario, set=GROUP_BY_GROUP)
    with eager():
        assert stamps(clsim.simulate(scenario)) == stamps(plain)
    assert clsim.simulate(scenario).summary | {"inputs": None} == plain.summary | {"inputs": None}


@pytest.mark.parametrize("time", ["10us", "lognormal(10us, 0.5)"])
@pytest.mark.parametrize("device", ["ideal", "nvidia-h200-cuda"])
def test_a_wide_kernel_is_list_scheduled(time, device):
    scenario = {
        "kernels": {"wide": {"body": [{"compute": time}]}},
        "host": [{"enqueue_kernel": "wide", "global_size": 256 * 100_000, "local_size": 256}],
    }
    shape = {"device.compute_units": 132, "device.per_compute_unit.work_groups": 8}
    spans = records(clsim.simulate(scenario, device=device, set=shape, detail=True))[0].detail.observer.spans
    assert sum(span.groups for span in spans) == 100_000
    assert len(spans) < 5 * 132 * 8
