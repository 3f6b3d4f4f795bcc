"""Running a small scenario that is written out in a test, and reading its timeline in microseconds."""

import tempfile
import textwrap
from pathlib import Path

import pytest

import clsim

POLICIES = ["first_come", "newest_first", "work_stealing", "rounds"]
SCENARIOS = Path(__file__).parents[2] / "scenarios"
LEAVES = """
      quick: {body: [compute: 1us]}
      slow: {args: {time: 10us}, body: [compute: time]}
      nest: {body: [compute: 2us, {enqueue_kernel: slow, global_size: 1}]}
      broken: {args: {status: -5}, body: [compute: 3us, fail: status, compute: 100us]}
"""


def parent(*steps, size="global_size: 1", kernels=""):
    """A scenario in which the host launches one kernel with these steps, which may launch the LEAVES."""
    body = "".join(f"          - {step}\n" for step in steps)
    host = f"    host: [{{enqueue_kernel: parent, {size}}}]\n"
    return f"{host}    kernels:\n      parent:\n        body:\n{body}{LEAVES}      {kernels}"


def run(text, params=None, *, seed=0, runs=1, **device):
    """Simulate on an ideal device of 64 compute units, so that nothing waits for room unless `device` says so."""
    settings = {f"params.{name}": value for name, value in (params or {}).items()}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "case.yaml")
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return clsim.simulate(path, device={"compute_units": 64, **device}, set=settings, seed=seed, runs=runs)


def refusal(text, params=None, **device):
    """The message of the error that a scenario must raise, on its line that ends in `# here`."""
    with pytest.raises(clsim.InputError) as raised:
        run(text, params, **device)
    assert text.splitlines()[raised.value.place.line - 1].endswith("# here"), str(raised.value)
    return str(raised.value)


def times(result, stamp, kernel=None):
    """One stamp of each command, or of each launch of a kernel. None where it was not taken."""
    commands = result.commands.of(kernel) if kernel else result.commands
    return [None if time < 0 else time / 1000 for time in commands[f"{stamp}_ns"].tolist()]


def timeline(result, stamps=("start", "end", "complete")):
    """A row for each command, in the order of the enqueues: its name, START, END and COMPLETE."""
    return list(zip(result.commands["kernel"].tolist(), *(times(result, stamp) for stamp in stamps), strict=True))


def starts(result, kernel=None):
    return times(result, "start", kernel)


def launches(result):
    return {entry["kernel"]: entry["launches"] for entry in result.summary["kernels"]}


def losses(result):
    """For each way in which enqueues failed: how many, the specific code, and the key of the limit."""
    return [(failure["calls"], failure["code"], failure["limit"]) for failure in result.summary["failures"]]
