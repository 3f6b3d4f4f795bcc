"""From the binary of a program on Intel's CPU runtime to the bitcode of its counting twin."""

from __future__ import annotations

import math
import re
import struct
from typing import NamedTuple

from clsim.counting import ir
from clsim.counting.bitstream import readable
from clsim.counting.body import MARK_FUNCTION, Body
from clsim.counting.built_ins import with_declarations
from clsim.counting.description import describe
from clsim.counting.flow import find_flow
from clsim.counting.lowering import Lowering, Style, UncountableError
from clsim.counting.optimise import llvm, optimise, parse, run_passes
from clsim.counting.races import depends_on_race
from clsim.counting.registers import estimate_registers
from clsim.counting.source_lines import SourceLines, without_debugging
from clsim.counting.wrapper import wrapper
from clsim.readers.recording.count_rows import SAMPLE_KEYS

_KERNEL_BODY = "__clang_ocl_kern_imp_"
_BITCODE = b"BC\xc0\xde"
#: What each list of facts about a kernel's arguments gets for the hidden ones. Other lists get empty entries.
_HIDDEN_FACTS = {
    "addr_space": "i32 1, i32 0, i32 0",
    "access_qual": '!"none", !"none", !"none"',
    "type": '!"uint*", !"uint", !"uint"',
    "base_type": '!"uint*", !"uint", !"uint"',
    "name": '!"clsim_buffer", !"clsim_launch", !"clsim_spans"',
}
#: Signs that a kernel may rely on a warp's running in step. Intel's compiler runs a sub-group so, as one vector.
_IN_STEP = re.compile(rf"(?:load|store) volatile .*addrspace\((?:{ir.LOCAL}|4)\)|@_Z\d+\w*mem_fencej\(i32 [^)]*[13]\)")
_SHARED = re.compile(r"(?m)_block_invoke|^@.* addrspace\(1\) (?:externally_initialized )?global ")
#: A kernel of OpenCL C 1.2 is compiled for whole groups, and by this attribute the runtime refuses others.
_UNIFORM = re.compile(r'(?m)^attributes (#\d+) = .*("uniform-work-group-size"(?:="\w+")?)')
_WIDEST_SUB_GROUP = 64
_EMPTY_FACTS = {"i1": "i1 false", "i32": "i32 0"}


class Instrumented(NamedTuple):
    """`kernels` are those that count their work. `uncounted` says why each of the others does not."""

    bitcode: bytes
    kernels: set[str]
    uncounted: dict[str, str]
    is_partial: bool  # whether the program's other kernels were dropped


def instrument(bitcode: bytes, program_id: str, warp_size: int, kernel: str = "") -> Instrumented:
    """Optimise a program and make its kernels count. Raises `UncountableError` if none can.

    Its kernels' facts get `program_id`. Those that rely on running in step run in sub-groups of `warp_size`.
    Only `kernel` is kept, unless the program has children or variables that its kernels may share.
    """
    try:
        source = _read(bitcode)
        only = "" if _SHARED.search(source) else kernel
        optimised = str(optimise(source, only))
    except RuntimeError as error:
        version = ".".join(map(str, llvm().llvm_version_info))
        reason = str(error).strip().splitlines()[-1]
        raise UncountableError(f"llvmlite's LLVM {version} cannot read the runtime's code ({reason})") from None

    program = _Program(source, optimised, program_id, warp_size)
    uncounted = {}
    for name in program.kernels:
        try:
            program.replace(name)
        except UncountableError as error:
            if program.children:  # A tree is counted whole or not at all.
                raise
            uncounted[name] = str(error)
    twin = parse(with_declarations(program.text + MARK_FUNCTION))
    run_passes(twin, "always_inliner", "sroa", "global_dead_code_eliminate")
    counted = set(program.kernels) - set(program.children) - set(uncounted)
    return Instrumented(twin.as_bitcode(), counted, uncounted, bool(only))


class _Program:
    """The text of an optimised program, whose kernels are replaced one by one."""

    def __init__(self, source: str, optimised: str, program_id: str, warp_size: int) -> None:
        self._lines = SourceLines(optimised)
        self._module = parse(without_debugging(optimised))
        self.text = str(self._module)
        self._id = program_id
        self._warp_size = warp_size
        self._layout = ir.Layout(self.text)
        self._source = ir.definitions(source)
        self.kernels = {name: text for name, text in ir.definitions(self.text).items() if ir.is_kernel(text)}
        names = [name for name in self.kernels if re.fullmatch(r".*_block_invoke(_\d+)?_kernel", name)]
        self.children = {name: number for number, name in enumerate(names)}
        self._facts = dict(re.findall(r"(?m)^!(\d+) = !\{(.*)\}$", self.text))
        self._uniform = dict(_UNIFORM.findall(self.text))
        self._next_fact = 1 + max(map(int, re.findall(r"(?m)^!(\d+) = ", self.text)), default=0)
        # Clang fuses a product with a sum in one expression itself, unless the program has forbidden that.
        contracts = not re.search(r"(%\S+) = fmul (?:float|double).*\n.* = fadd (?:float|double) .*\1\b", source)
        takes_constants = re.search(rf"(?m)^define .*spir_kernel .*addrspace\({ir.CONSTANT}\)", source)
        self._style = Style(contracts, has_constant_cache=not takes_constants)

    def replace(self, name: str) -> None:
        function = ir.read_function(self.kernels[name], self._module.get_function(name))
        for instruction, line in zip(function.instructions, self._lines.of_function(name), strict=True):
            instruction.line = line
        is_child = name in self.children
        flow = find_flow(function)
        lowering = Lowering(function, flow, self._layout, self._style, is_child=is_child)
        local = set(re.findall(rf"ptr addrspace\({ir.LOCAL}\) (@{ir.NAME})", function.text))
        required = re.findall(r"!reqd_work_group_size !(\d+)", function.trailer)
        items = sum(math.prod(map(int, re.findall(r"i32 (\d+)", self._facts[each]))) for each in required)
        registers = estimate_registers(flow, lowering.blocks, items)
        facts = {
            "program": self._id,
            "name": self._child_name(name) if is_child else name,
            "registers": registers.needed,
            "sunk_registers": registers.sunk,
            "requires_size": bool(items),
            "local_memory": sum(self._layout.size(self._layout.variables[each]) for each in local),
            "private_bytes": sum(lowering.private_arrays.values()),
            "retries": bool(lowering.retry_loops),
            "races": depends_on_race(flow, lowering),
            "line": self._lines.of_use(name) if is_child else 0,
            "in_step": self._warp_size if _IN_STEP.search(function.text) else 0,
            "keys": SAMPLE_KEYS,
        }
        number = list(self.kernels).index(name)
        description = describe(function, flow, lowering, facts, registers, self.children.get(name, -1))
        uniform = [self._uniform[word] for word in function.trailer.split() if word in self._uniform]
        trailer = " ".join(["convergent nounwind", *uniform, *self._attached_facts(function, is_child)])
        parts = [wrapper(function, number, description, trailer, is_child=is_child)]
        for is_sampled in (False, True):
            body = Body(flow, lowering, self.children, is_sampled=is_sampled)
            parts.append(body.definition(function, number))
        self.text = self.text.replace(function.text, "\n".join(parts))

    def _attached_facts(self, function: ir.Function, is_child: bool) -> list[str]:
        """The metadata of a kernel, with entries for the hidden arguments."""
        attached = []
        for key, number in re.findall(r"!([\w.]+) !(\d+)", function.trailer):
            if key.startswith("kernel_arg_") and not is_child:
                own = self._facts[number]
                is_number = key.endswith(("_pipe_depth", "_host_accessible")) and not own
                empty = _EMPTY_FACTS.get("i32" if is_number else own.partition(" ")[0], '!""')
                added = _HIDDEN_FACTS.get(key.removeprefix("kernel_arg_"), ", ".join([empty] * 3))
                number = self._next_fact
                self._next_fact += 1
                self.text += f"\n!{number} = !{{{', '.join(filter(None, [own, added]))}}}"
            attached.append(f"!{key} !{number}")
        in_step = _IN_STEP.search(function.text) or re.search(r"@_Z\w*sub_group", function.text)
        if in_step and not is_child and "reqd_sub_group_size" not in function.trailer:
            self.text += f"\n!{self._next_fact} = !{{i32 {min(self._warp_size, _WIDEST_SUB_GROUP)}}}"
            attached.append(f"!intel_reqd_sub_group_size !{self._next_fact}")
            self._next_fact += 1
        return attached

    def _child_name(self, kernel: str) -> str:
        """The function that the block calls, or else the function that it is written in and its line there."""
        block = kernel.removesuffix("_kernel")
        calls = re.findall(rf"(?m)^  (%\S+ = )?call [^@\n]*@({ir.NAME})\(", self._source.get(block, ""))
        own = [(not result, name) for result, name in calls if name in self._source and "_block_invoke" not in name]
        # A block with work of its own may use a helper's value, and is named by a call that stands alone if it has one.
        if called := [name for stands_alone, name in own if stands_alone] or [name for _, name in own]:
            return str(called[-1]).removeprefix(_KERNEL_BODY)
        parent, _, number = block.removeprefix("__").partition("_block_invoke")
        line = self._lines.of_use(kernel)
        place = f"line{line}" if line else f"block{number.lstrip('_') or 1}"
        return f"{parent.removeprefix(_KERNEL_BODY)}_{place}"


def _read(bitcode: bytes) -> str:
    return str(llvm().parse_bitcode(readable(bitcode), llvm().create_context()))


def bitcode_of(binary: bytes) -> bytes:
    """The program before optimisation, which Intel's runtime keeps in the section `.ocl.ir` of its ELF file."""
    if binary.startswith(b"\x7fELF"):
        (table,) = struct.unpack_from("<Q", binary, 0x28)
        entry_size, entries, names = struct.unpack_from("<3H", binary, 0x3A)
        sections = [struct.unpack_from("<I20xQQ", binary, table + at * entry_size) for at in range(entries)]
        for name, offset, size in sections:
            if binary.startswith(b".ocl.ir\0", sections[names][1] + name):
                binary = binary[offset : offset + size]
                break
    if not binary.startswith(_BITCODE):
        raise UncountableError("its binary holds no LLVM code, as those of Intel's CPU runtime do")
    return binary
