import struct
from pathlib import Path

import pytest

from clsim.errors import InputError
from clsim.readers.measurements import Measurements, Row, Whole, read_measurements, write_measurements

HARDWARE = Path(__file__).parents[2] / "results" / "hardware"


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "measured.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_measurements(path)

    return read


def test_means_of_trees():
    measured = read_measurements(HARDWARE / "h200-cuda" / "validation.csv")
    assert measured.rows[1] == Row("val-00", 0, "level1", 209, 240437, 2985296)
    assert measured.whole["val-00", 0] == Whole(5852032, "level0")
    assert (len(measured.rows), len(measured.whole), measured.set_aside) == (2475, 60 * 15, {})


def test_stamps_of_host_queues():
    measured = read_measurements(HARDWARE / "h200-contention" / "validation.csv")
    assert measured.rows[1] == Row("val-00", 0, "k1", 1, 85184 - 21280, None)
    assert measured.whole["val-00", 0] == Whole(86432, None)


def test_every_launch_of_a_tree():
    measured = read_measurements(HARDWARE / "h200-cuda" / "validation-launches.csv")
    assert [row[:4] for row in measured.rows[:2]] == [
        ("val-00", 0, "level0", 1),
        ("val-00", 0, "level1", 209),
    ]
    assert measured.whole["val-00", 0] == Whole(5856416, "level0")


def test_stamps_above_2_to_the_53_and_those_set_aside(read):
    base = 2**60
    measured = read(
        "kernel,status,start_ns,end_ns,complete_ns\n"
        f"k,complete,{base},{base + 1},{base + 3}\nk,complete,{base},{base + 3},{base + 7}\n"
        f"k,complete,{base},{base - 1},{base}\nk,complete,5,{2**64 - 2},{2**64 - 2}\n"
        "k,complete,,,\nk,failed,0,0,0\n"
    )
    assert measured.rows == [Row("", 0, "k", 2, 2, 5, pytest.approx(2**0.5), 4)]
    assert measured.set_aside == {"reversed": 1, "wrapped": 1, "never written": 1, "not complete": 1}


@pytest.mark.parametrize(
    ("content", "kernel"),
    [
        ("1000,2500\n3000,3500\n", ""),
        ("1000 2500\n3000   3500\n", ""),
        ("# captured\n1000;2500\n3000;3500\n", ""),
        ("k,1000,2500\nk,3000,3500\n", "k"),
        ("end_minus_start_ns,complete_minus_start_ns\n1000,2500\n3000,3500\n", ""),
        ("COMPLETE-START (µs);END-START (us);Kernel\n2,5;1;k\n3,5;3;k\n", "k"),
        ("exec_ns,total_ns\n1000,2500\n3000,3500\n", ""),
        ("end_minus_start,complete_minus_start\nus,ms\n1,0.0025\n3,0.0035\n", ""),
        ("1 000;2 500\n3 000;3 500\n", ""),
        ("p0,p1\n1 us,2500ns\n3e3,3500.0\n", ""),
        (struct.pack("<4Q", 1000, 2500, 3000, 3500), ""),
    ],
)
def test_captured_pairs(read, content, kernel):
    measured = read(content)
    assert [row[:6] for row in measured.rows] == [("", 0, kernel, 2, 2000, 3000)]
    assert (measured.counts_launches, measured.whole) == (False, {})


def test_a_dump_with_unusable_pairs_that_begins_like_a_byte_order_mark(read):
    pairs = [0xFEFF, 0xFFFF, 0, 0, 2**64 - 1, 2**64 - 1, 2**64 - 40, 2**64 - 8, 9, 8]
    measured = read(struct.pack("<10Q", *pairs))
    assert measured.rows == [Row("", 0, "", 1, 0xFEFF, 0xFFFF, None, 4)]
    assert measured.set_aside == {"never written": 2, "wrapped": 1, "reversed": 1}


def test_a_launch_of_no_length_is_not_averaged_in(read):
    measured = read("kernel,start_ns,end_ns\nk,10,1010\nk,2000,2000\n")
    assert (measured.rows, measured.set_aside) == ([Row("", 0, "k", 1, 1000, None, None, 1)], {"zero-length": 1})


def test_a_capture_of_over_four_seconds_is_not_taken_for_32_bit_values(read):
    assert read(struct.pack("<2Q", 5 * 10**9, 9 * 10**9)).rows[0][3:6] == (1, 5e9, 9e9)


def test_the_order_of_rows_does_not_choose_the_root(read):
    measured = read("kernel,launches,end_minus_start_ns,complete_minus_start_ns\nleaf,1,5,5\nroot,1,2,9\n")
    assert measured.whole == {("", 0): Whole(9, "root")}


def test_what_is_written_is_read_back(tmp_path):
    rows = [Row("s", 0, "=k", 3, 1234.125, None), Row("t", 1, "no", 1, 7, 9)]
    whole = {("s", 0): Whole(4000), ("t", 1): Whole(9, "no")}
    write_measurements(tmp_path / "m.csv", Measurements(rows, whole))
    measured = read_measurements(tmp_path / "m.csv")
    assert (measured.rows, measured.whole) == (rows, whole)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (bytes(64), r"all were set aside \(4 never written\)"),
        (struct.pack("<3Q", 1, 2, 3), "24 bytes are not whole pairs"),
        ("kernel,launches,end_minus_start_ns\n", "it has no rows"),
        ("kernel,launches,end_minus_start_ns\nk,1.5,3\n", ":2: launches: '1.5' is not a whole number"),
        ("end_minus_start_ns\n#VALUE!x\nfast\n", ":3: end_minus_start_ns: 'fast' is not a number"),
        ("#DIV/0!,2500\n3000,3500\n", ":1: end_minus_start: '#DIV/0!' is not a number"),
        ("width,height\n640,480\n", "neither a table of measurements"),
        ("exec_us,total_us\n1,2\n", "neither a table of measurements"),
        ("exec [cycles],total [cycles]\n1,2\n", "neither a table of measurements"),
        ("kernel,start,end\na,1.5,2.75\n", ":2: start: '1.5' has a fraction but no unit"),
        ("0.0415,0.512\n", ":1: end_minus_start: '0.0415' has a fraction but no unit"),
        ("end_minus_start,complete_minus_start\ncycles,ms\n1,2\n", "'cycles' is not a unit of time"),
        ("kernel,launches,end_minus_start_ns,complete_minus_start_ns\na,1,5,6\nb,1,48", ":3: the file seems cut short"),
        ("kernel,launches,end_minus_start_ns\npartial,1,5000\nTotal,1,700\n", ":3: the row 'Total' could be data"),
        (struct.pack("<4I", 1000, 2000, 3000, 4000), "pairs of 32-bit values"),
        (b"\x93NUMPY\1\0" + struct.pack("<9Q", *range(1, 10)), "a NumPy .npy file"),
        (bytes(range(1, 200)) + b"\0\1", "binary file"),
    ],
)
def test_refusals(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)
