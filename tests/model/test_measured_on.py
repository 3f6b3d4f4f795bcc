"""One group of 10 us, launched twice. The device charges 1 us for a group, and 20 us for an enqueue."""

import pytest

import clsim

DEVICE = {
    "name": "first",
    "compute_units": 4,
    "latency": {"work_group": "1us", "host_enqueue": "20us", "host_launch": 0},
}


def scenario(**measured_on):
    return {
        "device": DEVICE,
        "measured_on": {"device": "first", "compute_units": 4, **measured_on},
        "kernels": {
            "gemm_1": {"body": [{"compute": "10us"}]},
            "Kernel": {"description": "cutlass::Kernel<sgemm>", "body": [{"compute": "10us"}]},
        },
        "host": [{"enqueue_kernel": name, "global_size": 1} for name in ("gemm_1", "Kernel")],
    }


@pytest.mark.parametrize(
    ("includes", "microseconds"), [([], 31), ("host_costs", 22), (["host_costs", "kernel_overheads"], 20)]
)
def test_included_costs_are_not_paid_again_on_any_device(includes, microseconds):
    document = scenario(includes=includes)
    assert clsim.simulate(document).makespan_ns == microseconds * 1000
    assert clsim.simulate(clsim.load(document), device=DEVICE | {"name": "other"}).makespan_ns == microseconds * 1000


def test_a_cost_that_the_user_sets_is_paid():
    result = clsim.simulate(scenario(includes="host_costs"), set={"device.latency.host_enqueue": "30us"})
    assert result.makespan_ns == 41_000


def test_a_what_if_that_times_cannot_answer_says_so():
    def warnings(document, **options):
        return " ".join(clsim.simulate(document, **options).summary["warnings"])

    assert warnings(scenario(size_guessed=True)) == ""
    assert warnings(scenario(warnings="Suspect.")) == "Suspect."
    assert "measured on 'first', not on 'ideal'" in warnings(scenario(), device="ideal")
    assert "guessed" not in warnings(scenario(), device="ideal")
    resized = warnings(scenario(size_guessed=True), set={"device.compute_units": 8})
    assert "measured on 4 compute units, not on 8" in resized
    assert "The size of 'first' was guessed" in resized


@pytest.mark.parametrize(("pattern", "microseconds"), [("gemm*", 15), ("*gemm*", 10), ("gemm_?", 15)])
def test_a_pattern_sets_the_kernels_whose_name_or_description_matches(pattern, microseconds):
    document = scenario(includes=["host_costs", "kernel_overheads"])
    assert clsim.simulate(document, set={f"kernels.{pattern}.scale": 0.5}).makespan_ns == microseconds * 1000


def test_a_pattern_that_matches_nothing_is_refused():
    with pytest.raises(clsim.InputError, match="no kernel matches 'conv"):
        clsim.load(scenario(), set={"kernels.conv*.scale": 0.5})


def test_what_a_recording_lacks_is_in_the_answer():
    lacks = ["The kernel blur could not be counted."]
    program = {"kernels": {"k": {"body": [{"compute": "1us"}]}}, "host": [{"enqueue_kernel": "k", "global_size": 1}]}
    summary = clsim.simulate(clsim.load({"device": "ideal", "measured_on": {"lacks": lacks}, **program})).summary
    assert summary["lacks"] == lacks
    assert summary["warnings"] == lacks
