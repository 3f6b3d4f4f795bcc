"""Run length and confidence intervals under load. `benchmarks/load/coverage.py` is the whole proof."""

import importlib.util
import sys
from pathlib import Path

import numpy as np
import pytest

import clsim
from clsim.timeline import steady_state
from clsim.timeline.load import Stream
from clsim.timeline.run import Requests

MMC = Path(__file__).with_name("load") / "mmc.yaml"
P99 = "arrivals.req.latency_ns.p99"


def script(name, module):
    spec = importlib.util.spec_from_file_location(
        module, Path(__file__).parents[2] / "benchmarks" / "load" / f"{name}.py"
    )
    sys.modules[module] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[module])
    return sys.modules[module]


queues = script("queues", "queues")
proof = script("coverage", "load_coverage")
Queue = queues.Queue


@pytest.mark.parametrize("queue", [Queue(1, True, 0.9), Queue(4, True, 0.95), Queue(1, False, 0.9)])
def test_the_recursions_give_the_simulators_latencies(queue):
    result = clsim.simulate(queue.scenario(500))
    arrived = result.requests["arrival_ns"]
    done = queues.done_at(arrived, result.commands["end_minus_start_ns"], queue.servers)
    assert (done - arrived == result.requests["latency_ns"]).all()
    assert (done - arrived > result.commands["end_minus_start_ns"]).mean() > 0.5


@pytest.mark.parametrize("queue", [Queue(1, True, 0.5), Queue(4, True, 0.6), Queue(1, False, 0.6)])
def test_theory_and_recursion_agree(queue):
    arrived, done = queue.requests((1,), 200_000)
    assert (done - arrived).mean() == pytest.approx(queue.mean(), rel=0.02)
    assert np.percentile(done - arrived, 99) == pytest.approx(queue.percentile(99), rel=0.04)


def test_intervals_hold_the_true_value_with_no_warning():
    queue = Queue(1, True, 0.7)
    counts = proof.tally(queue, (proof.by_recursion(queue, seed) for seed in range(2000, 2040)))
    assert counts["warned"] == 0 and min(counts["mean"], counts["p99"]) >= 35
    assert counts["requests"] > 40 * 2 * proof.COUNT


def test_the_correlation_time_of_an_autoregression():
    from scipy.signal import lfilter

    runs = [lfilter([1], [1, -0.9], np.random.default_rng(seed).normal(size=20_000)) for seed in range(4)]
    assert steady_state.correlation(runs) == pytest.approx(((1 + 0.9) / (1 - 0.9), 0.9), rel=0.1)


@pytest.mark.parametrize(("load", "stable"), [(0.95, True), (0.977, True), (1.01, False), (1.03, False)])
def test_lengthened_runs_tell_overload_from_heavy_load(load, stable):
    for seed in range(5):
        times = [Queue(1, True, load).requests((seed, run), 13_000) for run in range(10)]
        stream = Stream("r", [Requests(arrived, done, done, arrived, arrived) for arrived, done in times], True, True)
        assert stream.is_stable is stable


def test_runs_lengthen_themselves_for_the_figures_of_arrivals_alone():
    asked = {"set": {"params.n": 100}, "runs": 5}
    summary = clsim.simulate(MMC, **asked).summary
    (stream,) = summary["arrivals"]
    assert (stream["requests"], summary["kernels"][0]["launches"]) == (100, 100)
    assert stream["measured_requests"] > 500 and stream["long_enough"] and not summary["warnings"]
    low, high = stream["latency_ns"]["p99_ci95"]
    assert low < Queue(1, True, 0.5).percentile(99) < high
    for jobs in (1, 2):
        (row,) = clsim.sweep(MMC, {"params.rate": [500]}, jobs=jobs, **asked).rows
        assert [row[f"{P99}.ci95_{end}"] for end in ("low", "high")] == pytest.approx([low, high])


def test_runs_that_cannot_be_long_enough_say_so():
    changes = {"params.n": 200, "params.rate": 900, "host[0].max_count": 400}
    summary = clsim.simulate(MMC, set=changes, runs=5).summary
    (stream,) = summary["arrivals"]
    assert (stream["measured_requests"], stream["long_enough"]) == (400, False) and stream["needed_requests"] > 400
    assert any("too short for 'req'" in line for line in summary["warnings"])


@pytest.mark.parametrize(
    "change",
    [
        ("host:\n", "host:\n  - {enqueue_kernel: k, global_size: 1}\n"),
        ("global_size: 1}", "global_size: '([1] * 50)[i]'}"),
    ],
)
def test_runs_stay_as_they_are_where_a_longer_one_would_be_another_scenario(change):
    Path("s.yaml").write_text(MMC.read_text().replace(*change))
    (stream,) = clsim.simulate("s.yaml", set={"params.n": 50}, runs=3).summary["arrivals"]
    assert (stream["measured_requests"], stream["long_enough"]) == (50, False)


def test_capacity_stays_below_what_the_server_can_do(cli):
    words = ["--set=params.n=200", "--set=host[0].max_count=1000", "--runs=5", "--vary=params.rate=100..2000"]
    _, out, _ = cli("capacity", str(MMC), *words, "--largest", f"--target={P99} < 10s", "--json")
    assert 800 < out["value"] < 1000 and not out["long_enough"]
    assert any("too short" in line for line in out["warnings"]) and len(out["tried"]) < 20


def test_an_unstable_point_meets_no_target_unless_allowed():
    question = (MMC.with_name("served.yaml"), {"params.rate": "330..340"}, f"{P99} < 1s")
    found = clsim.capacity(*question, largest=True)
    assert found.value == 333 and "not stable" in found.summary["binds"]["reason"]
    assert clsim.capacity(*question, largest=True, allow="unstable").value == 340
