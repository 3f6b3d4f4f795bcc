"""`import --size`: laws of growth, the loops of a program, and both together on real counts."""

import math
from pathlib import Path

import numpy as np
import pytest

import clsim
from clsim.cli import main
from clsim.infer.sizes.laws import find_law
from clsim.infer.sizes.structure import find_steps, follow, walk

PROGRAM = Path(__file__).with_name("sized.py")
SIZES = [32, 64, 128]


@pytest.mark.parametrize(
    ("law", "sizes", "large"),
    [
        (lambda n: 7, SIZES, 4096),
        (lambda n: n - 1, SIZES, 4096),
        (lambda n: 20 + 2 * n, SIZES, 4096),
        (lambda n: 5000 + n, SIZES, 65536),
        (lambda n: 12 * n * n, [100, 300, 400], 5000),
        (lambda n: 3 + 40 / n, SIZES, 4096),
        (lambda n: math.log2(n) - 1, SIZES, 2**20),
        (lambda n: n * math.log2(n), [2**16, 2**17, 2**18], 2**26),
        (lambda n: 4 * 2**n, [16, 17, 18], 26),
        (lambda n: n ** (1 / 3), [4096, 32768, 262144], 2**27),
    ],
)
def test_a_law_is_found_from_three_sizes(law, sizes, large):
    found = find_law(sizes, np.array([law(n) for n in sizes], float))
    assert found.at(large) == pytest.approx(law(large), rel=1e-6)
    host = [{"wait": f"{found.expression('n')} * 1us"}, {"enqueue_marker": None}]
    written = clsim.simulate({"params": {"n": large}, "host": host}).commands["queued_ns"][0]
    assert written == pytest.approx(1000 * law(large), rel=1e-4)


def test_noise_is_not_taken_for_growth():
    draw = np.random.default_rng(0)
    predicted = [find_law(SIZES, 100 * draw.uniform(0.98, 1.02, 3)).at(4096) for _ in range(200)]
    assert min(predicted) > 80 and max(predicted) < 125


def test_inner_loops_may_differ_in_their_rounds_and_smaller_runs_may_skip_them():
    def sort(stages):
        return [0, *(token for stage in range(2, stages) for token in [*[1] * stage, 2]), 3]

    steps = find_steps(np.array(sort(6)))
    outer, inner = (step for step, _ in walk(steps) if step.body)
    assert follow(steps, sort(4))[inner].value.tolist() == [2, 3]
    assert follow(steps, sort(2))[outer].value.tolist() == [0]
    assert follow(steps, [0, 1, 2, 2, 0, 3]) is None


@pytest.fixture(scope="module")
def counted(record_program):
    def count(*arguments):
        path, process = record_program("--count --as nvidia-h200-opencl", PROGRAM, *map(str, arguments))
        assert process.returncode == 0, process.stderr
        return path

    return {n: count(n) for n in (*SIZES, 512)} | {"jump": count(128, 128)}


def test_a_size_64_times_as_large_comes_out_as_its_own_counts_do(counted, tmp_path):
    files = [str(counted[n]) for n in (64, 128, 32)]
    assert main(["import", *files, "--size", "n=64,128,32", "-o", str(tmp_path / "any.yaml")]) == 0
    clsim.import_trace(counted[512], tmp_path / "large.yaml")
    result = clsim.simulate(tmp_path / "any.yaml", set={"params.n": 512, "params.host_scale": 0})
    predicted, true = result.commands, clsim.simulate(tmp_path / "large.yaml", set={"params.host_scale": 0}).commands
    assert list(predicted["kernel"]) == list(true["kernel"])
    assert predicted.of("halve")["work_groups"].tolist() == [2**k for k in range(12, -1, -1)]
    assert predicted.of("shrink")["work_groups"].sum() == pytest.approx(16 * 512 * 513 / 2, rel=0.01)
    for name in ("rows", "shrink", "halve", "write", "read"):
        own, other = (each["end_minus_start_ns"][each["kernel"] == name].sum() for each in (predicted, true))
        assert own == pytest.approx(other, rel=0.05), name
    # The host waits for each `shrink` before it enqueues the next.
    shrinks = predicted.of("shrink")
    assert (shrinks["queued_ns"][1:] >= shrinks["complete_ns"][:-1]).all()
    assert any("extrapolated from n = 32, 64, 128" in each for each in result.summary["warnings"])


def test_it_can_be_repeated_and_served(counted, tmp_path):
    clsim.import_trace([counted[n] for n in SIZES], tmp_path / "a.yaml", size={"n": SIZES}, repeat=2, rate=10)
    commands = clsim.simulate(tmp_path / "a.yaml", set={"params.n": 32, "params.requests": 3}).commands
    assert len(commands.of("shrink")["id"]) == 3 * 2 * 32


@pytest.mark.parametrize(
    ("files", "size", "message"),
    [
        ([32, 64, "jump"], "n=32,64,128", "growth of the .* of rows cannot be explained"),
        ([32, 64, 128], "n=32,128,64", "cannot be explained"),
        ([32, 64, 128], "n=32,64,100", "cannot be explained"),
        ([32, 64], "n=32,64", "three or more"),
        ([32, 64, 128], "n=32,64", "2 size.* for 3 recording"),
        ([32, 64, 128], "n=32,64,big", "must be numbers"),
        ([32, 64, 128], "depth=32,64,128", "cannot be the name"),
    ],
)
def test_what_cannot_be_explained_is_refused(counted, tmp_path, files, size, message):
    with pytest.raises(clsim.InputError, match=message):
        clsim.import_trace([counted[each] for each in files], tmp_path / "app.yaml", size=size)
    assert not list(tmp_path.iterdir())
