from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import clsim
from clsim.errors import NOWHERE
from clsim.files.nodes import Node
from clsim.studies.running import conditions
from clsim.studies.what_if import finder, search

UNITS, SIZE, NONE_LOST = "device.compute_units", "device.device_queue.size", "failed_enqueues == 0"


@pytest.fixture(autouse=True)
def few_values(monkeypatch):
    monkeypatch.setattr(finder, "_MOST", 16)


def test_the_smallest_queue_with_its_headroom_and_what_binds(cli):
    words = ["capacity", "burst.yaml", f"--vary={SIZE}=1..1MiB", "--target", NONE_LOST]
    status, out, _ = cli(*words, "--json")
    assert (status, out["value"], out["monotone"]) == (0, 20 * 128, True)
    assert (out["headroom"]["current"], out["headroom"]["spare"]) == (8192, 1 - 2560 / 8192)
    assert out["headroom"]["limits"]["device_commands"] == {"peak": 20, "capacity": 20, "spare": 0}
    assert (out["binds"]["at"], out["binds"]["limit"]) == (19 * 128, SIZE)
    assert "size = 2,560 B is the smallest" in cli(*words)[1]


@pytest.mark.parametrize(
    ("file", "key", "values", "target", "largest", "expected"),
    [
        ("flat.yaml", UNITS, "1..100000", "makespan_ns <= 30us", False, 4),
        ("flat.yaml", UNITS, "1..64", "makespan_ns < 30us", False, 6),
        ("flat.yaml", UNITS, "4..4", "makespan_ns <= 30us", False, 4),
        ("flat.yaml", UNITS, "1..12", "makespan_ns <= 10us", False, 12),
        ("flat.yaml", UNITS, "0..12", "makespan_ns <= 1s", False, 1),
        ("flat.yaml", UNITS, "1..64:x2", "makespan_ns <= 20us", False, 8),
        ("flat.yaml", UNITS, "16,3,7", "makespan_ns <= 20us", False, 7),
        ("flat.yaml", UNITS, "1.0..64.0", "makespan_ns <= 20us", False, 6),
        ("flat.yaml", "params.n", "0.5..500.5", "makespan_ns <= 1ms", True, 200),
        ("burst.yaml", SIZE, "0.1KiB..2.7KiB", NONE_LOST, True, 2764),
        ("burst.yaml", "device.device_queue.max_children", "5,none,40,20", NONE_LOST, False, 20),
        ("burst.yaml", "device.device_queue.max_children", "none,5", NONE_LOST, False, "none"),
        ("flat.yaml", "params.n", "1..5000", "makespan_ns <= 1ms", True, 200),
        ("flat.yaml", "params.t", "0..1s", "makespan_ns <= 100us", True, 16_666),
        ("flat.yaml", "kernels.work.scale", "0.1..10", "makespan_ns <= 100us", True, 1.6666),
        ("burst.yaml", SIZE, "2600..4000", NONE_LOST, False, 2600),
        ("burst.yaml", SIZE, "100..2561", NONE_LOST, False, 2560),
        ("burst.yaml", SIZE, "100..2559", NONE_LOST, False, None),
        ("burst.yaml", "params.n", "1..2000", "makespan_ns >= 630us", False, 63),  # from 65 on, enqueues are lost
        ("burst.yaml", "params.n", "1..200", NONE_LOST, True, 64),
        ("burst.yaml", "device.device_queue.max_children", "0..100", NONE_LOST, False, 20),
        ("burst.yaml", UNITS, "1..20", "kernels['the-child'].complete_minus_queued_ns.max <= 40us", False, 5),
    ],
)
def test_counts_sizes_times_and_fractions(file, key, values, target, largest, expected):
    assert clsim.capacity(file, {key: values}, target, largest=largest).value == expected


def test_a_count_whose_default_has_an_exponent_is_searched_in_whole_numbers():
    found = clsim.capacity("flat.yaml", {"params.n": "1..999"}, "makespan_ns <= 1ms", largest=True)
    Path("s.yaml").write_text(Path("flat.yaml").read_text().replace("n: 12", "n: 1.2e1"))
    assert clsim.capacity("s.yaml", {"params.n": "1..999"}, "makespan_ns <= 1ms", largest=True).rows == found.rows


def test_a_share_that_gives_a_count_is_not_kept_to_whole_numbers():
    Path("s.yaml").write_text(Path("flat.yaml").read_text().replace("n: 12", "share: 0.5, n: share * 1000"))
    assert clsim.capacity("s.yaml", {"params.share": "0.0..1"}, "makespan_ns >= 2500us").value == 0.499


def test_lost_work_meets_no_target_unless_allowed():
    question = ("burst.yaml", {SIZE: "128..16KiB"}, "makespan_ns <= 100us")
    strict = clsim.capacity(*question)
    assert strict.value is None and any("allow: failed_enqueues" in note for note in strict.summary["warnings"])
    assert clsim.capacity(*question, allow="failed_enqueues").value == 128


@pytest.mark.parametrize(
    ("fault", "steps"),
    [
        ("failed", "[{fail: -5, if: n < 3}]"),
        ("deadlock", "[{create_user_event: e, if: n < 3}, {enqueue_kernel: j, global_size: 1, wait_for: [e]}]"),
    ],
)
def test_failure_and_deadlock_meet_no_target_unless_allowed(fault, steps):
    kernels = f"kernels: {{k: {{body: {steps}}}, j: {{body: []}}}}"
    Path("s.yaml").write_text(f"params: {{n: 1}}\n{kernels}\nhost: [{{enqueue_kernel: k, global_size: 1}}]")
    question = ("s.yaml", {"params.n": "1..5"}, "makespan_ns < 1s")
    assert (clsim.capacity(*question).value, clsim.capacity(*question, allow=[fault]).value) == (3, 1)


@pytest.mark.parametrize("values", ["1KiB..1GiB", "1MiB..1GiB", "1KiB..1GiB:x2"])
def test_no_legal_size_is_enough(cli, values):
    words = ["capacity", "burst.yaml", "--set=params.n=129", f"--vary={SIZE}={values}", "--target", NONE_LOST]
    status, out, _ = cli(*words, "--json")
    assert (status, out["value"], out["max_size"], out["needed"]) == (1, None, 16384, 129 * 128)
    assert out["binds"]["limit"] == "device.device_queue.max_size"
    assert "NO legal value" in cli(*words)[1]


def test_a_size_through_a_param_is_found_next_to_the_sizes_that_are_refused():
    text = Path("burst.yaml").read_text().replace("n: 20}", "n: 127, q: 128}\ndevice_queues: {default: {size: q}}")
    Path("s.yaml").write_text(text)
    assert clsim.capacity("s.yaml", {"params.q": "128..1GiB"}, NONE_LOST).value == 127 * 128


@pytest.mark.parametrize(
    ("file", "changes", "limit"),
    [
        ("burst.yaml", {"device.device_queue.max_children": 3}, "device.device_queue.max_children"),
        ("burst.yaml", {"device.dispatch.running_kernels": 1}, "device.dispatch.running_kernels"),
        ("flat.yaml", {}, "kernels.work.scale"),
    ],
)
def test_the_limit_that_binds_may_be_another_than_the_one_varied(file, changes, limit):
    found = clsim.capacity(file, {UNITS: "1..32"}, "makespan_ns < 8us", set=changes)
    assert (found.value, found.summary["binds"]["limit"]) == (None, limit)


def test_a_response_that_is_not_monotone(cli):
    Path("units.yaml").write_text(Path("flat.yaml").read_text().replace("units: 2", "units: 6"))
    target = "--target=makespan_ns == 10us or makespan_ns == 40us"  # 3 compute units, or 12 and more
    status, out, _ = cli("capacity", "flat.yaml", f"--vary={UNITS}=1..16", target, "--json")
    assert (status, out["value"], out["monotone"], out["steady_value"], out["exhaustive"]) == (0, 3, False, 12, True)
    beyond = cli("capacity", "units.yaml", f"--vary={UNITS}=1..16", target, "--json")[1]["headroom"]
    assert (beyond["current"], beyond["spare"]) == (6, None)  # 6 is past the answer, yet misses the target
    assert "NOT MONOTONE" in cli("capacity", "flat.yaml", f"--vary={UNITS}=1..16", target)[1]


def test_noise_gives_an_interval_that_holds_the_true_answer_for_any_number_of_workers():
    # On one compute unit, n groups take 10 us each on average, so 405 us are enough for 40.
    question = ("noisy.yaml", {"params.n": "28..52"}, "makespan_ns <= 405us")
    one, two = (clsim.capacity(*question, largest=True, set={UNITS: 1}, jobs=jobs).summary for jobs in (1, 2))
    low, high = one["value_ci95"]
    assert one == two and one["runs"] == 10
    assert 30 < low < one["value"] < high < 50 and low <= 40 <= high


@given(st.integers(1, 10**12), st.floats(0, 1))
def test_the_search_finds_any_threshold(count, share):
    threshold = int(share * count)
    verdicts = {position: position >= threshold for position in search.spread(count, 8)}
    while positions := search.narrowing(verdicts, lambda position: None):
        verdicts |= {position: position >= threshold for position in positions}
    assert search.first(verdicts) == (threshold if threshold < count else None)
    assert len(verdicts) < 55


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--target=makespan <= 1us"], "Did you mean 'makespan_ns'"),
        (["--target=peaks.dept < 3"], "Did you mean 'depth'"),
        (["--target=kernels.parnt.launches < 3"], "Did you mean 'parent'"),
        (["--target=kernels.the-child.launches < 3"], "Write it as kernels['the-child']"),
        (["--target=kernels.parent.end_minus_start_ns < 3us"], "kernels.parent.end_minus_start_ns.p99"),
        (["--target=arrivals.requests.stable"], "no 'requests' among its arrivals"),
        (["--target=makespan_ns"], "not a condition"),
        (["--target=1 < 2"], "names no field"),
        (["--target=failed_enqueues = 0"], "Compare with =="),
        (["--target=failed_enqueues < 2ms"], "mixes a time"),
        (["--target=__import__('os').getpid() > makespan_ns"], "not allowed"),
        (["--target=status == 'completed'"], "Did you mean 'complete'"),
        ([], "needs a target"),
        (["--target", NONE_LOST, "--allow=deadlocks"], "Did you mean 'deadlock'"),
        (["--target", NONE_LOST, "--vary=params.n=1..3"], "varies one key"),
    ],
)
def test_bad_input(cli, words, message):
    status, out, errors = cli("capacity", "burst.yaml", f"--vary={UNITS}=1..4", *words)
    assert (status, out) == (2, "") and message in errors


def leaves(value, path=""):
    if isinstance(value, dict):
        return [leaf for key, inner in value.items() for leaf in leaves(inner, f"{path}.{key}".lstrip("."))]
    if isinstance(value, list):
        return [leaf for k, inner in enumerate(value) for leaf in leaves(inner, f"{path}[{k}]")]
    return [] if value is None else [(path, value)]


def test_every_field_of_a_summary_can_be_named():
    child = {"enqueue_kernel": "if", "global_size": 1, "event": "e", "count": 2}
    body = [{"compute": "uniform(1us, 2us)"}, child, {"capture_event_profiling_info": "e"}]
    request = [{"enqueue_kernel": "a.b<c>", "global_size": 1}, {"enqueue_transfer": "up", "time": "1us"}]
    scenario = clsim.load(
        {
            "device": {"device_queue": {"max_children": 1}},
            "kernels": {"a.b<c>": {"body": body}, "if": {"body": []}, "never": {"body": []}},
            "host": [{"arrivals": "r", "count": 3, "interval": "5us", "do": request}],
        }
    )
    summary = clsim.simulate(scenario, runs=2).summary
    texts = [f"{path} == {value!r}" for path, value in leaves(summary)]
    assert len(texts) > 100
    texts += ["kernels['a.b<c>'].launches == 3", "kernels['if'].failed_enqueues == 3", "kernels.never.launches == 0"]
    texts += ["transfers.up.end_minus_start_ns.p50 == 1us", "arrivals.r.stable", "status == complete"]
    texts += ["len(failures) == 1 and captures[-1].value[0] == 0"]
    for text in texts:
        formula = conditions.condition(Node(text, NOWHERE), scenario)
        assert formula.of_values(formula.values(summary)), text
    missing = conditions.condition(Node("kernels.never.end_minus_start_ns.p99 < 1s", NOWHERE), scenario)
    assert missing.of_values(missing.values(summary)) is None
