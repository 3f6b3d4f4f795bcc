"""A recorded launch fails where it would fail unrecorded, or on the device that the program is shown."""

import json
import sys
from pathlib import Path

import pytest

import clsim
from clsim.recording.disguise import shown_alike

PROGRAM = [sys.executable, Path(__file__).with_name("programs") / "launches.py"]
OUT_OF_RESOURCES, INVALID_WORK_GROUP_SIZE, INVALID_WORK_ITEM_SIZE = -5, -54, -55
#: By the specification: OpenCL C 1.2 needs whole work-groups. Any other launch runs all its work-items.
ON_THE_CPU = dict.fromkeys(("remainder", "one_short_group", "required_remainder"), INVALID_WORK_GROUP_SIZE) | {
    "required_512": 1024,
    "non_uniform": 50 * 21 * 6,
    "group_of_512": 1024,
    "group_of_2048": 64 * 64,
    "deep": 128,
    "nearly_48_kibibytes": 64,
    "declared_60_kibibytes": 64,
    "64_kibibytes": 64,
    "empty": 0,
}
#: An H200 refuses the same launches. For `deep` its driver gives -52, which is not the specification's code.
REFUSED = {
    None: {},
    "nvidia-h200-opencl": {
        "non_uniform": INVALID_WORK_GROUP_SIZE,
        "group_of_2048": INVALID_WORK_GROUP_SIZE,
        "deep": INVALID_WORK_ITEM_SIZE,
        "64_kibibytes": OUT_OF_RESOURCES,
    },
    "amd-mi50": dict.fromkeys(("group_of_512", "group_of_2048"), INVALID_WORK_GROUP_SIZE),
}


@pytest.fixture
def record(enqueue_device, tmp_path, capfd):
    def record(device, *launches, count=True):
        recorded = clsim.record([*PROGRAM, *launches], tmp_path / "run.rec", count=count, as_device=device)
        return recorded, json.loads(capfd.readouterr().out)

    return record


@pytest.mark.parametrize(("device", "count"), [(None, True), ("nvidia-h200-opencl", True), ("amd-mi50", False)])
def test_each_launch_gets_the_devices_answer(record, device, count):
    assert record(device, count=count)[1] == ON_THE_CPU | REFUSED[device]


def test_a_refusal_names_its_cause_and_an_empty_launch_lacks_no_counts(record):
    recorded, _ = record("nvidia-h200-opencl", "non_uniform", "empty", "group_of_512")
    assert recorded.summary.startswith("Counted the work of 1 kernel launch,")
    [note] = recorded.notes
    assert "nvidia-h200-opencl refuses a launch of tally" in note and "does not divide" in note


def test_a_program_with_a_device_queue_is_left_to_the_device_that_predicts_it(record):
    assert record("nvidia-h200-opencl", "device_queue", "non_uniform")[1] == {"non_uniform": 50 * 21 * 6}


@pytest.mark.parametrize(
    ("launch", "changes"),
    [
        ("non_uniform", {"non_uniform_work_groups": False}),
        ("64_kibibytes", {"max_local_memory": "48KiB"}),
        ("group_of_512", {"max_work_group_size": 256}),
    ],
)
def test_counts_are_not_shared_between_a_device_that_refuses_a_launch_and_one_that_runs_it(
    record, tmp_path, launch, changes
):
    runs = clsim.load_device("ideal")
    refuses = runs.changed(changes)
    record(runs, "deep")
    assert shown_alike(tmp_path / "run.rec", refuses)
    for shown, other in (runs, refuses), (refuses, runs):
        record(shown, launch, "deep")
        assert shown_alike(tmp_path / "run.rec", shown)
        assert not shown_alike(tmp_path / "run.rec", other)


def test_a_sweeps_row_names_the_launch_that_ended_its_program(enqueue_device):
    program = """if True:
        import pyopencl as cl
        context = cl.create_some_context(interactive=False)
        queue = cl.CommandQueue(context)
        cl.Program(context, "kernel void idle() {}").build().idle(queue, [1024], [{group}]).wait()"""
    rows = clsim.sweep([sys.executable, "-c", program], {"group": [64, 300]}, jobs=1).rows
    assert not rows[0]["error"]
    assert "does not divide" in rows[1]["error"] and "of idle, failed with error -54" in rows[1]["error"]
