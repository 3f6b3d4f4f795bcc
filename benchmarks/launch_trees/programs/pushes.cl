// One step of PageRank by pushes: a vertex adds its share to each neighbour, and a child does so for a hub.
#ifndef HUB
#define HUB 512
#endif
void spread(global int* targets, global int* ranks, int share, int count) {
  int k = get_global_id(0);
  if (k < count) atomic_add(ranks + targets[k], share);
}

void vertices(global int* starts, global int* targets, global int* ranks) {
  int own = get_global_id(0), first = starts[own], count = starts[own + 1] - first, share = 1000000 / count;
  if (count > HUB)
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D((count + 127) / 128 * 128, 128), ^{ spread(targets + first, ranks, share, count); });
  else
    for (int k = 0; k < count; k++) atomic_add(ranks + targets[first + k], share);
}

kernel void root(global int* starts, global int* targets, global int* ranks) { vertices(starts, targets, ranks); }
