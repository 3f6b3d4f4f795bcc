// What the generated bodies call, in CUDA. Call and the constants are generated above this.

typedef unsigned long long Time;
// For each call: the first and last clock readings of its grid, and the code of a failure.
struct Outcome { Time start, end; long long code, unused; };

#define FUNCTION __device__ __forceinline__
#define GLOBAL
#define SHARED const uint* plan, Outcome* outcomes, float4* data, uint shift
#define PASS plan, outcomes, data, shift
#define SYNC __syncthreads()
#define SYNC_EVENTS __syncthreads()
#if DIMENSIONS == 1
#define ITEM threadIdx.x
#define ITEMS blockDim.x
#define GROUP blockIdx.x
#else
#define ITEM (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z))
#define ITEMS (blockDim.x * blockDim.y * blockDim.z)
#define GROUP (blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z))
#endif
#define WIDE_ITEM ((size_t)ITEM)
#define WIDE_ITEMS ((size_t)ITEMS)

FUNCTION Time now() {
  Time time;
  asm volatile("mov.u64 %0, %globaltimer;" : "=l"(time));
  return time;
}

FUNCTION void hold(uint ns) {
  Time began = now();
  while (now() - began < ns) {}
}

FUNCTION float4 first_values() { return make_float4(ITEM, ITEM + 1, ITEM + 2, ITEM + 3); }
FUNCTION float4 zeros() { return make_float4(0, 0, 0, 0); }
FUNCTION float4 add(float4 a, float4 b) { return make_float4(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w); }
FUNCTION float4 multiply_add(float4 a, float x, float y) {
  return make_float4(fmaf(a.x, x, y), fmaf(a.y, x, y), fmaf(a.z, x, y), fmaf(a.w, x, y));
}

// One kernel runs all the bodies of launch trees. A kernel that can launch others costs the host more, so the host
// launches bodies that make no calls through a second one.
__global__ void node(SHARED, uint body, uint id, uint rows, uint last_row);
__global__ void childless(SHARED, uint body, uint id, uint rows, uint last_row);

#define LAUNCH(kernel, call, stream) {                                                                  \
  dim3 part(call->local_x, call->local_y, call->local_z), groups(call->global_x / part.x);              \
  if (DIMENSIONS > 1) groups.y = call->global_y / part.y, groups.z = call->global_z / part.z;           \
  kernel<<<groups, part, call->amount, stream>>>(PASS, call->body, call->id, call->rows, call->last_row); \
}

#ifdef DEVICE_ENQUEUE
// Stream 0 is the block's own, which runs in order.
FUNCTION void make_call(SHARED, const Call* call) {
  cudaStream_t stream = call->flags ? cudaStreamTailLaunch : call->chained ? 0 : cudaStreamFireAndForget;
  LAUNCH(node, call, stream);
  if (cudaError_t code = cudaGetLastError()) outcomes[call->id].code = code;
}
#endif
