"""The catalogue: architectures, chips and runtimes, and what a device inherits from them."""

import pytest

import clsim
from clsim.errors import InputError
from clsim.model.catalog import CHIPS, match_device, parts

MS = 1_000_000
NAMED = {
    "nvidia": "v100 a100 titan-rtx rtx-2070-super rtx-2080-ti rtx-3060-laptop rtx-3090 rtx-a4000 rtx-a6000",
    "amd": "mi50 mi250x w6600 w7800",
    "qualcomm": "adreno-730 adreno-740",
}


def launch(body, global_size, local_size=256):
    step = {"enqueue_kernel": "k", "global_size": global_size, "local_size": local_size}
    return {"kernels": {"k": {"body": body}}, "host": [step]}


def kernel_ns(scenario, device):
    return clsim.simulate(scenario, device=device).summary["kernels"][0]["end_minus_start_ns"]["mean"]


def test_every_chip_is_complete_and_only_hopper_is_measured():
    assert {f"{vendor}-{name}" for vendor, names in NAMED.items() for name in names.split()} <= set(parts(CHIPS))
    assert len(parts(CHIPS)) >= 40
    for chip in parts(CHIPS):
        device = clsim.load_device(chip)
        marks = device.about.sources
        assert (device.chip, device.missing_work_keys, marks.keys()) == (chip, [], device.settings().keys())
        assert ("measured" in marks.values()) == (chip in ("nvidia-h100", "nvidia-h200")), chip
        assert {key for key in marks if marks[key] == "published"} == device.about.references.keys(), chip
        reported = device.driver.info["CL_DEVICE_NAME"], device.driver.info.get("CL_DEVICE_BOARD_NAME_AMD", "")
        assert match_device(" ".join(reported), device.compute_units * device.reported_units).chip == chip


@pytest.mark.parametrize(
    ("name", "gflops", "gbps"),
    [  # from clpeak's results
        ("nvidia-v100", 14136, 810),
        ("nvidia-a100", 19387, 1464),
        ("nvidia-t4", 8034, 263),
        ("amd-mi50", 12886, 766),
        ("amd-rx-5500-xt", 5047, 190),
        ("intel-uhd-620", 436, 29.7),
    ],
)
def test_counted_work_reaches_the_peaks_of_real_chips(name, gflops, gbps):
    items = 2**14 * clsim.load_device(name).compute_units
    arithmetic = kernel_ns(launch([{"work": {"float": 10_000, "chain": 1000}}], items), name)
    assert 2 * 10_000 * items / arithmetic == pytest.approx(gflops, rel=0.12)
    reading = kernel_ns(launch([{"work": {"loads": 256, "read_bytes": 4096, "passes": 1024}}], items), name)
    assert 4096 * items / reading == pytest.approx(gbps, rel=0.2)


def test_a_gpu_without_fp64_refuses_only_the_work_that_uses_it():
    assert kernel_ns(launch([{"work": {"float": 100, "double": 0}}], 256), "arm-mali-g710") > 0
    with pytest.raises(InputError, match="no double precision, which 'k' uses"):
        kernel_ns(launch([{"work": {"double_divide": 1}}], 256), "arm-mali-g710")


def test_a_name_combines_a_chip_and_a_runtime():
    opencl, cuda = clsim.load_device("NVIDIA-RTX-3090"), clsim.load_device("nvidia-rtx-3090-cuda")
    assert (opencl.enqueues, cuda.enqueues, opencl.architecture) == (False, True, "nvidia-ampere")
    assert clsim.load_device("nvidia-rtx-3090-opencl").name == "nvidia-rtx-3090"
    assert clsim.load_device("nvidia-h200").name == "nvidia-h200-opencl"
    with pytest.raises(InputError, match="unknown device"):
        clsim.load_device("amd-mi50-cuda")
    with pytest.raises(InputError, match="only a part"):
        clsim.load_device("architectures/amd-gcn")


@pytest.mark.parametrize("chip", ["nvidia-h100", "nvidia-h200"])
def test_a_kernel_takes_the_same_time_through_either_runtime(chip):
    scenario = launch([{"work": {"float": 2000, "loads": 16}}], 2**23)
    scenario["kernels"]["k"]["registers"] = 128
    assert kernel_ns(scenario, f"{chip}-opencl") == pytest.approx(kernel_ns(scenario, f"{chip}-cuda"), rel=0.03)


def test_a_file_with_other_hardware_inherits_nothing_as_measured(tmp_path):
    (tmp_path / "phone.yaml").write_text("base: nvidia-h100-opencl\ncompute_units: 7\nsources: {driver: compute_units}")
    (tmp_path / "host.yaml").write_text("base: nvidia-h100-opencl\nlatency: {host_enqueue: 3us}")
    phone, host = clsim.load_device(tmp_path / "phone.yaml"), clsim.load_device(tmp_path / "host.yaml")
    assert {mark for key, mark in phone.about.sources.items() if key != "compute_units"} == {"assumed"}
    assert (phone.chip, phone.about.fitted, phone.about.variation) == ("", {}, {})
    assert (host.chip, host.about.sources["memory.latency"]) == ("nvidia-h100", "measured")


def test_another_design_is_not_given_the_errors_of_its_base():
    phone = {"base": "nvidia-h100", "per_compute_unit": {"warp_size": 16}}
    assert clsim.load_device(phone).architecture == "generic-gpu"
    assert clsim.load_device(phone | {"architecture": "arm-valhall"}).architecture == "arm-valhall"
    assert clsim.load_device({"base": "nvidia-h100", "compute_units": 7}).architecture == "nvidia-hopper"


def test_a_chip_of_ones_own_follows_its_architecture():
    own = {"compute_units": 10, "pipelines": {"clock": 2e9}}
    device = clsim.load_device({"base": ["runtimes/amd-rocm", "architectures/amd-rdna2"], **own})
    assert device.memory.cache_bytes == 45 * 10 * 2e9
    assert (device.architecture, device.dispatch.policy, device.missing_work_keys) == ("amd-rdna2", "rounds", [])
    with pytest.raises(InputError, match="Set compute_units"):
        clsim.load_device({"base": "architectures/amd-rdna2"})
    with pytest.raises(InputError, match="architectures/amd-rdna2"):
        clsim.load_device({"base": "architectures/amd-rnda2"})


def test_without_out_of_order_queues_two_chains_take_turns():
    chains = [{"enqueue_kernel": "k", "global_size": 1, "wait_for": f"{name}[i - 1]", "event": name} for name in "xy"]
    scenario = launch([{"compute": "1ms"}], 1) | {"queues": {"q": {"out_of_order": True}}}
    scenario["host"] = [{"repeat": 5, "do": chains}]
    for has_them, makespan in ((True, 5 * MS), (False, 10 * MS)):
        device = {"compute_units": 2, "host_queue": {"out_of_order": has_them}}
        assert clsim.simulate(scenario, device=device).summary["makespan_ns"] == makespan


@pytest.mark.parametrize("device", ["intel-gen9", "intel-arc-a770"])
def test_intels_runtime_blocks_a_queue_behind_a_user_event(device):
    scenario = launch([{"compute": "10us"}], 1, 1) | {"queues": {"q": {"out_of_order": True}}}
    free = scenario["host"][0]
    gate = [{"create_user_event": "gate"}, free | {"wait_for": "gate"}]
    scenario["host"] = [*gate, free, {"wait": "1s"}, {"set_user_event_status": "gate"}]
    assert clsim.simulate(scenario, device=device).commands.of("k")["start_ns"].min() > 1000 * MS


@pytest.mark.parametrize("uniform", [True, False])
def test_intels_runtime_takes_the_largest_local_size_that_divides(uniform):
    scenario = launch([{"compute": "1us"}], 4 * 59 * 4241) | {"build_options": {"uniform_work_group_size": uniform}}
    del scenario["host"][0]["local_size"]
    assert clsim.simulate(scenario, device="intel-gen9").commands.of("k")["work_groups"].tolist() == [4241]
