// What an ICD loader calls (cl_loader_layers), and the stacking of the stages.
#define _GNU_SOURCE
#include "layer.h"

#define CL_LAYER_API_VERSION 0x4240
#define CL_LAYER_NAME 0x4241

enum { MOST_STAGES = 32 };

cl_dispatch driver;
bool is_counted_run;

static struct {
  int order;
  void (*install)(cl_dispatch*);
} stages[MOST_STAGES];
static int stage_count;

void add_stage(int order, void (*install)(cl_dispatch*)) {
  int at = stage_count++;
  for (; at > 0 && stages[at - 1].order > order; at--) stages[at] = stages[at - 1];
  stages[at].order = order;
  stages[at].install = install;
}

cl_int answer(const void* bytes, size_t count, size_t size, void* value, size_t* size_ret) {
  if (value && size < count) return CL_INVALID_VALUE;
  if (value && count) memcpy(value, bytes, count);
  if (size_ret) *size_ret = count;
  return CL_SUCCESS;
}

bool has_word(const char* list, const char* word, size_t length) {
  for (const char* at = list; length && (at = memmem(at, strlen(at), word, length)); at += length)
    if ((at == list || at[-1] == ' ') && (!at[length] || at[length] == ' ')) return true;
  return false;
}

EXPORTED cl_int clGetLayerInfo(QUERY) {
  static const cl_uint version = 100;
  if (name == CL_LAYER_API_VERSION) return answer(&version, sizeof version, size, value, size_ret);
  if (name == CL_LAYER_NAME) return answer("clsim", sizeof "clsim", size, value, size_ret);
  return CL_INVALID_VALUE;
}

// One process may hold several loaders, as when a Python program uses PyOpenCL's and the system's. They all get the
// same stack, which ends in the first loader: a loader finds the driver through the object that it is handed.
static cl_int start(cl_uint count, const cl_dispatch* target, cl_uint* count_ret, const cl_dispatch** table_ret) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static cl_dispatch table;
  static bool is_started;
  if (!target || !count_ret || !table_ret || count < ENTRIES) return CL_INVALID_VALUE;
  pthread_mutex_lock(&lock);
  if (!is_started && open_recording(getenv("CLSIM_RECORDING"))) {
    is_started = true;
    is_counted_run = getenv("CLSIM_COUNT");
    table = driver = *target;
    for (int at = 0; at < stage_count; at++) stages[at].install(&table);
  }
  pthread_mutex_unlock(&lock);
  if (!is_started) return CL_INVALID_OPERATION;

  // A loader fills an empty entry with its own call. So each keeps its own list of platforms.
  static cl_dispatch tables[MOST_LOADERS];
  cl_dispatch* own = &tables[add_loader(target) % MOST_LOADERS];
  for (size_t at = 0; at < ENTRIES; at++) {
    void *stacked, *plain;
    memcpy(&stacked, (void**)&table + at, sizeof stacked);
    memcpy(&plain, (void**)&driver + at, sizeof plain);
    if (stacked == plain) stacked = NULL;
    memcpy((void**)own + at, &stacked, sizeof stacked);
  }
  *count_ret = ENTRIES;
  *table_ret = own;
  return CL_SUCCESS;
}

EXPORTED cl_int clInitLayer(cl_uint count, const cl_dispatch* target, cl_uint* count_ret,
                            const cl_dispatch** table_ret) {
  return start(count, target, count_ret, table_ret);
}

// Khronos's newer loaders unload a layer that lacks these two.
EXPORTED cl_int clInitLayerWithProperties(cl_uint count, const cl_dispatch* target, cl_uint* count_ret,
                                          const cl_dispatch** table_ret, const cl_properties* properties) {
  (void)properties;
  return start(count, target, count_ret, table_ret);
}

EXPORTED cl_int clDeinitLayer(void) { return CL_SUCCESS; }
