// What the parts of clsim's loader layer share.
//
// The layer is a stack of stages between the program and the driver. A stage copies the table of calls that it is
// given, which it then uses to call downwards, and replaces the entries that it wants to see. A stage's own calls
// are therefore invisible to the stages above it. Every C file in this folder is compiled into the layer.
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "opencl.h"

#define EXPORTED __attribute__((visibility("default")))

enum { ENTRIES = sizeof(cl_dispatch) / sizeof(void*), MOST_LOADERS = 16 };

// ---- Stages (entry.c)

// Stages with a lower order lie nearer to the driver. The host's calls are recorded at HOST_STAGE.
enum { HOST_STAGE = 50 };
void add_stage(int order, void (*install)(cl_dispatch* table));
#define STAGE(order, install) \
  __attribute__((constructor)) static void add_##install(void) { add_stage(order, install); }

extern bool is_counted_run;

// Whether the program has asked for a queue on a device (twin_kernels.c).
extern bool has_device_queue;

// The calls of the driver, below every stage.
extern cl_dispatch driver;

// Answers a query as OpenCL does, with these bytes.
cl_int answer(const void* bytes, size_t count, size_t size, void* value, size_t* size_ret);

// A variable of the environment, or "" if it is not set.
static inline const char* setting(const char* name) { return getenv(name) ? getenv(name) : ""; }

static inline bool begins(const char* text, const char* start) { return !strncmp(text, start, strlen(start)); }

// Whether a list that is parted by spaces holds the first `length` characters of `word`, as a whole word.
bool has_word(const char* list, const char* word, size_t length);

// No call of OpenCL has more than 16 parameters, and each is an integer or a pointer. A function with these can
// therefore stand in for any call, and pass it on. `SIXTEEN(M, 2)` gives M(0x20) to M(0x2f), to make a row of them.
typedef uintptr_t word;
#define ANY_PARAMETERS word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k, word l, \
                       word m, word n, word o, word p
#define ANY_ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p
#define SPREAD(w) w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12], w[13], w[14], w[15]
typedef word (*any_call)(ANY_PARAMETERS);
#define SIXTEEN(M, n) M(0x##n##0) M(0x##n##1) M(0x##n##2) M(0x##n##3) M(0x##n##4) M(0x##n##5) M(0x##n##6) M(0x##n##7) \
                      M(0x##n##8) M(0x##n##9) M(0x##n##a) M(0x##n##b) M(0x##n##c) M(0x##n##d) M(0x##n##e) M(0x##n##f)

// A program gets an extension's functions by name, in two ways. This defines `wrap_extensions(table)`, after which both
// hand it `wrapped(platform, name, function)` for the function of the calls `downwards`. `platform` may be NULL.
#define WRAPS_EXTENSIONS(downwards, wrapped)                                                           \
  static void* address_for_platform(cl_platform_id platform, const char* name) {                       \
    void* function = downwards.clGetExtensionFunctionAddressForPlatform(platform, name);               \
    return function ? wrapped(platform, name, function) : NULL;                                        \
  }                                                                                                    \
  static void* address(const char* name) {                                                             \
    void* function = downwards.clGetExtensionFunctionAddress(name);                                    \
    return function ? wrapped(NULL, name, function) : NULL;                                            \
  }                                                                                                    \
  static void wrap_extensions(cl_dispatch* table) {                                                    \
    table->clGetExtensionFunctionAddressForPlatform = address_for_platform;                            \
    table->clGetExtensionFunctionAddress = address;                                                    \
  }

// ---- Loaders (loaders.c)

// Notes a loader that has loaded the layer, by its table. Returns how many did so before.
int add_loader(const cl_dispatch* table);

// ---- The recording (output.c). All of this may be called from any thread, and is on file when it returns.

// A named sequence of bytes, usually rows of one struct. Declare one as `static stream rows = {.name = "rows"};`.
typedef struct stream {
  char name[16];
  struct chunk* chunk;
  struct stream* next;
} stream;

bool open_recording(const char* path);
void append(stream* to, const void* bytes, size_t count);

// A number above 0 that no other call returns, in any process of the recording.
uint32_t new_id(void);

// Records a rare fact as a JSON object: note("queue", "\"id\": %u", id). Pass text through `quoted`.
void note(const char* kind, const char* fields, ...) __attribute__((format(printf, 2, 3)));

// `text` as a JSON string with its quotes, which the caller frees. It is NULL only when memory has run out.
char* quoted(const char* text);

// Records, as a whole sentence for the user, something that the recording does not hold.
void lacks(const char* sentence, ...) __attribute__((format(printf, 1, 2)));

// ---- For stages below HOST_STAGE (commands.c)
//
// Such a stage always gets an `event` to fill in, and every queue has profiling.

// The host's monotonic clock, in nanoseconds.
uint64_t now(void);

// During an enqueue call: the number of that command in the recording.
uint32_t current_command(void);

// During an enqueue call: has `action` called once, on any thread, after the command is complete
// or has failed. `status` is then CL_COMPLETE or negative. If the call itself fails, `action` gets its error at once.
void when_complete(void (*action)(void* data, uint32_t command, cl_int status), void* data);

// Books time that this thread just spent on recording, so that import can take it out. Time within an `action` of
// `when_complete` is booked already.
void recorder_time(uint64_t ns);

// In a counted run, gives the pages that a compiler has freed back to Linux. Otherwise the program's next allocation
// would be untouched or not, depending on which builds were cached.
void drop_compilers_pages(void);

// The number of a queue in the recording, or 0 if it is unknown.
uint32_t queue_id(cl_command_queue queue);

// Tells the counter of a new buffer or image, or of a sub-buffer of `parent` (count_arguments.c).
void count_memory(cl_mem handle, cl_mem parent);

// Under `clsim record --count`, waits for the kernels that the program leaves running as it exits (count_groups.c).
void wait_for_counted_launches(void);

// ---- A map from handles to pointers (map.c). It starts zeroed, and its user locks it.

typedef struct {
  struct slot* slots;
  size_t capacity, count;
} map;

void* map_get(const map* from, const void* key);
bool map_put(map* into, const void* key, void* value);  // false when memory has run out
void* map_take(map* from, const void* key);             // removes the entry, and returns its value or NULL
