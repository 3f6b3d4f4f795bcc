"""Under work stealing, running the units ahead gives exactly what running every work-group gives."""

from unittest import mock

import numpy as np
import pytest

import clsim
from clsim.engine.device.skips import refilling
from clsim.timeline.result import records


@pytest.mark.parametrize("seed", range(12))
def test_units_that_run_ahead_end_where_they_would_have(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(70, 700, 4).tolist()
    child = {"enqueue_kernel": "leaf", "local_size": 1, "flags": ["no_wait", "wait_kernel"][seed % 2]}
    scenario = {
        "device": {
            "compute_units": int(rng.integers(1, 6)),
            "latency": {"work_group": f"{seed % 3}ns", "setup": "40ns", "enqueue": "25ns"},
            "dispatch": {"policy": "work_stealing", "steal": "30ns"},
        },
        "queues": ["first", "second"],
        "kernels": {
            "root": {"body": [{"compute": "group_id % 7 * 3ns"}, child | {"global_size": sizes[0], "count": 3}]},
            "fan": {"body": [{"compute": "900ns"}, child | {"global_size": sizes[1], "per": "work_group"}]},
            "leaf": {"body": [{"compute": "exponential(10ns)" if seed % 4 else "10ns"}]},
        },
        "host": [
            {"enqueue_kernel": "root", "global_size": sizes[2], "local_size": 1},
            {"wait": f"{sizes[3]}ns"},
            {"enqueue_kernel": "fan", "global_size": 4, "local_size": 1, "queue": "second"},
        ],
    }
    fast = clsim.simulate(scenario, detail=True)
    with mock.patch.object(refilling, "WORTHWHILE", 10**9):
        plain = clsim.simulate(scenario)
    assert sum(span.groups - 1 for span in records(fast)[0].detail.observer.spans) > 100
    for column in ("kernel", "start_ns", "end_ns", "complete_ns"):
        assert list(fast.commands[column]) == list(plain.commands[column])
    assert fast.summary["utilisation"] == plain.summary["utilisation"]
