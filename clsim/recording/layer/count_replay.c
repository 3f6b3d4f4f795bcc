// Replaying the logs of a sampled work-group as warps.
//
// A warp runs the earliest block that any of its work-items has reached, with those work-items. Each value remembers
// the longest path of dependences that leads to it. The warps take turns, as they stall.
//
// A work-item logs only the first turns of a long loop, and counts all its visits. So a replayed visit to a block
// stands for as many as were made for each that was logged.
#include "count.h"

enum { MOST_IN_FLIGHT = 64, WIDEST_WINDOW = 64, CLOSE_LINES = 4 };

typedef struct {
  float time, chain, load_waits, miss_waits, reread_waits, local_waits, calls;
} path;

typedef struct {
  uint32_t number;
  int width;
  const uint64_t *next[MOST_LANES], *end[MOST_LANES];  // each work-item's next block in the log, and the log's end
  uint64_t turn[MOST_LANES];                           // the lowest goes next
  uint8_t lanes[MOST_LANES];                           // the work-items in the current block
  int lane_count;
  uint32_t block, next_operation, next_word;
  float scale, *scales;  // of the current visit, and of each block
  int joined_turns;      // how many more turns of the loop the assembler has joined to the one before
  bool is_joined, is_retrying, is_at_barrier, has_ended;
  int lines_until_apart;  // after so many more, a store to a flag no longer follows the last one closely
  double issued;  // since the last barrier
  path floor;     // no instruction can start earlier
  path latest;    // the latest start so far
  path* values;
  path arrivals[MOST_IN_FLIGHT];  // a ring of the loads in flight
  uint8_t arriving_words[MOST_IN_FLIGHT];
  uint32_t oldest_load, loads, words_in_flight;
  path starts[WIDEST_WINDOW];  // a ring: the latest start up to each of the last instructions
  uint32_t started;
} warp;

// For each block, the visits by warps and by work-items, and those that are joined to the next.
typedef struct {
  double warps, lanes, joined;
} visits;

typedef struct {
  sample* sample;
  const description* kernel;
  visits* visits;
} replaying;

static const uint64_t NEVER = UINT64_MAX, REPEATS = 1ull << 32;

static inline const path* later(const path* one, const path* other) { return other->time > one->time ? other : one; }

// Work-items that repeat a loop wait at its end, and an inner loop that ends there too repeats first.
static uint64_t turn_of(const block* blocks, uint32_t from, uint32_t to) {
  return to > from ? (uint64_t)to << 33 : ((uint64_t)blocks[to].loop_end << 33) + REPEATS + ~to;
}

// A compiler unrolls a short loop further than it was here, so a turn is joined with the next if enough follow.
static void join_turns(warp* w, const block* entered) {
  w->is_joined = entered->joins > 1 && w->joined_turns;
  w->joined_turns = w->is_joined ? w->joined_turns - 1 : 0;
  if (w->is_joined || entered->joins == 1) return;
  for (int at = 0; at < w->lane_count && !w->joined_turns; at++) {
    const uint64_t *next = w->next[w->lanes[at]], *end = w->end[w->lanes[at]];
    uint32_t turns = 0;
    for (; turns < entered->joins && next < end && *next == w->block; turns++) next += entered->words * LOG_LANES;
    if (turns == entered->joins) w->joined_turns = turns - 1;
  }
}

static void enter_block(replaying* it, warp* w) {
  uint64_t first = NEVER;
  for (int lane = 0; lane < w->width; lane++) first = w->turn[lane] < first ? w->turn[lane] : first;
  if (first == NEVER) {
    w->has_ended = true;
    return;
  }
  w->lane_count = 0;
  for (int lane = 0; lane < w->width; lane++)
    if (w->turn[lane] == first) w->lanes[w->lane_count++] = lane;
  w->block = *w->next[w->lanes[0]];
  const block* entered = &blocks_of(it->kernel)[w->block];
  // How often a compare-and-exchange fails on the CPU says nothing of a GPU, so only its first try counts.
  w->is_retrying = entered->is_retried && (entered->loop == w->block ? first & REPEATS : w->is_retrying);
  w->scale = w->is_retrying ? 0 : w->scales ? w->scales[w->block] : 1;
  w->next_operation = w->is_retrying ? entered->end : entered->first;
  w->next_word = 1;
  join_turns(w, entered);
  w->issued += entered->weight * w->scale;
  visits* made = &it->visits[w->block];
  made->warps += w->scale;
  made->lanes += w->scale * w->lane_count;
  made->joined += w->joined_turns ? w->scale : 0;
}

static void leave_block(replaying* it, warp* w) {
  const block* blocks = blocks_of(it->kernel);
  for (int at = 0; at < w->lane_count; at++) {
    int lane = w->lanes[at];
    const uint64_t* next = w->next[lane] += blocks[w->block].words * LOG_LANES;
    w->turn[lane] = next < w->end[lane] && *next < it->kernel->blocks ? turn_of(blocks, w->block, *next) : NEVER;
  }
  w->lane_count = 0;
}

static void read_words(warp* w, uint64_t* words) {
  for (int at = 0; at < w->lane_count; at++) words[at] = w->next[w->lanes[at]][w->next_word * LOG_LANES];
  w->next_word++;
}

// A load needs registers for its result, so it cannot start before enough of the earlier ones have arrived.
static void wait_for_registers(warp* w, uint32_t most_words, path* start) {
  while (w->loads && (w->words_in_flight >= most_words || w->loads == MOST_IN_FLIGHT)) {
    *start = *later(start, &w->arrivals[w->oldest_load]);
    w->words_in_flight -= w->arriving_words[w->oldest_load];
    w->oldest_load = (w->oldest_load + 1) % MOST_IN_FLIGHT;
    w->loads--;
  }
  w->latest = *later(&w->latest, start);
}

// A warp issues in order, and a compiler moves an instruction only so far ahead of those that were written before it.
static void wait_for_order(warp* w, uint32_t window, path* start) {
  *start = *later(start, &w->starts[(w->started - window) % WIDEST_WINDOW]);
  w->starts[w->started % WIDEST_WINDOW] = *later(start, &w->starts[(w->started - 1) % WIDEST_WINDOW]);
  w->started++;
}

// Counts an access that starts at the end of `result`, and extends that path to the arrival of its data.
static void run_access(replaying* it, warp* w, const operation* op, path* result) {
  uint64_t words[MOST_LANES], depths[MOST_LANES];
  read_words(w, words);
  if (op->flags & HAS_DEPTH) read_words(w, depths);
  if (op->flags & IS_CARRIED && w->is_joined) return;
  bool is_load = op->kind == LOAD || op->kind == PRIVATE_LOAD || op->kind == IMAGE_LOAD;
  uint8_t registers = op->pieces > 16 ? 64 : (op->width + 3) / 4 * op->pieces;
  if (is_load) wait_for_registers(w, blocks_of(it->kernel)[w->block].in_flight, result);
  // L1 combines the stores to one line that wait in it together: all of a row, and about four with a load between each.
  float unmerged = w->lines_until_apart == CLOSE_LINES ? 0 : w->lines_until_apart > 0 ? 0.25 : 1;
  instruction issued = {op, w->number, w->lane_count, w->lanes, words, depths, result->time, unmerged};
  outcome seen = {0};
  count_access(it->sample, &issued, &seen);
  if (w->lines_until_apart > 0) w->lines_until_apart -= seen.lines;
  if (op->flags & IS_FLAG) w->lines_until_apart = CLOSE_LINES;
  float scale = w->scale;
  if (op->kind == LOCAL_LOAD || op->kind == LOCAL_ATOMIC || op->kind == CONSTANT_LOAD) {
    result->time += LOCAL_CYCLES * scale;
    result->local_waits += scale;
  } else if (is_load || op->kind == ATOMIC) {
    bool misses = seen.arrives > result->time + MISS_CYCLES / 2 * scale;
    result->time = misses ? seen.arrives : result->time + (seen.rereads ? REREAD_CYCLES : HIT_CYCLES) * scale;
    result->load_waits += scale;
    result->miss_waits += misses ? scale : 0;
    result->reread_waits += seen.rereads && !misses ? scale : 0;
  }
  if (!is_load) return;
  uint32_t newest = (w->oldest_load + w->loads++) % MOST_IN_FLIGHT;
  w->arrivals[newest] = *result;
  w->words_in_flight += w->arriving_words[newest] = registers;
}

// Runs to the end of a block, to a barrier, to a load of a constant, or to a load that has to wait for an earlier one of this turn.
static void take_turn(replaying* it, warp* w) {
  if (!w->lane_count) enter_block(it, w);
  if (w->has_ended) return;
  const operation* operations = operations_of(it->kernel);
  float scale = it->sample->scale = w->scale, first_load = -1;
  for (uint32_t end = blocks_of(it->kernel)[w->block].end; w->next_operation < end;) {
    const operation* op = &operations[w->next_operation++];
    const path* values = w->values;
    path result = *later(later(&w->floor, &values[op->sources[0]]), later(&values[op->sources[1]], &values[op->sources[2]]));
    if (op->kind == LOAD && first_load < 0) first_load = result.time;
    if (op->kind == LOAD && result.time > first_load + HIT_CYCLES * scale) return (void)w->next_operation--;
    bool is_ordered = op->kind == COMPUTE ? op->latency : op->kind == LOCAL_LOAD || op->kind == CONSTANT_LOAD;
    if (is_ordered && !(op->flags & IS_HOISTED)) wait_for_order(w, it->kernel->window, &result);
    // What a compiler leaves out waits for nothing.
    if (op->kind != COMPUTE || op->latency) w->latest = *later(&w->latest, &result);
    it->sample->place = it->sample->place_counts + op->place * PLACE_KEYS;
    switch (op->kind) {
      case COMPUTE:
        result.time += op->latency * ARITHMETIC_CYCLES * scale;
        result.chain += op->flags & IS_CALL ? scale : op->links * scale;
        result.calls += op->flags & IS_CALL ? op->links * scale : 0;
        break;
      case BRANCH:
        if (w->joined_turns) break;
        result.time += ARITHMETIC_CYCLES * scale;
        result.chain += scale;
        w->floor = result;
        w->latest = *later(&w->latest, &result);
        break;
      case BOUNDARY:
        if (!w->is_joined) w->floor = w->latest;
        break;
      case BARRIER:
        w->is_at_barrier = true;
        return;
      case SHUFFLE:
        add(it->sample, LOCAL_PASSES, op->pieces);
        add(it->sample, IDEAL_LOCAL_PASSES, op->pieces);
        result.time += op->latency * (LOCAL_CYCLES + ARITHMETIC_CYCLES) * scale;
        result.local_waits += op->latency * scale;
        result.chain += op->latency * scale;
        break;
      default:
        run_access(it, w, op, &result);
    }
    w->values[op->result] = result;
    if (op->kind == CONSTANT_LOAD) return;  // The constant cache serves the warps' loads in turn.
  }
  leave_block(it, w);
}

// Lets every warp go on from where the slowest is. Returns the path that leads there.
static path pass_barrier(replaying* it, warp* warps, size_t count) {
  path slowest = {0};
  double busiest = 0;
  for (warp* w = warps; w < warps + count; w++) {
    slowest = *later(&slowest, &w->latest);
    busiest = w->issued > busiest ? w->issued : busiest;
  }
  for (warp* w = warps; w < warps + count; w++) {
    w->floor = w->latest = slowest;
    w->issued = 0;
    w->is_at_barrier = false;
  }
  it->sample->counts[BUSIEST] += busiest;
  return slowest;
}

static path run_warps(replaying* it, warp* warps, size_t count) {
  while (!it->sample->has_failed) {
    bool has_moved = false, has_waiting = false;
    for (warp* w = warps; w < warps + count; w++) {
      has_waiting |= w->is_at_barrier;
      if (w->is_at_barrier || w->has_ended) continue;
      take_turn(it, w);
      has_moved = true;
    }
    if (!has_moved && !has_waiting) break;
    if (!has_moved) pass_barrier(it, warps, count);
  }
  return pass_barrier(it, warps, count);
}

// For each block, the most visits that a work-item of the warp made, over the most that one logged.
static float* find_scales(const description* kernel, const warp* w) {
  float* scales = calloc(3 * kernel->blocks, sizeof *scales);
  if (!scales) return NULL;
  float *most_logged = scales + kernel->blocks, *logged = most_logged + kernel->blocks;
  for (int lane = 0; lane < w->width; lane++) {
    for (const uint64_t* at = w->next[lane]; at < w->end[lane] && *at < kernel->blocks;) {
      logged[*at]++;
      at += blocks_of(kernel)[*at].words * LOG_LANES;
    }
    const uint64_t* made = w->next[lane] - kernel->blocks * LOG_LANES;
    for (uint32_t at = 0; at < kernel->blocks; logged[at++] = 0) {
      if (made[at * LOG_LANES] > scales[at]) scales[at] = made[at * LOG_LANES];
      if (logged[at] > most_logged[at]) most_logged[at] = logged[at];
    }
  }
  for (uint32_t at = 0; at < kernel->blocks; at++)
    scales[at] = most_logged[at] && scales[at] > most_logged[at] ? scales[at] / most_logged[at] : 1;
  return scales;
}

static bool start_warp(const replaying* it, warp* w, const group_log* log) {
  size_t first = w->number * it->sample->shape.warp, longest = 0;
  w->width = first + it->sample->shape.warp < log->items ? it->sample->shape.warp : log->items - first;
  for (int lane = 0; lane < w->width; lane++) {
    const uint64_t* own = log->words + (first + lane) / LOG_LANES * log->rows * LOG_LANES + (first + lane) % LOG_LANES;
    size_t rows = *own / (LOG_LANES * sizeof *own);
    w->next[lane] = own + (1 + it->kernel->blocks) * LOG_LANES;
    w->end[lane] = w->next[lane] + rows * LOG_LANES;
    w->turn[lane] = rows ? 0 : NEVER;
    longest = rows > longest ? rows : longest;
  }
  // A work-item leaves nothing out of the first half of its room.
  return 2 * (longest + it->kernel->most_words) < log->room || (w->scales = find_scales(it->kernel, w));
}

static void add_instructions(const replaying* it) {
  sample* into = it->sample;
  for (const part* each = parts_of(it->kernel); each < parts_of(it->kernel) + it->kernel->parts; each++) {
    const visits* made = &it->visits[each->block];
    double* place = into->place_counts + each->place * PLACE_KEYS;
    double issued = made->warps - (each->steers ? made->joined : 0);
    for (int key = 0; issued > 0 && key < INSTRUCTION_KEYS; key++) place[key] += issued * each->instructions[key];
    place[ISSUED] += made->warps * each->weight;
    place[ACTIVE] += made->lanes * each->weight;
  }
  for (size_t at = 0; at < it->kernel->places * PLACE_KEYS; at++) into->counts[at % PLACE_KEYS] += into->place_counts[at];
}

void replay(sample* into, const description* kernel, const group_log* log) {
  size_t count = (log->items + into->shape.warp - 1) / into->shape.warp;
  replaying it = {.sample = into, .kernel = kernel, .visits = calloc(kernel->blocks, sizeof(visits))};
  warp* warps = calloc(count, sizeof *warps);
  path* values = calloc(count * kernel->values, sizeof *values);
  into->has_failed = !it.visits || !warps || !values;
  for (size_t at = 0; at < count && !into->has_failed; at++) {
    warps[at].number = at;
    warps[at].values = values + at * kernel->values;
    into->has_failed = !start_warp(&it, &warps[at], log);
  }
  if (!into->has_failed) {
    path longest = run_warps(&it, warps, count);
    into->counts[CHAIN] = longest.chain;
    into->counts[LOAD_WAITS] = longest.load_waits;
    into->counts[MISS_WAITS] = longest.miss_waits;
    into->counts[REREAD_WAITS] = longest.reread_waits;
    into->counts[LOCAL_WAITS] = longest.local_waits;
    into->counts[CALL_CHAIN] = longest.calls;
    add_instructions(&it);
  }
  for (size_t at = 0; warps && at < count; at++) free(warps[at].scales);
  free(values);
  free(warps);
  free(it.visits);
}
