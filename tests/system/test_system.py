"""clsim on a user's own SimPy environment. The times are worked out by hand."""

import numpy as np
import pytest
import simpy

import clsim

US = 1000
PLAIN = {
    "device": {"compute_units": 2},
    "queues": ["a", "b"],
    "kernels": {
        "work": {"args": {"time": "10us"}, "body": [{"compute": "time"}]},
        "parent": {"body": [{"compute": "2us"}, {"enqueue_kernel": "work", "global_size": 1, "flags": "wait_kernel"}]},
        "broken": {"body": [{"compute": "1us"}, {"fail": -5}]},
        "random": {"body": [{"compute": "uniform(1us, 9us)"}]},
    },
}


def joined(scenario=PLAIN, **options):
    env = simpy.Environment()
    return env, clsim.System(env, scenario, **options)


def test_a_process_waits_for_a_command_as_for_any_event():
    env, system = joined()
    seen = []

    def host():
        yield env.timeout(5 * US)
        done = system.queue().enqueue_kernel("parent", 1)
        seen.extend([(yield done), env.now, done.profiling_info()])

    env.process(host())
    env.run()
    assert seen == [0, 17 * US, (2 * US, 12 * US)]
    result = system.result()
    assert (result.status, result.makespan_ns, list(result.commands["kernel"])) == (
        "complete",
        12 * US,
        ["parent", "work"],
    )


@pytest.mark.parametrize("device", ["nvidia-h200-opencl", "intel-cpu-runtime", "amd-rocm"])
def test_it_gives_what_the_same_host_steps_give(device):
    steps = [
        {"enqueue_transfer": "up", "bytes": "1MiB", "queue": "a", "event": "up"},
        {"enqueue_kernel": "work", "global_size": 4096, "local_size": 64, "queue": "b", "wait_for": "up", "count": 3},
        {"finish": "b"},
        {"enqueue_kernel": "work", "global_size": 64, "queue": "a"},
    ]
    env, system = joined(device=device)

    def host():
        up = system.queue("a").enqueue_transfer("up", "1MiB")
        yield up.enqueued
        for _ in range(3):
            system.queue("b").enqueue_kernel("work", 4096, 64, wait_for=up)
        yield system.queue("b").finish()
        system.queue("a").enqueue_kernel("work", 64)

    env.process(host())
    env.run()
    expected = clsim.simulate(PLAIN | {"host": steps}, device=device).commands
    for stamp in ("queued_ns", "submit_ns", "start_ns", "end_ns", "complete_ns"):
        assert list(system.result().commands[stamp]) == list(expected[stamp])


@pytest.mark.parametrize(("unit", "per_us"), [("1ns", 1000), ("1us", 1), ("1ms", 1e-3), ("1s", 1e-6)])
def test_the_environment_may_count_in_any_unit_and_begin_at_any_time(unit, per_us):
    env = simpy.Environment(initial_time=0.1 * per_us)
    system = clsim.System(env, PLAIN, time_unit=unit)

    def host():
        for _ in range(1000):
            yield env.timeout(0.3 * per_us)
            yield system.queue().enqueue_kernel("parent", 1)

    env.run(env.process(host()))
    assert env.now == pytest.approx(12_300.1 * per_us, rel=1e-9)
    assert set(system.result().commands.of("parent")["complete_minus_start_ns"]) == {12 * US}


def test_a_command_can_wait_for_any_simpy_event_and_fails_with_it():
    env, system = joined()
    bad = env.event()
    later = system.queue("a").enqueue_kernel("work", 1, wait_for=[env.timeout(7 * US)])
    never = system.queue("b").enqueue_kernel("work", 1, wait_for=bad)
    bad.fail(ValueError())
    env.run()
    assert (later.value, never.value, env.now) == (0, -1, 17 * US)
    with pytest.raises(clsim.InputError, match="failed"):
        never.profiling_info()


def test_a_failed_kernel_is_a_status():
    env, system = joined()
    assert env.run(system.queue().enqueue_kernel("broken", 1)) == -5
    assert system.result().status == "failed"


def test_two_systems_share_an_environment():
    env = simpy.Environment()
    first, second = (clsim.System(env, PLAIN) for _ in range(2))
    both = [system.queue().enqueue_kernel("parent", 1) for system in (first, second)]
    last = first.queue().enqueue_kernel("work", 1, wait_for=both)
    env.run(last)
    assert env.now == 22 * US


def test_a_plain_name_is_the_least_loaded_copy():
    env, system = joined({"devices": {"gpu": {"base": "ideal", "count": 3}}, "kernels": PLAIN["kernels"]})
    system.queue("main[0]").enqueue_kernel("work", 1)
    chosen = []
    for _ in range(4):
        chosen.append(system.queue().name)
        system.queue().enqueue_kernel("work", 1)
    assert chosen == ["main[1]", "main[2]", "main[0]", "main[1]"]
    env.run()
    assert env.now == 20 * US


def test_calls_keep_their_order_through_a_full_queue():
    env, system = joined(set={"device.host_queue.depth": 1, "device.latency.host_wake": "3us"})
    events = [system.queue().enqueue_kernel("work", 1, args={"time": k * US}) for k in (1, 2, 3)]
    assert system.queue().unfinished == 3
    env.run(events[2].enqueued)
    assert env.now == 9 * US
    env.run()
    assert list(system.result().commands["end_minus_start_ns"]) == [1 * US, 2 * US, 3 * US]


def test_a_queue_that_needs_flushing_a_barrier_and_a_command_buffer():
    recorded = [{"command_buffer": "two", "do": [{"enqueue_kernel": "work", "global_size": 1, "count": 2}]}]
    env, system = joined(PLAIN | {"queues": {"a": {"auto_flush": False, "out_of_order": True}}, "host": recorded})

    def host():
        queue = system.queue()
        queue.enqueue_command_buffer("two")
        queue.enqueue_barrier()
        last = queue.enqueue_kernel("work", 1)
        yield env.timeout(5 * US)
        queue.flush()
        yield last

    env.run(env.process(host()))
    assert env.now == 25 * US


def test_draws_follow_the_seed():
    def times(seed):
        env, system = joined(seed=seed)
        for _ in range(20):
            system.queue().enqueue_kernel("random", 1)
        env.run()
        return list(system.result().commands["end_minus_start_ns"])

    assert times(1) == times(1) != times(2)
    assert len(set(times(1))) > 15


def test_stopping_the_environment_is_no_deadlock_and_is_said():
    env, system = joined()

    def host():
        while True:
            request = system.request("r")
            yield system.queue().enqueue_kernel("work", 1)
            request.finish()

    env.process(host())
    env.run(until=35 * US)
    summary = system.result().summary
    assert (summary["status"], summary["makespan_ns"], summary["unfinished_commands"]) == ("complete", 30 * US, 1)
    assert (summary["arrivals"][0]["requests"], summary["arrivals"][0]["latency_ns"]["mean"]) == (3, 10 * US)
    assert any("stopped with work under way" in warning for warning in summary["warnings"])
    env.run(until=75 * US)
    assert system.result().summary["arrivals"][0]["requests"] == 7


def test_the_short_cut_stops_for_the_users_own_events():
    env, system = joined(PLAIN | {"queues": {"a": None, "b": {"priority": "high"}}})
    system.queue("a").enqueue_kernel("work", 100_000, 1)
    env.run(until=1005 * US)
    urgent = system.queue("b").enqueue_kernel("work", 1)
    env.run(urgent)
    assert env.now == 1020 * US


def test_an_event_that_never_comes_is_a_deadlock():
    env, system = joined()
    system.queue().enqueue_kernel("work", 1, wait_for=env.event())
    env.run()
    assert system.result().status == "deadlock"


def test_every_request_may_be_rejected():
    env, system = joined()
    system.request("r").reject()
    env.run()
    stream = system.result().summary["arrivals"][0]
    assert (stream["requests"], stream["rejected"], stream["rejected_share"]) == (0, 1, 1)


def test_a_page_and_a_trace(tmp_path):
    env, system = joined(detail=True)

    def client(name):
        for _ in range(20):
            request = system.request(name)
            yield system.queue(name).enqueue_kernel("parent", 1)
            request.finish()

    env.process(client("a"))
    env.process(client("b"))
    env.run(until=200 * US)
    clsim.write_html(tmp_path / "page.html", system.result())
    clsim.write_trace(tmp_path / "trace.json", system.result())
    assert "parent" in (tmp_path / "page.html").read_text()
    assert "parent" in (tmp_path / "trace.json").read_text()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda system: system.queue().enqueue_kernel("wrok", 1), "Did you mean 'work'"),
        (lambda system: system.queue().enqueue_kernel("work", -1), "negative"),
        (lambda system: system.queue().enqueue_kernel("work", 1, args={"tiem": 1}), "no argument 'tiem'"),
        (lambda system: system.queue().enqueue_kernel("work", 1, wait_for=[3]), "wait_for takes events"),
        (lambda system: system.queue().enqueue_kernel("work", 1, wait_for=3), "wait_for takes events"),
        (lambda system: system.queue().enqueue_kernel("work", None), "None"),
        (lambda system: system.queue().enqueue_kernel("work", 1, args=[1]), "args takes a mapping"),
        (lambda system: system.queue().enqueue_transfer("t", 1, to="b"), "a queue of this system"),
        (lambda system: system.queue().enqueue_transfer("t", 1, to=joined()[1].queue()), "a queue of this system"),
        (lambda system: system.queue().enqueue_transfer("t", 1, direction="up"), "not one of write"),
        (lambda system: system.queue().enqueue_marker().profiling_info(), "not complete"),
    ],
)
def test_a_mistake_names_the_users_line(call, message):
    with pytest.raises(clsim.InputError, match=message) as caught:
        call(joined()[1])
    assert caught.value.place.file == __file__


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: joined(seed=None), "seed: expected a whole number"),
        (lambda: clsim.simulate(PLAIN | {"host": ["finish"]}, seed=1.5), "seed: expected a whole number"),
        (lambda: joined()[1].queue(1), "expected the name of a host queue"),
        (lambda: clsim.simulate(joined), "Only sweep and capacity"),
        (lambda: joined(PLAIN | {"host": [{"arrivals": "r", "at": 0, "count": 1, "do": []}]})[1].request("r"), "too"),
    ],
)
def test_other_mistakes(call, message):
    with pytest.raises(clsim.InputError, match=message):
        call()


def test_a_seed_may_come_from_numpy():
    scenario = PLAIN | {"host": [{"enqueue_kernel": "random", "global_size": 1}]}
    env, system = joined(scenario, seed=np.int64(3))
    env.run()
    assert system.result().summary == clsim.simulate(scenario, seed=3).summary


def test_a_result_before_the_environment_has_run_says_so():
    _, system = joined()
    system.queue().enqueue_kernel("work", 1, wait_for=None)
    assert "work under way" in system.result().summary["warnings"][0]


def test_a_forgotten_flush_is_named():
    env, system = joined(set={"queues.a.auto_flush": False})
    system.queue().enqueue_kernel("work", 1)
    env.run()
    assert system.result().summary["deadlock"] == ["kernel #0 'work' never runs: its queue 'a' is never flushed"]


def test_an_error_in_a_process_that_a_command_waits_for_is_not_swallowed():
    env, system = joined()

    def faulty():
        yield env.timeout(1)
        raise ZeroDivisionError

    system.queue().enqueue_kernel("work", 1, wait_for=env.process(faulty()))
    with pytest.raises(ZeroDivisionError):
        env.run()


def test_a_request_ends_once():
    request = joined()[1].request()
    request.finish()
    with pytest.raises(clsim.InputError, match="finished or rejected before"):
        request.reject()


FRAME = [
    {"enqueue_transfer": "upload", "time": "30us", "event": "there"},
    {"enqueue_kernel": "filter", "global_size": 1, "wait_for": "there"},
]


@pytest.mark.parametrize("host", [FRAME, [{"arrivals": "frames", "rate": 5, "count": 9, "do": FRAME}]])
@pytest.mark.parametrize(("devices", "expected"), [(1, [100, 200, 300]), (2, [100, 100, 200])])
def test_the_hosts_steps_are_enqueued_as_a_whole(host, devices, expected):
    """An iteration takes 30 + 70 us of one in-order queue, and three come at once."""
    kernels = {"filter": {"body": [{"compute": "70us"}]}}
    scenario = {"devices": {"gpu": {"base": "ideal", "count": devices}}, "kernels": kernels, "host": host}
    env = simpy.Environment()
    system = clsim.System(env, scenario, time_unit="1us", iterations=True)
    done = []

    def client():
        assert (yield system.enqueue_iteration()) == 0
        done.append(env.now)

    for _ in range(3):
        env.process(client())
    env.run()
    assert done == pytest.approx(expected)
    assert system.result().summary["commands"] == 6


def test_an_iteration_needs_host_steps_that_wait_for_it():
    scenario = {"kernels": {"filter": {"body": [{"compute": "70us"}]}}}
    with pytest.raises(clsim.InputError, match="no host steps"):
        clsim.System(simpy.Environment(), scenario, iterations=True)
    with pytest.raises(clsim.InputError, match="run by themselves"):
        clsim.System(simpy.Environment(), scenario | {"host": FRAME}).enqueue_iteration()


@pytest.mark.parametrize(
    ("start", "unit", "gap"),
    [
        (0, "1ms", np.int32(50)),
        (0, "1ms", np.float32(50)),
        (0, "1ns", np.int32(40_000_000)),
        (1.7e9, "1s", 0.0625),
        (1_700_000_000 * 10**9, "1ns", 50_000_000),
        (-3.0, "1s", 0.0625),
    ],
)
def test_any_kind_of_time_gives_whole_nanoseconds(start, unit, gap):
    """At 1.7e9 s, floats lie 238 ns apart. Three groups in a row take 11 + 3 * 101 + 7 ns."""
    device = {"latency": {"host_launch": "11ns", "end": "7ns"}}
    env = simpy.Environment(start)
    system = clsim.System(env, {"device": device, "kernels": {"k": {"body": [{"compute": "101ns"}]}}}, time_unit=unit)

    def serve():
        request = system.request()
        yield system.queue().enqueue_kernel("k", 3, 1)
        request.finish()

    def client():
        for _ in range(50):
            yield env.timeout(gap)
            env.process(serve())

    env.process(client())
    env.run()
    latency = system.result().summary["arrivals"][0]["latency_ns"]
    assert latency["min"] == latency["max"] == 321
