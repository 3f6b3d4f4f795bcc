// The functions that instrumented kernels call: at the start and end of each work-group, and around each enqueue.
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "count.h"

// The words of local memory that a group shares with the layer (reporting.py).
typedef struct {
  struct group* group;
  uint64_t* log;  // NULL unless the group is sampled
  uint64_t bundle_bytes, log_room;
  uint64_t* totals;
  uint8_t* marks;
  uint64_t* entries;
  uint64_t entry_room;
  const description* kernel;
  uint64_t launch;  // the hidden argument, or the address of a child's block
  uint64_t dimensions, group_id[3], local_size[3], global_size[3], groups[3];
  uint64_t arguments[];
} exchange;

typedef struct {
  uint32_t dimensions;
  uint64_t offset[3], global_size[3], local_size[3];
} ndrange;

typedef struct pending_call {
  device_call row;
  uint64_t weight;  // the caller's, when it called
  ndrange* range;
  uint64_t key;  // of the launch that it announced, or 0
  struct pending_call* next;
} pending_call;

typedef struct group {
  launch* launch;  // NULL if it is unknown, so that nothing is counted
  const description* kernel;
  uint64_t number;
  size_t items;
  group_log log;
  bool has_log;
  size_t log_bytes;
  uint64_t* entries;  // its atomics and stores to flags
  pending_call *calls, **last_call;
  struct group* next_spare;
  struct {
    uint64_t weights[MOST_ITEMS], signatures[MOST_ITEMS], entries[MOST_ITEMS];
  } totals;  // what each work-item leaves as it ends
} group;

// A sampled group logs at most LOG_ROWS words for each lane, over all its bundles. Any group lists up to MOST_ENTRIES.
enum { LOG_ROWS = 1 << 17, LEAST_ROOM = 1 << 11, MOST_ENTRIES = 1 << 20 };

geometry geometries[MOST_GEOMETRIES];
int geometry_count;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static map waiting;  // from a key to the launches of that key that have groups still to start, oldest first
static __thread group* spare_groups;
static long unfinished_trees, running_launches;
static pid_t counting_process;  // and not one that it forks

static uint64_t host_key(uint32_t command) { return (uint64_t)(command & INT32_MAX) << 1 | 1; }

// A block begins with its size. Children of equal keys are the same code with the same arguments.
static uint64_t child_key(int64_t child, const uint8_t* block, uint32_t dimensions, const uint64_t* global_size) {
  uint64_t hash = mix(1, child);
  for (uint32_t axis = 0; axis < dimensions && axis < 3; axis++) hash = mix(hash, global_size[axis]);
  for (uint32_t at = 0, size = *(const uint32_t*)block; at < size; at++) hash = mix(hash, block[at]);
  return hash << 2 | 2;
}

void* no_memory(void) {
  lacks("Memory ran out while counting, so some work is not counted.");
  return NULL;
}

static launch* announce(tree* of, uint32_t id, uint64_t key) {
  launch* it = calloc(1, sizeof *it + of->memory_count * sizeof *it->usages);
  if (!it) return no_memory();
  *it = (launch){.id = id, .tree = of, .lock = PTHREAD_MUTEX_INITIALIZER, .usages = (usage*)(it + 1), .key = key};
  __atomic_add_fetch(&of->unfinished, 1, __ATOMIC_RELAXED);
  pthread_mutex_lock(&lock);
  launch* last = map_get(&waiting, (void*)key);
  while (last && last->next_alike) last = last->next_alike;
  if (last) last->next_alike = it;
  else if (!map_put(&waiting, (void*)key, it)) no_memory();
  pthread_mutex_unlock(&lock);
  return it;
}

// The caller holds the lock.
static void stop_waiting(launch* it) {
  launch* earlier = map_get(&waiting, (void*)it->key);
  if (earlier == it && it->next_alike) map_put(&waiting, (void*)it->key, it->next_alike);
  else if (earlier == it) map_take(&waiting, (void*)it->key);
  while (earlier && earlier->next_alike != it) earlier = earlier->next_alike;
  if (earlier) earlier->next_alike = it->next_alike;
}

static void finish(launch* it) {
  tree* of = it->tree;
  uint64_t read[of->memory_count];
  bool is_whole = it->id == of->command && !__atomic_load_n(&of->has_children, __ATOMIC_RELAXED);
  if (is_whole) record_footprints(of, read);
  if (it->groups) record_launch(it, is_whole ? read : NULL);
  if (it->groups) __atomic_sub_fetch(&running_launches, 1, __ATOMIC_RELAXED);
  free(it->profiles);
  free(it->place_counts);
  free(it);
  if (__atomic_sub_fetch(&of->unfinished, 1, __ATOMIC_ACQ_REL)) return;
  if (!is_whole) record_footprints(of, read);
  free(of);
  __atomic_sub_fetch(&unfinished_trees, 1, __ATOMIC_RELEASE);
}

// Forgets a launch whose call failed. A child's groups may have been taken for those of an equal one, which then goes.
static void cancel(uint64_t key) {
  pthread_mutex_lock(&lock);
  launch* it = map_get(&waiting, (void*)key);
  while (it && it->next_alike) it = it->next_alike;
  if (it && it->started) it = NULL;
  if (it) stop_waiting(it);
  pthread_mutex_unlock(&lock);
  if (it) finish(it);
}

// A program may exit without waiting for its last kernels, which take longer than it expects. They are waited for
// while any launch runs, since one that has not started may be waiting for something that will never come.
void wait_for_counted_launches(void) {
  enum { PAUSE_US = 10000, MOST_IDLE_PAUSES = 100, MOST_PAUSES = 60000 };
  int pauses = 0;
  for (int idle = 0; getpid() == counting_process && idle < MOST_IDLE_PAUSES && pauses < MOST_PAUSES; pauses++) {
    if (!__atomic_load_n(&unfinished_trees, __ATOMIC_ACQUIRE)) break;
    usleep(PAUSE_US);
    idle = __atomic_load_n(&running_launches, __ATOMIC_RELAXED) ? 0 : idle + 1;
  }
  if (pauses) usleep(5 * PAUSE_US);  // The runtime completes a command a little after its last group.
}

void expect_launch(tree* of) {
  if (announce(of, of->command, host_key(of->command))) __atomic_add_fetch(&unfinished_trees, 1, __ATOMIC_RELAXED);
  else free(of);
}

void forget_launch(uint32_t command) { cancel(host_key(command)); }

size_t open_local_size(size_t global_size) {
  size_t size = 256;
  while (global_size % size) size--;
  return size;
}

// Takes a launch's shape from the first of its groups to start. The caller holds the lock.
static bool set_up(launch* it, const exchange* told) {
  uint64_t groups = told->groups[0] * told->groups[1] * told->groups[2];
  if (!(it->profiles = calloc(groups, sizeof *it->profiles + 1))) return no_memory();
  it->has_started = (uint8_t*)(it->profiles + groups);
  it->groups = groups;
  __atomic_add_fetch(&running_launches, 1, __ATOMIC_RELAXED);
  it->kernel = known_kernel(told->kernel);
  it->dimensions = told->dimensions;
  memcpy(it->global_size, told->global_size, sizeof it->global_size);
  plan_samples(it);
  for (uint32_t at = 0; told->kernel->child < 0 && at < told->kernel->parameters; at++)
    it->tree->memories[at].address = told->arguments[at];
  return true;
}

static void join_launch(group* own, exchange* told, uint64_t key) {
  pthread_mutex_lock(&lock);
  launch* it = map_get(&waiting, (void*)key);
  while (it && it->groups && (own->number >= it->groups || it->has_started[own->number])) it = it->next_alike;
  if (it && (it->groups || set_up(it, told))) {
    own->launch = it;
    it->has_started[own->number] = true;
    for (int axis = 0; axis < 3 && !own->number; axis++) it->local_size[axis] = told->local_size[axis];
    if (++it->started == it->groups) stop_waiting(it);
  }
  told->marks = marks_of(own->launch ? it->tree : NULL);
  pthread_mutex_unlock(&lock);
}

static void* reserve(size_t bytes) {
  void* mapped = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return mapped == MAP_FAILED ? NULL : mapped;
}

static void open_log(group* own, exchange* told) {
  group_log* log = &own->log;
  size_t bundles = (own->items + LOG_LANES - 1) / LOG_LANES, row = LOG_LANES * sizeof *log->words;
  size_t room = LOG_ROWS / bundles > LEAST_ROOM ? LOG_ROWS / bundles : LEAST_ROOM;
  log->items = own->items;
  log->room = room + 4 * told->kernel->most_words;
  // What is not to be logged goes to spare rows after the room.
  log->rows = 1 + told->kernel->blocks + log->room + told->kernel->most_words;
  size_t bytes = bundles * log->rows * row;
  if (bytes > own->log_bytes) {
    if (own->log_bytes) munmap(log->words, own->log_bytes);
    own->log_bytes = (log->words = reserve(2 * bytes)) ? 2 * bytes : 0;
  }
  if (!(own->has_log = own->log_bytes)) return (void)no_memory();
  for (size_t at = 0; at < bundles; at++)
    memset(log->words + at * log->rows * LOG_LANES, 0, (1 + told->kernel->blocks) * row);
  told->log = log->words;
  told->bundle_bytes = log->rows * row;
  told->log_room = log->room * row;
}

static uint64_t begin_group(exchange* told) {
  group* own = spare_groups ? spare_groups : calloc(1, sizeof *own);
  if (own && !own->entries && told->kernel->contends) own->entries = reserve((MOST_ENTRIES + MOST_ITEMS) * sizeof *own->entries);
  if (!own || (told->kernel->contends && !own->entries)) abort();  // The kernel is about to write to them.
  spare_groups = own->next_spare;
  own->launch = NULL;
  own->kernel = told->kernel;
  own->number = told->group_id[0] + told->groups[0] * (told->group_id[1] + told->groups[1] * told->group_id[2]);
  own->items = told->local_size[0] * told->local_size[1] * told->local_size[2];
  own->has_log = false;
  own->calls = NULL;
  own->last_call = &own->calls;
  told->group = own;
  told->totals = own->totals.weights;
  told->entries = own->entries;
  told->entry_room = MOST_ENTRIES / own->items;
  told->log = NULL;
  told->bundle_bytes = told->log_room = 0;
  int32_t child = told->kernel->child;
  uint64_t key = child < 0 ? host_key(told->launch)
                           : child_key(child, (const uint8_t*)told->launch, told->dimensions, told->global_size);
  join_launch(own, told, key);
  if (own->launch && keeps_log(own->launch, own->kernel, own->number)) open_log(own, told);
  return 0;
}

// After a barrier, a work-item's call comes behind the work of all the others.
static void flush_calls(group* own, profile weight) {
  for (pending_call *call = own->calls, *next; call; call = next) {
    next = call->next;
    float later = own->totals.weights[call->row.item] - call->weight;
    float before = own->kernel->has_barrier ? weight.most - later : call->weight;
    call->row.share = weight.most ? before / weight.most : 1;
    record_call(&call->row);
    free(call);
  }
}

static uint64_t end_group(group* own) {
  launch* it = own->launch;
  if (it) {
    profile seen = it->profiles[own->number] = profile_of(own->items, own->totals.weights, own->totals.signatures);
    if (own->kernel->contends)
      add_contention(it, own->number, own->items, own->entries, own->totals.entries, MOST_ENTRIES / own->items);
    if (own->has_log) consider_sample(it, own->kernel, own->number, seen, &own->log);
    flush_calls(own, seen);
    uint64_t groups = it->groups;
    if (__atomic_add_fetch(&it->ended, 1, __ATOMIC_ACQ_REL) == groups) {
      take_extra_samples(it, own->kernel);
      finish(it);
    }
  }
  own->next_spare = spare_groups;
  spare_groups = own;
  return 0;
}

// `caller` has the work-item's number in its low 16 bits, and its weight so far above them.
static pending_call* new_call(group* own, uint64_t caller, uint32_t kind) {
  pending_call* call = own->launch ? calloc(1, sizeof *call) : NULL;
  if (!call) return own->launch ? no_memory() : NULL;
  call->row = (device_call){own->number, .id = new_id(), .parent = own->launch->id, .item = caller & 0xFFFF, .kind = kind};
  call->weight = caller >> 16;
  *own->last_call = call;
  own->last_call = &call->next;
  return call;
}

static pending_call* before_enqueue(group* own, uint64_t caller, int64_t child, uint64_t flags, ndrange* range,
                                    const uint8_t* block) {
  pending_call* call = new_call(own, caller, KERNEL_CALL);
  if (!call) return NULL;
  call->row.flags = flags;
  __atomic_store_n(&own->launch->tree->has_children, true, __ATOMIC_RELAXED);
  call->range = range;
  if ((call->row.leaves_local_size = !range->local_size[0] && range->global_size[0])) {
    range->local_size[0] = open_local_size(range->global_size[0]);
    range->local_size[1] = range->local_size[2] = 1;
  }
  bool is_empty = false;
  for (uint32_t axis = 0; axis < range->dimensions && axis < 3; axis++) is_empty |= !range->global_size[axis];
  call->key = is_empty ? 0 : child_key(child, block, range->dimensions, range->global_size);
  if (call->key) announce(own->launch->tree, call->row.id, call->key);
  return call;
}

// `counts` has the length of the wait list in its low half, and the number of `local_sizes` in its high half.
static uint64_t after_enqueue(pending_call* call, int64_t result, uint64_t counts, const void* const* waits,
                              const void* const* event, const uint64_t* local_sizes) {
  if (!call) return 0;
  if (call->row.leaves_local_size) memset(call->range->local_size, 0, sizeof call->range->local_size);
  for (uint64_t at = 0; at < counts >> 32; at++) call->row.local_bytes += local_sizes[at];
  call->row.result = result;
  if (!result) record_events(call->row.id, counts & UINT32_MAX, waits, event);
  else if (call->key) cancel(call->key);
  return 0;
}

// `event` is what a marker or `create_user_event` has made, the user event that was set to `result`, or the captured one.
static uint64_t after_event_call(group* own, uint64_t caller, int64_t result, uint64_t counts, const void* const* waits,
                                 const void* const* event) {
  uint32_t kind = counts >> 32;
  pending_call* call = new_call(own, caller, kind);
  if (!call) return 0;
  call->row.result = result;
  if (kind == SET_EVENT_CALL || kind == CAPTURE_CALL) record_events(call->row.id, 1, event, NULL);
  else if (!result) record_events(call->row.id, counts & UINT32_MAX, waits, event);
  return 0;
}

bool start_counting(const char* listed) {
  geometry* each = geometries;
  for (int length; geometry_count < MOST_GEOMETRIES; listed += length, each++, geometry_count++)
    if (sscanf(listed, " [%u, %u, %u, %u]%n", &each->warp, &each->sector, &each->line, &each->banks, &length) < 4) break;
    else length += listed[length] == ',';
  counting_process = getpid();
  void* const functions[] = {begin_group, end_group, before_enqueue, after_enqueue, after_event_call};
  return geometry_count && map_marks(functions, sizeof functions / sizeof *functions);
}
