"""A condition of the form `local_id < n` spares the other work-items their turns, and changes no answer."""

import pytest

import clsim


def children(condition, items=64):
    step = {"enqueue_kernel": "leaf", "global_size": 1, "per": "work_item", "if": condition}
    scenario = {
        "kernels": {"root": {"body": [step]}, "leaf": {"body": [{"compute": "1us"}]}},
        "host": [{"enqueue_kernel": "root", "global_size": items, "local_size": 16}],
    }
    return clsim.simulate(scenario).summary["commands"] - 1


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("local_id < group_id", 0 + 1 + 2 + 3),
        ("local_id < 2.5", 4 * 3),
        ("local_id < 100", 64),
        ("local_id < -1", 0),
        ("local_id < 3 < group_id + 2", 2 * 3),
        ("group_id and local_id < 6 // group_id and local_id != 1", 5 + 2 + 1),
        ("local_id < 2 or local_id == 9", 4 * 3),
        ("not local_id < 15", 4),
    ],
)
def test_the_callers_are_those_of_the_condition(condition, expected):
    assert children(condition) == expected


def test_a_fault_in_the_bound_is_reported():
    with pytest.raises(clsim.InputError, match="zero"):
        children("local_id < 6 // group_id")


def test_the_other_work_items_take_no_turns(monkeypatch):
    monkeypatch.setenv("CLSIM_MAX_TURNS", "10")
    assert children("local_id < 2") == 8
