"""The three real programs, and the accuracy of the predictions for them."""

import importlib
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import clsim

FOLDER = Path(__file__).parents[2] / "results" / "applications"


@pytest.fixture
def module(monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    return importlib.import_module


def test_the_numpy_mandelbrot_is_close_to_computing_every_pixel(module):
    mandelbrot = module("mandelbrot")
    # c = -1.5 - i starts inside the circle and leaves it in one step, c = 0 never does.
    assert mandelbrot.dwell(512, np.array([0, 384]), np.array([0, 256])).tolist() == [1, 512]
    y, x = np.mgrid[:512, :512]
    assert np.mean(mandelbrot.expected(512) != mandelbrot.dwell(512, x, y)) < 0.001


def test_the_numpy_search_agrees_with_scipy(module):
    from scipy.sparse import csgraph, csr_array

    bfs = module("bfs")
    offsets, edges = bfs.graph(64)
    distances = csgraph.shortest_path(csr_array((np.ones(len(edges)), edges, offsets)), unweighted=True, indices=0)
    assert np.array_equal(bfs.expected(64), np.nan_to_num(distances, posinf=-1))


@pytest.mark.parametrize(
    ("name", "size", "flags"),
    [("quicksort", 20_001, "wait_work_group"), ("bfs", 64, "wait_kernel")],
)
def test_a_recorded_program_matches_numpy_and_its_import_makes_the_same_launches(
    enqueue_device, module, tmp_path, name, size, flags
):
    program = module("run").Program(name, size, flags, groups=2**12)
    program.record(1, tmp_path / "run.rec")
    imported = clsim.import_trace(tmp_path / "run.rec", tmp_path / "run.yaml")
    result = clsim.simulate(tmp_path / "run.yaml")
    assert result.summary["status"] == "complete"
    assert len(result.commands["id"]) == imported.launches > 10

    program.expected.flat[3] += 1
    with pytest.raises(RuntimeError, match=r"^1 of .* differ from NumPy"):
        program.run()


def test_the_tutorials_first_step_records(enqueue_device, tmp_path):
    tutorial = (FOLDER.parents[1] / "docs" / "tutorial.md").read_text(encoding="utf-8")
    script, *arguments = re.search(r"^python (.* --record .*)", tutorial, re.MULTILINE)[1].split()
    command = [sys.executable, FOLDER.parents[1] / script, *arguments, "--runs", "1"]
    assert "matches NumPy" in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "Read 945 kernel launches" in tutorial
    assert clsim.import_trace(tmp_path / arguments[-1], tmp_path / "run.yaml").launches == 945


def test_a_larger_inputs_model_makes_the_recorded_launches_at_the_recorded_size(module, tmp_path):
    larger, path = module("larger"), module("proof").imported("mandelbrot", tmp_path)
    modelled = clsim.simulate(larger.mandelbrot_scenario(larger.read_launches(path), 1024, "no_wait")).commands
    assert sorted(modelled["kernel"]) == sorted(clsim.simulate(path).commands["kernel"])


@pytest.mark.parametrize("program", ["mandelbrot", "quicksort"])
def test_predictions_stay_accurate_and_are_the_published_ones(module, tmp_path, program):
    proof, size = module("proof"), module("run").SIZES[program]
    times = {case: own for case, own in module("measure").read(program)[0].items() if case.size == size}
    rows = list(proof.predictions(program, times, tmp_path))
    assert len(rows) == 3 and max(abs(row.error) for row in rows) < proof.MEDIAN_TARGET
    page = proof.PAGE.read_text(encoding="utf-8")
    for row in rows:
        published = re.search(rf"\| {program} \| {size} \| {row.case.cores} \| {row.case.flags} \| \w+ \| (\S+)", page)
        assert float(published[1]) == pytest.approx(row.predicted / 1e6, rel=0.02)
