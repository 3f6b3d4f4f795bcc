"""Every file that a run reads is an input, and an output that fails loses nothing else."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import clsim
from clsim.cli import main

ONE_KERNEL = "kernels: {k: {body: [{compute: 1us}]}}\nhost: [{enqueue_kernel: k, global_size: 64}]\n"
SAMPLED = "sample('lat.csv', 'us') * 1us"
needs_full_device = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("one.yaml").write_text(ONE_KERNEL)
    Path("lat.csv").write_text("us\n3\n")
    Path("dev.yaml").write_text(f'latency: {{host_launch: "{SAMPLED}"}}\n')


def shell(line):
    return subprocess.run(f"{sys.executable} -m clsim {line}", shell=True, capture_output=True, text=True)


def computing(time, table="", groups=1):
    Path("t.csv").write_text(table)
    return {
        "kernels": {"k": {"body": [{"compute": time}]}},
        "host": [{"enqueue_kernel": "k", "global_size": 64 * groups}],
    }


@pytest.mark.parametrize(
    "words",
    [
        ["run", "one.yaml", "--device", "dev.yaml", "--commands"],
        ["run", "one.yaml", "--set", f"device.latency.host_launch={SAMPLED}", "--trace"],
        ["run", "one.yaml", "--set", "device.compute_units=column('lat.csv', 'us')[0]", "--html"],
        ["sweep", "one.yaml", "--vary", "device=ideal,dev.yaml", "--store", ".", "-o"],
    ],
)
def test_a_table_that_the_device_reads_is_never_overwritten(words, capsys):
    assert main([*words, "lat.csv"]) == 2
    assert "would replace an input" in capsys.readouterr().err
    assert Path("lat.csv").read_text() == "us\n3\n"


def test_a_device_keeps_its_tables_and_they_tell_scenarios_apart():
    before = clsim.load("one.yaml", device="dev.yaml")
    Path("lat.csv").write_text("us\n50\n")
    assert clsim.load("one.yaml", device="dev.yaml").fingerprint() != before.fingerprint()
    sent = pickle.loads(pickle.dumps(before))
    assert clsim.simulate(sent, set={"device.compute_units": 2}).makespan_ns == 4000


def test_a_device_finds_a_table_beside_its_file_and_else_in_the_current_folder():
    Path("other").mkdir()
    Path("dev.yaml").rename("other/dev.yaml")
    assert clsim.simulate("one.yaml", device="other/dev.yaml").makespan_ns == 4000
    Path("other/lat.csv").write_text("us\n7\n")
    assert clsim.simulate("one.yaml", device="other/dev.yaml").makespan_ns == 8000


@needs_full_device
def test_a_failed_file_loses_neither_the_table_nor_the_other_files(capsys):
    words = ["sweep", "one.yaml", "--vary", "device.compute_units=1,2", "--store", ".", "--jobs", "1"]
    assert main([*words, "-o", "/dev/full", "--html", "page.html"]) == 2
    out, err = capsys.readouterr()
    assert "compute_units" in out and "Wrote page.html." in out
    assert "/dev/full: cannot write the file: No space left" in err


@needs_full_device
@pytest.mark.parametrize(
    "line", ["run one.yaml --commands c.csv > /dev/full", "run one.yaml --json --commands c.csv >&-"]
)
def test_a_failed_standard_output_gets_a_message_and_loses_no_file(line):
    done = shell(line)
    assert done.returncode == 2
    assert done.stderr.startswith("cannot write to standard output") and done.stderr.count("\n") == 1
    assert len(Path("c.csv").read_text().splitlines()) == 2


@pytest.mark.skipif(not os.path.exists("/dev/stdout"), reason="needs /dev/stdout")
@pytest.mark.parametrize("name", ["/dev/stdout", "all.csv"])
def test_writing_to_standard_output_appends_the_table_alone(name):
    Path("all.csv").write_text("kept\n")
    done = shell(f"run one.yaml --commands {name} >> all.csv")
    assert (done.returncode, "complete in 1 us" in done.stderr) == (0, True)
    assert [line[:4] for line in Path("all.csv").read_text().splitlines()] == ["kept", "id,p", "0,,k"]


@pytest.mark.parametrize("name", ["loop", "loop/out.csv", "x" * 300, "one.yaml/out.csv", "new/"])
def test_an_impossible_output_is_refused_before_the_run(name, capsys):
    os.symlink("loop", "loop")
    assert main(["run", "one.yaml", "--commands", name]) == 2
    out, err = capsys.readouterr()
    assert out == "" and err.startswith(name)


def test_the_longest_name_can_be_written():
    assert main(["run", "one.yaml", "--commands", name := "x" * 251 + ".csv"]) == 0
    assert Path(name).read_text().startswith("id,")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such file names")
def test_a_name_that_is_not_utf_8_gets_a_message(capsys):
    Path(name := os.fsdecode(b"caf\xe9.yaml")).write_text(ONE_KERNEL)
    assert main(["run", name, "--commands", "c.csv"]) == 2
    out, err = capsys.readouterr()
    assert "complete in 1 us" in out and "'caf' is not valid UTF-8" in err
    assert not Path("c.csv").exists()


@pytest.mark.parametrize(
    "time",
    [
        "sum(column('t.csv', 't')) * 1us",
        "max(column('t.csv', 't')) * 1us",
        "sample('t.csv', 't') * 1us",
        "sample(column('t.csv', 't')) * 1us",
        "column('t.csv', 't')[group_id] * 1us",
        "1us / column('t.csv', 't')[group_id]",
        "sqrt(column('t.csv', 't')[1]) * 1us",
    ],
)
@pytest.mark.parametrize("cell", ["n/a", "nan"])
def test_text_among_numbers_is_named_by_its_line(time, cell):
    for seed in range(4):
        with pytest.raises(clsim.InputError, match=f"'{cell}' at t.csv:3"):
            clsim.simulate(computing(time, f"name,t\na,1\nb,{cell}\nc,4\n", groups=3), seed=seed)


def test_a_last_row_that_is_the_sum_under_an_unknown_label_gets_a_warning():
    result = clsim.simulate(computing("sum(column('t.csv', 't')) * 1us", "name,t\na,1\nb,5\nc,4\nYhteensä,10\n"))
    assert result.makespan_ns == 20_000
    assert result.summary["warnings"][0].startswith("t.csv:5: the last row is the sum of the rows above")


@pytest.mark.parametrize(
    ("time", "ns"),
    [
        (" + ".join(["1us"] * 1000), 40 * 1_000_000),
        (" + ".join(["group_id * 1ns"] * 1000), 1000 * sum(range(40))),
        ("1us" + " * 2 / 2" * 100 + " + group_id * 1ns - 1ns" * 100, 40 * 900 + 100 * sum(range(40))),
        ("".join(f"{k}us if group_id == {k} else " for k in range(100)) + "1s", 1000 * sum(range(40))),
    ],
    ids=["constant", "varying", "mixed", "conditions"],
)
def test_a_flat_expression_is_not_nested(time, ns):
    assert clsim.simulate(computing(time, groups=40)).makespan_ns == ns
