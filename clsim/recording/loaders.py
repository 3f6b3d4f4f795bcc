"""Making sure that a command's ICD loader is one that loads layers. The CUDA toolkit's, for one, does not."""

from __future__ import annotations

import contextlib
import importlib.util
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from clsim.runtimes import intel_files

_NAME = "libOpenCL.so.1"
_SEARCH_PATH = "LD_LIBRARY_PATH"


def loader_environment(scratch: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """The variables to add to `environment`, if the command would find no loader, or one without layers.

    It then finds the first that has them: another of the system's, that of Intel's runtime, or PyOpenCL's.
    """
    system = list(filter(_is_for_this_machine, _system_loaders(environment)))
    capable = next((loader for loader in [*system, *_installed_loaders()] if _has_layers(loader)), None)
    if capable is None or capable in system[:1]:
        return {}
    folder = scratch / "loader"
    folder.mkdir()
    for name in (_NAME, _NAME.removesuffix(".1")):
        (folder / name).symlink_to(capable.resolve())
    # A loader looks for the libraries that came with it beside the name by which it was loaded.
    if capable not in system:
        content = capable.read_bytes()
        for library in capable.parent.glob("lib*.so*"):
            if os.fsencode(library.name) + b"\0" in content and not library.name.startswith("libOpenCL"):
                (folder / library.name).symlink_to(library)
    return {_SEARCH_PATH: ":".join(filter(None, [str(folder), environment.get(_SEARCH_PATH)]))}


def _system_loaders(environment: Mapping[str, str]) -> Iterator[Path]:
    """In the order in which the dynamic linker tries them."""
    yield from (Path(folder, _NAME) for folder in environment.get(_SEARCH_PATH, "").split(":") if folder)
    if ldconfig := shutil.which("ldconfig", path="/sbin:/usr/sbin:/usr/bin"):
        listed = subprocess.run([ldconfig, "-p"], stdin=subprocess.DEVNULL, capture_output=True, check=False).stdout
        lines = os.fsdecode(listed).splitlines()
        yield from (Path(line.partition(" => ")[2]) for line in lines if line.split()[:1] == [_NAME])


def _installed_loaders() -> Iterator[Path]:
    yield from map(Path, intel_files(_NAME))
    if (pyopencl := importlib.util.find_spec("pyopencl")) and pyopencl.origin:
        yield from sorted(Path(pyopencl.origin).with_name(".libs").glob("libOpenCL*"))


def _is_for_this_machine(library: Path) -> bool:
    """Whether the file is there, with the same word size and processor in its ELF header as Python has."""
    with contextlib.suppress(OSError), library.open("rb") as file, open(sys.executable, "rb") as python:
        own = file.read(20)
        wanted = python.read(20)
        return own[:5] == wanted[:5] and own[18:] == wanted[18:]
    return False


def _has_layers(loader: Path) -> bool:
    with contextlib.suppress(OSError):
        return b"OPENCL_LAYERS" in loader.read_bytes()
    return False
