// This is a program of its own, since a `constant` argument anywhere in a program changes how it reads such arrays.
constant uint own_table[8192] = {[8191] = 1};

// Eight loads a round from that array, with the work-items of a warp `a` words apart.
kernel void constant_array(global uint* data, global uint* out, global uint* table, uint rounds, uint a, uint b, uint zero) {
  uint sum = 0, at = (get_local_id(0) % WARP) * a;
#pragma unroll 1
  for (uint round = 0; round < rounds; round++, at += zero) {
#pragma unroll
    for (uint k = 0; k < 8; k++) sum += own_table[at + 32 * k];
  }
  if (sum == 123456789) out[get_global_id(0)] = 1;
}

// Eight loads a round from the first `a` + 1 words of it, with each work-item of a warp in another line of 64 bytes.
kernel void constant_lines(global uint* data, global uint* out, global uint* table, uint rounds, uint a, uint b, uint zero) {
  uint sum = 0, at = get_global_id(0) * 17 * 16;
#pragma unroll 1
  for (uint round = 0; round < rounds; round++) {
#pragma unroll
    for (uint k = 0; k < 8; k++) sum += own_table[(at += WARP * 17 * 16) & a];
  }
  if (sum == 123456789) out[get_global_id(0)] = 1;
}
