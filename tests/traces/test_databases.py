"""What Nsight Systems and rocprofv3 write with their host calls. Each file holds the program of test_formats.py."""

import contextlib
import gzip
import sqlite3
from pathlib import Path

import pytest
from timelines import makespan, timeline, waits

import clsim
from clsim.errors import InputError
from clsim.readers.sources import read_source
from clsim.trace.trace import DeviceFacts, Mark

HERE = Path(__file__).parent


@pytest.fixture
def database(tmp_path):
    def build(name, more=""):
        with contextlib.closing(sqlite3.connect(tmp_path / name)) as connection:
            connection.executescript(f"BEGIN; {(HERE / 'databases' / f'{name}.sql').read_text()} COMMIT; {more}")
        return tmp_path / name

    return build


@pytest.fixture(params=["nsys", "rocpd", "rocprofv3.json"])
def file(request, database):
    return HERE / "samples" / request.param if "." in request.param else database(request.param)


def read(path):
    (trace,) = read_source(path, None, wants_timeline=True)
    return trace


def test_times_sizes_calls_and_ranges(file):
    trace = read(file)
    assert [trace.names[work] for work in trace.commands["work"][1:]] == ["scale", "shift", "scale"]
    assert trace.commands["queued"].tolist() == [0, 2000, 4000, 80_000]
    assert trace.commands["start"].tolist() == [5000, 16_000, 47_000, 85_000]
    assert trace.commands["end"].tolist() == [15_000, 46_000, 67_000, 135_000]
    assert trace.commands["queue"].tolist() == [0, 0, 1, 0]
    assert [work[1:5] for work in trace.works] == [(False, (), (), 0), *[(True, (256, 16), (16, 4), 512)] * 2]
    assert trace.devices[0][:4] == DeviceFacts("Demo GPU", 4, 512, 65536)[:4]
    assert waits(trace) == [(1, 2), (2, 4)]  # the second is the host's
    assert trace.calls[["called", "returned"]][4:].tolist() == [(6000, 68_000)]
    assert trace.marks == [Mark("second", 79_000, 82_000)]


def test_their_causes_follow_a_larger_device(file, imported):
    scenario = imported(file, guess=False)
    assert "direction: write" in scenario.read_text()
    assert timeline(scenario, compute_units=8)[1:] == [("scale", 16, 31), ("shift", 32, 42), ("scale", 60, 85)]
    assert timeline(imported(file, range="second")) == [("scale", 5, 55)]


@pytest.mark.parametrize("name", ["nsys", "rocpd"])
def test_a_database_may_be_gzipped_and_keep_a_log(name, database, tmp_path):
    (tmp_path / "packed").write_bytes(gzip.compress(database(name, "PRAGMA journal_mode = WAL;").read_bytes()))
    assert read(tmp_path / "packed").commands["end"].max() == 135_000
    assert {path.name for path in tmp_path.iterdir()} == {name, "packed"}


@pytest.mark.parametrize(("name", "table"), [("nsys", "CUPTI_ACTIVITY_KIND_RUNTIME"), ("rocpd", "rocpd_region_a1")])
def test_host_calls_may_be_missing(name, table, database, imported):
    assert makespan(imported(database(name, f"DROP TABLE {table};"))) == 130


def test_a_stream_of_high_priority_overtakes(database, imported):
    # The scale has 10 waves of 100 us, and the shift gets the slots after the third, for 20 us.
    changes = """
        DELETE FROM CUPTI_ACTIVITY_KIND_SYNCHRONIZATION;
        DELETE FROM CUPTI_ACTIVITY_KIND_KERNEL WHERE correlationId = 40;
        UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET gridX = 80, end = 1536001 WHERE correlationId = 20;
        UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET gridX = 8, start = 816001, end = 836001 WHERE correlationId = 30;
        UPDATE CUPTI_ACTIVITY_KIND_RUNTIME SET start = 750001, end = 751001 WHERE correlationId = 30;
        DELETE FROM CUPTI_ACTIVITY_KIND_RUNTIME WHERE correlationId > 30;
    """
    scenario = imported(database("nsys", changes))
    assert timeline(scenario)[1:] == [("scale", 16, 1036), ("shift", 316, 336)]
    assert clsim.simulate(scenario, set={"queues.q1.priority": "medium"}).commands["start_ns"][2] == 1_016_000


def test_a_graph_that_was_recorded_whole_says_so(database):
    row = "700001 start, 800001 end, 0 deviceId, 13 streamId, 117440512 globalPid, 2 graphId"
    trace = read(database("nsys", f"CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE AS SELECT {row};"))
    assert (trace.names[-1], trace.commands["end"][-1]) == ("graph_2", 300_000)
    assert "--cuda-graph-trace=node" in trace.notes[0]


@pytest.mark.parametrize(
    ("name", "more", "message"),
    [
        ("nsys", "DROP TABLE StringIds;", "holds no timeline that is known"),
        ("nsys", "DELETE FROM CUPTI_ACTIVITY_KIND_KERNEL;", "holds no kernel"),
        ("nsys", "UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET start = 'soon';", "wrong kind"),
        ("rocpd", "UPDATE rocpd_info_agent_a1 SET extdata = '{';", "wrong kind"),
        ("rocpd", "UPDATE rocpd_kernel_dispatch_a1 SET start = 0, end = 0;", "3 never written"),
    ],
)
def test_refusals_name_the_cause(name, more, message, database):
    with pytest.raises(InputError, match=message):
        read(database(name, more))


def test_a_database_that_was_cut_short_is_refused(database):
    path = database("nsys")
    path.write_bytes(path.read_bytes()[:9000])
    with pytest.raises(InputError, match="damaged or cut short"):
        read(path)


def test_a_priority_is_exported_without_its_sign(database):
    trace = read(database("nsys", "UPDATE TARGET_INFO_CUDA_STREAM SET priority = 4294967291 WHERE streamId = 14;"))
    assert [track.priority for track in trace.queues] == ["medium", "high"]


#: The wait for the shift, in stream 14, is one for an event that was recorded in stream 7, which ran nothing.
THROUGH_THE_NULL_STREAM = """
    INSERT INTO CUPTI_ACTIVITY_KIND_CUDA_EVENT VALUES (0, 7, 32, 117440512, 2);
    UPDATE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION SET syncType = 1, eventId = 2 WHERE correlationId = 35;
"""


@pytest.mark.parametrize("streams", ["INSERT INTO TARGET_INFO_CUDA_STREAM VALUES (7, 7, 1, 0, 3);", ""])
def test_an_event_in_the_null_stream_follows_the_blocking_streams(database, imported, streams):
    scenario = imported(database("nsys", THROUGH_THE_NULL_STREAM + streams))
    # The shift ends 10 us earlier, and so does all that follows the wait.
    assert clsim.simulate(scenario, set={"kernels.shift.scale": 0.5}).makespan_ns == 125_000


@pytest.mark.parametrize(("flag", "follows"), [(1, True), (2, False)])
def test_a_command_in_the_null_stream_follows_blocking_streams_only(database, imported, flag, follows):
    changes = f"""
        DELETE FROM CUPTI_ACTIVITY_KIND_SYNCHRONIZATION WHERE syncType = 2;
        UPDATE TARGET_INFO_CUDA_STREAM SET flag = IIF(streamId = 14, 3, {flag});
    """
    scenario = imported(database("nsys", changes), guess=False)
    commands = clsim.simulate(scenario, set={"kernels.scale.scale": 20, "device.compute_units": 64}).commands
    assert commands["kernel"][1:3].tolist() == ["scale", "shift"]
    assert (commands["start_ns"][2] >= commands["end_ns"][1]) == follows


def test_the_time_of_page_faults_does_not_follow_the_kernel(database, imported):
    # Two migrations of 1 MiB overlap, and cover 30 us of the last scale's 50.
    rows = ", ".join(f"({at}, {at + 20_000}, 0, 0, NULL, 117440512, 1048576, 11)" for at in (590_001, 600_001))
    scenario = imported(database("nsys", f"INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES {rows};"))
    assert "2 MiB of unified memory migrate during scale" in imported.notes
    assert timeline(scenario)[-2:] == [("migration_during_scale", 85, 115), ("scale", 115, 135)]


def test_schema_4_of_rocpd_is_read_and_an_unknown_one_is_named(database, imported):
    schema_4 = """
        CREATE TABLE rocpd_timestamp_a1 AS SELECT start id, start value FROM rocpd_kernel_dispatch_a1
            UNION SELECT end, end FROM rocpd_kernel_dispatch_a1;
        CREATE TABLE rocpd_track_a1 AS SELECT rowid id, agent_id, queue_id, stream_id FROM rocpd_kernel_dispatch_a1;
        CREATE TABLE rocpd_metadata_a1 AS SELECT 'schema_version' tag, '9.0' value;
        ALTER TABLE rocpd_kernel_dispatch_a1 RENAME start TO start_id;
        ALTER TABLE rocpd_kernel_dispatch_a1 RENAME end TO end_id;
        ALTER TABLE rocpd_kernel_dispatch_a1 ADD track_id;
        UPDATE rocpd_kernel_dispatch_a1 SET track_id = rowid, agent_id = 99;
        DROP TABLE rocpd_region_a1; DROP TABLE rocpd_memory_copy_a1;
    """
    path = database("rocpd", schema_4)
    assert timeline(imported(path)) == [("scale", 0, 30), ("shift", 31, 51), ("scale", 69, 119)]
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.executescript("DROP TABLE rocpd_timestamp_a1;")
    with pytest.raises(InputError, match=r"unknown schema, version 9\.0: rocpd_kernel_dispatch_a1 has no column"):
        imported(path)
