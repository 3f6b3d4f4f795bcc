"""One small launch of a kernel whose times others have published, for `published.py` to count.

python benchmarks/devices/published_kernels.py xgemm '{"MWG": 64, ...}'
"""

import ctypes.util
import json
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

SAMPLES, MEASURES, CHANNELS = 25_000, 2048, 1536
IMAGE, FILTER = 4096, 15
#: The side of the matrices that are counted, and the length of their products.
SIDE, DEPTH = 256, 256


class Launch(NamedTuple):
    """The launch that is counted, and how the published one differs. An integer argument is a buffer's bytes."""

    name: str
    source: str
    arguments: list
    groups: tuple[int, int]
    local_size: tuple[int, int]
    real_groups: tuple[int, int]
    #: How many times as much each work-item does in the published launch, and the bytes that it reads and writes.
    real_work: float
    real_bytes: tuple[int, int]


def clblast_source(*marks):
    """The parts of CLBlast's kernels that have these words, from the installed library."""
    name = ctypes.util.find_library("clblast")
    if name is None:
        sys.exit("CLBlast is needed for its kernels: install libclblast1.")
    ctypes.CDLL(name)
    path = next(line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines() if "libclblast" in line)
    texts = Path(path).read_bytes().split(b"\0")
    return b"".join(next(text for text in texts if mark.encode() in text) for mark in marks).decode()


def defines(values):
    return "".join(f"#define {name} {value}\n" for name, value in values.items())


def xgemm(p, with_source=True):
    side = p.get("size", 4096)
    p = {"KWG": 32, "KWI": 2, "STRM": 0, "STRN": 0, "GEMMK": 0, "KREG": 1, "PRECISION": 32} | p
    p.pop("size", None)
    marks = "ifndef PRECISION", "void GlobalToLocalA(", "void XgemmBody("
    source = defines(p) + clblast_source(*marks) if with_source else ""
    sizes, factor, offset = np.int32([SIDE, SIDE, DEPTH]), np.float32(2), np.int32(0)
    arguments = [*sizes, factor, factor, 4 * SIDE * DEPTH, 4 * SIDE * DEPTH, 4 * SIDE * SIDE, offset, offset]
    groups, real = ((n // p["MWG"], n // p["NWG"]) for n in (SIDE, side))
    local_size = p["MDIMC"], p["NDIMC"]
    return Launch("Xgemm", source, arguments, groups, local_size, real, side / DEPTH, (12 * side**2, 4 * side**2))


def dedispersion(p, with_source=True):
    """Each output is the sum of one sample of every channel, delayed by that channel's share of its measure."""
    width, height = p["block_size_x"] * p["tile_size_x"], p["block_size_y"] * p["tile_size_y"]
    frequencies = 1425 + np.arange(CHANNELS) * 0.1953125
    delays = np.float32(4148.808 * (frequencies**-2.0 - frequencies[-1] ** -2.0) / 0.00004096)
    source = (
        defines(p)
        + f"""
        #define FIRST(d, size, tile, apart) (get_group_id(d) * size * tile + get_local_id(d) * (apart ? 1 : tile))
        kernel void shift_and_add(global const uchar* in, global float* out, global const float* delay) {{
          int s0 = FIRST(0, block_size_x, tile_size_x, tile_stride_x);
          int d0 = FIRST(1, block_size_y, tile_size_y, tile_stride_y);
          for (int a = 0; a < tile_size_x; a++) for (int b = 0; b < tile_size_y; b++) {{
            int s = s0 + a * (tile_stride_x ? block_size_x : 1), d = d0 + b * (tile_stride_y ? block_size_y : 1);
            if (s >= {SAMPLES} || d >= {MEASURES}) continue;
            float total = 0;
            for (int c = 0; c < {CHANNELS}; c++) total += in[c * {SAMPLES + 650} + s + (uint)(d * 0.02f * delay[c])];
            out[d * {SAMPLES} + s] = total;
          }}
        }}"""
    )
    moved = (SAMPLES + 650) * (CHANNELS + 4), 4 * SAMPLES * MEASURES
    # A last row of groups that is only partly used is spread over the others.
    rows, local_size = MEASURES // height, (p["block_size_x"], p["block_size_y"])
    counted, real = (-(-16 // width), rows), (-(-SAMPLES // width), rows)
    return Launch(
        "shift_and_add", source, [*moved, delays], counted, local_size, real, MEASURES / (rows * height), moved
    )


def convolution(p, with_source=True):
    """A filter whose weights are constants, on a tile for each work-group that may pass through local memory."""
    width, height = p["block_size_x"] * p["tile_size_x"], p["block_size_y"] * p["tile_size_y"]
    pitch = width + FILTER - 1
    pitch += (p["block_size_x"] - pitch) % 32 if p["use_padding"] else 0
    weights = ", ".join(f"{0.1 + k / 1000}f" for k in range(FILTER**2))
    source = (
        defines(p | {"IN": IMAGE + FILTER - 1, "W": width, "H": height, "F": FILTER})
        + f"""
        constant float weights[] = {{{weights}}};
        #define EACH(i, n) _Pragma("unroll") for (int i = 0; i < n; i++)
        kernel void convolve(global const float* restrict in, global float* restrict out) {{
          int tx = get_local_id(0), ty = get_local_id(1), x0 = get_group_id(0) * W, y0 = get_group_id(1) * H;
        #if use_shmem
          local float tile[H + F - 1][{pitch}];
          for (int y = ty; y < H + F - 1; y += block_size_y) for (int x = tx; x < W + F - 1; x += block_size_x)
            tile[y][x] = in[(y0 + y) * IN + x0 + x];
          barrier(CLK_LOCAL_MEM_FENCE);
          #define AT(y, x) tile[y][x]
        #else
          #define AT(y, x) in[(y0 + y) * IN + x0 + x]
        #endif
          float sum[tile_size_y][tile_size_x] = {{0}};
          EACH(i, F) EACH(j, F) EACH(b, tile_size_y) EACH(a, tile_size_x)
            sum[b][a] += AT(ty + b * block_size_y + i, tx + a * block_size_x + j) * weights[i * F + j];
          EACH(b, tile_size_y) EACH(a, tile_size_x)
            out[(y0 + ty + b * block_size_y) * {IMAGE} + x0 + tx + a * block_size_x] = sum[b][a];
        }}"""
    )
    local_size, real = (p["block_size_x"], p["block_size_y"]), (-(-IMAGE // width), -(-IMAGE // height))
    part = 4 * (IMAGE + FILTER) * (4 * height + FILTER)
    moved = 4 * (IMAGE + FILTER - 1) ** 2, 4 * IMAGE**2
    return Launch("convolve", source, [part, part], (4, 4), local_size, real, 1, moved)


KERNELS = {"xgemm": xgemm, "dedispersion": dedispersion, "convolution": convolution}


def run(launch):
    import pyopencl as cl

    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context)

    def argument(given):
        if isinstance(given, np.generic):
            return given
        if isinstance(given, int):
            return cl.Buffer(context, cl.mem_flags.READ_WRITE, given)
        return cl.Buffer(context, cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR, hostbuf=given)

    kernel = cl.Kernel(cl.Program(context, launch.source).build(), launch.name)
    arguments = [argument(each) for each in launch.arguments]
    kernel(queue, tuple(np.multiply(launch.groups, launch.local_size).tolist()), launch.local_size, *arguments)
    queue.finish()


if __name__ == "__main__":
    run(KERNELS[sys.argv[1]](json.loads(sys.argv[2])))
