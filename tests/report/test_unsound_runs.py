"""A run that lost work, stalled or is overloaded shows no figure as healthy: not in text, in JSON or on its page."""

import re

import pytest
import simpy
from html_pages import Page, family

import clsim
from clsim.report.blocks import Cell, Table, Tiles, leaves, with_details
from clsim.report.results import report_of
from clsim.report.terminal import print_report

ONE_SLOT = {"device.device_queue": {"size": 128, "command_size": 128}}
TIME = re.compile(r"[\d.]+ [num]?s")


def served(*steps, count=100, interval="100us", name="requests"):
    return {"arrivals": name, "interval": interval, "count": count, "do": list(steps)}


def stalling(first):
    """Each request takes 5 us, but from this one on its kernel waits for an event that nobody sets."""
    steps = [
        {"create_user_event": "gate"},
        {"set_user_event_status": "gate", "if": f"i < {first}"},
        {"enqueue_kernel": "child", "global_size": 1, "wait_for": "gate"},
    ]
    return family(device={}, host=[served(*steps)])


def printed(result, capsys):
    print_report(report_of(result))
    return " ".join(capsys.readouterr().out.split())


def test_requests_that_never_finish_are_counted_and_have_no_latency(capsys):
    result = clsim.simulate(stalling(7))
    (stream,) = result.summary["arrivals"]
    assert (stream["unfinished"], stream["stalled"], stream["stable"]) == (93, 93, False)
    assert {name: value for name, value in stream["latency_ns"].items() if value} == {"min": 5000}
    assert (stream["offered_per_s"], stream["throughput_per_s"]) == (10_000, pytest.approx(7 / 9.9e-3))
    text = printed(result, capsys)
    assert "DEADLOCK after 605 us; 93 of 100 requests NEVER FINISH" in text and "OVERLOADED" not in text
    assert "mean of 7" in Page(result._repr_html_()).text


def test_a_percentile_stands_if_it_falls_among_those_that_finished():
    latency = clsim.simulate(stalling(97)).summary["arrivals"][0]["latency_ns"]
    assert [latency[name] for name in ("p50", "p95", "p99", "max", "mean")] == [5000, 5000, None, None, None]


def test_a_request_whose_own_steps_stall_never_finishes():
    steps = [{"create_user_event": "gate"}, {"wait_for_events": "gate"}, {"enqueue_kernel": "child", "global_size": 1}]
    (stream,) = clsim.simulate(family(host=[served(*steps, count=3)])).summary["arrivals"]
    assert (stream["stalled"], stream["latency_ns"]["min"]) == (3, None)


@pytest.mark.parametrize(
    ("scenario", "settings", "flaw"),
    [
        (family(count=3, host=[served(*family()["host"])]), ONE_SLOT, "failed enqueues at device.device_queue.size"),
        (stalling(97), {}, "3 commands that never completed"),
    ],
)
def test_every_time_of_a_run_that_left_work_out_is_marked(scenario, settings, flaw):
    report = report_of(clsim.simulate(scenario, set=settings))
    times = []
    for block in leaves(with_details(report.blocks)):
        if isinstance(block, Tiles):
            assert all(tile.tone == "bad" for tile in block.tiles)
        elif isinstance(block, Table):
            cells = [Cell(cell) if isinstance(cell, str) else cell for row in block.rows for cell in row]
            own = [cell for cell in cells if TIME.match(cell.text)]
            assert not own or flaw in block.notes[0]
            times += own
    assert len(times) > 8 and all(cell.text.endswith("*") and cell.tone == "bad" for cell in times)


def test_explain_marks_every_time_of_a_run_that_lost_work(capsys):
    text = printed(clsim.explain(family(count=3), set=ONE_SLOT, changes=0), capsys).partition("The critical path")[2]
    assert len(TIME.findall(text)) > 8 and not re.findall(TIME.pattern + r"(?![*\w])", text)


def test_the_overloaded_stream_and_the_busiest_device_come_first(tmp_path):
    def stream(name, queue, interval):
        return served({"enqueue_kernel": "child", "global_size": 1, "queue": queue}, name=name, interval=interval)

    scenario = {
        "devices": {"gpu": {"count": 13}, "cpu": {}},
        "queues": {"a": {"device": "gpu"}, "b": {"device": "cpu"}},
        "kernels": {"child": {"body": [{"compute": "5us"}]}},
        "host": [*(stream(f"s{k}", "a", "20us") for k in range(3)), stream("flood", "b", "1us") | {"count": 400}],
    }
    page = Page.of(clsim.simulate(scenario, detail=True), tmp_path)
    assert re.match(r" [\d.]+ ms\* of flood", page.text.split("p99 latency")[1])
    firsts = [page.rows[k + 1][0] for k, row in enumerate(page.rows[:-1]) if not row]
    assert firsts[:4] == ["flood", "child", "cpu", "b"]
    assert [row[-1].endswith("*") for row in page.rows if row[:1] in (["b"], ["a[0]"])] == [True, False]


def test_a_burst_that_opens_a_model_is_no_warm_up():
    env = simpy.Environment()
    scenario = {"device": {"compute_units": 1}, "kernels": {"k": {"body": [{"compute": "1ms"}]}}}
    system = clsim.System(env, scenario, time_unit="1ms")

    def serve(at):
        yield env.timeout(at)
        request = system.request()
        yield system.queue().enqueue_kernel("k", 1)
        request.finish()

    for at in [0] * 30 + list(range(42, 382, 2)):
        env.process(serve(at))
    env.run()
    (stream,) = system.result().summary["arrivals"]
    assert (stream["warm_up"], stream["latency_ns"]["max"]) == (0, 30_000_000)


def test_a_sweep_names_its_best_point_or_a_tie_and_never_one_that_lost_work(capsys):
    def answer(vary, **options):
        return printed(clsim.sweep(family(count=3), vary, jobs=1, **options), capsys)

    assert "compute_units = 3 has the lowest makespan, 20 us" in answer({"device.compute_units": [1, 2, 3]})
    tie = "2 points tie for the lowest makespan, 20 us: device.compute_units = 3; device.compute_units = 4"
    assert tie in answer({"device.compute_units": [1, 3, 4]})
    text = answer({"device.device_queue.size": [128, 1024]}, set={"device.device_queue.command_size": 128})
    assert "size = 1 KiB has the lowest makespan, 23 us" in text and "us* - 2 LOST" in text
