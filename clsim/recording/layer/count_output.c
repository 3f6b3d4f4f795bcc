// The streams in which counts go into the recording. clsim/readers/recording/count_rows.py has the same rows.
#include "count.h"

struct launch_row {
  uint64_t global_size[3], local_bytes;
  uint32_t local_size[3], dimensions;
  uint32_t id, kernel, command, unused;
  double unique_read, unique_written;  // bytes, estimated from the samples
  double scattered_range, busiest_atomics;
};

// More of a launch, as ESTIMATES in count_rows.py has it.
struct estimates_row {
  uint32_t launch;
  float atomic_passes, flag_share, exchanges, exchange_conflict, shared_bytes, sharing;
};

struct sample_row {
  uint64_t group;
  uint32_t launch, items;
  float summed, most, counts[COUNTS];
};

// Consecutive groups of about one profile.
struct run_row {
  uint64_t groups;
  uint32_t launch;
  uint16_t patterns[2];  // in 1,024ths
  float summed, most;
};

struct place_row {
  uint32_t kernel, place;
  float counts[PLACE_KEYS];
};

struct wait_row {
  uint32_t call, awaited;
};

typedef struct counted_kernel {
  uint32_t id, places;
  double recorded_weight, new_weight;
  double place_counts[];  // of the launches since they were last recorded
} counted_kernel;

enum { MOST_RUNS = 4096 };
// What at least one group in this many reads counts wholly as shared, and the rest in proportion.
enum { WIDELY_SHARED = 8 };

static stream launches = {.name = "count_launches"}, estimates = {.name = "count_estimates"};
static stream samples = {.name = "count_samples"}, runs = {.name = "count_runs"}, places = {.name = "count_places"};
static stream calls = {.name = "count_calls"}, waits = {.name = "count_waits"};
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static map kernels;  // from a description's checksum
static map events;   // from a device's event to the latest call that made it

counted_kernel* known_kernel(const description* kernel) {
  const void* key = (void*)((uintptr_t)kernel->operations << 32 | kernel->checksum);
  pthread_mutex_lock(&lock);
  counted_kernel* it = map_get(&kernels, key);
  if (!it && (it = calloc(1, sizeof *it + kernel->places * PLACE_KEYS * sizeof *it->place_counts))) {
    *it = (counted_kernel){.id = new_id(), .places = kernel->places};
    map_put(&kernels, key, it);
    note("counted_kernel", "\"id\": %u, \"facts\": %s", it->id, (const char*)(operations_of(kernel) + kernel->operations));
  }
  pthread_mutex_unlock(&lock);
  return it ? it : no_memory();
}

void record_sample(const launch* of, uint64_t group, profile own, const sample* counted) {
  struct sample_row row = {group, of->id, counted->items, own.summed, own.most, {0}};
  for (int key = 0; key < COUNTS; key++) row.counts[key] = counted->counts[key];
  append(&samples, &row, sizeof row);
}

static bool is_near(double weight, double total, uint64_t count, double tolerance) {
  return weight * count <= tolerance * total && total <= tolerance * weight * count;
}

// Joins neighbours of like patterns whose weights are within a factor of `tolerance`. Returns how many runs that
// gives, and stops once they are more than `room`.
static size_t find_runs(const launch* of, double tolerance, struct run_row* found, size_t room) {
  size_t count = 0;
  for (uint64_t first = 0, end; first < of->groups; first = end) {
    if (count == room) return count + 1;
    double summed = 0, most = 0, reads = 0, writes = 0;
    for (end = first; end < of->groups; end++) {
      const profile* next = &of->profiles[end];
      if (!is_near(next->summed + 1, summed + (end - first), end - first, tolerance) ||
          !is_near(next->most + 1, most + (end - first), end - first, tolerance) ||
          (tolerance < 2 && !has_like_patterns(next->patterns, of->profiles[first].patterns)))
        break;
      summed += next->summed;
      most += next->most;
      reads += next->patterns[0];
      writes += next->patterns[1];
    }
    uint64_t size = end - first;
    found[count++] = (struct run_row){size, of->id, {1024 * reads / size, 1024 * writes / size}, summed / size, most / size};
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
  for (size_t at = 0; at < count; at++) total += (double)found[at].groups * found[at].summed;
  free(found);
  return total;
}

// A kernel's counts by place are recorded whenever they have grown by an eighth, so that many launches take little room.
static void record_places(const launch* ended, double weight) {
  counted_kernel* it = ended->kernel;
  pthread_mutex_lock(&lock);
  for (size_t at = 0; at < it->places * PLACE_KEYS; at++)
    it->place_counts[at] += ended->place_counts[at] * weight / ended->sampled_weight;
  if ((it->new_weight += weight) > it->recorded_weight / 8) {
    for (uint32_t place = 0; place < it->places; place++) {
      struct place_row row = {it->id, place, {0}};
      for (int key = 0; key < PLACE_KEYS; key++) row.counts[key] = it->place_counts[place * PLACE_KEYS + key];
      if (row.counts[ISSUED]) append(&places, &row, sizeof row);
    }
    memset(it->place_counts, 0, it->places * PLACE_KEYS * sizeof *it->place_counts);
    it->recorded_weight += it->new_weight;
    it->new_weight = 0;
  }
  pthread_mutex_unlock(&lock);
}

static double at_most(double bytes, double size) { return size && size < bytes ? size : bytes; }

// If the groups together read a buffer's footprint m times, another group reads the same sector m - 1 times in G - 1.
static void add_sharing(struct estimates_row* row, const usage* used, double scale, double footprint, uint64_t groups) {
  if (groups < 2 || !footprint || used->read * scale <= footprint) return;
  double chance = at_most((used->read * scale / footprint - 1) / (groups - 1), 1), least = 1.0 / WIDELY_SHARED;
  double bytes = used->regular * scale * at_most(chance / least, 1);
  row->shared_bytes += bytes;
  row->sharing += bytes * (chance > least ? chance : least);
}

void record_launch(launch* ended, const uint64_t* read_footprints) {
  contended hot = take_contention(ended);
  if (!ended->kernel) return;
  const tree* of = ended->tree;
  struct launch_row row = {.dimensions = ended->dimensions, .id = ended->id, .kernel = ended->kernel->id};
  row.command = of->command;
  row.local_bytes = ended->id == of->command ? of->local_bytes : 0;
  row.busiest_atomics = hot.busiest_atomics;
  memcpy(row.global_size, ended->global_size, sizeof row.global_size);
  memcpy(row.local_size, ended->local_size, sizeof row.local_size);
  struct estimates_row more = {ended->id, hot.atomics, hot.stores ? hot.busiest_stores / hot.stores : 0, hot.exchanges,
                               hot.conflict, 0, 0};
  double weight = record_runs(ended), scattered = 0;
  double scale = ended->sampled_weight ? weight / ended->sampled_weight : 0;
  if (scale && ended->place_counts) record_places(ended, weight);

  for (uint32_t at = 0; at < of->memory_count; at++) {
    const usage* used = &ended->usages[at];
    const memory* given = &of->memories[at];
    double read = at_most(used->read * scale, given->bytes), written = at_most(used->written * scale, given->bytes);
    row.unique_read += read;
    row.unique_written += written;
    if (!is_marked(given) && read + written) record_estimate(of, at, read, written);
    add_sharing(&more, used, scale, read_footprints && is_marked(given) ? read_footprints[at] : read, ended->groups);
    row.scattered_range += used->scattered * (used->high - used->low);
    scattered += used->scattered;
  }
  row.scattered_range /= scattered ? scattered : 1;
  more.sharing /= more.shared_bytes ? more.shared_bytes : 1;
  append(&estimates, &more, sizeof more);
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
