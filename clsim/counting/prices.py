"""What each arithmetic operation and built-in function is on a GPU, in the keys of a `work` step."""

from __future__ import annotations

import re
from typing import NamedTuple

from clsim.counting import ir
from clsim.counting.ir import Instruction


class Price(NamedTuple):
    """The instructions of one operation by class, and how many of them each need the one before."""

    counts: dict[str, float]
    depth: int = 1

    def times(self, factor: float) -> Price:
        return Price({key: count * factor for key, count in self.counts.items()}, self.depth)


def price(depth: int = 1, **counts: float) -> Price:
    return Price(counts, depth)


def _table(rows: dict[str, Price]) -> dict[str, Price]:
    return {name: row for names, row in rows.items() for name in names.split()}


FREE = price(0)
#: An unsigned and a signed integer division, once the divisor's reciprocal is known.
BY_RECIPROCAL = price(7, multiply=2, integer=3, logic=4), price(9, multiply=2, integer=4, logic=6)
#: They share the reduction of their angle.
SINE_AND_COSINE = price(18, sin=1.2)

_SINGLE = _table(
    {
        "fabs fneg": FREE,
        "fadd fsub fmul fma mad fmuladd degrees radians": price(float=1),
        "fcmp fmin fmax min max minnum maxnum minimum maximum copysign step select bitselect isequal isnotequal "
        "isgreater isgreaterequal isless islessequal islessgreater isnan isinf isfinite isnormal isordered isunordered "
        "signbit is": price(logic=1),
        "clamp sign maxmag minmag": price(2, logic=2),
        "mix fdim": price(2, float=2),
        "floor ceil trunc rint nearbyint roundeven": price(4, special=1),
        "round fract modf": price(6, special=1, float=1, logic=1),
        "ldexp frexp ilogb logb nextafter nan": price(4, logic=4, float=2),
        "smoothstep": price(12, float=5, divide=1),
        "fdiv": price(8, divide=1),
        "sqrt": price(8, sqrt=1),
        "rsqrt": price(8, special=1, float=2, logic=1),
        "exp exp2 exp10": price(10, exp=1),
        "log log2 log10": price(16, log=1),
        "sin cos sinpi cospi": price(18, sin=1),
        "sincos": SINE_AND_COSINE,
        "pow powr pown rootn": price(35, pow=1),
        # The unit is the mean of atan2, tanh and erf. These shares are those of the microbenchmark `function_chain`.
        "sinh cosh": price(12, function=0.6),
        "tanh hypot": price(14, function=0.7),
        "erf cbrt asin acos log1p": price(16, function=0.8),
        "fmod": price(26, function=1.3),
        "atan2": price(30, function=1.5),
    }
)
_INTEGER = _table(
    {
        "add sub": price(integer=1),
        "and or xor shl lshr ashr icmp select bitselect min max smin smax umin umax abs rotate fshl fshr "
        "upsample bswap abs_diff": price(logic=1),
        "clamp hadd rhadd add_sat sub_sat uadd usub scmp ucmp": price(2, logic=2),
        "sadd ssub": price(3, logic=4),
        "mul mul24 mad24 mul_hi mad_hi": price(multiply=1),
        "mad_sat umul smul": price(3, multiply=1, logic=3),
        "popcount ctpop bitreverse": price(4, special=1),
        "clz ctz ctlz cttz": price(5, special=1, logic=1),
        "udiv sdiv urem srem": price(20, integer_divide=1),
        "any all vector": price(logic=1),
    }
)
#: Functions of whole vectors: what each element adds, and what is done once.
_GEOMETRIC = {
    "dot": (price(float=1), FREE),
    "cross": (price(float=2), FREE),
    "length": (price(float=1), _SINGLE["sqrt"]),
    "distance": (price(float=2), _SINGLE["sqrt"]),
    "normalize": (price(float=2), _SINGLE["sqrt"]),
}
#: Relaxed maths leaves these to the SFU.
_APPROXIMATED = ("fdiv", "sqrt", "exp", "log", "sin", "cos")
_DOUBLE = {"float": "double", "divide": "double_divide", "sqrt": "double_divide"}
_DOUBLE |= dict.fromkeys(("exp", "log", "sin", "pow", "function"), "double_function")
#: In FP64 the unit is the mean of exp, log and sin.
_DOUBLE_SHARES = {"exp": 0.6, "log": 1.3, "pow": 3.3}
_IGNORED = re.compile(
    r"lifetime|assume|dbg|experimental|invariant|expect|prefetch|to_global|to_local|to_private|__to_|ndrange_|"
    r"__translate_sampler|get_(?!global_id|local_id|group_id|global_linear|local_linear|sub_group_(local_)?id)"
)


def plain_name(callee: str) -> str:
    """The name of a function as a programmer writes it, and of an LLVM intrinsic without its prefix and types."""
    if mangled := re.match(r"_Z(\d+)", callee):
        return callee[mangled.end() : mangled.end() + int(mangled[1])]
    return callee.split(".")[1] if callee.startswith("llvm.") else callee


def is_ignored(name: str) -> bool:
    """Whether a call to this function is no work for a GPU."""
    return bool(_IGNORED.match(name))


def arithmetic(instruction: Instruction) -> Price:
    """The price of an operation, or of a call that neither touches memory nor involves other work-items."""
    name = plain_name(instruction.subject) if instruction.opcode == "call" else instruction.opcode
    if is_ignored(name):
        return FREE
    if name.startswith("get_"):
        return price(6, integer=5, multiply=1) if "global" in name or "linear" in name else price(5, integer=1)
    if not instruction.operands:
        return price(logic=1)
    if name in ("shuffle", "shuffle2"):
        return _shuffle(instruction)
    kind = instruction.operands[name == "select" and instruction.opcode != "call"].type
    count, scalar = ir.elements(kind)
    if name in ir.CASTS or name.startswith(("convert_", "fpto")):
        return _conversion(scalar, ir.elements(instruction.type)[1], "sat" in name).times(count)
    if scalar not in ("half", "float", "double") or instruction.opcode == "select":
        return _integer(name, instruction, ir.bits(scalar)).times(count)
    whole = _floating(name, instruction, count)
    if scalar != "double":
        return whole
    if name == "rsqrt":
        return price(16, double_divide=count)
    if name in ("fcmp", "fmin", "fmax", "min", "max"):
        return price(2, double=1, logic=0 if name == "fcmp" else 2).times(count)
    counts = {_DOUBLE.get(key, key): n * _DOUBLE_SHARES.get(key, 1) for key, n in whole.counts.items()}
    return Price(counts, 2 * whole.depth)


def plain_on_one_alu(instruction: Instruction, found: Price, is_uniform: bool) -> dict[str, float]:
    """The parts of a price that need no multiplier and no SFU on a GPU with `pipelines.one_alu`."""
    name = plain_name(instruction.subject) if instruction.opcode == "call" else instruction.opcode
    is_short = is_uniform or name in ("mul24", "mad24")
    if name == "getelementptr":  # Only a 64-bit address whose index is scaled takes as long as a multiplication.
        is_short |= ir.space(instruction.type) in (ir.LOCAL, ir.PRIVATE) or instruction.subject == "i8"
    is_approximation = name.startswith(("native_", "half_")) or name in (*_APPROXIMATED, "rsqrt")
    return {
        "short_multiplies": found.counts.get("multiply", 0) * is_short,
        "conversions": found.counts.get("special", 0) * (not is_approximation),
    }


def _shuffle(instruction: Instruction) -> Price:
    """A fixed mask only renames registers. With any other, each element of the result is chosen from all."""
    if not instruction.operands[-1].value.startswith("%"):
        return FREE
    choices = sum(ir.elements(each.type)[0] for each in instruction.operands[:-1])
    return price(1 + choices.bit_length(), logic=(choices + 1) * ir.elements(instruction.type)[0])


def _floating(name: str, instruction: Instruction, count: int) -> Price:
    if name.removeprefix("fast_") in _GEOMETRIC:
        each, once = _GEOMETRIC[name.removeprefix("fast_")]
        return Price(each.times(count).counts | once.counts, count + once.depth)
    if name == "fdiv" and ir.is_constant(instruction.operands[1].value):
        return price(float=count)
    exponent = ir.integer(instruction.operands[-1].value) if name == "pown" else None
    if exponent is not None and exponent >= 0:  # by squaring
        products = max(exponent.bit_length() + exponent.bit_count() - 2, 0)
        return price(products, float=products * count)
    relaxed = re.search(r" (fast|afn) ", instruction.text) and name in _APPROXIMATED
    if relaxed or name.startswith(("native_", "half_")):
        return price(5, special=2 if name.endswith(("powr", "tan")) else 1, float=1).times(count)
    return _SINGLE.get(name, price(20, function=1)).times(count)


def _integer(name: str, instruction: Instruction, width: int) -> Price:
    found = _INTEGER.get(name, price(logic=1))
    divisor = instruction.operands[-1].value
    if "integer_divide" in found.counts and ir.is_constant(divisor):
        by_shift = (ir.integer(divisor) or 3).bit_count() == 1
        found = price(3, logic=3) if by_shift else price(3, multiply=1 + name.endswith("rem"), logic=2)
    if width <= 32:
        return found
    if name == "mul" and not ir.is_constant(divisor):
        return price(2, multiply=3)
    return found.times(2)


def _conversion(source: str, target: str, saturates: bool) -> Price:
    floating = ("half", "float", "double")
    if source == target:
        return FREE
    if source not in floating and target not in floating:
        return price(2, logic=2) if saturates else FREE
    if "half" in (source, target) or (target == "float" and ir.bits(source) == 32):
        return price(logic=1)
    return price(4, special=1)
