"""Every file in samples/ was written for these tests, and describes the same small program:

| command | queue | QUEUED | START | END (us) |
| write   | 1     | 0      | 5     | 15  |
| scale   | 1     | 2      | 16    | 46  |
| shift   | 2     | 4      | 47    | 67  | waits for the first scale; the host then waits for it
| scale   | 1     | 80     | 85    | 135 |

Each kernel has 256 x 16 work-items in groups of 16 x 4. Most clocks stand above 2^53.
"""

import contextlib
import gzip
from pathlib import Path

import pytest
from timelines import waits

from clsim.errors import InputError
from clsim.readers.measurements import read_measurements
from clsim.readers.sources import collect_timeline
from clsim.trace.calls import NONE
from clsim.trace.names import short_names
from clsim.trace.trace import DeviceFacts

SAMPLES = Path(__file__).parent / "samples"
NAMES = sorted(path.name for path in SAMPLES.iterdir())
WITHOUT_QUEUED = {"rocprofv3.csv", "nvprof.csv", "nsys.csv"}
WITHOUT_QUEUES = {"intercept.log", "unitrace.log", "unitrace.json"}


def sample(name, *replacements):
    text = (SAMPLES / name).read_text()
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


def read(text, columns=None):
    (trace,) = collect_timeline(text, "trace", columns).traces()
    return trace


def durations(trace):
    return (trace.commands["end"] - trace.commands["start"]).tolist()


@pytest.mark.parametrize("name", NAMES)
def test_every_format_gives_the_same_table(name):
    trace = read(sample(name))
    works = [trace.works[index] for index in trace.commands["work"]]
    origin = 5000 if name in WITHOUT_QUEUED else 0
    assert [work.is_kernel and trace.kernels[work.name] for work in works] == [
        False,
        "scale",
        "shift",
        "scale",
    ]
    assert (trace.commands["start"] + origin).tolist() == [5000, 16000, 47000, 85000]
    assert durations(trace) == [10000, 30000, 20000, 50000]
    assert trace.commands["queued"].tolist() == ([NONE] * 4 if origin else [0, 2000, 4000, 80000])
    assert trace.commands["queue"].tolist() == ([0] * 4 if name in WITHOUT_QUEUES else [0, 0, 1, 0])
    sizes = {"pocl.log": ((), ()), "rocprof.csv": ((4096,), (64,))}.get(name, ((256, 16), (16, 4)))
    assert (works[1].global_size, works[1].local_size) == sizes
    assert trace.set_aside == {}


@pytest.mark.parametrize("name", NAMES)
def test_a_timeline_is_a_measurement_too_however_it_was_saved(name, tmp_path):
    path = tmp_path / "trace.bin"
    path.write_bytes(gzip.compress(sample(name).replace("\n", "\r\n").encode("utf-16")))
    measured = read_measurements(path)
    assert [row[2:6] for row in measured.rows] == [("scale", 2, 40000, None), ("shift", 1, 20000, None)]
    assert measured.whole["", 0] == (130000 if name in WITHOUT_QUEUED else 135000, None)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("pocl.log", " | running", "\u00a0| \x1b[32mrunning\x1b[0m"),
        ("intercept.json", '"tid":7,', '"tid":7.0,'),
        ("intercept.json", "[\n", "```json\n// from the build server\n[\n"),
        ("kineto.json", '"correlation": 20, "queued"', '"correlation": 20.0, "queued"'),
        ("nvprof.csv", '"\n', '" \n'),
        ("rocprof.csv", "DurationNs\n", "DurationNs\n-,-,-,-,-,-,B,ns,ns,ns,ns,ns\n"),
    ],
)
def test_what_copying_and_editing_add_changes_nothing(name, old, new, tmp_path):
    (tmp_path / name).write_text(sample(name, old, new), encoding="utf-8")
    changed, clean = read_measurements(tmp_path / name), read_measurements(SAMPLES / name)
    assert (changed.rows, changed.whole, changed.set_aside) == (clean.rows, clean.whole, {})


@pytest.mark.parametrize("name", ["pocl.log", "codexl.atp", "kineto.json"])
def test_dependencies(name):
    assert (1, 2) in waits(read(sample(name)))


@pytest.mark.parametrize("name", ["intercept.json", "codexl.atp", "kineto.json"])
def test_host_calls_that_wait(name):
    assert read(sample(name)).calls[["called", "returned"]][4:].tolist() == [(6000, 68000)]


@pytest.mark.parametrize(("name", "size"), [("nvprof.csv", 512), ("nsys.csv", 1000), ("rocprofv3.csv", 512)])
def test_local_memory_follows_each_tools_units(name, size):
    assert read(sample(name)).works[1].local_memory == size


class TestInterceptLayer:
    def test_older_builds_number_queues_below_zero_and_never_close_the_array(self):
        text = sample("intercept.json", '"tid":1.1', '"tid":-1', '"tid":2.1', '"tid":-2')
        trace = read(text[: text.index('{"ph":"M","name":"clintercept_eof"')])
        assert (trace.commands["queue"].tolist(), trace.devices[0].name, trace.notes) == ([0, 0, 1, 0], "Demo GPU", [])

    def test_a_crash_in_mid_line_loses_only_that_event_and_says_so(self):
        text = sample("intercept.json")
        trace = read(text[: text.rindex('"dur"')])
        assert durations(trace) == [10000, 30000, 20000]
        assert trace.set_aside == {"cut short or garbled": 1}

    def test_names_are_not_escaped(self):
        trace = read(sample("intercept.json", '"demo"', r'"C:\Users\demo"', '"shift SIMD16', '"a"b\\ SIMD16'))
        assert list(trace.kernels) == ["scale", 'a"b\\']

    def test_a_track_for_each_kernel_loses_the_queue(self):
        trace = read('[{"ph":"X","pid":1,"tid":"k","name":"k","ts":1.000,"dur":2.000,"args":{"id":0}},')
        assert trace.queues[0].name == ""

    def test_out_of_order_queues(self):
        trace = read(sample("intercept.json", "IOQ 0x55aa02", "OOQ 0x55aa02"))
        assert [track.out_of_order for track in trace.queues] == [False, True]

    def test_reversed_stamps_come_out_wrapped(self):
        trace = read(sample("intercept.json", '"dur":20.000', '"dur":18446744073709548.000'))
        assert (trace.set_aside, list(trace.kernels)) == ({"wrapped": 1}, ["scale"])

    @pytest.mark.parametrize(("tags", "size"), [("LWS[ NULL ]", ()), ("LWS[ NULL ] SLWS[ 8 x 2 ]", (8, 2))])
    def test_a_local_size_left_to_the_driver(self, tags, size):
        assert read(sample("intercept.log", "LWS[ 16 x 4 ]", tags)).works[1].local_size == size

    def test_durations_without_a_clock_have_no_whole(self, tmp_path):
        line = "Device Time for {} (enqueue {}) = 1 ns (queued -> submit), 2 ns (submit -> start), {} ns"
        rows = [("b", 2, 70), ("a", 1, 30), ("a", 3, 2**64 - 9)]
        (tmp_path / "log").write_text("".join(line.format(*row) + " (start -> end)\n" for row in rows))
        measured = read_measurements(tmp_path / "log")
        assert [row[2:5] for row in measured.rows] == [("a", 1, 30), ("b", 1, 70)]
        assert (measured.whole, measured.set_aside) == ({}, {"wrapped": 1})

    def test_a_garbled_log_line_is_counted(self):
        trace = read(sample("intercept.log")[:-20])
        assert trace.set_aside == {"cut short or garbled": 1}


class TestPtiGpu:
    def test_kernels_truncated_to_no_time_are_counted_not_averaged(self):
        trace = read(sample("cl_tracer.json", '"dur":30', '"dur":0'))
        assert (durations(trace), trace.set_aside) == ([10000, 20000, 50000], {"zero-length": 1})

    def test_host_calls_are_no_device_work(self):
        call = '{"ph":"X", "pid":"7", "tid":"7", "name":"clEnqueueNDRangeKernel", "ts": 1, "dur":2},\n'
        assert len(read(sample("cl_tracer.json") + call).commands["start"]) == 4

    def test_level_zero_counts_groups(self):
        text = sample("cl_tracer.log", "(queued)", "(append)", "Device Timeline (q", "<PID:7> Device Timeline (q")
        assert read(text).works[1].global_size == (4096, 64)

    def test_a_device_is_the_same_with_and_without_0x(self):
        assert len(read(sample("unitrace.log", "0x44aa00 : shift", "44aa00 : shift")).commands["start"]) == 4


class TestAmd:
    def test_time_out_mode_leaves_stamps_at_zero(self):
        stamps = "9007199254744993 9007199254745493 9007199254787993 9007199254807993"
        assert read(sample("codexl.atp", stamps, "0 0 0 0")).set_aside == {"never written": 1}

    def test_a_long_device_name_touches_the_next_field(self):
        assert read(sample("codexl.atp")).devices[0].name == "Demo GPU with a name of over 30 columns"

    def test_renamed_columns_and_a_very_long_name(self):
        name = "k<" + "int, " * 2000 + ">()"
        text = f'GPU_ID,GRID_SIZE,Workgroup_Size,Kernel_Name,Start_Timestamp,End_Timestamp\n2,8,4,"{name}'
        trace = read(text + ' (.kd)",5,12\n')
        assert (trace.kernels, durations(trace)) == ({name: "k"}, [7])

    def test_a_size_that_no_device_could_run_is_unknown(self):
        assert read(sample("rocprof.csv", "4096", str(2**63))).works[1].global_size == ()

    def test_each_device_is_a_scenario_of_its_own(self):
        traces = collect_timeline(sample("rocprofv3.csv", '"Agent 4",2', '"Agent 5",2'), "trace").traces()
        assert [(trace.scenario, len(trace.commands["start"])) for trace in traces] == [("device0", 3), ("device1", 1)]


class TestNvidia:
    def test_a_warning_of_dropped_records_is_passed_on(self):
        warning = "==7== Warning: 12 records have invalid timestamps due to insufficient device buffer space."
        trace = read(sample("nvprof.csv") + warning + "\n")
        assert "12 records have invalid timestamps" in trace.lacks[0]
        assert len(trace.commands["start"]) == 4

    @pytest.mark.parametrize(("heading", "columns"), [("Parent ID", None), ("Mother", {"Parent ID": "mother"})])
    def test_children(self, heading, columns):
        text = (
            f'"Start","Duration","Grid X","Grid Y","Grid Z","Stream","ID","{heading}","Name"\ns,ns,,,,,,,\n'
            "1.000001,50,1,1,1,7,-2,1,child\n1.0,9000,1,1,1,7,1,,root\n0,0,1,1,1,7,-3,1,child\n"
        )
        trace = read(text, columns)
        assert (trace.commands["parent"].tolist(), trace.commands["start"].tolist()) == ([0, 1], [0, 1000])
        assert trace.set_aside == {"never written": 1}


class TestKineto:
    def test_device_properties(self):
        assert read(sample("kineto.json")).devices[0] == DeviceFacts("Demo GPU", 4, 512, 65536)

    def test_the_layout_of_2021_without_sizes(self):
        trace = read(
            '{"computeProperties": [{"id": 0, "name": "V", "multiProcessorCount": 80}], "traceEvents": ['
            '{"ph": "X", "cat": "Runtime", "name": "cudaLaunchKernel", "pid": 1, "tid": "1",'
            ' "ts": 1621401187224533, "dur": 20, "args": {"correlation": 3}},'
            '{"ph": "X", "cat": "Kernel", "name": "k", "pid": 0, "tid": "stream 7",'
            ' "ts": 1621401187224556, "dur": 1, "args": {"correlation": 3, "queued": 0}}]}'
        )
        assert (trace.devices[0].compute_units, trace.queues[0].name) == (80, "7")
        assert (
            trace.commands["queued"][0],
            trace.commands["start"][0],
            trace.commands["end"][0],
            trace.works[0].global_size,
        ) == (
            0,
            23000,
            24000,
            (),
        )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Total Enqueues: 3\nDevice Performance Timing Results for GPU:\n", "Intercept Layer's report"),
        ("=== Device Timing Summary ===\nTotal Device Time for CL GPU backend (ns): 5\n", "no timeline"),
        (
            "     kernel   launches    total us   avg us\n  1) k   4   65524  51%  16381\n",
            "POCL_TRACING=text",
        ),
        ('==7== Profiling result:\n"Type","Time(%)","Time","Calls (host)","Name"\n', "--print-gpu-trace"),
        ("Time (%),Total Time (ns),Instances,Avg (ns),Name\n100,5,1,5,k\n", "cuda_gpu_trace"),
        ('"Name","Calls","TotalDurationNs"\n"k",1,5\n', "rocprof's statistics"),
        ("SQLite format 3\0" + "\0" * 96, "database is damaged"),
        (
            "Kernel_Name,Start_Timestamp,End_Timestamp\nk,8.1097E+14,8.1097E+14\n",
            r":2: Start_Timestamp: .*ruined",
        ),
        (
            "Kernel_Name,Start_Timestamp,End_Timestamp\nk,810970000000000,810970000000000\n",
            "ruined.*1 zero-length",
        ),
        (f"Kernel_Name,BeginNs,EndNs\nk,1,2\nk,{2**60},{2**60 + 1}\n", "ruined: they span 13,343 days"),
        ("Index,KernelName,grd,wgr\n0,k,1,1\n", "--timestamp on"),
        (sample("nvprof.csv", "ms,us,,,,,,,KB,B,KB,,,,\n", ""), "row of units"),
        (sample("rocprof.csv", "9007199254787993", "soon"), r":4: BeginNs: 'soon' is not a number"),
        (sample("kineto.json", '"dur": 20,', '"dur": 20 20,'), r":\d+: the JSON is damaged"),
        (sample("rocprof.csv", "4096", "4.096"), r":2: grd: '4.096' is not a whole number"),
        (sample("nvprof.csv", "[CUDA memcpy HtoD]", ""), r":5: Name: the name is missing"),
        (sample("kineto.json", '"dur": 20,', ""), r":\d+: this event has no 'dur'"),
        (sample("kineto.json", '"dur": 20,', '"dur": 1e999999,'), "not a usable number"),
        ('{"traceEvents": [' + "[" * 100_000, "nested too deeply"),
        ('{"traceEvents": []}', "holds no kernel"),
        ("", "empty"),
        ("Dear diary\n", "neither a table of measurements nor a known timeline"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_name_the_cause(content, message, tmp_path):
    (tmp_path / "trace").write_text(content)
    with pytest.raises(InputError, match=message):
        read_measurements(tmp_path / "trace")


def test_short_names_are_distinct_and_plain_names_keep_theirs():
    names = ["void a::add<int>(int*)", "add", "void a::add<char>(char*)", "add_2", "my kernel", "<>"]
    assert list(short_names(names).values()) == ["add_3", "add", "add_4", "add_2", "my_kernel", "kernel"]


@pytest.mark.parametrize("name", NAMES)
def test_a_file_cut_anywhere_is_refused_or_gives_only_true_durations(name):
    text, found = sample(name), set()
    for length in (*range(0, len(text), 13), len(text)):
        with contextlib.suppress(InputError):
            if collector := collect_timeline(text[:length], "trace"):
                found.update(each for trace in collector.traces() for each in durations(trace))
    assert found == {10000, 20000, 30000, 50000}
