"""What the device is told to do, read back from the table."""

from collections import Counter
from pathlib import Path

import pytest
from fake_hardware import CPU, CUDA, HOST_ONLY

import clsim
from clsim.measuring.cuda_runner import check_plan
from clsim.measuring.plan import Action, Program
from clsim.measuring.planner import make_plan
from clsim.measuring.source import generate

EVERYTHING = Path(__file__).with_name("everything.yaml")
LEAF = {"enqueue_kernel": "leaf", "global_size": 1}


def scenario(*body, size=1, local=1, host=(), leaf=(), **more):
    kernels = {"root": {"body": list(body)}, "leaf": {"body": list(leaf)}}
    launch = {"enqueue_kernel": "root", "global_size": size, "local_size": local}
    return clsim.load({"kernels": kernels, "host": [launch, *host], **more})


def planned(source, hardware=CPU, **draws):
    program = Program()
    return make_plan(source, hardware, program, **draws), program


def rows(plan, program, id):
    call, _ = plan.call(id)
    width = program.bodies[call.body].width
    return plan.table[call.rows : call.rows + width * (call.last_row + 1)].reshape(-1, width).tolist()


def test_recursion_passes_its_arguments_down():
    plan, program = planned(clsim.load(EVERYTHING, name="recursion"))
    assert Counter(rows(plan, program, id)[0][0] for id in range(15)) == {8000: 1, 4000: 2, 2000: 4, 1000: 8}
    assert [origin.parent for origin in plan.origins] == [-1, 0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6]


@pytest.mark.parametrize(("seed", "run"), [(0, 0), (0, 3), (7, 1)])
def test_the_draws_are_the_simulators(seed, run):
    from clsim.studies.simulate import run_once

    source = scenario(
        LEAF | {"per": "work_item", "count": "poisson(n)", "args": {"extra": "uniform(0, 1us)"}},
        size=6,
        local=3,
        host=[{"repeat": 2, "do": [LEAF | {"args": {"extra": "exponential(1us)"}}]}],
        leaf=[{"compute": "extra + lognormal(5us, 0.5)"}],
        params={"n": "uniform(2, 4)"},
    )
    plan, program = planned(source, seed=seed, run=run)
    times = [rows(plan, program, id)[0][0] for id, origin in enumerate(plan.origins) if origin.kernel == "leaf"]
    leaves = run_once(source, seed, run).commands.of("leaf")
    assert len(set(times)) > 5
    assert sorted(times) == sorted(leaves["end_ns"] - leaves["start_ns"])


def test_groups_that_are_alike_share_a_row():
    assert rows(*planned(scenario({"compute": "3us"}, size=10**9)), 0) == [[3000]]
    first, others = rows(*planned(scenario({"compute": "3us"}, LEAF, size=10**9)), 0)
    assert first[1] < first[2] and others == [3000, 0, 0]


def test_groups_that_differ_have_their_own_rows():
    steps = {"let": {"n": "group_id + 1"}}, {"compute": "n * 1us"}, {"compute": "5us", "if": "n == 2"}
    assert rows(*planned(scenario(*steps, size=3)), 0) == [[1000, 0], [2000, 5000], [3000, 0]]


def test_a_late_group_that_enqueues_is_not_missed():
    plan, _ = planned(scenario(LEAF | {"per": "work_group", "if": "group_id == 7"}, size=9))
    assert [(origin.kernel, origin.group) for origin in plan.origins[1:]] == [("leaf", 7)]


def test_work_is_shared_among_the_work_items_and_scaled():
    source = clsim.load(
        scenario({"compute": {"flops": 400, "bytes": 80}}, size=8, local=4), set={"kernels.root.scale": 2}
    )
    plan, program = planned(source)
    assert rows(plan, program, 0) == [[25, 0, 2, 2, 0]]  # 100 rounds of 8 flops and 10 reads of 16 bytes, by four
    assert plan.reads == 20


def test_an_event_counts_the_calls_that_name_it():
    plan, _ = planned(clsim.load(EVERYTHING, name="device-events"))
    calls = [plan.call(id) for id in range(1, len(plan.origins))]
    assert [(Action(call.action).name, named, call.uses) for call, named in calls] == [
        ("CREATE_EVENT", [], 3),
        ("KERNEL", [1], 2),
        ("KERNEL", [1, 2], 1),
        ("MARKER", [2, 3], 1),
        ("KERNEL", [], 0),
        ("KERNEL", [4], 0),
        ("SET_EVENT", [1], 0),
    ]


def test_an_omitted_local_size_is_the_simulated_devices():
    plan, _ = planned(scenario(LEAF | {"global_size": [64, 4]}))
    assert plan.call(1)[0].local_size == (8, 4)


@pytest.mark.parametrize("hardware", [CPU, CUDA])
def test_names_never_reach_the_code(hardware):
    name = '*/ "}\nkernel void evil() {'
    source = clsim.load(
        {"name": name, "kernels": {name: {"body": [{"compute": "1us"}]}}, "host": [LEAF | {"enqueue_kernel": name}]}
    )
    plan, program = planned(source, hardware)
    assert plan.kernel_names == [name] and "evil" not in generate(program, hardware)


@pytest.mark.parametrize(
    ("body", "host", "hardware", "line", "words"),
    [
        ("{fail: -1}", "flush:", CPU, 5, "a kernel that fails"),
        ("{compute: 5s}", "flush:", CPU, 5, "4.29 s"),
        ("{enqueue_kernel: leaf, global_size: 1, queue: other}", "flush:", CPU, 5, "other than 'default'"),
        ("{enqueue_kernel: leaf, global_size: 2048, local_size: 2048}", "flush:", CPU, 5, "max_work_group_size"),
        ("{enqueue_kernel: leaf, global_size: 1, local_args: [1MiB]}", "flush:", CPU, 5, "max_local_memory"),
        ("{enqueue_kernel: leaf, global_size: 1}", "flush:", HOST_ONLY, 5, "does not report"),
        ("{compute: 0}", "{enqueue_kernel: leaf, global_size: 5, local_size: 2}", HOST_ONLY, 8, "must divide"),
        ("{compute: 0}", "{enqueue_kernel: leaf, global_size: 1, delay: 1us}", CPU, 8, "'delay'"),
        ("{compute: 0}", "{enqueue_transfer: up, time: 1us}", CPU, 8, "given as a time"),
        ("{compute: 0}", "{arrivals: a, count: 2, interval: 1us, do: [{wait: 1us}]}", CPU, 8, "'arrivals'"),
        ("{compute: 0}", "{set_default_device_queue: other}", CPU, 8, "default device queue"),
        ("{create_user_event: e}, {enqueue_marker: m, wait_for: [e]}", "flush:", CPU, 5, "deadlocks"),
        ("{create_user_event: e}, {set_user_event_status: e, status: -1}", "flush:", CPU, 5, "event that fails"),
    ],
)
def test_a_refusal_names_its_line(tmp_path, body, host, hardware, line, words):
    path = tmp_path / "s.yaml"
    path.write_text(
        "device_queues: [default, other]\nkernels:\n  leaf: {body: []}\n  root:\n"
        f"    body: [{body}]\nhost:\n  - {{enqueue_kernel: root, global_size: 1}}\n  - {host}\n"
    )
    with pytest.raises(clsim.InputError, match=words) as caught:
        planned(clsim.load(path), hardware)
    assert caught.value.place[:2] == (str(path), line)


def test_endless_recursion_meets_a_limit(monkeypatch):
    monkeypatch.setenv("CLSIM_MAX_MEASURED_ENTRIES", "100")
    with pytest.raises(clsim.InputError, match="more than 100 calls"):
        planned(scenario({"enqueue_kernel": "root", "global_size": 1, "if": "depth >= 0"}))


TAIL, CHAIN = {"flags": "wait_kernel"}, {"count": 2, "chain": True}


@pytest.mark.parametrize(
    ("steps", "is_same"),
    [
        ([{"per": "work_item", "count": 2}], True),
        ([CHAIN | {"per": "work_group"}, {}], True),
        ([TAIL], True),
        ([TAIL | CHAIN], True),
        ([TAIL | {"count": 2}], False),
        ([TAIL | {"per": "work_group"}], False),
        ([{}, TAIL], False),
        ([TAIL, {}], False),
        ([{"flags": "wait_work_group"}], False),
        ([CHAIN, CHAIN], False),
        ([CHAIN | {"per": "work_item"}], False),
        ([{"event": "e"}, {"wait_for": ["e"]}], False),
    ],
)
def test_cuda_runs_only_what_its_streams_order_as_opencl_does(steps, is_same):
    plan, _ = planned(scenario(*(LEAF | step for step in steps), size=4, local=2), CUDA)
    if is_same:
        check_plan(plan)
    else:
        with pytest.raises(clsim.InputError, match="with CUDA"):
            check_plan(plan)
