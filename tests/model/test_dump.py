import pickle

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from clsim.files.yaml_reader import parse_yaml
from clsim.model.dump import Commented, Sharing, dump, duration, inline


def read(text):
    return parse_yaml(text)[0].plain()


def test_steps_are_one_line_each_and_comments_stand_beside_their_keys():
    scenario = {
        "params": {Commented("scale", "multiplies every time"): np.int64(1), "on": True},
        "host": [{"repeat": 2, "do": [{"enqueue_kernel": "k", "global_size": (8, 8), "if": "x[i] > 0"}]}, "finish"],
    }
    assert dump(scenario, ["Imported.", "- A note."]).splitlines() == [
        "# Imported.",
        "# - A note.",
        "params:",
        "  scale: 1  # multiplies every time",
        "  'on': true",
        "host:",
        "- repeat: 2",
        "  do:",
        "  - {enqueue_kernel: k, global_size: [8, 8], if: 'x[i] > 0'}",
        "- finish",
    ]


def test_shared_entries_are_written_once():
    body = [{"work": Sharing("counts", {"float": 7}, {"times": times})} for times in (1, 2)]
    text = dump({"body": body})
    assert text.count("float") == 1
    assert yaml.safe_load(text) == {"body": [{"work": {"float": 7, "times": 1}}, {"work": {"float": 7, "times": 2}}]}


@pytest.mark.parametrize("name", ["null", "no", "010", "~", "a: b", "x # y", "*a", "[", "f(a, b)", "2025-03-04", "é"])
def test_text_stays_text(name):
    data = {"kernels": {Commented(name, name): {"description": name}}, "host": [{"enqueue_kernel": name}]}
    assert read(dump(data, [name])) == yaml.safe_load(dump(data)) == data


def test_a_line_break_cannot_leave_a_comment():
    assert read(dump({Commented("a", "x\nb: 1"): "y"}, ["x\nc: 1\u2028d: 1"])) == {"a": "y"}


WORDS = st.text("ab1 ,:#'\"[]{}-?&*!|>%@`", min_size=1, max_size=150).map(str.strip).filter(bool)
DATA = st.recursive(WORDS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(DATA)
def test_what_is_dumped_reads_back(data):
    assert read(dump({"a": data, "b": {Commented("c", "why"): data}})) == {"a": data, "b": {"c": data}}
    assert read(f"a: {inline(data)}") == {"a": data}


def test_a_commented_key_can_go_to_another_process():
    assert pickle.loads(pickle.dumps(Commented("a", "why"))).comment == "why"


def test_durations_are_exact():
    assert [duration(ns) for ns in (0, 999, 1500, 2_000_001, 10**10)] == ["0ns", "999ns", "1.5us", "2.000001ms", "10s"]
