// The forces within each cell of a particle list. A work-item takes a sparse cell itself, and a child a dense one.
#ifndef DENSE
#define DENSE 32
#endif
void on_one(global float* places, global float* forces, int own, int count) {
  float force = 0;
  for (int k = 0; k < count; k++) {
    float gap = places[k] - places[own];
    force += gap / (gap * gap + 0.01f);
  }
  forces[own] = force;
}

void dense(global float* places, global float* forces, int count) {
  if (get_global_id(0) < count) on_one(places, forces, get_global_id(0), count);
}

void cells(global int* starts, global float* places, global float* forces) {
  int first = starts[get_global_id(0)], count = starts[get_global_id(0) + 1] - first;
  if (count > DENSE)
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D((count + 63) / 64 * 64, 64), ^{ dense(places + first, forces + first, count); });
  else
    for (int own = 0; own < count; own++) on_one(places + first, forces + first, own, count);
}

kernel void root(global int* starts, global float* places, global float* forces) { cells(starts, places, forces); }
