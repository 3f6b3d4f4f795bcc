// What the files that count a kernel's work share.
//
// Intel's CPU runtime runs kernels as ordinary code in this process, so an instrumented kernel can call the layer. It
// does so when a work-group begins and ends (count_groups.c). A sampled group logs its blocks and addresses, and is
// then replayed as warps (count_replay.c, count_accesses.c). Every group marks the sectors that it touches
// (count_footprint.c). `clsim.counting` writes the kernel's side of all this.
#pragma once

#include "layer.h"

enum { WARP = 32, SECTOR = 32, LINE = 128 };

// ---- The description that a kernel carries (description.py)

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
enum { ADDS = 1, FLOAT_COORDINATES = 2, NORMALISED = 4, MAYBE_NORMALISED = 8, HAS_DEPTH = 16, IS_TABLE = 32, FILTERS = 64 };

typedef struct {
  uint32_t kind, result, sources[3];  // values are numbered from 0
  uint32_t latency, links;            // in dependent instructions, and as the key `chain` counts them
  uint16_t width, pieces;             // an access is `pieces` adjacent instructions of `width` bytes
  uint32_t flags, argument;           // the argument that is the image
} operation;

// The counts of a sample. The first are INSTRUCTION_KEYS and the rest REPLAYED_KEYS, of the recording's layout.py.
enum count {
  INSTRUCTION_KEYS = 24,
  PASSES = INSTRUCTION_KEYS, MISSED_LINES, PARTIAL_LINES, LOCAL_PASSES, CONSTANT_PASSES, IMAGE_PASSES, ATOMIC_PASSES,
  LOCAL_ATOMICS, READ_BYTES, REREAD_BYTES, WRITTEN_BYTES, SCATTERED_BYTES, SCATTERED_WRITTEN_BYTES, DIVERGENT_BRANCHES,
  REUSE_DISTANCES,                             // for each of the REREAD_BYTES, the bytes that the group read between
  ISSUED, ACTIVE, BUSIEST,                     // weights: of all warps, of all work-items, of the busiest warp
  CHAIN, LOAD_WAITS, MISS_WAITS, LOCAL_WAITS,  // along the group's longest path
  COUNTS,
};

typedef struct {
  uint32_t first, end;  // its operations
  uint32_t words;       // what a work-item logs for it: the block's number, and then addresses
  uint32_t weight;      // about how many instructions it has
  uint32_t loop_end;    // the last block of the loop that it begins
  uint32_t is_last;
  float instructions[INSTRUCTION_KEYS];
} block;

// It is followed by its blocks, its operations, and a JSON object of facts for the recording.
typedef struct {
  uint32_t blocks, operations, values, most_words, parameters, has_barrier, checksum;
  int32_t child;  // its number among the blocks of its program, or -1
} description;

static inline const block* blocks_of(const description* kernel) { return (const block*)(kernel + 1); }
static inline const operation* operations_of(const description* kernel) {
  return (const operation*)(blocks_of(kernel) + kernel->blocks);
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
  double scattered;      // sectors, which lie between `low` and `high`
  uint64_t low, high;
} usage;

// A launch by the host, with all its descendants.
typedef struct {
  uint32_t command, memory_count;
  uint64_t local_bytes;  // of its arguments
  long unfinished;       // launches
  memory memories[];  // one for each argument, and last one that stands for any other memory
} tree;

typedef struct {
  float summed, most;  // the weight of each warp's busiest work-item: summed, and the greatest
} group_weight;

typedef struct launch {
  uint32_t id, kernel;
  tree* tree;
  pthread_mutex_t lock;
  uint32_t dimensions, local_size[3];
  uint64_t global_size[3];
  uint64_t groups, started, ended;
  group_weight* weights;
  uint8_t* has_started;
  uint32_t strata, samples, extra_samples;
  double sampled_weight;
  float heaviest_sample;
  bool wants_sample;
  int64_t spare_weight;  // how much more may be logged in case it turns out unlike the samples
  usage* usages;  // one for each of the tree's memories
  void* contentions;  // the atomics on each block of 512 bytes
  map contended;      // from such a block to its place there
  // A child is recognised by its block, which the runtime copies for it.
  struct launch* next_alike;
  uint64_t key;
} launch;

// ---- Replay

// A line of global memory that a sampled group has touched.
typedef struct {
  uint64_t number;   // the address over LINE, plus 1; 0 in an empty place
  uint32_t request;  // the last instruction that touched it
  float arrives;     // when the last sector that was fetched arrives
  float read_at;     // how many bytes the group had read when it last read this line
  uint32_t stored_by, stored_words;  // the last store to it, and the words of the stores that it was merged with
  uint32_t atomic_passes;
  uint16_t memory;
  uint8_t read, written;  // a bit for each sector
} line;

typedef struct {
  const launch* launch;
  double counts[COUNTS];
  usage* usages;
  line* lines;
  size_t line_capacity, line_count;
  uint32_t requests;
  size_t items;
  bool has_failed;  // memory ran out
} sample;

// Counts one memory instruction of a warp, issued at `time`. `words` and `depths` are what its `lanes` logged, and
// `lane_numbers` their places in the warp. Returns when its data arrives, or 0 if that is in the unit's own cache.
float count_access(sample* into, const operation* access, int lanes, const uint8_t* lane_numbers, const uint64_t* words,
                   const uint64_t* depths, float time);

// Counts the group that wrote `log`, of which each warp has `warp_rows` rows and may fill `room`. If a work-item has
// filled its room, the replay ends there. Returns the weight that was replayed, as `group_weight.summed` has it.
double replay(sample* into, const description* kernel, const uint64_t* log, size_t warp_rows, size_t room, size_t items);

// Rough latencies in cycles. They only decide which path through a group is the longest, and never set a time.
enum { ARITHMETIC_CYCLES = 5, LOCAL_CYCLES = 28, HIT_CYCLES = 36, MISS_CYCLES = 450 };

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

uint32_t kernel_number(const description* kernel);  // records the kernel, the first time
void record_sample(launch* of, uint64_t group, size_t items, group_weight weight, sample* counted, double scale);
void record_launch(launch* ended);
void record_call(const device_call* call);

// Notes that the call `id` waits for these events, and that it has made `*made`. Either may be NULL.
void record_events(uint32_t id, size_t count, const void* const* waits, const void* const* made);

// ---- Marks (count_footprint.c)

// Maps the table of `functions` and the marks where instrumented kernels expect them.
bool map_marks(void* const* functions, size_t count);
void record_footprints(const tree* ended);  // and clears the marks of its buffers

// Kernels leave no marks for images, and those in memory of unknown size are not found. Samples stand in for both.
static inline bool is_marked(const memory* it) { return it->bytes && !it->pixel_bytes; }
void record_estimate(const tree* of, uint32_t argument, uint64_t read, uint64_t written);
void record_transfer(const memory* of, uint64_t offset, uint64_t bytes, bool writes);

// ---- Launches as they run (count_groups.c)

bool start_counting(void);

// Announces a launch by the host, and takes over `of`. The kernel will be given `of->command`.
void expect_launch(tree* of);
void forget_launch(uint32_t command);  // for one that could not be enqueued

// NVIDIA's choice for a local size that a program leaves open. The other dimensions get 1.
size_t open_local_size(size_t global_size);
