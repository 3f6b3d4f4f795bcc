"""The scenarios that ship do what their comments say."""

import runpy
import sys

import numpy as np
import pytest
from semantics.support import SCENARIOS, launches, losses, starts, timeline

import clsim


def shipped(name, settings=None, **params):
    changes = {f"params.{key}": value for key, value in params.items()} | (settings or {})
    return clsim.simulate(SCENARIOS / f"{name}.yaml", set=changes)


def by_depth(result):
    return np.bincount(result.commands["depth"]).tolist()


@pytest.mark.parametrize("path", sorted(SCENARIOS.glob("*.yaml")), ids=lambda path: path.stem)
def test_each_completes_and_loses_nothing(path):
    for scenario in clsim.load_all(path):
        result = clsim.simulate(scenario)
        assert (result.status, result.failed_enqueues) == ("complete", 0)


def test_the_first_tour_has_the_timeline_in_its_header():
    result = shipped("parent_and_child")
    assert timeline(result) == [("parent", 0, 17, 55), ("child", 13, 53, 54)]
    assert result.captures.tolist() == [[40_000, 41_000]]


def test_the_flags_tour_has_the_starts_in_its_comments():
    assert starts(shipped("flags")) == [0, 5, 10, 30]
    assert starts(shipped("flags", {"device.dispatch.policy": "rounds"})) == [0, 30, 30, 30]


@pytest.mark.parametrize(("elements", "rounds"), [(2**20, 10), (1536, 0), (1537, 1)])
def test_quicksort_is_a_chain_of_two_launches_a_round_and_a_final_sort(elements, rounds):
    result = shipped("quicksort", elements=elements)
    assert by_depth(result) == [1] * (2 * rounds + 2)
    assert result.commands.of("sort_pieces")["work_groups"].tolist() == [2**rounds]


def test_the_search_launches_twice_a_level_as_wide_as_the_frontier():
    result = shipped("bfs", frontier=[1, 64, 65, 640])
    assert result.commands["work_groups"].tolist() == [1, 1, 1, 1, 2, 1, 10, 1]
    assert by_depth(shipped("bfs")) == [1] * 24


def test_the_search_of_a_deep_graph_is_cut_short():
    result = shipped("bfs", frontier="[50] * 1500")
    assert launches(result) == {"visit": 1025, "next_level": 1024}
    assert losses(result) == [(1, "CLK_DEVICE_QUEUE_FULL", "device.device_queue.size")]


@pytest.mark.parametrize(
    ("mixed", "expected"),
    [
        ([0, 0], {"test_border": 1, "fill": 4}),
        ([1, 0], {"test_border": 5, "fill": 64}),
        ([1, 1], {"test_border": 5, "each_pixel": 64}),
    ],
)
def test_each_tile_of_mariani_silver_launches_exactly_one_child(mixed, expected):
    assert launches(shipped("mariani_silver", tiles=2, mixed=mixed)) == expected


def test_mariani_silver_has_sixteen_launches_for_each_tile_that_it_cuts():
    result = shipped("mariani_silver")
    assert by_depth(result) == [1, 64, 16 * (launches(result)["test_border"] - 1)]


def test_sierpinski_launches_eight_children_each_down_to_three_by_three():
    result = shipped("sierpinski")
    assert by_depth(result) == [1, 8, 64, 512, 4096]
    # Squares of 243, 81, 27, 9 and 3, in groups of 16 x 16.
    groups = {(depth, n) for depth, n in zip(result.commands["depth"], result.commands["work_groups"], strict=True)}
    assert groups == {(0, 256), (1, 36), (2, 4), (3, 1), (4, 1)}


@pytest.mark.parametrize(("policy", "peak"), [("newest_first", 8 * 3), ("first_come", 8 + 64 + 512)])
def test_the_queue_that_sierpinski_needs_depends_on_the_order_of_dispatch(policy, peak):
    device = {"dispatch": {"policy": policy}}
    result = clsim.simulate(SCENARIOS / "sierpinski.yaml", device=device, set={"params.levels": 3})
    assert result.summary["peaks"]["device_commands"] == peak


def test_the_quadtree_follows_its_points():
    quadtree = runpy.run_path(str(SCENARIOS / "quadtree.py"))["scenario"]
    # 32 x 32 points make 4 squares of 256, and then 16 of 64, which are leaves.
    grid = np.indices((32, 32)).reshape(2, -1).T.astype(float)
    result = clsim.simulate(quadtree(grid), device={"compute_units": 4})
    assert by_depth(result) == [1, 4]
    assert result.captures.tolist() == [[2000 + 15 * 256] * 2] * 4
    # Points that coincide are followed down to the floor.
    assert by_depth(clsim.simulate(quadtree(np.array([[0.0, 0.0]] * 65 + [[1.0, 1.0]])))) == [1] * 13


def test_the_quadtree_runs_as_a_script(capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["quadtree.py"])
    runpy.run_path(str(SCENARIOS / "quadtree.py"), run_name="__main__")
    assert "complete" in capsys.readouterr().out
