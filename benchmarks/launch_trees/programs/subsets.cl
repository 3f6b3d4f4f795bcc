// The subsets of 24 weights with a given sum. A level decides on three, and after DEPTH levels a child tries the rest.
#ifndef DEPTH
#define DEPTH 2
#endif
int weight_of(global int* weights, int chosen, int count) {
  int sum = 0;
  for (int k = 0; k < count; k++) sum += (chosen >> k & 1) * weights[k];
  return sum;
}

void rest(global int* weights, global int* found, int wanted) {
  int own = weight_of(weights + 8, get_global_id(0), 16 - 3 * DEPTH);
  for (int chosen = 0; chosen < 256 && own <= wanted; chosen++)
    if (own + weight_of(weights, chosen, 8) == wanted) atomic_inc(found);
}

void decide(global int* weights, global int* found, int wanted, int level) {
  int left = wanted - weight_of(weights + 24 - 3 * level, get_global_id(0), 3);
  if (left < 0) return;
  if (level < DEPTH)
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(8, 8), ^{ decide(weights, found, left, level + 1); });
  else
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1 << (16 - 3 * DEPTH), 16), ^{ rest(weights, found, left); });
}

kernel void root(global int* weights, global int* found, int wanted) { decide(weights, found, wanted, 1); }
