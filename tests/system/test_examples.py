"""The worked SimPy models, against queueing theory."""

import math
import runpy
from pathlib import Path

import pytest

import clsim

EXAMPLES = Path(__file__).parents[2] / "examples"


def example(name):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))[name]


def stream(result):
    return result.summary["arrivals"][0]


def test_closed_loop_clients_are_the_machine_repair_model():
    """With N clients, think time Z and service time S, the server idles for a share 1 / sum(N!/(N-k)! (S/Z)^k)."""
    idle = 1 / sum(math.perm(8, k) * 0.1**k for k in range(9))
    per_ms = 1 - idle
    found = stream(example("closed_loop")(clients=8, think_ms=10, requests=12_000))
    assert found["throughput_per_s"] == pytest.approx(per_ms * 1000, rel=0.03)
    assert found["latency_ns"]["mean"] == pytest.approx((8 / per_ms - 10) * 1e6, rel=0.06)


def test_admission_control_is_m_m_1_k():
    weights = [1.2**k for k in range(6)]
    full = weights[-1] / sum(weights)
    in_system = sum(k * weight for k, weight in enumerate(weights)) / sum(weights)
    found = stream(example("admission")(rate=1200, limit=5, requests=12_000))
    assert found["rejected_share"] == pytest.approx(full, abs=0.02)
    assert found["latency_ns"]["mean"] == pytest.approx(in_system / (1200 * (1 - full)) * 1e9, rel=0.05)  # Little's law
    assert found["stable"]


def test_batches_of_one_are_m_d_1():
    """Pollaczek and Khinchine: the mean wait is load * S / (2 * (1 - load))."""
    load = 1000 * 420e-6
    found = stream(example("batching")(rate=1000, size=1, requests=6000))
    assert found["latency_ns"]["mean"] == pytest.approx(420_000 * (1 + load / (2 * (1 - load))), rel=0.03)


def test_a_batch_that_goes_by_size_waits_for_its_later_members():
    """On a device that is nearly always free, a request waits for (size - 1) / 2 more arrivals on average."""
    found = stream(example("batching")(rate=500, size=8, timeout_us=50_000, requests=6000))
    assert found["latency_ns"]["mean"] == pytest.approx(3.5 * 2e6 + 560_000, rel=0.05)


def test_a_batch_that_goes_by_timeout_holds_a_poisson_number():
    """The first waits the whole timeout T. The others, a Poisson number N with a mean of m, wait T / 2 on average."""
    m = 5
    waits = 5e6 * (1 + m / 2) / (1 + m)
    own_batch = (m + (1 + m) ** 2) / (1 + m)  # E[(1 + N)^2] / E[1 + N]
    found = stream(example("batching")(rate=1000, size=1000, timeout_us=5000, requests=6000))
    assert found["latency_ns"]["mean"] == pytest.approx(waits + 400_000 + own_batch * 20_000, rel=0.02)


def test_capacity_takes_a_model():
    """By the machine-repair model, the mean latency is 1.33 ms with 4 clients, 2.09 ms with 8 and 3.63 ms with 12."""
    model = example("closed_loop")
    target = "arrivals.queries.latency_ns.mean < 2.8ms"
    found = clsim.capacity(model, {"clients": [4, 8, 12]}, target, largest=True, set={"requests": 1500}, runs=2, jobs=1)
    assert found.value == 8
