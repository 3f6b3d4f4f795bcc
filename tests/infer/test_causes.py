"""An import is changed, and must then do what the traced program would. Expected times are worked out by hand."""

from pathlib import Path

import pytest
import yaml
from timelines import HEADER, Torch, makespan, timeline

import clsim
from clsim.cli import main

HALF = {"device.compute_scale": 0.5}
TWO_SLOTS = {"compute_units": 2, "per_compute_unit": {"work_groups": 1}}
WITHOUT_QUEUED = "kernel,queue,start_us,end_us,global_size,local_size\n"


def warnings(scenario, **options):
    return " ".join(clsim.simulate(scenario, **options).summary["warnings"])


class TestTheHost:
    def test_a_full_host_queue_blocks_it_although_no_call_is_recorded(self, imported, tmp_path):
        program = {
            "device": {"host_queue": {"depth": 8}, "latency": {"host_enqueue": "5us", "host_order": "4us"}},
            "kernels": {"k": {"body": [{"compute": "200us"}]}},
            "host": [{"enqueue_kernel": "k", "global_size": 64, "count": 100}],
        }
        (tmp_path / "program.yaml").write_text(yaml.safe_dump(program))
        assert main(["run", str(tmp_path / "program.yaml"), "--commands", str(tmp_path / "c.csv")]) == 0
        assert makespan(imported(tmp_path / "c.csv"), HALF) == 100 * 104 - 4
        # Without the guess, the last enqueue stays where it was: at the END of the 92nd kernel.
        assert makespan(imported(tmp_path / "c.csv", guess=False), HALF) == 92 * 204 - 4 + 100

    def test_a_launch_call_that_lasts_until_an_earlier_kernel_ends_was_blocked(self, imported, form):
        trace = Torch().launch("k", 0, 5, 105).launch("k", 2, 106, 206)
        trace.launch("k", 4, 207, 307, returned=107).launch("k", 108, 308, 408, returned=208)
        trace.launch("other", 209, 214, 614, stream=2)
        # The second kernel now ends at 106 us. The host goes on 3 us later, and the launch takes 5 us.
        assert timeline(imported(trace), compute_scale=0.5)[-1] == ("other", 114, 314)
        assert "blocked until an earlier command ended: 2." in imported.notes

    def test_its_work_before_a_wait_remains_when_the_wait_does_not(self, imported, form):
        trace = Torch().launch("k", 0, 5, 405).call("cudaDeviceSynchronize", 300, 407).launch("k", 410, 415, 425)
        assert makespan(imported(trace), HALF) == 300 + 5 + 5 + 5

    def test_a_wait_that_did_not_block_does_once_the_kernel_is_slower(self, imported, form):
        trace = Torch().launch("a", 0, 5, 55).launch("b", 2, 7, 507, stream=2).stream_sync(100, 101, stream=1)
        scenario = imported(trace.launch("c", 110, 115, 615, stream=3))
        assert makespan(scenario, {"kernels.a.scale": 4}) == 205 + 10 + 5 + 500
        assert makespan(scenario, {"kernels.b.scale": 1.1}) == 615

    def test_a_blocking_copy_waits_for_itself_alone(self, imported, form):
        trace = Torch().launch("long", 0, 5, 95, stream=2).copy(2, 100, 7, 90).launch("next", 110, 115, 315)
        scenario = imported(trace)
        assert makespan(scenario, {"params.transfer_scale": 2}) == 315 + 83
        assert makespan(scenario, {"kernels.long.scale": 2}) == 315

    def test_its_own_time_can_be_scaled(self, imported, form):
        trace = Torch().launch("k", 0, 5, 15).launch("k", 100, 105, 115).launch("k", 200, 205, 215)
        assert makespan(imported(trace), {"params.host_scale": 0.5}) == 115

    def test_a_slow_way_to_an_idle_device_does_not_slow_a_busy_queue(self, imported, form):
        trace = Torch().launch("k", 0, 5, 15).launch("k", 100, 140, 150).launch("k", 200, 240, 250)
        assert makespan(imported(trace), {"params.host_scale": 0}) == 5 + 3 * 10

    def test_a_steady_pause_is_work_even_if_the_device_runs_dry_in_it(self, imported):
        rows = [f"k,0,{500 * n},{500 * n + 5},{500 * n + 100 + 40 * (n % 3)},1,1\n" for n in range(8)]
        assert makespan(imported(HEADER + "".join(rows)), {"kernels.k.scale": 2}) == 3500 + 5 + 2 * 135


class TestTheDevice:
    def test_a_short_gap_after_a_long_kernel_is_no_work_of_the_host(self, imported, form):
        rows = "a,1,1,10001,1,1\na,2,2,12002,1,1\nb,1,10021,20021,1,1\nb,2,12022,22022,1,1\n"
        assert makespan(imported(WITHOUT_QUEUED + rows), HALF) == 1 + 6000 + 20 + 5000

    def test_kernels_that_waited_for_room_depend_on_nothing(self, imported, form):
        rows = "k,a,1,6,1006,1,1\nk,b,2,7,1007,1,1\nk,c,3,1008,2008,1,1\nk,d,4,1009,2009,1,1\n"
        assert makespan(imported(HEADER + rows, device=TWO_SLOTS), {"device.compute_units": 4}) == 3 + 5 + 1000

    def test_with_room_to_spare_the_same_stamps_show_a_dependency(self, imported, form):
        rows = "k,a,1,6,1006,1,1\nk,c,3,1008,2008,1,1\n"
        assert makespan(imported(HEADER + rows, device=TWO_SLOTS), HALF) == 5 + 500 + 2 + 500
        assert makespan(imported(HEADER + rows, device=TWO_SLOTS, guess=False), HALF) == 1007 + 500

    def test_a_kernel_may_get_its_room_in_the_last_wave_of_another(self, imported, form):
        # Three groups of 100 us on two slots leave one free from 105 us on.
        scenario = imported(HEADER + "a,1,0,5,205,3,1\nb,2,1,105,405,1,1\n", device=TWO_SLOTS)
        assert timeline(scenario, compute_units=4) == [("a", 5, 105), ("b", 6, 306)]

    def test_a_transfer_that_waited_for_its_engine_depends_on_nothing(self, imported):
        rows = "write,transfer,1,0,5,105\nwrite,transfer,2,1,105,205\nk,kernel,2,2,206,216\n"
        assert "wait_for" not in imported("kernel,kind,queue,queued_us,start_us,end_us\n" + rows).read_text()

    def test_transfers_and_kernels_can_be_scaled_by_pattern_in_a_study_too(self, imported, form):
        rows = "copy HtoD,transfer,0,100\nvoid gemm<int>(),kernel,100,140\ncopy DtoH,transfer,140,160\n"
        scenario = imported("kernel,kind,start_us,end_us\n" + rows)
        assert makespan(scenario, {"params.transfer_scale": 0.5}) == 100
        study = clsim.sweep(scenario, {"params.*HtoD": [1, 2], "kernels.*<int>*.scale": [0.5]}, jobs=1)
        assert [row["makespan_ns"] for row in study.rows] == [140_000, 240_000]

    def test_a_barrier_passes_on_what_it_waited_for(self, imported):
        def states(key, queue, kind, *times):
            return [
                f"{time}000 | EV ID {key} | DEV 1 | CQ {queue} | {kind} | {state} | KERNEL ID 1 | name=k{key}\n"
                for time, state in zip(times, ("queued", "submitted", "running", "complete"), strict=True)
            ]

        lines = [*states(1, 1, "ndrange_kernel", 1, 1, 5, 15), *states(2, 2, "barrier", 50, 50, 51, 51)]
        lines += ["DEP | EV ID 1 -> EV ID 2\n", *states(3, 2, "ndrange_kernel", 52, 52, 56, 66)]
        result = clsim.simulate(imported("".join(lines), guess=False), set={"kernels.k1.scale": 10})
        assert result.commands["start_ns"].tolist() == [4000, 104_000]

    def test_children_keep_their_starts_and_follow_a_faster_parent(self, imported):
        rows = "1,,root,0,20,1\n2,1,child,15,45,1\n3,1,child,25,65,1\n4,2,leaf,50,100,1\n5,,after,101,111,1\n"
        scenario = imported("id,parent,kernel,start_us,end_us,global_size\n" + rows)
        assert sorted(start for _, start, _ in timeline(scenario)) == [0, 15, 25, 50, 101]
        assert makespan(scenario, {"kernels.root.scale": 0.2}) == 111 - 12
        assert warnings(scenario) == ""


class TestOverheads:
    """Kernels of one and of several waves, back to back and on an idle device, as NVIDIA's OpenCL stamps them."""

    TRACE = (
        "kernel,start_ns,end_ns,global_size,local_size,local_memory\n"
        "small,0,9440,256,256,25704\nlarge,10720,59328,1024x1024,16x16,0\nopen,60608,68000,100000,,0\n"
        "small,300000,309000,256,256,25704\nsmall,310280,315720,256,256,25704\n"
    )
    DURATIONS = (9440, 48608, 7392, 9000, 5440)

    @pytest.mark.parametrize("imported_on", ["nvidia-h200-opencl", None])
    @pytest.mark.parametrize("run_on", ["nvidia-h200-opencl", None])
    def test_they_are_not_paid_twice(self, imported_on, run_on, imported, form):
        size = {"compute_units": 132}
        result = clsim.simulate(imported(self.TRACE, device=imported_on or size), device=run_on)
        tolerance = 0.002 if imported_on or not run_on else 0.1  # an undescribed device held other groups at once
        assert result.commands["end_minus_start_ns"].tolist() == pytest.approx(self.DURATIONS, rel=tolerance)
        assert result.makespan_ns == pytest.approx(315_720, rel=0.01)

    def test_they_are_not_repeated_for_each_wave_of_a_smaller_device(self, imported):
        device = TWO_SLOTS | {"latency": {"host_start": "4us"}}
        assert timeline(imported(HEADER + "k,0,0,0,14,2,1\n", device=device), compute_units=1) == [("k", 0, 24)]


class TestDoubts:
    def test_commands_of_one_queue_that_overlap_are_suspect_in_every_run(self, imported):
        rows = "write_a,transfer,main,10,32593\nwrite_b,transfer,main,11,32594\nsaxpy,kernel,main,1230,32589\n"
        scenario = imported("kernel,kind,queue,start_us,end_us\n" + rows)
        assert makespan(scenario) == 32584
        assert "stamps are suspect" in imported.notes
        assert "stamps are suspect" in warnings(scenario)

    def test_a_replay_that_misses_says_so_in_every_run(self, imported):
        rows = "".join(f"write,transfer,{queue},10,110\n" for queue in range(4)) + "k,kernel,4,10,20\n"
        scenario = imported("kernel,kind,queue,start_us,end_us\n" + rows)  # one transfer more than there are engines
        assert "does not give the trace again: the whole differs by +100.0%" in warnings(scenario)

    def test_another_device_is_told_whose_times_they_are(self, imported):
        scenario = imported(HEADER + "k,0,0,5,105,4096,64\n")
        assert warnings(scenario) == ""
        assert "measured on 'imported', not on 'amd-rocm'" in warnings(scenario, device="amd-rocm")
        assert "was guessed" in warnings(scenario, device="amd-rocm")
        assert "cannot change the times of k" in warnings(scenario, set={"device.rates.bytes_per_device": 1e12})
        assert "guessed" not in warnings(imported(HEADER + "k,0,0,5,105,4096,64\n", device="ideal"), device="amd-rocm")


class TestTheWholeSystem:
    def test_devices_that_wait_for_each_other_become_one_scenario(self, imported, form, tmp_path):
        trace = Torch().launch("a", 0, 5, 105, groups=32).stream_sync(2, 107, stream=1)
        trace.launch("b", 110, 115, 215, device=1, groups=32).launch("c", 112, 117, 167, groups=32)
        scenario = imported(trace, together=True, measured=tmp_path / "m.csv")
        assert makespan(scenario, {"kernels.a.scale": 0.5}) == 165
        assert makespan(scenario, {"devices.device1.compute_units": 2}) == 315
        assert clsim.validate(scenario, tmp_path / "m.csv").summary["values"][0]["error"] == 0
        assert warnings(scenario) == ""

    def test_unlike_devices_each_keep_their_size(self, imported):
        rows = "a,cpu,0,100\nb,gpu,0,100\n"
        scenario = imported("kernel,device,start_us,end_us\n" + rows, together=True)
        text = scenario.read_text().replace("device: imported", "device: [imported, other]")
        head, _, tail = text.replace("  compute_units: 32\n  size", "  compute_units: [32, 8]\n  size").partition(
            "device1:"
        )
        scenario.write_text(f"{head}device1:{tail.replace('imported', 'other', 1).replace('32', '8', 1)}")
        assert warnings(scenario) == ""
        assert "on 8 compute units, not on 4" in warnings(scenario, set={"devices.device1.compute_units": 4})

    @pytest.mark.parametrize("repeat", [None, 2])
    def test_threads_wait_for_their_own_queues_only(self, repeat, imported, form):
        trace = Torch().launch("setup", 0, 5, 15).call("cudaDeviceSynchronize", 1, 16)
        for thread, name, time in ((2, "short", 100), (3, "long", 300)):
            for lap in range(2):
                now = 20 + lap * (time + 10)
                trace.launch(name, now, now + 5, now + 5 + time, thread, stream=thread)
                trace.stream_sync(now + 1, now + 7 + time, thread, thread)
        scenario = imported(trace.launch("last", 650, 655, 665), repeat=repeat)
        laps = repeat or 1
        assert makespan(scenario) == laps * 665
        assert makespan(scenario, {"kernels.short.scale": 2}) == laps * 665
        assert makespan(scenario, {"kernels.long.scale": 0.5}) == laps * 365
        assert makespan(scenario, {"kernels.short.scale": 4}) == laps * 865
        assert "A replay gives the trace again" in imported.notes

    def test_threads_that_take_turns_on_a_queue_are_one_sequence(self, imported):
        trace = Torch().launch("a", 0, 5, 105).stream_sync(1, 106, 1).launch("b", 110, 115, 215, thread=2)
        assert makespan(imported(trace.launch("c", 112, 216, 316)), HALF) == 316 - 150
        assert "one sequence" in imported.notes

    def test_a_graph_is_a_command_buffer(self, imported, form):
        trace = Torch().launch("other", 0, 5, 10, stream=2)
        for now in (10, 100):
            trace.call("cudaGraphLaunch", now, now + 3).kernel("a", now + 5, now + 25).kernel("b", now + 27, now + 77)
            trace.stream_sync(now + 4, now + 80, stream=1)
        scenario = imported(trace)
        assert timeline(scenario, compute_scale=0.5)[3:] == [("a", 70, 80), ("b", 82, 107)]
        assert timeline(scenario, **{"command_buffers.order": 0})[2] == ("b", 35, 85)


def test_random_programs_survive_a_change(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks" / "imports")
    import what_if

    found = what_if.trials(
        range(2000, 2015), [what_if.RECORDER, "Nsight Systems, SQLite", "Intercept Layer, with calls"]
    )
    for name in {trial.profiler for trial in found}:
        median, high, _ = what_if.figures(trial.error for trial in found if trial.profiler == name)
        assert median <= 0.02
        assert high <= 0.10
    assert what_if.figures(trial.effect for trial in found)[0] > 0.2  # the changes do matter


def test_a_kernel_that_got_room_before_equal_waves_would_leave_any_still_depends_on_nothing(imported, form):
    # Four groups on two slots. Equal ones would hold both until END, but `b` started 60 us before that.
    scenario = imported(HEADER + "a,1,0,5,205,4,1\nb,2,1,145,445,1,1\n", device=TWO_SLOTS)
    assert timeline(scenario) == [("a", 5, 205), ("b", 145, 445)]
    assert timeline(scenario, compute_units=8)[1] == ("b", 6, 306)
