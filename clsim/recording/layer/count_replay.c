// Replaying the logs of a sampled work-group as warps.
//
// A warp runs the earliest block that any of its work-items has reached, with those work-items. Each value remembers
// the longest path of dependences that leads to it. The warps take turns, a block at a time.
#include "count.h"

typedef struct {
  float time, chain, load_waits, miss_waits, local_waits;
} path;

typedef struct {
  const uint64_t* log;
  uint32_t row[WARP];   // where each work-item's next block begins in the log
  uint64_t turn[WARP];  // the lowest goes next
  double weight[WARP];
  uint8_t lanes[WARP];  // the work-items in the current block
  int lane_count;
  uint32_t block, next_operation, next_word;
  bool is_at_barrier, has_ended;
  double issued;  // since the last barrier
  path floor;     // no instruction can start earlier
  path latest;    // the latest start so far
  path* values;
} warp;

typedef struct {
  sample* sample;
  const description* kernel;
  size_t room;
  double* visits;  // for each block
  bool is_cut_short;
} replaying;

static const uint64_t NEVER = UINT64_MAX;

static inline const path* later(const path* one, const path* other) { return other->time > one->time ? other : one; }

// Work-items that repeat a loop wait at its end, and an inner loop that ends there too repeats first.
static uint64_t turn_of(const block* blocks, uint32_t from, uint32_t to) {
  return to > from ? (uint64_t)to << 33 : ((uint64_t)blocks[to].loop_end << 33) + (1ull << 32) + ~to;
}

static void enter_block(replaying* it, warp* w) {
  uint64_t first = NEVER;
  for (int lane = 0; lane < WARP; lane++) first = w->turn[lane] < first ? w->turn[lane] : first;
  if (first == NEVER) {
    w->has_ended = true;
    return;
  }
  w->lane_count = 0;
  for (int lane = 0; lane < WARP; lane++) {
    w->lanes[w->lane_count] = lane;
    w->lane_count += w->turn[lane] == first;
  }
  w->block = w->log[(size_t)w->row[w->lanes[0]] * WARP + w->lanes[0]];
  const block* entered = &blocks_of(it->kernel)[w->block];
  w->next_operation = entered->first;
  w->next_word = 1;
  w->issued += entered->weight;
  it->visits[w->block]++;
  it->sample->counts[ISSUED] += entered->weight;
  it->sample->counts[ACTIVE] += (double)entered->weight * w->lane_count;
}

static void leave_block(replaying* it, warp* w) {
  const block* blocks = blocks_of(it->kernel);
  const block* left = &blocks[w->block];
  bool diverges = false;
  for (int at = 0; at < w->lane_count; at++) {
    int lane = w->lanes[at];
    w->weight[lane] += left->weight;
    w->row[lane] += left->words;
    w->turn[lane] = NEVER;
    if (left->is_last) continue;
    uint64_t next = w->row[lane] < it->room ? w->log[(size_t)w->row[lane] * WARP + lane] : NEVER;
    if (next < it->kernel->blocks) w->turn[lane] = turn_of(blocks, w->block, next);
    else it->is_cut_short = true;
    diverges |= w->turn[lane] != w->turn[w->lanes[0]];
  }
  it->sample->counts[DIVERGENT_BRANCHES] += diverges;
  w->lane_count = 0;
}

static void read_words(warp* w, uint64_t* words) {
  for (int at = 0; at < w->lane_count; at++)
    words[at] = w->log[(size_t)(w->row[w->lanes[at]] + w->next_word) * WARP + w->lanes[at]];
  w->next_word++;
}

// Counts an access that starts at the end of `result`, and extends that path to the arrival of its data.
static void run_access(replaying* it, warp* w, const operation* op, path* result) {
  uint64_t words[WARP], depths[WARP];
  read_words(w, words);
  if (op->flags & HAS_DEPTH) read_words(w, depths);
  float arrives = count_access(it->sample, op, w->lane_count, w->lanes, words, depths, result->time);
  if (op->kind == LOCAL_LOAD || op->kind == LOCAL_ATOMIC || op->kind == CONSTANT_LOAD) {
    result->time += LOCAL_CYCLES;
    result->local_waits++;
  } else if (op->kind == LOAD || op->kind == ATOMIC || op->kind == PRIVATE_LOAD || op->kind == IMAGE_LOAD) {
    bool misses = arrives > result->time + MISS_CYCLES / 2;
    result->time = misses ? arrives : result->time + HIT_CYCLES;
    result->load_waits++;
    result->miss_waits += misses;
  }
}

// Runs to the end of a block, or to a barrier.
static void take_turn(replaying* it, warp* w) {
  if (!w->lane_count) enter_block(it, w);
  if (w->has_ended) return;
  const operation* operations = operations_of(it->kernel);
  for (uint32_t end = blocks_of(it->kernel)[w->block].end; w->next_operation < end;) {
    const operation* op = &operations[w->next_operation++];
    const path* values = w->values;
    path result = *later(later(&w->floor, &values[op->sources[0]]), later(&values[op->sources[1]], &values[op->sources[2]]));
    // What a compiler leaves out waits for nothing.
    if (op->kind != COMPUTE || op->latency) w->latest = *later(&w->latest, &result);
    switch (op->kind) {
      case COMPUTE:
        result.time += op->latency * ARITHMETIC_CYCLES;
        result.chain += op->links;
        break;
      case BRANCH:
        result.time += ARITHMETIC_CYCLES;
        result.chain++;
        w->floor = result;
        w->latest = *later(&w->latest, &result);
        break;
      case BOUNDARY:
        w->floor = w->latest;
        break;
      case BARRIER:
        w->is_at_barrier = true;
        return;
      case SHUFFLE:
        it->sample->counts[LOCAL_PASSES] += op->pieces;
        result.time += op->latency * (LOCAL_CYCLES + ARITHMETIC_CYCLES);
        result.local_waits += op->latency;
        result.chain += op->latency;
        break;
      default:
        run_access(it, w, op, &result);
    }
    w->values[op->result] = result;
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
  while (!it->is_cut_short && !it->sample->has_failed) {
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

double replay(sample* into, const description* kernel, const uint64_t* log, size_t warp_rows, size_t room, size_t items) {
  size_t count = (items + WARP - 1) / WARP;
  replaying it = {.sample = into, .kernel = kernel, .room = room, .visits = calloc(kernel->blocks, sizeof(double))};
  warp* warps = calloc(count, sizeof *warps);
  path* values = calloc(count * kernel->values, sizeof *values);
  double replayed = 0;
  into->items = items;
  into->has_failed = !it.visits || !warps || !values;
  if (!into->has_failed) {
    for (size_t at = 0; at < count; at++) {
      warps[at].log = log + at * warp_rows * WARP;
      warps[at].values = values + at * kernel->values;
      for (size_t lane = 0; lane < WARP; lane++) warps[at].turn[lane] = at * WARP + lane < items ? 0 : NEVER;
    }
    path longest = run_warps(&it, warps, count);
    into->counts[CHAIN] = longest.chain;
    into->counts[LOAD_WAITS] = longest.load_waits;
    into->counts[MISS_WAITS] = longest.miss_waits;
    into->counts[LOCAL_WAITS] = longest.local_waits;
    for (uint32_t at = 0; at < kernel->blocks; at++)
      for (int key = 0; key < INSTRUCTION_KEYS; key++)
        into->counts[key] += it.visits[at] * blocks_of(kernel)[at].instructions[key];
    for (size_t at = 0; at < count; at++) {
      double most = 0;
      for (int lane = 0; lane < WARP; lane++) most = warps[at].weight[lane] > most ? warps[at].weight[lane] : most;
      replayed += most;
    }
  }
  free(values);
  free(warps);
  free(it.visits);
  return replayed;
}
