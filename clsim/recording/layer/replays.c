// Command buffers that hold a kernel with a twin, and all of a counted run.
//
// A buffer would launch the program's own kernel, which counts nothing, records no children and has other program
// variables than its twin. So such a buffer is replayed: its commands are enqueued one after another, as ordinary ones.
#include "twins.h"

enum { REPLAY_STAGE = 60, LONGEST_PATTERN = 128, VERSION_0_9_5 = 0x9005 };
enum { OFFSET = 3, MUTABLE_HANDLE = 11 };  // of a launch: among its enqueue call's parameters, and its command's

// After the buffer, a queue and a list of properties, each function takes the parameters of an enqueue call:
//   v  a value    m  a buffer or image    3  three sizes    p  a pattern, before its size    c  a colour
//   k  a kernel   n  as many sizes as the kernel's range has dimensions                      b  no parameter: blocking
#define ENTRY(name) offsetof(cl_dispatch, name) / sizeof(void*)
static struct recorder {
  const char *name, *parameters;
  size_t entry;
  any_call below;
} recorders[16] = {
    {"clCommandNDRangeKernelKHR", "kvnnn", ENTRY(clEnqueueNDRangeKernel), NULL},
    {"clCommandCopyBufferKHR", "mmvvv", ENTRY(clEnqueueCopyBuffer), NULL},
    {"clCommandCopyBufferRectKHR", "mm333vvvv", ENTRY(clEnqueueCopyBufferRect), NULL},
    {"clCommandCopyBufferToImageKHR", "mmv33", ENTRY(clEnqueueCopyBufferToImage), NULL},
    {"clCommandCopyImageKHR", "mm333", ENTRY(clEnqueueCopyImage), NULL},
    {"clCommandCopyImageToBufferKHR", "mm33v", ENTRY(clEnqueueCopyImageToBuffer), NULL},
    {"clCommandFillBufferKHR", "mpvvv", ENTRY(clEnqueueFillBuffer), NULL},
    {"clCommandFillImageKHR", "mc33", ENTRY(clEnqueueFillImage), NULL},
    {"clCommandSVMMemcpyKHR", "bvvv", ENTRY(clEnqueueSVMMemcpy), NULL},
    {"clCommandSVMMemFillKHR", "vpvv", ENTRY(clEnqueueSVMMemFill), NULL},
};

typedef struct step {
  const struct recorder* recorder;
  word arguments[16];               // of the enqueue call, from its queue on
  size_t copies[3][LONGEST_PATTERN / sizeof(size_t)];  // of what they point to
  void* handle;  // by which a launch can be changed
  struct step* next;
} step;

typedef struct {
  cl_command_queue queue;
  step *first, **last;
  int references;
  bool is_replayed;
  int leading;  // parameters of a command that is no launch. Early versions of the extension have no properties
} command_buffer;

static cl_dispatch below;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static map buffers;
static void* (*create_below)(cl_uint, const cl_command_queue*, const cl_properties*, cl_int*);
static cl_int (*retain_below)(void*), (*release_below)(void*);
static cl_int (*update_below)(void*, cl_uint, const cl_uint*, const void**);
static cl_int (*enqueue_below)(cl_uint, cl_command_queue*, void*, WAITS_AND_EVENT);

static command_buffer* find(const void* handle) {
  pthread_mutex_lock(&lock);
  command_buffer* found = map_get(&buffers, handle);
  pthread_mutex_unlock(&lock);
  return found;
}

static cl_uint extension_version(cl_device_id device) {
  cl_name_version all[256];
  size_t bytes = 0;
  if (driver.clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof all, all, &bytes)) return 0;
  for (size_t at = 0; at < bytes / sizeof *all; at++)
    if (!strcmp(all[at].name, "cl_khr_command_buffer")) return all[at].version;
  return 0;
}

// Only a device that has device queues is ever given twins.
static void* create(cl_uint count, const cl_command_queue* queues, const cl_properties* asked, cl_int* error) {
  void* handle = create_below(count, queues, asked, error);
  cl_device_id device = NULL;
  cl_uint queue_bytes = 0;
  if (handle) driver.clGetCommandQueueInfo(queues[0], CL_QUEUE_DEVICE, sizeof device, &device, NULL);
  if (device)
    driver.clGetDeviceInfo(device, CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, sizeof queue_bytes, &queue_bytes, NULL);
  command_buffer* new = queue_bytes ? malloc(sizeof *new) : NULL;
  if (!new) return handle;
  int leading = extension_version(device) >= VERSION_0_9_5 ? 3 : 2;
  *new = (command_buffer){queues[0], NULL, &new->first, 1, is_counted_run, leading};
  pthread_mutex_lock(&lock);
  if (!map_put(&buffers, handle, new)) free(new);
  pthread_mutex_unlock(&lock);
  return handle;
}

static cl_int retain(void* handle) {
  command_buffer* it = find(handle);
  if (it) __atomic_add_fetch(&it->references, 1, __ATOMIC_RELAXED);
  return retain_below(handle);
}

// The real buffer holds on to the memory that the steps name.
static cl_int release(void* handle) {
  command_buffer* it = find(handle);
  if (!it || __atomic_sub_fetch(&it->references, 1, __ATOMIC_ACQ_REL)) return release_below(handle);
  pthread_mutex_lock(&lock);
  map_take(&buffers, handle);
  pthread_mutex_unlock(&lock);
  for (step *each = it->first, *next; each; each = next) {
    if (each->recorder == recorders && each->arguments[1]) below.clReleaseKernel((cl_kernel)each->arguments[1]);
    next = each->next;
    free(each);
  }
  free(it);
  return release_below(handle);
}

static size_t bytes_behind(char letter, const word* argument, const word* all) {
  switch (letter) {
    case 'n': return (cl_uint)all[4] * sizeof(size_t);
    case '3': return 3 * sizeof(size_t);
    case 'c': return 16;
    case 'p': return argument[1];
    default: return 0;
  }
}

// A kernel is cloned, since it runs with the arguments that it has now.
static word add_step(const struct recorder* recorder, const word* given) {
  cl_int result = (cl_int)recorder->below(SPREAD(given));
  command_buffer* it = result ? NULL : find((void*)given[0]);
  step* new = it ? calloc(1, sizeof *new) : NULL;
  if (!new) return (word)result;
  new->recorder = recorder;
  const word* from = given + (recorder == recorders ? 3 : it->leading);
  for (size_t at = 0, copied = 0; recorder->parameters[at]; at++) {
    char letter = recorder->parameters[at];
    if (letter == 'b') continue;
    word value = *from;
    size_t bytes = bytes_behind(letter, from++, given);
    if (letter == 'k') {
      it->is_replayed |= has_twin((cl_kernel)value);
      if (given[MUTABLE_HANDLE]) new->handle = *(void**)given[MUTABLE_HANDLE];
      value = (word)below.clCloneKernel((cl_kernel)value, NULL);
    } else if (bytes) {
      if (value && bytes <= LONGEST_PATTERN) value = (word)memcpy(new->copies[copied], (void*)value, bytes);
      copied++;
    }
    new->arguments[1 + at] = value;
  }
  *it->last = new;
  it->last = &new->next;
  return (word)result;
}

#define DEFINE(n) \
  static word record_##n(ANY_PARAMETERS) { return add_step(&recorders[n], (word[]){ANY_ARGUMENTS}); }
#define LIST(n) record_##n,
SIXTEEN(DEFINE, 0)

// These are the structures of cl_khr_command_buffer_mutable_dispatch.
struct change {
  void* command;
  cl_uint counts[3], dimensions;
  const struct { cl_uint index; size_t size; const void* value; } *lists[3];  // arguments, SVM pointers, execution info
  const size_t* range[3];
};

static void apply(step* to, const struct change* change) {
  cl_kernel kernel = (cl_kernel)to->arguments[1];
  for (int list = 0; list < 3; list++)
    for (__auto_type each = change->lists[list]; each < change->lists[list] + change->counts[list]; each++) {
      if (list == 0) below.clSetKernelArg(kernel, each->index, each->size, each->value);
      if (list == 1) below.clSetKernelArgSVMPointer(kernel, each->index, each->value);
      if (list == 2) below.clSetKernelExecInfo(kernel, each->index, each->size, each->value);
    }
  size_t bytes = (cl_uint)to->arguments[2] * sizeof(size_t);
  for (int at = 0; at < 3; at++)
    if (change->range[at]) to->arguments[OFFSET + at] = (word)memcpy(to->copies[at], change->range[at], bytes);
}

static cl_int update(void* handle, cl_uint count, const cl_uint* types, const void** changes) {
  cl_int result = update_below(handle, count, types, changes);
  command_buffer* it = result ? NULL : find(handle);
  for (step* each = it && it->is_replayed ? it->first : NULL; each; each = each->next)
    for (cl_uint at = 0; at < count; at++)
      if (((const struct change*)changes[at])->command == each->handle) apply(each, changes[at]);
  return result;
}

static cl_int enqueue(cl_uint count, cl_command_queue* queues, void* handle, WAITS_AND_EVENT) {
  command_buffer* it = find(handle);
  if (!it || !it->is_replayed || !it->first) return enqueue_below(count, queues, handle, wait_count, wait_list, event);
  cl_event last = NULL;
  for (const step* each = it->first; each; each = each->next) {
    cl_event done = NULL;
    word given[16], *waits = given + 1 + strlen(each->recorder->parameters);
    memcpy(given, each->arguments, sizeof given);
    given[0] = (word)(count && queues ? queues[0] : it->queue);
    waits[0] = last ? 1 : wait_count;
    waits[1] = (word)(last ? &last : wait_list);
    waits[2] = (word)&done;
    any_call call;
    memcpy(&call, (void**)&below + each->recorder->entry, sizeof call);
    cl_int result = (cl_int)call(SPREAD(given));
    if (last) below.clReleaseEvent(last);
    if (result) return result;
    last = done;
  }
  if (event) *event = last;
  else below.clReleaseEvent(last);
  return CL_SUCCESS;
}

// Only one runtime's buffers are followed: the first that is asked for a function.
static void* stand_in(void* slot, void* found, void* own) {
  void* known;
  memcpy(&known, slot, sizeof known);
  if (known && known != found) return found;
  memcpy(slot, &found, sizeof found);
  return own;
}

static void* wrapped(cl_platform_id platform, const char* name, void* found) {
  (void)platform;
  static const any_call recording[] = {SIXTEEN(LIST, 0)};
  if (!strcmp(name, "clCreateCommandBufferKHR")) return stand_in(&create_below, found, create);
  if (!strcmp(name, "clRetainCommandBufferKHR")) return stand_in(&retain_below, found, retain);
  if (!strcmp(name, "clReleaseCommandBufferKHR")) return stand_in(&release_below, found, release);
  if (!strcmp(name, "clUpdateMutableCommandsKHR")) return stand_in(&update_below, found, update);
  if (!strcmp(name, "clEnqueueCommandBufferKHR")) return stand_in(&enqueue_below, found, enqueue);
  for (int at = 0; recorders[at].name; at++)
    if (!strcmp(name, recorders[at].name)) return stand_in(&recorders[at].below, found, recording[at]);
  return found;
}

WRAPS_EXTENSIONS(below, wrapped)

static void install_replays(cl_dispatch* table) {
  below = *table;
  wrap_extensions(table);
}
STAGE(REPLAY_STAGE, install_replays)
