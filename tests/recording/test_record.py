"""`clsim record` on real programs and a real runtime."""

import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml

import clsim


def run(command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


@pytest.fixture
def recorded(host_program, tmp_path):
    """Records a mode of the C program, and gives its scenario's steps without the host's own time."""

    def recorded(*words):
        assert clsim.record([host_program, *words], tmp_path / "run.rec").status == 0
        clsim.import_trace(tmp_path / "run.rec", tmp_path / "app.yaml")
        recorded.document = yaml.safe_load((tmp_path / "app.yaml").read_text("utf-8"))
        recorded.result = clsim.simulate(tmp_path / "app.yaml")
        assert recorded.result.summary["status"] == "complete"
        timed = ("wait", "time", "args", "delay")
        steps = [{key: step[key] for key in step if key not in timed} for step in recorded.document["host"]]
        return list(filter(None, steps))

    return recorded


def launches(tmp_path):
    return clsim.import_trace(tmp_path / "run.rec", tmp_path / "app.yaml").launches


def test_every_cause_is_recorded(recorded):
    steps = recorded("causes")
    del steps[1]["bytes"], steps[1]["direction"], steps[1]["pinned"], steps[-1]["pinned"]
    tile = {"enqueue_kernel": "tile", "local_size": [8, 8]}
    assert steps == [
        {"create_user_event": "user_event"},
        {"enqueue_transfer": "write", "queue": "q0", "wait_for": "user_event", "event": "write_done"},
        {"enqueue_kernel": "spin", "global_size": 4096, "queue": "q1", "wait_for": "write_done"},
        {"enqueue_barrier": None, "queue": "q1"},
        tile | {"global_size": [64, 32], "global_offset": [0, 8], "queue": "q1"},
        {"enqueue_marker": "marker_done", "queue": "q1"},
        {"flush": "q1"},
        {"set_user_event_status": "user_event"},
        {"wait_for_events": "marker_done"},
        tile | {"global_size": [64, 64], "local_args": ["3KiB"], "queue": "q0"},
        {"finish": "q0"},
        {
            "enqueue_transfer": "read",
            "direction": "read",
            "bytes": "ceil(16KiB * scale_read)",
            "blocking": "call",
            "queue": "q0",
        },
    ]
    assert recorded.document["queues"] == {"q0": {"profiling": False}, "q1": {"out_of_order": True, "profiling": False}}
    assert recorded.document["kernels"]["tile"]["local_memory"] == 256 + 1024
    assert recorded.result.commands["start_ns"][0] > 25_000_000  # the host sleeps for 30 ms before it opens the gate


def test_every_kind_of_memory_has_its_bytes_and_direction(recorded):
    transfers = [step for step in recorded("memory") if "enqueue_transfer" in step]
    assert [(step["enqueue_transfer"], step["direction"], step["bytes"][5:].split()[0]) for step in transfers] == [
        ("fill", "copy", "1KiB"),
        ("copy", "copy", "2KiB"),
        ("read", "read", "80"),
        ("map", "read", "512"),
        ("unmap", "write", "512"),
        ("write_image", "write", "4KiB"),
        ("copy_svm", "write", "16KiB"),
        ("copy_svm", "read", "256"),
        ("read", "read", "16KiB"),
    ]


@pytest.mark.parametrize(
    ("words", "kernels", "queues"),
    [
        ("builds", 3, 1),
        ("extensions", 6, 1),
        ("threads 40", 120, 3),
        ("processes 3", 6, 2),
        ("hand_over", 4, 1),
        ("sub_device", 4, 2),
    ],
)
def test_nothing_is_lost(recorded, words, kernels, queues):
    recorded(*words.split())
    assert list(recorded.result.commands["kind"]).count("kernel") == kernels
    assert len(recorded.document["queues"]) == queues


@pytest.mark.parametrize("mode", ["queries", "oddities"])
def test_the_program_sees_and_prints_the_same(host_program, record_command, plain_environment, mode):
    plain, recorded = run([host_program, mode], env=plain_environment), run(record_command(host_program, mode))
    assert (recorded.returncode, recorded.stdout) == (0, plain.stdout)
    assert mode != "queries" or "profiling -7" in plain.stdout


def test_a_failed_user_event_fails_its_command_in_the_scenario_too(host_program, tmp_path):
    clsim.record([host_program, "oddities"], tmp_path / "run.rec")
    clsim.import_trace(tmp_path / "run.rec", tmp_path / "app.yaml")
    commands = clsim.simulate(tmp_path / "app.yaml").commands
    assert list(commands["kind"]) == ["kernel", "kernel", "kernel", "barrier", "kernel"]
    assert commands["status"].tolist() == ["failed", *["complete"] * 4]


def test_the_loaders_of_khronos_and_pyopencl(host_program, record_command, tmp_path):
    khronos = Path(sys.prefix, "lib")
    if (khronos / "libOpenCL.so.1").exists():
        environment = os.environ | {"LD_LIBRARY_PATH": str(khronos)}
        assert clsim.record([host_program, "rounds", "3"], tmp_path / "run.rec", environment=environment).status == 0
        assert launches(tmp_path) == 3
    program = (
        "import pyopencl as cl; context = cl.create_some_context(False); queue = cl.CommandQueue(context);"
        "cl.Program(context, 'kernel void k() {}').build().k(queue, (8,), None).wait()"
    )
    assert clsim.record([sys.executable, "-c", program], tmp_path / "run.rec").status == 0
    assert launches(tmp_path) == 1


def test_a_loader_without_layers_is_passed_over(host_program, tmp_path):
    loader = Path(sys.prefix, "lib", "libOpenCL.so.1")
    if not loader.exists():
        pytest.skip("needs the loader of Intel's wheel")
    (tmp_path / loader.name).write_bytes(loader.read_bytes().replace(b"OPENCL_LAYERS", b"NO_SUCH_THING"))
    environment = os.environ | {"LD_LIBRARY_PATH": str(tmp_path)}
    assert clsim.record([host_program, "rounds", "3"], tmp_path / "run.rec", environment=environment).path
    assert launches(tmp_path) == 3


def test_a_program_may_close_its_loader_and_open_it_again(host_program, tmp_path):
    program = """if True:
        import ctypes, _ctypes, mmap
        for _ in range(2):
            cl, platform, device = ctypes.CDLL("libOpenCL.so.1"), ctypes.c_void_p(), ctypes.c_void_p()
            cl.clGetPlatformIDs(1, ctypes.byref(platform), None)
            cl.clGetDeviceIDs(platform, ctypes.c_uint64(0xFFFFFFFF), 1, ctypes.byref(device), None)
            cl.clCreateContext.restype = cl.clCreateCommandQueue.restype = ctypes.c_void_p
            context = ctypes.c_void_p(cl.clCreateContext(None, 1, ctypes.byref(device), None, None, None))
            queue = ctypes.c_void_p(cl.clCreateCommandQueue(context, device, ctypes.c_uint64(0), None))
            assert cl.clEnqueueMarkerWithWaitList(queue, 0, None, None) == cl.clFinish(queue) == 0
            _ctypes.dlclose(cl._handle)
            in_its_place = [mmap.mmap(-1, 4096) for _ in range(999)]
    """
    recorded = clsim.record([sys.executable, "-c", program], tmp_path / "run.rec")
    assert recorded.status == 0 and "2 other commands" in recorded.summary


def test_a_crash_leaves_what_came_before(host_program, record_command, tmp_path):
    done = run(record_command(host_program, "crash", "300"), cwd=tmp_path)
    assert done.returncode == -signal.SIGABRT
    assert launches(tmp_path) == 300


@pytest.mark.parametrize(("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)])
def test_an_interrupted_wait_leaves_what_had_finished(host_program, record_command, tmp_path, send, number):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "start_new_session": True}
    heeding = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}  # a background job ignores it
    with subprocess.Popen(record_command(host_program, "hang", "20"), **options, **heeding) as process:
        try:
            assert process.stdout.readline() == b"waiting\n"
            for _ in range(300):  # the recording can be read while it is made
                try:
                    if launches(tmp_path) == 20:
                        break
                except clsim.InputError:
                    pass
                time.sleep(0.1)
            send(process.pid, number)
            assert process.wait(60) == -number
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    assert launches(tmp_path) == 20


def test_a_recording_that_cannot_grow_does_not_harm_the_program(host_program, record_command):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    run(record_command("true"))  # the layer is built by now
    done = run(record_command(host_program, "rounds", "100"), preexec_fn=limit)
    assert done.returncode == 0
    assert "could not grow" in done.stderr and "ulimit -f" in done.stderr


def test_a_command_without_opencl_keeps_its_streams_and_status_and_is_told(record_command, tmp_path):
    (tmp_path / "run.rec").write_text("an older recording")
    script = "cat; echo $OPENBLAS_NUM_THREADS -o; echo trouble >&2; exit 7"
    environment = {name: value for name, value in os.environ.items() if name != "OPENBLAS_NUM_THREADS"}
    done = run(record_command("sh", "-c", script), input="typed\n", env=environment)
    assert (done.returncode, done.stdout) == (7, "typed\n-o\n")
    assert done.stderr.startswith("trouble\n") and "made no OpenCL call" in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["an older recording"]


def test_the_recording_has_a_name_by_default(host_program, tmp_path):
    assert run([sys.executable, "-m", "clsim", "record", "--", host_program, "rounds"], cwd=tmp_path).returncode == 0
    assert [path.name for path in tmp_path.iterdir()] == ["times.rec"]


def test_bad_commands_and_outputs_are_refused(tmp_path):
    with pytest.raises(clsim.InputError, match="cannot run the command"):
        clsim.record(["no-such-program"], tmp_path / "run.rec")
    with pytest.raises(clsim.InputError, match="must be a list"):
        clsim.record("./app input", tmp_path / "run.rec")
    (tmp_path / "input.dat").write_text("precious")
    with pytest.raises(clsim.InputError, match="would replace an input"):
        clsim.record(["cat", tmp_path / "input.dat"], tmp_path / "input.dat")
    assert [path.name for path in tmp_path.iterdir()] == ["input.dat"]


def test_without_a_compiler_the_message_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CC", raising=False)
    with pytest.raises(clsim.InputError, match=r"(?s)needs a C compiler.*apt install gcc"):
        clsim.record(["/bin/true"], tmp_path / "run.rec")
