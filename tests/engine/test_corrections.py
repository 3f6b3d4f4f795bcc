"""Right values for faults that the engine once had."""

import pytest

import clsim

PARENT_AND_CHILD = {
    "kernels": {
        "parent": {
            "body": [
                {"enqueue_kernel": "child", "global_size": "items", "local_size": 64, "event": "done"},
                {"capture_event_profiling_info": "done"},
            ]
        },
        "child": {"body": [{"compute": "10us"}]},
    },
    "params": {"items": 127},
    "host": [{"enqueue_kernel": "parent", "global_size": 1}],
}


@pytest.mark.parametrize(("items", "policy"), [(127, "first_come"), (128, "first_come"), (128, "work_stealing")])
@pytest.mark.parametrize(("key", "value"), [("setup", 10_000), ("start", 15_000)])
def test_setup_lies_before_start_for_groups_of_every_shape_and_unit(items, policy, key, value):
    device = {"compute_units": 4, "latency": {key: "5us"}, "dispatch": {"policy": policy}}
    result = clsim.simulate(PARENT_AND_CHILD, device=device, set={"params.items": items})
    assert result.captures.tolist() == [[value, value]]


def test_two_values_of_one_call_in_python_are_two_draws():
    sizes = []

    def parent(group):
        for _ in range(20):
            yield group.enqueue_kernel("child", "round(uniform(1, 100))", "round(uniform(1, 100))")

    def child(group):
        sizes.append(group.num_groups[0])

    kernels = {"parent": {"body": parent}, "child": {"body": child}}
    clsim.simulate({"kernels": kernels, "host": [{"enqueue_kernel": "parent", "global_size": 1}]})
    assert max(sizes) > 1  # with one draw for both, every launch would be a single group


@pytest.mark.parametrize("blocking", [{"finish": "main"}, {"wait_for_events": "done"}])
def test_a_wake_up_does_not_depend_on_the_time(blocking):
    def wake(before):
        launch = {"enqueue_kernel": "child", "global_size": 1, "event": "done"}
        scenario = PARENT_AND_CHILD | {"host": [{"wait": before}, launch, blocking, launch]}
        commands = clsim.simulate(scenario, device={"latency": {"host_wake": "uniform(1us, 9us)"}}).commands
        return commands["queued_ns"][1] - commands["complete_ns"][0]

    assert 1000 <= wake("1000ns") == wake("1001ns") <= 9000


@pytest.mark.parametrize("device", ["nvidia-h200-cuda", "intel-cpu-runtime", "amd-rocm"])
def test_reading_a_capture_gives_the_captured_pair(device):
    read = []

    def parent(group):
        _, event = yield group.enqueue_kernel("middle", 1, event=True)
        group.capture_event_profiling_info(event)
        yield group.enqueue_kernel("reader", 1, wait_for=[event], args={"event": event})

    def reader(group, event):
        read.append(list(group.read_profiling_info(event)))

    middle = [{"compute": "10us"}, {"enqueue_kernel": "leaf", "global_size": 1}]
    kernels = {"parent": parent, "reader": reader, "middle": middle, "leaf": [{"compute": "7us"}]}
    scenario = {"kernels": {name: {"body": body} for name, body in kernels.items()}}
    result = clsim.simulate(scenario | {"host": [{"enqueue_kernel": "parent", "global_size": 1}]}, device=device)
    assert read == result.captures.tolist()


def test_backlog_takes_effect_under_rounds():
    """Both children are retired by the round at 12 us. The second waits 3 us for the first, then 1 us to complete."""
    body = [{"enqueue_kernel": "child", "global_size": 1, "count": 2, "flags": "wait_kernel"}]
    scenario = PARENT_AND_CHILD | {"kernels": PARENT_AND_CHILD["kernels"] | {"parent": {"body": body}}}
    dispatch = {"policy": "rounds", "round_time": "1us", "backlog": "3us"}
    device = {"compute_units": 2, "latency": {"completion": "1us"}, "dispatch": dispatch}
    assert list(clsim.simulate(scenario, device=device).commands.of("child")["complete_ns"]) == [13_000, 16_000]
