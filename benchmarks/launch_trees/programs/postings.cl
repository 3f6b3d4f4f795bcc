// Scoring documents: each term of a query adds its weight to all that have it, and a child does so for a common term.
#ifndef COMMON
#define COMMON 1024
#endif
void score(global int* documents, global int* counts, global int* scores, int weight, int k) {
  if (counts[k] > 1) atomic_add(scores + documents[k], weight * counts[k] / (counts[k] + 2));
}

void common(global int* documents, global int* counts, global int* scores, int weight, int length) {
  if (get_global_id(0) < length) score(documents, counts, scores, weight, get_global_id(0));
}

void terms(global int* starts, global int* documents, global int* counts, global int* scores) {
  int first = starts[get_global_id(0)], length = starts[get_global_id(0) + 1] - first, weight = 100000 / length;
  if (length > COMMON)
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D((length + 255) / 256 * 256, 256), ^{ common(documents + first, counts + first, scores, weight, length); });
  else
    for (int k = first; k < first + length; k++) score(documents, counts, scores, weight, k);
}

kernel void root(global int* starts, global int* documents, global int* counts, global int* scores) { terms(starts, documents, counts, scores); }
