// `clsim record --as DEVICE`: the stage that shows the program another device's type and limits.
//
// CLSIM_AS lists the answers as QUERY=VALUE, in decimal and parted by spaces. ../disguise.py writes it.
#include <stdio.h>

#include "layer.h"

enum { DISGUISE_STAGE = 80, MOST_ANSWERS = 64, MAX_WORK_ITEM_SIZES = 0x1005, DEVICE_NOT_FOUND = -1 };
enum { TYPE_DEFAULT = 1, TYPE_ALL = 0xFFFFFFFF };

static cl_dispatch below;
static struct {
  cl_uint name;
  uint64_t value;
} answers[MOST_ANSWERS];
static int answer_count;

static const uint64_t* shown(cl_uint name) {
  for (int at = 0; at < answer_count; at++)
    if (answers[at].name == name) return &answers[at].value;
  return NULL;
}

// The program must not be promised more than the real device can run.
static bool is_limit(cl_uint name) {
  return name == CL_DEVICE_MAX_WORK_GROUP_SIZE || name == MAX_WORK_ITEM_SIZES || name == CL_DEVICE_LOCAL_MEM_SIZE ||
         name == CL_KERNEL_WORK_GROUP_SIZE;
}

// Replaces the numbers in a real answer of `bytes` bytes. The machine is little-endian.
static cl_int replace(cl_int result, cl_uint name, void* value, size_t bytes, size_t* size_ret) {
  const uint64_t* wanted = shown(name);
  if (!result && size_ret) *size_ret = bytes;
  size_t width = bytes < sizeof *wanted ? bytes : sizeof *wanted;
  for (size_t at = 0; !result && wanted && value && at < bytes; at += width) {
    uint64_t real = 0;
    memcpy(&real, (char*)value + at, width);
    if (!is_limit(name) || *wanted < real) memcpy((char*)value + at, wanted, width);
  }
  return result;
}

static cl_int device_info(cl_device_id device, QUERY) {
  size_t bytes = 0;
  cl_int result = below.clGetDeviceInfo(device, name, size, value, &bytes);
  return replace(result, name, value, bytes, size_ret);
}

static cl_int kernel_info(cl_kernel kernel, cl_device_id device, QUERY) {
  size_t bytes = 0, required[3] = {0};
  cl_int result = below.clGetKernelWorkGroupInfo(kernel, device, name, size, value, &bytes);
  result = replace(result, name, value, bytes, size_ret);
  if (result || !value || name != CL_KERNEL_WORK_GROUP_SIZE) return result;
  // A kernel can always run with the size that it requires.
  below.clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required, required, NULL);
  size_t items = required[0] * required[1] * required[2];
  if (items > *(size_t*)value) *(size_t*)value = items;
  return result;
}

// Programs choose a platform by a word of its name, so the name has the words of both.
static cl_int platform_info(cl_platform_id platform, QUERY) {
  const char* other = getenv("CLSIM_AS_PLATFORM");
  char real[256] = "", both[512];
  if (name != CL_PLATFORM_NAME || !other || !*other || below.clGetPlatformInfo(platform, name, sizeof real, real, NULL))
    return below.clGetPlatformInfo(platform, name, size, value, size_ret);
  snprintf(both, sizeof both, "%s as %s", real, other);
  return answer(both, strlen(both) + 1, size, value, size_ret);
}

// What to ask the driver for, when the program asks for devices of `type`. It is 0 if the shown device is not one.
static cl_bitfield real_type(cl_bitfield type) {
  if (type & *shown(CL_DEVICE_TYPE)) return TYPE_ALL;
  return type & TYPE_DEFAULT;
}

static cl_int devices(cl_platform_id platform, cl_bitfield type, cl_uint room, cl_device_id* found, cl_uint* count) {
  if (!type || real_type(type)) return below.clGetDeviceIDs(platform, real_type(type), room, found, count);
  if (count) *count = 0;
  return DEVICE_NOT_FOUND;
}

static cl_context context_from_type(const intptr_t* properties, cl_bitfield type,
                                    void (*notify)(const char*, const void*, size_t, void*), void* data, cl_int* error) {
  if (!type || real_type(type)) return below.clCreateContextFromType(properties, real_type(type), notify, data, error);
  if (error) *error = DEVICE_NOT_FOUND;
  return NULL;
}

static void install_disguise(cl_dispatch* table) {
  const char* list = getenv("CLSIM_AS");
  unsigned long long value;
  for (int used; list && answer_count < MOST_ANSWERS; list += used) {
    if (sscanf(list, "%u=%llu%n", &answers[answer_count].name, &value, &used) != 2) break;
    answers[answer_count++].value = value;
  }
  if (!shown(CL_DEVICE_TYPE)) return;
  const char* device = getenv("CLSIM_AS_NAME");
  char* name = quoted(device ? device : "");
  if (name) note("shown_as", "\"device\": %s", name);
  free(name);
  below = *table;
  table->clGetPlatformInfo = platform_info;
  table->clGetDeviceInfo = device_info;
  table->clGetKernelWorkGroupInfo = kernel_info;
  table->clGetDeviceIDs = devices;
  table->clCreateContextFromType = context_from_type;
}
STAGE(DISGUISE_STAGE, install_disguise)
