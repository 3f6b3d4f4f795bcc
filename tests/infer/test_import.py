"""The program of samples/ is described in traces/test_formats.py."""

import random
from pathlib import Path

import pytest
import yaml
from timelines import HEADER, timeline

import clsim
from clsim.cli import main
from clsim.infer import scenario_files
from clsim.readers.measurements import read_measurements

SAMPLES = Path(__file__).parents[1] / "traces" / "samples"


def long_trace(kernel):
    """Its times differ, so that they need a table."""
    return HEADER + "".join(f"{kernel},0,{10 * n},{10 * n + 1},{10 * n + 2 + n % 7},1,1\n" for n in range(101))


@pytest.mark.parametrize("name", sorted(path.name for path in SAMPLES.iterdir()))
def test_every_format_replays_its_timeline(name, imported, form):
    origin = 5 if name in ("rocprofv3.csv", "nvprof.csv", "nsys.csv") else 0
    replayed = [(start + origin, end + origin) for _, start, end in timeline(imported(SAMPLES / name))]
    assert replayed == [(5, 15), (16, 46), (47, 67), (85, 135)]


def test_another_device_moves_everything_that_depends_on_it(imported, form):
    # 64 groups of 64 took two waves on 4 units of 512 work-items, and take one on 8. The shift still follows the
    # scale on the other queue by 1 us, the host works for 13 us after its wait, and the launch takes 5 us.
    assert timeline(imported(SAMPLES / "kineto.json"), compute_units=8)[1:] == [
        ("scale", 16, 31),
        ("shift", 32, 42),
        ("scale", 60, 85),
    ]


def test_the_scenario_holds_causes_in_plain_steps(imported):
    document = yaml.safe_load(imported(SAMPLES / "kineto.json").read_text())
    assert document["device"]["latency"] == {"host_arrival": "5us", "host_order": "1us", "host_dependency": "1us"}
    assert document["host"][4:8] == [
        {
            "enqueue_kernel": "shift",
            "global_size": [256, 16],
            "local_size": [16, 4],
            "args": {"time": "10us"},
            "queue": "q1",
            "wait_for": "scale_done[0]",
        },
        {"wait": "2us * host_scale"},
        "finish",
        {"wait": "13us * host_scale"},
    ]


def test_a_host_that_did_not_wait_is_not_made_to(imported, form):
    text = (SAMPLES / "kineto.json").read_text().replace("cudaDeviceSynchronize", "cudaGetDevice")
    assert timeline(imported(text), compute_units=8)[3] == ("scale", 85, 110)


def test_a_host_that_waited_for_one_queue_goes_on_beside_the_other(imported, form):
    text = (SAMPLES / "kineto.json").read_text().replace('"dur": 62', '"dur": 42').replace('"dur": 20,', '"dur": 90,')
    # It waited for the first scale until 46 us and worked for 34 us. That scale now ends at 31 us.
    assert timeline(imported(text), compute_units=8)[3][1] == 31 + 34 + 5


def test_compilation_is_a_delay_of_the_first_launch_only(imported, form):
    scenario = imported(HEADER + "k,0,0,67000,67030,64,64\nk,0,1,67031,67061,64,64\n")
    assert timeline(scenario) == [("k", 67000, 67030), ("k", 67031, 67061)]
    assert clsim.load(scenario).device.get("latency.host_arrival") == 0
    assert "k was free to start for 67ms" in imported.notes


def test_a_kernel_of_unknown_size_follows_the_devices_size_both_ways(imported):
    scenario = imported(SAMPLES / "pocl.log")
    durations = [end - start for units in (16, 64) for _, start, end in timeline(scenario, compute_units=units)[1:2]]
    assert durations == [60, 15]
    assert "unknown size" in imported.notes


def test_the_user_may_know_the_devices_size(imported):
    device = {"compute_units": 2, "per_compute_unit": {"work_groups": 1}}
    scenario = imported(HEADER + "k,0,0,0,40,512,64\n", device=device)  # 8 groups in 4 waves of 10 us
    assert timeline(scenario, compute_units=3) == [("k", 0, 30)]


def test_commands_that_overlap_in_one_queue_get_queues_of_their_own(imported, form):
    rows = "a,0,0,0,100,1,1\nb,0,1,10,30,1,1\nc,0,2,99,120,1,1\n"
    assert timeline(imported(HEADER + rows)) == [("a", 0, 100), ("b", 10, 30), ("c", 99, 120)]


def test_an_overlap_that_is_an_artefact_does_not_add_up(imported):
    rows = "a,0,0,0,10,1,1\nb,0,0,9,20,1,1\nc,0,0,25,30,1,1\n"
    assert timeline(imported(HEADER + rows)) == [("a", 0, 10), ("b", 10, 21), ("c", 25, 30)]


@pytest.mark.parametrize("seed", range(4))
def test_kernels_that_share_a_full_device_in_any_order_replay(seed, imported, form):
    draw, ends, queued, rows = random.Random(seed), [0] * 4, 0, []
    for number in range(40):
        queue, size = draw.randrange(4), draw.choice([64, 256, 1024])
        queued += draw.randrange(2, 30) if number else 0
        start = max(queued + 5, ends[queue] + 1)
        ends[queue] = start + draw.randrange(10, 150)
        rows.append((f"k{number}", queue, queued, start, ends[queue], size << draw.randrange(12), size))
    replayed = sorted(timeline(imported(HEADER + "".join(",".join(map(str, row)) + "\n" for row in rows))))
    expected = [stamp for row in sorted(rows) for stamp in row[3:5]]
    assert [stamp for row in replayed for stamp in row[1:]] == pytest.approx(expected, abs=0.5)


def test_children_are_enqueued_by_their_parents(imported):
    scenario = imported(
        "id,parent,kernel,start_us,end_us,global_size\n"
        "1,,root,0,10,1\n2,1,child,5,35,1\n3,2,leaf,20,27,1\n4,1,leaf,6,9,1\n5,,root,36,40,1\n"
    )
    commands = clsim.simulate(scenario).commands
    found = sorted(zip(commands["kernel"], commands["depth"], commands["end_minus_start_ns"] / 1000, strict=True))
    assert found == [("child", 1, 30), ("leaf", 1, 3), ("leaf", 2, 7), ("root", 0, 4), ("root", 0, 10)]


def test_each_device_becomes_a_scenario_that_matches_its_measurements(imported, tmp_path, form):
    text = (SAMPLES / "rocprofv3.csv").read_text().replace('"Agent 4",2', '"Agent 5",2')
    scenarios = clsim.load_all(imported(text, measured=tmp_path / "m.csv"))
    assert [(each.name, list(each.kernels)) for each in scenarios] == [("device0", ["scale"]), ("device1", ["shift"])]
    rows = read_measurements(tmp_path / "m.csv").rows
    assert [row[:5] for row in rows] == [("device0", 0, "scale", 2, 40000), ("device1", 0, "shift", 1, 20000)]


def test_names_from_a_trace_stay_names(imported, form):
    names = ["no", "null", "time", "name", "i", "q0", "1e3", "ядро", '"x\nhost: []\u2028#: {"', "'=cmd()", "total"]
    rows = "".join(f"{name},0,{k},{k},{k + 1},1,1\n" for k, name in enumerate(names))
    found = [name for name, _, _ in timeline(imported(HEADER + rows))]
    assert found == ["no", "null", "time", "name", "i", "q0", "kernel_1e3", "ядро", "x_host", "cmd", "total"]


def test_a_runs_commands_are_measurements_and_a_timeline(imported, tmp_path):
    assert main(["run", str(imported(SAMPLES / "pocl.log")), "--commands", str(tmp_path / "c.csv")]) == 0
    measured = read_measurements(tmp_path / "c.csv")
    assert [row[2:6] for row in measured.rows] == [("scale", 2, 40000, 40000), ("shift", 1, 20000, 20000)]
    assert list(measured.whole.values()) == [(135000, None)]
    assert timeline(imported(tmp_path / "c.csv"))[2] == ("shift", 47, 67)


def test_a_table_of_stamps_validates_the_scenario_made_from_it(imported, tmp_path):
    scenario = imported("kernel,start_ns,end_ns\nblur-x,10,1010\nvoid add<float>(int),2000,4000\n")
    values = clsim.validate(scenario, tmp_path / "trace").summary["values"]
    assert [(each["kernel"], each["measured_ns"], each["error"]) for each in values] == [
        ("blur_x", 1000, 0),
        ("add", 2000, 0),
    ]


def test_a_queue_at_a_low_address_is_not_taken_for_a_host_thread(imported):
    event = '{"ph":"X","pid":"7","tid":"31234560","name":"%s","ts":%d,"dur":5},\n'
    scenario = imported("[\n" + event % ("k", 10) + event % ("clEnqueueReadBuffer", 16))
    assert timeline(scenario) == [("k", 0, 5), ("clEnqueueReadBuffer", 6, 11)]


def test_a_json_object_that_was_cut_between_events_says_so(imported):
    imported('{"traceEvents":[\n{"ph":"X","cat":"kernel","name":"k","pid":0,"tid":7,"ts":5,"dur":3},\n')
    assert "never closed" in imported.notes
    imported(SAMPLES / "kineto.json")
    assert "never closed" not in imported.notes


def test_an_interrupted_import_leaves_the_earlier_one_as_it_was(imported, tmp_path, monkeypatch):
    def outputs():
        return {path.name: path.read_text() for path in tmp_path.iterdir() if path.name != "trace"}

    def interrupt(*arguments):
        raise KeyboardInterrupt

    imported(long_trace("k"), measured=tmp_path / "m.csv")
    before = outputs()
    monkeypatch.setattr(scenario_files, "write_csv", interrupt)
    with pytest.raises(KeyboardInterrupt):
        imported(long_trace("other"), measured=tmp_path / "m.csv")
    assert outputs() == before


class TestCommand:
    def test_it_says_what_it_wrote_and_assumed(self, tmp_path, capsys):
        scenario, measured = tmp_path / "app.yaml", tmp_path / "m.csv"
        arguments = ["-o", str(scenario), "--measured", str(measured), "--set", "device.compute_units=6"]
        assert main(["import", str(SAMPLES / "nvprof.csv"), *arguments]) == 0
        out, err = capsys.readouterr()
        assert out == f"Read 3 kernel launches (nvprof trace).\nWrote {scenario}, {measured}.\n"
        assert "QUEUED is not recorded" in err
        assert "# - QUEUED is not recorded" in scenario.read_text()
        device = clsim.load(scenario).device
        assert (device.compute_units, device.per_compute_unit.work_groups) == (6, 32)
        assert measured.read_text().splitlines()[1] == ",0,scale,2,40000,,130000"

    @pytest.mark.parametrize(
        ("content", "arguments", "message"),
        [
            (HEADER + "k,0,0,1,2,1,1\n", ["-o", "app.calls.csv"], "would replace an input"),
            (long_trace("k"), ["-o", "app.yaml"], "would replace an input"),
            (HEADER + "k,0,0,1,2,1,1\n", ["-o", "a", "--measured", "a"], "two outputs have this name"),
            (HEADER + "k,0,0,1,2,1,1\n", ["-o", "a", "--set", "params.n=1"], "only keys of the device"),
            (HEADER + "k,0,0,1,2,1,1\n", ["-o", "a", "--column", "parent=mother"], "no column 'mother'"),
            ("1000,2000\n", ["-o", "a"], "holds durations, but no timeline"),
        ],
        ids=range(6),
    )
    def test_a_refusal_writes_nothing(self, content, arguments, message, tmp_path, monkeypatch, capsys):
        monkeypatch.chdir(tmp_path)
        Path("app.calls.csv").write_text(content)
        assert main(["import", "app.calls.csv", *arguments]) == 2
        assert message in capsys.readouterr().err
        assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("app.calls.csv", content)]
