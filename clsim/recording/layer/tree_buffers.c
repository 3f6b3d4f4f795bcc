// The buffers into which twins write their launch trees, and their way into the recording.
//
// Launches that are under way together share a buffer. It is copied out when the last of them is complete, so the
// program never waits for the device on its account. readers/recording/tree_streams.py reads what this file writes.
#include <sys/mman.h>

#include "twins.h"

enum { CALLS, SPANS, NOTES, ROOT_SPANS, TABLES };
enum { UNIT = 16, HEADER_UNITS = 16 };
enum { MIB = 1 << 20, SMALLEST = 4096, TOUCHED = 4 * MIB, LAUNCHES_BEFORE_CHANGE = 16 };
#define UNTIMED 0xffffffffu
#define LARGEST (32ull << 30)

struct table { uint32_t first, capacity, count, held_events; };

// In the stream "trees", this is followed by the used part of each table, unless one has overflowed.
struct heading {
  uint32_t buffer, twin, unused[2];
  struct table tables[TABLES];
};

// A row of the stream "roots": a launch by the host.
struct root_row {
  uint32_t command, buffer, spans, dimensions;
  uint64_t global[3];
  uint32_t local[3], unused;
};

typedef struct tree_buffer {
  twin* twin;
  struct heading heading;
  cl_mem memory;
  char* shared;            // the memory itself, if the device works in the host's
  cl_command_queue queue;  // or else a queue of the recorder's own, to reach it
  uint64_t bytes;
  uint32_t launches, under_way;
} tree_buffer;

static stream trees = {.name = "trees"}, roots = {.name = "roots"};
static pthread_mutex_t output_lock = PTHREAD_MUTEX_INITIALIZER;

static void destroy(tree_buffer* it) {
  if (!it) return;
  if (it->memory) untwinned.clReleaseMemObject(it->memory);
  if (it->queue) untwinned.clReleaseCommandQueue(it->queue);
  if (it->shared) munmap(it->shared, it->bytes);
  free(it);
}

void free_tree_buffers(twin* it) {
  destroy(it->current);
  destroy(it->spare);
}

static bool clear(tree_buffer* it, size_t first, size_t units) {
  const cl_uint zero = 0;
  if (it->shared) memset(it->shared + first * UNIT, 0, units * UNIT);
  return it->shared || !units ||
         !untwinned.clEnqueueFillBuffer(it->queue, it->memory, &zero, 4, first * UNIT, units * UNIT, 0, NULL, NULL);
}

static bool write_header(tree_buffer* it) {
  struct table* tables = it->heading.tables;
  uint32_t each = (uint32_t)((it->bytes / UNIT - HEADER_UNITS) / TABLES / 8 * 8);
  for (uint32_t at = 0; at < TABLES; at++) tables[at] = (struct table){HEADER_UNITS + at * each, each, 0, 0};
  it->launches = 0;
  if (it->shared) return memcpy(it->shared, tables, sizeof it->heading.tables);
  // A blocking write may return before it is done, and would then erase what a twin on another queue has counted.
  return !untwinned.clEnqueueWriteBuffer(it->queue, it->memory, CL_TRUE, 0, sizeof it->heading.tables, tables, 0, 0, 0) &&
         !untwinned.clFinish(it->queue);
}

// Memory of the host takes room only where it is written, so such a buffer is large, and grows by itself.
static tree_buffer* create(twin* owner, uint64_t bytes) {
  tree_buffer* it = calloc(1, sizeof *it);
  if (!it) return NULL;
  *it = (tree_buffer){.twin = owner, .bytes = bytes, .heading.twin = owner->id};
  if (owner->shares_memory) {
    void* memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory != MAP_FAILED) {
      madvise(it->shared = memory, bytes, MADV_HUGEPAGE);
      it->memory = untwinned.clCreateBuffer(owner->context, CL_MEM_USE_HOST_PTR, bytes, memory, NULL);
    }
  } else if ((it->queue = untwinned.clCreateCommandQueue(owner->context, owner->device, 0, NULL))) {
    it->memory = untwinned.clCreateBuffer(owner->context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
  }
  if (!it->memory || (!it->shared && !clear(it, 0, bytes / UNIT)) || !write_header(it)) {
    destroy(it);
    return NULL;
  }
  // A page that is first written by a work-group would count as that group's time.
  for (struct table* table = it->heading.tables; it->shared && table < it->heading.tables + TABLES; table++)
    clear(it, table->first, table->capacity < TOUCHED / UNIT ? table->capacity : TOUCHED / UNIT);
  return it;
}

static tree_buffer* take_buffer(twin* owner) {
  tree_buffer* it = owner->spare;
  owner->spare = NULL;
  for (uint64_t bytes = owner->buffer_bytes; !it && bytes >= SMALLEST; bytes /= 2) it = create(owner, bytes);
  if (!it) return NULL;
  it->heading.buffer = new_id();
  return it;
}

tree_buffer* place_tree(twin_kernel* kernel, cl_uint dimensions, const size_t* global, const size_t* local,
                        cl_mem* memory, cl_uint* spans) {
  struct root_row row = {current_command(), .dimensions = dimensions, .global = {1, 1, 1}};
  double groups = local != NULL;
  for (cl_uint axis = 0; axis < 3; axis++) {
    size_t size = !local ? 0 : axis < dimensions ? local[axis] : 1;
    if (axis < dimensions) row.global[axis] = global[axis];
    row.local[axis] = (uint32_t)size;
    groups *= size ? (double)((row.global[axis] + size - 1) / size) : 0;
  }
  twin* owner = kernel->twin;
  pthread_mutex_lock(&owner->lock);
  // A program that always has a launch under way would fill one buffer for ever.
  tree_buffer* it = owner->current;
  if (!it || (it->launches >= LAUNCHES_BEFORE_CHANGE && it->under_way < it->launches)) it = take_buffer(owner);
  if ((owner->current = it)) {
    struct table* table = &it->heading.tables[ROOT_SPANS];
    double needed = table->count + groups;
    row.buffer = it->heading.buffer;
    row.spans = !groups ? 0 : needed > table->capacity ? UNTIMED : table->first + table->count;
    table->count = needed < 1u << 31 ? (uint32_t)needed : 1u << 31;
    it->launches++;
    it->under_way++;
    retain_twin(owner);
    *memory = it->memory;
    *spans = row.spans;
  }
  pthread_mutex_unlock(&owner->lock);
  if (it) append(&roots, &row, sizeof row);
  return it;
}

static bool copy_out(tree_buffer* it, size_t first, size_t units, void* to) {
  if (it->shared) return memcpy(to, it->shared + first * UNIT, units * UNIT);
  return !units || !untwinned.clEnqueueReadBuffer(it->queue, it->memory, CL_TRUE, first * UNIT, units * UNIT, to, 0, 0, 0);
}

// Writes a buffer's content to the recording, and empties it. Returns the bytes that its launches needed, or 0 if
// it cannot be used again.
static uint64_t drain(tree_buffer* it) {
  struct heading* heading = &it->heading;
  struct table* tables = heading->tables;
  if (!copy_out(it, 0, ROOT_SPANS, tables)) return 0;  // The host counts the last table itself.
  uint64_t most = 0, total = 0;
  for (int at = 0; at < TABLES; at++) {
    if (tables[at].count > most) most = tables[at].count;
    total += tables[at].count;
  }
  uint64_t needed = ((most + 8) * TABLES + HEADER_UNITS) * UNIT;
  if (most > tables->capacity) {
    lacks("The children of %u launch(es) did not fit in the recorder's buffer, and are missing. Record again with "
          "--buffer %lluMiB.", it->launches, (unsigned long long)(2 * needed / MIB + 1));
    return needed;
  }
  char* copy = it->shared ? NULL : malloc(total * UNIT + 1);
  bool is_read = it->shared || copy;
  for (size_t at = 0, done = 0; copy && at < TABLES; done += tables[at++].count)
    is_read &= copy_out(it, tables[at].first, tables[at].count, copy + done * UNIT);
  if (is_read) {
    pthread_mutex_lock(&output_lock);
    append(&trees, heading, sizeof *heading);
    if (copy) append(&trees, copy, total * UNIT);
    for (int at = 0; !copy && at < TABLES; at++)
      append(&trees, it->shared + (size_t)tables[at].first * UNIT, (size_t)tables[at].count * UNIT);
    pthread_mutex_unlock(&output_lock);
  }
  free(copy);
  for (int at = 0; at < TABLES; at++) is_read &= clear(it, tables[at].first, tables[at].count);
  return is_read && write_header(it) ? needed : 0;
}

void tree_is_over(void* data, uint32_t command, cl_int status) {
  (void)command;
  (void)status;
  tree_buffer* it = data;
  twin* owner = it->twin;
  pthread_mutex_lock(&owner->lock);
  bool is_last = !--it->under_way;
  if (is_last && owner->current == it) owner->current = NULL;
  pthread_mutex_unlock(&owner->lock);
  if (is_last) {
    uint64_t needed = drain(it);
    if (!needed) lacks("The recorder's buffer could not be read, so the children of some launches are missing.");
    bool has_room = needed && needed <= it->bytes / 2;
    pthread_mutex_lock(&owner->lock);
    while (owner->buffer_bytes < 2 * needed && owner->buffer_bytes < LARGEST) owner->buffer_bytes *= 2;
    if (has_room && !owner->spare) {
      owner->spare = it;
      it = NULL;
    }
    pthread_mutex_unlock(&owner->lock);
    destroy(it);
  }
  release_twin(owner);
}
