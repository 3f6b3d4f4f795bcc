from pathlib import Path

import pytest

import clsim
from clsim.infer.writer import steps


@pytest.fixture(params=["steps", "table"])
def form(request, monkeypatch):
    """A short trace is written as steps and a long one as a table. The test runs with each."""
    if request.param == "table":
        monkeypatch.setattr(steps, "MOST_WRITTEN_OUT", 0)
        monkeypatch.setattr(steps, "MOST_STEPS", 0)


@pytest.fixture
def imported(tmp_path):
    """Imports files, or texts, and gives the scenario's path. `imported.notes` then holds the notes."""

    def run(*traces, **options):
        paths = [each if isinstance(each, Path) else tmp_path / f"trace{n or ''}" for n, each in enumerate(traces)]
        for path, trace in zip(paths, traces, strict=True):
            if path != trace:
                path.write_text(str(trace), encoding="utf-8")
        run.notes = " ".join(clsim.import_trace(paths, tmp_path / "app.yaml", **options).notes)
        return tmp_path / "app.yaml"

    return run
