// An ordinary OpenCL program, with a mode for each thing that a recording must hold: host MODE [NUMBER]
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_ext.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CHECK(call)                                        \
  do {                                                     \
    cl_int code = (call);                                  \
    if (code) {                                            \
      printf("line %d: error %d\n", __LINE__, code);       \
      exit(9);                                             \
    }                                                      \
  } while (0)

enum { ITEMS = 4096, BYTES = 4 * ITEMS };

static const char* source =
    "kernel void spin(global uint* data, uint turns) {"
    "  uint value = data[get_global_id(0)];"
    "  for (uint turn = 0; turn < turns; turn++) value = value * value + turn;"
    "  data[get_global_id(0)] = value; }"
    "kernel void tile(global uint* data, local uint* more) {"
    "  local uint fixed[64]; uint at = get_local_id(1) * 8 + get_local_id(0);"
    "  fixed[at] = more[at] = at; barrier(CLK_LOCAL_MEM_FENCE);"
    "  data[get_global_id(1) * 64 + get_global_id(0)] += fixed[63 - at] + more[at ^ 1]; }";

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_program program;
static cl_uint numbers[ITEMS];

static void set_up(void) {
  CHECK(clGetPlatformIDs(1, &platform, NULL));
  CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  CHECK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
}

static cl_command_queue new_queue(cl_queue_properties bits) {
  cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, bits, 0};
  return clCreateCommandQueueWithProperties(context, device, bits ? list : NULL, NULL);
}

static cl_mem new_buffer(void) { return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, numbers, NULL); }

static cl_kernel spinner(cl_program from, cl_mem buffer, cl_uint turns) {
  cl_kernel kernel = clCreateKernel(from, "spin", NULL);
  CHECK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
  CHECK(clSetKernelArg(kernel, 1, sizeof turns, &turns));
  return kernel;
}

static void spin(cl_command_queue queue, cl_kernel kernel, size_t items, cl_event* after, cl_event* event) {
  CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &(size_t){64}, after != NULL, after, event));
}

static void print_sum(cl_command_queue queue, cl_mem buffer) {
  cl_uint read[ITEMS], sum = 0;
  CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, BYTES, read, 0, NULL, NULL));
  for (int at = 0; at < ITEMS; at++) sum = sum * 31 + read[at];
  printf("sum %u\n", sum);
}

// Two queues, one of them out of order, with every kind of dependency between commands.
static void causes(void) {
  cl_command_queue first = new_queue(0), second = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_mem buffer = new_buffer();
  cl_kernel kernel = spinner(program, buffer, 20000), tile = clCreateKernel(program, "tile", NULL);
  CHECK(clSetKernelArg(tile, 0, sizeof buffer, &buffer));
  CHECK(clSetKernelArg(tile, 1, 1024, NULL));
  cl_event gate = clCreateUserEvent(context, NULL), written, event;
  CHECK(clEnqueueWriteBuffer(first, buffer, CL_FALSE, 0, BYTES, numbers, 1, &gate, &written));
  CHECK(clEnqueueNDRangeKernel(second, kernel, 1, NULL, &(size_t){ITEMS}, NULL, 1, &written, NULL));
  CHECK(clEnqueueBarrierWithWaitList(second, 0, NULL, NULL));
  CHECK(clEnqueueNDRangeKernel(second, tile, 2, (size_t[]){0, 8}, (size_t[]){64, 32}, (size_t[]){8, 8}, 0, NULL, NULL));
  CHECK(clEnqueueMarkerWithWaitList(second, 0, NULL, &event));
  CHECK(clFlush(second));
  usleep(30000);
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(clWaitForEvents(1, &event));
  printf("too large a group: %d\n", clEnqueueNDRangeKernel(first, kernel, 1, NULL, &(size_t){1 << 20},
                                                           &(size_t){1 << 20}, 0, NULL, NULL) != CL_SUCCESS);
  CHECK(clSetKernelArg(tile, 1, 4096, NULL));
  CHECK(clEnqueueNDRangeKernel(first, tile, 2, NULL, (size_t[]){64, 64}, (size_t[]){8, 8}, 0, NULL, NULL));
  CHECK(clFinish(first));
  print_sum(first, buffer);
}

// Sub-buffers, rectangles, mappings, images and shared virtual memory.
static void memory(void) {
  cl_command_queue queue = new_queue(0);
  cl_mem buffer = new_buffer(), other = new_buffer();
  cl_mem part = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 1024}, NULL);
  size_t zeros[3] = {0};
  CHECK(clEnqueueFillBuffer(queue, part, &(cl_uint){7}, 4, 0, 1024, 0, NULL, NULL));
  CHECK(clEnqueueCopyBuffer(queue, buffer, other, 0, 0, 2048, 0, NULL, NULL));
  CHECK(clEnqueueReadBufferRect(queue, other, CL_TRUE, zeros, zeros, (size_t[]){16, 5, 1}, 64, 0, 0, 0, numbers, 0,
                                NULL, NULL));
  cl_uint* mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, 512, 0, NULL, NULL, NULL);
  mapped[1] = 5;
  CHECK(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL));
  cl_image_desc square = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 16, .image_height = 16};
  cl_mem image = clCreateImage(context, 0, &(cl_image_format){CL_RGBA, CL_FLOAT}, &square, NULL, NULL);
  CHECK(clEnqueueWriteImage(queue, image, CL_FALSE, zeros, (size_t[]){16, 16, 1}, 0, 0, numbers, 0, NULL, NULL));
  void* shared = clSVMAlloc(context, CL_MEM_READ_WRITE, BYTES, 0);
  CHECK(clEnqueueSVMMemcpy(queue, CL_FALSE, shared, numbers, BYTES, 0, NULL, NULL));
  cl_kernel kernel = spinner(program, buffer, 10);
  CHECK(clSetKernelArgSVMPointer(kernel, 0, shared));
  spin(queue, kernel, ITEMS, NULL, NULL);
  CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, numbers, shared, 256, 0, NULL, NULL));
  printf("shared %u\n", numbers[3]);
  print_sum(queue, buffer);
}

// What the program is told about its queues and events.
static void queries(void) {
  cl_command_queue queues[] = {new_queue(0), new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
                               new_queue(CL_QUEUE_PROFILING_ENABLE), clCreateCommandQueue(context, device, 0, NULL)};
  cl_kernel kernel = spinner(program, new_buffer(), 1);
  for (int at = 0; at < 4; at++) {
    cl_ulong bits, list[8] = {0}, stamp;
    size_t size;
    cl_uint references;
    cl_event event, gate = clCreateUserEvent(context, NULL);
    CHECK(clGetCommandQueueInfo(queues[at], CL_QUEUE_PROPERTIES, sizeof bits, &bits, NULL));
    CHECK(clGetCommandQueueInfo(queues[at], CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size));
    spin(queues[at], kernel, 64, &gate, &event);
    CHECK(clRetainEvent(event));
    CHECK(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof references, &references, NULL));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(queues[at]));
    cl_int profiled = clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof stamp, &stamp, NULL);
    printf("bits %lu, list of %zu with %lu, %u references, profiling %d\n", bits, size, list[1], references, profiled);
    CHECK(clReleaseEvent(event));
    CHECK(clReleaseEvent(event));
    CHECK(clReleaseCommandQueue(queues[at]));
  }
}

// SPIR-V for `kernel void nop() {}`, an instruction a line after the header.
static const cl_uint spirv[] = {
    0x07230203, 0x10000, 0, 5, 0,   // the magic number, version 1.0, and ids below 5
    0x20011, 4,                     // OpCapability Addresses
    0x20011, 6,                     // OpCapability Kernel
    0x3000e, 2, 2,                  // OpMemoryModel Physical64 OpenCL
    0x4000f, 6, 3, 0x706f6e,        // OpEntryPoint Kernel %3 "nop"
    0x20013, 1,                     // %1 = OpTypeVoid
    0x30021, 2, 1,                  // %2 = OpTypeFunction %1
    0x50036, 1, 3, 0, 2,            // %3 = OpFunction %1 None %2
    0x200f8, 4,                     // %4 = OpLabel
    0x100fd,                        // OpReturn
    0x10038,                        // OpFunctionEnd
};

// Programs from separate compilation, from a binary, and from SPIR-V where the device takes that.
static void builds(void) {
  cl_program part = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  CHECK(clCompileProgram(part, 0, NULL, "", 0, NULL, NULL, NULL, NULL));
  cl_program linked = clLinkProgram(context, 0, NULL, "", 1, &part, NULL, NULL, NULL);
  size_t size;
  CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
  unsigned char* binary = malloc(size);
  CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
  cl_program loaded = clCreateProgramWithBinary(context, 1, &device, &size, (const unsigned char**)&binary, NULL, NULL);
  CHECK(clBuildProgram(loaded, 0, NULL, "", NULL, NULL));
  cl_command_queue queue = new_queue(0);
  cl_mem buffer = new_buffer();
  spin(queue, spinner(linked, buffer, 5), 128, NULL, NULL);
  spin(queue, spinner(loaded, buffer, 5), 256, NULL, NULL);
  cl_program portable = clCreateProgramWithIL(context, spirv, sizeof spirv, NULL);
  if (portable) CHECK(clBuildProgram(portable, 0, NULL, "", NULL, NULL));
  if (portable) spin(queue, clCreateKernel(portable, "nop", NULL), 64, NULL, NULL);
  print_sum(queue, buffer);
}

#define EXTENSION(result, name, ...) \
  result (*name)(__VA_ARGS__) = clGetExtensionFunctionAddressForPlatform(platform, #name)

// A command buffer of two launches that is enqueued three times, and a copy of Intel's unified shared memory.
static void extensions(void) {
  EXTENSION(void*, clCreateCommandBufferKHR, cl_uint, cl_command_queue*, void*, cl_int*);
  EXTENSION(cl_int, clCommandNDRangeKernelKHR, void*, void*, void*, cl_kernel, cl_uint, size_t*, size_t*, size_t*,
            cl_uint, cl_uint*, cl_uint*, void*);
  EXTENSION(cl_int, clFinalizeCommandBufferKHR, void*);
  EXTENSION(cl_int, clEnqueueCommandBufferKHR, cl_uint, void*, void*, cl_uint, cl_event*, cl_event*);
  EXTENSION(void*, clDeviceMemAllocINTEL, cl_context, cl_device_id, void*, size_t, cl_uint, cl_int*);
  EXTENSION(cl_int, clEnqueueMemcpyINTEL, cl_command_queue, cl_bool, void*, void*, size_t, cl_uint, void*, void*);
  cl_command_queue queue = new_queue(0);
  cl_mem buffer = new_buffer();
  cl_kernel kernel = spinner(program, buffer, 20000);
  cl_int error;
  void* commands = clCreateCommandBufferKHR(1, &queue, NULL, &error);
  CHECK(error);
  for (size_t items = 1024; items <= 2048; items *= 2)
    CHECK(clCommandNDRangeKernelKHR(commands, NULL, NULL, kernel, 1, NULL, &items, &(size_t){64}, 0, NULL, NULL, NULL));
  CHECK(clFinalizeCommandBufferKHR(commands));
  for (int round = 0; round < 3; round++) {
    CHECK(clEnqueueCommandBufferKHR(0, NULL, commands, 0, NULL, NULL));
    CHECK(clFinish(queue));
  }
  void* memory = clDeviceMemAllocINTEL(context, device, NULL, BYTES, 0, NULL);
  CHECK(clEnqueueMemcpyINTEL(queue, CL_TRUE, memory, numbers, BYTES, 0, NULL, NULL));
  print_sum(queue, buffer);
}

static void* rounds(void* count) {
  cl_command_queue queue = new_queue(0);
  cl_mem buffer = new_buffer();
  cl_kernel kernel = spinner(program, buffer, 3000);
  for (long round = 0; round < (long)count; round++) {
    cl_event written;
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, BYTES, numbers, 0, NULL, &written));
    spin(queue, kernel, ITEMS, &written, NULL);
    CHECK(clReleaseEvent(written));
    CHECK(clFinish(queue));
  }
  return NULL;
}

static void threads(long count) {
  pthread_t started[3];
  for (int at = 0; at < 3; at++) pthread_create(&started[at], NULL, rounds, (void*)count);
  for (int at = 0; at < 3; at++) pthread_join(started[at], NULL);
}

static void* open_gate(void* gate) {
  usleep(20000);
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  return NULL;
}

static void pass_on(cl_event event, cl_int status, void* gate) { clSetUserEventStatus(gate, status); }

// The main thread blocks on work that another thread, and then a callback, lets go. Then it polls.
static void hand_over(void) {
  cl_command_queue queue = new_queue(0);
  cl_mem buffer = new_buffer();
  cl_kernel kernel = spinner(program, buffer, 20000);
  cl_event gate = clCreateUserEvent(context, NULL), second_gate = clCreateUserEvent(context, NULL), done;
  spin(queue, kernel, ITEMS, &gate, &done);
  CHECK(clSetEventCallback(done, CL_COMPLETE, pass_on, second_gate));
  spin(queue, kernel, ITEMS, &second_gate, NULL);
  pthread_t other;
  pthread_create(&other, NULL, open_gate, gate);
  print_sum(queue, buffer);
  pthread_join(other, NULL);
  spin(queue, kernel, ITEMS, NULL, &done);
  CHECK(clFlush(queue));
  for (cl_int status = CL_QUEUED; status != CL_COMPLETE; usleep(50))
    CHECK(clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
  spin(queue, kernel, 64, NULL, NULL);
  CHECK(clFinish(queue));
}

// A user event that fails, and is set again in vain, a launch of no work-items, and OpenCL 1.1's calls.
static void oddities(void) {
  cl_command_queue doomed = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), queue = new_queue(0);
  cl_mem buffer = new_buffer();
  cl_kernel kernel = spinner(program, buffer, 10);
  cl_event gate = clCreateUserEvent(context, NULL), failed, last;
  spin(doomed, kernel, 64, &gate, &failed);
  CHECK(clSetUserEventStatus(gate, -5));
  printf("set again: %d\n", clSetUserEventStatus(gate, CL_COMPLETE));
  printf("waited: %d\n", clWaitForEvents(1, &failed));
  CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){0}, NULL, 0, NULL, NULL));
  CHECK(clEnqueueTask(queue, kernel, 0, NULL, NULL));
  CHECK(clEnqueueBarrier(queue));
  spin(queue, kernel, 128, NULL, &last);
  CHECK(clWaitForEvents(1, &last));
  fflush(stdout);
  _exit(0);  // Intel's runtime crashes in its own exit handlers after a failed command
}

// A sub-device of one compute unit beside the whole device, each in a context of its own.
static void sub_device(void) {
  rounds((void*)2);
  cl_device_partition_property counts[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
  CHECK(clCreateSubDevices(device, counts, 1, &device, NULL));
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  CHECK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
  rounds((void*)2);
}

// Finished launches, and then a crash, or a wait that never ends.
static void end_badly(long count, int hangs) {
  cl_command_queue queue = new_queue(0);
  cl_kernel kernel = spinner(program, new_buffer(), 100);
  for (long at = 0; at < count; at++) spin(queue, kernel, 64, NULL, NULL);
  if (!hangs) CHECK(clFinish(queue));
  cl_event never = clCreateUserEvent(context, NULL);
  spin(queue, kernel, 128, &never, NULL);
  if (!hangs) abort();
  printf("waiting\n");
  fflush(stdout);
  clFinish(queue);
}

int main(int count, char** words) {
  const char* mode = words[1];
  long number = count > 2 ? atol(words[2]) : 1;
  for (int at = 0; at < ITEMS; at++) numbers[at] = at;
  if (!strcmp(mode, "processes") && fork()) wait(NULL);
  set_up();
  if (!strcmp(mode, "causes")) causes();
  if (!strcmp(mode, "memory")) memory();
  if (!strcmp(mode, "queries")) queries();
  if (!strcmp(mode, "builds")) builds();
  if (!strcmp(mode, "extensions")) extensions();
  if (!strcmp(mode, "rounds") || !strcmp(mode, "processes")) rounds((void*)number);
  if (!strcmp(mode, "threads")) threads(number);
  if (!strcmp(mode, "hand_over")) hand_over();
  if (!strcmp(mode, "oddities")) oddities();
  if (!strcmp(mode, "sub_device")) sub_device();
  if (!strcmp(mode, "crash") || !strcmp(mode, "hang")) end_badly(number, !strcmp(mode, "hang"));
  return 0;
}
