"""Streams of requests: when they come, what counts, and what is said about them."""

import csv
import math
from pathlib import Path

import numpy as np
import pytest

import clsim

LOAD = Path(__file__).with_name("load")
MS = 10**6
KERNEL = [{"enqueue_kernel": "k", "global_size": 1}]


def scenario(*streams, compute="1ms", **more):
    host = [{"arrivals": f"s{k}", "do": KERNEL, **keys} for k, keys in enumerate(streams)]
    return {
        "queues": {"main": {"out_of_order": True}},
        "kernels": {"k": {"body": [{"compute": compute}]}},
        "host": host,
        **more,
    }


def arrived(*streams, **more):
    return clsim.simulate(scenario(*streams, compute="0ns", **more)).requests["arrival_ns"]


@pytest.mark.parametrize(
    ("keys", "times"),
    [
        ({"interval": "3ms", "duration": "9ms"}, [0, 3, 6]),
        ({"interval": "3ms", "duration": "10ms"}, [0, 3, 6, 9]),
        ({"interval": "3ms", "duration": "10ms", "count": 2}, [0, 3]),
        ({"at": "i * i * 1ms", "duration": "10ms"}, [0, 1, 4, 9]),
        ({"at": "[1ms, 5ms, 6ms][i]"}, [1, 5, 6]),
        ({"interval": "4ms if elapsed < 8ms else 1ms", "duration": "11ms"}, [0, 4, 8, 9, 10]),
        ({"rate": 0, "duration": "1s"}, []),
    ],
)
def test_when_requests_come(keys, times):
    assert arrived(keys).tolist() == [time * MS for time in times]


def test_a_param_named_elapsed_keeps_its_meaning():
    assert arrived({"interval": "elapsed", "count": 2}, params={"elapsed": "5ms"}).tolist() == [0, 5 * MS]


def test_a_rate_that_varies_gives_its_integral_in_each_second():
    rate = "0 if 1s <= elapsed < 2s else 400 * elapsed / 1s"
    counts = np.histogram(arrived({"rate": rate, "duration": "3s"}), np.arange(4) * 10**9)[0]
    assert counts[1] == 0
    assert abs(counts[0] - 200) < 4 * math.sqrt(200) and abs(counts[2] - 1000) < 4 * math.sqrt(1000)


def test_a_steady_rate_has_exponential_gaps():
    gaps = np.diff(arrived({"rate": 1000, "count": 1500}))
    assert gaps.mean() == pytest.approx(MS, rel=0.1) and (gaps > MS).mean() == pytest.approx(1 / math.e, abs=0.05)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"interval": "1ms"}, "'count' is missing"),
        ({"interval": "1ms", "rate": 5, "count": 1}, "give either"),
        ({"interval": 0, "duration": "1s"}, "never ends"),
        ({"rate": "elapsed / 1s", "count": 5}, "needs a duration"),
        ({"at": "[1, 2][i]"}, "needs a unit"),
    ],
)
def test_bad_keys(keys, message):
    with pytest.raises(clsim.InputError, match=message):
        arrived(keys)


@pytest.mark.parametrize(
    "at",
    [
        "column('log.csv', 'time_ns')[i] * 1ns",
        "column('log.csv', 'time')[i]",
        "column('log.csv', 'time')[i] * 1ns",
        "column('epoch.csv', 's')[i]",
        "column('epoch.csv', 's')[i] * 1s",
        "column('epoch.csv', 'us')[i]",
    ],
)
def test_a_log_counts_whole_however_it_keeps_its_times(at):
    Path("log.csv").write_text(text := (LOAD / "log.csv").read_text())
    stamps = [1_735_689_600 * 10**6 + int(row["time_ns"]) // 1000 for row in csv.DictReader(text.splitlines())]
    Path("epoch.csv").write_text("s,us\n" + "".join(f"{us // 10**6}.{us % 10**6:06},{us}\n" for us in stamps[::-1]))
    (stream,) = clsim.simulate(scenario({"at": at})).summary["arrivals"]
    # The opening burst is 20 requests, 10 us apart. p99 lies a hundredth of the way from its 18th to its 19th.
    assert (stream["requests"], stream["warm_up"]) == (200, 0)
    assert stream["latency_ns"]["p99"] == pytest.approx(18 * MS - 170_000 + 9900)


def test_dated_logs_keep_their_rows_and_their_times_relative_to_each_other():
    Path("a.csv").write_text("at\n2025-01-01 12:00:03\n2025-01-01 12:00:01\n")
    Path("b.csv").write_text("at\n2025-01-01T13:00:00+01:00\n")
    requests = clsim.simulate(scenario(*({"at": f"column('{f}.csv', 'at')[i]"} for f in "ab"))).requests
    rows = zip(requests["stream"], requests["request"], requests["arrival_ns"] // 10**9, strict=True)
    assert sorted(rows) == [("s0", 0, 3), ("s0", 1, 1), ("s1", 0, 0)]


@pytest.mark.parametrize(("rate", "count"), [(10_000, 300), (10_000, 5), (400, 300), (334, 300)])
def test_throughput_never_passes_what_the_device_can_do(rate, count):
    summary = clsim.simulate(LOAD / "served.yaml", set={"params.rate": rate, "host[0].count": count}).summary
    assert summary["arrivals"][0]["throughput_per_s"] == pytest.approx(1000 / 3)


@pytest.mark.parametrize(("batches", "warned", "p99"), [(5, True, None), (50, False, 20_100_000)])
def test_a_stream_that_ends_early_is_named(batches, warned, p99):
    summary = clsim.simulate(LOAD / "two_classes.yaml", set={"params.nb": batches}).summary
    assert any("'batch' ended early" in line for line in summary["warnings"]) is warned
    online = summary["arrivals"][0]
    assert online["warm_up"] == 0 and (warned or online["latency_ns"]["p99"] == pytest.approx(p99, rel=0.01))


def test_a_cold_start_is_warm_up():
    cold = scenario(
        {"interval": "2ms", "count": 200},
        device={"latency": {"host_first_fetch": "15ms", "host_first_enqueue": "15ms"}},
    )
    (stream,) = clsim.simulate(cold).summary["arrivals"]
    assert 10 <= stream["warm_up"] <= 35 and stream["latency_ns"]["max"] == MS


def test_the_response_has_the_hosts_last_steps_and_each_request_has_a_row(cli):
    _, out, _ = cli("run", str(LOAD / "think.yaml"), "--requests", "r.csv")
    rows = list(csv.DictReader(Path("r.csv").read_text().splitlines()))
    names = ("stream", "request", "arrival_ns", "latency_ns", "response_ns")
    expected = [["req", str(k), str(10 * MS * k), str(MS), str(6 * MS)] for k in range(20)]
    assert [[row[name] for name in names] for row in rows] == expected
    assert "to its last host step" in out and "6 ms" in out


def test_a_request_that_fails_has_no_latency_in_its_row(cli):
    Path("s.yaml").write_text((LOAD / "think.yaml").read_text().replace("compute: 1ms", "fail: -5"))
    cli("run", "s.yaml", "--requests", "r.csv")
    assert {row["latency_ns"] for row in csv.DictReader(Path("r.csv").read_text().splitlines())} == {""}


def test_any_percentile(cli):
    # 101 requests come at once, and wait 1 ms for each one ahead of them.
    burst = scenario({"at": 0, "count": 101})
    latency = clsim.simulate(burst, percentiles=[25, 99.9]).summary["arrivals"][0]["latency_ns"]
    assert (latency["p25"], latency["p99.9"]) == (26 * MS, pytest.approx(100.9 * MS))
    metrics = [f"arrivals.s0.latency_ns{name}" for name in (".p99.9", ".p99_9", ".p999", "['p99.9']")]
    (row,) = clsim.sweep(burst, {"device.compute_units": [1]}, metrics=metrics).rows
    assert [row[metric] for metric in metrics] == [pytest.approx(100.9 * MS)] * 4
    assert "p75" in cli("run", "flat.yaml", "--percentile=75")[1]
    assert cli("run", "flat.yaml", "--percentile=999")[0] == 2


def test_explain_says_why_the_slow_requests_are_slow(cli):
    found = clsim.explain(LOAD / "two_classes.yaml", set={"params.nb": 50, "host[0].count": 200}, changes=0)
    # Each 200 ms a request comes just after a batch of 20 ms has taken the one compute unit, or halfway through it.
    assert (found.summary["subject"], next(iter(found.causes))) == ("requests", "compute_unit")
    online, batch = found.summary["streams"]
    assert (online["name"], batch["name"], online["typical"]["causes"][0]["cause"]) == ("online", "batch", "compute")
    assert (
        found.causes["compute"] == 5 * 100_000 and found.summary["total_ns"] == 5 * online["slow"]["latency_ns"]["max"]
    )
    _, out, _ = cli("explain", str(LOAD / "svc.yaml"), "--changes=0", "--set=params.n=100")
    assert "waiting for a free compute unit" in out.partition("The slow requests of 'online'")[2].splitlines()[0]
    assert "waiting for a request to arrive" not in out


@pytest.mark.parametrize(("compute", "binds"), [("1ms", False), ("0ns", True)])
def test_explain_has_one_verdict_on_a_full_host_queue(cli, compute, binds):
    latency = "{host_launch: 1ms}" if binds else "{}"
    Path("s.yaml").write_text(
        f"device: {{host_queue: {{depth: {1 if binds else 4}}}, latency: {latency}}}\n"
        f"queues: {{main: {{out_of_order: {binds}}}}}\n"
        f"kernels: {{k: {{body: [{{compute: {compute}}}]}}}}\nhost: [{{enqueue_kernel: k, global_size: 1, count: 20}}]"
    )
    out = cli("explain", "s.yaml", "--changes=0")[1]
    assert out.count("binds") == 1 and ("The limit that binds: device.host_queue.depth" in out) is binds
