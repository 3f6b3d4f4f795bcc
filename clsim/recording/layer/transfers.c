// Commands that move data: how many bytes, and which way.
#define _GNU_SOURCE
#include <search.h>

#include "host.h"

// Memory that the runtime has handed to the program: a mapping, or an allocation of shared virtual memory.
typedef struct {
  uintptr_t start;
  uint64_t bytes;
  uint8_t flags;  // PINNED or SVM
} region;

// A mapping that has not been undone yet. One address may be mapped several times.
typedef struct mapping {
  uint64_t bytes;
  uint8_t flags;  // of the command that will undo it
  struct mapping* earlier;
} mapping;

static void* regions;  // a tree of <search.h>
static map mappings;   // by address

static int compare_regions(const void* left, const void* right) {
  const region *a = left, *b = right;
  return a->start + a->bytes <= b->start ? -1 : b->start + b->bytes <= a->start;
}

// The caller holds the lock.
static region* region_at(const void* address) {
  region point = {(uintptr_t)address, 1, 0};
  region** found = tfind(&point, &regions, compare_regions);
  return found ? *found : NULL;
}

void add_region(const void* address, uint64_t bytes, uint8_t flags) {
  region* new = address && bytes ? malloc(sizeof *new) : NULL;
  if (!new) return;
  *new = (region){(uintptr_t)address, bytes, flags};
  pthread_mutex_lock(&host_lock);
  region** found = tsearch(new, &regions, compare_regions);
  bool is_added = found && *found == new;
  pthread_mutex_unlock(&host_lock);
  if (!is_added) free(new);
}

void remove_region(const void* address) {
  pthread_mutex_lock(&host_lock);
  region* found = region_at(address);
  if (found) tdelete(found, &regions, compare_regions);
  pthread_mutex_unlock(&host_lock);
  free(found);
}

static uint8_t flags_at(const void* address) {
  pthread_mutex_lock(&host_lock);
  region* found = region_at(address);
  uint8_t flags = found ? found->flags : 0;
  pthread_mutex_unlock(&host_lock);
  return flags;
}

void moves(call* it, uint64_t bytes, uint8_t flags, cl_bool blocking) {
  it->row.bytes = bytes;
  it->row.flags = flags | (blocking ? BLOCKING : 0);
}

uint8_t copy_flags(const void* to, const void* from) {
  uint8_t target = flags_at(to), source = flags_at(from);
  if (target & source & SVM) return SVM;
  return SVM | (target & SVM ? TO_DEVICE : source & SVM ? TO_HOST : 0) | ((target | source) & PINNED);
}

static uint8_t to_host(const void* address) { return TO_HOST | (flags_at(address) ? PINNED : 0); }
static uint8_t from_host(const void* address) { return TO_DEVICE | (flags_at(address) ? PINNED : 0); }

static uint64_t volume(const size_t* region) { return region ? (uint64_t)region[0] * region[1] * region[2] : 0; }

static uint64_t image_bytes(cl_mem image, const size_t* region) {
  size_t element = 0;
  if (image) below.clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof element, &element, NULL);
  return element * volume(region);
}

// ---- Buffers

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                          void* host, WAITS_AND_EVENT) {
  ENQUEUE(READ, moves(&it, size, to_host(host), blocking),
          below.clEnqueueReadBuffer(queue, buffer, blocking, offset, size, host, PASSED_ON));
}

static cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                           const void* host, WAITS_AND_EVENT) {
  ENQUEUE(WRITE, moves(&it, size, from_host(host), blocking),
          below.clEnqueueWriteBuffer(queue, buffer, blocking, offset, size, host, PASSED_ON));
}

static cl_int copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,
                          size_t size, WAITS_AND_EVENT) {
  ENQUEUE(COPY, moves(&it, size, 0, false),
          below.clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, size, PASSED_ON));
}

static cl_int fill_buffer(cl_command_queue queue, cl_mem buffer, const void* pattern, size_t pattern_size,
                          size_t offset, size_t size, WAITS_AND_EVENT) {
  ENQUEUE(FILL, moves(&it, size, 0, false),
          below.clEnqueueFillBuffer(queue, buffer, pattern, pattern_size, offset, size, PASSED_ON));
}

// The origins, the region and the pitches of a rectangular transfer.
#define RECTANGLE const size_t *a, const size_t *b, const size_t *region, size_t p, size_t q, size_t r, size_t s
#define SAME_RECTANGLE a, b, region, p, q, r, s

static cl_int read_rectangle(cl_command_queue queue, cl_mem buffer, cl_bool blocking, RECTANGLE, void* host,
                             WAITS_AND_EVENT) {
  ENQUEUE(READ, moves(&it, volume(region), to_host(host), blocking),
          below.clEnqueueReadBufferRect(queue, buffer, blocking, SAME_RECTANGLE, host, PASSED_ON));
}

static cl_int write_rectangle(cl_command_queue queue, cl_mem buffer, cl_bool blocking, RECTANGLE, const void* host,
                              WAITS_AND_EVENT) {
  ENQUEUE(WRITE, moves(&it, volume(region), from_host(host), blocking),
          below.clEnqueueWriteBufferRect(queue, buffer, blocking, SAME_RECTANGLE, host, PASSED_ON));
}

static cl_int copy_rectangle(cl_command_queue queue, cl_mem from, cl_mem to, RECTANGLE, WAITS_AND_EVENT) {
  ENQUEUE(COPY, moves(&it, volume(region), 0, false),
          below.clEnqueueCopyBufferRect(queue, from, to, SAME_RECTANGLE, PASSED_ON));
}

static void migrates(call* it, uint64_t bytes, cl_bitfield how, uint8_t flags) {
  if (!(how & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)) flags |= how & CL_MIGRATE_MEM_OBJECT_HOST ? TO_HOST : TO_DEVICE;
  moves(it, bytes, flags, false);
}

static cl_int migrate(cl_command_queue queue, cl_uint count, const cl_mem* objects, cl_bitfield how, WAITS_AND_EVENT) {
  uint64_t bytes = 0;
  for (cl_uint at = 0; objects && at < count; at++) {
    size_t size = 0;
    if (objects[at]) below.clGetMemObjectInfo(objects[at], CL_MEM_SIZE, sizeof size, &size, NULL);
    bytes += size;
  }
  ENQUEUE(MIGRATE, migrates(&it, bytes, how, 0),
          below.clEnqueueMigrateMemObjects(queue, count, objects, how, PASSED_ON));
}

// ---- Images

static cl_int read_image(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t* origin,
                         const size_t* region, size_t row, size_t slice, void* host, WAITS_AND_EVENT) {
  ENQUEUE(READ, moves(&it, image_bytes(image, region), IMAGE | to_host(host), blocking),
          below.clEnqueueReadImage(queue, image, blocking, origin, region, row, slice, host, PASSED_ON));
}

static cl_int write_image(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t* origin,
                          const size_t* region, size_t row, size_t slice, const void* host, WAITS_AND_EVENT) {
  ENQUEUE(WRITE, moves(&it, image_bytes(image, region), IMAGE | from_host(host), blocking),
          below.clEnqueueWriteImage(queue, image, blocking, origin, region, row, slice, host, PASSED_ON));
}

static cl_int copy_image(cl_command_queue queue, cl_mem from, cl_mem to, const size_t* from_origin,
                         const size_t* to_origin, const size_t* region, WAITS_AND_EVENT) {
  ENQUEUE(COPY, moves(&it, image_bytes(from, region), IMAGE, false),
          below.clEnqueueCopyImage(queue, from, to, from_origin, to_origin, region, PASSED_ON));
}

static cl_int image_to_buffer(cl_command_queue queue, cl_mem image, cl_mem buffer, const size_t* origin,
                              const size_t* region, size_t offset, WAITS_AND_EVENT) {
  ENQUEUE(COPY, moves(&it, image_bytes(image, region), IMAGE, false),
          below.clEnqueueCopyImageToBuffer(queue, image, buffer, origin, region, offset, PASSED_ON));
}

static cl_int buffer_to_image(cl_command_queue queue, cl_mem buffer, cl_mem image, size_t offset, const size_t* origin,
                              const size_t* region, WAITS_AND_EVENT) {
  ENQUEUE(COPY, moves(&it, image_bytes(image, region), IMAGE, false),
          below.clEnqueueCopyBufferToImage(queue, buffer, image, offset, origin, region, PASSED_ON));
}

static cl_int fill_image(cl_command_queue queue, cl_mem image, const void* colour, const size_t* origin,
                         const size_t* region, WAITS_AND_EVENT) {
  ENQUEUE(FILL, moves(&it, image_bytes(image, region), IMAGE, false),
          below.clEnqueueFillImage(queue, image, colour, origin, region, PASSED_ON));
}

// ---- Mappings. One brings the data to the host unless it is to be overwritten, and its end takes written data back.

static void maps(call* it, uint64_t bytes, cl_bitfield how, uint8_t flags, cl_bool blocking) {
  moves(it, bytes, flags | PINNED | (how & CL_MAP_WRITE_INVALIDATE_REGION ? 0 : TO_HOST), blocking);
}

static void* mapped(call* it, void* address, cl_bitfield how, cl_int result, cl_int* error) {
  mapping* new = end(it, result) ? NULL : malloc(sizeof *new);
  if (error) *error = result;
  if (!new) return address;
  bool is_written = how & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION);
  *new = (mapping){it->row.bytes, (it->row.flags & (IMAGE | SVM | PINNED)) | (is_written ? TO_DEVICE : 0), NULL};
  if (!(it->row.flags & SVM)) add_region(address, it->row.bytes, PINNED);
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
  if (!found->earlier && flags_at(address) == PINNED) remove_region(address);
  moves(it, found->bytes, found->flags, false);
  free(found);
}

static void* map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_bitfield how, size_t offset,
                        size_t size, WAITS_AND_EVENT, cl_int* error) {
  call it;
  cl_int result;
  begin(&it, MAP, queue, wait_count, wait_list, event);
  maps(&it, size, how, 0, blocking);
  void* address = below.clEnqueueMapBuffer(queue, buffer, blocking, how, offset, size, PASSED_ON, &result);
  return mapped(&it, address, how, result, error);
}

static void* map_image(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_bitfield how, const size_t* origin,
                       const size_t* region, size_t* row, size_t* slice, WAITS_AND_EVENT, cl_int* error) {
  call it;
  cl_int result;
  begin(&it, MAP, queue, wait_count, wait_list, event);
  maps(&it, image_bytes(image, region), how, IMAGE, blocking);
  void* address = below.clEnqueueMapImage(queue, image, blocking, how, origin, region, row, slice, PASSED_ON, &result);
  return mapped(&it, address, how, result, error);
}

static cl_int unmap(cl_command_queue queue, cl_mem object, void* address, WAITS_AND_EVENT) {
  ENQUEUE(UNMAP, unmaps(&it, address), below.clEnqueueUnmapMemObject(queue, object, address, PASSED_ON));
}

// ---- Shared virtual memory

static void* svm_allocate(cl_context context, cl_bitfield flags, size_t size, cl_uint alignment) {
  void* address = below.clSVMAlloc(context, flags, size, alignment);
  add_region(address, size, SVM);
  return address;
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
  ENQUEUE(COPY, moves(&it, size, copy_flags(to, from), blocking),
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
  maps(&it, size, how, SVM, blocking);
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
  pthread_mutex_lock(&host_lock);
  for (cl_uint at = 0; addresses && at < count; at++) {
    region* whole = region_at(addresses[at]);
    bytes += sizes && sizes[at] ? sizes[at] : whole ? whole->bytes : 0;
  }
  pthread_mutex_unlock(&host_lock);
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
