"""Kernel bodies that are Python generators."""

import inspect

import numpy as np
import pytest
from semantics.support import POLICIES, launches, starts, timeline, times

import clsim

STEPS = {
    "quick": {"body": [{"compute": "1us"}]},
    "slow": {"args": {"time": "10us"}, "body": [{"compute": "time"}]},
    "nest": {"body": [{"compute": "2us"}, {"enqueue_kernel": "slow", "global_size": 1}]},
}


def run(body, kernels=(), launch=(), scenario=(), seed=0, **device):
    """The host launches `body`, which may launch STEPS and `kernels`."""
    described = {
        "kernels": {"parent": {"body": body}, **STEPS, **{name: {"body": b} for name, b in dict(kernels).items()}},
        "host": [{"enqueue_kernel": "parent", "global_size": 1, **dict(launch)}],
        **dict(scenario),
    }
    return clsim.simulate(described, device={"compute_units": 64, **device}, seed=seed)


def refusal(body, **keys):
    """The message of the error that a body must raise, on its line that ends in `# here`."""
    with pytest.raises(clsim.InputError) as raised:
        run(body, **keys)
    lines, first = inspect.getsourcelines(body)
    assert raised.value.place.file == __file__
    assert lines[raised.value.place.line - first].rstrip().endswith("# here")
    return str(raised.value)


def test_a_body_enqueues_captures_and_reads():
    values = []

    def body(group):
        yield group.compute(3000)
        code, event = yield group.enqueue_kernel("nest", 1, event=True)
        group.capture_event_profiling_info(event)
        yield group.compute("20us")
        values.extend([code, group.read_profiling_info(event)])

    result = run(body)
    assert timeline(result) == [("parent", 0, 23, 23), ("nest", 3, 5, 15), ("slow", 5, 15, 15)]
    assert (values, result.captures.tolist()) == ([0, (2000, 12_000)], [[2000, 12_000]])


BUSY_DEVICE = {
    "compute_units": 2,
    "compute_scale": 1.1,
    "per_compute_unit": {"work_groups": 2, "local_memory": "4KiB"},
    "latency": dict.fromkeys(["enqueue", "launch", "dependency", "work_group", "start", "end", "completion"], "700ns"),
    "enqueue_calls": {"appended": "100ns", "unit_contention": "50ns"},
    "rates": {"flops_per_compute_unit": 1e9, "bytes_per_device": 1e9, "flops_latency": "300ns"},
}


@pytest.mark.parametrize("policy", POLICIES)
def test_a_body_gives_the_timeline_of_the_same_steps(policy):
    steps = [
        {"compute": "(group_id + 1) * 2us"},
        {"create_user_event": "go"},
        {
            "enqueue_kernel": "nest",
            "global_size": 3,
            "local_size": 2,
            "per": "work_group",
            "wait_for": "go",
            "event": "a",
        },
        {"enqueue_marker": "m", "wait_for": "a"},
        {"enqueue_kernel": "quick", "global_size": 1, "per": "work_group", "wait_for": "m", "flags": "wait_work_group"},
        {
            "enqueue_kernel": "slow",
            "global_size": 4,
            "local_size": 1,
            "local_args": ["3KiB"],
            "count": 2,
            "flags": "wait_kernel",
        },
        {"capture_event_profiling_info": "a"},
        {"set_user_event_status": "go"},
        {"compute": {"flops": 5000, "bytes": 2000}},
    ]

    def body(group):
        yield group.compute((group.group_id + 1) * 2000)
        go = group.create_user_event()
        _, a = yield group.enqueue_kernel("nest", 3, 2, wait_for=[go], event=True)
        _, m = yield group.enqueue_marker([a])
        yield group.enqueue_kernel("quick", 1, wait_for=[m], flags="wait_work_group")
        for _ in range(0 if group.group_id else 2):
            yield group.enqueue_kernel("slow", 4, 1, local_args=[3072], flags="wait_kernel")
        group.capture_event_profiling_info(a)
        group.set_user_event_status(go)
        yield group.compute(flops=5000, bytes=2000)

    keys = {"launch": {"global_size": 5, "local_size": 1}, "dispatch": {"policy": policy}, **BUSY_DEVICE}
    written, generated = run(steps, **keys), run(body, **keys)
    stamps = ("queued", "submit", "start", "end", "complete")
    assert timeline(generated, stamps) == timeline(written, stamps)
    assert generated.captures.tolist() == written.captures.tolist()
    assert launches(generated) == {"parent": 1, "quick": 5, "slow": 7, "nest": 5}


def test_a_group_knows_its_place_its_arguments_and_the_params():
    seen = []

    def body(group, label):
        yield group.enqueue_kernel("child", np.array([3, 2]), (2, 2), args={"label": label + 1})

    def child(group, label):
        seen.append((label, group.params["n"], group.depth, group.group_id, group.local_size))
        assert (group.num_groups, group.global_size) == ((2, 1), (3, 2))

    run(body, {"child": child}, launch={"args": {"label": "2 * n"}}, scenario={"params": {"n": 3}})
    assert seen == [(7, 3, 1, 0, (2, 2)), (7, 3, 1, 1, (1, 2))]


def test_a_body_passes_values_an_offset_and_a_queue_to_a_kernel_of_steps():
    def body(group):
        yield group.enqueue_kernel("slow", 1, args={"time": np.int64(4000)}, queue="other")
        yield group.enqueue_kernel("shifted", 1, 1, global_offset=6)

    result = run(
        body, {"shifted": [{"compute": "global_id(0) * 1us"}]}, scenario={"device_queues": ["default", "other"]}
    )
    assert times(result, "end") == [0, 4, 6]
    assert result.commands["queue"].tolist() == ["main", "other", "default"]


@pytest.mark.parametrize(("debug", "full"), [(False, -101), (True, -161)])
def test_a_failed_call_gives_its_code_and_no_event(debug, full):
    answers = []

    def body(group):
        answers.append((yield group.enqueue_kernel("slow", 1)))
        answers.append((yield group.enqueue_kernel("slow", 1, event=True)))

    result = run(body, scenario={"build_options": {"debug": debug}}, device_queue={"size": 1, "command_size": 1})
    assert (answers, result.failed_enqueues) == ([(0, None), (full, None)], 1)


def test_an_event_is_valid_until_it_is_destroyed():
    valid = []

    def body(group):
        _, event = yield group.enqueue_kernel("quick", 1, event=True)
        valid.extend([group.is_valid_event(None), group.is_valid_event(group.create_user_event())])
        group.retain_event(event)
        yield group.compute("2us")
        for _ in range(2):
            group.release_event(event)
            valid.append(group.is_valid_event(event))

    run(body, device_queue={"events": 1})
    assert valid == [False, False, True, False]


def test_a_leak_is_reported_at_the_line_that_made_the_event():
    def body(group):
        group.leak_event((yield group.enqueue_kernel("quick", 1, event=True)).event)

    (warning,) = run(body).summary["warnings"]
    assert f"test_python_bodies.py:{body.__code__.co_firstlineno + 1}" in warning


@pytest.mark.parametrize("wrap", [lambda e: [e], lambda e: (e,), lambda e: [None, e], lambda e: [e, None]])
def test_events_that_are_passed_to_a_child_outlive_the_parents_group(wrap):
    def body(group):
        _, event = yield group.enqueue_kernel("quick", 1, event=True)
        yield group.enqueue_kernel("child", 1, args={"events": wrap(event)})

    def child(group, events):
        yield group.compute("5us")
        yield group.enqueue_kernel("slow", 1, wait_for=events)

    assert starts(run(body, {"child": child}), "slow") == [5]


def test_a_failure_passes_up_from_a_body():
    def body(group):
        yield group.enqueue_kernel("child", 1)

    assert run(body, {"child": lambda group: group.fail(-9)}).commands["code"].tolist() == [-9, -9]


def test_a_user_event_that_a_body_never_sets_is_a_deadlock():
    def body(group):
        yield group.enqueue_kernel("quick", 1, wait_for=[group.create_user_event()])

    assert "test_python_bodies.py" in run(body).summary["deadlock"][0]


def test_seeds_and_drawn_times_differ_by_group_and_call_but_not_by_device():
    def drawn(**keys):
        seeds = []

        def body(group):
            seeds.append(group.seed)
            for _ in range(2):
                yield group.enqueue_kernel("child", 1)

        def child(group):
            seeds.append(group.seed)
            yield group.compute("uniform(0, 1s)")

        result = run(body, {"child": child}, launch={"global_size": 3, "local_size": 1}, **keys)
        return set(seeds), set(result.commands.of("child")["end_minus_start_ns"].tolist())

    seeds, lengths = drawn()
    assert (len(seeds), len(lengths)) == (9, 6)
    assert drawn(compute_units=1, dispatch={"policy": "work_stealing"}) == (seeds, lengths)
    assert not drawn(seed=1)[0] & seeds


def forgets_to_yield(group):
    group.enqueue_kernel("quick", 1)  # here
    yield group.compute(1)


def never_yields(group):
    group.compute(1)  # here


def misspells_a_kernel(group):
    yield group.enqueue_kernel("quik", 1)  # here


def misspells_a_flag(group):
    yield group.enqueue_kernel("quick", 1, flags="wait_kernal")  # here


def misspells_a_queue(group):
    yield group.enqueue_kernel("quick", 1, queue="defualt")  # here


def misspells_an_argument(group):
    yield group.enqueue_kernel("slow", 1, args={"tiem": 5})  # here


def computes_backwards(group):
    yield group.compute(-1)  # here


def computes_without_a_unit(group):
    yield group.compute("20")  # here


def halves_a_work_item(group):
    yield group.enqueue_kernel("quick", 2.5)  # here


def asks_for_no_event(group):
    _, event = yield group.enqueue_kernel("quick", 1)
    group.capture_event_profiling_info(event)  # here


def reads_too_early(group):
    _, event = yield group.enqueue_kernel("quick", 1, event=True)
    group.capture_event_profiling_info(event)
    group.read_profiling_info(event)  # here


def waits_for_the_whole_answer(group):
    answer = yield group.enqueue_kernel("quick", 1, event=True)
    yield group.enqueue_kernel("quick", 1, wait_for=[answer])  # here


def leaves_out_an_argument(group):
    yield group.enqueue_kernel("needy", 1)  # here


MISTAKES = {
    forgets_to_yield: "must be yielded",
    never_yields: "must be yielded",
    misspells_a_kernel: "Did you mean 'quick'?",
    misspells_a_flag: "Did you mean 'wait_kernel'?",
    misspells_a_queue: "Did you mean 'default'?",
    misspells_an_argument: "Did you mean 'time'?",
    computes_backwards: "negative",
    computes_without_a_unit: "needs a unit",
    halves_a_work_item: "not a whole number",
    asks_for_no_event: "event=True",
    reads_too_early: "too early",
    waits_for_the_whole_answer: "expected an event",
    leaves_out_an_argument: "'needy' needs the argument 'n'",
}


@pytest.mark.parametrize(("body", "message"), MISTAKES.items())
def test_a_mistake_in_a_body_is_reported_at_its_line(body, message):
    kernels = {"parent": {"body": body}, **STEPS, "needy": {"args": ["n"], "body": [{"compute": "n * 1us"}]}}
    assert message in refusal(body, scenario={"kernels": kernels})


def test_arguments_that_do_not_fit_a_body_are_bad_input_and_its_own_exceptions_pass_through():
    with pytest.raises(clsim.InputError, match="do not fit"):
        run(lambda group: None, launch={"args": {"n": 1}})
    with pytest.raises(ZeroDivisionError):
        run(lambda group: (yield group.compute(1 // group.depth)))
