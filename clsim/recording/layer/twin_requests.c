// The conversation with `clsim record` about one program. ../twins.py is the other side, and lists the fields.
//
// A message is a series of fields, each a tag, a length of 8 bytes and that many bytes. A tag of 0 ends it.
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "twins.h"

enum { MOST_DEVICES = 64, MOST_UNITS = 256, DEVICE_ADDRESS_BITS = 0x100D, BUILD_STATUS = 0x1181 };

typedef struct {
  cl_program program;
  cl_context context;
  cl_uint device_count;
  cl_device_id devices[MOST_DEVICES];
  cl_program built;  // what the last order to compile gave
} request;

void add_bytes(blob* to, const void* bytes, size_t count) {
  char* larger = to->failed ? NULL : realloc(to->bytes, to->count + count + 1);
  if ((to->failed = !larger)) return;
  if (bytes) memcpy(larger + to->count, bytes, count);
  to->bytes = larger;
  to->bytes[to->count += count] = 0;
}

void add_field(blob* message, char tag, const void* bytes, size_t count) {
  uint64_t length = count;
  add_bytes(message, &tag, 1);
  add_bytes(message, &length, sizeof length);
  add_bytes(message, bytes, count);
}

static bool transfer(int socket, void* bytes, size_t count, bool sends) {
  for (char* at = bytes; count;) {
    ssize_t done = sends ? send(socket, at, count, MSG_NOSIGNAL) : recv(socket, at, count, 0);
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) return false;
    at += done;
    count -= (size_t)done;
  }
  return true;
}

// Sends a message and empties it.
static bool send_message(int socket, blob* message) {
  add_field(message, 0, NULL, 0);
  bool is_sent = !message->failed && transfer(socket, message->bytes, message->count, true);
  free(message->bytes);
  *message = (blob){0};
  return is_sent;
}

// Gives the tag of the next field, and its bytes with a zero after them. The tag is -1 if the other side is gone.
static int receive_field(int socket, blob* field) {
  char tag;
  uint64_t length;
  field->count = 0;
  if (!transfer(socket, &tag, 1, false) || !transfer(socket, &length, sizeof length, false)) return -1;
  add_bytes(field, NULL, length);
  return !field->failed && transfer(socket, field->bytes, length, false) ? tag : -1;
}

static int connect_to_recorder(void) {
  const char* name = getenv("CLSIM_TWINS");
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  if (!name || strlen(name) >= sizeof address.sun_path) return -1;
  strcpy(address.sun_path, name);
  int made = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (made < 0 || !connect(made, (struct sockaddr*)&address, sizeof address)) return made;
  close(made);
  return -1;
}

static uint64_t device_number(cl_device_id device, cl_uint name) {
  uint64_t value = 0;  // The machine is little-endian, so a shorter answer is right too.
  return untwinned.clGetDeviceInfo(device, name, sizeof value, &value, NULL) ? 0 : value;
}

// The twin is for the first device that the program was built for, one that can enqueue if there is one, and for
// all others of its name.
static bool choose_devices(request* it, char name[256]) {
  cl_device_id all[MOST_DEVICES];
  size_t bytes = 0;
  if (untwinned.clGetProgramInfo(it->program, CL_PROGRAM_CONTEXT, sizeof it->context, &it->context, NULL) ||
      untwinned.clGetProgramInfo(it->program, CL_PROGRAM_DEVICES, sizeof all, all, &bytes))
    return false;
  for (int must_enqueue = 1; must_enqueue >= 0 && !it->device_count; must_enqueue--)
    for (size_t at = 0; at < bytes / sizeof *all; at++) {
      cl_int status = CL_SUCCESS;
      char own[256] = "";
      untwinned.clGetProgramBuildInfo(it->program, all[at], BUILD_STATUS, sizeof status, &status, NULL);
      untwinned.clGetDeviceInfo(all[at], CL_DEVICE_NAME, sizeof own - 1, own, NULL);
      if (status || (must_enqueue && !device_number(all[at], CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE))) continue;
      if (!it->device_count) strcpy(name, own);
      if (!strcmp(name, own)) it->devices[it->device_count++] = all[at];
    }
  return it->device_count;
}

static void add_binary(blob* reply, cl_program program, cl_device_id device) {
  cl_device_id all[MOST_DEVICES];
  size_t sizes[MOST_DEVICES] = {0}, bytes = 0, own = 0;
  unsigned char* binaries[MOST_DEVICES] = {0};
  if (untwinned.clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof all, all, &bytes) ||
      untwinned.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL))
    return;
  size_t count = bytes / sizeof *all;
  bool has_room = true;
  for (size_t at = 0; at < count; at++) {
    has_room &= !!(binaries[at] = malloc(sizes[at] + 1));
    if (all[at] == device) own = at;
  }
  if (has_room && !untwinned.clGetProgramInfo(program, CL_PROGRAM_BINARIES, count * sizeof *binaries, binaries, NULL))
    add_field(reply, 'b', binaries[own], sizes[own]);
  for (size_t at = 0; at < count; at++) free(binaries[at]);
}

static void add_failure(blob* reply, cl_program program, cl_device_id device, cl_int error) {
  char code[32];
  size_t length = 0;
  if (program) untwinned.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &length);
  char* log = calloc(length + 1, 1);
  if (log && length) untwinned.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, length, log, NULL);
  if (log) add_field(reply, 'g', log, strlen(log));
  add_field(reply, 'e', code, (size_t)snprintf(code, sizeof code, "%d", error));
  free(log);
}

static cl_program from_binary(request* it, const blob* binary, cl_int* error) {
  size_t sizes[MOST_DEVICES];
  const unsigned char* binaries[MOST_DEVICES];
  for (cl_uint at = 0; at < it->device_count; at++) {
    sizes[at] = binary->count;
    binaries[at] = (const unsigned char*)binary->bytes;
  }
  return untwinned.clCreateProgramWithBinary(it->context, it->device_count, it->devices, sizes, binaries, NULL, error);
}

// Runs a probe's kernel once, and answers with its START and END and the bytes that it wrote.
static void run_probe(request* it, const uint64_t order[3], blob* reply) {
  size_t bytes = order[0], global = order[1], local = order[2];
  cl_int error = CL_OUT_OF_HOST_MEMORY;
  cl_event event = NULL;
  cl_ulong* answer = calloc(1, 16 + bytes);
  cl_kernel kernel = untwinned.clCreateKernel(it->built, "clsim_probe", NULL);
  cl_command_queue queue = untwinned.clCreateCommandQueue(it->context, *it->devices, CL_QUEUE_PROFILING_ENABLE, NULL);
  cl_mem memory = answer ? untwinned.clCreateBuffer(it->context, CL_MEM_COPY_HOST_PTR, bytes, answer + 2, NULL) : NULL;
  if (kernel && queue && memory && !(error = untwinned.clSetKernelArg(kernel, 0, sizeof memory, &memory)) &&
      !(error = untwinned.clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, &event)) &&
      !(error = untwinned.clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, bytes, answer + 2, 0, NULL, NULL))) {
    untwinned.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof *answer, answer, NULL);
    untwinned.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof *answer, answer + 1, NULL);
    add_field(reply, 'b', answer, 16 + bytes);
  }
  if (error) add_failure(reply, NULL, NULL, error);
  if (event) untwinned.clReleaseEvent(event);
  if (memory) untwinned.clReleaseMemObject(memory);
  if (queue) untwinned.clReleaseCommandQueue(queue);
  if (kernel) untwinned.clReleaseKernel(kernel);
  free(answer);
}

// Carries out one message, field by field. Returns whether another will follow.
static bool obey(int socket, request* it, twin* result) {
  blob field = {0}, reply = {0};
  cl_program parts[MOST_UNITS];
  cl_uint count = 0;
  cl_int error = CL_SUCCESS;
  bool goes_on = true;
  int tag;
  while ((tag = receive_field(socket, &field)) > 0) {
    const char* text = field.bytes;
    cl_program last = count ? parts[count - 1] : NULL;
    if (error) continue;
    if (strchr("sbl", tag) && count == MOST_UNITS) error = CL_OUT_OF_HOST_MEMORY;
    else if (tag == 's') last = untwinned.clCreateProgramWithSource(it->context, 1, &text, &field.count, &error);
    else if (tag == 'b') last = from_binary(it, &field, &error);
    else if (tag == 'c') error = untwinned.clCompileProgram(last, it->device_count, it->devices, text, 0, 0, 0, 0, 0);
    else if (tag == 'o') error = untwinned.clBuildProgram(last, it->device_count, it->devices, text, NULL, NULL);
    else if (tag == 'l')
      last = untwinned.clLinkProgram(it->context, it->device_count, it->devices, text, count, parts, 0, 0, &error);
    else if (tag == 'U') add_binary(&reply, it->program, *it->devices);
    else if (tag == 'T') add_binary(&reply, it->built, *it->devices);
    else if (tag == 'R') run_probe(it, (const uint64_t*)text, &reply);
    else if (tag == 'k') result->kernels = strdup(text);
    else if (tag == 'r') result->rehearsed = strdup(text);
    else if (tag == 'p') result->only_for = strdup(text);
    else if (tag == 'y') result->only_rehearsed = true;
    else if (tag == 'z') memcpy(&result->buffer_bytes, text, sizeof result->buffer_bytes);
    else if (tag == 'm') result->shares_memory = true;
    else if (tag == 'a') note("twin", "\"id\": %u, \"about\": %s", result->id, text);
    else if (tag == 'w') lacks("%s", text);
    else if (tag == 'q') result->lacking = strdup(text);
    else if (tag == 'Z') goes_on = false;
    if (strchr("sbl", tag) && last && count < MOST_UNITS) parts[count++] = last;
    if (error) add_failure(&reply, last, *it->devices, error);
  }
  if (count) {
    if (it->built) untwinned.clReleaseProgram(it->built);
    it->built = error ? NULL : parts[--count];
  }
  while (count) untwinned.clReleaseProgram(parts[--count]);
  free(field.bytes);
  return !tag && goes_on && send_message(socket, &reply);
}

twin* request_twin(cl_program program, const blob* units, const char* kernel) {
  request it = {.program = program};
  char name[256], folder[PATH_MAX];
  if (!choose_devices(&it, name)) return NULL;
  int socket = connect_to_recorder();
  twin* result = socket < 0 ? NULL : calloc(1, sizeof *result);
  if (!result) {
    if (socket >= 0) close(socket);
    if (device_number(*it.devices, CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE))
      lacks("A process could not reach `clsim record`, so any children that its kernels enqueue are missing.");
    return NULL;
  }
  *result = (twin){new_id(), 1, it.context, *it.devices, .lock = PTHREAD_MUTEX_INITIALIZER};
  uint64_t facts[] = {
      device_number(*it.devices, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU,
      device_number(*it.devices, CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE),
      device_number(*it.devices, CL_DEVICE_MAX_ON_DEVICE_EVENTS),
      device_number(*it.devices, DEVICE_ADDRESS_BITS),
  };
  blob message = {.failed = units->failed};
  add_field(&message, 'd', name, strlen(name));
  add_field(&message, 'f', facts, sizeof facts);
  if (getcwd(folder, sizeof folder)) add_field(&message, 'w', folder, strlen(folder));
  if (kernel) add_field(&message, 'K', kernel, strlen(kernel));
  add_bytes(&message, units->bytes, units->count);
  if (send_message(socket, &message))
    while (obey(socket, &it, result)) {}
  close(socket);
  if (result->kernels) result->program = it.built;
  else if (it.built) untwinned.clReleaseProgram(it.built);
  if (result->program || result->lacking || result->only_for) return result;
  release_twin(result);
  return NULL;
}
