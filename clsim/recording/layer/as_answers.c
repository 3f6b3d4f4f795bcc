// `clsim record --as DEVICE`: the stage that answers the program's queries as another device would.
//
// CLSIM_AS lists the answers, parted by spaces. Each is the query's number, one of = < > and the answer's bytes in
// hexadecimal. With < the real answer is given if it is less, and with > if it is more. ../disguise.py writes the list.
#include <stdio.h>

#include "as.h"

enum { ANSWERS_STAGE = 80, MOST_ANSWERS = 128, DEVICE_NOT_FOUND = -1, TYPE_DEFAULT = 1, TYPE_ALL = 0xFFFFFFFF };
enum { PLATFORM_EXTENSIONS = 0x0904, PLATFORM_EXTENSIONS_WITH_VERSION = 0x0907, QUERY_NUMBERS = 0x4100 };

typedef struct {
  cl_uint name;
  char bound;
  size_t count;
  char* bytes;
} shown_answer;

static cl_dispatch below;
static shown_answer answers[MOST_ANSWERS];
static int answer_count;
static bool was_asked[QUERY_NUMBERS];

static const shown_answer* shown(cl_uint name) {
  for (int at = 0; at < answer_count; at++)
    if (answers[at].name == name) return &answers[at];
  return NULL;
}

// The recording tells what the program wanted to know, and so for which other devices it would have done the same.
static const shown_answer* asked(cl_uint name) {
  if (name < QUERY_NUMBERS && !__atomic_exchange_n(&was_asked[name], true, __ATOMIC_RELAXED))
    note("asked", "\"query\": %u", name);
  return shown(name);
}

static uint64_t number(const shown_answer* it, cl_uint index) {
  uint64_t value = 0;  // The machine is little-endian.
  memcpy(&value, it->bytes + index * sizeof value, it->count < sizeof value ? it->count : sizeof value);
  return value;
}

bool is_above_shown(cl_uint name, cl_uint axis, uint64_t amount) {
  const shown_answer* it = shown(name);
  return it && axis * sizeof amount < it->count && amount > number(it, axis) && asked(name);
}

// Changes the real answer in `value`, which has the size of the shown one, to that as far as its bound allows.
static cl_int bounded(cl_int result, const shown_answer* it, void* value) {
  size_t width = it->count < 8 ? it->count : 8;
  for (size_t at = 0; !result && value && at < it->count; at += width) {
    uint64_t real = 0, wanted = 0;
    memcpy(&real, (char*)value + at, width);
    memcpy(&wanted, it->bytes + at, width);
    if (it->bound == '=' || (it->bound == '<' ? wanted < real : wanted > real))
      memcpy((char*)value + at, &wanted, width);
  }
  return result;
}

// ---- Extensions

char* real_extensions(cl_device_id device) {
  size_t length = 0;
  driver.clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, 0, NULL, &length);
  char* list = calloc(length + 1, 1);
  if (list && length) driver.clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, length, list, NULL);
  return list;
}

const char* shown_extensions(void) { return shown(CL_DEVICE_EXTENSIONS) ? shown(CL_DEVICE_EXTENSIONS)->bytes : NULL; }

// Those of the shown device's extensions that the real one has too, or that macros stand in for.
static cl_int extensions(cl_device_id device, bool has_versions, size_t size, void* value, size_t* size_ret) {
  const char* wanted = shown_extensions();
  asked(CL_DEVICE_EXTENSIONS);
  char *real = real_extensions(device), *names = calloc(strlen(wanted) + 2, 1);
  cl_name_version* versions = calloc(strlen(wanted) / 2 + 1, sizeof *versions);
  size_t count = 0;
  cl_int result = real && names && versions ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
  for (size_t length; !result && (length = strcspn(wanted, " ")); wanted += length + !!wanted[length]) {
    if (!has_word(real, wanted, length) && !has_word(setting("CLSIM_AS_MACROS"), wanted, length)) continue;
    if (count) strcat(names, " ");
    strncat(names, wanted, length);
    versions[count].version = 1 << 22;  // 1.0.0
    snprintf(versions[count++].name, sizeof versions->name, "%.*s", (int)length, wanted);
  }
  if (!result && has_versions) result = answer(versions, count * sizeof *versions, size, value, size_ret);
  else if (!result) result = answer(names, strlen(names) + 1, size, value, size_ret);
  free(real);
  free(names);
  free(versions);
  return result;
}

// ---- Queries

static cl_int device_info(cl_device_id device, QUERY) {
  const shown_answer* it = asked(name);
  if (device && shown_extensions() && (name == CL_DEVICE_EXTENSIONS || name == CL_DEVICE_EXTENSIONS_WITH_VERSION))
    return extensions(device, name != CL_DEVICE_EXTENSIONS, size, value, size_ret);
  if (device && it && it->bound == '=') return answer(it->bytes, it->count, size, value, size_ret);
  cl_int result = below.clGetDeviceInfo(device, name, size, value, size_ret);
  return it && size >= it->count ? bounded(result, it, value) : result;
}

static cl_int kernel_info(cl_kernel kernel, cl_device_id device, QUERY) {
  const shown_answer* it = asked(name);
  cl_int result = below.clGetKernelWorkGroupInfo(kernel, device, name, size, value, size_ret);
  if (result || !value || !it || size < it->count) return result;
  bounded(result, it, value);
  // A kernel can always run with the size that it requires.
  size_t required[3] = {0};
  if (name == CL_KERNEL_WORK_GROUP_SIZE)
    below.clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required, required, NULL);
  size_t items = required[0] * required[1] * required[2];
  if (items > *(size_t*)value) *(size_t*)value = items;
  return result;
}

// Where the real vendor is shown, the platform's name has the words of both: programs choose one by such a word.
static cl_int platform_info(cl_platform_id platform, QUERY) {
  const shown_answer* it = asked(name);
  const char* other = setting("CLSIM_AS_PLATFORM");
  cl_device_id device;
  char real[256] = "", both[512];
  if (it) return answer(it->bytes, it->count, size, value, size_ret);
  if (shown_extensions() && (name == PLATFORM_EXTENSIONS || name == PLATFORM_EXTENSIONS_WITH_VERSION) &&
      !below.clGetDeviceIDs(platform, TYPE_ALL, 1, &device, NULL))
    return extensions(device, name != PLATFORM_EXTENSIONS, size, value, size_ret);
  if (name != CL_PLATFORM_NAME || !*other || below.clGetPlatformInfo(platform, name, sizeof real, real, NULL))
    return below.clGetPlatformInfo(platform, name, size, value, size_ret);
  snprintf(both, sizeof both, "%s as %s", real, other);
  return answer(both, strlen(both) + 1, size, value, size_ret);
}

static cl_int (*suggest_below)(cl_command_queue, cl_kernel, cl_uint, const size_t*, const size_t*, size_t*);

// The real runtime's suggestion is cut down, by divisors of each size, to what the shown device allows.
static cl_int suggest(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                      const size_t* global, size_t* local) {
  cl_int result = suggest_below(queue, kernel, dimensions, offset, global, local);
  size_t room = 0;
  if (result || kernel_info(kernel, NULL, CL_KERNEL_WORK_GROUP_SIZE, sizeof room, &room, NULL)) return result;
  for (cl_uint axis = 0; axis < dimensions && local[axis]; room /= local[axis++])
    while (local[axis] > room || (local[axis] > 1 && global[axis] % local[axis])) local[axis]--;
  return result;
}

static void* wrapped(cl_platform_id platform, const char* name, void* found) {
  (void)platform;
  if (!begins(name, "clGetKernelSuggestedLocalWorkSize")) return found;
  suggest_below = found;
  return suggest;
}

WRAPS_EXTENSIONS(below, wrapped)

// ---- Finding the device

// What to ask the driver for, when the program asks for devices of `type`. It is 0 if the shown device is not one.
static cl_bitfield real_type(cl_bitfield type) {
  if (type & number(asked(CL_DEVICE_TYPE), 0)) return TYPE_ALL;
  return type & TYPE_DEFAULT;
}

static cl_int devices(cl_platform_id platform, cl_bitfield type, cl_uint room, cl_device_id* found, cl_uint* count) {
  if (!type || real_type(type)) return below.clGetDeviceIDs(platform, real_type(type), room, found, count);
  if (count) *count = 0;
  return DEVICE_NOT_FOUND;
}

static cl_context context_from_type(const intptr_t* properties, cl_bitfield type,
                                    void (*notify)(const char*, const void*, size_t, void*), void* data,
                                    cl_int* error) {
  if (!type || real_type(type)) return below.clCreateContextFromType(properties, real_type(type), notify, data, error);
  if (error) *error = DEVICE_NOT_FOUND;
  return NULL;
}

static void read_answers(const char* list) {
  for (int used; answer_count < MOST_ANSWERS; answer_count++) {
    shown_answer* new = &answers[answer_count];
    if (sscanf(list, "%u%c%n", &new->name, &new->bound, &used) != 2) return;
    list += used;
    new->count = strcspn(list, " ") / 2;
    if (!(new->bytes = calloc(new->count + 1, 1))) return;
    for (size_t at = 0; at < new->count; at++, list += 2) sscanf(list, "%2hhx", (unsigned char*)new->bytes + at);
  }
}

static void note_device(void) {
  const char* names[] = {"CLSIM_AS_NAME", "CLSIM_AS", "CLSIM_AS_MACROS", "CLSIM_AS_WARP", "CLSIM_AS_PLATFORM"};
  char* texts[5];
  bool is_whole = true;
  for (int at = 0; at < 5; at++) is_whole &= !!(texts[at] = quoted(setting(names[at])));
  if (is_whole)
    note("shown_as", "\"device\": %s, \"answers\": %s, \"macros\": %s, \"warp\": %s, \"platform\": %s",
         texts[0], texts[1], texts[2], texts[3], texts[4]);
  for (int at = 0; at < 5; at++) free(texts[at]);
}

static void install_answers(cl_dispatch* table) {
  read_answers(setting("CLSIM_AS"));
  if (!shown(CL_DEVICE_TYPE)) return;
  note_device();
  below = *table;
  table->clGetPlatformInfo = platform_info;
  table->clGetDeviceInfo = device_info;
  table->clGetKernelWorkGroupInfo = kernel_info;
  table->clGetDeviceIDs = devices;
  table->clCreateContextFromType = context_from_type;
  wrap_extensions(table);
}
STAGE(ANSWERS_STAGE, install_answers)
