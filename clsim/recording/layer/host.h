// The stage that records the host's calls. Its rows are declared for Python in readers/recording/rows.py.
#pragma once

#include "layer.h"

enum kind {
  // Commands
  KERNEL = 1, READ, WRITE, COPY, FILL, MAP, UNMAP, MIGRATE, MARKER, BARRIER, NATIVE_KERNEL, COMMAND_BUFFER,
  OTHER_COMMAND,
  // Other calls
  CREATE_USER_EVENT = 32, SET_USER_EVENT, FLUSH, FINISH, WAIT, POLL, CALLBACK, BUILD, SET_DEFAULT_QUEUE,
  ALLOCATE, FIRST_USE, LOOK, RELEASE,
};

enum flag {
  BLOCKING = 1,
  TO_HOST = 2,    // the command brings data to the host
  TO_DEVICE = 4,  // the command brings data from the host
  PINNED = 8,     // the host's side is memory that the runtime allocated
  IMAGE = 16,
  SVM = 32,
  UNTOUCHED = 64,  // most of the host's pages were not in memory yet
  EVENT = 128,     // the program asked for the command's event
};

// A row of the stream "calls".
struct call_row {
  uint32_t id;  // of the command, user event or memory that the call made, or 0
  uint8_t kind, flags;
  int16_t result;  // the error code
  uint32_t thread, queue;
  uint32_t detail;  // a kernel's launch shape, a command buffer, a user event's status, or some memory's id
  uint32_t waits;   // how many entries of the stream "waits" belong to this call
  uint64_t bytes;
  uint64_t called, returned;                   // the host's clock
  uint64_t recording_before, recording_within;  // the recorder's own time since the thread's last row, and in this call
};

// A call of the program that is under way.
typedef struct call {
  struct call_row row;
  cl_uint wait_count;
  const cl_event* wait_list;
  uint32_t after;    // a command that it waits for with no event, or 0
  cl_event* wanted;  // where the program wants the event, or NULL
  cl_event event;    // where the driver puts it
  struct queue* queue;
  struct action* actions;
  struct call* outer;  // a callback may make a call within a call
} call;

// A command or user event that the program holds, or whose stamps are still to be collected.
typedef struct command {
  cl_event event;
  uint32_t id;
  struct queue* queue;  // NULL for a user event
  int references;  // the program's
  bool is_uncollected, hides_profiling;
  bool were_stamps_read;     // by the program
  bool is_unset;             // it is a user event, and has no status yet
  bool is_known_complete;    // the program has polled it, and was told so
  uint64_t polled_in;        // the `polling_series` in which the program was last told that it is not complete
  struct action* actions;
  struct command* next;
} command;

typedef struct queue {
  uint32_t id;
  cl_device_id device;
  bool hides_profiling;   // the program did not ask for profiling
  bool is_out_of_order;
  cl_properties* asked;   // the list that the program gave, or NULL
  size_t asked_bytes;
  int references;         // the program's
  struct command *first, *last;  // the commands whose stamps have not been collected
  size_t enqueued;
  uint32_t last_thread;  // that enqueued a command, or waited for one
  bool is_collecting, is_asked_again, is_listed;
  struct queue* next_listed;
} queue;

// The calls below this stage.
extern cl_dispatch below;

// Guards all of this stage's tables. It is never held during a call to the driver.
extern pthread_mutex_t host_lock;

// `begin` and `end` enclose a call downwards, and `end` records it. The call of a command is handed `&it->event`.
void begin(call* it, enum kind kind, cl_command_queue queue, WAITS_AND_EVENT);
cl_int end(call* it, cl_int result);

// Writes a row for something that happens as the call `it` begins. The caller holds the lock.
void write_before(call* it, struct call_row row);

// Names this thread's present series of questions about events, which any call but a flush ends. Call `keeps_polling`
// when an answer is "not yet": the next POLL then begins with the first such answer.
uint64_t polling_series(void);
void keeps_polling(void);

// ---- own_time.c. In a counted run these enclose every call, and may be nested.

void host_pauses(void);
void host_resumes(void);

// How much of the time since `since` was not this thread's own. Its own time then starts again from 0, if `restarts`.
uint64_t time_not_own(uint64_t since, uint64_t until, bool restarts);

// ---- The tables of the stage

// Takes over the event of a call that succeeded. The caller holds the lock. Returns whether to `collect` soon.
bool watch(call* it);

// Makes the queues of the events that a call waits for those of its thread. The caller holds the lock.
void adopt_queues(const call* it);

// The number of the command behind an event, or 0. The caller holds the lock.
uint32_t event_id(cl_event event);

// Adds a command to those whose stamps are wanted. The caller holds the lock. Returns whether to `collect` soon.
bool collect_later(queue* of, command* new, uint32_t thread);

// Records the stamps of a queue's commands that are complete. It never waits for a command.
void collect(queue* from);

// The same after a call that waited, for its queue, the queues of the events that it waited for, and its thread's.
void collect_after_wait(const call* it);

void run_actions(struct action* actions, uint32_t command, cl_int status);

// What is known of a queue, or NULL. The caller holds the lock.
queue* find_queue(cl_command_queue handle);

// The number of a row of the stream "shapes" that describes this launch, or 0 if the launch cannot be valid.
uint32_t launch_shape(cl_kernel kernel, cl_device_id device, cl_uint dimensions, const size_t* offset,
                      const size_t* global, const size_t* local);

// Describes the data that a call moves. `copy_flags` tells which way a copy between two addresses goes, from the
// regions of memory that the runtime has handed out.
void moves(call* it, uint64_t bytes, uint8_t flags, cl_bool blocking);
void migrates(call* it, uint64_t bytes, cl_bitfield how, uint8_t flags);
uint8_t copy_flags(const void* to, const void* from, uint64_t bytes);

// ---- memory.c

// Regions are the memory that the runtime has handed to the program: mappings (PINNED) and allocations (SVM).
void add_region(const void* address, uint64_t bytes, uint8_t flags);
void remove_region(const void* address);
uint8_t region_flags(const void* address);
uint64_t region_bytes(const void* address);

// PINNED or UNTOUCHED, as they hold for the host's side of a transfer.
uint8_t host_flags(const void* address, uint64_t bytes);

// Ends a call of the kind ALLOCATE that gave `address`, and makes that a region.
void* allocated(call* it, void* address, uint64_t bytes, uint8_t flags);

// Notes that this command uses a buffer or an image, and records it if it is the first to. `overwritten` bytes need not
// be on the device. `uses_locked` is for a caller that holds the lock, as that of `is_memory` must.
void uses(call* it, cl_mem memory, uint64_t overwritten);
void uses_locked(call* it, cl_mem memory, uint64_t overwritten);
bool is_memory(cl_mem value);

// Whether no command has used it yet, and whether the program's own memory backs it (CL_MEM_USE_HOST_PTR).
bool is_unused(cl_mem memory);
bool is_backed_by_host(cl_mem memory);

// ---- Queues, and the parts of the stage

// Makes a queue with `create`, with profiling, and records it.
cl_command_queue create_queue(cl_command_queue (*create)(cl_context, cl_device_id, const cl_properties*, cl_int*),
                              cl_context context, cl_device_id device, const cl_properties* asked, cl_int* error);

void install_queues(cl_dispatch* table);
void install_events(cl_dispatch* table);
void install_kernels(cl_dispatch* table);
void install_memory(cl_dispatch* table);
void install_transfers(cl_dispatch* table);
void install_extensions(cl_dispatch* table);

// The body of a call that enqueues one command. `details` may set `it.row`, and `downwards` ends with PASSED_ON.
#define PASSED_ON wait_count, wait_list, &it.event
#define ENQUEUE(kind, details, downwards)                    \
  call it;                                                   \
  begin(&it, kind, queue, wait_count, wait_list, event);     \
  details;                                                   \
  return end(&it, downwards)
