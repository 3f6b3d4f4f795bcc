"""Files that once took minutes or gigabytes to read."""

import gzip
import os

import pytest

from clsim.errors import InputError
from clsim.files.output import write_text
from clsim.files.text import read_bytes
from clsim.files.yaml_reader import parse_yaml
from clsim.readers.measurements import read_measurements

TRACES = {
    "gzip bomb": (lambda: gzip.compress(bytes(2**20)) * 5000, "CLSIM_MAX_GZIP_RATIO"),
    "short rows": (lambda: b"start_ns,end_ns" + b"," * 15_000 + b"\n1,2" * 200_000, "CLSIM_MAX_TABLE_CELLS"),
    "intercept": (lambda: b"Device Timeline for " * 100_000, "1 cut short or garbled"),
    "durations": (lambda: b"Device Time for a = " * 50_000 + b" ns (queued -> submit) ns (start -> end)", "garbled"),
    "unitrace": (lambda: b"Thread 1 Device 1 : " * 100_000 + b"\n[ns] 1 (queued)", "1 cut short or garbled"),
    "json": (lambda: b'[{"ph":"X",' + b'"name":"a\\q' * 50_000 + b"\n{}\n]", "the JSON is damaged"),
}


@pytest.mark.parametrize("name", TRACES)
def test_traces(name, tmp_path):
    content, message = TRACES[name]
    (tmp_path / "trace").write_bytes(content())
    with pytest.raises(InputError, match=message):
        read_measurements(tmp_path / "trace")


def test_the_limit_on_unpacking_can_be_raised(tmp_path, monkeypatch):
    (tmp_path / "zeros.gz").write_bytes(gzip.compress(bytes(2**20)) * 65)
    monkeypatch.setenv("CLSIM_MAX_GZIP_RATIO", "2000")
    assert len(read_bytes(tmp_path / "zeros.gz")) == 65 * 2**20


@pytest.mark.skipif(not os.path.exists("/dev/zero"), reason="needs /dev/zero")
def test_a_device_is_not_read():
    with pytest.raises(InputError, match="a device, not a file"):
        read_bytes("/dev/zero")


def test_aliases_of_a_long_text_count_by_its_length():
    with pytest.raises(InputError, match="CLSIM_MAX_YAML_VALUES"):
        parse_yaml(f"a: &a {'1+' * 8000}1\nb: [{'*a, ' * 2000}]")


def test_a_long_list_is_refused_before_its_end(monkeypatch):
    monkeypatch.setenv("CLSIM_MAX_YAML_VALUES", "100")
    with pytest.raises(InputError, match="CLSIM_MAX_YAML_VALUES") as error:
        parse_yaml(f"{'k' * 1000}: [{'1, ' * 200} never closed")
    assert len(error.value.place.key) < 400


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_a_private_output_stays_private(tmp_path):
    (path := tmp_path / "out.csv").touch(0o600)
    write_text(path, "new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)
