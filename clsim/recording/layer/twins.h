// Twins: instrumented copies of the user's programs, which are launched in their place.
//
// The user's own programs and kernels are built and set up as usual, and answer every query. So nothing that the
// user's program can store, such as a binary for its cache, is ever instrumented. `clsim record` makes each twin's
// source or binary (../twins.py), and the layer builds it, copies the arguments to it, and adds three of its own:
//
//   global uint* clsim_buffer   the tables of ../children/device.cl, or NULL if the twin asked for none
//   uint clsim_launch           HOST_LAUNCH plus the number of the command
//   uint clsim_spans            where in the buffer the times of this launch's work-groups go
//
// Libraries build far more kernels than they launch. So in a counted run a twin is asked for only when a kernel is
// first launched, and it may serve that kernel alone.
#pragma once

#include "layer.h"

enum { TWIN_STAGE = 20 };
#define HOST_LAUNCH 0x80000000u

// The calls below this stage.
extern cl_dispatch untwinned;

// Bytes that grow. `failed` is set for good once memory has run out.
typedef struct {
  char* bytes;
  size_t count;
  bool failed;
} blob;

typedef struct twin {
  uint32_t id;  // in the recording
  int references;
  cl_context context;
  cl_device_id device;
  cl_program program;  // NULL if the user's program runs as it is
  char* kernels;       // the names of those that take the hidden arguments, each between two spaces
  char* rehearsed;     // " NAME:LETTERS" for each kernel to rehearse, or NULL. A letter b stands for a buffer
  bool only_rehearsed;
  char* lacking;       // what to say if the user's program runs as it is beside a device queue
  uint64_t buffer_bytes;
  bool shares_memory;  // the device works directly in the host's memory
  pthread_mutex_t lock;
  struct tree_buffer *current, *spare;
  char* only_for;     // the one kernel that it serves, or NULL
  struct twin* next;  // of the same program
} twin;

// A copy of one argument of a kernel. `value` is NULL for local memory, and holds the pointer itself for SVM.
typedef struct {
  cl_int (*set_pointer)(cl_kernel, cl_uint, const void*);  // how it was set, if it is a pointer
  size_t size;
  void* value;
} argument;

typedef struct {
  twin* twin;        // NULL until it has been looked for, and if there is none
  cl_kernel kernel;  // NULL if the user's kernel runs as it is
  bool is_due;       // its twin has not been looked for yet
  struct execution_info* infos;
  char* name;
  char* buffers;  // its letters, if it is to be rehearsed
  bool has_hidden_arguments;
  cl_uint count;  // of the user's arguments
  argument* arguments;
  int references;  // the program's
  pthread_mutex_t lock;
} twin_kernel;

// The arguments of clEnqueueNDRangeKernel, but for the kernel.
typedef struct {
  cl_command_queue queue;
  cl_uint dimensions;
  const size_t *offset, *global, *local;
  cl_uint wait_count;
  const cl_event* wait_list;
  cl_event* event;
} launch_call;

// ---- twin_kernels.c

bool has_twin(cl_kernel kernel);

// Launches a twin's kernel, whose lock the caller holds. If that gives a `buffer`, `tree_is_over` must follow.
cl_int launch_twin(twin_kernel* it, launch_call call, struct tree_buffer** buffer);

// ---- rehearsals.c

typedef struct rehearsal rehearsal;

// Enqueues the copies and the twin, whose event is `done`. Returns NULL if this launch cannot be rehearsed. Otherwise
// `rehearsed` must follow, with the result and the event of the launch of the user's kernel.
rehearsal* rehearse(twin_kernel* kernel, launch_call call, cl_event* done);
void rehearsed(rehearsal* it, cl_int result, cl_event users);

// ---- usage.c

enum moment { BEFORE_TWIN, AFTER_TWIN, AFTER_ORIGINAL };

// Records how long the process's threads have run and waited: now, or when an event of the current command completes.
void note_usage(uint32_t command, enum moment moment);
void note_usage_after(cl_event event, enum moment moment);
uint64_t available_memory(void);

// ---- twin_requests.c

void add_field(blob* message, char tag, const void* bytes, size_t count);
void add_bytes(blob* to, const void* bytes, size_t count);

// Asks `clsim record` for the twin of a built program, whose sources are described by the fields in `units`.
// `kernel` is the one that is about to be launched, or NULL.
twin* request_twin(cl_program program, const blob* units, const char* kernel);

// ---- twin_programs.c

void install_twin_programs(cl_dispatch* table);

// Whether a program has a twin, or may get one. Each kernel object then keeps it known until `kernel_released`.
bool kernel_created(cl_program program);
twin* twin_of(cl_program program, const char* kernel);
void kernel_released(cl_program program);

void retain_twin(twin* it);
void release_twin(twin* it);

// ---- tree_buffers.c

// Gives a launch its place in one of the twin's buffers. `tree_is_over` must follow, once it is complete or has failed.
struct tree_buffer* place_tree(twin_kernel* it, cl_uint dimensions, const size_t* global, const size_t* local,
                               cl_mem* memory, cl_uint* spans);
void tree_is_over(void* buffer, uint32_t command, cl_int status);
void free_tree_buffers(twin* it);

// ---- count_arguments.c

// Under `clsim record --count`, announces a launch, and returns the local size that it should run with, for which it
// may use `chosen`. `count_launched` must follow, with the call's result.
const size_t* count_launch(twin_kernel* it, cl_uint dimensions, const size_t* global, const size_t* local,
                           size_t chosen[3]);
void count_launched(cl_int result);
