// Counting the voxels on the surface of a torus. An octree drops the cubes that are far from it, down to a side of LEAF.
#ifndef LEAF
#define LEAF 64
#endif
int is_near(float x, float y, float z, float reach) {
  float ring = sqrt((x - 256) * (x - 256) + (y - 256) * (y - 256)) - 170;
  return fabs(sqrt(ring * ring + (z - 256) * (z - 256)) - 60) < reach;
}

void column(global int* counts, int x, int y, int z) {
  int own = get_global_id(0), found = 0;
  for (int k = 0; k < LEAF; k++) found += is_near(x + own % LEAF, y + own / LEAF, z + k, 0.87f);
  if (found) atomic_add(counts + (y + own / LEAF) * 512 + x + own % LEAF, found);
}

void octants(global int* counts, int left, int top, int front, int side) {
  int own = get_global_id(0), x = left + own % 2 * side, y = top + own / 2 % 2 * side, z = front + own / 4 * side;
  if (!is_near(x + side / 2, y + side / 2, z + side / 2, 0.87f * side)) return;
  if (side > LEAF)
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(8, 8), ^{ octants(counts, x, y, z, side / 2); });
  else
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(LEAF * LEAF, 128), ^{ column(counts, x, y, z); });
}

kernel void root(global int* counts) { octants(counts, 0, 0, 0, 256); }
