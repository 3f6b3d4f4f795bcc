"""From launch trees to scenarios, judged by timelines worked out by hand."""

import numpy as np
import pytest
from recorder.dumps import dump, launch

import clsim
from clsim.infer.trees import plain, repeats
from clsim.infer.trees.needs import queue_needs
from clsim.infer.trees.replay import Replay
from clsim.infer.trees.times import from_clock
from clsim.infer.trees.work import GroupTimes, as_runs
from clsim.trace.forest import HOST, NEVER, Call, Forest
from clsim.trace.groups import TimedTrees

MS = 1_000_000
MARKER, OPEN_SIZE = 1 << 8, 1 << 16


def forest(*rows):
    """Each row is a kernel, its parent, the (start, end) of each work-group, and more columns by name."""
    names = "group", "item", "flags", "kind", "called", "returned", "released", "is_open"
    columns = {name: np.array([more.get(name, 0) for *_, more in rows]) for name in names}
    counts = np.array([len(groups) for _, _, groups, _ in rows])
    start, end = np.array([span for _, _, groups, _ in rows for span in groups]).T
    return Forest(
        path="",
        has_clock=True,
        kernel=[row[0] for row in rows],
        parent=np.array([row[1] for row in rows]),
        dimensions=np.ones(len(rows), int),
        global_size=np.array([[count, 1, 1] for count in counts]),
        local_size=np.ones((len(rows), 3), int),
        groups=counts,
        wait_lists=[more.get("waits", ()) for *_, more in rows],
        captured=np.array([more.get("pair", (-1, -1)) for *_, more in rows]),
        start=start,
        end=end,
        **columns,
    )


def flat(*trees):
    """Roots with no children, whose work-groups take these times."""
    return forest(*(("root", HOST, [(0, time) for time in times], {"pair": (sum(times),) * 2}) for times in trees))


@pytest.fixture
def imported(tmp_path):
    def scenario(*contents):
        paths = [tmp_path / f"{number}.rec" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content)
        return clsim.import_trace(paths, tmp_path / "app.yaml")

    return scenario


def of_times(times, units=1):
    return dump(
        [launch("root", groups=len(times), pair=(9, 9))], [(0, k, 1, 1 + t) for k, t in enumerate(times)], units=units
    )


def whole(result, **settings):
    return int(clsim.simulate(result.files[0], set=settings).commands["complete_ns"].max())


def test_a_clock_reading_is_taken_out_of_each_group_and_each_call():
    calls = [("child", 0, [(900, 1000)], {"called": at, "returned": at + 200}) for at in (100, 500)]
    work = from_clock(forest(("root", HOST, [(0, 800)], {}), *calls), reading_ns=20)
    assert work.amounts.tolist() == [800 - 2 * 200 - 3 * 20, 80, 80]


def test_a_preempted_group_is_marked_and_can_be_put_back(imported):
    result = imported(of_times([66_000] * 19 + [27_800_000]))
    one = {"device.per_compute_unit.work_groups": 1}
    assert whole(result, **one) == 20 * 66_000
    assert whole(result, **one, **{"params.keep_preempted": 1}) == 19 * 66_000 + 27_800_000
    assert any("1 work-group(s)" in note and "pre-empted" in note for note in result.notes)


@pytest.mark.parametrize("size", [2, 32])
def test_it_is_put_back_whatever_local_size_the_device_chooses(imported, size):
    groups = [(0, k, 1, 1 + (28 * MS if k == 13 else 64_000)) for k in range(20)]
    result = imported(dump([launch("root", groups=20, flags=OPEN_SIZE, pair=(9, 9))], groups, units=1))
    settings = {"device.default_local_size": f"[[{size}], [1, 1], [1, 1, 1]]", "device.per_compute_unit.work_groups": 1}
    assert whole(result, **settings, **{"params.keep_preempted": 1}) == 19 * 64_000 + 28 * MS


@pytest.mark.parametrize(
    ("trees", "lost", "marked"),
    [
        ([[MS] * 9 + [5 * MS]], [4 * MS], [4 * MS]),
        ([[MS] * 9 + [5 * MS]], [np.nan], []),  # Five times is too little to judge by alone.
        ([[MS] * 9 + [50 * MS]], [MS], []),  # The threads did not lose that much.
        ([[MS] * 19 + [50 * MS]] * 2, [np.nan] * 2, []),  # It is as slow each time.
    ],
)
def test_a_slow_group_is_believed_unless_there_is_evidence(trees, lost, marked):
    recorded = flat(*trees)
    work = repeats.without_preemption(recorded, from_clock(recorded), np.array(lost, float))
    assert ([] if work.preempted is None else work.preempted[work.preempted > 0].tolist()) == marked


def test_repeated_recordings_are_merged_group_by_group(imported):
    result = imported(of_times([100, 900]), of_times([700, 200]), of_times([110, 210]))
    assert whole(result, **{"device.per_compute_unit.work_groups": 1}) == 110 + 210


def fitted(recorded, plain_ns, cpu_ns=np.nan, **device):
    unknown = np.full(len(plain_ns), np.nan)
    trees = TimedTrees(
        recorded, np.array(plain_ns, float), np.full(len(plain_ns), cpu_ns), unknown, unknown, is_cpu=True
    )
    model = clsim.load_device(device)
    found = plain.plain_work([trees], model)
    return Replay(recorded, found.work, model.changed(found.device)).wholes().tolist(), found


def test_a_rehearsed_tree_is_scaled_to_the_untouched_time_with_the_devices_overheads():
    wholes, found = fitted(flat([3000, 9000]), [5000], latency={"work_group": "500ns"})
    assert wholes == [5000] and found.work.amount.round().tolist() == [1000, 3000] and not found.warnings


def test_a_tree_of_very_many_groups_is_fitted_on_fewer():
    wholes, found = fitted(
        flat(np.tile([100, 300], 40_000)), [10 * MS], compute_units=2, latency={"work_group": "50ns"}
    )
    # Each of two units runs 40,000 groups in 10 ms, so a group takes 250 ns with its overhead.
    assert found.work.amount.mean() == pytest.approx(200, rel=0.01) and wholes == [pytest.approx(10 * MS, rel=0.01)]


def test_a_tree_gets_no_more_work_than_its_threads_had_time_for():
    wholes, found = fitted(flat([3000, 9000]), [40_000], cpu_ns=4000)
    assert wholes == [4000] and any("slowed by something else" in note for note in found.notes)


def test_one_slow_run_among_repeats_and_one_that_was_not_timed_follow_the_others():
    assert fitted(flat(*[[2000]] * 4), [9000, 1000, 1000, np.nan])[0] == [1000] * 4


def test_overheads_that_the_program_beat_are_lowered():
    wholes, found = fitted(flat([3000, 3000]), [2000], latency={"work_group": "4us"})
    assert wholes == [pytest.approx(2000, rel=0.01)] and found.device == {"latency.work_group": "500ns"}


def test_the_queue_needs_count_ancestors_and_unreleased_events():
    # `a` is alive until its child ends at 50, `b` is made at 30, and the marker is made after both are over.
    needs = queue_needs(
        forest(
            ("root", HOST, [(0, 70)], {}),
            ("a", 0, [(10, 20)], {"called": 5, "released": NEVER}),
            ("leaf", 1, [(40, 50)], {"called": 15}),
            ("b", 0, [(31, 35)], {"called": 30, "released": 32}),
            ("", 0, [], {"kind": Call.MARKER, "called": 60, "returned": 61, "released": 62, "waits": (1,)}),
        )
    )
    assert needs == (3, 2, 4, 3)


def test_an_event_is_handed_down_to_the_grandchild_that_waits_for_it():
    recorded = forest(
        ("root", HOST, [(0, 0)], {}),
        ("slow", 0, [(0, 500)], {}),
        ("middle", 0, [(0, 10)], {}),
        ("late", 2, [(0, 30)], {"waits": (1,)}),
    )
    work = as_runs(recorded, from_clock(recorded))
    assert Replay(recorded, work, clsim.load_device({"compute_units": 4})).wholes().tolist() == [530]


def test_the_host_can_launch_a_tree_level_by_level(imported):
    # The root makes `a` and then `b`, which waits for `a` and so for its two leaves. Each takes 100 ns.
    calls = [
        launch("a", event=1, call=(5, 5)),
        launch("b", waits=1, call=(5, 5)),
        *[launch("leaf", 1, call=(5, 5))] * 2,
    ]
    result = imported(dump([launch("root", pair=(1, 1)), *calls], [(k, 0, 5, 105) for k in range(5)], [(2, 1)]))
    settings = {"params.from_host": True, "device.latency.host_wake": "1us", "device.device_queue.queues": 0}
    commands = clsim.simulate(result.files[0], set=settings).commands
    kernels = commands["kind"] == "kernel"
    assert list(commands["kernel"][kernels]) == ["root", "a", "leaf", "b"] and not commands["depth"].any()
    assert list(commands["kernel"][~kernels]) == ["level_sizes"] * 3
    assert commands["start_ns"][kernels].tolist() == [0, 1100, 2200, 3300]
    assert commands["work_groups"][kernels].tolist() == [1, 1, 2, 1]


@pytest.mark.parametrize(("size", "groups"), [(2, 16), (8, 4), (12, 3), (32, 1)])
def test_groups_of_an_open_size_divide_the_recorded_work_and_calls(imported, size, groups):
    launches = [
        launch("root", groups=4, flags=OPEN_SIZE, pair=(1, 1)),
        *(launch("leaf", group=g, call=(1, 1)) for g in (0, 3)),
    ]
    result = imported(dump(launches, [*((0, g, 1, 1201) for g in range(4)), (1, 0, 1, 1), (2, 0, 1, 1)], units=1))
    settings = {"device.default_local_size": f"[[{size}], [1, 1], [1, 1, 1]]", "device.per_compute_unit.work_groups": 1}
    commands = clsim.simulate(result.files[0], set=settings).commands
    assert commands["work_groups"].tolist() == [groups, 1, 1] and commands["end_ns"][0] == 4800


def test_many_markers_are_replaced_by_what_they_wait_for(imported):
    calls, waits = [], []
    for k in range(70):
        calls += [launch("link", event=2 * k + 1, waits=int(k > 0), call=(5, 5))]
        calls += [launch("", groups=0, flags=MARKER, event=2 * k + 2, waits=1, call=(5, 5))]
        waits += [(2 * k + 1, 2 * k)] * (k > 0) + [(2 * k + 2, 2 * k + 1)]
    groups = [(0, 0, 5, 5), *((2 * k + 1, 0, 5, 105) for k in range(70))]
    result = imported(dump([launch("root", pair=(1, 1)), *calls], groups, waits, units=70))
    assert whole(result) == 7000 and any("70 markers" in note for note in result.notes)


def test_groups_that_share_rows_keep_their_sum_and_one_that_stands_out_keeps_its_own():
    even = np.tile([10, 30], 65_536)
    skewed = np.append(np.full(131_071, 10), 250_000)
    recorded = flat(even, skewed)
    work = as_runs(recorded, GroupTimes(recorded.end, np.zeros(2, int)))
    assert Replay(recorded, work, clsim.load_device({})).wholes().tolist() == [even.sum(), skewed.sum()]
    wide = clsim.load_device({"compute_units": 1024})
    assert Replay(recorded, work, wide).wholes().tolist() == [128 * 20, 127 * 10 + 250_000]
