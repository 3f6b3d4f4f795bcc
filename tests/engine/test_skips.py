"""On a real device's costs, skipping gives what simulating every work-group gives, also in all that a run reports."""

import itertools
from unittest import mock

import numpy as np
import pytest
import simpy

import clsim
from clsim.engine.device import shared_resources
from clsim.engine.device.skips import refilling, replay
from clsim.timeline.result import records

BODIES = [
    [{"work": {"float": 30, "loads": 2, "stores": 1}}],
    [{"work": {"float": 900, "atomics": 1, "atomic_spread": 4}}],
    [{"work": {"loads": 9, "working_set": 1e9}}],
    [{"work": {"loads": 3, "times": "1 + group_id % 3", "working_set": 1e9}}],
    [{"compute": "(300 + group_id % 7 * 90) * 1ns"}],
    [{"compute": {"flops": 1e5, "bytes": "8KiB"}}],
]
QUEUES = [
    {"a": {}, "b": {}},
    {"a": {}, "b": {"priority": "high"}},
    {"a": {"priority": "high"}, "b": {}},
    {"a": {"compute_units": 1}, "b": {"compute_units": 2}},
]


def program(seed):
    rng = np.random.default_rng(seed)
    bodies = [BODIES[rng.integers(3)], BODIES[rng.integers(len(BODIES))]]
    kernels = {f"k{k}": {"body": body, "local_memory": int(rng.choice([0, 0, 20000]))} for k, body in enumerate(bodies)}
    sizes = [int(rng.integers(130, 260)) * 512 - int(rng.choice([0, 5])), int(rng.choice([3, 20, 140])) * 512]
    first, second = (
        {"enqueue_kernel": f"k{k}", "global_size": size, "local_size": 512, "queue": "ab"[k]}
        for k, size in enumerate(sizes)
    )
    host = [first, {"finish": "a"}, second, {"finish": "b"}, first | {"count": 2}, {"finish": "a"}]
    for one, other in ((first, second), (second, first)):
        host += [one, {"wait": f"{rng.integers(0, 30000)}ns"}, other, {"finish": "a"}, {"finish": "b"}]
    device = {"base": "nvidia-h200-opencl", "compute_units": 3, "non_uniform_work_groups": True}
    device["latency"] = {"work_group_release": f"{rng.choice([0, 400])}ns"}
    if seed % 3 == 2:
        device |= {"dispatch": {"policy": "work_stealing", "steal": "90ns"}, "per_compute_unit": {"work_groups": 1}}
    return {"device": device, "kernels": kernels, "queues": QUEUES[seed % len(QUEUES)], "host": host}


def reported(result):
    run = records(result)[0]
    observer = run.detail.observer
    groups = np.bincount([span.command for span in observer.spans], [span.groups for span in observer.spans])
    stamps = [result.commands[f"true_{stamp}_ns"].tolist() for stamp in ("start", "end", "complete")]
    times = run.fixed_time_ns, run.shared_time_ns
    levels = {
        name: [next(same) for _, same in itertools.groupby(levels, lambda level: level[1:])]
        for name, levels in observer.levels.items()
    }
    return stamps, run.utilisation, run.peaks, times, groups.tolist(), observer.first_dispatch, levels


def totals(result):
    by_device = records(result)[0].counted.values()
    return np.concatenate([kernels[name].demands for kernels in by_device for name in sorted(kernels)])


@pytest.mark.parametrize("seed", range(8))
@mock.patch.object(shared_resources, "EXACT_BUDGET", 10**18)
def test_skips_change_nothing(seed):
    scenario = clsim.load(program(seed))
    skipped = clsim.simulate(scenario, detail=True)
    with mock.patch.object(refilling, "WORTHWHILE", 10**9), mock.patch.object(replay, "_MOST", 0):
        plain = clsim.simulate(scenario, detail=True)
    assert reported(skipped) == reported(plain)
    assert totals(skipped) == pytest.approx(totals(plain))
    assert len(records(skipped)[0].detail.observer.spans) < len(records(plain)[0].detail.observer.spans)

    # Far from zero, many nanoseconds fall on one time of the environment.
    env = simpy.Environment(1.7e9)
    system = clsim.System(env, scenario, time_unit="1s", detail=True)
    env.run()
    assert reported(system.result())[0] == reported(plain)[0]


def test_launches_that_differ_in_their_arguments_are_not_replayed():
    def body(group, data):
        yield group.compute(int(data.sum()))

    kernels = {"steps": {"args": ["data"], "body": [{"compute": "sum(data) * 1ns"}]}, "python": {"body": body}}
    env = simpy.Environment()
    system = clsim.System(env, {"kernels": kernels}, detail=True)
    for data in ([1, 2], [3, 4], [1, 2]):
        system.queue().enqueue_kernel("steps", 1, args={"data": data})
        system.queue().enqueue_kernel("python", 1, args={"data": np.array(data)})
    env.run()
    assert list(system.result().commands["end_minus_start_ns"]) == [3, 3, 7, 7, 3, 3]
