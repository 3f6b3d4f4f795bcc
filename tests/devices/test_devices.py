"""The built-in devices, the command that shows them, and the files that it writes."""

import json
from pathlib import Path

import pytest

import clsim
from clsim.cli import main
from clsim.model.catalog import built_in_devices
from clsim.model.device_file import write_device

ROOT = Path(__file__).parents[2]
MEASURED = ["intel-cpu-runtime", "nvidia-h200-cuda", "nvidia-h200-opencl", "nvidia-h100-cuda", "nvidia-h100-opencl"]
ASSUMED = ["amd-rocm", "intel-gen9"]
CLINFO = """
  Platform Name                                   Example
  Device Name                                     First GPU
  Device Type                                     GPU
  Max compute units                               24
  Queue properties (on device)
    Preferred size                                0
    Max size                                      0
  Device Name                                     Second CPU
  Device Type                                     CPU
  Max compute units                               8
  Queue properties (on device)
    Preferred size                                16384 (16KiB)
    Max size                                      262144 (256KiB)
  Max queues on device                            1
"""


def fan(count):
    call = {"enqueue_kernel": "child", "global_size": 1, "per": "work_item"}
    return {
        "kernels": {"root": {"body": [call, {"compute": "1ms"}]}, "child": {"body": [{"compute": "1ms"}]}},
        "host": [{"enqueue_kernel": "root", "global_size": count, "local_size": 256}],
    }


@pytest.mark.parametrize("name", ["ideal", *MEASURED, *ASSUMED, "nvidia-rtx-3090-cuda", "arm-mali-g710"])
def test_every_key_is_marked_and_survives_writing(name, tmp_path):
    device = clsim.load_device(name)
    assert device.about.sources.keys() == device.settings().keys()
    write_device(tmp_path / "copy.yaml", device)
    copy = clsim.load_device(tmp_path / "copy.yaml")
    assert (copy.settings(), copy.about[:4]) == (device.settings(), device.about[:4])
    assert (copy.architecture, copy.about.references) == (device.architecture, device.about.references)


def test_users_text_and_distributions_survive_writing(tmp_path):
    text = 'a: "b" # c,  [d] \\ ' + "µ- " * 70 + "e"
    given = {
        "name": "null",
        "description": text,
        "latency": {"launch": "lognormal(5us, 0.2)"},
        "fitted": {"a: b": "*c"},
    }
    write_device(tmp_path / "d.yaml", clsim.load_device(given))
    copy = clsim.load_device(tmp_path / "d.yaml")
    assert (copy.name, copy.about.description, copy.about.fitted) == ("null", text, {"a: b": "*c"})
    assert copy.get("latency.launch") == "lognormal(5us, 0.2)"


@pytest.mark.parametrize("name", MEASURED)
def test_a_measured_device_records_its_driver_and_calibration_data(name):
    device = clsim.load_device(name)
    record = device.about.fitted
    assert all((ROOT / folder / "calibration.csv").is_file() for folder in record["data"])
    assert record["driver"] != "not given"
    assert device.about.sources["latency.host_enqueue"] == "measured"


@pytest.mark.parametrize(("compute", "assumed"), [("1us", []), ({"flops": 1e6}, ["rates.flops_per_compute_unit"])])
def test_an_assumed_rate_is_named_only_by_a_run_that_uses_rates(compute, assumed):
    device = {"rates": {"flops_per_compute_unit": 1e9}, "sources": {"assumed": ["rates"]}}
    scenario = {"kernels": {"k": {"body": [{"compute": compute}]}}, "host": [{"enqueue_kernel": "k", "global_size": 1}]}
    assert clsim.simulate(scenario, device=device).summary["assumed"] == assumed


def test_the_h200s_share_their_rates():
    cuda, opencl = (
        {key: value for key, value in clsim.load_device(name).settings().items() if key.startswith("rates.")}
        for name in MEASURED[1:3]
    )
    assert cuda == opencl != {}


@pytest.mark.parametrize("name", ASSUMED)
def test_a_device_in_rounds_starts_children_after_the_parent_and_says_that_times_are_assumed(name):
    result = clsim.simulate(fan(4), device=name)
    assert result.commands.of("child")["start_ns"].min() >= result.commands.of("root")["end_ns"][0]
    assert any("assumed" in warning and "latency.enqueue" in warning for warning in result.summary["warnings"])


@pytest.mark.parametrize(("name", "slots"), [("amd-rocm", 2048), ("nvidia-h200-cuda", 8192)])
def test_the_device_queue_holds_what_the_runtime_does(name, slots):
    assert clsim.simulate(fan(slots + 256), device=name).failed_enqueues == 256


def test_list_and_show(capsys):
    assert main(["devices", "--json"]) == 0
    names = [json.loads(line)["name"] for line in capsys.readouterr().out.splitlines()]
    assert sorted(names) == sorted(built_in_devices())
    assert main(["devices", "amd-rocm", "--all"]) == 0
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["device_queue.max_size", "driver", "8MiB"] in lines
    assert ["device_queue.max_depth", "default", "none"] in lines
    assert main(["devices", "GeForce 3090"]) == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines() if "nvidia" in line]
    # The data sheet has 35.6 TFLOP/s, at a clock 5% below the sustained one, and 936 GB/s.
    assert rows == [["nvidia-rtx-3090", "nvidia-ampere", "82", "37.4", "936", "with", "-cuda", "assumed"]]
    assert main(["devices", "voodoo"]) == 2


def test_import_from_clinfo(tmp_path, capsys):
    source, output = tmp_path / "clinfo.txt", tmp_path / "mine.yaml"
    source.write_text(CLINFO)
    assert main(["devices", "--clinfo", str(source), "-o", str(output)]) == 2
    assert "0: First GPU; 1: Second CPU" in capsys.readouterr().err
    assert main(["devices", "--clinfo", str(source), "--pick", "cpu", "-o", str(source)]) == 2
    assert main(["devices", "--clinfo", str(source), "--pick", "cpu", "-o", str(output)]) == 0
    device = clsim.load_device(output)
    assert (device.name, device.compute_units, device.device_queue.max_size) == ("Second CPU", 8, 262_144)
    assert device.about.sources["compute_units"] == "driver"
    assert not clsim.import_clinfo(source, pick=0).enqueues
