"""Expanding a program's macros and includes, as the device's compiler would.

The system's C preprocessor does the work. It lacks the macros that the device's compiler predefines, so those
that a conditional tests are asked of the device.
"""

from __future__ import annotations

import bisect
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from clsim.recording.twins import Unit, Unsupported

#: Gives the text that each of these macros expands to on the device. It leaves out those that are not defined.
AskMacros = Callable[[list[str]], Mapping[str, str]]

_NAME = re.compile(r"\b[A-Za-z_]\w*")
_CONDITIONAL = re.compile(r"^[ \t]*#[ \t]*(?:if|ifdef|ifndef|elif|elifdef|elifndef)\b(.*)", re.MULTILINE)
_DEFINITION = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)(.*)", re.MULTILINE)
_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
_LINE_MARKER = re.compile(r'# (\d+) "(.*)"')
_OPERATORS = {"defined", "__has_include", "__has_include_next", "__has_attribute", "__has_builtin", "__VA_ARGS__"}
_OWN_MACROS = {"__LINE__", "__FILE__", "__COUNTER__", "__DATE__", "__TIME__", "_Pragma"}
_SOURCE = "<source>"


@dataclass
class Expanded:
    """A program's text with no macro, include or conditional left in it."""

    text: str
    starts: list[int]  # lines of the text
    origins: list[int]  # and the lines that those had in their files

    def original_line(self, line: int) -> int:
        """Where a line of the text stood in its own file. Both count from 1."""
        at = bisect.bisect_right(self.starts, line) - 1
        return self.origins[at] + line - self.starts[at]


def split_options(options: str) -> tuple[list[str], list[str]]:
    """The build options that are meant for the preprocessor, and all others."""
    try:
        words = iter(shlex.split(options))
    except ValueError:
        words = iter(options.split())
    ours: list[str] = []
    others: list[str] = []
    for word in words:
        if word in ("-D", "-U", "-I", "-include"):
            ours += [word, next(words, "")]
        else:
            (ours if word.startswith(("-D", "-U", "-I")) else others).append(word)
    return ours, others


def may_mention(unit: Unit, folder: str, name: str) -> bool:
    """Whether `name` occurs in the unit or in a file that it includes, or could once the device's macros are known."""
    if name in unit.source or name in unit.options or any(name in text for text in unit.headers.values()):
        return True
    if "include" not in unit.source + unit.options:
        return False
    texts = _run(unit, folder, {}).texts
    # Before OpenCL C 2.0 a program cannot enqueue, so asking the device about it would only cost time.
    is_recent = bool(re.search(r"-cl-std=CL[^1]", unit.options))
    return any(name in text for text in texts) or (is_recent and bool(_tested_names(texts)))


def expand(unit: Unit, folder: str, ask: AskMacros) -> Expanded:
    """Preprocess a unit whose relative paths start at `folder`. Raises `Unsupported` if that fails."""
    predefined: dict[str, str] = {}
    asked: set[str] = set()
    # An answer can bring in another include, with conditionals of its own.
    while names := sorted(_tested_names((run := _run(unit, folder, predefined)).texts) - asked):
        asked.update(names)
        if not (answers := ask(names)):
            break
        predefined.update(answers)
    if run.error:
        raise Unsupported(f"its source could not be preprocessed ({run.error})")
    return _tidy(run.output)


@dataclass
class _Run:
    output: str
    error: str
    texts: list[str]  # of the source, and of every file that it included


def _run(unit: Unit, folder: str, predefined: Mapping[str, str]) -> _Run:
    compiler = shlex.split(os.environ.get("CC", "")) or [next(filter(shutil.which, ["cc", "gcc", "clang"]), "cc")]
    with tempfile.TemporaryDirectory(prefix="clsim-") as headers:
        for name, text in unit.headers.items():
            path = Path(headers, name).resolve()
            if not path.is_relative_to(Path(headers).resolve()):
                raise Unsupported(f"its header {name!r} is named by a path outside the include path")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(os.fsencode(text))
        command = [*compiler, "-E", "-dD", "-x", "c", "-std=gnu11", "-undef", "-nostdinc", "-w", "-I", headers]
        command += [f"-D{name}={value}" for name, value in predefined.items()]
        command += [*split_options(unit.options)[0], "-"]
        source = os.fsencode(f'#line 1 "{_SOURCE}"\n' + unit.source.removeprefix("\ufeff"))
        try:
            done = subprocess.run(command, input=source, capture_output=True, cwd=folder, check=False)
        except OSError as error:
            raise Unsupported(f"the C preprocessor could not be run ({error})") from None
        output = os.fsdecode(done.stdout)
        files = (Path(folder, name) for name in {marker[2] for marker in _LINE_MARKER.finditer(output)})
        texts = [unit.source, *(os.fsdecode(file.read_bytes()) for file in files if file.is_file())]
    errors = [line for line in os.fsdecode(done.stderr).splitlines() if "error" in line] or ["no message"]
    return _Run(output, errors[0] if done.returncode else "", texts)


def _tested_names(texts: Iterable[str]) -> set[str]:
    """The names that conditionals test, directly or through the program's own macros."""
    text = _COMMENT.sub(" ", re.sub(r"\\\r?\n", "", "\n".join(texts).replace("\ufeff", "")))
    bodies: dict[str, str] = {}
    for name, body in _DEFINITION.findall(text):
        bodies[name] = f"{bodies.get(name, '')} {body}"
    return _reached(" ".join(_CONDITIONAL.findall(text)), bodies) - _OPERATORS - _OWN_MACROS


def _reached(text: str, bodies: Mapping[str, str]) -> set[str]:
    """The names in a text, and in the bodies of the macros that it uses."""
    found: set[str] = set()
    waiting = _NAME.findall(text)
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += _NAME.findall(bodies.get(name, ""))
    return found


def _tidy(output: str) -> Expanded:
    """Drop the line markers and definitions. A pragma's macros are not expanded yet, so it keeps those it uses."""
    expanded = Expanded("", [1], [1])
    lines: list[str] = []
    macros: dict[str, str] = {}
    next_line = 1
    for line in output.split("\n"):
        if marker := _LINE_MARKER.match(line):
            next_line = int(marker[1])
            continue
        if definition := _DEFINITION.match(line):
            macros[definition[1]] = definition[2]
        elif line.startswith("#undef "):
            macros.pop(line.split()[1], None)
        elif line.startswith("#pragma") and "OPENCL" not in line:
            used = sorted(_reached(line, macros) & macros.keys())
            lines += [f"#define {name}{macros[name]}" for name in used]
            lines += [line, *(f"#undef {name}" for name in used)]
        elif line.strip():
            lines.append(line)
            expanded.starts.append(len(lines))
            expanded.origins.append(next_line)
        next_line += 1
    expanded.text = "\n".join([*lines, ""])
    return expanded
