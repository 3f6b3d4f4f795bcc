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
  BLOCKING_FREE, MEMCPY, MEMFILL, EXTENSIONS,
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

static void* noted(void* address, size_t size, uint8_t flags) {
  add_region(address, size, flags);
  return address;
}

static void* device_allocate(cl_context context, cl_device_id device, ALLOCATION) {
  __auto_type allocate = REAL(device_allocate, DEVICE_ALLOCATE, device_of_context(context));
  return noted(allocate(context, device, asked, size, alignment, error), size, SVM);
}

static void* shared_allocate(cl_context context, cl_device_id device, ALLOCATION) {
  __auto_type allocate = REAL(shared_allocate, SHARED_ALLOCATE, device_of_context(context));
  return noted(allocate(context, device, asked, size, alignment, error), size, SVM);
}

static void* host_allocate(cl_context context, ALLOCATION) {
  __auto_type allocate = REAL(host_allocate, HOST_ALLOCATE, device_of_context(context));
  return noted(allocate(context, asked, size, alignment, error), size, PINNED);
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
  ENQUEUE(COPY, moves(&it, size, copy_flags(to, from), blocking),
          REAL(copy, MEMCPY, device_of_queue(queue))(queue, blocking, to, from, size, PASSED_ON));
}

static cl_int fill(cl_command_queue queue, void* address, const void* pattern, size_t pattern_size, size_t size,
                   WAITS_AND_EVENT) {
  ENQUEUE(FILL, moves(&it, size, SVM, false),
          REAL(fill, MEMFILL, device_of_queue(queue))(queue, address, pattern, pattern_size, size, PASSED_ON));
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
};

static void* wrapped(cl_platform_id platform, const char* name, void* function) {
  int which = 0;
  while (function && which < EXTENSIONS && strcmp(name, wrappers[which].name)) which++;
  if (!function || which == EXTENSIONS) return function;
  pthread_mutex_lock(&host_lock);
  void** functions = map_get(&platforms, platform);
  if (!functions && platform && (functions = calloc(EXTENSIONS, sizeof *functions)))
    map_put(&platforms, platform, functions);
  if (functions) functions[which] = function;
  latest[which] = function;
  pthread_mutex_unlock(&host_lock);
  return wrappers[which].function;
}

static void* address_for_platform(cl_platform_id platform, const char* name) {
  return wrapped(platform, name, below.clGetExtensionFunctionAddressForPlatform(platform, name));
}

static void* address(const char* name) { return wrapped(NULL, name, below.clGetExtensionFunctionAddress(name)); }

void install_extensions(cl_dispatch* table) {
  table->clGetExtensionFunctionAddressForPlatform = address_for_platform;
  table->clGetExtensionFunctionAddress = address;
}
