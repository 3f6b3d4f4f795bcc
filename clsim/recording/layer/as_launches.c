// `clsim record --as DEVICE`: the stage that refuses the launches which that device would refuse.
//
// Programs try a size and fall back on an error, so a launch that the real device allows could lead down another path.
#include "as.h"

// It lies below the stage that records, which so sees the failed call.
enum { LAUNCHES_STAGE = 40, MAX_WORK_ITEM_SIZES = 0x1005, NON_UNIFORM_SUPPORT = 0x1065 };
enum { OUT_OF_RESOURCES = -5, INVALID_WORK_GROUP_SIZE = -54, INVALID_WORK_ITEM_SIZE = -55 };

static cl_dispatch below;

static cl_int refuse(cl_kernel kernel, cl_int error, const char* reason) {
  char name[256] = "a kernel";
  driver.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
  lacks("The device %s refuses a launch of %s, since %s.", setting("CLSIM_AS_NAME"), name, reason);
  return error;
}

// Whether the kernel's own arrays are too large already. That is for the compiler to refuse, and NVIDIA's does not.
static bool declares_too_much(cl_kernel kernel, cl_device_id device) {
  char name[256] = "";
  cl_program program = NULL;
  cl_ulong bytes = 0;
  driver.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
  driver.clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof program, &program, NULL);
  cl_kernel without_arguments = driver.clCreateKernel(program, name, NULL);
  if (!without_arguments) return false;
  driver.clGetKernelWorkGroupInfo(without_arguments, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof bytes, &bytes, NULL);
  driver.clReleaseKernel(without_arguments);
  return is_above_shown(CL_DEVICE_LOCAL_MEM_SIZE, 0, bytes);
}

static cl_int check(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* global,
                    const size_t* local) {
  size_t items = 1;
  bool has_remainder = false;
  for (cl_uint axis = 0; local && axis < dimensions; axis++) {
    items *= local[axis];
    has_remainder |= local[axis] && global[axis] % local[axis];
  }
  cl_device_id device = NULL;
  size_t required[3] = {0};
  cl_ulong bytes = 0;
  driver.clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL);
  driver.clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required, required, NULL);
  driver.clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof bytes, &bytes, NULL);
  // AMD's runtime allows a larger group to a kernel that requires it.
  if (!required[0] && is_above_shown(CL_DEVICE_MAX_WORK_GROUP_SIZE, 0, items))
    return refuse(kernel, INVALID_WORK_GROUP_SIZE, "its work-groups are larger than CL_DEVICE_MAX_WORK_GROUP_SIZE");
  for (cl_uint axis = 0; local && axis < dimensions; axis++)
    if (is_above_shown(MAX_WORK_ITEM_SIZES, axis, local[axis]))
      return refuse(kernel, INVALID_WORK_ITEM_SIZE, "its local size is above CL_DEVICE_MAX_WORK_ITEM_SIZES");
  if (is_above_shown(NON_UNIFORM_SUPPORT, 0, has_remainder))
    return refuse(kernel, INVALID_WORK_GROUP_SIZE, "its local size does not divide its global size");
  if (is_above_shown(CL_DEVICE_LOCAL_MEM_SIZE, 0, bytes) && !declares_too_much(kernel, device))
    return refuse(kernel, OUT_OF_RESOURCES, "it needs more local memory than CL_DEVICE_LOCAL_MEM_SIZE");
  return CL_SUCCESS;
}

// A program with a device queue may be predicted for another runtime than the one that it is shown, which has none.
static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                     const size_t* global, const size_t* local, WAITS_AND_EVENT) {
  bool is_checked = !has_device_queue && queue && kernel && global && dimensions <= 3;
  cl_int refusal = is_checked ? check(queue, kernel, dimensions, global, local) : CL_SUCCESS;
  if (refusal) return refusal;
  return below.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, wait_count, wait_list, event);
}

static void install_launches(cl_dispatch* table) {
  if (!*setting("CLSIM_AS")) return;
  below = *table;
  table->clEnqueueNDRangeKernel = launch;
}
STAGE(LAUNCHES_STAGE, install_launches)
