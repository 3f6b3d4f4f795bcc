"""Metrics, targets and costs over keys or as functions, and studies of several keys, devices and kernels."""

from pathlib import Path

import pytest

import clsim

UNITS = "device.compute_units"
US = 1000
# 12 kernels of 10 us arrive at once. Each goes to the GPU with the fewest commands, and takes one compute unit.
FLEET = """\
devices:
  gpu: {base: slow.yaml, count: 2}
  cpu: ideal
queues: {work: {device: gpu, out_of_order: true}, side: {device: cpu}}
kernels: {k: {body: [{compute: 10us}]}}
host:
  - {enqueue_kernel: k, global_size: 1, queue: side}
  - {arrivals: r, at: i * 1ns, count: 12, do: [{enqueue_kernel: k, global_size: 1, queue: work}]}
"""


@pytest.fixture(autouse=True)
def fleet(scenarios):
    Path("fleet.yaml").write_text(FLEET)
    Path("slow.yaml").write_text("name: slow\ncompute_units: 1")
    Path("fast.yaml").write_text("name: fast\ncompute_units: 3")


def test_metrics_and_targets_use_params_and_device_keys():
    metrics = [f"makespan_ns * {UNITS} / params.n", "makespan_ns / params.t"]
    rows = clsim.sweep("flat.yaml", {UNITS: [4, 5]}, metrics=metrics).rows
    assert [[row[metric] for metric in metrics] for row in rows] == [[10 * US, 3], [12_500, 3]]
    found = clsim.capacity("flat.yaml", {UNITS: "1..64"}, "makespan_ns <= 2 * params.t")
    assert (found.value, found.summary["metric"]["limit"]) == (6, 20 * US)


@pytest.mark.parametrize(
    ("target", "message"),
    [("makespan_ns < params.tt", "Did you mean 't'"), ("device.compute_unit > 3", "Did you mean 'compute_units'")],
)
def test_a_wrong_key_is_refused_before_any_run(cli, target, message):
    status, _, errors = cli("capacity", "flat.yaml", f"--vary={UNITS}=1..4", "--target", target)
    assert status == 2 and message in errors


def test_metrics_and_targets_may_be_functions():
    def waves(result):
        return result.makespan_ns / result.params["t"]

    metrics = [waves, lambda result: result["commands"], lambda result: result.commands["work_groups"].sum()]
    rows = clsim.sweep("flat.yaml", {UNITS: [2, 4]}, metrics=metrics, jobs=2, store="saved").rows
    assert [(row["waves"], row["metric2"], row["metric3"]) for row in rows] == [(6, 1, 12), (3, 1, 12)]
    assert clsim.capacity("flat.yaml", {UNITS: "1..64"}, lambda result: waves(result) <= 2).value == 6
    assert clsim.sensitivity("flat.yaml", metric=waves).rows[0]["gain"] == 0.5
    (noisy,) = clsim.sweep("noisy.yaml", {UNITS: [1]}, metrics=waves, runs=20).rows
    assert noisy["waves.ci95_low"] < 12 < noisy["waves.ci95_high"]


@pytest.mark.parametrize(
    ("cost", "values", "least"),
    [
        # 12 groups need 4 slots for three waves. 2 x 2 costs 16, 1 x 4 costs 17, and 4 x 1 costs 23.
        (f"5 * {UNITS} + 3 * device.per_compute_unit.work_groups", (2, 2), 16),
        (lambda result: result.scenario.device.compute_units + result.makespan_ns / US, (1, 12), 11),
    ],
)
def test_the_least_cost_over_two_keys(cost, values, least):
    vary = {UNITS: "1..12", "device.per_compute_unit.work_groups": "1..12"}
    found = clsim.capacity("flat.yaml", vary, "makespan_ns <= 30us", cost=cost, jobs=1)
    assert (tuple(found.values.values()), found.summary["cost"]["value"]) == (values, least)


def test_a_cost_that_falls_along_a_key():
    found = clsim.capacity("flat.yaml", {"params.n": "1..1000"}, "makespan_ns <= 1ms", cost="1 / params.n")
    assert (found.value, found.summary["largest"]) == (200, True)


@pytest.mark.parametrize("key", ["devices.gpu", "devices.gpu.base"])
@pytest.mark.parametrize(("price", "device", "count"), [(2, "fast.yaml", 2), (4, "slow.yaml", 6)])
def test_the_cheapest_devices_and_how_many(cli, key, price, device, count):
    words = ["capacity", "fleet.yaml", f"--vary={key}=slow.yaml,fast.yaml", "--vary=devices.gpu.count=1..8"]
    words += [f"--cost=devices.gpu.count * ({price} if devices.gpu == 'fast' else 1)", "--allow=unstable"]
    words += ["--target=makespan_ns <= 21us"]
    status, out, _ = cli(*words, "--json")
    assert (status, out["values"]) == (0, {key: device, "devices.gpu.count": count})
    assert sorted(row["cost"] for row in out["combinations"]) == sorted([6, 2 * price])
    assert "at the least cost" in cli(*words, "--html=p.html", "-o", "o.csv")[1]
    assert cli(*words, "--target=makespan_ns < 1us")[0] == 1


def test_every_key_of_devices_can_be_varied_and_improved(cli):
    vary = {"devices.gpu.count": "1..2", "devices.gpu.compute_units": "1,3", "devices.gpu.latency.end": "0..1us:1us"}
    rows = clsim.sweep("fleet.yaml", vary, metrics="makespan_ns").rows
    assert [row["makespan_ns"] // US for row in rows] == [120, 121, 40, 41, 60, 61, 20, 21]
    gains = {row["key"]: row["gain"] for row in clsim.sensitivity("fleet.yaml", metric="makespan_ns").rows}
    assert gains["devices.gpu.count"] == pytest.approx(0.5, abs=0.001) and gains["devices.cpu.compute_units"] == 0
    assert clsim.explain("fleet.yaml").summary["limits"][0]["key"] == "devices.gpu.per_compute_unit.work_groups"
    assert "no effect" in cli("sweep", "fleet.yaml", "--vary=devices.gpu.latency.enqueue=1us,2us")[2]


@pytest.mark.parametrize(
    ("values", "now", "spare"), [("1..3", 4, None), ("1..12", 10, -0.25), ("1..12", 4, 0.5), ("2,8,16", 9, None)]
)
def test_the_scenarios_own_value_is_judged_only_by_values_that_were_tried(values, now, spare):
    Path("s.yaml").write_text(Path("flat.yaml").read_text().replace("n: 12", f"n: {now}"))
    found = clsim.capacity("s.yaml", {"params.n": values}, "makespan_ns <= 40us", largest=True)
    assert found.summary["headroom"]["spare"] == spare


@pytest.mark.parametrize(
    "words",
    [
        ["sweep", "--vary=params.n=1,2"],
        ["capacity", "--vary=params.n=1..2", "--target=commands > 9"],
        ["sensitivity"],
        ["explain"],
    ],
)
def test_every_study_passes_on_the_warnings_of_its_runs(cli, words):
    Path("s.yaml").write_text(
        Path("flat.yaml").read_text().replace("host: [", "host: [{enqueue_transfer: t, bytes: 1GiB}, ")
    )
    (warning,) = [line for line in clsim.simulate("s.yaml").summary["warnings"] if "bytes_per_second" in line]
    _, out, errors = cli(words[0], "s.yaml", *words[1:], "--json")
    assert warning in out["warnings"] and "bytes_per_second" in errors


def test_the_queue_size_takes_a_few_tries():
    found = clsim.capacity("burst.yaml", {"device.device_queue.size": "128..16KiB"}, "failed_enqueues == 0")
    assert found.value == 20 * 128 and len(found.rows) <= 12


def test_of_many_kernels_only_the_likeliest_are_simulated():
    kernels = {f"k{k}": {"body": [{"compute": f"{k}us"}]} for k in range(1, 61)}
    chain = {"kernels": kernels, "host": [{"enqueue_kernel": name, "global_size": 1} for name in kernels]}
    rows = [row for row in clsim.sensitivity(chain).rows if row["kind"] == "kernel"]
    assert [row["key"] for row in rows] == [f"kernels.k{k}.scale" for k in range(60, 0, -1)]
    assert [row["gain"] for row in rows] == pytest.approx([k / 2 / 1830 for k in range(60, 0, -1)])
    assert [row["simulated"] for row in rows] == [True] * 24 + [False] * 36
    gains = clsim.explain(chain, changes=2).summary["gains"]
    assert [change["key"] for change in gains["changes"]] == [row["key"] for row in rows[:2]] and gains["tried"] < 12


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="it needs a file that cannot be written")
def test_points_survive_a_failed_write(cli):
    words = ["sweep", "flat.yaml", "--vary=params.n=1..3", "--store=saved", "-o"]
    status, out, _ = cli(*words, "/dev/full")
    assert status == 2 and "3 points" in out
    assert "Resumed: 3 points" in cli(*words, "o.csv")[2] and not list(Path("saved").iterdir())


@pytest.mark.parametrize(
    "words",
    [
        ["--vary=params.n=1..3", "--set=device.latency.end=sample('t.csv', 't')"],
        ["--vary=device.latency.end=0ns,sample('t.csv', 't')"],
        ["--vary=device=slow.yaml,table.yaml"],
    ],
)
def test_a_table_that_only_some_points_read_is_an_input(cli, words):
    Path("t.csv").write_text("t\n1us\n")
    Path("table.yaml").write_text("latency: {end: \"sample('t.csv', 't')\"}")
    status, _, errors = cli("sweep", "flat.yaml", *words, "-o", "t.csv")
    assert (status, Path("t.csv").read_text()) == (2, "t\n1us\n"), errors
    if Path("/dev/full").exists():
        cli("sweep", "flat.yaml", *words, "-o", "/dev/full")
        Path("t.csv").write_text("t\n2us\n")
        _, out, errors = cli("sweep", "flat.yaml", *words, "--json")
        assert "Resumed" not in errors and out["points"][-1]["makespan_ns"] % (10 * US) == 2 * US
