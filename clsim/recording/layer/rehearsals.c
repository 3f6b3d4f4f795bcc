// Rehearsals: the twin runs first, on copies of the launch's buffers, and then the user's own kernel runs untouched.
//
// A CPU compiler vectorises a kernel differently once a few instructions are added, so a twin may be several times
// slower or faster than its original. After a rehearsal the recording has the tree from the one, and the true time
// from the other. The parser has made sure that the kernel can reach no memory but through its arguments.
#include "twins.h"

enum { MEM_OFFSET = 0x1108, CREATE_TYPE_REGION = 0x1220 };

// A row of the stream "rehearsals".
struct rehearsal_row {
  uint32_t command, unused;
  uint64_t took;         // from the START of its first command to that of the user's kernel
  uint64_t captured[2];  // the twin's END - START and COMPLETE - START
};

struct copy {
  cl_mem original, copy;
  cl_mem given;  // what the twin gets for this argument: a copy, or a part of one
  size_t bytes;
  cl_event done;
};

struct rehearsal {
  cl_event first, twin, users;
  struct tree_buffer* buffer;
  size_t bytes;
  cl_uint count;
  struct copy arguments[];
};

static stream rehearsals = {.name = "rehearsals"};
static size_t copied_bytes;  // by the rehearsals that are under way

static void destroy(rehearsal* it) {
  for (struct copy* each = it->arguments; each < it->arguments + it->count; each++) {
    if (each->given) untwinned.clReleaseMemObject(each->given);
    if (each->copy) untwinned.clReleaseMemObject(each->copy);
    if (each->done) untwinned.clReleaseEvent(each->done);
  }
  if (it->twin) untwinned.clReleaseEvent(it->twin);
  if (it->users) untwinned.clReleaseEvent(it->users);
  __atomic_sub_fetch(&copied_bytes, it->bytes, __ATOMIC_RELAXED);
  free(it);
}

// Copies may take a quarter of the memory that is free.
static bool has_room(rehearsal* it, size_t bytes) {
  it->bytes += bytes;
  size_t taken = __atomic_add_fetch(&copied_bytes, bytes, __ATOMIC_RELAXED);
  return taken <= available_memory() / 4;
}

// Gives one argument its copy. Arguments that share a buffer, or parts of one, share its copy in the same way.
static bool make_copy(rehearsal* it, cl_context context, struct copy* own, cl_mem memory) {
  cl_mem parent = NULL;
  size_t region[2] = {0};
  untwinned.clGetMemObjectInfo(memory, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof parent, &parent, NULL);
  untwinned.clGetMemObjectInfo(memory, MEM_OFFSET, sizeof *region, region, NULL);
  if (untwinned.clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof *region, region + 1, NULL)) return false;
  struct copy* whole = it->arguments;
  own->original = parent ? parent : memory;
  while (whole->original != own->original) whole++;
  if (whole == own) {
    untwinned.clGetMemObjectInfo(own->original, CL_MEM_SIZE, sizeof own->bytes, &own->bytes, NULL);
    if (has_room(it, own->bytes)) own->copy = untwinned.clCreateBuffer(context, CL_MEM_READ_WRITE, own->bytes, 0, 0);
    if (!own->copy) return false;
  }
  if (parent) own->given = untwinned.clCreateSubBuffer(whole->copy, 0, CREATE_TYPE_REGION, region, NULL);
  else if (!untwinned.clRetainMemObject(whole->copy)) own->given = whole->copy;
  return own->given;
}

static rehearsal* prepare(twin_kernel* kernel) {
  rehearsal* it = calloc(1, sizeof *it + kernel->count * sizeof *it->arguments);
  if (!it) return NULL;
  it->count = kernel->count;
  bool is_ready = strlen(kernel->buffers) == kernel->count;
  for (cl_uint at = 0; is_ready && at < kernel->count; at++) {
    argument* given = &kernel->arguments[at];
    if (kernel->buffers[at] != 'b' || !given->value || !*(void**)given->value) continue;
    cl_mem memory = *(cl_mem*)given->value;
    is_ready = !given->set_pointer && make_copy(it, kernel->twin->context, it->arguments + at, memory);
  }
  if (is_ready) return it;
  destroy(it);
  return NULL;
}

rehearsal* rehearse(twin_kernel* kernel, launch_call call, cl_event* done) {
  rehearsal* it = prepare(kernel);
  if (!it) return NULL;
  cl_event copied[kernel->count + 1];
  cl_uint count = 0;
  cl_int result = CL_SUCCESS;
  for (struct copy* each = it->arguments; !result && each < it->arguments + it->count; each++) {
    if (!each->copy) continue;
    result = untwinned.clEnqueueCopyBuffer(call.queue, each->original, each->copy, 0, 0, each->bytes,
                                           count ? 1 : call.wait_count, count ? copied + count - 1 : call.wait_list,
                                           &each->done);
    copied[count++] = each->done;
  }
  if (!result && count) {
    call.wait_count = 1;
    call.wait_list = copied + count - 1;
    note_usage_after(*call.wait_list, BEFORE_TWIN);
  } else if (!result) {
    note_usage(current_command(), BEFORE_TWIN);
  }
  call.event = &it->twin;
  for (cl_uint at = 0; at < it->count; at++)
    if (it->arguments[at].given) untwinned.clSetKernelArg(kernel->kernel, at, sizeof(cl_mem), &it->arguments[at].given);
  if (!result) result = launch_twin(kernel, call, &it->buffer);
  for (cl_uint at = 0; at < it->count; at++)
    if (it->arguments[at].given) untwinned.clSetKernelArg(kernel->kernel, at, sizeof(cl_mem), kernel->arguments[at].value);
  if (result) {
    destroy(it);
    return NULL;
  }
  note_usage_after(it->twin, AFTER_TWIN);
  it->first = count ? *copied : it->twin;
  *done = it->twin;
  return it;
}

static uint64_t stamp(cl_event event, cl_uint name) {
  cl_ulong time = 0;
  untwinned.clGetEventProfilingInfo(event, name, sizeof time, &time, NULL);
  return time;
}

static void rehearsal_is_over(void* data, uint32_t command, cl_int status) {
  rehearsal* it = data;
  uint64_t start = stamp(it->twin, CL_PROFILING_COMMAND_START);
  uint64_t began = stamp(it->first, CL_PROFILING_COMMAND_START), over = stamp(it->users, CL_PROFILING_COMMAND_START);
  struct rehearsal_row row = {
      command,
      .took = began && over > began ? over - began : 0,
      .captured = {stamp(it->twin, CL_PROFILING_COMMAND_END) - start,
                   stamp(it->twin, CL_PROFILING_COMMAND_COMPLETE) - start},
  };
  if (!status) append(&rehearsals, &row, sizeof row);
  tree_is_over(it->buffer, command, status);
  destroy(it);
}

// If the user's kernel was refused, nothing tells when the twin is over. Its memory is then never used again.
void rehearsed(rehearsal* it, cl_int result, cl_event users) {
  if (result) return;
  untwinned.clRetainEvent(it->users = users);
  note_usage_after(users, AFTER_ORIGINAL);
  when_complete(rehearsal_is_over, it);
}
