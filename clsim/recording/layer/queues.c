// Devices and queues, and the calls that order a queue. Every queue gets profiling, which its owner is not shown.
#include <inttypes.h>

#include "host.h"

static map queues;   // by handle. An entry is never freed, since uncollected commands may outlive their queue
static map devices;  // the number of each, by handle

queue* find_queue(cl_command_queue handle) { return map_get(&queues, handle); }

uint32_t queue_id(cl_command_queue handle) {
  pthread_mutex_lock(&host_lock);
  queue* found = find_queue(handle);
  pthread_mutex_unlock(&host_lock);
  return found ? found->id : 0;
}

// A number of 4 or 8 bytes, or 0 if the device does not have it. Layouts are little-endian throughout.
static uint64_t number_of(cl_device_id device, cl_uint name) {
  uint64_t value = 0;
  return driver.clGetDeviceInfo(device, name, sizeof value, &value, NULL) ? 0 : value;
}

static char* text_of(cl_device_id device, cl_uint name) {
  char text[1024] = "";
  if (name == CL_PLATFORM_NAME)
    driver.clGetPlatformInfo((cl_platform_id)(uintptr_t)number_of(device, CL_DEVICE_PLATFORM), name, 1023, text, NULL);
  else
    driver.clGetDeviceInfo(device, name, 1023, text, NULL);
  return quoted(text);
}

// The position of a device among those of its platform, which tells equal devices apart across processes.
static int position_of(cl_device_id device) {
  cl_device_id all[256];
  cl_uint count = 0;
  cl_platform_id platform = (cl_platform_id)(uintptr_t)number_of(device, CL_DEVICE_PLATFORM);
  if (driver.clGetDeviceIDs(platform, 0xFFFFFFFF, 256, all, &count)) return 0;
  for (cl_uint at = 0; at < count && at < 256; at++)
    if (all[at] == device) return (int)at;
  return 0;
}

static uint32_t device_id(cl_device_id device) {
  pthread_mutex_lock(&host_lock);
  uint32_t id = (uint32_t)(uintptr_t)map_get(&devices, device);
  bool is_new = !id;
  if (is_new) map_put(&devices, device, (void*)(uintptr_t)(id = new_id()));
  pthread_mutex_unlock(&host_lock);
  if (!is_new) return id;

  cl_device_id parent = (cl_device_id)(uintptr_t)number_of(device, CL_DEVICE_PARENT_DEVICE);
  char* name = text_of(device, CL_DEVICE_NAME);
  char* platform = text_of(device, CL_PLATFORM_NAME);
  char* version = text_of(device, CL_DRIVER_VERSION);
  if (name && platform && version)
    note("device",
         "\"id\": %u, \"parent\": %u, \"position\": %d, \"name\": %s, \"platform\": %s, \"driver\": %s, "
         "\"type\": %" PRIu64 ", \"compute_units\": %" PRIu64 ", \"largest_group\": %" PRIu64
         ", \"local_memory\": %" PRIu64,
         id, parent ? device_id(parent) : 0, position_of(device), name, platform, version,
         number_of(device, CL_DEVICE_TYPE), number_of(device, CL_DEVICE_MAX_COMPUTE_UNITS),
         number_of(device, CL_DEVICE_MAX_WORK_GROUP_SIZE), number_of(device, CL_DEVICE_LOCAL_MEM_SIZE));
  free(name);
  free(platform);
  free(version);
  return id;
}

// A new sub-device may get the handle of one that was released.
static cl_int create_sub_devices(cl_device_id device, const intptr_t* how, cl_uint room, cl_device_id* made,
                                 cl_uint* count_ret) {
  cl_uint count = 0;
  cl_int result = below.clCreateSubDevices(device, how, room, made, &count);
  if (result) return result;
  if (count_ret) *count_ret = count;
  pthread_mutex_lock(&host_lock);
  for (cl_uint at = 0; made && at < count && at < room; at++) map_take(&devices, made[at]);
  pthread_mutex_unlock(&host_lock);
  return result;
}

static size_t length_of(const cl_properties* list) {
  size_t length = 0;
  while (list && list[length]) length += 2;
  return length;
}

static cl_properties value_in(const cl_properties* list, cl_properties key) {
  for (size_t at = 0; at < length_of(list); at += 2)
    if (list[at] == key) return list[at + 1];
  return 0;
}

// `asked` is the program's list, if it gave one.
static void add_queue(cl_command_queue handle, cl_device_id device, cl_bitfield bits, const cl_properties* asked,
                      bool hides_profiling) {
  // Asking for the default device queue again gives the one that exists.
  pthread_mutex_lock(&host_lock);
  queue* known = find_queue(handle);
  bool is_alive = known && known->references > 0;
  if (is_alive) known->references++;
  pthread_mutex_unlock(&host_lock);
  queue* new = is_alive ? NULL : calloc(1, sizeof *new);
  if (!new) return;
  *new = (queue){.id = new_id(), .device = device, .hides_profiling = hides_profiling, .references = 1};
  new->is_out_of_order = bits & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  size_t bytes = (length_of(asked) + 1) * sizeof *asked;
  if (asked && (new->asked = malloc(bytes))) memcpy(new->asked, asked, new->asked_bytes = bytes);
  uint64_t size = value_in(asked, CL_QUEUE_SIZE);
  if (bits & CL_QUEUE_ON_DEVICE && !size) size = number_of(device, CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE);
  note("queue",
       "\"id\": %u, \"device\": %u, \"properties\": %" PRIu64 ", \"priority\": %" PRIu64 ", \"size\": %" PRIu64,
       new->id, device_id(device), bits, value_in(asked, CL_QUEUE_PRIORITY_KHR), size);
  pthread_mutex_lock(&host_lock);
  map_put(&queues, handle, new);
  pthread_mutex_unlock(&host_lock);
}

cl_command_queue create_queue(cl_command_queue (*create)(cl_context, cl_device_id, const cl_properties*, cl_int*),
                              cl_context context, cl_device_id device, const cl_properties* asked, cl_int* error) {
  size_t length = length_of(asked), at = 0;
  cl_bitfield bits = value_in(asked, CL_QUEUE_PROPERTIES);
  cl_properties* changed = bits & CL_QUEUE_PROFILING_ENABLE ? NULL : calloc(length + 3, sizeof *changed);
  cl_command_queue handle = NULL;
  if (changed) {
    if (length) memcpy(changed, asked, length * sizeof *asked);
    while (at < length && changed[at] != CL_QUEUE_PROPERTIES) at += 2;
    changed[at] = CL_QUEUE_PROPERTIES;
    changed[at + 1] = bits | CL_QUEUE_PROFILING_ENABLE;
    handle = create(context, device, changed, error);
    free(changed);
  }
  bool hides_profiling = handle != NULL;
  if (!handle) handle = create(context, device, asked, error);
  if (handle) add_queue(handle, device, bits, asked, hides_profiling);
  return handle;
}

static cl_command_queue create_with_properties(cl_context context, cl_device_id device, const cl_properties* asked,
                                               cl_int* error) {
  return create_queue(below.clCreateCommandQueueWithProperties, context, device, asked, error);
}

static cl_command_queue create_with_bits(cl_context context, cl_device_id device, cl_bitfield bits, cl_int* error) {
  cl_command_queue handle = below.clCreateCommandQueue(context, device, bits | CL_QUEUE_PROFILING_ENABLE, error);
  if (handle) add_queue(handle, device, bits, NULL, !(bits & CL_QUEUE_PROFILING_ENABLE));
  return handle;
}

static cl_int get_queue_info(cl_command_queue handle, QUERY) {
  pthread_mutex_lock(&host_lock);
  const queue* found = find_queue(handle);
  pthread_mutex_unlock(&host_lock);
  if (!found || !found->hides_profiling) return below.clGetCommandQueueInfo(handle, name, size, value, size_ret);
  if (name == CL_QUEUE_PROPERTIES_ARRAY) {
    size_t ignored;
    cl_int result = below.clGetCommandQueueInfo(handle, name, 0, NULL, &ignored);  // older runtimes lack the query
    return result ? result : answer(found->asked, found->asked_bytes, size, value, size_ret);
  }
  cl_int result = below.clGetCommandQueueInfo(handle, name, size, value, size_ret);
  if (!result && name == CL_QUEUE_PROPERTIES && value) *(unsigned char*)value &= ~CL_QUEUE_PROFILING_ENABLE;
  return result;
}

static cl_int retain_queue(cl_command_queue handle) {
  pthread_mutex_lock(&host_lock);
  queue* found = find_queue(handle);
  if (found) found->references++;
  pthread_mutex_unlock(&host_lock);
  return below.clRetainCommandQueue(handle);
}

static cl_int release_queue(cl_command_queue handle) {
  pthread_mutex_lock(&host_lock);
  queue* found = find_queue(handle);
  bool is_last = found && !--found->references;
  pthread_mutex_unlock(&host_lock);
  if (is_last) collect(found);
  cl_int result = below.clReleaseCommandQueue(handle);
  if (is_last) collect(found);  // some runtimes finish the queue as they release it
  return result;
}

static cl_int set_default_queue(cl_context context, cl_device_id device, cl_command_queue queue) {
  call it;
  begin(&it, SET_DEFAULT_QUEUE, queue, 0, NULL, NULL);
  return end(&it, below.clSetDefaultDeviceCommandQueue(context, device, queue));
}

static cl_int flush(cl_command_queue queue) {
  call it;
  begin(&it, FLUSH, queue, 0, NULL, NULL);
  return end(&it, below.clFlush(queue));
}

static cl_int finish(cl_command_queue queue) {
  call it;
  begin(&it, FINISH, queue, 0, NULL, NULL);
  return end(&it, below.clFinish(queue));
}

static cl_int marker(cl_command_queue queue, WAITS_AND_EVENT) {
  ENQUEUE(MARKER, , below.clEnqueueMarkerWithWaitList(queue, PASSED_ON));
}

static cl_int barrier(cl_command_queue queue, WAITS_AND_EVENT) {
  ENQUEUE(BARRIER, , below.clEnqueueBarrierWithWaitList(queue, PASSED_ON));
}

// These three are OpenCL 1.1's. Its barriers have no event, and so no stamps.
static cl_int old_marker(cl_command_queue queue, cl_event* event) {
  call it;
  begin(&it, MARKER, queue, 0, NULL, event);
  return end(&it, below.clEnqueueMarker(queue, event ? &it.event : NULL));
}

static cl_int old_barrier(cl_command_queue queue) {
  call it;
  begin(&it, BARRIER, queue, 0, NULL, NULL);
  return end(&it, below.clEnqueueBarrier(queue));
}

static cl_int old_wait(cl_command_queue queue, cl_uint count, const cl_event* events) {
  call it;
  begin(&it, BARRIER, queue, count, events, NULL);
  return end(&it, below.clEnqueueWaitForEvents(queue, count, events));
}

void install_queues(cl_dispatch* table) {
  table->clCreateSubDevices = create_sub_devices;
  table->clCreateCommandQueue = create_with_bits;
  table->clCreateCommandQueueWithProperties = create_with_properties;
  table->clGetCommandQueueInfo = get_queue_info;
  table->clRetainCommandQueue = retain_queue;
  table->clReleaseCommandQueue = release_queue;
  table->clSetDefaultDeviceCommandQueue = set_default_queue;
  table->clFlush = flush;
  table->clFinish = finish;
  table->clEnqueueMarkerWithWaitList = marker;
  table->clEnqueueBarrierWithWaitList = barrier;
  table->clEnqueueMarker = old_marker;
  table->clEnqueueBarrier = old_barrier;
  table->clEnqueueWaitForEvents = old_wait;
}
