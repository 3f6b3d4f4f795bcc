"""What is the same for every command: help, mistakes, the terminal's width and a closed pipe."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from clsim.cli import COMMANDS, main
from clsim.report.blocks import Left, Report, Table, Text
from clsim.report.terminal import print_report

SCENARIOS = Path(__file__).parents[2] / "scenarios"
SMALL = str(SCENARIOS / "parent_and_child.yaml")


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples_and_fits_80_columns(name, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    with pytest.raises(SystemExit, match="0"):
        main(["help", name])
    out = capsys.readouterr().out
    assert out.startswith(f"usage: clsim {name} ") and f"examples:\n  clsim {name}" in out
    assert [line for line in out.splitlines() if len(line) > 80] == []


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run"], "clsim run: the following arguments are required: FILE\n  Usage: clsim run FILE [options]."),
        (["run", SMALL, "--run=3"], "clsim run: there is no option --run\n  Did you mean '--runs'?"),
        (["run", SMALL, "--runs", "0"], "clsim run: --runs: '0' is not a whole number above 0"),
        (["run", SMALL, "--json", "out.json"], "clsim run: 'out.json' is one argument too many"),
        (["run", str(SCENARIOS / "studies" / "service_units.yaml")], "This is a study file."),
        (["run", str(SCENARIOS / "quadtree.py")], "put its command last"),
        (["run", str(SCENARIOS.parent / "configs" / "amd-rocm.yaml")], "This is a device file."),
        (["validate", "measured.csv", SMALL], "comes before MEASURED"),
    ],
)
def test_a_mistake_gets_two_lines(words, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("measured.csv").write_text("kernel,launches,end_minus_start_ns\nchild,1,40000\n")
    assert main(words) == 2
    out, err = capsys.readouterr()
    assert (out, len(err.splitlines())) == ("", 2)
    assert message in err


@pytest.mark.parametrize(
    ("is_terminal", "lines"),
    [
        (False, ["  " + "word " * 9 + "end", "  name  " + "a" * 12 + "  " + "b" * 12 + "  " + "c" * 12]),
        (True, ["  " + "word " * 6 + "word", "    word word end", "  name  " + "a" * 12 + "  " + "b" * 12]),
    ],
)
def test_only_a_terminal_gets_folded_text(is_terminal, lines, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    monkeypatch.setenv("TERM", "dumb")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)
    table = Table([Left(), "", "", ""], [["name", "a" * 12, "b" * 12, "c" * 12]])
    print_report(Report("run", "", [Text("word " * 9 + "end"), table]))
    assert [*filter(None, capsys.readouterr().out.splitlines())] == lines + ["  name  " + "c" * 12] * is_terminal


@pytest.mark.parametrize("words", [["run", SMALL, "--commands"], ["explain", SMALL, "--changes", "0", "--html"]])
def test_a_closed_pipe_loses_no_file(words, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "clsim", *words, tmp_path / "out"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, "")
    assert "child" in (tmp_path / "out").read_text("utf-8")


@pytest.mark.parametrize(
    "words",
    [
        ["run"],
        ["explain", "--changes", "0"],
        ["sweep", "--vary", "device.compute_units=1,2", "--jobs", "1", "--store", "."],
        ["sensitivity", "--jobs", "1", "--store", "."],
        ["validate", "measured.csv"],
    ],
    ids=lambda words: words[0],
)
def test_a_failed_enqueue_is_shown_and_fails_only_a_strict_command(words, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("measured.csv").write_text("kernel,launches,end_minus_start_ns\nparent,1,30000\n")
    one_slot = "device.device_queue={size: 128, command_size: 128}"  # for three children
    command = [words[0], str(SCENARIOS / "flags.yaml"), *words[1:], "--set", one_slot]
    assert main(command) == 0
    assert re.search("LOST|FAILED ENQUEUE|Enqueues failed", capsys.readouterr().out)
    assert main([*command, "--strict"]) == 1
