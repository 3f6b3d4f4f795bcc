// The stage that learns the sizes of buffers and images, so that a counted launch knows what its arguments are.
#include "count.h"
#include "twins.h"

enum { COUNT_STAGE = 30, IMAGE_WIDTH = 0x1114, MEM_TYPE = 0x1100, MEM_OFFSET = 0x1108, MEM_OBJECT_BUFFER = 0x10F0 };

typedef struct shared_memory {
  memory memory;
  struct shared_memory* next;
} shared_memory;

static cl_dispatch below;
static bool is_counting;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static map memories;  // from a `cl_mem` to what it was when it was last created
static shared_memory* shared_memories;
static __thread bool has_announced;

static memory describe(cl_mem handle) {
  pthread_mutex_lock(&lock);
  const memory* known = map_get(&memories, handle);
  memory found = known ? *known : (memory){0};
  pthread_mutex_unlock(&lock);
  return found;
}

static size_t query(cl_int (*get)(cl_mem, QUERY), cl_mem handle, cl_uint name) {
  size_t value = 0;
  return get(handle, name, sizeof value, &value, NULL) ? 0 : value;
}

void count_memory(cl_mem handle, cl_mem parent) {
  memory* it = is_counting && handle ? calloc(1, sizeof *it) : NULL;
  if (!it) return;
  it->id = parent ? describe(parent).id : new_id();
  it->bytes = query(below.clGetMemObjectInfo, handle, CL_MEM_SIZE);
  it->offset = query(below.clGetMemObjectInfo, handle, MEM_OFFSET);
  if (query(below.clGetMemObjectInfo, handle, MEM_TYPE) != MEM_OBJECT_BUFFER) {
    it->pixel_bytes = query(below.clGetImageInfo, handle, CL_IMAGE_ELEMENT_SIZE);
    for (int axis = 0; axis < 3; axis++) it->extent[axis] = query(below.clGetImageInfo, handle, IMAGE_WIDTH + axis);
  }
  pthread_mutex_lock(&lock);
  free(map_take(&memories, handle));
  if (!map_put(&memories, handle, it)) free(it);
  pthread_mutex_unlock(&lock);
}

static void* allocate_shared(cl_context context, cl_bitfield flags, size_t size, cl_uint alignment) {
  void* address = below.clSVMAlloc(context, flags, size, alignment);
  shared_memory* it = address ? malloc(sizeof *it) : NULL;
  if (!it) return address;
  pthread_mutex_lock(&lock);
  *it = (shared_memory){{.address = (uintptr_t)address, .bytes = size, .id = new_id()}, shared_memories};
  shared_memories = it;
  pthread_mutex_unlock(&lock);
  return address;
}

// The latest allocation that holds `address`, from there on.
static memory describe_shared(uint64_t address) {
  pthread_mutex_lock(&lock);
  const shared_memory* it = shared_memories;
  while (it && address - it->memory.address >= it->memory.bytes) it = it->next;
  pthread_mutex_unlock(&lock);
  if (!it) return (memory){0};
  uint64_t offset = address - it->memory.address;
  return (memory){.bytes = it->memory.bytes - offset, .offset = offset, .id = it->memory.id};
}

// Transfers pass through the device's cache too.
static cl_int transferred(cl_int result, cl_mem buffer, size_t offset, size_t bytes, bool writes) {
  memory known = describe(buffer);
  if (!result && known.id) record_transfer(&known, offset, bytes, writes);
  return result;
}

static cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_uint blocks, size_t offset, size_t bytes,
                           const void* host, WAITS_AND_EVENT) {
  cl_int result = below.clEnqueueWriteBuffer(queue, buffer, blocks, offset, bytes, host, wait_count, wait_list, event);
  return transferred(result, buffer, offset, bytes, true);
}

static cl_int fill_buffer(cl_command_queue queue, cl_mem buffer, const void* pattern, size_t width, size_t offset,
                          size_t bytes, WAITS_AND_EVENT) {
  cl_int result = below.clEnqueueFillBuffer(queue, buffer, pattern, width, offset, bytes, wait_count, wait_list, event);
  return transferred(result, buffer, offset, bytes, true);
}

static cl_int copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,
                          size_t bytes, WAITS_AND_EVENT) {
  cl_int result = below.clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, bytes, wait_count, wait_list, event);
  transferred(result, from, from_offset, bytes, false);
  return transferred(result, to, to_offset, bytes, true);
}

const size_t* count_launch(twin_kernel* it, cl_uint dimensions, const size_t* global, const size_t* local,
                           size_t chosen[3]) {
  tree* of = is_counting ? calloc(1, sizeof *of + (it->count + 1) * sizeof *of->memories) : NULL;
  if (!of) return local;
  of->command = current_command();
  of->memory_count = it->count + 1;
  for (cl_uint at = 0; at < it->count; at++) {
    const argument* given = &it->arguments[at];
    if (!given->value) of->local_bytes += given->size == sizeof(cl_mem) ? 0 : given->size;
    else if (given->set_pointer) of->memories[at] = describe_shared(*(uint64_t*)given->value);
    else if (given->size == sizeof(cl_mem)) of->memories[at] = describe(*(cl_mem*)given->value);
  }
  expect_launch(of);
  has_announced = true;

  // A CPU would choose groups of thousands of work-items, which say little about a GPU's.
  if (local || !global[0]) return local;
  if (untwinned.clGetKernelWorkGroupInfo(it->kernel, it->twin->device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                         3 * sizeof *chosen, chosen, NULL) || chosen[0])
    return NULL;
  for (cl_uint axis = 0; axis < dimensions; axis++) chosen[axis] = axis ? 1 : open_local_size(global[0]);
  return chosen;
}

void count_launched(cl_int result) {
  if (has_announced && result) forget_launch(current_command());
  has_announced = false;
}

static void install_counting(cl_dispatch* table) {
  const char* listed = getenv("CLSIM_COUNT");
  if (!listed) return;
  note("counted", "\"layout\": 2, \"geometries\": [%s]", listed);
  if (!(is_counting = start_counting(listed))) {
    unsetenv("CLSIM_TWINS");  // An instrumented kernel would crash.
    lacks("Nothing was counted, since the program may not reserve 64 GiB of addresses. Lift `ulimit -v`.");
    return;
  }
  below = *table;
  table->clSVMAlloc = allocate_shared;
  table->clEnqueueWriteBuffer = write_buffer;
  table->clEnqueueFillBuffer = fill_buffer;
  table->clEnqueueCopyBuffer = copy_buffer;
}
STAGE(COUNT_STAGE, install_counting)
