// This is a program of its own, since a `constant` argument anywhere in a program changes how it reads such arrays.
constant uint own_table[512] = {[511] = 1};

// Eight loads a round from that array, with the work-items of a warp `a` words apart.
kernel void constant_array(global uint* data, global uint* out, global uint* table, uint rounds, uint a, uint b, uint zero) {
  uint sum = 0, at = (get_local_id(0) & 31) * a;
#pragma unroll 1
  for (uint round = 0; round < rounds; round++, at += zero) {
#pragma unroll
    for (uint k = 0; k < 8; k++) sum += own_table[at + 32 * k];
  }
  if (sum == 123456789) out[get_global_id(0)] = 1;
}
