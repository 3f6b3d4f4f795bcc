// Calls of extensions, which a program gets by their names and so makes past the loader: command buffers, Intel's
// unified shared memory, and OpenCL 1.2's way to give a queue properties.
#include "host.h"

// A row of the stream "buffered": a launch that was added to a command buffer.
struct buffered_row {
  uint32_t buffer, shape;
};

typedef struct {
  uint32_t id;
  cl_command_queue queue;
  cl_device_id device;
} command_buffer;

enum extension {
  CREATE_QUEUE, CREATE_BUFFER, ADD_LAUNCH, ENQUEUE_BUFFER, DEVICE_ALLOCATE, SHARED_ALLOCATE, HOST_ALLOCATE, FREE,
  BLOCKING_FREE, MEMCPY, MEMFILL, MEMSET, MIGRATE_MEMORY, EXTENSIONS,
};

static stream buffered = {.name = "buffered"};
static map command_buffers;
static map platforms;  // for each, an array of the driver's functions

static cl_platform_id platform_of(cl_device_id device) {
  cl_platform_id platform = NULL;
  if (device) driver.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
  return platform;
}

static cl_device_id device_of_queue(cl_command_queue queue) {
  cl_device_id device = NULL;
  if (queue) driver.clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL);
  return device;
}

static cl_device_id device_of_context(cl_context context) {
  cl_device_id devices[256] = {NULL};
  if (context) driver.clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices, NULL);
  return devices[0];
}

static void* latest[EXTENSIONS];

// The driver's function for this device. Where the device is invalid, any driver's will say so.
static void* real(enum extension which, cl_device_id device) {
  cl_platform_id platform = platform_of(device);
  pthread_mutex_lock(&host_lock);
  void** functions = map_get(&platforms, platform);
  void* function = functions && functions[which] ? functions[which] : latest[which];
  pthread_mutex_unlock(&host_lock);
  return function;
}

// The driver's counterpart of one of the functions below, which has the same type.
#define REAL(function, which, device) ((__typeof__(&function))real(which, device))

static cl_command_queue create_queue_khr(cl_context context, cl_device_id device, const cl_properties* asked,
                                         cl_int* error) {
  return create_queue(REAL(create_queue_khr, CREATE_QUEUE, device), context, device, asked, error);
}

// ---- cl_khr_command_buffer

static command_buffer find_buffer(void* handle) {
  pthread_mutex_lock(&host_lock);
  command_buffer* found = map_get(&command_buffers, handle);
  command_buffer copy = found ? *found : (command_buffer){0};
  pthread_mutex_unlock(&host_lock);
  return copy;
}

static void* create_buffer(cl_uint count, const cl_command_queue* queues, const cl_properties* asked, cl_int* error) {
  cl_command_queue queue = count && queues ? queues[0] : NULL;
  cl_device_id device = device_of_queue(queue);
  void* handle = REAL(create_buffer, CREATE_BUFFER, device)(count, queues, asked, error);
  command_buffer* new = handle ? malloc(sizeof *new) : NULL;
  if (!new) return handle;
  *new = (command_buffer){new_id(), queue, device};
  pthread_mutex_lock(&host_lock);
  free(map_take(&command_buffers, handle));
  if (!map_put(&command_buffers, handle, new)) free(new);
  pthread_mutex_unlock(&host_lock);
  return handle;
}

static cl_int add_launch(void* handle, cl_command_queue queue, const cl_properties* asked, cl_kernel kernel,
                         cl_uint dimensions, const size_t* offset, const size_t* global, const size_t* local,
                         cl_uint count, const cl_uint* after, cl_uint* sync_point, void** command) {
  command_buffer buffer = find_buffer(handle);
  cl_int result = REAL(add_launch, ADD_LAUNCH, buffer.device)(handle, queue, asked, kernel, dimensions, offset, global,
                                                              local, count, after, sync_point, command);
  if (result) return result;
  struct buffered_row row = {buffer.id, launch_shape(kernel, buffer.device, dimensions, offset, global, local)};
  append(&buffered, &row, sizeof row);
  return result;
}

static cl_int enqueue_buffer(cl_uint count, cl_command_queue* queues, void* handle, WAITS_AND_EVENT) {
  command_buffer buffer = find_buffer(handle);
  cl_command_queue queue = count && queues ? queues[0] : buffer.queue;
  ENQUEUE(COMMAND_BUFFER, it.row.detail = buffer.id,
          REAL(enqueue_buffer, ENQUEUE_BUFFER, buffer.device)(count, queues, handle, PASSED_ON));
}

// ---- cl_intel_unified_shared_memory

#define ALLOCATION const cl_properties *asked, size_t size, cl_uint alignment, cl_int *error

static void* allocate_for(enum extension which, cl_context context, cl_device_id device, ALLOCATION) {
  void* (*allocate)(cl_context, cl_device_id, ALLOCATION) = real(which, device_of_context(context));
  call it;
  begin(&it, ALLOCATE, NULL, 0, NULL, NULL);
  return allocated(&it, allocate(context, device, asked, size, alignment, error), size, SVM);
}

static void* device_allocate(cl_context context, cl_device_id device, ALLOCATION) {
  return allocate_for(DEVICE_ALLOCATE, context, device, asked, size, alignment, error);
}

static void* shared_allocate(cl_context context, cl_device_id device, ALLOCATION) {
  return allocate_for(SHARED_ALLOCATE, context, device, asked, size, alignment, error);
}

static void* host_allocate(cl_context context, ALLOCATION) {
  __auto_type allocate = REAL(host_allocate, HOST_ALLOCATE, device_of_context(context));
  call it;
  begin(&it, ALLOCATE, NULL, 0, NULL, NULL);
  return allocated(&it, allocate(context, asked, size, alignment, error), size, PINNED);
}

static cl_int free_now(cl_context context, void* address) {
  remove_region(address);
  return REAL(free_now, FREE, device_of_context(context))(context, address);
}

static cl_int free_when_idle(cl_context context, void* address) {
  remove_region(address);
  return REAL(free_when_idle, BLOCKING_FREE, device_of_context(context))(context, address);
}

static cl_int copy(cl_command_queue queue, cl_bool blocking, void* to, const void* from, size_t size, WAITS_AND_EVENT) {
  ENQUEUE(COPY, moves(&it, size, copy_flags(to, from, size), blocking),
          REAL(copy, MEMCPY, device_of_queue(queue))(queue, blocking, to, from, size, PASSED_ON));
}

static cl_int fill(cl_command_queue queue, void* address, const void* pattern, size_t pattern_size, size_t size,
                   WAITS_AND_EVENT) {
  ENQUEUE(FILL, moves(&it, size, SVM, false),
          REAL(fill, MEMFILL, device_of_queue(queue))(queue, address, pattern, pattern_size, size, PASSED_ON));
}

static cl_int set(cl_command_queue queue, void* address, cl_int value, size_t size, WAITS_AND_EVENT) {
  ENQUEUE(FILL, moves(&it, size, SVM, false),
          REAL(set, MEMSET, device_of_queue(queue))(queue, address, value, size, PASSED_ON));
}

static cl_int migrate(cl_command_queue queue, const void* address, size_t size, cl_bitfield how, WAITS_AND_EVENT) {
  ENQUEUE(MIGRATE, migrates(&it, size, how, SVM),
          REAL(migrate, MIGRATE_MEMORY, device_of_queue(queue))(queue, address, size, how, PASSED_ON));
}

// ---- Any other function that enqueues

// Each takes a queue first, and a wait list and an event after so many parameters. They move no data of their own.
static const struct {
  const char* beginning;
  int parameters;
} ordering[] = {
    {"clEnqueueAcquire", 3},        {"clEnqueueRelease", 3},          {"clEnqueueMemAdviseINTEL", 4},
    {"clEnqueueWaitSemaphores", 4}, {"clEnqueueSignalSemaphores", 4},
};

static struct other {
  char* name;
  any_call function;
  int parameters;  // 0 if they are unknown
  bool was_called;
} others[32];

static word call_other(struct other* other, word* given) {
  if (!other->parameters) {
    if (!__atomic_exchange_n(&other->was_called, true, __ATOMIC_RELAXED))
      lacks("The program called %s, which clsim does not record.", other->name);
    return other->function(SPREAD(given));
  }
  word* waits = given + other->parameters;
  call it;
  begin(&it, OTHER_COMMAND, (cl_command_queue)given[0], (cl_uint)waits[0], (cl_event*)waits[1], (cl_event*)waits[2]);
  waits[2] = (word)&it.event;
  return (word)end(&it, (cl_int)other->function(SPREAD(given)));
}

#define DEFINE(n) \
  static word other_##n(ANY_PARAMETERS) { return call_other(&others[n], (word[]){ANY_ARGUMENTS}); }
#define LIST(n) other_##n,
SIXTEEN(DEFINE, 0) SIXTEEN(DEFINE, 1)
static const any_call stand_ins[] = {SIXTEEN(LIST, 0) SIXTEEN(LIST, 1)};

static void* wrapped_other(const char* name, void* function) {
  if (!begins(name, "clEnqueue")) return function;
  size_t at = 0, room = sizeof others / sizeof *others;
  pthread_mutex_lock(&host_lock);
  while (at < room && others[at].name && others[at].function != function) at++;
  if (at < room && !others[at].name) {
    others[at] = (struct other){strdup(name), function, 0, false};
    for (size_t known = 0; known < sizeof ordering / sizeof *ordering; known++)
      if (begins(name, ordering[known].beginning)) others[at].parameters = ordering[known].parameters;
  }
  pthread_mutex_unlock(&host_lock);
  return at < room ? stand_ins[at] : function;
}

// ---- Handing them out

static const struct {
  const char* name;
  void* function;
} wrappers[EXTENSIONS] = {
    [CREATE_QUEUE] = {"clCreateCommandQueueWithPropertiesKHR", create_queue_khr},
    [CREATE_BUFFER] = {"clCreateCommandBufferKHR", create_buffer},
    [ADD_LAUNCH] = {"clCommandNDRangeKernelKHR", add_launch},
    [ENQUEUE_BUFFER] = {"clEnqueueCommandBufferKHR", enqueue_buffer},
    [DEVICE_ALLOCATE] = {"clDeviceMemAllocINTEL", device_allocate},
    [SHARED_ALLOCATE] = {"clSharedMemAllocINTEL", shared_allocate},
    [HOST_ALLOCATE] = {"clHostMemAllocINTEL", host_allocate},
    [FREE] = {"clMemFreeINTEL", free_now},
    [BLOCKING_FREE] = {"clMemBlockingFreeINTEL", free_when_idle},
    [MEMCPY] = {"clEnqueueMemcpyINTEL", copy},
    [MEMFILL] = {"clEnqueueMemFillINTEL", fill},
    [MEMSET] = {"clEnqueueMemsetINTEL", set},
    [MIGRATE_MEMORY] = {"clEnqueueMigrateMemINTEL", migrate},
};

static void* wrapped(cl_platform_id platform, const char* name, void* function) {
  int which = 0;
  while (which < EXTENSIONS && strcmp(name, wrappers[which].name)) which++;
  if (which == EXTENSIONS) return wrapped_other(name, function);
  pthread_mutex_lock(&host_lock);
  void** functions = map_get(&platforms, platform);
  if (!functions && platform && (functions = calloc(EXTENSIONS, sizeof *functions)))
    map_put(&platforms, platform, functions);
  if (functions) functions[which] = function;
  latest[which] = function;
  pthread_mutex_unlock(&host_lock);
  return wrappers[which].function;
}

WRAPS_EXTENSIONS(below, wrapped)

void install_extensions(cl_dispatch* table) {
  wrap_extensions(table);
}
