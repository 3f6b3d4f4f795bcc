// What the generated bodies call, in CUDA, and the host's side. Call and the constants are generated above this.
#include <chrono>
#include <vector>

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

// One kernel for all bodies, as the built-in devices were measured.
__global__ void node(SHARED, uint body, uint id, uint rows, uint last_row);

__host__ FUNCTION void launch(SHARED, const Call* call, cudaStream_t stream) {
  dim3 part(call->local_x, call->local_y, call->local_z), groups(call->global_x / part.x);
  if (DIMENSIONS > 1) groups.y = call->global_y / part.y, groups.z = call->global_z / part.z;
  node<<<groups, part, call->amount, stream>>>(PASS, call->body, call->id, call->rows, call->last_row);
}

#ifdef DEVICE_ENQUEUE
// Stream 0 is the block's own, which runs in order.
FUNCTION void make_call(SHARED, const Call* call) {
  launch(PASS, call, call->flags ? cudaStreamTailLaunch : call->chained ? 0 : cudaStreamFireAndForget);
  if (cudaError_t code = cudaGetLastError()) outcomes[call->id].code = code;
}
#endif

#define CHECK(call) if (cudaError_t code = (call)) return cudaGetErrorString(code)

static float4* data;
static uint* plan;
static Outcome* outcomes;
static std::vector<cudaStream_t> streams;
static std::vector<cudaEvent_t> events;

__global__ void fill(float4* data, size_t count) {
  for (size_t k = blockIdx.x * blockDim.x + threadIdx.x; k < count; k += gridDim.x * blockDim.x)
    data[k] = make_float4(0.25f, 0.999f, 0.5f, 0.75f);
}

// Both return null, or what went wrong.
extern "C" const char* clsim_prepare(int device, size_t pending, size_t elements, size_t words, size_t calls) {
  CHECK(cudaSetDevice(device));
  CHECK(cudaDeviceSetLimit(cudaLimitDevRuntimePendingLaunchCount, pending));
  CHECK(cudaMalloc(&data, elements * sizeof(float4)));
  CHECK(cudaMalloc(&plan, words * sizeof(uint)));
  CHECK(cudaMalloc(&outcomes, calls * sizeof(Outcome)));
  fill<<<1024, 256>>>(data, elements);
  CHECK(cudaDeviceSynchronize());
  return nullptr;
}

// The host's calls are the first in the table.
extern "C" const char* clsim_run(const uint* table, size_t words, Outcome* results, size_t calls, size_t host_calls,
                                 size_t queues, uint shift) {
  while (streams.size() < queues) CHECK(cudaStreamCreateWithFlags(&streams.emplace_back(), cudaStreamNonBlocking));
  while (events.size() < host_calls) CHECK(cudaEventCreateWithFlags(&events.emplace_back(), cudaEventDisableTiming));
  CHECK(cudaMemcpy(plan, table, words * sizeof(uint), cudaMemcpyHostToDevice));
  CHECK(cudaMemcpy(outcomes, results, calls * sizeof(Outcome), cudaMemcpyHostToDevice));
  CHECK(cudaDeviceSynchronize());
  const Call* call = (const Call*)(table + 1);
  for (size_t id = 0; id < host_calls; id++) {
    const uint* named = (const uint*)(call + 1);
    cudaStream_t stream = streams[call->queue];
    for (uint k = 0; k < call->waits; k++) {
      cudaEvent_t event = events[named[k]];
      CHECK(call->action == WAIT_FOR_EVENTS ? cudaEventSynchronize(event) : cudaStreamWaitEvent(stream, event));
    }
    if (call->action == KERNEL) launch(PASS, call, stream);
    if (call->action == FINISH) CHECK(cudaStreamSynchronize(stream));
    if (call->action == PAUSE) {
      auto until = std::chrono::steady_clock::now() + std::chrono::nanoseconds(call->amount);
      while (std::chrono::steady_clock::now() < until) {}
    }
    if (call->uses) CHECK(cudaEventRecord(events[id], stream));
    CHECK(cudaGetLastError());
    call = (const Call*)(named + call->waits);
  }
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaMemcpy(results, outcomes, calls * sizeof(Outcome), cudaMemcpyDeviceToHost));
  return nullptr;
}
