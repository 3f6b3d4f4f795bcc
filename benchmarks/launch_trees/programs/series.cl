// A weighted moving average of many time series. Each gets a child, whose work-items take EACH adjacent samples.
#ifndef EACH
#define EACH 4
#endif
void smooth(global float* samples, global float* weights, global float* out, int count) {
  for (int at = get_global_id(0) * EACH; at < min(count - 32, (int)(get_global_id(0) + 1) * EACH); at++) {
    float sum = 0;
    for (int k = 0; k < 32; k++) sum += weights[k] * samples[at + k];
    out[at] = sum;
  }
}

void each_series(global int* starts, global float* samples, global float* weights, global float* out) {
  int first = starts[get_global_id(0)], count = starts[get_global_id(0) + 1] - first;
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D((count / EACH + 128) / 128 * 128, 128), ^{ smooth(samples + first, weights, out + first, count); });
}

kernel void root(global int* starts, global float* samples, global float* weights, global float* out) { each_series(starts, samples, weights, out); }
