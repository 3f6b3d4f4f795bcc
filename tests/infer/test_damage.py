"""A damaged recording is refused by name, or else read: never a traceback, a hang or launches lost in silence."""

import gzip
import random
import struct
from pathlib import Path

import pytest
from handmade_recordings import Handmade

import clsim

STORED = Path(__file__).parents[1] / "stored" / "layout_2"


def launches():
    made = Handmade()
    for at in range(0, 1000, 100):
        made.call("wait", at + 1, at + 60, waits=[made.kernel("k", at, (at + 5, at + 55))])
    return made


def flips(content, count):
    """Copies with one bit flipped in each, in or just after a byte that is in use."""
    draw = random.Random(2)
    used = [at for at in range(4, len(content)) if any(content[at - 3 : at + 1])]
    for at in draw.sample(used, count):
        yield content[:at] + bytes([content[at] ^ 1 << draw.randrange(8)]) + content[at + 1 :]


@pytest.mark.parametrize("name", ["handmade", "causes", "counts"])
def test_a_flipped_bit_or_a_cut_is_refused_or_harmless_to_the_import(name, tmp_path):
    path = tmp_path / "run.rec"
    whole = launches().save(path).read_bytes()
    if name != "handmade":
        whole = gzip.decompress((STORED / f"{name}.rec.gz").read_bytes())
    refused = 0
    for content in (*flips(whole, 30), *(whole[:size] for size in (12, 40, 4200, 8300, 16_420))):
        path.write_bytes(content)
        try:
            clsim.import_trace(path, tmp_path / "app.yaml")
        except clsim.InputError as error:
            refused += 1
            assert "run.rec" in str(error)
        else:
            clsim.load(tmp_path / "app.yaml")
    assert 5 < refused < 35


@pytest.mark.parametrize(
    ("stream", "at", "value", "message"),
    [
        ("calls", 6 * 64 + 20, 2**14, "a wait list that is not there"),
        ("calls", 6 * 64 + 12, 99, "not described"),
        ("calls", 2 * 64, 5, "the same id"),
        ("stamps", 48, 999, "a command that no call made"),
        ("shapes", 12, 64, "more work-groups than could run"),
        ("waits", 0, 32, "made after it"),
    ],
)
def test_streams_that_disagree_are_damaged(stream, at, value, message, imported):
    made = launches()
    data = bytearray(made.streams[stream])
    struct.pack_into("<I", data, at, value)
    made.streams[stream] = bytes(data)
    with pytest.raises(clsim.InputError, match=f"the recording is damaged: .*{message}"):
        imported(made)
