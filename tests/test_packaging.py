"""Installed outside the checkout, clsim runs with its built-in devices."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SCENARIO = "kernels: {k: {body: [{compute: 100us}]}}\nhost: [{enqueue_kernel: k, global_size: 1}]"


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def as_wheel(source, folder):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", "-w", folder, source)
    return next(folder.glob("clsim-*.whl"))


def as_git_url(source, folder):
    if not shutil.which("git"):
        pytest.skip("needs git")
    run("git", "init", source)
    run("git", "add", ".", cwd=source)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    run("git", *identity, "commit", "-m", "Test", cwd=source)
    return f"git+{source.as_uri()}"


# Compiling takes most of a minute. `.ci/run` does it once, and runs the engine's tests on what it gives.
@pytest.mark.parametrize(
    ("packed", "setting"),
    [(as_wheel, {"CLSIM_COMPILE": "0"}), (as_git_url, {"CLSIM_COMPILE": "", "CC": "no-such-compiler"})],
    ids=["a wheel that is not compiled", "a git URL where there is no compiler"],
)
def test_an_installed_copy(packed, setting, tmp_path, monkeypatch):
    for name, value in setting.items():
        monkeypatch.setenv(name, value)
    source, site = tmp_path / "source", tmp_path / "site"
    for name in ("clsim", "configs"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    shipped = {path.name for path in source.glob("*/**/*.*")}
    options = ["--no-deps", "--no-build-isolation", "--no-compile", "--target", site]
    run(sys.executable, "-m", "pip", "install", *options, packed(source, tmp_path))
    shutil.rmtree(source / "configs")

    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    assert run(sys.executable, "-c", "import clsim; print(clsim.__file__)", **outside).startswith(str(site))
    assert shipped <= {path.name for path in site.rglob("*")}
    (tmp_path / "s.yaml").write_text(SCENARIO)
    for device in ("ideal", "nvidia-h200-cuda", "nvidia-h200-opencl", "intel-cpu-runtime"):
        summary = json.loads(run(site / "bin" / "clsim", "run", "s.yaml", "--json", "--device", device, **outside))
        assert summary["kernels"][0]["end_minus_start_ns"]["mean"] == pytest.approx(100_000, rel=0.1)
