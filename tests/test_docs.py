"""The manual's examples run, its links lead somewhere, and its tables agree with the code."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import clsim

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def run(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        command, shell=True, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, encoding="utf-8"
    )
    assert done.returncode in (0, 1) and "Traceback" not in done.stderr, f"{command}\n{done.stderr}"
    return done


def squeezed(text):
    return " ".join(text.split())


@pytest.mark.parametrize(
    "page", [page for page in PAGES if {"console", "python"} & dict(blocks(page)).keys()], ids=lambda page: page.name
)
def test_the_examples_run(page, tmp_path, request, monkeypatch):
    if any(language == "console" and " -- python" in text for language, text in blocks(page)):
        request.getfixturevalue("enqueue_device")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for folder in ("scenarios", "results", "configs", "examples"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for language, text in blocks(page):
        if language == "yaml" and (named := re.match(r"# (\S+\.yaml)\n", text)):
            (tmp_path / named[1]).write_text(text, "utf-8")
        elif language == "console":
            for example in re.split(r"^\$ ", text.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
                command, *shown = example.splitlines()
                done = run(command, tmp_path)
                assert shown or done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
                output = squeezed(done.stdout + done.stderr)
                for piece in (piece for line in shown for piece in line.split("...")):
                    assert squeezed(piece) in output, f"{command}\n{done.stdout}{done.stderr}"
    program = "\n".join(text for language, text in blocks(page) if language == "python")
    (tmp_path / "examples.py").write_text(program, "utf-8")
    assert run("python examples.py", tmp_path).returncode == 0


@pytest.mark.parametrize("page", [*PAGES, *sorted(ROOT.glob("results/**/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_tables_and_schemas_are_current():
    contents = runpy.run_path(str(ROOT / "docs" / "write_reference.py"))["contents"]()
    stale = [path.name for path, text in contents.items() if path.read_text("utf-8") != text]
    assert stale == [], "run: python docs/write_reference.py"


def test_every_public_name_exists_and_is_in_the_reference():
    reference = (ROOT / "docs" / "python.md").read_text("utf-8")
    assert [name for name in clsim.__all__ if not (getattr(clsim, name) and f"`{name}" in reference)] == []
