"""The built-in suite, and the structure that is read from it. Simulation stands in for the device here."""

import pytest
from fake_hardware import CPU, CUDA, GPU, HOST_ONLY, limits

import clsim
from clsim.measuring.cuda_runner import check_plan
from clsim.measuring.plan import Program
from clsim.measuring.planner import make_plan
from clsim.measuring.structure import starting_device
from clsim.measuring.suite import Suite, parts_for
from clsim.readers.measurements import Measurements, Row


def simulated_start(hardware, device, documents):
    scenarios = [clsim.load(document, device=device) for document in documents]
    rows = [
        Row(
            *(scenario.name, 0, kernel["kernel"], kernel["launches"]),
            *(kernel["end_minus_start_ns"]["mean"], kernel["complete_minus_start_ns"]["mean"]),
        )
        for scenario in scenarios
        for kernel in clsim.simulate(scenario).summary["kernels"]
    ]
    return starting_device(hardware, scenarios, Measurements(rows), lambda line: None)


@pytest.mark.parametrize("hardware", [CPU, GPU, HOST_ONLY, CUDA], ids=["cpu", "gpu", "host-only", "cuda"])
def test_every_case_fits_the_device(hardware):
    suite = Suite(hardware, parts_for(hardware), 0)
    documents = suite.calibration(2) + suite.validation(3)
    assert len({document["name"] for document in documents}) == len(documents)
    for document in documents:
        plan = make_plan(clsim.load(document), hardware, Program())
        assert len(plan.origins) <= (hardware.limits.max_events or 2048)
        if hardware is CUDA:
            check_plan(plan)


def test_unseen_cases_are_seeded_and_are_not_fitted_on():
    def unnamed(documents):
        return [(document["kernels"], document["host"]) for document in documents]

    suite, again, other = (Suite(CPU, parts_for(CPU), seed) for seed in (0, 0, 1))
    assert suite.validation(5) == again.validation(5) != other.validation(5)
    assert not [case for case in unnamed(suite.validation(5)) if case in unnamed(suite.calibration(5))]


@pytest.mark.parametrize(
    ("hardware", "truth"),
    [
        (CPU, {"dispatch.policy": "work_stealing", "stamps.host_end": "with_children"}),
        (CPU, {"dispatch.policy": "first_come", "stamps.host_end": "last_group"}),
        (
            HOST_ONLY,
            {
                "per_compute_unit.work_groups": 16,
                "per_compute_unit.work_items": 1536,
                "per_compute_unit.local_memory": 100 * 1024,
                "stamps.host_start": "ready",
            },
        ),
    ],
)
def test_the_sweeps_show_the_structure(hardware, truth):
    latencies = {"latency.enqueue": "1us", "latency.work_group": "300ns", "latency.host_enqueue": "10us"}
    device = clsim.load_device({"compute_units": hardware.limits.compute_units}).changed(truth | latencies)
    documents = Suite(hardware, parts_for(hardware)[:1], 0).calibration(0)
    start = simulated_start(hardware, device, documents)
    assert {key: start.get(key) for key in truth} == truth
    assert start.about.sources["compute_units"] == "driver"


@pytest.mark.parametrize("chip", ["amd-mi50", "intel-arc-a380", "arm-mali-g76", "qualcomm-adreno-730"])
def test_the_sweeps_show_the_geometry_of_a_gpu_that_the_catalogue_does_not_know(chip):
    truth = clsim.load_device(chip).changed({"compute_units": 2})
    reported = limits("GPU", 2, out_of_order=truth.host_queue.out_of_order)
    reported = reported._replace(max_work_group_size=truth.max_work_group_size, local_memory=truth.max_local_memory)
    hardware = HOST_ONLY._replace(limits=reported)
    documents = Suite(hardware, ["queues", "warps"], 0).calibration(0)
    assert any("out-of-order" in document["name"] for document in documents) == truth.host_queue.out_of_order
    start = simulated_start(
        hardware, truth, [each for each in documents if each["name"].startswith(("places", "warps"))]
    )
    keys = ["per_compute_unit.warp_size", "per_compute_unit.work_items"]
    assert [start.get(key) for key in keys] == [truth.get(key) for key in keys]
