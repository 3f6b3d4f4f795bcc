"""The launch structures of the Khronos conformance suite's `device_execution` tests, under every policy.

The suite checks memory. Here each check is restated as the order that it depends on, and a count of children.
"""

import numpy as np
import pytest
from semantics.support import POLICIES, run

#: A queue of the largest size, and the smallest pool of events that the specification allows.
QUEUE = {"size": "8MiB", "max_size": "8MiB", "command_size": 128, "events": 1024}


@pytest.fixture(params=POLICIES)
def policy(request):
    return request.param


def conforming(text, policy, children, params=None, **device):
    """The commands of a run in which every call succeeds, and stamps and parents are in order."""
    result = run(text, params, device_queue=QUEUE, dispatch={"policy": policy}, **device)
    commands = result.commands
    assert (result.status, result.failed_enqueues, result.summary["leaked_events"]) == ("complete", 0, 0)
    assert (np.diff([commands[f"{s}_ns"] for s in ("queued", "submit", "start", "end", "complete")], axis=0) >= 0).all()
    assert ((commands["depth"] > 0) & (commands["kind"] == "kernel")).sum() == children
    assert (of_parents(commands, "complete_ns") >= commands["complete_ns"][commands["depth"] > 0]).all()
    return result


def of_parents(commands, column):
    return commands[column][commands["parent"][commands["depth"] > 0]]


def start_after_their_parents_end(result):
    commands = result.commands
    return (commands["start_ns"][commands["depth"] > 0] >= of_parents(commands, "end_ns")).all()


def block(*steps, b="[compute: 1us]", queues="[default]"):
    """Each of 256 work-items takes these steps. Each one's A takes a time of its own."""
    body = "".join(f"      - {{{step}, per: work_item}}\n" if step else "      - compute: 5us\n" for step in steps)
    return (
        f"device_queues: {queues}\nhost: [{{enqueue_kernel: P, global_size: 256, local_size: 16}}]\nkernels:\n"
        f"  A: {{args: [item], body: [compute: 1us + item * 100ns]}}\n  B: {{body: {b}}}\n  P:\n    body:\n{body}"
    )


A, B = "enqueue_kernel: A, args: {item: global_id}", "enqueue_kernel: B, global_size: 1"
PAUSE, CREATE, SET = "", "create_user_event: U", "set_user_event_status: U"
GATED = f"{A}, global_size: 1, wait_for: [U], event: a"
SET_AT = 5000


@pytest.mark.parametrize(
    ("keys", "children"),
    [
        pytest.param("global_size: 1", 256, id="simple_block"),
        pytest.param("global_size: 1, local_args: [40]", 256, id="local_arg1"),
        pytest.param("global_size: 1, local_args: [40, 160]", 256, id="local_arg2"),
        pytest.param("global_size: 4 * 256, local_size: 256", 256, id="work_group_size"),
        pytest.param("global_size: 4 * 32, local_size: 32", 256, id="preferred_multiple"),
        pytest.param("global_size: 256, count: 2", 512, id="barrier"),
    ],
)
def test_blocks_that_wait_for_the_kernel(policy, keys, children):
    text = block(f"{A}, {keys}, flags: wait_kernel", PAUSE)
    assert start_after_their_parents_end(conforming(text, policy, children, max_work_group_size=256))


WAIT_LISTS = {
    "wait_list": (GATED, "retain_event: a", f"{B}, wait_for: [a], event: b", "release_event: [a, a, b]"),
    "wait_list_and_local_arg": (f"{GATED}, local_args: [40]", f"{B}, wait_for: [a], event: b", "release_event: b"),
    "marker_with_block_event": (GATED, "enqueue_marker: m, wait_for: [a]", f"{B}, wait_for: [m], event: b"),
    "marker_with_user_event": ("enqueue_marker: m, wait_for: [U]", f"{B}, wait_for: [m], event: b"),
    "marker_with_mixed_events": (GATED, "enqueue_marker: m, wait_for: [U, a]", f"{B}, wait_for: [m], event: b"),
    "block_with_mixed_events": (GATED, "enqueue_marker: m, wait_for: [a]", f"{B}, wait_for: [U, a, m]"),
}


@pytest.mark.parametrize(
    ("name", "order", "events"),
    [
        ("wait_list", ["A", "B"], 768),
        ("wait_list_and_local_arg", ["A", "B"], 768),
        ("marker_with_block_event", ["A", "(marker)", "B"], 1024),
        ("marker_with_user_event", ["(marker)", "B"], 768),
        ("marker_with_mixed_events", ["A", "(marker)", "B"], 1024),
        ("block_with_mixed_events", ["A", "(marker)", "B"], 768),
    ],
)
def test_blocks_and_markers_behind_a_user_event(policy, name, order, events):
    result = conforming(block(CREATE, *WAIT_LISTS[name], PAUSE, SET), policy, 512 if "A" in order else 256)
    commands, free_from = result.commands, SET_AT
    for kernel in order:  # the k-th command of each name is the k-th work-item's
        rows = commands["kernel"] == kernel
        assert rows.sum() == 256
        assert (commands["start_ns"][rows] >= free_from).all()
        free_from = commands["complete_ns"][rows]
    assert result.summary["peaks"]["device_events"] == events


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(
            block(
                f"{A}, global_size: 1, event: a",
                f"{B}, wait_for: [a], args: {{given: a}}",
                b="[capture_event_profiling_info: given, read_profiling_info: given, release_event: given]",
            ),
            id="after_execution",
        ),
        pytest.param(
            block(
                CREATE,
                GATED,
                "capture_event_profiling_info: a",
                SET,
                f"{B}, wait_for: [a], args: {{given: a}}, event: b",
                "release_event: [U, a, b]",
                b="[read_profiling_info: given]",
            ),
            id="before_execution",
        ),
    ],
)
def test_capturing_profiling_information(policy, text):
    own, whole = conforming(text, policy, 512).captures.T
    assert own.tolist() == [1000 + 100 * item for item in range(256)]
    assert (whole >= own).all()


def test_children_on_extra_device_queues_gate_one_on_the_default_queue(policy):
    text = block(
        CREATE,
        f"{GATED}, queue: one",
        f"{GATED}, queue: two",
        f"{B}, wait_for: [a]",
        PAUSE,
        SET,
        queues="[default, one, two]",
    )
    commands = conforming(text, policy, 768).commands
    gated, last = commands.of("A"), commands.of("B")
    assert (gated["start_ns"] >= SET_AT).all()
    for queue in ("one", "two"):
        assert (last["start_ns"] >= gated["complete_ns"][gated["queue"] == queue]).all()


FLAG_CHAINS = """
    params: {by_group: false, gated: false, memory: []}
    kernels:
      level:
        body:
          - let: {extends: group_id == chain or (by_group and depth == 0)}
          - {create_user_event: U, if: gated and extends}
          - enqueue_kernel: level
            if: extends and depth < 27
            per: work_group
            global_size: 256
            local_size: 16
            local_args: memory
            flags: wait_work_group if by_group else wait_kernel
            wait_for: [U]
            args: {chain: group_id}
          - set_user_event_status: U
          - release_event: U
          - compute: (group_id + 1) * 1us
    host: [{enqueue_kernel: level, global_size: 256, local_size: 16, args: {chain: 0}}]
"""
VARIATIONS = pytest.mark.parametrize(
    "params",
    [{}, {"gated": True}, {"memory": 64}, {"gated": True, "memory": 64}],
    ids=["simple", "event", "local", "event_local"],
)


@VARIATIONS
def test_a_chain_of_28_levels_that_wait_for_the_kernel(policy, params):
    result = conforming(FLAG_CHAINS, policy, 27, params)
    assert start_after_their_parents_end(result)
    assert result.commands["complete_ns"][0] == 28 * 16_000


@VARIATIONS
def test_a_chain_for_each_group_that_waits_for_that_group(policy, params):
    commands = conforming(
        FLAG_CHAINS, policy, 432, params | {"by_group": True}, per_compute_unit={"work_groups": 16}
    ).commands
    chain = [-1, *range(16)]
    for above in commands["parent"][17:]:
        chain.append(chain[above])
    group_ends = of_parents(commands, "start_ns") + (np.array(chain[1:]) + 1) * 1000
    assert (commands["start_ns"][1:] >= group_ends).all()
    assert policy == "rounds" or (commands["start_ns"][1:] == group_ends).all()


NESTED = """
    params: {{shapes: {shapes}, groups: {groups}}}
    kernels:
      level:
        body:
          - let: {{L: budget - 1}}
          - enqueue_kernel: level
            if: L >= 0 and ({who})
            per: {per}
            global_size: shapes[(global_id + L) % len(shapes)]
            local_size: groups[(global_id + L) % len(shapes)]
            flags: wait_kernel
            args: {{budget: L}}
          - compute: 1us
    host: [{{enqueue_kernel: level, global_size: 64, args: {{budget: {budget}}}}}]
"""


def nested(who, shapes, budget):
    """Groups are one work-item wide but for the last dimension, where they mostly leave a remainder."""
    groups = [[1] * (len(shape) - 1) + [shape[-1] * 3 // 5 + 1] for shape in shapes]
    per = "kernel" if who == ORIGIN else "work_item"
    return NESTED.format(shapes=shapes, groups=groups, who=who, per=per, budget=budget)


def everywhere(condition):
    return " and ".join(f"({condition.format(d=d)})" for d in range(3))


ORIGIN = "global_id == 0"
LOWER_HALF = everywhere("global_size({d}) == 1 or global_id({d}) < global_size({d}) // 2")
SMALL = everywhere("global_id({d}) <= L")
SMALL_AND_EVEN = everywhere("global_id({d}) <= L and global_id({d}) % 2 == 0")


HUGE = [[262144], [64, 4096], [64, 64, 64]]
MIXED = [[512], [8, 64], [8, 8, 8]]
TREES = {
    "nested_single": ("global_id == 1", [[3]], 4),
    "nested_some_eq": ("global_id < global_size // 2", [[10]], 4992),
    "nested_some_diff": ("global_id % 2 and global_id <= L", [[10]], 6),
    "nested_all_eq": ("true", [[4]], 5440),
    "nested_all_diff": ("global_id <= L", [[10]], 64),
    "1D_single": (ORIGIN, HUGE[:1], 3),
    "2D_single": (ORIGIN, HUGE[1:2], 3),
    "3D_single": (ORIGIN, HUGE[2:], 3),
    "mix_single": (ORIGIN, HUGE, 3),
    "1D_some_eq": ("global_id % 8 == 0", [[128]], 2184),
    "2D_some_eq": (LOWER_HALF, [[4, 4]], 672),
    "3D_some_eq": (LOWER_HALF, [[4, 4, 4]], 2336),
    "mix_some_eq": (LOWER_HALF, [[32], [2, 16], [2, 4, 4]], 3244),
    "1D_some_diff": (SMALL_AND_EVEN, [[512]], 6),
    "2D_some_diff": (SMALL_AND_EVEN, [[8, 8]], 6),
    "3D_some_diff": (SMALL_AND_EVEN, [[8, 8, 8]], 6),
    "mix_some_diff": (SMALL_AND_EVEN, MIXED, 6),
    "1D_all_eq": ("true", [[8]], 4672),
    "2D_all_eq": ("true", [[2, 2]], 1344),
    "3D_all_eq": ("true", [[2, 2, 2]], 4672),
    "mix_all_eq": ("true", [[8], [2, 4], [2, 2, 2]], 4672),
    "1D_all_diff": (SMALL, [[512]], 15),
    "2D_all_diff": (SMALL, [[8, 64]], 27),
    "3D_all_diff": (SMALL, [[8, 8, 8]], 51),
    "mix_all_diff": (SMALL, MIXED, 31),
}


#: The trees of thousands take turns at the policies, to keep the tests quick.
TREE_CASES = [
    (name, policy)
    for k, (name, (_, _, children)) in enumerate(TREES.items())
    for policy in (POLICIES if children < 2000 else [POLICIES[k % 4]])
]


@pytest.mark.parametrize(("name", "policy"), TREE_CASES)
def test_nested_blocks_and_work_group_sizes(name, policy):
    who, shapes, children = TREES[name]
    budget = 4 if name.startswith("nested") else 3
    assert start_after_their_parents_end(conforming(nested(who, shapes, budget), policy, children))


RANGES = """
    params: {{size: {size}}}
    kernels:
      P: {{body: [{{enqueue_kernel: A, global_size: size, flags: wait_kernel{keys}}}]}}
      A:
        body:
          - enqueue_kernel: index
            global_size: 1
            per: work_item
            args: {{code: global_id(0) + 100 * global_id(1) + 10000 * global_id(2)}}
      index: {{body: [compute: code * 1ns]}}
    host: [{{enqueue_kernel: P, global_size: 1}}]
"""


@pytest.mark.parametrize("size", [[71], [11, 9], [5, 3, 7]], ids=["1d", "2d", "3d"])
@pytest.mark.parametrize("form", ["glo", "loc", "ofs"])
def test_every_index_of_a_range_runs_exactly_once(policy, size, form):
    local, offset = [4, 2, 3][: len(size)], [7, 0, 2][: len(size)] if form == "ofs" else [0] * len(size)
    keys = {"glo": "", "loc": f", local_size: {local}", "ofs": f", local_size: {local}, global_offset: {offset}"}[form]
    result = conforming(RANGES.format(size=size, keys=keys), policy, 1 + np.prod(size))
    expected = [np.dot(np.add(index, offset), [1, 100, 10_000][: len(size)]) for index in np.ndindex(*size)]
    assert sorted(result.commands.of("index")["end_minus_start_ns"]) == sorted(expected)


def test_profiling_chains_of_each_depth(policy):
    text = """
        kernels:
          link:
            body:
              - compute: 1us
              - {enqueue_kernel: link, global_size: 1, flags: wait_kernel, if: depth < levels, args: {levels: levels}}
        host: [{enqueue_kernel: link, global_size: 1, count: 10, args: {levels: i}}]
    """
    commands = conforming(text, policy, sum(range(10))).commands
    assert (commands["complete_ns"] - commands["end_ns"])[:10].tolist() == list(range(0, 10_000, 1000))


def test_an_in_order_host_queue_orders_the_children_of_its_kernels(policy):
    text = """
        kernels:
          K1: {body: [{enqueue_kernel: A, global_size: 256, local_size: 1}]}
          K2: {body: [{enqueue_kernel: B, global_size: 256, flags: wait_kernel}]}
          A: {body: [compute: 100us]}
          B: {body: [compute: 1us]}
        host:
          - create_user_event: go
          - {enqueue_kernel: K1, global_size: 1, wait_for: [go]}
          - {enqueue_kernel: K2, global_size: 1}
          - wait: 5us
          - set_user_event_status: go
    """
    commands = conforming(text, policy, 2).commands
    assert commands.of("A")["end_ns"] == commands.of("K2")["start_ns"] == commands.of("B")["start_ns"] == 405_000


def test_four_host_queues_share_one_device_queue(policy):
    text = """
        params: {names: [a, b, c, d]}
        queues: [a, b, c, d]
        kernels:
          P: {body: [{enqueue_kernel: A, global_size: 1, per: work_item, flags: wait_kernel}, compute: time]}
          A: {body: [compute: 1us]}
        host:
          - enqueue_kernel: P
            global_size: 256
            local_size: 16
            count: 4
            queue: names[i]
            args: {time: (i + 1) * 5us}
    """
    result = conforming(text, policy, 1024)
    assert start_after_their_parents_end(result)
    assert result.summary["peaks"]["device_commands"] == 1024


@pytest.mark.parametrize(("size", "slots"), [("", 128), ("size: 15KiB", 120), ("size: 256KiB", 2048)])
def test_queues_of_the_preferred_a_smaller_and_the_largest_size(policy, size, slots):
    text = f"""
        device_queues: {{default: {{{size}}}}}
        kernels: {{P: {{body: [{{enqueue_kernel: A, global_size: 1, count: {slots} + 1}}]}}, A: {{}}}}
        host: [{{enqueue_kernel: P, global_size: 1}}]
    """
    result = run(
        text, device_queue={"size": "16KiB", "max_size": "256KiB", "command_size": 128}, dispatch={"policy": policy}
    )
    assert (result.summary["capacities"]["device_commands"], result.failed_enqueues) == (slots, 1)
