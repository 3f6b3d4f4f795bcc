"""Small parts of the worked studies. `docs/write_studies.py` runs them whole."""

from pathlib import Path

import clsim

STUDIES = Path(__file__).parents[2] / "scenarios" / "studies"


def test_the_peak_of_an_unlimited_queue_is_the_smallest_size_that_loses_nothing():
    rows = clsim.sweep(STUDIES / "sierpinski_queue.yaml", {"params.levels": [2]}).rows
    assert len(rows) == 3
    for row in rows:
        peak, policy = row["peaks.device_queue_bytes"], row["device.dispatch.policy"]
        changes = {"params.levels": 2, "device.dispatch.policy": policy}
        sizes = {"device.device_queue.size": f"{peak - 256}..{peak + 256}"}
        assert (
            clsim.capacity(STUDIES.parent / "sierpinski.yaml", sizes, "failed_enqueues == 0", set=changes).value == peak
        )


def test_each_way_of_launching_visits_every_level():
    rows = clsim.sweep(STUDIES / "bfs_launching.yaml", {"params.frontier": [256]}, runs=1).rows
    assert [(row["kernels.visit.launches"], row["peaks.depth"]) for row in rows] == [(16, 0), (16, 30), (16, 15)]


def test_too_few_units_for_the_mean_load_miss_the_target():
    study, shorter = STUDIES / "service_units.yaml", {"host[0].count": 150}
    assert clsim.capacity(study, {"device.compute_units": [3, 40]}, set=shorter, runs=1).value == 40


def test_ten_times_the_load_needs_more_gpus_than_its_mean_work_keeps_busy():
    # 4,000 requests a second of a little over 1 ms each are more than four GPUs can serve.
    shorter = {"host[0].count": 200, "params.rate": 4000}
    assert (
        clsim.capacity(STUDIES / "inference_gpus.yaml", {"devices.gpu.count": [3, 8]}, set=shorter, runs=1).value == 8
    )


def test_an_urgent_request_waits_for_a_job_a_work_group_or_nothing():
    shorter = {"host[0].duration": "100ms", "host[1].duration": "100ms"}
    study = STUDIES / "urgent_protection.yaml"
    rows = clsim.sweep(study, {"params.batch_group": ["1ms"]}, set=shorter, runs=1).rows
    nothing, priority, sub_device = (row["arrivals.urgent.latency_ns.p99"] / 1e6 for row in rows)
    assert 6 < nothing < 8.5 and 0.8 < priority < 1.2 and 0.1 < sub_device < 0.2
