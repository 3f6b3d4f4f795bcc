"""A recording holds all that the program did, or says what it lacks."""

import gzip
import os
import random
import signal
import subprocess
import sys
import time

import pytest

import clsim
from clsim.readers.recording import rows
from clsim.readers.recording.container import RecordingFile, open_recording
from clsim.recording import loaders
from clsim.trace.calls import Flag, Kind

MIB = 2**20


@pytest.fixture
def record(completeness_program, tmp_path):
    def record(*words, **options):
        record.result = clsim.record([completeness_program, *words], tmp_path / "run.rec", **options)
        return open_recording(tmp_path / "run.rec")

    return record


def test_memory_is_followed_from_its_creation_to_its_release(record):
    file = record("memory", count=True)
    calls = file.table("calls", rows.CALL)[1:]
    up, blocking = Flag.TO_DEVICE, Flag.BLOCKING
    assert calls[["kind", "flags", "bytes"]].tolist() == [
        (Kind.ALLOCATE, up, MIB),
        (Kind.ALLOCATE, 0, 2 * MIB),
        (Kind.ALLOCATE, up, 3 * MIB),
        (Kind.FIRST_USE, up, MIB),
        (Kind.KERNEL, 0, 0),
        (Kind.FIRST_USE, up, 2 * MIB),
        (Kind.KERNEL, Flag.EVENT, 0),
        (Kind.FIRST_USE, 0, 3 * MIB),
        (Kind.WRITE, up | blocking, 3 * MIB),
        (Kind.READ, Flag.TO_HOST | blocking | Flag.UNTOUCHED, MIB),
        (Kind.READ, Flag.TO_HOST | blocking, MIB),
        (Kind.RELEASE, 0, 2 * MIB),
    ]
    assert file.table("waits", rows.WAIT).tolist() == [calls["id"][6]]
    # The program sleeps for 30 ms before its last call. Between the others it does next to nothing.
    own_ms = (calls["called"][1:] - calls["returned"][:-1] - calls["recording_before"][1:]) / 1e6
    assert own_ms[-1] >= 29 and own_ms[:-1].min() >= 0 and own_ms[:-1].sum() < 15
    assert (file.status, file.lacks()) == (0, [])


def test_only_an_unbroken_series_of_questions_is_a_wait(record):
    kinds = record("looks").table("calls", rows.CALL)["kind"].tolist()
    assert [kind for kind in kinds if kind in (Kind.LOOK, Kind.POLL)] == [Kind.LOOK, Kind.POLL]


def test_commands_that_overtake_and_those_of_extensions_are_kept(record):
    file = record("order")
    calls = file.table("calls", rows.CALL)
    launches = calls["id"][calls["kind"] == Kind.KERNEL].tolist()
    assert set(launches) - set(file.table("stamps", rows.STAMPS)["id"].tolist()) == {launches[0]}
    [migration] = calls["id"][calls["kind"] == Kind.MIGRATE]
    assert file.table("waits", rows.WAIT)[-1] == migration


@pytest.mark.parametrize("count", [False, True])
def test_twins_run_from_command_buffers_and_with_every_kind_of_argument(record, capfd, count):
    assert record("twins", count=count).lacks() == []
    assert capfd.readouterr().out == "42 10 42 7 49\n"
    assert "4 kernel launches" in record.result.summary
    assert ("3 children" if count else "enqueued 3 more") in record.result.summary


def test_a_kernel_is_counted_as_it_was_built_and_only_if_it_is_launched(enqueue_device, tmp_path):
    program = """if True:
        import pathlib, sys, numpy, pyopencl as cl
        queue = cl.CommandQueue(context := cl.create_some_context(False))
        header, found = pathlib.Path(sys.argv[1], "value.h"), numpy.zeros(1, "i4")
        header.write_text("#define VALUE 42")
        source = '#include "value.h"\\nkernel void put(global int* a) { *a = VALUE; } kernel void b() { __asm__(""); }'
        built = cl.Program(context, source).build(["-I", sys.argv[1]])
        header.write_text("#define VALUE 1")
        built.put(queue, (1,), None, buffer := cl.Buffer(context, 0, 4))
        cl.enqueue_copy(queue, found, buffer)
        assert found[0] == 42"""
    recorded = clsim.record([sys.executable, "-c", program, tmp_path], tmp_path / "run.rec", count=True)
    assert (recorded.status, recorded.notes) == (0, []) and "work of 1 kernel launch" in recorded.summary


def test_a_loader_that_is_never_asked_for_platforms_loads_the_layer(enqueue_device, tmp_path):
    program = """if True:
        import ctypes, pyopencl as cl
        queue = cl.CommandQueue(cl.create_some_context(False))
        other, handle = ctypes.CDLL("libOpenCL.so.1"), ctypes.c_void_p(queue.int_ptr)
        assert other.clEnqueueMarkerWithWaitList(handle, 0, None, None) == other.clFinish(handle) == 0"""
    recorded = clsim.record([sys.executable, "-c", program], tmp_path / "run.rec")
    assert (recorded.status, recorded.notes) == (0, []) and "1 other command " in recorded.summary


def test_a_loader_from_a_wheel_finds_the_libraries_that_came_with_it(record, monkeypatch):
    monkeypatch.setattr(loaders, "_system_loaders", lambda environment: [])
    assert record("memory").status == 0


def test_a_bad_end_and_any_damage_are_told(record, tmp_path):
    assert "exited with status 3" in record("memory", "3").lacks()[0]
    content = (tmp_path / "run.rec").read_bytes()
    generator = random.Random(1)
    last_id = range(24, 28)  # No reader uses it.
    for at in [*range(12, 64), *(generator.randrange(64, len(content)) for _ in range(200))]:
        damaged = bytearray(content)
        damaged[at] ^= 1 << generator.randrange(8)
        if at not in last_id:
            with pytest.raises(clsim.InputError, match="is damaged"):
                RecordingFile(bytes(damaged), "run.rec")
    for length in (generator.randrange(4096, len(content)) for _ in range(50)):
        assert "cut short" in " ".join(RecordingFile(content[:length], "run.rec").lacks())


def test_a_file_has_one_recorder_and_survives_its_death_whatever_its_name(host_program, tmp_path):
    path = tmp_path / "run.rec.gz"
    command = [sys.executable, "-m", "clsim", "record", "-o", path, "--", host_program, "hang", "20"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as process:
        try:
            assert process.stdout.readline() == b"waiting\n"
            with pytest.raises(clsim.InputError, match="another `clsim record` is writing"):
                clsim.record([host_program, "rounds"], path)
            for _ in range(300):
                if len(open_recording(path).table("stamps", rows.STAMPS)) == 20:
                    break
                time.sleep(0.1)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
    assert "never closed" in open_recording(path).lacks()[0]
    assert clsim.import_trace(path, tmp_path / "app.yaml").launches == 20

    clsim.record([host_program, "rounds"], path)
    assert RecordingFile(gzip.decompress(path.read_bytes()), "run.rec").lacks() == []
    assert not list(tmp_path.glob(".*"))
