"""Kernels that each isolate one mechanism. The shapes of the cost model's curves come from these.

python probes.py NAME [CHOICE...]       two runs of each choice, each after the kernel `next_run`
python probes.py --measure [NAME...]    on a GPU: a row for each choice
"""

import numpy as np
from families import SCRAMBLE, family, grid, main, noise, zeros
from loop_probes import FULL, UNITS


@family(
    *grid((8, 256), (1, 2, 4, 8, 16), (1,), (0,)),
    *grid((8, 256), (1,), (2, 8, 32), (0,)),
    *grid((8, 256), (1, 4), (1,), (1,)),
)
def stall(mebibytes, loads, lines, stores):
    """One warp a unit waits for `loads` loads at once, of `lines` lines each, and may store after them."""
    source = """kernel void stall(global const uint* a, global uint* b, int mask) {
      uint at = get_group_id(0) * 32 * L * K + LX % L * 32 + LX / L;
      _Pragma("unroll 1") for (int round = 0; round < 512; round++) {
        uint sum = 0;
        for (int k = 0; k < K; k++) sum += a[at + k * L * 32];
        if (S) b[at] = sum;
        at = (at + get_global_size(0) * L * K + sum) & mask;
      }
      b[X] = at;
    }"""
    words, rounds = mebibytes << 18, {"K": loads, "L": lines, "S": stores}
    source = source.replace("512", str(max(words // (UNITS * 32 * loads * lines), 512)))
    return source, rounds, UNITS * 32, 32, zeros(words + 4096), zeros(words + 4096), words - 1


@family(*grid((4, 16, 32, 64), (1, 3, 6), (0, 1)))
def loaded_stall(warps, loads, stores):
    """So many warps a unit stream through memory, each with `loads` loads in flight."""
    source = """kernel void stall(global const uint* a, global uint* b, int n) {
      _Pragma("unroll 1") for (int at = X; at < n; at += get_global_size(0)) {
        uint sum = 0;
        for (int k = 0; k < K; k++) sum += a[at + k * n];
        if (S || sum) b[at] = sum;
      }
    }"""
    n = FULL * 96 // loads
    return source, {"K": loads, "S": stores}, UNITS * 32 * warps, 128, zeros(n * loads), zeros(n), n


@family(*grid((0, 16, 32), (1, 2, 4), (0, 1)))
def fills(local_loads, lines, misses):
    """Loads from local memory beside a load of 128 bytes in so many lines, which hits or misses L1."""
    source = """kernel void fills(global const uint* a, global uint* b, int mask, int zero) {
      local uint tile[2048];
      tile[LX] = zero;
      SYNC;
      uint sum = 0, at = (X / 32 * 32 * L + LX % L * 32 + LX % L * 32 / L + LX % 32 / L) & mask;
      local uint* from = tile + LX;
      _Pragma("unroll 1") for (int round = 0; round < 128; round++, from += zero) {
        sum += a[at];
        for (int k = 0; k < N; k++) sum += from[32 * k];
        at = (at + 32 * 8447 * L) & mask;
      }
      b[X] = sum;
    }"""
    return (
        source,
        {"N": local_loads, "L": lines},
        FULL,
        256,
        zeros(1 << 22),
        zeros(FULL),
        (1 << 22 if misses else 4096) - 1,
        0,
    )


@family(*grid((0, 1), (2, 4), (1, 2, 4, 8, 16, 32), (0,)), *grid((0, 1), (2, 4), (2, 4, 8, 16), (1,)))
def shared_words(is_local, words, run, repeats):
    """Wide loads, where runs of lanes read one address, or with `repeats` every run reads the same addresses."""
    source = """kernel void shared(global const T* a, global uint* b, int zero) {
      local T tile[512];
      tile[LX] = zero;
      SYNC;
      T sum = 0;
      int at = P ? LX % R : LX % 32 / R;
      _Pragma("unroll 1") for (int round = 0; round < 64; round++, at += zero)
        for (int k = 0; k < 8; k++) sum ^= (L ? tile[at + 32 * k] : a[at + 32 * k]);
      ((global T*)b)[X] = sum;
    }"""
    macros = {"T": f"uint{words}", "L": is_local, "R": run, "P": repeats}
    return source, macros, FULL, 256, zeros(4096), zeros(4 * FULL), 0


@family(*grid((512, 2048, 4096, 8192), (1, 14), (64, 256)))
def twiddles(entries, run, group):
    """Each work-item reads a run of neighbouring entries of a constant array."""
    source = """constant float2 table[N] = {[N - 1] = 1};
    kernel void twiddles(global float2* b, int zero) {
      float2 sum = 0;
      int at = LX * 14 % (N - 16);
      _Pragma("unroll 1") for (int round = 0; round < 28 / R; round++, at = (at + 14 * 256 + zero) % (N - 16))
        for (int k = 0; k < R; k++) sum += table[at + k];
      b[X] = sum;
    }"""
    return source, {"N": entries - 8, "R": run}, FULL, group, zeros(2 * FULL), 0


@family(*grid((1, 2, 4, 8, 12, 16, 24, 32, 48, 64, 96, 128, 256, 1024), (1,)), *grid((8, 32, 200), (2, 8, 128)))
def hot_blocks(blocks, apart):
    """Atomics at random on so many blocks of 512 bytes."""
    source = """kernel void hot(global uint* b, int blocks, int apart) {
      for (int round = 0; round < 16; round++) {
        uint word = scramble(round * get_global_size(0) + X);
        atomic_add(b + (word >> 7) % blocks * apart * 128 + word % 128, round + 2);
      }
    }"""
    return SCRAMBLE + source, {}, FULL, 256, zeros(128 * blocks * apart), blocks, apart


@family(*grid((4, 32, 256, 4096), (0, 1)))
def hot_runs(run, has_result):
    """Runs of work-items add to one word, and the next run to the next."""
    source = """kernel void hot(global const int* keys, global uint* b) {
      uint old = atomic_add(b + keys[X], X & 3);
      if (R && old == 123456789) b[0] = 1;
    }"""
    return source, {"R": has_result}, 1 << 21, 256, np.arange(1 << 21, dtype=np.int32) // run, zeros(1 << 21)


@family(*grid((64, 1024, 16384, 262144), (1, 4, 32)), "1x1", "8x1")
def retries(words, run):
    """Floats are added by compare-and-exchange to random words. Runs of work-items choose the same."""
    source = """kernel void add(global const int* keys, volatile global uint* b) {
      volatile global uint* at = b + keys[X];
      for (uint seen = *at, old; (old = atomic_cmpxchg(at, seen, as_uint(as_float(seen) + 1))) != seen;) seen = old;
    }"""
    n = min(1 << 20, 2048 * words)
    return source, {}, n, 256, np.random.default_rng(1).integers(0, words, n // run, np.int32).repeat(run), zeros(words)


@family(*grid((0, 32, 64, 128, 256), (1, 4)))
def stream_and_compute(operations, words):
    """Short work-items that load, do so many multiply-adds for each word, and store."""
    source = """kernel void mixed(global const T* a, global T* b, int p) {
      T x = a[X], y = LX;
      _Pragma("unroll") for (int k = 0; k < N / 2; k++) x = x * p + 1, y = y * p + x;
      b[X] = x + y;
    }"""
    macros = {"N": operations, "T": "float4" if words > 1 else "float"}
    return source, macros, (1 << 24) // words, 256, noise(1 << 24), zeros(1 << 24), 1


@family(*grid((1, 2, 4, 8, 32), (1, 16, 132), (0, 1)))
def own_bins(words, groups, in_step):
    """Each group adds to a few words of its own. With `in_step`, the lanes take them in turn."""
    source = """kernel void bins(global uint* b, int mask) {
      for (int round = 0; round < 256; round++)
        atomic_inc(b + get_group_id(0) * 1216 + ((S ? X + round : scramble(round * get_global_size(0) + X)) & mask));
    }"""
    return SCRAMBLE + source, {"S": in_step}, 256 * groups, 256, zeros(1216 * groups), words - 1


@family(*grid((256, 1024), (8, 16, 32, 256), (0, 1)), *grid((128, 512), (32,), (0, 1)))
def tile_copy(group, width, has_barrier):
    """Groups copy tiles that are `width` words wide, and may meet between the load and the store."""
    source = """kernel void copy(global const uint* a, global uint* b) {
      local uint tile[1024];
      int item = LY * get_local_size(0) + LX;
      uint word = a[Y * 4096 + X];
      if (B) { tile[item] = word; SYNC; word = tile[item ^ 32]; }
      b[Y * 4096 + X] = word;
    }"""
    return source, {"B": has_barrier}, (4096, 4096), (width, group // width), zeros(1 << 24), zeros(1 << 24)


@family(*grid((1, 4, 8, 16), (0, 1, 8, 16)))
def shifted(size, elements):
    """Loads that hit L1, with the lanes in order from so many elements past the start of a line."""
    source = """kernel void shifted(global const T* a, global T* b, int first, int zero) {
      T sum = 0;
      global const T* from = a + LX % 32 + first;
      _Pragma("unroll 1") for (int round = 0; round < 128; round++, from += zero)
        for (int k = 0; k < 8; k++) sum ^= from[256 * k];
      b[X] = sum;
    }"""
    kind = {1: "uchar", 4: "uint", 8: "uint2", 16: "uint4"}[size]
    return source, {"T": kind}, FULL, 256, zeros(16384), zeros(4 * FULL), elements, 0


@family(*grid((0, 1, 2), (0, 2, 4)))
def indexed(multiplications, additions):
    """Loads that hit L1, each from an address of its own that takes so many integer operations."""
    source = """kernel void indexed(global const float* a, global float* b, int zero, int one) {
      float sum = 0, other = LX;
      int at = LX;
      _Pragma("unroll 1") for (int round = 0; round < 64; round++)
        _Pragma("unroll") for (int k = 0; k < 16; k++) {
          for (int m = 0; m < M; m++) at = at * one + zero;
          if (!M) at = (at ^ zero) + zero;
          sum += a[at];
          for (int m = 0; m < A; m++) other = other * sum + 1;
        }
      b[X] = sum + other;
    }"""
    return source, {"M": multiplications, "A": additions}, FULL, 256, noise(1024), zeros(FULL), 0, 1


@family(*grid((1, 4, 16), (1, 2, 4, 8), (0, 1)))
def phases(steps, groups, is_global):
    """So many groups a unit each fetch a tile, meet, compute on it for `steps` times 64 operations, and meet."""
    source = """kernel void phases(global const float* a, global float* b, int mask) {
      local float tile[256];
      float4 sums = LX;
      _Pragma("unroll 1") for (int round = 0; round < 128; round++) {
        tile[LX] = G ? a[(X + round * get_global_size(0)) & mask] : round;
        SYNC;
        float p = tile[LX ^ 32];
        _Pragma("unroll") for (int k = 0; k < 16 * N; k++) sums = sums * p + 1;
        SYNC;
      }
      b[X] = sums.x + sums.y + sums.z + sums.w;
    }"""
    return source, {"N": steps, "G": is_global}, UNITS * groups * 256, 256, zeros(1 << 21), zeros(FULL), (1 << 21) - 1


@family(*grid((1, 2, 4, 8), (1, 2, 4), (0, 1)))
def sectors(lines, each, are_stores):
    """Accesses to L2 of so many lines, and of so many sectors in each."""
    source = """kernel void sectors(global uint* a, int mask) {
      uint sum = 0, lane = LX % 32, at = X / 32 * 32 * L + lane / (32 / L) * 32 + lane % (32 / L) * S * L / 4;
      _Pragma("unroll 4") for (int round = 0; round < 128; round++, at += 32 * 8447 * L)
        if (W) a[at & mask] = round; else sum += a[at & mask];
      if (sum == 123456789) a[0] = 1;
    }"""
    return source, {"L": lines, "S": each, "W": are_stores}, FULL, 256, zeros(1 << 22), (1 << 22) - 1


@family(*grid((0, 1), (0, 1), (0, 1, 2), (0, 2, 4))[1:])
def pipes(wide, multiplications, logic, floats):
    """Independent instructions side by side: products of 64 and 32 bits, bit operations and multiply-adds."""
    source = """kernel void pipes(global ulong* b, uint p, uint q) {
      ulong2 w = LX + (ulong2)(0, 1);
      uint2 m = LX + (uint2)(0, 1), l = m, other = m;
      float2 f = convert_float2(m), g = f + 5;
      _Pragma("unroll 1") for (int round = 0; round < 32; round++)
        _Pragma("unroll") for (int k = 0; k < 16; k++) {
          if (W) w = convert_ulong2(convert_uint2(w.yx)) * p + w;
          if (M) m = m * m + q;
          for (int n = 0; n < L; n++) { uint2 next = l & p ^ other; other = l.yx; l = next; }
          for (int n = 0; n < F / 2; n++) f = f * f + 1, g = g * g + 1;
        }
      b[X] = w.x + w.y + m.x + m.y + l.x + l.y + other.x + as_uint(f.x + f.y + g.x + g.y);
    }"""
    return source, {"W": wide, "M": multiplications, "L": logic, "F": floats}, FULL, 256, zeros(2 * FULL), 3, 5


@family(*grid((0, 1, 2), (0, 4)))
def addresses(way, floats):
    """Loads that hit L1, from a pointer that advances by a constant, an int or a long."""
    source = """kernel void addresses(global const float* a, global float* b, int zero, int none) {
      float sum = 0, other = LX;
      global const float* from = a + LX;
      long far = upsample(zero, (uint)none);
      _Pragma("unroll 1") for (int round = 0; round < 64; round++, from += none)
        _Pragma("unroll") for (int k = 0; k < 16; k++) {
          sum += W ? *(from += W == 1 ? zero : far) : from[32 * k];
          for (int m = 0; m < F; m++) other = other * sum + 1;
        }
      b[X] = sum + other;
    }"""
    return source, {"W": way, "F": floats}, FULL, 256, noise(1024), zeros(FULL), 0, 0


@family(*grid((0, 1, 2, 4), (1, 4, 16), (2, 4, 8)))
def short_groups(barriers, operations, loads):
    """Groups that live shortly: dependent loads from L2, then arithmetic with barriers between."""
    source = """kernel void brief(global const uint* a, global float* b, int p) {
      uint at = X & 0xFFFFF;
      for (int k = 0; k < K / 2; k++) at = (at + a[at] + 4096) & 0xFFFFF;
      float2 x = (float2)(at, LX);
      _Pragma("unroll") for (int k = 0; k < 4; k++) {
        _Pragma("unroll") for (int n = 0; n < 2 * N; n++) x = x * p + 1;
        if (k < B) SYNC;
      }
      if (x.x + x.y == 12345) b[X] = 1;
    }"""
    return source, {"B": barriers, "N": operations, "K": loads}, 1 << 23, 256, zeros(1 << 20), zeros(1 << 23), 1


@family(*grid((1, 2, 4, 8), (8, 16, 32), (8, 32, 64)))
def balanced(local_loads, floats, warps):
    """Loads from local memory beside independent multiply-adds, with so many warps a unit."""
    source = """kernel void balanced(global float* b, int zero) {
      local float tile[2048];
      tile[LX] = zero;
      SYNC;
      float sums[8] = {0};
      local float* from = tile + LX;
      _Pragma("unroll 1") for (int round = 0; round < 128; round++, from += zero)
        _Pragma("unroll") for (int k = 0; k < 4 * F; k++) sums[k % 8] += from[k * N / F * 32] * (k + 2);
      b[X] = sums[0] + sums[1] + sums[2] + sums[3] + sums[4] + sums[5] + sums[6] + sums[7];
    }"""
    return source, {"N": local_loads, "F": floats}, UNITS * 32 * warps, 256, zeros(FULL), 0


@family(*grid((1, 4), (0, 1, 2, 3), (0,)), *grid((1, 4), (0, 2), (1,)))
def image_reads(channels, order, filters):
    """Nine reads of an image: along rows, along columns, rotated, or at random."""
    source = """kernel void reads(read_only image2d_t image, global float* b) {
      const sampler_t how = CLK_ADDRESS_CLAMP_TO_EDGE | (F ? CLK_FILTER_LINEAR : CLK_FILTER_NEAREST);
      float2 at = O == 0 ? (float2)(X, Y) : O == 1 ? (float2)(Y, X)
                                                   : (float2)(0.8f * X + 0.6f * Y, 0.8f * Y - 0.6f * X);
      if (O == 3) at = (float2)(scramble(Y * 1024 + X) % 1024, scramble(Y * 1024 + X) / 1024 % 1024);
      float4 sum = 0;
      for (int k = 0; k < 9; k++) sum += read_imagef(image, how, at + (float2)(k % 3 - 0.3f, k / 3 - 0.3f));
      b[Y * 1024 + X] = C == 1 ? sum.x : sum.x + sum.y + sum.z + sum.w;
    }"""
    image = noise(channels << 20).reshape(1024, 1024, channels)
    macros = {"C": channels, "O": order, "F": filters}
    return SCRAMBLE + source, macros, (1024, 1024), (32, 8), image, zeros(1 << 20)


FUNCTIONS = (
    *("tanh(x)", "atan2(x, y)", "erf(x)", "cbrt(x)", "fmod(x * 99, y)", "tan(x)", "acos(x / 4)", "hypot(x, y)"),
    *("native_exp(-x) + native_sin(x)", "log1p(x)", "lgamma(x + 2)", "pow(x, 2.0f) / 9", "sinh(x / 4)"),
    *("exp((double)-x)", "sin((double)x)", "pow((double)x, 0.3)", "log((double)x + 1)", "1 / (x + 0.1)"),
    "(as_uint(x) * 1234567ul) % (ulong)(y * 77777) % 2",
)


@family(*grid(range(len(FUNCTIONS)), (1, 64)))
def function_chain(function, warps):
    """Each call of a maths function needs the one before, with so many warps a unit."""
    source = """kernel void chain(global float* b, int steps) {
      float x = 0.5f + LX / 512.0f, y = x + 1;
      for (int step = 0; step < steps; step++) x = (float)(CALL) * 0.25f + 0.5f;
      b[X] = x;
    }""".replace("CALL", FUNCTIONS[function])
    return source, {}, 132 * 32 * warps, 32 * min(warps, 8), zeros(132 * 2048), 64 if warps > 1 else 512


@family(*grid((12, 20, 24, 28, 32, 36, 40, 44, 48, 56, 72), (0, 1, 2), (0, 1)))
def working_set(mebibytes, stores, waits):
    """Each launch reads a buffer, copies it, or updates it. With `waits`, few warps wait for each load in turn."""
    source = """kernel void again(global uint* a, global uint* b, int zero) {
      local uint room[W * 10000 + 1];
      if (zero) room[LX] = 1;
      uint sum = 0, at = get_group_id(0) * 1024 + LX;
      for (int k = 0; k < 8; k++, at += 128) {
        uint word = a[at + W * sum];
        if (S) (S == 1 ? b : a)[at] = word + zero;
        sum += word;
      }
      if (sum) b[X] = room[X];
    }"""
    words = (mebibytes << 18) // (2 if stores == 1 else 1)
    return source, {"S": stores, "W": waits}, words // 8, 128, zeros(words), zeros(words), 0


@family(*grid((1, 2, 4), (1, 2, 4), (42, 528)))
def part_words(size, each, groups):
    """A loop stores so many adjacent elements of so many bytes, one by one."""
    source = """kernel void parts(volatile global T* b, int n) {
      for (int at = X; at < n; at += get_global_size(0))
        for (int k = 0; k < E; k++) b[at * E + k] = at + k;
    }"""
    kind = {1: "uchar", 2: "ushort", 4: "uint"}[size]
    return source, {"T": kind, "E": each}, 512 * groups, 512, zeros(1 << 22), 1 << 20


if __name__ == "__main__":
    main()
