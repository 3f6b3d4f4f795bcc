// What this process has had of the machine. On a CPU device, that tells a pre-empted work-group from a slow one.
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "twins.h"

// A tree that is over sooner than this has not been pre-empted for long, and a reading would disturb it.
enum { SHORTEST_NS = 1000000 };

// A row of the stream "usage": how long all threads have run so far, and how long they have waited for a core.
struct usage_row {
  uint32_t command, moment;
  uint64_t running, waiting;
  uint64_t taken;  // when the reading was over. On a busy machine a callback may run long after its event
};

static stream usage = {.name = "usage"};
static uint64_t last_reading;

static ssize_t read_text(int folder, const char* path, char* text, size_t size) {
  int file = openat(folder, path, O_RDONLY | O_CLOEXEC);
  ssize_t length = file < 0 ? -1 : read(file, text, size - 1);
  if (file >= 0) close(file);
  text[length > 0 ? length : 0] = 0;
  return length;
}

// The clock of a whole process lags for its threads that are running, so each thread's own clock is read.
static uint64_t thread_time(int thread) {
  struct timespec time = {0};
  clock_gettime((clockid_t)(~(unsigned)thread << 3 | 6), &time);  // This is how Linux numbers a thread's clock.
  return (uint64_t)time.tv_sec * 1000000000u + (uint64_t)time.tv_nsec;
}

void note_usage(uint32_t command, enum moment moment) {
  if (now() - __atomic_load_n(&last_reading, __ATOMIC_RELAXED) < SHORTEST_NS) return;
  struct usage_row row = {.command = command, .moment = moment};
  DIR* threads = opendir("/proc/self/task");
  if (!threads) return;
  for (struct dirent* entry; (entry = readdir(threads));) {
    char path[32], text[96];
    unsigned long long waiting;
    int thread = atoi(entry->d_name);
    if (!thread) continue;
    row.running += thread_time(thread);
    snprintf(path, sizeof path, "%d/schedstat", thread);
    if (read_text(dirfd(threads), path, text, sizeof text) > 0 && sscanf(text, "%*u %llu", &waiting) == 1)
      row.waiting += waiting;
  }
  closedir(threads);
  row.taken = now();
  append(&usage, &row, sizeof row);
  __atomic_store_n(&last_reading, row.taken, __ATOMIC_RELAXED);
}

static void on_complete(cl_event event, cl_int status, void* data) {
  (void)event;
  if (!status) note_usage((uint32_t)((uintptr_t)data >> 2), (uintptr_t)data & 3);
}

void note_usage_after(cl_event event, enum moment moment) {
  untwinned.clSetEventCallback(event, CL_COMPLETE, on_complete, (void*)((uintptr_t)current_command() << 2 | moment));
}

uint64_t available_memory(void) {
  static uint64_t bytes, read_at;
  if (now() - __atomic_load_n(&read_at, __ATOMIC_RELAXED) < 1000000000u) return __atomic_load_n(&bytes, __ATOMIC_RELAXED);
  char text[256];
  unsigned long long available = 0, limit = 0;
  const char* line = read_text(AT_FDCWD, "/proc/meminfo", text, sizeof text) > 0 ? strstr(text, "MemAvailable:") : NULL;
  if (line && sscanf(line, "%*s %llu", &available) == 1) available *= 1024;
  // A container may be allowed less than the machine has.
  read_text(AT_FDCWD, "/sys/fs/cgroup/memory.max", text, sizeof text);
  if (sscanf(text, "%llu", &limit) == 1 && limit / 2 < available) available = limit / 2;
  __atomic_store_n(&bytes, available, __ATOMIC_RELAXED);
  __atomic_store_n(&read_at, now(), __ATOMIC_RELAXED);
  return available;
}
