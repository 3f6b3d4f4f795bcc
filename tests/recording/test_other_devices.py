"""`clsim record --as`: the program takes the paths that it would take on that device, and its results stay right."""

import json
import struct
import sys
from pathlib import Path

import pytest
from handmade_recordings import Handmade

import clsim
from clsim.readers.recording.container import open_recording
from clsim.recording.disguise import shown_alike
from clsim.recording.findings import findings

PROGRAM = Path(__file__).with_name("programs") / "vendor.py"


@pytest.fixture
def record(enqueue_device, tmp_path, capfd):
    def record(mode, **options):
        options = {"count": True, "as_device": "nvidia-h200-opencl"} | options
        recorded = clsim.record([sys.executable, PROGRAM, mode], tmp_path / "run.rec", **options)
        return recorded, json.loads(capfd.readouterr().out.splitlines()[-1]) if recorded.status == 0 else None

    return record


@pytest.mark.parametrize("count", [False, True])
def test_a_vendors_options_macros_and_warps_work(record, tmp_path, count):
    recorded, found = record("warps", count=count)
    assert found["sums"] == [sum(range(64)) + 10, sum(range(64, 128)) + 10]  # 10 is the line
    assert found["told"] == ["NVIDIA H200", 0x10DE, 9, 0]
    assert {"cl_khr_fp64", "cl_nv_device_attribute_query"} <= set(found["extensions"])
    assert not any("intel" in name or name == "cl_khr_fp16" for name in found["extensions"])
    assert recorded.notes == []

    device = clsim.load_device("nvidia-h200-opencl")
    assert shown_alike(tmp_path / "run.rec", device.changed({"compute_units": 66}))
    assert not shown_alike(tmp_path / "run.rec", clsim.load_device("nvidia-h100-opencl"))


def test_a_path_that_no_cpu_can_run_falls_back_and_says_so(record):
    recorded, found = record("assembly")
    assert found["lanes"] == list(range(32)) * 4
    [note] = recorded.notes
    assert "did not build" in note and "launches may differ" in note


def test_warps_across_rows_are_named(record):
    assert "results of sum may be wrong" in record("rows", as_device="ideal")[0].notes[0]


def test_a_kernel_that_crashes_is_named(record):
    recorded, _ = record("crash", as_device="ideal")
    assert recorded.status < 0 and "--uncounted wild" in recorded.notes[1]
    recorded, _ = record("rows", as_device="ideal", uncounted=["sum"])
    assert recorded.notes == ["The kernel sum is not counted, since --uncounted names it."]


# A launch is its kernel, its number of groups of 64, its local size, and whether the program reads its stamps.
@pytest.mark.parametrize(
    ("launches", "is_tuned"),
    [
        ([("a", 8, size, False) for size in (32, 64, 128, 64, 64)], True),
        ([("a", groups, 64, True) for groups in (1, 1, 2, 2, 4)], True),
        ([("a", 8, 64, True), ("b", 8, 64, True), ("b", 8, 64, False), ("b", 8, 64, False)], True),
        ([("a", 1, 64, True), ("a", 900, 64, False)], True),
        ([("a", 8, size, False) for size in (32, 64, 128) * 2], False),
        ([("a", groups, 64, True) for groups in (64, 8, 1) * 2], False),
        ([("a", 8, 64, True), ("b", 8, 64, True)] * 3, False),
        ([("a", 8, 64, False), ("a", 8, 64, True), ("a", 8, 64, False), ("a", 8, 64, False)], False),
    ],
)
def test_a_program_that_tunes_itself_is_told_from_one_that_only_measures(tmp_path, launches, is_tuned):
    made = Handmade()
    made.streams["stamps_read"] = b""
    for at, (name, groups, local, is_read) in enumerate(launches):
        command = made.kernel(name, 10 * at, (10 * at + 2, 10 * at + 4), groups, local)
        made.call("finish", 10 * at + 1, 10 * at + 5)
        made.streams["stamps_read"] += struct.pack("<I", command) if is_read else b""
    file = open_recording(made.save(tmp_path / "run.rec"))
    assert ["seems to tune" in lack for lack in findings(file, 0, stands_in=True)] == [True][:is_tuned]
    assert findings(file, 0, stands_in=False) == []


def test_what_a_driver_shows_is_checked_where_it_is_written():
    with pytest.raises(clsim.InputError, match=r"(?s)cannot show a program 'CL_DEVICE_VENDER'.*CL_DEVICE_VENDOR"):
        clsim.load_device({"driver": {"info": {"CL_DEVICE_VENDER": "Acme"}}})
    with pytest.raises(clsim.InputError, match="too large for a cl_uint"):
        clsim.load_device({"driver": {"info": {"CL_DEVICE_VENDOR_ID": 2**32}}})
