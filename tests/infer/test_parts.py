"""Picking a part of a trace, repeating it, and merging several runs."""

import pytest
from timelines import HEADER, Torch, makespan, timeline

import clsim
from clsim.cli import main
from clsim.errors import InputError
from clsim.readers.measurements import read_measurements


def training(waits=True):
    """Three steps of 200 us. Each works for 10 us, launches `a` and `b`, and waits for them. `a` gets faster."""
    trace = Torch()
    for step, time in enumerate((120, 100, 80)):
        now = 200 * step
        trace.mark(f"[train] Step#{step}", now, now + 200).launch("a", now + 10, now + 15, now + 15 + time)
        trace.launch("b", now + 20, now + 16 + time, now + 46 + time)
        if waits:
            trace.call("cudaDeviceSynchronize", now + 22, now + 50 + time)
    return trace


@pytest.mark.parametrize(
    ("part", "time"),
    [
        ({"range": "[train] Step#1"}, 100),
        ({"range": "Step"}, 80),
        ({"range": "[train]*#?:1"}, 120),
        ({"window": "200us..0.4ms"}, 100),
        ({"window": "..150us"}, 120),
        ({"window": "400us.."}, 80),
    ],
)
def test_a_part_has_its_own_commands_and_measurements(part, time, imported, form, tmp_path):
    scenario = imported(training(), measured=tmp_path / "m.csv", **part)
    assert timeline(scenario) == [("a", 5, 5 + time), ("b", 6 + time, 36 + time)]
    measured = read_measurements(tmp_path / "m.csv")
    assert [row[2:5] for row in measured.rows] == [("a", 1, time * 1000), ("b", 1, 30_000)]
    assert measured.whole["", 0].ns == (36 + time) * 1000


def test_a_repeated_range_keeps_the_hosts_work_at_both_its_ends(imported, form):
    scenario = imported(training(), range="Step#1", repeat=10)
    assert makespan(scenario) == 9 * 200 + 136
    assert makespan(scenario, {"kernels.a.scale": 0.5, "params.repeats": 100}) == 99 * 150 + 86


def test_repeats_of_a_range_without_a_wait_run_ahead_of_the_device(imported, form):
    scenario = imported(training(waits=False), range="Step#1", repeat=10)
    assert makespan(scenario, {"kernels.a.scale": 0.5}) == 9 * 200 + 86
    assert makespan(scenario, {"kernels.a.scale": 4}) == 5 + 10 * 432 - 1


def test_each_repeat_waits_for_its_own_events(imported, form):
    scenario = imported(HEADER + "a,1,0,5,105,1,1\nb,2,1,107,117,1,1\n", repeat=2)
    assert timeline(scenario)[2:] == [("a", 122, 222), ("b", 224, 234)]


def test_a_wait_for_what_is_left_out_does_not_become_a_fixed_time(imported):
    trace = Torch().launch("earlier", 0, 5, 1005).mark("step", 10, 30).launch("k", 20, 1006, 1106)
    assert makespan(imported(trace, range="step")) == 105
    assert "1 command(s) that are left out ran beside this part" in imported.notes


def test_a_trace_names_its_ranges(imported):
    imported(training())
    assert "--range picks one of the ranges that it marks: '[train] Step#0', " in imported.notes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"range": "test"}, r"no marked range .* 'test'\s+It has: '\[train\] Step#0'"),
        ({"range": "Step:4"}, "3 range.s. match 'Step'"),
        ({"window": "1s.."}, "no kernel starts in the window 1s..\\s+.* at 486us"),
        ({"window": "5..9"}, "unit"),
        ({"window": "5us"}, "not FROM..TO"),
        ({"window": "9us..5us"}, "ends before it begins"),
        ({"window": "0..9us", "range": "Step"}, "cannot both"),
        ({"repeat": 0}, "at least one repeat"),
    ],
)
def test_a_part_that_does_not_exist_is_refused(options, message, imported):
    with pytest.raises(InputError, match=message):
        imported(training(), **options)


def test_the_command_passes_its_options_on(tmp_path):
    (tmp_path / "trace").write_text(str(training()))
    arguments = ["--range", "Step#1", "--repeat", "3", "--no-guesses", "--together"]
    assert main(["import", str(tmp_path / "trace"), "-o", str(tmp_path / "app.yaml"), *arguments]) == 0
    assert makespan(tmp_path / "app.yaml") == 2 * 200 + 136


def run_of(a, pause, b):
    return (
        Torch()
        .launch("a", 0, 5, 5 + a)
        .stream_sync(1, 6 + a, 1)
        .launch("b", 5 + a + pause, 10 + a + pause, 10 + a + pause + b)
    )


def test_each_time_of_repeated_runs_is_its_own_median(imported, form, tmp_path):
    scenario = imported(run_of(100, 900, 30), run_of(700, 20, 10), run_of(110, 10, 20), measured=tmp_path / "m.csv")
    assert timeline(scenario) == [("a", 5, 115), ("b", 140, 160)]
    assert [row.run for row in read_measurements(tmp_path / "m.csv").rows] == [0, 0, 1, 1, 2, 2]


def test_the_runs_of_a_table_are_merged_too_and_a_scenario_can_be_picked(imported):
    rows = "x,0,k,0,1\ny,0,k,0,10\ny,1,k,0,90\ny,2,k,0,20\n"
    assert timeline(imported("scenario,run,kernel,start_us,end_us\n" + rows, scenario="y")) == [("k", 0, 20)]
    with pytest.raises(InputError, match="no scenario 'z'"):
        imported("scenario,run,kernel,start_us,end_us\n" + rows, scenario="z")


def test_traces_of_different_programs_are_not_merged(imported):
    with pytest.raises(InputError, match="no further run of the program"):
        imported(run_of(100, 10, 10), HEADER + "other,0,0,1,2,1,1\n")


def test_no_two_scenarios_share_a_table(tmp_path):
    names = ["app.v1", "app.v2", "a+b.yaml", "a b.yaml", "a_b.yaml", "app", "app.yaml", "app.yml", "é" * 120]
    for time, name in enumerate(names, 1):
        rows = (f"k,0,0,{n * n * time},{(n + 1) ** 2 * time},1,1\n" for n in range(101))
        (tmp_path / "trace").write_text(HEADER + "".join(rows))
        clsim.import_trace(tmp_path / "trace", tmp_path / name)
    assert [makespan(tmp_path / name) for name in names] == [101**2 * time for time in range(1, len(names) + 1)]
    assert (tmp_path / "app.calls.csv").exists()
