"""Compiling the loader layer with the system's C compiler, once for each version of its source."""

from __future__ import annotations

import hashlib
import os
import platform
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from clsim.errors import InputError
from clsim.files.cache import cache_folder

SOURCES = Path(__file__).with_name("layer")
_OPTIONS = ["-std=gnu11", "-O2", "-fPIC", "-fvisibility=hidden", "-pthread"]
# `nodelete` keeps the code in place for the handlers that it registers, even if a loader unloads the layer.
_LINK_OPTIONS = ["-shared", "-Wl,-z,nodelete", "-ldl"]
_INSTALL_COMPILER = "Install one, as with `apt install gcc libc6-dev` or `dnf install gcc`, or name it in CC."


def layer_library(scratch: Path) -> Path:
    """The compiled layer. It is kept in the user's cache, or built in the folder `scratch` if that is read-only."""
    if sys.platform != "linux":
        hint = "Record on a Linux machine. `clsim import` reads the recording anywhere."
        raise InputError("recording needs Linux", hint=hint)
    files = sorted(SOURCES.glob("*.[ch]"))
    digest = hashlib.sha256(repr((_OPTIONS, _LINK_OPTIONS, platform.machine(), platform.libc_ver())).encode())
    for file in files:
        digest.update(file.read_bytes())
    name = f"layer-{digest.hexdigest()[:16]}.so"
    cache = _folder_for_libraries()
    if cache and (cache / name).is_file():
        return cache / name
    library = (cache if cache and os.access(cache, os.W_OK) else scratch) / name
    _compile([file for file in files if file.suffix == ".c"], library)
    return library


def _folder_for_libraries() -> Path | None:
    """The cache, unless it cannot hold a library. A colon would split the list of layers that names the file."""
    folder = cache_folder()
    return folder if folder and ":" not in str(folder) and not os.statvfs(folder).f_flag & os.ST_NOEXEC else None


def _compiler() -> list[str]:
    if named := shlex.split(os.environ.get("CC", "")):
        if not shutil.which(named[0]):
            message = f"recording needs a C compiler, and '{named[0]}', which CC names, was not found"
            raise InputError(message, hint=_INSTALL_COMPILER)
        return named
    for name in ("cc", "gcc", "clang"):
        if shutil.which(name):
            return [name]
    message = "recording needs a C compiler to build its OpenCL layer once, and none of cc, gcc and clang was found"
    raise InputError(message, hint=_INSTALL_COMPILER)


def _make(output: Path, compiler: list[str], *arguments: str | Path) -> None:
    command = [*compiler, *_OPTIONS, "-o", output, *arguments]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if done.returncode or not output.exists():
        lines = done.stderr.splitlines()
        cause = next((line for line in lines if "error" in line), lines[0] if lines else "it gave no reason")
        message = f"the C compiler '{compiler[0]}' could not build the recorder's OpenCL layer: {cause}"
        raise InputError(message, hint=f"It needs a C11 compiler with the C library's headers. {_INSTALL_COMPILER}")


def _compile(sources: list[Path], library: Path) -> None:
    compiler = _compiler()
    unfinished = library.with_suffix(f".{os.getpid()}.tmp")  # another run may be building the same file
    try:
        with tempfile.TemporaryDirectory(prefix="clsim-layer-") as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
            objects = [Path(folder, f"{source.stem}.o") for source in sources]
            list(pool.map(lambda source, made: _make(made, compiler, "-c", source), sources, objects))
            _make(unfinished, compiler, *objects, *_LINK_OPTIONS)
        unfinished.replace(library)
    except OSError as error:
        raise InputError(f"cannot run the C compiler '{compiler[0]}': {error.strerror}") from None
    finally:
        unfinished.unlink(missing_ok=True)
