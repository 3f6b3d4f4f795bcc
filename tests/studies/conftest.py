import json
from pathlib import Path

import pytest

from clsim.cli import main

# `n` groups of 10 us on `compute_units` take ceil(n / compute_units) * 10 us.
FLAT = """\
device: {compute_units: 2}
params: {n: 12, t: 10us}
kernels:
  work:
    body:
      - compute: t
host: [{enqueue_kernel: work, global_size: n, local_size: 1}]
"""
# All `n` children are in the queue at once, since they wait for their parent. Each takes 128 bytes and 10 us.
BURST = """\
device: {compute_units: 1, device_queue: {size: 8KiB, max_size: 16KiB, command_size: 128B}}
params: {n: 20}
kernels:
  parent:
    body: [{enqueue_kernel: the-child, global_size: 1, count: n, flags: wait_kernel}]
  the-child:
    body: [{compute: 10us}]
host: [{enqueue_kernel: parent, global_size: 1}]
"""


@pytest.fixture(autouse=True)
def scenarios(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    Path("flat.yaml").write_text(FLAT)
    Path("burst.yaml").write_text(BURST)
    Path("noisy.yaml").write_text(FLAT.replace("compute: t", "compute: exponential(t)"))


@pytest.fixture
def cli(capsys):
    """The exit status, stdout (parsed, with --json) and stderr."""

    def run(*words):
        status = main(words)
        out, err = capsys.readouterr()
        return status, json.loads(out) if "--json" in words and out else out, err

    return run
