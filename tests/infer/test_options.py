"""Every source gets the same options and params, and an option that cannot apply is refused."""

import pytest
from handmade_recordings import BLOCKING, PINNED, TO_DEVICE, TO_HOST, Handmade
from timelines import HEADER, Torch, makespan, timeline

import clsim

TWO_SLOTS = {"compute_units": 2, "per_compute_unit": {"work_groups": 1}}


def frames(source, count=3):
    """Each frame of 1 ms uploads for 100 us, runs `gray` and `blur` for 50 us each, and reads for 200 us."""
    made = Handmade()
    rows = "kernel,kind,queued_us,start_us,end_us\n"
    for at in range(0, 1000 * count, 1000):
        made.call("write", at, at + 1, (at + 5, at + 105), flags=TO_DEVICE, size=10**6)
        made.kernel("gray", at + 1, (at + 105, at + 155))
        made.kernel("blur", at + 2, (at + 155, at + 205))
        made.call("read", at + 3, at + 405, (at + 205, at + 405), flags=TO_HOST | BLOCKING, size=10**6)
        for k, (name, start, end) in enumerate([("write", 5, 105), ("gray", 105, 155), ("blur", 155, 205)]):
            rows += f"{name},{'kernel' if k else 'transfer'},{at + k},{at + start},{at + end}\n"
        rows += f"read,transfer,{at + 3},{at + 205},{at + 405}\n"
    return made if source == "recording" else rows


@pytest.fixture(params=["recording", "table of stamps"])
def source(request):
    return request.param


def test_the_same_stamps_give_the_same_answers(imported):
    made = Handmade()
    made.kernel("left", 0, (5, 2005), groups=200)
    made.kernel("right", 500, (505, 1005), groups=50, queue=made.add_queue())
    answers = []
    for trace in (made, HEADER + "left,0,0,5,2005,12800,64\nright,1,500,505,1005,3200,64\n"):
        scenario = imported(trace, device=TWO_SLOTS)
        assert timeline(scenario) == [("left", 5, 2005), ("right", 505, 1005)]
        answers.append(timeline(scenario, compute_units=8))
    assert answers[0] == answers[1]


def test_the_host_transfers_and_repeats_have_params(imported, source):
    scenario = imported(frames(source), repeat=2)
    assert makespan(scenario) == 2 * 2405
    assert makespan(scenario, {"params.repeats": 1, "params.host_scale": 0}) == pytest.approx(3 * 405, abs=1)
    assert makespan(scenario, {"params.repeats": 1, "params.transfer_scale": 0.5}) == 2405 - 3 * 150
    assert makespan(scenario, {"params.repeats": 1, "params.scale_read": 2}) == 2405 + 3 * 200


@pytest.mark.parametrize("kernel", ["gray", "blur"])
def test_the_last_iteration_of_a_kernel_is_whole(imported, source, kernel):
    expected = [("write", 5, 105), ("gray", 105, 155), ("blur", 155, 205), ("read", 205, 405)]
    assert timeline(imported(frames(source), range=kernel)) == expected


def test_a_numbered_iteration_goes_from_launch_to_launch(imported, source):
    assert [name for name, _, _ in timeline(imported(frames(source), range="gray:1"))] == [
        "gray",
        "blur",
        "read",
        "write",
    ]


def test_a_rate_makes_a_service_of_any_number_of_devices_and_queues(imported, source):
    scenario = imported(frames(source), range="gray", rate=10)

    def latencies(**settings):
        return clsim.simulate(scenario, set={"params.requests": 40, **settings}).requests["latency_ns"] / 1000

    assert sorted(latencies())[20] == 405
    # All at once, they take 400 us each of a queue. With more queues they take 200 us each of the engine that reads.
    burst = {"params.rate": 1e9}
    assert latencies(**burst).max() == pytest.approx(40 * 400, rel=0.02)
    assert latencies(**burst, **{"devices.gpu.count": 4}).max() == pytest.approx(10 * 400, rel=0.04)
    assert latencies(**burst, **{"params.queues": 40}).max() == pytest.approx(40 * 200, rel=0.05)


def test_pinning_goes_by_the_devices_rate_or_else_by_the_programs_own_pinned_transfers(imported, form):
    scenario = imported(frames("recording", 1), set={"device.transfers.pinned_bytes_per_second": 5e10})
    assert (makespan(scenario), makespan(scenario, {"params.pinned": True})) == (405, 5 + 20 + 100 + 20)
    made = frames("recording", 1)
    made.call("write", 500, 501, (505, 545), flags=TO_DEVICE | PINNED, size=10**6)
    assert makespan(imported(made), {"params.pinned": True}) == 545 - 60 - 160
    with pytest.raises(clsim.InputError, match="pinned"):  # nothing says what it would gain
        makespan(imported(frames("recording", 1)), {"params.pinned": True})


def test_keys_change_the_device_that_was_matched(imported):
    made = Handmade()
    made.streams["notes"] = made.streams["notes"].replace(b'"Test"', b'"Intel(R) OpenCL"')
    made.kernel("k", 0, (5, 105))
    device = clsim.load(imported(made, set={"device.compute_units": 3})).device
    assert (device.compute_units, device.dispatch.policy) == (3, "work_stealing")


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"together": True}, "--together does not apply"),
        ({"guess": False}, "--no-guesses does not apply"),
        ({"scenario": "x"}, "--scenario does not apply"),
        ({"columns": {"A": "B"}}, "--column does not apply"),
        ({"rate": 0}, "above 0"),
        ({"range": "grey"}, "no kernel 'grey'.*gray"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(imported, option, message):
    with pytest.raises(clsim.InputError, match=f"(?s){message}"):
        imported(frames("recording"), **option)


@pytest.mark.parametrize("source", ["recording", "profiler"])
def test_a_replay_that_misses_by_a_tenth_warns_in_every_run(imported, source):
    """Four transfers at once are more than a device has engines for, and a long kernel hides most of that."""
    made = Handmade()
    rows = "kernel,kind,queue,start_us,end_us\nk,kernel,4,5,305\n"
    made.kernel("k", 0, (5, 305))
    for queue in range(4):
        made.call("write", 230, 230, (235, 285), queue=made.add_queue(), flags=TO_DEVICE)
        rows += f"write,transfer,{queue},235,285\n"
    warnings = clsim.simulate(imported(made if source == "recording" else rows)).summary["warnings"]
    assert any("does not give the trace again: the whole differs by +10.0%" in each for each in warnings)


def test_kernels_of_a_stream_that_overlap_a_little_keep_their_order(imported, form):
    trace = Torch()
    for at in range(0, 500, 100):
        trace.launch("a", at, at + 5, at + 15).launch("b", at + 3, at + 12, at + 22)
    scenario = imported(trace)
    assert (makespan(scenario), makespan(scenario, {"params.host_scale": 0})) == (422, 5 + 5 * 17)
