"""Optimising a program as a GPU's compiler would, since the source's operations are not what a GPU runs."""

from __future__ import annotations

import functools
import re
from typing import Any

from clsim.counting import divisors, ir
from clsim.counting.built_ins import with_declarations, with_definitions
from clsim.counting.unrolling import leaves_midway, marked_for_unrolling

_OPTIONS = (
    # A GPU's compiler unrolls small loops by four, so that their loads overlap.
    "-unroll-runtime",
    "-unroll-allow-partial",
    "-unroll-partial-threshold=300",
    "-unroll-max-count=4",
    "-unroll-threshold=640",  # So it unrolls whole about the loops that NVIDIA's OpenCL does, as its PTX shows.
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
    r"(?m)^  (%[\w.]+) = ((?:f?add|f?sub|f?mul|and|or|xor|shl|lshr|ashr)(?: [a-z]+)*) (<(\d+) x (\w+)>) ([^!\n]+)"
    r"(, !dbg !\d+)?$"
)
_GLOBAL_READ = re.compile(rf"= load .*addrspace\({ir.GLOBAL}\) %|call .*read_image")
_COLLECTIVE = re.compile(r"barrier|work_group_|sub_group|wait_group_events|_fence")
#: Built-ins that a GPU's compiler sees as a few plain instructions, and so moves out of loops and branches.
_CHEAP = re.compile(
    r"_Z(\d+(get_(global|local|group|num|work|enqueued|image)_|convert_)|3m(in|ax|ad)|4f(min|max|abs)|5(clamp|m(ul|ad)24))"
)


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


def optimise(text: str, only: str = "") -> Any:
    """The module of that text with every function inlined into the kernels, optimised, and its values named.

    With `only`, all other kernels are dropped.
    """
    text = re.sub(r"(?m)^    #dbg_.*\n", "", text)
    text = with_declarations(with_definitions(text))
    text = re.sub(r"(?m)^attributes #.*", _free_attributes, text)
    text = re.sub(r"(?m)^de(?:fine|clare) .*", _function_attributes, text)
    text = _VECTOR_OPERATION.sub(_by_elements, text)
    module = parse(text)
    for function in module.functions if only else ():
        if not function.is_declaration and function.name != only:
            function.linkage = "internal"
    run_passes(module, "global_dead_code_eliminate", "strip_non_debug_symbols", "always_inliner")
    run_passes(module, "global_dead_code_eliminate", "sroa")
    if hidden := divisors.hidden(str(module)):
        module = parse(hidden)
    _run_pipeline(module, unrolls=True)
    if hidden:
        module = parse(divisors.shown(str(module)))
    if leaves_midway(module):
        _move_remainders_ahead(module)
    if marked := marked_for_unrolling(module):
        unrolled = parse(marked)
        _run_pipeline(unrolled, unrolls=False)
        # An index beyond an array's end is poison once the array is in registers, and all that uses it is dropped.
        if len(_GLOBAL_READ.findall(str(unrolled))) >= len(_GLOBAL_READ.findall(marked)):
            return unrolled
    return module


def _run_pipeline(module: Any, *, unrolls: bool) -> None:
    """Without `unrolls`, only the loops that are marked are unrolled."""
    with _builder(unrolls) as builder, builder.getModulePassManager() as pipeline:
        pipeline.run(module, builder)
    run_passes(module, "new_gvn", "instruction_namer")  # Loops that were unrolled last still repeat their loads.


def _move_remainders_ahead(module: Any) -> None:
    """Rotate the loops that are left midway into one block, since NVIDIA's assembler drops the tests between turns."""
    llvm().set_option("clsim", "-rotation-max-header-size=1000")
    run_passes(module, "loop_rotate", "instruction_namer")
    llvm().set_option("clsim", "-rotation-max-header-size=16")


def run_passes(module: Any, *names: str) -> None:
    with _builder() as builder, llvm().create_new_module_pass_manager() as passes:
        for name in names:
            getattr(passes, f"add_{name}_pass")()
        passes.run(module, builder)


def _builder(unrolls: bool = False) -> Any:
    # This target leaves SPIR's address spaces alone. NVIDIA's and AMD's take the generic one for read-only memory.
    machine = llvm().Target.from_triple("spirv64-unknown-unknown").create_target_machine(codemodel="default")
    tuning = llvm().create_pipeline_tuning_options(speed_level=2)  # Level 3 would copy loops to save branches.
    tuning.loop_vectorization = tuning.slp_vectorization = tuning.loop_interleaving = False
    tuning.loop_unrolling = unrolls
    return llvm().create_pass_builder(machine, tuning)


def _by_elements(operation: re.Match[str]) -> str:
    """An operation on vectors as one on each element, so that unused elements go and unchanging ones leave loops."""
    result, opcode, vector, count, scalar, operands, location = operation.groups("")
    left, right = ir.split(operands)
    lines = []
    built = "poison"
    for element in range(int(count)):
        name = f"%element{result[1:]}.{element}"
        target = result if element + 1 == int(count) else f"{name}.in"
        lines += [
            f"  {name}.left = extractelement {vector} {left}, i32 {element}",
            f"  {name}.right = extractelement {vector} {right}, i32 {element}",
            f"  {name} = {opcode} {scalar} {name}.left, {name}.right{location}",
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
        added = "convergent alwaysinline mustprogress"
    else:
        added = "alwaysinline mustprogress"
        before = re.sub(
            r"^define ((internal|private|weak\w*|linkonce\w*|dso_local|hidden) )*", "define internal ", before
        )
    return before + "@" + re.sub(r"( #\d+)?(( align \d+)?( ![\w.]+ !\d+)*( \{)?)$", rf"\1 {added}\2", after, count=1)
