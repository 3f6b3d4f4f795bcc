"""What users stored in each released format still opens. These files are never edited: a new format adds a folder."""

from pathlib import Path

import clsim

FORMAT_1 = Path(__file__).parent / "format_1"


def test_a_scenario_with_its_device_and_table():
    result = clsim.simulate(FORMAT_1 / "scenario.yaml")
    assert (result.makespan_ns, result.captures.tolist()) == (23_000, [[5000, 6000], [7000, 8000]])


def test_measurements():
    assert clsim.validate(FORMAT_1 / "scenario.yaml", FORMAT_1 / "measured.csv", max_error=1e-9).passed


def test_a_study():
    assert clsim.capacity(FORMAT_1 / "study.yaml").value == 2 * 128


def test_a_recording_of_layout_2(tmp_path):
    """It is of `host causes` from tests/recording/programs, on Intel's CPU runtime."""
    clsim.import_trace(FORMAT_1.with_name("layout_2") / "causes.rec.gz", tmp_path / "app.yaml")
    commands = clsim.simulate(tmp_path / "app.yaml").commands
    assert list(commands["kind"]) == ["transfer", "kernel", "barrier", "kernel", "marker", "kernel", "transfer"]
    assert commands["start_ns"][0] > 29_000_000  # the host slept for 30 ms before it set the user event


def test_a_recording_with_counts(tmp_path):
    """It is of `known.py slow_group` and then `features.py children`, from tests/counting."""
    clsim.import_trace(FORMAT_1.with_name("layout_2") / "counts.rec.gz", tmp_path / "app.yaml")
    commands = clsim.simulate(tmp_path / "app.yaml").commands
    assert (commands["depth"] == 1)[commands["kind"] == "kernel"].sum() == 5
    # One group has 5,000 dependent sines, each of at least 15 cycles at 1.98 GHz.
    assert commands.of("slow_group")["end_minus_start_ns"][0] > 5000 * 15 / 1.98


def test_a_recording_of_trees_still_predicts_the_plain_program(tmp_path):
    """It is of ten runs of `queens` from results/applications, on two cores. On one, that took 35.97 ms unrecorded."""
    imported = clsim.import_trace(FORMAT_1.with_name("layout_2") / "queens.rec.gz", tmp_path / "app.yaml", range="root")
    commands = clsim.simulate(tmp_path / "app.yaml", set={"device.compute_units": 1}).commands
    # The root places 12 queens in the first row, and 110 in the second row are safe from those.
    assert imported.launches == len(commands["id"]) == 1 + 12 + 110
    assert abs(commands["complete_minus_start_ns"][0] / 35.97e6 - 1) < 0.2
