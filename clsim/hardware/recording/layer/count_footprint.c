// The footprint of a launch: the sectors of each buffer that any of its work-items read or wrote.
//
// Kernels set one byte for each sector, in a large mapping of which only the pages that are used take memory. The
// addresses follow reporting.py.
#include <sys/mman.h>

#include "count.h"

static const uintptr_t TABLE = 0x200000000000;
static const uint64_t MARKS = (1ull << 40) / SECTOR;

// A row of the stream "count_buffers": what a command did to the bytes from `low` to `high` of a buffer or image.
struct buffer_row {
  uint32_t command, buffer;
  uint64_t low, high, read, written, touched;
};

static stream buffers = {.name = "count_buffers"};

bool map_marks(void* const* functions, size_t count) {
  size_t bytes = 3 * MARKS + 4096;
  void* mapped = mmap((void*)TABLE, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped != (void*)TABLE) {
    if (mapped != MAP_FAILED) munmap(mapped, bytes);
    return false;
  }
  madvise(mapped, bytes, MADV_DONTDUMP);
  memcpy(mapped, functions, count * sizeof *functions);
  return true;
}

// The sum of eight bytes that are each 0 or 1.
static uint64_t marks_in(uint64_t word) { return word * 0x0101010101010101ull >> 56; }

static void take_marks(struct buffer_row* row, const memory* of) {
  uint64_t first = of->address / SECTOR % MARKS, count = (of->address % SECTOR + of->bytes + SECTOR - 1) / SECTOR;
  count = first + count > MARKS ? MARKS - first : count;
  uint8_t *reads = (uint8_t*)(TABLE + MARKS + first), *writes = reads + MARKS;
  for (uint64_t at = 0; at < count; at += 8) {
    uint64_t read, written, own = count - at < 8 ? (1ull << 8 * (count - at)) - 1 : UINT64_MAX;
    memcpy(&read, reads + at, sizeof read);
    memcpy(&written, writes + at, sizeof written);
    if (!((read | written) & own)) continue;
    if (!row->touched) row->low = of->offset + at * SECTOR;
    row->high = of->offset + (at + 8) * SECTOR;
    row->read += marks_in(read & own) * SECTOR;
    row->written += marks_in(written & own) * SECTOR;
    row->touched += marks_in((read | written) & own) * SECTOR;
    for (uint8_t* marks = reads; marks <= writes; marks += MARKS) {
      if (!(marks == reads ? read : written)) continue;
      if (count - at < 8) memset(marks + at, 0, count - at);
      else memset(marks + at, 0, 8);
    }
  }
}

void record_footprints(const tree* ended) {
  for (const memory* each = ended->memories; each < ended->memories + ended->memory_count; each++) {
    struct buffer_row row = {.command = ended->command, .buffer = each->id};
    if (is_marked(each) && each->address) take_marks(&row, each);
    if (row.touched) append(&buffers, &row, sizeof row);
  }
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
