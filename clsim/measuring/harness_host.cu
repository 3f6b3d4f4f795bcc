// The host's side in CUDA. Each function that Python calls returns null, or what went wrong.
#include <cuda.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <map>
#include <thread>
#include <tuple>
#include <vector>

#define CHECK(call) if (cudaError_t code = (call)) return cudaGetErrorString(code)
#define TRY(call) if (const char* problem = (call)) return problem

struct Ends { void *to, *from; };
struct QueueKeys { uint priority, compute_units; };

static int device;
static float4* data;
static uint* plan;
static Outcome* outcomes;
static volatile Time* shared_clock;
static std::vector<cudaStream_t> streams;
// For each of the host's calls: the call itself, its event, its graph, and the memory that it copies.
static std::vector<const Call*> calls;
static std::vector<cudaEvent_t> events;
static std::vector<cudaGraphExec_t> graphs;
static std::vector<Ends> ends;

static long long host_now() {
  using namespace std::chrono;
  return duration_cast<nanoseconds>(steady_clock::now().time_since_epoch()).count();
}

__global__ void fill(float4* data, size_t count) {
  for (size_t k = blockIdx.x * blockDim.x + threadIdx.x; k < count; k += gridDim.x * blockDim.x)
    data[k] = make_float4(0.25f, 0.999f, 0.5f, 0.75f);
}

extern "C" const char* clsim_prepare(size_t number, size_t pending, size_t elements, size_t words, size_t most_calls) {
  CHECK(cudaSetDevice(device = number));
  CHECK(cudaDeviceSetLimit(cudaLimitDevRuntimePendingLaunchCount, pending));
  CHECK(cudaMalloc(&data, elements * sizeof(float4)));
  CHECK(cudaMalloc(&plan, words * sizeof(uint)));
  CHECK(cudaMalloc(&outcomes, most_calls * sizeof(Outcome)));
  CHECK(cudaHostAlloc((void**)&shared_clock, sizeof(Time), cudaHostAllocMapped));
  fill<<<1024, 256>>>(data, elements);
  CHECK(cudaDeviceSynchronize());
  return nullptr;
}

// Priorities 0, 1 and 2 are the lowest, the middle and the highest of the device's range.
static int priority_of(QueueKeys queue) {
  int lowest = 0, highest = 0;
  cudaDeviceGetStreamPriorityRange(&lowest, &highest);
  return lowest + (highest - lowest) * (int)queue.priority / 2;
}

#if CUDA_VERSION >= 12050
// The driver's functions are looked up when they are needed, so that compiling takes no driver.
template <typename Function, typename... Arguments> static bool drive(const char* name, Arguments... arguments) {
  void* function = nullptr;
  cudaGetDriverEntryPointByVersion(name, &function, CUDA_VERSION, cudaEnableDefault);
  return function && ((Function)function)(arguments...) == CUDA_SUCCESS;
}
#define DRIVE(name, ...) if (!drive<decltype(&name)>(#name, __VA_ARGS__)) return #name " failed"

// A green context stands for each sub-device. One more holds the remaining compute units, for the other queues.
static const char* make_green_streams(const QueueKeys* queues, size_t count) {
  static std::vector<CUgreenCtx> contexts;
  for (CUgreenCtx context : contexts) DRIVE(cuGreenCtxDestroy, context);
  contexts.clear();
  CUdevResource whole = {}, rest = {};
  DRIVE(cuDeviceGetDevResource, (CUdevice)device, &whole, CU_DEV_RESOURCE_TYPE_SM);
  std::vector<CUdevResource> parts(whole.sm.smCount);
  uint found = parts.size(), taken = 0;
  DRIVE(cuDevSmResourceSplitByCount, parts.data(), &found, &whole, &rest,
        CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING, 2u);
  parts.resize(found);
  if (rest.sm.smCount) parts.push_back(rest);

  auto make_context = [&](uint size) -> const char* {
    CUdevResourceDesc description;
    DRIVE(cuDevResourceGenerateDesc, &description, &parts[taken], size);
    DRIVE(cuGreenCtxCreate, &contexts.emplace_back(), description, (CUdevice)device, CU_GREEN_CTX_DEFAULT_STREAM);
    taken += size;
    return nullptr;
  };
  auto make_stream = [&](size_t k) -> const char* {
    DRIVE(cuGreenCtxStreamCreate, &streams[k], contexts.back(), CU_STREAM_NON_BLOCKING, priority_of(queues[k]));
    return nullptr;
  };
  for (size_t k = 0; k < count; k++) {
    uint size = 0, units = 0;
    while (units < queues[k].compute_units && taken + size < parts.size()) units += parts[taken + size++].sm.smCount;
    if (units != queues[k].compute_units) return "this GPU cannot be split into sub-devices of these sizes";
    if (!size) continue;
    TRY(make_context(size));
    TRY(make_stream(k));
  }
  for (size_t k = 0; k < count; k++) {
    if (streams[k]) continue;
    if (taken < parts.size()) TRY(make_context(parts.size() - taken));
    TRY(make_stream(k));
  }
  return nullptr;
}
#else
static const char* make_green_streams(const QueueKeys*, size_t) { return "sub-devices need CUDA 12.5 or later"; }
#endif

extern "C" const char* clsim_make_streams(const QueueKeys* queues, size_t count) {
  for (cudaStream_t stream : streams) CHECK(cudaStreamDestroy(stream));
  streams.assign(count, nullptr);
  if (std::any_of(queues, queues + count, [](QueueKeys queue) { return queue.compute_units; }))
    return make_green_streams(queues, count);
  for (size_t k = 0; k < count; k++)
    CHECK(cudaStreamCreateWithPriority(&streams[k], cudaStreamNonBlocking, priority_of(queues[k])));
  return nullptr;
}

// Transfers of one direction, queue, size and kind of host memory share their buffers.
static const char* find_ends(const Call* call, Ends& found) {
  static std::map<std::tuple<uint, uint, uint, uint>, Ends> known;
  Ends& own = known[{call->action, call->queue, call->amount, call->flags}];
  if (!own.to) {
    CHECK(cudaMalloc(&own.to, call->amount));
    if (call->action == COPY) {
      CHECK(cudaMalloc(&own.from, call->amount));
    } else if (call->flags) {
      CHECK(cudaMallocHost(&own.from, call->amount));
    } else if (!(own.from = malloc(call->amount))) {
      return "the host is out of memory";
    }
    if (call->action != COPY) memset(own.from, 1, call->amount);
    if (call->action == READ) std::swap(own.to, own.from);
  }
  found = own;
  return nullptr;
}

static bool is_transfer(const Call* call) { return call->action >= WRITE && call->action <= COPY; }

static const char* enqueue(const Call* call, cudaStream_t stream, uint shift) {
  if (call->action == KERNEL && MAKES_CALLS[call->body]) LAUNCH(node, call, stream);
  if (call->action == KERNEL && !MAKES_CALLS[call->body]) LAUNCH(childless, call, stream);
  if (is_transfer(call)) {
    cudaMemcpyKind kinds[] = {cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice};
    CHECK(cudaMemcpyAsync(ends[call->id].to, ends[call->id].from, call->amount, kinds[call->action - WRITE], stream));
  }
  CHECK(cudaGetLastError());
  return nullptr;
}

// A graph stands for a command buffer.
static const char* record(const Call* call, uint shift) {
  cudaStream_t stream = streams[call->queue];
  cudaGraph_t graph;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  for (uint k = 1; k <= call->amount; k++) TRY(enqueue(calls[call->id + k], stream, shift));
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&graphs[call->id], graph, cudaGraphInstantiateFlagUseNodePriority));
  CHECK(cudaGraphUpload(graphs[call->id], stream));
  CHECK(cudaGraphDestroy(graph));
  return nullptr;
}

// The host's calls are the first in the table, which Python keeps alive until the next load.
extern "C" const char* clsim_load(const uint* table, size_t words, size_t host_calls, size_t shift) {
  CHECK(cudaMemcpy(plan, table, words * sizeof(uint), cudaMemcpyHostToDevice));
  while (events.size() < host_calls) CHECK(cudaEventCreateWithFlags(&events.emplace_back(), cudaEventDisableTiming));
  for (cudaGraphExec_t graph : graphs)
    if (graph) CHECK(cudaGraphExecDestroy(graph));
  graphs.assign(host_calls, nullptr);
  ends.assign(host_calls, {});
  calls.clear();
  for (const uint* at = table + 1; calls.size() < host_calls; at += sizeof(Call) / sizeof(uint) + calls.back()->waits)
    calls.push_back((const Call*)at);
  for (const Call* call : calls)
    if (is_transfer(call)) TRY(find_ends(call, ends[call->id]));
  for (const Call* call : calls)
    if (call->action == COMMAND_BUFFER) TRY(record(call, shift));
  return nullptr;
}

__global__ void publish_clock(volatile Time* shared) {
  for (int k = 0; k < 32; k++) {
    *shared = now();
    __threadfence_system();
  }
  *shared = 1;
}

// The device's clock less the host's. It is too small by the time that a write takes to cross the bus, about 1 us.
static const char* find_offset(long long& offset) {
  offset = 0;
  for (int tries = 0; !offset && tries < 100; tries++) {
    *shared_clock = 0;
    publish_clock<<<1, 1, 0, streams[0]>>>(shared_clock);
    CHECK(cudaGetLastError());
    long long give_up = host_now() + 100'000'000;
    for (Time seen = 0; seen != 1 && host_now() < give_up; seen = *shared_clock) {
      long long difference = (long long)seen - host_now();
      if (seen && (!offset || difference > offset)) offset = difference;
    }
    CHECK(cudaDeviceSynchronize());
  }
  return offset ? nullptr : "the device's clock could not be read from the host";
}

// Threads are made before the clock starts, and spin until their THREAD call lets them go.
struct Worker {
  std::thread thread;
  std::atomic<int> state{0};
  const char* problem = nullptr;
};
enum { UNBORN, WAITING, RUNNING, DONE };

static const char* make_host_calls(size_t id, size_t stop, long long* called, uint shift,
                                   std::map<uint, Worker>& workers) {
  for (; id < stop; id++) {
    const Call* call = calls[id];
    const uint* named = (const uint*)(call + 1);
    cudaStream_t stream = streams[call->queue];
    called[id] = host_now();
    for (uint k = 0; k < call->waits; k++) {
      cudaEvent_t event = events[named[k]];
      CHECK(call->action == WAIT_FOR_EVENTS ? cudaEventSynchronize(event) : cudaStreamWaitEvent(stream, event));
    }
    TRY(enqueue(call, stream, shift));
    if (call->action == FINISH) CHECK(cudaStreamSynchronize(stream));
    if (call->action == COMMAND_BUFFER) CHECK(cudaGraphLaunch(graphs[id], stream));
    if (call->action == THREAD) workers.at(id).state = RUNNING;
    if (call->action == JOIN)
      for (auto& [first, worker] : workers)
        while (first < id && worker.state != DONE) {}
    while (call->action == PAUSE && host_now() < called[id] + call->amount) {}
    if (call->uses || call->action == MARKER) CHECK(cudaEventRecord(events[id], stream));
    if (call->action == COMMAND_BUFFER) std::fill_n(called + id + 1, call->amount, called[id]);
    if (call->action == COMMAND_BUFFER || call->action == THREAD) id += call->amount;
  }
  return nullptr;
}

// `called` gets the moment of each of the host's calls and the moment at which all is done, on the device's clock.
extern "C" const char* clsim_run(Outcome* results, size_t count, long long* called, size_t shift) {
  long long offset;
  CHECK(cudaMemcpy(outcomes, results, count * sizeof(Outcome), cudaMemcpyHostToDevice));
  CHECK(cudaDeviceSynchronize());
  TRY(find_offset(offset));
  std::map<uint, Worker> workers;
  for (const Call* call : calls) {
    if (call->action != THREAD) continue;
    Worker* worker = &workers[call->id];
    worker->thread = std::thread([=, &workers] {
      cudaSetDevice(device);
      fill<<<1, 1, 0, streams[0]>>>(data, 0);  // A thread's first launch is far slower than its others.
      cudaStreamSynchronize(streams[0]);
      worker->state = WAITING;
      while (worker->state != RUNNING) {}
      worker->problem = make_host_calls(call->id + 1, call->id + 1 + call->amount, called, shift, workers);
      worker->state = DONE;
    });
    while (worker->state != WAITING) std::this_thread::yield();
  }
  const char* failure = make_host_calls(0, calls.size(), called, shift, workers);
  for (auto& [first, worker] : workers) {
    if (worker.state == WAITING) worker.state = RUNNING;
    worker.thread.join();
    if (!failure) failure = worker.problem;
  }
  TRY(failure);
  for (cudaStream_t stream : streams) CHECK(cudaStreamSynchronize(stream));
  called[calls.size()] = host_now();
  for (size_t id = 0; id <= calls.size(); id++) called[id] += offset;
  CHECK(cudaMemcpy(results, outcomes, count * sizeof(Outcome), cudaMemcpyDeviceToHost));
  return nullptr;
}
