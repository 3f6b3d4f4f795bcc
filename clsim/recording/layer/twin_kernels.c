// The kernels of twins: they get every argument that the user's kernels get, and are launched in their place.
#include <stdio.h>

#include "twins.h"

typedef cl_int (*set_pointer)(cl_kernel, cl_uint, const void*);

struct execution_info {
  cl_uint name;
  size_t size;
  struct execution_info* next;
  char value[];
};

cl_dispatch untwinned;
bool has_device_queue;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static map kernels;
static set_pointer set_unified_pointer_below;

static twin_kernel* find(cl_kernel kernel) {
  pthread_mutex_lock(&lock);
  twin_kernel* it = map_get(&kernels, kernel);
  pthread_mutex_unlock(&lock);
  return it;
}

static cl_program program_of(cl_kernel kernel) {
  cl_program program = NULL;
  untwinned.clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof program, &program, NULL);
  return program;
}

static void keep_argument(twin_kernel* it, cl_uint index, size_t size, const void* value, set_pointer set) {
  argument* kept = &it->arguments[index];
  if (!value || kept->size != size || !kept->value) {
    free(kept->value);
    kept->value = value ? malloc(size) : NULL;
  }
  if (kept->value) memcpy(kept->value, value, size);
  kept->size = size;
  kept->set_pointer = set;
}

// A later setting of the same name replaces an earlier one.
static void keep_info(twin_kernel* it, cl_uint name, size_t size, const void* value) {
  struct execution_info **link = &it->infos, *new = malloc(sizeof *new + size);
  if (!new) return;
  while (*link && (*link)->name != name) link = &(*link)->next;
  *new = (struct execution_info){name, size, *link ? (*link)->next : NULL};
  if (size) memcpy(new->value, value, size);
  free(*link);
  *link = new;
}

static void destroy(twin_kernel* it, cl_kernel users) {
  if (it->kernel) untwinned.clReleaseKernel(it->kernel);
  for (cl_uint at = 0; it->arguments && at < it->count; at++) free(it->arguments[at].value);
  for (struct execution_info *each = it->infos, *next; each; each = next) {
    next = each->next;
    free(each);
  }
  release_twin(it->twin);
  kernel_released(program_of(users));
  free(it->arguments);
  free(it->name);
  free(it->buffers);
  free(it);
}

static void read_role(twin_kernel* it) {
  char word[strlen(it->name) + 3];
  snprintf(word, sizeof word, " %s ", it->name);
  it->has_hidden_arguments = strstr(it->twin->kernels, word);
  word[sizeof word - 2] = ':';
  const char* letters = it->twin->rehearsed ? strstr(it->twin->rehearsed, word) : NULL;
  if (letters) it->buffers = strndup(letters + strlen(word), strcspn(letters + strlen(word), " "));
}

static void pass_argument(const twin_kernel* it, cl_uint index) {
  const argument* kept = &it->arguments[index];
  if (kept->set_pointer && kept->value) kept->set_pointer(it->kernel, index, *(void**)kept->value);
  else if (kept->size) untwinned.clSetKernelArg(it->kernel, index, kept->size, kept->value);
}

// Looks for the twin of a kernel, and gives it all that the user's kernel has been given.
static void attach(twin_kernel* it, cl_kernel users) {
  it->is_due = false;
  if (has_word(setting("CLSIM_UNCOUNTED"), it->name, strlen(it->name))) {
    lacks("The kernel %s is not counted, since --uncounted names it.", it->name);
    return;
  }
  if (!(it->twin = twin_of(program_of(users), it->name))) return;
  retain_twin(it->twin);
  if (!it->twin->program) return;
  read_role(it);
  // Kernels that share variables of their program must all come from the twin. One that is rehearsed has none.
  if (!it->has_hidden_arguments && it->twin->rehearsed) return;
  if (!(it->kernel = untwinned.clCreateKernel(it->twin->program, it->name, NULL))) {
    lacks("The kernel %s ran as it is, since its instrumented copy could not be made.", it->name);
    return;
  }
  for (cl_uint at = 0; at < it->count; at++) pass_argument(it, at);
  for (struct execution_info* each = it->infos; each; each = each->next)
    untwinned.clSetKernelExecInfo(it->kernel, each->name, each->size, each->value);
}

// Follows a new kernel of the user's, if it may have a twin. `original` is the one that it was cloned from.
static cl_kernel pair(cl_kernel users, twin_kernel* original) {
  twin_kernel* it = users && kernel_created(program_of(users)) ? calloc(1, sizeof *it) : NULL;
  if (!it) return users;
  *it = (twin_kernel){.is_due = true, .references = 1, .lock = PTHREAD_MUTEX_INITIALIZER};
  size_t length = 0;
  untwinned.clGetKernelInfo(users, CL_KERNEL_FUNCTION_NAME, 0, NULL, &length);
  untwinned.clGetKernelInfo(users, CL_KERNEL_NUM_ARGS, sizeof it->count, &it->count, NULL);
  it->name = calloc(length + 1, 1);
  it->arguments = calloc(it->count + 1, sizeof *it->arguments);
  bool is_whole = it->name && it->arguments;
  if (is_whole) untwinned.clGetKernelInfo(users, CL_KERNEL_FUNCTION_NAME, length, it->name, NULL);
  for (cl_uint at = 0; is_whole && original && at < it->count; at++) {
    argument* from = &original->arguments[at];
    keep_argument(it, at, from->size, from->value, from->set_pointer);
  }
  for (struct execution_info* each = original ? original->infos : NULL; each; each = each->next)
    keep_info(it, each->name, each->size, each->value);
  if (is_whole && !is_counted_run) attach(it, users);
  pthread_mutex_lock(&lock);
  is_whole = is_whole && map_put(&kernels, users, it);
  pthread_mutex_unlock(&lock);
  if (!is_whole) destroy(it, users);
  return users;
}

bool has_twin(cl_kernel kernel) {
  twin_kernel* it = find(kernel);
  return it && it->kernel;
}

static cl_kernel create(cl_program program, const char* name, cl_int* error) {
  return pair(untwinned.clCreateKernel(program, name, error), NULL);
}

static cl_kernel clone_kernel(cl_kernel kernel, cl_int* error) {
  return pair(untwinned.clCloneKernel(kernel, error), find(kernel));
}

static cl_int create_all(cl_program program, cl_uint room, cl_kernel* made, cl_uint* count_ret) {
  cl_uint count = 0;
  cl_int result = untwinned.clCreateKernelsInProgram(program, room, made, &count);
  if (!result && count_ret) *count_ret = count;
  for (cl_uint at = 0; !result && made && at < count && at < room; at++) pair(made[at], NULL);
  return result;
}

static void count_reference(cl_kernel kernel, int change) {
  pthread_mutex_lock(&lock);
  twin_kernel* it = map_get(&kernels, kernel);
  bool is_gone = it && !(it->references += change);
  if (is_gone) map_take(&kernels, kernel);
  pthread_mutex_unlock(&lock);
  if (is_gone) destroy(it, kernel);
}

static cl_int retain(cl_kernel kernel) {
  count_reference(kernel, 1);
  return untwinned.clRetainKernel(kernel);
}

static cl_int release(cl_kernel kernel) {
  count_reference(kernel, -1);
  return untwinned.clReleaseKernel(kernel);
}

// Keeps an argument that the user's kernel has taken, and passes it on to its twin.
static cl_int follow(cl_int result, cl_kernel kernel, cl_uint index, size_t size, const void* value, set_pointer set) {
  twin_kernel* it = result ? NULL : find(kernel);
  if (!it || index >= it->count) return result;
  keep_argument(it, index, size, value, set);
  if (it->kernel) pass_argument(it, index);
  return result;
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  return follow(untwinned.clSetKernelArg(kernel, index, size, value), kernel, index, size, value, NULL);
}

static cl_int set_both_pointers(set_pointer set, cl_kernel kernel, cl_uint index, const void* pointer) {
  return follow(set(kernel, index, pointer), kernel, index, sizeof pointer, &pointer, set);
}

static cl_int set_svm_pointer(cl_kernel kernel, cl_uint index, const void* pointer) {
  return set_both_pointers(untwinned.clSetKernelArgSVMPointer, kernel, index, pointer);
}

static cl_int set_unified_pointer(cl_kernel kernel, cl_uint index, const void* pointer) {
  return set_both_pointers(set_unified_pointer_below, kernel, index, pointer);
}

static cl_int set_execution_info(cl_kernel kernel, cl_uint name, size_t size, const void* value) {
  cl_int result = untwinned.clSetKernelExecInfo(kernel, name, size, value);
  twin_kernel* it = result ? NULL : find(kernel);
  if (it) keep_info(it, name, size, value);
  if (it && it->kernel) untwinned.clSetKernelExecInfo(it->kernel, name, size, value);
  return result;
}

static void* wrapped(cl_platform_id platform, const char* name, void* found) {
  (void)platform;
  if (strcmp(name, "clSetKernelArgMemPointerINTEL")) return found;
  if (set_unified_pointer_below && (void*)set_unified_pointer_below != found) return found;
  set_unified_pointer_below = (set_pointer)found;
  return (void*)set_unified_pointer;
}

WRAPS_EXTENSIONS(untwinned, wrapped)

static cl_int enqueue(cl_kernel kernel, launch_call call) {
  return untwinned.clEnqueueNDRangeKernel(call.queue, kernel, call.dimensions, call.offset, call.global, call.local,
                                          call.wait_count, call.wait_list, call.event);
}

cl_int launch_twin(twin_kernel* it, launch_call call, struct tree_buffer** buffer) {
  cl_int result = CL_SUCCESS;
  size_t chosen[3];
  if (it->has_hidden_arguments) {
    uint64_t since = now();
    cl_mem memory = NULL;
    cl_uint number = HOST_LAUNCH | current_command(), spans = 0;
    if (it->twin->buffer_bytes && !(*buffer = place_tree(it, call.dimensions, call.global, call.local, &memory, &spans)))
      result = CL_OUT_OF_HOST_MEMORY;
    untwinned.clSetKernelArg(it->kernel, it->count, sizeof memory, &memory);
    untwinned.clSetKernelArg(it->kernel, it->count + 1, sizeof number, &number);
    untwinned.clSetKernelArg(it->kernel, it->count + 2, sizeof spans, &spans);
    call.local = count_launch(it, call.dimensions, call.global, call.local, chosen);
    if (!it->buffers) recorder_time(now() - since);
  }
  if (!result) result = enqueue(it->kernel, call);
  count_launched(result);
  if (result && *buffer) tree_is_over(*buffer, current_command(), result);
  return result;
}

// Launches the twin in place of the user's kernel.
static cl_int launch_instead(twin_kernel* it, launch_call call) {
  struct tree_buffer* buffer = NULL;
  bool is_on_host = it->has_hidden_arguments && it->twin->shares_memory;
  uint64_t since = now();
  if (is_on_host) note_usage(current_command(), BEFORE_TWIN);
  recorder_time(now() - since);
  cl_int result = launch_twin(it, call, &buffer);
  if (!result && is_on_host) note_usage_after(*call.event, AFTER_TWIN);
  if (!result && buffer) when_complete(tree_is_over, buffer);
  return result;
}

// If the twin cannot be launched, the user's kernel is, and so the program gets the answer that it would have got.
static cl_int launch_either(twin_kernel* it, cl_kernel users, launch_call call) {
  cl_event done;
  uint64_t since = now();
  rehearsal* rehearsing = it->buffers ? rehearse(it, call, &done) : NULL;
  recorder_time(now() - since);
  if (rehearsing) {
    // The twin has waited for the program's list, and fails if that does.
    call.wait_count = 1;
    call.wait_list = &done;
    cl_int result = enqueue(users, call);
    rehearsed(rehearsing, result, *call.event);
    return result;
  }
  cl_int refusal = it->twin->only_rehearsed ? CL_SUCCESS : launch_instead(it, call);
  if (!refusal && !it->twin->only_rehearsed) return CL_SUCCESS;
  cl_int result = enqueue(users, call);
  if (!result && refusal)
    lacks("The kernel %s ran as it is, since its instrumented copy failed with error %d.", it->name, refusal);
  else if (!result)
    lacks("The children of %s are missing, since it prints and its memory could not be copied for a rehearsal. Record "
          "again with --no-rehearsal.", it->name);
  return result;
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                     const size_t* global, const size_t* local, WAITS_AND_EVENT) {
  launch_call call = {queue, dimensions, offset, global, local, wait_count, wait_list, event};
  twin_kernel* it = find(kernel);
  if (it) {
    pthread_mutex_lock(&it->lock);
    if (it->is_due) attach(it, kernel);
    pthread_mutex_unlock(&it->lock);
  }
  if (it && it->kernel && dimensions >= 1 && dimensions <= 3 && global) {
    pthread_mutex_lock(&it->lock);  // Several threads may launch one kernel.
    cl_int result = launch_either(it, kernel, call);
    pthread_mutex_unlock(&it->lock);
    return result;
  }
  cl_int result = enqueue(kernel, call);
  if (!it || !it->twin || result || !has_device_queue) return result;
  char* lacking = __atomic_exchange_n(&it->twin->lacking, NULL, __ATOMIC_ACQ_REL);
  if (lacking) lacks("%s", lacking);
  free(lacking);
  return result;
}

static cl_int task(cl_command_queue queue, cl_kernel kernel, WAITS_AND_EVENT) {
  const size_t one = 1;
  if (!find(kernel)) return untwinned.clEnqueueTask(queue, kernel, wait_count, wait_list, event);
  return launch(queue, kernel, 1, NULL, &one, &one, wait_count, wait_list, event);
}

static cl_command_queue create_queue_below(cl_context context, cl_device_id device, const cl_properties* properties,
                                           cl_int* error) {
  for (const cl_properties* at = properties; at && *at; at += 2)
    if (at[0] == CL_QUEUE_PROPERTIES && at[1] & CL_QUEUE_ON_DEVICE) has_device_queue = true;
  return untwinned.clCreateCommandQueueWithProperties(context, device, properties, error);
}

static void install_twins(cl_dispatch* table) {
  untwinned = *table;
  install_twin_programs(table);
  table->clCreateKernel = create;
  table->clCloneKernel = clone_kernel;
  table->clCreateKernelsInProgram = create_all;
  table->clRetainKernel = retain;
  table->clReleaseKernel = release;
  table->clSetKernelArg = set_argument;
  table->clSetKernelArgSVMPointer = set_svm_pointer;
  table->clSetKernelExecInfo = set_execution_info;
  wrap_extensions(table);
  table->clEnqueueNDRangeKernel = launch;
  table->clEnqueueTask = task;
  table->clCreateCommandQueueWithProperties = create_queue_below;
}
STAGE(TWIN_STAGE, install_twins)
