// Plain kernels of the kinds that the libraries lack: atomics, divergence, doubles and irregular reads.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void global_histogram(global const float* values, global int* bins) {
  atomic_inc(bins + (int)(values[get_global_id(0)] * 256));
}

kernel void local_histogram(global const float* values, global int* bins, int count) {
  local int own[256];
  own[get_local_id(0)] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int k = get_global_id(0); k < count; k += get_global_size(0)) atomic_inc(own + (int)(values[k] * values[k] * 256));
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(bins + get_local_id(0), own[get_local_id(0)]);
}

kernel void deposit(global const float2* particles, global int* grid) {
  float2 at = particles[get_global_id(0)] * 1023;
  int cell = (int)at.y * 1024 + (int)at.x;
  atomic_add(grid + cell, 3);
  atomic_add(grid + cell + 1, 2);
  atomic_add(grid + cell + 1024, 1);
}

kernel void append(global const float* values, global float* kept, global uint* count) {
  float value = values[get_global_id(0)];
  if (value > 0.6f) kept[atomic_inc(count) % get_global_size(0)] = value;
}

kernel void collatz(global int* steps) {
  ulong n = get_global_id(0) + 1;
  int count = 0;
  for (; n != 1; count++) n = n & 1 ? 3 * n + 1 : n / 2;
  steps[get_global_id(0)] = count;
}

kernel void julia(global int* image) {
  double x = get_global_id(0) * 3.0 / get_global_size(0) - 1.5, y = get_global_id(1) * 2.0 / get_global_size(1) - 1;
  int n = 0;
  for (; n < 300 && x * x + y * y < 4; n++) {
    double t = x * x - y * y - 0.8;
    y = 2 * x * y + 0.156;
    x = t;
  }
  image[get_global_id(1) * get_global_size(0) + get_global_id(0)] = n;
}

kernel void gravity(global const double4* bodies, global double4* forces) {
  local double4 tile[128];
  double4 own = bodies[get_global_id(0)], sum = 0;
  for (int first = 0; first < get_global_size(0); first += 128) {
    tile[get_local_id(0)] = bodies[first + get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 128; k++) {
      double4 d = tile[k] - own;
      double square = d.x * d.x + d.y * d.y + d.z * d.z + 0.01;
      sum.xyz += d.xyz * (tile[k].w / (square * sqrt(square)));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  forces[get_global_id(0)] = sum;
}

kernel void binary_search(global const float* sorted, global const float* wanted, global int* found, int count) {
  float value = wanted[get_global_id(0)];
  int low = 0, high = count;
  while (low < high) {
    int middle = (low + high) / 2;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  found[get_global_id(0)] = low;
}

kernel void page_rank(global const int* starts, global const int* sources, global const float* rank, global float* next) {
  int page = get_global_id(0);
  float sum = 0;
  for (int k = starts[page]; k < starts[page + 1]; k++) sum += rank[sources[k]];
  next[page] = 0.15f + 0.85f * sum;
}

kernel void nearest_centre(global const float4* points, constant float4* centres, global int* nearest, int count) {
  float4 point = points[get_global_id(0)];
  float least = INFINITY;
  int best = 0;
  for (int k = 0; k < count; k++) {
    float4 d = point - centres[k];
    float square = d.x * d.x + d.y * d.y + d.z * d.z + d.w * d.w;
    if (square < least) least = square, best = k;
  }
  nearest[get_global_id(0)] = best;
}
