"""The keys of a `work` step: what a work-group does, in terms that hold for any device.

A *warp* is 32 consecutive work-items of a group, which run each instruction together. An instruction counts once
for its warp however many of the work-items take part, so divergence is in the counts. A count is the mean over the
group's warps, and without divergence it is simply what one work-item does. A *sector* is an aligned piece of 32
bytes, and a *line* one of 128.
"""

from __future__ import annotations

from typing import NamedTuple

WARP = 32
SECTOR = 32
LINE = 128


class Geometry(NamedTuple):
    """What counts depend on: the work-items of a warp, the bytes of a sector and of a line, and the banks."""

    warp_size: int = 32
    sector_size: int = 32
    line_size: int = 128
    banks: int = 32


class Count(NamedTuple):
    """One key. `default` says in words what it is when left out, if that is not 0."""

    meaning: str
    default: str = ""


#: Instructions of one warp, after optimisation. An operation on a vector counts once for each element.
ARITHMETIC = {
    "float": Count("Single-precision additions and multiplications. A fused multiply-add is one."),
    "integer": Count("Integer additions, and moves between registers. Here and in `logic`, 64 bits count twice."),
    "logic": Count("Bit operations and shifts, and any comparison, choice, minimum or maximum."),
    "multiply": Count("Integer multiplications. One with an addition, as in an array's address, is one."),
    "double": Count("Double-precision additions, multiplications and comparisons."),
    "special": Count("`native_` and `half_` functions, bit counts, and conversions from `float` or of `double`."),
    "branch": Count("Conditional branches."),
}
#: Calls of one warp that a compiler expands into many instructions. The device says into how many.
FUNCTIONS = {
    "divide": Count("Single-precision divisions by a variable."),
    "sqrt": Count("`sqrt` and `rsqrt`."),
    "exp": Count("`exp`, `exp2` and `exp10`."),
    "log": Count("`log`, `log2` and `log10`."),
    "sin": Count("`sin` and `cos`."),
    "pow": Count("`pow` and `powr`."),
    "function": Count("Any other single-precision function, such as `atan2`, `tanh` or `erf`."),
    "integer_divide": Count("Integer divisions and remainders by a variable."),
    "double_divide": Count("Double-precision divisions and square roots."),
    "double_function": Count("Any other double-precision function."),
}
#: Memory instructions of one warp. A *pass* is one turn of the hardware; an instruction may need several. Global
#: memory includes `constant` arguments, and private arrays whose index the compiler does not know.
ACCESSES = {
    "loads": Count("Loads from global memory, of up to 16 bytes for each work-item."),
    "stores": Count("Stores to global memory or to an image."),
    "passes": Count(
        "Their passes: for each, the most different words in one of 32 banks, or a quarter of its lines if more.",
        "`loads + stores`",
    ),
    "ideal_passes": Count(
        "Their passes, if the same bytes were contiguous.", "`passes`, or 4 for each if that is less"
    ),
    "missed_lines": Count("For each load, the lines in which it adds to `read_bytes`.", "`read_bytes / 4`"),
    "partial_lines": Count("For each store or atomic, the lines that it touches and does not fill."),
    "local": Count("Loads and stores of local memory."),
    "local_passes": Count("Their passes: for each, the most different words in one of 32 banks.", "`local`"),
    "ideal_local_passes": Count(
        "Their passes without bank conflicts.", "`local_passes`, or 4 for each if that is less"
    ),
    "constant": Count("Loads from the program's own `constant` arrays, at an index that the compiler does not know."),
    "constant_passes": Count("Their passes: one for each different address in the warp.", "`constant`"),
    "images": Count("Reads of an image."),
    "image_passes": Count(
        "Their passes: the lines that each four work-items touch, over 8. Filtering doubles them.", "`images`"
    ),
    "atomics": Count("Atomic instructions on global memory."),
    "atomic_passes": Count(
        "Their passes: for each sector, the most work-items on one word. One, if the warp adds to a fixed address.",
        "`4 * atomics`",
    ),
    "local_atomics": Count("Passes of atomics on local memory: for each, the most work-items in one bank."),
    "barriers": Count("Work-group barriers."),
}
#: Bytes of global memory and images for each work-item, in whole sectors: a group's total over its work-items.
#: An access is *scattered* if the warp touches eight lines or more, at uneven distances.
TRAFFIC = {
    "read_bytes": Count(
        "What the group reads, each sector once, less tables that most groups read.", "`4 * (loads + images)`"
    ),
    "reread_bytes": Count("What it reads again so much later that a cache may have lost it, as in a second pass."),
    "written_bytes": Count(
        "The sectors that each store touches. Successive narrow stores count as one.", "`4 * stores`"
    ),
    "used_read_bytes": Count("The part of `read_bytes` that is asked for.", "all, or 16 for each load if that is less"),
    "used_written_bytes": Count("The same for `written_bytes`.", "all, or 16 for each store if that is less"),
    "scattered_bytes": Count("The part of `read_bytes` that comes from scattered loads."),
    "scattered_written_bytes": Count("The sectors that each scattered store or atomic touches, summed."),
    "unique_read_bytes": Count("What the whole launch reads, each sector once, over its work-items.", "`read_bytes`"),
    "unique_written_bytes": Count("The same for what it writes, or updates with atomics.", "`written_bytes`"),
}
#: What one warp must do one thing after another. This bounds a group when too few others run beside it.
DEPENDENCES = {
    "chain": Count("Arithmetic instructions that each need the one before. A call counts as one.", "half of them"),
    "load_waits": Count(
        "Waits for global or image data, or an atomic's result. Loads that overlap share one.", "one in four"
    ),
    "miss_waits": Count("Those of them for an atomic, or a part of `read_bytes` new to the warp.", "one in four lines"),
    "local_waits": Count("Waits for local or constant memory.", "one in four"),
    "imbalance": Count("The instructions of the busiest warp between barriers, summed, over the mean warp's.", "1"),
}
#: These describe the work as a whole, so `times` leaves them as they are.
CIRCUMSTANCES = {
    "times": Count("Multiplies every count above but `imbalance`.", "1"),
    "working_set": Count(
        "The bytes that are touched between two uses of this launch's data. For a child, those of its whole tree.",
        "the launch's unique bytes",
    ),
    "reuse_distance": Count("What a work-item reads between two uses of its `reread_bytes`.", "`read_bytes`"),
    "scattered_range": Count("The bytes over which a scattered access ranges, on average.", "`working_set`"),
    "atomic_spread": Count("The launch's `atomic_passes` over those of its busiest 512 bytes.", "no contention"),
    "active": Count(
        "The share of a warp's work-items that take part in an instruction. `clsim explain` shows it.", "1"
    ),
    "correction": Count("A measured time over the model's, which `clsim import` works out from a timeline.", "none"),
}

#: The faults that a kernel's key `mended` can take away, and what is then simulated.
REMEDIES = {
    "uncoalesced": "Global accesses take their `ideal_passes`, and move only the bytes that they use.",
    "bank_conflicts": "Local accesses take their `ideal_local_passes`.",
    "divergence": "All of a warp's work-items take part in each instruction, so fewer instructions do the same work.",
    "partial_warps": "The same for the lanes that a small work-group leaves empty.",
    "atomics": "No two atomics meet at one address.",
    "occupancy": "A compute unit holds as many work-items as it can, whatever their registers and local memory.",
    "small_launch": "The launch's work is cut into enough work-groups to fill the device.",
}

COUNTS = ARITHMETIC | FUNCTIONS | ACCESSES | TRAFFIC | DEPENDENCES | CIRCUMSTANCES
#: The meaning of each key, for the reader, the schema and the manual.
MEANINGS = {
    name: count.meaning + (f" The default is {count.default}." if count.default else "")
    for name, count in COUNTS.items()
}
