"""Where one layout has several meanings, the readers go by what else the file says."""

import json

import pytest

from clsim.errors import InputError
from clsim.readers.measurements import read_measurements
from clsim.readers.sources import collect_timeline


def read(source):
    (trace,) = collect_timeline(source if isinstance(source, str) else json.dumps(source), "trace").traces()
    return trace


def sizes(trace):
    return [work.global_size for work in trace.works if work.is_kernel]


def span(name, ts, dur, **more):
    return {"ph": "X", "name": name, "ts": ts, "dur": dur, **more}


def unitrace(name, ts, key, dur=100):
    return span(name, ts, dur, cat="gpu_op", pid=2**32 - 2, tid=2**32 - 2, args={"id": str(key)})


def unitrace_call(name, ts):
    return span(name, ts, 5, cat="cpu_op", pid=11, tid=11, id=0)


def log_line(name, append, start, end, device="50000000"):
    return f"Thread 11 Device {device} : {name} [ns] {append} (append) {append} (submit) {start} (start) {end} (end)\n"


class TestKinetoOnRocm:
    @staticmethod
    def trace(call, kernel_sizes, call_sizes):
        gpus = [{"id": n, "name": "GPU", "numSms": 304} for n in range(2)]
        events = [
            span(call, 990, 5, cat="cuda_runtime", args={"correlation": 1, **call_sizes}),
            span("gemm", 1000, 100, cat="kernel", args={"device": 2, "stream": 0, "correlation": 1, **kernel_sizes}),
        ]
        return read({"deviceProperties": gpus, "traceEvents": events})

    @pytest.mark.parametrize("on_kernel", [True, False])
    @pytest.mark.parametrize(
        ("call", "items"),
        [("hipExtModuleLaunchKernel", 4096), ("hipModuleLaunchKernel", 2**20), ("hipLaunchKernel", 2**20)],
    )
    def test_the_call_says_what_its_grid_counts(self, call, items, on_kernel):
        given = {"grid": [4096, 1, 1], "block": [256, 1, 1], "shared memory": 512}
        trace = self.trace(call, given if on_kernel else {}, given)
        assert trace.works[0][2:5] == ((items,), (256,), 512)

    def test_a_kernels_device_number_is_not_that_of_its_properties(self):
        assert self.trace("hipLaunchKernel", {}, {}).devices[0].compute_units == 304


class TestIntel:
    SCALE = "scale[SIMD32 {1024; 1; 1} {256; 1; 1}]"

    @pytest.mark.parametrize(("name", "items"), [(f'"{SCALE}"', 262_144), (SCALE, 1024)])
    def test_unitrace_quotes_only_level_zeros_names(self, name, items):
        assert sizes(read(log_line(name, 10, 20, 30))) == [(items,)]

    @pytest.mark.parametrize(
        ("call", "items"), [("zeCommandListAppendLaunchKernel", 262_144), ("clEnqueueNDRangeKernel", 1024)]
    )
    def test_the_files_calls_tell_groups_from_work_items(self, call, items):
        trace = read({"traceEvents": [unitrace(self.SCALE, 1000, 1), unitrace_call(call, 990)]})
        assert (sizes(trace), trace.notes) == ([(items,)], [])

    def test_a_remainder_is_no_count_of_groups_in_opencl(self):
        kernel = span("scale[SIMD16 {1000; 1; 1} {64; 1; 1}]", 1000, 100, pid="11", tid="0x5500aa00", args={"id": "1"})
        assert sizes(read([kernel, span("clEnqueueNDRangeKernel", 990, 5, pid="11", tid="11")])) == [(1000,)]

    def test_in_a_file_of_both_interfaces_each_kernel_follows_its_own_call(self):
        events = []
        for key, call in enumerate(["zeCommandListAppendLaunchKernel", "clEnqueueNDRangeKernel"], 1):
            arrow = {"ph": "s", "cat": f"Flow_H2D_{key}_0", "tid": 11, "ts": 1000 * key - 8, "id": key}
            events += [unitrace_call(call, 1000 * key - 10), arrow, unitrace(self.SCALE, 1000 * key, key)]
        trace = read({"traceEvents": events})
        assert (sizes(trace), trace.commands["queued"].tolist()) == ([(262_144,), (1024,)], [0, 1_000_000])

    def test_without_evidence_the_guess_is_stated(self):
        assert "does not say whether sizes count" in read({"traceEvents": [unitrace(self.SCALE, 1000, 1)]}).notes[0]

    def test_a_launch_on_two_tiles_is_one(self):
        tiles = [unitrace(f"Tile #{tile}: {self.SCALE}", 1000 + tile, 2) for tile in range(2)]
        lines = [log_line('"scale"', 10, 1000 + 1000 * tile, 101_000 + 1000 * tile) for tile in range(2)]
        for trace in (read({"traceEvents": tiles}), read("".join(lines))):
            assert (list(trace.kernels), (trace.commands["end"] - trace.commands["start"]).tolist()) == (
                ["scale"],
                [101_000],
            )

    def test_a_command_list_that_runs_twice_is_two_launches(self):
        assert len(read(log_line('"scale"', 10, 20, 30) + log_line('"scale"', 10, 40, 50)).commands["start"]) == 2

    def test_a_barrier_copies_nothing(self):
        lines = [
            log_line('"zeCommandListAppendMemoryCopy(M2D)[4096]"', 1000, 1010, 1110),
            log_line('"zeCommandListAppendBarrier"', 1001, 1011, 1111),
            log_line('"scale"', 1002, 1112, 1162),
        ]
        assert read("".join(lines)).names == ["zeCommandListAppendMemoryCopy_HtoD", "scale"]

    @pytest.mark.parametrize("tags", ["SIMD16 SLM=32768 TPM=64", "SLM=32768"])
    def test_the_intercept_layer_gives_local_memory(self, tags):
        trace = read([span(f"tile {tags} GWS[ 65536 ] LWS[ 64 ]", 1000, 100, pid=11, tid=1.1)])
        assert trace.works[0][:5] == ("tile", True, (65536,), (64,), 32768)

    def test_devices_that_the_file_cannot_tell_apart_are_named(self):
        queues = [
            {"ph": "M", "name": "thread_name", "pid": 1, "tid": n + 1.1, "args": {"name": f"IOQ 0xa{n}.{n}.0 {name}"}}
            for n, name in enumerate(["A GPU", "A CPU"])
        ]
        trace = read([*queues, span("k", 1000, 100, pid=1, tid="k")])
        assert "several devices (A GPU and A CPU)" in trace.notes[0]

    def test_an_empty_log_names_both_controls(self, tmp_path):
        (tmp_path / "log").write_text(
            "Control DevicePerformanceTimelineLogging is set\nCLIntercept is shutting down...\n"
        )
        with pytest.raises(InputError, match="both DevicePerformanceTiming and DevicePerformanceTimelineLogging"):
            read_measurements(tmp_path / "log")


class TestAmd:
    def test_rocprofs_json_has_host_calls_and_nanoseconds(self):
        def event(name, process, begin, end, **more):
            arguments = {"BeginNs": str(begin), "EndNs": str(end), **more}
            return span(name, str(begin // 1000), str((end - begin) // 1000), pid=process, tid="1", args=arguments)

        events = [
            {"ph": "M", "pid": 6, "name": "process_name", "args": {"name": "GPU0"}},
            event("hipMalloc", "2", 1_000_000, 1_050_000),
            event("hipLaunchKernel", "2", 1_100_000, 1_110_000),
            event("scale(float*)", "6", 1_120_000, 1_220_500, grd="4096", wgr="64"),
            event("CopyDeviceToHost", "6", 1_230_000, 1_240_000),
        ]
        trace = read({"traceEvents": [{}, *events]})
        assert [work[:4] for work in trace.works] == [
            ("scale(float*)", True, (4096,), (64,)),
            ("CopyDeviceToHost", False, (), ()),
        ]
        assert (trace.commands["queued"][0], trace.commands["start"][0], trace.commands["end"][0]) == (
            0,
            20_000,
            120_500,
        )

    def test_a_row_for_each_counter_is_one_launch(self):
        header = (
            "Dispatch_Id,Agent_Id,Grid_Size,Kernel_Name,Workgroup_Size,Counter_Name,Start_Timestamp,End_Timestamp\n"
        )
        trace = read(header + "".join(f"{n},1,4096,k,64,{name},{n}0,{n}5\n" for n in (1, 2) for name in "ABC"))
        assert (len(trace.commands["start"]), sizes(trace)) == (2, [(4096,)])
        assert "one at a time" in trace.warnings[0]


class TestStamps:
    HEADER = "kernel,start_ns,end_ns,global_size,local_size,local_memory\n"

    @pytest.mark.parametrize("size", ["1024x512", "1024 X 512", "1024×512x1", '"(1024, 512)"', '"[1024,512]"'])
    def test_a_size_may_have_dimensions(self, size):
        trace = read(f"{self.HEADER}a,1,2,{size},16x4,64\nb,3,4,1000,,\n")
        assert [work[2:5] for work in trace.works] == [((1024, 512), (16, 4), 64), ((1000,), (), 0)]

    def test_a_size_that_is_none_is_refused_with_its_line(self):
        with pytest.raises(InputError, match=r":3: global_size: '64x' is not a size"):
            read(f"{self.HEADER}a,1,2,8x8,,\nb,3,4,64x,,\n")
