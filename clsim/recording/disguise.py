"""`clsim record --as DEVICE`: what the program is told about its device. layer/as_*.c give the answers."""

from __future__ import annotations

import re
import struct

from clsim.files.text import StrPath
from clsim.model.device import Device
from clsim.model.device_keys.driver import QUERIES, SIZES, TEXT, ULONG
from clsim.readers.recording.container import open_recording

Answer = str | int | tuple[int, ...]

_TYPES = {"cpu": 2, "gpu": 4, "accelerator": 8}
_LOCAL_MEMORY_TYPES = {"cpu": 2, "gpu": 1, "accelerator": 1}
#: The words by which stored devices name a platform.
_PLATFORMS = {"other": "", "nvidia": "NVIDIA CUDA", "amd": "AMD Accelerated Parallel Processing"}
#: The queries whose answers tell a program whose device this is. Vendors' own count from 0x4000.
IDENTIFYING = {
    query.code for name, query in QUERIES.items() if query.type == TEXT or query.code >= 0x4000 or "VENDOR" in name
}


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


def shown_alike(recording: StrPath, other: Device) -> bool:
    """Whether `other` would have told the program of this recording the same, in all that the program asked."""
    file = open_recording(recording)
    shown = next(iter(file.notes("shown_as")), {})
    if "answers" not in shown:
        return False
    variables = disguise(other)
    asked = {str(note["query"]) for note in file.notes("asked")}

    def given(answers: str) -> set[str]:
        return {each for each in answers.split() if re.split("[<=>]", each)[0] in asked}

    same = [shown[name] == variables[f"CLSIM_AS_{name.upper()}"] for name in ("macros", "warp", "platform")]
    return all(same) and given(shown["answers"]) == given(variables["CLSIM_AS"])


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
