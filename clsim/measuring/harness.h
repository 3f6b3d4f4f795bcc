// The steps that OpenCL C and CUDA share.

// Four independent chains, so that one work-item can keep a pipeline busy.
FUNCTION void do_flops(GLOBAL float4* data, uint rounds, uint extra) {
  float x = data[0].y, y = data[0].z;
  float4 a = first_values();
  _Pragma("unroll 32") for (uint i = 0; i < rounds; i++) a = multiply_add(a, x, y);
  if (ITEM < extra) a = multiply_add(a, x, y);
  if (a.x + a.y + a.z + a.w == -1) data[0] = a;  // never true, but the compiler cannot know
}

FUNCTION GLOBAL const float4* first_read(GLOBAL float4* data, uint reads, uint extra, uint start) {
  return data + (size_t)((start + GROUP * (reads * ITEMS + extra)) & READ_MASK) + WIDE_ITEM;
}

// How many reads the compiler keeps in flight turns on details of this loop. Measure results/hardware/h200-contention again after a change.
FUNCTION void do_bytes(GLOBAL float4* data, uint reads, uint extra, uint start) {
  GLOBAL const float4* from = first_read(data, reads, extra, start);
  float4 a = zeros();
  _Pragma("unroll 4") for (uint i = 0; i < reads; i++) a = add(a, from[i * WIDE_ITEMS]);
  if (ITEM < extra) a = add(a, from[(size_t)reads * ITEMS]);
  if (a.x + a.y + a.z + a.w == -1) data[0] = a;
}

// The arithmetic is spread between the reads and does not need their values, so the two can overlap.
FUNCTION void do_flops_and_bytes(GLOBAL float4* data, uint rounds, uint more, uint reads, uint extra, uint start) {
  GLOBAL const float4* from = first_read(data, reads, extra, start);
  float x = data[0].y, y = data[0].z;
  float4 a = first_values(), sum = zeros();
  reads += ITEM < extra;
  rounds += ITEM < more;
  uint each = reads ? rounds / reads : 0;
  for (uint i = 0; i < reads; i++) {
    float4 value = from[i * WIDE_ITEMS];
    _Pragma("unroll 8") for (uint k = 0; k < each; k++) a = multiply_add(a, x, y);
    sum = add(sum, value);
  }
  for (uint k = each * reads; k < rounds; k++) a = multiply_add(a, x, y);
  a = add(a, sum);
  if (a.x + a.y + a.z + a.w == -1) data[0] = a;
}

#ifdef DEVICE_ENQUEUE
FUNCTION void make_calls(SHARED, uint start, uint stop) {
  while (start < stop) {
    GLOBAL const Call* call = (GLOBAL const Call*)(plan + start);
    start += sizeof(Call) / sizeof(uint) + call->waits;
    make_call(PASS, call);
  }
}
#endif
