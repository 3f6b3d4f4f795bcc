// The host's own time in a counted run, in which the CPU stands in for a device.
//
// Time in any call of OpenCL is the CPU runtime's or the counter's, and says nothing of the real device. Nor would a
// thread there wait for a core while kernels run. What is left between calls is the thread's own, less what the
// refilling of its caches takes after kernels have run on its core.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "host.h"

// A thread that lost its core has been away for longer than this, so Linux is asked only after such a time.
enum { TOP_STAGE = 100, SHORTEST_ABSENCE_NS = 30000 };
// A call, or a wait for a core, of this length leaves the caches cold.
// The other two are from benchmarks/recording/cold_caches.py.
enum { CHILLING_NS = 500000, HALF_SPEED_NS = 500000, LONGEST_REFILL_NS = 200000 };

static any_call calls_below[ENTRIES];

static __thread struct {
  int depth;
  uint64_t changed;  // when it last paused or resumed
  uint64_t own, waited_for_core;
  uint64_t since_cold;  // for how long it has run since its caches were last cold
} thread;

// How long the thread has waited for a core since this was last asked.
static uint64_t wait_for_core(void) {
  char text[96] = "";
  unsigned long long total;
  int errno_before = errno, file = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
  bool is_read = file >= 0 && read(file, text, sizeof text - 1) > 0 && sscanf(text, "%*u %llu", &total) == 1;
  if (file >= 0) close(file);
  errno = errno_before;
  if (!is_read) return 0;
  uint64_t before = thread.waited_for_core;
  thread.waited_for_core = total;
  return total > before ? total - before : 0;
}

// How long code would have taken with warm caches that took `cold` from cold ones on.
static uint64_t when_warm(uint64_t cold) {
  uint64_t refill = (uint64_t)((double)cold * HALF_SPEED_NS / (double)(cold + HALF_SPEED_NS));
  return cold - (refill < LONGEST_REFILL_NS ? refill : LONGEST_REFILL_NS);
}

void host_pauses(void) {
  if (!is_counted_run || thread.depth++) return;
  uint64_t time = now(), passed = thread.changed ? time - thread.changed : 0;
  uint64_t away = passed > SHORTEST_ABSENCE_NS ? wait_for_core() : 0;
  if (away > CHILLING_NS) thread.since_cold = 0;
  uint64_t before = when_warm(thread.since_cold);
  if (passed > away) thread.since_cold += passed - away;
  thread.own += when_warm(thread.since_cold) - before;
  thread.changed = time;
}

void host_resumes(void) {
  if (!is_counted_run || --thread.depth) return;
  uint64_t time = now();
  if (time - thread.changed > CHILLING_NS) thread.since_cold = 0;
  if (time - thread.changed > SHORTEST_ABSENCE_NS) {
    wait_for_core();
    time = now();
  }
  thread.changed = time;
}

uint64_t time_not_own(uint64_t since, uint64_t until, bool restarts) {
  uint64_t own = thread.own;
  if (restarts) thread.own = 0;
  return since && until > since + own ? until - since - own : 0;
}

__attribute__((noinline)) static word pass_on(size_t entry, const word* given) {
  host_pauses();
  word result = calls_below[entry](SPREAD(given));
  host_resumes();
  return result;
}

#define EVERY_ENTRY(M) SIXTEEN(M, 0) SIXTEEN(M, 1) SIXTEEN(M, 2) SIXTEEN(M, 3) SIXTEEN(M, 4) SIXTEEN(M, 5) \
                       SIXTEEN(M, 6) SIXTEEN(M, 7) SIXTEEN(M, 8) SIXTEEN(M, 9)
#define DEFINE(n) \
  static word entry_##n(ANY_PARAMETERS) { return pass_on(n, (word[]){ANY_ARGUMENTS}); }
#define LIST(n) entry_##n,
EVERY_ENTRY(DEFINE)

static void install_own_time(cl_dispatch* table) {
  static const any_call entries[] = {EVERY_ENTRY(LIST)};
  if (!is_counted_run) return;
  memcpy(calls_below, table, sizeof *table);
  memcpy(table, entries, sizeof *table);
  // Each loader keeps its own list of platforms.
  memcpy(&table->clGetPlatformIDs, calls_below, sizeof *calls_below);
}
STAGE(TOP_STAGE, install_own_time)
