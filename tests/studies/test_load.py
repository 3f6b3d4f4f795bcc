"""Load over time, against queueing theory. A request is one work-group, and a server one compute unit."""

import math
from pathlib import Path

import numpy as np
import pytest

import clsim
from clsim.timeline.load import Stream
from clsim.timeline.run import Requests

US = 1000


def stream(arrivals, service, count, servers=1, policy="first_come", runs=1):
    request = [{"enqueue_kernel": "serve", "global_size": 1}]
    scenario = {
        "device": {"compute_units": servers, "dispatch": {"policy": policy}},
        "queues": {"main": {"out_of_order": True}},
        "kernels": {"serve": {"body": [{"compute": service}]}},
        "host": [{"arrivals": "r", "count": count, "do": request, **arrivals}],
    }
    summary = clsim.simulate(scenario, runs=runs).summary
    return summary["arrivals"][0] | {"warnings": summary["warnings"]}


def erlang_c(servers, load):
    waiting = load**servers / math.factorial(servers) / (1 - load / servers)
    return waiting / (waiting + sum(load**k / math.factorial(k) for k in range(servers)))


@pytest.mark.parametrize(("servers", "load"), [(1, 0.5), (3, 2)])
def test_m_m_c(servers, load):
    found = stream({"interval": f"exponential({100 / load}us)"}, "exponential(100us)", 4000, servers, runs=4)
    mean = 100 * US * (1 + erlang_c(servers, load) / (servers - load))
    assert found["latency_ns"]["mean"] == pytest.approx(mean, rel=0.07)
    assert found["throughput_per_s"] == pytest.approx(load * 10_000, rel=0.03)
    assert found["stable"] and not found["warnings"]
    if servers == 1:  # the latency is then exponential too
        assert found["latency_ns"]["p50"] == pytest.approx(mean * math.log(2), rel=0.07)
        assert found["latency_ns"]["p90"] == pytest.approx(mean * math.log(10), rel=0.07)


def test_m_d_1():
    latency = stream({"interval": "exponential(200us)"}, "100us", 4000, runs=3)["latency_ns"]
    assert latency["mean"] - 100 * US == pytest.approx(100 * US * 0.5 / (2 * (1 - 0.5)), rel=0.08)
    assert latency["min"] == 100 * US


def test_recorded_arrivals_and_the_warm_up():
    Path("at.csv").write_text("t\n0us\n1us\n2us\n50us\n52us\n")
    found = stream({"at": "column('at.csv', 't')[i]", "warm_up": 2}, "10us", 5)
    # They finish at 10, 20, 30, 60 and 70 us.
    assert [found["latency_ns"][name] / US for name in ("min", "p50", "max")] == [10, 18, 28]
    assert (found["warm_up"], found["throughput_per_s"]) == (2, pytest.approx(5 / 70e-6))


def test_periodic_requests_on_several_queues_with_a_loop_and_a_transfer():
    request = [
        {"enqueue_transfer": "up", "bytes": 5000, "queue": "copy", "event": "sent"},
        {"repeat": 3, "do": [{"enqueue_kernel": "k", "global_size": 1, "queue": "work", "wait_for": ["sent"]}]},
    ]
    scenario = {
        "device": {"transfers": {"bytes_per_second": 1e9}},
        "queues": ["copy", "work"],
        "kernels": {"k": {"body": [{"compute": "10us"}]}},
        "host": [{"arrivals": "r", "count": 20, "interval": "32us", "do": request}],
    }
    (found,) = clsim.simulate(scenario).summary["arrivals"]
    assert (found["latency_ns"]["max"], found["throughput_per_s"], found["stable"]) == (35 * US, 31_250, True)


@pytest.mark.parametrize(
    ("interval", "service", "servers", "policy", "count", "stable"),
    [
        ("100us", "100us", 1, "first_come", 200, True),
        ("99us", "100us", 1, "first_come", 200, False),
        ("24us", "100us", 4, "first_come", 200, False),
        ("50us", "100us", 1, "first_come", 12, False),
        ("0", "100us", 1, "first_come", 50, False),
        ("1us", "1ms", 2000, "first_come", 200, True),
        ("1us", "exponential(1ms)", 2000, "first_come", 200, True),
        ("100us if i % 10 == 9 else 0", "9us", 1, "first_come", 200, True),
        ("exponential(70us)", "exponential(100us)", 1, "first_come", 600, False),
        ("exponential(70us)", "exponential(100us)", 1, "newest_first", 600, False),
        ("exponential(130us)", "exponential(100us)", 1, "newest_first", 600, True),
    ],
)
def test_the_stability_warning(interval, service, servers, policy, count, stable):
    found = stream({"interval": interval}, service, count, servers, policy)
    assert found["stable"] is stable
    assert any("not stable" in line for line in found["warnings"]) is not stable


@pytest.mark.parametrize(
    ("load", "least", "most"), [(0.5, 0, 0), (0.8, 0, 2), (0.9, 0, 12), (1.2, 190, 200), (2, 200, 200)]
)
def test_true_and_false_alarms_in_200_runs_of_a_thousand_requests(load, least, most):
    random, alarms = np.random.default_rng(1), 0
    for _ in range(200):
        arrived = np.cumsum(random.exponential(1e5 / load, 1000)).astype(int)
        service = random.exponential(1e5, 1000).astype(int)
        served = np.cumsum(service)
        done = served + np.maximum.accumulate(arrived - (served - service))  # Lindley's recursion for one server
        alarms += not Stream(
            "r", [Requests(arrived, done, done, np.arange(1000), np.arange(1000))], True, True
        ).is_stable
    assert least <= alarms <= most
