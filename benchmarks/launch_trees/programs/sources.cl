// The brightness around each star: the sum over 75 rows of its cut-out, in children with groups of GROUP work-items.
#ifndef GROUP
#define GROUP 128
#endif
void columns(global float* sky, global float* sums) {
  float sum = 0;
  for (int row = 0; row < 75; row++) sum += fmax(sky[row * 4096 + get_global_id(0)] - 0.5f, 0.0f);
  sums[get_global_id(0)] = sum;
}

void stars(global int* corners, global float* sky, global float* sums) {
  int own = get_global_id(0), corner = corners[own];
  if (sky[corner] > 0.75f)
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(2048, GROUP), ^{ columns(sky + corner, sums + 2048 * own); });
}

kernel void root(global int* corners, global float* sky, global float* sums) { stars(corners, sky, sums); }
