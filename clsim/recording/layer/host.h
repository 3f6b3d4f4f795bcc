// The stage that records the host's calls. Its rows are declared for Python in readers/recording/rows.py.
#pragma once

#include "layer.h"

enum kind {
  // Commands
  KERNEL = 1, READ, WRITE, COPY, FILL, MAP, UNMAP, MIGRATE, MARKER, BARRIER, NATIVE_KERNEL, COMMAND_BUFFER,
  OTHER_COMMAND,
  // Other calls
  CREATE_USER_EVENT = 32, SET_USER_EVENT, FLUSH, FINISH, WAIT, POLL, CALLBACK, BUILD, SET_DEFAULT_QUEUE,
};

enum flag {
  BLOCKING = 1,
  TO_HOST = 2,    // the command brings data to the host
  TO_DEVICE = 4,  // the command brings data from the host
  PINNED = 8,     // the host's side is memory that the runtime allocated
  IMAGE = 16,
  SVM = 32,
};

// A row of the stream "calls".
struct call_row {
  uint32_t id;  // of the command or user event that the call made, or 0
  uint8_t kind, flags;
  int16_t result;  // the error code
  uint32_t thread, queue;
  uint32_t detail;  // a kernel's launch shape, a command buffer, or the status given to a user event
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
  bool is_unset;             // it is a user event, and has no status yet
  bool is_known_complete;    // the program has polled it, and was told so
  uint64_t first_polled;     // when the program first asked and was told that it is not complete
  struct action* actions;
  struct command* next;
} command;

typedef struct queue {
  uint32_t id;
  cl_device_id device;
  bool hides_profiling;   // the program did not ask for profiling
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

// Writes the numbers of the events that a call waits for, and then its row. The caller holds the lock.
void write_call(call* it);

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
uint8_t copy_flags(const void* to, const void* from);
void add_region(const void* address, uint64_t bytes, uint8_t flags);
void remove_region(const void* address);

// Makes a queue with `create`, with profiling, and records it.
cl_command_queue create_queue(cl_command_queue (*create)(cl_context, cl_device_id, const cl_properties*, cl_int*),
                              cl_context context, cl_device_id device, const cl_properties* asked, cl_int* error);

void install_queues(cl_dispatch* table);
void install_events(cl_dispatch* table);
void install_kernels(cl_dispatch* table);
void install_transfers(cl_dispatch* table);
void install_extensions(cl_dispatch* table);

// The body of a call that enqueues one command. `details` may set `it.row`, and `downwards` ends with PASSED_ON.
#define PASSED_ON wait_count, wait_list, &it.event
#define ENQUEUE(kind, details, downwards)                    \
  call it;                                                   \
  begin(&it, kind, queue, wait_count, wait_list, event);     \
  details;                                                   \
  return end(&it, downwards)
