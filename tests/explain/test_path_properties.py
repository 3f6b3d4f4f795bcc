"""What must hold for the critical path of any program, on seeded random ones."""

from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st
from programs import TIMES, as_scenario, programs

import clsim
from clsim.timeline.causes import CAUSES
from clsim.timeline.critical_path import Paths
from clsim.timeline.result import records

NS = TIMES.map("{}ns".format)
MORE_LATENCIES = ("parent_end", "setup", "start")
HOST_LATENCIES = ("enqueue", "submit", "arrival", "fetch", "order", "dependency", "launch", "start", "wake")
LEAF = {"enqueue_kernel": "leaf", "global_size": 3, "local_size": 1}


@st.composite
def host_steps(draw):
    """Steps to add to a program: among them failures and deadlocks."""
    queue, time = {"queue": draw(st.sampled_from("ab"))}, draw(NS)
    status = draw(st.sampled_from([0, 0, -3]))
    gated = [{"create_user_event": "u"}, LEAF | queue | {"wait_for": ["u"]}, {"wait": time}]
    choices = [
        [{"finish": queue["queue"]}],
        [{"enqueue_barrier": None} | queue],
        [{"enqueue_transfer": "t", "time": time, "blocking": draw(st.booleans())} | queue],
        [LEAF | queue | {"delay": time, "event": "e"}, LEAF | {"wait_for": ["e"]}],
        [{"arrivals": "r", "interval": time, "count": 3, "do": [LEAF | queue, {"finish": "a"}, LEAF]}],
        [*gated, {"set_user_event_status": "u", "status": status, "if": draw(st.integers(0, 4)) > 0}],
        [LEAF | queue | {"enqueue_kernel": "gate", "args": {"status": status}}],
    ]
    return draw(st.sampled_from(choices))


@st.composite
def scenarios(draw):
    scenario = as_scenario(draw(programs()))
    device = scenario["device"]
    device["latency"] |= {name: draw(NS) for name in (*MORE_LATENCIES, *(f"host_{n}" for n in HOST_LATENCIES))}
    policy = draw(st.sampled_from(["first_come", "newest_first", "work_stealing", "rounds"]))
    own = {"work_stealing": {"steal": draw(NS)}, "rounds": {"round_time": draw(NS), "round_size": 2}}.get(policy, {})
    device["dispatch"] |= {"policy": policy, "backlog": draw(NS), "tail_calls": draw(st.booleans())} | own
    device["host_queue"] = {"depth": draw(st.sampled_from([100, 2])), "first_in_first_out": draw(st.booleans())}
    device["host_queue"] |= draw(st.sampled_from([{}, {}, {"channels": 1}]))
    scenario["queues"] = {"a": {"auto_flush": draw(st.booleans())}, "b": {"out_of_order": draw(st.booleans())}}
    scenario["kernels"]["gate"] = {
        "args": ["status"],
        "body": [
            {"create_user_event": "u"},
            {"enqueue_marker": "m", "wait_for": ["u"]},
            LEAF | {"wait_for": ["m"], "per": "work_group"},
            {"compute": {"flops": 7}},
            {"set_user_event_status": "u", "status": "status"},
        ],
    }
    for k, steps in enumerate(draw(st.lists(host_steps(), max_size=3))):
        at = draw(st.integers(0, len(scenario["host"])))
        scenario["host"][at:at] = [
            {"repeat": 1, "do": [s | {"arrivals": f"r{k}"} if "arrivals" in s else s for s in steps]}
        ]
    return scenario


def assert_covers(pieces, start, end):
    assert sum(piece.end - piece.start for piece in pieces) == end - start
    assert all(piece.start < piece.end and {piece.cause, piece.activity} <= set(CAUSES) for piece in pieces)
    assert all(first.end == second.start for first, second in pairwise(pieces))
    assert not pieces or (pieces[0].start, pieces[-1].end) == (start, end)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(scenarios(), st.integers(0, 1000))
def test_the_parts_add_up_to_the_total(scenario, pick):
    result = clsim.simulate(scenario, detail=True)
    commands, paths = result.commands, Paths(records(result)[0])
    first = commands["true_queued_ns"].min()
    assert_covers(paths.of_run(), first, first + result.makespan_ns)
    parts = result.summary["makespan_parts_ns"].values()
    assert min(parts) >= 0 and sum(parts) == result.makespan_ns
    command = pick % len(commands["id"])
    stamps = [commands[f"true_{stamp}_ns"][command] for stamp in ("queued", "submit", "start", "end", "complete")]
    assert_covers([piece for phase in paths.of_command(command).values() for piece in phase], stamps[0], max(stamps))
    assert (clsim.simulate(scenario).commands["true_complete_ns"] == commands["true_complete_ns"]).all()


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(scenarios())
def test_no_piece_is_longer_than_its_cause_can_be(scenario):
    """A walk that took a wrong turn would have to put the gap down to some latency."""
    device = scenario["device"]
    ns = {name: int(text[:-2]) for name, text in (device["latency"] | device["dispatch"]).items() if "ns" in str(text)}
    device["dispatch"] |= {"group_interval": 0, "backlog": 0}
    steal, setup = ns.get("steal", 0), ns["setup"]
    longest = {
        "enqueue": ns["enqueue"],
        "launch": max(
            ns["launch"], steal + setup, ns["host_submit"], ns["host_arrival"] + ns["host_fetch"] + ns["host_launch"]
        ),
        "dependency": max(ns["dependency"] + ns["parent_end"], ns["host_order"], ns["host_dependency"]),
        "overhead": max(ns["end"], steal + ns["work_group"] + max(setup + ns["start"], ns["host_start"])),
        "completion": ns["completion"],
        "round": ns.get("round_time", 0),
        "host_wake": ns["host_wake"],
        "transfer": 20,
        "delay": 20,
    }
    result = clsim.simulate(scenario, detail=True)
    start, end = result.commands["true_start_ns"], result.commands["true_end_ns"]
    for piece in Paths(records(result)[0]).of_run():
        assert piece.end - piece.start <= longest.get(piece.activity, 10**9), piece
        if piece.activity in ("compute", "sharing", "enqueue", "transfer"):
            assert start[piece.command] <= piece.start and piece.end <= end[piece.command]
