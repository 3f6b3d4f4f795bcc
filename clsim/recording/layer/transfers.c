// Commands that move data: how many bytes, and which way.
#include "host.h"

// A mapping that has not been undone yet. One address may be mapped several times.
typedef struct mapping {
  uint64_t bytes;
  uint8_t flags;  // of the command that will undo it
  struct mapping* earlier;
} mapping;

static map mappings;  // by address

void moves(call* it, uint64_t bytes, uint8_t flags, cl_bool blocking) {
  it->row.bytes = bytes;
  it->row.flags = flags | (blocking ? BLOCKING : 0);
}

uint8_t copy_flags(const void* to, const void* from, uint64_t bytes) {
  uint8_t target = region_flags(to), source = region_flags(from);
  if (target & source & SVM) return SVM;
  if (target & SVM) return SVM | TO_DEVICE | host_flags(from, bytes);
  return SVM | (source & SVM ? TO_HOST | host_flags(to, bytes) : (target | source) & PINNED);
}

// A transfer between a buffer or an image and the host. `flags` has its direction.
static void with_host(call* it, cl_mem memory, const void* host, uint64_t bytes, uint8_t flags, cl_bool blocking) {
  uint64_t since = now();
  uses(it, memory, flags & TO_DEVICE ? bytes : 0);
  moves(it, bytes, flags | host_flags(host, bytes), blocking);
  recorder_time(now() - since);
}

// A copy within the device, or with no `from` a fill.
static void on_device(call* it, cl_mem from, cl_mem to, uint64_t bytes, uint8_t flags) {
  uses(it, from, 0);
  uses(it, to, bytes);
  moves(it, bytes, flags, false);
}

static uint64_t volume(const size_t* region) { return region ? (uint64_t)region[0] * region[1] * region[2] : 0; }

static uint64_t image_bytes(cl_mem image, const size_t* region) {
  size_t element = 0;
  if (image) below.clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof element, &element, NULL);
  return element * volume(region);
}

// ---- Buffers

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                          void* host, WAITS_AND_EVENT) {
  ENQUEUE(READ, with_host(&it, buffer, host, size, TO_HOST, blocking),
          below.clEnqueueReadBuffer(queue, buffer, blocking, offset, size, host, PASSED_ON));
}

static cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                           const void* host, WAITS_AND_EVENT) {
  ENQUEUE(WRITE, with_host(&it, buffer, host, size, TO_DEVICE, blocking),
          below.clEnqueueWriteBuffer(queue, buffer, blocking, offset, size, host, PASSED_ON));
}

static cl_int copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,
                          size_t size, WAITS_AND_EVENT) {
  ENQUEUE(COPY, on_device(&it, from, to, size, 0),
          below.clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, size, PASSED_ON));
}

static cl_int fill_buffer(cl_command_queue queue, cl_mem buffer, const void* pattern, size_t pattern_size,
                          size_t offset, size_t size, WAITS_AND_EVENT) {
  ENQUEUE(FILL, on_device(&it, NULL, buffer, size, 0),
          below.clEnqueueFillBuffer(queue, buffer, pattern, pattern_size, offset, size, PASSED_ON));
}

// The origins, the region and the pitches of a rectangular transfer.
#define RECTANGLE const size_t *a, const size_t *b, const size_t *region, size_t p, size_t q, size_t r, size_t s
#define SAME_RECTANGLE a, b, region, p, q, r, s

static cl_int read_rectangle(cl_command_queue queue, cl_mem buffer, cl_bool blocking, RECTANGLE, void* host,
                             WAITS_AND_EVENT) {
  ENQUEUE(READ, with_host(&it, buffer, host, volume(region), TO_HOST, blocking),
          below.clEnqueueReadBufferRect(queue, buffer, blocking, SAME_RECTANGLE, host, PASSED_ON));
}

static cl_int write_rectangle(cl_command_queue queue, cl_mem buffer, cl_bool blocking, RECTANGLE, const void* host,
                              WAITS_AND_EVENT) {
  ENQUEUE(WRITE, with_host(&it, buffer, host, volume(region), TO_DEVICE, blocking),
          below.clEnqueueWriteBufferRect(queue, buffer, blocking, SAME_RECTANGLE, host, PASSED_ON));
}

static cl_int copy_rectangle(cl_command_queue queue, cl_mem from, cl_mem to, RECTANGLE, WAITS_AND_EVENT) {
  ENQUEUE(COPY, on_device(&it, from, to, volume(region), 0),
          below.clEnqueueCopyBufferRect(queue, from, to, SAME_RECTANGLE, PASSED_ON));
}

void migrates(call* it, uint64_t bytes, cl_bitfield how, uint8_t flags) {
  if (!(how & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)) flags |= how & CL_MIGRATE_MEM_OBJECT_HOST ? TO_HOST : TO_DEVICE;
  moves(it, bytes, flags, false);
}

static cl_int migrate(cl_command_queue queue, cl_uint count, const cl_mem* objects, cl_bitfield how, WAITS_AND_EVENT) {
  call it;
  begin(&it, MIGRATE, queue, wait_count, wait_list, event);
  uint64_t bytes = 0;
  for (cl_uint at = 0; objects && at < count; at++) {
    size_t size = 0;
    if (objects[at]) below.clGetMemObjectInfo(objects[at], CL_MEM_SIZE, sizeof size, &size, NULL);
    if (!(how & CL_MIGRATE_MEM_OBJECT_HOST)) uses(&it, objects[at], size);
    bytes += size;
  }
  migrates(&it, bytes, how, 0);
  return end(&it, below.clEnqueueMigrateMemObjects(queue, count, objects, how, PASSED_ON));
}

// ---- Images

static cl_int read_image(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t* origin,
                         const size_t* region, size_t row, size_t slice, void* host, WAITS_AND_EVENT) {
  ENQUEUE(READ, with_host(&it, image, host, image_bytes(image, region), IMAGE | TO_HOST, blocking),
          below.clEnqueueReadImage(queue, image, blocking, origin, region, row, slice, host, PASSED_ON));
}

static cl_int write_image(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t* origin,
                          const size_t* region, size_t row, size_t slice, const void* host, WAITS_AND_EVENT) {
  ENQUEUE(WRITE, with_host(&it, image, host, image_bytes(image, region), IMAGE | TO_DEVICE, blocking),
          below.clEnqueueWriteImage(queue, image, blocking, origin, region, row, slice, host, PASSED_ON));
}

static cl_int copy_image(cl_command_queue queue, cl_mem from, cl_mem to, const size_t* from_origin,
                         const size_t* to_origin, const size_t* region, WAITS_AND_EVENT) {
  ENQUEUE(COPY, on_device(&it, from, to, image_bytes(from, region), IMAGE),
          below.clEnqueueCopyImage(queue, from, to, from_origin, to_origin, region, PASSED_ON));
}

static cl_int image_to_buffer(cl_command_queue queue, cl_mem image, cl_mem buffer, const size_t* origin,
                              const size_t* region, size_t offset, WAITS_AND_EVENT) {
  ENQUEUE(COPY, on_device(&it, image, buffer, image_bytes(image, region), IMAGE),
          below.clEnqueueCopyImageToBuffer(queue, image, buffer, origin, region, offset, PASSED_ON));
}

static cl_int buffer_to_image(cl_command_queue queue, cl_mem buffer, cl_mem image, size_t offset, const size_t* origin,
                              const size_t* region, WAITS_AND_EVENT) {
  ENQUEUE(COPY, on_device(&it, buffer, image, image_bytes(image, region), IMAGE),
          below.clEnqueueCopyBufferToImage(queue, buffer, image, offset, origin, region, PASSED_ON));
}

static cl_int fill_image(cl_command_queue queue, cl_mem image, const void* colour, const size_t* origin,
                         const size_t* region, WAITS_AND_EVENT) {
  ENQUEUE(FILL, on_device(&it, NULL, image, image_bytes(image, region), IMAGE),
          below.clEnqueueFillImage(queue, image, colour, origin, region, PASSED_ON));
}

// ---- Mappings. One brings the data to the host unless it is to be overwritten, and its end takes written data back.

static void maps(call* it, cl_mem memory, uint64_t bytes, cl_bitfield how, uint8_t flags, cl_bool blocking) {
  bool is_hosts = is_backed_by_host(memory), discards = how & CL_MAP_WRITE_INVALIDATE_REGION;
  bool stays = is_hosts && is_unused(memory) && !discards;  // the data has never left the host
  if (!stays) uses(it, memory, discards ? bytes : 0);
  moves(it, bytes, flags | (is_hosts ? 0 : PINNED) | (stays || discards ? 0 : TO_HOST), blocking);
}

static void* mapped(call* it, void* address, cl_bitfield how, cl_int result, cl_int* error) {
  mapping* new = end(it, result) ? NULL : malloc(sizeof *new);
  if (error) *error = result;
  if (!new) return address;
  bool is_written = how & CL_MAP_WRITE_INVALIDATE_REGION || (how & CL_MAP_WRITE && it->row.flags & TO_HOST);
  *new = (mapping){it->row.bytes, (it->row.flags & (IMAGE | SVM | PINNED)) | (is_written ? TO_DEVICE : 0), NULL};
  if ((it->row.flags & (SVM | PINNED)) == PINNED) add_region(address, it->row.bytes, PINNED);
  pthread_mutex_lock(&host_lock);
  new->earlier = map_get(&mappings, address);
  if (!map_put(&mappings, address, new)) free(new);
  pthread_mutex_unlock(&host_lock);
  return address;
}

static void unmaps(call* it, const void* address) {
  pthread_mutex_lock(&host_lock);
  mapping* found = map_take(&mappings, address);
  if (found && found->earlier) map_put(&mappings, address, found->earlier);
  pthread_mutex_unlock(&host_lock);
  if (!found) return;
  if (!found->earlier && region_flags(address) == PINNED) remove_region(address);
  moves(it, found->bytes, found->flags, false);
  free(found);
}

static void* map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_bitfield how, size_t offset,
                        size_t size, WAITS_AND_EVENT, cl_int* error) {
  call it;
  cl_int result;
  begin(&it, MAP, queue, wait_count, wait_list, event);
  maps(&it, buffer, size, how, 0, blocking);
  void* address = below.clEnqueueMapBuffer(queue, buffer, blocking, how, offset, size, PASSED_ON, &result);
  return mapped(&it, address, how, result, error);
}

static void* map_image(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_bitfield how, const size_t* origin,
                       const size_t* region, size_t* row, size_t* slice, WAITS_AND_EVENT, cl_int* error) {
  call it;
  cl_int result;
  begin(&it, MAP, queue, wait_count, wait_list, event);
  maps(&it, image, image_bytes(image, region), how, IMAGE, blocking);
  void* address = below.clEnqueueMapImage(queue, image, blocking, how, origin, region, row, slice, PASSED_ON, &result);
  return mapped(&it, address, how, result, error);
}

static cl_int unmap(cl_command_queue queue, cl_mem object, void* address, WAITS_AND_EVENT) {
  ENQUEUE(UNMAP, unmaps(&it, address), below.clEnqueueUnmapMemObject(queue, object, address, PASSED_ON));
}

// ---- Shared virtual memory

static void* svm_allocate(cl_context context, cl_bitfield flags, size_t size, cl_uint alignment) {
  call it;
  begin(&it, ALLOCATE, NULL, 0, NULL, NULL);
  return allocated(&it, below.clSVMAlloc(context, flags, size, alignment), size, SVM);
}

static void svm_free(cl_context context, void* address) {
  remove_region(address);
  below.clSVMFree(context, address);
}

static cl_int svm_free_later(cl_command_queue queue, cl_uint count, void** addresses,
                             void (*function)(cl_command_queue, cl_uint, void**, void*), void* data, WAITS_AND_EVENT) {
  for (cl_uint at = 0; addresses && !function && at < count; at++) remove_region(addresses[at]);
  ENQUEUE(OTHER_COMMAND, , below.clEnqueueSVMFree(queue, count, addresses, function, data, PASSED_ON));
}

static cl_int svm_copy(cl_command_queue queue, cl_bool blocking, void* to, const void* from, size_t size,
                       WAITS_AND_EVENT) {
  ENQUEUE(COPY, moves(&it, size, copy_flags(to, from, size), blocking),
          below.clEnqueueSVMMemcpy(queue, blocking, to, from, size, PASSED_ON));
}

static cl_int svm_fill(cl_command_queue queue, void* address, const void* pattern, size_t pattern_size, size_t size,
                       WAITS_AND_EVENT) {
  ENQUEUE(FILL, moves(&it, size, SVM, false),
          below.clEnqueueSVMMemFill(queue, address, pattern, pattern_size, size, PASSED_ON));
}

static cl_int svm_map(cl_command_queue queue, cl_bool blocking, cl_bitfield how, void* address, size_t size,
                      WAITS_AND_EVENT) {
  call it;
  begin(&it, MAP, queue, wait_count, wait_list, event);
  maps(&it, NULL, size, how, SVM, blocking);
  cl_int result = below.clEnqueueSVMMap(queue, blocking, how, address, size, PASSED_ON);
  mapped(&it, address, how, result, NULL);
  return result;
}

static cl_int svm_unmap(cl_command_queue queue, void* address, WAITS_AND_EVENT) {
  ENQUEUE(UNMAP, unmaps(&it, address), below.clEnqueueSVMUnmap(queue, address, PASSED_ON));
}

// A size of 0, or no list of sizes, stands for the whole allocation.
static cl_int svm_migrate(cl_command_queue queue, cl_uint count, const void** addresses, const size_t* sizes,
                          cl_bitfield how, WAITS_AND_EVENT) {
  uint64_t bytes = 0;
  for (cl_uint at = 0; addresses && at < count; at++)
    bytes += sizes && sizes[at] ? sizes[at] : region_bytes(addresses[at]);
  ENQUEUE(MIGRATE, migrates(&it, bytes, how, SVM),
          below.clEnqueueSVMMigrateMem(queue, count, addresses, sizes, how, PASSED_ON));
}

// ---- Objects shared with OpenGL

static cl_int acquire_objects(cl_command_queue queue, cl_uint count, const cl_mem* objects, WAITS_AND_EVENT) {
  ENQUEUE(OTHER_COMMAND, , below.clEnqueueAcquireGLObjects(queue, count, objects, PASSED_ON));
}

static cl_int release_objects(cl_command_queue queue, cl_uint count, const cl_mem* objects, WAITS_AND_EVENT) {
  ENQUEUE(OTHER_COMMAND, , below.clEnqueueReleaseGLObjects(queue, count, objects, PASSED_ON));
}

void install_transfers(cl_dispatch* table) {
  table->clEnqueueReadBuffer = read_buffer;
  table->clEnqueueWriteBuffer = write_buffer;
  table->clEnqueueCopyBuffer = copy_buffer;
  table->clEnqueueFillBuffer = fill_buffer;
  table->clEnqueueReadBufferRect = read_rectangle;
  table->clEnqueueWriteBufferRect = write_rectangle;
  table->clEnqueueCopyBufferRect = copy_rectangle;
  table->clEnqueueMigrateMemObjects = migrate;
  table->clEnqueueReadImage = read_image;
  table->clEnqueueWriteImage = write_image;
  table->clEnqueueCopyImage = copy_image;
  table->clEnqueueCopyImageToBuffer = image_to_buffer;
  table->clEnqueueCopyBufferToImage = buffer_to_image;
  table->clEnqueueFillImage = fill_image;
  table->clEnqueueMapBuffer = map_buffer;
  table->clEnqueueMapImage = map_image;
  table->clEnqueueUnmapMemObject = unmap;
  table->clSVMAlloc = svm_allocate;
  table->clSVMFree = svm_free;
  table->clEnqueueSVMFree = svm_free_later;
  table->clEnqueueSVMMemcpy = svm_copy;
  table->clEnqueueSVMMemFill = svm_fill;
  table->clEnqueueSVMMap = svm_map;
  table->clEnqueueSVMUnmap = svm_unmap;
  table->clEnqueueSVMMigrateMem = svm_migrate;
  table->clEnqueueAcquireGLObjects = acquire_objects;
  table->clEnqueueReleaseGLObjects = release_objects;
}
