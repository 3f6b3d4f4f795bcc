"""`compute: {flops, bytes}`. With rates of 1e9 per second, 1,000 flops or bytes take 1us."""

import math

import pytest
from semantics.support import parent, refusal, run, times

import clsim

RATES = {"flops_per_compute_unit": 1e9, "bytes_per_device": 1e9}


def ends(*kernels, units=1, **rates):
    """When kernels end that are launched side by side. Each is given as its steps and its launch's own keys."""
    text = "queues: {main: {out_of_order: true}}\nkernels:\n"
    text += "".join(f"  k{k}: {{body: [{steps}]}}\n" for k, (steps, _) in enumerate(kernels)) + "host:\n"
    text += "".join(f"  - {{enqueue_kernel: k{k}, {keys}}}\n" for k, (_, keys) in enumerate(kernels))
    return times(run(text, compute_units=units, per_compute_unit={"work_groups": 4}, rates=RATES | rates), "end")


def flops(thousands, items=1):
    return f"compute: {{flops: {thousands}000}}", f"global_size: {items}"


def reads(thousands, items=1):
    return f"compute: {{bytes: {thousands}000}}", f"global_size: {items}"


def test_arithmetic_is_shared_within_a_compute_unit_and_speeds_up_when_a_group_leaves():
    assert ends(flops(10), flops(30)) == [20, 40]
    assert ends(flops(10), flops(30), units=2) == [10, 30]


def test_bandwidth_is_shared_across_the_device():
    assert ends(reads(10), reads(30), units=2) == [20, 40]


def test_a_group_that_joins_late_slows_the_others_only_from_then_on():
    assert ends(flops(10), ("compute: 4us, compute: {flops: 2000}", "global_size: 1")) == [12, 8]


def test_shares_go_by_work_items():
    assert ends(flops(30, items=3), flops(30, items=1)) == [40, 60]


def test_a_fixed_time_is_neither_slowed_nor_slows():
    assert ends(flops(10), ("compute: 10us", "global_size: 1")) == [10, 10]


def test_with_both_kinds_of_work_the_slower_ends_the_step():
    assert ends(("compute: {flops: 5000, bytes: 8000}", "global_size: 1")) == [8]
    assert ends(("compute: {flops: 5000, bytes: 8000}", "global_size: 1"), flops(20)) == [10, 25]


@pytest.mark.parametrize(("work", "key"), [(flops, "flops_per_work_item"), (reads, "bytes_per_work_item")])
def test_few_work_items_cannot_use_the_whole_rate(work, key):
    assert [ends(work(10, items), **{key: 1e8})[0] for items in (2, 10, 40)] == [50, 10, 10]


@pytest.mark.parametrize("step", ["compute: {flops: 10000}", "compute: {flops: 10000 + 0 * group_id}"])
def test_a_last_wave_that_is_not_full_runs_faster(step):
    assert ends((step, "global_size: 10, local_size: 1"), units=2) == [50]


def test_groups_of_one_kernel_finish_apart_when_their_units_are_unevenly_loaded():
    # The first kernel's groups have a unit each. The second puts two beside one of them, and one beside the other.
    assert ends(
        ("compute: {flops: 10000}", "global_size: 2, local_size: 1"),
        ("compute: {flops: 20000}", "global_size: 3, local_size: 1"),
        units=2,
    ) == [30, 50]


def test_oldest_first_gives_a_newer_group_only_what_the_older_leave():
    assert ends(flops(10), flops(10), oldest_first=1) == [10, 20]
    assert ends(flops(12), flops(12), oldest_first=1, flops_per_work_item=7.5e8) == pytest.approx(
        [16, 26.667], abs=1e-3
    )


def test_saturation_rounds_the_corner_between_demand_and_bandwidth():
    # Demand is 3/4 of the bandwidth, so it is slowed by the length of the vector (1, 3/4).
    assert ends(reads(12), bytes_per_work_item=7.5e8) == [16]
    assert ends(reads(12), bytes_per_work_item=7.5e8, saturation=2) == [20]


def test_arithmetic_starves_reads_on_its_own_unit_only():
    rates = {"bytes_per_work_item": 1e9, "starvation": 8}
    assert ends(reads(10), flops(99, items=8), **rates) == pytest.approx([10 * math.e, 99], abs=1e-3)
    assert ends(reads(10), flops(99, items=8), units=2, **rates) == [10, 99]


def test_the_latency_of_the_last_kind_of_work_is_added_to_end():
    then_fixed = ("compute: {flops: 10000}, compute: 1us", "global_size: 1")
    assert ends(flops(10), reads(10), then_fixed, units=3, flops_latency="2us", bytes_latency="3us") == [12, 13, 11]


def test_a_kernels_scale_multiplies_its_work_and_the_devices_does_not():
    text = "kernels: {k: {scale: 2, body: [compute: {flops: 5000}]}}\nhost: [{enqueue_kernel: k, global_size: 1}]"
    assert times(run(text, rates=RATES, compute_scale=3), "end") == [10]


def test_a_parent_and_its_child_share_a_unit():
    text = parent(
        "compute: {flops: 2000}",
        "{enqueue_kernel: child, global_size: 1}",
        "compute: {flops: 3000}",
        kernels="child: {body: [compute: {flops: 10000}]}",
    )
    assert times(run(text, compute_units=1, per_compute_unit={"work_groups": 2}, rates=RATES), "end") == [8, 15]


@pytest.mark.parametrize(
    ("work", "key"), [("flops", "rates.flops_per_compute_unit"), ("bytes", "rates.bytes_per_device")]
)
def test_a_device_without_the_rate_refuses_the_step(work, key):
    assert key in refusal(parent(f"compute: {{{work}: 1}}  # here"))


def test_counted_work_and_bytes_share_the_bandwidth():
    """Each kernel moves 2 GiB on half of the device, so DRAM's rate for mixed traffic bounds the two together."""
    device = clsim.load_device("nvidia-h200-opencl")
    kernels = {
        "counted": {"body": [{"work": {"loads": 64, "stores": 64}}]},
        "plain": {"body": [{"compute": {"bytes": "32KiB"}}]},
    }
    host = [{"enqueue_kernel": name, "global_size": 2**22, "local_size": 64, "queue": name} for name in kernels]
    queues = {name: {"compute_units": 66} for name in kernels}
    result = clsim.simulate({"kernels": kernels, "queues": queues, "host": host}, device=device)
    least = 2**32 / (device.rates.bytes_per_device * device.memory.mixed_efficiency) * 1e9
    assert least < result.makespan_ns < 1.08 * least
