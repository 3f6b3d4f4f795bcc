// Builds, kernels and their launches.
#include "host.h"

// A row of the stream "shapes": a kernel with its sizes. Equal launches of one kernel object mostly share one.
struct shape_row {
  uint32_t id, kernel;
  uint64_t global[3], offset[3];
  uint32_t local[3];  // zeros where the program left the choice to the runtime
  uint32_t dimensions;
  uint64_t local_memory;  // with that of the arguments
};

enum { LOCAL_ARGUMENTS = 32, RECENT_BITS = 12 };

// OpenCL lets one thread at a time set a kernel's arguments, but several may launch it. So the lock guards this too.
typedef struct {
  uint32_t id;  // 0 until its first launch
  cl_device_id device;  // for which `local_memory` holds; NULL once an argument has changed it
  size_t local_arguments[LOCAL_ARGUMENTS];
  uint64_t local_memory;
  cl_mem* memories;  // for each of the first `count` arguments, its buffer or image or NULL
  cl_uint count;
} kernel_state;

static stream shapes = {.name = "shapes"}, announced = {.name = "announced"};
static map kernels;
static struct shape_row recent[1 << RECENT_BITS];  // by a hash of their content

static uint32_t describe(cl_kernel kernel, cl_device_id device) {
  size_t length = 0, required[3] = {0};
  if (below.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &length)) return 0;
  char* name = calloc(length + 1, 1);
  if (!name) return 0;
  below.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, length, name, NULL);
  below.clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required, required, NULL);
  uint32_t id = new_id();
  char* text = quoted(name);
  if (text)
    note("kernel", "\"id\": %u, \"name\": %s, \"required_size\": [%zu, %zu, %zu]", id, text, required[0], required[1],
         required[2]);
  free(text);
  free(name);
  return id;
}

// The caller holds the lock.
static kernel_state* state_of(cl_kernel kernel) {
  kernel_state* state = map_get(&kernels, kernel);
  if (state || !(state = calloc(1, sizeof *state)) || map_put(&kernels, kernel, state)) return state;
  free(state);
  return NULL;
}

// Gives the shape the id of an equal one that was written lately, or else writes it. The caller holds the lock.
static void identify(struct shape_row* shape) {
  uint64_t words[sizeof *shape / 8], hash = 0;
  memcpy(words, shape, sizeof words);
  for (size_t at = 0; at < sizeof words / 8; at++) hash = (hash ^ hash >> 32 ^ words[at]) * 0x9E3779B97F4A7C15u;
  struct shape_row* known = &recent[hash >> (64 - RECENT_BITS)];
  shape->id = known->id;
  if (!memcmp(shape, known, sizeof *shape)) return;
  shape->id = new_id();
  *known = *shape;
  append(&shapes, shape, sizeof *shape);
}

uint32_t launch_shape(cl_kernel kernel, cl_device_id device, cl_uint dimensions, const size_t* offset,
                      const size_t* global, const size_t* local) {
  if (!kernel || !device || dimensions < 1 || dimensions > 3) return 0;
  struct shape_row shape = {.dimensions = dimensions};
  for (cl_uint axis = 0; axis < dimensions; axis++) {
    shape.global[axis] = global ? global[axis] : 0;
    shape.offset[axis] = offset ? offset[axis] : 0;
    shape.local[axis] = local ? (uint32_t)local[axis] : 0;
  }
  pthread_mutex_lock(&host_lock);
  kernel_state* state = state_of(kernel);
  if (state && state->device != device) {
    uint32_t id = state->id;
    cl_ulong local_memory = 0;
    pthread_mutex_unlock(&host_lock);
    uint64_t since = now();
    if (!id) id = describe(kernel, device);
    below.clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_memory, &local_memory, NULL);
    recorder_time(now() - since);
    pthread_mutex_lock(&host_lock);
    state->id = id;
    state->device = device;
    state->local_memory = local_memory;
  }
  if (state) {
    shape.kernel = state->id;
    shape.local_memory = state->local_memory;
    identify(&shape);
  }
  pthread_mutex_unlock(&host_lock);
  return shape.id;
}

static void keep_memory(kernel_state* state, cl_uint index, cl_mem memory) {
  cl_mem* longer = index >= state->count ? realloc(state->memories, (index + 1) * sizeof memory) : NULL;
  if (longer) state->memories = longer;
  while (longer && state->count <= index) longer[state->count++] = NULL;
  if (index < state->count) state->memories[index] = memory;
}

static void set_memory(cl_kernel kernel, cl_uint index, const void* value) {
  cl_mem memory;
  memcpy(&memory, value, sizeof memory);
  pthread_mutex_lock(&host_lock);
  kernel_state* state = state_of(kernel);
  if (state) keep_memory(state, index, is_memory(memory) ? memory : NULL);
  pthread_mutex_unlock(&host_lock);
}

static void uses_arguments(call* it, cl_kernel kernel) {
  pthread_mutex_lock(&host_lock);
  kernel_state* state = map_get(&kernels, kernel);
  for (cl_uint at = 0; state && at < state->count; at++)
    if (state->memories[at]) uses_locked(it, state->memories[at], 0);
  pthread_mutex_unlock(&host_lock);
}

// Only an argument with no value can be local memory.
static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  cl_int result = below.clSetKernelArg(kernel, index, size, value);
  if (value && !result && size == sizeof(cl_mem)) set_memory(kernel, index, value);
  if (value || result) return result;
  pthread_mutex_lock(&host_lock);
  kernel_state* state = state_of(kernel);
  if (state && (index >= LOCAL_ARGUMENTS || state->local_arguments[index] != size)) state->device = NULL;
  if (state && index < LOCAL_ARGUMENTS) state->local_arguments[index] = size;
  pthread_mutex_unlock(&host_lock);
  return result;
}

// A new kernel may get the handle of one that was released.
static cl_kernel fresh(cl_kernel kernel) {
  pthread_mutex_lock(&host_lock);
  kernel_state* old = map_take(&kernels, kernel);
  pthread_mutex_unlock(&host_lock);
  if (old) free(old->memories);
  free(old);
  return kernel;
}

static cl_kernel create_kernel(cl_program program, const char* name, cl_int* error) {
  return fresh(below.clCreateKernel(program, name, error));
}

static cl_kernel clone_kernel(cl_kernel kernel, cl_int* error) {
  cl_kernel clone = fresh(below.clCloneKernel(kernel, error));
  pthread_mutex_lock(&host_lock);
  kernel_state *from = map_get(&kernels, kernel), *to = from && from->count && clone ? state_of(clone) : NULL;
  for (cl_uint at = 0; to && at < from->count; at++) keep_memory(to, at, from->memories[at]);
  pthread_mutex_unlock(&host_lock);
  return clone;
}

static cl_int create_kernels(cl_program program, cl_uint room, cl_kernel* made, cl_uint* count_ret) {
  cl_uint count = 0;
  cl_int result = below.clCreateKernelsInProgram(program, room, made, &count);
  if (result) return result;
  if (count_ret) *count_ret = count;
  for (cl_uint at = 0; made && at < count && at < room; at++) fresh(made[at]);
  return result;
}

static void launches(call* it, cl_kernel kernel, cl_uint dimensions, const size_t* offset, const size_t* global,
                     const size_t* local) {
  uses_arguments(it, kernel);
  it->row.detail = launch_shape(kernel, it->queue ? it->queue->device : NULL, dimensions, offset, global, local);
  // A counted kernel may crash before its call returns, and so before that has a row.
  if (is_counted_run) append(&announced, (uint32_t[]){it->row.id, it->row.detail}, 2 * sizeof(uint32_t));
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                     const size_t* global, const size_t* local, WAITS_AND_EVENT) {
  ENQUEUE(KERNEL, launches(&it, kernel, dimensions, offset, global, local),
          below.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, PASSED_ON));
}

static cl_int task(cl_command_queue queue, cl_kernel kernel, WAITS_AND_EVENT) {
  const size_t one = 1;
  ENQUEUE(KERNEL, launches(&it, kernel, 1, NULL, &one, &one),
          below.clEnqueueTask(queue, kernel, PASSED_ON));
}

static cl_int native_kernel(cl_command_queue queue, void (*function)(void*), void* arguments, size_t size,
                            cl_uint count, const cl_mem* objects, const void** places, WAITS_AND_EVENT) {
  ENQUEUE(NATIVE_KERNEL, ,
          below.clEnqueueNativeKernel(queue, function, arguments, size, count, objects, places, PASSED_ON));
}

typedef void (*built)(cl_program, void*);

static cl_int build(cl_program program, cl_uint count, const cl_device_id* devices, const char* options, built notify,
                    void* data) {
  call it;
  begin(&it, BUILD, NULL, 0, NULL, NULL);
  return end(&it, below.clBuildProgram(program, count, devices, options, notify, data));
}

static cl_int compile(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      cl_uint header_count, const cl_program* headers, const char** names, built notify, void* data) {
  call it;
  begin(&it, BUILD, NULL, 0, NULL, NULL);
  return end(&it, below.clCompileProgram(program, count, devices, options, header_count, headers, names, notify, data));
}

static cl_program link_parts(cl_context context, cl_uint count, const cl_device_id* devices, const char* options,
                             cl_uint part_count, const cl_program* parts, built notify, void* data, cl_int* error) {
  call it;
  cl_int result;
  begin(&it, BUILD, NULL, 0, NULL, NULL);
  cl_program program = below.clLinkProgram(context, count, devices, options, part_count, parts, notify, data, &result);
  end(&it, result);
  if (error) *error = result;
  return program;
}

void install_kernels(cl_dispatch* table) {
  table->clBuildProgram = build;
  table->clCompileProgram = compile;
  table->clLinkProgram = link_parts;
  table->clCreateKernel = create_kernel;
  table->clCloneKernel = clone_kernel;
  table->clCreateKernelsInProgram = create_kernels;
  table->clSetKernelArg = set_argument;
  table->clEnqueueNDRangeKernel = launch;
  table->clEnqueueTask = task;
  table->clEnqueueNativeKernel = native_kernel;
}
