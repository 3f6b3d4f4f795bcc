"""What a device's driver tells a program, beyond its limits. Only `clsim record --as` uses these keys."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from clsim.errors import suggest
from clsim.files.nodes import Node
from clsim.model.expressions import COUNT, POSITIVE, TRUTH, Kind, choice, fixed
from clsim.model.keys import Key, Section, key
from clsim.model.scope import Scope

TEXT, BOOL, UINT, ULONG, SIZES = "text", "cl_bool", "cl_uint", "cl_ulong", "size_t[]"


class Query(NamedTuple):
    """A question that a program can ask of a platform, a device or a kernel."""

    code: int
    type: str
    #: `<` if the real device can do no more than it says itself, `>` if it can do with no less, and otherwise `=`.
    bound: str = "="


_VECTORS = ("CHAR", "SHORT", "INT", "LONG", "FLOAT", "DOUBLE")
#: CL_DRIVER_VERSION is not among them. Programs file their binaries by it, and must not take the CPU's for a GPU's.
QUERIES = {
    "CL_PLATFORM_VERSION": Query(0x0901, TEXT),
    "CL_PLATFORM_NAME": Query(0x0902, TEXT),
    "CL_PLATFORM_VENDOR": Query(0x0903, TEXT),
    "CL_DEVICE_TYPE": Query(0x1000, ULONG),
    "CL_DEVICE_VENDOR_ID": Query(0x1001, UINT),
    "CL_DEVICE_MAX_COMPUTE_UNITS": Query(0x1002, UINT),
    "CL_DEVICE_MAX_WORK_GROUP_SIZE": Query(0x1004, ULONG, "<"),
    "CL_DEVICE_MAX_WORK_ITEM_SIZES": Query(0x1005, SIZES, "<"),
    **{f"CL_DEVICE_PREFERRED_VECTOR_WIDTH_{name}": Query(0x1006 + at, UINT) for at, name in enumerate(_VECTORS)},
    "CL_DEVICE_MAX_CLOCK_FREQUENCY": Query(0x100C, UINT),
    "CL_DEVICE_MAX_MEM_ALLOC_SIZE": Query(0x1010, ULONG, "<"),
    "CL_DEVICE_MEM_BASE_ADDR_ALIGN": Query(0x1019, UINT, ">"),
    "CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE": Query(0x101D, UINT),
    "CL_DEVICE_GLOBAL_MEM_CACHE_SIZE": Query(0x101E, ULONG),
    "CL_DEVICE_GLOBAL_MEM_SIZE": Query(0x101F, ULONG),
    "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE": Query(0x1020, ULONG, "<"),
    "CL_DEVICE_MAX_CONSTANT_ARGS": Query(0x1021, UINT, "<"),
    "CL_DEVICE_LOCAL_MEM_TYPE": Query(0x1022, UINT),
    "CL_DEVICE_LOCAL_MEM_SIZE": Query(0x1023, ULONG, "<"),
    "CL_DEVICE_NAME": Query(0x102B, TEXT),
    "CL_DEVICE_VENDOR": Query(0x102C, TEXT),
    "CL_DEVICE_VERSION": Query(0x102F, TEXT),
    "CL_DEVICE_EXTENSIONS": Query(0x1030, TEXT),
    "CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF": Query(0x1034, UINT),
    "CL_DEVICE_HOST_UNIFIED_MEMORY": Query(0x1035, BOOL),
    **{f"CL_DEVICE_NATIVE_VECTOR_WIDTH_{name}": Query(0x1036 + at, UINT) for at, name in enumerate(_VECTORS)},
    "CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF": Query(0x103C, UINT),
    "CL_DEVICE_IMAGE_PITCH_ALIGNMENT": Query(0x104A, UINT, ">"),
    "CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT": Query(0x1065, BOOL, "<"),
    "CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE": Query(0x1067, ULONG),
    "CL_KERNEL_WORK_GROUP_SIZE": Query(0x11B0, ULONG, "<"),
    "CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE": Query(0x11B3, ULONG),
    # cl_nv_device_attribute_query
    "CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV": Query(0x4000, UINT),
    "CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV": Query(0x4001, UINT),
    "CL_DEVICE_REGISTERS_PER_BLOCK_NV": Query(0x4002, UINT),
    "CL_DEVICE_WARP_SIZE_NV": Query(0x4003, UINT),
    "CL_DEVICE_GPU_OVERLAP_NV": Query(0x4004, BOOL),
    "CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV": Query(0x4005, BOOL),
    "CL_DEVICE_INTEGRATED_MEMORY_NV": Query(0x4006, BOOL),
    "CL_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV": Query(0x4007, UINT),
    "CL_DEVICE_PCI_BUS_ID_NV": Query(0x4008, UINT),
    "CL_DEVICE_PCI_SLOT_ID_NV": Query(0x4009, UINT),
    "CL_DEVICE_PCI_DOMAIN_ID_NV": Query(0x400A, UINT),
    # cl_amd_device_attribute_query
    "CL_DEVICE_TOPOLOGY_AMD": Query(0x4037, SIZES),
    "CL_DEVICE_BOARD_NAME_AMD": Query(0x4038, TEXT),
    "CL_DEVICE_GLOBAL_FREE_MEMORY_AMD": Query(0x4039, SIZES),
    "CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD": Query(0x4040, UINT),
    "CL_DEVICE_SIMD_WIDTH_AMD": Query(0x4041, UINT),
    "CL_DEVICE_SIMD_INSTRUCTION_WIDTH_AMD": Query(0x4042, UINT),
    "CL_DEVICE_WAVEFRONT_WIDTH_AMD": Query(0x4043, UINT),
    "CL_DEVICE_LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD": Query(0x4047, UINT),
    "CL_DEVICE_LOCAL_MEM_BANKS_AMD": Query(0x4048, UINT),
    "CL_DEVICE_GFXIP_MAJOR_AMD": Query(0x404A, UINT),
    "CL_DEVICE_GFXIP_MINOR_AMD": Query(0x404B, UINT),
}
_MACRO = re.compile(r"[A-Za-z_]\w*(\([\w, .]*\))?", re.ASCII)


def _line(node: Node) -> str:
    return " ".join(node.text().split())


def _answer(name: str, node: Node) -> str | int | tuple[int, ...]:
    if name not in QUERIES:
        raise node.error(f"clsim cannot show a program '{name}'", suggest(name, QUERIES))
    kind = QUERIES[name].type
    if kind == TEXT:
        return _line(node)
    if kind == BOOL:
        return int(fixed(node, TRUTH))
    numbers = tuple(fixed(each, COUNT) for each in (node.one_or_more() if kind == SIZES else [node]))
    if max(numbers, default=0) >> (32 if kind == UINT else 64):
        raise node.error(f"this is too large for a {kind}")
    return numbers if kind == SIZES else numbers[0]


def _macro(name: str, node: Node) -> str:
    if not _MACRO.fullmatch(name):
        raise node.error(f"'{name}' is not the name of a macro", "For example: 'twice(x)': 2 * (x)")
    return _line(node)


class _TextKey(Key):
    """A key whose value is text, or a mapping of names, and no expression. Its kind converts a node."""

    def read(self, name: str, node: Node | None, scope: Scope) -> Any:
        return self.default if node is None or node.value is None else self.kind.convert(node)


def _mapping(convert: Any, meaning: str) -> Any:
    def entries(node: Node) -> dict[str, Any]:
        return {name: convert(name, each) for name, each in node.named().items() if each.value is not None}

    return _TextKey(Kind("mapping", entries), {}, meaning)


def _text(meaning: str) -> Any:
    return _TextKey(Kind("word", _line), None, meaning)


class Driver(Section):
    """What `clsim record --as` tells a program about the device, beyond its limits. No simulation depends on it."""

    type: str = key(choice("gpu", "cpu", "accelerator"), "gpu", "`CL_DEVICE_TYPE`.")
    platform: str | None = _text("`CL_PLATFORM_NAME`.")
    preferred_multiple: int = key(POSITIVE, 32, "`CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE`.")
    kernel_work_group_size: int | None = key(
        POSITIVE, None, "`CL_KERNEL_WORK_GROUP_SIZE`, if below `max_work_group_size`."
    )
    info: dict[str, str | int | tuple[int, ...]] = _mapping(
        _answer, "Further answers, by the names of `clinfo --raw`, such as `CL_DEVICE_VENDOR`."
    )
    macros: dict[str, str] = _mapping(
        _macro, "Its compiler's macros, which can stand in for built-in functions and extensions."
    )
