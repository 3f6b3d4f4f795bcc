"""Bad arguments are refused before any device is touched."""

import pytest

from clsim.cli import main


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("s.yaml -o s.yaml", "would replace an input"),
        ("s.yaml -o a --source a", "two outputs"),
        ("s.yaml --time-limit 0", "more than 0 seconds"),
        ("s.yaml --time-limit nan", "more than 0 seconds"),
        ("s.yaml --parts trees", "--parts goes with --suite"),
        ("s.yaml --backend cuda --no-clock", "--no-clock"),
        ("--suite", "-o my-device.yaml"),
        ("--suite -o d.yaml --device ideal", "--on picks the real device"),
        ("--suite -o missing/d.yaml", "does not exist"),
    ],
)
def test_bad_arguments(tmp_path, monkeypatch, capsys, words, message):
    (tmp_path / "s.yaml").write_text("kernels: {k: {body: []}}\nhost: [{enqueue_kernel: k, global_size: 1}]\n")
    monkeypatch.chdir(tmp_path)
    assert main(["measure", *words.split()]) == 2
    assert message in capsys.readouterr().err
    assert [file.name for file in tmp_path.iterdir()] == ["s.yaml"]
