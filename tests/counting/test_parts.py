"""The parts of counting that need no runtime."""

from types import SimpleNamespace

import numpy as np
import pytest

from clsim.counting.flow import find_flow
from clsim.counting.ir import Layout
from clsim.infer.bodies import Shape
from clsim.infer.counts.joining import join
from clsim.readers.recording.count_rows import BUFFER
from clsim.readers.recording.working_sets import working_sets


def test_a_loop_is_kept_together_ahead_of_its_exits():
    # A depth-first order would put `leave` between the loop's blocks, where the first work-item to leave runs on alone.
    jumps = {"entry": ["test"], "test": ["leave", "work"], "leave": [], "work": ["odd", "again"], "odd": ["again"]}
    jumps["again"] = ["test"]
    flow = find_flow(SimpleNamespace(blocks=[SimpleNamespace(name=k, successors=v) for k, v in jumps.items()]))
    assert [block.name for block in flow.blocks] == ["entry", "test", "work", "odd", "again", "leave"]
    assert flow.loop_ends == {"test": 4}


def test_types_have_the_sizes_that_opencl_gives_them():
    layout = Layout("%struct.s = type { i8, <3 x float>, [3 x i16] }")
    assert [layout.size(each) for each in ("<3 x float>", "%struct.s", "<{ i8, i32 }>", "[2 x ptr]")] == [16, 48, 5, 16]
    assert layout.member("%struct.s", 2) == ("[3 x i16]", 32, 0)


def test_the_working_set_is_what_was_touched_since_the_data_was_last_used():
    def reads(command, buffer, size, low=0):
        return command, buffer, low, low + size, size, 0, size

    rows = [reads(1, 1, 100), reads(2, 1, 100), reads(3, 2, 700), reads(4, 3, 50), reads(5, 1, 100)]
    rows += [reads(6, 2, 10, low=600)]
    assert working_sets(np.array(rows, BUFFER)) == pytest.approx({1: 100, 2: 100, 3: 700, 4: 50, 5: 850, 6: 510})


def test_counts_join_by_name_then_size_then_turn():
    def counted(name, items):
        return SimpleNamespace(kernel=SimpleNamespace(name=name), global_size=(items,), local_size=(64,))

    launches = [counted("pass", 128), counted("pass", 4096), counted("pass", 4096), counted("pass", 4096)]
    timed = [Shape("", "pass", (4096,), ()), Shape("", "pass", (128, 1), (64, 1)), Shape("", "pass", (4096,), ())]
    joined = join([*timed, Shape("", "other", (128,), ())], launches)
    assert list(map(id, joined.launches)) == list(map(id, [launches[2], launches[0], launches[3], None]))
    assert joined.resized == []
    joined = join([Shape("", "pass", (200,), ())], launches)
    assert joined.launches[0] is launches[0]
    assert joined.resized == ["pass"]
