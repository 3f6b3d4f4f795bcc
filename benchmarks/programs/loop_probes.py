"""The families of probes.py that isolate what a loop's turns cost."""

from families import family, grid, integers, noise, zeros

UNITS = 132
FULL = UNITS * 2048


@family(*grid((1, 2, 4, 8, 16), (1, 4, 32)))
def long_code(thousands, warps):
    """A loop of so many times 1,024 multiply-adds, with so many warps a unit."""
    source = """kernel void code(global float* b, int p) {
      float4 x = LX + (float4)(0, 1, 2, 3);
      _Pragma("unroll 1") for (int round = 0; round < 256 / N; round++) { BODY }
      b[X] = x.x + x.y + x.z + x.w;
    }""".replace("BODY", "x = x * x + p;" * 256 * thousands)
    return source, {"N": thousands}, UNITS * 32 * warps, 32 * min(warps, 4), zeros(FULL), 1


@family(*grid((0, 1, 2, 3, 4), (1, 64)))
def branches(way, warps):
    """Turns of a loop with no `if`, a short one, one with a load, a long one that is skipped, and a barrier."""
    source = """kernel void branches(global const float* a, global float* b, int p) {
      float x = LX;
      _Pragma("unroll 1") for (int round = 0; round < 1024; round++) {
        x = x * p + 1;
        if (W == 1 && x < 0) b[round] = x;
        if (W == 2 && (round < p || a[round] < x)) x += 2;
        if (W == 3 && x < 0) b[round] = sin(x);
        if (W == 4) SYNC;
      }
      b[X] = x;
    }"""
    return source, {"W": way}, UNITS * 32 * warps, 32 * min(warps, 8), zeros(1024), zeros(FULL), 1


@family(*grid(range(10), (1, 32)))
def serial_turns(way, warps):
    """A long loop without loads: what a turn costs that divides by one integer, or that may store or update a word."""
    turn = (
        "sum += k / w;",
        "sum += k % w;",
        "sum += (k / w) * (k % w);",
        "sum += ((uint)k / (uint)w) * ((uint)k % (uint)w);",
        "b[k % 64 * size + X] = k;",
        "atomic_max(b + k % 64 * size + X, k);",
        "if (k * w & 24) b[k % 64 * size + X] = k;",
        "if (k * w & 24) atomic_max(b + k % 64 * size + X, k);",
        "if (k / w * (k % w) & 24) b[k % 64 * size + X] = k;",
        "if (k / w * (k % w) & 24) atomic_max(b + k % 64 * size + X, k);",
    )[way]
    source = """kernel void serial(global int* b, int width, int size, int n) {
      int sum = 0, w = b[64 * size + X] + width;
      for (int k = 0; k < n; k++) TURN
      b[X] += sum;
    }""".replace("TURN", turn)
    size = UNITS * 32 * warps
    return source, {}, size, 32, zeros(65 * size), 37, size, 4096 // warps


@family(*grid(range(5), (1, 32), (1, 16)))
def serial_updates(way, lanes, warps):
    """So many work-items of a warp each go along a row of keys, and store or update the word of each key."""
    turn = (
        "b[keys[at]] = at;",
        "atomic_add(b + keys[at], at);",
        "sum += atomic_add(b + keys[at], at);",
        "atomic_add(b + at * 33 % (1 << 20), keys[at]);",
        "b[keys[at]] += at;",
    )[way]
    source = """kernel void serial(global const int* keys, global int* b, int n) {
      int sum = 0;
      for (int at = X * n; LX < L && at < X * n + n; at++) TURN
      b[X] = sum;
    }""".replace("TURN", turn)
    size, n = UNITS * 32 * warps, 512 // warps
    return source, {"L": lanes}, size, 32, integers(1 << 20, size * n), zeros(1 << 20), n


@family(*grid((21, 25, 41, 49, 101, 251), (1, 4)))
def odd_counts(turns, each):
    """A loop whose fixed number of turns has no small divisor, with so many loads in each."""
    source = """kernel void odd(global const float* a, global float* b) {
      float sum = 0;
      for (int k = 0; k < N; k++)
        for (int e = 0; e < E; e++) sum = fmax(sum, a[(k * E + e) * 4224 + X]);
      b[X] = sum;
    }"""
    return source, {"N": turns, "E": each}, UNITS * 32, 32, noise(4224 * 1004), zeros(4224)
