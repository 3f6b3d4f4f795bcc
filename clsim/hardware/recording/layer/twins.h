// Twins: instrumented copies of the user's programs, which are launched in their place.
//
// The user's own programs and kernels are built and set up as usual, and answer every query. So nothing that the
// user's program can store, such as a binary for its cache, is ever instrumented. `clsim record` makes each twin's
// source or binary (../twins.py), and the layer builds it, copies the arguments to it, and adds three of its own:
//
//   global uint* clsim_buffer   the tables of ../children/device.cl, or NULL if the twin asked for none
//   uint clsim_launch           HOST_LAUNCH plus the number of the command
//   uint clsim_spans            where in the buffer the times of this launch's work-groups go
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
  char* lacking;       // what to say if the user's program runs as it is beside a device queue
  uint64_t buffer_bytes;
  bool shares_memory;  // the device works directly in the host's memory
  pthread_mutex_t lock;
  struct tree_buffer *current, *spare;
} twin;

// A copy of one argument of a kernel. `value` is NULL for local memory, and holds the pointer itself for SVM.
typedef struct {
  size_t size;
  void* value;
  bool is_pointer;
} argument;

typedef struct {
  twin* twin;
  cl_kernel kernel;  // NULL if the user's kernel runs as it is
  char* name;
  bool has_hidden_arguments;
  cl_uint count;  // of the user's arguments
  argument* arguments;
  int references;  // the program's
  pthread_mutex_t lock;
} twin_kernel;

// ---- twin_requests.c

void add_field(blob* message, char tag, const void* bytes, size_t count);
void add_bytes(blob* to, const void* bytes, size_t count);

// Asks `clsim record` for the twin of a built program, whose sources are described by the fields in `units`.
twin* request_twin(cl_program program, const blob* units);

// ---- twin_programs.c

void install_twin_programs(cl_dispatch* table);

// The twin of a program, or NULL. Each kernel object keeps its program known until `kernel_released`.
twin* kernel_created(cl_program program);
void kernel_released(cl_program program);

void retain_twin(twin* it);
void release_twin(twin* it);

// ---- tree_buffers.c

// Gives a launch its place in one of the twin's buffers. `tree_launched` must follow, with the call's result.
struct tree_buffer* place_tree(twin_kernel* it, cl_uint dimensions, const size_t* global, const size_t* local,
                               cl_mem* memory, cl_uint* spans);
void tree_launched(struct tree_buffer* buffer, cl_int result);
void free_tree_buffers(twin* it);

// ---- count_arguments.c

// Under `clsim record --count`, announces a launch, and returns the local size that it should run with, for which it
// may use `chosen`. `count_launched` must follow, with the call's result.
const size_t* count_launch(twin_kernel* it, cl_uint dimensions, const size_t* global, const size_t* local,
                           size_t chosen[3]);
void count_launched(cl_int result);
