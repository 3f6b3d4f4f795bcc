"""ND-ranges, the names for their geometry, and how many groups fit on a compute unit."""

import pytest
from semantics.support import launches, losses, parent, refusal, run, starts, timeline, times


def seen(expression, size, per="work_item"):
    """The value of an expression for each caller, group by group: each launches a child that lasts that long."""
    step = f"{{enqueue_kernel: slow, global_size: 1, per: {per}, args: {{time: '({expression}) * 1ns'}}}}"
    return run(parent(step, size=size)).commands.of("slow")["end_minus_start_ns"].tolist()


LINE = "global_size: 5, local_size: 2, global_offset: 100"
PLANE = "global_size: [3, 3], local_size: [2, 2], global_offset: [10, 20]"
CUBE = "global_size: [3, 5, 4], local_size: [2, 3, 3]"


@pytest.mark.parametrize(
    ("size", "expression", "expected"),
    [
        (LINE, "global_id", [0, 1, 2, 3, 4]),
        (LINE, "global_id(0)", [100, 101, 102, 103, 104]),
        (LINE, "local_id", [0, 1, 0, 1, 0]),
        (LINE, "group_id", [0, 0, 1, 1, 2]),
        (LINE, "local_size", [2, 2, 2, 2, 1]),
        (LINE, "num_groups * 10 + global_size", [35] * 5),
        (LINE, "global_id(1) + local_id(2) + group_id(1)", [0] * 5),
        (LINE, "global_size(1) * local_size(2) * num_groups(2)", [1] * 5),
        (PLANE, "global_id", [0, 1, 3, 4, 2, 5, 6, 7, 8]),
        (PLANE, "global_id(0)", [10, 11, 10, 11, 12, 12, 10, 11, 12]),
        (PLANE, "global_id(1)", [20, 20, 21, 21, 20, 21, 22, 22, 22]),
        (PLANE, "local_id", [0, 1, 2, 3, 0, 1, 0, 1, 0]),
        (PLANE, "local_id(0)", [0, 1, 0, 1, 0, 0, 0, 1, 0]),
        (PLANE, "local_id(1)", [0, 0, 1, 1, 0, 1, 0, 0, 0]),
    ],
)
def test_what_each_work_item_sees(size, expression, expected):
    assert seen(expression, size) == expected


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("group_id(2) * 100 + group_id(1) * 10 + group_id(0)", [0, 1, 10, 11, 100, 101, 110, 111]),
        ("local_size(0) * 100 + local_size(1) * 10 + local_size(2)", [233, 133, 223, 123, 231, 131, 221, 121]),
        ("local_size", [18, 9, 12, 6, 6, 3, 4, 2]),
        ("global_id", [0, 2, 9, 11, 45, 47, 54, 56]),
        ("global_size * 100 + num_groups * 10 + global_size(1)", [6085] * 8),
    ],
)
def test_three_dimensions_that_do_not_divide_give_eight_shapes(expression, expected):
    assert seen(expression, CUBE, "work_group") == expected


def test_groups_that_only_compute_see_the_same_geometry():
    size = "global_size: [41, 21], local_size: [2, 2]"
    assert times(run(parent("compute: local_size * 1us", size=size), compute_units=1), "end") == [41 * 21]
    # 21 x 11 groups: the sum of x is 11 * 210, and of y 21 * 55.
    text = parent("compute: group_id(0) * 1us + group_id(1) * 1ms", size=size)
    assert times(run(text, compute_units=1), "end") == [2310 + 1_155_000]


@pytest.mark.parametrize(
    ("size", "groups"),
    [
        ("130", 3),
        ("[17, 8]", 3),
        ("[8, 8, 9]", 12),
        ("5", 1),
        ("5, local_size: 64", 1),
        ("[5, 9], local_size: [8, 4]", 3),
    ],
)
def test_groups_per_dimension_round_up_from_the_given_or_default_local_size(size, groups):
    assert run(parent("compute: 1us", size=f"global_size: {size}")).commands["work_groups"].tolist() == [groups]


def test_the_device_chooses_the_default_local_size():
    text = parent("{enqueue_kernel: quick, global_size: [32, 3]}", size="global_size: 32")
    result = run(text, default_local_size=[16, [16, 1], [16, 1, 1]])
    assert result.commands["work_groups"].tolist() == [2, 6]


@pytest.mark.parametrize(
    ("device", "groups"),
    [
        ({"max_work_group_size": 32}, [4, 8]),
        ({"per_compute_unit": {"work_items": 16}}, [8, 16]),
        ({"device_queue": {"max_work_group_size": 16}}, [2, 16]),
    ],
)
def test_a_default_local_size_shrinks_to_what_the_device_allows(device, groups):
    text = parent("{enqueue_kernel: quick, global_size: [16, 16]}", size="global_size: 128")
    assert run(text, **device).commands["work_groups"].tolist() == groups


def test_a_default_local_size_divides_the_range_where_it_must():
    result = run(parent("compute: 1us", size="global_size: 100"), non_uniform_work_groups=False)
    assert result.commands["work_groups"].tolist() == [2]


@pytest.mark.parametrize("size", ["0", "[4, 0]"])
def test_an_empty_range_runs_nothing_and_completes_after_its_dependencies(size):
    text = f"""
        kernels:
          parent:
            body:
              - {{enqueue_kernel: never, global_size: {size}, flags: wait_kernel}}
              - compute: 10us
          never: {{body: [compute: 1s]}}
        host: [{{enqueue_kernel: parent, global_size: 1}}, {{enqueue_kernel: never, global_size: {size}}}]
    """
    assert timeline(run(text)) == [("parent", 0, 10, 10), ("never", 10, 10, 10), ("never", 10, 10, 10)]


WAVES = """
    params: {groups: 12, items: 64, memory: 0, extra: [], used: 0}
    kernels:
      k: {local_memory: memory, registers: used, body: [compute: 10us]}
    host:
      - {enqueue_kernel: k, global_size: groups * items, local_size: items, local_args: extra}  # here
"""


@pytest.mark.parametrize(
    ("params", "unit", "waves"),
    [
        ({}, {}, 6),
        ({}, {"work_groups": 4}, 2),
        ({}, {"work_groups": 6}, 1),
        ({}, {"work_groups": 6, "work_items": 191}, 3),
        ({}, {"work_groups": 6, "work_items": 192}, 2),
        ({"memory": "16KiB"}, {"work_groups": 6, "local_memory": "48KiB"}, 2),
        ({"memory": "16KiB"}, {"work_groups": 6, "local_memory": "48KiB", "local_memory_overhead": 1}, 3),
        ({"memory": "16KiB", "extra": "[4KiB, 5KiB]"}, {"work_groups": 6, "local_memory": "48KiB"}, 6),
        ({"used": 32}, {"work_groups": 6, "registers": 4096}, 3),
    ],
)
def test_the_tightest_limit_of_a_compute_unit_sets_the_number_of_waves(params, unit, waves):
    assert times(run(WAVES, params, compute_units=2, per_compute_unit=unit), "end") == [10 * waves]


@pytest.mark.parametrize(("step", "end"), [("compute: 10us", 10), ("compute: {bytes: 10000}", 40)])
def test_a_kernel_that_gives_no_registers_takes_the_devices_default(step, end):
    unit = {"work_groups": 8, "registers": 64, "default_registers": 16, "default_registers_reading": 64}
    rates = {"bytes_per_device": 8e9, "bytes_per_work_item": 1e9}
    text = parent(step, size="global_size: 4, local_size: 1")
    assert times(run(text, compute_units=1, per_compute_unit=unit, rates=rates), "end") == [end]


def test_a_remainder_group_takes_only_the_room_that_it_needs():
    unit = {"work_groups": 8, "work_items": 10}
    ends = [
        times(
            run(
                parent("compute: 10us", size=f"global_size: {n}, local_size: 4"), compute_units=1, per_compute_unit=unit
            ),
            "end",
        )
        for n in (10, 11)
    ]
    assert ends == [[10], [20]]


def test_a_work_group_needs_its_room_on_one_compute_unit():
    # Half of each unit is taken, so the wide group waits although the device has room for it in all.
    text = parent(
        "{enqueue_kernel: quick, global_size: 100, local_size: 100}",
        "compute: 10us + group_id * 10us",
        size="global_size: 100, local_size: 50",
    )
    result = run(text, compute_units=2, per_compute_unit={"work_groups": 4, "work_items": 100})
    assert starts(result, "quick") == [10]


def test_local_memory_may_depend_on_an_argument():
    text = parent(
        "{enqueue_kernel: tile, global_size: 4, local_size: 1, count: 2, chain: true, args: {kib: 1 + i}}",
        kernels="tile: {local_memory: kib * 1KiB, body: [compute: 10us]}",
    )
    result = run(text, compute_units=1, per_compute_unit={"work_groups": 8, "local_memory": "4KiB"})
    assert timeline(result)[1:] == [("tile", 0, 10, 10), ("tile", 10, 30, 30)]


def test_a_unit_keeps_its_carve_out_until_it_is_empty():
    text = parent(
        "{enqueue_kernel: quick, global_size: 1, local_args: [4KiB]}",
        "{enqueue_kernel: slow, global_size: 64, local_args: [5KiB]}",
        "compute: 7us",
    )
    # Two groups fit on the unit. Two of 4KiB need the parent's carve-out, and two of 5KiB the next.
    unit = {"work_groups": 2, "local_memory": "64KiB", "carve_outs": ["8KiB", "64KiB"]}
    assert starts(run(text, compute_units=1, per_compute_unit=unit)) == [0, 0, 7]
    assert starts(run(text, compute_units=1, per_compute_unit=unit | {"child_carve_out_items": 64})) == [0, 0, 1]


NEVER_FITS = [
    ({"items": 256}, {"per_compute_unit": {"work_items": 128}}, "per_compute_unit.work_items"),
    ({"items": 256}, {"max_work_group_size": 128}, "max_work_group_size"),
    ({"extra": "[33KiB]"}, {"per_compute_unit": {"local_memory": "32KiB"}}, "per_compute_unit.local_memory"),
    ({"extra": "[33KiB]"}, {"max_local_memory": "32KiB"}, "max_local_memory"),
    ({}, {"per_compute_unit": {"registers": 63}}, "per_compute_unit.registers"),
]


@pytest.mark.parametrize(("params", "device", "key"), NEVER_FITS)
def test_a_group_that_can_never_fit_is_bad_input_on_the_host_and_a_failed_call_on_the_device(params, device, key):
    assert key in refusal(WAVES, params | {"used": 1}, **device)
    text = "    params: {items: 64, extra: []}\n" + parent(
        "{enqueue_kernel: k, global_size: items, local_size: items, local_args: extra}", kernels="k: {registers: 1}"
    )
    result = run(text, params, **device)
    assert (result.status, launches(result)["k"]) == ("complete", 0)
    assert [(calls, limit) for calls, _, limit in losses(result)] == [(1, f"device.{key}")]


def test_the_limits_on_children_do_not_bind_the_host():
    limits = {"max_work_group_size": 1, "max_local_memory": 1}
    assert times(run(WAVES, {"memory": "1KiB"}, device_queue=limits), "end") == [10]


@pytest.mark.parametrize(
    ("size", "message"),
    [
        ("5, local_size: 2", "must divide"),
        ("4, local_size: 0", "local size is 0"),
        ("[4, 4], local_size: 2", "2 dimension(s), but local_size has 1"),
        ("[1, 1, 1, 1]", "1 to 3 dimensions"),
    ],
)
def test_a_bad_range_on_the_host_is_bad_input(size, message):
    text = f"kernels: {{k: {{}}}}\nhost: [{{enqueue_kernel: k, global_size: {size}}}]  # here"
    assert message in refusal(text, non_uniform_work_groups=False)


def test_utilisation_is_the_share_of_the_device_held_over_the_makespan():
    unit = {"work_groups": 2, "work_items": 256, "local_memory": "8KiB"}
    result = run(WAVES, {"groups": 5, "memory": "1KiB"}, compute_units=2, per_compute_unit=unit)
    expected = {"compute_units": 3 / 4, "work_groups": 5 / 8, "work_items": 5 / 16, "local_memory": 5 / 32}
    assert result.summary["utilisation"] == pytest.approx(expected)
