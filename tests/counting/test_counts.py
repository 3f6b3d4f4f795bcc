"""The counts of known.py against those worked out by hand, and what import makes of them."""

import csv
import sys
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import clsim
from clsim.readers.recording.container import open_recording
from clsim.readers.recording.count_launches import read_launches
from clsim.readers.recording.count_lines import read_lines

KNOWN = Path(__file__).with_name("known.py")


@pytest.fixture(scope="module")
def launches(known):
    """The first launch of each kernel."""
    return {launch.kernel.name: launch for _, launch in sorted(read_launches(open_recording(known)).items())[::-1]}


def durations(scenario, **options):
    commands = clsim.simulate(scenario, **options).runs[0].commands
    own = commands["kind"] == "kernel"
    return list(zip(commands["kernel"][own].tolist(), commands["end_minus_start_ns"][own].tolist(), strict=True))


@pytest.mark.parametrize(
    ("kernel", "expected"),
    [
        # One fused multiply-add, and a warp's 32 floats fill one line.
        ("stream", {"float": 1, "loads": 1, "stores": 1, "passes": 2, "missed_lines": 1, "partial_lines": 0}),
        ("stream", {"read_bytes": 4, "written_bytes": 4, "unique_read_bytes": 4, "active": 1, "load_waits": 1}),
        # Each work-item has a line of its own, and all fall in one bank. Even strides are not scattered.
        (
            "strided",
            {"read_bytes": 32, "missed_lines": 32, "passes": 33, "unique_read_bytes": 64, "scattered_bytes": 0},
        ),
        # Three groups read each value, and the loads overlap.
        ("stencil", {"loads": 3, "read_bytes": 12, "unique_read_bytes": 4 * (1 + 2048 / 65536), "load_waits": 1}),
        # 2^14 random reads of 2^16 bursts touch 2^16 (1 - e^(-1/4)) = 14,496 of them.
        ("gather", {"scattered_bytes": 32, "read_bytes": 36, "unique_read_bytes": 4 + 64 * 14496 / 16384}),
        ("gather", {"scattered_range": 4 << 20, "miss_waits": 2}),
        # Three loads each need the one before, and only the first brings a new sector.
        ("chase", {"load_waits": 3, "miss_waits": 1, "read_bytes": 4}),
        ("doubles", {"double": 1, "float": 0, "read_bytes": 8, "missed_lines": 2}),
        ("one_counter", {"atomics": 1, "atomic_passes": 1, "atomic_spread": 1}),
        ("own_counters", {"atomics": 1, "atomic_passes": 4, "unique_written_bytes": 4}),
        # The stores all fall in one bank, and the loads all read one word.
        ("banks", {"local": 2, "local_passes": 33, "barriers": 1}),
        # One work-item of each warp makes 1,000 turns, and the warp with it.
        ("diverges", {"float": 1000}),
        # The log holds only the start of this loop.
        ("long_loop", {"float": 100_000}),
        ("maths", {"sqrt": 1, "integer_divide": 1}),
        # A product and a sum of two statements make one FMA.
        ("fused", {"float": 1}),
        # The frame takes 3, the global ID 5, the arguments 2 and the address 2. The store's predicate takes 1.
        ("moves", {"integer": 13, "branch": 0, "stores": 0}),
        # The four loads are one of 16 bytes: a pass for each quarter of the warp, and one for the store.
        ("rows_of_four", {"local": 2, "local_passes": 5}),
        # Without the alignment they stay four, and each has four lanes in a bank.
        ("unaligned_rows", {"local": 5, "local_passes": 17}),
        # One division for each of six steps.
        ("every_other", {"integer_divide": 6}),
        # The global ID takes one multiplication and each pointer one. Each of the 64 loads then has one, by the stride.
        ("down_a_column", {"loads": 64, "multiply": approx(66, abs=2), "float": 64}),
        # Along a row they are at fixed distances, and 16 turns share one branch.
        ("along_a_row", {"loads": 64, "multiply": approx(2, abs=2), "branch": approx(6, abs=2)}),
        # Each of two turns of 32 taps loads the 35 words that its four sums need.
        ("window", {"loads": approx(70, abs=3), "float": 256}),
        # A signed division works out its reciprocal in each turn, and a turn is unrolled by four.
        ("quotients", {"integer_divide": 16}),
        # Unlike a store, an atomic gets no predicate.
        ("guarded_atomic", {"branch": 1, "atomics": 1}),
        # Two lanes fall in each even one of 32 banks.
        ("even_banks", {"local_passes": 4, "ideal_local_passes": 2}),
        # Each quarter of the warp reads eight lines in the same banks. The store takes one more pass.
        ("lane_order", {"passes": 4 * 8 + 1, "ideal_passes": 4 + 1}),
        # The second pass comes after 32 rows of 4 bytes.
        ("two_passes", {"reread_bytes": 128, "unique_read_bytes": 128}),
        # The compiler cannot see that the addresses are equal, so it merges nothing.
        ("same_bin", {"atomic_passes": 32, "atomic_spread": 1}),
        ("retries", {"atomics": 1, "exchanges": 1, "exchange_conflict": 63 / 4095}),
        ("one_flag", {"flag_stores": 1, "races": 0}),
        # Its second result stays in a register.
        ("turn", {"sin": 1.2, "stores": 1}),
        ("spreads", {"races": 1}),
        ("second_result", {"stores": 1, "unique_read_bytes": 16, "unique_written_bytes": 16}),
        # The first loop fills the log, and the second is still seen.
        ("phases", {"float": 9000, "atomics": 50, "atomic_passes": 50 * 32}),
        ("sums", {"private_bytes": 0, "stores": 48}),
        ("slow_group", {"special": 5000 / 100}),
    ],
)
def test_counts_are_those_worked_out_by_hand(launches, kernel, expected):
    near = {
        key: approx(value, rel=0.02) if isinstance(value, int | float) else value for key, value in expected.items()
    }
    assert {key: launches[kernel].work[key] for key in expected} == near


def test_divergence_and_contention_show(launches):
    assert launches["diverges"].work["active"] == approx(1 / 32, rel=0.5)
    assert launches["diverges"].work["chain"] >= 1000
    assert 128 <= launches["own_counters"].work["atomic_spread"] <= 256
    assert launches["banks"].local_memory == 8192


def test_registers_follow_the_values_that_are_alive(launches):
    assert 48 < launches["sums"].kernel.registers <= 80
    assert launches["stream"].kernel.registers <= 16
    assert launches["two_passes"].work["reuse_distance"] == approx(128, rel=0.1)


def test_one_run_counts_for_a_second_geometry(known, launches, tmp_path):
    wide = clsim.load_device("amd-mi50").geometry
    assert (wide.warp_size, wide.line_size, wide.banks) == (64, 64, 32)
    # A wavefront's 64 floats fill four lines, and take two passes of 32 banks each way.
    work = launches["stream"].others[wide].work
    assert (work["missed_lines"], work["passes"], work["read_bytes"], work["warp_size"]) == approx((4, 4, 4, 64))
    assert launches["same_bin"].others[wide].work["atomic_passes"] == approx(64)

    def warnings(imported_for, run_on):
        clsim.import_trace(known, tmp_path / "app.yaml", device=imported_for, range="stream:1")
        return " ".join(clsim.simulate(tmp_path / "app.yaml", device=run_on).summary["warnings"])

    assert "were converted" not in warnings("amd-mi50", "amd-mi50")
    assert "were converted" in warnings("nvidia-h200", "amd-mi50")


def test_each_line_has_its_own_counts(known):
    lines, source = read_lines(open_recording(known))["banks"]
    passes = {source.splitlines()[line - 1].strip(): work.get("local_passes", 0) for line, work in lines.items()}
    assert passes["tile[32 * get_local_id(0)] = a[ID];"] == approx(32 * 4096 / 32)
    assert sum(passes.values()) == approx(33 * 4096 / 32)


def test_groups_that_differ_stay_different(launches):
    times = np.repeat(launches["slow_group"].times, launches["slow_group"].groups)
    assert times.argmax() == 77
    assert times[77] > 100 * np.delete(times, 77).max()
    assert len(launches["stream"].times) == 1


def test_counts_alone_make_a_scenario_for_the_device_that_was_shown(known, tmp_path):
    scenario = tmp_path / "app.yaml"
    clsim.import_trace(known, scenario)
    text = scenario.read_text()
    assert "base: nvidia-h200-opencl" in text
    assert "{enqueue_kernel: stream, global_size: 65536, args:" in text  # Its local size stays open.
    times = dict(durations(scenario))
    # 100,000 dependent multiply-adds take 4 cycles each at 1.98 GHz, and their loop somewhat more.
    assert 200_000 < times["long_loop"] < 700_000
    # The slow group's 5,000 dependent sines take at least 15 cycles each. The mean group has only 50.
    assert times["slow_group"] > 5000 * 15 / 1.98
    doubled = dict(durations(scenario, set={"params.work_scale": 2}))
    assert doubled["long_loop"] == approx(2 * times["long_loop"], rel=0.03)


def write_stamps(path, *rows):
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["kernel", "global_size", "local_size", "start_ns", "end_ns"])
        start = 0
        for *launch, duration in rows:
            writer.writerow([*launch, start, start + duration])
            start += duration + 1300
    return path


def test_a_timeline_sets_the_times_and_counts_set_the_response(known, tmp_path):
    rows = [("long_loop", 256, 256, 900_000), ("stream", 1 << 18, 128, 20_000), ("stream", 1 << 16, "", 9_000)]
    rows += [("never_counted", 1024, 64, 50_000)]
    scenario = tmp_path / "app.yaml"
    sources = [write_stamps(tmp_path / "stamps.csv", *rows), known]
    imported = clsim.import_trace(sources, scenario, device="nvidia-h200-opencl")
    assert any("not counted" in note and "never_counted" in note for note in imported.notes)
    times = [time for _, time in durations(scenario)]
    assert times == approx([row[-1] for row in rows], rel=0.02)
    few = [time for _, time in durations(scenario, set={"device.compute_units": 4})]
    assert few[0] == approx(times[0], rel=0.01)  # One group needs one unit.
    assert few[1] > 10 * times[1]
    alone = durations(scenario, set={"params.use_times": False})
    assert alone[0][1] < 700_000


@pytest.mark.parametrize(
    ("device", "groups", "group_ns"), [("nvidia-h200-opencl", 2000, 3), ("intel-cpu-runtime", 1, 2000)]
)
def test_many_unlike_launches_get_their_times_from_a_sample(known, tmp_path, device, groups, group_ns):
    rows = [("stream", 128 * groups * k, 128, 30_000 + group_ns * groups * k * (2 + k % 3)) for k in range(4, 68)]
    scenario = tmp_path / "app.yaml"
    clsim.import_trace([write_stamps(tmp_path / "stamps.csv", *rows), known], scenario, device=device)
    errors = [abs(time / row[-1] - 1) for (_, time), row in zip(durations(scenario), rows, strict=True)]
    assert max(errors) < 0.1 and sum(errors) / len(errors) < 0.02


def test_counts_of_another_program_are_refused(known, tmp_path):
    stamps = write_stamps(tmp_path / "stamps.csv", ("blur", 1024, 64, 50_000))
    with pytest.raises(clsim.InputError, match="no kernel of the timeline was counted"):
        clsim.import_trace([stamps, known], tmp_path / "app.yaml")


def test_recorded_times_on_a_device_without_rates_are_kept_with_a_warning(known, tmp_path):
    times = tmp_path / "times.rec"
    clsim.record([sys.executable, KNOWN, "long_loop", "slow_group"], times)
    scenario = tmp_path / "app.yaml"
    clsim.import_trace([times, known], scenario, measured=tmp_path / "measured.csv")
    with (tmp_path / "measured.csv").open() as file:
        measured = {row["kernel"]: float(row["end_minus_start_ns"]) for row in csv.DictReader(file)}
    assert dict(durations(scenario)) == approx(measured, rel=0.02)
    assert any("no rates of its own" in each for each in clsim.simulate(scenario).summary["warnings"])


def test_damaged_counts_give_an_error_or_a_scenario(known, tmp_path):
    whole = known.read_bytes()
    random = np.random.default_rng(2)
    refused = 0
    for stream in (b"count_launches", b"count_samples", b"count_runs", b"count_buffers"):
        for place in whole.index(stream) + 32 + random.integers(0, 160, 6):
            (tmp_path / "damaged.rec").write_bytes(whole[:place] + b"\xff" * 4 + whole[place + 4 :])
            try:
                clsim.import_trace(tmp_path / "damaged.rec", tmp_path / "app.yaml")
            except clsim.InputError as error:
                refused += "damaged" in error.message
    assert refused
