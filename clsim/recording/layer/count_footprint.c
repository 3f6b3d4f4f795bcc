// The footprint of a launch: the parts of each buffer that any of its work-items read or wrote.
//
// Kernels set one byte for each burst of DRAM, in a large mapping of which only the pages that are used take memory.
// Launches that run at the same time each have their own. The sizes follow reporting.py.
#include <sys/mman.h>

#include "count.h"

enum { BURST = 64, PAGE = 4096, FEW_PAGES = 16 };
static const uintptr_t TABLE = 0x200000000000;
static const uint64_t MARKS = (1ull << 40) / BURST;

typedef struct marks {
  uint8_t* reads;  // Those of writes follow.
  map cleared;     // the memories that have been arguments
  struct marks* next_free;
} marks;

// A row of the stream "count_buffers": what a command did to the bytes from `low` to `high` of a buffer or image.
struct buffer_row {
  uint32_t command, buffer;
  uint64_t low, high, read, written, touched;
};

static stream buffers = {.name = "count_buffers"};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static marks *free_marks, *unread_marks;

static marks* new_marks(void) {
  size_t bytes = 2 * MARKS + PAGE;
  void* mapped = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  marks* made = mapped == MAP_FAILED ? NULL : calloc(1, sizeof *made);
  if (!made) return NULL;
  madvise(mapped, bytes, MADV_DONTDUMP);
  madvise(mapped, bytes, MADV_NOHUGEPAGE);
  made->reads = mapped;
  return made;
}

bool map_marks(void* const* functions, size_t count) {
  void* mapped = mmap((void*)TABLE, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped != (void*)TABLE) return false;
  memcpy(mapped, functions, count * sizeof *functions);
  return (unread_marks = new_marks()) && (free_marks = new_marks());
}

// The sum of eight bytes that are each 0 or 1.
static uint64_t marks_in(uint64_t word) { return word * 0x0101010101010101ull >> 56; }

// Clears eight marks, or `count` if that is fewer.
static void clear(uint8_t* marks, uint64_t count) {
  if (count < 8) memset(marks, 0, count);
  else memset(marks, 0, 8);
}

// Counts and clears the marks from `first` to `end`, of which that at `origin` is for the start of the buffer. Returns
// whether there were any.
static bool take_range(struct buffer_row* row, const memory* of, uint8_t* reads, uint64_t origin, uint64_t first, uint64_t end) {
  uint64_t before = row->touched;
  uint8_t* writes = reads + MARKS;
  for (uint64_t at = first; at < end; at += 8) {
    uint64_t read, written, own = end - at < 8 ? (1ull << 8 * (end - at)) - 1 : UINT64_MAX;
    memcpy(&read, reads + at, sizeof read);
    memcpy(&written, writes + at, sizeof written);
    if (!((read | written) & own)) continue;
    if (!row->touched) row->low = of->offset + (at - origin) * BURST;
    row->high = of->offset + (at - origin + 8) * BURST;
    row->read += marks_in(read & own) * BURST;
    row->written += marks_in(written & own) * BURST;
    row->touched += marks_in((read | written) & own) * BURST;
    if (read) clear(reads + at, end - at);
    if (written) clear(writes + at, end - at);
  }
  return row->touched > before;
}

// A small launch on a large buffer should not pay for all its marks. So pages of marks that are not in memory are
// skipped, and those that the launch did not use are given back.
static void take_marks(struct buffer_row* row, const memory* of, uint8_t* all) {
  uint64_t first = of->address / BURST % MARKS, end = first + (of->address % BURST + of->bytes + BURST - 1) / BURST;
  end = end > MARKS ? MARKS : end;
  uint64_t start = first / PAGE * PAGE, pages = (end - start + PAGE - 1) / PAGE;
  uint8_t *reads = all + start, *writes = reads + MARKS;
  uint8_t* in_memory = pages > FEW_PAGES ? malloc(2 * pages) : NULL;
  if (!in_memory || mincore(reads, pages * PAGE, in_memory) || mincore(writes, pages * PAGE, in_memory + pages)) {
    take_range(row, of, all, first, first, end);
    pages = 0;
  }
  for (uint64_t page = 0, unused = 0; page < pages; page++) {
    uint64_t from = page ? start + page * PAGE : first, to = page + 1 < pages ? start + (page + 1) * PAGE : end;
    bool is_empty = (in_memory[page] | in_memory[pages + page]) & 1 && !take_range(row, of, all, first, from, to);
    // The first and the last page may hold the marks of other buffers.
    if (is_empty && page && page + 1 < pages) {
      unused++;
    } else if (unused) {
      madvise(reads + (page - unused) * PAGE, unused * PAGE, MADV_DONTNEED);
      madvise(writes + (page - unused) * PAGE, unused * PAGE, MADV_DONTNEED);
      unused = 0;
    }
  }
  free(in_memory);
}

// Marks outside a launch's arguments, as of a program's variables, are never taken. A buffer may come to lie there.
static void clear_new_memories(const tree* running) {
  marks* own = running->marks;
  for (const memory* each = running->memories; each < running->memories + running->memory_count; each++) {
    const void* key = (void*)(mix(mix(mix(1, each->id), each->address), each->bytes) | 1);
    if (!is_marked(each) || !each->address || map_get(&own->cleared, key)) continue;
    take_marks(&(struct buffer_row){0}, each, own->reads);
    map_put(&own->cleared, key, own);
  }
}

uint8_t* marks_of(tree* running) {
  if (running && !running->marks) {
    pthread_mutex_lock(&lock);
    running->marks = free_marks ? free_marks : new_marks();
    if (free_marks) free_marks = free_marks->next_free;
    pthread_mutex_unlock(&lock);
    if (running->marks) clear_new_memories(running);
    else no_memory();
  }
  return running && running->marks ? running->marks->reads : unread_marks->reads;
}

void record_footprints(tree* ended, uint64_t* read) {
  for (uint32_t at = 0; at < ended->memory_count; at++) {
    const memory* each = &ended->memories[at];
    struct buffer_row row = {.command = ended->command, .buffer = each->id};
    if (ended->marks && is_marked(each) && each->address) take_marks(&row, each, ended->marks->reads);
    if (row.touched) append(&buffers, &row, sizeof row);
    read[at] = row.read;
  }
  if (!ended->marks) return;
  pthread_mutex_lock(&lock);
  ended->marks->next_free = free_marks;
  free_marks = ended->marks;
  pthread_mutex_unlock(&lock);
}

void record_estimate(const tree* of, uint32_t argument, uint64_t read, uint64_t written) {
  const memory* used = &of->memories[argument];
  uint64_t touched = used->bytes && read + written > used->bytes ? used->bytes : read + written;
  struct buffer_row row = {of->command, used->id, 0, used->bytes ? used->bytes : touched, read, written, touched};
  append(&buffers, &row, sizeof row);
}

void record_transfer(const memory* of, uint64_t offset, uint64_t bytes, bool writes) {
  offset += of->offset;
  struct buffer_row row = {current_command(), of->id, offset, offset + bytes, writes ? 0 : bytes, writes ? bytes : 0, bytes};
  append(&buffers, &row, sizeof row);
}
