"""Optimising a program as a GPU's compiler would, since the source's operations are not what a GPU runs."""

from __future__ import annotations

import functools
import re
from typing import Any

from clsim.counting import ir

_OPTIONS = (
    # A GPU's compiler unrolls small loops by four, so that their loads overlap.
    "-unroll-runtime",
    "-unroll-allow-partial",
    "-unroll-partial-threshold=120",
    "-unroll-max-count=4",
    "-unroll-threshold=400",
    "-scev-cheap-expansion-budget=40",
    # It copies no code to save a branch, since work-items that take different copies no longer run together.
    "-jump-threading-threshold=0",
    "-disable-loop-idiom-all",
    # Its registers have 32 bits.
    "-indvars-widen-indvars=false",
    # It has no vector arithmetic.
    "-disable-vector-combine",
    # It runs both sides of a small `if` and selects.
    "-bonus-inst-threshold=4",
    "-phi-node-folding-threshold=4",
    "-two-entry-phi-node-folding-threshold=8",
)
_VECTOR_OPERATION = re.compile(
    r"(?m)^  (%[\w.]+) = ((?:f?add|f?sub|f?mul|and|or|xor|shl|lshr|ashr)(?: [a-z]+)*) (<(\d+) x (\w+)>) ([^!\n]+)$"
)
_COLLECTIVE = re.compile(r"barrier|work_group_|sub_group|wait_group_events|_fence")
#: Built-ins that a GPU's compiler sees as a few plain instructions, and so moves out of loops and branches.
_CHEAP = re.compile(
    r"_Z(\d+(get_(global|local|group|num|work|enqueued|image)_|convert_)|3m(in|ax|ad)|4f(min|max|abs)|5(clamp|m(ul|ad)24))"
)
#: The built-ins that the code which clsim adds to a program calls.
GEOMETRY = {
    name: f"_Z{len(name) + 4}get_{name}j"
    for name in ("local_id", "local_size", "group_id", "global_size", "num_groups")
}
BARRIER = "_Z7barrierj"
_DECLARATIONS = {
    **{name: f"declare spir_func i64 @{name}(i32) nounwind willreturn memory(none)" for name in GEOMETRY.values()},
    "_Z12get_work_dimv": "declare spir_func i32 @_Z12get_work_dimv() nounwind willreturn memory(none)",
    BARRIER: f"declare spir_func void @{BARRIER}(i32) convergent nounwind",
}
_SCALARS = {"c": "i8", "h": "i8", "s": "i16", "t": "i16", "i": "i32", "j": "i32", "l": "i64", "m": "i64"}
_SCALARS |= {"Dh": "half", "f": "float", "d": "double"}


@functools.cache
def llvm() -> Any:
    """llvmlite's binding, with LLVM set up to optimise for a GPU."""
    from llvmlite import binding

    binding.initialize_all_targets()
    for option in _OPTIONS:
        binding.set_option("clsim", option)
    return binding


def parse(text: str) -> Any:
    """A checked module. It has a context of its own, in which its types keep their names."""
    module = llvm().parse_assembly(text, llvm().create_context())
    module.verify()
    return module


def optimise(text: str) -> Any:
    """The module of that text with every function inlined into the kernels, optimised, and its values named."""
    text = with_declarations(_define_async_copies(text))
    text = re.sub(r"(?m)^attributes #.*", _free_attributes, text)
    text = re.sub(r"(?m)^de(?:fine|clare) .*", _function_attributes, text)
    text = _VECTOR_OPERATION.sub(_by_elements, text)
    module = parse(text)
    run_passes(module, "strip_non_debug_symbols", "always_inliner", "global_dead_code_eliminate")
    with _builder() as builder, builder.getModulePassManager() as pipeline:
        pipeline.run(module, builder)
    run_passes(module, "instruction_namer")
    return module


def run_passes(module: Any, *names: str) -> None:
    with _builder() as builder, llvm().create_new_module_pass_manager() as passes:
        for name in names:
            getattr(passes, f"add_{name}_pass")()
        passes.run(module, builder)


def with_declarations(text: str) -> str:
    """`text` with a declaration of each of `GEOMETRY` and `BARRIER`, and of `get_work_dim`."""
    declared = set(re.findall(rf"(?m)^declare [^@\n]*@({ir.NAME})", text))
    return "\n".join([text, *(line for name, line in _DECLARATIONS.items() if name not in declared), ""])


def local_index(name: str) -> list[str]:
    """Instructions that put the work-item's linear local ID in `name`, and its group's size in `name.items`."""
    lines = [
        f"{name}.{what}{dimension} = call spir_func i64 @{GEOMETRY['local_' + what]}(i32 {dimension})"
        for what in ("id", "size")
        for dimension in range(3)
    ]
    return [
        *lines,
        f"{name}.planes = mul i64 {name}.id2, {name}.size1",
        f"{name}.row = add i64 {name}.planes, {name}.id1",
        f"{name}.rows = mul i64 {name}.row, {name}.size0",
        f"{name} = add i64 {name}.rows, {name}.id0",
        f"{name}.plane = mul i64 {name}.size0, {name}.size1",
        f"{name}.items = mul i64 {name}.plane, {name}.size2",
    ]


def _builder() -> Any:
    # This target leaves SPIR's address spaces alone. NVIDIA's and AMD's take the generic one for read-only memory.
    machine = llvm().Target.from_triple("spirv64-unknown-unknown").create_target_machine(codemodel="default")
    tuning = llvm().create_pipeline_tuning_options(speed_level=2)  # Level 3 would copy loops to save branches.
    tuning.loop_vectorization = tuning.slp_vectorization = tuning.loop_interleaving = False
    tuning.loop_unrolling = True
    return llvm().create_pass_builder(machine, tuning)


def _by_elements(operation: re.Match[str]) -> str:
    """An operation on vectors as one on each element, so that unused elements go and unchanging ones leave loops."""
    result, opcode, vector, count, scalar, operands = operation.groups()
    left, right = ir.split(operands)
    lines = []
    built = "poison"
    for element in range(int(count)):
        name = f"%element{result[1:]}.{element}"
        target = result if element + 1 == int(count) else f"{name}.in"
        lines += [
            f"  {name}.left = extractelement {vector} {left}, i32 {element}",
            f"  {name}.right = extractelement {vector} {right}, i32 {element}",
            f"  {name} = {opcode} {scalar} {name}.left, {name}.right",
            f"  {target} = insertelement {vector} {built}, {scalar} {name}, i32 {element}",
        ]
        built = target
    return "\n".join(lines)


def _free_attributes(group: re.Match[str]) -> str:
    """Clang marks every function convergent, which stops the unrolling of any loop with a call in it."""
    return re.sub(r" (convergent|noinline|optnone|optsize|minsize)\b", "", group[0]).replace("{ }", "{ nounwind }")


def _function_attributes(heading: re.Match[str]) -> str:
    text = heading[0]
    before, after = text.split("@", 1)
    if text.startswith("declare"):
        added = "convergent" if _COLLECTIVE.search(after) else "speculatable" if _CHEAP.match(after) else ""
    elif " spir_kernel " in before:
        added = "convergent alwaysinline"
    else:
        added = "alwaysinline"
        before = re.sub(
            r"^define ((internal|private|weak\w*|linkonce\w*|dso_local|hidden) )*", "define internal ", before
        )
    return before + "@" + re.sub(r"( #\d+)?(( align \d+)?( ![\w.]+ !\d+)*( \{)?)$", rf"\1 {added}\2", after, count=1)


def _define_async_copies(text: str) -> str:
    """Write the asynchronous copies as a GPU runs them: each work-item copies its share, and the wait is a barrier."""
    pattern = r"(?m)^declare [^@\n]*?spir_func (.*) @(_Z\d+(?:async_work_group(?:_strided)?_copy|wait_group_events)\w+)"
    return re.sub(pattern + r"\((.*)\).*$", _async_definition, text)


def _async_definition(declaration: re.Match[str]) -> str:
    result, name, listed = declaration.groups()
    types = [ir.leading_type(parameter)[0] for parameter in ir.split(listed)]
    heading = f"define spir_func {result} @{name}({', '.join(f'{kind} %a{n}' for n, kind in enumerate(types))}) {{"
    if "wait_group_events" in name:
        return f"{heading}\n  call spir_func void @{BARRIER}(i32 3)\n  ret void\n}}"
    found = re.search(r"PU3AS\d(?:Dv(\d+)_)?(Dh|[a-z])", name)
    if found is None or found[2] not in _SCALARS:
        return declaration[0]
    element = f"<{found[1].replace('3', '4')} x {_SCALARS[found[2]]}>" if found[1] else _SCALARS[found[2]]
    # The stride applies to the side that is in global memory.
    strides = ["%a3" if "strided" in name and ir.space(kind) == ir.GLOBAL else "1" for kind in types[:2]]
    lines = [
        "entry:",
        *local_index("%item"),
        "br label %test",
        "test:",
        "%at = phi i64 [ %item, %entry ], [ %next, %copy ]",
        "%more = icmp ult i64 %at, %a2",
        "br i1 %more, label %copy, label %done",
        "copy:",
        *(f"%index{side} = mul i64 %at, {strides[side]}" for side in range(2)),
        *(f"%p{side} = getelementptr {element}, {types[side]} %a{side}, i64 %index{side}" for side in range(2)),
        f"%value = load {element}, {types[1]} %p1",
        f"store {element} %value, {types[0]} %p0",
        "%next = add i64 %at, %item.items",
        "br label %test",
        "done:",
        f"ret {result} %a{len(types) - 1}",
    ]
    return "\n  ".join([heading, *lines]) + "\n}"
