"""Reading the recorder's buffer, whole and damaged."""

import contextlib
import gzip
import random
import struct

import pytest
from recorder.dumps import dump, launch

from clsim.errors import InputError
from clsim.files.text import read_bytes
from clsim.readers.header.dump import parse_dump
from clsim.trace.forest import HOST, UNKNOWN


def forest_of(*dump):
    return parse_dump(*dump).forest


ROOT = launch("root", groups=2, pair=(90, 200))
FIRST = launch("first", group=1, item=3, call=(1020, 1030), pair=(40, 45), event=77, flags=1)
SECOND = launch("second", group=1, call=(1040, 1050), pair=(10, 10), waits=2, local_bytes=64)
LAUNCHES = [ROOT, FIRST, SECOND]
GROUPS = [(0, 1, 1005, 1080), (1, 0, 1100, 1140), (0, 0, 1000, 1050), (2, 0, 1150, 1160)]
WAITS = [(2, 77), (2, 99)]
WHOLE = dump(LAUNCHES, GROUPS, WAITS)


@pytest.mark.parametrize("content", [WHOLE, gzip.compress(WHOLE), dump(LAUNCHES, GROUPS, WAITS, spare=3)])
def test_a_dump_is_read_whole_packed_or_with_unused_rows(tmp_path, content):
    (tmp_path / "run.rec").write_bytes(content)
    recording = forest_of(read_bytes(tmp_path / "run.rec"))
    assert recording.has_clock and parse_dump(WHOLE)[1:3] == ("Test device", 2)
    assert recording.kernel == ["root", "first", "second"]
    assert recording.parent.tolist() == [HOST, 0, 0]
    assert (recording.group[1], recording.item[1], recording.flags[1]) == (1, 3, 1)
    assert recording.local_bytes.tolist() == [0, 0, 64]
    assert recording.wait_lists == [(), (), (1, UNKNOWN)]
    assert recording.captured.tolist() == [[90, 200], [40, 45], [10, 10]]
    assert (recording.called.tolist(), recording.returned.tolist()) == ([0, 20, 40], [0, 30, 50])
    assert recording.first_group.tolist() == [0, 2, 3]
    assert (recording.start.tolist(), recording.end.tolist()) == ([0, 5, 100, 150], [50, 80, 140, 160])


def test_clock_ticks_become_nanoseconds():
    assert forest_of(dump(LAUNCHES, GROUPS, WAITS, hz=250_000_000)).end.tolist() == [200, 320, 560, 640]


def test_unused_host_rows_are_dropped():
    launches = [ROOT, launch("", groups=0), launch("a", event=5), launch("b", parent=2, waits=1)]
    recording = forest_of(dump(launches, waits=[(3, 5)], hosts=2))
    assert recording.kernel == ["root", "a", "b"]
    assert recording.parent.tolist() == [HOST, 0, 1]
    assert recording.wait_lists == [(), (), (1,)]


def test_a_handle_that_is_used_again_means_the_same_groups_latest_call():
    launches = [
        ROOT,
        launch("old", group=0, event=5),
        launch("new", group=0, event=5),
        launch("other", group=1, event=5),
        launch("waiter", group=0, waits=1),
    ]
    assert forest_of(dump(launches, waits=[(4, 5)])).wait_lists[4] == (2,)


@pytest.mark.parametrize("pair", [(0, 0), (50, 40), (2**64 - 5, 2**64 - 1)])
def test_a_missing_reversed_or_wrapped_pair_is_marked(pair):
    assert forest_of(dump([launch("root", pair=pair)])).captured.tolist() == [[-1, -1]]


@pytest.mark.parametrize(("text", "name"), [("out[i]++", "out"), ("", "block"), ("=\x1b[2J", "block")])
def test_a_block_that_is_no_call_still_gets_a_plain_name(text, name):
    assert forest_of(dump([ROOT, launch(text)])).kernel == ["root", name]


def patched(offset, value):
    return WHOLE[:offset] + struct.pack("<I", value) + WHOLE[offset + 4 :]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a recording"),
        (WHOLE[:100], "cut short within its header"),
        (WHOLE[:-1], "has 863 bytes, but its header describes 864"),
        (WHOLE + b"\r", "has 865 bytes"),
        (patched(8, 2), "version 2"),
        (patched(36, 9), "overflowed: the run needed 9 groups where it holds 4"),
        (patched(28, 1), "overflowed"),
        (patched(12, 4), "did not start at host_launches"),
        (dump([launch("", groups=0)]), "no host launch"),
        (dump([ROOT, launch("a", parent=1)]), "launch 1 has a parent that was launched after it"),
        (dump([ROOT, launch("a", group=2)]), "launch 1 comes from a group that never ran"),
        (dump([ROOT, launch("a", flags=3)]), "unknown flags"),
        (dump([ROOT, launch("a", result=-101)]), "ran although its enqueue failed"),
        (dump([ROOT, launch("a", size=0)]), "impossible range"),
        (dump([launch("root", groups=2**40)]), "CLSIM_MAX_RECORDED_GROUPS"),
        (dump(LAUNCHES, GROUPS[1:], WAITS), "work-group 1 of 'root' was timed 0 times"),
        (dump(LAUNCHES, [*GROUPS, GROUPS[1]], WAITS), "work-group 0 of 'first' was timed 2 times"),
        (dump(LAUNCHES, [*GROUPS, (7, 0, 1, 2)], WAITS), "group record 4 belongs to no launch"),
        (dump([ROOT], [(0, 0, 5, 4), (0, 1, 5, 6)]), "ends before it starts"),
        (dump(LAUNCHES, [(0, 1, 1005, 1045), *GROUPS[1:]], WAITS), "launch 2 was enqueued outside"),
        (dump(LAUNCHES, GROUPS, WAITS[:1]), "launch 2 has part of its wait list missing"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named(content, message):
    with pytest.raises(InputError, match=rf"(?s)^run\.rec: .*{message}"):
        forest_of(content, "run.rec")


@pytest.mark.filterwarnings("error")
def test_random_damage_is_refused_or_leaves_times_in_order():
    draw = random.Random(0)
    for _ in range(1500):
        content = bytearray(WHOLE)
        content[draw.randrange(len(content))] = draw.choice([0, 1, 128, 255])
        with contextlib.suppress(InputError):
            recording = forest_of(bytes(content))
            assert (recording.start >= 0).all() and (recording.start <= recording.end).all()
            assert (recording.called <= recording.returned).all()
