// Things that a recording could lose, or change: completeness MODE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(call) \
  if (call) exit(printf("line %d failed\n", __LINE__))
// Headers differ on command buffers, so their functions are called by name, with every argument as a pointer.
#define CALL(name, ...) ((long (*)())clGetExtensionFunctionAddressForPlatform(platform, name))(__VA_ARGS__)
#define LAUNCH(queue, kernel, ...) CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, __VA_ARGS__))

enum { MIB = 1 << 20 };

static const char* plain = "kernel void put(global int* out, int value) { *out = value; }";
static const char* with_children =
    "global int setting; kernel void set() { setting = 42; }"
    "kernel void put(global int* out, int more) { *out = setting + more; }"
    "kernel void parent(global int* out) {"
    "  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), ^{ atomic_inc(out + 1); }); }";
static const size_t one = 1, three = 3;
static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_program program;

static cl_command_queue new_queue(cl_queue_properties bits) {
  return clCreateCommandQueueWithProperties(context, device, (cl_queue_properties[]){CL_QUEUE_PROPERTIES, bits, 0}, 0);
}

static cl_kernel with(const char* name, cl_mem out, int value) {
  cl_kernel kernel = clCreateKernel(program, name, NULL);
  clSetKernelArg(kernel, 0, sizeof out, &out);
  clSetKernelArg(kernel, 1, sizeof value, &value);
  return kernel;
}

static void memory(void) {
  cl_command_queue queue = new_queue(0);
  char *data = memset(malloc(4 * MIB), 1, 4 * MIB), *fresh = malloc(64 * MIB);
  cl_mem copied = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, MIB, data, NULL);
  cl_mem backed = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 2 * MIB, data, NULL);
  cl_mem part = clCreateSubBuffer(backed, 0, CL_BUFFER_CREATE_TYPE_REGION, (size_t[]){0, 4096}, NULL);
  cl_mem overwritten = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 3 * MIB, data, NULL);
  cl_event done;
  LAUNCH(queue, with("put", copied, 1), 0, NULL, NULL);
  LAUNCH(queue, with("put", part, 1), 0, NULL, &done);
  CHECK(clEnqueueWriteBuffer(queue, overwritten, CL_TRUE, 0, 3 * MIB, data, 0, NULL, NULL));
  for (int round = 0; round < 2; round++)
    CHECK(clEnqueueReadBuffer(queue, copied, CL_TRUE, 0, MIB, fresh + 32 * MIB, 0, NULL, NULL));
  CHECK(clReleaseMemObject(backed));
  usleep(30000);
  CHECK(clReleaseMemObject(part));
}

// The first event is asked about between other calls, and the second until it is complete.
static void looks(void) {
  cl_command_queue queue = new_queue(0);
  for (int spins = 0; spins < 2; spins++) {
    cl_int status;
    cl_event gate = clCreateUserEvent(context, NULL), done;
    CHECK(clEnqueueMarkerWithWaitList(queue, 1, &gate, &done));
    clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    clSetUserEventStatus(gate, CL_COMPLETE);
    if (!spins) clFinish(queue);
    else {
      const char* source = "kernel void put(global float* a, int n) { while (n--) a[0] = sin(a[0]); }";
      CHECK(clBuildProgram(program = clCreateProgramWithSource(context, 1, &source, 0, 0), 0, 0, 0, 0, 0));
      LAUNCH(queue, with("put", clCreateBuffer(context, 0, 4, NULL, NULL), 10000000), 0, NULL, &done);
    }
    while (status > CL_COMPLETE) {
      clFlush(queue);
      clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    }
  }
}

// One launch never runs, a hundred overtake it, and a second queue waits for a call of an extension.
static void order(void) {
  cl_command_queue queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), second = new_queue(0);
  cl_kernel kernel = with("put", clCreateBuffer(context, 0, 4, NULL, NULL), 1);
  cl_event never = clCreateUserEvent(context, NULL), done, moved;
  LAUNCH(queue, kernel, 1, &never, NULL);
  for (int round = 0; round < 100; round++) {
    LAUNCH(queue, kernel, 0, NULL, &done);
    CHECK(clWaitForEvents(1, &done));
  }
  long shared = CALL("clSharedMemAllocINTEL", context, device, NULL, 4096L, 0L, NULL);
  CHECK((cl_int)CALL("clEnqueueMigrateMemINTEL", second, shared, 4096L, 1L, 1L, &done, &moved));
  LAUNCH(second, kernel, 1, &moved, NULL);
  clFinish(second);
  _exit(0);
}

static void twins(void) {
  new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT);
  cl_command_queue queue = new_queue(0);
  int found[4], seven = 7;
  cl_mem out = clCreateBuffer(context, 0, sizeof found, NULL, NULL);
  cl_kernel put = with("put", out, 0);
  long buffer = CALL("clCreateCommandBufferKHR", 1L, &queue, NULL, NULL);
  CALL("clCommandFillBufferKHR", buffer, NULL, NULL, out, &seven, 4L, 0L, sizeof found, 0L, NULL, NULL, NULL);
  CALL("clCommandNDRangeKernelKHR", buffer, NULL, NULL, put, 1L, NULL, &one, &one, 0L, NULL, NULL, NULL);
  CALL("clCommandNDRangeKernelKHR", buffer, NULL, NULL, with("parent", out, 0), 1L, NULL, &three, &one, 0L, 0L, 0L, 0L);
  CALL("clCommandCopyBufferKHR", buffer, NULL, NULL, out, out, 0L, 8L, 4L, 0L, NULL, NULL, NULL);
  CHECK((cl_int)CALL("clFinalizeCommandBufferKHR", buffer));
  clSetKernelArg(put, 1, sizeof seven, &seven);  // The buffer keeps the value that it was given.
  LAUNCH(queue, clCreateKernel(program, "set", NULL), 0, NULL, NULL);
  CHECK((cl_int)CALL("clEnqueueCommandBufferKHR", 0L, NULL, buffer, 0L, NULL, NULL));
  CHECK(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof found, found, 0, NULL, NULL));

  int* shared = (int*)CALL("clSharedMemAllocINTEL", context, device, NULL, 4L, 0L, NULL);
  CHECK(((cl_int(*)())clGetExtensionFunctionAddress("clSetKernelArgMemPointerINTEL"))(put, 0, shared));
  LAUNCH(queue, put, 0, NULL, NULL);
  clFinish(queue);
  printf("%d %d %d %d %d\n", found[0], found[1], found[2], found[3], *shared);
}

int main(int count, char** words) {
  int has_children = !strcmp(words[1], "twins");
  CHECK(clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  program = clCreateProgramWithSource(context, 1, has_children ? &with_children : &plain, NULL, NULL);
  CHECK(clBuildProgram(program, 0, NULL, has_children ? "-cl-std=CL2.0" : "", NULL, NULL));
  if (!strcmp(words[1], "memory")) memory();
  if (!strcmp(words[1], "looks")) looks();
  if (!strcmp(words[1], "order")) order();
  if (has_children) twins();
  return count > 2 ? atoi(words[2]) : 0;
}
