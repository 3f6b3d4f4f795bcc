"""Sampled counts against exhaustive ones."""

import runpy
from pathlib import Path

import pytest
from pytest import approx

from clsim.readers.recording.container import open_recording
from clsim.readers.recording.count_launches import read_launches

PROGRAM = Path(__file__).with_name("random_kernels.py")
SEEDS = range(12)


@pytest.fixture(scope="module")
def launches(record_program):
    path, process = record_program("--count", PROGRAM, *map(str, SEEDS))
    assert process.returncode == 0, process.stderr
    return [launch for _, launch in sorted(read_launches(open_recording(path)).items())]


@pytest.mark.parametrize("seed", SEEDS)
def test_long_phases_and_rare_groups_are_counted_as_if_every_group_were_replayed(launches, seed):
    program = runpy.run_path(str(PROGRAM))
    work = launches[seed].work
    found = {key: work[key] for key in ("atomics", "atomic_passes")}
    found["passes"] = work["passes"] - work["uniform_loads"]  # less those of the tables of strides and turns
    # Two patches whose addresses lie about as far apart share one sample.
    assert found == approx(program["exhaustive"](program["draw"](seed)), rel=0.06)


def test_launches_that_overlap_each_have_their_whole_footprint(launches):
    assert [launch.work["unique_read_bytes"] for launch in launches[-2:]] == [4, 4]
