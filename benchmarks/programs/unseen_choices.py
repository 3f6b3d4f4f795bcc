"""More programs with a choice to make. They guided no change to the cost model.

python unseen_choices.py NAME [CHOICE...]       two runs of each choice, each after the kernel `next_run`
python unseen_choices.py --measure [NAME...]    on a GPU: a row for each choice
"""

import numpy as np
from families import family, integers, main, noise, zeros


@family("128x1", "64x2", "32x4", "32x16", "16x8", "8x8", "4x32", "512x1")
def game_of_life(x, y):
    source = """kernel void life(global const int* a, global int* b, int n) {
      int near = 0;
      for (int j = -1; j <= 1; j++)
        for (int i = -1; i <= 1; i++) near += a[((Y + j) & (n - 1)) * n + ((X + i) & (n - 1))];
      b[Y * n + X] = near == 3 || (near == 4 && a[Y * n + X]);
    }"""
    return source, {}, (4096, 2048), (x, y), integers(2, 1 << 24), zeros(1 << 24), 4096


@family(1, 4, 16, 32, 64, 256)
def matrix_vector(lanes):
    """So many work-items share a row."""
    source = """kernel void times(global const float* a, global const float* x, global float* y, int n) {
      local float parts[256];
      float sum = 0;
      for (int k = LX % L; k < n; k += L) sum += a[X / L * n + k] * x[k];
      parts[LX] = sum;
      for (int step = L / 2; step; step /= 2) { SYNC; if (LX % L < step) parts[LX] += parts[LX + step]; }
      if (LX % L == 0) y[X / L] = parts[LX];
    }"""
    return source, {"L": lanes}, 8192 * lanes, 256, noise(8192 * 2000), noise(2000), zeros(8192), 2000


@family("1x1", "1x8", "1x64", "1x512", "4x64", "16x64")
def local_copies(copies, each):
    """A histogram in so many local copies, with so many values for each work-item."""
    source = """kernel void count(global const float* a, global int* bins, int n) {
      local int own[C * 128];
      for (int k = LX; k < C * 128; k += 256) own[k] = 0;
      SYNC;
      for (int k = X; k < n; k += get_global_size(0)) atomic_add(own + (int)(a[k] * a[k] * 127) * C + LX % C, 2);
      SYNC;
      int sum = 0;
      for (int c = 0; LX < 128 && c < C; c++) sum += own[LX * C + c];
      if (sum) atomic_add(bins + LX, sum);
    }"""
    return source, {"C": copies}, (1 << 23) // each, 256, noise(1 << 23), zeros(128), 1 << 23


@family("0x64", "0x256", "1x32", "1x64", "1x256", "1x1024")
def nearest_word(by_columns, group):
    """The nearest of 24 words of 16 features, with the points stored by rows or by columns."""
    source = """kernel void nearest(global const float* a, global const float* words, global int* out, int n, int d) {
      float best = MAXFLOAT;
      int chosen = 0;
      for (int w = 0; w < 24; w++) {
        float sum = 0;
        for (int f = 0; f < d; f++) {
          float gap = a[C ? f * n + X : X * d + f] - words[w * d + f];
          sum += gap * gap;
        }
        if (sum < best) best = sum, chosen = w;
      }
      out[X] = chosen;
    }"""
    return source, {"C": by_columns}, 1 << 19, group, noise(1 << 23), noise(384), zeros(1 << 19), 1 << 19, 16


@family(32, 64, 128, 256, 512, 1024)
def block_scan(group):
    source = """kernel void scan(global const int* a, global int* b) {
      local int sums[G];
      int own = sums[LX] = a[X];
      for (int step = 1; step < G; step *= 2) {
        SYNC;
        if (LX >= step) own += sums[LX - step];
        SYNC;
        sums[LX] = own;
      }
      b[X] = own;
    }"""
    return source, {"G": group}, 1 << 23, group, integers(9, 1 << 23), zeros(1 << 23)


@family("8x1", "16x1", "16x2", "32x2", "32x4", "32x8", "64x8")
def cheapest_routes(tile, each):
    """A product of matrices with the minimum for the sum, in tiles."""
    source = """kernel void routes(global const int* a, global int* c, int n) {
      local int p[T][T + 1], q[T][T + 1];
      int best[E], row = get_group_id(1) * T + LY * E;
      for (int e = 0; e < E; e++) best[e] = INT_MAX;
      for (int t = 0; t < n; t += T) {
        for (int e = 0; e < E; e++)
          p[LY * E + e][LX] = a[(row + e) * n + t + LX], q[LY * E + e][LX] = a[(t + LY * E + e) * n + X];
        SYNC;
        for (int k = 0; k < T; k++) for (int e = 0; e < E; e++) best[e] = min(best[e], p[LY * E + e][k] + q[k][LX]);
        SYNC;
      }
      for (int e = 0; e < E; e++) c[(row + e) * n + X] = best[e];
    }"""
    sizes = (896, 896 // each), (tile, tile // each)
    return source, {"T": tile, "E": each}, *sizes, integers(999, 896**2), zeros(896**2), 896


@family("1x1", "1x4", "2x1", "4x1", "4x4", "16x1")
def blend(words, each):
    """Two arrays are mixed, in vectors of so many words, with so many vectors for each work-item."""
    source = """kernel void blend(global const T* a, global const T* b, global T* c) {
      for (int e = 0, at = X; e < E; e++, at += get_global_size(0)) c[at] = sqrt(0.3f * a[at] * a[at] + b[at] * b[at]);
    }"""
    macros, n = {"T": f"float{words}" if words > 1 else "float", "E": each}, 1 << 24
    return source, macros, n // words // each, 256, noise(n), noise(n), zeros(n)


@family("1x64", "1x256", "2x128", "3x128", "5x128", "8x128")
def best_match(each, group):
    """The squared distance from a pattern of 96 samples, at so many adjacent places for each work-item."""
    source = """kernel void match(global const float* a, global const float* pattern, global float* b) {
      float sums[E] = {0};
      for (int k = 0; k < 96; k++)
        for (int e = 0; e < E; e++) {
          float gap = a[X * E + e + k] - pattern[k];
          sums[e] += gap * gap;
        }
      for (int e = 0; e < E; e++) b[X * E + e] = sums[e];
    }"""
    n = 15 << 18
    return source, {"E": each}, n // each, group, noise(n + 96), noise(96), zeros(n)


@family("1x64", "1x256", "4x256", "16x256", "64x128", "512x64")
def permute(each, group):
    """A tensor of three axes with sizes that the compiler does not know, so many elements for each work-item."""
    source = """kernel void swap(global const float* a, global float* b, int p, int q, int r) {
      for (int at = X; at < p * q * r; at += get_global_size(0))
        b[at] = a[(at / r % p * q + at / r / p) * r + at % r];
    }"""
    n = 192 * 640 * 48
    return source, {}, n // each, group, noise(n), zeros(n), 192, 640, 48


@family("1x0", "8x0", "64x0", "1x1", "8x1", "64x1")
def count_outliers(each, is_local):
    """One value in eight goes into 64 bins, directly or through local memory."""
    source = """kernel void outliers(global const float* a, global int* bins, int n) {
      local int own[64];
      if (L && LX < 64) own[LX] = 0;
      if (L) SYNC;
      for (int at = X; at < n; at += get_global_size(0))
        if (a[at] < 0.125f) L ? atomic_inc(own + (int)(a[at] * 512)) : atomic_inc(bins + (int)(a[at] * 512));
      if (L) SYNC;
      if (L && LX < 64 && own[LX]) atomic_add(bins + LX, own[LX]);
    }"""
    return source, {"L": is_local}, (1 << 23) // each, 256, noise(1 << 23), zeros(64), 1 << 23


@family("1x64", "1x256", "1x1024", "2x256", "4x256", "8x128")
def search_sorted(each, group):
    """So many binary searches side by side in each work-item."""
    source = """kernel void search(global const float* sorted, global const float* keys, global int* out, int n) {
      int at[E] = {0};
      for (int step = n / 2; step; step /= 2)
        for (int e = 0; e < E; e++) at[e] += sorted[at[e] + step] <= keys[X + e * get_global_size(0)] ? step : 0;
      for (int e = 0; e < E; e++) out[X + e * get_global_size(0)] = at[e];
    }"""
    n = 1 << 20
    return source, {"E": each}, 2 * n // each, group, np.sort(noise(n)), noise(2 * n), zeros(2 * n), n


@family("32x1", "32x4", "64x1", "128x1", "256x1", "256x2", "1024x1")
def normalise_rows(lanes, rows):
    """Each row of 3,072 is scaled to a length of 1 by so many work-items, with so many rows in a group."""
    source = """kernel void normalise(global const float* a, global float* b, int n) {
      local float parts[R][L];
      float sum = 0;
      for (int k = LX; k < n; k += L) sum += a[Y * n + k] * a[Y * n + k];
      parts[LY][LX] = sum;
      for (int step = L / 2; step; step /= 2) { SYNC; if (LX < step) parts[LY][LX] += parts[LY][LX + step]; }
      SYNC;
      for (int k = LX; k < n; k += L) b[Y * n + k] = a[Y * n + k] * rsqrt(parts[LY][0]);
    }"""
    n = 3072 * 4096
    return source, {"L": lanes, "R": rows}, (lanes, 4096), (lanes, rows), noise(n), zeros(n), 3072


@family("1x128x0", "2x128x0", "4x128x0", "1x128x1", "1x512x1", "3x128x1")
def wide_gaussian(each, group, is_tiled):
    """A filter of 67 taps, with results that lie a work-group apart."""
    source = """kernel void gauss(global const float* a, constant float* taps, global float* b) {
      local float tile[G * E + 66];
      int first = (X - LX) * E;
      for (int k = LX; T && k < G * E + 66; k += G) tile[k] = a[first + k];
      if (T) SYNC;
      float sums[E] = {0};
      for (int k = 0; k < 67; k++)
        for (int e = 0; e < E; e++) sums[e] += taps[k] * (T ? tile[e * G + LX + k] : a[first + e * G + LX + k]);
      for (int e = 0; e < E; e++) b[first + e * G + LX] = sums[e];
    }"""
    n = 3 << 21
    return source, {"E": each, "G": group, "T": is_tiled}, n // each, group, noise(n + 66), noise(67), zeros(n)


@family("1x256", "4x256", "32x256", "256x64", "256x256", "2048x32")
def fill_buckets(each, group):
    """Each key takes the next place of its bucket, with so many keys for each work-item."""
    source = """kernel void fill(global const int* keys, global int* sizes, global int* out, int n) {
      for (int at = X; at < n; at += get_global_size(0)) out[keys[at] * 16 + atomic_inc(sizes + keys[at]) % 16] = at;
    }"""
    n = 1 << 21
    return source, {}, n // each, group, integers(1 << 18, n), zeros(1 << 18), zeros(1 << 22), n


@family("16x16x1", "32x8x1", "64x1x1", "256x1x1", "32x4x2", "32x4x4", "8x8x4")
def match_blocks(x, y, each):
    """The sum of absolute differences from a template of 11 by 11, for so many adjacent places."""
    source = """kernel void match(global const int* a, global const int* wanted, global int* b, int n) {
      int sums[E] = {0};
      for (int j = 0; j < 11; j++)
        for (int i = 0; i < 11; i++)
          for (int e = 0; e < E; e++) sums[e] += abs(a[(Y + j) * n + X * E + e + i] - wanted[j * 11 + i]);
      for (int e = 0; e < E; e++) b[Y * n + X * E + e] = sums[e];
    }"""
    arguments = integers(256, 2048 * 1040), integers(256, 121), zeros(2048 * 1024), 2048
    return source, {"E": each}, (2048 // each, 1024), (x, y), *arguments


@family("1x256", "8x256", "64x256", "64x32", "512x128", "4096x32")
def checksums(each, group):
    """A polynomial of so many words for each work-item, modulo a prime that the compiler does not know."""
    source = """kernel void sums(global const int* a, global int* b, int n, int prime) {
      int sum = 0;
      for (int at = X; at < n; at += get_global_size(0)) sum = (sum * 31 + a[at]) % prime;
      b[X] = sum;
    }"""
    n = 1 << 23
    return source, {}, n // each, group, integers(65521, n), zeros(n), n, 65521


if __name__ == "__main__":
    main()
