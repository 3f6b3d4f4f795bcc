// The streams in which counts go into the recording. clsim/readers/recording/count_rows.py has the same rows.
#include "count.h"

struct launch_row {
  uint64_t global_size[3], local_bytes;
  uint32_t local_size[3], dimensions;
  uint32_t id, kernel, command, unused;
  double unique_read, unique_written;  // bytes, estimated from the samples
  double scattered_range, busiest_atomics;
};

struct sample_row {
  uint64_t group;
  uint32_t launch, items;
  group_weight weight;
  float counts[COUNTS];
};

// Consecutive groups of about one weight.
struct run_row {
  uint64_t groups;
  uint32_t launch, unused;
  group_weight mean;
};

struct wait_row {
  uint32_t call, awaited;
};

// The atomics of a launch's samples on one block of memory.
typedef struct {
  uint64_t block;
  double passes;
  uint32_t samples, last_sample;
} contention;

enum { MOST_RUNS = 4096, CONTENDED_BYTES = 512 };

static stream launches = {.name = "count_launches"}, samples = {.name = "count_samples"};
static stream runs = {.name = "count_runs"}, calls = {.name = "count_calls"}, waits = {.name = "count_waits"};
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static map kernels;  // from a description's checksum to its number
static map events;   // from a device's event to the latest call that made it

uint32_t kernel_number(const description* kernel) {
  const void* key = (void*)((uintptr_t)kernel->operations << 32 | kernel->checksum);
  pthread_mutex_lock(&lock);
  uint32_t number = (uintptr_t)map_get(&kernels, key);
  if (!number) {
    map_put(&kernels, key, (void*)(uintptr_t)(number = new_id()));
    note("counted_kernel", "\"id\": %u, \"facts\": %s", number, (const char*)(operations_of(kernel) + kernel->operations));
  }
  pthread_mutex_unlock(&lock);
  return number;
}

static void add_atomics(launch* of, const line* touched, double scale) {
  uint64_t block = (touched->number - 1) * LINE / CONTENDED_BYTES + 1;
  size_t place = (uintptr_t)map_get(&of->contended, (void*)block);
  if (!place) {
    place = of->contended.count + 1;
    if (!(place & (place - 1))) {
      contention* larger = realloc(of->contentions, 2 * place * sizeof *larger);
      if (!larger) return;
      of->contentions = larger;
    }
    if (!map_put(&of->contended, (void*)block, (void*)place)) return;
    ((contention*)of->contentions)[place - 1] = (contention){.block = block};
  }
  contention* it = (contention*)of->contentions + place - 1;
  it->passes += touched->atomic_passes * scale;
  it->samples += it->last_sample != of->samples;
  it->last_sample = of->samples;
}

void record_sample(launch* of, uint64_t group, size_t items, group_weight weight, sample* counted, double scale) {
  struct sample_row row = {group, of->id, items, weight, {0}};
  for (int key = 0; key < COUNTS; key++) row.counts[key] = counted->counts[key] * scale;
  append(&samples, &row, sizeof row);

  pthread_mutex_lock(&of->lock);
  of->samples++;
  of->sampled_weight += weight.summed;
  if (weight.summed > of->heaviest_sample) __atomic_store(&of->heaviest_sample, &weight.summed, __ATOMIC_RELAXED);
  for (uint32_t at = 0; at < of->tree->memory_count; at++) {
    usage *all = &of->usages[at], *own = &counted->usages[at];
    if (own->scattered && (!all->scattered || own->low < all->low)) all->low = own->low;
    if (own->high > all->high) all->high = own->high;
    all->read += own->read * scale;
    all->written += own->written * scale;
    all->scattered += own->scattered * scale;
  }
  for (const line* each = counted->lines; each < counted->lines + counted->line_capacity; each++)
    if (each->atomic_passes) add_atomics(of, each, scale);
  pthread_mutex_unlock(&of->lock);
}

static bool is_near(double weight, double total, uint64_t count, double tolerance) {
  return weight * count <= tolerance * total && total <= tolerance * weight * count;
}

// Joins neighbours whose weights are within a factor of `tolerance`. Returns how many runs that gives, and stops
// once they are more than `room`.
static size_t find_runs(const launch* of, double tolerance, struct run_row* found, size_t room) {
  size_t count = 0;
  for (uint64_t first = 0, end; first < of->groups; first = end) {
    if (count == room) return count + 1;
    double summed = 0, most = 0;
    for (end = first; end < of->groups; end++) {
      group_weight next = of->weights[end];
      if (!is_near(next.summed + 1, summed + (end - first), end - first, tolerance) ||
          !is_near(next.most + 1, most + (end - first), end - first, tolerance))
        break;
      summed += next.summed;
      most += next.most;
    }
    found[count++] = (struct run_row){end - first, of->id, 0, {summed / (end - first), most / (end - first)}};
  }
  return count;
}

// Returns the weight of the whole launch.
static double record_runs(const launch* of) {
  size_t room = of->groups < MOST_RUNS ? of->groups : MOST_RUNS, count;
  struct run_row* found = malloc(room * sizeof *found);
  if (!found) return 0;
  for (double tolerance = 1.04; (count = find_runs(of, tolerance, found, room)) > room;) tolerance *= tolerance;
  append(&runs, found, count * sizeof *found);
  double total = 0;
  for (size_t at = 0; at < count; at++) total += (double)found[at].groups * found[at].mean.summed;
  free(found);
  return total;
}

static double at_most(double bytes, uint64_t size) { return size && size < bytes ? size : bytes; }

void record_launch(launch* ended) {
  const tree* of = ended->tree;
  struct launch_row row = {.dimensions = ended->dimensions, .id = ended->id, .kernel = ended->kernel};
  row.command = of->command;
  row.local_bytes = ended->id == of->command ? of->local_bytes : 0;
  memcpy(row.global_size, ended->global_size, sizeof row.global_size);
  memcpy(row.local_size, ended->local_size, sizeof row.local_size);
  double weight = record_runs(ended), scattered = 0;
  double scale = ended->sampled_weight ? weight / ended->sampled_weight : 0;

  for (uint32_t at = 0; at < of->memory_count; at++) {
    const usage* used = &ended->usages[at];
    double read = at_most(used->read * scale, of->memories[at].bytes);
    double written = at_most(used->written * scale, of->memories[at].bytes);
    row.unique_read += read;
    row.unique_written += written;
    if (!is_marked(&of->memories[at]) && read + written) record_estimate(of, at, read, written);
    row.scattered_range += used->scattered * (used->high - used->low);
    scattered += used->scattered;
  }
  row.scattered_range /= scattered ? scattered : 1;

  // Only a block that most samples update is taken to be updated by the groups in between too.
  const contention* blocks = ended->contentions;
  for (size_t at = 0; at < ended->contended.count; at++) {
    bool is_common = blocks[at].samples >= 2 && 2 * blocks[at].samples >= ended->samples;
    double passes = blocks[at].passes * (is_common ? scale : 1);
    row.busiest_atomics = passes > row.busiest_atomics ? passes : row.busiest_atomics;
  }
  free(ended->contentions);
  free(ended->contended.slots);
  append(&launches, &row, sizeof row);
}

void record_call(const device_call* call) { append(&calls, call, sizeof *call); }

void record_events(uint32_t id, size_t count, const void* const* awaited, const void* const* made) {
  pthread_mutex_lock(&lock);
  for (size_t at = 0; awaited && at < count; at++) {
    struct wait_row row = {id, (uintptr_t)map_get(&events, awaited[at])};
    append(&waits, &row, sizeof row);
  }
  if (made) map_put(&events, *made, (void*)(uintptr_t)id);
  pthread_mutex_unlock(&lock);
}
