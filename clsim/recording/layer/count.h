// What the files that count a kernel's work share.
//
// Intel's CPU runtime runs kernels as ordinary code in this process, so an instrumented kernel can call the layer. It
// does so when a work-group begins and ends (count_groups.c). Every group marks the memory that it touches
// (count_footprint.c) and lists its atomics (count_contention.c). A sampled group (count_sampling.c) also logs its
// blocks and addresses, and is replayed as warps (count_replay.c, count_accesses.c, count_cache.c).
// `clsim.counting` writes the kernel's side of all this.
#pragma once

#include "layer.h"

// Logs are laid out, and groups weighed, in bundles of LOG_LANES work-items, whatever the warps that are replayed.
enum { LOG_LANES = 32, MOST_ITEMS = 8192 };  // Intel's runtime allows no larger groups.

// The geometries that the program is counted for, as `clsim.model.counted_work.Geometry`. All are powers of two.
enum { MOST_GEOMETRIES = 16, MOST_LANES = 128, MOST_BANKS = 64, MOST_SECTORS = 8 };
typedef struct {
  unsigned warp, sector, line, banks;
} geometry;
extern geometry geometries[MOST_GEOMETRIES];
extern int geometry_count;

static inline uint64_t mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9E3779B97F4A7C15ull;
  return hash ^ hash >> 29;
}

// Within 0.01 of log2, for a value of at least 1. The layer does without the maths library.
static inline float rough_log2(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  float fraction = (bits & 0x7FFFFF) / 0x1p23f;
  return (int)(bits >> 23) - 127 + fraction + 0.346f * fraction * (1 - fraction);
}

void* no_memory(void);  // notes that some work is not counted, and returns NULL

// ---- The description that a kernel carries (description.py, operations.py)

enum kind {
  COMPUTE,
  BRANCH,    // what follows waits for its condition
  BOUNDARY,  // what follows cannot be moved ahead of anything before
  BARRIER,
  SHUFFLE,  // `latency` exchanges between work-items, one after another
  LOAD, STORE, ATOMIC,
  LOCAL_LOAD, LOCAL_STORE, LOCAL_ATOMIC,
  CONSTANT_LOAD,
  PRIVATE_LOAD, PRIVATE_STORE,
  IMAGE_LOAD, IMAGE_STORE,
};
enum flag {
  MERGES = 1 << 0, INCREMENTS = 1 << 1, EXCHANGES = 1 << 2, RETRIES = 1 << 3, IS_FLAG = 1 << 4, BYPASSES_L1 = 1 << 5,
  IS_TABLE = 1 << 6, FLOAT_COORDINATES = 1 << 7, NORMALISED = 1 << 8, MAYBE_NORMALISED = 1 << 9, HAS_DEPTH = 1 << 10,
  FILTERS = 1 << 11, IS_CALL = 1 << 12, OF_VECTOR = 1 << 13, IS_HOISTED = 1 << 14,
  IS_CARRIED = 1 << 15,
};

typedef struct {
  uint32_t kind, result, sources[3];  // values are numbered from 0
  uint32_t latency, links;            // in dependent instructions; and as `chain` counts them, or a call's weight
  uint16_t width, pieces;             // an access is `pieces` adjacent instructions of `width` bytes
  uint16_t flags, place;              // lines of the source are numbered from 0, as *places*
  uint32_t argument;                  // the argument that is the image; or `merged_width` of operations.py
} operation;

// The counts of a sample: INSTRUCTION_KEYS, REPLAYED_KEYS and GROUP_KEYS of count_rows.py.
enum count {
  INSTRUCTION_KEYS = 28,
  PASSES = INSTRUCTION_KEYS, IDEAL_PASSES, QUAD_PASSES, MISSED_LINES, PARTIAL_LINES, LOCAL_PASSES, IDEAL_LOCAL_PASSES,
  CONSTANT_PASSES, CONSTANT_MISSES, IMAGE_PASSES, ATOMIC_PASSES, ATOMIC_LANES, LOCAL_ATOMICS,
  IDEAL_LOCAL_ATOMICS, FLAG_STORES, SAVED_LOCAL_PASSES,
  ADJACENT_ACCESSES, VECTOR_ACCESSES, ADJACENT_PASSES, ADJACENT_QUAD_PASSES,
  LOAD_BYTES, READ_BYTES, USED_READ_BYTES, NEAR_BYTES, REREAD_BYTES, FAR_BYTES, SPARSE_BYTES,
  WRITTEN_BYTES, USED_WRITTEN_BYTES,
  SCATTERED_BYTES, SCATTERED_WRITTEN_BYTES, PRIVATE_BYTES, PRIVATE_WRITTEN_BYTES,
  REUSE_DISTANCES, FAR_LOG_DISTANCES,  // summed over the REREAD_BYTES and the FAR_BYTES
  ISSUED, ACTIVE,                      // weights: of all warps, and of all work-items
  PLACE_KEYS,                          // Each place has the keys above.
  BUSIEST = PLACE_KEYS,                // the weight of the busiest warp
  CHAIN, LOAD_WAITS, MISS_WAITS, REREAD_WAITS, LOCAL_WAITS, CALL_CHAIN,  // along the group's longest path
  SCATTERED, SCATTERED_SPANS,  // scattered sectors, and the bytes that those of their buffer span, summed over them
  GEOMETRY, IS_EXTRA, READ_PATTERN, WRITE_PATTERN,
  COUNTS,
};

typedef struct {
  uint32_t first, end;  // its operations
  uint32_t words;       // what a work-item logs for it: the block's number, and then addresses
  uint32_t weight;      // about how many instructions it has
  uint32_t in_flight;   // the words of loads from global memory for which a work-item has registers
  uint32_t loop, loop_end;  // the first and last block of the innermost loop that it lies in, or zeros
  uint32_t is_retried;      // whether that loop repeats a compare-and-exchange
  uint32_t joins;           // how many of its turns a compiler unrolls into one
} block;

// The instructions of one block that come from one place.
typedef struct {
  uint32_t block, place;
  uint32_t steers;  // whether turns that are unrolled into one share them
  float weight;
  float instructions[INSTRUCTION_KEYS];
} part;

// It is followed by its blocks, its parts, its operations, and a JSON object of facts for the recording.
typedef struct {
  uint32_t blocks, parts, operations, places, values, most_words, parameters;
  uint32_t window;  // by how many places a compiler moves an instruction ahead of others
  uint32_t has_barrier, has_open_loop, contends, checksum;
  int32_t child;  // its number among the blocks of its program, or -1
} description;

static inline const block* blocks_of(const description* kernel) { return (const block*)(kernel + 1); }
static inline const part* parts_of(const description* kernel) { return (const part*)(blocks_of(kernel) + kernel->blocks); }
static inline const operation* operations_of(const description* kernel) {
  return (const operation*)(parts_of(kernel) + kernel->parts);
}

// ---- Launches

// An argument of a kernel that the host launched. `bytes` is 0 unless it is a buffer or an image.
typedef struct {
  uint64_t address, bytes;
  uint64_t offset;  // of a sub-buffer in its parent, whose `id` it has
  uint32_t id;
  uint32_t pixel_bytes, extent[3];  // zeros for a buffer
} memory;

// What the sampled groups of a launch did to one of those.
typedef struct {
  double read, written;  // bytes, with each sector once in each group
  double regular;        // the part of `read` that is not scattered
  double scattered;      // sectors, which lie between `low` and `high`
  uint64_t low, high;
} usage;

// A launch by the host, with all its descendants.
typedef struct {
  uint32_t command, memory_count;
  uint64_t local_bytes;  // of its arguments
  long unfinished;       // launches
  bool has_children;
  struct marks* marks;
  memory memories[];  // one for each argument, and last one that stands for any other memory
} tree;

// The argument that holds `address`.
static inline uint32_t memory_at(const tree* of, uint64_t address) {
  uint32_t at = 0;
  while (at + 1 < of->memory_count && address - of->memories[at].address >= of->memories[at].bytes) at++;
  return at;
}

// What is known of every group, sampled or not.
typedef struct {
  float summed, most;  // the weight of each bundle's busiest work-item: summed, and the greatest
  float patterns[2];   // for reads and for writes: the mean log2 of the distance between neighbours' addresses
} profile;

enum { MOST_STRATA = 12, MOST_EXTRA_SAMPLES = 12 };

typedef struct launch {
  uint32_t id;
  struct counted_kernel* kernel;
  tree* tree;
  pthread_mutex_t lock;
  uint32_t dimensions, local_size[3];
  uint64_t global_size[3];
  uint64_t groups, started, ended;
  profile* profiles;
  uint8_t* has_started;
  uint32_t strata, samples, kind_count;
  profile sampled[1 + MOST_STRATA + MOST_EXTRA_SAMPLES];
  double sampled_weight;
  struct group_kind* kinds;
  usage* usages;         // one for each of the tree's memories
  double* place_counts;  // of the samples: PLACE_KEYS for each place
  struct contention* contention;
  // A child is recognised by its block, which the runtime copies for it.
  struct launch* next_alike;
  uint64_t key;
} launch;

// ---- Sampling (count_sampling.c)

// The log of a group. Each bundle has `rows` rows of LOG_LANES words: the length of each work-item's log, its visits
// to each block, and then the log itself, of up to `room` rows.
typedef struct {
  uint64_t* words;
  size_t rows, room, items;
} group_log;

void plan_samples(launch* of);
bool keeps_log(const launch* of, const description* kernel, uint64_t group);
profile profile_of(size_t items, const uint64_t* weights, const uint64_t* signatures);

// Replays a group that has kept a log, if it was chosen. Once all have ended, those are replayed that are unlike the rest.
void consider_sample(launch* of, const description* kernel, uint64_t group, profile own, const group_log* log);
void take_extra_samples(launch* of, const description* kernel);

// Whether a sample of the one can stand for the other, as far as their addresses go.
bool has_like_patterns(const float one[2], const float other[2]);

// ---- Replay (count_replay.c, count_accesses.c, count_cache.c)

enum { CONSTANT_LINE = 64, FEW_CONSTANT_LINES = 32, CONSTANT_LINES = 128 };

typedef struct {
  const launch* launch;
  geometry shape;
  size_t items;
  double counts[COUNTS];
  double* place_counts;
  double* place;  // the counts of the place that is being replayed
  float scale;    // how many visits the one that is being replayed stands for
  usage* usages;
  struct cache* cache;
  uint64_t constant_lines[FEW_CONSTANT_LINES + CONSTANT_LINES];
  bool has_failed;  // memory ran out
} sample;

static inline void add(sample* to, enum count key, double amount) { to->place[key] += amount * to->scale; }

// One memory instruction of a warp. `words` and `depths` are what its `lanes` logged.
typedef struct {
  const operation* operation;
  uint32_t warp;
  int lanes;
  const uint8_t* lane_numbers;  // their places in the warp
  const uint64_t *words, *depths;
  float time;       // when it is issued
  float unmerged;  // the share of a store to a flag that L1 does not combine with the warp's last one
} instruction;

// `arrives` is when the last sector that missed L1 does, or 0. `rereads` says that it may miss one that it has read.
typedef struct {
  float arrives;
  bool rereads;
  int lines;  // that it touched
} outcome;

void count_access(sample* into, const instruction* issued, outcome* result);

// The lines that one instruction touches.
typedef struct {
  int count, width;
  struct line* lines[MOST_LANES];
  uint8_t sectors[MOST_LANES];
  uint64_t words[MOST_LANES];  // a bit for each four bytes
} request;

// `argument` is the one that the addresses lie in, or one of these. It returns false if memory has run out.
enum { ANY_MEMORY = -1, PRIVATE_MEMORY = 0xFFFF };
bool gather(sample* into, request* it, const uint64_t* addresses, int lanes, int width, int argument);
void count_load(sample* into, const request* it, const instruction* issued, bool scattered, outcome* result);
void count_write(sample* into, const request* it, bool scattered, bool is_atomic);
void free_cache(struct cache* it);

void replay(sample* into, const description* kernel, const group_log* log);

// Rough latencies in cycles. They only decide which path through a group is the longest, and never set a time.
enum { ARITHMETIC_CYCLES = 5, LOCAL_CYCLES = 28, HIT_CYCLES = 36, REREAD_CYCLES = 48, MISS_CYCLES = 450 };

// ---- Contention (count_contention.c)

// Sums over a launch. `busiest_*` add up, for each wave of groups, what goes to its busiest 512 bytes.
typedef struct {
  double atomics, busiest_atomics, stores, busiest_stores;
  double exchanges, conflict;  // compare-and-exchange loops that ended, and how likely two of a wave share a word
} contended;

// A sector takes as many passes as the most work-items on one of its words. Gives an address of each pass, and how
// many times as long as the quickest `each` takes.
int atomic_passes(const uint64_t* addresses, int lanes, unsigned sector, uint64_t* passes, float* each);

// Row k of `entries` has each work-item's k-th atomic or store to a flag. A list that is longer than `room` is cut.
void add_contention(launch* to, uint64_t group, size_t items, const uint64_t* entries, const uint64_t* lengths, size_t room);
contended take_contention(launch* ended);

// ---- The recording (count_output.c)

// A call by which a work-item enqueues a command or handles an event. It is a row of the stream "count_calls".
enum { MARKER_CALL, CREATE_EVENT_CALL, SET_EVENT_CALL, KERNEL_CALL, CAPTURE_CALL };
typedef struct {
  uint64_t group, local_bytes;
  uint32_t id;  // also that of the launch that it makes
  uint32_t parent, item, kind, flags;
  int32_t result;
  uint32_t leaves_local_size;
  float share;  // of the group's work that comes before it
} device_call;

struct counted_kernel* known_kernel(const description* kernel);  // records it, the first time
void record_sample(const launch* of, uint64_t group, profile own, const sample* counted);
void record_launch(launch* ended, const uint64_t* read_footprints);  // those are NULL unless it is a whole tree
void record_call(const device_call* call);

// Notes that the call `id` waits for these events, and that it has made `*made`. Either may be NULL.
void record_events(uint32_t id, size_t count, const void* const* waits, const void* const* made);

// ---- Marks (count_footprint.c)

// Maps the table of `functions` where instrumented kernels expect it, and the first marks.
bool map_marks(void* const* functions, size_t count);
uint8_t* marks_of(tree* running);  // with NULL, marks that nobody reads

// Also gives the bytes that were read of each argument, clears the tree's marks and frees them for another.
void record_footprints(tree* ended, uint64_t* read);

// Kernels leave no marks for images, and those in memory of unknown size are not found. Samples stand in for both.
static inline bool is_marked(const memory* it) { return it->bytes && !it->pixel_bytes; }
void record_estimate(const tree* of, uint32_t argument, uint64_t read, uint64_t written);
void record_transfer(const memory* of, uint64_t offset, uint64_t bytes, bool writes);

// ---- Launches as they run (count_groups.c)

// `geometries` are listed as in "[32, 32, 128, 32], [64, 64, 64, 32]".
bool start_counting(const char* geometries);

// Announces a launch by the host, and takes over `of`. The kernel will be given `of->command`.
void expect_launch(tree* of);
void forget_launch(uint32_t command);  // for one that could not be enqueued

// NVIDIA's choice for a local size that a program leaves open. The other dimensions get 1.
size_t open_local_size(size_t global_size);
