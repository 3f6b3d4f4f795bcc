"""`clsim record --as DEVICE`: what the program is told about its device. layer/as_*.c give the answers."""

from __future__ import annotations

import re
import struct
from collections.abc import Sequence

import numpy as np

from clsim.files.text import StrPath
from clsim.model.device import Device
from clsim.model.device_keys.driver import QUERIES, SIZES, TEXT, ULONG
from clsim.readers.recording.container import RecordingFile, open_recording
from clsim.readers.recording.rows import SHAPE

Answer = str | int | tuple[int, ...]

_TYPES = {"cpu": 2, "gpu": 4, "accelerator": 8}
_LOCAL_MEMORY_TYPES = {"cpu": 2, "gpu": 1, "accelerator": 1}
#: The words by which stored devices name a platform.
_PLATFORMS = {"other": "", "nvidia": "NVIDIA CUDA", "amd": "AMD Accelerated Parallel Processing"}
#: The queries whose answers tell a program whose device this is. Vendors' own count from 0x4000.
IDENTIFYING = {
    query.code for name, query in QUERIES.items() if query.type == TEXT or query.code >= 0x4000 or "VENDOR" in name
}

#: A kernel with one of these words may depend on the size of a warp, and one that includes a file on anything.
_OF_WARPS, _ANY = ("sub_group", "volatile"), "include"
_TELLING = "|".join([r"\b(?:cl_|__)\w+", *_OF_WARPS, _ANY])


def has_identity(device: Device) -> bool:
    """Whether the device says whose it is, so that a program may take a path that is meant for that vendor alone."""
    return "CL_DEVICE_VENDOR" in device.driver.info


def disguise(device: Device, identity: bool = True) -> dict[str, str]:
    """The variables that make the layer answer as `device` would.

    Without `identity` the program sees its type, limits and memory, under the real vendor, name and extensions.
    """
    identity = identity and has_identity(device)
    macros = device.driver.macros if identity else {}
    listed = (
        f"{QUERIES[name].code}{QUERIES[name].bound}{_encoded(name, answer).hex()}"
        for name, answer in _answers(device, identity).items()
    )
    return {
        "CLSIM_AS": " ".join(listed),
        "CLSIM_AS_NAME": device.about.origin or device.name,  # Import finds the device again by this.
        "CLSIM_AS_PLATFORM": "" if identity else _platform(device),
        "CLSIM_AS_MACROS": "".join(
            f"#undef {name.partition('(')[0]}\n#define {name} {macros[name]}\n" for name in macros
        ),
        "CLSIM_AS_WARP": str(device.per_compute_unit.warp_size),
    }


def telling_words(sources: Sequence[str], options: str) -> list[str]:
    """The words of a program's kernels by which they could tell one device from another. A binary could by any."""
    text = " ".join([*sources, re.sub(r"-I ?\S+", "", options)])
    return sorted({*re.findall(_TELLING, text), *re.findall("|".join(_OF_WARPS), text)}) if all(sources) else [_ANY]


def shown_alike(recording: StrPath, other: Device, first: Device | None = None) -> bool:
    """Whether `other` would have told the program of this recording the same, in all that it or its kernels asked.

    It is compared with the device that was shown, or with `first`.
    """
    file = open_recording(recording)
    then = _as_noted(first) if first else next(iter(file.notes("shown_as")), {})
    if "answers" not in then:
        return False
    now = _as_noted(other)
    old, new = ({int(code): it for code, it in re.findall(r"(\d+)(\S+)", own["answers"])} for own in (then, now))
    asked = [note["query"] for note in file.notes("asked")] + _limits_passed(file, other)
    if then["platform"] != now["platform"] or any(old.get(query) != new.get(query) for query in asked):
        return False
    words = {word for note in file.notes("twin") or [{}] for word in note.get("about", {}).get("words", [_ANY])}
    changed = {name for name, _ in _macros(then["macros"], old) ^ _macros(now["macros"], new)}
    changed |= set(_OF_WARPS if then["warp"] != now["warp"] else ())
    return not any(_ANY in words or name in words or not re.fullmatch(_TELLING, name) for name in changed)


def _limits_passed(file: RecordingFile, device: Device) -> list[int]:
    """The queries by whose answers `device` may refuse one of the recording's launches, as in as_launches.c."""
    shapes = file.table("shapes", SHAPE)
    local = np.maximum(shapes["local_size"], 1)
    needs = {
        "CL_DEVICE_MAX_WORK_GROUP_SIZE": local.prod(axis=1),
        "CL_DEVICE_MAX_WORK_ITEM_SIZES": local,
        "CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT": shapes["global_size"] % local > 0,
        "CL_DEVICE_LOCAL_MEM_SIZE": shapes["local_memory"],
    }
    limits = _answers(device, identity=True)
    return [QUERIES[name].code for name in needs if name in limits and np.any(needs[name] > np.array(limits[name]))]


def _as_noted(device: Device) -> dict[str, str]:
    """As the layer's note `shown_as` has it."""
    return {name.removeprefix("CLSIM_AS")[1:].lower() or "answers": text for name, text in disguise(device).items()}


def _macros(prelude: str, answers: dict[int, str]) -> set[tuple[str, str]]:
    """Each that a kernel is given, with its value. An extension is one too."""
    extensions = bytes.fromhex(answers.get(QUERIES["CL_DEVICE_EXTENSIONS"].code, "=")[1:]).decode().strip("\0")
    return {*re.findall(r"#define (\w+) ?(.*)", prelude), *((name, "1") for name in extensions.split())}


def _platform(device: Device) -> str:
    name = device.driver.platform or ""
    return _PLATFORMS.get(name, name)


def _answers(device: Device, identity: bool) -> dict[str, Answer]:
    told = device.driver
    largest = device.max_work_group_size
    clock = device.pipelines.clock
    answers: dict[str, Answer | None] = {
        "CL_PLATFORM_NAME": _platform(device) or None,
        "CL_DEVICE_TYPE": _TYPES[told.type],
        "CL_DEVICE_MAX_COMPUTE_UNITS": device.compute_units * device.reported_units,
        "CL_DEVICE_MAX_CLOCK_FREQUENCY": round(clock / 1e6) if clock else None,
        "CL_DEVICE_MAX_WORK_GROUP_SIZE": largest,
        "CL_DEVICE_MAX_WORK_ITEM_SIZES": (largest,) * 3 if largest else None,
        "CL_DEVICE_LOCAL_MEM_TYPE": _LOCAL_MEMORY_TYPES[told.type],
        "CL_DEVICE_LOCAL_MEM_SIZE": device.max_local_memory,
        "CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT": int(device.non_uniform_work_groups),
        "CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE": told.preferred_multiple,
        "CL_KERNEL_WORK_GROUP_SIZE": told.kernel_work_group_size or largest,
        "CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE": told.preferred_multiple,
    }
    if told.type == "gpu":
        answers |= {name: 1 for name in QUERIES if "_VECTOR_WIDTH_" in name and not name.endswith("HALF")}
        answers["CL_DEVICE_HOST_UNIFIED_MEMORY"] = int(device.transfers.unified_memory)
    answers |= told.info
    if isinstance(extensions := answers.get("CL_DEVICE_EXTENSIONS"), str) and device.pipelines.double:
        answers["CL_DEVICE_EXTENSIONS"] = " ".join(dict.fromkeys([*extensions.split(), "cl_khr_fp64"]))
    return {
        name: answer
        for name, answer in answers.items()
        if answer is not None and (identity or QUERIES[name].code not in IDENTIFYING)
    }


def _encoded(name: str, answer: Answer) -> bytes:
    if isinstance(answer, str):
        return answer.encode() + b"\0"
    numbers = answer if isinstance(answer, tuple) else (answer,)
    return struct.pack(f"<{len(numbers)}{'Q' if QUERIES[name].type in (ULONG, SIZES) else 'I'}", *numbers)
