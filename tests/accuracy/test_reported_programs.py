"""Programs from public reports and from the runtimes' source code, on the built-in devices."""

from pathlib import Path

import pytest
import yaml

import clsim
from clsim.cli import main

REPORTED = Path(__file__).with_name("reported")
US = 1000
MS = 1000 * US


def document(name):
    return yaml.safe_load((REPORTED / f"{name}.yaml").read_text())


def run(name, device=None, **params):
    settings = {f"params.{key}": value for key, value in params.items()}
    return clsim.simulate(REPORTED / f"{name}.yaml", device=device, set=settings)


def whole(result):
    return result.summary["makespan_ns"]


def starts(result, name):
    return result.commands["start_ns"][result.commands["kernel"] == name]


def start(result, name):
    return starts(result, name)[0]


@pytest.mark.parametrize(
    "device", ["nvidia-h200-cuda", "nvidia-h200-opencl", "nvidia-h100-cuda", "nvidia-h100-opencl", "intel-cpu-runtime"]
)
def test_twenty_round_trips_cost_more_than_none_and_no_cost_is_missing(device):
    blocking = run("host_or_device", device, mode="host")
    assert whole(blocking) - whole(run("host_or_device", device, mode="async")) > 20 * 4 * US
    assert blocking.summary["warnings"] == []


def test_launching_from_the_device_beats_going_back_to_the_host():
    assert whole(run("host_or_device", mode="device")) < whole(run("host_or_device", mode="host"))


@pytest.mark.parametrize("device", ["amd-rocm", "intel-gen9"])
def test_a_cost_that_a_device_lacks_is_named(device):
    warnings = " ".join(run("host_or_device", device, mode="host").summary["warnings"])
    assert "latency.host_wake" in warnings
    assert "transfers.bytes_per_second" in warnings


@pytest.mark.parametrize(("device", "channels"), [("nvidia-h200-opencl", 8), ("amd-rocm", 4)])
def test_thirteen_queues_share_the_channels(device, channels):
    assert 130 / channels * MS <= whole(run("thirteen_queues", device)) <= 160 / channels * MS


@pytest.mark.parametrize(
    ("pinned", "spacer", "pieces_ahead"), [(True, False, 30), (True, True, 2), (False, False, 30), (False, True, 30)]
)
def test_a_small_copy_passes_a_row_of_pieces_only_if_they_are_pinned_and_spaced(pinned, spacer, pieces_ahead):
    """This is what the H200 did. The driver stages pageable memory oldest first, so there a spacer does not help."""
    scenario = document("copy_in_pieces")
    scenario["host"][0]["do"][0]["pinned"] = pinned
    scenario["host"][1]["pinned"] = pinned
    result = clsim.simulate(scenario, set={"params.spacer": spacer})
    assert (starts(result, "piece") < start(result, "small")).sum() == pieces_ahead


@pytest.mark.parametrize(("priority", "expected"), [("high", 100 * US), ("medium", 1000 * US)])
def test_an_urgent_kernel_waits_for_one_wave_and_not_for_ten(priority, expected):
    result = clsim.simulate(REPORTED / "urgent_kernel.yaml", set={"queues.urgent.priority": priority})
    assert start(result, "quick") == pytest.approx(expected, rel=0.15)


def test_a_probe_on_its_own_units_waits_only_for_its_launch():
    scenario = document("probe_beside_load")
    scenario["host"][0]["count"] = 10
    scenario["host"][1]["repeat"] = 20
    scenario["queues"] = {"back": {"compute_units": 71}, "front": {"compute_units": 71}}
    commands = clsim.simulate(scenario).commands
    probes = commands.of("probe")
    assert probes["start_ns"].max() < commands.of("load")["end_ns"].max()
    assert set(probes["start_ns"] - probes["queued_ns"]) == {4 * US}


def test_a_command_buffer_of_empty_kernels_is_much_faster_than_their_row():
    scenario = document("row_of_empty_kernels")
    scenario["host"][:1] = [{"command_buffer": "row", "do": scenario["host"][:1]}, {"enqueue_command_buffer": "row"}]
    assert whole(clsim.simulate(scenario)) < whole(run("row_of_empty_kernels")) / 2


@pytest.mark.parametrize(("flags", "joins"), [("wait_kernel", False), ("tail_launch", True)])
def test_only_a_tail_launch_waits_for_its_siblings(flags, joins):
    scenario = document("tail_launch")
    scenario["kernels"]["parent"]["body"][1]["flags"] = flags
    result = clsim.simulate(scenario)
    assert (start(result, "finish_up") >= result.commands.of("worker")["end_ns"].max()) == joins


@pytest.mark.parametrize("flags", ["wait_kernel", "tail_launch"])
def test_a_chain_of_tail_launches_may_be_longer_than_the_queue(flags):
    call = {"if": "left > 1", "enqueue_kernel": "link", "global_size": 32, "flags": flags, "args": {"left": "left - 1"}}
    scenario = {
        "kernels": {"link": {"args": {"left": 256}, "body": [call]}},
        "host": [{"enqueue_kernel": "link", "global_size": 32}],
    }
    result = clsim.simulate(scenario, device="nvidia-h200-cuda", set={"device.device_queue.size": 64 * 128})
    assert len(result.commands.of("link")["id"]) == 256


def test_nvidias_opencl_refuses_groups_that_are_not_uniform():
    with pytest.raises(clsim.InputError, match="the local size must divide the global size"):
        run("non_uniform")


def test_a_device_from_that_gpus_clinfo_refuses_them_too(tmp_path):
    lines = ["Device Name  NVIDIA H200", "Device Type  GPU", "Max compute units  132", "Non-uniform work-groups  No"]
    (tmp_path / "clinfo.txt").write_text("\n".join(lines))
    assert main(["devices", "--clinfo", str(tmp_path / "clinfo.txt"), "-o", str(tmp_path / "gpu.yaml")]) == 0
    with pytest.raises(clsim.InputError, match="the local size must divide the global size"):
        run("non_uniform", tmp_path / "gpu.yaml")


def test_without_a_default_queue_the_call_fails_and_the_parent_completes():
    result = run("no_default_queue")
    assert [failure["code"] for failure in result.summary["failures"]] == ["CLK_INVALID_QUEUE"]
    assert result.commands.of("parent")["status"].tolist() == ["complete"]


def test_amd_gives_a_host_launch_groups_of_256():
    assert len(run("amd_host_local_size").commands.of("child")["id"]) == 1024 // 256


@pytest.mark.parametrize(("size", "threads"), [("4KiB", 4), ("256KiB", 64), ("8MiB", 128)])
def test_amds_queue_has_at_least_16_kib_and_a_scheduler_that_grows_with_it(size, threads):
    scenario = document("amd_small_queue")
    if size != "4KiB":
        scenario["host"][0]["global_size"] = 200
    result = clsim.simulate(scenario, set={"device_queues.default.size": size})
    children = starts(result, "child")
    assert len(children) == scenario["host"][0]["global_size"]
    assert (children == children.min()).sum() == threads


@pytest.mark.parametrize(("device", "least", "most"), [("amd-rocm", 11, 16), ("intel-gen9", 34, 34)])
def test_the_launch_latency_is_that_of_clpeak(device, least, most):
    scenario = {"kernels": {"k": {"body": [{"compute": 0}]}}, "host": [{"enqueue_kernel": "k", "global_size": 64}]}
    commands = clsim.simulate(scenario, device=device).commands
    assert least <= round((commands["start_ns"][0] - commands["queued_ns"][0]) / US) <= most


def test_a_queue_size_on_gen9_names_the_assumptions_that_decide_it():
    first, *_ = run("amd_small_queue", "intel-gen9").summary["warnings"][-2:]
    assert first.endswith("device_queue.command_size, device_queue.held_until.")


def test_a_priority_survives_a_table_of_commands_and_its_import(tmp_path):
    table = str(tmp_path / "commands.csv")
    imported = tmp_path / "imported.yaml"
    main(["run", str(REPORTED / "urgent_kernel.yaml"), "--set", "queues.urgent.priority=high", "--commands", table])
    assert main(["import", table, "-o", str(imported)]) == 0
    assert clsim.simulate(imported).commands.of("quick")["priority"].tolist() == ["high"]
