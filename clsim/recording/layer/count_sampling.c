// Which work-groups are replayed: a stratified sample, and any that turn out unlike it in weight or in addresses.
//
// Groups run in any order, and no choice here depends on that. So two runs of a program give the same counts.
#include "count.h"

enum { GROUPS_PER_SAMPLE = 64, PATTERN_PAIRS = 32, MOST_KINDS = 48 };
static const float LIKE_PATTERNS = 1.5;  // as in count_launches.py

// The groups of about one weight and pattern, with the log of the heaviest. It has none if one of them was chosen.
typedef struct group_kind {
  uint32_t key;  // greater for a heavier kind
  uint64_t group;
  profile own;
  group_log log;
} group_kind;

void plan_samples(launch* of) {
  of->strata = of->groups / GROUPS_PER_SAMPLE < MOST_STRATA ? 1 + of->groups / GROUPS_PER_SAMPLE : MOST_STRATA;
  if (!(of->kinds = calloc(of->groups < MOST_KINDS ? of->groups : MOST_KINDS, sizeof *of->kinds))) no_memory();
}

// The first group is sampled, and one at random from each of `strata` equal parts of the rest.
static bool is_chosen(const launch* it, uint64_t number) {
  if (!number) return true;
  uint64_t stratum = (number - 1) * it->strata / (it->groups - 1);
  uint64_t first = (stratum * (it->groups - 1) + it->strata - 1) / it->strata;
  uint64_t end = ((stratum + 1) * (it->groups - 1) + it->strata - 1) / it->strata;
  return number - 1 == first + mix(mix(1, stratum), it->groups) % (end - first);
}

// A group turns out unusual only once it has run, and a log makes it slower. One slow group can set a launch's time, so
// all keep a log where data decides how long loops run. Otherwise the last does, and a seventh of the others: by steps
// of the golden ratio, which hit one of any eight neighbours, and every column of a range alike.
bool keeps_log(const launch* of, const description* kernel, uint64_t group) {
  bool is_small = of->groups < GROUPS_PER_SAMPLE && kernel->child < 0;
  bool is_hit = group * 0x9E3779B97F4A7C15ull < 0.146 * 0x1p64;
  return kernel->has_open_loop || is_small || is_hit || group + 1 == of->groups || is_chosen(of, group);
}

// A work-item's signature has the sum of the offsets that it read in its low half, and of those that it wrote above.
profile profile_of(size_t items, const uint64_t* weights, const uint64_t* signatures) {
  uint64_t summed = 0, most = 0;
  for (size_t first = 0; first < items; first += LOG_LANES) {
    uint64_t busiest = 0;
    size_t end = first + LOG_LANES < items ? first + LOG_LANES : items;
    for (size_t item = first; item < end; item++) busiest = weights[item] > busiest ? weights[item] : busiest;
    summed += busiest;
    most = busiest > most ? busiest : most;
  }
  profile found = {summed, most, {0}};
  size_t step = items / PATTERN_PAIRS | 1, pairs = (items - 1 + step - 1) / step;
  for (size_t item = 1; item < items; item += step)
    for (int half = 0; half < 2; half++) {
      float distance = (int32_t)((signatures[item] >> 32 * half) - (signatures[item - 1] >> 32 * half));
      found.patterns[half] += rough_log2(1 + __builtin_fabsf(distance)) / pairs;
    }
  return found;
}

bool has_like_patterns(const float one[2], const float other[2]) {
  return __builtin_fabsf(one[0] - other[0]) + __builtin_fabsf(one[1] - other[1]) <= LIKE_PATTERNS;
}

static void add_to_launch(launch* of, const description* kernel, profile own, const sample* counted) {
  size_t count = kernel->places * PLACE_KEYS;
  pthread_mutex_lock(&of->lock);
  of->sampled[of->samples++] = own;
  of->sampled_weight += own.summed;
  for (uint32_t at = 0; at < of->tree->memory_count; at++) {
    usage *all = &of->usages[at], *added = &counted->usages[at];
    if (added->scattered && (!all->scattered || added->low < all->low)) all->low = added->low;
    if (added->high > all->high) all->high = added->high;
    all->read += added->read;
    all->regular += added->regular;
    all->written += added->written;
    all->scattered += added->scattered;
  }
  if (!of->place_counts) of->place_counts = calloc(count, sizeof *of->place_counts);
  for (size_t at = 0; of->place_counts && at < count; at++) of->place_counts[at] += counted->place_counts[at];
  pthread_mutex_unlock(&of->lock);
}

static void count_sample(launch* of, const description* kernel, uint64_t group, profile own, const group_log* log) {
  for (int number = 0; number < geometry_count; number++) {
    sample counted = {.launch = of, .shape = geometries[number], .items = log->items};
    counted.usages = calloc(of->tree->memory_count, sizeof *counted.usages);
    counted.place_counts = calloc(kernel->places * PLACE_KEYS, sizeof *counted.place_counts);
    counted.has_failed = !counted.usages || !counted.place_counts;
    if (!counted.has_failed) replay(&counted, kernel, log);
    for (const usage* used = counted.usages; used && used < counted.usages + of->tree->memory_count; used++) {
      counted.counts[SCATTERED] += used->scattered;
      counted.counts[SCATTERED_SPANS] += used->scattered * (used->high - used->low);
    }
    counted.counts[GEOMETRY] = number;
    counted.counts[IS_EXTRA] = !is_chosen(of, group);
    counted.counts[READ_PATTERN] = own.patterns[0];
    counted.counts[WRITE_PATTERN] = own.patterns[1];
    if (counted.has_failed) no_memory();
    else record_sample(of, group, own, &counted);
    if (!counted.has_failed && !number) add_to_launch(of, kernel, own, &counted);
    free(counted.usages);
    free(counted.place_counts);
    free_cache(counted.cache);
  }
}

// A copy without the rows that no work-item has filled.
static group_log copy_of(const group_log* log, const description* kernel) {
  size_t bundles = (log->items + LOG_LANES - 1) / LOG_LANES, row = LOG_LANES * sizeof *log->words, longest = 0;
  for (size_t item = 0; item < log->items; item++) {
    uint64_t bytes = log->words[item / LOG_LANES * log->rows * LOG_LANES + item % LOG_LANES];
    longest = bytes > longest ? bytes : longest;
  }
  group_log copy = {NULL, 1 + kernel->blocks + longest / row, log->room, log->items};
  if (!(copy.words = malloc(bundles * copy.rows * row))) no_memory();
  for (size_t at = 0; copy.words && at < bundles; at++)
    memcpy(copy.words + at * copy.rows * LOG_LANES, log->words + at * log->rows * LOG_LANES, copy.rows * row);
  return copy;
}

// The kind of a group. Only the heaviest kinds are kept, so it may be NULL. The caller holds the lock.
static group_kind* kind_of(launch* of, profile own) {
  uint32_t key = 1 + (uint32_t)rough_log2(1 + own.summed);
  for (int half = 0; half < 2; half++) key = key << 8 | (uint8_t)(2 * own.patterns[half] / LIKE_PATTERNS);
  group_kind* lightest = of->kinds;
  for (group_kind* each = of->kinds; each < of->kinds + of->kind_count; each++) {
    if (each->key == key) return each;
    lightest = each->key < lightest->key ? each : lightest;
  }
  group_kind* new = of->kind_count < MOST_KINDS ? &of->kinds[of->kind_count++] : lightest;
  if (new->key > key) return NULL;
  free(new->log.words);
  *new = (group_kind){key, .own.summed = -1};
  return new;
}

void consider_sample(launch* of, const description* kernel, uint64_t group, profile own, const group_log* log) {
  bool chosen = is_chosen(of, group);
  pthread_mutex_lock(&of->lock);
  group_kind* kind = of->kinds ? kind_of(of, own) : NULL;
  if (kind && (chosen || own.summed > kind->own.summed || (own.summed == kind->own.summed && group < kind->group))) {
    free(kind->log.words);
    *kind = chosen ? (group_kind){kind->key, .own.summed = __builtin_inff()}
                   : (group_kind){kind->key, group, own, copy_of(log, kernel)};
  }
  pthread_mutex_unlock(&of->lock);
  if (chosen) count_sample(of, kernel, group, own, log);
}

// A group that is far heavier than all samples of its patterns may have another mix of work. So may one that is far
// lighter than an extra sample, which are those after the first `chosen`.
static bool stands_out(const launch* of, uint32_t chosen, profile own) {
  for (uint32_t at = 0; at < of->samples; at++) {
    const profile* each = &of->sampled[at];
    bool weighs_alike = own.summed <= 2 * each->summed && (at < chosen || each->summed <= 2 * own.summed);
    if (weighs_alike && has_like_patterns(own.patterns, each->patterns)) return false;
  }
  return true;
}

static int heaviest_first(const void* one, const void* other) {
  return (int)((const group_kind*)other)->key - (int)((const group_kind*)one)->key;
}

void take_extra_samples(launch* of, const description* kernel) {
  uint32_t chosen = of->samples;
  if (of->kinds) qsort(of->kinds, of->kind_count, sizeof *of->kinds, heaviest_first);
  for (group_kind* each = of->kinds; each && each < of->kinds + of->kind_count; each++) {
    if (each->log.words && of->samples < chosen + MOST_EXTRA_SAMPLES && stands_out(of, chosen, each->own))
      count_sample(of, kernel, each->group, each->own, &each->log);
    free(each->log.words);
  }
  free(of->kinds);
}
