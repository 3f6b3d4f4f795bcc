"""From a recording to a scenario, judged by timelines worked out by hand."""

import json

import pytest
from recorder.dumps import dump, launch

import clsim
from clsim.cli import main
from clsim.readers.measurements import read_measurements

WAIT_KERNEL, WAIT_WORK_GROUP = 1, 2

# The root's two groups work for 100 and 300 ns. The second spends 50 ns more in a call, after its first 100.
TREE = dump(
    [launch("root", groups=2, pair=(350, 550)), launch("child", group=1, call=(1100, 1150), pair=(400, 400))],
    [(0, 0, 1000, 1100), (0, 1, 1000, 1350), (1, 0, 1150, 1550)],
)


@pytest.fixture
def imported(tmp_path):
    def scenario(content, name="run", **options):
        (tmp_path / "run.rec").write_bytes(content)
        return clsim.import_trace(tmp_path / "run.rec", tmp_path / f"{name}.yaml", **options)

    return scenario


def timeline(result, **settings):
    commands = clsim.simulate(result.files[0], set=settings).commands
    return list(zip(*(commands[name].tolist() for name in ("kernel", "start_ns", "end_ns")), strict=True))


def untimed(*calls, groups=1):
    """A root that takes no time, with calls given as a kernel's name and its options. Each child takes 100 ns."""
    launches = [
        launch("root", groups=groups, pair=(1, 1)),
        *(launch(name, call=(5, 5), **more) for name, more in calls),
    ]
    times = [(0, group, 5, 5) for group in range(groups)] + [(k + 1, 0, 5, 105) for k in range(len(calls))]
    return launches, times


@pytest.mark.parametrize(
    ("settings", "root_end", "child"),
    [
        ({}, 300, (100, 500)),
        ({"device.latency.enqueue": "50ns"}, 350, (150, 550)),
        ({"params.flags": "wait_kernel"}, 300, (300, 700)),
        ({"device.compute_units": 1}, 400, (400, 800)),
        ({"params.scale": 0.5}, 150, (50, 250)),
    ],
)
def test_the_scenario_holds_causes_not_start_times(imported, settings, root_end, child):
    assert timeline(imported(TREE), **settings) == [("root", 0, root_end), ("child", *child)]


def test_what_the_device_adds_is_not_counted_twice(imported):
    device = {"compute_units": 2, "compute_scale": 2, "latency": {"enqueue": "50ns", "launch": "uniform(0, 0ns)"}}
    assert timeline(imported(TREE, device=device)) == [("root", 0, 350), ("child", 150, 550)]


def test_a_device_file_stays_the_base(imported, tmp_path):
    (tmp_path / "my device.yaml").write_text("compute_units: 1\nlatency: {enqueue: 7ns}")
    result = imported(TREE, name="it's mine, #1", device=tmp_path / "my device.yaml")
    (tmp_path / "my device.yaml").write_text("compute_units: 1\nlatency: {enqueue: 9ns}")
    assert timeline(result)[0] == ("root", 0, 409)


def test_a_key_that_was_cleared_from_the_base_stays_cleared(imported):
    device = clsim.load_device("intel-cpu-runtime").changed({"dispatch.policy": None})
    assert clsim.load(imported(TREE, device=device).files[0]).device.dispatch.policy == "first_come"


def test_intels_cpu_runtime_is_recognised(imported):
    result = imported(dump([launch("root", pair=(9, 9))], device="Xeon (Intel(R) OpenCL)", units=48))
    device = clsim.load(result.files[0]).device
    assert (device.compute_units, device.dispatch.policy) == (48, "work_stealing")


def test_times_from_a_cpu_are_marked_on_another_device(imported):
    result = imported(dump([launch("root", pair=(9, 9))], device="Xeon (Intel(R) OpenCL)"))
    warnings = clsim.simulate(result.files[0], device="nvidia-h200-cuda").summary["warnings"]
    assert any("intel-cpu-runtime" in each and "nvidia-h200-cuda" in each for each in warnings)


def test_a_dump_takes_the_options_of_any_import(imported):
    roots = [launch("root", pair=(100, 100), call=(at, at + 100)) for at in (0, 1000)]
    content = dump(roots, [(0, 0, 1, 101), (1, 0, 1001, 1101)], hosts=2)
    assert timeline(imported(content)) == [("root", 0, 100), ("root", 1000, 1100)]
    assert timeline(imported(content), **{"params.host_scale": 0}) == [("root", 0, 100), ("root", 100, 200)]
    assert len(timeline(imported(content, window="500ns..2us", repeat=3))) == 3


def test_an_unknown_device_holds_as_many_groups_as_were_seen_at_once(imported):
    result = imported(dump([launch("root", groups=8, pair=(9, 9))], [(0, k, 1, 10) for k in range(8)]))
    assert timeline(result) == [("root", 0, 9)]
    assert any("does not describe Test device" in note for note in result.notes)


def test_calls_that_overlap_count_once_and_stay_with_their_work_items(imported):
    calls = [launch("child", item=item, call=(10, 50 + item), pair=(1, 1)) for item in range(3)]
    groups = [(0, 0, 0, 72), *((k, 0, 60, 61) for k in (1, 2, 3))]
    result = imported(dump([launch("root"), *calls], groups, units=4))
    assert timeline(result, **{"device.latency.enqueue": "40ns"}) == [("root", 0, 70), *[("child", 50, 51)] * 3]


def test_a_chain_is_one_step(imported):
    launches, groups = untimed(*[("link", {"event": k + 1, "waits": int(k > 0)}) for k in range(40)])
    result = imported(dump(launches, groups, [(k + 1, k) for k in range(1, 40)], units=64))
    assert timeline(result)[1:] == [("link", 100 * k, 100 * k + 100) for k in range(40)]
    assert result.files[0].read_text().partition("\nhost:")[0].count("enqueue_kernel: link") == 1


def test_each_wait_list_keeps_exactly_its_own_events(imported):
    # The first `b` waits for two `a`, `c` for that `b`, and the last `a` and `b` for nothing.
    calls = [("a", {"event": 1}), ("a", {"event": 2}), ("b", {"event": 3, "waits": 2}), ("b", {}), ("a", {})]
    launches, groups = untimed(*calls, ("c", {"waits": 1}))
    groups[2] = 2, 0, 5, 205
    groups[5] = 5, 0, 5, 905
    result = imported(dump(launches, groups, [(3, 1), (3, 2), (6, 3)], units=8))
    expected = [("a", 0, 100), ("a", 0, 200), ("b", 200, 300), ("b", 0, 100), ("a", 0, 900), ("c", 300, 400)]
    assert timeline(result)[1:] == expected


def test_groups_may_call_in_different_orders_and_with_different_flags(imported):
    calls = [("a", {}), ("b", {"flags": WAIT_KERNEL}), ("b", {"group": 1, "flags": WAIT_KERNEL}), ("a", {"group": 1})]
    launches, groups = untimed(*calls, ("b", {"group": 2, "flags": WAIT_WORK_GROUP}), groups=3)
    groups[0], groups[2] = (0, 0, 5, 55), (0, 2, 5, 25)
    result = imported(dump(launches, groups, units=8))
    assert sorted(timeline(result))[:5] == [("a", 0, 100)] * 2 + [("b", 20, 120)] + [("b", 50, 150)] * 2
    changed = timeline(result, **{"params.a_flags": "wait_kernel"})
    assert [row for row in changed if row[0] == "a"] == [("a", 50, 150)] * 2


def test_host_launches_follow_each_other_whatever_their_names(imported):
    launches = [launch("flags", pair=(10, 10)), launch("flags", groups=2), launch("null", local_bytes=8)]
    result = imported(dump(launches, [(0, 0, 0, 10), (1, 0, 50, 70), (1, 1, 50, 80), (2, 0, 90, 95)], hosts=3))
    assert timeline(result) == [("flags", 0, 10), ("flags", 10, 40), ("null", 40, 45)]
    assert any("back to back on one queue" in note for note in result.notes)


def test_what_is_left_out_is_said_in_the_file_too(imported):
    calls = [launch("lost", groups=0, result=-101, call=(1, 2)), launch("idle", groups=0, call=(2, 3))]
    launches = [launch("root", pair=(9, 9)), *calls, launch("late", waits=1, call=(3, 4))]
    result = imported(dump(launches, [(0, 0, 1, 10), (3, 0, 20, 30)], [(3, 42)]))
    assert timeline(result) == [("root", 0, 6), ("late", 0, 10)]
    for said in ("FAILED (1 with code -101)", "1 launch(es) never ran", "1 wait(s) for a marker"):
        assert said in " ".join(result.notes) and said in result.files[0].read_text()


def test_without_a_clock_times_are_worked_back_from_the_pairs(imported):
    # Each kernel's groups take two waves, and each group costs the device 100 ns: 400 and 900 ns are their own.
    launches = [launch("root", groups=4, pair=(1000, 3000)), launch("child", groups=4, flags=1, pair=(2000, 2000))]
    result = imported(dump(launches), device={"compute_units": 2, "latency": {"work_group": "100ns"}})
    assert timeline(result, **{"device.latency.work_group": 0}) == [("root", 0, 800), ("child", 800, 2600)]
    assert any("There was no clock" in note for note in result.notes)


def test_a_recording_without_any_time_is_refused(imported, tmp_path):
    with pytest.raises(clsim.InputError, match="no clock and no captured pair"):
        imported(dump([launch("root", pair=(9, 9)), launch("child")], device="CPU (Intel(R) OpenCL)"))
    assert [path.name for path in tmp_path.iterdir()] == ["run.rec"]


def test_a_device_that_cannot_enqueue_is_refused(imported):
    with pytest.raises(clsim.InputError, match="no device-side enqueue"):
        imported(TREE, device={"device_queue": {"queues": 0}})


def test_the_measurements_are_the_captured_pairs(imported, tmp_path):
    children = [launch("child", pair=pair) for pair in ((10, 20), (30, 60), (0, 0))]
    imported(dump([launch("root", pair=(50, 90)), *children]), measured=tmp_path / "measured.csv")
    for source in ("run.rec", "measured.csv"):
        measurements = read_measurements(tmp_path / source)
        assert [row[2:6] for row in measurements.rows] == [("root", 1, 50, 90), ("child", 2, 20, 40)]
        assert list(measurements.whole.values()) == [(90, "root")]
    assert read_measurements(tmp_path / "run.rec").set_aside == {"never written": 1}


def test_a_dump_goes_through_import_and_validate(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "run.rec").write_bytes(TREE)
    assert main(["import", "run.rec", "-o", "run.yaml", "--measured", "m.csv"]) == 0
    for measured in ("run.rec", "m.csv"):
        gate = ["validate", "run.yaml", measured, "--max-error", "1%", "--json"]
        assert main([*gate, "--set", "device.latency.enqueue=50ns"]) == 0
        capsys.readouterr()
        assert main(gate) == 1  # the ideal device lacks the 50 ns of the call
        values = json.loads(capsys.readouterr().out)["values"]
        pairs = [(each["predicted_ns"], each["measured_ns"]) for each in values]
        assert pairs == [(300, 350), (500, 550), (400, 400), (400, 400)]
