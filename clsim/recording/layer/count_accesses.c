// What one memory instruction of a warp asks of the hardware: passes, lines and sectors.
#include "count.h"

enum { BANKS = 32, SCATTERED_LINES = 8, EVEN_STRIDES = 4 };
// A buffer of at most TABLE_BYTES, in a launch of at least TABLE_GROUPS, stays in every compute unit's cache.
enum { TABLE_BYTES = 32 << 10, TABLE_GROUPS = 1024 };
// A line is still in the unit's cache if the group has read no more than this for each work-item since its last use.
enum { NEAR_BYTES = 96 };
// A store of at most this many lines leaves the compute unit together with the store just before it.
enum { MERGED_LINES = 4 };

// The lines that one instruction touches.
typedef struct {
  int count;
  line* lines[WARP];
  uint8_t sectors[WARP];
  uint32_t words[WARP];  // a bit for each four bytes
} request;

static int most(int one, int other) { return one > other ? one : other; }

// The most different words that fall in one bank. With `repeats`, a word counts each time that it comes.
static int bank_passes(const uint64_t* addresses, int lanes, int width, bool repeats) {
  uint64_t seen[BANKS][WARP];
  uint8_t count[BANKS] = {0};
  int passes = most(1, width / 8), words = most(1, width / 4);
  for (int at = 0; at < lanes; at++) {
    // The words of a wide access fall in adjacent banks, so the first stands for all.
    uint64_t word = addresses[at] / 4 & -(uint64_t)words;
    int bank = word % BANKS, known = repeats ? count[bank] : 0;
    while (known < count[bank] && seen[bank][known] != word) known++;
    if (known == count[bank]) seen[bank][count[bank]++] = word;
    passes = most(passes, count[bank]);
  }
  return passes;
}

// A wide access to local memory moves a word a pass for each work-item, or two if the work-items read in pairs.
static int least_local_passes(const uint64_t* addresses, int lanes, int width) {
  bool with_next = true, with_next_but_one = true;
  for (int at = 0; at < lanes; at++) {
    with_next &= (at ^ 1) >= lanes || addresses[at] == addresses[at ^ 1];
    with_next_but_one &= (at ^ 2) >= lanes || addresses[at] == addresses[at ^ 2];
  }
  return width / (with_next || with_next_but_one || lanes <= WARP / 2 ? 8 : 4);
}

static int different(const uint64_t* values, int count) {
  int found = 0;
  for (int at = 0; at < count; at++) {
    int earlier = 0;
    while (values[earlier] != values[at]) earlier++;
    found += earlier == at;
  }
  return found;
}

static line* place_of(line* lines, size_t capacity, uint64_t number) {
  size_t at = number * 0x9E3779B97F4A7C15ull >> 32 & (capacity - 1);
  while (lines[at].number && lines[at].number != number) at = (at + 1) & (capacity - 1);
  return &lines[at];
}

static bool make_room(sample* into) {
  if (2 * (into->line_count + WARP) <= into->line_capacity) return true;
  size_t capacity = into->line_capacity ? 4 * into->line_capacity : 256;
  line* lines = calloc(capacity, sizeof *lines);
  if (!lines) return !(into->has_failed = true);
  for (line* old = into->lines; old < into->lines + into->line_capacity; old++)
    if (old->number) *place_of(lines, capacity, old->number) = *old;
  free(into->lines);
  into->lines = lines;
  into->line_capacity = capacity;
  return true;
}

static uint16_t memory_at(const tree* of, uint64_t address) {
  uint16_t at = 0;
  while (at + 1u < of->memory_count && address - of->memories[at].address >= of->memories[at].bytes) at++;
  return at;
}

// `image` is the argument that the addresses lie in, or -1 to look that up.
static void gather(sample* into, request* it, const uint64_t* addresses, int lanes, int width, int image) {
  into->requests++;
  it->count = 0;
  for (int at = 0, own = 0; at < lanes; at++) {
    uint64_t number = addresses[at] / LINE + 1;
    if (!at || it->lines[own]->number != number) {
      line* found = place_of(into->lines, into->line_capacity, number);
      if (!found->number) {
        *found = (line){.number = number, .memory = image < 0 ? memory_at(into->launch->tree, addresses[at]) : image};
        into->line_count++;
      }
      if (found->request == into->requests) {
        for (own = 0; it->lines[own] != found;) own++;
      } else {
        own = it->count++;
        found->request = into->requests;
        it->lines[own] = found;
        it->sectors[own] = it->words[own] = 0;
      }
    }
    it->sectors[own] |= 1 << addresses[at] % LINE / SECTOR;
    it->words[own] |= ((1u << most(1, width / 4)) - 1) << addresses[at] % LINE / 4;
  }
}

static bool is_scattered(const request* it, const uint64_t* addresses, int lanes, const uint8_t* lane_numbers) {
  if (it->count < SCATTERED_LINES) return false;
  uint64_t strides[WARP];
  for (int at = 1; at < lanes; at++)
    strides[at - 1] = (int64_t)(addresses[at] - addresses[at - 1]) / (lane_numbers[at] - lane_numbers[at - 1]);
  return different(strides, lanes - 1) > EVEN_STRIDES;
}

static void note_scattered(usage* of, const line* touched, int sectors) {
  uint64_t address = (touched->number - 1) * LINE;
  if (!of->scattered || address < of->low) of->low = address;
  if (address + LINE > of->high) of->high = address + LINE;
  of->scattered += sectors;
}

static int sector_count(unsigned bits) { return 0x4332322132212110ull >> 4 * bits & 15; }

static float count_load(sample* into, const request* it, bool scattered, float time) {
  float arrives = 0;
  for (int at = 0; at < it->count; at++) {
    line* each = it->lines[at];
    usage* used = &into->usages[each->memory];
    uint64_t size = into->launch->tree->memories[each->memory].bytes;
    int fetched = sector_count(it->sectors[at] & ~each->read), again = sector_count(it->sectors[at] & each->read);
    each->read |= it->sectors[at];
    used->read += fetched * SECTOR;
    if (size && size <= TABLE_BYTES && into->launch->groups >= TABLE_GROUPS) continue;
    double so_far = into->counts[READ_BYTES] + into->counts[REREAD_BYTES], distance = so_far - each->read_at;
    each->read_at = so_far;
    if (again && !scattered && distance > NEAR_BYTES * into->items) {
      into->counts[REREAD_BYTES] += again * SECTOR;
      into->counts[REUSE_DISTANCES] += again * SECTOR * distance;
    }
    if (fetched) {
      each->arrives = time + MISS_CYCLES;
      into->counts[MISSED_LINES]++;
      into->counts[READ_BYTES] += fetched * SECTOR;
      into->counts[SCATTERED_BYTES] += scattered * fetched * SECTOR;
      if (scattered) note_scattered(used, each, fetched);
    }
    arrives = each->arrives > arrives ? each->arrives : arrives;
  }
  return arrives;
}

static int sectors_of(uint32_t words) {
  int count = 0;
  for (; words; words >>= SECTOR / 4) count += (words & 255) != 0;
  return count;
}

static void count_write(sample* into, const request* it, bool scattered, bool is_atomic) {
  for (int at = 0; at < it->count; at++) {
    line* each = it->lines[at];
    int sectors = sector_count(it->sectors[at]);
    into->usages[each->memory].written += sector_count(it->sectors[at] & ~each->written) * SECTOR;
    each->written |= it->sectors[at];
    bool merges = !is_atomic && it->count <= MERGED_LINES && each->stored_by + 1 == into->requests;
    uint32_t before = merges ? each->stored_words : 0, words = before | it->words[at];
    each->stored_by = into->requests;
    each->stored_words = is_atomic ? 0 : words;
    into->counts[PARTIAL_LINES] += (words != UINT32_MAX) - (before && before != UINT32_MAX);
    into->counts[WRITTEN_BYTES] += !is_atomic * (sectors_of(words) - sectors_of(before)) * SECTOR;
    into->counts[SCATTERED_WRITTEN_BYTES] += scattered * sectors * SECTOR;
    if (scattered) note_scattered(&into->usages[each->memory], each, sectors);
  }
}

// A sector takes as many passes as the most work-items on one of its words. A compiler adds up a warp's additions to
// one address first.
static void count_atomic_passes(sample* into, const uint64_t* addresses, int lanes, bool adds) {
  if (adds && different(addresses, lanes) == 1) lanes = 1;
  int ranks[WARP];
  for (int at = 0; at < lanes; at++) {
    int deepest = 0;
    ranks[at] = 1;
    for (int earlier = 0; earlier < at; earlier++) {
      ranks[at] += addresses[earlier] == addresses[at];
      if (addresses[earlier] / SECTOR == addresses[at] / SECTOR) deepest = most(deepest, ranks[earlier]);
    }
    if (ranks[at] <= deepest) continue;
    into->counts[ATOMIC_PASSES]++;
    place_of(into->lines, into->line_capacity, addresses[at] / LINE + 1)->atomic_passes++;
  }
}

static float count_global(sample* into, const operation* access, int lanes, const uint8_t* lane_numbers,
                          const uint64_t* addresses, float time) {
  request it;
  gather(into, &it, addresses, lanes, access->width, -1);
  bool scattered = is_scattered(&it, addresses, lanes, lane_numbers);
  if (access->kind == ATOMIC) {
    count_atomic_passes(into, addresses, lanes, access->flags & ADDS);
    count_write(into, &it, scattered, true);
    return time + MISS_CYCLES;
  }
  int passes = it.count == 1 ? 1 : most(bank_passes(addresses, lanes, access->width, false), (it.count + 3) / 4);
  into->counts[PASSES] += most(passes, access->width / 4);
  if (access->flags & IS_TABLE) return 0;
  if (access->kind == LOAD) return count_load(into, &it, scattered, time);
  count_write(into, &it, scattered, false);
  return 0;
}

// A GPU interleaves the private arrays of a warp word by word, so each different index is a line of its own.
static void count_private(sample* into, const operation* access, int lanes, const uint8_t* lane_numbers,
                          const uint64_t* offsets) {
  uint64_t words[WARP], sectors[WARP];
  for (int at = 0; at < lanes; at++) {
    words[at] = offsets[at] / 4;
    sectors[at] = words[at] * 4 + lane_numbers[at] / 8;
  }
  int each = most(1, access->width / 4), lines = different(words, lanes) * each;
  into->counts[PASSES] += most(each, (lines + 3) / 4);
  if (access->kind == PRIVATE_LOAD) return;
  into->counts[WRITTEN_BYTES] += different(sectors, lanes) * each * SECTOR;
  into->counts[PARTIAL_LINES] += lanes == WARP && lines == each ? 0 : lines;
}

static float as_float(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

// An image is stored in tiles. Here a sector is 16 bytes of two rows, and a line is 32 bytes of four.
static void texel_addresses(const memory* image, uint64_t number, uint32_t flags, int lanes, const uint64_t* words,
                            const uint64_t* depths, uint64_t* addresses) {
  bool normalised = flags & (NORMALISED | MAYBE_NORMALISED);
  for (int at = 0; at < lanes && flags & MAYBE_NORMALISED; at++) normalised &= as_float(words[at]) <= 1;
  for (int at = 0; at < lanes; at++) {
    uint32_t logged[3] = {words[at], words[at] >> 32, flags & HAS_DEPTH ? depths[at] : 0};
    uint64_t texel[3];
    for (int axis = 0; axis < 3; axis++) {
      float extent = image->extent[axis] ? image->extent[axis] : 1 << 14;
      float place = flags & FLOAT_COORDINATES ? as_float(logged[axis]) : (float)(int32_t)logged[axis];
      place *= normalised ? extent : 1;
      texel[axis] = place >= extent ? extent - 1 : place > 0 ? place : 0;
    }
    uint64_t x = texel[0] * (image->pixel_bytes ? image->pixel_bytes : 4), y = texel[1];
    uint64_t tile = ((number + 256) << 48 | texel[2] << 34 | y / 4 << 20 | x / 32) % (1ull << 57);
    addresses[at] = tile * LINE + y / 2 % 2 * 64 + x / 16 % 2 * SECTOR + y % 2 * 16 + x % 16;
  }
}

static float count_image(sample* into, const operation* access, int lanes, const uint8_t* lane_numbers,
                         const uint64_t* words, const uint64_t* depths, float time) {
  const tree* of = into->launch->tree;
  uint32_t image = access->argument < of->memory_count ? access->argument : of->memory_count - 1;
  uint64_t addresses[WARP], quad_lines[WARP];
  texel_addresses(&of->memories[image], image, access->flags, lanes, words, depths, addresses);
  request it;
  gather(into, &it, addresses, lanes, most(4, of->memories[image].pixel_bytes), image);
  if (access->kind == IMAGE_STORE) {
    into->counts[PASSES] += (it.count + 3) / 4;
    count_write(into, &it, false, false);
    return 0;
  }
  int touched = 0;
  for (int first = 0, end = 0; first < lanes; first = end) {
    for (; end < lanes && lane_numbers[end] / 4 == lane_numbers[first] / 4; end++) quad_lines[end] = addresses[end] / LINE;
    touched += different(quad_lines + first, end - first);
  }
  int filtered = !(access->flags & FILTERS) ? 1 : access->flags & HAS_DEPTH ? 4 : 2;
  into->counts[IMAGE_PASSES] += filtered * (touched > 8 ? touched / 8.0 : 1);
  return count_load(into, &it, false, time);
}

float count_access(sample* into, const operation* access, int lanes, const uint8_t* lane_numbers, const uint64_t* words,
                   const uint64_t* depths, float time) {
  if (access->kind == IMAGE_LOAD || access->kind == IMAGE_STORE)
    return make_room(into) ? count_image(into, access, lanes, lane_numbers, words, depths, time) : 0;
  float arrives = 0;
  for (int piece = 0; piece < access->pieces; piece++) {
    uint64_t addresses[WARP];
    for (int at = 0; at < lanes; at++) addresses[at] = words[at] + piece * access->width;
    if (access->kind == LOCAL_LOAD || access->kind == LOCAL_STORE) {
      int passes = bank_passes(addresses, lanes, access->width, false);
      into->counts[LOCAL_PASSES] += most(passes, least_local_passes(addresses, lanes, access->width));
    } else if (access->kind == LOCAL_ATOMIC) {
      into->counts[LOCAL_ATOMICS] += bank_passes(addresses, lanes, access->width, true);
    } else if (access->kind == CONSTANT_LOAD) {
      into->counts[CONSTANT_PASSES] += different(addresses, lanes);
    } else if (access->kind == PRIVATE_LOAD || access->kind == PRIVATE_STORE) {
      count_private(into, access, lanes, lane_numbers, addresses);
    } else if (make_room(into)) {
      float own = count_global(into, access, lanes, lane_numbers, addresses, time);
      arrives = own > arrives ? own : arrives;
    }
  }
  return arrives;
}
