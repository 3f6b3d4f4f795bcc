// Copying rectangles out of a picture, each with a child whose work-items take about PIXELS pixels.
#ifndef PIXELS
#define PIXELS 8
#endif
void crop(global float* corner, global float* out, int width, int count) {
  for (int k = get_global_id(0); k < count; k += get_global_size(0)) out[k] = 2 * corner[k / width * 4096 + k % width] - 1;
}

void boxes(global int* corners, global int* widths, global int* starts, global float* picture, global float* out) {
  int own = get_global_id(0), corner = corners[own], width = widths[own], first = starts[own], count = starts[own + 1] - first;
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D((count / PIXELS + 256) / 256 * 256, 256), ^{ crop(picture + corner, out + first, width, count); });
}

kernel void root(global int* corners, global int* widths, global int* starts, global float* picture, global float* out) { boxes(corners, widths, starts, picture, out); }
