"""The host's side of counted recordings. Their programs only move memory, so that they need no counts."""

from pathlib import Path

import pytest
from handmade_recordings import BLOCKING, TO_DEVICE, TO_HOST, Handmade
from timelines import makespan

import clsim

STORED = Path(__file__).parents[1] / "stored" / "layout_2"
#: On it only bytes take time, a microsecond for each thousand, and an allocation takes 7 us.
DEVICE = "transfers: {bytes_per_second: 1e9, pinned_bytes_per_second: 4e9}\nallocations: {time: 7us}\n"


@pytest.fixture
def counted(imported, tmp_path):
    def run(made):
        made.note("counted")
        (tmp_path / "device.yaml").write_text(DEVICE)
        return imported(made, device=tmp_path / "device.yaml")

    return run


def read(made, called, returned, **more):
    return made.call("read", called, returned, (called, returned), flags=TO_HOST | BLOCKING, size=8000, **more)


def test_the_hosts_own_time_is_kept_without_that_of_calls_counting_and_builds(counted):
    made = Handmade()
    read(made, 0, 5000)
    made.call("build", 5100, 900_000)
    read(made, 903_200, 910_000, recording=3000)
    scenario = counted(made)
    assert makespan(scenario) == 8 + 100 + 200 + 8
    assert makespan(scenario, {"params.host_scale": 0}) == 8 + 8
    assert makespan(scenario, {"params.host_scale": 0, "params.pinned": True}) == 2 + 2


def test_memory_is_copied_when_it_is_created_and_is_allocated_and_uploaded_at_its_first_use(counted):
    made = Handmade()
    read(made, 0, 10)
    made.call("allocate", 10, 5000, flags=TO_DEVICE, size=50_000)
    made.call("first_use", 5000, 5000, flags=TO_DEVICE, size=50_000)
    last = read(made, 5000, 5010)
    made.call("release", 90_000, 90_001, waits=[last])
    assert makespan(counted(made)) == 8 + 50 + 7 + 50 + 8


def test_threads_that_share_a_lock_take_turns(counted):
    made = Handmade()
    queues = [made.queue, made.add_queue()]
    for turn in range(8):
        read(made, 10_000 * turn, 10_000 * turn + 9990, queue=queues[turn % 2], thread=turn % 2)
    assert makespan(counted(made)) == 8 * 8 + 7 * 10


def test_two_recordings_of_counts_are_refused(imported):
    with pytest.raises(clsim.InputError, match="cannot be merged"):
        imported(STORED / "counts.rec.gz", STORED / "counts.rec.gz")


def test_sleeping_until_a_callback_is_a_wait_and_other_sleep_is_not(counted):
    def sleeping(until):
        made = Handmade()
        slow = made.call("read", 0, 1, (5, 500_000), flags=TO_HOST, size=8000)
        made.call("callback", 500_010, 500_010, detail=slow, thread=2)
        read(made, until, until + 10)
        return makespan(counted(made))

    assert (sleeping(500_040), sleeping(900_001)) == (8 + 30 + 8, 900_000 + 8)
